//! The one platform.

use crate::answer::version;
use crate::extension::versioned;
use crate::prelude::*;
use std::sync::LazyLock;

/// An OpenCL version, given as `__OPENCL_VERSION__` has it, as text and as a number.
pub(crate) fn versions(own: u32) -> (String, cl_version) {
    let (major, minor) = (own / 100, own / 10 % 10);
    (
        format!("OpenCL {major}.{minor} Tuff {}", env!("CARGO_PKG_VERSION")),
        version(major, minor),
    )
}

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
            std::panic::set_hook(Box::new(|panic| log::warn!("{panic}")));
            Object::new(Platform)
        });
        Handle::of(&PLATFORM)
    }

    /// NULL stands for our platform.
    fn check(platform: Handle<Platform>) -> Result<()> {
        if platform.is_null() {
            Ok(())
        } else {
            platform.get().map(drop)
        }
    }

    /// Those that every device has.
    fn extensions() -> Vec<&'static str> {
        let mut lists = rt::devices().iter().map(rt::Device::extensions);
        let first = lists.next().unwrap_or_else(|| vec!["cl_khr_icd"]);
        lists.fold(first, |common, own| {
            common
                .into_iter()
                .filter(|name| own.contains(name))
                .collect()
        })
    }
}

pub(crate) fn profile(embedded: bool) -> &'static str {
    if embedded {
        "EMBEDDED_PROFILE"
    } else {
        "FULL_PROFILE"
    }
}

fn platform_ids(
    room: cl_uint,
    platforms: Out<Handle<Platform>>,
    count: Out<cl_uint>,
) -> Result<()> {
    ensure!(
        room != 0 || platforms.is_null(),
        CL_INVALID_VALUE,
        "num_entries is 0, yet platforms is given"
    );
    ensure!(
        !platforms.is_null() || !count.is_null(),
        CL_INVALID_VALUE,
        "platforms and num_platforms are both NULL"
    );
    platforms.set_list(room, &[Platform::handle()], count);
    Ok(())
}

#[entry]
fn clGetPlatformIDs(
    room: cl_uint,
    platforms: Out<Handle<Platform>>,
    count: Out<cl_uint>,
) -> Result<()> {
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
    let own = || {
        versions(
            rt::devices()
                .iter()
                .map(|device| device.target().version())
                .max()
                .unwrap_or(310),
        )
    };
    let answer = match name {
        CL_PLATFORM_PROFILE => text(profile(
            rt::devices().iter().any(|device| device.target().embedded),
        )),
        CL_PLATFORM_VERSION => text(own().0),
        CL_PLATFORM_NUMERIC_VERSION => uint(own().1),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => text("Tuff"),
        CL_PLATFORM_ICD_SUFFIX_KHR => text("TUFF"),
        CL_PLATFORM_EXTENSIONS => text(Platform::extensions().join(" ")),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => versioned(Platform::extensions()),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => ulong(1),
        CL_PLATFORM_SEMAPHORE_TYPES_KHR => uint(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR
        | CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR => {
            crate::semaphore::handle_types(rt::devices())
        }
        CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR => {
            crate::external::handle_types(rt::devices(), false)
        }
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
    ensure!(
        room != 0 || devices.is_null(),
        CL_INVALID_VALUE,
        "num_entries is 0, yet devices is given"
    );
    ensure!(
        !devices.is_null() || !count.is_null(),
        CL_INVALID_VALUE,
        "devices and num_devices are both NULL"
    );
    count.set(0);
    devices.set_list(
        room,
        &Device::of_type(kind)?
            .into_iter()
            .map(Device::handle)
            .collect::<Vec<_>>(),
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
