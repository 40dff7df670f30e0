//! The one platform.

use crate::ffi::answer::{extension_names, versioned};
use crate::ffi::prelude::*;
use crate::objects::handle_types;
use std::sync::LazyLock;
use tuff_abi::{Extension, Version};

pub(crate) fn version_text(version: Version) -> String {
    format!("OpenCL {version} Tuff {}", env!("CARGO_PKG_VERSION"))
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
        static PLATFORM: LazyLock<Shared<Platform>> = LazyLock::new(|| Object::new(Platform));
        Handle::of(&PLATFORM)
    }

    /// NULL stands for our platform.
    pub fn check(platform: Handle<Platform>) -> Result<()> {
        if platform.is_null() {
            Ok(())
        } else {
            platform.get().map(drop)
        }
    }

    /// Those that every device has.
    fn extensions() -> Vec<Extension> {
        let mut lists = rt::devices().iter().map(rt::Device::extensions);
        let first = lists.next().unwrap_or_else(|| vec![Extension::KhrIcd]);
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

pub(crate) fn platform_ids(platforms: Room<Handle<Platform>>, count: Out<cl_uint>) -> Result<()> {
    ensure!(
        platforms.count() != 0 || platforms.is_null(),
        CL_INVALID_VALUE,
        "num_entries is 0, yet platforms is given"
    );
    ensure!(
        !platforms.is_null() || !count.is_null(),
        CL_INVALID_VALUE,
        "platforms and num_platforms are both NULL"
    );
    platforms.set_list(&[Platform::handle()], count);
    Ok(())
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
    let version = || {
        let versions = rt::devices().iter().map(rt::Device::reported_version);
        versions.max().unwrap_or(Version::new(3, 1))
    };
    let answer = match name {
        CL_PLATFORM_PROFILE => text(profile(
            rt::devices()
                .iter()
                .any(|device| device.declared().support.embedded_profile),
        )),
        CL_PLATFORM_VERSION => text(version_text(version())),
        CL_PLATFORM_NUMERIC_VERSION => uint(version().packed()),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => text("Tuff"),
        CL_PLATFORM_ICD_SUFFIX_KHR => text("TUFF"),
        CL_PLATFORM_EXTENSIONS => extension_names(Platform::extensions()),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => versioned(Platform::extensions()),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => ulong(1),
        CL_PLATFORM_SEMAPHORE_TYPES_KHR => uint(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_PLATFORM_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR
        | CL_PLATFORM_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR => {
            handle_types::of_semaphores(rt::devices())
        }
        CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR => {
            handle_types::of_memory(rt::devices(), false)
        }
        CL_PLATFORM_SVM_TYPE_CAPABILITIES_KHR => {
            let kinds = rt::SharedKind::of_platform().into_iter();
            list(kinds.map(|kind| ulong(kind.common_type(rt::devices()))))
        }
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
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
