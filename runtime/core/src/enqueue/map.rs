//! Mapping. A map reads into the storage's host view and an unmap writes it back; where the view is
//! the storage itself, the backend sees that there is nothing to copy.

use super::event::Event;
use super::queue::Order;
use crate::command::rect::{Origin, Region, Triple};
use crate::command::work::{Command, HostTransfer, Work};
use crate::error::Result;
use crate::object::memory::mapping::{MapAccess, Mapping};
use crate::object::memory::mem::Mem;
use crate::object::queue::Queue;
use std::sync::Arc;
use tuff_vk_backend::{Direction, Extent, HostMemory};

/// A mapped region. Its memory holds the contents once the map command is complete.
pub struct Mapped {
    pub memory: HostMemory,
    /// For an image.
    pub row_pitch: u64,
    pub slice_pitch: u64,
    pub event: Option<Event>,
}

/// Between a mapping and its object. `view` is the storage's host view.
fn transfer(direction: Direction, mem: &Arc<Mem>, view: HostMemory, mapping: Mapping) -> Work {
    let Mapping {
        layout,
        origin,
        extent,
        ..
    } = mapping;
    let region = Region {
        mem: mem.clone(),
        layout,
        origin,
    };
    Work::Transfer(HostTransfer {
        direction,
        region,
        host: view,
        layout,
        extent,
    })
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

    pub fn map_shared(
        &self,
        address: u64,
        access: MapAccess,
        size: u64,
        order: Order,
    ) -> Result<Option<Event>> {
        self.check_svm()?;
        let (mem, offset) = self.shared_at("svm_ptr", address)?;
        ensure!(
            mem.user_memory().is_some(),
            CL_INVALID_VALUE,
            "svm_ptr is in a device allocation, which cannot be mapped"
        );
        Ok(self.map_buffer(&mem, access, offset, size, order)?.event)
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
        } = region;
        access.check(mem.flags())?;
        let written = access.write.then_some((layout, extent));
        let view = mem
            .storage
            .host_view(&self.context, self.device_index, written)?;
        let memory = view.part(layout.offset, layout.span(extent));
        let mapping = Mapping {
            address: memory.address(),
            layout,
            origin,
            extent,
            write: access.write,
        };
        let work = if access.fetch {
            transfer(Direction::Read, &mem, view, mapping)
        } else {
            Work::Nothing
        };
        let event = self.enqueue(Command(work), order)?;
        mem.mappings.lock().push(mapping);
        Ok(Mapped {
            memory,
            row_pitch: layout.row_pitch,
            slice_pitch: layout.slice_pitch,
            event,
        })
    }

    /// `address` is that of a [`Mapped::memory`].
    pub fn unmap(&self, mem: &Arc<Mem>, address: u64, order: Order) -> Result<Option<Event>> {
        self.check_context(&mem.context, "memobj")?;
        ensure!(
            mem.map_count() != 0,
            CL_INVALID_VALUE,
            "memobj is not mapped"
        );
        let Some(mapping) = mem.mappings.lock().take_latest(address) else {
            return Err(error!(
                CL_INVALID_VALUE,
                "mapped_ptr is not a mapping of memobj"
            ));
        };
        self.write_back(mem, mapping, order)
            .inspect_err(|_| mem.mappings.lock().push(mapping))
    }

    fn write_back(&self, mem: &Arc<Mem>, mapping: Mapping, order: Order) -> Result<Option<Event>> {
        if !mapping.write {
            return self.enqueue(Command(Work::Nothing), order);
        }
        let written = Some((mapping.layout, mapping.extent));
        let view = mem
            .storage
            .host_view(&self.context, self.device_index, written)?;
        self.enqueue(
            Command(transfer(Direction::Write, mem, view, mapping)),
            order,
        )
    }

    pub fn unmap_shared(&self, address: u64, order: Order) -> Result<Option<Event>> {
        self.check_svm()?;
        let (mem, _) = self.shared_at("svm_ptr", address)?;
        self.unmap(&mem, address, order)
    }
}
