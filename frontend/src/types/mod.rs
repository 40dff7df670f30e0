//! Types, and their sizes.

mod name;

use crate::symbol::Symbol;
use rustc_hash::FxHashMap;
use tuff_abi::{Access, ImageShape};

/// In order of conversion rank, each unsigned type above its signed one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

/// Also the size of an image, a sampler and the other opaque types.
pub const POINTER_BYTES: u64 = 8;

pub const VECTOR_WIDTHS: [u8; 5] = [2, 3, 4, 8, 16];

impl Scalar {
    /// All that can be a vector's element.
    pub const ELEMENTS: [Scalar; 11] = {
        use Scalar::*;
        [
            Char, UChar, Short, UShort, Int, UInt, Long, ULong, Half, Float, Double,
        ]
    };

    pub fn integer(bytes: u32, signed: bool) -> Scalar {
        Self::ELEMENTS[2 * bytes.ilog2() as usize + usize::from(!signed)]
    }

    pub fn name(self) -> &'static str {
        [
            "bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half",
            "float", "double",
        ][self as usize]
    }

    pub fn bytes(self) -> u32 {
        match self {
            Self::Bool | Self::Char | Self::UChar => 1,
            Self::Short | Self::UShort | Self::Half => 2,
            Self::Int | Self::UInt | Self::Float => 4,
            Self::Long | Self::ULong | Self::Double => 8,
        }
    }

    pub fn bits(self) -> u32 {
        8 * self.bytes()
    }

    pub fn is_float(self) -> bool {
        self >= Scalar::Half
    }

    pub fn is_signed(self) -> bool {
        matches!(
            self,
            Scalar::Char | Scalar::Short | Scalar::Int | Scalar::Long
        )
    }

    /// The signed integer of the same size.
    pub fn signed(self) -> Scalar {
        Self::integer(self.bytes(), true)
    }

    pub fn unsigned(self) -> Scalar {
        Self::integer(self.bytes(), false)
    }

    pub fn promoted(self) -> Scalar {
        self.max(Scalar::Int)
    }

    /// The result of the usual arithmetic conversions.
    pub fn common(self, other: Scalar) -> Scalar {
        self.max(other).promoted()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Private,
    Global,
    Local,
    Constant,
    Generic,
}

impl Space {
    pub fn name(self) -> &'static str {
        ["private", "global", "local", "constant", "generic"][self as usize]
    }

    /// Whether a pointer to `other` converts implicitly to a pointer to this space.
    pub fn contains(self, other: Space) -> bool {
        self == other || (self == Space::Generic && other != Space::Constant)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    pub shape: ImageShape,
    pub depth: bool,
    pub access: Access,
}

impl Image {
    /// Each image type's name, shape and whether it holds depths.
    pub const KINDS: [(&'static str, ImageShape, bool); 8] = [
        ("image1d_t", ImageShape::D1, false),
        ("image1d_buffer_t", ImageShape::D1Buffer, false),
        ("image1d_array_t", ImageShape::D1Array, false),
        ("image2d_t", ImageShape::D2, false),
        ("image2d_array_t", ImageShape::D2Array, false),
        ("image3d_t", ImageShape::D3, false),
        ("image2d_depth_t", ImageShape::D2, true),
        ("image2d_array_depth_t", ImageShape::D2Array, true),
    ];

    pub fn name(self) -> &'static str {
        let kind = Self::KINDS
            .iter()
            .find(|&&(_, shape, depth)| shape == self.shape && depth == self.depth);
        kind.map_or("image", |&(name, ..)| name)
    }

    pub fn dimensions(self) -> u8 {
        match self.shape {
            ImageShape::D1 | ImageShape::D1Buffer | ImageShape::D1Array => 1,
            ImageShape::D2 | ImageShape::D2Array => 2,
            ImageShape::D3 => 3,
        }
    }

    pub fn is_array(self) -> bool {
        matches!(self.shape, ImageShape::D1Array | ImageShape::D2Array)
    }
}

