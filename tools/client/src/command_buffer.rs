//! `cl_khr_command_buffer`, for launches.

use crate::api::{Owned, check};
use crate::{Context, Device, Kernel, Result, extension};
use opencl_sys::*;
use std::ffi::c_void;

pub struct CommandBuffer {
    device: Device,
    handle: Owned,
}

impl CommandBuffer {
    /// `flags` is the value of `CL_COMMAND_BUFFER_FLAGS_KHR`.
    pub fn new(context: &Context, flags: u64) -> Result<Self> {
        let device = context.device();
        let queue = context.queue();
        let properties = [CL_COMMAND_BUFFER_FLAGS_KHR, flags, 0];
        let mut code = 0;
        // SAFETY: these are the functions' types, there is one queue, and the list ends in 0.
        unsafe {
            let release = Some(device.function("clReleaseCommandBufferKHR")?);
            let raw = extension!(device, clCreateCommandBufferKHR(
                1 => u32, &raw const queue => *const cl_command_queue, properties.as_ptr() => *const u64, &raw mut code => *mut i32
            ))?;
            check("clCreateCommandBufferKHR", code).map(|()| Self {
                device,
                handle: Owned { raw, release },
            })
        }
    }

    pub fn raw(&self) -> *mut c_void {
        self.handle.raw
    }

    /// Records a launch in one dimension, and gives its `cl_mutable_command_khr`.
    pub fn launch(&self, kernel: &Kernel, global: usize, local: usize) -> Result<*mut c_void> {
        let mut command = std::ptr::null_mut();
        // SAFETY: this is the function's type, with 0 for null pointers, and the handles are live.
        let code = unsafe {
            extension!(self.device, clCommandNDRangeKernelKHR(
                self.raw() => *mut c_void, 0 => usize, 0 => usize, kernel.raw() => cl_kernel, 1 => u32, 0 => usize,
                &raw const global => *const usize, &raw const local => *const usize,
                0 => u32, 0 => usize, 0 => usize, &raw mut command => *mut *mut c_void
            ))
        }?;
        check("clCommandNDRangeKernelKHR", code).map(|()| command)
    }

    pub fn finalize(&self) -> Result<()> {
        // SAFETY: this is the function's type, and the handle is live.
        let code = unsafe {
            extension!(self.device, clFinalizeCommandBufferKHR(self.raw() => *mut c_void))
        }?;
        check("clFinalizeCommandBufferKHR", code)
    }

    pub fn enqueue(&self) -> Result<()> {
        // SAFETY: this is the function's type, with 0 for null pointers, and the handle is live.
        let code = unsafe {
            extension!(self.device, clEnqueueCommandBufferKHR(
                0 => u32, 0 => usize, self.raw() => *mut c_void, 0 => u32, 0 => usize, 0 => usize
            ))
        }?;
        check("clEnqueueCommandBufferKHR", code)
    }
}
