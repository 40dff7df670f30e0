//! Taking external memory from its other users, and giving it back.

use crate::enqueue::request::{Events, NewEvent, Request};
use crate::ffi::prelude::*;
use crate::objects::memory::Mem;
use crate::objects::queue::Queue;

fn hand_over(
    request: Request,
    kind: cl_command_type,
    count: cl_uint,
    mems: In<Handle<Mem>>,
) -> Result<()> {
    let mems = mems
        .counted("mem_objects", count)?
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
    mem_count: cl_uint,
    mems: In<Handle<Mem>>,
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    hand_over(
        Request::new(queue, count, wait_list, event)?,
        CL_COMMAND_ACQUIRE_EXTERNAL_MEM_OBJECTS_KHR,
        mem_count,
        mems,
    )
}

#[entry]
fn clEnqueueReleaseExternalMemObjectsKHR(
    queue: Handle<Queue>,
    mem_count: cl_uint,
    mems: In<Handle<Mem>>,
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    hand_over(
        Request::new(queue, count, wait_list, event)?,
        CL_COMMAND_RELEASE_EXTERNAL_MEM_OBJECTS_KHR,
        mem_count,
        mems,
    )
}
