//! The features and extensions that a device is opened with: those of ours that it has.

use crate::error::Result;
use crate::structures;
use ash::{ext, khr, vk};
use std::ffi::CStr;
use tuff_abi::{FloatBehavior, Hardware};

const CORE_1_2: u32 = vk::API_VERSION_1_2;
const CORE_1_3: u32 = vk::API_VERSION_1_3;
const NOT_CORE: u32 = u32::MAX;

/// Each row is an extension that we use, the Vulkan version that made it core, and the field for its
/// structure of features if it has one.
macro_rules! extensions {
    ($($name:expr, $core:ident $(, $field:ident: $structure:ident)?;)*) => {
        const EXTENSIONS: &[(&CStr, u32)] = &[$(($name, $core)),*];

        #[derive(Clone, Default)]
        pub(crate) struct Features {
            /// The lower of the instance's and the device's versions.
            pub version: u32,
            /// Those that must be asked for by name.
            pub extensions: Vec<&'static CStr>,
            pub core: vk::PhysicalDeviceFeatures,
            pub storage16: vk::PhysicalDevice16BitStorageFeatures<'static>,
            $($(pub $field: structures::$structure<'static>,)?)*
        }

        impl Features {
            /// Links the structures that the device knows. Each may still point into an earlier chain.
            pub fn chain(&mut self) -> vk::PhysicalDeviceFeatures2<'_> {
                let known = self.clone();
                self.storage16.p_next = std::ptr::null_mut();
                let mut chain = vk::PhysicalDeviceFeatures2::default()
                    .features(self.core)
                    .push_next(&mut self.storage16);
                $($(if known.has($name) {
                    self.$field.p_next = std::ptr::null_mut();
                    chain = chain.push_next(&mut self.$field);
                })?)*
                chain
            }
        }
    };
}

extensions! {
    khr::_8bit_storage::NAME, CORE_1_2, storage8: PhysicalDevice8BitStorageFeatures;
    khr::buffer_device_address::NAME, CORE_1_2, addresses: PhysicalDeviceBufferDeviceAddressFeatures;
    khr::driver_properties::NAME, CORE_1_2;
    khr::shader_atomic_int64::NAME, CORE_1_2, atomics64: PhysicalDeviceShaderAtomicInt64Features;
    khr::shader_float16_int8::NAME, CORE_1_2, narrow: PhysicalDeviceShaderFloat16Int8Features;
    khr::shader_float_controls::NAME, CORE_1_2;
    ext::scalar_block_layout::NAME, CORE_1_2, scalar_layout: PhysicalDeviceScalarBlockLayoutFeatures;
    khr::shader_subgroup_extended_types::NAME, CORE_1_2,
        group_types: PhysicalDeviceShaderSubgroupExtendedTypesFeatures;
    khr::timeline_semaphore::NAME, CORE_1_2, timelines: PhysicalDeviceTimelineSemaphoreFeatures;
    khr::vulkan_memory_model::NAME, CORE_1_2, memory_model: PhysicalDeviceVulkanMemoryModelFeatures;
    ext::subgroup_size_control::NAME, CORE_1_3, group_sizes: PhysicalDeviceSubgroupSizeControlFeatures;
    khr::shader_integer_dot_product::NAME, CORE_1_3, dot_product: PhysicalDeviceShaderIntegerDotProductFeatures;
    khr::maintenance4::NAME, CORE_1_3, maintenance4: PhysicalDeviceMaintenance4Features;
    khr::workgroup_memory_explicit_layout::NAME, NOT_CORE,
        local_layout: PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR;
    ext::calibrated_timestamps::NAME, NOT_CORE;
    ext::external_memory_host::NAME, NOT_CORE;
    khr::shader_maximal_reconvergence::NAME, NOT_CORE,
        reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR;
    ext::shader_atomic_float::NAME, NOT_CORE, float_atomics: PhysicalDeviceShaderAtomicFloatFeaturesEXT;
    khr::shader_clock::NAME, NOT_CORE, clock: PhysicalDeviceShaderClockFeaturesKHR;
    khr::shader_float_controls2::NAME, NOT_CORE, float_controls2: PhysicalDeviceShaderFloatControls2FeaturesKHR;
    structures::KHR_SHADER_FMA, NOT_CORE, fma: PhysicalDeviceShaderFmaFeaturesKHR;
    khr::cooperative_matrix::NAME, NOT_CORE, matrices: PhysicalDeviceCooperativeMatrixFeaturesKHR;
    khr::map_memory2::NAME, NOT_CORE;
    ext::map_memory_placed::NAME, NOT_CORE, placed_maps: PhysicalDeviceMapMemoryPlacedFeaturesEXT;
    khr::external_memory_fd::NAME, NOT_CORE;
    ext::external_memory_dma_buf::NAME, NOT_CORE;
    ext::queue_family_foreign::NAME, NOT_CORE;
    khr::external_semaphore_fd::NAME, NOT_CORE;
    // A device that has this must be opened with it.
    khr::portability_subset::NAME, NOT_CORE, portability: PhysicalDevicePortabilitySubsetFeaturesKHR;
}

impl Features {
    /// `None` for a device older than Vulkan 1.1.
    pub fn query(
        instance: &ash::Instance,
        device: vk::PhysicalDevice,
        version: u32,
    ) -> Result<Option<Self>> {
        // SAFETY: `device` belongs to `instance`.
        let version =
            version.min(unsafe { instance.get_physical_device_properties(device) }.api_version);
        if version < vk::API_VERSION_1_1 {
            return Ok(None);
        }
        // SAFETY: as above.
        let offered = unsafe { instance.enumerate_device_extension_properties(device) }?;
        let extensions = EXTENSIONS
            .iter()
            .filter(|&&(name, core)| {
                version < core
                    && offered
                        .iter()
                        .any(|offer| offer.extension_name_as_c_str() == Ok(name))
            })
            .map(|&(name, _)| name)
            .collect();

        let mut features = Features {
            version,
            extensions,
            ..Default::default()
        };
        let mut chain = features.chain();
        // SAFETY: the chain holds only structures that the device knows.
        unsafe { instance.get_physical_device_features2(device, &mut chain) };
        let core = chain.features;
        // Only what we use: robust buffer access, above all, costs time.
        features.core = vk::PhysicalDeviceFeatures {
            sparse_binding: core.sparse_binding,
            shader_int16: core.shader_int16,
            shader_int64: core.shader_int64,
            shader_float64: core.shader_float64,
            shader_storage_image_extended_formats: core.shader_storage_image_extended_formats,
            shader_storage_image_read_without_format: core.shader_storage_image_read_without_format,
            shader_storage_image_write_without_format: core
                .shader_storage_image_write_without_format,
            ..Default::default()
        };
        features.addresses.buffer_device_address_capture_replay = vk::FALSE;
        features.addresses.buffer_device_address_multi_device = vk::FALSE;
        Ok(Some(features))
    }

    /// Turns off what `hardware` does not have, so that the validation layer catches any use.
    pub fn keep_only(&mut self, hardware: &Hardware) {
        let core = &mut self.core;
        let has_fma =
            |width: Option<FloatBehavior>| width.is_some_and(|width| width.fma_instruction);
        for (feature, kept) in [
            (&mut core.shader_int16, hardware.int16),
            (&mut core.shader_int64, hardware.int64),
            (&mut core.shader_float64, hardware.double.is_some()),
            (
                &mut core.shader_storage_image_read_without_format,
                hardware.images.formatless_reads,
            ),
            (
                &mut core.shader_storage_image_write_without_format,
                hardware.images.formatless_writes,
            ),
            (&mut self.narrow.shader_int8, hardware.int8),
            (&mut self.narrow.shader_float16, hardware.half.is_some()),
            (
                &mut self.addresses.buffer_device_address,
                hardware.device_addresses,
            ),
            (
                &mut self.group_types.shader_subgroup_extended_types,
                hardware.sub_groups.is_some_and(|groups| groups.int64),
            ),
            (
                &mut self.reconvergence.shader_maximal_reconvergence,
                hardware.sub_groups.is_some_and(|groups| groups.reconverge),
            ),
            (
                &mut self.dot_product.shader_integer_dot_product,
                hardware.dot_product,
            ),
            (&mut self.fma.shader_fma_float16, has_fma(hardware.half)),
            (
                &mut self.fma.shader_fma_float32,
                hardware.float.fma_instruction,
            ),
            (&mut self.fma.shader_fma_float64, has_fma(hardware.double)),
            (
                &mut self.float_controls2.shader_float_controls2,
                hardware.float_controls2,
            ),
            (
                &mut self.atomics64.shader_buffer_int64_atomics,
                hardware.atomics64,
            ),
            (
                &mut self.atomics64.shader_shared_int64_atomics,
                hardware.local_atomics64,
            ),
            (&mut self.clock.shader_device_clock, hardware.device_clock),
            (
                &mut self.clock.shader_subgroup_clock,
                hardware.sub_group_clock,
            ),
        ] {
            *feature = kept.into();
        }
        self.storage8 = vk::PhysicalDevice8BitStorageFeatures::default()
            .storage_buffer8_bit_access(hardware.storage8);
        self.storage16 = vk::PhysicalDevice16BitStorageFeatures::default()
            .storage_buffer16_bit_access(hardware.storage16);
        self.float_atomics = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT::default()
            .shader_buffer_float32_atomic_add(hardware.atomic_float_add)
            .shader_buffer_float64_atomic_add(hardware.atomic_double_add);
        let has_matrices = !hardware.matrix_products.is_empty();
        self.matrices = vk::PhysicalDeviceCooperativeMatrixFeaturesKHR::default()
            .cooperative_matrix(has_matrices);
        self.memory_model = vk::PhysicalDeviceVulkanMemoryModelFeatures::default()
            .vulkan_memory_model(has_matrices)
            .vulkan_memory_model_device_scope(has_matrices);
        if !hardware.explicit_local_layout {
            self.local_layout = Default::default();
        }
    }

    /// Whether one of [`EXTENSIONS`] is there, as an extension or in the core.
    pub fn has(&self, name: &CStr) -> bool {
        self.extensions.contains(&name)
            || EXTENSIONS
                .iter()
                .any(|&(n, core)| n == name && self.version >= core)
    }
}
