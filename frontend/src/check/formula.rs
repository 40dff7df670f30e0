//! The names that the body of a [`Formula`] sees.

use super::scope::Scoped;
use super::{Binding, Checker, Purpose, fold};
use crate::builtins::{Builtin, Formula, Operand, Overload};
use crate::diagnostics::Result;
use crate::source::Loc;
use crate::symbol::Symbol;
use crate::tree::{ExprId, ExprKind, List};
use crate::types::{Scalar, Space, Type};
use spirv::{Op, OpenclStd100Op as CLOp};

/// What the arguments are called in a body.
const ARGUMENTS: [&str; 6] = ["a", "b", "c", "d", "e", "f"];

#[derive(Default)]
pub struct Formulas {
    /// How many bodies are being read, one inside another.
    depth: u32,
    /// The names that are not in use: those of the formulas, or while one is read, the program's.
    shelved: Option<Scoped<Binding>>,
}

impl Checker<'_> {
    /// Hides the program's names until [`Self::leave_formula`].
    pub fn enter_formula(&mut self) {
        self.formulas.depth += 1;
        if self.formulas.depth == 1 {
            self.swap_names();
        }
    }

    pub fn leave_formula(&mut self) {
        self.formulas.depth -= 1;
        if self.formulas.depth == 0 {
            self.swap_names();
        }
    }

    fn swap_names(&mut self) {
        let current = std::mem::take(&mut self.names);
        match self.formulas.shelved.replace(current) {
            Some(names) => self.names = names,
            None => self.predeclare(),
        }
    }

    /// Declares a body's names in the current scope. Gives the expressions that must be evaluated before it.
    pub fn bind_formula(
        &mut self,
        formula: &Formula,
        name: Symbol,
        given: &[ExprId],
        loc: Loc,
    ) -> Result<Vec<ExprId>> {
        let wanted = formula.operands.len();
        let counted = if formula.takes_hints {
            given.len().min(wanted)
        } else {
            given.len()
        };
        self.expect_arguments(name, wanted, counted, loc)?;
        let mut values = Vec::new();
        for &argument in &given[..wanted] {
            values.push(self.value(argument)?);
        }
        let ty = self.formula_type(formula, &values);
        let mut has_long = false;
        let mut stores = Vec::new();
        for ((&value, &operand), argument) in values.iter().zip(formula.operands).zip(ARGUMENTS) {
            let mut value = self.formula_operand(value, operand, ty, name)?;
            has_long |= is_long(self.ty(value));
            if self.bits(value).is_none() {
                let (store, read) = self.temporary(value);
                stores.push(store);
                value = read;
            }
            self.bind_word(argument, Binding::Value(value));
        }

        let element = ty.element();
        let wide = if has_long || is_long(ty) {
            Type::SIZE
        } else {
            Type::UINT
        };
        let first_pointee = values
            .first()
            .and_then(|&first| self.tree.types.pointee(self.ty(first)));
        let space = first_pointee.map_or(Space::Private, Type::space);
        let untyped = self.tree.types.pointer(Type::VOID.within(space));
        let text = self
            .tree
            .types
            .pointer(Type::from(Scalar::Char).within(space));
        for (word, ty) in [
            ("T", ty),
            ("U", element.unsigned().into()),
            ("W", wide),
            ("UNTYPED", untyped),
            ("TEXT", text),
        ] {
            self.bind_word(
                word,
                Binding::Typedef {
                    ty,
                    pointer_sized: false,
                },
            );
        }
        self.bind_word("N", Binding::Enumerator(element.bits().into(), Scalar::Int));
        self.bind_word("LANES", Binding::Enumerator(ty.lanes().into(), Scalar::Int));
        Ok(stores)
    }

    pub fn bind_word(&mut self, word: &str, binding: Binding) {
        self.names
            .set(self.cx.symbols.intern(word.as_bytes()), binding);
    }

    /// `T`.
    fn formula_type(&self, formula: &Formula, values: &[ExprId]) -> Type {
        if let Some(scalar) = formula.ty {
            return self.language.nearest_offered(scalar).into();
        }
        let object = formula
            .operands
            .iter()
            .position(|&operand| operand == Operand::Object);
        let pointee = object.and_then(|at| self.tree.types.pointee(self.ty(values[at])));
        let first = values.first().map(|&first| self.ty(first));
        pointee.or(first).map_or(Type::INT, Type::unqualified)
    }

    fn formula_operand(
        &mut self,
        value: ExprId,
        operand: Operand,
        ty: Type,
        name: Symbol,
    ) -> Result<ExprId> {
        let given = self.ty(value);
        let pointee = self.tree.types.pointee(given);
        match (operand, pointee) {
            (Operand::T, _) => self.assignment_conversion(value, ty, Purpose::Passing),
            (Operand::Fixed(scalar), _) => {
                self.assignment_conversion(value, scalar.into(), Purpose::Passing)
            }
            (Operand::Bytes, Some(pointee)) => {
                let bytes = self
                    .tree
                    .types
                    .pointer(Type::from(Scalar::UChar).inside(pointee));
                Ok(self.convert(value, bytes))
            }
            (Operand::Integer, _) if given.is_integer() => Ok(value),
            (Operand::Number, _) if given.numeric().is_some() => Ok(value),
            (Operand::Object, Some(pointee)) if pointee.numeric().is_some() => Ok(value),
            (Operand::IntegerOrPointer, _) if given.is_integer() || given.is_pointer() => Ok(value),
            _ => {
                let message = format!("{} cannot take an argument of type", self.quote(name));
                Err(self.type_error(self.loc(value), &message, given))
            }
        }
    }

    /// `body`, after the `stores` of its arguments.
    pub fn formula_value(&mut self, stores: &[ExprId], body: ExprId, loc: Loc) -> Result<ExprId> {
        let body = self.value(body)?;
        let ty = self.ty(body);
        Ok(stores.iter().rev().fold(body, |rest, &store| {
            self.add(ExprKind::Comma(store, rest), ty, loc)
        }))
    }

    /// The result of a simple function on constants. Only in a formula: OpenCL's own are no constant expressions.
    pub(super) fn fold_in_formula(&self, overload: &Overload, operands: List) -> Option<u64> {
        if self.formulas.depth == 0 {
            return None;
        }
        let operands = &self.tree[operands];
        let scalar = overload.parameters.first()?.scalar()?;
        let extended = self.bits(operands[0])?;
        if scalar.is_float() {
            let second = operands.get(1).and_then(|&second| self.bits(second));
            return fold::exact_function(overload.builtin, scalar, extended, second);
        }
        let width = scalar.bits();
        let spare = 64 - width;
        let bits = extended << spare >> spare;
        Some(match overload.builtin {
            Builtin::Std(CLOp::clz) => (bits.leading_zeros() - spare).into(),
            Builtin::Std(CLOp::ctz) => bits.trailing_zeros().min(width).into(),
            Builtin::Std(CLOp::popcount) => bits.count_ones().into(),
            Builtin::Core(Op::BitReverse) => bits.reverse_bits() >> spare,
            Builtin::Integer(CLOp::s_abs, _) if scalar.is_signed() => {
                (extended as i64).unsigned_abs()
            }
            Builtin::Integer(CLOp::rotate, _) => {
                let count = self.bits(operands[1])? as u32 % width;
                bits << count | bits >> ((width - count) % width)
            }
            _ => return None,
        })
    }
}

fn is_long(ty: Type) -> bool {
    matches!(ty.numeric(), Some((Scalar::Long | Scalar::ULong, _)))
}
