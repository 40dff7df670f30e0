//! The ways in: the table through which the ICD loader calls us, the functions that are found by name, and the
//! calls that need no handle.

use crate::absent::*;
use crate::aliases::*;
use crate::enqueue::{buffer::*, control::*, image::*, svm::*};
use crate::extensions::command_buffer::{mutable::*, object::*, record::*};
use crate::extensions::image_requirements::*;
use crate::extensions::{
    external::*, gl::*, matrix::*, semaphore::*, unified_svm::*, usm::*, variable::*,
};
use crate::ffi::handle::{DISPATCH_DATA, DISPATCH_TABLE};
use crate::ffi::notifier::Notify;
use crate::ffi::prelude::*;
use crate::objects::{
    context::*, device::*, event::*, image::*, kernel::*, memory::*, pipe::*, platform::*,
    program::*, queue::*, sampler::*,
};
use std::ffi::{c_char, c_void};
use std::mem::{offset_of, transmute};
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use tuff_core::cl::cl_icd::_cl_icd_dispatch;

// These became part of the core under shorter names.
use crate::objects::program::clCreateProgramWithIL as clCreateProgramWithILKHR;
use crate::objects::queue::clCreateCommandQueueWithProperties as clCreateCommandQueueWithPropertiesKHR;

const SLOTS: usize = size_of::<_cl_icd_dispatch>() / size_of::<usize>();

#[repr(transparent)]
struct Dispatch([*const (); SLOTS]);

// SAFETY: it holds only the addresses of functions, and never changes.
unsafe impl Sync for Dispatch {}

/// In two slots that no loader calls, this says that objects have `cl_khr_icd` 2.0's second field.
const ICD_2_TAG: usize = if usize::BITS == 64 {
    u64::from_be_bytes(*b"OPENCL31") as usize
} else {
    u32::from_be_bytes(*b"CL31") as usize
};

macro_rules! table {
    (tagged: $($tagged:ident)*; own: $($own:ident)*; other: $($slot:ident = $function:expr,)*) => {
        #[allow(clippy::missing_transmute_annotations, reason = "each slot has its own type")]
        // SAFETY: each function has its slot's C signature, with our transparent types for the pointers.
        static DISPATCH: Dispatch = Dispatch(unsafe {
            let mut slots = transmute::<_, [*const (); SLOTS]>(_cl_icd_dispatch {
                $($tagged: None,)*
                $($own: transmute($own as *const ()),)*
                $($slot: transmute($function as *const ()),)*
            });
            $(slots[offset_of!(_cl_icd_dispatch, $tagged) / size_of::<usize>()] = ICD_2_TAG as *const ();)*
            slots
        });

        /// Null for a name that has no slot.
        fn function_in_table(name: &str) -> *mut c_void {
            match name {
                $(stringify!($tagged) => $tagged as *mut c_void,)*
                $(stringify!($own) => $own as *mut c_void,)*
                $(stringify!($slot) => $function as *mut c_void,)*
                _ => std::ptr::null_mut(),
            }
        }
    };
}

