//! The values that a kernel's arguments have been given.

use crate::object::memory::format::ImageFormat;
use crate::object::memory::mem::Mem;
use smallvec::SmallVec;
use std::sync::Weak;
use tuff_abi::{self as abi, Sampler};

/// What the compiler needs to know of an image.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ImageTraits {
    pub format: ImageFormat,
    pub last_level: u8,
}

/// An argument does not keep its memory object alive.
#[derive(Clone)]
pub(crate) enum Value {
    Unset,
    Bytes(SmallVec<[u8; 16]>),
    Null,
    Mem {
        mem: Weak<Mem>,
        image: Option<ImageTraits>,
    },
    Pointer(u64),
    Local(u64),
    Sampler(Sampler),
}

impl Value {
    pub fn is_unset(&self) -> bool {
        matches!(self, Value::Unset)
    }

    /// Whether putting `new` in its place changes the kernel's [`Specifics`].
    pub fn changes_specifics(&self, new: &Value) -> bool {
        match (self, new) {
            (Value::Local(old), Value::Local(new)) => old != new,
            (Value::Sampler(old), Value::Sampler(new)) => old != new,
            (Value::Mem { image: old, .. }, Value::Mem { image: new, .. }) => old != new,
            (_, Value::Local(_) | Value::Sampler(_)) => true,
            _ => false,
        }
    }
}

/// The part of the arguments that is compiled into pipelines.
#[derive(Default, PartialEq)]
pub(crate) struct Specifics {
    /// The size of each `local` argument, or `None` while it is not set.
    pub locals: SmallVec<[Option<u64>; 4]>,
    pub samplers: Vec<Sampler>,
    /// Each with the number of its argument.
    pub images: SmallVec<[(u32, ImageTraits); 4]>,
}

impl Specifics {
    pub fn of(signature: &abi::Kernel, values: &[Value]) -> Self {
        let mut specifics = Specifics::default();
        for (number, (arg, value)) in (0..).zip(signature.args.iter().zip(values)) {
            match *value {
                Value::Local(size) => specifics.locals.push(Some(size)),
                Value::Unset if arg.kind == abi::ArgKind::Local => specifics.locals.push(None),
                Value::Sampler(sampler) => specifics.samplers.push(sampler),
                Value::Mem {
                    image: Some(image), ..
                } => specifics.images.push((number, image)),
                _ => {}
            }
        }
        specifics
    }
}
