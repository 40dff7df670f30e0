//! Turns a Vulkan device's features and limits into a [`Hardware`].

use crate::driver::{Arithmetic, Measured};
use crate::features::Features;
use crate::properties::Properties;
use ash::vk;
use tuff_abi::{
    DeviceKind, ExternalHandles, FloatBehavior, Hardware, Images, Quirks, SubGroups, Vendor,
};

fn on(flag: vk::Bool32) -> bool {
    flag != vk::FALSE
}

/// The external handles and the matrices are left empty: which ones work depends on the rest.
pub fn derive(
    features: &Features,
    properties: &Properties,
    measured: &Measured,
    quirks: &Quirks,
) -> Hardware {
    let Features {
        core,
        local_layout,
        atomics64,
        float_atomics,
        ..
    } = features;
    let limits = &properties.core.limits;
    let dot_product = &properties.dot_product;
    let spirv_version = match vk::api_version_minor(features.version) {
        1 => (1, 3),
        2 => (1, 5),
        _ => (1, 6),
    };
    let explicit_local_layout = spirv_version >= (1, 4)
        && on(local_layout.workgroup_memory_explicit_layout)
        && on(local_layout.workgroup_memory_explicit_layout8_bit_access)
        && on(local_layout.workgroup_memory_explicit_layout16_bit_access);
    let has_doubles = on(core.shader_float64) && on(core.shader_int64);
    let floats = floats(features, &properties.floats, measured);
    let half = on(features.narrow.shader_float16).then_some(floats.half);
    let double = has_doubles.then_some(floats.double);
    let mut widths = [half, Some(floats.float), double].into_iter().flatten();
    let has_atomics64 = on(core.shader_int64) && on(atomics64.shader_buffer_int64_atomics);
    Hardware {
        spirv_version,
        vendor: Vendor::with_id(properties.core.vendor_id),
        vendor_attributes: false,
        cpu: properties.kind() == DeviceKind::Cpu,
        device_addresses: on(features.addresses.buffer_device_address) && !quirks.broken_addresses,
        biased_addresses: false,
        int8: on(features.narrow.shader_int8),
        int16: on(core.shader_int16),
        int64: on(core.shader_int64),
        storage8: on(features.storage8.storage_buffer8_bit_access),
        storage16: on(features.storage16.storage_buffer16_bit_access),
        atomics64: has_atomics64,
        local_atomics64: has_atomics64
            && explicit_local_layout
            && on(atomics64.shader_shared_int64_atomics),
        explicit_local_layout,
        half,
        float: floats.float,
        double,
        float_controls2: on(features.float_controls2.shader_float_controls2)
            && widths.all(|width| width.special_values_mode)
            && !quirks.costly_float_modes,
        accurate_exp2: measured.accurate_exp2,
        sub_groups: sub_groups(features, properties, measured),
        matrix_products: Vec::new(),
        dot_product: on(features.dot_product.shader_integer_dot_product)
            && on(dot_product.integer_dot_product4x8_bit_packed_signed_accelerated)
            && on(dot_product.integer_dot_product4x8_bit_packed_unsigned_accelerated),
        atomic_float_add: on(float_atomics.shader_buffer_float32_atomic_add),
        atomic_double_add: on(float_atomics.shader_buffer_float64_atomic_add) && has_doubles,
        device_clock: on(features.clock.shader_device_clock),
        sub_group_clock: on(features.clock.shader_subgroup_clock),
        pci_bus_info: properties.has_pci_bus_info,
        external: ExternalHandles::default(),
        images: Images {
            formatless_writes: on(core.shader_storage_image_write_without_format),
            formatless_reads: on(core.shader_storage_image_read_without_format),
            filters_floats: true,
            max_side_2d: limits
                .max_image_dimension1_d
                .min(limits.max_image_dimension2_d),
            max_side_3d: limits.max_image_dimension3_d,
            max_layers: limits.max_image_array_layers,
            max_buffer_texels: limits.max_texel_buffer_elements,
            max_sampled: limits.max_per_stage_descriptor_sampled_images,
            max_storage: limits.max_per_stage_descriptor_storage_images,
            max_samplers: limits.max_per_stage_descriptor_samplers,
        },
        push_constant_bytes: limits.max_push_constants_size,
        local_memory_bytes: limits.max_compute_shared_memory_size,
        max_group_size: max_group_size(limits),
        max_group_sizes: limits.max_compute_work_group_size,
        max_group_counts: limits.max_compute_work_group_count,
        bound_buffers: limits.max_per_stage_descriptor_storage_buffers.min(64),
        buffer_range: limits.max_storage_buffer_range,
    }
}

fn max_group_size(limits: &vk::PhysicalDeviceLimits) -> u32 {
    let row = limits.max_compute_work_group_size[0];
    limits.max_compute_work_group_invocations.min(row)
}

struct ByWidth<T> {
    half: T,
    float: T,
    double: T,
}

