//! The answers of `clGetDeviceInfo`, by subject.

use super::optional;
use crate::answer::{named, version};
use crate::extension::versioned;
use crate::platform::{Platform, profile, versions};
use crate::prelude::*;
use tuff_abi::{BUFFER_ALIGNMENT, FloatSupport};

/// The minor versions of SPIR-V 1 that programs may be made from.
const IL_MINORS: std::ops::RangeInclusive<u32> = 0..=6;

pub(super) fn answer(device: &rt::Device, name: cl_device_info) -> Option<Answer> {
    [
        identity,
        execution,
        arithmetic,
        memory,
        images,
        language,
        optional::kernels,
        optional::spirv,
        optional::host,
        absent,
    ]
    .iter()
    .find_map(|subject| subject(device, name))
}

/// Programs take a vendor's own string as a promise of its dialect, such as inline PTX, so ours differs.
fn vendor(id: u32) -> String {
    let maker = match id {
        0x1002 => "AMD",
        0x1010 => "Imagination",
        0x106b => "Apple",
        0x10de => "NVIDIA",
        0x13b5 => "Arm",
        0x14e4 => "Broadcom",
        0x1ae0 => "Google",
        0x5143 => "Qualcomm",
        0x8086 => "Intel",
        0x10005 => "Mesa",
        _ => return format!("Vulkan ({id:#x})"),
    };
    format!("Vulkan ({maker})")
}

fn identity(device: &rt::Device, name: cl_device_info) -> Option<Answer> {
    let caps = device.caps();
    Some(match name {
        CL_DEVICE_TYPE => ulong(Device::type_of(device)),
        CL_DEVICE_NAME => text(&caps.name),
        CL_DEVICE_VENDOR => text(vendor(caps.vendor_id)),
        CL_DEVICE_VENDOR_ID => uint(caps.vendor_id),
        CL_DEVICE_PLATFORM => handle(Platform::handle()),
        CL_DEVICE_PROFILE => text(profile(caps.target.embedded)),
        CL_DEVICE_VERSION => text(format!(
            "{} on {}",
            versions(caps.target.version()).0,
            caps.driver
        )),
        CL_DEVICE_NUMERIC_VERSION => uint(versions(caps.target.version()).1),
        CL_DRIVER_VERSION => text(env!("CARGO_PKG_VERSION")),
        CL_DEVICE_AVAILABLE => flag(true),
        CL_DEVICE_EXTENSIONS => text(device.extensions().join(" ")),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => versioned(device.extensions()),
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => text("v0000-01-01-00"),
        CL_DEVICE_UUID_KHR => Answer::bytes(&caps.uuid),
        CL_DRIVER_UUID_KHR => Answer::bytes(&caps.driver_uuid),
        CL_DEVICE_LUID_VALID_KHR => flag(false),
        CL_DEVICE_LUID_KHR => Answer::bytes(&[0; 8]),
        CL_DEVICE_NODE_MASK_KHR => uint(0),
        CL_DEVICE_REFERENCE_COUNT => uint(1),
        _ => return None,
    })
}

fn execution(device: &rt::Device, name: cl_device_info) -> Option<Answer> {
    let caps = device.caps();
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => uint(device.compute_units()),
        // Vulkan does not tell.
        CL_DEVICE_MAX_CLOCK_FREQUENCY => uint(0),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => uint(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => {
            list(device.max_group_sizes().map(|most| size(most.into())))
        }
        CL_DEVICE_MAX_WORK_GROUP_SIZE => size(caps.target.max_group_size.into()),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => size(caps.subgroup_size.into()),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => {
            flag(true)
        }
        CL_DEVICE_MAX_PARAMETER_SIZE => size(rt::Device::MAX_PARAMETER_BYTES as u64),
        CL_DEVICE_PRINTF_BUFFER_SIZE => size(rt::Device::PRINTF_BYTES),
        CL_DEVICE_EXECUTION_CAPABILITIES => ulong(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => ulong(rt::QueueProperties::SUPPORTED),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => {
            size((caps.limits.timestamp_period.ceil() as u64).max(1))
        }
        _ => return None,
    })
}

fn arithmetic(device: &rt::Device, name: cl_device_info) -> Option<Answer> {
    let target = device.target();
    let config = |float: FloatSupport| {
        CL_FP_ROUND_TO_NEAREST
            | CL_FP_INF_NAN
            | (u64::from(float.denormals) * CL_FP_DENORM)
            | (u64::from(float.fused_fma) * CL_FP_FMA)
    };
    // OpenCL leaves doubles no choice in these.
    let double = CL_FP_FMA
        | CL_FP_ROUND_TO_NEAREST
        | CL_FP_ROUND_TO_ZERO
        | CL_FP_ROUND_TO_INF
        | CL_FP_INF_NAN
        | CL_FP_DENORM;
    Some(match name {
        CL_DEVICE_HALF_FP_CONFIG => ulong(target.half.map_or(0, config)),
        CL_DEVICE_SINGLE_FP_CONFIG => ulong(config(target.float)),
        CL_DEVICE_DOUBLE_FP_CONFIG => ulong(target.double.map_or(0, |_| double)),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => uint(1),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            flag(target.double.is_some())
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            flag(target.half.is_some())
        }
        _ => return None,
    })
}

