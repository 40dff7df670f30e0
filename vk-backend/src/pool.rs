//! One client's device memory. Clients do not share blocks, so none is handed another's data.

use crate::{Device, Error, Result};
use ash::vk;
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationError, AllocationSizes, AllocatorDebugSettings, MemoryLocation};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const LARGE_PAGE: u64 = 2 << 20;

/// Host memory is always coherent: Vulkan promises such a type for every buffer.
pub(crate) const HOST_FLAGS: vk::MemoryPropertyFlags = vk::MemoryPropertyFlags::from_raw(
    vk::MemoryPropertyFlags::HOST_VISIBLE.as_raw() | vk::MemoryPropertyFlags::HOST_COHERENT.as_raw(),
);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Where kernels reach it fastest. The host can reach it only on unified memory.
    Device,
    /// The device's own memory, mapped for the host to write.
    Window,
    /// Pinned, cached host memory.
    Host,
}

pub struct Pool {
    allocator: Mutex<Allocator>,
    orphaned: AtomicU64,
    pub device: Arc<Device>,
}

impl Pool {
    pub fn new(device: Arc<Device>) -> Result<Arc<Self>> {
        const MIB: u64 = 1 << 20;
        let mut debug_settings = AllocatorDebugSettings::default();
        debug_settings.log_leaks_on_shutdown = false;
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: device.instance.raw.clone(),
            device: device.raw.clone(),
            physical_device: device.physical,
            debug_settings,
            buffer_device_address: device.caps.target.device_addresses,
            allocation_sizes: AllocationSizes::new(16 * MIB, 4 * MIB)
                .with_max_device_memblock_size(256 * MIB)
                .with_max_host_memblock_size(64 * MIB),
        })
        .map_err(convert)?;
        Ok(Arc::new(Pool { allocator: Mutex::new(allocator), orphaned: 0.into(), device }))
    }

    /// Counts a resource that its owner has given up, and that the stream still keeps.
    pub fn add_orphan(&self, bytes: u64) {
        self.orphaned.fetch_add(bytes, Relaxed);
    }

    /// Whether more than `limit` bytes have been counted. If so, the count starts again.
    pub fn take_orphans(&self, limit: u64) -> bool {
        self.orphaned.fetch_update(Relaxed, Relaxed, |bytes| (bytes > limit).then_some(0)).is_ok()
    }

    pub(crate) fn allocate(
        &self,
        mut requirements: vk::MemoryRequirements,
        placement: Placement,
        linear: bool,
    ) -> Result<Allocation> {
        // Drivers map an allocation with large pages only if it is a whole number of them.
        if (8 * LARGE_PAGE..self.device.caps.max_allocation.saturating_sub(LARGE_PAGE))
            .contains(&requirements.size)
        {
            requirements.size = requirements.size.next_multiple_of(LARGE_PAGE);
        }
        let location = match placement {
            Placement::Device => MemoryLocation::GpuOnly,
            Placement::Window => MemoryLocation::CpuToGpu,
            Placement::Host => MemoryLocation::GpuToCpu,
        };
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let desc = AllocationCreateDesc { name: "", requirements, location, linear, allocation_scheme };
        self.allocator.lock().allocate(&desc).map_err(convert)
    }

    pub(crate) fn free(&self, allocation: Allocation) {
        // Freeing fails only for an allocation of another allocator.
        let _ = self.allocator.lock().free(allocation);
    }
}

fn convert(error: AllocationError) -> Error {
    match error {
        AllocationError::NoCompatibleMemoryTypeFound => Error::Unsupported("this kind of memory"),
        AllocationError::FailedToMap(_) => Error::OutOfHostMemory,
        _ => Error::OutOfDeviceMemory,
    }
}
