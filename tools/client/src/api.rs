//! The entry points, and the three ways in which OpenCL calls report their results.

use crate::{Error, Result};
use libloading::Library;
use opencl_sys::cl_function_types as types;
use opencl_sys::cl_icd::cl_icd_dispatch;
use std::ffi::c_void;
use std::ptr::null_mut;

macro_rules! entry_points {
    ($($name:ident: $type:ident,)*) => {
        /// One implementation's entry points. Each is `Some`.
        #[allow(non_snake_case)]
        pub struct Api { $(pub $name: types::$type,)* }

        impl Api {
            pub(crate) fn from_symbols(library: &Library) -> Result<Self> {
                // SAFETY: these are the types that the OpenCL headers give these names.
                unsafe { Ok(Self { $($name: symbol(library, stringify!($name))?,)* }) }
            }

            pub(crate) fn from_dispatch(table: &cl_icd_dispatch) -> Result<Self> {
                $(if table.$name.is_none() {
                    return Err(Error::Load(format!("the driver lacks {}", stringify!($name))));
                })*
                Ok(Self { $($name: table.$name,)* })
            }
        }
    };
}

entry_points! {
    clGetPlatformInfo: clGetPlatformInfo_t,
    clGetExtensionFunctionAddressForPlatform: clGetExtensionFunctionAddressForPlatform_t,
    clGetDeviceIDs: clGetDeviceIDs_t,
    clGetDeviceInfo: clGetDeviceInfo_t,
    clCreateContext: clCreateContext_t,
    clReleaseContext: clReleaseContext_t,
    clCreateCommandQueue: clCreateCommandQueue_t,
    clReleaseCommandQueue: clReleaseCommandQueue_t,
    clFlush: clFlush_t,
    clFinish: clFinish_t,
    clWaitForEvents: clWaitForEvents_t,
    clCreateUserEvent: clCreateUserEvent_t,
    clSetUserEventStatus: clSetUserEventStatus_t,
    clReleaseEvent: clReleaseEvent_t,
    clEnqueueFillBuffer: clEnqueueFillBuffer_t,
    clCreateBuffer: clCreateBuffer_t,
    clCreateImage: clCreateImage_t,
    clCreateBufferWithProperties: clCreateBufferWithProperties_t,
    clCreateImageWithProperties: clCreateImageWithProperties_t,
    clReleaseMemObject: clReleaseMemObject_t,
    clEnqueueReadBuffer: clEnqueueReadBuffer_t,
    clEnqueueWriteBuffer: clEnqueueWriteBuffer_t,
    clEnqueueCopyBuffer: clEnqueueCopyBuffer_t,
    clEnqueueCopyBufferRect: clEnqueueCopyBufferRect_t,
    clEnqueueMapBuffer: clEnqueueMapBuffer_t,
    clEnqueueUnmapMemObject: clEnqueueUnmapMemObject_t,
    clEnqueueReadImage: clEnqueueReadImage_t,
    clCreateProgramWithSource: clCreateProgramWithSource_t,
    clCreateProgramWithBinary: clCreateProgramWithBinary_t,
    clCreateProgramWithIL: clCreateProgramWithIL_t,
    clBuildProgram: clBuildProgram_t,
    clGetProgramBuildInfo: clGetProgramBuildInfo_t,
    clReleaseProgram: clReleaseProgram_t,
    clCreateKernel: clCreateKernel_t,
    clSetKernelArg: clSetKernelArg_t,
    clGetKernelWorkGroupInfo: clGetKernelWorkGroupInfo_t,
    clReleaseKernel: clReleaseKernel_t,
    clEnqueueNDRangeKernel: clEnqueueNDRangeKernel_t,
}

/// # Safety
/// `T` is the symbol's type, and is not used after the library is closed.
pub(crate) unsafe fn symbol<T: Copy>(library: &Library, name: &str) -> Result<T> {
    // SAFETY: the caller vouches for the type.
    let found = unsafe { library.get::<T>(name.as_bytes()) };
    found
        .map(|symbol| *symbol)
        .map_err(|error| Error::Load(error.to_string()))
}

pub(crate) fn check(call: &'static str, code: i32) -> Result<()> {
    if code == opencl_sys::CL_SUCCESS {
        Ok(())
    } else {
        Err(Error::Call { call, code })
    }
}

/// Calls an entry point that returns its error code.
macro_rules! call {
    ($api:expr, $name:ident($($arg:expr),* $(,)?)) => {
        $crate::api::check(stringify!($name), $api.$name.expect("checked when loaded")($($arg),*))
    };
}

/// Calls an entry point that returns an object, and its error code through a last argument.
macro_rules! create {
    ($api:expr, $name:ident($($arg:expr),* $(,)?)) => {{
        let mut code = 0;
        let object = $api.$name.expect("checked when loaded")($($arg,)* &mut code);
        $crate::api::check(stringify!($name), code).map(|()| object)
    }};
}
pub(crate) use {call, create};

/// Asks a query for its size, then for its value.
pub(crate) fn query(ask: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>) -> Result<Vec<u8>> {
    let mut size = 0;
    ask(0, null_mut(), &mut size)?;
    let mut bytes = vec![0; size];
    ask(size, bytes.as_mut_ptr().cast(), null_mut())?;
    Ok(bytes)
}

pub(crate) fn text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes)
        .trim_end_matches('\0')
        .to_owned()
}

/// A handle that owns one reference, which `release` gives back.
pub(crate) struct Owned {
    pub raw: *mut c_void,
    pub release: Option<unsafe extern "C" fn(*mut c_void) -> i32>,
}

// SAFETY: OpenCL objects may be used from any thread.
unsafe impl Send for Owned {}
// SAFETY: only setting a kernel's arguments is not thread-safe, and `Kernel` is not `Sync`.
unsafe impl Sync for Owned {}

impl Drop for Owned {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: this is the reference that the object was created with.
            unsafe { release(self.raw) };
        }
    }
}
