//! Mapping. A map reads into the storage's host view and an unmap writes it back; where the view is
//! the storage itself, the backend sees that there is nothing to copy.

use super::{Mem, Region};
use crate::schedule::{Command, HostTransfer, Work};
use crate::{Event, Order, Origin, Queue, Result, Triple, cl};
use std::collections::BTreeMap;
use std::sync::Arc;
use tuff_vk_backend::{Extent, HostMemory, Layout};

#[derive(Clone, Copy, Debug)]
pub struct MapAccess {
    fetch: bool,
    read: bool,
    write: bool,
}

impl MapAccess {
    pub fn new(flags: cl::cl_map_flags) -> Result<Self> {
        let plain = flags & !(cl::CL_MAP_READ | cl::CL_MAP_WRITE) == 0;
        let invalidate = flags == cl::CL_MAP_WRITE_INVALIDATE_REGION;
        ensure!(
            plain || invalidate,
            CL_INVALID_VALUE,
            "map_flags {flags:#x} is not a valid combination"
        );
        Ok(MapAccess {
            fetch: !invalidate,
            read: flags & cl::CL_MAP_READ != 0,
            write: flags != cl::CL_MAP_READ,
        })
    }
}

/// A mapped region. Its memory holds the contents once the map command is complete.
pub struct Mapped {
    pub memory: HostMemory,
    /// Of rows and of slices, for an image.
    pub pitches: [u64; 2],
    pub event: Option<Event>,
}

/// An object's live mappings, by address and then by age.
#[derive(Default)]
pub(super) struct Mappings {
    live: BTreeMap<(u64, u64), Mapping>,
    made: u64,
}

impl Mappings {
    fn push(&mut self, mapping: Mapping) {
        self.made += 1;
        self.live.insert((mapping.address, self.made), mapping);
    }

    fn take_latest(&mut self, address: u64) -> Option<Mapping> {
        let (&key, _) = self
            .live
            .range((address, 0)..=(address, u64::MAX))
            .next_back()?;
        self.live.remove(&key)
    }
}

struct Mapping {
    address: u64,
    layout: Layout,
    origin: tuff_vk_backend::Origin,
    extent: Extent,
    write: bool,
}

impl Mem {
    pub fn map_count(&self) -> usize {
        self.mappings.lock().live.len()
    }
}

impl Queue {
    pub fn map_buffer(
        &self,
        buffer: &Arc<Mem>,
        access: MapAccess,
        offset: u64,
        size: u64,
        order: Order,
    ) -> Result<Mapped> {
        let region = self.buffer_range("buffer", buffer, offset, size)?;
        ensure!(size != 0, CL_INVALID_VALUE, "size is 0");
        self.map(region, [size, 1, 1], access, order)
    }

    pub fn map_image(
        &self,
        image: &Arc<Mem>,
        access: MapAccess,
        origin: Origin,
        size: Triple,
        order: Order,
    ) -> Result<Mapped> {
        let (region, extent) = self.image_region("image", image, origin, size)?;
        self.map(region, extent, access, order)
    }

    fn map(
        &self,
        region: Region,
        extent: Extent,
        access: MapAccess,
        order: Order,
    ) -> Result<Mapped> {
        let Region {
            mem,
            layout,
            origin,
        } = region.clone();
        ensure!(
            !access.read || mem.flags.host_reads(),
            CL_INVALID_OPERATION,
            "the object's flags forbid host reads"
        );
        ensure!(
            !access.write || mem.flags.host_writes(),
            CL_INVALID_OPERATION,
            "the object's flags forbid host writes"
        );
        let (host, owner) = mem.storage.host_view(&self.context, self.lane)?;
        let work = if access.fetch {
            Work::Read(HostTransfer {
                region,
                host,
                layout,
                extent,
                owner,
            })
        } else {
            Work::Nothing
        };
        let event = self.enqueue(Command(work), order)?;
        let memory = host.part(layout.offset, layout.span(extent));
        mem.mappings.lock().push(Mapping {
            address: memory.address(),
            layout,
            origin,
            extent,
            write: access.write,
        });
        Ok(Mapped {
            memory,
            pitches: [layout.row_pitch, layout.slice_pitch],
            event,
        })
    }

    /// `address` is that of a [`Mapped::memory`].
    pub fn unmap(&self, mem: &Arc<Mem>, address: u64, order: Order) -> Result<Option<Event>> {
        self.check_context(&mem.context, "memobj")?;
        let (host, owner) = match mem.map_count() {
            0 => return Err(error!(CL_INVALID_VALUE, "memobj is not mapped")),
            _ => mem.storage.host_view(&self.context, self.lane)?,
        };
        let mapping = mem.mappings.lock().take_latest(address);
        let mapping = mapping
            .ok_or_else(|| error!(CL_INVALID_VALUE, "mapped_ptr is not a mapping of memobj"))?;
        let Mapping {
            layout,
            origin,
            extent,
            write,
            ..
        } = mapping;
        let region = Region {
            mem: mem.clone(),
            layout,
            origin,
        };
        let work = if write {
            Work::Write(HostTransfer {
                region,
                host,
                layout,
                extent,
                owner,
            })
        } else {
            Work::Nothing
        };
        self.enqueue(Command(work), order)
            .inspect_err(|_| mem.mappings.lock().push(mapping))
    }
}
