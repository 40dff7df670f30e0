//! OpenCL's names for the kinds of file descriptor that memory and semaphores are shared through.

use crate::ffi::prelude::*;
use rt::{MemoryHandle, SemaphoreHandle};

const MEMORY: [(cl_uint, MemoryHandle); 2] = [
    (
        CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR,
        MemoryHandle::Opaque,
    ),
    (CL_EXTERNAL_MEMORY_HANDLE_DMA_BUF_KHR, MemoryHandle::DmaBuf),
];
const SEMAPHORES: [(cl_uint, SemaphoreHandle); 2] = [
    (CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR, SemaphoreHandle::Opaque),
    (CL_SEMAPHORE_HANDLE_SYNC_FD_KHR, SemaphoreHandle::Sync),
];

fn find<T: Copy>(table: &[(cl_uint, T)], wanted: u64) -> Option<T> {
    let &(_, handle) = table.iter().find(|&&(name, _)| u64::from(name) == wanted)?;
    Some(handle)
}

fn names<T: Copy>(table: &[(cl_uint, T)], is_wanted: impl Fn(T) -> bool) -> Answer {
    let wanted = table.iter().filter(|&&(_, handle)| is_wanted(handle));
    list(wanted.map(|&(name, _)| uint(name)))
}

pub(crate) fn memory_handle(name: u64) -> Option<MemoryHandle> {
    find(&MEMORY, name)
}

pub(crate) fn semaphore_handle(name: u64) -> Option<SemaphoreHandle> {
    find(&SEMAPHORES, name)
}

pub(crate) fn semaphore_names(is_wanted: impl Fn(SemaphoreHandle) -> bool) -> Answer {
    names(&SEMAPHORES, is_wanted)
}

/// Those that all of `devices` import, or only those whose images are `linear`.
pub(crate) fn of_memory(devices: &[rt::Device], linear: bool) -> Answer {
    let is_offered = |handle| {
        devices
            .iter()
            .all(|device| device.caps().externals.memory.contains(&handle))
    };
    names(&MEMORY, |handle| {
        is_offered(handle) && (!linear || rt::holds_linear_images(handle))
    })
}

/// Those that all of `devices` import and export.
pub(crate) fn of_semaphores(devices: &[rt::Device]) -> Answer {
    semaphore_names(|handle| {
        devices
            .iter()
            .all(|device| device.caps().externals.semaphores.contains(&handle))
    })
}
