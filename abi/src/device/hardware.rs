//! What a Vulkan device can do.

use super::matrix::MatrixProduct;
use crate::kernel::Access;

/// In order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceKind {
    Discrete,
    Integrated,
    Other,
    Cpu,
}

/// The makers of GPUs that have OpenCL extensions of their own here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vendor {
    Amd,
    Arm,
    Intel,
    Nvidia,
    Qualcomm,
}

impl Vendor {
    /// By PCI's vendor ID.
    pub fn with_id(id: u32) -> Option<Self> {
        match id {
            0x1002 => Some(Self::Amd),
            0x8086 => Some(Self::Intel),
            0x10de => Some(Self::Nvidia),
            0x13b5 => Some(Self::Arm),
            0x5143 => Some(Self::Qualcomm),
            _ => None,
        }
    }
}

/// A Vulkan device's features and limits. The device is opened with each feature that is `true`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Hardware {
    /// The newest SPIR-V version that the driver takes, as (major, minor). At least 1.3.
    pub spirv_version: (u8, u8),
    pub vendor: Option<Vendor>,
    /// Enough is known of the chip to answer that vendor's queries.
    pub vendor_attributes: bool,
    /// The device is the CPU.
    pub cpu: bool,
    /// `bufferDeviceAddress`.
    pub device_addresses: bool,
    /// Those may lie where no process can have memory. A pointer is then a device address less a fixed bias, so that
    /// the host can share it.
    pub biased_addresses: bool,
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
    /// `shaderBufferInt64Atomics`, with `int64`.
    pub atomics64: bool,
    /// `shaderSharedInt64Atomics`, with `atomics64` and `explicit_local_layout`.
    pub local_atomics64: bool,
    /// `workgroupMemoryExplicitLayout`, with its 8- and 16-bit accesses.
    pub explicit_local_layout: bool,
    /// `shaderFloat16`.
    pub half: Option<FloatBehavior>,
    pub float: FloatBehavior,
    /// `shaderFloat64`, with `int64`.
    pub double: Option<FloatBehavior>,
    /// `shaderFloatControls2`, where every width has `special_values_mode`.
    pub float_controls2: bool,
    /// `Exp2` of any float is within 2 ulps. Vulkan allows more for each unit of the operand.
    pub accurate_exp2: bool,
    pub sub_groups: Option<SubGroups>,
    /// `cooperativeMatrix`: those of sub-groups, whose component types the device has.
    pub matrix_products: Vec<MatrixProduct>,
    /// `shaderIntegerDotProduct`, where it is accelerated.
    pub dot_product: bool,
    /// `shaderBufferFloat32AtomicAdd`.
    pub atomic_float_add: bool,
    /// `shaderBufferFloat64AtomicAdd`.
    pub atomic_double_add: bool,
    /// `shaderDeviceClock`.
    pub device_clock: bool,
    /// `shaderSubgroupClock`.
    pub sub_group_clock: bool,
    /// `VK_EXT_pci_bus_info`.
    pub pci_bus_info: bool,
    pub external: ExternalHandles,
    pub images: Images,
    /// `maxPushConstantsSize`.
    pub push_constant_bytes: u32,
    /// `maxComputeSharedMemorySize`.
    pub local_memory_bytes: u32,
    /// `maxComputeWorkGroupInvocations`, as far as they fit in one row. Programs take them to.
    pub max_group_size: u32,
    /// `maxComputeWorkGroupSize`.
    pub max_group_sizes: [u32; 3],
    /// `maxComputeWorkGroupCount`.
    pub max_group_counts: [u32; 3],
    /// `maxPerStageDescriptorStorageBuffers`, which matters without device addresses.
    pub bound_buffers: u32,
    /// `maxStorageBufferRange`.
    pub buffer_range: u32,
}

/// How a device treats one floating-point width. The default promises nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FloatBehavior {
    /// There is a multiply-add that rounds once: `OpFmaKHR`, or else GLSL.std.450 `Fma`.
    pub fused_fma: bool,
    /// `VK_KHR_shader_fma` offers `OpFmaKHR`.
    pub fma_instruction: bool,
    /// `OpFDiv` and `Sqrt` are correctly rounded over the whole range, which Vulkan does not promise.
    pub exact_divide_sqrt: bool,
    /// Denormals survive arithmetic, given the modes below.
    pub denormals: bool,
    /// Shaders ask for `DenormPreserve`.
    pub denorm_preserve_mode: bool,
    /// A shader may leave that mode out and still ask for it in the other widths.
    pub own_denorm_mode: bool,
    /// Shaders ask for `SignedZeroInfNanPreserve`.
    pub special_values_mode: bool,
    /// Shaders ask for `RoundingModeRTE`.
    pub round_to_even_mode: bool,
}

impl FloatBehavior {
    /// That of the library's arithmetic in integers.
    pub const EMULATED: Self = Self {
        fused_fma: true,
        fma_instruction: false,
        exact_divide_sqrt: true,
        denormals: true,
        denorm_preserve_mode: false,
        own_denorm_mode: true,
        special_values_mode: false,
        round_to_even_mode: false,
    };
}

