//! Semaphores: those that other users of the device share through file descriptors, and those between its queues.

use crate::device::Device;
use crate::error::Result;
use crate::handles::{INVALID, SemaphoreHandle, hand_in};
use crate::os::{self, BorrowedFd, OwnedFd};
use crate::process::exit;
use crate::process::step::Step;
use ash::{khr, vk};
use std::sync::Arc;

/// A binary semaphore. A wait may be submitted only after the signal that ends it.
pub struct Semaphore {
    pub(crate) raw: vk::Semaphore,
    handle: SemaphoreHandle,
    functions: khr::external_semaphore_fd::Device,
    device: Arc<Device>,
}

impl Semaphore {
    /// The handle must be one of [`Externals::semaphores`](crate::Externals::semaphores).
    pub fn new(device: &Arc<Device>, handle: SemaphoreHandle) -> Result<Arc<Self>> {
        Step::Allocate.begin()?;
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
        Step::Allocate.begin()?;
        let info = vk::SemaphoreGetFdInfoKHR::default()
            .semaphore(self.raw)
            .handle_type(self.handle.raw());
        // SAFETY: the semaphore was made for this kind of handle, and the new descriptor is the caller's.
        unsafe {
            let fd = self.functions.get_semaphore_fd(&info)?;
            Ok(os::own_fd(fd))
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

/// A timeline semaphore, which starts at 0.
pub(crate) struct Timeline {
    pub raw: vk::Semaphore,
    device: Arc<Device>,
}

impl Timeline {
    /// The device must have the feature.
    pub fn new(device: &Arc<Device>) -> Result<Arc<Self>> {
        Step::Allocate.begin()?;
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: `info` and its chain outlive the call.
        let raw = unsafe { device.raw.create_semaphore(&info, None) }?;
        Ok(Arc::new(Timeline {
            raw,
            device: device.clone(),
        }))
    }
}

impl Drop for Timeline {
    fn drop(&mut self) {
        if !exit::has_begun() {
            // SAFETY: a batch that uses the semaphore holds it, so none does.
            unsafe { self.device.raw.destroy_semaphore(self.raw, None) }
        }
    }
}