/// An index into [`Types`]: of a pointer's or array's inner type, or of a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inner(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RecordId(pub u32);

/// A type without its qualifiers. An enumeration is its underlying integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Void,
    /// A scalar has one lane.
    Number(Scalar, u8),
    Pointer(Inner),
    Array(Inner),
    Record(RecordId),
    Atomic(Scalar),
    Image(Image),
    Sampler,
    Handle(Handle),
    /// Of packets of this type.
    Pipe(Inner, Access),
    /// A block of `^`, with the number of its [`Signature`].
    Closure(u32),
    Matrix(Matrix),
    /// What `coop_mat_load` and `coop_mat_init` give. It takes the type of the matrix that it is assigned to.
    SomeMatrix,
}

/// A cooperative matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Matrix {
    pub element: Scalar,
    pub rows: u8,
    pub columns: u8,
    pub role: spirv::CooperativeMatrixUse,
}

/// A matrix has no bytes of its own. This much stands for one in an array.
const MATRIX_BYTES: u64 = 4;

/// The opaque types that can be stored, compared and null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Handle {
    Event,
    Reservation,
    Queue,
    DeviceEvent,
}

impl Handle {
    pub fn name(self) -> &'static str {
        ["event_t", "reserve_id_t", "queue_t", "clk_event_t"][self as usize]
    }
}

#[derive(Clone)]
pub struct Signature {
    pub result: Type,
    pub parameters: Vec<Type>,
}

/// The qualifiers of an array's elements are held by the array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub kind: Kind,
    pub qualifiers: u8,
    /// Always present on what a pointer points to, and on an lvalue.
    pub space: Option<Space>,
    /// The base-2 logarithm of an alignment that a typedef gave.
    pub alignment: Option<u8>,
    /// Declared with `vector_size`: a cast to it keeps the bits, and its initialiser may be short.
    pub gnu_vector: bool,
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Self {
        Type::new(kind)
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Type::number(scalar, 1)
    }
}

impl Type {
    pub const CONST: u8 = 1;
    pub const VOLATILE: u8 = 2;
    pub const RESTRICT: u8 = 4;

    pub const EVENT: Type = Type::new(Kind::Handle(Handle::Event));
    pub const VOID: Type = Type::new(Kind::Void);
    pub const BOOL: Type = Type::number(Scalar::Bool, 1);
    pub const INT: Type = Type::number(Scalar::Int, 1);
    pub const UINT: Type = Type::number(Scalar::UInt, 1);
    pub const LONG: Type = Type::number(Scalar::Long, 1);
    pub const SIZE: Type = Type::number(Scalar::ULong, 1);

    pub const fn new(kind: Kind) -> Type {
        Type {
            kind,
            qualifiers: 0,
            space: None,
            alignment: None,
            gnu_vector: false,
        }
    }

    pub const fn number(scalar: Scalar, lanes: u8) -> Type {
        Type::new(Kind::Number(scalar, lanes))
    }

    pub fn unqualified(self) -> Type {
        self.kind.into()
    }

    pub fn with(self, qualifiers: u8) -> Type {
        Type {
            qualifiers: self.qualifiers | qualifiers,
            ..self
        }
    }

    pub fn within(self, space: Space) -> Type {
        Type {
            space: Some(space),
            ..self
        }
    }

    /// This type as a part of `whole`, whose qualifiers it takes on.
    pub fn inside(self, whole: Type) -> Type {
        Type {
            space: whole.space,
            ..self.with(whole.qualifiers)
        }
    }

    pub fn has(self, qualifier: u8) -> bool {
        self.qualifiers & qualifier != 0
    }

    pub fn space(self) -> Space {
        self.space.unwrap_or(Space::Private)
    }

    /// The element and lane count of a scalar or vector.
    pub fn numeric(self) -> Option<(Scalar, u8)> {
        if let Kind::Number(scalar, lanes) = self.kind {
            Some((scalar, lanes))
        } else {
            None
        }
    }

