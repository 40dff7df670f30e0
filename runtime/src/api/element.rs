//! The types of values, in Rust and in OpenCL C, as far as the two can be compared.

use bytemuck::Pod;
use std::any::{TypeId, type_name};

/// The lengths of OpenCL's vectors.
const LANES: [&str; 6] = ["", "2", "3", "4", "8", "16"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Signed,
    Unsigned,
    Float,
}

/// A scalar, or one lane of a vector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Number {
    pub class: Class,
    pub bytes: usize,
}

impl Number {
    /// That of an OpenCL scalar or vector type. `None` for any other, a `typedef` included.
    pub fn named(name: &str) -> Option<Self> {
        let scalar = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
        let (class, bytes) = match scalar {
            "char" => (Class::Signed, 1),
            "short" => (Class::Signed, 2),
            "int" => (Class::Signed, 4),
            "long" => (Class::Signed, 8),
            "uchar" => (Class::Unsigned, 1),
            "ushort" => (Class::Unsigned, 2),
            "uint" => (Class::Unsigned, 4),
            "ulong" => (Class::Unsigned, 8),
            "half" => (Class::Float, 2),
            "float" => (Class::Float, 4),
            "double" => (Class::Float, 8),
            _ => return None,
        };
        LANES
            .contains(&&name[scalar.len()..])
            .then_some(Number { class, bytes })
    }

    /// Whether Rust's `self` may stand for OpenCL's `wanted`. Signs may differ, since a literal is an `i32`.
    pub fn suits(self, wanted: Number) -> bool {
        // Rust has no stable type for halves, so programs keep their bits in `u16`.
        let is_half_bits = self.class == Class::Unsigned && self.bytes == 2;
        let is_same_kind = (self.class == Class::Float) == (wanted.class == Class::Float);
        self.bytes == wanted.bytes && (is_same_kind || is_half_bits)
    }
}

/// A Rust type that a kernel is given.
#[derive(Clone, Copy)]
pub(super) struct Element {
    pub name: &'static str,
    /// `None` unless it is a primitive number, or an array of those that is as long as some vector.
    pub number: Option<Number>,
}

impl Element {
    pub fn of<T: Pod>() -> Self {
        Element {
            name: type_name::<T>(),
            number: number(TypeId::of::<T>()),
        }
    }
}

fn number(id: TypeId) -> Option<Number> {
    fn lane<L: 'static>(id: TypeId, class: Class) -> Option<Number> {
        let forms = [
            TypeId::of::<L>(),
            TypeId::of::<[L; 2]>(),
            TypeId::of::<[L; 3]>(),
            TypeId::of::<[L; 4]>(),
            TypeId::of::<[L; 8]>(),
            TypeId::of::<[L; 16]>(),
        ];
        let bytes = size_of::<L>();
        forms.contains(&id).then_some(Number { class, bytes })
    }
    lane::<f32>(id, Class::Float)
        .or_else(|| lane::<i32>(id, Class::Signed))
        .or_else(|| lane::<u32>(id, Class::Unsigned))
        .or_else(|| lane::<f64>(id, Class::Float))
        .or_else(|| lane::<i64>(id, Class::Signed))
        .or_else(|| lane::<u64>(id, Class::Unsigned))
        .or_else(|| lane::<isize>(id, Class::Signed))
        .or_else(|| lane::<usize>(id, Class::Unsigned))
        .or_else(|| lane::<i16>(id, Class::Signed))
        .or_else(|| lane::<u16>(id, Class::Unsigned))
        .or_else(|| lane::<i8>(id, Class::Signed))
        .or_else(|| lane::<u8>(id, Class::Unsigned))
}
