//! The notation of the tables: a result and then the parameters, as in `T T out:I`.
//!
//! A signature stands for one overload for each element type and width of its row.
//!
//! | Word | Type |
//! |---|---|
//! | `T`, `S` | the row's type, and its element |
//! | `V` | the row's element, in each width that `shuffle` takes |
//! | `I` | `int`, as wide as `T` |
//! | `G`, `U`, `W` | integers like `T`: signed, unsigned, and of twice the size |
//! | `F` | the floating-point type of `T`'s size and width |
//! | `R` | a relational result: `int` for a scalar, else `G` |
//! | `A` | the atomic type of `T` |
//! | `kind:X` | a pointer to `X`, in each address space of that kind; see [`Expander::pointer_kind`] |

use super::{Builtin, Overload, numeric_type};
use crate::language::Language;
use crate::types::{Handle, Kind, Scalar, Space, Type, Types};
use smallvec::SmallVec;

/// One choice of the types that vary in a signature.
#[derive(Clone, Copy)]
struct Shape {
    element: Scalar,
    lanes: u8,
    /// Those of `V`.
    other_lanes: u8,
}

pub struct Expander<'a> {
    pub language: &'a Language,
    pub types: &'a mut Types,
    pub overloads: Vec<Overload>,
}

impl Expander<'_> {
    pub fn offers(&self, scalar: Scalar) -> bool {
        (scalar != Scalar::Half || self.language.half)
            && (scalar != Scalar::Double || self.language.double)
    }

    pub fn add(&mut self, signature: &str, elements: &[Scalar], widths: &[u8], builtin: Builtin) {
        let words: Vec<&str> = signature.split(' ').collect();
        let others: &[u8] = if words.contains(&"V") {
            &[2, 4, 8, 16]
        } else {
            &[1]
        };
        for &element in elements {
            if !self.offers(element) {
                continue;
            }
            for &lanes in widths {
                for &other_lanes in others {
                    let shape = Shape {
                        element,
                        lanes,
                        other_lanes,
                    };
                    let result = value_type(words[0], shape);
                    if result
                        .numeric()
                        .is_none_or(|(scalar, _)| self.offers(scalar))
                    {
                        let overload = Overload {
                            result,
                            parameters: SmallVec::new(),
                            builtin,
                        };
                        self.complete(overload, &words[1..], shape);
                    }
                }
            }
        }
    }

    fn complete(&mut self, mut overload: Overload, words: &[&str], shape: Shape) {
        let Some((word, rest)) = words.split_first() else {
            return self.overloads.push(overload);
        };
        let Some((kind, pointee)) = word.split_once(':') else {
            overload.parameters.push(value_type(word, shape));
            return self.complete(overload, rest, shape);
        };
        let (spaces, qualifiers) = Self::pointer_kind(kind);
        for &space in spaces {
            if space != Space::Generic || self.language.generic_space {
                let mut parameters = overload.parameters.clone();
                parameters.push(
                    self.types
                        .pointer(value_type(pointee, shape).with(qualifiers).within(space)),
                );
                self.complete(
                    Overload {
                        parameters,
                        ..overload
                    },
                    rest,
                    shape,
                );
            }
        }
    }

    fn pointer_kind(kind: &str) -> (&'static [Space], u8) {
        use Space::*;
        match kind {
            "in" => (&[Global, Local, Constant, Private, Generic], Type::CONST),
            "out" => (&[Global, Local, Private, Generic], 0),
            "own" => (&[Private, Generic], 0),
            "shared" => (&[Global, Local], Type::VOLATILE),
            "atomic" => (&[Global, Local, Generic], Type::VOLATILE),
            "atomic_in" => (&[Global, Local, Generic], Type::CONST | Type::VOLATILE),
            "generic" => (&[Generic], 0),
            "generic_in" => (&[Generic], Type::CONST),
            "from_global" => (&[Global], Type::CONST),
            "from_local" => (&[Local], Type::CONST),
            "to_global" => (&[Global], 0),
            "to_local" => (&[Local], 0),
            _ => unreachable!("unknown kind of pointer '{kind}' in a signature"),
        }
    }
}

fn value_type(word: &str, shape: Shape) -> Type {
    let Shape {
        element,
        lanes,
        other_lanes,
    } = shape;
    let wide = |scalar| Type::number(scalar, lanes);
    match word {
        "T" => wide(element),
        "S" => element.into(),
        "V" => Type::number(element, other_lanes),
        "I" => wide(Scalar::Int),
        "R" if lanes == 1 => Type::INT,
        "G" | "R" => wide(element.signed()),
        "U" => wide(element.unsigned()),
        "W" => wide(Scalar::integer(2 * element.bytes(), element.is_signed())),
        "F" => wide(
            [Scalar::Half, Scalar::Float, Scalar::Double][element.bytes().ilog2() as usize - 1],
        ),
        "A" => Kind::Atomic(element).into(),
        "void" => Type::VOID,
        "bool" => Type::BOOL,
        "size" => Type::SIZE,
        "event" => Type::EVENT,
        "reservation" => Kind::Handle(Handle::Reservation).into(),
        "queue" => Kind::Handle(Handle::Queue).into(),
        "clk_event" => Kind::Handle(Handle::DeviceEvent).into(),
        _ => match numeric_type(word) {
            Some((scalar, lanes)) => Type::number(scalar, lanes),
            None => unreachable!("unknown type '{word}' in a signature"),
        },
    }
}
