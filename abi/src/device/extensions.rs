//! The one table of OpenCL's extensions and of OpenCL C's optional features.
//!
//! The lists that queries give, versions, macros, the SPIR-V that is accepted and the functions that
//! are found by name all come from it. `docs/extending.md` shows how to add a row.

use super::hardware::{Hardware, Vendor};
use spirv::Capability::{self, *};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl Version {
    pub const fn new(major: u32, minor: u32) -> Self {
        Self {
            major,
            minor,
            patch: 0,
        }
    }

    /// As a `cl_version`.
    pub const fn packed(self) -> u32 {
        self.major << 22 | self.minor << 12 | self.patch
    }

    /// As `__OPENCL_VERSION__` gives it.
    pub const fn decimal(self) -> u32 {
        100 * self.major + 10 * self.minor
    }
}

/// Without the patch, as OpenCL's version strings have it.
impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExtensionKind {
    /// Listed among the device's extensions.
    Api,
    /// Listed there too, and a macro in kernels.
    Language,
    /// An optional feature of OpenCL C 3.0: listed among those, and a macro in kernels.
    Feature,
}

pub(super) struct Row {
    name: &'static str,
    kind: ExtensionKind,
    version: Version,
    pub fits: fn(&Hardware) -> bool,
    /// Each stands above this row.
    pub requires: &'static [Extension],
    /// What it lets a kernel module declare.
    pub capabilities: &'static [Capability],
    /// Kernels take its macro to mean this vendor's GPU, so they see it only there.
    pub sign_of: Option<Vendor>,
    /// Where this is false, the extension's name would mislead programs, so only its SPIR-V is taken.
    pub is_listed: fn(&Hardware) -> bool,
}

const fn api(name: &'static str) -> Row {
    Row {
        name,
        kind: ExtensionKind::Api,
        version: Version::new(1, 0),
        fits: |_| true,
        requires: &[],
        capabilities: &[],
        sign_of: None,
        is_listed: |_| true,
    }
}

const fn language(name: &'static str) -> Row {
    Row {
        kind: ExtensionKind::Language,
        ..api(name)
    }
}

const fn feature(name: &'static str) -> Row {
    Row {
        kind: ExtensionKind::Feature,
        version: Version::new(3, 0),
        ..api(name)
    }
}

impl Row {
    const fn version(self, major: u32, minor: u32, patch: u32) -> Self {
        let version = Version {
            major,
            minor,
            patch,
        };
        Self { version, ..self }
    }

    const fn when(self, fits: fn(&Hardware) -> bool) -> Self {
        Self { fits, ..self }
    }

    const fn requires(self, requires: &'static [Extension]) -> Self {
        Self { requires, ..self }
    }

    const fn sign_of(self, vendor: Vendor) -> Self {
        Self {
            sign_of: Some(vendor),
            ..self
        }
    }

    const fn listed(self, is_listed: fn(&Hardware) -> bool) -> Self {
        Self { is_listed, ..self }
    }

    const fn spirv(self, capabilities: &'static [Capability]) -> Self {
        Self {
            capabilities,
            ..self
        }
    }
}

macro_rules! extensions {
    ($($id:ident = $row:expr $(, functions $($function:ident)+)?;)*) => {
        /// An extension of OpenCL, or an optional feature of OpenCL C. Features have no vendor's prefix.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Extension {
            $($id,)*
        }

        impl Extension {
            pub const ALL: &[Self] = &[$(Self::$id),*];
        }

        const ROWS: &[Row] = {
            use Extension::*;
            &[$($row),*]
        };

        /// Calls the macro `$consumer` with the name of every extension's every function.
        #[macro_export]
        macro_rules! with_extension_functions {
            ($consumer:ident) => {
                $consumer! { $($($($function)+)?)* }
            };
        }
    };
}

