//! External memory.

use crate::enqueue::{Events, NewEvent, Request};
use crate::pointer::Descriptor;
use crate::prelude::*;
use rt::MemoryHandle;

const HANDLES: [(cl_uint, MemoryHandle); 2] = [
    (
        CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR,
        MemoryHandle::Opaque,
    ),
    (CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, MemoryHandle::DmaBuf),
];

/// Those that all of `devices` import, or only those whose images are `linear`.
pub(crate) fn handle_types(devices: &[rt::Device], linear: bool) -> Answer {
    let offered = |handle: MemoryHandle| {
        devices
            .iter()
            .all(|device| device.caps().externals.memory.contains(&handle))
    };
    list(
        HANDLES
            .into_iter()
            .filter(|&(_, handle)| offered(handle) && (!linear || handle == MemoryHandle::DmaBuf))
            .map(|(name, _)| uint(name)),
    )
}

/// The memory that an object's properties name.
#[derive(Clone, Copy)]
pub(crate) struct External {
    pub device: &'static rt::Device,
    pub handle: MemoryHandle,
    pub fd: Descriptor,
}

impl External {
    pub fn handle(property: u64) -> Option<MemoryHandle> {
        HANDLES
            .iter()
            .find(|row| u64::from(row.0) == property)
            .map(|row| row.1)
    }

    pub fn import<T>(self, host: Bytes, make: impl FnOnce(rt::Import) -> Result<T>) -> Result<T> {
        ensure!(
            host.is_null(),
            CL_INVALID_HOST_PTR,
            "host_ptr is given for external memory"
        );
        self.fd.give(|fd| {
            let fd =
                fd.ok_or_else(|| error!(CL_INVALID_VALUE, "the file descriptor is negative"))?;
            make(rt::Import {
                device: self.device,
                handle: self.handle,
                fd,
            })
        })
    }
}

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
