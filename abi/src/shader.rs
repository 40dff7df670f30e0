//! A kernel compiled for one device, and how a launch passes it its inputs.
//!
//! Inputs travel in the *argument block*, a run of bytes described by [`Shader::fields`]. Its first
//! [`Shader::push_bytes`] are push constants. If the block is longer, all of it is also copied to
//! device memory, and a [`Buffer::Block`] field among the push constants points there.

use crate::image::{ImageProperty, Sampler, Texels};
use crate::printf;
use serde::{Deserialize, Serialize};

/// The entry point's name in every shader.
pub const ENTRY_POINT: &std::ffi::CStr = c"main";

/// Every buffer's address, and every sub-buffer's, is a multiple of this.
pub const BUFFER_ALIGNMENT: u32 = 128;

/// The work-items that an invocation of a [`Variant::coarse`] shader runs.
pub const COARSENING: u32 = 4;

/// See [`Variant::large_buffers`].
pub const LARGE_BUFFER_BYTES: u64 = (1 << 31) - (1 << 20);

/// The 32-bit specialisation constants of every shader, by id.
pub mod constant_id {
    /// The dispatch's work-group size: three constants, x first.
    pub const GROUP_SIZE: u32 = 0;
    /// All local memory, in units of 16 bytes, rounded up and at least 1.
    pub const LOCAL_UNITS: u32 = 3;
    /// The product of the group's sizes.
    pub const GROUP_ITEMS: u32 = 4;
    /// The upper half of the bias, with [`Hardware::biased_addresses`](crate::Hardware::biased_addresses).
    pub const ADDRESS_BIAS: u32 = 5;
    /// The byte offset in local memory of the first `local` argument; the others follow in order.
    pub const LOCAL_OFFSETS: u32 = 6;
}

/// The facts of a launch that are compiled into the shader.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Variant {
    /// The launch has a global offset, a global size of 2^31 or more in some dimension, or takes
    /// several dispatches (a non-uniform range, or one past the group-count limits).
    pub general_range: bool,
    /// The dispatch has [`COARSENING`] times fewer groups along x. Only where [`Shader::coarsenable`].
    pub coarse: bool,
    /// The groups have a size of the runtime's choice, and may reach past the range, where their work-items do nothing.
    /// Only with [`Shader::free_axes`].
    pub padded: bool,
    /// A side of the work-group is longer than Vulkan allows along its axis, so Vulkan sees the group as one row.
    pub one_row: bool,
    pub bounds: Bounds,
    /// Local memory starts as zeros in each work-group.
    pub zeroed_local: bool,
    /// Private variables start as zeros.
    pub zeroed_private: bool,
    /// Two memory arguments share a byte.
    pub overlapping: bool,
    /// Some pointer argument is not the start of a buffer, so each comes with a [`Source::Offset`].
    pub interior: bool,
    /// Some argument has more than [`LARGE_BUFFER_BYTES`], so an offset in it may not fit a signed word.
    pub large_buffers: bool,
    /// What [`Target::row_sub_groups`](crate::Target::row_sub_groups) gives for the launch.
    pub row_sub_groups: Option<u32>,
    /// The value of each sampler argument, in order. Those left out read as nearest, unaddressed.
    pub samplers: Vec<Sampler>,
    /// What the shader must know of image arguments, by argument. Those left out have the default.
    pub texels: Vec<(u32, Texels)>,
    /// The values of some of the [`Shader::facts`]. The results are the same to the bit, with them or without.
    pub known: Vec<(Fact, u32)>,
}

/// A word that a launch supplies, and that can be compiled in instead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Fact {
    /// The word at this byte offset in a by-value argument. Bytes past the argument's end are 0.
    Value { arg: u32, offset: u32 },
    /// The work-group's size along an axis. Not with [`Variant::general_range`].
    GroupSize(u8),
    /// The launch's groups along an axis, before any coarsening. Not with [`Variant::general_range`].
    GroupCount(u8),
}

