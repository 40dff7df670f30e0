//! Copies on the device, between any two of buffers and images.

use crate::rect::{self, Extent, Layout};
use crate::stream::{Engines, Resource};
use crate::{
    Buffer, Descriptor, DescriptorKind, Dispatch, Image, Module, Pipeline, Placement, Result,
    Stream,
};
use ash::vk;
use smallvec::SmallVec;
use std::sync::Arc;
use tuff_abi::ImageShape;

pub(crate) const SCRATCH_BYTES: u64 = 4 << 20;
/// Up to this many rows go as regions of one copy command; more go through a shader.
const FEW_ROWS: u64 = 4;
/// Within a GPU's own memory, a shader moves this much or more faster than the copy engine does.
const LONG_ROW: u64 = 256 << 10;
const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// A position in an image.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    /// Its first part, like an extent's, is in bytes; its third is a depth or a layer.
    pub at: Extent,
    pub level: u32,
}

impl Origin {
    pub fn shifted(self, by: Extent) -> Self {
        Origin {
            at: std::array::from_fn(|axis| self.at[axis] + by[axis]),
            ..self
        }
    }
}

/// One end of a transfer. The rectangle must lie inside it.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Buffer(&'a Arc<Buffer>, Layout),
    Image(&'a Arc<Image>, Origin),
}

impl Place<'_> {
    pub(crate) fn shifted(self, by: Extent) -> Self {
        match self {
            Place::Buffer(buffer, layout) => Place::Buffer(buffer, layout.shifted(by)),
            Place::Image(image, origin) => Place::Image(image, origin.shifted(by)),
        }
    }
}

type Side<'a> = (&'a Arc<Buffer>, Layout);

