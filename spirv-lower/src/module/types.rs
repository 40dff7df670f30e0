//! Types. A value of any type is a flat list of scalars, its *parts*.

use super::instruction::Id;
use smallvec::SmallVec;
use tuff_abi::{Access, ImageShape};
use tuff_ir::{MatrixType, Space, Type};

#[derive(Clone, Debug)]
pub enum Kind {
    Void,
    Scalar(Type),
    /// A vector or array.
    Sequence {
        element: Id,
        count: u64,
    },
    Struct(Vec<Member>),
    Pointer {
        space: Space,
        pointee: Id,
    },
    /// Its value is a [`tuff_abi::ImageBits`].
    Image(ImageShape, Access),
    /// Its value is what [`tuff_abi::Sampler::to_bits`] gives.
    Sampler,
    /// An image of this type, then a sampler.
    SampledImage(Id),
    /// Its value is the address of its buffer.
    Pipe(Access),
    Queue,
    /// An event of either kind, or a reservation: 64 bits.
    Handle,
    /// Its value is a [handle](tuff_ir::Matrix::Handle).
    Matrix(MatrixType),
    /// Has no values.
    Opaque,
}

impl Kind {
    /// Whether a shader must know its value, because that stands for a descriptor.
    pub fn is_image_or_sampler(&self) -> bool {
        matches!(
            self,
            Self::Image(..) | Self::Sampler | Self::SampledImage(_)
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub ty: Id,
    pub offset: u64,
}

/// Sizes and counts saturate, so a type may be far too large for any variable or value.
#[derive(Clone, Debug)]
pub struct TypeInfo {
    pub kind: Kind,
    pub size: u64,
    pub align: u32,
    pub part_count: u64,
}

/// One scalar of a value, and where memory holds it.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub offset: u64,
    pub ty: Type,
}

pub type Parts = SmallVec<[Part; 4]>;
