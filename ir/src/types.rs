//! The types of values.

use std::fmt::{Display, Formatter, Result};

/// Integers have no sign; operations do. Among scalars of one kind, the wider type is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Type {
    /// That of an instruction with no result, and of a call, whose results
    /// [`Op::Extract`](crate::Op::Extract) reads.
    Void,
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    /// Two to four lanes, of 16 bytes at most together.
    Vector(Lane, u8),
    Opaque(Opaque),
}

/// What a vector can hold. There are no vectors of `i8` or `i16`, whose arithmetic is done in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Lane {
    I32,
    I64,
    F16,
    F32,
    F64,
}

/// A value that only the driver knows the form of. It has no bits: it cannot be computed with, cast or
/// put in memory, and only the operations made for it take it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Opaque {
    Image,
    Sampler,
    /// Unlike the others, it can be a block's parameter. Its only constant is that of zeros.
    Matrix(MatrixType),
}

/// A cooperative matrix, which the work-items of a sub-group hold between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MatrixType {
    pub is_float: bool,
    /// The size of a component.
    pub bytes: u8,
    pub rows: u8,
    pub columns: u8,
    /// Its place in a product, as SPIR-V's `CooperativeMatrixUse` numbers them.
    pub role: u8,
}

impl MatrixType {
    pub fn component(self) -> Type {
        let integer = Type::int(self.bytes.into());
        if self.is_float {
            integer.as_float()
        } else {
            integer
        }
    }

    /// The type in which operations take and give a component. Narrow integers travel in words.
    pub fn scalar(self) -> Type {
        match self.component() {
            Type::I8 | Type::I16 => Type::I32,
            other => other,
        }
    }

    /// Reads `matrix0_16_8_f16`: its role, rows, columns and component.
    fn from_name(name: &str) -> Option<Self> {
        let words: Vec<&str> = name.strip_prefix("matrix")?.split('_').collect();
        let [role, rows, columns, component] = words[..] else {
            return None;
        };
        let component = Type::from_name(component)?;
        Some(Self {
            is_float: component.is_float(),
            bytes: component.bytes() as u8,
            rows: rows.parse().ok()?,
            columns: columns.parse().ok()?,
            role: role.parse().ok()?,
        })
    }
}

impl From<MatrixType> for Type {
    fn from(matrix: MatrixType) -> Self {
        Self::Opaque(Opaque::Matrix(matrix))
    }
}

/// The types that have a name of their own.
const NAMED: [(Type, &str); 11] = [
    (Type::Void, "void"),
    (Type::Bool, "bool"),
    (Type::I8, "i8"),
    (Type::I16, "i16"),
    (Type::I32, "i32"),
    (Type::I64, "i64"),
    (Type::F16, "f16"),
    (Type::F32, "f32"),
    (Type::F64, "f64"),
    (Type::Opaque(Opaque::Image), "image"),
    (Type::Opaque(Opaque::Sampler), "sampler"),
];

impl Type {
    /// For a vector, the name of its lanes.
    pub fn name(self) -> &'static str {
        if self.as_matrix().is_some() {
            return "matrix";
        }
        let named = NAMED.iter().find(|(ty, _)| *ty == self.lane());
        named.expect("every scalar has a name").1
    }

    /// Reads what [`Display`] writes, such as `i32` or `f16x2`.
    pub fn from_name(name: &str) -> Option<Self> {
        if let Some(matrix) = MatrixType::from_name(name) {
            return Some(matrix.into());
        }
        if let Some((lane, count)) = name.split_once('x') {
            return Self::from_name(lane)?.vector(count.parse().ok()?);
        }
        let named = NAMED.iter().find(|(_, text)| *text == name);
        named.map(|&(ty, _)| ty)
    }

    /// `count` lanes of this scalar, if there is such a type. One lane is the scalar itself.
    pub fn vector(self, count: u32) -> Option<Self> {
        let lane = match self {
            _ if count == 1 => return Some(self),
            Self::I32 => Lane::I32,
            Self::I64 => Lane::I64,
            Self::F16 => Lane::F16,
            Self::F32 => Lane::F32,
            Self::F64 => Lane::F64,
            _ => return None,
        };
        let fits = (2..=4).contains(&count) && count * self.bytes() <= 16;
        fits.then_some(Self::Vector(lane, count as u8))
    }

    /// A vector's element; any other type is its own.
    pub fn lane(self) -> Self {
        match self {
            Self::Vector(Lane::I32, _) => Self::I32,
            Self::Vector(Lane::I64, _) => Self::I64,
            Self::Vector(Lane::F16, _) => Self::F16,
            Self::Vector(Lane::F32, _) => Self::F32,
            Self::Vector(Lane::F64, _) => Self::F64,
            _ => self,
        }
    }

    pub fn lanes(self) -> u32 {
        match self {
            Self::Vector(_, count) => count.into(),
            _ => 1,
        }
    }

    pub fn as_matrix(self) -> Option<MatrixType> {
        match self {
            Self::Opaque(Opaque::Matrix(matrix)) => Some(matrix),
            _ => None,
        }
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(..))
    }

    /// Those of all its lanes.
    pub fn bits(self) -> u32 {
        match self {
            Self::Void | Self::Opaque(_) => 0,
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
            Self::Vector(..) => self.lane().bits() * self.lanes(),
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// Whether it is a floating-point number, or a vector of them.
    pub fn is_float(self) -> bool {
        matches!(self.lane(), Self::F16 | Self::F32 | Self::F64)
    }

    /// Whether it is an integer, or a vector of them.
    pub fn is_int(self) -> bool {
        matches!(self.lane(), Self::I8 | Self::I16 | Self::I32 | Self::I64)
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

    /// The integer type of the same size. Halves in a vector become words, two to each.
    pub fn as_int(self) -> Self {
        if !self.is_vector() {
            return Self::int(self.bytes());
        }
        let lane = Self::int(self.lane().bytes().max(4));
        lane.vector(self.bytes() / lane.bytes()).unwrap_or(lane)
    }

    /// The floating-point type of the same size as this scalar of 2, 4 or 8 bytes.
    pub fn as_float(self) -> Self {
        match self.bytes() {
            2 => Self::F16,
            4 => Self::F32,
            _ => Self::F64,
        }
    }

    /// All of the type's bits, up to 64. Constants are stored zero-extended.
    pub fn mask(self) -> u64 {
        u64::MAX.checked_shr(64 - self.bits().min(64)).unwrap_or(0)
    }

    pub fn sign_bit(self) -> u64 {
        self.mask() ^ (self.mask() >> 1)
    }

    /// Reads a constant as signed.
    pub fn signed(self, bits: u64) -> i64 {
        let negative = bits & self.sign_bit() != 0;
        let extension = if negative { !self.mask() } else { 0 };
        (bits | extension) as i64
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(self.name())?;
        if self.is_vector() {
            write!(f, "x{}", self.lanes())?;
        }
        if let Some(matrix) = self.as_matrix() {
            let MatrixType {
                role,
                rows,
                columns,
                ..
            } = matrix;
            write!(f, "{role}_{rows}_{columns}_{}", matrix.component())?;
        }
        Ok(())
    }
}
