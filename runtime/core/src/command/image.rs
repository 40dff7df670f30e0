//! Checks reads, writes, copies and fills of images, and makes their commands.

use super::rect::{Origin, Pitched, Region, Triple};
use super::transfer::{copy, host_transfer};
use super::work::{Command, DeviceCopy, Work};
use crate::error::Result;
use crate::object::memory::image_info::ImageInfo;
use crate::object::memory::mem::Mem;
use crate::object::queue::Queue;
use std::sync::Arc;
use tuff_abi::ImageShape;
use tuff_vk_backend::{self as vk, Direction, Extent, HostMemory};

fn image_info<'a>(name: &str, image: &'a Mem) -> Result<&'a ImageInfo> {
    image
        .image_info()
        .ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "{name} is a buffer, not an image"))
}

impl Queue {
    pub(crate) fn image_region(
        &self,
        name: &str,
        image: &Arc<Mem>,
        mut origin: Origin,
        size: Triple,
    ) -> Result<(Region, Extent)> {
        let info = image_info(name, image)?;
        self.check_context(&image.context, name)?;
        ensure!(
            info.depth_stencil.is_none(),
            CL_INVALID_OPERATION,
            "{name} has a stencil, so only kernels can read it"
        );
        ensure!(
            info.desc.fits(self.device()),
            CL_INVALID_IMAGE_SIZE,
            "{name} is too large for the queue's device"
        );
        // OpenCL numbers a 1D array's layers in the second place; all else here, in the third.
        let ordered = |[x, y, z]: Triple| {
            if info.desc.shape == ImageShape::D1Array {
                [x, z, y]
            } else {
                [x, y, z]
            }
        };
        let place = match info.desc.shape {
            ImageShape::D1 | ImageShape::D1Buffer => 1,
            ImageShape::D1Array | ImageShape::D2 => 2,
            ImageShape::D2Array | ImageShape::D3 => 3,
        };
        let level = std::mem::take(&mut origin[place]);
        ensure!(
            level < info.desc.level_count().into(),
            CL_INVALID_VALUE,
            "origin[{place}] is {level}, which is not a mip level of {name}"
        );
        let level = level as u32;
        let whole = info.size_at(level);
        let origin = [origin[0], origin[1], origin[2]];
        let start = ordered(origin);
        let count = ordered(size);
        let inside = |axis: usize| {
            count[axis] != 0
                && start[axis]
                    .checked_add(count[axis])
                    .is_some_and(|end| end <= whole[axis])
        };
        ensure!(
            (0..3).all(inside),
            CL_INVALID_VALUE,
            "region {size:?} at origin {origin:?} is empty or passes the size {:?} of {name}",
            ordered(whole)
        );
        let in_bytes = |[x, y, z]: Triple| [x * info.texel_bytes, y, z];
        Ok((
            Region::in_image(
                image,
                vk::Origin {
                    at: in_bytes(start),
                    level,
                },
            ),
            in_bytes(count),
        ))
    }

    fn image_transfer(
        &self,
        direction: Direction,
        (image, origin): (&Arc<Mem>, Origin),
        (host, in_host): (HostMemory, Pitched),
        size: Triple,
    ) -> Result<Command> {
        let (region, extent) = self.image_region("image", image, origin, size)?;
        let has_slices = image_info("image", image)?.desc.slice_pitch != 0;
        ensure!(
            has_slices || in_host.slice_pitch == 0,
            CL_INVALID_VALUE,
            "slice_pitch must be 0 for a 1D or 2D image"
        );
        host_transfer(direction, region, host, in_host, extent)
    }

    pub fn read_image(
        &self,
        image: (&Arc<Mem>, Origin),
        host: (HostMemory, Pitched),
        size: Triple,
    ) -> Result<Command> {
        self.image_transfer(Direction::Read, image, host, size)
    }

    pub fn write_image(
        &self,
        image: (&Arc<Mem>, Origin),
        host: (HostMemory, Pitched),
        size: Triple,
    ) -> Result<Command> {
        self.image_transfer(Direction::Write, image, host, size)
    }

    pub fn copy_image(
        &self,
        (src, src_at): (&Arc<Mem>, Origin),
        (dst, dst_at): (&Arc<Mem>, Origin),
        size: Triple,
    ) -> Result<Command> {
        let formats = [
            image_info("src_image", src)?.desc.format,
            image_info("dst_image", dst)?.desc.format,
        ];
        ensure!(
            formats[0] == formats[1],
            CL_IMAGE_FORMAT_MISMATCH,
            "src_image and dst_image differ in format"
        );
        let (source, extent) = self.image_region("src_image", src, src_at, size)?;
        let (target, target_extent) = self.image_region("dst_image", dst, dst_at, size)?;
        if extent == target_extent {
            return copy(source, target, extent);
        }
        dst.flags().check_mutable()?;
        // The layers of a 1D array at one end are rows at the other.
        let step = |extent: Extent, row: u64| {
            if extent[2] > 1 {
                [0, 0, row]
            } else {
                [0, row, 0]
            }
        };
        let rows = (0..size[1]).map(|row| DeviceCopy {
            source: source.shifted(step(extent, row)),
            target: target.shifted(step(target_extent, row)),
            extent: [extent[0], 1, 1],
        });
        Ok(Command(Work::Copy(rows.collect())))
    }

    pub fn copy_image_to_buffer(
        &self,
        (src, src_at): (&Arc<Mem>, Origin),
        (dst, dst_at): (&Arc<Mem>, u64),
        size: Triple,
    ) -> Result<Command> {
        let (source, extent) = self.image_region("src_image", src, src_at, size)?;
        ensure!(
            !source.mem.is_row_of(dst),
            CL_INVALID_MEM_OBJECT,
            "src_image was made from dst_buffer"
        );
        let at = Pitched {
            origin: [dst_at, 0, 0],
            ..Pitched::default()
        };
        copy(
            source,
            self.buffer_rect("dst_buffer", dst, at, extent)?,
            extent,
        )
    }

    pub fn copy_buffer_to_image(
        &self,
        (src, src_at): (&Arc<Mem>, u64),
        (dst, dst_at): (&Arc<Mem>, Origin),
        size: Triple,
    ) -> Result<Command> {
        let (target, extent) = self.image_region("dst_image", dst, dst_at, size)?;
        ensure!(
            !target.mem.is_row_of(src),
            CL_INVALID_MEM_OBJECT,
            "dst_image was made from src_buffer"
        );
        let at = Pitched {
            origin: [src_at, 0, 0],
            ..Pitched::default()
        };
        copy(
            self.buffer_rect("src_buffer", src, at, extent)?,
            target,
            extent,
        )
    }

    /// `color` holds the bits of red, green, blue and alpha.
    pub fn fill_image(
        &self,
        image: &Arc<Mem>,
        color: [u32; 4],
        origin: Origin,
        size: Triple,
    ) -> Result<Command> {
        let (target, extent) = self.image_region("image", image, origin, size)?;
        image.flags().check_mutable()?;
        Ok(Command(Work::Fill {
            target,
            extent,
            pattern: image_info("image", image)?.desc.format.pack(color),
        }))
    }
}
