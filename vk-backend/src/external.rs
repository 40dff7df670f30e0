//! Memory and semaphores that other users of the device share through file descriptors.

use crate::buffer::{ALIGNMENT, is_importable};
use crate::features::Features;
use crate::gate::{self, Step};
use crate::image::Backing;
use crate::image::WHOLE_IMAGE;
use crate::pool::Memory;
use crate::stream::{Engines, Resource};
use crate::{Buffer, Device, Error, Image, ImageDesc, Place, Pool, Result, Stream, exit};
use ash::{ext, khr, vk};
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, IntoRawFd, OwnedFd};
use std::sync::Arc;
use tuff_abi::{ExternalHandles, Hardware};

const INVALID: Error = Error::Driver(vk::Result::ERROR_INVALID_EXTERNAL_HANDLE);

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
    fn raw(self) -> vk::ExternalMemoryHandleTypeFlags {
        match self {
            Self::Opaque => vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD,
            Self::DmaBuf => vk::ExternalMemoryHandleTypeFlags::DMA_BUF_EXT,
        }
    }
}

impl SemaphoreHandle {
    fn raw(self) -> vk::ExternalSemaphoreHandleTypeFlags {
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
                let (info, mut answer) = (
                    vk::PhysicalDeviceExternalSemaphoreInfo::default().handle_type(handle.raw()),
                    Default::default(),
                );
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
        }
    }
}

