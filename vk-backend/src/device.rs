//! A logical device, and what all its clients share.

use crate::adapter::Instance;
use crate::exit;
use crate::gate::{self, Step};
use crate::{Adapter, Caps, Error, Result};
use ash::{ext, khr, vk};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use tuff_abi::{Addressing, Sampler};

pub struct Device {
    pub(crate) raw: ash::Device,
    pub(crate) instance: Arc<Instance>,
    pub(crate) physical: vk::PhysicalDevice,
    pub caps: Caps,
    /// Present where device addresses are an extension, not core.
    pub(crate) addresses: Option<khr::buffer_device_address::Device>,
    pub(crate) host_import: Option<ext::external_memory_host::Device>,
    pub(crate) calibration: Option<ext::calibrated_timestamps::Device>,
    /// All streams share one: NVIDIA takes some 150 µs to switch between two.
    pub(crate) queue: Mutex<vk::Queue>,
    samplers: Mutex<HashMap<Sampler, vk::Sampler>>,
    lost: AtomicBool,
    /// Batches that have been submitted and not yet seen to end.
    pub(crate) running: AtomicU32,
    /// Memory objects that are not the pools'.
    pub(crate) lone_allocations: AtomicU32,
}

impl Device {
    pub(crate) fn new(adapter: &Adapter) -> Result<Self> {
        gate::pass(Step::Allocate)?;
        let (instance, caps) = (&adapter.instance.raw, &adapter.caps);
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(caps.queue_family)
            .queue_priorities(&[0.5])];
        let extensions: Vec<_> = adapter
            .features
            .extensions
            .iter()
            .map(|name| name.as_ptr())
            .collect();
        let mut features = adapter.features.clone();
        let mut chain = features.chain();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut chain);
        // SAFETY: the features and extensions are those that the device reported.
        let raw = unsafe { instance.create_device(adapter.raw, &info, None) }?;

        let has = |name| adapter.features.has(name);
        Ok(Device {
            instance: adapter.instance.clone(),
            physical: adapter.raw,
            caps: caps.clone(),
            addresses: (adapter
                .features
                .extensions
                .contains(&khr::buffer_device_address::NAME))
            .then(|| khr::buffer_device_address::Device::new(instance, &raw)),
            host_import: has(ext::external_memory_host::NAME)
                .then(|| ext::external_memory_host::Device::new(instance, &raw)),
            calibration: (has(ext::calibrated_timestamps::NAME)
                && crate::clock::can_sample(adapter))
            .then(|| ext::calibrated_timestamps::Device::new(instance, &raw)),
            // SAFETY: the device was made with this queue.
            queue: Mutex::new(unsafe { raw.get_device_queue(caps.queue_family, 0) }),
            samplers: Mutex::default(),
            lost: AtomicBool::new(false),
            running: AtomicU32::new(0),
            lone_allocations: AtomicU32::new(0),

            raw,
        })
    }

    pub fn is_lost(&self) -> bool {
        self.lost.load(Relaxed)
    }

    /// Passes on the error of a submission or a wait, remembering a loss.
    pub(crate) fn fault(&self, error: Error) -> Error {
        self.lost
            .fetch_or(matches!(error, Error::DeviceLost), Relaxed);
        error
    }

    /// The indices of the memory types among `allowed` that have these flags.
    pub(crate) fn memory_types(
        &self,
        allowed: u32,
        flags: vk::MemoryPropertyFlags,
    ) -> impl Iterator<Item = u32> {
        let types = (0..).zip(self.caps.memory.memory_types_as_slice());
        types
            .filter(move |(index, ty)| {
                allowed >> index & 1 != 0 && ty.property_flags.contains(flags)
            })
            .map(|(index, _)| index)
    }

    /// A memory object outside the pools. Those may be half of all that the device allows.
    ///
    /// # Safety
    /// `info` must be valid for the device.
    pub(crate) unsafe fn allocate_alone(
        &self,
        info: &vk::MemoryAllocateInfo,
    ) -> Result<vk::DeviceMemory> {
        if self.lone_allocations.load(Relaxed) >= self.caps.limits.max_memory_allocation_count / 2 {
            return Err(Error::OutOfDeviceMemory);
        }
        // SAFETY: the caller's promise.
        let memory = unsafe { self.raw.allocate_memory(info, None) }?;
        self.lone_allocations.fetch_add(1, Relaxed);
        Ok(memory)
    }

    /// # Safety
    /// `memory` must be from [`Self::allocate_alone`], and no longer in use.
    pub(crate) unsafe fn free_alone(&self, memory: vk::DeviceMemory) {
        self.lone_allocations.fetch_sub(1, Relaxed);
        // SAFETY: the caller's promise.
        unsafe { self.raw.free_memory(memory, None) }
    }

    pub(crate) fn sampler(&self, sampler: Sampler) -> Result<vk::Sampler> {
        let mut samplers = self.samplers.lock();
        if let Some(&raw) = samplers.get(&sampler) {
            return Ok(raw);
        }
        gate::pass(Step::Allocate)?;
        let filter = if sampler.linear {
            vk::Filter::LINEAR
        } else {
            vk::Filter::NEAREST
        };
        let mode = match sampler.addressing {
            Addressing::None | Addressing::ClampToEdge => vk::SamplerAddressMode::CLAMP_TO_EDGE,
            Addressing::Clamp => vk::SamplerAddressMode::CLAMP_TO_BORDER,
            Addressing::Repeat => vk::SamplerAddressMode::REPEAT,
            Addressing::MirroredRepeat => vk::SamplerAddressMode::MIRRORED_REPEAT,
        };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .address_mode_u(mode)
            .address_mode_v(mode)
            .address_mode_w(mode)
            .border_color(vk::BorderColor::FLOAT_TRANSPARENT_BLACK)
            .max_lod(if sampler.normalized {
                vk::LOD_CLAMP_NONE
            } else {
                0.0
            })
            .unnormalized_coordinates(!sampler.normalized);
        // SAFETY: shaders ask for an unnormalised sampler only with the modes that allow one.
        let raw = unsafe { self.raw.create_sampler(&info, None) }?;
        samplers.insert(sampler, raw);
        Ok(raw)
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if exit::has_begun() {
            return;
        }
        // SAFETY: every stream and resource holds the device, so none is left and no work is running.
        unsafe {
            for &sampler in self.samplers.get_mut().values() {
                self.raw.destroy_sampler(sampler, None);
            }
            self.raw.destroy_device(None);
        }
    }
}
