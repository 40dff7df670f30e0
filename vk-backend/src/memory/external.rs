//! Buffers and images over memory that another user of the device has exported.

use super::buffer::{ALIGNMENT, Buffer, VECTOR_BYTES};
use super::image::{Backing, Image, ImageDesc};
use super::pool::{Memory, Pool};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::handles::{INVALID, MemoryHandle, buffer_features, hand_in};
use crate::memory_types::Placement;
use crate::os::{BorrowedFd, fd_number};
use ash::{khr, vk};
use std::sync::Arc;

/// Imports the memory for `resource`, as a dedicated allocation if the driver shares no other kind.
///
/// Vulkan wants an opaque handle imported with its exporter's type and dedication, and OpenCL tells neither. So they
/// are taken to be the usual ones: the first type in the device's own memory, and dedicated only by need. A driver that
/// refuses that, as NVIDIA's does for another type, is offered the other types in turn.
fn import_memory(
    device: &Device,
    handle: MemoryHandle,
    fd: BorrowedFd,
    requirements: vk::MemoryRequirements,
    features: vk::ExternalMemoryFeatureFlags,
    resource: vk::MemoryDedicatedAllocateInfo,
) -> Result<vk::DeviceMemory> {
    if !features.contains(vk::ExternalMemoryFeatureFlags::IMPORTABLE) {
        return Err(Error::Unsupported("importing such an object"));
    }
    let mut allowed = requirements.memory_type_bits;
    if handle == MemoryHandle::DmaBuf {
        let functions = khr::external_memory_fd::Device::new(&device.instance.raw, &device.raw);
        let mut answer = vk::MemoryFdPropertiesKHR::default();
        // SAFETY: the device has the extension, and the driver checks the descriptor.
        unsafe { functions.get_memory_fd_properties(handle.raw(), fd_number(fd), &mut answer) }?;
        allowed &= answer.memory_type_bits;
    }
    let usual = device
        .caps
        .memory
        .suiting(Placement::Device, allowed)
        .next();
    let others = (0..u32::BITS).filter(|&index| allowed >> index & 1 != 0 && Some(index) != usual);
    let mut flags = vk::MemoryAllocateFlagsInfo::default();
    if resource.buffer != vk::Buffer::null() && device.caps.hardware.device_addresses {
        flags.flags = vk::MemoryAllocateFlags::DEVICE_ADDRESS;
    }
    let import_as = |index, fd| {
        // Joining a chain changes a structure.
        let (mut flags, mut resource) = (flags, resource);
        let mut source = vk::ImportMemoryFdInfoKHR::default()
            .handle_type(handle.raw())
            .fd(fd);
        let mut info = vk::MemoryAllocateInfo::default()
            .allocation_size(requirements.size)
            .memory_type_index(index)
            .push_next(&mut source)
            .push_next(&mut flags);
        if features.contains(vk::ExternalMemoryFeatureFlags::DEDICATED_ONLY) {
            info = info.push_next(&mut resource);
        }
        // SAFETY: the device imports this kind of handle, and the driver checks the descriptor.
        unsafe { device.allocate_alone(&info) }
    };
    // Some drivers refuse a descriptor by saying that they are out of memory.
    let attempt = |index| hand_in(fd, |fd| import_as(index, fd)).ok();
    usual
        .into_iter()
        .chain(others)
        .find_map(attempt)
        .ok_or(INVALID)
}

fn requires_dedication(device: &Device, image: vk::Image) -> bool {
    let about = vk::ImageMemoryRequirementsInfo2::default().image(image);
    let mut dedicated = vk::MemoryDedicatedRequirements::default();
    let mut answer = vk::MemoryRequirements2::default().push_next(&mut dedicated);
    // SAFETY: the image is live.
    unsafe {
        device
            .raw
            .get_image_memory_requirements2(&about, &mut answer)
    };
    dedicated.requires_dedicated_allocation != vk::FALSE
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
            buffer_features(
                &device.instance.raw,
                device.physical,
                &device.caps.hardware,
                handle.raw(),
            ),
            vk::MemoryDedicatedAllocateInfo::default().buffer(buffer.raw),
        )?;
        // A dma-buf may come from a camera or a decoder, which share no cache with the device.
        if handle == MemoryHandle::DmaBuf && device.caps.externals.has_foreign_family {
            buffer.other_users = vk::QUEUE_FAMILY_FOREIGN_EXT;
        }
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
        let mut features = image.external_features;
        // V3DV and PowerVR say this of the image, and not of the handle's type.
        if requires_dedication(&pool.device, image.raw) {
            features |= vk::ExternalMemoryFeatureFlags::DEDICATED_ONLY;
        }
        let resource = vk::MemoryDedicatedAllocateInfo::default().image(image.raw);
        let memory = import_memory(
            &pool.device,
            MemoryHandle::Opaque,
            fd,
            requirements,
            features,
            resource,
        )?;
        image.memory = Memory::Alone(memory);
        image.bind(memory, 0).map(|()| Arc::new(image))
    }
}