    pub fn matrix(self) -> Option<Matrix> {
        if let Kind::Matrix(matrix) = self.kind {
            Some(matrix)
        } else {
            None
        }
    }

    pub fn scalar(self) -> Option<Scalar> {
        if let Kind::Number(scalar, 1) = self.kind {
            Some(scalar)
        } else {
            None
        }
    }

    /// The element of a number or an atomic. Anything else is held as an unsigned 64-bit integer.
    pub fn element(self) -> Scalar {
        match self.kind {
            Kind::Number(scalar, _) | Kind::Atomic(scalar) => scalar,
            _ => Scalar::ULong,
        }
    }

    pub fn lanes(self) -> u8 {
        self.numeric().map_or(1, |(_, lanes)| lanes)
    }

    pub fn is_integer(self) -> bool {
        self.scalar().is_some_and(|scalar| !scalar.is_float())
    }

    pub fn is_vector(self) -> bool {
        self.lanes() > 1
    }

    pub fn is_pointer(self) -> bool {
        matches!(self.kind, Kind::Pointer(_))
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.kind, Kind::Array(_) | Kind::Record(_))
    }

    /// Whether it is one of those that cannot be pointed to, assigned or held in an aggregate.
    pub fn is_unstorable(self) -> bool {
        matches!(
            self.kind,
            Kind::Image(_) | Kind::Sampler | Kind::Pipe(..) | Kind::Closure(_)
        )
    }

    pub fn is_void(self) -> bool {
        self.kind == Kind::Void
    }
}

#[derive(Clone, Copy)]
pub struct Field {
    /// Empty for an anonymous structure or union.
    pub name: Symbol,
    pub ty: Type,
    pub offset: u64,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub size: u64,
    pub alignment: u32,
    /// How many types lie inside one another here.
    pub depth: u16,
}

pub struct Record {
    pub is_union: bool,
    /// The tag, or else the first typedef name.
    pub name: Symbol,
    pub tagged: bool,
    pub fields: Vec<Field>,
    /// Absent until the definition ends.
    pub layout: Option<Layout>,
    /// For each member's name, the field that is it or holds it.
    pub index: FxHashMap<Symbol, usize>,
    /// These three are about members at any depth.
    pub has_const: bool,
    pub has_pointer: bool,
    pub has_bool: bool,
}

/// What a pointer, an array or a pipe is made from.
#[derive(Clone, Copy)]
struct Derived {
    from: Type,
    /// An array's, if it is known.
    length: Option<u64>,
    /// That of the type that is made.
    depth: u16,
}

#[derive(Default)]
pub struct Types {
    inner: Vec<Derived>,
    interned: FxHashMap<(Type, Option<u64>), Inner>,
    pub records: Vec<Record>,
    pub signatures: Vec<Signature>,
}

impl Types {
    fn intern(&mut self, ty: Type, length: Option<u64>) -> Inner {
        let depth = self.depth(ty).saturating_add(1);
        *self.interned.entry((ty, length)).or_insert_with(|| {
            self.inner.push(Derived {
                from: ty,
                length,
                depth,
            });
            Inner(self.inner.len() as u32 - 1)
        })
    }

    pub fn depth(&self, ty: Type) -> u16 {
        match ty.kind {
            Kind::Pointer(inner) | Kind::Array(inner) => self.inner[inner.0 as usize].depth,
            Kind::Record(id) => self.record(id).layout.map_or(0, |layout| layout.depth),
            _ => 0,
        }
    }

    pub fn pointer(&mut self, pointee: Type) -> Type {
        Kind::Pointer(self.intern(pointee.within(pointee.space()), None)).into()
    }

    pub fn array(&mut self, element: Type, length: Option<u64>) -> Type {
        let inner = self.intern(
            Type {
                qualifiers: 0,
                space: None,
                ..element
            },
            length,
        );
        Type::new(Kind::Array(inner)).inside(element)
    }

