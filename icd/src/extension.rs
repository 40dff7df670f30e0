//! Extensions' functions, which are found by name. They come from the table in `tuff_abi`.

use crate::command_buffer::{mutable::*, record::*, *};
use crate::enqueue::control::clGetKernelSuggestedLocalWorkSizeKHR;
use crate::platform::{Platform, clGetPlatformInfo, clIcdGetPlatformIDsKHR};
use crate::prelude::*;
use crate::{external::*, semaphore::*, svm::clSetKernelArgDevicePointerEXT};
use std::ffi::{c_char, c_void};

// These became part of the core under shorter names.
use crate::kernel::clGetKernelSubGroupInfo as clGetKernelSubGroupInfoKHR;
use crate::program::clCreateProgramWithIL as clCreateProgramWithILKHR;
use crate::queue::clCreateCommandQueueWithProperties as clCreateCommandQueueWithPropertiesKHR;

macro_rules! define_function_named {
    ($($function:ident)*) => {
        fn function_named(name: &str) -> *mut c_void {
            match name {
                $(stringify!($function) => $function as *mut c_void,)*
                _ => std::ptr::null_mut(),
            }
        }
    };
}
tuff_abi::with_extension_functions!(define_function_named);

#[unsafe(no_mangle)]
pub(crate) extern "C" fn clGetExtensionFunctionAddress(name: In<c_char>) -> *mut c_void {
    function_named(&name.text().unwrap_or_default())
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn clGetExtensionFunctionAddressForPlatform(
    platform: Handle<Platform>,
    name: In<c_char>,
) -> *mut c_void {
    platform.get().map_or(std::ptr::null_mut(), |_| {
        clGetExtensionFunctionAddress(name)
    })
}
