//! The built-in functions, as tables of overloads. A name's overloads are made when it is first called.

mod collective;
mod formula;
mod image;
mod intel;
mod intrinsic;
pub mod ptx;
mod signature;
mod table;

pub use collective::Collective;
pub use formula::{FENCE, Formula, Operand};
pub use intrinsic::Intrinsic;
pub use table::SUB_GROUPS;

use crate::language::Language;
use crate::types::{Scalar, Type, Types};
use signature::Expander;
use smallvec::SmallVec;
use spirv::{BuiltIn, FPRoundingMode, MemorySemantics, Op, OpenclStd100Op as CLOp};

/// What a call of a built-in does.
#[derive(Clone, Copy, Debug)]
pub enum Builtin {
    /// An OpenCL.std instruction. Where the result is a vector, scalar operands are widened.
    Std(CLOp),
    /// The instructions for a signed and for an unsigned first operand.
    Integer(CLOp, CLOp),
    /// A core instruction that gives a `bool` for each lane.
    Test(Op),
    /// `any` or `all`.
    Reduce(Op),
    /// A core instruction whose operands are the arguments.
    Core(Op),
    /// The same, with this block's function after that many of them.
    WithBlock(Op, crate::tree::FunctionId, u8),
    Collective(&'static Collective),
    /// `to_global` and its kin, or `get_fence`.
    SpaceOf,
    Clock(spirv::Scope),
    Dot,
    /// With whether its first two operands change places.
    IntegerDot(Op, bool),
    /// A dot product of integers, plus the third operand.
    AccumulatedDot,
    MatrixLength,
    MatrixProduct {
        saturates: bool,
    },
    VectorLoad(CLOp),
    VectorStore(CLOp, Option<FPRoundingMode>),
    Convert {
        saturate: bool,
        rounding: Option<FPRoundingMode>,
    },
    /// A work-item function of a dimension, with its value past the third.
    Dimension(BuiltIn, u8),
    WorkItem(BuiltIn),
    Barrier(spirv::Scope),
    Fence(MemorySemantics),
    AtomicFence,
    /// The instructions for a signed and for an unsigned object.
    Atomic(Op, Op),
    /// A floating-point addition of the negated operand.
    AtomicSubtract,
    AtomicCompareExchange,
    AtomicInit,
    FlagTestAndSet,
    FlagClear,
    AsyncCopy,
    WaitEvents,
    ReadImage,
    WriteImage,
    /// One component of an image's size.
    ImageSize(u8),
    ImageDimensions,
    /// The instruction, and the OpenCL constant that its 0 stands for.
    ImageFormat(Op, u16),
    Copy,
    Fill,
}

/// The instructions that do one operation on each kind of number.
#[derive(Clone, Copy, Debug)]
pub struct ByElement {
    pub signed: Op,
    pub unsigned: Op,
    pub float: Op,
}

impl ByElement {
    pub fn same(op: Op) -> Self {
        Self::integer_or_float(op, op)
    }

    pub fn integer_or_float(integer: Op, float: Op) -> Self {
        Self {
            signed: integer,
            unsigned: integer,
            float,
        }
    }

