//! A Vulkan application shares a buffer and an image with an OpenCL kernel, and nothing is copied between them.
//! Vulkan fills the buffer, the kernel paints the image from it, and Vulkan reads the image and checks it.
//! Semaphores order the three steps on the device, where it can share them.

mod vulkan;

use ash::vk::ExternalSemaphoreHandleTypeFlags as Handle;
use std::ffi::c_void;
use std::process::ExitCode;
use std::ptr::{null, null_mut};
use tuff_client::sys::*;
use tuff_client::{Context, Platform, extension};
use vulkan::Vulkan;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Object = *mut c_void;

const SIDE: usize = 64;
const SOURCE: &str = "kernel void paint(global const uchar4 *from, write_only image2d_t to) {
    int x = get_global_id(0), y = get_global_id(1);
    write_imageui(to, (int2)(y, x), convert_uint4(~from[y * get_global_size(0) + x]));
}";

/// A way to share a semaphore.
#[derive(Clone, Copy)]
struct Sharing {
    extension: &'static str,
    in_opencl: u32,
    in_vulkan: Handle,
}

const SHARINGS: [Sharing; 2] = [
    Sharing {
        extension: "cl_khr_external_semaphore_opaque_fd",
        in_opencl: CL_SEMAPHORE_HANDLE_OPAQUE_FD_KHR,
        in_vulkan: Handle::OPAQUE_FD,
    },
    Sharing {
        extension: "cl_khr_external_semaphore_sync_fd",
        in_opencl: CL_SEMAPHORE_HANDLE_SYNC_FD_KHR,
        in_vulkan: Handle::SYNC_FD,
    },
];

fn check(code: i32) -> Result<()> {
    if code == CL_SUCCESS {
        Ok(())
    } else {
        Err(format!("an OpenCL call returned {code}").into())
    }
}

/// The buffer and the image. OpenCL closes the descriptors.
fn import(gpu: &Context, fds: [i32; 2]) -> Result<[cl_mem; 2]> {
    let [buffer, image] =
        fds.map(|fd| [CL_EXTERNAL_MEMORY_HANDLE_OPAQUE_FD_KHR.into(), fd as u64, 0]);
    let format = cl_image_format {
        image_channel_order: CL_RGBA,
        image_channel_data_type: CL_UNSIGNED_INT8,
    };
    let api = gpu.api();
    let mut codes = [0; 2];
    // SAFETY: zero is valid for each field of a descriptor, and the lists end in 0.
    let mems = unsafe {
        let shape = cl_image_desc {
            image_type: CL_MEM_OBJECT_IMAGE2D,
            image_width: SIDE,
            image_height: SIDE,
            ..std::mem::zeroed()
        };
        [
            api.clCreateBufferWithProperties
                .expect("checked when loaded")(
                gpu.raw(),
                buffer.as_ptr(),
                0,
                4 * SIDE * SIDE,
                null_mut(),
                &mut codes[0],
            ),
            api.clCreateImageWithProperties
                .expect("checked when loaded")(
                gpu.raw(),
                image.as_ptr(),
                0,
                &format,
                &shape,
                null_mut(),
                &mut codes[1],
            ),
        ]
    };
    for code in codes {
        check(code)?;
    }
    Ok(mems)
}

fn semaphore(gpu: &Context, sharing: &[u64]) -> Result<Object> {
    let properties = [
        &[CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR].map(u64::from),
        sharing,
        &[0],
    ]
    .concat();
    let mut code = 0;
    // SAFETY: this is the function's type, and the list ends in 0.
    let made = unsafe {
        extension!(gpu.device(), clCreateSemaphoreWithPropertiesKHR(
            gpu.raw() => Object, properties.as_ptr() => *const u64, &raw mut code => *mut i32
        ))
    }?;
    check(code).map(|()| made)
}

