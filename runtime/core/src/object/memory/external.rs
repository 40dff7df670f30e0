//! Buffers and images over memory that is imported from a file descriptor.

use super::flags::MemFlags;
use super::image_info::{ImageDesc, ImageInfo};
use super::mem::{Mem, Role};
use super::storage::{Replica, Storage};
use crate::error::{Error, Result};
use crate::object::context::{Context, DeviceIndex};
use crate::object::device::Device;
use crate::settings;
use opencl_sys as cl;
use std::sync::Arc;
use tuff_abi::ImageShape;
use tuff_vk_backend::os::BorrowedFd;
use tuff_vk_backend::{self as vk, Layout, MemoryHandle};

/// Memory that another user of `device` has exported.
#[derive(Clone, Copy)]
pub struct Import<'a> {
    pub device: &'static Device,
    pub handle: MemoryHandle,
    pub fd: BorrowedFd<'a>,
}

impl Import<'_> {
    /// Gives the index of the device.
    fn check(self, context: &Context, flags: MemFlags) -> Result<DeviceIndex> {
        let device = context.index_of(self.device)?;
        let handle = self.handle;
        ensure!(
            self.device.caps().externals.memory.contains(&handle),
            CL_INVALID_DEVICE,
            "the device cannot import {handle:?} memory"
        );
        let hosted = flags
            .has(cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_ALLOC_HOST_PTR | cl::CL_MEM_COPY_HOST_PTR);
        ensure!(
            !hosted,
            CL_INVALID_VALUE,
            "external memory takes none of the host pointer flags"
        );
        Ok(device)
    }
}

/// Whether an image in such memory is rows even if it has no row pitch.
pub fn holds_linear_images(handle: MemoryHandle) -> bool {
    handle == MemoryHandle::DmaBuf || settings::LINEAR_IMAGES.is_on()
}

fn refusal(fault: vk::Error) -> Error {
    match fault {
        vk::Error::Driver(_) => {
            error!(
                CL_INVALID_VALUE,
                "the file descriptor cannot be imported: {fault}"
            )
        }
        _ => Error::allocation(fault),
    }
}

impl Mem {
    pub fn external_buffer(
        context: &Arc<Context>,
        flags: MemFlags,
        size: u64,
        import: Import,
    ) -> Result<Arc<Self>> {
        Self::check_size(context, size)?;
        let device = import.check(context, flags)?;
        let buffer = vk::Buffer::external(&context.pools[device], size, import.handle, import.fd)
            .map_err(refusal)?;
        let storage = Storage::new(context, None, [size, 1, 1], None)
            .adopting(device, Replica::Buffer(buffer));
        let mut mem = Self::over(context, storage.into(), flags, size);
        mem.role = Role::External(device);
        Ok(Arc::new(mem))
    }

    /// The memory holds rows at the pitches of `desc`. With no row pitch, it holds a Vulkan image with optimal tiling,
    /// unless [`holds_linear_images`].
    pub fn external_image(
        context: &Arc<Context>,
        flags: MemFlags,
        desc: ImageDesc,
        import: Import,
    ) -> Result<Arc<Self>> {
        let device = import.check(context, flags)?;
        let (extent, given) = desc.geometry()?;
        let linear = holds_linear_images(import.handle) || desc.row_pitch != 0;
        let fits = desc.shape != ImageShape::D1Buffer && !(linear && desc.level_count() > 1);
        ensure!(
            fits,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "such an image cannot be made from this kind of handle"
        );
        let layout = if linear {
            given
        } else {
            Layout::packed(0, extent)
        };
        let mut info = ImageInfo::new(context, flags, desc, layout)?;
        let mut mem = if linear {
            info.add_mirror(context, flags);
            let size = layout.span(extent);
            let buffer = Self::external_buffer(context, flags, size, import)?;
            Self::over(context, buffer.storage.clone(), flags, size)
        } else {
            let native = vk::ImageDesc {
                mutable: info.native.view != info.native.format,
                ..info.vulkan(flags)
            };
            let image =
                vk::Image::external(&context.pools[device], native, import.fd).map_err(refusal)?;
            let storage = info
                .storage(context, flags, None)
                .adopting(device, Replica::Image(image));
            let size = storage.bytes();
            Self::over(context, storage.into(), flags, size)
        };
        mem.role = Role::External(device);
        mem.layout = layout;
        mem.image = Some(info);
        Ok(Arc::new(mem))
    }
}
