//! The one table that turns a Vulkan device's features and limits into a [`Target`].

use crate::features::Features;
use crate::habits::Habits;
use ash::vk;
use tuff_abi::{FloatSupport, SubGroups, Target};

/// Those that the device does not know stay zero.
#[derive(Default)]
pub struct Properties {
    pub floats: vk::PhysicalDeviceFloatControlsProperties<'static>,
    pub groups: vk::PhysicalDeviceSubgroupProperties<'static>,
    pub group_sizes: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    pub dot_product: vk::PhysicalDeviceShaderIntegerDotProductProperties<'static>,
}

fn on(flag: vk::Bool32) -> bool {
    flag != vk::FALSE
}

pub fn derive(
    features: &Features,
    limits: &vk::PhysicalDeviceLimits,
    properties: &Properties,
    habits: &Habits,
) -> Target {
    let Properties {
        floats,
        dot_product,
        ..
    } = properties;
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
    let Features {
        core,
        local_layout,
        atomics64,
        ..
    } = features;
    let explicit_local_layout = spirv_version >= (1, 4)
        && on(local_layout.workgroup_memory_explicit_layout)
        && on(local_layout.workgroup_memory_explicit_layout8_bit_access)
        && on(local_layout.workgroup_memory_explicit_layout16_bit_access);
    Target {
        spirv_version,
        device_addresses: on(features.addresses.buffer_device_address) && !habits.broken_addresses,
        int8: on(features.narrow.shader_int8),
        int16: on(core.shader_int16),
        int64: on(core.shader_int64),
        storage8: on(features.storage8.storage_buffer8_bit_access),
        storage16: on(features.storage16.storage_buffer16_bit_access),
        atomics64: explicit_local_layout
            && on(core.shader_int64)
            && on(atomics64.shader_buffer_int64_atomics)
            && on(atomics64.shader_shared_int64_atomics),
        explicit_local_layout,
        formatless_writes: on(core.shader_storage_image_write_without_format),
        formatless_reads: on(core.shader_storage_image_read_without_format),
        half: on(features.narrow.shader_float16).then(|| float(0)),
        float: float(1),
        double: (on(core.shader_float64) && on(core.shader_int64)).then(|| float(2)),
        push_constant_bytes: limits.max_push_constants_size,
        local_memory_bytes: limits.max_compute_shared_memory_size,
        private_memory_bytes: Target::PRIVATE_BYTES,
        max_group_size: limits.max_compute_work_group_invocations,
        bound_buffers: limits.max_per_stage_descriptor_storage_buffers.min(64),
        sub_groups: sub_groups(features, limits, properties, habits),
        dot_product: on(features.dot_product.shader_integer_dot_product)
            && on(dot_product.integer_dot_product4x8_bit_packed_signed_accelerated)
            && on(dot_product.integer_dot_product4x8_bit_packed_unsigned_accelerated),
        atomic_float_add: [
            on(features.float_atomics.shader_buffer_float32_atomic_add),
            on(features.float_atomics.shader_buffer_float64_atomic_add) && on(core.shader_float64),
        ],
        device_clock: on(features.clock.shader_device_clock),
        sub_group_clock: on(features.clock.shader_subgroup_clock),
        embedded: !meets_full_profile(limits),
        quirks: habits.quirks,
    }
}

fn sub_groups(
    features: &Features,
    limits: &vk::PhysicalDeviceLimits,
    properties: &Properties,
    habits: &Habits,
) -> Option<SubGroups> {
    use vk::SubgroupFeatureFlags as F;
    let (
        Properties {
            groups,
            group_sizes: control,
            ..
        },
        compute,
    ) = (properties, vk::ShaderStageFlags::COMPUTE);
    let (operations, most_items) = (
        groups.supported_operations,
        limits.max_compute_work_group_invocations,
    );
    let mut found = SubGroups {
        size: groups.subgroup_size,
        sizes: [groups.subgroup_size; 2],
        most_in_group: u32::MAX,
        clustered: operations.contains(F::CLUSTERED),
        int64: on(features.group_types.shader_subgroup_extended_types)
            && on(features.core.shader_int64),
        reconverge: on(features.reconvergence.shader_maximal_reconvergence),
        independent: habits.independent_sub_groups,
    };
    if control.min_subgroup_size != control.max_subgroup_size {
        // A size that the driver may vary is of no use unless it can be fixed.
        if !(on(features.group_sizes.subgroup_size_control)
            && control.required_subgroup_size_stages.contains(compute))
        {
            return None;
        }
        found.sizes = [control.min_subgroup_size, control.max_subgroup_size];
        found.most_in_group = control.max_compute_workgroup_subgroups;
        found.size = found.offered_sizes().find(|&size| {
            size >= found.size && size.saturating_mul(found.most_in_group) >= most_items
        })?;
    }
    let able = groups.supported_stages.contains(compute)
        && operations.contains(F::BASIC | F::VOTE | F::BALLOT | F::SHUFFLE | F::ARITHMETIC);
    (able && limits.max_compute_work_group_size[0] >= most_items).then_some(found)
}

fn meets_full_profile(limits: &vk::PhysicalDeviceLimits) -> bool {
    [
        (
            limits.max_compute_shared_memory_size,
            Target::FULL_PROFILE_LOCAL_BYTES,
        ),
        (
            limits
                .max_image_dimension1_d
                .min(limits.max_image_dimension2_d),
            16384,
        ),
        (limits.max_image_dimension3_d, 2048),
        (limits.max_image_array_layers, 2048),
        (limits.max_per_stage_descriptor_sampled_images, 128),
        (limits.max_per_stage_descriptor_storage_images, 64),
    ]
    .iter()
    .all(|(limit, least)| limit >= least)
}
