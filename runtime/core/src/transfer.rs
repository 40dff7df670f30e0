//! Checks reads, writes, copies and fills, and makes their commands. Buffers and images alike come
//! down to a rectangle of bytes.

use crate::memory::Region;
use crate::schedule::{Command, HostTransfer, Work};
use crate::{HostMemory, ImageInfo, Mem, Queue, Result};
use std::sync::Arc;
use tuff_abi::ImageShape;
use tuff_vk_backend::{Extent, Layout};

/// An origin or a region as OpenCL gives it: in bytes, rows and slices for a buffer, and in texels for an image.
pub type Triple = [u64; 3];

/// An origin in an image. The place after its last coordinate holds the mip level.
pub type Origin = [u64; 4];

/// Where a rectangle lies in a buffer or in host memory. A pitch of 0 means packed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pitched {
    pub origin: Triple,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

impl Pitched {
    /// The further rule of the calls on rectangles in buffers.
    fn check_whole_rows(self, what: &str, extent: Extent) -> Result<()> {
        let row = if self.row_pitch == 0 {
            extent[0]
        } else {
            self.row_pitch
        };
        ensure!(
            self.slice_pitch.is_multiple_of(row),
            CL_INVALID_VALUE,
            "the {what} slice pitch is not a multiple of its row pitch"
        );
        Ok(())
    }

    /// The layout, and the offset just past the rectangle.
    fn resolve(self, what: &str, extent: Extent) -> Result<(Layout, u64)> {
        ensure!(
            !extent.contains(&0),
            CL_INVALID_VALUE,
            "region {extent:?} has a 0"
        );
        let [width, rows, slices] = extent.map(u128::from);
        let row = if self.row_pitch == 0 {
            width
        } else {
            self.row_pitch.into()
        };
        let slice = if self.slice_pitch == 0 {
            row * rows
        } else {
            self.slice_pitch.into()
        };
        ensure!(
            row >= width,
            CL_INVALID_VALUE,
            "the {what} row pitch {row} is less than a row of {width} bytes"
        );
        ensure!(
            slice >= row * rows,
            CL_INVALID_VALUE,
            "the {what} slice pitch {slice} is less than {rows} rows"
        );
        let at = |[x, y, z]: [u128; 3]| {
            x.saturating_add(y.saturating_mul(row))
                .saturating_add(z.saturating_mul(slice))
        };
        let offset = at(self.origin.map(u128::from));
        let end = offset.saturating_add(at([width, rows - 1, slices - 1]));
        ensure!(
            end.max(slice) <= isize::MAX as u128,
            CL_INVALID_VALUE,
            "the {what} rectangle overflows"
        );
        Ok((
            Layout {
                offset: offset as u64,
                row_pitch: row as u64,
                slice_pitch: slice as u64,
            },
            end as u64,
        ))
    }
}

#[derive(Clone, Copy)]
enum Direction {
    Read,
    Write,
}

/// `host` may be longer than the rectangle needs.
fn host_transfer(
    direction: Direction,
    region: Region,
    host: HostMemory,
    at: Pitched,
    extent: Extent,
) -> Result<Command> {
    let (layout, end) = at.resolve("host", extent)?;
    ensure!(
        end <= host.len(),
        CL_INVALID_VALUE,
        "the transfer passes the {} bytes at ptr",
        host.len()
    );
    let host = host.part(layout.offset, end - layout.offset);
    let flags = region.mem.flags();
    let transfer = HostTransfer {
        region,
        host,
        layout: Layout {
            offset: 0,
            ..layout
        },
        extent,
        owner: None,
    };
    Ok(Command(match direction {
        Direction::Read => {
            ensure!(
                flags.host_reads(),
                CL_INVALID_OPERATION,
                "the object's flags forbid host reads"
            );
            Work::Read(transfer)
        }
        Direction::Write => {
            ensure!(
                flags.host_writes(),
                CL_INVALID_OPERATION,
                "the object's flags forbid host writes"
            );
            Work::Write(transfer)
        }
    }))
}

fn copy(source: Region, target: Region, extent: Extent) -> Result<Command> {
    let shared = Arc::ptr_eq(&source.mem.storage, &target.mem.storage);
    ensure!(
        !(shared && overlap(source.layout, target.layout, extent)),
        CL_MEM_COPY_OVERLAP,
        "source and destination overlap"
    );
    Ok(Command(Work::Copy {
        source,
        target,
        extent,
    }))
}

/// Whether two rectangles in the same memory share a byte. The rows of each ascend, so they are merged.
fn overlap(a: Layout, b: Layout, extent: Extent) -> bool {
    if a.offset + a.span(extent) <= b.offset || b.offset + b.span(extent) <= a.offset {
        return false;
    }
    let [mut a, mut b] = [a, b].map(|layout| {
        (0..extent[2])
            .flat_map(move |z| (0..extent[1]).map(move |y| layout.shifted([0, y, z]).offset))
            .peekable()
    });
    while let (Some(&first), Some(&second)) = (a.peek(), b.peek()) {
        if first.abs_diff(second) < extent[0] {
            return true;
        }
        if first < second { &mut a } else { &mut b }.next();
    }
    false
}

