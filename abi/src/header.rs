//! This crate's numbers as OpenCL C, so that the built-in library repeats none of them.

use crate::device::Quirks;
use crate::enqueue::{self, Kind, range, record};
use crate::image::{Addressing, ImageBits, ImageProperty, Mips, Sampler};
use crate::pipe;
use spirv::{GroupOperation, Op};

/// One `#define` a row.
macro_rules! defines {
    ($($name:ident = $value:expr;)*) => {
        [$(format!("#define {} {}\n", stringify!($name), $value as u64)),*].concat()
    };
}

/// The text that the library's build script compiles before the library.
pub fn library_header() -> String {
    let addressing = |mode: Addressing| Sampler::ADDRESSING.encode(mode as u32);
    let mut text = defines! {
        REQUESTS_HEADER_WORDS = enqueue::HEADER_WORDS;
        REQUESTS_CLAIMED = enqueue::header::CLAIMED;
        REQUESTS_ROOM = enqueue::header::ROOM;
        REQUESTS_LAST_EVENT = enqueue::header::LAST_EVENT;
        REQUESTS_SLOTS_IN_USE = enqueue::header::SLOTS_IN_USE;
        SLOTS = enqueue::SLOTS;
        SLOT_WORDS = enqueue::SLOT_WORDS;
        RECORD_KIND = record::KIND;
        RECORD_LENGTH = record::LENGTH;
        RECORD_MAKER = record::MAKER;
        RECORD_EVENT = record::EVENT;
        RECORD_WAIT_COUNT = record::WAIT_COUNT;
        RECORD_WAITS = record::WAITS;
        KIND_KERNEL = Kind::Kernel;
        KIND_MARKER = Kind::Marker;
        KIND_STATUS = Kind::Status;
        KIND_CAPTURE = Kind::Capture;
        RANGE_WORDS = enqueue::RANGE_WORDS;
        RANGE_DIMENSIONS = range::DIMENSIONS;
        RANGE_GLOBAL_SIZE = range::GLOBAL_SIZE;
        RANGE_LOCAL_SIZE = range::LOCAL_SIZE;

        PIPE_HEADER_BYTES = pipe::HEADER_BYTES;
        PIPE_PACKETS = pipe::header::PACKETS;
        PIPE_WRITTEN = pipe::header::WRITTEN;
        PIPE_READ = pipe::header::READ;
        PIPE_CAPACITY = pipe::header::CAPACITY;
        PIPE_MASK = pipe::header::MASK;

        IMAGE_UNFILTERED = ImageBits::UNFILTERED.mask();
        IMAGE_ENCODES_SRGB = ImageBits::ENCODES_SRGB.mask();
        IMAGE_NARROW = ImageBits::NARROW.mask();
        IMAGE_INTEGER = ImageBits::INTEGER.mask();
        IMAGE_PADDING = ImageBits::PADDING.mask();
        IMAGE_PADDING_SHIFT = ImageBits::PADDING.shift;
        IMAGE_LAST_LEVEL_SHIFT = ImageBits::LAST_LEVEL.shift;
        IMAGE_WIDTH = ImageProperty::Width;
        IMAGE_HEIGHT = ImageProperty::Height;
        IMAGE_DEPTH = ImageProperty::Depth;
        IMAGE_ORDER = ImageProperty::ChannelOrder;
        IMAGE_TYPE = ImageProperty::ChannelType;

        SAMPLER_NORMALIZED = Sampler::NORMALIZED.mask();
        SAMPLER_ADDRESSING = Sampler::ADDRESSING.mask();
        SAMPLER_LINEAR = Sampler::LINEAR.mask();
        SAMPLER_MIP_LINEAR = Sampler::MIP_LINEAR.mask();
        SAMPLER_MIP_LEAST_SHIFT = Sampler::MIP_LEAST.shift;
        SAMPLER_MIP_BELOW_TOP_SHIFT = Sampler::MIP_BELOW_TOP.shift;
        MIP_TOP = Mips::TOP;
        MIP_STEPS_IN_A_LEVEL = Mips::STEPS_IN_A_LEVEL;
        ADDRESS_NONE = addressing(Addressing::None);
        ADDRESS_EDGE = addressing(Addressing::ClampToEdge);
        ADDRESS_BORDER = addressing(Addressing::Clamp);
        ADDRESS_REPEAT = addressing(Addressing::Repeat);
        ADDRESS_MIRROR = addressing(Addressing::MirroredRepeat);

        GROUP_IADD = Op::GroupNonUniformIAdd;
        GROUP_FADD = Op::GroupNonUniformFAdd;
        GROUP_IMUL = Op::GroupNonUniformIMul;
        GROUP_FMUL = Op::GroupNonUniformFMul;
        GROUP_SMIN = Op::GroupNonUniformSMin;
        GROUP_UMIN = Op::GroupNonUniformUMin;
        GROUP_FMIN = Op::GroupNonUniformFMin;
        GROUP_SMAX = Op::GroupNonUniformSMax;
        GROUP_UMAX = Op::GroupNonUniformUMax;
        GROUP_FMAX = Op::GroupNonUniformFMax;
        GROUP_AND = Op::GroupNonUniformBitwiseAnd;
        GROUP_OR = Op::GroupNonUniformBitwiseOr;
        REDUCE = GroupOperation::Reduce;
        INCLUSIVE = GroupOperation::InclusiveScan;
        EXCLUSIVE = GroupOperation::ExclusiveScan;
        CLUSTERED = GroupOperation::ClusteredReduce;
    };
    for name in Quirks::NAMES {
        text += &format!("int __quirk_{name}(void);\n");
    }
    text
}