/// Offers `import` a copy of the descriptor, which a driver that accepts it keeps.
fn hand_in<T>(fd: BorrowedFd, import: impl FnOnce(i32) -> Result<T>) -> Result<T> {
    let copy = fd.try_clone_to_owned().map_err(|_| INVALID)?.into_raw_fd();
    // SAFETY: the copy is ours. NVIDIA 580 closes it even when it refuses it, which Vulkan forbids.
    import(copy).inspect_err(|_| unsafe { crate::os::close_if_copy(copy, fd) })
}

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
        let (functions, mut answer) = (
            khr::external_memory_fd::Device::new(&device.instance.raw, &device.raw),
            Default::default(),
        );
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
    /// A buffer over the start of another user's memory. The handle must be one of [`Externals::memory`].
    pub fn external(
        pool: &Arc<Pool>,
        size: u64,
        handle: MemoryHandle,
        fd: BorrowedFd,
    ) -> Result<Arc<Self>> {
        let (device, mut buffer) = (
            &pool.device,
            Self::unbound(pool, size, size.next_multiple_of(16), Some(handle.raw()))?,
        );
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

/// A binary semaphore. A wait may be submitted only after the signal that ends it.
pub struct Semaphore {
    pub(crate) raw: vk::Semaphore,
    handle: SemaphoreHandle,
    functions: khr::external_semaphore_fd::Device,
    device: Arc<Device>,
}

impl Semaphore {
    /// The handle must be one of [`Externals::semaphores`].
    pub fn new(device: &Arc<Device>, handle: SemaphoreHandle) -> Result<Arc<Self>> {
        gate::pass(Step::Allocate)?;
        let mut export = vk::ExportSemaphoreCreateInfo::default().handle_types(handle.raw());
        // SAFETY: the device exports this kind of handle.
        let raw = unsafe {
            device.raw.create_semaphore(
                &vk::SemaphoreCreateInfo::default().push_next(&mut export),
                None,
            )
        }?;
        let functions = khr::external_semaphore_fd::Device::new(&device.instance.raw, &device.raw);
        Ok(Arc::new(Semaphore {
            raw,
            handle,
            functions,
            device: device.clone(),
        }))
    }

    /// One that stands for another user's. No descriptor is a sync file that has been signalled.
    pub fn import(
        device: &Arc<Device>,
        handle: SemaphoreHandle,
        fd: Option<BorrowedFd>,
    ) -> Result<Arc<Self>> {
        let semaphore = Self::new(device, handle)?;
        let flags = match handle {
            SemaphoreHandle::Opaque => vk::SemaphoreImportFlags::empty(),
            SemaphoreHandle::Sync => vk::SemaphoreImportFlags::TEMPORARY,
        };
        let info = vk::ImportSemaphoreFdInfoKHR::default()
            .semaphore(semaphore.raw)
            .flags(flags)
            .handle_type(handle.raw());
        // SAFETY: the semaphore is new, and the driver checks the descriptor.
        let import = |fd| Ok(unsafe { semaphore.functions.import_semaphore_fd(&info.fd(fd)) }?);
        match (fd, handle) {
            (Some(fd), _) => hand_in(fd, import),
            (None, SemaphoreHandle::Sync) => import(-1),
            (None, _) => Err(INVALID),
        }?;
        Ok(semaphore)
    }

    pub fn handle(&self) -> SemaphoreHandle {
        self.handle
    }

    /// A sync file takes the signal, which must have been submitted; there may be none if that has happened.
    pub fn export(&self) -> Result<Option<OwnedFd>> {
        gate::pass(Step::Allocate)?;
        let info = vk::SemaphoreGetFdInfoKHR::default()
            .semaphore(self.raw)
            .handle_type(self.handle.raw());
        // SAFETY: the semaphore was made for this kind of handle, and the new descriptor is the caller's.
        unsafe {
            let fd = self.functions.get_semaphore_fd(&info)?;
            Ok((fd >= 0).then(|| OwnedFd::from_raw_fd(fd)))
        }
    }
}

impl Drop for Semaphore {
    fn drop(&mut self) {
        if !exit::has_begun() {
            // SAFETY: a batch that uses the semaphore holds it, so none does.
            unsafe { self.device.raw.destroy_semaphore(self.raw, None) }
        }
    }
}

impl Stream {
    /// Submits all that has been recorded, and a signal after it.
    pub fn signal(&mut self, semaphore: &Arc<Semaphore>) -> Result<()> {
        self.batch()?.signal = Some(semaphore.clone());
        self.flush()
    }

    /// Submits a wait, which all later commands follow.
    pub fn wait_for(&mut self, semaphore: &Arc<Semaphore>) -> Result<()> {
        self.flush()?;
        self.batch()?.wait = Some(semaphore.clone());
        self.flush()
    }

    /// Takes all of an external buffer or image from its other users, or gives it back. An image changes hands in the
    /// `GENERAL` layout.
    pub fn hand_over(&mut self, place: Place, take: bool) -> Result<()> {
        let (own, other) = (self.device.caps.queue_family, vk::QUEUE_FAMILY_EXTERNAL);
        let (from, to) = if take { (other, own) } else { (own, other) };
        let (all, access) = (
            Engines::ALL_COMMANDS,
            vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE,
        );
        let (mut buffers, mut images) = (None, None);
        let resource = match place {
            Place::Buffer(buffer, _) => {
                let barrier = vk::BufferMemoryBarrier::default()
                    .buffer(buffer.raw)
                    .size(vk::WHOLE_SIZE);
                buffers = Some(
                    barrier
                        .src_access_mask(access)
                        .dst_access_mask(access)
                        .src_queue_family_index(from)
                        .dst_queue_family_index(to),
                );
                Resource::Buffer(buffer)
            }
            Place::Image(image, _) => {
                let barrier = vk::ImageMemoryBarrier::default()
                    .image(image.raw)
                    .subresource_range(WHOLE_IMAGE)
                    .old_layout(vk::ImageLayout::GENERAL)
                    .new_layout(vk::ImageLayout::GENERAL);
                images = Some(
                    barrier
                        .src_access_mask(access)
                        .dst_access_mask(access)
                        .src_queue_family_index(from)
                        .dst_queue_family_index(to),
                );
                Resource::Image(image)
            }
        };
        let (commands, flags) = (
            self.command(Engines::TRANSFER, &[(resource, true)])?,
            vk::DependencyFlags::empty(),
        );
        // SAFETY: the command buffer is recording, and the batch holds the resource.
        unsafe {
            self.device.raw.cmd_pipeline_barrier(
                commands,
                all,
                all,
                flags,
                &[],
                buffers.as_slice(),
                images.as_slice(),
            )
        };
        Ok(())
    }
}
