//! An image's shape, format and geometry, and what each device needs to see it.

use super::flags::MemFlags;
use super::format::{ImageFormat, Native};
use super::storage::Storage;
use crate::error::Result;
use crate::object::context::Context;
use crate::object::device::Device;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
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

    /// The bytes of the least buffer that it can be made from.
    pub fn buffer_bytes(&self) -> Result<u64> {
        let (extent, layout) = self.geometry()?;
        Ok(layout.slice_pitch * extent[2])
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
        let most = device.max_image_size(self.shape);
        self.size.iter().zip(most).all(|(&size, most)| size <= most)
    }
}

pub struct ImageInfo {
    /// With the pitches that a mapping has.
    pub desc: ImageDesc,
    pub texel_bytes: u64,
    /// The `CL_DEPTH_STENCIL` format that the application sees, for which that of `desc` stands in.
    pub(crate) depth_stencil: Option<ImageFormat>,
    pub(super) native: Native,
    pub(super) mirror: Option<Mirror>,
    /// By device.
    pub(super) views: Box<[Views]>,
}

/// Each is made on first use.
pub(super) struct Views {
    pub read: OnceLock<Descriptor>,
    /// By mip level.
    pub written: Box<[OnceLock<Descriptor>]>,
}

/// The Vulkan image through which kernels see an image that lives in a buffer.
pub(crate) struct Mirror {
    /// Only its replicas are used: each follows the buffer on its own device.
    pub storage: Storage,
    pub extent: Extent,
    /// By device, the version of the buffer's storage that the replica holds.
    pub versions: Box<[AtomicU64]>,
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
            depth_stencil: None,
            mirror: None,
            views: context
                .pools
                .iter()
                .map(|_| Views {
                    read: OnceLock::new(),
                    written: (0..desc.level_count()).map(|_| OnceLock::new()).collect(),
                })
                .collect(),
        })
    }

    /// As queries give it.
    pub fn format(&self) -> ImageFormat {
        self.depth_stencil.unwrap_or(self.desc.format)
    }

    /// As queries give it. A stencil after a float takes a word of its own.
    pub fn element_bytes(&self) -> u64 {
        match self.depth_stencil {
            Some(format) if format.data_type == opencl_sys::CL_FLOAT => 2 * self.texel_bytes,
            _ => self.texel_bytes,
        }
    }

    pub(super) fn add_mirror(&mut self, context: &Context, flags: MemFlags) {
        self.mirror = Some(Mirror {
            storage: self.storage(context, flags, None),
            extent: self.extent(),
            versions: context.pools.iter().map(|_| 0.into()).collect(),
        });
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

impl Device {
    /// The largest width, height, and depth or number of layers.
    pub fn max_image_size(&self, shape: ImageShape) -> [u64; 3] {
        let flat = self.max_image_2d();
        match shape {
            ImageShape::D1Buffer => [self.max_image_buffer(), 1, 1],
            ImageShape::D3 => [self.max_image_3d(); 3],
            _ => [flat, flat, self.max_image_layers()],
        }
    }
}
