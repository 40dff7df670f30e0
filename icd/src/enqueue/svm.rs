//! Shared virtual memory.

use crate::enqueue::request::{NewEvent, Request, host, pattern};
use crate::ffi::call;
use crate::ffi::prelude::*;
use crate::objects::context::Context;
use crate::objects::event::Event;
use crate::objects::queue::Queue;
use std::ffi::c_void;

#[unsafe(no_mangle)]
pub(crate) extern "C" fn clSVMAlloc(
    context: Handle<Context>,
    flags: cl_svm_mem_flags,
    bytes: usize,
    alignment: cl_uint,
) -> *mut c_void {
    let mut pointer = std::ptr::null_mut();
    call::status(
        "clSVMAlloc",
        || context.notifier(),
        || {
            let context = context.get()?;
            let request =
                rt::SharedRequest::of_flags(&context.inner, flags, bytes as u64, alignment)?;
            // `cl_khr_unified_svm` makes no error of an empty one.
            if bytes != 0 {
                pointer = context.shared.allocate(request, Vec::new())? as *mut c_void;
            }
            Ok(())
        },
    );
    pointer
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn clSVMFree(context: Handle<Context>, pointer: Bytes) {
    call::status(
        "clSVMFree",
        || context.notifier(),
        || context.get()?.shared.free(pointer.address()),
    );
}

#[entry]
fn clEnqueueSVMFree(
    queue: Handle<Queue>,
    pointers: List<usize>,
    notify: Option<extern "C" fn(Handle<Queue>, cl_uint, *mut usize, UserData)>,
    user_data: UserData,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    let held = queue.share()?;
    held.context.inner.check_svm()?;
    let mut pointers: Vec<_> = pointers.checked("svm_pointers")?.collect();
    let call = move || match notify {
        Some(notify) => notify(
            Handle::of(&held),
            pointers.len() as cl_uint,
            pointers.as_mut_ptr(),
            user_data,
        ),
        // There is nobody to tell of a wrong pointer.
        None => {
            for pointer in pointers {
                let _ = held.context.shared.free(pointer as u64);
            }
        }
    };
    request.publish(
        CL_COMMAND_SVM_FREE,
        request.queue.free_shared(Box::new(call), request.order())?,
    )
}

#[entry]
fn clEnqueueSVMMemcpy(
    queue: Handle<Queue>,
    blocking: cl_bool,
    target: Bytes,
    source: Bytes,
    bytes: usize,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?.blocking(blocking);
    // SAFETY: the sizes came with the pointers.
    let command = unsafe { copy(request.queue, target, source, bytes) }?;
    request.submit(CL_COMMAND_SVM_MEMCPY, command)
}

/// # Safety
/// `bytes` must be the size that the caller of the entry point gave.
pub(crate) unsafe fn copy(
    queue: &rt::Queue,
    target: Bytes,
    source: Bytes,
    bytes: usize,
) -> Result<rt::Command> {
    queue.check_svm()?;
    if bytes == 0 {
        // `cl_khr_unified_svm` allows null pointers then.
        return Ok(rt::Command::nothing());
    }
    // SAFETY: the caller's promise.
    let source = unsafe { host(source, bytes) }?;
    // SAFETY: as above.
    let target = unsafe { host(target, bytes) }?;
    queue.copy_shared(source, target)
}

#[entry]
fn clEnqueueSVMMemFill(
    queue: Handle<Queue>,
    target: Bytes,
    unit: Bytes,
    unit_bytes: usize,
    bytes: usize,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    // SAFETY: the sizes came with the pointers.
    let command = unsafe { fill(request.queue, target, unit, unit_bytes, bytes) }?;
    request.submit(CL_COMMAND_SVM_MEMFILL, command)
}

/// # Safety
/// `unit_bytes` must be the `pattern_size` that the caller of the entry point gave.
pub(crate) unsafe fn fill(
    queue: &rt::Queue,
    target: Bytes,
    unit: Bytes,
    unit_bytes: usize,
    bytes: usize,
) -> Result<rt::Command> {
    queue.check_svm()?;
    // SAFETY: the caller's promise.
    let pattern = unsafe { pattern(&unit, unit_bytes) }?;
    queue.fill_shared(target.address(), pattern, bytes as u64)
}

#[entry]
fn clEnqueueSVMMap(
    queue: Handle<Queue>,
    blocking: cl_bool,
    flags: cl_map_flags,
    pointer: Bytes,
    bytes: usize,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?.blocking(blocking);
    request.publish(
        CL_COMMAND_SVM_MAP,
        request.queue.map_shared(
            pointer.address(),
            rt::MapAccess::new(flags)?,
            bytes as u64,
            request.order(),
        )?,
    )
}

#[entry]
fn clEnqueueSVMUnmap(
    queue: Handle<Queue>,
    pointer: Bytes,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    request.publish(
        CL_COMMAND_SVM_UNMAP,
        request
            .queue
            .unmap_shared(pointer.address(), request.order())?,
    )
}

#[entry]
fn clEnqueueSVMMigrateMem(
    queue: Handle<Queue>,
    pointers: List<usize>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    request.queue.check_svm()?;
    ensure!(
        pointers.count() != 0,
        CL_INVALID_VALUE,
        "num_svm_pointers is 0"
    );
    // A missing size is 0, which stands for the whole allocation.
    // SAFETY: there is a size for each pointer.
    let sizes = unsafe { sizes.with_count(pointers.count()) }
        .iter()
        .chain(std::iter::repeat(0));
    let ranges = pointers.checked("svm_pointers")?.zip(sizes);
    let ranges: Vec<_> = ranges
        .map(|(pointer, bytes)| (pointer as u64, bytes as u64))
        .collect();
    request.submit(
        CL_COMMAND_SVM_MIGRATE_MEM,
        request.queue.migrate_shared(&ranges, flags)?,
    )
}
