//! The answers of `clGetDeviceInfo`, by subject.

use super::{optional, vendors};
use crate::ffi::answer::{extension_names, named, versioned};
use crate::ffi::prelude::*;
use crate::objects::platform::{Platform, profile, version_text};
use tuff_abi::{BUFFER_ALIGNMENT, Extension, ExtensionKind, FloatBehavior, Version};
use tuff_core::settings::{self, Setting};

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
        vendors::attributes,
        absent,
    ]
    .iter()
    .find_map(|subject| subject(device, name))
}

fn chosen_or(setting: &Setting, own: &str) -> Answer {
    text(setting.value().unwrap_or(own.as_ref()).as_encoded_bytes())
}

fn identity(device: &rt::Device, name: cl_device_info) -> Option<Answer> {
    let caps = device.caps();
    Some(match name {
        CL_DEVICE_TYPE => ulong(device.reported_type()),
        CL_DEVICE_NAME => chosen_or(&settings::DEVICE_NAME, &caps.name),
        CL_DEVICE_VENDOR => chosen_or(&settings::DEVICE_VENDOR, &vendors::name(caps.vendor_id)),
        CL_DEVICE_VENDOR_ID => uint(caps.vendor_id),
        CL_DEVICE_PLATFORM => handle(Platform::handle()),
        CL_DEVICE_PROFILE => text(profile(device.declared().support.embedded_profile)),
        CL_DEVICE_VERSION => text(format!(
            "{} on {}",
            version_text(device.reported_version()),
            caps.driver
        )),
        CL_DEVICE_NUMERIC_VERSION => uint(device.reported_version().packed()),
        CL_DRIVER_VERSION => text(env!("CARGO_PKG_VERSION")),
        CL_DEVICE_AVAILABLE => flag(true),
        CL_DEVICE_EXTENSIONS => extension_names(device.extensions()),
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
        CL_DEVICE_MAX_CLOCK_FREQUENCY => uint(caps.figures().clock_mhz),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => uint(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => {
            list([device.declared().hardware.max_group_size; 3].map(|most| size(most.into())))
        }
        CL_DEVICE_MAX_WORK_GROUP_SIZE => size(device.declared().hardware.max_group_size.into()),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => size(caps.subgroup_size.into()),
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => {
            flag(true)
        }
        CL_DEVICE_MAX_PARAMETER_SIZE => size(rt::Device::MAX_PARAMETER_BYTES as u64),
        CL_DEVICE_PRINTF_BUFFER_SIZE => size(rt::Device::PRINTF_BYTES),
        CL_DEVICE_EXECUTION_CAPABILITIES => ulong(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => ulong(rt::QueueProperties::SUPPORTED),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => size((caps.timestamp_period.ceil() as u64).max(1)),
        _ => return None,
    })
}

fn arithmetic(device: &rt::Device, name: cl_device_info) -> Option<Answer> {
    let target = device.declared();
    let has_halves = target.supports(Extension::KhrFp16);
    let has_doubles = target.supports(Extension::KhrFp64);
    let config = |float: FloatBehavior| {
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
        // Of these queries, only the first two need the driver to be probed.
        CL_DEVICE_HALF_FP_CONFIG => {
            let half = device.target().hardware.half;
            ulong(half.filter(|_| has_halves).map_or(0, config))
        }
        CL_DEVICE_SINGLE_FP_CONFIG => ulong(config(device.target().hardware.float)),
        CL_DEVICE_DOUBLE_FP_CONFIG => ulong(if has_doubles { double } else { 0 }),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => uint(1),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            flag(has_doubles)
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            flag(has_halves)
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
        CL_DEVICE_GLOBAL_MEM_SIZE => ulong(device.global_memory_bytes()),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => ulong(caps.max_allocation),
        CL_DEVICE_HOST_UNIFIED_MEMORY => flag(caps.unified_memory),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => uint(8 * BUFFER_ALIGNMENT),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => uint(BUFFER_ALIGNMENT),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => uint(match caps.figures().cache_bytes {
            0 => CL_NONE,
            _ => CL_READ_WRITE_CACHE,
        }),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => uint(caps.figures().cache_line_bytes),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => ulong(caps.figures().cache_bytes),
        // Constant memory is global memory that is only read.
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => ulong(caps.max_allocation.min(64 << 20)),
        CL_DEVICE_MAX_CONSTANT_ARGS => uint(64),
        CL_DEVICE_LOCAL_MEM_TYPE => uint(if caps.kind == rt::DeviceKind::Cpu {
            CL_GLOBAL
        } else {
            CL_LOCAL
        }),
        CL_DEVICE_LOCAL_MEM_SIZE => ulong(device.declared().hardware.local_memory_bytes.into()),
        // 0 means each type's natural alignment.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => uint(0),
        _ => return None,
    })
}

fn images(device: &rt::Device, name: cl_device_info) -> Option<Answer> {
    let support = &device.declared().support;
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => flag(true),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => uint(support.max_read_images),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            uint(support.max_write_images)
        }
        CL_DEVICE_MAX_SAMPLERS => uint(support.max_samplers),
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
    let support = &device.declared().support;
    // The newest version that has all of the earlier ones.
    let whole = if support.has_c_2_0() && device.reported_version().major >= 2 {
        Version::new(2, 0)
    } else {
        Version::new(1, 2)
    };
    let mut atomics = CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
    for (feature, bit) in [
        (Extension::AtomicOrderAcqRel, CL_DEVICE_ATOMIC_ORDER_ACQ_REL),
        (Extension::AtomicOrderSeqCst, CL_DEVICE_ATOMIC_ORDER_SEQ_CST),
        (Extension::AtomicScopeDevice, CL_DEVICE_ATOMIC_SCOPE_DEVICE),
        (
            Extension::AtomicScopeAllDevices,
            CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES,
        ),
    ] {
        if support.has(feature) {
            atomics |= bit;
        }
    }
    Some(match name {
        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => flag(true),
        CL_DEVICE_OPENCL_C_VERSION => text(format!("OpenCL C {whole} Tuff")),
        CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => uint(whole.packed()),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            let all = [(1, 0), (1, 1), (1, 2), (2, 0), (3, 0), (3, 1)];
            let all = all.map(|(major, minor)| Version::new(major, minor));
            let is_supported = |version: &Version| {
                *version <= device.reported_version() && (version.major != 2 || support.has_c_2_0())
            };
            let supported = all.into_iter().filter(is_supported);
            list(supported.map(|version| named("OpenCL C", version)))
        }
        CL_DEVICE_OPENCL_C_FEATURES => versioned(support.of_kind(ExtensionKind::Feature)),
        CL_DEVICE_IL_VERSION => text(
            IL_MINORS
                .map(|minor| format!("SPIR-V_1.{minor}"))
                .collect::<Vec<_>>()
                .join(" "),
        ),
        CL_DEVICE_ILS_WITH_VERSION => {
            list(IL_MINORS.map(|minor| named("SPIR-V", Version::new(1, minor))))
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