/// Sub-groups that can vote, ballot, shuffle and do arithmetic. Sizes are powers of two.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SubGroups {
    /// The size for a kernel that asks for none.
    pub size: u32,
    pub min_size: u32,
    pub max_size: u32,
    /// `maxComputeWorkgroupSubgroups`, where there is a choice of size.
    pub max_in_group: u32,
    pub clustered: bool,
    /// `shaderSubgroupExtendedTypes`, with `int64`.
    pub int64: bool,
    /// `computeFullSubgroups`.
    pub full: bool,
    /// `shaderMaximalReconvergence`.
    pub reconverge: bool,
    /// One that waits for another never keeps it from running. Vulkan does not tell, so this follows
    /// what the maker's own OpenCL reports.
    pub independent: bool,
}

impl SubGroups {
    /// The hardware's own sizes, smallest first.
    pub fn sizes(self) -> impl Iterator<Item = u32> {
        (self.min_size.ilog2()..=self.max_size.ilog2()).map(|log| 1 << log)
    }

    /// The sizes that a kernel may ask for, smallest first. One below the hardware's is a part of its sub-group.
    pub fn offered_sizes(self) -> impl Iterator<Item = u32> {
        let parts = [4, 8, 16, 32].into_iter();
        let parts = parts.filter(move |&size| size < self.min_size);
        parts.chain(self.sizes())
    }
}

/// The file descriptors that a device can import. It can export those of semaphores too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ExternalHandles {
    pub opaque_memory: bool,
    pub dma_buf: bool,
    pub opaque_semaphore: bool,
    pub sync_file: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Images {
    /// `shaderStorageImageWriteWithoutFormat`. Without it a shader names each written image's format.
    pub formatless_writes: bool,
    /// `shaderStorageImageReadWithoutFormat`, the same for `read_write` images.
    pub formatless_reads: bool,
    /// Formats of 32-bit floats have the linear filter that Vulkan reports for them.
    pub filters_floats: bool,
    /// The longest side of a 1D or 2D image.
    pub max_side_2d: u32,
    pub max_side_3d: u32,
    pub max_layers: u32,
    /// `maxTexelBufferElements`.
    pub max_buffer_texels: u32,
    /// `maxPerStageDescriptorSampledImages`.
    pub max_sampled: u32,
    /// `maxPerStageDescriptorStorageImages`.
    pub max_storage: u32,
    /// `maxPerStageDescriptorSamplers`.
    pub max_samplers: u32,
}

impl Images {
    /// Whether a shader must name the format of an image that it accesses so.
    pub fn needs_format(&self, access: Access) -> bool {
        match access {
            Access::Read => false,
            Access::Write => !self.formatless_writes,
            Access::ReadWrite => !(self.formatless_writes && self.formatless_reads),
        }
    }
}

impl Hardware {
    /// That of a capable desktop GPU.
    pub fn desktop() -> Self {
        let exact = FloatBehavior {
            fused_fma: true,
            fma_instruction: false,
            exact_divide_sqrt: true,
            denormals: true,
            denorm_preserve_mode: false,
            own_denorm_mode: true,
            special_values_mode: true,
            round_to_even_mode: true,
        };
        Self {
            spirv_version: (1, 5),
            vendor: None,
            vendor_attributes: false,
            cpu: false,
            device_addresses: true,
            biased_addresses: false,
            int8: true,
            int16: true,
            int64: true,
            storage8: true,
            storage16: true,
            atomics64: true,
            local_atomics64: true,
            explicit_local_layout: true,
            half: Some(FloatBehavior {
                exact_divide_sqrt: false,
                ..exact
            }),
            float: FloatBehavior {
                denormals: false,
                exact_divide_sqrt: false,
                ..exact
            },
            double: Some(exact),
            float_controls2: false,
            accurate_exp2: false,
            sub_groups: Some(SubGroups {
                size: 32,
                min_size: 32,
                max_size: 32,
                max_in_group: u32::MAX,
                clustered: true,
                int64: true,
                full: true,
                reconverge: false,
                independent: true,
            }),
            matrix_products: Vec::new(),
            dot_product: true,
            atomic_float_add: true,
            atomic_double_add: true,
            device_clock: true,
            sub_group_clock: true,
            pci_bus_info: true,
            external: ExternalHandles {
                opaque_memory: true,
                dma_buf: true,
                opaque_semaphore: true,
                sync_file: true,
            },
            images: Images {
                formatless_writes: true,
                formatless_reads: true,
                filters_floats: true,
                max_side_2d: 16384,
                max_side_3d: 2048,
                max_layers: 2048,
                max_buffer_texels: 1 << 27,
                max_sampled: 128,
                max_storage: 64,
                max_samplers: 32,
            },
            push_constant_bytes: 256,
            local_memory_bytes: 48 << 10,
            max_group_size: 1024,
            max_group_sizes: [1024, 1024, 64],
            max_group_counts: [65535; 3],
            bound_buffers: 64,
            buffer_range: u32::MAX,
        }
    }
}
