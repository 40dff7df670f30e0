//! The answers of `clGetDeviceInfo` about optional features and extensions.

use crate::ffi::prelude::*;
use crate::objects::handle_types;
use rt::SharedKind;
use std::collections::BTreeSet;
use std::sync::LazyLock;
use tuff_abi::{Extension, MatrixProduct, Version};

const PACKED_DOT_PRODUCT_ACCELERATION: cl_uint =
    CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR;
const INSTRUCTION_SETS: [&str; 2] = ["OpenCL.std", "OpenCL.DebugInfo.100"];
const SUB_GROUP_SIZES_INTEL: cl_uint = 0x4108;
const MATRIX_POINTER_ALIGNMENT: cl_uint = 0x107a;
const MATRIX_STRIDE_MULTIPLE: cl_uint = 0x107b;
const SINGLE_FP_ATOMIC_CAPABILITIES: cl_uint = 0x4231;
const DOUBLE_FP_ATOMIC_CAPABILITIES: cl_uint = 0x4232;
const HALF_FP_ATOMIC_CAPABILITIES: cl_uint = 0x4233;
const GLOBAL_FP_ATOMIC_ADD: u64 = 1 << 1;
const GLOBAL_FP_ATOMIC_MIN_MAX: u64 = 1 << 2;
const LOCAL_FP_ATOMIC_ADD: u64 = 1 << 17;
const LOCAL_FP_ATOMIC_MIN_MAX: u64 = 1 << 18;
/// In global and in local memory. Only halves have these as options.
const FP_ATOMIC_LOAD_STORE: u64 = 1 | 1 << 16;
const FP_ATOMICS: u64 =
    GLOBAL_FP_ATOMIC_ADD | GLOBAL_FP_ATOMIC_MIN_MAX | LOCAL_FP_ATOMIC_ADD | LOCAL_FP_ATOMIC_MIN_MAX;

pub(super) fn kernels(device: &rt::Device, name: cl_device_info) -> Option<Answer> {
    let target = device.declared();
    let groups = target.hardware.sub_groups;
    // Their size is probed, which only two queries need.
    let sized_groups = || device.target().hardware.sub_groups;
    let queues = u32::from(target.supports(Extension::DeviceEnqueue));
    let has = |feature| u64::from(target.supports(feature));
    Some(match name {
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT | CL_DEVICE_PIPE_SUPPORT => flag(true),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE => size(1 << 20),
        CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            size(device.caps().max_allocation.min(256 << 20))
        }
        CL_DEVICE_MAX_PIPE_ARGS | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => uint(16),
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => uint(rt::Device::MAX_PACKET_BYTES),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            flag(target.supports(Extension::WorkGroupCollectives))
        }
        CL_DEVICE_MAX_NUM_SUB_GROUPS => uint(sized_groups().map_or(0, |groups| {
            let parts = groups.min_size / groups.offered_sizes().next().unwrap_or(groups.min_size);
            let whole = target.hardware.max_group_size.div_ceil(groups.min_size);
            whole.min(groups.max_in_group) * parts
        })),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => {
            flag(groups.is_some_and(|groups| groups.independent))
        }
        SUB_GROUP_SIZES_INTEL => list(
            sized_groups()?
                .offered_sizes()
                .map(|lanes| size(lanes.into())),
        ),
        MATRIX_POINTER_ALIGNMENT | MATRIX_STRIDE_MULTIPLE
            if target.supports(Extension::KhrCooperativeMatrix) =>
        {
            uint(MatrixProduct::ALIGNMENT)
        }
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => ulong(
            u64::from(queues) * (CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT),
        ),
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => {
            ulong(u64::from(queues) * rt::QueueProperties::SUPPORTED)
        }
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE => uint(queues * rt::Device::DEFAULT_QUEUE_BYTES),
        CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => uint(queues * rt::Device::MAX_QUEUE_BYTES),
        CL_DEVICE_MAX_ON_DEVICE_QUEUES => uint(queues * 16),
        CL_DEVICE_MAX_ON_DEVICE_EVENTS => uint(queues * 16384),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR => ulong(
            CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR
                | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR,
        ),
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR
        | PACKED_DOT_PRODUCT_ACCELERATION => {
            // Signed and unsigned, then mixed, then all three with saturation.
            let plain = target.hardware.dot_product;
            list([plain, plain, false, false, false, false].map(flag))
        }
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR => ulong(
            (has(Extension::ClockScopeDevice) * CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR)
                | (has(Extension::ClockScopeWorkGroup)
                    * CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR)
                | (has(Extension::ClockScopeSubGroup) * CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR),
        ),
        SINGLE_FP_ATOMIC_CAPABILITIES => ulong(FP_ATOMICS),
        DOUBLE_FP_ATOMIC_CAPABILITIES => ulong(has(Extension::Fp64GlobalAtomicAdd) * FP_ATOMICS),
        HALF_FP_ATOMIC_CAPABILITIES => {
            ulong(has(Extension::Fp16GlobalAtomicAdd) * (FP_ATOMICS | FP_ATOMIC_LOAD_STORE))
        }
        CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT => {
            rt::settings::clang().map(|_| uint(Version::new(1, 0).packed()))?
        }
        _ => return None,
    })
}

