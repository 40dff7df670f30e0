//! The one table that turns a Vulkan device's properties into a [`Target`] and the host's limits.

use crate::features::Features;
use ash::{ext, khr, vk};
use std::ffi::CStr;
use tuff_abi::{FloatSupport, Quirks, Target};

/// In order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceKind {
    Discrete,
    Integrated,
    Other,
    Cpu,
}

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
    pub target: Target,
    pub limits: vk::PhysicalDeviceLimits,
    pub subgroup_size: u32,
    /// Multiprocessors, where the driver tells.
    pub compute_units: Option<u32>,
    pub memory_bytes: u64,
    /// The largest buffer or image.
    pub max_allocation: u64,
    /// Buffers live in memory that the host reads and writes at full speed.
    pub unified_memory: bool,
    pub(crate) memory: vk::PhysicalDeviceMemoryProperties,
    /// The alignment of host memory that can be imported, if any can.
    pub(crate) import_alignment: Option<u64>,
    pub(crate) queue_family: u32,
    pub(crate) queue_count: u32,
    pub(crate) timestamp_bits: u32,
}

/// Room under the driver's largest allocation for a buffer's padding and alignment.
const ALLOCATION_SLACK: u64 = 1 << 20;

impl Caps {
    /// `None` for a device with no compute queue.
    pub(crate) fn derive(
        instance: &ash::Instance,
        device: vk::PhysicalDevice,
        features: &Features,
    ) -> Option<Self> {
        // SAFETY: `device` belongs to `instance`.
        let (families, memory, offered) = unsafe {
            (
                instance.get_physical_device_queue_family_properties(device),
                instance.get_physical_device_memory_properties(device),
                instance.enumerate_device_extension_properties(device).ok()?,
            )
        };
        let offers = |name| offered.iter().any(|offer| offer.extension_name_as_c_str() == Ok(name));
        let family =
            families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE))?;

        let mut ids = vk::PhysicalDeviceIDProperties::default();
        let mut subgroups = vk::PhysicalDeviceSubgroupProperties::default();
        let mut allocations = vk::PhysicalDeviceMaintenance3Properties::default();
        let mut buffers = vk::PhysicalDeviceMaintenance4Properties::default().max_buffer_size(u64::MAX);
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut floats = vk::PhysicalDeviceFloatControlsProperties::default();
        let mut import = vk::PhysicalDeviceExternalMemoryHostPropertiesEXT::default();
        let mut nvidia = vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV::default();
        let mut amd = vk::PhysicalDeviceShaderCoreProperties2AMD::default();
        let mut arm = vk::PhysicalDeviceShaderCoreBuiltinsPropertiesARM::default();
        let mut chain = vk::PhysicalDeviceProperties2::default();
        macro_rules! link {
            ($($part:ident if $known:expr;)*) => {$(if $known { chain = chain.push_next(&mut $part); })*};
        }
        link! {
            ids if true;
            subgroups if true;
            allocations if true;
            buffers if features.has(khr::maintenance4::NAME);
            driver if features.has(khr::driver_properties::NAME);
            floats if features.has(khr::shader_float_controls::NAME);
            import if features.has(ext::external_memory_host::NAME);
            nvidia if offers(ash::nv::shader_sm_builtins::NAME);
            amd if offers(ash::amd::shader_core_properties2::NAME);
            arm if offers(ash::arm::shader_core_builtins::NAME);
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
        let max_allocation = (allocations.max_memory_allocation_size.min(buffers.max_buffer_size))
            .saturating_sub(ALLOCATION_SLACK)
            .min(memory_bytes / 2)
            & !(ALLOCATION_SLACK - 1);
        let shared = crate::pool::HOST_FLAGS | vk::MemoryPropertyFlags::HOST_CACHED;
        let unified_memory = matches!(kind, DeviceKind::Integrated | DeviceKind::Cpu)
            && memory.memory_types_as_slice().iter().any(|ty| ty.property_flags.contains(shared));
        let driver_info = text(driver.driver_info_as_c_str().ok());

        Some(Caps {
            name: text(properties.device_name_as_c_str().ok()),
            kind,
            vendor_id: properties.vendor_id,
            driver: format!("{} {driver_info}", text(driver.driver_name_as_c_str().ok())).trim().to_owned(),
            uuid: ids.device_uuid,
            driver_uuid: ids.driver_uuid,
            pipeline_cache_uuid: properties.pipeline_cache_uuid,
            target: target(
                features,
                &properties.limits,
                &floats,
                &Habits::of(driver.driver_id, &driver_info),
            ),
            limits: properties.limits,
            subgroup_size: subgroups.subgroup_size.max(1),
            compute_units: [nvidia.shader_sm_count, amd.active_compute_unit_count, arm.shader_core_count]
                .into_iter()
                .find(|&count| count != 0),
            // OpenCL wants a quarter of the memory, up to 1 GiB, to be allocatable at once.
            memory_bytes: if max_allocation < 1 << 30 {
                memory_bytes.min(4 * max_allocation)
            } else {
                memory_bytes
            },
            max_allocation,
            unified_memory,
            memory,
            import_alignment: Some(import.min_imported_host_pointer_alignment).filter(|&bytes| bytes != 0),
            queue_family: family as u32,
            queue_count: families[family].queue_count,
            timestamp_bits: families[family].timestamp_valid_bits,
        })
    }
}

fn text(name: Option<&CStr>) -> String {
    name.unwrap_or_default().to_string_lossy().into_owned()
}