table! {
    tagged: clGetPlatformIDs clUnloadCompiler;

    own:
    clGetPlatformInfo clUnloadPlatformCompiler
    clGetExtensionFunctionAddress clGetExtensionFunctionAddressForPlatform
    clGetDeviceIDs clGetDeviceInfo clCreateSubDevices clRetainDevice clReleaseDevice
    clGetDeviceAndHostTimer clGetHostTimer
    clCreateContext clCreateContextFromType clRetainContext clReleaseContext clGetContextInfo
    clSetContextDestructorCallback
    clCreateCommandQueue clCreateCommandQueueWithProperties clRetainCommandQueue clReleaseCommandQueue
    clGetCommandQueueInfo clSetCommandQueueProperty clSetDefaultDeviceCommandQueue clFlush clFinish
    clCreateBuffer clCreateBufferWithProperties clCreateSubBuffer clRetainMemObject clReleaseMemObject
    clGetMemObjectInfo clSetMemObjectDestructorCallback
    clCreateImage clCreateImageWithProperties clCreateImage2D clCreateImage3D clGetSupportedImageFormats
    clGetImageInfo
    clCreateSampler clCreateSamplerWithProperties clRetainSampler clReleaseSampler clGetSamplerInfo
    clCreateProgramWithSource clCreateProgramWithIL clCreateProgramWithBinary clCreateProgramWithBuiltInKernels
    clRetainProgram clReleaseProgram clBuildProgram clCompileProgram clLinkProgram clGetProgramInfo
    clGetProgramBuildInfo clSetProgramSpecializationConstant clSetProgramReleaseCallback
    clCreateKernel clCreateKernelsInProgram clCloneKernel clRetainKernel clReleaseKernel clSetKernelArg
    clGetKernelInfo clGetKernelArgInfo clGetKernelWorkGroupInfo clGetKernelSubGroupInfo clSetKernelExecInfo
    clWaitForEvents clGetEventInfo clRetainEvent clReleaseEvent clGetEventProfilingInfo clSetEventCallback
    clCreateUserEvent clSetUserEventStatus
    clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueFillBuffer clEnqueueMapBuffer
    clEnqueueReadBufferRect clEnqueueWriteBufferRect clEnqueueCopyBufferRect
    clEnqueueUnmapMemObject clEnqueueMigrateMemObjects
    clEnqueueReadImage clEnqueueWriteImage clEnqueueCopyImage clEnqueueFillImage clEnqueueMapImage
    clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage
    clEnqueueNDRangeKernel clEnqueueTask clEnqueueNativeKernel
    clEnqueueMarker clEnqueueBarrier clEnqueueWaitForEvents clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList
    clCreatePipe clGetPipeInfo clSVMAlloc clSVMFree clSetKernelArgSVMPointer
    clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap clEnqueueSVMMigrateMem
    clGetKernelSuggestedLocalWorkSize
    clGetKernelSubGroupInfoKHR clRetainDeviceEXT clReleaseDeviceEXT clCreateSubDevicesEXT
    clGetGLContextInfoKHR clCreateFromGLBuffer clCreateFromGLRenderbuffer clCreateFromGLTexture
    clCreateFromGLTexture2D clCreateFromGLTexture3D clGetGLObjectInfo clGetGLTextureInfo
    clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects clCreateEventFromGLsyncKHR
    clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR;

    other:
    clCreateFromD3D10BufferKHR = no_object_after_3,
    clCreateFromD3D11BufferKHR = no_object_after_3,
    clCreateFromD3D10Texture2DKHR = no_object_after_4,
    clCreateFromD3D10Texture3DKHR = no_object_after_4,
    clCreateFromD3D11Texture2DKHR = no_object_after_4,
    clCreateFromD3D11Texture3DKHR = no_object_after_4,
    clCreateFromDX9MediaSurfaceKHR = no_object_after_5,
    clGetDeviceIDsFromD3D10KHR = no_sharing,
    clGetDeviceIDsFromD3D11KHR = no_sharing,
    clGetDeviceIDsFromDX9MediaAdapterKHR = no_sharing,
    clEnqueueAcquireD3D10ObjectsKHR = no_sharing,
    clEnqueueReleaseD3D10ObjectsKHR = no_sharing,
    clEnqueueAcquireD3D11ObjectsKHR = no_sharing,
    clEnqueueReleaseD3D11ObjectsKHR = no_sharing,
    clEnqueueAcquireDX9MediaSurfacesKHR = no_sharing,
    clEnqueueReleaseDX9MediaSurfacesKHR = no_sharing,
}

// The names of the extensions' functions come from the table in `tuff_abi`.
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

#[unsafe(no_mangle)]
pub(crate) extern "C" fn clIcdGetFunctionAddressForPlatformKHR(
    platform: Handle<Platform>,
    name: In<c_char>,
) -> *mut c_void {
    match platform
        .get()
        .map(|_| function_in_table(&name.text().unwrap_or_default()))
    {
        Ok(function) if !function.is_null() => function,
        _ => clGetExtensionFunctionAddressForPlatform(platform, name),
    }
}

#[entry]
fn clIcdSetPlatformDispatchDataKHR(platform: Handle<Platform>, data: Bytes) -> Result<()> {
    let platform = platform.get()?;
    DISPATCH_DATA.store(data.address() as *mut c_void, Relaxed);
    platform.renew_dispatch_data();
    // Another loader in the process may have asked for them already.
    for device in rt::devices() {
        Device::handle(device).get()?.renew_dispatch_data();
    }
    Ok(())
}

/// Readies the library. An application's first handle comes from one of the calls below, which each begin with this.
fn start() {
    static START: Once = Once::new();
    START.call_once(|| {
        DISPATCH_TABLE.store(std::ptr::from_ref(&DISPATCH).cast_mut().cast(), Relaxed);
        rt::os::stay_loaded();
        // The library has a copy of Rust's own to itself. A panic becomes an error code, and prints nothing unasked.
        std::panic::set_hook(Box::new(|panic| log::warn!("{panic}")));
    });
}

#[entry]
fn clGetPlatformIDs(platforms: Room<Handle<Platform>>, count: Out<cl_uint>) -> Result<()> {
    start();
    platform_ids(platforms, count)
}

#[entry]
fn clIcdGetPlatformIDsKHR(platforms: Room<Handle<Platform>>, count: Out<cl_uint>) -> Result<()> {
    start();
    platform_ids(platforms, count)
}

#[entry]
fn clGetDeviceIDs(
    platform: Handle<Platform>,
    kind: cl_device_type,
    devices: Room<Handle<Device>>,
    count: Out<cl_uint>,
) -> Result<()> {
    start();
    device_ids(platform, kind, devices, count)
}

#[entry]
fn clCreateContext(
    properties: In<cl_context_properties>,
    devices: List<Handle<Device>>,
    notify: Notify,
    user_data: UserData,
) -> Result<Handle<Context>> {
    start();
    create_context(properties, || Device::list(devices), notify, user_data)
}

#[entry]
fn clCreateContextFromType(
    properties: In<cl_context_properties>,
    kind: cl_device_type,
    notify: Notify,
    user_data: UserData,
) -> Result<Handle<Context>> {
    start();
    create_context(properties, || Device::of_type(kind), notify, user_data)
}
