//! What Vulkan reports of a physical device, apart from its features.

use crate::features::Features;
use ash::{amd, arm, ext, khr, nv, vk};
use std::ffi::CStr;
use tuff_abi::DeviceKind;

/// A structure that the device does not know keeps its default, which is zero unless noted.
#[derive(Default)]
pub struct Properties {
    pub core: vk::PhysicalDeviceProperties,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    pub queue_families: Vec<vk::QueueFamilyProperties>,
    pub ids: vk::PhysicalDeviceIDProperties<'static>,
    pub driver: vk::PhysicalDeviceDriverProperties<'static>,
    pub floats: vk::PhysicalDeviceFloatControlsProperties<'static>,
    pub groups: vk::PhysicalDeviceSubgroupProperties<'static>,
    pub group_sizes: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    pub dot_product: vk::PhysicalDeviceShaderIntegerDotProductProperties<'static>,
    pub allocations: vk::PhysicalDeviceMaintenance3Properties<'static>,
    /// Its limit is `u64::MAX` if it is not known.
    pub buffers: vk::PhysicalDeviceMaintenance4Properties<'static>,
    pub placed_maps: vk::PhysicalDeviceMapMemoryPlacedPropertiesEXT<'static>,
    pub host_import: vk::PhysicalDeviceExternalMemoryHostPropertiesEXT<'static>,
    pub has_pci_bus_info: bool,
    pub pci: vk::PhysicalDevicePCIBusInfoPropertiesEXT<'static>,
    drm: vk::PhysicalDeviceDrmPropertiesEXT<'static>,
    nvidia: vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV<'static>,
    pub amd_cores: vk::PhysicalDeviceShaderCorePropertiesAMD<'static>,
    amd: vk::PhysicalDeviceShaderCoreProperties2AMD<'static>,
    arm: vk::PhysicalDeviceShaderCoreBuiltinsPropertiesARM<'static>,
}

impl Properties {
    /// Nothing follows the structures' `p_next` once this has returned.
    pub fn query(
        instance: &ash::Instance,
        device: vk::PhysicalDevice,
        features: &Features,
    ) -> Option<Self> {
        // SAFETY: `device` belongs to `instance`.
        let extensions = unsafe { instance.enumerate_device_extension_properties(device) }.ok()?;
        // An extension that only reports something need not be enabled.
        let knows = |name: &CStr| {
            let is_named = |extension: &vk::ExtensionProperties| {
                extension.extension_name_as_c_str() == Ok(name)
            };
            extensions.iter().any(is_named)
        };
        let mut all = Self {
            // SAFETY: as above.
            memory: unsafe { instance.get_physical_device_memory_properties(device) },
            // SAFETY: as above.
            queue_families: unsafe { instance.get_physical_device_queue_family_properties(device) },
            has_pci_bus_info: knows(ext::pci_bus_info::NAME),
            ..Self::default()
        };
        all.buffers.max_buffer_size = u64::MAX;
        let mut chain = vk::PhysicalDeviceProperties2::default();
        macro_rules! link {
            ($($part:ident if $known:expr;)*) => {$(if $known { chain = chain.push_next(&mut all.$part); })*};
        }
        link! {
            ids if true;
            groups if true;
            allocations if true;
            driver if features.has(khr::driver_properties::NAME);
            floats if features.has(khr::shader_float_controls::NAME);
            group_sizes if features.has(ext::subgroup_size_control::NAME);
            dot_product if features.has(khr::shader_integer_dot_product::NAME);
            buffers if features.has(khr::maintenance4::NAME);
            placed_maps if features.placed_maps.memory_map_placed != vk::FALSE;
            host_import if features.has(ext::external_memory_host::NAME);
            pci if all.has_pci_bus_info;
            drm if knows(ext::physical_device_drm::NAME);
            nvidia if knows(nv::shader_sm_builtins::NAME);
            amd_cores if knows(amd::shader_core_properties::NAME);
            amd if knows(amd::shader_core_properties2::NAME);
            arm if knows(arm::shader_core_builtins::NAME);
        }
        // SAFETY: the chain holds only structures that the device knows.
        unsafe { instance.get_physical_device_properties2(device, &mut chain) };
        all.core = chain.properties;
        Some(all)
    }

    pub fn kind(&self) -> DeviceKind {
        match self.core.device_type {
            vk::PhysicalDeviceType::DISCRETE_GPU => DeviceKind::Discrete,
            vk::PhysicalDeviceType::INTEGRATED_GPU => DeviceKind::Integrated,
            vk::PhysicalDeviceType::CPU => DeviceKind::Cpu,
            _ => DeviceKind::Other,
        }
    }

    /// Only vendors' own extensions tell.
    pub fn compute_units(&self) -> Option<u32> {
        let counts = [
            self.nvidia.shader_sm_count,
            self.amd.active_compute_unit_count,
            self.arm.shader_core_count,
        ];
        counts.into_iter().find(|&count| count != 0)
    }

    pub fn drm_nodes(&self) -> Option<DrmNodes> {
        let drm = &self.drm;
        (drm.has_render != vk::FALSE).then_some(DrmNodes {
            primary: [drm.primary_major, drm.primary_minor],
            render: [drm.render_major, drm.render_minor],
        })
    }
}

/// The major and minor numbers of the kernel driver's device files.
#[derive(Clone, Copy, Debug)]
pub struct DrmNodes {
    /// Zeros if there is none.
    pub primary: [i64; 2],
    pub render: [i64; 2],
}