    pub fn pipe(&mut self, packet: Type, access: Access) -> Type {
        Kind::Pipe(self.intern(packet.unqualified(), None), access).into()
    }

    pub fn packet(&self, ty: Type) -> Option<Type> {
        if let Kind::Pipe(inner, _) = ty.kind {
            Some(self.inner[inner.0 as usize].from)
        } else {
            None
        }
    }

    pub fn closure(&mut self, result: Type, parameters: Vec<Type>) -> Type {
        self.signatures.push(Signature { result, parameters });
        Kind::Closure(self.signatures.len() as u32 - 1).into()
    }

    pub fn pointee(&self, ty: Type) -> Option<Type> {
        if let Kind::Pointer(inner) = ty.kind {
            Some(self.inner[inner.0 as usize].from)
        } else {
            None
        }
    }

    /// An array's element type and length.
    pub fn element(&self, ty: Type) -> Option<(Type, Option<u64>)> {
        let Kind::Array(inner) = ty.kind else {
            return None;
        };
        let Derived { from, length, .. } = self.inner[inner.0 as usize];
        Some((from.inside(ty), length))
    }

    /// What is left when every array is taken off.
    pub fn base(&self, mut ty: Type) -> Type {
        while let Some((element, _)) = self.element(ty) {
            ty = element;
        }
        ty
    }

    pub fn record(&self, id: RecordId) -> &Record {
        &self.records[id.0 as usize]
    }

    pub fn as_record(&self, ty: Type) -> Option<&Record> {
        if let Kind::Record(id) = ty.kind {
            Some(self.record(id))
        } else {
            None
        }
    }

    /// Absent for an incomplete type.
    pub fn size(&self, ty: Type) -> Option<u64> {
        match ty.kind {
            Kind::Void | Kind::SomeMatrix => None,
            Kind::Matrix(_) => Some(MATRIX_BYTES),
            Kind::Number(scalar, lanes) => {
                Some(u64::from(scalar.bytes()) * u64::from(lanes.next_power_of_two()))
            }
            Kind::Atomic(scalar) => Some(scalar.bytes().into()),
            Kind::Pointer(_)
            | Kind::Image(_)
            | Kind::Sampler
            | Kind::Handle(_)
            | Kind::Pipe(..)
            | Kind::Closure(_) => Some(POINTER_BYTES),
            Kind::Record(id) => self.record(id).layout.map(|layout| layout.size),
            Kind::Array(_) => {
                let (element, length) = self.element(ty)?;
                Some(self.size(element)?.saturating_mul(length?))
            }
        }
    }

    pub fn alignment(&self, ty: Type) -> u32 {
        match (ty.alignment, ty.kind, self.element(ty)) {
            (Some(log), ..) => 1 << log,
            (_, _, Some((element, _))) => self.alignment(element),
            (_, Kind::Record(id), _) => self.record(id).layout.map_or(1, |layout| layout.alignment),
            _ => self.size(ty).map_or(1, |size| size as u32),
        }
    }

    /// C's compatibility, apart from the outermost qualifiers.
    pub fn compatible(&self, a: Type, b: Type) -> bool {
        if a.kind == b.kind {
            return true;
        }
        if let (Some(a), Some(b)) = (self.pointee(a), self.pointee(b)) {
            return a.qualifiers == b.qualifiers && a.space == b.space && self.compatible(a, b);
        }
        if let (Kind::Closure(a), Kind::Closure(b)) = (a.kind, b.kind) {
            let [a, b] = [a, b].map(|number| &self.signatures[number as usize]);
            let pairs = a
                .parameters
                .iter()
                .zip(&b.parameters)
                .chain([(&a.result, &b.result)]);
            return a.parameters.len() == b.parameters.len()
                && pairs.into_iter().all(|(&a, &b)| self.compatible(a, b));
        }
        match (self.element(a), self.element(b)) {
            (Some((a, m)), Some((b, n))) => {
                (m.is_none() || n.is_none() || m == n) && self.compatible(a, b)
            }
            _ => false,
        }
    }
}
