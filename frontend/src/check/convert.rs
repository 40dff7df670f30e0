//! Conversions: from a place to its value, by assignment, and by a cast.

use super::{Checker, fold};
use crate::diagnostics::Result;
use crate::source::Loc;
use crate::tree::{Comparison, ExprId, ExprKind};
use crate::types::{Handle, Kind, Scalar, Space, Type};
use crate::warning::Warning;

/// Why a value is converted as if by assignment.
#[derive(Clone, Copy)]
pub enum Purpose {
    Assigning,
    Initializing,
    Passing,
    Returning,
}

/// What is wrong with a conversion by assignment. Each holds the end of the message.
enum Complaint {
    Warn(Warning, &'static str),
    Refuse(&'static str),
}

impl Checker<'_> {
    /// The value of an expression: what a place holds, or the address of an array.
    pub fn value(&mut self, expr: ExprId) -> Result<ExprId> {
        let place = self.tree[expr];
        if !place.kind.is_place() {
            return Ok(expr);
        }
        let ty = place.ty.unqualified();
        let loc = place.loc;
        if let Some((element, _)) = self.tree.types.element(place.ty) {
            self.note_escape(expr);
            let pointer = self.tree.types.pointer(element);
            return Ok(self.add(ExprKind::Address(expr), pointer, loc));
        }
        if ty.scalar() == Some(Scalar::Half) && !self.language.half {
            return self.fail(
                loc,
                "loading a 'half' directly needs cl_khr_fp16; use vload_half",
            );
        }
        if !ty.is_void() {
            self.size_of(ty, loc)?;
        }
        let known = match place.kind {
            ExprKind::Local(id) => self.tree[id].constant,
            ExprKind::Global(_) if !place.ty.has(Type::VOLATILE) => self.stored_scalar(expr),
            _ => None,
        };
        Ok(self.add(
            known.map_or(ExprKind::Load(expr), ExprKind::Constant),
            ty,
            loc,
        ))
    }

    /// Notes that the variable which holds this place may change, or be reached by a pointer.
    pub(super) fn note_escape(&mut self, mut place: ExprId) {
        loop {
            match self.tree[place].kind {
                ExprKind::Local(id) | ExprKind::Literal(id) => {
                    return self.tree[id].needs_memory = true;
                }
                ExprKind::Member(whole, _)
                | ExprKind::Element(whole, _)
                | ExprKind::Swizzle(whole, _)
                | ExprKind::Lane(whole, _) => place = whole,
                _ => return,
            }
        }
    }

    /// Converts a value that is known to be convertible.
    pub fn convert(&mut self, expr: ExprId, to: Type) -> ExprId {
        let from = self.ty(expr);
        let to = to.unqualified();
        let loc = self.loc(expr);
        if from.kind == to.kind {
            return expr;
        }
        if let Kind::Number(element, 2..) = to.kind
            && !from.is_vector()
        {
            // In a vector, true is all ones.
            let scalar = if from.kind == Type::BOOL.kind {
                self.negate(expr, Type::INT, loc)
            } else {
                expr
            };
            let scalar = self.convert(scalar, element.into());
            return self.add(ExprKind::Splat(scalar), to, loc);
        }
        match self.tree[expr].kind {
            _ if to.is_void() => self.add(ExprKind::Convert(expr), to, loc),
            ExprKind::Constant(bits) => self.add(
                ExprKind::Constant(fold::convert(from.element(), to.element(), bits)),
                to,
                loc,
            ),
            ExprKind::Convert(truth) if to == Type::BOOL && self.ty(truth) == Type::BOOL => truth,
            _ if to == Type::BOOL => {
                let zero = self.constant(0, from, loc);
                self.add(ExprKind::Compare(Comparison::NotEqual, expr, zero), to, loc)
            }
            _ if matches!(to.kind, Kind::Atomic(_)) => {
                let scalar = self.convert(expr, to.element().into());
                self.add(ExprKind::Reinterpret(scalar), to, loc)
            }
            _ => self.add(ExprKind::Convert(expr), to, loc),
        }
    }

    /// A scalar or pointer as a `bool`.
    pub fn condition(&mut self, expr: ExprId) -> Result<ExprId> {
        let value = self.value(expr)?;
        let ty = self.ty(value);
        if ty.scalar().is_none()
            && !ty.is_pointer()
            && !matches!(ty.kind, Kind::Handle(Handle::Queue))
        {
            return Err(self.type_error(
                self.loc(expr),
                "a condition must have scalar type, not",
                ty,
            ));
        }
        Ok(self.convert(value, Type::BOOL))
    }

    pub(super) fn is_null(&self, expr: ExprId) -> bool {
        let ty = self.ty(expr);
        let untyped = |pointee: Type| {
            pointee.is_void() && matches!(pointee.space(), Space::Private | Space::Generic)
        };
        self.bits(expr) == Some(0)
            && (ty.is_integer() || self.tree.types.pointee(ty).is_some_and(untyped))
    }

    pub fn assignment_conversion(
        &mut self,
        expr: ExprId,
        to: Type,
        purpose: Purpose,
    ) -> Result<ExprId> {
        let mut value = self.value(expr)?;
        if let Some(matrix) = to.matrix() {
            value = self.settle_matrix(value, matrix)?;
        }
        let from = self.ty(value);
        let loc = self.loc(expr);
        let constant_integer = from.is_integer() && self.bits(value).is_some();
        let complaint = match (from.kind, to.kind) {
            (a, b) if a == b && !to.is_void() => None,
            (Kind::Number(_, 1), Kind::Number(..) | Kind::Atomic(_)) => {
                self.warn_of_changed_constant(value, to);
                None
            }
            (_, Kind::Pointer(_)) if self.is_null(value) => None,
            (Kind::Pointer(_), Kind::Number(Scalar::Bool, 1)) => None,
            (Kind::Pointer(_), Kind::Pointer(_)) => self.pointer_mismatch(from, to),
            (Kind::Pointer(_), _) if to.is_integer() => Some(Complaint::Warn(
                Warning::IntConversion,
                "makes an integer from a pointer without a cast",
            )),
            (_, Kind::Pointer(_)) if from.is_integer() => Some(Complaint::Warn(
                Warning::IntConversion,
                "makes a pointer from an integer without a cast",
            )),
            (_, Kind::Sampler) if constant_integer => None,
            (_, Kind::Handle(_)) if self.is_null(value) => None,
            _ => Some(Complaint::Refuse(
                "is not possible: the types are incompatible",
            )),
        };
        if let Some(complaint) = complaint {
            let from = self.show(from);
            let to = self.show(to.unqualified());
            let act = match purpose {
                Purpose::Assigning => format!("assigning to {to} from {from}"),
                Purpose::Initializing => format!("initializing {to} with {from}"),
                Purpose::Passing => format!("passing {from} to a parameter of type {to}"),
                Purpose::Returning => {
                    format!("returning {from} from a function with result type {to}")
                }
            };
            match complaint {
                Complaint::Warn(warning, reason) => {
                    self.cx.warning(warning, loc, format!("{act} {reason}"))
                }
                Complaint::Refuse(reason) => return self.fail(loc, format!("{act} {reason}")),
            }
        }
        Ok(self.convert(value, to))
    }

    /// What is wrong with converting one pointer type to another.
    fn pointer_mismatch(&self, from: Type, to: Type) -> Option<Complaint> {
        let types = &self.tree.types;
        let from = types.pointee(from)?;
        let to = types.pointee(to)?;
        let inner_spaces = types
            .pointee(from)
            .zip(types.pointee(to))
            .map(|(a, b)| (a.space, b.space));
        let sizes = from
            .scalar()
            .zip(to.scalar())
            .filter(|_| from.is_integer() && to.is_integer());
        if !to.space().contains(from.space()) || inner_spaces.is_some_and(|(a, b)| a != b) {
            Some(Complaint::Refuse(
                "changes the address space of the pointer",
            ))
        } else if !from.is_void() && !to.is_void() && !types.compatible(from, to) {
            Some(match sizes {
                Some((a, b)) if a.bytes() == b.bytes() => Complaint::Warn(
                    Warning::PointerSign,
                    "converts between pointers to integers of different sign",
                ),
                _ => Complaint::Warn(
                    Warning::IncompatiblePointers,
                    "converts between incompatible pointer types",
                ),
            })
        } else if from.qualifiers & !to.qualifiers != 0 {
            Some(Complaint::Warn(
                Warning::DiscardsQualifiers,
                "discards qualifiers",
            ))
        } else {
            None
        }
    }

    fn warn_of_changed_constant(&mut self, value: ExprId, to: Type) {
        let expr = self.tree[value];
        let (Some(bits), Some(from), Some(target)) =
            (self.bits(value), expr.ty.scalar(), to.scalar())
        else {
            return;
        };
        if !expr.spelled || target.is_float() || target == Scalar::Bool {
            return;
        }
        let old = fold::real(from, bits);
        let new = fold::real(target, fold::convert(from, target, bits));
        let fits = if from.is_float() {
            old == new
        } else {
            fold::wrap(target.unsigned(), bits) == bits
        };
        if !fits {
            let warning = if from.is_float() {
                Warning::LiteralConversion
            } else {
                Warning::ConstantConversion
            };
            let from = from.name();
            let to = target.name();
            self.cx.warning(
                warning,
                expr.loc,
                format!("implicit conversion from '{from}' to '{to}' changes {old} to {new}"),
            );
        }
    }

    pub fn cast(&mut self, expr: ExprId, to: Type, loc: Loc) -> Result<ExprId> {
        if to.is_void() {
            let operand = if self.ty(expr).is_aggregate() {
                expr
            } else {
                self.value(expr)?
            };
            return Ok(self.add(ExprKind::Convert(operand), Type::VOID, loc));
        }
        let value = self.value(expr)?;
        let from = self.ty(value);
        self.require_half(to, loc)?;
        if let Some(matrix) = to.matrix() {
            return self.cast_to_matrix(value, matrix, loc);
        }
        if to.gnu_vector && self.tree.types.size(from) == self.tree.types.size(to) {
            return self.reinterpret(value, to, loc);
        }
        if let Some(union) = self.tree.types.as_record(to)
            && union.is_union
            && union.fields.iter().any(|field| field.ty.kind == from.kind)
        {
            let object = self.compound_literal(to.unqualified(), vec![(0, value)], loc)?;
            return self.value(object);
        }
        let types = &self.tree.types;
        let allowed = match (from.kind, to.kind) {
            (a, b) if a == b => true,
            (Kind::Number(_, 1), Kind::Number(..)) => true,
            (Kind::Pointer(_), Kind::Pointer(_)) => {
                let [a, b] =
                    [from, to].map(|ty| types.pointee(ty).map_or(Space::Private, Type::space));
                if !a.contains(b) && !b.contains(a) && !self.is_null(value) {
                    let from = self.show(from);
                    let to = self.show(to);
                    return self.fail(
                        loc,
                        format!("casting {from} to {to} changes the address space of the pointer"),
                    );
                }
                true
            }
            (Kind::Pointer(_), _) => to.is_integer(),
            (_, Kind::Pointer(_)) => from.is_integer(),
            (_, Kind::Handle(_)) => self.is_null(value),
            (_, Kind::Sampler) => from.is_integer() && self.bits(value).is_some(),
            _ => false,
        };
        if !allowed {
            let advice = if from.is_vector() && from.lanes() == to.lanes() {
                "; use convert_ or as_"
            } else {
                ""
            };
            return self.fail(
                loc,
                format!(
                    "cannot cast {} to {}{advice}",
                    self.show(from),
                    self.show(to.unqualified())
                ),
            );
        }
        let converted = self.convert(value, to);
        self.tree[converted].spelled = false;
        Ok(converted)
    }

    /// Without `cl_khr_fp16` a `half` can only be pointed to.
    pub fn require_half(&mut self, ty: Type, loc: Loc) -> Result<()> {
        if !self.language.half && self.tree.types.base(ty).scalar() == Some(Scalar::Half) {
            return self.fail(
                loc,
                "a value of type 'half' needs cl_khr_fp16, which this device lacks",
            );
        }
        Ok(())
    }

    /// `as_<type>`.
    pub fn reinterpret(&mut self, expr: ExprId, to: Type, loc: Loc) -> Result<ExprId> {
        let value = self.value(expr)?;
        let from = self.ty(value);
        let to = to.unqualified();
        let plain = |ty: Type| {
            ty.is_pointer()
                || ty
                    .numeric()
                    .is_some_and(|(scalar, _)| scalar != Scalar::Bool)
        };
        if !plain(from) || !plain(to) || self.tree.types.size(from) != self.tree.types.size(to) {
            let from = self.show(from);
            let to = self.show(to);
            return self.fail(
                loc,
                format!("cannot reinterpret {from} as {to}: they must be numbers of the same size"),
            );
        }
        let value = if from.is_pointer() {
            self.convert(value, Type::SIZE)
        } else {
            value
        };
        let number = if to.is_pointer() { Type::SIZE } else { to };
        let result = match self.bits(value) {
            Some(bits) if !number.is_vector() => self.constant(bits, number, loc),
            _ => self.add(ExprKind::Reinterpret(value), number, loc),
        };
        Ok(self.convert(result, to))
    }

    /// `__builtin_bit_cast`, which also takes structures: it reads a copy of the value as the other type.
    pub fn bit_cast(&mut self, expr: ExprId, to: Type, loc: Loc) -> Result<ExprId> {
        let value = self.value(expr)?;
        let from = self.ty(value);
        let is_record = |ty: Type| matches!(ty.kind, Kind::Record(_));
        let is_plain = |ty: Type| is_record(ty) || ty.numeric().is_some();
        if !(is_record(from) || is_record(to))
            || !is_plain(from)
            || !is_plain(to)
            || self.size_of(from, loc)? != self.size_of(to, loc)?
        {
            return self.reinterpret(value, to, loc);
        }
        let copy = self.compound_literal(from, vec![(0, value)], loc)?;
        self.note_escape(copy);
        let view = self.add_place(
            ExprKind::Member(copy, 0),
            to.unqualified().inside(self.ty(copy)),
            loc,
            false,
        );
        self.value(view)
    }

    /// `__builtin_convertvector`.
    pub fn convert_vector(&mut self, expr: ExprId, to: Type, loc: Loc) -> Result<ExprId> {
        let value = self.value(expr)?;
        if !to.is_vector() || to.lanes() != self.ty(value).lanes() {
            return self.fail(
                loc,
                "__builtin_convertvector needs vectors with the same number of elements",
            );
        }
        Ok(self.convert(value, to))
    }

    /// `(float4)(a, b, c, d)`, or the same in braces, where one scalar is not widened.
    pub fn vector_literal(
        &mut self,
        parts: &[ExprId],
        ty: Type,
        braced: bool,
        loc: Loc,
    ) -> Result<ExprId> {
        let (element, lanes) = ty.numeric().unwrap_or((Scalar::Int, 1));
        let mut values = smallvec::SmallVec::<[ExprId; 16]>::new();
        let mut count = 0;
        for &part in parts {
            let value = self.value(part)?;
            let wanted = Type::number(element, self.ty(value).lanes());
            let is_whole = wanted.kind == ty.kind;
            if parts.len() == 1 && (!braced || self.is_null(value) || is_whole) {
                // Only a plain cast makes all ones of `true`.
                let scalar = self.ty(value).scalar().is_some();
                let value = if scalar {
                    self.convert(value, wanted)
                } else {
                    value
                };
                return self.cast(value, ty.unqualified(), loc);
            }
            values.push(self.assignment_conversion(value, wanted, Purpose::Initializing)?);
            let lanes = usize::from(wanted.lanes());
            count += lanes;
        }
        while ty.gnu_vector && count < lanes.into() {
            values.push(self.constant(0, element.into(), loc));
            count += 1;
        }
        if count != lanes.into() {
            let ty = self.show(ty.unqualified());
            return self.fail(
                loc,
                format!("a vector of type {ty} needs {lanes} elements, but has {count}"),
            );
        }
        let list = self.list(&values);
        Ok(self.add(ExprKind::Vector(list), ty.unqualified(), loc))
    }
}
