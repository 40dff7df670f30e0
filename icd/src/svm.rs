//! Shared virtual memory and device addresses.

use crate::call;
use crate::enqueue::{Events, NewEvent, Request, host, pattern};
use crate::kernel::Kernel;
use crate::prelude::*;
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
        || context.context(),
        || {
            let context = context.get()?;
            let mem = rt::Mem::shared(&context.inner, flags, bytes as u64, alignment)?;
            pointer = mem
                .user_memory()
                .map_or(pointer, |memory| memory.as_ptr().cast());
            context.shared.lock().insert(pointer as u64, mem);
            Ok(())
        },
    );
    pointer
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn clSVMFree(context: Handle<Context>, pointer: Bytes) {
    call::status(
        "clSVMFree",
        || context.context(),
        || free(context.get()?, pointer.address()),
    );
}

fn free(context: &Context, address: u64) -> Result<()> {
    let freed = context.shared.lock().remove(&address);
    ensure!(
        freed.is_some() || address == 0,
        CL_INVALID_VALUE,
        "svm_pointer is not a shared allocation of the context"
    );
    Ok(())
}

pub(crate) fn set_pointer(
    kernel: &rt::Kernel,
    context: &Context,
    index: cl_uint,
    pointer: Bytes,
) -> Result<()> {
    context
        .inner
        .check_svm()
        .and_then(|()| kernel.set_arg(index, rt::ArgValue::Pointer(pointer.address())))
}

#[entry]
fn clSetKernelArgSVMPointer(kernel: Handle<Kernel>, index: cl_uint, pointer: Bytes) -> Result<()> {
    let kernel = kernel.get()?;
    set_pointer(&kernel.inner, &kernel.program.context, index, pointer)
}

fn check_addresses(context: &Context) -> Result<()> {
    let any = context
        .inner
        .devices()
        .iter()
        .any(|device| device.target().hardware.device_addresses);
    ensure!(
        any,
        CL_INVALID_OPERATION,
        "no device of the context has buffer addresses"
    );
    Ok(())
}

#[entry]
fn clSetKernelArgDevicePointerEXT(
    kernel: Handle<Kernel>,
    index: cl_uint,
    address: cl_ulong,
) -> Result<()> {
    let Kernel { inner, program } = &**kernel.get()?;
    check_addresses(&program.context)?;
    ensure!(
        inner.arg(index)?.kind == tuff_abi::ArgKind::Global,
        CL_INVALID_ARG_INDEX,
        "argument {index} is not a global pointer"
    );
    inner.set_arg(index, rt::ArgValue::Pointer(address))
}

pub(crate) fn set_exec_info(
    kernel: &rt::Kernel,
    context: &Context,
    name: cl_uint,
    bytes: usize,
    value: Bytes,
) -> Result<()> {
    let device_addresses = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            context.inner.check_svm().map(|()| false)
        }
        CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => check_addresses(context).map(|()| true),
        _ => Err(unknown(name)),
    }?;
    let system = name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM;
    let fits = (bytes == 0 || !value.is_null())
        && if system {
            bytes == size_of::<cl_bool>()
        } else {
            bytes.is_multiple_of(8)
        };
    ensure!(
        fits,
        CL_INVALID_VALUE,
        "param_value is NULL, or its size {bytes} is wrong"
    );
    if system {
        ensure!(
            value.as_in().optional() == Some(CL_FALSE),
            CL_INVALID_OPERATION,
            "no device shares all of the host's memory"
        );
    } else {
        kernel.set_reached(device_addresses, value.as_in().take(bytes / 8).collect());
    }
    Ok(())
}

#[entry]
fn clSetKernelExecInfo(
    kernel: Handle<Kernel>,
    name: cl_uint,
    bytes: usize,
    value: Bytes,
) -> Result<()> {
    let kernel = kernel.get()?;
    set_exec_info(&kernel.inner, &kernel.program.context, name, bytes, value)
}

#[entry]
fn clEnqueueSVMFree(
    queue: Handle<Queue>,
    pointer_count: cl_uint,
    pointers: In<usize>,
    notify: Option<extern "C" fn(Handle<Queue>, cl_uint, *mut usize, UserData)>,
    user_data: UserData,
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    let (request, held) = (
        Request::new(queue, count, wait_list, event)?,
        queue.share()?,
    );
    held.context.inner.check_svm()?;
    let mut pointers: Vec<_> = pointers.counted("svm_pointers", pointer_count)?.collect();
    let call = move || match notify {
        Some(notify) => notify(
            Handle::of(&held),
            pointer_count,
            pointers.as_mut_ptr(),
            user_data,
        ),
        // There is nobody to tell of a wrong pointer.
        None => pointers
            .into_iter()
            .for_each(|pointer| drop(free(&held.context, pointer as u64))),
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
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, count, wait_list, event)?.blocking(blocking);
    request.submit(
        CL_COMMAND_SVM_MEMCPY,
        copy(request.queue, target, source, bytes)?,
    )
}

pub(crate) fn copy(
    queue: &rt::Queue,
    target: Bytes,
    source: Bytes,
    bytes: usize,
) -> Result<rt::Command> {
    queue.check_svm()?;
    queue.copy_shared(host(source, bytes)?, host(target, bytes)?)
}

#[entry]
fn clEnqueueSVMMemFill(
    queue: Handle<Queue>,
    target: Bytes,
    unit: Bytes,
    unit_bytes: usize,
    bytes: usize,
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, count, wait_list, event)?;
    request.submit(
        CL_COMMAND_SVM_MEMFILL,
        fill(request.queue, target, unit, unit_bytes, bytes)?,
    )
}

pub(crate) fn fill(
    queue: &rt::Queue,
    target: Bytes,
    unit: Bytes,
    unit_bytes: usize,
    bytes: usize,
) -> Result<rt::Command> {
    queue.check_svm()?;
    queue.fill_shared(target.address(), pattern(unit, unit_bytes)?, bytes as u64)
}

#[entry]
fn clEnqueueSVMMap(
    queue: Handle<Queue>,
    blocking: cl_bool,
    flags: cl_map_flags,
    pointer: Bytes,
    bytes: usize,
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, count, wait_list, event)?.blocking(blocking);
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
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, count, wait_list, event)?;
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
    pointer_count: cl_uint,
    pointers: In<usize>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, count, wait_list, event)?;
    request.queue.check_svm()?;
    ensure!(
        pointer_count != 0,
        CL_INVALID_VALUE,
        "num_svm_pointers is 0"
    );
    crate::enqueue::check_migration(flags)?;
    let ranges = pointers.counted("svm_pointers", pointer_count)?.zip(
        sizes
            .take(pointer_count as usize)
            .chain(std::iter::repeat(0)),
    );
    request.submit(
        CL_COMMAND_SVM_MIGRATE_MEM,
        request
            .queue
            .migrate_shared(ranges.map(|(pointer, bytes)| (pointer as u64, bytes as u64)))?,
    )
}
