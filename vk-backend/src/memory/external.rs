//! Buffers and images over memory that another user of the device has exported.

use super::buffer::{ALIGNMENT, Buffer, VECTOR_BYTES};
use super::image::{Backing, Image, ImageDesc};
use super::pool::{Memory, Pool};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::handles::{INVALID, MemoryHandle, hand_in};
use ash::{khr, vk};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::Arc;

/// An opaque handle does not tell its memory type, so each is tried, the device's own first.
fn import_memory(
    device: &Device,
    handle: MemoryHandle,
    fd: BorrowedFd,
    requirements: vk::MemoryRequirements,
    addressed: bool,
) -> Result<vk::DeviceMemory> {
    let mut allowed = requirements.memory_type_bits;
    if handle == MemoryHandle::DmaBuf {
        let functions = khr::external_memory_fd::Device::new(&device.instance.raw, &device.raw);
        let mut answer = vk::MemoryFdPropertiesKHR::default();
        // SAFETY: the device has the extension, and the driver checks the descriptor.
        unsafe { functions.get_memory_fd_properties(handle.raw(), fd.as_raw_fd(), &mut answer) }?;
        allowed &= answer.memory_type_bits;
    }
    let own: Vec<_> = device
        .memory_types(allowed, vk::MemoryPropertyFlags::DEVICE_LOCAL)
        .collect();
    let others = device
        .memory_types(allowed, vk::MemoryPropertyFlags::empty())
        .filter(|index| !own.contains(index));
    let attempt = |index| {
        hand_in(fd, |fd| {
            let mut source = vk::ImportMemoryFdInfoKHR::default()
                .handle_type(handle.raw())
                .fd(fd);
            let mut flags = vk::MemoryAllocateFlagsInfo::default();
            if addressed {
                flags.flags = vk::MemoryAllocateFlags::DEVICE_ADDRESS;
            }
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(requirements.size)
                .memory_type_index(index);
            // SAFETY: the device imports this kind of handle, and the driver checks the descriptor.
            unsafe { device.allocate_alone(&info.push_next(&mut source).push_next(&mut flags)) }
        })
    };
    own.iter()
        .copied()
        .chain(others)
        .find_map(|index| attempt(index).ok())
        .ok_or(INVALID)
}

impl Buffer {
    /// A buffer over the start of another user's memory. The handle must be one of [`Externals::memory`](crate::Externals::memory).
    pub fn external(
        pool: &Arc<Pool>,
        size: u64,
        handle: MemoryHandle,
        fd: BorrowedFd,
    ) -> Result<Arc<Self>> {
        let device = &pool.device;
        let mut buffer = Self::unbound(
            pool,
            size,
            size.next_multiple_of(VECTOR_BYTES),
            Some(handle.raw()),
        )?;
        let memory = import_memory(
            device,
            handle,
            fd,
            buffer.requirements(),
            device.caps.hardware.device_addresses,
        )?;
        buffer.memory = Memory::Alone(memory);
        buffer.address = buffer.bind(memory, 0)?;
        if !buffer.address.is_multiple_of(ALIGNMENT) {
            return Err(Error::Unsupported("importing memory at this alignment"));
        }
        Ok(Arc::new(buffer))
    }
}

impl Image {
    /// An image over the memory of another user's like image, which has optimal tiling.
    pub fn external(pool: &Arc<Pool>, desc: ImageDesc, fd: BorrowedFd) -> Result<Arc<Self>> {
        let (mut image, requirements) =
            Self::unbound(pool, desc, Backing::External(MemoryHandle::Opaque.raw()))?;
        let memory = import_memory(&pool.device, MemoryHandle::Opaque, fd, requirements, false)?;
        image.memory = Memory::Alone(memory);
        image.bind(memory, 0).map(|()| Arc::new(image))
    }
}
