//! A device's identity, memory and limits.

use crate::driver::{self, Measured};
use crate::features::Features;
use crate::handles::Externals;
use crate::hardware::{self, Properties};
use ash::{ext, khr, vk};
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
    pub(crate) queue_family: u32,
    pub(crate) timestamp_bits: u32,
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
    ) -> Option<Self> {
        // SAFETY: `device` belongs to `instance`.
        let (families, memory, offered) = unsafe {
            (
                instance.get_physical_device_queue_family_properties(device),
                instance.get_physical_device_memory_properties(device),
                instance
                    .enumerate_device_extension_properties(device)
                    .ok()?,
            )
        };
        let offers = |name| {
            offered
                .iter()
                .any(|offer| offer.extension_name_as_c_str() == Ok(name))
        };
        let family = families
            .iter()
            .position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE))?;

        let mut ids = vk::PhysicalDeviceIDProperties::default();
        let mut shaders = Properties::default();
        let mut allocations = vk::PhysicalDeviceMaintenance3Properties::default();
        let mut buffers =
            vk::PhysicalDeviceMaintenance4Properties::default().max_buffer_size(u64::MAX);
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut pci = vk::PhysicalDevicePCIBusInfoPropertiesEXT::default();
        let mut placed = vk::PhysicalDeviceMapMemoryPlacedPropertiesEXT::default();
        let mut import = vk::PhysicalDeviceExternalMemoryHostPropertiesEXT::default();
        let mut nvidia = vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV::default();
        let mut amd = vk::PhysicalDeviceShaderCoreProperties2AMD::default();
        let mut arm = vk::PhysicalDeviceShaderCoreBuiltinsPropertiesARM::default();
        let mut chain = vk::PhysicalDeviceProperties2::default();
        macro_rules! link {
            ($($part:expr => $known:expr;)*) => {$(if $known { chain = chain.push_next(&mut $part); })*};
        }
        link! {
            ids => true;
            shaders.groups => true;
            shaders.group_sizes => features.has(ext::subgroup_size_control::NAME);
            shaders.dot_product => features.has(khr::shader_integer_dot_product::NAME);
            pci => offers(ext::pci_bus_info::NAME);
            placed => features.placed_maps.memory_map_placed != vk::FALSE;
            allocations => true;
            buffers => features.has(khr::maintenance4::NAME);
            driver => features.has(khr::driver_properties::NAME);
            shaders.floats => features.has(khr::shader_float_controls::NAME);
            import => features.has(ext::external_memory_host::NAME);
            nvidia => offers(ash::nv::shader_sm_builtins::NAME);
            amd => offers(ash::amd::shader_core_properties2::NAME);
            arm => offers(ash::arm::shader_core_builtins::NAME);
        }
        // SAFETY: the chain holds only structures that the device knows.
        unsafe { instance.get_physical_device_properties2(device, &mut chain) };
        let properties = chain.properties;

        let kind = match properties.device_type {
            vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::Discrete,
            vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::Integrated,
            vk::PhysicalDeviceType::CPU => DeviceKind::Cpu,
            _ => DeviceKind::Other,
        };
        let memory_bytes = (memory.memory_heaps_as_slice().iter())
            .filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL))
            .map(|heap| heap.size)
            .max()?;
        let driver_info = text(driver.driver_info_as_c_str().ok());
        let identity = driver::identify(driver.driver_id, &driver_info);
        let quirks = Quirks::of(identity);
        shaders.limits = properties.limits;
        shaders.is_cpu = kind == DeviceKind::Cpu;
        shaders.has_pci_bus_info = offers(ext::pci_bus_info::NAME);
        let mut hardware = hardware::derive(features, &shaders, &Measured::of(identity), &quirks);
        restrict(&mut hardware);
        let externals = Externals::query(instance, device, features, &hardware);
        hardware.external = externals.handles();

        // A bound buffer is indexed with signed 32-bit arithmetic.
        let reach = if hardware.device_addresses {
            u64::MAX
        } else {
            hardware.buffer_range.min(1 << 31).into()
        };
        let max_allocation = (allocations
            .max_memory_allocation_size
            .min(buffers.max_buffer_size)
            .min(reach))
        .saturating_sub(ALLOCATION_SLACK)
        .min(memory_bytes / 2)
            & !(ALLOCATION_SLACK - 1);
        let shared = HOST_FLAGS | vk::MemoryPropertyFlags::HOST_CACHED;
        let unified_memory = matches!(kind, DeviceKind::Integrated | DeviceKind::Cpu)
            && memory
                .memory_types_as_slice()
                .iter()
                .any(|ty| ty.property_flags.contains(shared));
        let window = HOST_FLAGS | vk::MemoryPropertyFlags::DEVICE_LOCAL;
        let first_window = memory
            .memory_types_as_slice()
            .iter()
            .find(|ty| ty.property_flags.contains(window));
        let mappable_memory = first_window
            .is_some_and(|ty| memory.memory_heaps[ty.heap_index as usize].size == memory_bytes);

        Some(Caps {
            name: text(properties.device_name_as_c_str().ok()),
            kind,
            vendor_id: properties.vendor_id,
            driver: format!("{} {driver_info}", text(driver.driver_name_as_c_str().ok()))
                .trim()
                .to_owned(),
            uuid: ids.device_uuid,
            driver_uuid: ids.driver_uuid,
            pipeline_cache_uuid: properties.pipeline_cache_uuid,
            timestamp_period: properties.limits.timestamp_period,
            limits: properties.limits,
            subgroup_size: shaders.groups.subgroup_size.max(1),
            pci_address: shaders.has_pci_bus_info.then_some([
                pci.pci_domain,
                pci.pci_bus,
                pci.pci_device,
                pci.pci_function,
            ]),
            externals,
            placed_alignment: Some(placed.min_placed_memory_map_alignment)
                .filter(|&bytes| bytes != 0),
            compute_units: [
                nvidia.shader_sm_count,
                amd.active_compute_unit_count,
                arm.shader_core_count,
            ]
            .into_iter()
            .find(|&count| count != 0),
            memory_bytes,
            max_allocation,
            sparse_images: features.core.sparse_binding != vk::FALSE
                && families[family]
                    .queue_flags
                    .contains(vk::QueueFlags::SPARSE_BINDING),
            unified_memory,
            mappable_memory,
            memory,
            import_alignment: Some(import.min_imported_host_pointer_alignment)
                .filter(|&bytes| bytes != 0),
            queue_family: family as u32,
            timestamp_bits: families[family].timestamp_valid_bits,
            hardware,
            quirks,
            tuning: Tuning::new(kind),
        })
    }
}

fn text(name: Option<&CStr>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}
