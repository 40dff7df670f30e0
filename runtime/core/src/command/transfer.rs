//! Checks reads, writes, copies and fills of buffers, and makes their commands.

use super::rect::{Pitched, Region, Triple, overlap};
use super::work::{Command, DeviceCopy, HostTransfer, Work};
use crate::error::Result;
use crate::object::memory::mem::Mem;
use crate::object::queue::Queue;
use opencl_sys as cl;
use smallvec::smallvec;
use std::sync::Arc;
use tuff_vk_backend::{Direction, Extent, HostMemory, Layout};

/// The size of OpenCL's largest type.
const MAX_PATTERN_BYTES: u64 = 128;

/// `host` may be longer than the rectangle needs.
pub(super) fn host_transfer(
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
    let flags = region.mem.flags();
    if direction == Direction::Read {
        ensure!(
            flags.host_reads(),
            CL_INVALID_OPERATION,
            "the object's flags forbid host reads"
        );
    } else {
        ensure!(
            flags.host_writes(),
            CL_INVALID_OPERATION,
            "the object's flags forbid host writes"
        );
    }
    // A pointer into a device allocation leads to nothing on the host.
    if let Some((mem, start)) = Mem::shared_at(&region.mem.context, host.address())
        && mem.user_memory().is_none()
    {
        mem.check_range("the transfer at ptr", start, end)?;
        let offset = start + layout.offset;
        let other = Region::in_buffer(&mem, Layout { offset, ..layout });
        return match direction {
            Direction::Read => copy(region, other, extent),
            _ => copy(other, region, extent),
        };
    }
    Ok(Command(Work::Transfer(HostTransfer {
        direction,
        region,
        host: host.part(layout.offset, end - layout.offset),
        layout: Layout {
            offset: 0,
            ..layout
        },
        extent,
    })))
}

/// `place` is where the fill starts, as an offset or an address.
pub(super) fn check_pattern(pattern: &[u8], place: u64, size: u64) -> Result<()> {
    let unit = pattern.len() as u64;
    ensure!(
        unit.is_power_of_two() && unit <= MAX_PATTERN_BYTES,
        CL_INVALID_VALUE,
        "pattern_size is not a power of two up to {MAX_PATTERN_BYTES}"
    );
    ensure!(
        place.is_multiple_of(unit) && size.is_multiple_of(unit),
        CL_INVALID_VALUE,
        "the start or the size is not a multiple of pattern_size"
    );
    Ok(())
}

pub(super) fn check_migration_flags(flags: cl::cl_mem_migration_flags) -> Result<()> {
    let unknown =
        flags & !(cl::CL_MIGRATE_MEM_OBJECT_HOST | cl::CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
    ensure!(
        unknown == 0,
        CL_INVALID_VALUE,
        "flags has unknown bits {unknown:#x}"
    );
    Ok(())
}

pub(super) fn copy(source: Region, target: Region, extent: Extent) -> Result<Command> {
    target.mem.flags().check_mutable()?;
    let shared = Arc::ptr_eq(&source.mem.storage, &target.mem.storage);
    ensure!(
        !(shared && overlap(source.layout, target.layout, extent)),
        CL_MEM_COPY_OVERLAP,
        "source and destination overlap"
    );
    Ok(Command(Work::Copy(smallvec![DeviceCopy {
        source,
        target,
        extent
    }])))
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
        Ok(Region::in_buffer(
            buffer,
            Layout::packed(offset, [size, 1, 1]),
        ))
    }

    pub(super) fn buffer_rect(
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
        Ok(Region::in_buffer(buffer, layout))
    }

    fn buffer_transfer(
        &self,
        direction: Direction,
        buffer: &Arc<Mem>,
        offset: u64,
        host: HostMemory,
    ) -> Result<Command> {
        let size = host.len();
        let region = self.buffer_range("buffer", buffer, offset, size)?;
        if size == 0 {
            return Ok(Command(Work::Nothing));
        }
        host_transfer(direction, region, host, Pitched::default(), [size, 1, 1])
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
        self.rect_transfer(Direction::Read, buffer, host, size)
    }

    pub fn write_rect(
        &self,
        buffer: (&Arc<Mem>, Pitched),
        host: (HostMemory, Pitched),
        size: Triple,
    ) -> Result<Command> {
        self.rect_transfer(Direction::Write, buffer, host, size)
    }

    fn rect_transfer(
        &self,
        direction: Direction,
        (buffer, in_buffer): (&Arc<Mem>, Pitched),
        (host, in_host): (HostMemory, Pitched),
        size: Triple,
    ) -> Result<Command> {
        let region = self.buffer_rect("buffer", buffer, in_buffer, size)?;
        in_host.check_whole_rows("host", size)?;
        host_transfer(direction, region, host, in_host, size)
    }

    pub fn copy_buffer(
        &self,
        (src, src_at): (&Arc<Mem>, u64),
        (dst, dst_at): (&Arc<Mem>, u64),
        size: u64,
    ) -> Result<Command> {
        let source = self.buffer_range("src_buffer", src, src_at, size)?;
        let target = self.buffer_range("dst_buffer", dst, dst_at, size)?;
        if size == 0 {
            Ok(Command(Work::Nothing))
        } else {
            copy(source, target, [size, 1, 1])
        }
    }

    pub fn copy_rect(
        &self,
        (src, src_at): (&Arc<Mem>, Pitched),
        (dst, dst_at): (&Arc<Mem>, Pitched),
        size: Triple,
    ) -> Result<Command> {
        let source = self.buffer_rect("src_buffer", src, src_at, size)?;
        let target = self.buffer_rect("dst_buffer", dst, dst_at, size)?;
        let pitches = |end: &Region| [end.layout.row_pitch, end.layout.slice_pitch];
        ensure!(
            !Arc::ptr_eq(&source.mem, &target.mem) || pitches(&source) == pitches(&target),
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
        check_pattern(pattern, offset, size)?;
        buffer.flags().check_mutable()?;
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

    /// Moving to the host is a hint with nothing to gain here: a map or a read fetches what it needs.
    pub fn migrate(
        &self,
        mems: Vec<Arc<Mem>>,
        flags: cl::cl_mem_migration_flags,
    ) -> Result<Command> {
        check_migration_flags(flags)?;
        for mem in &mems {
            self.check_context(&mem.context, "one of mem_objects")?;
        }
        let to_host = flags & cl::CL_MIGRATE_MEM_OBJECT_HOST != 0;
        Ok(Command(if to_host {
            Work::Nothing
        } else {
            Work::Migrate(mems)
        }))
    }
}
