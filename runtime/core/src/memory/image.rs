//! Images. Most are Vulkan images. One made from a buffer keeps its contents in that buffer: kernels
//! see a 1D one through a texel view, and a 2D one through a *mirror* image kept in step by copying.

use super::format::Native;
use super::storage::{Replica, Storage};
use super::{ImageFormat, Mem, MemFlags};
use crate::schedule::Lane;
use crate::{Context, Device, Error, Result, cl};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use tuff_abi::ImageShape;
use tuff_vk_backend::{self as vk, Descriptor, Extent, HostMemory, Layout};

#[derive(Clone, Copy, Debug)]
pub struct ImageDesc {
    pub shape: ImageShape,
    pub format: ImageFormat,
    /// Width, height, and depth or layers; 1 where the shape has none.
    pub size: [u64; 3],
    /// Mip levels. 0 means 1.
    pub levels: u32,
    /// Of the host memory or the buffer that it is made from; 0 for packed.
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

impl ImageDesc {
    /// The bytes of host memory that an image made from it reads.
    pub fn host_bytes(&self) -> Result<u64> {
        let (extent, layout) = self.geometry()?;
        Ok(layout.span(extent))
    }

    fn has_slices(&self) -> bool {
        matches!(
            self.shape,
            ImageShape::D1Array | ImageShape::D2Array | ImageShape::D3
        )
    }

    pub(crate) fn level_count(&self) -> u32 {
        self.levels.max(1)
    }

    pub(super) fn geometry(&self) -> Result<(Extent, Layout)> {
        let texel = u64::from(self.format.texel_bytes()?);
        let [width, height, depth] = self.size;
        ensure!(
            !self.size.contains(&0),
            CL_INVALID_IMAGE_SIZE,
            "the image's size {:?} has a 0",
            self.size
        );
        let longest = width.max(height).max(if self.shape == ImageShape::D3 {
            depth
        } else {
            1
        });
        ensure!(
            self.levels <= longest.ilog2() + 1,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "an image of size {:?} cannot have {} mip levels",
            self.size,
            self.levels
        );
        let too_large = || {
            error!(
                CL_INVALID_IMAGE_SIZE,
                "the image's size {:?} overflows", self.size
            )
        };
        let row = width.checked_mul(texel).ok_or_else(too_large)?;
        let row_pitch = if self.row_pitch == 0 {
            row
        } else {
            self.row_pitch
        };
        ensure!(
            row_pitch >= row && row_pitch % texel == 0,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "image_row_pitch {row_pitch} is less than a row, or not a multiple of the {texel}-byte texel"
        );
        let slice = row_pitch.checked_mul(height).ok_or_else(too_large)?;
        let slice_pitch = if self.slice_pitch == 0 || !self.has_slices() {
            slice
        } else {
            self.slice_pitch
        };
        ensure!(
            slice_pitch >= slice && slice_pitch % row_pitch == 0,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "image_slice_pitch {slice_pitch} is less than a slice, or not a multiple of the row pitch"
        );
        slice_pitch.checked_mul(depth).ok_or_else(too_large)?;
        Ok((
            [row, height, depth],
            Layout {
                offset: 0,
                row_pitch,
                slice_pitch,
            },
        ))
    }

