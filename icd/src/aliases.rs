//! The older names that ICD loaders export for functions that have since joined the core.

use crate::ffi::prelude::*;
use crate::objects::device::{Device, clCreateSubDevices, clReleaseDevice, clRetainDevice};
use crate::objects::kernel::{Kernel, clGetKernelSubGroupInfo};

macro_rules! aliases {
    ($($alias:ident = $function:ident($($name:ident: $type:ty),*);)*) => {$(
        #[unsafe(no_mangle)]
        pub(crate) unsafe extern "C" fn $alias($($name: $type),*) -> cl_int {
            // SAFETY: the caller makes the same promises.
            unsafe { $function($($name),*) }
        }
    )*};
}

aliases! {
    clRetainDeviceEXT = clRetainDevice(device: Handle<Device>);
    clReleaseDeviceEXT = clReleaseDevice(device: Handle<Device>);
    clCreateSubDevicesEXT = clCreateSubDevices(
        device: Handle<Device>, properties: Bytes, room: cl_uint, devices: Bytes, count: Bytes
    );
    clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo(
        kernel: Handle<Kernel>, device: Handle<Device>, name: cl_uint, input_bytes: usize, input: In<usize>,
        room: usize, value: Bytes, size_ret: Out<usize>
    );
}
