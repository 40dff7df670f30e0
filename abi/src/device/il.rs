//! The extensions of SPIR-V that kernel modules may use.

use spirv::Capability::{self, *};

/// What DPC++ and chipStar write without asking the device, and every device takes. Most are hints.
pub(super) const UNASKED: &[Capability] = &[
    FunctionPointersINTEL,
    IndirectReferencesINTEL,
    USMStorageClassesALTERA,
    GlobalVariableHostAccessINTEL,
    UnstructuredLoopControlsINTEL,
    MemoryAccessAliasingINTEL,
    FPFastMathModeINTEL,
    CacheControlsINTEL,
    DebugInfoModuleINTEL,
    OptNoneEXT,
];

/// The SPIR-V extension that a kernel's capability comes from.
pub fn il_extension(capability: Capability) -> Option<&'static str> {
    Some(match capability {
        BitInstructions => "SPV_KHR_bit_instructions",
        DotProduct | DotProductInput4x8Bit | DotProductInput4x8BitPacked => {
            "SPV_KHR_integer_dot_product"
        }
        ExpectAssumeKHR => "SPV_KHR_expect_assume",
        AtomicFloat32AddEXT | AtomicFloat64AddEXT => "SPV_EXT_shader_atomic_float_add",
        AtomicFloat16AddEXT => "SPV_EXT_shader_atomic_float16_add",
        AtomicFloat16MinMaxEXT | AtomicFloat32MinMaxEXT | AtomicFloat64MinMaxEXT => {
            "SPV_EXT_shader_atomic_float_min_max"
        }
        ShaderClockKHR => "SPV_KHR_shader_clock",
        GroupNonUniformRotateKHR => "SPV_KHR_subgroup_rotate",
        GroupUniformArithmeticKHR => "SPV_KHR_uniform_group_instructions",
        SubgroupShuffleINTEL | SubgroupBufferBlockIOINTEL | SubgroupImageBlockIOINTEL => {
            "SPV_INTEL_subgroups"
        }
        CooperativeMatrixKHR => "SPV_KHR_cooperative_matrix",
        FunctionPointersINTEL | IndirectReferencesINTEL => "SPV_INTEL_function_pointers",
        USMStorageClassesALTERA => "SPV_INTEL_usm_storage_classes",
        GlobalVariableHostAccessINTEL => "SPV_INTEL_global_variable_host_access",
        UnstructuredLoopControlsINTEL => "SPV_INTEL_unstructured_loop_controls",
        MemoryAccessAliasingINTEL => "SPV_INTEL_memory_access_aliasing",
        FPFastMathModeINTEL => "SPV_INTEL_fp_fast_math_mode",
        CacheControlsINTEL => "SPV_INTEL_cache_controls",
        DebugInfoModuleINTEL => "SPV_INTEL_debug_module",
        OptNoneEXT => "SPV_EXT_optnone",
        _ => return None,
    })
}
