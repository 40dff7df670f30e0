//! Buffers that the application names by address.

use super::flags::MemFlags;
use super::mem::{Mem, Role};
use crate::error::Result;
use crate::object::context::{Context, DeviceIndex};
use std::sync::Arc;
use tuff_vk_backend::HostMemory;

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
            mem.register_addresses();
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
            .map(|device| self.address(device))
            .collect()
    }

    /// 0 for an image.
    pub(crate) fn address(&self, device: DeviceIndex) -> Result<u64> {
        Ok(self
            .storage
            .allocate(&self.context, device)?
            .buffer()
            .map_or(0, |buffer| buffer.pointer() + self.layout.offset))
    }
}