    pub(crate) fn fits(&self, device: &Device) -> bool {
        let (flat, layers) = (device.max_image_2d(), device.max_image_layers());
        let most = match self.shape {
            ImageShape::D1Buffer => [device.max_image_buffer(), 1, 1],
            ImageShape::D3 => [device.max_image_3d(); 3],
            _ => [flat, flat, layers],
        };
        self.size.iter().zip(most).all(|(&size, most)| size <= most)
    }
}

pub struct ImageInfo {
    /// With the pitches that a mapping has.
    pub desc: ImageDesc,
    pub texel_bytes: u64,
    pub(super) native: Native,
    pub(super) mirror: Option<Storage>,
    lanes: Box<[LaneViews]>,
}

struct LaneViews {
    /// For reading, then for writing each level.
    descriptors: Box<[OnceLock<Descriptor>]>,
    /// The version of the storage that the mirror holds.
    mirrored: AtomicU64,
}

impl ImageInfo {
    pub(super) fn new(
        context: &Context,
        flags: MemFlags,
        desc: ImageDesc,
        layout: Layout,
    ) -> Result<Self> {
        ensure!(
            context.devices().iter().any(|device| desc.fits(device)),
            CL_INVALID_IMAGE_SIZE,
            "no device of the context takes a {:?} image of size {:?}",
            desc.shape,
            desc.size
        );
        let native = desc
            .format
            .native()
            .filter(|_| context.supports_format(desc.format, desc.shape, flags));
        let ImageFormat { order, data_type } = desc.format;
        Ok(ImageInfo {
            desc: ImageDesc {
                row_pitch: layout.row_pitch,
                slice_pitch: if desc.has_slices() {
                    layout.slice_pitch
                } else {
                    0
                },
                ..desc
            },
            texel_bytes: desc.format.texel_bytes()?.into(),
            native: native.ok_or_else(|| {
                error!(
                    CL_IMAGE_FORMAT_NOT_SUPPORTED,
                    "order {order:#x} with type {data_type:#x} is not offered for these flags"
                )
            })?,
            mirror: None,
            lanes: context
                .pools
                .iter()
                .map(|_| LaneViews {
                    descriptors: (0..=desc.level_count()).map(|_| OnceLock::new()).collect(),
                    mirrored: 0.into(),
                })
                .collect(),
        })
    }

    fn extent(&self) -> Extent {
        let [width, height, depth] = self.desc.size;
        [width * self.texel_bytes, height, depth]
    }

    /// Width, height, and depth or layers of a mip level.
    pub(crate) fn size_at(&self, level: u32) -> [u64; 3] {
        self.vulkan(MemFlags::default())
            .size_at(level)
            .map(u64::from)
    }

    pub(super) fn storage(
        &self,
        context: &Context,
        flags: MemFlags,
        user: Option<HostMemory>,
    ) -> Storage {
        Storage::new(context, Some(self.vulkan(flags)), self.extent(), user)
    }