/// What a driver has been measured to do where Vulkan promises nothing. Arrays are half, float, double.
/// An unknown driver gets the defaults, which are slower but right everywhere.
#[derive(Debug, Default, PartialEq)]
struct Habits {
    fused_fma: [bool; 3],
    exact_divide_sqrt: [bool; 3],
    /// Denormals are kept without being asked for.
    denormals: [bool; 3],
    quirks: Quirks,
}

impl Habits {
    fn of(driver: vk::DriverId, info: &str) -> Self {
        match driver {
            vk::DriverId::NVIDIA_PROPRIETARY => Self {
                fused_fma: [true; 3],
                exact_divide_sqrt: [false, false, true],
                // Measured under the float-control modes that every shader of ours asks for.
                denormals: [true; 3],
                ..Self::default()
            },
            vk::DriverId::MESA_LLVMPIPE => {
                let mesa = mesa_major(info).unwrap_or(0);
                let fused = mesa >= 26;
                let mut habits = Self { fused_fma: [false, fused, fused], ..Self::default() };
                habits.denormals = [false, mesa == 22, mesa == 22];
                habits.exact_divide_sqrt = [false, true, true];
                habits.quirks.loop_limit = mesa < 25;
                habits.quirks.loose_exp2 = true;
                habits.quirks.unflushed_min_max = true;
                habits
            }
            _ => Self::default(),
        }
    }
}

/// From text such as "Mesa 22.3.6 (LLVM 15.0.6)": old lavapipes leave `driverVersion` at 0.0.1.
fn mesa_major(info: &str) -> Option<u32> {
    info.strip_prefix("Mesa ")?.split('.').next()?.parse().ok()
}

fn target(
    features: &Features,
    limits: &vk::PhysicalDeviceLimits,
    floats: &vk::PhysicalDeviceFloatControlsProperties,
    habits: &Habits,
) -> Target {
    let on = |flag: vk::Bool32| flag != vk::FALSE;
    // Where the widths cannot be set apart, a mode is asked for only if all of them have it.
    let modes = |flags: [vk::Bool32; 3], independence| match independence {
        vk::ShaderFloatControlsIndependence::ALL => flags.map(on),
        vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => {
            let others = on(flags[0]) && on(flags[2]);
            [others, on(flags[1]), others]
        }
        _ => [flags.into_iter().all(on); 3],
    };
    let preserve = modes(
        [
            floats.shader_denorm_preserve_float16,
            floats.shader_denorm_preserve_float32,
            floats.shader_denorm_preserve_float64,
        ],
        floats.denorm_behavior_independence,
    );
    let round = modes(
        [
            floats.shader_rounding_mode_rte_float16,
            floats.shader_rounding_mode_rte_float32,
            floats.shader_rounding_mode_rte_float64,
        ],
        floats.rounding_mode_independence,
    );
    let special = [
        floats.shader_signed_zero_inf_nan_preserve_float16,
        floats.shader_signed_zero_inf_nan_preserve_float32,
        floats.shader_signed_zero_inf_nan_preserve_float64,
    ];
    let float = |width: usize| FloatSupport {
        fused_fma: habits.fused_fma[width],
        exact_divide_sqrt: habits.exact_divide_sqrt[width],
        denormals: preserve[width] || habits.denormals[width],
        denorm_preserve_mode: preserve[width],
        special_values_mode: on(special[width]),
        round_to_even_mode: round[width],
    };

    let spirv_version = match vk::api_version_minor(features.version) {
        1 => (1, 3),
        2 => (1, 5),
        _ => (1, 6),
    };
    let Features { core, local_layout, atomics64, .. } = features;
    let explicit_local_layout = spirv_version >= (1, 4)
        && on(local_layout.workgroup_memory_explicit_layout)
        && on(local_layout.workgroup_memory_explicit_layout8_bit_access)
        && on(local_layout.workgroup_memory_explicit_layout16_bit_access);
    Target {
        spirv_version,
        device_addresses: on(features.addresses.buffer_device_address),
        int8: on(features.narrow.shader_int8),
        int16: on(core.shader_int16),
        int64: on(core.shader_int64),
        storage8: on(features.storage8.storage_buffer8_bit_access),
        storage16: on(features.storage16.storage_buffer16_bit_access),
        atomics64: explicit_local_layout
            && on(atomics64.shader_buffer_int64_atomics)
            && on(atomics64.shader_shared_int64_atomics),
        explicit_local_layout,
        images: on(core.shader_storage_image_write_without_format),
        read_write_images: on(core.shader_storage_image_read_without_format),
        half: on(features.narrow.shader_float16).then(|| float(0)),
        float: float(1),
        double: on(core.shader_float64).then(|| float(2)),
        push_constant_bytes: limits.max_push_constants_size,
        local_memory_bytes: limits.max_compute_shared_memory_size,
        max_group_size: limits.max_compute_work_group_invocations,
        quirks: habits.quirks,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lavapipe_is_told_apart_by_its_mesa_version() {
        let old = Habits::of(vk::DriverId::MESA_LLVMPIPE, "Mesa 22.3.6 (LLVM 15.0.6)");
        let new = Habits::of(vk::DriverId::MESA_LLVMPIPE, "Mesa 26.2.3 (LLVM 23.1.1)");
        assert!(old.quirks.loop_limit && !old.fused_fma[1] && old.denormals[2]);
        assert!(!new.quirks.loop_limit && new.fused_fma[1] && !new.denormals[2]);
    }

    #[test]
    fn an_unknown_driver_is_trusted_with_nothing() {
        assert_eq!(Habits::of(vk::DriverId::IMAGINATION_PROPRIETARY, ""), Habits::default());
    }
}
