//! Buffers that the application names by address.

use super::{Mem, MemFlags, Role};
use crate::{Context, HostMemory, Result};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

/// A context's buffers of that kind, by lane and start.
#[derive(Default)]
pub(crate) struct Addresses(Mutex<BTreeMap<(usize, u64), Weak<Mem>>>);

impl Addresses {
    pub(super) fn add(&self, mem: &Arc<Mem>) {
        self.0.lock().extend(
            mem.storage
                .buffers()
                .map(|(lane, buffer)| ((lane, buffer.address()), Arc::downgrade(mem))),
        );
    }

    pub(super) fn forget(&self, mem: &Mem) {
        let mut table = self.0.lock();
        for (lane, buffer) in mem.storage.buffers() {
            let key = (lane, buffer.address());
            if table
                .get(&key)
                .is_some_and(|known| known.strong_count() == 0)
            {
                table.remove(&key);
            }
        }
    }

    /// The buffer that holds or ends at `address`, and the offset there.
    pub fn find(&self, lane: usize, address: u64) -> Option<(Arc<Mem>, u64)> {
        let (start, mem) = self
            .0
            .lock()
            .range((lane, 0)..=(lane, address))
            .next_back()
            .map(|(key, mem)| (key.1, mem.clone()))?;
        mem.upgrade()
            .filter(|mem| address - start <= mem.size)
            .map(|mem| (mem, address - start))
    }
}

impl Mem {
    /// A buffer whose addresses the application may ask for.
    pub fn addressed_buffer(
        context: &Arc<Context>,
        flags: MemFlags,
        size: u64,
        host: Option<HostMemory>,
    ) -> Result<Arc<Self>> {
        let able = context
            .devices()
            .iter()
            .all(|device| device.target().hardware.device_addresses);
        ensure!(
            able,
            CL_INVALID_OPERATION,
            "a device of the context has no buffer addresses"
        );
        let mem = Self::buffer_as(Role::Addressed, context, flags, size, host)?;
        if mem.role == Role::Addressed {
            mem.device_addresses()?;
            context.addresses.add(&mem);
        }
        Ok(mem)
    }

    /// One for each device of the context.
    pub fn device_addresses(&self) -> Result<Vec<u64>> {
        ensure!(
            self.has_address(),
            CL_INVALID_OPERATION,
            "memobj was not made with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"
        );
        (0..self.context.pools.len())
            .map(|lane| self.address(lane))
            .collect()
    }

    /// Whether pointers to it may lie anywhere.
    pub(crate) fn has_address(&self) -> bool {
        matches!(self.role, Role::Shared | Role::Addressed)
    }

    /// 0 for an image.
    pub(crate) fn address(&self, lane: usize) -> Result<u64> {
        Ok(self
            .storage
            .replica(&self.context, lane)?
            .buffer()
            .map_or(0, |buffer| buffer.address() + self.layout.offset))
    }
}
