//! The extensions, features and capabilities that kernels can use on a [`Target`].

use crate::Target;
use spirv::Capability;

fn offered<T: Copy>(table: &[(T, bool)]) -> Vec<T> {
    table
        .iter()
        .filter(|(_, on)| *on)
        .map(|(item, _)| *item)
        .collect()
}

impl Target {
    fn has_clock(&self) -> bool {
        self.device_clock || self.sub_group_clock
    }

    fn has_double_atomics(&self) -> bool {
        self.atomics64 && self.double.is_some()
    }

    /// The OpenCL extensions that kernels see. Each is a macro and a device extension.
    pub fn language_extensions(&self) -> Vec<&'static str> {
        let groups = self.sub_groups.is_some();
        offered(&[
            ("cl_khr_byte_addressable_store", true),
            ("cl_khr_global_int32_base_atomics", true),
            ("cl_khr_global_int32_extended_atomics", true),
            ("cl_khr_local_int32_base_atomics", true),
            ("cl_khr_local_int32_extended_atomics", true),
            ("cl_khr_int64_base_atomics", self.atomics64),
            ("cl_khr_int64_extended_atomics", self.atomics64),
            ("cl_ext_float_atomics", true),
            ("cl_khr_fp16", self.half.is_some()),
            ("cl_khr_fp64", self.double.is_some()),
            ("cl_khr_3d_image_writes", true),
            ("cl_khr_depth_images", true),
            ("cl_khr_mipmap_image", true),
            ("cl_khr_mipmap_image_writes", true),
            ("cl_khr_extended_async_copies", true),
            ("cl_khr_extended_bit_ops", true),
            ("cl_khr_integer_dot_product", true),
            ("cl_khr_kernel_clock", self.has_clock()),
            (
                "cl_khr_subgroups",
                self.sub_groups.is_some_and(|groups| groups.independent),
            ),
            ("cl_khr_subgroup_ballot", groups),
            ("cl_khr_subgroup_clustered_reduce", groups),
            ("cl_khr_subgroup_extended_types", groups),
            ("cl_khr_subgroup_non_uniform_arithmetic", groups),
            ("cl_khr_subgroup_non_uniform_vote", groups),
            ("cl_khr_subgroup_rotate", groups),
            ("cl_khr_subgroup_shuffle", groups),
            ("cl_khr_subgroup_shuffle_relative", groups),
            ("cl_intel_required_subgroup_size", groups),
            ("cles_khr_int64", self.embedded),
        ])
    }

    /// The optional features of OpenCL C 3.0 on offer. Each is a macro and a device feature.
    pub fn language_features(&self) -> Vec<&'static str> {
        offered(&[
            ("__opencl_c_int64", true),
            ("__opencl_c_fp64", self.double.is_some()),
            ("__opencl_c_images", true),
            ("__opencl_c_3d_image_writes", true),
            ("__opencl_c_read_write_images", true),
            ("__opencl_c_atomic_order_acq_rel", true),
            ("__opencl_c_atomic_order_seq_cst", true),
            ("__opencl_c_atomic_scope_device", true),
            ("__opencl_c_atomic_scope_all_devices", true),
            ("__opencl_c_generic_address_space", true),
            ("__opencl_c_program_scope_global_variables", true),
            ("__opencl_c_pipes", true),
            ("__opencl_c_device_enqueue", self.device_enqueue()),
            ("__opencl_c_subgroups", self.sub_groups.is_some()),
            (
                "__opencl_c_work_group_collective_functions",
                self.sub_groups.is_some(),
            ),
            ("__opencl_c_integer_dot_product_input_4x8bit", true),
            ("__opencl_c_integer_dot_product_input_4x8bit_packed", true),
            ("__opencl_c_kernel_clock_scope_device", self.device_clock),
            (
                "__opencl_c_kernel_clock_scope_work_group",
                self.device_clock,
            ),
            ("__opencl_c_kernel_clock_scope_sub_group", self.has_clock()),
            ("__opencl_c_ext_fp32_global_atomic_add", true),
            ("__opencl_c_ext_fp32_local_atomic_add", true),
            ("__opencl_c_ext_fp32_global_atomic_min_max", true),
            ("__opencl_c_ext_fp32_local_atomic_min_max", true),
            (
                "__opencl_c_ext_fp64_global_atomic_add",
                self.has_double_atomics(),
            ),
            (
                "__opencl_c_ext_fp64_local_atomic_add",
                self.has_double_atomics(),
            ),
            (
                "__opencl_c_ext_fp64_global_atomic_min_max",
                self.has_double_atomics(),
            ),
            (
                "__opencl_c_ext_fp64_local_atomic_min_max",
                self.has_double_atomics(),
            ),
        ])
    }

    /// Whether it has all that OpenCL C 2.0 requires.
    pub fn has_c_2_0(&self) -> bool {
        self.device_enqueue() && self.sub_groups.is_some()
    }

    /// What a kernel SPIR-V module may declare.
    pub fn il_capabilities(&self) -> Vec<Capability> {
        use Capability::*;
        let mut all = vec![
            Addresses,
            Float16Buffer,
            Int8,
            Int16,
            Int64,
            Kernel,
            Linkage,
            Vector16,
            GenericPointer,
            Pipes,
            UniformDecoration,
            ImageBasic,
            ImageBuffer,
            Image1D,
            ImageMipmap,
            ImageReadWrite,
            LiteralSampler,
            Sampled1D,
            SampledBuffer,
            BitInstructions,
            DotProduct,
            DotProductInput4x8Bit,
            DotProductInput4x8BitPacked,
            ExpectAssumeKHR,
            AtomicFloat32AddEXT,
            AtomicFloat32MinMaxEXT,
        ];
        all.extend(offered(&[
            (Float16, self.half.is_some()),
            (Float64, self.double.is_some()),
            (Int64Atomics, self.atomics64),
            (AtomicFloat64AddEXT, self.has_double_atomics()),
            (AtomicFloat64MinMaxEXT, self.has_double_atomics()),
            (DeviceEnqueue, self.device_enqueue()),
            (ShaderClockKHR, self.has_clock()),
        ]));
        let groups = [
            Groups,
            SubgroupDispatch,
            GroupNonUniform,
            GroupNonUniformVote,
            GroupNonUniformBallot,
            GroupNonUniformArithmetic,
            GroupNonUniformClustered,
            GroupNonUniformShuffle,
            GroupNonUniformShuffleRelative,
            GroupNonUniformRotateKHR,
        ];
        all.extend(groups.into_iter().filter(|_| self.sub_groups.is_some()));
        all
    }

    /// The SPIR-V extensions that a kernel module may use.
    pub fn il_extensions(&self) -> Vec<&'static str> {
        let mut all = vec!["SPV_KHR_no_integer_wrap_decoration", "SPV_KHR_linkonce_odr"];
        all.extend(self.il_capabilities().into_iter().filter_map(il_extension));
        all.sort_unstable();
        all.dedup();
        all
    }
}

