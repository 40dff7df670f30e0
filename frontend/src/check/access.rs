//! Places: members, elements, vector components and what pointers point to.

use super::Checker;
use crate::builtins::Builtin;
use crate::diagnostics::Result;
use crate::source::Loc;
use crate::symbol::Symbol;
use crate::tree::{ExprId, ExprKind, swizzle_lanes};
use crate::types::{Kind, Type, VECTOR_WIDTHS};
use crate::warning::Warning;
use smallvec::SmallVec;

impl Checker<'_> {
    pub fn dereference(&mut self, operand: ExprId, loc: Loc) -> Result<ExprId> {
        let pointer = self.value(operand)?;
        match self.tree.types.pointee(self.ty(pointer)) {
            Some(pointee) => Ok(self.add_place(ExprKind::Deref(pointer), pointee, loc, true)),
            None => Err(self.type_error(loc, "indirection needs a pointer, not", self.ty(pointer))),
        }
    }

    pub fn address(&mut self, operand: ExprId, loc: Loc) -> Result<ExprId> {
        let place = self.tree[operand];
        if matches!(place.kind, ExprKind::Swizzle(..) | ExprKind::Lane(..)) {
            return self.fail(loc, "cannot take the address of a vector's component");
        }
        if let ExprKind::Deref(pointer) = place.kind
            && let ExprKind::Builtin(Builtin::Core(spirv::Op::AccessChain), _) =
                self.tree[pointer].kind
        {
            return self.fail(loc, "cannot take the address of a matrix's component");
        }
        if !place.lvalue || place.ty.is_unstorable() {
            return Err(self.type_error(
                loc,
                "cannot take the address of a value of type",
                place.ty,
            ));
        }
        self.note_escape(operand);
        let pointer = self.tree.types.pointer(place.ty);
        Ok(self.add(ExprKind::Address(operand), pointer, loc))
    }

    pub fn subscript(&mut self, base: ExprId, index: ExprId, loc: Loc) -> Result<ExprId> {
        let (base, index) = if self.ty(base).is_integer() {
            (index, base)
        } else {
            (base, index)
        };
        let index = self.value(index)?;
        let whole = self.tree[base];
        if let Some(matrix) = whole.ty.matrix() {
            return self.matrix_component(base, matrix.element, index, loc);
        }
        if !whole.ty.is_pointer()
            && !whole.ty.is_vector()
            && !matches!(whole.ty.kind, Kind::Array(_))
        {
            return Err(self.type_error(
                loc,
                "a subscript needs an array, pointer or vector, not",
                whole.ty,
            ));
        }
        if !self.ty(index).is_integer() {
            return Err(self.type_error(
                self.loc(index),
                "a subscript must be an integer, not",
                self.ty(index),
            ));
        }
        if let Some((element, length)) = self.tree.types.element(whole.ty) {
            // One past the end may be the operand of `&`, and a last member of one element is an old idiom.
            if let (Some(at), Some(length @ 2..), true) =
                (self.bits(index), length, self.tree[index].spelled)
                && at > length
            {
                self.cx.warning(
                    Warning::ArrayBounds,
                    loc,
                    format!("array index {at} is past the end of the array ({length} elements)"),
                );
            }
            let index = self.convert(index, Type::LONG);
            return Ok(self.add_place(ExprKind::Element(base, index), element, loc, whole.lvalue));
        }
        if let Kind::Number(element, lanes) = whole.ty.kind {
            if let Some(lane) = self.bits(index).filter(|&lane| lane < lanes.into()) {
                return Ok(self.swizzle(base, &[lane as u8], loc));
            }
            let index = self.convert(index, Type::UINT);
            return Ok(self.add_place(
                ExprKind::Lane(base, index),
                Type::from(element).inside(whole.ty),
                loc,
                whole.lvalue,
            ));
        }
        let pointer = self.value(base)?;
        let pointer = self.offset(pointer, index, false, loc)?;
        self.dereference(pointer, loc)
    }

    /// The type and offset of a member, which may lie in an anonymous one.
    pub fn find_member(&mut self, whole: Type, name: Symbol, loc: Loc) -> Result<(Type, u64)> {
        if !matches!(whole.kind, Kind::Record(_)) {
            return Err(self.type_error(
                loc,
                "a member needs a structure, union or vector, not",
                whole,
            ));
        }
        self.size_of(whole, loc)?;
        let mut ty = whole;
        let mut offset = 0;
        while let Some(record) = self.tree.types.as_record(ty)
            && let Some(&index) = record.index.get(&name)
        {
            let field = record.fields[index];
            ty = field.ty.inside(ty);
            offset += field.offset;
            if field.name == name {
                return Ok((ty, offset));
            }
        }
        Err(self.type_error(
            loc,
            &format!("no member named {} in", self.quote(name)),
            whole.unqualified(),
        ))
    }

    pub fn member(&mut self, base: ExprId, name: Symbol, loc: Loc) -> Result<ExprId> {
        let whole = self.tree[base];
        if !whole.ty.is_vector() {
            let (ty, offset) = self.find_member(whole.ty, name, loc)?;
            return Ok(self.add_place(ExprKind::Member(base, offset), ty, loc, whole.lvalue));
        }
        match components(self.cx.symbols.bytes(name), whole.ty.lanes()) {
            Some(lanes) => Ok(self.swizzle(base, &lanes, loc)),
            None => {
                let message = format!(
                    "{} is not a valid selection of components of",
                    self.quote(name)
                );
                Err(self.type_error(loc, &message, whole.ty.unqualified()))
            }
        }
    }

    /// A swizzle of a swizzle becomes one.
    pub(super) fn swizzle(&mut self, base: ExprId, lanes: &[u8], loc: Loc) -> ExprId {
        let whole = self.tree[base];
        let (vector, outer): (_, SmallVec<[u8; 16]>) = match whole.kind {
            // The fourth lane of three is undefined: it stays the fourth, which is padding.
            ExprKind::Swizzle(vector, packed)
                if lanes.iter().all(|&lane| lane < whole.ty.lanes()) =>
            {
                (vector, swizzle_lanes(packed, whole.ty.lanes()).collect())
            }
            _ => (base, (0..16).collect()),
        };
        let packed = lanes.iter().rev().fold(0, |packed, &lane| {
            packed << 4 | u64::from(outer[usize::from(lane)])
        });
        let ty = whole.ty.numeric().map_or(whole.ty, |(element, _)| {
            Type::number(element, lanes.len() as u8)
        });
        self.add_place(
            ExprKind::Swizzle(vector, packed),
            ty.inside(whole.ty),
            loc,
            whole.lvalue,
        )
    }
}

/// The lanes that `.name` selects from a vector of `width`.
fn components(name: &[u8], width: u8) -> Option<SmallVec<[u8; 16]>> {
    let whole = width.next_power_of_two();
    let letters = |alphabet: &[u8], text: &[u8]| -> Option<SmallVec<[u8; 16]>> {
        let lane = |letter| {
            alphabet
                .iter()
                .position(|known| known == letter)
                .filter(|&at| at < width.into())
        };
        text.iter()
            .map(|letter| lane(letter).map(|at| at as u8))
            .collect()
    };
    let lanes = match name {
        b"lo" => (0..whole / 2).collect(),
        b"hi" => (whole / 2..whole).collect(),
        b"even" => (0..whole).step_by(2).collect(),
        b"odd" => (1..whole).step_by(2).collect(),
        [b's' | b'S', digits @ ..] => letters(b"0123456789abcdef", &digits.to_ascii_lowercase())?,
        _ => letters(b"xyzw", name).or_else(|| letters(b"rgba", name))?,
    };
    (lanes.len() == 1
        || VECTOR_WIDTHS
            .iter()
            .any(|&width| lanes.len() == width.into()))
    .then_some(lanes)
}
