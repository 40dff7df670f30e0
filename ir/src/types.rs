//! The types of values.

use crate::op::named_enum;

named_enum! {
    /// Integers have no sign; operations do. `Void` is the type of an instruction with no result,
    /// or with several that [`Op::Extract`](crate::Op::Extract) reads.
    pub enum Type { Void "void", Bool "bool", I8 "i8", I16 "i16", I32 "i32", I64 "i64", F16 "f16", F32 "f32", F64 "f64" }
}

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    /// The integer type of 1, 2, 4 or 8 bytes.
    pub fn int(bytes: u32) -> Self {
        match bytes {
            1 => Self::I8,
            2 => Self::I16,
            4 => Self::I32,
            _ => Self::I64,
        }
    }

    /// The integer type of the same size.
    pub fn as_int(self) -> Self {
        Self::int(self.bytes())
    }

    /// All of the type's bits. Constants are stored zero-extended.
    pub fn mask(self) -> u64 {
        u64::MAX.checked_shr(64 - self.bits()).unwrap_or(0)
    }

    pub fn sign_bit(self) -> u64 {
        self.mask() ^ (self.mask() >> 1)
    }

    /// Reads a constant as signed.
    pub fn signed(self, bits: u64) -> i64 {
        (if bits & self.sign_bit() != 0 {
            bits | !self.mask()
        } else {
            bits
        }) as i64
    }
}
