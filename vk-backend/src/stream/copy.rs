//! Copies on the device, between any two of buffers and images.

use super::batch::MAX_RUN_BYTES;
use super::descriptor::{Bound, Descriptor};
use super::dispatch::Dispatch;
use super::hazards::{Access, Resource};
use super::state::{SCRATCH_BYTES, Stream};
use crate::error::{Result, TransferShader};
use crate::host::rect::{self, Extent, Layout};
use crate::memory::buffer::{Buffer, VECTOR_BYTES};
use crate::memory::image::Image;
use crate::memory::place::{Origin, Place};
use crate::transfer_shaders::COPY_PUSH_BYTES;
use ash::vk;
use smallvec::SmallVec;
use std::sync::Arc;
use tuff_abi::ImageShape;

/// Up to this many rows go as regions of one copy command; more go through a shader.
const FEW_ROWS: u64 = 4;
/// The shaders compute in 32 bits, which these keep clear of overflow.
const MAX_BINDING_BYTES: u64 = 1 << 31;
const MAX_GROUPS: u64 = 1 << 24;
const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// One end of a copy, in a buffer.
#[derive(Clone, Copy)]
struct End<'a> {
    buffer: &'a Arc<Buffer>,
    layout: Layout,
}

impl End<'_> {
    fn shifted(self, by: Extent) -> Self {
        End {
            layout: self.layout.shifted(by),
            ..self
        }
    }

    /// Where the rectangle starts in the Vulkan buffer.
    fn start(self) -> u64 {
        self.buffer.base + self.layout.offset
    }

    fn is_aligned_on_device(self) -> bool {
        self.buffer.host.is_none() && self.layout.offset.is_multiple_of(VECTOR_BYTES)
    }

    fn window(self, extent: Extent, alignment: u64) -> Window {
        let offset = self.start() - self.start() % alignment;
        let end = (self.start() + self.layout.span(extent)).next_multiple_of(VECTOR_BYTES);
        let row_pitch = if extent[1] > 1 {
            self.layout.row_pitch
        } else {
            0
        };
        let slice_pitch = if extent[2] > 1 {
            self.layout.slice_pitch
        } else {
            0
        };
        Window {
            offset,
            bytes: end - offset,
            geometry: [self.start() - offset, row_pitch, slice_pitch],
        }
    }
}

/// The part of a Vulkan buffer that a shader binds for one end.
struct Window {
    offset: u64,
    bytes: u64,
    /// The rectangle's offset, row pitch and slice pitch in it, as the shader takes them.
    geometry: [u64; 3],
}

fn accesses<'a>(source: Resource<'a>, target: Resource<'a>) -> [Access<'a>; 2] {
    [
        Access {
            resource: source,
            write: false,
        },
        Access::write(target),
    ]
}

impl Stream {
    /// The two rectangles must not share a byte. After [`NeedsShader`](crate::Error::NeedsShader) a part may
    /// have been recorded, and recording all of it again does no harm.
    pub fn copy(&mut self, source: Place, target: Place, extent: Extent) -> Result<()> {
        source.assert_holds(extent);
        target.assert_holds(extent);
        if self.copy_directly(source, target, extent)? {
            return self.expect_transfer(rect::volume(extent));
        }
        // There is no sound command for this pair, but there is one from either to a packed buffer.
        let scratch = self.scratch()?;
        for (at, piece) in rect::pieces(extent, SCRATCH_BYTES) {
            let between = Place::Buffer(&scratch, Layout::packed(0, piece));
            self.copy(source.shifted(at), between, piece)?;
            self.copy(between, target.shifted(at), piece)?;
        }
        Ok(())
    }

