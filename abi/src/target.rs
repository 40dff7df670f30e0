//! The one description of a device that queries, feature macros and lowering all read.

use crate::{Access, Kernel};

/// What a Vulkan device offers to a kernel. Every `true` is a feature enabled on the device.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    /// The newest SPIR-V version that the driver takes, as (major, minor). At least 1.3.
    pub spirv_version: (u8, u8),
    /// `bufferDeviceAddress`.
    pub device_addresses: bool,
    /// `shaderInt8`.
    pub int8: bool,
    /// `shaderInt16`.
    pub int16: bool,
    /// `shaderInt64`.
    pub int64: bool,
    /// `storageBuffer8BitAccess`.
    pub storage8: bool,
    /// `storageBuffer16BitAccess`.
    pub storage16: bool,
    /// `shaderBufferInt64Atomics` and `shaderSharedInt64Atomics`, with `explicit_local_layout`.
    pub atomics64: bool,
    /// `workgroupMemoryExplicitLayout`, with its 8- and 16-bit accesses.
    pub explicit_local_layout: bool,
    /// `shaderStorageImageWriteWithoutFormat`. Without it a shader names each written image's format.
    pub formatless_writes: bool,
    /// `shaderStorageImageReadWithoutFormat`, the same for `read_write` images.
    pub formatless_reads: bool,
    /// `shaderFloat16`.
    pub half: Option<FloatSupport>,
    pub float: FloatSupport,
    /// `shaderFloat64`, with `int64`.
    pub double: Option<FloatSupport>,
    /// `maxPushConstantsSize`.
    pub push_constant_bytes: u32,
    /// `maxComputeSharedMemorySize`.
    pub local_memory_bytes: u32,
    /// The private memory that a work-item is trusted to get from the driver. Vulkan gives no figure;
    /// NVIDIA 580 on an H200 refuses a pipeline with 16 KiB.
    pub private_memory_bytes: u32,
    /// `maxComputeWorkGroupInvocations`.
    pub max_group_size: u32,
    /// `maxPerStageDescriptorStorageBuffers`, which matters without device addresses.
    pub bound_buffers: u32,
    pub sub_groups: Option<SubGroups>,
    /// `shaderIntegerDotProduct`, where it is accelerated.
    pub dot_product: bool,
    /// `shaderBufferFloat32AtomicAdd` and `shaderBufferFloat64AtomicAdd`.
    pub atomic_float_add: [bool; 2],
    /// `shaderDeviceClock`.
    pub device_clock: bool,
    /// `shaderSubgroupClock`.
    pub sub_group_clock: bool,
    /// Some limit is short of what OpenCL's full profile asks.
    pub embedded: bool,
    pub quirks: Quirks,
}

/// Sub-groups that can vote, ballot, shuffle and do arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SubGroups {
    /// The size of a kernel that asks for none. Sizes are powers of two.
    pub size: u32,
    /// The least and greatest size that a kernel may ask for.
    pub sizes: [u32; 2],
    /// `maxComputeWorkgroupSubgroups`, where there is a choice of size.
    pub most_in_group: u32,
    pub clustered: bool,
    /// `shaderSubgroupExtendedTypes`, with `int64`.
    pub int64: bool,
    /// `shaderMaximalReconvergence`.
    pub reconverge: bool,
    /// One that waits for another never keeps it from running. Vulkan does not tell.
    pub independent: bool,
}

impl SubGroups {
    pub fn offered_sizes(self) -> impl Iterator<Item = u32> {
        (self.sizes[0].ilog2()..=self.sizes[1].ilog2()).map(|log| 1 << log)
    }
}

/// How a device treats one floating-point width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatSupport {
    /// GLSL.std.450 `Fma` rounds once.
    pub fused_fma: bool,
    /// `OpFDiv` and `Sqrt` are correctly rounded over the whole range, which Vulkan does not promise.
    pub exact_divide_sqrt: bool,
    /// Denormals survive arithmetic, given the modes below.
    pub denormals: bool,
    /// Shaders ask for `DenormPreserve`.
    pub denorm_preserve_mode: bool,
    /// Shaders ask for `SignedZeroInfNanPreserve`.
    pub special_values_mode: bool,
    /// Shaders ask for `RoundingModeRTE`.
    pub round_to_even_mode: bool,
}