impl Stream {
    /// The two rectangles must not share a byte.
    pub fn copy(&mut self, source: Place, target: Place, extent: Extent) -> Result<()> {
        match (source, target) {
            (Place::Buffer(from, from_layout), Place::Buffer(to, to_layout)) => {
                return self.copy_buffers((from, from_layout), (to, to_layout), extent);
            }
            (Place::Buffer(buffer, layout), Place::Image(image, origin)) => {
                if let Some(region) = buffer_image_region((buffer, layout), image, origin, extent) {
                    let commands = self.transfer_command(source, target)?;
                    // SAFETY: the command buffer is recording, and the batch holds both ends.
                    unsafe {
                        self.device.raw.cmd_copy_buffer_to_image(
                            commands,
                            buffer.raw,
                            image.raw,
                            GENERAL,
                            &[region],
                        );
                    }
                    return Ok(());
                }
            }
            (Place::Image(image, origin), Place::Buffer(buffer, layout)) => {
                if let Some(region) = buffer_image_region((buffer, layout), image, origin, extent) {
                    let commands = self.transfer_command(source, target)?;
                    // SAFETY: as above.
                    unsafe {
                        self.device.raw.cmd_copy_image_to_buffer(
                            commands,
                            image.raw,
                            GENERAL,
                            buffer.raw,
                            &[region],
                        );
                    }
                    return Ok(());
                }
            }
            (Place::Image(from, from_origin), Place::Image(to, to_origin)) => {
                if from.desc.image_type() == to.desc.image_type()
                    && !self.device.caps.quirks.broken_image_copies
                {
                    let (src_subresource, src_offset, size) =
                        image_region(from, from_origin, extent);
                    let (dst_subresource, dst_offset, _) = image_region(to, to_origin, extent);
                    let region = vk::ImageCopy {
                        src_subresource,
                        src_offset,
                        dst_subresource,
                        dst_offset,
                        extent: size,
                    };
                    let commands = self.transfer_command(source, target)?;
                    // SAFETY: as above.
                    unsafe {
                        self.device.raw.cmd_copy_image(
                            commands,
                            from.raw,
                            GENERAL,
                            to.raw,
                            GENERAL,
                            &[region],
                        )
                    };
                    return Ok(());
                }
            }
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

    /// Device memory for the steps within one transfer.
    pub(crate) fn scratch(&mut self) -> Result<Arc<Buffer>> {
        match &self.scratch {
            Some(scratch) => Ok(scratch.clone()),
            None => Ok(self
                .scratch
                .insert(Buffer::new(&self.pool, SCRATCH_BYTES, Placement::Device)?)
                .clone()),
        }
    }

    fn transfer_command(&mut self, source: Place, target: Place) -> Result<vk::CommandBuffer> {
        let uses: SmallVec<[_; 2]> = [(source, false), (target, true)]
            .into_iter()
            .filter_map(|(place, write)| match place {
                Place::Buffer(buffer, _) => {
                    (!self.is_staging(buffer)).then_some((Resource::Buffer(buffer), write))
                }
                Place::Image(image, _) => Some((Resource::Image(image), write)),
            })
            .collect();
        self.command(Engines::TRANSFER, &uses)
    }

    fn copy_buffers(&mut self, source: Side, target: Side, extent: Extent) -> Result<()> {
        let packed = source.1.is_packed(extent) && target.1.is_packed(extent);
        let extent = if packed {
            [rect::volume(extent), 1, 1]
        } else {
            extent
        };
        let whole_vectors = [source, target]
            .iter()
            .all(|side| side.0.host().is_none() && side.1.offset % 16 == 0);
        if extent[1] * extent[2] > FEW_ROWS
            || whole_vectors && extent[0] % 16 == 0 && extent[0] >= LONG_ROW
        {
            return self.copy_by_shader(source, target, extent);
        }
        let regions: SmallVec<[_; FEW_ROWS as usize]> = rect::rows(extent)
            .map(|row| vk::BufferCopy {
                src_offset: source.0.base + source.1.shifted(row).offset,
                dst_offset: target.0.base + target.1.shifted(row).offset,
                size: extent[0],
            })
            .collect();
        let commands = self.transfer_command(
            Place::Buffer(source.0, source.1),
            Place::Buffer(target.0, target.1),
        )?;
        // SAFETY: the command buffer is recording, and the batch holds both buffers.
        unsafe {
            self.device
                .raw
                .cmd_copy_buffer(commands, source.0.raw, target.0.raw, &regions)
        };
        Ok(())
    }

    fn copy_by_shader(&mut self, source: Side, target: Side, extent: Extent) -> Result<()> {
        let limits = &self.device.caps.limits;
        let alignment = limits.min_storage_buffer_offset_alignment.max(16);
        // Each side as a binding's offset and range, and the rectangle's offset, row pitch and slice pitch in it.
        let [from, to] = [source, target].map(|(buffer, layout)| {
            let start = buffer.base + layout.offset;
            let offset = start - start % alignment;
            let range = (start + layout.span(extent)).next_multiple_of(16) - offset;
            let pitch = |axis: usize, pitch| if extent[axis] > 1 { pitch } else { 0 };
            (
                offset,
                range,
                [
                    start - offset,
                    pitch(1, layout.row_pitch),
                    pitch(2, layout.slice_pitch),
                ],
            )
        });
        let vectors = from
            .2
            .iter()
            .chain(&to.2)
            .chain(&extent[..1])
            .all(|bytes| bytes % 16 == 0);
        let units = if vectors {
            extent[0] / 16
        } else {
            (extent[0] + 6) / 4
        };
        let groups = (units * extent[1] * extent[2]).div_ceil(tuff_transfer::GROUP_SIZE.into());

        let most_bytes = u64::from(self.device.caps.hardware.buffer_range).min(1 << 31);
        let most_groups = u64::from(limits.max_compute_work_group_count[0]).min(1 << 24);
        if from.1.max(to.1) > most_bytes || groups > most_groups {
            let axis = extent.iter().rposition(|&count| count > 1).unwrap_or(0);
            let (mut first, mut second, mut at) = (extent, extent, [0; 3]);
            first[axis] = extent[axis].next_power_of_two() / 2;
            second[axis] -= first[axis];
            at[axis] = first[axis];
            self.copy_buffers(source, target, first)?;
            return self.copy_buffers(
                (source.0, source.1.shifted(at)),
                (target.0, target.1.shifted(at)),
                second,
            );
        }

        let push: SmallVec<[u8; 36]> = [from.2, to.2, extent]
            .into_iter()
            .flatten()
            .flat_map(|value| (value as u32).to_le_bytes())
            .collect();
        let written = (Descriptor::Buffer(target.0.clone(), to.0, to.1), true);
        let descriptors = [
            (Descriptor::Buffer(source.0.clone(), from.0, from.1), false),
            written.clone(),
            written,
        ];
        let pipeline = &self.copy_shader(vectors)?;
        self.dispatch(&Dispatch {
            pipeline,
            push: &push,
            descriptors: &descriptors,
            addressed: &[],
            groups: [groups as u32, 1, 1],
        })
    }

    fn copy_shader(&mut self, vectors: bool) -> Result<Arc<Pipeline>> {
        let slot = &mut self.copy_shaders[usize::from(vectors)];
        if let Some(pipeline) = slot {
            return Ok(pipeline.clone());
        }
        let spirv = if vectors {
            tuff_transfer::COPY_VECTORS
        } else {
            tuff_transfer::COPY_BYTES
        };
        let module = Module::new(
            &self.device,
            spirv,
            vec![DescriptorKind::StorageBuffer; 3],
            36,
            None,
        )?;
        Ok(slot.insert(Pipeline::new(&module, &[])?).clone())
    }
}

fn image_region(
    image: &Image,
    Origin { at: origin, level }: Origin,
    extent: Extent,
) -> (vk::ImageSubresourceLayers, vk::Offset3D, vk::Extent3D) {
    let texel = u64::from(image.desc.texel_bytes);
    let third = (origin[2] as u32, extent[2] as u32);
    let ((z, depth), (base_array_layer, layer_count)) = if image.desc.shape == ImageShape::D3 {
        (third, (0, 1))
    } else {
        ((0, 1), third)
    };
    (
        vk::ImageSubresourceLayers {
            aspect_mask: vk::ImageAspectFlags::COLOR,
            mip_level: level,
            base_array_layer,
            layer_count,
        },
        vk::Offset3D {
            x: (origin[0] / texel) as i32,
            y: origin[1] as i32,
            z: z as i32,
        },
        vk::Extent3D {
            width: (extent[0] / texel) as u32,
            height: extent[1] as u32,
            depth,
        },
    )
}

/// `None` unless the buffer's offset and row pitch are whole texels, and its slice pitch whole rows.
fn buffer_image_region(
    side: Side,
    image: &Image,
    origin: Origin,
    extent: Extent,
) -> Option<vk::BufferImageCopy> {
    let (buffer, layout) = side;
    let texel = u64::from(image.desc.texel_bytes);
    let buffer_offset = buffer.base + layout.offset;
    let row_pitch = match extent {
        [width, 1, 1] => width,
        [_, 1, _] => layout.slice_pitch,
        _ => layout.row_pitch,
    };
    let slice_pitch = if extent[2] == 1 {
        row_pitch * extent[1]
    } else {
        layout.slice_pitch
    };
    if buffer_offset % texel != 0
        || row_pitch % texel != 0
        || row_pitch >> 31 != 0
        || slice_pitch % row_pitch != 0
    {
        return None;
    }
    let (image_subresource, image_offset, image_extent) = image_region(image, origin, extent);
    Some(vk::BufferImageCopy {
        buffer_offset,
        buffer_row_length: (row_pitch / texel) as u32,
        buffer_image_height: u32::try_from(slice_pitch / row_pitch).ok()?,
        image_subresource,
        image_offset,
        image_extent,
    })
}