pub(super) fn spirv(device: &rt::Device, name: cl_device_info) -> Option<Answer> {
    // These answers point to their strings.
    static NAMES: LazyLock<BTreeSet<String>> = LazyLock::new(|| {
        let extensions = rt::devices()
            .iter()
            .flat_map(|device| device.declared().support.il_extensions());
        extensions
            .chain(INSTRUCTION_SETS)
            .map(|name| format!("{name}\0"))
            .collect()
    });
    let pointers = |names: &[&str]| {
        list(
            names
                .iter()
                .filter_map(|name| NAMES.get(&format!("{name}\0")))
                .map(|name| size(name.as_ptr() as u64)),
        )
    };
    Some(match name {
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR => pointers(&INSTRUCTION_SETS),
        CL_DEVICE_SPIRV_EXTENSIONS_KHR => pointers(&device.declared().support.il_extensions()),
        CL_DEVICE_SPIRV_CAPABILITIES_KHR => list(
            device
                .declared()
                .support
                .il_capabilities()
                .into_iter()
                .map(|capability| uint(capability as u32)),
        ),
        _ => return None,
    })
}

/// What `cl_intel_unified_shared_memory` tells of a kind of allocation. It is 0 unless the kind has `required`.
fn unified_capabilities(device: &rt::Device, kind: SharedKind, required: u64) -> Answer {
    let names = [
        (
            CL_SVM_CAPABILITY_DEVICE_READ_KHR,
            CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL,
        ),
        (
            CL_SVM_CAPABILITY_DEVICE_ATOMIC_ACCESS_KHR,
            CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL,
        ),
        (
            CL_SVM_CAPABILITY_CONCURRENT_ACCESS_KHR,
            CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL,
        ),
        (
            CL_SVM_CAPABILITY_CONCURRENT_ATOMIC_ACCESS_KHR,
            CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL,
        ),
    ];
    let offered = device.shared_capabilities(kind);
    let present = (names.iter()).filter(|(own, _)| offered & (own | required) == own | required);
    ulong(present.fold(0, |all, (_, bit)| all | bit))
}

pub(super) fn host(device: &rt::Device, name: cl_device_info) -> Option<Answer> {
    let alone = std::slice::from_ref(device);
    Some(match name {
        CL_DEVICE_SVM_CAPABILITIES => ulong(device.svm_capabilities()),
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL => unified_capabilities(device, SharedKind::Host, 0),
        CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL => {
            unified_capabilities(device, SharedKind::Device, 0)
        }
        CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => {
            unified_capabilities(device, SharedKind::Migratable, 0)
        }
        CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => unified_capabilities(
            device,
            SharedKind::Migratable,
            CL_SVM_CAPABILITY_CONTEXT_ACCESS_KHR,
        ),
        CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => ulong(0),
        CL_DEVICE_SVM_TYPE_CAPABILITIES_KHR => {
            let kinds = SharedKind::of_platform().into_iter();
            list(kinds.map(|kind| ulong(device.svm_type(kind))))
        }
        CL_DEVICE_PCI_BUS_INFO_KHR => list(device.caps().pci_address?.map(uint)),
        CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => ulong(
            CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
                | CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR
                | (u64::from(device.declared().supports(Extension::DeviceEnqueue))
                    * CL_COMMAND_BUFFER_CAPABILITY_DEVICE_SIDE_ENQUEUE_KHR),
        ),
        CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => {
            ulong(rt::QueueProperties::SUPPORTED)
        }
        CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => ulong(0),
        CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => ulong(rt::DispatchProperties::ALL_FIELDS),
        CL_DEVICE_SEMAPHORE_TYPES_KHR => uint(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR
        | CL_DEVICE_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR => handle_types::of_semaphores(alone),
        CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR => handle_types::of_memory(alone, false),
        CL_DEVICE_EXTERNAL_MEMORY_IMPORT_ASSUME_LINEAR_IMAGES_HANDLE_TYPES_KHR => {
            handle_types::of_memory(alone, true)
        }
        _ => return None,
    })
}