    pub(super) fn vulkan(&self, flags: MemFlags) -> vk::ImageDesc {
        vk::ImageDesc {
            levels: self.desc.level_count(),
            shape: self.desc.shape,
            format: self.native.format,
            texel_bytes: self.texel_bytes as u32,
            size: self.desc.size.map(|size| size as u32),
            storage: flags.kernel_writes(),
            mutable: matches!(
                self.native.format,
                vk::Format::R8G8B8A8_UNORM | vk::Format::B8G8R8A8_UNORM
            ),
        }
    }
}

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
        let user = host.filter(|_| flags.has(cl::CL_MEM_USE_HOST_PTR));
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
            storage.replica(context, 0)?;
        }
        let size = storage.bytes().max(layout.slice_pitch * extent[2]);
        let mut mem = Self::over(context, storage.into(), flags, size);
        (mem.layout, mem.image) = (layout, Some(info));
        mem.fill_in(host.map(|host| (host, given)))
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
        let flags = flags.inherit(self.flags)?;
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
        let (extent, given) = desc.geometry()?;
        let (layout, size, mirrored) = match (&self.image, desc.shape) {
            (None, ImageShape::D1Buffer) => {
                (Layout::packed(self.layout.offset, extent), extent[0], false)
            }
            (None, ImageShape::D2) => (
                Layout {
                    offset: self.layout.offset,
                    ..given
                },
                given.slice_pitch,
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
                (self.layout, self.size, parent.mirror.is_some())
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
            size <= self.size,
            CL_INVALID_IMAGE_SIZE,
            "the image needs {size} bytes, and the buffer has {}",
            self.size
        );
        info.mirror = mirrored.then(|| info.storage(context, flags, None));
        Ok(self.child(flags, size, layout, Some(info)))
    }

    /// Where a mip level lies in the host view. The levels follow one another, packed.
    pub(crate) fn layout_at(&self, level: u32) -> Layout {
        let Some(desc) = self
            .image
            .as_ref()
            .filter(|_| level != 0)
            .map(|info| info.vulkan(self.flags))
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

    pub(crate) fn is_mirrored(&self) -> bool {
        self.image
            .as_ref()
            .is_some_and(|info| info.mirror.is_some())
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

    /// What a kernel on `lane` reads this image through, or writes the level `written`.
    pub(crate) fn descriptor(
        &self,
        info: &ImageInfo,
        lane: usize,
        written: Option<u32>,
    ) -> Result<Descriptor> {
        let slot = &info.lanes[lane].descriptors[written.map_or(0, |level| level as usize + 1)];
        if let Some(descriptor) = slot.get() {
            return Ok(descriptor.clone());
        }
        let Native { view, swizzle, .. } = info.native;
        let made = match info
            .mirror
            .as_ref()
            .unwrap_or(&self.storage)
            .replica(&self.context, lane)?
        {
            Replica::Buffer(buffer) => {
                vk::TexelView::new(buffer, view, self.layout.offset, self.size)
                    .map(Descriptor::Texels)
            }
            Replica::Image(image) => match written {
                Some(level) => vk::ImageView::storage(image, level),
                None => vk::ImageView::sampled(image, view, swizzle),
            }
            .map(Descriptor::Image),
        };
        let descriptor = made.map_err(Error::from)?;
        Ok(slot.get_or_init(|| descriptor).clone())
    }

    fn mirror(&self) -> Option<(&ImageInfo, &Storage)> {
        let info = self.image.as_ref()?;
        Some((info, info.mirror.as_ref()?))
    }

    /// Copies the buffer into the mirror, unless that is up to date. A launch does this before it
    /// counts its own writes, which the mirror will lack.
    pub(crate) fn refresh_mirror(&self, lanes: &mut [Lane], lane: usize) -> Result<()> {
        let Some((info, mirror)) = self.mirror() else {
            return Ok(());
        };
        let mirrored = &info.lanes[lane].mirrored;
        // Writes through pointers are not counted.
        if mirrored.load(Relaxed) == self.storage.version() && !self.has_address() {
            return Ok(());
        }
        let origin = vk::Origin::default();
        let buffer = self
            .storage
            .acquire(lanes, lane, false)?
            .place(self.layout, origin);
        let image = mirror
            .replica_on(&mut lanes[lane], lane)?
            .place(self.layout, origin);
        lanes[lane].stream.copy(buffer, image, info.extent())?;
        mirrored.store(self.storage.version(), Relaxed);
        Ok(())
    }

    /// What the buffer behind this image holds now.
    pub(crate) fn snapshot(&self, lanes: &mut [Lane], lane: usize) -> Result<Option<vk::Snapshot>> {
        let Some(buffer) = self.storage.acquire(lanes, lane, false)?.buffer() else {
            return Ok(None);
        };
        Ok(Some(lanes[lane].stream.snapshot(
            buffer,
            self.layout.offset,
            self.size,
        )?))
    }

    /// Copies the mirror into the buffer, after a launch that may have written it. If the launch may
    /// have written the buffer too, only what differs from `before` is copied.
    pub(crate) fn write_back_mirror(
        &self,
        lanes: &mut [Lane],
        lane: usize,
        before: Option<&vk::Snapshot>,
    ) -> Result<()> {
        let Some((info, mirror)) = self.mirror() else {
            return Ok(());
        };
        let origin = vk::Origin::default();
        let buffer = self
            .storage
            .acquire(lanes, lane, true)?
            .place(self.layout, origin);
        let image = mirror
            .replica_on(&mut lanes[lane], lane)?
            .place(self.layout, origin);
        let stream = &mut lanes[lane].stream;
        let Some(before) = before else {
            stream.copy(image, buffer, info.extent())?;
            info.lanes[lane]
                .mirrored
                .store(self.storage.version(), Relaxed);
            return Ok(());
        };
        // Starting from the snapshot leaves the gaps between rows unchanged.
        let after = stream.snapshot(before.contents(), 0, self.size)?;
        let rows = Layout {
            offset: 0,
            ..self.layout
        };
        stream.copy(
            image,
            vk::Place::Buffer(after.contents(), rows),
            info.extent(),
        )?;
        Ok(stream.merge(before, after.contents(), 0)?)
    }
}