    pub fn of(self, element: Scalar) -> Op {
        if element.is_float() {
            self.float
        } else if element.is_signed() {
            self.signed
        } else {
            self.unsigned
        }
    }
}

pub struct Overload {
    pub result: Type,
    pub parameters: SmallVec<[Type; 4]>,
    pub builtin: Builtin,
}

/// Empty if `name` is no built-in of this language.
pub fn overloads(name: &str, language: &Language, types: &mut Types) -> Vec<Overload> {
    let mut expander = Expander {
        language,
        types,
        overloads: Vec::new(),
    };
    for &(row, builtin) in table::rows(name) {
        if row.is_in(language) {
            for signature in row.signatures {
                expander.add(signature, row.elements, row.widths, builtin);
            }
        }
    }
    conversion(name, &mut expander);
    vector_memory(name, &mut expander);
    image::overloads(name, &mut expander);
    collective::overloads(name, &mut expander);
    intel::overloads(name, &mut expander);
    expander.overloads
}

/// Whether `name` is one of the built-ins of GCC and clang that Tuff has, other than a keyword.
pub fn is_intrinsic(name: &str) -> bool {
    Intrinsic::named(name).is_some() || Formula::named(name).is_some()
}

/// The element and lane count of a type name such as `uint` or `float4`.
pub fn numeric_type(name: &str) -> Option<(Scalar, u8)> {
    let element = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let scalar = Scalar::ELEMENTS
        .into_iter()
        .find(|scalar| scalar.name() == element)?;
    Some((scalar, width(&name[element.len()..])?))
}

fn width(digits: &str) -> Option<u8> {
    ["", "2", "3", "4", "8", "16"]
        .iter()
        .position(|&known| known == digits)
        .map(|at| table::ANY_WIDTH[at])
}

fn strip_rounding(name: &str) -> (&str, Option<FPRoundingMode>) {
    match name.rsplit_once("_rt") {
        Some((stem, "e")) => (stem, Some(FPRoundingMode::RTE)),
        Some((stem, "z")) => (stem, Some(FPRoundingMode::RTZ)),
        Some((stem, "p")) => (stem, Some(FPRoundingMode::RTP)),
        Some((stem, "n")) => (stem, Some(FPRoundingMode::RTN)),
        _ => (name, None),
    }
}

/// `convert_<type>[_sat][_<rounding>]`.
fn conversion(name: &str, expander: &mut Expander) -> Option<()> {
    let (name, rounding) = strip_rounding(name.strip_prefix("convert_")?);
    let (to, saturate) = name
        .strip_suffix("_sat")
        .map_or((name, false), |stem| (stem, true));
    let (scalar, lanes) = numeric_type(to).filter(|&(scalar, _)| expander.offers(scalar))?;
    if !(saturate && scalar.is_float()) {
        expander.add(
            &format!("{to} T"),
            &Scalar::ELEMENTS,
            &[lanes],
            Builtin::Convert { saturate, rounding },
        );
    }
    Some(())
}

/// `vload<n>`, `vstore<n>`, `vload[a]_half[<n>]` and `vstore[a]_half[<n>][_<rounding>]`.
fn vector_memory(name: &str, expander: &mut Expander) -> Option<()> {
    use Builtin::{VectorLoad, VectorStore};
    use CLOp::*;
    const STORE_HALF: &str = "void T size out:half";
    const LOAD_HALF: &str = "T size in:half";
    let (name, rounding) = strip_rounding(name);
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let lanes = width(&name[stem.len()..])?;
    let store =
        |plain, rounded| VectorStore(if rounding.is_some() { rounded } else { plain }, rounding);
    let any = &Scalar::ELEMENTS[..];
    let wide = &[Scalar::Float, Scalar::Double][..];
    let (signature, elements, builtin) = match (stem, lanes, rounding) {
        ("vload", 2.., None) => ("T size in:S", any, VectorLoad(vloadn)),
        ("vstore", 2.., None) => ("void T size out:S", any, VectorStore(vstoren, None)),
        ("vload_half" | "vloada_half", 1, None) => (LOAD_HALF, &wide[..1], VectorLoad(vload_half)),
        ("vload_half", _, None) => (LOAD_HALF, &wide[..1], VectorLoad(vload_halfn)),
        ("vloada_half", _, None) => (LOAD_HALF, &wide[..1], VectorLoad(vloada_halfn)),
        ("vstore_half" | "vstorea_half", 1, _) => {
            (STORE_HALF, wide, store(vstore_half, vstore_half_r))
        }
        ("vstore_half", ..) => (STORE_HALF, wide, store(vstore_halfn, vstore_halfn_r)),
        ("vstorea_half", ..) => (STORE_HALF, wide, store(vstorea_halfn, vstorea_halfn_r)),
        _ => return None,
    };
    expander.add(signature, elements, &[lanes], builtin);
    Some(())
}