    /// Says whether there is a command for this pair.
    fn copy_directly(&mut self, source: Place, target: Place, extent: Extent) -> Result<bool> {
        match (source, target) {
            (Place::Buffer(from, from_layout), Place::Buffer(to, to_layout)) => {
                let source = End {
                    buffer: from,
                    layout: from_layout,
                };
                let target = End {
                    buffer: to,
                    layout: to_layout,
                };
                self.copy_buffers(source, target, extent)?;
            }
            (Place::Buffer(buffer, layout), Place::Image(image, origin)) => {
                let Some(region) =
                    buffer_image_region(End { buffer, layout }, image, origin, extent)
                else {
                    return Ok(false);
                };
                let commands = self.transfer_command(&accesses(
                    Resource::Buffer(buffer),
                    Resource::Image(image),
                ))?;
                let device = &self.device().raw;
                // SAFETY: the command buffer is recording, and the batch holds both ends.
                unsafe {
                    device.cmd_copy_buffer_to_image(
                        commands,
                        buffer.raw,
                        image.raw,
                        GENERAL,
                        &[region],
                    )
                };
            }
            (Place::Image(image, origin), Place::Buffer(buffer, layout)) => {
                let Some(region) =
                    buffer_image_region(End { buffer, layout }, image, origin, extent)
                else {
                    return Ok(false);
                };
                let commands = self.transfer_command(&accesses(
                    Resource::Image(image),
                    Resource::Buffer(buffer),
                ))?;
                let device = &self.device().raw;
                // SAFETY: as above.
                unsafe {
                    device.cmd_copy_image_to_buffer(
                        commands,
                        image.raw,
                        GENERAL,
                        buffer.raw,
                        &[region],
                    )
                };
            }
            (Place::Image(from, from_origin), Place::Image(to, to_origin)) => {
                let alike = from.desc.image_type() == to.desc.image_type();
                if !alike || self.pool.quirks.broken_image_copies {
                    return Ok(false);
                }
                let source = ImageRegion::new(from, from_origin, extent);
                let target = ImageRegion::new(to, to_origin, extent);
                let region = vk::ImageCopy {
                    src_subresource: source.layers,
                    src_offset: source.offset,
                    dst_subresource: target.layers,
                    dst_offset: target.offset,
                    extent: source.extent,
                };
                let commands =
                    self.transfer_command(&accesses(Resource::Image(from), Resource::Image(to)))?;
                let device = &self.device().raw;
                // SAFETY: as above.
                unsafe {
                    device.cmd_copy_image(commands, from.raw, GENERAL, to.raw, GENERAL, &[region])
                };
            }
        }
        Ok(true)
    }

    fn copy_buffers(&mut self, source: End, target: End, extent: Extent) -> Result<()> {
        let packed = source.layout.is_packed(extent) && target.layout.is_packed(extent);
        let extent = if packed {
            [rect::volume(extent), 1, 1]
        } else {
            extent
        };
        let [width, rows, slices] = extent;
        let has_long_rows = source.is_aligned_on_device()
            && target.is_aligned_on_device()
            && width.is_multiple_of(VECTOR_BYTES)
            && width >= self.device().caps.tuning.long_row_bytes;
        if rows * slices > FEW_ROWS || has_long_rows {
            return self.copy_by_shader(source, target, extent);
        }
        if width > MAX_RUN_BYTES {
            return self.copy_in_halves(source, target, extent);
        }
        let regions: SmallVec<[_; FEW_ROWS as usize]> = rect::rows(extent)
            .map(|row| vk::BufferCopy {
                src_offset: source.shifted(row).start(),
                dst_offset: target.shifted(row).start(),
                size: width,
            })
            .collect();
        let accesses = accesses(
            Resource::Buffer(source.buffer),
            Resource::Buffer(target.buffer),
        );
        let commands = self.transfer_command(&accesses)?;
        let device = &self.device().raw;
        // SAFETY: the command buffer is recording, and the batch holds both buffers.
        unsafe { device.cmd_copy_buffer(commands, source.buffer.raw, target.buffer.raw, &regions) };
        Ok(())
    }