/// The SPIR-V extension that a kernel's capability comes from.
pub fn il_extension(capability: Capability) -> Option<&'static str> {
    use Capability::*;
    Some(match capability {
        BitInstructions => "SPV_KHR_bit_instructions",
        DotProduct | DotProductInput4x8Bit | DotProductInput4x8BitPacked => {
            "SPV_KHR_integer_dot_product"
        }
        ExpectAssumeKHR => "SPV_KHR_expect_assume",
        AtomicFloat32AddEXT | AtomicFloat64AddEXT => "SPV_EXT_shader_atomic_float_add",
        AtomicFloat32MinMaxEXT | AtomicFloat64MinMaxEXT => "SPV_EXT_shader_atomic_float_min_max",
        ShaderClockKHR => "SPV_KHR_shader_clock",
        GroupNonUniformRotateKHR => "SPV_KHR_subgroup_rotate",
        _ => return None,
    })
}

/// The library's function for a built-in that a module calls, though SPIR-V may have an instruction for it. A module imports it under the
/// name that clang gives it, which this tells by its start.
pub fn imported_builtin(name: &str) -> Option<&'static str> {
    let known = [
        // clang's own SPIR-V writer leaves these as calls.
        ("__to_global", "__generic_to_global"),
        ("__to_local", "__generic_to_local"),
        ("__to_private", "__generic_to_private"),
        ("_Z26async_work_group_copy_2D2DPU3AS3", "__copy_2d_to_local"),
        (
            "_Z26async_work_group_copy_2D2DPU3AS1",
            "__copy_2d_to_global",
        ),
        ("_Z26async_work_group_copy_3D3DPU3AS3", "__copy_3d_to_local"),
        (
            "_Z26async_work_group_copy_3D3DPU3AS1",
            "__copy_3d_to_global",
        ),
    ];
    known
        .into_iter()
        .find(|(start, _)| name.starts_with(start))
        .map(|(_, function)| function)
}
