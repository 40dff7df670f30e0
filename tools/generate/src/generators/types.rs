//! The scalar and vector types of generated kernels.

use crate::random::Random;
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    /// Of one lane.
    pub bytes: usize,
    pub lanes: usize,
}

pub const INT: Type = Type::new(Kind::Signed, 4);
pub const UINT: Type = Type::new(Kind::Unsigned, 4);
pub const LONG: Type = Type::new(Kind::Signed, 8);
pub const ULONG: Type = Type::new(Kind::Unsigned, 8);

impl Type {
    pub const fn new(kind: Kind, bytes: usize) -> Self {
        Self {
            kind,
            bytes,
            lanes: 1,
        }
    }

    /// An integer.
    pub fn any_scalar(random: &mut Random) -> Self {
        Self::new(
            random.pick(&[Kind::Signed, Kind::Unsigned]),
            1 << random.below(4),
        )
    }

    /// An integer, or a vector of them.
    pub fn any(random: &mut Random) -> Self {
        let lanes = random.pick(&[1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3, 4, 4, 8, 16]);
        Self::any_scalar(random).with_lanes(lanes)
    }

    pub fn with_lanes(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    pub fn with_bytes(self, bytes: usize) -> Self {
        Self { bytes, ..self }
    }

    pub fn with_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub fn scalar(self) -> Self {
        self.with_lanes(1)
    }

    pub fn unsigned(self) -> Self {
        self.with_kind(Kind::Unsigned)
    }

    pub fn is_signed(self) -> bool {
        self.kind == Kind::Signed
    }

    /// Of one lane.
    pub fn bits(self) -> usize {
        8 * self.bytes
    }

    /// An integer with the low bits of `bits` in each lane.
    pub fn constant(self, bits: u64) -> String {
        match self.lanes {
            1 => format!("(({self}){bits:#x}ul)"),
            _ => format!("(({self})(({}){bits:#x}ul))", self.scalar()),
        }
    }

    /// What follows the name of a built-in such as `vload4`.
    pub fn suffix(self) -> String {
        match self.lanes {
            1 => String::new(),
            lanes => lanes.to_string(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let names = match self.kind {
            Kind::Signed => ["char", "short", "int", "long"],
            Kind::Unsigned => ["uchar", "ushort", "uint", "ulong"],
            Kind::Float => ["", "half", "float", "double"],
        };
        write!(f, "{}{}", names[self.bytes.ilog2() as usize], self.suffix())
    }
}