    fn copy_by_shader(&mut self, source: End, target: End, extent: Extent) -> Result<()> {
        let caps = &self.device().caps;
        let alignment = caps
            .limits
            .min_storage_buffer_offset_alignment
            .max(VECTOR_BYTES);
        let from = source.window(extent, alignment);
        let to = target.window(extent, alignment);
        let [width, rows, slices] = extent;
        let mut sizes = from.geometry.into_iter().chain(to.geometry).chain([width]);
        let (shader, units_in_a_row) = if sizes.all(|bytes| bytes.is_multiple_of(VECTOR_BYTES)) {
            (TransferShader::CopyVectors, width / VECTOR_BYTES)
        } else {
            // A row may start three bytes into a word.
            (TransferShader::CopyBytes, (width + 3).div_ceil(4))
        };
        let groups = (units_in_a_row * rows * slices).div_ceil(tuff_transfer::GROUP_SIZE.into());

        let max_bytes = u64::from(caps.hardware.buffer_range).min(MAX_BINDING_BYTES);
        let max_groups = u64::from(caps.limits.max_compute_work_group_count[0]).min(MAX_GROUPS);
        if from.bytes.max(to.bytes) > max_bytes || groups > max_groups {
            return self.copy_in_halves(source, target, extent);
        }

        let push: SmallVec<[u8; COPY_PUSH_BYTES]> = [from.geometry, to.geometry, extent]
            .into_iter()
            .flatten()
            .flat_map(|value| (value as u32).to_le_bytes())
            .collect();
        let read = Bound {
            descriptor: Descriptor::range(source.buffer, from.offset, from.bytes),
            write: false,
        };
        let written = Bound {
            descriptor: Descriptor::range(target.buffer, to.offset, to.bytes),
            write: true,
        };
        self.dispatch(&Dispatch {
            pipeline: &self.pool.shaders.get(shader)?,
            push: &push,
            // The target is bound twice, as plain words and as atomic ones.
            bindings: &[read, written.clone(), written],
            addressed: &[],
            groups: [groups as u32, 1, 1],
        })
    }

    /// Cuts the rectangle across its outermost axis.
    fn copy_in_halves(&mut self, source: End, target: End, extent: Extent) -> Result<()> {
        let axis = extent.iter().rposition(|&count| count > 1).unwrap_or(0);
        let mut first = extent;
        first[axis] = extent[axis].next_power_of_two() / 2;
        let mut second = extent;
        second[axis] -= first[axis];
        let mut cut = [0; 3];
        cut[axis] = first[axis];
        self.copy_buffers(source, target, first)?;
        self.copy_buffers(source.shifted(cut), target.shifted(cut), second)
    }
}

/// A rectangle in an image, as Vulkan takes it.
struct ImageRegion {
    layers: vk::ImageSubresourceLayers,
    offset: vk::Offset3D,
    extent: vk::Extent3D,
}

impl ImageRegion {
    fn new(image: &Image, origin: Origin, extent: Extent) -> Self {
        let texel = u64::from(image.desc.texel_bytes);
        let [x, y, third] = origin.at;
        let mut region = ImageRegion {
            layers: vk::ImageSubresourceLayers {
                aspect_mask: vk::ImageAspectFlags::COLOR,
                mip_level: origin.level,
                base_array_layer: 0,
                layer_count: 1,
            },
            offset: vk::Offset3D {
                x: (x / texel) as i32,
                y: y as i32,
                z: 0,
            },
            extent: vk::Extent3D {
                width: (extent[0] / texel) as u32,
                height: extent[1] as u32,
                depth: 1,
            },
        };
        if image.desc.shape == ImageShape::D3 {
            region.offset.z = third as i32;
            region.extent.depth = extent[2] as u32;
        } else {
            region.layers.base_array_layer = third as u32;
            region.layers.layer_count = extent[2] as u32;
        }
        region
    }
}

/// `None` unless the buffer's offset and row pitch are whole texels, and its slice pitch whole rows.
fn buffer_image_region(
    end: End,
    image: &Image,
    origin: Origin,
    extent: Extent,
) -> Option<vk::BufferImageCopy> {
    let texel = u64::from(image.desc.texel_bytes);
    let row_pitch = match extent {
        [width, 1, 1] => width,
        [_, 1, _] => end.layout.slice_pitch,
        _ => end.layout.row_pitch,
    };
    let slice_pitch = if extent[2] == 1 {
        row_pitch * extent[1]
    } else {
        end.layout.slice_pitch
    };
    let fits = end.start().is_multiple_of(texel)
        && row_pitch.is_multiple_of(texel)
        && i32::try_from(row_pitch).is_ok()
        && slice_pitch.is_multiple_of(row_pitch);
    if !fits {
        return None;
    }
    let region = ImageRegion::new(image, origin, extent);
    Some(vk::BufferImageCopy {
        buffer_offset: end.start(),
        buffer_row_length: (row_pitch / texel) as u32,
        buffer_image_height: u32::try_from(slice_pitch / row_pitch).ok()?,
        image_subresource: region.layers,
        image_offset: region.offset,
        image_extent: region.extent,
    })
}