/// What becomes of an access outside the object that its pointer comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Bounds {
    /// It is undefined, as in OpenCL.
    #[default]
    Unchecked,
    /// It touches no memory but the kernel's own objects.
    Confined,
    /// It is skipped, and reported in a [`printf`] record.
    Reported,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shader {
    /// Vulkan SPIR-V.
    pub spirv: Vec<u32>,
    /// Only what the kernel reads. No field straddles `push_bytes`.
    pub fields: Vec<Field>,
    /// The argument block's length, a multiple of 4.
    pub block_bytes: u32,
    /// A multiple of 4.
    pub push_bytes: u32,
    /// Descriptor set 0; the index is the binding number.
    pub bindings: Vec<Binding>,
    /// The contents of [`Buffer::Constants`].
    pub constants: Constants,
    /// The kernel's own `local` variables. `local` arguments are placed after them.
    pub local_bytes: u32,
    /// Each `local` argument's offset is a multiple of its entry here, in order.
    pub local_alignments: Vec<u32>,
    /// Private memory that is not in registers.
    pub private_bytes: u32,
    /// How much of that, for each work-item, is in [`Buffer::Private`].
    pub spilled_bytes: u32,
    /// The kernel is short, and its work-items do not care how they are grouped.
    pub coarsenable: bool,
    /// If the kernel cannot tell how its work-items are grouped, along how many axes it asks for their ids.
    pub free_axes: Option<u8>,
    /// The most that an invocation runs, counted in the IR. `None` if there are loops.
    pub instructions: Option<u64>,
    /// A work-group may wait in a loop for another.
    pub may_wait: bool,
    /// About how many 32-bit values a work-item holds at once.
    pub live_words: u32,
    /// What would be worth knowing, in order. Empty where that could change a result, and with [`Variant::known`].
    pub facts: Vec<Fact>,
    /// If the kernel uses sub-groups, their size. Vulkan then sees its work-groups as one row, which it fills them from.
    pub sub_group_size: Option<u32>,
    /// For each argument, whether the kernel may write the memory that it names.
    pub writes: Vec<bool>,
    /// The `printf` calls, indexed by the number in their records.
    pub printf: Vec<printf::Call>,
}

/// A value at `offset` in the argument block, little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub offset: u32,
    pub source: Source,
}

/// What a field holds. Dimensions past the launch's have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Source {
    /// The bytes of this by-value argument.
    Value(u32),
    /// 64 bits: a device address. That of a null buffer is the [bias](constant_id::ADDRESS_BIAS), or else 0.
    Address(Buffer),
    /// 64 bits: the bytes of this buffer or `local` argument. Not with [`Bounds::Unchecked`].
    Size(u32),
    /// 64 bits: how far this argument points past its [`Source::Address`]. Only with [`Variant::interior`].
    Offset(u32),
    /// 32 bits: 1 if there is a default queue on the device.
    DefaultQueue,
    /// 32 bits: the launch's number, for the [`enqueue`](crate::enqueue) records that it makes.
    Command,
    /// 32 bits: a property of this image argument.
    Image(u32, ImageProperty),
    /// 32 bits.
    WorkDim,
    /// 32 bits: the groups of the whole dispatch. Vulkan's own count is that of one slice of it.
    DispatchGroups(u8),
    /// 64 bits; this and all below occur only with [`Variant::general_range`].
    GlobalOffset(u8),
    /// 64 bits. Also with [`Variant::padded`].
    GlobalSize(u8),
    /// 64 bits: the groups of the whole launch, a partial last one included.
    GroupCount(u8),
    /// 64 bits: the launch's number for this dispatch's group 0.
    FirstGroup(u8),
    /// 32 bits: the size of a whole work-group.
    EnqueuedGroupSize(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Buffer {
    /// A `global`, `constant` or pipe argument.
    Arg(u32),
    /// [`Shader::constants`], uploaded once.
    Constants,
    /// The variables of a program that has any in global memory, or that enqueues kernels. Its constants are there
    /// too, so that all kernels see one address for each.
    Variables,
    /// The launch's [`enqueue`](crate::enqueue) buffer.
    Requests,
    /// The launch's [`printf`] buffer.
    Printf,
    /// [`Shader::spilled_bytes`] for each work-item of the dispatch, which has one group along y and z.
    Private,
    /// Two words: one that a shader sets if the driver has cut its loops short, then the number 2.
    /// Only with [`Quirks::loop_limit`](crate::Quirks::loop_limit).
    Alarm,
    /// The copy of the argument block, aligned to [`BUFFER_ALIGNMENT`].
    Block,
}

/// Sampled views carry the swizzle of their channel order. Storage views have none: the shader
/// moves the channel of a `CL_A` image to red, and spreads `CL_INTENSITY` and `CL_LUMINANCE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Binding {
    /// A `read_only` image argument: a sampled image, or a uniform texel buffer for a 1D buffer.
    SampledImage(u32),
    /// One mip level of any other image argument: a storage image, or a storage texel buffer for a 1D buffer.
    StorageImage(u32, u8),
    /// A sampler with a float border. It is unnormalised only where Vulkan allows that.
    Sampler(Sampler),
    /// Without device addresses: the whole of a buffer. An address is then a number that tells the buffer
    /// from others, and below it 32 bits of offset in the binding.
    Buffer(Buffer),
    /// In place of more buffers than the device can bind: one that holds a copy of each for the launch,
    /// [`Buffer::Variables`] or else [`Buffer::Constants`] first. [`Buffer::Block`] stays apart.
    Gathered,
}

/// Program-scope `constant` data and string literals that the kernel reaches.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Constants {
    pub bytes: Vec<u8>,
    /// Offsets of 64-bit values to which the upload adds the buffer's own address.
    pub relocations: Vec<u32>,
}
