//! A logical device, and what all its clients share.

use crate::caps::Caps;
use crate::error::{Error, Result};
use crate::features::Features;
use crate::instance::Instance;
use crate::process::exit::{self, Drain};
use crate::process::step::Step;
use crate::queues::{ByRole, Families, QueueRole};
use ash::{ext, khr, vk};
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Instant;
use tuff_abi::{Addressing, DeviceKind, Sampler};

/// Of the queues in one family.
const PRIORITIES: &[f32] = &[0.5; 2];

/// A hardware queue.
pub(crate) struct Queue {
    /// Vulkan lets one thread at a time use a queue.
    pub raw: Mutex<vk::Queue>,
    pub family: u32,
    /// 0 if it has no timestamps.
    pub timestamp_bits: u32,
    /// Batches that have been submitted and not yet seen to end.
    pub running: AtomicU32,
}

pub struct Device {
    pub(crate) raw: ash::Device,
    pub(crate) instance: Arc<Instance>,
    pub(crate) physical: vk::PhysicalDevice,
    pub caps: Caps,
    /// Present where device addresses are an extension, not core.
    pub(crate) addresses: Option<khr::buffer_device_address::Device>,
    pub(crate) host_import: Option<ext::external_memory_host::Device>,
    pub(crate) calibration: Option<ext::calibrated_timestamps::Device>,
    queues: Vec<Queue>,
    /// Indices into those. Several may name one queue.
    roles: ByRole<usize>,
    sparse: usize,
    samplers: Mutex<HashMap<Sampler, vk::Sampler>>,
    lost: AtomicBool,
    pub(crate) address_bias: OnceLock<u64>,

    /// Memory objects that are not the pools'.
    pub(crate) lone_allocations: AtomicU32,
}

impl Device {
    pub(crate) fn new(
        instance: &Arc<Instance>,
        physical: vk::PhysicalDevice,
        features: &Features,
        caps: &Caps,
    ) -> Result<Self> {
        Step::Allocate.begin()?;
        let Families {
            main,
            has_second,
            sparse,
            transfer,
            ..
        } = caps.families;
        // Each is a family, and an index in it.
        let for_roles = QueueRole::ALL.map(|role| match (role, transfer) {
            (QueueRole::Second, _) => (main, has_second.into()),
            (QueueRole::Upload, Some(family)) => (family.index, 0),
            (QueueRole::Download, Some(family)) => (family.index, 1.min(family.queues - 1)),
            _ => (main, 0),
        });
        let for_sparse = (sparse.unwrap_or(main), 0);
        let wanted = BTreeSet::from_iter(for_roles.into_iter().chain([for_sparse]));
        let last_in_family = BTreeMap::from_iter(wanted.iter().copied());
        let request = |(family, last): (u32, u32)| {
            vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&PRIORITIES[..=last as usize])
        };
        let queues: Vec<_> = last_in_family.into_iter().map(request).collect();
        let extensions: Vec<_> = features
            .extensions
            .iter()
            .map(|name| name.as_ptr())
            .collect();
        let mut enabled = features.clone();
        let mut chain = enabled.chain();
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&extensions)
            .push_next(&mut chain);
        // SAFETY: the features and extensions are those that the device reported.
        let raw = unsafe { instance.raw.create_device(physical, &info, None) }?;
        let queues = wanted.iter().map(|&(family, index)| Queue {
            // SAFETY: the device was made with this queue.
            raw: Mutex::new(unsafe { raw.get_device_queue(family, index) }),
            family,
            timestamp_bits: if family == main {
                caps.families.timestamp_bits
            } else {
                0
            },
            running: AtomicU32::new(0),
        });
        let queues = queues.collect();
        let position = |queue| wanted.range(..queue).count();

        let has_address_extension = features
            .extensions
            .contains(&khr::buffer_device_address::NAME);
        let imports = features.has(ext::external_memory_host::NAME);
        let calibrates =
            features.has(ext::calibrated_timestamps::NAME) && can_sample_clock(instance, physical);
        Ok(Device {
            instance: instance.clone(),
            physical,
            caps: caps.clone(),
            addresses: has_address_extension
                .then(|| khr::buffer_device_address::Device::new(&instance.raw, &raw)),
            host_import: imports
                .then(|| ext::external_memory_host::Device::new(&instance.raw, &raw)),
            calibration: calibrates
                .then(|| ext::calibrated_timestamps::Device::new(&instance.raw, &raw)),
            queues,
            roles: ByRole(for_roles.map(position)),
            sparse: position(for_sparse),
            samplers: Mutex::default(),
            lost: AtomicBool::new(false),
            address_bias: OnceLock::new(),
            lone_allocations: AtomicU32::new(0),
            raw,
        })
    }

    pub(crate) fn queue(&self, role: QueueRole) -> &Queue {
        &self.queues[self.roles[role]]
    }

    /// No thread submits to any queue during `work`.
    pub(crate) fn without_submissions<T>(&self, work: impl FnOnce() -> T) -> T {
        let _held: Vec<_> = self.queues.iter().map(|queue| queue.raw.lock()).collect();
        work()
    }

    /// The queue that binds sparse memory, on a device that has those.
    pub(crate) fn sparse_queue(&self) -> &Queue {
        &self.queues[self.sparse]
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

    /// What a shader adds to a [pointer](crate::Buffer::pointer) to get a device address. Its low half is 0. It is
    /// known once the device has had a pool.
    pub fn address_bias(&self) -> u64 {
        self.address_bias.get().copied().unwrap_or(0)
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
        Step::Allocate.begin()?;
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

/// Whether a device that has calibrated timestamps has them for its own clock.
fn can_sample_clock(instance: &Instance, physical: vk::PhysicalDevice) -> bool {
    let functions = ext::calibrated_timestamps::Instance::new(&instance.entry, &instance.raw);
    // SAFETY: the physical device belongs to the instance, and has the extension.
    let domains = unsafe { functions.get_physical_device_calibrateable_time_domains(physical) };
    domains.is_ok_and(|domains| domains.contains(&vk::TimeDomainEXT::DEVICE))
}

impl Drain for Device {
    fn drain(&self, deadline: Instant) {
        for queue in &self.queues {
            // Taking the lock waits for a submission that is under way.
            let Some(raw) = queue.raw.try_lock_until(deadline) else {
                continue;
            };
            // Layers add handlers at any time and may be gone already, so Vulkan is called only where it must be.
            if self.caps.kind == DeviceKind::Cpu
                && queue.running.load(Relaxed) != 0
                && !self.is_lost()
            {
                // The process ends whatever comes of it.
                let _ = self.wait_idle(*raw, deadline);
            }
        }
    }
}

impl Device {
    /// The caller holds the queue's lock.
    fn wait_idle(&self, queue: vk::Queue, deadline: Instant) -> Result<()> {
        let nanoseconds = deadline
            .saturating_duration_since(Instant::now())
            .as_nanos() as u64;
        // SAFETY: the queue is locked, and the fence is destroyed only once it has been signalled.
        unsafe {
            let fence = self
                .raw
                .create_fence(&vk::FenceCreateInfo::default(), None)?;
            self.raw.queue_submit(queue, &[], fence)?;
            self.raw.wait_for_fences(&[fence], true, nanoseconds)?;
            self.raw.destroy_fence(fence, None);
        }
        Ok(())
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
