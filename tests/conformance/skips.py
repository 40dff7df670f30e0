"""Why each skipped case of the CTS skips itself."""

from fnmatch import fnmatchcase

# A reason, and patterns for "record/run:case". The first that matches holds.
REASONS = {
    "Vulkan has no RAW10 or RAW12 images": ["*:cl_ext_image_raw10_raw12"],
    "They need sub-groups that make progress independently, which this driver does not promise": [
        "lavapipe*/Subgroups:*_ext",
        "lavapipe*/Subgroups:ifp_core",
    ],
    "This driver shares semaphores as sync files only, and they need opaque descriptors": [
        "lavapipe*:semaphores_negative_create_invalid_operation",
        "lavapipe*:semaphores_negative_create_invalid_value",
    ],
    "The machine has no clang that emits SPIR-V": ["*/cl_ext_cxx_for_opencl:*"],
    "They need sub-devices, and Vulkan cannot partition a device": [
        "*:negative_create_sub_devices",
        "*_mult_devices",
        "*multi_device*",
        "*:semaphores_negative_create_*invalid_device",
        "*:semaphores_negative_*_invalid_command_queue",
    ],
    "It needs two devices in a context that the CTS makes with one": [
        "*:negative_enqueue_inconsistent_device"
    ],
    "They check the error that a device gives for lacking something that this one has": [
        "*:consistency_missing_*",
        "*:negative_command_ndrange_kernel_mutable_handle_not_null",
        "*:negative_command_ndrange_kernel_not_support_printf",
        "*:negative_command_ndrange_kernel_with_enqueue_call",
        "*:negative_create_command_buffer_not_supported_properties",
        "*:negative_enqueue_with_unsupported_queue_property",
        "*:queue_substitution_record_unsupported_prop",
    ],
    "They need command buffers that demand some property of a queue, and Tuff's demand none": [
        "*_without_reqd_prop*",
    ],
    "It is for OpenCL 1.0 devices alone": ["*:negative_set_command_queue_property"],
    "Tuff does not share multi-sample images with OpenGL": ["*_image_msaa"],
    "The device is on no PCI bus": ["*:pci_bus_info"],
    "The machine has no dma-buf heap, or its Vulkan driver imports none": ["*:external_memory_dma_buf"],
}


def reason(record: str, run: str, case: str) -> str:
    name = f"{record}/{run}:{case}"
    for text, patterns in REASONS.items():
        if any(fnmatchcase(name, pattern) for pattern in patterns):
            return text
    raise LookupError(f"skips.py has no reason for {name}")
