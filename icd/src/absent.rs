//! The entry points of optional features that no device offers. Each gives the specification's error.

use crate::ffi::call;
use crate::ffi::prelude::*;
use crate::objects::program::Program;
use crate::objects::queue::Queue;
use std::ffi::c_void;

fn absent<T: Kind, U>(subject: Handle<T>, feature: &str) -> Result<U> {
    subject.get()?;
    Err(error!(
        CL_INVALID_OPERATION,
        "the device does not offer {feature}"
    ))
}

#[entry]
fn clSetProgramReleaseCallback(
    program: Handle<Program>,
    _notify: Bytes,
    _user_data: Bytes,
) -> Result<()> {
    absent(program, "program-scope destructors")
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

/// Stands for any function of the extensions for Direct3D that returns a code. In the C calling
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
    no_object_after_3(usize, cl_mem_flags, usize);
    no_object_after_4(usize, cl_mem_flags, usize, usize);
    no_object_after_5(usize, cl_mem_flags, usize, usize, usize);
}
