//! The products that a device's matrix units compute.

/// `result = a * b + c`, done by one sub-group together. `a` has `m` rows and `k` columns, and `b` has `n` columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MatrixProduct {
    pub m: u32,
    pub n: u32,
    pub k: u32,
    pub a: MatrixComponent,
    pub b: MatrixComponent,
    pub c: MatrixComponent,
    pub result: MatrixComponent,
    /// An integer sum stops at the end of its range.
    pub saturating: bool,
}

impl MatrixProduct {
    /// In bytes, of a matrix in memory and of its stride. Vulkan asks for no more.
    pub const ALIGNMENT: u32 = 16;
}

/// In the order in which Vulkan and OpenCL both number them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MatrixComponent {
    Half,
    Float,
    Double,
    Char,
    Short,
    Int,
    Long,
    Uchar,
    Ushort,
    Uint,
    Ulong,
}

impl MatrixComponent {
    pub const ALL: [Self; 11] = {
        use MatrixComponent::*;
        [
            Half, Float, Double, Char, Short, Int, Long, Uchar, Ushort, Uint, Ulong,
        ]
    };

    pub fn is_float(self) -> bool {
        matches!(self, Self::Half | Self::Float | Self::Double)
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }

    pub fn bytes(self) -> u8 {
        match self {
            Self::Char | Self::Uchar => 1,
            Self::Half | Self::Short | Self::Ushort => 2,
            Self::Float | Self::Int | Self::Uint => 4,
            Self::Double | Self::Long | Self::Ulong => 8,
        }
    }
}
