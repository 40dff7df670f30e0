//! The kinds of file descriptor through which a device shares memory and semaphores.

use crate::error::{Error, Result};
use crate::features::Features;
use crate::os::{self, BorrowedFd};
use ash::{ext, khr, vk};
use tuff_abi::{ExternalHandles, Hardware};

pub(crate) const INVALID: Error = Error::Driver(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryHandle {
    Opaque,
    DmaBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SemaphoreHandle {
    /// Names the semaphore itself.
    Opaque,
    /// A sync file, which holds one signal.
    Sync,
}

impl MemoryHandle {
    pub(crate) fn raw(self) -> vk::ExternalMemoryHandleTypeFlags {
        match self {
            Self::Opaque => vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD,
            Self::DmaBuf => vk::ExternalMemoryHandleTypeFlags::DMA_BUF_EXT,
        }
    }
}

impl SemaphoreHandle {
    pub(crate) fn raw(self) -> vk::ExternalSemaphoreHandleTypeFlags {
        match self {
            Self::Opaque => vk::ExternalSemaphoreHandleTypeFlags::OPAQUE_FD,
            Self::Sync => vk::ExternalSemaphoreHandleTypeFlags::SYNC_FD,
        }
    }
}

/// The handles that a device can import. It can export those of semaphores too.
#[derive(Clone, Debug)]
pub struct Externals {
    pub memory: Vec<MemoryHandle>,
    pub semaphores: Vec<SemaphoreHandle>,
    /// Memory can change hands with devices that are not Vulkan's.
    pub(crate) has_foreign_family: bool,
}

impl Externals {
    pub(crate) fn handles(&self) -> ExternalHandles {
        ExternalHandles {
            opaque_memory: self.memory.contains(&MemoryHandle::Opaque),
            dma_buf: self.memory.contains(&MemoryHandle::DmaBuf),
            opaque_semaphore: self.semaphores.contains(&SemaphoreHandle::Opaque),
            sync_file: self.semaphores.contains(&SemaphoreHandle::Sync),
        }
    }

    pub(crate) fn query(
        instance: &ash::Instance,
        device: vk::PhysicalDevice,
        features: &Features,
        hardware: &Hardware,
    ) -> Self {
        let memory = [
            (MemoryHandle::Opaque, khr::external_memory_fd::NAME),
            (MemoryHandle::DmaBuf, ext::external_memory_dma_buf::NAME),
        ];
        let memory = memory.into_iter().filter(|(handle, name)| {
            features.has(name) && is_importable(instance, device, hardware, handle.raw())
        });
        let semaphores = [SemaphoreHandle::Opaque, SemaphoreHandle::Sync]
            .into_iter()
            .filter(|handle| {
                use vk::ExternalSemaphoreFeatureFlags as F;
                let info =
                    vk::PhysicalDeviceExternalSemaphoreInfo::default().handle_type(handle.raw());
                let mut answer = vk::ExternalSemaphoreProperties::default();
                // SAFETY: the physical device belongs to the instance.
                unsafe {
                    instance.get_physical_device_external_semaphore_properties(
                        device,
                        &info,
                        &mut answer,
                    )
                };
                features.has(khr::external_semaphore_fd::NAME)
                    && answer
                        .external_semaphore_features
                        .contains(F::IMPORTABLE | F::EXPORTABLE)
            });
        Externals {
            memory: memory.map(|(handle, _)| handle).collect(),
            semaphores: semaphores.collect(),
            has_foreign_family: features.has(ext::queue_family_foreign::NAME),
        }
    }
}

/// Offers `import` a copy of the descriptor, which a driver that accepts it keeps.
pub(crate) fn hand_in<T>(fd: BorrowedFd, import: impl FnOnce(i32) -> Result<T>) -> Result<T> {
    let copy = os::into_fd_number(os::duplicate(fd).ok_or(INVALID)?);
    // SAFETY: the copy is ours. NVIDIA 580 closes it even when it refuses it, which Vulkan forbids.
    import(copy).inspect_err(|_| unsafe { os::close_if_copy(copy, fd) })
}

/// Whether a buffer can be made over memory of this kind.
pub(crate) fn is_importable(
    instance: &ash::Instance,
    device: vk::PhysicalDevice,
    hardware: &Hardware,
    handle: vk::ExternalMemoryHandleTypeFlags,
) -> bool {
    buffer_features(instance, device, hardware, handle)
        .contains(vk::ExternalMemoryFeatureFlags::IMPORTABLE)
}

/// What the device can do with buffers over memory of this kind.
pub(crate) fn buffer_features(
    instance: &ash::Instance,
    device: vk::PhysicalDevice,
    hardware: &Hardware,
    handle: vk::ExternalMemoryHandleTypeFlags,
) -> vk::ExternalMemoryFeatureFlags {
    let mut answer = vk::ExternalBufferProperties::default();
    let info = vk::PhysicalDeviceExternalBufferInfo::default()
        .usage(buffer_usage(hardware))
        .handle_type(handle);
    // SAFETY: the physical device belongs to the instance.
    unsafe { instance.get_physical_device_external_buffer_properties(device, &info, &mut answer) };
    answer.external_memory_properties.external_memory_features
}

/// Every buffer is made for every use.
pub(crate) fn buffer_usage(hardware: &Hardware) -> vk::BufferUsageFlags {
    use vk::BufferUsageFlags as U;
    let addressing = if hardware.device_addresses {
        U::SHADER_DEVICE_ADDRESS
    } else {
        U::empty()
    };
    U::TRANSFER_SRC
        | U::TRANSFER_DST
        | U::STORAGE_BUFFER
        | U::UNIFORM_TEXEL_BUFFER
        | U::STORAGE_TEXEL_BUFFER
        | addressing
}