/// Driver faults that change the code we generate. Each names its symptom and the versions it is in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Quirks {
    /// lavapipe before Mesa 25 silently ends a shader's loops after 65,535 iterations.
    pub loop_limit: bool,
    /// lavapipe in Mesa 22 takes `x + 0` for `x` and `x * 0` for 0, whatever `x` is.
    pub folded_zeros: bool,
    /// lavapipe in Mesa 26 runs a short branch that none has taken, and the rest of a loop's body after all have left
    /// it. It makes the loads there whose address is the same for all, which may be null or far outside its buffer.
    pub idle_loads: bool,
    /// SwiftShader goes on computing a loop's values for the invocations that have left it. Only the phis of
    /// the merge block keep what they were then.
    pub leaky_loops: bool,
    /// SwiftShader rounds twice in converting a `uint` of 2^31 or more to float.
    pub loose_uint_to_float: bool,
    /// The `Exp2` of lavapipe (Mesa 22 to 26) and SwiftShader is off by 3 ulps, which leaves relaxed `exp` no room.
    pub loose_exp2: bool,
    /// lavapipe in Mesa 26 compares denormals as zeros in `NMin` and `NMax`, then returns one unflushed.
    pub unflushed_min_max: bool,
    /// NVIDIA 580 flushes float denormals, except in the sums and products of a shader that keeps those of halves.
    pub unflushed_exact_floats: bool,
    /// NVIDIA 580 recognises a swap of the bytes of 16 bits, and compiles it to nothing.
    pub broken_swap16: bool,
    /// NVIDIA 580 extends the sign of an unsigned byte from memory before it counts its bits.
    pub broken_narrow_bit_count: bool,
    /// NVIDIA 580 saturates where it should truncate a `ulong` that was converted from a float.
    pub saturating_truncation: bool,
    /// NVIDIA 580 rounds floats to even unasked. Asked, it also rounds division correctly, at five times the
    /// cost. Asked to keep the denormals of halves, it keeps float ones in places, and negation is no longer free.
    pub costly_float_modes: bool,
}

impl Target {
    pub const PRIVATE_BYTES: u32 = 8 << 10;
    pub const FULL_PROFILE_LOCAL_BYTES: u32 = 32 << 10;

    /// A capable desktop GPU: what is compiled for when no device is named.
    pub fn desktop() -> Self {
        let exact = FloatSupport {
            fused_fma: true,
            exact_divide_sqrt: true,
            denormals: true,
            denorm_preserve_mode: false,
            special_values_mode: true,
            round_to_even_mode: true,
        };
        Self {
            spirv_version: (1, 5),
            device_addresses: true,
            int8: true,
            int16: true,
            int64: true,
            storage8: true,
            storage16: true,
            atomics64: true,
            explicit_local_layout: true,
            formatless_writes: true,
            formatless_reads: true,
            half: Some(FloatSupport {
                exact_divide_sqrt: false,
                ..exact
            }),
            float: FloatSupport {
                denormals: false,
                exact_divide_sqrt: false,
                ..exact
            },
            double: Some(exact),
            push_constant_bytes: 256,
            local_memory_bytes: 48 << 10,
            private_memory_bytes: Self::PRIVATE_BYTES,
            max_group_size: 1024,
            bound_buffers: 64,
            sub_groups: Some(SubGroups {
                size: 32,
                sizes: [32; 2],
                most_in_group: u32::MAX,
                clustered: true,
                int64: true,
                reconverge: false,
                independent: true,
            }),
            dot_product: true,
            atomic_float_add: [true; 2],
            device_clock: true,
            sub_group_clock: true,
            embedded: false,
            quirks: Quirks::default(),
        }
    }

    /// Whether a shader must name the format of an image that it accesses so.
    pub fn needs_format(&self, access: Access) -> bool {
        match access {
            Access::Read => false,
            Access::Write => !self.formatless_writes,
            Access::ReadWrite => !(self.formatless_writes && self.formatless_reads),
        }
    }

    /// The OpenCL version, as `__OPENCL_VERSION__` gives it. 3.1 needs sub-groups.
    pub fn version(&self) -> u32 {
        if self.sub_groups.is_some() { 310 } else { 300 }
    }

    /// Whether kernels can enqueue kernels, which get their pointers as plain data.
    pub fn device_enqueue(&self) -> bool {
        self.device_addresses
    }

    /// The most work-items in a group of `kernel`.
    pub fn most_items(&self, kernel: &Kernel) -> u32 {
        let groups = self.sub_groups.zip(kernel.required_sub_group_size);
        groups
            .map_or(u32::MAX, |(groups, size)| {
                groups.most_in_group.saturating_mul(size)
            })
            .min(self.max_group_size)
    }

    /// The size of the sub-groups of `kernel`, if the device has any.
    pub fn sub_group_size(&self, kernel: &Kernel) -> Option<u32> {
        self.sub_groups
            .map(|groups| kernel.required_sub_group_size.unwrap_or(groups.size))
    }
}
