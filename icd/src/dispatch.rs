//! The table through which the ICD loader calls us.

use crate::absent::*;
use crate::enqueue::{buffer::*, control::*, image::*};
use crate::{
    context::*, device::*, event::*, extension::*, image::*, kernel::*, memory::*, pipe::*,
    platform::*, program::*, queue::*, sampler::*, svm::*,
};
use std::mem::transmute;
use tuff_core::cl::cl_icd::_cl_icd_dispatch;

#[repr(transparent)]
pub(crate) struct Dispatch(_cl_icd_dispatch);

// SAFETY: it holds only the addresses of functions, and never changes.
unsafe impl Sync for Dispatch {}

macro_rules! table {
    (own: $($own:ident)*; other: $($slot:ident = $function:expr,)*) => {
        #[allow(clippy::missing_transmute_annotations, reason = "each slot has its own type")]
        // SAFETY: each function has its slot's C signature, with our transparent types for the pointers.
        pub(crate) static DISPATCH: Dispatch = Dispatch(unsafe {
            _cl_icd_dispatch { $($own: transmute($own as *const ()),)* $($slot: transmute($function as *const ()),)* }
        });
    };
}

table! {
    own:
    clGetPlatformIDs clGetPlatformInfo clUnloadCompiler clUnloadPlatformCompiler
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
    clGetKernelSuggestedLocalWorkSize;

    other:
    clGetKernelSubGroupInfoKHR = clGetKernelSubGroupInfo,
    clRetainDeviceEXT = clRetainDevice,
    clReleaseDeviceEXT = clReleaseDevice,
    clCreateSubDevicesEXT = clCreateSubDevices,
    clCreateEventFromGLsyncKHR = no_object_after_2,
    clCreateEventFromEGLSyncKHR = no_object_after_3,
    clCreateFromGLBuffer = no_object_after_3,
    clCreateFromGLRenderbuffer = no_object_after_3,
    clCreateFromD3D10BufferKHR = no_object_after_3,
    clCreateFromD3D11BufferKHR = no_object_after_3,
    clCreateFromD3D10Texture2DKHR = no_object_after_4,
    clCreateFromD3D10Texture3DKHR = no_object_after_4,
    clCreateFromD3D11Texture2DKHR = no_object_after_4,
    clCreateFromD3D11Texture3DKHR = no_object_after_4,
    clCreateFromGLTexture = no_object_after_5,
    clCreateFromGLTexture2D = no_object_after_5,
    clCreateFromGLTexture3D = no_object_after_5,
    clCreateFromDX9MediaSurfaceKHR = no_object_after_5,
    clCreateFromEGLImageKHR = no_object_after_5,
    clGetGLObjectInfo = no_sharing,
    clGetGLTextureInfo = no_sharing,
    clGetGLContextInfoKHR = no_sharing,
    clGetDeviceIDsFromD3D10KHR = no_sharing,
    clGetDeviceIDsFromD3D11KHR = no_sharing,
    clGetDeviceIDsFromDX9MediaAdapterKHR = no_sharing,
    clEnqueueAcquireGLObjects = no_sharing,
    clEnqueueReleaseGLObjects = no_sharing,
    clEnqueueAcquireEGLObjectsKHR = no_sharing,
    clEnqueueReleaseEGLObjectsKHR = no_sharing,
    clEnqueueAcquireD3D10ObjectsKHR = no_sharing,
    clEnqueueReleaseD3D10ObjectsKHR = no_sharing,
    clEnqueueAcquireD3D11ObjectsKHR = no_sharing,
    clEnqueueReleaseD3D11ObjectsKHR = no_sharing,
    clEnqueueAcquireDX9MediaSurfacesKHR = no_sharing,
    clEnqueueReleaseDX9MediaSurfacesKHR = no_sharing,
}
