"""The runs that make up a pass over the Khronos OpenCL CTS."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Run:
    name: str
    # The program, relative to the build's test_conformance folder, and its arguments.
    command: str
    # How many cases share a process: many where starting one costs more than they do.
    batch: int = 1
    # The prefix of the cases to run in reduced mode, and in full mode.
    prefixes: tuple[str, str] = ("", "")
    # Whether the program takes -[N], the factor by which reduced mode thins its inputs.
    reducible: bool = False
    # Arguments that shorten it in reduced mode, and that it reads from the end of its command line.
    shortened: tuple[str, ...] = ()
    # An extension without which the program ends at once, with no result for any case.
    needs: str = ""
    # Tuff's settings for it, as NAME=VALUE.
    settings: tuple[str, ...] = ()
    # Some cases need a second device.
    two_devices: bool = False
    # The program has one case, and would take its name for that of a function to test.
    unnamed: bool = False
    # Long runs that are made only when asked for.
    further: bool = False


def images(name: str, program: str, variants: dict[str, str], further: bool = False) -> list[Run]:
    return [
        Run(f"Images ({name}{suffix})", f"images/{program} {arguments}", further=further)
        for suffix, arguments in {"": "", **variants}.items()
    ]


def extension(name: str, settings: tuple[str, ...] = (), two_devices: bool = False) -> Run:
    command = f"extensions/{name}/test_{name}"
    return Run(name, command, 16, settings=settings, two_devices=two_devices, further=True)


PITCH_AND_SIZE = {" pitch": "use_pitches", " max size": "max_images"}
# The programs that share with Vulkan ask for a GPU, and share only images that the device takes to be linear.
WITH_VULKAN = ("TUFF_DEVICE_TYPE=gpu", "TUFF_LINEAR_IMAGES=1")

RUNS = [
    Run("API", "api/test_api", 16),
    Run("Atomics", "atomics/test_atomics", 4),
    Run("Basic", "basic/test_basic"),
    Run("Buffers", "buffers/test_buffers", 16),
    Run("C11 Atomics", "c11_atomics/test_c11_atomics", shortened=("-internalIterations", "100")),
    Run("Common Functions", "commonfns/test_commonfns", 4),
    Run("Compiler", "compiler/test_compiler", 8),
    Run("Compute Info", "computeinfo/test_computeinfo", 8),
    Run("Contractions", "contractions/test_contractions", 8),
    Run("Conversions", "conversions/test_conversions", unnamed=True, reducible=True),
    Run("Device Partitioning", "device_partition/test_device_partition", 16),
    Run("Device execution", "device_execution/test_device_execution", 16),
    Run("Device timer", "device_timer/test_device_timer"),
    Run("Events", "events/test_events", 8),
    Run("External memory and synchronisation", "vulkan/test_vulkan", settings=WITH_VULKAN),
    Run("Generic Address Space", "generic_address_space/test_generic_address_space", 16),
    Run("Geometric Functions", "geometrics/test_geometrics", 4),
    Run("Half Ops", "half/test_half", reducible=True),
    *images("API Info", "clGetInfo/test_cl_get_info", {}),
    *images("Kernel Methods", "kernel_image_methods/test_kernel_image_methods", {}),
    *images("Samplerless", "samplerlessReads/test_samplerless_reads", PITCH_AND_SIZE),
    *images("clFillImage", "clFillImage/test_cl_fill_images", PITCH_AND_SIZE),
    *images("clReadWriteImage", "clReadWriteImage/test_cl_read_write_images", PITCH_AND_SIZE),
    Run("Integer Ops", "integer_ops/test_integer_ops"),
    Run("Math", "math_brute_force/test_bruteforce", reducible=True),
    Run("Mem (Host Flags)", "mem_host_flags/test_mem_host_flags", 16),
    Run("Multiple Device/Context", "multiple_device_context/test_multiples", two_devices=True),
    Run("Non-uniform work-group", "non_uniform_work_group/test_non_uniform_work_group"),
    Run("Pipes", "pipes/test_pipes", 32),
    Run("Printf", "printf/test_printf", 8),
    Run("Profiling", "profiling/test_profiling", 16),
    Run("Relationals", "relationals/test_relationals"),
    Run("SPIR", "spir/test_spir", needs="cl_khr_spir"),
    Run("SPIR-V", "spirv_new/test_spirv_new --spirv-binaries-path spirv_bin", 16),
    Run("SVM", "SVM/test_svm", 16),
    Run("Select", "select/test_select"),
    Run("Subgroups", "subgroups/test_subgroups", 8),
    Run("Thread Dimensions", "thread_dimensions/test_thread_dimensions", prefixes=("quick", "full")),
    Run("Vectors", "vectors/test_vectors"),
    Run("Workgroups", "workgroups/test_workgroups", 16),
    Run("cl_ext_cxx_for_opencl", "extensions/cl_ext_cxx_for_opencl/test_cl_ext_cxx_for_opencl", 2),
    Run("cl_khr_command_buffer", "extensions/cl_khr_command_buffer/test_cl_khr_command_buffer", 32),
    Run("cl_khr_semaphore", "extensions/cl_khr_semaphore/test_cl_khr_semaphore", 32),
    Run("SVM (two devices)", "SVM/test_svm", 16, two_devices=True, further=True),
    extension("cl_ext_buffer_device_address", two_devices=True),
    Run(
        "cl_khr_command_buffer_mutable_dispatch",
        "extensions/cl_khr_command_buffer/cl_khr_command_buffer_mutable_dispatch/test_cl_khr_mutable_dispatch",
        16,
        further=True,
    ),
    extension("cl_khr_external_memory_dma_buf"),
    extension("cl_khr_external_semaphore", settings=WITH_VULKAN),
    extension("cl_khr_kernel_clock"),
    *images(
        "Mipmaps, kernel", "kernel_read_write/test_image_streams test_mipmaps CL_FILTER_NEAREST", {}, True
    ),
    *images("Mipmaps, copy", "clCopyImage/test_cl_copy_images test_mipmaps", {}, True),
    *images("Mipmaps, read and write", "clReadWriteImage/test_cl_read_write_images test_mipmaps", {}, True),
    Run("Allocations (single maximum)", "allocations/test_allocations single", 6, further=True),
    Run("Allocations (total maximum)", "allocations/test_allocations multiple", 6, further=True),
    *images("Kernel", "kernel_read_write/test_image_streams CL_FILTER_NEAREST", PITCH_AND_SIZE, True),
    *images(
        "clCopyImage",
        "clCopyImage/test_cl_copy_images",
        {" small": "small_images", " max size": "max_images"},
        True,
    ),
]