extensions! {
    // Types.
    KhrByteAddressableStore = language("cl_khr_byte_addressable_store");
    KhrFp16 = language("cl_khr_fp16").when(|hardware| hardware.half.is_some()).spirv(&[Float16]);
    KhrFp64 = language("cl_khr_fp64").when(|hardware| hardware.double.is_some()).spirv(&[Float64]);
    Fp64 = feature("__opencl_c_fp64").requires(&[KhrFp64]);
    Int64 = feature("__opencl_c_int64").spirv(&[Capability::Int64]);
    // The full profile has 64-bit integers without it.
    EmbeddedInt64 = language("cles_khr_int64").when(|hardware| !meets_full_profile(hardware));

    // Memory and launches.
    GenericAddressSpace = feature("__opencl_c_generic_address_space").spirv(&[GenericPointer]);
    ProgramScopeGlobalVariables = feature("__opencl_c_program_scope_global_variables");
    Pipes = feature("__opencl_c_pipes").spirv(&[Capability::Pipes]);
    // A child kernel gets its pointers as plain data.
    DeviceEnqueue = feature("__opencl_c_device_enqueue")
        .when(|hardware| hardware.device_addresses)
        .spirv(&[Capability::DeviceEnqueue]);
    KhrDeviceEnqueueLocalArgTypes = language("cl_khr_device_enqueue_local_arg_types").requires(&[Extension::DeviceEnqueue]);
    KhrExtendedAsyncCopies = language("cl_khr_extended_async_copies");
    KhrAsyncWorkGroupCopyFence = language("cl_khr_async_work_group_copy_fence");
    KhrInitializeMemory = api("cl_khr_initialize_memory");
    ExtImmutableMemoryObjects = api("cl_ext_immutable_memory_objects");

    // Atomics.
    KhrGlobalInt32BaseAtomics = language("cl_khr_global_int32_base_atomics");
    KhrGlobalInt32ExtendedAtomics = language("cl_khr_global_int32_extended_atomics");
    KhrLocalInt32BaseAtomics = language("cl_khr_local_int32_base_atomics");
    KhrLocalInt32ExtendedAtomics = language("cl_khr_local_int32_extended_atomics");
    KhrInt64BaseAtomics = language("cl_khr_int64_base_atomics")
        // The lock that stands in for those on local memory needs a sub-group's vote.
        .when(|hardware| hardware.local_atomics64 || hardware.atomics64 && hardware.sub_groups.is_some())
        .spirv(&[Int64Atomics]);
    KhrInt64ExtendedAtomics = language("cl_khr_int64_extended_atomics").requires(&[KhrInt64BaseAtomics]);
    AtomicOrderAcqRel = feature("__opencl_c_atomic_order_acq_rel");
    AtomicOrderSeqCst = feature("__opencl_c_atomic_order_seq_cst");
    AtomicScopeDevice = feature("__opencl_c_atomic_scope_device");
    AtomicScopeAllDevices = feature("__opencl_c_atomic_scope_all_devices");
    ExtFloatAtomics = language("cl_ext_float_atomics");
    Fp16GlobalAtomicLoadStore = feature("__opencl_c_ext_fp16_global_atomic_load_store").requires(&[KhrFp16]);
    Fp16LocalAtomicLoadStore = feature("__opencl_c_ext_fp16_local_atomic_load_store").requires(&[KhrFp16]);
    Fp16GlobalAtomicAdd = feature("__opencl_c_ext_fp16_global_atomic_add")
        .requires(&[KhrFp16])
        .spirv(&[AtomicFloat16AddEXT]);
    Fp16LocalAtomicAdd = feature("__opencl_c_ext_fp16_local_atomic_add").requires(&[KhrFp16]);
    Fp16GlobalAtomicMinMax = feature("__opencl_c_ext_fp16_global_atomic_min_max")
        .requires(&[KhrFp16])
        .spirv(&[AtomicFloat16MinMaxEXT]);
    Fp16LocalAtomicMinMax = feature("__opencl_c_ext_fp16_local_atomic_min_max").requires(&[KhrFp16]);
    Fp32GlobalAtomicAdd = feature("__opencl_c_ext_fp32_global_atomic_add").spirv(&[AtomicFloat32AddEXT]);
    Fp32LocalAtomicAdd = feature("__opencl_c_ext_fp32_local_atomic_add");
    Fp32GlobalAtomicMinMax = feature("__opencl_c_ext_fp32_global_atomic_min_max")
        .spirv(&[AtomicFloat32MinMaxEXT]);
    Fp32LocalAtomicMinMax = feature("__opencl_c_ext_fp32_local_atomic_min_max");
    Fp64GlobalAtomicAdd = feature("__opencl_c_ext_fp64_global_atomic_add")
        .requires(&[KhrFp64, KhrInt64BaseAtomics])
        .spirv(&[AtomicFloat64AddEXT]);
    Fp64LocalAtomicAdd = feature("__opencl_c_ext_fp64_local_atomic_add").requires(&[Fp64GlobalAtomicAdd]);
    Fp64GlobalAtomicMinMax = feature("__opencl_c_ext_fp64_global_atomic_min_max")
        .requires(&[KhrFp64, KhrInt64BaseAtomics])
        .spirv(&[AtomicFloat64MinMaxEXT]);
    Fp64LocalAtomicMinMax = feature("__opencl_c_ext_fp64_local_atomic_min_max")
        .requires(&[Fp64GlobalAtomicMinMax]);

    // Images.
    Images = feature("__opencl_c_images")
        .spirv(&[ImageBasic, ImageBuffer, Image1D, LiteralSampler, Sampled1D, SampledBuffer]);
    ReadWriteImages = feature("__opencl_c_read_write_images").spirv(&[ImageReadWrite]);
    Khr3dImageWrites = language("cl_khr_3d_image_writes");
    Image3dWrites = feature("__opencl_c_3d_image_writes");
    KhrDepthImages = language("cl_khr_depth_images");
    KhrMipmapImage = language("cl_khr_mipmap_image").spirv(&[ImageMipmap]);
    KhrMipmapImageWrites = language("cl_khr_mipmap_image_writes");
    KhrSrgbImageWrites = language("cl_khr_srgb_image_writes");
    ExtImageUnormInt2101010 = language("cl_ext_image_unorm_int_2_101010");
    ImageUnormInt2101010 = feature("__opencl_c_ext_image_unorm_int_2_101010").requires(&[ExtImageUnormInt2101010]);
    ExtImagePadded = language("cl_ext_image_unsigned_10x6_12x4_14x2");
    ImagePadded = feature("__opencl_c_ext_image_unsigned_10x6_12x4_14x2").requires(&[ExtImagePadded]);
    KhrImage2dFromBuffer = api("cl_khr_image2d_from_buffer");
    ExtImageRequirementsInfo = api("cl_ext_image_requirements_info").version(0, 5, 0),
        functions clGetImageRequirementsInfoEXT;
    ExtImageFromBuffer = api("cl_ext_image_from_buffer").requires(&[ExtImageRequirementsInfo]);

    // Integers.
    KhrExtendedBitOps = language("cl_khr_extended_bit_ops").spirv(&[BitInstructions]);
    KhrIntegerDotProduct = language("cl_khr_integer_dot_product").version(2, 0, 0).spirv(&[DotProduct]);
    DotProduct4x8 = feature("__opencl_c_integer_dot_product_input_4x8bit").spirv(&[DotProductInput4x8Bit]);
    DotProduct4x8Packed = feature("__opencl_c_integer_dot_product_input_4x8bit_packed")
        .spirv(&[DotProductInput4x8BitPacked]);
    ArmDotInt8 = language("cl_arm_integer_dot_product_int8");
    ArmDotAccumulateInt8 = language("cl_arm_integer_dot_product_accumulate_int8");
    ArmDotAccumulateInt16 = language("cl_arm_integer_dot_product_accumulate_int16");
    ArmDotAccumulateSaturateInt8 = language("cl_arm_integer_dot_product_accumulate_saturate_int8");

    // Clocks.
    KhrKernelClock = language("cl_khr_kernel_clock")
        .when(|hardware| hardware.device_clock || hardware.sub_group_clock)
        .spirv(&[ShaderClockKHR]);
    ClockScopeDevice = feature("__opencl_c_kernel_clock_scope_device").when(|hardware| hardware.device_clock);
    ClockScopeWorkGroup = feature("__opencl_c_kernel_clock_scope_work_group").requires(&[ClockScopeDevice]);
    ClockScopeSubGroup = feature("__opencl_c_kernel_clock_scope_sub_group").requires(&[KhrKernelClock]);

    // Sub-groups and work-groups.
    Subgroups = feature("__opencl_c_subgroups")
        .when(|hardware| hardware.sub_groups.is_some())
        .spirv(&[Groups, SubgroupDispatch, GroupNonUniform]);
    WorkGroupCollectives = feature("__opencl_c_work_group_collective_functions").requires(&[Subgroups]);
    KhrSubgroups = language("cl_khr_subgroups")
        .requires(&[Subgroups])
        .listed(|hardware| hardware.sub_groups.is_some_and(|groups| groups.independent)),
        functions clGetKernelSubGroupInfoKHR;
    KhrSubgroupBallot = language("cl_khr_subgroup_ballot")
        .requires(&[Subgroups])
        .spirv(&[GroupNonUniformBallot]);
    KhrSubgroupClusteredReduce = language("cl_khr_subgroup_clustered_reduce")
        .requires(&[Subgroups])
        .spirv(&[GroupNonUniformClustered]);
    KhrSubgroupExtendedTypes = language("cl_khr_subgroup_extended_types").requires(&[Subgroups]);
    KhrSubgroupNonUniformArithmetic = language("cl_khr_subgroup_non_uniform_arithmetic")
        .requires(&[Subgroups])
        .spirv(&[GroupNonUniformArithmetic]);
    KhrSubgroupNonUniformVote = language("cl_khr_subgroup_non_uniform_vote")
        .requires(&[Subgroups])
        .spirv(&[GroupNonUniformVote]);
    KhrSubgroupRotate = language("cl_khr_subgroup_rotate")
        .requires(&[Subgroups])
        .spirv(&[GroupNonUniformRotateKHR]);
    KhrSubgroupShuffle = language("cl_khr_subgroup_shuffle")
        .requires(&[Subgroups])
        .spirv(&[GroupNonUniformShuffle]);
    KhrSubgroupShuffleRelative = language("cl_khr_subgroup_shuffle_relative")
        .requires(&[Subgroups])
        .spirv(&[GroupNonUniformShuffleRelative]);
    IntelRequiredSubgroupSize = language("cl_intel_required_subgroup_size")
        .requires(&[Subgroups])
        .sign_of(Vendor::Intel);
    KhrWorkGroupUniformArithmetic = language("cl_khr_work_group_uniform_arithmetic")
        .requires(&[WorkGroupCollectives])
        .spirv(&[GroupUniformArithmeticKHR]);
    // CLBlast, for one, takes this name to mean Intel's sizes of sub-groups.
    IntelSubgroups = language("cl_intel_subgroups")
        .requires(&[Subgroups])
        .listed(is_intel)
        .spirv(&[SubgroupShuffleINTEL, SubgroupBufferBlockIOINTEL, SubgroupImageBlockIOINTEL]);
    IntelSubgroupsChar = language("cl_intel_subgroups_char").requires(&[IntelSubgroups]).listed(is_intel);
    IntelSubgroupsShort = language("cl_intel_subgroups_short").requires(&[IntelSubgroups]).listed(is_intel);
    IntelSubgroupsLong = language("cl_intel_subgroups_long").requires(&[IntelSubgroups]).listed(is_intel);
    IntelSpirvSubgroups = api("cl_intel_spirv_subgroups").requires(&[IntelSubgroups]).listed(is_intel);
    QcomReqdSubGroupSize = language("cl_qcom_reqd_sub_group_size")
        .when(|hardware| hardware.vendor == Some(Vendor::Qualcomm))
        .requires(&[Subgroups]);
    // The loads and stores take addresses.
    KhrCooperativeMatrix = language("cl_khr_cooperative_matrix")
        .when(|hardware| !hardware.matrix_products.is_empty() && hardware.device_addresses)
        .requires(&[Subgroups])
        .spirv(&[CooperativeMatrixKHR]),
        functions clGetDeviceCooperativeMatrixInfoKHR;

    // Programs.
    KhrIlProgram = api("cl_khr_il_program")
        .spirv(&[Addresses, Float16Buffer, Int8, Int16, Kernel, Linkage, Vector16, UniformDecoration]),
        functions clCreateProgramWithILKHR;
    KhrExpectAssume = api("cl_khr_expect_assume").spirv(&[ExpectAssumeKHR]);
    KhrSpirvExtendedDebugInfo = api("cl_khr_spirv_extended_debug_info");
    KhrSpirvLinkonceOdr = api("cl_khr_spirv_linkonce_odr");
    KhrSpirvNoIntegerWrapDecoration = api("cl_khr_spirv_no_integer_wrap_decoration");
    KhrSpirvQueries = api("cl_khr_spirv_queries");
    ArmPrintf = language("cl_arm_printf");
    // The runtime lists this only where it finds a clang.
    ExtCxxForOpenCl = api("cl_ext_cxx_for_opencl");

    // Platforms, devices and queues. The loader finds `clGetPlatformInfo` by name too.
    KhrIcd = api("cl_khr_icd").version(2, 0, 0),
        functions clIcdGetPlatformIDsKHR clIcdGetFunctionAddressForPlatformKHR clIcdSetPlatformDispatchDataKHR
            clGetPlatformInfo;
    KhrExtendedVersioning = api("cl_khr_extended_versioning");
    KhrDeviceUuid = api("cl_khr_device_uuid");
    KhrPciBusInfo = api("cl_khr_pci_bus_info").when(|hardware| hardware.pci_bus_info);
    AmdDeviceAttributeQuery = api("cl_amd_device_attribute_query").when(|hardware| is_known(hardware, Vendor::Amd));
    IntelDeviceAttributeQuery = api("cl_intel_device_attribute_query")
        .when(|hardware| is_known(hardware, Vendor::Intel));
    NvDeviceAttributeQuery = api("cl_nv_device_attribute_query").when(|hardware| is_known(hardware, Vendor::Nvidia));
    KhrCreateCommandQueue = api("cl_khr_create_command_queue"),
        functions clCreateCommandQueueWithPropertiesKHR;
    KhrPriorityHints = api("cl_khr_priority_hints");
    KhrThrottleHints = api("cl_khr_throttle_hints");
    KhrSuggestedLocalWorkSize = api("cl_khr_suggested_local_work_size"),
        functions clGetKernelSuggestedLocalWorkSizeKHR;
    ExtBufferDeviceAddress = api("cl_ext_buffer_device_address")
        .version(1, 0, 2)
        .when(|hardware| hardware.device_addresses),
        functions clSetKernelArgDevicePointerEXT;

    // Memory that the application names by pointer, and a program's variables.
    IntelUnifiedSharedMemory = api("cl_intel_unified_shared_memory")
        .version(1, 2, 0)
        .when(|hardware| hardware.device_addresses && usize::BITS == 64),
        functions clHostMemAllocINTEL clDeviceMemAllocINTEL clSharedMemAllocINTEL clMemFreeINTEL
            clMemBlockingFreeINTEL clGetMemAllocInfoINTEL clSetKernelArgMemPointerINTEL clEnqueueMemFillINTEL
            clEnqueueMemsetINTEL clEnqueueMemcpyINTEL clEnqueueMigrateMemINTEL clEnqueueMemAdviseINTEL
            clGetDeviceGlobalVariablePointerINTEL;
    KhrUnifiedSvm = api("cl_khr_unified_svm").version(0, 9, 0).requires(&[IntelUnifiedSharedMemory]),
        functions clSVMAllocWithPropertiesKHR clSVMFreeWithPropertiesKHR clGetSVMPointerInfoKHR
            clGetSVMSuggestedTypeIndexKHR;
    IntelGlobalVariableAccess = api("cl_intel_global_variable_access").version(0, 9, 0),
        functions clEnqueueReadGlobalVariableINTEL clEnqueueWriteGlobalVariableINTEL;

    // Command buffers.
    KhrCommandBuffer = api("cl_khr_command_buffer").version(0, 9, 8),
        functions clCreateCommandBufferKHR clRetainCommandBufferKHR clReleaseCommandBufferKHR
            clFinalizeCommandBufferKHR clEnqueueCommandBufferKHR clGetCommandBufferInfoKHR
            clCommandBarrierWithWaitListKHR clCommandCopyBufferKHR clCommandCopyBufferRectKHR
            clCommandCopyImageKHR clCommandCopyBufferToImageKHR clCommandCopyImageToBufferKHR
            clCommandFillBufferKHR clCommandFillImageKHR clCommandSVMMemcpyKHR clCommandSVMMemFillKHR
            clCommandNDRangeKernelKHR;
    KhrMutableDispatch = api("cl_khr_command_buffer_mutable_dispatch").version(0, 9, 5),
        functions clUpdateMutableCommandsKHR clGetMutableCommandInfoKHR;

    // Semaphores, and sharing with other APIs.
    KhrSemaphore = api("cl_khr_semaphore"),
        functions clCreateSemaphoreWithPropertiesKHR clRetainSemaphoreKHR clReleaseSemaphoreKHR
            clGetSemaphoreInfoKHR clEnqueueSignalSemaphoresKHR clEnqueueWaitSemaphoresKHR;
    KhrExternalSemaphore = api("cl_khr_external_semaphore")
        .version(1, 0, 1)
        .when(|hardware| hardware.external.opaque_semaphore || hardware.external.sync_file),
        functions clGetSemaphoreHandleForTypeKHR;
    KhrExternalSemaphoreOpaqueFd = api("cl_khr_external_semaphore_opaque_fd")
        .when(|hardware| hardware.external.opaque_semaphore);
    KhrExternalSemaphoreSyncFd = api("cl_khr_external_semaphore_sync_fd")
        .when(|hardware| hardware.external.sync_file),
        functions clReImportSemaphoreSyncFdKHR;
    KhrExternalMemory = api("cl_khr_external_memory")
        .version(1, 0, 1)
        .when(|hardware| hardware.external.opaque_memory || hardware.external.dma_buf),
        functions clEnqueueAcquireExternalMemObjectsKHR clEnqueueReleaseExternalMemObjectsKHR;
    KhrExternalMemoryOpaqueFd = api("cl_khr_external_memory_opaque_fd")
        .when(|hardware| hardware.external.opaque_memory);
    KhrExternalMemoryDmaBuf = api("cl_khr_external_memory_dma_buf").when(|hardware| hardware.external.dma_buf);
    KhrGlSharing = api("cl_khr_gl_sharing").when(|_| cfg!(any(target_os = "linux", target_os = "android"))),
        functions clGetGLContextInfoKHR clCreateFromGLBuffer clCreateFromGLRenderbuffer clCreateFromGLTexture
            clCreateFromGLTexture2D clCreateFromGLTexture3D clGetGLObjectInfo clGetGLTextureInfo
            clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects;
    KhrGlDepthImages = language("cl_khr_gl_depth_images").requires(&[KhrDepthImages, KhrGlSharing]);
    KhrGlEvent = api("cl_khr_gl_event").requires(&[KhrGlSharing]),
        functions clCreateEventFromGLsyncKHR;
    KhrEglImage = api("cl_khr_egl_image").requires(&[KhrGlSharing]),
        functions clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR;
    KhrEglEvent = api("cl_khr_egl_event").requires(&[KhrGlSharing]),
        functions clCreateEventFromEGLSyncKHR;
}