impl ByWidth<bool> {
    /// Where the widths cannot be set apart, a mode is asked for only if all of them have it.
    fn tied(self, independence: vk::ShaderFloatControlsIndependence) -> Self {
        let outer = self.half && self.double;
        let all = outer && self.float;
        match independence {
            vk::ShaderFloatControlsIndependence::ALL => self,
            vk::ShaderFloatControlsIndependence::TYPE_32_ONLY => Self {
                half: outer,
                float: self.float,
                double: outer,
            },
            _ => Self {
                half: all,
                float: all,
                double: all,
            },
        }
    }
}

fn floats(
    features: &Features,
    controls: &vk::PhysicalDeviceFloatControlsProperties,
    measured: &Measured,
) -> ByWidth<FloatBehavior> {
    let preserve = ByWidth {
        half: on(controls.shader_denorm_preserve_float16),
        float: on(controls.shader_denorm_preserve_float32),
        double: on(controls.shader_denorm_preserve_float64),
    }
    .tied(controls.denorm_behavior_independence);
    let round = ByWidth {
        half: on(controls.shader_rounding_mode_rte_float16),
        float: on(controls.shader_rounding_mode_rte_float32),
        double: on(controls.shader_rounding_mode_rte_float64),
    }
    .tied(controls.rounding_mode_independence);
    let special = ByWidth {
        half: on(controls.shader_signed_zero_inf_nan_preserve_float16),
        float: on(controls.shader_signed_zero_inf_nan_preserve_float32),
        double: on(controls.shader_signed_zero_inf_nan_preserve_float64),
    };
    let fma = ByWidth {
        half: on(features.fma.shader_fma_float16),
        float: on(features.fma.shader_fma_float32),
        double: on(features.fma.shader_fma_float64),
    };
    let independence = controls.denorm_behavior_independence;
    let apart = ByWidth {
        half: independence == vk::ShaderFloatControlsIndependence::ALL,
        float: independence != vk::ShaderFloatControlsIndependence::NONE,
        double: independence == vk::ShaderFloatControlsIndependence::ALL,
    };
    let behavior = |arithmetic: Arithmetic, of_width: fn(&ByWidth<bool>) -> bool| FloatBehavior {
        fused_fma: arithmetic.fused_fma || of_width(&fma),
        fma_instruction: of_width(&fma),
        exact_divide_sqrt: arithmetic.exact_divide_sqrt,
        denormals: arithmetic.denormals || of_width(&preserve),
        denorm_preserve_mode: of_width(&preserve),
        own_denorm_mode: of_width(&apart),
        special_values_mode: of_width(&special),
        round_to_even_mode: of_width(&round),
    };
    ByWidth {
        half: behavior(measured.half, |modes| modes.half),
        float: behavior(measured.float, |modes| modes.float),
        double: behavior(measured.double, |modes| modes.double),
    }
}

fn sub_groups(
    features: &Features,
    properties: &Properties,
    measured: &Measured,
) -> Option<SubGroups> {
    use vk::SubgroupFeatureFlags as F;
    const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;
    let Properties {
        groups,
        group_sizes,
        ..
    } = properties;
    let needed = F::BASIC | F::VOTE | F::BALLOT | F::SHUFFLE | F::ARITHMETIC;
    let max_group_size = max_group_size(&properties.core.limits);
    if !(groups.supported_stages.contains(COMPUTE) && groups.supported_operations.contains(needed))
    {
        return None;
    }
    let vendor = Vendor::with_id(properties.core.vendor_id);
    let mut found = SubGroups {
        size: groups.subgroup_size,
        min_size: groups.subgroup_size,
        max_size: groups.subgroup_size,
        max_in_group: u32::MAX,
        clustered: groups.supported_operations.contains(F::CLUSTERED),
        int64: on(features.group_types.shader_subgroup_extended_types)
            && on(features.core.shader_int64),
        full: on(features.group_sizes.compute_full_subgroups),
        reconverge: on(features.reconvergence.shader_maximal_reconvergence),
        independent: measured.independent_sub_groups
            || matches!(vendor, Some(Vendor::Amd | Vendor::Arm | Vendor::Qualcomm)),
    };
    if group_sizes.min_subgroup_size == group_sizes.max_subgroup_size {
        return Some(found);
    }
    // A size that the driver may vary is of no use unless it can be fixed.
    let can_be_fixed = on(features.group_sizes.subgroup_size_control)
        && group_sizes.required_subgroup_size_stages.contains(COMPUTE);
    if !can_be_fixed {
        return None;
    }
    found.min_size = group_sizes.min_subgroup_size;
    found.max_size = group_sizes.max_subgroup_size;
    found.max_in_group = group_sizes.max_compute_workgroup_subgroups;
    let fills_a_group = |size: u32| size.saturating_mul(found.max_in_group) >= max_group_size;
    found.size = found
        .sizes()
        .find(|&size| size >= groups.subgroup_size && fills_a_group(size))?;
    Some(found)
}