/// Acquires or releases.
fn hand_over(gpu: &Context, function: &str, mems: [cl_mem; 2]) -> Result<()> {
    type Function =
        unsafe extern "C" fn(Object, u32, *const Object, u32, *const Object, *mut Object) -> i32;
    // SAFETY: both have this type, and the handles are live.
    check(unsafe {
        gpu.device().function::<Function>(function)?(
            gpu.queue(),
            2,
            mems.as_ptr(),
            0,
            null(),
            null_mut(),
        )
    })
}

/// Waits or signals.
fn synchronize(gpu: &Context, function: &str, semaphore: Object) -> Result<()> {
    type Function = unsafe extern "C" fn(
        Object,
        u32,
        &Object,
        *const u64,
        u32,
        *const Object,
        *mut Object,
    ) -> i32;
    // SAFETY: both have this type, and the handles are live.
    check(unsafe {
        gpu.device().function::<Function>(function)?(
            gpu.queue(),
            1,
            &semaphore,
            null(),
            0,
            null(),
            null_mut(),
        )
    })
}

/// A descriptor of a semaphore that is signalled after all that has been enqueued.
fn signal(gpu: &Context, kind: u32) -> Result<i32> {
    let done = semaphore(gpu, &[CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR, kind.into(), 0])?;
    let mut fd = -1;
    synchronize(gpu, "clEnqueueSignalSemaphoresKHR", done)?;
    // SAFETY: this is the function's type, and there is room for a descriptor.
    let code = unsafe {
        extension!(gpu.device(), clGetSemaphoreHandleForTypeKHR(
            done => Object, gpu.device().raw() => Object, kind => u32, 4 => usize, &raw mut fd => *mut i32, 0 => usize
        ))
    }?;
    check(code).map(|()| fd)
}

fn run() -> Result<()> {
    let mut devices = Platform::installed()?
        .into_iter()
        .flat_map(Platform::devices)
        .flatten();
    let device = devices
        .find(|device| device.has_extension("cl_khr_external_memory_opaque_fd"))
        .ok_or("no OpenCL device imports memory")?;
    let gpu = Context::new(device)?;
    let sharing = SHARINGS
        .into_iter()
        .find(|way| device.has_extension(way.extension));
    let vulkan = Vulkan::open(
        device.info(CL_DEVICE_UUID_KHR)?,
        sharing.map(|way| way.in_vulkan),
    )?;
    let shared = vulkan.share(SIDE as u32)?;
    let kernel = gpu.build(SOURCE, "")?.kernel("paint")?;
    let mems = import(&gpu, shared.fds)?;

    let bytes: Vec<u8> = (0..4 * SIDE * SIDE)
        .map(|at| (at * 7 % 251) as u8)
        .collect();
    if let Some((fd, way)) = vulkan.produce(&shared, &bytes)?.zip(sharing) {
        synchronize(
            &gpu,
            "clEnqueueWaitSemaphoresKHR",
            semaphore(&gpu, &[way.in_opencl.into(), fd as u64])?,
        )?;
    }
    hand_over(&gpu, "clEnqueueAcquireExternalMemObjectsKHR", mems)?;
    gpu.launch(
        &kernel,
        &[&[mems[0] as usize], &[mems[1] as usize]],
        &[SIDE, SIDE],
        &[],
    )?;
    hand_over(&gpu, "clEnqueueReleaseExternalMemObjectsKHR", mems)?;
    let ready = match sharing {
        Some(way) => Some(signal(&gpu, way.in_opencl)?),
        None => gpu.finish().map(|()| None)?,
    };
    let painted = vulkan.consume(&shared, SIDE as u32, ready)?;

    let expected = |at: usize| !bytes[4 * (at / 4 % SIDE * SIDE + at / 4 / SIDE) + at % 4];
    if let Some(at) = (0..painted.len()).find(|&at| painted[at] != expected(at)) {
        return Err(format!(
            "byte {at} of the image is {}, not {}",
            painted[at],
            expected(at)
        )
        .into());
    }
    println!(
        "{}: the image is right, ordered by {}",
        device.name()?,
        sharing.map_or("waiting on the host", |way| way.extension)
    );
    Ok(())
}

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("interop: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
