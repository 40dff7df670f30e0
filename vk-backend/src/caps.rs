//! A device's identity, memory and limits.

use crate::driver::{self, Measured};
use crate::features::Features;
use crate::figures::chip::Chip;
use crate::figures::sysfs::{self, Figures};
use crate::figures::{nvml, units};
use crate::handles::Externals;
use crate::hardware;
use crate::instance::Instance;
use crate::matrices;
use crate::memory_types::MemoryTypes;
use crate::properties::{DrmNodes, Properties};
use crate::queues::Families;
use ash::vk;
use std::ffi::CStr;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use tuff_abi::{DeviceKind, Hardware, Quirks, Tuning};

#[derive(Clone, Debug)]
pub struct Caps {
    pub name: String,
    pub kind: DeviceKind,
    pub vendor_id: u32,
    pub device_id: u32,
    pub chip: Option<Chip>,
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
    /// Multiprocessors, where the driver or the chip's name tells.
    pub compute_units: Option<u32>,
    pub(crate) drm_nodes: Option<DrmNodes>,
    /// See [`Self::figures`].
    figures: Arc<OnceLock<Figures>>,
    /// What buffers can have. On a discrete GPU, more of them spill into the host's memory.
    pub memory_bytes: u64,
    /// The largest buffer, and the largest image that is sure to be had.
    pub max_allocation: u64,
    /// The largest that lies in one of Vulkan's allocations, as one that the host maps must.
    pub max_memory_object: u64,
    /// An image can lie in several allocations, and so be larger than `max_allocation`.
    pub sparse_images: bool,
    /// Buffers live in the system's memory, and the host maps them in place.
    pub unified_memory: bool,
    /// The host can map all of a discrete GPU's memory, not only a small aperture.
    pub(crate) mappable_memory: bool,
    pub(crate) memory: MemoryTypes,
    /// The alignment of host memory that can be imported, if any can.
    pub import_alignment: Option<u64>,
    /// The alignment of the addresses at which memory can be mapped, if they can be chosen.
    pub(crate) placed_alignment: Option<u64>,
    pub(crate) families: Families,
}

/// From Vega on, its addresses are in the upper half of the address space, which is the kernel's on the host.
const AMD: u32 = 0x1002;

/// The work-items that keep one of Intel's execution units, or one of V3D's processors, busy.
const NARROW_UNIT_ITEMS: u32 = 256;

/// Room under the driver's largest allocation for a buffer's padding and alignment.
pub(crate) const ALLOCATION_SLACK: u64 = 1 << 20;

const NVIDIA: u32 = 0x10de;

impl Caps {
    /// They are read when they are first asked for, which may take milliseconds.
    pub fn figures(&self) -> Figures {
        *self.figures.get_or_init(|| {
            let root = Path::new("/");
            if self.kind == DeviceKind::Cpu {
                return sysfs::cpu(root);
            }
            let mut figures = sysfs::gpu(root, self.drm_nodes, self.kind);
            if self.vendor_id == NVIDIA && figures.clock_mhz == 0 {
                figures.clock_mhz = self.pci_address.and_then(nvml::clock_mhz).unwrap_or(0);
            }
            figures
        })
    }

    /// `None` for a device with no compute queue.
    pub(crate) fn derive(
        instance: &Instance,
        device: vk::PhysicalDevice,
        features: &Features,
        restrict: &dyn Fn(&mut Hardware),
        choose: &dyn Fn(&mut Quirks),
    ) -> Option<Self> {
        let properties = Properties::query(&instance.raw, device, features)?;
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
        let name = text(core.device_name_as_c_str().ok());
        let chip = Chip::find(&properties, &name);
        hardware.matrix_products = matrices::products(instance, device, features, &hardware);
        hardware.vendor_attributes = chip.is_some();
        hardware.biased_addresses = core.vendor_id == AMD;
        // All that follows depends on how buffers are addressed, which this may change.
        restrict(&mut hardware);
        hardware.biased_addresses &= hardware.device_addresses;
        let externals = Externals::query(&instance.raw, device, features, &hardware);
        hardware.external = externals.handles();

        let kind = properties.kind();
        let memory = MemoryTypes::new(properties.memory, core.limits.non_coherent_atom_size);
        let unified_memory = matches!(kind, DeviceKind::Integrated | DeviceKind::Cpu);
        // Where memory is unified, the host makes the large transfers itself, and one kernel mostly fills the GPU.
        if unified_memory || features.timelines.timeline_semaphore == vk::FALSE {
            families.transfer = None;
            families.has_second = false;
        }
        let heaps: Vec<_> = memory.heap_sizes(unified_memory).collect();
        let units = units::of_device(&properties, &name);
        let mut tuning = Tuning::new(kind).fitted_to(driver);
        if units.is_some_and(|units| units.are_narrow) {
            tuning.unit_items = NARROW_UNIT_ITEMS;
        }
        let max_memory_object = max_memory_object(&properties, &hardware, &heaps);
        let memory_bytes = heaps.iter().sum();
        let has_sparse_buffers =
            families.sparse.is_some() && hardware.device_addresses && !unified_memory;
        let max_sparse = if has_sparse_buffers {
            max_sparse_buffer(&properties, memory_bytes)
        } else {
            0
        };
        let if_known = |alignment: u64| (alignment != 0).then_some(alignment);
        Some(Caps {
            name,
            kind,
            vendor_id: core.vendor_id,
            device_id: core.device_id,
            chip,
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
            compute_units: units.map(|units| units.count),
            drm_nodes: properties.drm_nodes(),
            figures: Arc::default(),
            memory_bytes,
            max_allocation: max_memory_object.max(max_sparse),
            max_memory_object,
            sparse_images: families.sparse.is_some(),
            unified_memory,
            mappable_memory: memory.has_full_window(),
            memory,
            import_alignment: if_known(properties.host_import.min_imported_host_pointer_alignment),
            placed_alignment: if_known(properties.placed_maps.min_placed_memory_map_alignment),
            families,
            hardware,
            promised,
            quirks,
            tuning,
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

/// A quarter of the memory is what programs expect of OpenCL, and what NVIDIA's own driver gives.
fn max_sparse_buffer(properties: &Properties, memory_bytes: u64) -> u64 {
    // A driver that does not tell its largest buffer may go no further than one allocation.
    let told = Some(properties.buffers.max_buffer_size).filter(|&size| size != u64::MAX);
    let limit = told
        .unwrap_or(0)
        .min(properties.core.limits.sparse_address_space_size);
    let usable = limit.saturating_sub(ALLOCATION_SLACK) / ALLOCATION_SLACK * ALLOCATION_SLACK;
    usable.min((memory_bytes / 4).next_multiple_of(ALLOCATION_SLACK))
}

fn max_memory_object(properties: &Properties, hardware: &Hardware, heaps: &[u64]) -> u64 {
    let mut limit = properties.allocations.max_memory_allocation_size;
    limit = limit.min(properties.buffers.max_buffer_size);
    if !hardware.device_addresses {
        // A bound buffer is indexed with signed 32-bit arithmetic.
        limit = limit.min(hardware.buffer_range.min(1 << 31).into());
    }
    // It must fit in one heap, beside what the driver and Tuff keep there.
    let room = heaps.iter().max().map_or(0, |largest| largest / 4 * 3);
    let half = heaps.iter().sum::<u64>() / 2;
    let usable = limit.saturating_sub(ALLOCATION_SLACK).min(room).min(half);
    usable / ALLOCATION_SLACK * ALLOCATION_SLACK
}

fn text(name: Option<&CStr>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}
