//! Taking external memory from its other users, and giving it back.

use crate::enqueue::request::{NewEvent, Request};
use crate::ffi::prelude::*;
use crate::objects::event::Event;
use crate::objects::memory::Mem;
use crate::objects::queue::Queue;

fn hand_over(request: Request, kind: cl_command_type, mems: List<Handle<Mem>>) -> Result<()> {
    let mems = mems
        .checked("mem_objects")?
        .map(|mem| mem.mem().cloned())
        .collect::<Result<_>>()?;
    request.submit(
        kind,
        request
            .queue
            .hand_over(mems, kind == CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR)?,
    )
}

#[entry]
fn clEnqueueAcquireExternalMemObjectsKHR(
    queue: Handle<Queue>,
    mems: List<Handle<Mem>>,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    hand_over(
        Request::new(queue, wait_list, event)?,
        CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR,
        mems,
    )
}

#[entry]
fn clEnqueueReleaseExternalMemObjectsKHR(
    queue: Handle<Queue>,
    mems: List<Handle<Mem>>,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    hand_over(
        Request::new(queue, wait_list, event)?,
        CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR,
        mems,
    )
}