impl Extension {
    pub(super) fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        let mut all = Self::ALL.iter().copied();
        all.find(|extension| extension.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.row().name
    }

    pub fn kind(self) -> ExtensionKind {
        self.row().kind
    }

    pub fn version(self) -> Version {
        self.row().version
    }
}

fn is_intel(hardware: &Hardware) -> bool {
    hardware.vendor == Some(Vendor::Intel)
}

fn is_known(hardware: &Hardware, vendor: Vendor) -> bool {
    hardware.vendor == Some(vendor) && hardware.vendor_attributes
}

/// Whether every limit reaches what OpenCL's full profile asks.
pub(super) fn meets_full_profile(hardware: &Hardware) -> bool {
    let images = &hardware.images;
    hardware.local_memory_bytes >= 32 << 10
        && images.max_side_2d >= 16384
        && images.max_side_3d >= 2048
        && images.max_layers >= 2048
        && images.max_sampled >= 128
        && images.max_storage >= 64
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    #[test]
    fn a_row_requires_only_rows_above_it() {
        for extension in Extension::ALL {
            let requires = extension.row().requires;
            assert!(
                requires.iter().all(|other| other < extension),
                "{extension:?}"
            );
        }
    }

    #[test]
    fn no_name_stands_twice() {
        let names: BTreeSet<&str> = ROWS.iter().map(|row| row.name).collect();
        assert_eq!(names.len(), ROWS.len());
    }
}
