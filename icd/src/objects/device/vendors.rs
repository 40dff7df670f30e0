//! The vendor's name, and the answers to `cl_amd_`, `cl_intel_` and `cl_nv_device_attribute_query`.

use crate::ffi::prelude::*;
use rt::Chip;
use tuff_abi::Version;

/// Programs find their tuning by the exact words of the vendor's own driver, and its compiler by the platform's name.
pub(super) fn name(id: u32) -> String {
    let name = match id {
        0x1002 => "Advanced Micro Devices, Inc.",
        0x1010 => "Imagination Technologies",
        0x106b => "Apple",
        0x10de => "NVIDIA Corporation",
        0x13b5 => "ARM",
        0x14e4 => "Broadcom",
        0x5143 => "QUALCOMM",
        // Not its driver's words: those stand for `cl_intel_subgroups` and for the faults of Intel's compiler.
        0x8086 => "Intel Corporation",
        // These two make software, and have OpenCL drivers of their own that programs treat apart.
        0x1ae0 => "Vulkan (Google)",
        0x10005 => "Vulkan (Mesa)",
        _ => return format!("Vulkan ({id:#x})"),
    };
    name.into()
}

/// What nothing tells, such as AMD's memory channels, has no answer.
pub(super) fn attributes(device: &rt::Device, name: cl_device_info) -> Option<Answer> {
    let caps = device.caps();
    let hardware = &device.declared().hardware;
    let lanes = hardware
        .sub_groups
        .map_or(caps.subgroup_size, |groups| groups.size);
    let address = caps.pci_address;
    Some(match caps.chip? {
        Chip::Amd {
            simds_in_unit,
            graphics_ip,
            compute_queues,
        } => match name {
            CL_DEVICE_BOARD_NAME_AMD => text(&caps.name),
            CL_DEVICE_PCIE_ID_AMD => uint(caps.device_id),
            CL_DEVICE_TOPOLOGY_AMD => topology(address?),
            CL_DEVICE_GFXIP_MAJOR_AMD => uint(graphics_ip?[0]),
            CL_DEVICE_GFXIP_MINOR_AMD => uint(graphics_ip?[1]),
            CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD => uint(simds_in_unit),
            // Every compute unit since GCN has 64 scalar lanes, and 64 KiB of local memory in 32 banks.
            CL_DEVICE_SIMD_WIDTH_AMD => uint(64 / simds_in_unit),
            CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD => uint(1),
            CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD => uint(64 << 10),
            CL_DEVICE_LOCAL_MEM_BANKS_AMD => uint(32),
            CL_DEVICE_WAVEFRONT_WIDTH_AMD => uint(lanes),
            CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD => {
                size(hardware.max_group_size.min(256).into())
            }
            CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD => size(hardware.max_group_size.into()),
            // The scalar cache.
            CL_DEVICE_PREFERRED_CONSTANT_BUFFER_SIZE_AMD => size(16 << 10),
            CL_DEVICE_AVAILABLE_ASYNC_QUEUES_AMD => uint(compute_queues),
            CL_DEVICE_THREAD_TRACE_SUPPORTED_AMD => flag(false),
            _ => return None,
        },
        Chip::Intel {
            ip: [major, minor],
            slices,
            sub_slices_in_slice,
            units_in_sub_slice,
            threads_in_unit,
        } => match name {
            CL_DEVICE_IP_VERSION_INTEL => uint(Version::new(major, minor).packed()),
            CL_DEVICE_ID_INTEL => uint(caps.device_id),
            CL_DEVICE_NUM_SLICES_INTEL => uint(slices),
            CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL => uint(sub_slices_in_slice),
            CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL => uint(units_in_sub_slice),
            CL_DEVICE_NUM_THREADS_PER_EU_INTEL => uint(threads_in_unit),
            // The first flag is DP4A. No built-in reaches the second, DPAS.
            CL_DEVICE_FEATURE_CAPABILITIES_INTEL => ulong(hardware.dot_product.into()),
            _ => return None,
        },
        Chip::Nvidia {
            compute_capability: [major, minor],
            copy_engines,
        } => match name {
            CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV => uint(major),
            CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV => uint(minor),
            CL_DEVICE_REGISTERS_PER_BLOCK_NV => uint(64 << 10),
            CL_DEVICE_WARP_SIZE_NV => uint(lanes),
            CL_DEVICE_GPU_OVERLAP_NV => flag(copy_engines != 0),
            // Vulkan promises a submission no time.
            CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV => flag(true),
            CL_DEVICE_INTEGRATED_MEMORY_NV => flag(caps.unified_memory),
            ASYNC_ENGINE_COUNT_NV => uint(copy_engines),
            CL_DEVICE_PCI_BUS_ID_NV => uint(address?[1]),
            CL_DEVICE_PCI_SLOT_ID_NV => uint(address?[2] << 3 | address?[3]),
            PCI_DOMAIN_ID_NV => uint(address?[0]),
            _ => return None,
        },
    })
}

// NVIDIA's driver answers these too, and programs ask, though no header has them.
const ASYNC_ENGINE_COUNT_NV: cl_uint = 0x4007;
const PCI_DOMAIN_ID_NV: cl_uint = 0x400a;

/// A `cl_device_topology_amd`: the kind, which is PCIe, then 17 spare bytes, then the address.
fn topology([_, bus, device, function]: [u32; 4]) -> Answer {
    let address = [bus, device, function].map(|part| part as u8);
    list([uint(1), Answer::bytes(&[0; 17]), Answer::bytes(&address)])
}
