//! The `__builtin_*` functions, in terms of operators and OpenCL's built-ins.

use super::{Checker, Purpose, fold};
use crate::builtins::{Builtin, Intrinsic};
use crate::diagnostics::Result;
use crate::source::Loc;
use crate::symbol::Symbol;
use crate::tree::{BinaryOp, ExprId, ExprKind};
use crate::types::{Kind, Scalar, Space, Type, VECTOR_WIDTHS};

impl Checker<'_> {
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        name: Symbol,
        given: &[ExprId],
        loc: Loc,
    ) -> Result<ExprId> {
        use Intrinsic::*;
        let wanted = match intrinsic {
            Infinity(_) => 0,
            IsConstant | Nan(_) | SwapBytes(_) => 1,
            Expect | RotateRight(_) => 2,
            Choose | Copy | Fill => 3,
            Hint(count) => count,
            Shuffle => given.len().max(3),
            Alias(..) | Generic(_) => given.len(),
        };
        self.expect_arguments(name, wanted, given.len(), loc)?;
        let double = self.language.double;
        let offered = |scalar| {
            if scalar == Scalar::Double && !double {
                Scalar::Float
            } else {
                scalar
            }
        };
        let mut real = |scalar, value| {
            self.constant(
                fold::from_real(offered(scalar), value),
                offered(scalar).into(),
                loc,
            )
        };
        match intrinsic {
            Infinity(scalar) => Ok(real(scalar, f64::INFINITY)),
            Nan(scalar) => Ok(real(scalar, f64::NAN)),
            Expect => self.cast(given[0], Type::LONG, loc),
            IsConstant => Ok(self.constant(self.bits(given[0]).is_some().into(), Type::INT, loc)),
            Choose => Ok(given[if self.integer_constant(given[0])? != 0 {
                1
            } else {
                2
            }]),
            Hint(_) => {
                let nothing = self.constant(0, Type::INT, loc);
                Ok(self.convert(nothing, Type::VOID))
            }
            Generic(builtin) => self.call_named(builtin, given, loc),
            Alias(builtin, operand, result) => {
                let operands = self.all_as(given, offered(operand))?;
                let call = self.call_named(builtin, &operands, loc)?;
                Ok(result.map_or(call, |scalar| self.convert(call, scalar.into())))
            }
            RotateRight(scalar) => {
                let mut operands = self.all_as(given, scalar)?;
                operands[1] = self.negate(operands[1], scalar.into(), loc);
                self.call_named("rotate", &operands, loc)
            }
            SwapBytes(scalar) => {
                let value = self.all_as(given, scalar)?[0];
                Ok(self.swap_bytes(value, scalar, loc))
            }
            Shuffle => self.shuffle_vector(given, loc),
            Copy | Fill => {
                let source = if let Copy = intrinsic {
                    self.byte_pointer(given[1], Type::CONST)?
                } else {
                    Scalar::UChar.into()
                };
                let target = self.byte_pointer(given[0], 0)?;
                let list = self.pass(given, &[target, source, Type::SIZE])?;
                let builtin = if let Copy = intrinsic {
                    Builtin::Copy
                } else {
                    Builtin::Fill
                };
                Ok(self.add(ExprKind::Builtin(builtin, list), target, loc))
            }
        }
    }

    fn call_named(&mut self, name: &str, arguments: &[ExprId], loc: Loc) -> Result<ExprId> {
        let name = self.cx.symbols.intern(name.as_bytes());
        self.call_builtin(name, arguments, loc)
    }

    fn all_as(&mut self, operands: &[ExprId], scalar: Scalar) -> Result<Vec<ExprId>> {
        operands
            .iter()
            .map(|&operand| self.assignment_conversion(operand, scalar.into(), Purpose::Passing))
            .collect()
    }

    /// A pointer to `void` in the address space that `pointer` points to.
    fn byte_pointer(&mut self, pointer: ExprId, qualifiers: u8) -> Result<Type> {
        match self
            .program
            .types
            .pointee(self.ty(pointer))
            .map(Type::space)
        {
            Some(space) if space != Space::Constant || qualifiers != 0 => Ok(self
                .program
                .types
                .pointer(Type::VOID.with(qualifiers).within(space))),
            _ => Err(self.type_error(
                self.loc(pointer),
                "cannot copy or fill memory through",
                self.ty(pointer),
            )),
        }
    }

    fn swap_bytes(&mut self, value: ExprId, scalar: Scalar, loc: Loc) -> ExprId {
        let ty = Type::from(scalar);
        if let Some(bits) = self.bits(value) {
            return self.constant(bits.swap_bytes() >> (64 - scalar.bits()), ty, loc);
        }
        let (store, read) = self.temporary(value);
        let mut result = self.constant(0, ty, loc);
        for byte in 0..u64::from(scalar.bytes()) {
            let [eight, shift, mask] = [8, 8 * byte, 0xFF].map(|bits| self.constant(bits, ty, loc));
            let high = self.arithmetic(BinaryOp::ShiftLeft, result, eight, loc);
            let low = self.arithmetic(BinaryOp::ShiftRight, read, shift, loc);
            let low = self.arithmetic(BinaryOp::And, low, mask, loc);
            result = self.arithmetic(BinaryOp::Or, high, low, loc);
        }
        self.add(ExprKind::Comma(store, result), ty, loc)
    }

    fn shuffle_vector(&mut self, given: &[ExprId], loc: Loc) -> Result<ExprId> {
        let count = VECTOR_WIDTHS
            .into_iter()
            .find(|&width| usize::from(width) == given.len() - 2);
        let (Kind::Number(element, lanes @ 2..), Some(count), true) = (
            self.ty(given[0]).kind,
            count,
            self.ty(given[0]) == self.ty(given[1]),
        ) else {
            return self.fail(
                loc,
                "__builtin_shufflevector needs two vectors of one type, and an index for each lane",
            );
        };
        let sources = [given[0], given[1]].map(|vector| self.temporary(vector));
        let mut parts = Vec::new();
        for &index in &given[2..] {
            // -1 leaves the lane undefined.
            let at = self.integer_constant(index)?;
            if !(-1..2 * i128::from(lanes)).contains(&at) {
                return self.fail(
                    self.loc(index),
                    "the index is past the end of the two vectors",
                );
            }
            let at = at.max(0) as u8;
            let lane = self.swizzle(sources[usize::from(at / lanes)].1, &[at % lanes], loc);
            parts.push(self.value(lane)?);
        }
        let (ty, list) = (Type::number(element, count), self.list(&parts));
        let result = self.add(ExprKind::Vector(list), ty, loc);
        Ok(sources.iter().rev().fold(result, |rest, &(store, _)| {
            self.add(ExprKind::Comma(store, rest), ty, loc)
        }))
    }
}
