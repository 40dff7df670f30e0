//! The `__builtin_*` functions of GCC and clang that take only values. Those that take types are keywords.

use super::table;
use crate::types::Scalar;

#[derive(Clone, Copy)]
pub enum Intrinsic<'a> {
    /// Gives its first operand, as a `long`.
    Expect,
    /// A promise to the optimiser, with this many operands, that generates nothing.
    Hint(usize),
    IsConstant,
    Choose,
    Infinity(Scalar),
    Nan(Scalar),
    SwapBytes(Scalar),
    RotateRight(Scalar),
    /// An OpenCL built-in on operands of this type, perhaps with an `int` result.
    Alias(&'a str, Scalar, Option<Scalar>),
    /// An OpenCL built-in on the operands as they are.
    Generic(&'a str),
    Shuffle,
    Copy,
    Fill,
}

impl<'a> Intrinsic<'a> {
    pub fn named(name: &'a str) -> Option<Self> {
        use Intrinsic::*;
        use Scalar::*;
        let name = name.strip_prefix("__builtin_")?;
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let sized = [("8", UChar), ("16", UShort), ("32", UInt), ("64", ULong)]
            .into_iter()
            .find_map(|(bits, scalar)| (name[stem.len()..] == *bits).then_some(scalar));
        Some(match name {
            "expect" => Expect,
            "assume" => Hint(1),
            "unreachable" => Hint(0),
            "constant_p" => IsConstant,
            "choose_expr" => Choose,
            "inff" | "huge_valf" => Infinity(Float),
            "inf" | "huge_val" => Infinity(Double),
            "nanf" => Nan(Float),
            "nan" => Nan(Double),
            "clz" | "ctz" | "popcount" => Alias(name, UInt, Some(Int)),
            "clzl" | "clzll" | "ctzl" | "ctzll" | "popcountl" | "popcountll" => {
                Alias(name.trim_end_matches('l'), ULong, Some(Int))
            }
            "abs" => Alias("abs", Int, Some(Int)),
            "labs" | "llabs" => Alias("abs", Long, Some(Long)),
            "isnan" | "isinf" | "isfinite" | "isnormal" | "signbit" | "isunordered" => {
                Generic(name)
            }
            "shufflevector" => Shuffle,
            "memcpy" => Copy,
            "memset" => Fill,
            _ if stem == "bswap" => SwapBytes(sized?),
            _ if stem == "rotateleft" => Alias("rotate", sized?, None),
            _ if stem == "rotateright" => RotateRight(sized?),
            _ if is_math(name) => Alias(name, Double, None),
            _ => Alias(
                name.strip_suffix('f').filter(|name| is_math(name))?,
                Float,
                None,
            ),
        })
    }
}

/// Whether `name` is a function of floating-point numbers alone.
fn is_math(name: &str) -> bool {
    table::rows(name).first().is_some_and(|(row, _)| {
        row.elements.iter().all(|element| element.is_float())
            && row.signatures[0].split(' ').all(|word| word == "T")
    })
}
