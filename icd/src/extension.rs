//! Extensions' versions, and the functions that are found by name.

use crate::answer::{named, version};
use crate::command_buffer::{mutable::*, record::*, *};
use crate::enqueue::control::clGetKernelSuggestedLocalWorkSizeKHR;
use crate::platform::{Platform, clGetPlatformInfo, clIcdGetPlatformIDsKHR};
use crate::prelude::*;
use crate::{
    external::*, kernel, program, queue, semaphore::*, svm::clSetKernelArgDevicePointerEXT,
};
use std::ffi::{c_char, c_void};

/// The list of extensions as `cl_name_version`s.
pub(crate) fn versioned(extensions: Vec<&str>) -> Answer {
    list(extensions.into_iter().map(|name| {
        named(
            name,
            match name {
                "cl_ext_buffer_device_address" => version(1, 0) | 2,
                "cl_khr_command_buffer" => version(0, 9) | 8,
                "cl_khr_command_buffer_mutable_dispatch" => version(0, 9) | 5,
                "cl_khr_external_memory" | "cl_khr_external_semaphore" => version(1, 0) | 1,
                "cl_khr_integer_dot_product" => version(2, 0),
                _ => version(1, 0),
            },
        )
    }))
}

macro_rules! by_name {
    ($name:expr; $($own:ident)*; $($alias:literal = $function:path,)*) => {
        match $name {
            $(stringify!($own) => $own as *mut c_void,)*
            $($alias => $function as *mut c_void,)*
            _ => std::ptr::null_mut(),
        }
    };
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn clGetExtensionFunctionAddress(name: In<c_char>) -> *mut c_void {
    by_name! {
        name.text().unwrap_or_default().as_str();
        // The loader asks for the first two.
        clIcdGetPlatformIDsKHR clGetPlatformInfo clGetKernelSuggestedLocalWorkSizeKHR clSetKernelArgDevicePointerEXT

        clCreateCommandBufferKHR clRetainCommandBufferKHR clReleaseCommandBufferKHR clFinalizeCommandBufferKHR
        clEnqueueCommandBufferKHR clGetCommandBufferInfoKHR clUpdateMutableCommandsKHR clGetMutableCommandInfoKHR
        clCommandBarrierWithWaitListKHR clCommandCopyBufferKHR clCommandCopyBufferRectKHR clCommandCopyImageKHR
        clCommandCopyBufferToImageKHR clCommandCopyImageToBufferKHR clCommandFillBufferKHR clCommandFillImageKHR
        clCommandSVMMemcpyKHR clCommandSVMMemFillKHR clCommandNDRangeKernelKHR

        clCreateSemaphoreWithPropertiesKHR clRetainSemaphoreKHR clReleaseSemaphoreKHR clGetSemaphoreInfoKHR
        clEnqueueSignalSemaphoresKHR clEnqueueWaitSemaphoresKHR clGetSemaphoreHandleForTypeKHR
        clReImportSemaphoreSyncFdKHR clEnqueueAcquireExternalMemObjectsKHR clEnqueueReleaseExternalMemObjectsKHR;

        "clCreateCommandQueueWithPropertiesKHR" = queue::clCreateCommandQueueWithProperties,
        "clCreateProgramWithILKHR" = program::clCreateProgramWithIL,
        "clGetKernelSubGroupInfoKHR" = kernel::clGetKernelSubGroupInfo,
    }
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
