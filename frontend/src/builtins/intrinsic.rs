//! The `__builtin_*` functions that the checker builds itself. Those that take types are keywords, and
//! the rest are [formulas](super::formula).

use super::formula::FLOAT_SUFFIXES;
use super::table;
use crate::types::Scalar;

#[derive(Clone, Copy)]
pub enum Intrinsic<'a> {
    IsConstant,
    Choose,
    Infinity(Scalar),
    Nan(Scalar),
    /// An OpenCL built-in on operands of this type.
    Math(&'a str, Scalar),
    Printf,
    ObjectSize,
    Line,
    Column,
    File,
    Function,
    Shuffle,
    Copy,
    Fill,
}

impl<'a> Intrinsic<'a> {
    pub fn named(name: &'a str) -> Option<Self> {
        let name = name.strip_prefix("__builtin_")?;
        Some(match name {
            "constant_p" => Self::IsConstant,
            "choose_expr" => Self::Choose,
            "printf" => Self::Printf,
            "object_size" | "dynamic_object_size" => Self::ObjectSize,
            "LINE" => Self::Line,
            "COLUMN" => Self::Column,
            "FILE" => Self::File,
            "FUNCTION" => Self::Function,
            "shufflevector" => Self::Shuffle,
            "memcpy" | "memcpy_inline" => Self::Copy,
            "memset" | "memset_inline" => Self::Fill,
            _ => FLOAT_SUFFIXES.iter().find_map(|&(suffix, scalar)| {
                match name.strip_suffix(suffix)? {
                    "inf" | "huge_val" => Some(Self::Infinity(scalar)),
                    "nan" | "nans" => Some(Self::Nan(scalar)),
                    stem => is_math(stem).then_some(Self::Math(stem, scalar)),
                }
            })?,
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
