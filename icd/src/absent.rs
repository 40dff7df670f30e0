//! The entry points of optional features that no device offers. Each gives the specification's error.

use crate::prelude::*;
use crate::{call, kernel::Kernel, program::Program};
use std::ffi::c_void;

fn absent<T: Kind, U>(subject: Handle<T>, feature: &str) -> Result<U> {
    subject.get()?;
    Err(error!(CL_INVALID_OPERATION, "the device does not offer {feature}"))
}

#[entry]
fn clSetDefaultDeviceCommandQueue(context: Handle<Context>, _device: Bytes, _queue: Bytes) -> Result<()> {
    absent(context, "on-device queues")
}

#[entry]
fn clSetProgramReleaseCallback(program: Handle<Program>, _notify: Bytes, _user_data: Bytes) -> Result<()> {
    absent(program, "program-scope destructors")
}

#[entry]
fn clGetKernelSubGroupInfo(
    kernel: Handle<Kernel>,
    _device: Bytes,
    _name: cl_uint,
    _input_size: usize,
    _input: Bytes,
    _room: usize,
    _value: Bytes,
    _size_ret: Bytes,
) -> Result<()> {
    absent(kernel, "sub-groups")
}

#[entry]
fn clEnqueueNativeKernel(
    queue: Handle<Queue>,
    _function: Bytes,
    _args: Bytes,
    _args_size: usize,
    _mem_count: cl_uint,
    _mems: Bytes,
    _mem_places: Bytes,
    _count: cl_uint,
    _wait_list: Bytes,
    _event: Bytes,
) -> Result<()> {
    absent(queue, "native kernels")
}

#[entry]
fn clCreatePipe(
    context: Handle<Context>,
    _flags: cl_mem_flags,
    _packet_size: cl_uint,
    _packets: cl_uint,
    _properties: Bytes,
) -> Result<Handle<Mem>> {
    absent(context, "pipes")
}

#[entry]
fn clSetKernelArgSVMPointer(kernel: Handle<Kernel>, _index: cl_uint, _value: Bytes) -> Result<()> {
    absent(kernel, "shared virtual memory")
}

#[entry]
fn clEnqueueSVMFree(
    queue: Handle<Queue>,
    _pointer_count: cl_uint,
    _pointers: Bytes,
    _free: Bytes,
    _user_data: Bytes,
    _count: cl_uint,
    _wait_list: Bytes,
    _event: Bytes,
) -> Result<()> {
    absent(queue, "shared virtual memory")
}

#[entry]
fn clEnqueueSVMMemcpy(
    queue: Handle<Queue>,
    _blocking: cl_bool,
    _target: Bytes,
    _source: Bytes,
    _size: usize,
    _count: cl_uint,
    _wait_list: Bytes,
    _event: Bytes,
) -> Result<()> {
    absent(queue, "shared virtual memory")
}

#[entry]
fn clEnqueueSVMMemFill(
    queue: Handle<Queue>,
    _target: Bytes,
    _pattern: Bytes,
    _pattern_size: usize,
    _size: usize,
    _count: cl_uint,
    _wait_list: Bytes,
    _event: Bytes,
) -> Result<()> {
    absent(queue, "shared virtual memory")
}

#[entry]
fn clEnqueueSVMMap(
    queue: Handle<Queue>,
    _blocking: cl_bool,
    _flags: cl_map_flags,
    _pointer: Bytes,
    _size: usize,
    _count: cl_uint,
    _wait_list: Bytes,
    _event: Bytes,
) -> Result<()> {
    absent(queue, "shared virtual memory")
}

#[entry]
fn clEnqueueSVMUnmap(
    queue: Handle<Queue>,
    _pointer: Bytes,
    _count: cl_uint,
    _wait_list: Bytes,
    _event: Bytes,
) -> Result<()> {
    absent(queue, "shared virtual memory")
}

#[entry]
fn clEnqueueSVMMigrateMem(
    queue: Handle<Queue>,
    _pointer_count: cl_uint,
    _pointers: Bytes,
    _sizes: Bytes,
    _flags: cl_mem_migration_flags,
    _count: cl_uint,
    _wait_list: Bytes,
    _event: Bytes,
) -> Result<()> {
    absent(queue, "shared virtual memory")
}

#[entry]
fn clSetKernelExecInfo(kernel: Handle<Kernel>, name: cl_uint, _size: usize, _value: Bytes) -> Result<()> {
    kernel.get()?;
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            absent(kernel, "shared virtual memory")
        }
        _ => Err(unknown(name)),
    }
}

#[entry]
fn clGetPipeInfo(_pipe: Bytes, _name: cl_uint, _room: usize, _value: Bytes, _size_ret: Bytes) -> Result<()> {
    Err(error!(CL_INVALID_MEM_OBJECT, "pipe is not a pipe: the device does not offer them"))
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn clSVMAlloc(
    context: Handle<Context>,
    _: cl_svm_mem_flags,
    _: usize,
    _: cl_uint,
) -> *mut c_void {
    call::status("clSVMAlloc", || context.context(), || absent(context, "shared virtual memory"));
    std::ptr::null_mut()
}

/// Nothing can have been allocated.
#[unsafe(no_mangle)]
pub(crate) extern "C" fn clSVMFree(_: Handle<Context>, _: Bytes) {}

/// Stands for any function of the graphics sharing extensions that returns a code. In the C calling
/// convention a function may ignore its arguments.
pub(crate) extern "C" fn no_sharing() -> cl_int {
    call::status(
        "graphics sharing",
        || None,
        || Err(error!(CL_INVALID_OPERATION, "the extension is not offered")),
    )
}

/// Stand for those that return an object, by the number of arguments before `errcode_ret`.
macro_rules! no_object {
    ($($name:ident($($ignored:ty),*);)*) => {$(
        pub(crate) extern "C" fn $name($(_: $ignored,)* errcode_ret: Out<cl_int>) -> *mut c_void {
            errcode_ret.set(no_sharing());
            std::ptr::null_mut()
        }
    )*};
}

no_object! {
    no_object_after_2(usize, usize);
    no_object_after_3(usize, cl_mem_flags, usize);
    no_object_after_4(usize, cl_mem_flags, usize, usize);
    no_object_after_5(usize, cl_mem_flags, usize, usize, usize);
}
