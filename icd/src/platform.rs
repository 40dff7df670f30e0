//! The one platform, and the functions that the ICD loader finds by name.

use crate::answer::{named, version};
use crate::prelude::*;
use std::ffi::{c_char, c_void};
use std::sync::LazyLock;

pub(crate) const VERSION: &str = concat!("OpenCL 3.0 Tuff ", env!("CARGO_PKG_VERSION"));
pub(crate) const NUMERIC_VERSION: cl_version = version(3, 0);

pub(crate) struct Platform;

impl Kind for Platform {
    const TAG: [u8; 8] = *b"platform";

    fn invalid() -> rt::Error {
        error!(CL_INVALID_PLATFORM, "platform is not Tuff's platform")
    }
}

impl Platform {
    pub fn handle() -> Handle<Platform> {
        static PLATFORM: LazyLock<Shared<Platform>> = LazyLock::new(|| {
            // The library has a copy of Rust's own to itself. A panic becomes an error code, and prints nothing unasked.
            std::panic::set_hook(Box::new(|panic| rt::settings::log(format_args!("{panic}"))));
            Object::new(Platform)
        });
        Handle::of(&PLATFORM)
    }

    /// NULL stands for our platform.
    fn check(platform: Handle<Platform>) -> Result<()> {
        if platform.is_null() { Ok(()) } else { platform.get().map(drop) }
    }

    /// Those that every device has.
    fn extensions() -> Vec<&'static str> {
        let mut lists = rt::devices().iter().map(rt::Device::extensions);
        let first = lists.next().unwrap_or_else(|| vec!["cl_khr_icd"]);
        lists.fold(first, |common, own| common.into_iter().filter(|name| own.contains(name)).collect())
    }
}

pub(crate) fn profile(embedded: bool) -> &'static str {
    if embedded { "EMBEDDED_PROFILE" } else { "FULL_PROFILE" }
}

/// The list of extensions as `cl_name_version`s.
pub(crate) fn versioned(extensions: Vec<&str>) -> Answer {
    list(extensions.into_iter().map(|name| named(name, version(1, 0))))
}

fn platform_ids(room: cl_uint, platforms: Out<Handle<Platform>>, count: Out<cl_uint>) -> Result<()> {
    ensure!(room != 0 || platforms.is_null(), CL_INVALID_VALUE, "num_entries is 0, yet platforms is given");
    ensure!(
        !platforms.is_null() || !count.is_null(),
        CL_INVALID_VALUE,
        "platforms and num_platforms are both NULL"
    );
    platforms.set_list(room, &[Platform::handle()], count);
    Ok(())
}

#[entry]
fn clGetPlatformIDs(room: cl_uint, platforms: Out<Handle<Platform>>, count: Out<cl_uint>) -> Result<()> {
    platform_ids(room, platforms, count)
}

#[entry]
fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    platforms: Out<Handle<Platform>>,
    count: Out<cl_uint>,
) -> Result<()> {
    platform_ids(room, platforms, count)
}

#[entry]
fn clGetPlatformInfo(
    platform: Handle<Platform>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    Platform::check(platform)?;
    let answer = match name {
        CL_PLATFORM_PROFILE => text(profile(rt::devices().iter().any(|device| device.target().embedded))),
        CL_PLATFORM_VERSION => text(VERSION),
        CL_PLATFORM_NUMERIC_VERSION => uint(NUMERIC_VERSION),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => text("Tuff"),
        CL_PLATFORM_ICD_SUFFIX_KHR => text("TUFF"),
        CL_PLATFORM_EXTENSIONS => text(Platform::extensions().join(" ")),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => versioned(Platform::extensions()),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => ulong(1),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}

#[entry]
fn clGetDeviceIDs(
    platform: Handle<Platform>,
    kind: cl_device_type,
    room: cl_uint,
    devices: Out<Handle<Device>>,
    count: Out<cl_uint>,
) -> Result<()> {
    Platform::check(platform)?;
    ensure!(room != 0 || devices.is_null(), CL_INVALID_VALUE, "num_entries is 0, yet devices is given");
    ensure!(
        !devices.is_null() || !count.is_null(),
        CL_INVALID_VALUE,
        "devices and num_devices are both NULL"
    );
    count.set(0);
    devices.set_list(
        room,
        &Device::of_type(kind)?.into_iter().map(Device::handle).collect::<Vec<_>>(),
        count,
    );
    Ok(())
}

/// The compiler holds nothing between builds that is worth freeing.
#[entry]
fn clUnloadCompiler() -> Result<()> {
    Ok(())
}

#[entry]
fn clUnloadPlatformCompiler(platform: Handle<Platform>) -> Result<()> {
    platform.get().map(drop)
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn clGetExtensionFunctionAddress(name: In<c_char>) -> *mut c_void {
    match name.string(0).unwrap_or_default() {
        b"clIcdGetPlatformIDsKHR" => clIcdGetPlatformIDsKHR as _,
        // The loader asks for this one by name too.
        b"clGetPlatformInfo" => clGetPlatformInfo as _,
        b"clCreateCommandQueueWithPropertiesKHR" => crate::queue::clCreateCommandQueueWithProperties as _,
        b"clCreateProgramWithILKHR" => crate::program::clCreateProgramWithIL as _,
        b"clGetKernelSuggestedLocalWorkSizeKHR" => {
            crate::enqueue::control::clGetKernelSuggestedLocalWorkSizeKHR as _
        }
        _ => std::ptr::null_mut(),
    }
}

#[unsafe(no_mangle)]
pub(crate) extern "C" fn clGetExtensionFunctionAddressForPlatform(
    platform: Handle<Platform>,
    name: In<c_char>,
) -> *mut c_void {
    platform.get().map_or(std::ptr::null_mut(), |_| clGetExtensionFunctionAddress(name))
}
