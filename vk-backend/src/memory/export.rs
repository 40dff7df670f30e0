//! Buffers whose memory another user of the device can import.

use super::buffer::{Buffer, VECTOR_BYTES};
use super::pool::Pool;
use crate::error::{Error, Result};
use crate::handles::{MemoryHandle, buffer_features};
use crate::memory_types::Placement;
use crate::os::{self, OwnedFd};
use ash::{khr, vk};
use std::sync::Arc;

/// An opaque handle, with what its importer must know of the allocation.
pub struct Exported {
    pub fd: OwnedFd,
    pub size: u64,
    pub is_dedicated: bool,
}

impl Buffer {
    /// A buffer at the start of an allocation of its own. Its contents may be anything.
    pub fn exported(pool: &Arc<Pool>, size: u64) -> Result<(Arc<Self>, Exported)> {
        const REFUSED: Error = Error::Unsupported("exporting memory");
        let device = &pool.device;
        let caps = &device.caps;
        if !caps.externals.memory.contains(&MemoryHandle::Opaque) || size > caps.max_memory_object {
            return Err(REFUSED);
        }
        let handle = MemoryHandle::Opaque.raw();
        let features = buffer_features(
            &device.instance.raw,
            device.physical,
            &caps.hardware,
            handle,
        );
        if !features.contains(vk::ExternalMemoryFeatureFlags::EXPORTABLE) {
            return Err(REFUSED);
        }
        let mut buffer = Self::unbound(
            pool,
            size,
            size.next_multiple_of(VECTOR_BYTES),
            Some(handle),
        )?;
        let requirements = buffer.requirements();
        let mut types = caps
            .memory
            .suiting(Placement::Device, requirements.memory_type_bits);
        let mut export = vk::ExportMemoryAllocateInfo::default().handle_types(handle);
        let mut resource = vk::MemoryDedicatedAllocateInfo::default().buffer(buffer.raw);
        let mut info = vk::MemoryAllocateInfo::default()
            .allocation_size(requirements.size)
            .memory_type_index(types.next().ok_or(REFUSED)?)
            .push_next(&mut export);
        let is_dedicated = features.contains(vk::ExternalMemoryFeatureFlags::DEDICATED_ONLY);
        if is_dedicated {
            info = info.push_next(&mut resource);
        }
        // SAFETY: the size and the type are from the buffer's requirements.
        let memory = unsafe { buffer.bind_alone(info) }?;
        let functions = khr::external_memory_fd::Device::new(&device.instance.raw, &device.raw);
        let wanted = vk::MemoryGetFdInfoKHR::default()
            .memory(memory)
            .handle_type(handle);
        // SAFETY: the memory was allocated for export, and each call gives a new descriptor.
        let fd = unsafe { os::own_fd(functions.get_memory_fd(&wanted)?) }.ok_or(REFUSED)?;
        let size = requirements.size;
        Ok((
            Arc::new(buffer),
            Exported {
                fd,
                size,
                is_dedicated,
            },
        ))
    }
}
