//! A device's identity, memory and limits.

use crate::driver::{self, Measured};
use crate::features::Features;
use crate::handles::Externals;
use crate::hardware;
use crate::properties::Properties;
use crate::queues::Families;
use ash::vk;
use std::ffi::CStr;
use tuff_abi::{DeviceKind, Hardware, Quirks, Tuning};

#[derive(Clone, Debug)]
pub struct Caps {
    pub name: String,
    pub kind: DeviceKind,
    pub vendor_id: u32,
    /// The driver's name and version, in its own words.
    pub driver: String,
    pub uuid: [u8; 16],
    pub driver_uuid: [u8; 16],
    /// Changes whenever saved pipeline data stops being of use.
    pub pipeline_cache_uuid: [u8; 16],
    pub hardware: Hardware,
    /// The same with only what Vulkan promises of arithmetic, to which probes add.
    pub promised: Hardware,
    pub quirks: Quirks,
    pub tuning: Tuning,
    /// The nanoseconds in a tick of the device's clock.
    pub timestamp_period: f32,
    /// Those that other layers need are in `hardware`.
    pub(crate) limits: vk::PhysicalDeviceLimits,
    pub subgroup_size: u32,
    /// Domain, bus, device and function.
    pub pci_address: Option<[u32; 4]>,
    pub externals: Externals,
    /// Multiprocessors, where the driver tells.
    pub compute_units: Option<u32>,
    pub memory_bytes: u64,
    /// The largest buffer, and the largest image that is sure to be had.
    pub max_allocation: u64,
    /// An image can lie in several allocations, and so be larger than `max_allocation`.
    pub sparse_images: bool,
    /// Buffers live in memory that the host reads and writes at full speed.
    pub unified_memory: bool,
    /// The host can map all of a discrete GPU's memory, not only a small aperture.
    pub(crate) mappable_memory: bool,
    pub(crate) memory: vk::PhysicalDeviceMemoryProperties,
    /// The alignment of host memory that can be imported, if any can.
    pub(crate) import_alignment: Option<u64>,
    /// The alignment of the addresses at which memory can be mapped, if they can be chosen.
    pub(crate) placed_alignment: Option<u64>,
    pub(crate) families: Families,
}

/// Host memory is always coherent: Vulkan promises such a type for every buffer.
pub(crate) const HOST_FLAGS: vk::MemoryPropertyFlags = vk::MemoryPropertyFlags::from_raw(
    vk::MemoryPropertyFlags::HOST_VISIBLE.as_raw()
        | vk::MemoryPropertyFlags::HOST_COHERENT.as_raw(),
);

/// Room under the driver's largest allocation for a buffer's padding and alignment.
pub(crate) const ALLOCATION_SLACK: u64 = 1 << 20;

impl Caps {
    /// `None` for a device with no compute queue.
    pub(crate) fn derive(
        instance: &ash::Instance,
        device: vk::PhysicalDevice,
        features: &Features,
        restrict: &dyn Fn(&mut Hardware),
        choose: &dyn Fn(&mut Quirks),
    ) -> Option<Self> {
        let properties = Properties::query(instance, device, features)?;
        let Properties {
            core,
            ids,
            pci,
            queue_families,
            ..
        } = &properties;
        let mut families = Families::choose(queue_families)?;
        if features.core.sparse_binding == vk::FALSE {
            families.sparse = None;
        }

        let driver_name = text(properties.driver.driver_name_as_c_str().ok());
        let driver_info = text(properties.driver.driver_info_as_c_str().ok());
        let driver = driver::identify(properties.driver.driver_id, &driver_info);
        let mut quirks = Quirks::of(driver);
        choose(&mut quirks);
        let promised = hardware::derive(features, &properties, &Measured::default(), &quirks);
        let mut hardware = hardware::derive(features, &properties, &Measured::of(driver), &quirks);
        // All that follows depends on how buffers are addressed, which this may change.
        restrict(&mut hardware);
        let externals = Externals::query(instance, device, features, &hardware);
        hardware.external = externals.handles();

        let kind = properties.kind();
        let memory_bytes = properties.memory_bytes()?;
        let cached = properties.heap_bytes_with(HOST_FLAGS | vk::MemoryPropertyFlags::HOST_CACHED);
        let window = properties.heap_bytes_with(HOST_FLAGS | vk::MemoryPropertyFlags::DEVICE_LOCAL);
        let if_known = |alignment: u64| (alignment != 0).then_some(alignment);
        Some(Caps {
            name: text(core.device_name_as_c_str().ok()),
            kind,
            vendor_id: core.vendor_id,
            driver: format!("{driver_name} {driver_info}").trim().to_owned(),
            uuid: ids.device_uuid,
            driver_uuid: ids.driver_uuid,
            pipeline_cache_uuid: core.pipeline_cache_uuid,
            timestamp_period: core.limits.timestamp_period,
            limits: core.limits,
            subgroup_size: properties.groups.subgroup_size.max(1),
            pci_address: hardware.pci_bus_info.then_some([
                pci.pci_domain,
                pci.pci_bus,
                pci.pci_device,
                pci.pci_function,
            ]),
            externals,
            compute_units: match kind {
                DeviceKind::Cpu => std::thread::available_parallelism()
                    .ok()
                    .map(|cores| cores.get() as u32),
                _ => properties.compute_units(),
            },
            memory_bytes,
            max_allocation: max_allocation(&properties, &hardware, memory_bytes),
            sparse_images: families.sparse.is_some(),
            unified_memory: matches!(kind, DeviceKind::Integrated | DeviceKind::Cpu)
                && cached.is_some(),
            mappable_memory: window == Some(memory_bytes),
            memory: properties.memory,
            import_alignment: if_known(properties.host_import.min_imported_host_pointer_alignment),
            placed_alignment: if_known(properties.placed_maps.min_placed_memory_map_alignment),
            families,
            hardware,
            promised,
            quirks,
            tuning: Tuning::new(kind).fitted_to(driver),
        })
    }

    /// [`Self::compute_units`], or else a guess. Programs size their launches by it, and too many groups cost less
    /// than too few.
    pub fn likely_compute_units(&self) -> u32 {
        self.compute_units.unwrap_or(match self.kind {
            DeviceKind::Discrete => 32,
            _ => 8,
        })
    }
}

fn max_allocation(properties: &Properties, hardware: &Hardware, memory_bytes: u64) -> u64 {
    let mut limit = properties.allocations.max_memory_allocation_size;
    limit = limit.min(properties.buffers.max_buffer_size);
    if !hardware.device_addresses {
        // A bound buffer is indexed with signed 32-bit arithmetic.
        limit = limit.min(hardware.buffer_range.min(1 << 31).into());
    }
    let usable = limit.saturating_sub(ALLOCATION_SLACK).min(memory_bytes / 2);
    usable / ALLOCATION_SLACK * ALLOCATION_SLACK
}

fn text(name: Option<&CStr>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}
