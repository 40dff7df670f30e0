//! Whether two loads or stores touch the same bytes.

use super::{Linear, Origins};
use crate::{Block, Function, Space, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    None,
    /// They begin at one address, and are equally wide.
    Exact,
    Possible,
}

/// The bytes that an access touches.
#[derive(Clone)]
pub struct Place {
    pub space: Space,
    address: Linear,
    bytes: u64,
    /// One of the objects that it may be in. Two places that may share any have the same.
    object: Option<Value>,
}

pub struct Aliases {
    origins: Origins,
    buffers_overlap: bool,
}

impl Aliases {
    /// `buffers_overlap` says that two arguments may be the same memory.
    pub fn new(func: &Function, blocks: &[Block], buffers_overlap: bool) -> Self {
        Self {
            origins: Origins::new(func, blocks),
            buffers_overlap,
        }
    }

    /// That of a load or store which existed when the analysis ran, and whose space is known.
    pub fn place(&self, func: &Function, access: Value) -> Place {
        let space = func[access].op.space().expect("a load or store");
        let address = func[access].args[0];
        let origin = self.origins.of(address);
        let is_unknown = origin.opaque || self.buffers_overlap && space == Space::Global;
        Place {
            space,
            address: Linear::of(func, address),
            bytes: func.accessed_type(access).bytes().into(),
            object: origin.roots.first().copied().filter(|_| !is_unknown),
        }
    }
}

impl Place {
    /// Each value in the two addresses must be the same at both accesses, as it is within one round of a loop.
    pub fn overlap(&self, other: &Self) -> Overlap {
        if self.space != other.space {
            return Overlap::None;
        }
        if self.address.terms != other.address.terms {
            return match (self.object, other.object) {
                (Some(own), Some(others)) if own != others => Overlap::None,
                _ => Overlap::Possible,
            };
        }
        // Offsets wrap, as addresses do.
        let ahead = other.address.constant.wrapping_sub(self.address.constant);
        if ahead == 0 && self.bytes == other.bytes {
            Overlap::Exact
        } else if ahead >= self.bytes && ahead.wrapping_neg() >= other.bytes {
            Overlap::None
        } else {
            Overlap::Possible
        }
    }
}