fn memory(device: &rt::Device, name: cl_device_info) -> Option<Answer> {
    let caps = device.caps();
    Some(match name {
        CL_DEVICE_ADDRESS_BITS => uint(64),
        CL_DEVICE_ENDIAN_LITTLE => flag(true),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => flag(false),
        CL_DEVICE_GLOBAL_MEM_SIZE => ulong(caps.memory_bytes),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => ulong(caps.max_allocation),
        CL_DEVICE_HOST_UNIFIED_MEMORY => flag(caps.unified_memory),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => uint(8 * BUFFER_ALIGNMENT),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => uint(BUFFER_ALIGNMENT),
        // Vulkan describes no caches.
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => uint(CL_NONE),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => uint(0),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => ulong(0),
        // Constant memory is global memory that is only read.
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => ulong(caps.max_allocation.min(64 << 20)),
        CL_DEVICE_MAX_CONSTANT_ARGS => uint(64),
        CL_DEVICE_LOCAL_MEM_TYPE => uint(if caps.kind == rt::DeviceKind::Cpu {
            CL_GLOBAL
        } else {
            CL_LOCAL
        }),
        CL_DEVICE_LOCAL_MEM_SIZE => ulong(caps.target.local_memory_bytes.into()),
        // 0 means each type's natural alignment.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => uint(0),
        _ => return None,
    })
}

fn images(device: &rt::Device, name: cl_device_info) -> Option<Answer> {
    let limits = &device.caps().limits;
    let storage = limits.max_per_stage_descriptor_storage_images.min(64);
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => flag(true),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => {
            uint(limits.max_per_stage_descriptor_sampled_images.min(128))
        }
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => uint(storage),
        CL_DEVICE_MAX_SAMPLERS => uint(limits.max_per_stage_descriptor_samplers.min(32)),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => size(device.max_image_2d()),
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH => size(device.max_image_3d()),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => size(device.max_image_buffer()),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => size(device.max_image_layers()),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => uint(1),
        _ => return None,
    })
}

fn language(device: &rt::Device, name: cl_device_info) -> Option<Answer> {
    let target = device.target();
    // The newest version that has all of the earlier ones.
    let (features, whole) = (
        target.language_features(),
        if target.has_c_2_0() { (2, 0) } else { (1, 2) },
    );
    let atomics = [
        (
            "__opencl_c_atomic_order_acq_rel",
            CL_DEVICE_ATOMIC_ORDER_ACQ_REL,
        ),
        (
            "__opencl_c_atomic_order_seq_cst",
            CL_DEVICE_ATOMIC_ORDER_SEQ_CST,
        ),
        (
            "__opencl_c_atomic_scope_device",
            CL_DEVICE_ATOMIC_SCOPE_DEVICE,
        ),
        (
            "__opencl_c_atomic_scope_all_devices",
            CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES,
        ),
    ];
    let atomics = (atomics
        .iter()
        .filter(|(feature, _)| features.contains(feature)))
    .fold(
        CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP,
        |all, (_, bit)| all | bit,
    );
    Some(match name {
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => flag(true),
        CL_DEVICE_OPENCL_C_VERSION => text(format!("OpenCL C {}.{} Tuff", whole.0, whole.1)),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => uint(version(whole.0, whole.1)),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            let all = [
                (1, 0, true),
                (1, 1, true),
                (1, 2, true),
                (2, 0, target.has_c_2_0()),
                (3, 0, true),
                (3, 1, target.version() >= 310),
            ];
            list(
                all.into_iter()
                    .filter(|row| row.2)
                    .map(|(major, minor, _)| named("OpenCL C", version(major, minor))),
            )
        }
        CL_DEVICE_OPENCL_C_FEATURES => {
            list(features.iter().map(|feature| named(feature, version(3, 0))))
        }
        CL_DEVICE_IL_VERSION => text(
            IL_MINORS
                .map(|minor| format!("SPIR-V_1.{minor}"))
                .collect::<Vec<_>>()
                .join(" "),
        ),
        CL_DEVICE_ILS_WITH_VERSION => {
            list(IL_MINORS.map(|minor| named("SPIR-V", version(1, minor))))
        }
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => ulong(atomics),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            ulong(atomics | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM)
        }
        _ => return None,
    })
}

/// What a device without an optional feature must say of it.
fn absent(_: &rt::Device, name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_BUILT_IN_KERNELS => text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION | CL_DEVICE_PARTITION_TYPE => list([]),
        CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARTITION_PROPERTIES => size(0),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => ulong(0),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => uint(0),
        _ => return None,
    })
}
