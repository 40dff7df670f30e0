//! Cooperative matrices: their functions, operators and conversions.
//!
//! Khronos's draft has no OpenCL C yet. These are the spellings of the patches that its authors have sent to clang.

use super::{Checker, Purpose};
use crate::builtins::Builtin;
use crate::diagnostics::Result;
use crate::source::Loc;
use crate::symbol::Symbol;
use crate::tree::{BinaryOp, ExprId, ExprKind};
use crate::types::{Kind, Matrix, Scalar, Space, Type};
use spirv::{CooperativeMatrixOperands as Operands, CooperativeMatrixUse as Role, Op};
use tuff_abi::Extension;

impl Checker<'_> {
    /// `None` if `name` is not one of the functions.
    pub(super) fn call_on_matrices(
        &mut self,
        name: Symbol,
        given: &[ExprId],
        loc: Loc,
    ) -> Option<Result<ExprId>> {
        let text = self.cx.name(name);
        let stem = text.strip_prefix("coop_mat_")?;
        if !self.language.has(Extension::KhrCooperativeMatrix) {
            return None;
        }
        let wanted = match stem {
            "init" | "length" => 1,
            "load" | "mulAdd" => given.len().clamp(3, 4),
            "store" => 4,
            _ => return None,
        };
        let call = self
            .expect_arguments(name, wanted, given.len(), loc)
            .and_then(|()| match stem {
                "init" => {
                    Ok(self.core(Op::CompositeConstruct, given, Kind::SomeMatrix.into(), loc))
                }
                "length" => {
                    self.matrix_of(given[0])?;
                    Ok(self.builtin(Builtin::MatrixLength, given, Type::UINT, loc))
                }
                "load" => self.load_matrix(given, loc),
                "store" => {
                    self.matrix_of(given[1])?;
                    let [pointer, layout, stride] =
                        self.matrix_place(given[0], given[2], given[3])?;
                    let operands = [pointer, given[1], layout, stride];
                    Ok(self.core(Op::CooperativeMatrixStoreKHR, &operands, Type::VOID, loc))
                }
                _ => self.matrix_product(given, loc),
            });
        Some(call)
    }

    fn core(&mut self, op: Op, operands: &[ExprId], ty: Type, loc: Loc) -> ExprId {
        self.builtin(Builtin::Core(op), operands, ty, loc)
    }

    fn matrix_of(&mut self, value: ExprId) -> Result<Matrix> {
        let ty = self.ty(value);
        let loc = self.loc(value);
        ty.matrix()
            .ok_or_else(|| self.type_error(loc, "a cooperative matrix is needed here, not", ty))
    }

    fn matrix_place(
        &mut self,
        pointer: ExprId,
        layout: ExprId,
        stride: ExprId,
    ) -> Result<[ExprId; 3]> {
        let ty = self.ty(pointer);
        let fits = |pointee: Type| {
            pointee.numeric().is_some() && matches!(pointee.space(), Space::Global | Space::Local)
        };
        if !self.tree.types.pointee(ty).is_some_and(fits) {
            let message = "a matrix needs a pointer to numbers in global or local memory, not";
            return Err(self.type_error(self.loc(pointer), message, ty));
        }
        let layout = self.assignment_conversion(layout, Type::UINT, Purpose::Passing)?;
        if !matches!(self.bits(layout), Some(0 | 1)) {
            return self.fail(
                self.loc(layout),
                "the layout must be CLK_COOPERATIVE_MATRIX_LAYOUT_ROW_MAJOR or _COLUMN_MAJOR",
            );
        }
        let stride = self.assignment_conversion(stride, Type::UINT, Purpose::Passing)?;
        Ok([pointer, layout, stride])
    }

    /// A second argument of four is a matrix that gives the result its type, and is not evaluated.
    fn load_matrix(&mut self, given: &[ExprId], loc: Loc) -> Result<ExprId> {
        let kind = match *given {
            [_, like, _, _] => Kind::Matrix(self.matrix_of(like)?),
            _ => Kind::SomeMatrix,
        };
        let last = given.len() - 1;
        let place = self.matrix_place(given[0], given[last - 1], given[last])?;
        Ok(self.core(Op::CooperativeMatrixLoadKHR, &place, kind.into(), loc))
    }

    fn matrix_product(&mut self, given: &[ExprId], loc: Loc) -> Result<ExprId> {
        let a = self.matrix_of(given[0])?;
        let b = self.matrix_of(given[1])?;
        let c = self.matrix_of(given[2])?;
        if [a.role, b.role, c.role]
            != [
                Role::MatrixAKHR,
                Role::MatrixBKHR,
                Role::MatrixAccumulatorKHR,
            ]
        {
            return self.fail(
                loc,
                "coop_mat_mulAdd takes an A matrix, a B matrix and an accumulator, in that order",
            );
        }
        if [a.rows, a.columns, b.columns] != [c.rows, b.rows, c.columns] {
            return self.fail(loc, "the matrices' sizes do not fit a product");
        }
        let saturating = u64::from(Operands::SATURATING_ACCUMULATION_KHR.bits());
        let saturates = match given.get(3).map(|&operands| self.bits(operands)) {
            None => false,
            Some(Some(bits)) if bits & !saturating == 0 => bits != 0,
            _ => return self.fail(
                loc,
                "the last argument must be one of the CLK_COOPERATIVE_MATRIX_OPERAND_ constants",
            ),
        };
        Ok(self.builtin(
            Builtin::MatrixProduct { saturates },
            &given[..3],
            Kind::Matrix(c).into(),
            loc,
        ))
    }

    /// `value` as a `to`, if it is a call that leaves its result's type to whatever takes it.
    pub(super) fn settle_matrix(&mut self, value: ExprId, to: Matrix) -> Result<ExprId> {
        let expr = self.tree[value];
        let ExprKind::Builtin(builtin, mut operands) = expr.kind else {
            return Ok(value);
        };
        match (builtin, expr.ty.kind) {
            (Builtin::Core(Op::CompositeConstruct), Kind::SomeMatrix) => {
                let number = self.assignment_conversion(
                    self.tree[operands][0],
                    to.element.into(),
                    Purpose::Passing,
                )?;
                operands = self.list(&[number]);
            }
            (_, Kind::SomeMatrix) => {}
            (Builtin::MatrixProduct { .. }, Kind::Matrix(from)) if is_alike(from, to) => {}
            _ => return Ok(value),
        }
        Ok(self.add(
            ExprKind::Builtin(builtin, operands),
            Kind::Matrix(to).into(),
            expr.loc,
        ))
    }

    /// A cast converts each component.
    pub(super) fn cast_to_matrix(
        &mut self,
        mut value: ExprId,
        to: Matrix,
        loc: Loc,
    ) -> Result<ExprId> {
        if self.ty(value).kind == Kind::SomeMatrix {
            value = self.settle_matrix(value, to)?;
        }
        let from = self.matrix_of(value)?;
        if !is_alike(from, to) {
            return self.fail(
                loc,
                "a cast cannot change a cooperative matrix's sizes or use",
            );
        }
        let (old, new) = (from.element, to.element);
        let op = match (old.is_float(), new.is_float()) {
            (was, is) if was == is && old.bytes() == new.bytes() => Op::CopyObject,
            (true, true) => Op::FConvert,
            (true, false) if new.is_signed() => Op::ConvertFToS,
            (true, false) => Op::ConvertFToU,
            (false, true) if old.is_signed() => Op::ConvertSToF,
            (false, true) => Op::ConvertUToF,
            (false, false) if old.is_signed() => Op::SConvert,
            (false, false) => Op::UConvert,
        };
        Ok(self.core(op, &[value], Kind::Matrix(to).into(), loc))
    }

    pub(super) fn negate_matrix(&mut self, value: ExprId, matrix: Matrix, loc: Loc) -> ExprId {
        let op = if matrix.element.is_float() {
            Op::FNegate
        } else {
            Op::SNegate
        };
        self.core(op, &[value], Kind::Matrix(matrix).into(), loc)
    }

    /// `+`, `-`, `*` or `/` on each component of two matrices, or `*` by a scalar.
    pub(super) fn on_components(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        loc: Loc,
    ) -> Result<ExprId> {
        let (matrix, other) = match self.ty(left).matrix() {
            Some(matrix) => (matrix, right),
            None => (self.matrix_of(right)?, left),
        };
        let ty = Type::from(Kind::Matrix(matrix));
        let mut operands = [left, right];
        if op == BinaryOp::Multiply && self.ty(other).scalar().is_some() {
            let factor = self.convert(other, matrix.element.into());
            operands[usize::from(other == right)] =
                self.core(Op::CompositeConstruct, &[factor], ty, loc);
        }
        let [float, integer] = match op {
            _ if operands
                .iter()
                .any(|&operand| self.ty(operand).kind != ty.kind) =>
            {
                return Err(self.invalid_operands(left, right, loc));
            }
            BinaryOp::Add => [Op::FAdd, Op::IAdd],
            BinaryOp::Subtract => [Op::FSub, Op::ISub],
            BinaryOp::Multiply => [Op::FMul, Op::IMul],
            BinaryOp::Divide if matrix.element.is_signed() => [Op::FDiv, Op::SDiv],
            BinaryOp::Divide => [Op::FDiv, Op::UDiv],
            _ => return Err(self.invalid_operands(left, right, loc)),
        };
        let op = if matrix.element.is_float() {
            float
        } else {
            integer
        };
        Ok(self.core(op, &operands, ty, loc))
    }

    /// `whole[index]`: one of the `coop_mat_length(whole)` components that this work-item holds.
    pub(super) fn matrix_component(
        &mut self,
        whole: ExprId,
        element: Scalar,
        index: ExprId,
        loc: Loc,
    ) -> Result<ExprId> {
        let part = Type::from(element).inside(self.ty(whole));
        let address = self.address(whole, loc)?;
        let index = self.assignment_conversion(index, Type::UINT, Purpose::Passing)?;
        let pointer = self.tree.types.pointer(part);
        let pointer = self.core(Op::AccessChain, &[address, index], pointer, loc);
        self.dereference(pointer, loc)
    }
}

/// Whether the two differ in their element at most.
fn is_alike(a: Matrix, b: Matrix) -> bool {
    Matrix {
        element: b.element,
        ..a
    } == b
}
