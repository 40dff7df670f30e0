//! A compute dispatch, and all that it uses.

use super::descriptor::Bound;
use super::hazards::{Access, Resource};
use crate::memory::buffer::Buffer;
use crate::pipeline::Pipeline;
use smallvec::SmallVec;
use std::sync::Arc;

/// A buffer that a shader reaches by address.
#[derive(Clone, Copy)]
pub struct Addressed<'a> {
    pub buffer: &'a Arc<Buffer>,
    /// The shader may write it.
    pub write: bool,
}

pub struct Dispatch<'a> {
    pub pipeline: &'a Arc<Pipeline>,
    pub push: &'a [u8],
    /// By binding number.
    pub bindings: &'a [Bound],
    pub addressed: &'a [Addressed<'a>],
    pub groups: [u32; 3],
}

/// Some of a dispatch's groups.
#[derive(Clone, Copy)]
pub(crate) struct GroupBox {
    pub first: [u32; 3],
    pub count: [u32; 3],
}

impl<'a> Dispatch<'a> {
    #[inline]
    pub(crate) fn accesses(&self) -> SmallVec<[Access<'a>; 16]> {
        let mut accesses = SmallVec::new();
        for &Addressed { buffer, write } in self.addressed {
            accesses.push(Access {
                resource: Resource::Buffer(buffer),
                write,
            });
        }
        for access in self.bindings.iter().filter_map(Bound::access) {
            accesses.push(access);
        }
        accesses
    }
}
