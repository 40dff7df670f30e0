//! Making images, and their views. Most are Vulkan images. One made from a buffer keeps its contents in that
//! buffer: kernels see a 1D image buffer through a texel view, and any other through a *mirror* image kept in step by copying.

use super::flags::MemFlags;
use super::format::Native;
use super::image_info::{ImageDesc, ImageInfo};
use super::mem::Mem;
use super::storage::Replica;
use crate::error::Result;
use crate::object::context::{Context, DeviceIndex};
use opencl_sys as cl;
use std::sync::Arc;
use tuff_abi::ImageShape;
use tuff_vk_backend::{self as vk, Descriptor, HostMemory, Layout};

impl Mem {
    /// `host` holds [`ImageDesc::host_bytes`].
    pub fn image(
        context: &Arc<Context>,
        flags: MemFlags,
        desc: ImageDesc,
        host: Option<HostMemory>,
    ) -> Result<Arc<Self>> {
        let (extent, given) = desc.geometry()?;
        ensure!(
            desc.shape != ImageShape::D1Buffer,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "a 1D image buffer needs a buffer"
        );
        flags.check_host_pointer(host.is_some())?;
        ensure!(
            host.is_some() || (desc.row_pitch == 0 && desc.slice_pitch == 0),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "the pitches must be 0 when host_ptr is NULL"
        );
        ensure!(
            host.is_none() || desc.levels <= 1,
            CL_INVALID_VALUE,
            "a mipmapped image takes no host_ptr"
        );
        let user = host.clone().filter(|_| flags.has(cl::CL_MEM_USE_HOST_PTR));
        let layout = if user.is_some() {
            given
        } else {
            Layout::packed(0, extent)
        };
        let info = ImageInfo::new(context, flags, desc, layout)?;
        let bytes: u64 = extent.iter().product();
        let storage = info.storage(context, flags, user);
        let devices = context.devices();
        if devices
            .iter()
            .all(|device| bytes > device.caps().max_allocation)
        {
            ensure!(
                devices
                    .iter()
                    .all(|device| device.caps().sparse_images
                        && bytes < device.global_memory_bytes()),
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "the image's {bytes} bytes are more than CL_DEVICE_MAX_MEM_ALLOC_SIZE"
            );
            // Nothing promises such an image, so the program must learn now whether it has one.
            storage.allocate(context, 0)?;
        }
        let size = storage.bytes().max(layout.slice_pitch * extent[2]);
        let mut mem = Self::over(context, storage.into(), flags, size);
        mem.layout = layout;
        mem.image = Some(info);
        mem.fill_in(host, given)
    }

    /// An image that shares the contents of this buffer or 2D image.
    pub fn image_view(
        self: &Arc<Self>,
        context: &Arc<Context>,
        flags: MemFlags,
        desc: ImageDesc,
    ) -> Result<Arc<Self>> {
        ensure!(
            Arc::ptr_eq(context, &self.context),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "mem_object is of another context"
        );
        ensure!(
            flags.has(cl::CL_MEM_IMMUTABLE_EXT) || !self.flags().has(cl::CL_MEM_IMMUTABLE_EXT),
            CL_INVALID_VALUE,
            "an image made from an immutable object needs CL_MEM_IMMUTABLE_EXT"
        );
        let flags = flags.inherit(self.flags())?;
        let flat = desc.levels <= 1
            && self
                .image
                .as_ref()
                .map_or(self.is_buffer(), |parent| parent.desc.levels <= 1);
        ensure!(
            flat,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "an image made from mem_object has no mip levels, and no pipe behind it"
        );
        let texel = u64::from(desc.format.texel_bytes()?);
        let pitches = [desc.row_pitch, desc.slice_pitch];
        ensure!(
            !self.is_buffer() || pitches.iter().all(|pitch| pitch.is_multiple_of(texel)),
            CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
            "the pitches {pitches:?} are not aligned to the {texel}-byte texel"
        );
        let (extent, given) = desc.geometry()?;
        let (layout, size, mirrored) = match (&self.image, desc.shape) {
            (None, ImageShape::D1Buffer) => {
                (Layout::packed(self.layout.offset, extent), extent[0], false)
            }
            (None, _) => (
                Layout {
                    offset: self.layout.offset,
                    ..given
                },
                given.slice_pitch * extent[2],
                true,
            ),
            (Some(parent), ImageShape::D2) => {
                let alike = parent.desc.shape == desc.shape
                    && parent.desc.size == desc.size
                    && [0, parent.desc.row_pitch].contains(&desc.row_pitch);
                ensure!(
                    alike,
                    CL_INVALID_IMAGE_DESCRIPTOR,
                    "image_desc differs from that of mem_object"
                );
                let compatible = parent.desc.format.is_viewable_as(desc.format);
                ensure!(
                    compatible,
                    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                    "image_format does not go with that of mem_object"
                );
                (self.layout, self.size(), parent.mirror.is_some())
            }
            _ => {
                return Err(error!(
                    CL_INVALID_IMAGE_DESCRIPTOR,
                    "a {:?} image cannot be made from mem_object", desc.shape
                ));
            }
        };
        let mut info = ImageInfo::new(context, flags, desc, layout)?;
        ensure!(
            size <= self.size(),
            CL_INVALID_IMAGE_SIZE,
            "the image needs {size} bytes, and the buffer has {}",
            self.size()
        );
        if mirrored {
            info.add_mirror(context, flags);
        }
        Ok(self.child(flags, size, layout, Some(info)))
    }

    /// Where a mip level lies in the host view. The levels follow one another, packed.
    pub(crate) fn layout_at(&self, level: u32) -> Layout {
        let Some(desc) = self
            .image
            .as_ref()
            .filter(|_| level != 0)
            .map(|info| info.vulkan(self.flags()))
        else {
            return self.layout;
        };
        Layout::packed(
            (0..level)
                .map(|before| desc.extent_at(before).iter().product::<u64>())
                .sum(),
            desc.extent_at(level),
        )
    }

    /// Whether this is a 1D image buffer over `buffer`.
    pub(crate) fn is_row_of(&self, buffer: &Arc<Mem>) -> bool {
        self.image
            .as_ref()
            .is_some_and(|info| info.desc.shape == ImageShape::D1Buffer)
            && self
                .parent
                .as_ref()
                .is_some_and(|parent| Arc::ptr_eq(parent, buffer))
    }

    /// What a kernel on `device` reads this image through, or writes the level `written`.
    pub(crate) fn descriptor(
        &self,
        info: &ImageInfo,
        device: DeviceIndex,
        written: Option<u32>,
    ) -> Result<Descriptor> {
        let views = &info.views[device];
        let slot = written.map_or(&views.read, |level| &views.written[level as usize]);
        if let Some(descriptor) = slot.get() {
            return Ok(descriptor.clone());
        }
        let Native { view, swizzle, .. } = info.native;
        let storage = info
            .mirror
            .as_ref()
            .map_or(&*self.storage, |mirror| &mirror.storage);
        let descriptor = match (storage.allocate(&self.context, device)?, written) {
            (Replica::Buffer(buffer), _) => Descriptor::Texels(vk::TexelView::new(
                buffer,
                view,
                self.layout.offset,
                self.size(),
            )?),
            (Replica::Image(image), Some(level)) => {
                Descriptor::Image(vk::ImageView::storage(image, level)?)
            }
            (Replica::Image(image), None) => {
                Descriptor::Image(vk::ImageView::sampled(image, view, swizzle)?)
            }
        };
        Ok(slot.get_or_init(|| descriptor).clone())
    }
}