fn image_info<'a>(name: &str, image: &'a Mem) -> Result<&'a ImageInfo> {
    image
        .image_info()
        .ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "{name} is a buffer, not an image"))
}

impl Queue {
    pub(crate) fn buffer_range(
        &self,
        name: &str,
        buffer: &Arc<Mem>,
        offset: u64,
        size: u64,
    ) -> Result<Region> {
        ensure!(
            buffer.is_buffer(),
            CL_INVALID_MEM_OBJECT,
            "{name} is an image or a pipe, not a buffer"
        );
        self.check_context(&buffer.context, name)?;
        buffer.check_range(name, offset, size)?;
        Ok(buffer.bytes(Layout::packed(offset, [size, 1, 1])))
    }

    fn buffer_rect(
        &self,
        name: &str,
        buffer: &Arc<Mem>,
        at: Pitched,
        extent: Extent,
    ) -> Result<Region> {
        self.buffer_range(name, buffer, 0, 0)?;
        let (layout, end) = at.resolve(name, extent)?;
        at.check_whole_rows(name, extent)?;
        buffer.check_range(name, layout.offset, end - layout.offset)?;
        Ok(buffer.bytes(layout))
    }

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
        let (origin, level, whole) = (
            [origin[0], origin[1], origin[2]],
            level as u32,
            info.size_at(level as u32),
        );
        let (start, count) = (ordered(origin), ordered(size));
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
            image.texels(tuff_vk_backend::Origin {
                at: in_bytes(start),
                level,
            }),
            in_bytes(count),
        ))
    }

    fn buffer_transfer(
        &self,
        direction: Direction,
        buffer: &Arc<Mem>,
        offset: u64,
        host: HostMemory,
    ) -> Result<Command> {
        let region = self.buffer_range("buffer", buffer, offset, host.len())?;
        if host.len() == 0 {
            return Ok(Command(Work::Nothing));
        }
        host_transfer(
            direction,
            region,
            host,
            Pitched::default(),
            [host.len(), 1, 1],
        )
    }

    /// Fills all of `host`.
    pub fn read_buffer(&self, buffer: &Arc<Mem>, offset: u64, host: HostMemory) -> Result<Command> {
        self.buffer_transfer(Direction::Read, buffer, offset, host)
    }

    pub fn write_buffer(
        &self,
        buffer: &Arc<Mem>,
        offset: u64,
        host: HostMemory,
    ) -> Result<Command> {
        self.buffer_transfer(Direction::Write, buffer, offset, host)
    }

    pub fn read_rect(
        &self,
        buffer: (&Arc<Mem>, Pitched),
        host: (HostMemory, Pitched),
        size: Triple,
    ) -> Result<Command> {
        let region = self.buffer_rect("buffer", buffer.0, buffer.1, size)?;
        host.1.check_whole_rows("host", size)?;
        host_transfer(Direction::Read, region, host.0, host.1, size)
    }

    pub fn write_rect(
        &self,
        buffer: (&Arc<Mem>, Pitched),
        host: (HostMemory, Pitched),
        size: Triple,
    ) -> Result<Command> {
        let region = self.buffer_rect("buffer", buffer.0, buffer.1, size)?;
        host.1.check_whole_rows("host", size)?;
        host_transfer(Direction::Write, region, host.0, host.1, size)
    }

    pub fn copy_buffer(
        &self,
        source: (&Arc<Mem>, u64),
        target: (&Arc<Mem>, u64),
        size: u64,
    ) -> Result<Command> {
        let source = self.buffer_range("src_buffer", source.0, source.1, size)?;
        let target = self.buffer_range("dst_buffer", target.0, target.1, size)?;
        if size == 0 {
            Ok(Command(Work::Nothing))
        } else {
            copy(source, target, [size, 1, 1])
        }
    }

    pub fn copy_rect(
        &self,
        source: (&Arc<Mem>, Pitched),
        target: (&Arc<Mem>, Pitched),
        size: Triple,
    ) -> Result<Command> {
        let source = self.buffer_rect("src_buffer", source.0, source.1, size)?;
        let target = self.buffer_rect("dst_buffer", target.0, target.1, size)?;
        let (from, to) = (source.layout, target.layout);
        ensure!(
            !Arc::ptr_eq(&source.mem, &target.mem)
                || (from.row_pitch, from.slice_pitch) == (to.row_pitch, to.slice_pitch),
            CL_INVALID_VALUE,
            "a copy within one buffer cannot change its pitches"
        );
        copy(source, target, size)
    }

    pub fn fill_buffer(
        &self,
        buffer: &Arc<Mem>,
        pattern: &[u8],
        offset: u64,
        size: u64,
    ) -> Result<Command> {
        let target = self.buffer_range("buffer", buffer, offset, size)?;
        let unit = pattern.len() as u64;
        ensure!(
            unit.is_power_of_two() && unit <= 128,
            CL_INVALID_VALUE,
            "pattern_size is not a power of two up to 128"
        );
        ensure!(
            offset.is_multiple_of(unit) && size.is_multiple_of(unit),
            CL_INVALID_VALUE,
            "offset or size is not a multiple of pattern_size"
        );
        Ok(Command(if size == 0 {
            Work::Nothing
        } else {
            Work::Fill {
                target,
                extent: [size, 1, 1],
                pattern: pattern.into(),
            }
        }))
    }

    fn image_transfer(
        &self,
        direction: Direction,
        image: (&Arc<Mem>, Origin),
        host: (HostMemory, Pitched),
        size: Triple,
    ) -> Result<Command> {
        let (region, extent) = self.image_region("image", image.0, image.1, size)?;
        let has_slices = image_info("image", image.0)?.desc.slice_pitch != 0;
        ensure!(
            has_slices || host.1.slice_pitch == 0,
            CL_INVALID_VALUE,
            "slice_pitch must be 0 for a 1D or 2D image"
        );
        host_transfer(direction, region, host.0, host.1, extent)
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
        source: (&Arc<Mem>, Origin),
        target: (&Arc<Mem>, Origin),
        size: Triple,
    ) -> Result<Command> {
        let formats = [
            image_info("src_image", source.0)?.desc.format,
            image_info("dst_image", target.0)?.desc.format,
        ];
        ensure!(
            formats[0] == formats[1],
            CL_IMAGE_FORMAT_MISMATCH,
            "src_image and dst_image differ in format"
        );
        let (source, extent) = self.image_region("src_image", source.0, source.1, size)?;
        let (target, target_extent) = self.image_region("dst_image", target.0, target.1, size)?;
        if extent == target_extent {
            return copy(source, target, extent);
        }
        // The layers of a 1D array at one end are rows at the other.
        let step = |extent: Extent, row: u64| {
            if extent[2] > 1 {
                [0, 0, row]
            } else {
                [0, row, 0]
            }
        };
        let rows = (0..size[1]).map(|row| Work::Copy {
            source: source.shifted(step(extent, row)),
            target: target.shifted(step(target_extent, row)),
            extent: [extent[0], 1, 1],
        });
        Ok(Command(Work::Sequence(rows.collect())))
    }

    pub fn copy_image_to_buffer(
        &self,
        source: (&Arc<Mem>, Origin),
        target: (&Arc<Mem>, u64),
        size: Triple,
    ) -> Result<Command> {
        let (source, extent) = self.image_region("src_image", source.0, source.1, size)?;
        ensure!(
            !source.mem.is_row_of(target.0),
            CL_INVALID_MEM_OBJECT,
            "src_image was made from dst_buffer"
        );
        let at = Pitched {
            origin: [target.1, 0, 0],
            ..Pitched::default()
        };
        copy(
            source,
            self.buffer_rect("dst_buffer", target.0, at, extent)?,
            extent,
        )
    }

    pub fn copy_buffer_to_image(
        &self,
        source: (&Arc<Mem>, u64),
        target: (&Arc<Mem>, Origin),
        size: Triple,
    ) -> Result<Command> {
        let (target, extent) = self.image_region("dst_image", target.0, target.1, size)?;
        ensure!(
            !target.mem.is_row_of(source.0),
            CL_INVALID_MEM_OBJECT,
            "dst_image was made from src_buffer"
        );
        let at = Pitched {
            origin: [source.1, 0, 0],
            ..Pitched::default()
        };
        copy(
            self.buffer_rect("src_buffer", source.0, at, extent)?,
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
        Ok(Command(Work::Fill {
            target,
            extent,
            pattern: image_info("image", image)?.desc.format.pack(color),
        }))
    }

    /// Moving to the host is a hint with nothing to gain here: a map or a read fetches what it needs.
    pub fn migrate(&self, mems: Vec<Arc<Mem>>, to_host: bool) -> Result<Command> {
        mems.iter()
            .try_for_each(|mem| self.check_context(&mem.context, "one of mem_objects"))?;
        Ok(Command(if to_host {
            Work::Nothing
        } else {
            Work::Migrate(mems)
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn interleaved_rectangles_overlap_only_where_rows_meet() {
        let at = |offset| Layout {
            offset,
            row_pitch: 10,
            slice_pitch: 100,
        };
        assert!(!overlap(at(0), at(5), [5, 4, 2]));
        assert!(overlap(at(0), at(4), [5, 4, 2]));
        assert!(overlap(at(0), at(6), [5, 4, 2]));
        assert!(!overlap(at(0), at(40), [5, 4, 2]));
    }

    #[test]
    fn a_rectangle_that_overflows_is_refused() {
        let far = Pitched {
            origin: [0, 0, u64::MAX],
            row_pitch: u64::MAX,
            slice_pitch: 0,
        };
        assert_eq!(
            far.resolve("host", [1, u64::MAX, 1]).unwrap_err().name,
            "CL_INVALID_VALUE"
        );
    }
}
