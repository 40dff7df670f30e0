//! Unary, binary, conditional and assignment operators.

use super::{Checker, Purpose, fold};
use crate::diagnostics::{Failed, Result};
use crate::source::Loc;
use crate::symbol::{Symbol, sym};
use crate::tree::{BinaryOp, Comparison, ExprId, ExprKind, swizzle_lanes};
use crate::types::{Kind, Scalar, Space, Type};
use crate::warning::Warning;

/// The operator at which two pointers meet.
#[derive(Clone, Copy)]
enum Meeting {
    Comparison,
    Conditional,
}

impl Checker<'_> {
    /// `+`, `-`, `~` or `!`.
    pub fn unary(&mut self, operator: Symbol, operand: ExprId, loc: Loc) -> Result<ExprId> {
        let value = self.value(operand)?;
        let ty = self.ty(value);
        let promoted = ty.scalar().map_or(ty, |scalar| scalar.promoted().into());
        match (operator, ty.kind) {
            (sym::BANG, Kind::Number(_, 2..)) => {
                Ok(self.compare_with_zero(Comparison::Equal, value))
            }
            (sym::BANG, Kind::Number(..) | Kind::Pointer(_)) => {
                let truth = self.convert(value, Type::BOOL);
                let kind = self
                    .bits(truth)
                    .map_or(ExprKind::Not(truth), |bits| ExprKind::Constant(bits ^ 1));
                Ok(self.truth_value(kind, loc))
            }
            (sym::PLUS, Kind::Number(..)) => Ok(self.convert(value, promoted)),
            (sym::MINUS, Kind::Number(..)) => Ok(self.negate(value, promoted, loc)),
            (sym::MINUS, Kind::Matrix(matrix)) => Ok(self.negate_matrix(value, matrix, loc)),
            (sym::TILDE, Kind::Number(element, _)) if !element.is_float() => {
                let value = self.convert(value, promoted);
                Ok(match self.bits(value) {
                    Some(bits) => self.constant(!bits, promoted, loc),
                    None => self.add(ExprKind::Complement(value), promoted, loc),
                })
            }
            _ => Err(self.type_error(
                loc,
                &format!("unary {} cannot take type", self.quote(operator)),
                ty,
            )),
        }
    }

    pub(super) fn negate(&mut self, value: ExprId, ty: Type, loc: Loc) -> ExprId {
        let value = self.convert(value, ty);
        match (self.bits(value), ty.scalar()) {
            (Some(bits), Some(scalar)) => self.constant(fold::negate(scalar, bits), ty, loc),
            _ => self.add(ExprKind::Negate(value), ty, loc),
        }
    }

    /// A `bool` as the `int` that C's operators give.
    fn truth_value(&mut self, kind: ExprKind, loc: Loc) -> ExprId {
        let truth = self.add(kind, Type::BOOL, loc);
        self.convert(truth, Type::INT)
    }

    fn compare_with_zero(&mut self, comparison: Comparison, vector: ExprId) -> ExprId {
        let zero = self.constant(0, Type::INT, self.loc(vector));
        let zero = self.convert(zero, self.ty(vector));
        self.compare(comparison, vector, zero, self.loc(vector))
    }

    /// Compares values of one type.
    fn compare(&mut self, comparison: Comparison, left: ExprId, right: ExprId, loc: Loc) -> ExprId {
        let (scalar, lanes) = self.ty(left).numeric().unwrap_or((Scalar::ULong, 1));
        let kind = match (self.bits(left), self.bits(right)) {
            (Some(a), Some(b)) => {
                ExprKind::Constant(fold::compare(comparison, scalar, a, b).into())
            }
            _ => ExprKind::Compare(comparison, left, right),
        };
        if lanes > 1 {
            self.add(kind, Type::number(scalar.signed(), lanes), loc)
        } else {
            self.truth_value(kind, loc)
        }
    }

    /// Applies an operator to values of one type.
    pub(super) fn arithmetic(
        &mut self,
        op: BinaryOp,
        left: ExprId,
        right: ExprId,
        loc: Loc,
    ) -> ExprId {
        let ty = self.ty(left);
        if let (Some(scalar), Some(a), Some(b)) = (ty.scalar(), self.bits(left), self.bits(right))
            && let Some(bits) = fold::binary(op, scalar, a, b)
        {
            return self.add(ExprKind::Constant(bits), ty, loc);
        }
        let is_product = |expr: ExprId| {
            matches!(
                self.tree[expr].kind,
                ExprKind::Binary(BinaryOp::Multiply, ..)
            )
        };
        let contracts = self.contract
            && matches!(op, BinaryOp::Add | BinaryOp::Subtract)
            && ty.numeric().is_some_and(|(element, _)| element.is_float())
            && (is_product(left) || is_product(right));
        let kind = if contracts {
            ExprKind::Contracted(op, left, right)
        } else {
            ExprKind::Binary(op, left, right)
        };
        self.add(kind, ty, loc)
    }

    pub fn binary(
        &mut self,
        operator: Symbol,
        left: ExprId,
        right: ExprId,
        loc: Loc,
    ) -> Result<ExprId> {
        let left = self.value(left)?;
        let right = self.value(right)?;
        let a = self.ty(left);
        let b = self.ty(right);
        let op = match operator {
            sym::PLUS | sym::ADD_ASSIGN => BinaryOp::Add,
            sym::MINUS | sym::SUB_ASSIGN => BinaryOp::Subtract,
            sym::STAR | sym::MUL_ASSIGN => BinaryOp::Multiply,
            sym::SLASH | sym::DIV_ASSIGN => BinaryOp::Divide,
            sym::PERCENT | sym::REM_ASSIGN => BinaryOp::Remainder,
            sym::AMP | sym::AND_ASSIGN => BinaryOp::And,
            sym::PIPE | sym::OR_ASSIGN => BinaryOp::Or,
            sym::CARET | sym::XOR_ASSIGN => BinaryOp::Xor,
            sym::SHL | sym::SHL_ASSIGN => return self.shift(BinaryOp::ShiftLeft, left, right, loc),
            sym::SHR | sym::SHR_ASSIGN => {
                return self.shift(BinaryOp::ShiftRight, left, right, loc);
            }
            sym::AND | sym::OR => return self.logical(operator == sym::AND, left, right, loc),
            _ => return self.relational(operator, left, right, loc),
        };
        match op {
            _ if a.matrix().or(b.matrix()).is_some() => {
                return self.on_components(op, left, right, loc);
            }
            BinaryOp::Add if a.is_pointer() && b.is_integer() => {
                return self.offset(left, right, false, loc);
            }
            BinaryOp::Add if b.is_pointer() && a.is_integer() => {
                return self.offset(right, left, false, loc);
            }
            BinaryOp::Subtract if a.is_pointer() && b.is_integer() => {
                return self.offset(left, right, true, loc);
            }
            BinaryOp::Subtract if a.is_pointer() && b.is_pointer() => {
                return self.difference(left, right, loc);
            }
            _ => {}
        }
        let ty = self.common_type(left, right, loc)?;
        let is_float = ty.numeric().is_some_and(|(element, _)| element.is_float());
        if is_float
            && matches!(
                op,
                BinaryOp::Remainder | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor
            )
        {
            return Err(self.invalid_operands(left, right, loc));
        }
        if !is_float
            && matches!(op, BinaryOp::Divide | BinaryOp::Remainder)
            && self.is_spelled_zero(right)
        {
            self.cx.warning(
                Warning::DivisionByZero,
                loc,
                "division by zero is undefined",
            );
        }
        let left = self.convert(left, ty);
        let right = self.convert(right, ty);
        Ok(self.arithmetic(op, left, right, loc))
    }

    fn is_spelled_zero(&self, expr: ExprId) -> bool {
        self.tree[expr].spelled && self.bits(expr) == Some(0)
    }

    pub(super) fn invalid_operands(&mut self, left: ExprId, right: ExprId, loc: Loc) -> Failed {
        let a = self.show(self.ty(left));
        let b = self.show(self.ty(right));
        self.cx.error(
            loc,
            format!("invalid operands to binary expression ({a} and {b})"),
        )
    }

    /// The usual arithmetic conversions, with OpenCL's rules for vectors.
    fn common_type(&mut self, left: ExprId, right: ExprId, loc: Loc) -> Result<Type> {
        let a = self.ty(left);
        let b = self.ty(right);
        let (element, scalar, vector, operand) = match (a.kind, b.kind) {
            (Kind::Number(a, 1), Kind::Number(b, 1)) => return Ok(a.common(b).into()),
            (Kind::Number(..), _) if a.kind == b.kind => return Ok(a),
            (Kind::Number(element, _), Kind::Number(scalar, 1)) => (element, scalar, a, right),
            (Kind::Number(scalar, 1), Kind::Number(element, _)) => (element, scalar, b, left),
            _ => return Err(self.invalid_operands(left, right, loc)),
        };
        // A constant of greater rank loses nothing if the element holds it exactly.
        let exact = |bits| {
            let narrowed = fold::convert(scalar, element, bits);
            (element.is_float() || !scalar.is_float())
                && fold::convert(element, scalar, narrowed) == bits
        };
        if scalar > element && !self.bits(operand).is_some_and(exact) {
            let types = format!("{} and {}", self.show(a), self.show(b));
            return self.fail(
                loc,
                format!("scalar operand has greater rank than the vector's element ({types})"),
            );
        }
        Ok(vector)
    }

    fn shift(&mut self, op: BinaryOp, left: ExprId, right: ExprId, loc: Loc) -> Result<ExprId> {
        let ty = match (self.ty(left).numeric(), self.ty(right).numeric()) {
            (Some((a, lanes)), Some((b, counts)))
                if !a.max(b).is_float() && (counts == 1 || counts == lanes) =>
            {
                Type::number(if lanes == 1 { a.promoted() } else { a }, lanes)
            }
            _ => return Err(self.invalid_operands(left, right, loc)),
        };
        let right = if self.ty(right) == Type::BOOL {
            self.convert(right, Type::INT)
        } else {
            right
        };
        let left = self.convert(left, ty);
        let right = self.convert(right, ty);
        Ok(self.arithmetic(op, left, right, loc))
    }

    fn logical(&mut self, is_and: bool, left: ExprId, right: ExprId, loc: Loc) -> Result<ExprId> {
        if self.ty(left).is_vector() || self.ty(right).is_vector() {
            let ty = self.common_type(left, right, loc)?;
            let [left, right] = [left, right].map(|operand| {
                let operand = self.convert(operand, ty);
                self.compare_with_zero(Comparison::NotEqual, operand)
            });
            return Ok(self.arithmetic(
                if is_and { BinaryOp::And } else { BinaryOp::Or },
                left,
                right,
                loc,
            ));
        }
        let left = self.condition(left)?;
        let right = self.condition(right)?;
        let kind = match self.bits(left) {
            Some(bits) if bits == is_and.into() => self.tree[right].kind,
            Some(bits) => ExprKind::Constant(bits),
            None if is_and => ExprKind::And(left, right),
            None => ExprKind::Or(left, right),
        };
        Ok(self.truth_value(kind, loc))
    }

    fn relational(
        &mut self,
        operator: Symbol,
        left: ExprId,
        right: ExprId,
        loc: Loc,
    ) -> Result<ExprId> {
        let comparison = match operator {
            sym::EQ => Comparison::Equal,
            sym::NE => Comparison::NotEqual,
            sym::LT => Comparison::Less,
            sym::LE => Comparison::LessOrEqual,
            sym::GT => Comparison::Greater,
            _ => Comparison::GreaterOrEqual,
        };
        let handle = [left, right]
            .into_iter()
            .map(|operand| self.ty(operand))
            .find(|ty| matches!(ty.kind, Kind::Handle(_)));
        if let Some(ty) =
            handle.filter(|&ty| ty != Type::EVENT && matches!(operator, sym::EQ | sym::NE))
        {
            let left = self.assignment_conversion(left, ty, Purpose::Passing)?;
            let right = self.assignment_conversion(right, ty, Purpose::Passing)?;
            return Ok(self.compare(comparison, left, right, loc));
        }
        let pointers = self.ty(left).is_pointer() || self.ty(right).is_pointer();
        let ty = if pointers {
            self.common_pointer(left, right, Meeting::Comparison, loc)?
        } else {
            self.common_type(left, right, loc)?
        };
        let left = self.convert(left, ty);
        let right = self.convert(right, ty);
        Ok(self.compare(comparison, left, right, loc))
    }

    /// The type in which two operands meet when at least one is a pointer.
    fn common_pointer(
        &mut self,
        left: ExprId,
        right: ExprId,
        meeting: Meeting,
        loc: Loc,
    ) -> Result<Type> {
        let (of_types, of_integer) = match meeting {
            Meeting::Comparison => (Warning::DistinctPointers, Warning::PointerIntegerCompare),
            Meeting::Conditional => (
                Warning::PointerTypeMismatch,
                Warning::ConditionalTypeMismatch,
            ),
        };
        let a = self.ty(left);
        let b = self.ty(right);
        let both = |this: &Self| format!("({} and {})", this.show(a), this.show(b));
        match (self.tree.types.pointee(a), self.tree.types.pointee(b)) {
            (Some(_), _) if self.is_null(right) => Ok(a),
            (_, Some(_)) if self.is_null(left) => Ok(b),
            (Some(x), Some(y)) => {
                let space = if x.space().contains(y.space()) {
                    x.space()
                } else {
                    y.space()
                };
                if !space.contains(x.space()) {
                    return self.fail(
                        loc,
                        format!(
                            "the pointers are to different address spaces {}",
                            both(self)
                        ),
                    );
                }
                let compatible = self.tree.types.compatible(x, y);
                if !compatible && !x.is_void() && !y.is_void() {
                    self.cx.warning(
                        of_types,
                        loc,
                        format!("the pointers are to distinct types {}", both(self)),
                    );
                }
                let pointee = if compatible { x } else { Type::VOID };
                Ok(self
                    .tree
                    .types
                    .pointer(pointee.with(x.qualifiers | y.qualifiers).within(space)))
            }
            _ if a.is_integer() || b.is_integer() => {
                self.cx.warning(
                    of_integer,
                    loc,
                    format!(
                        "one operand is a pointer and the other an integer {}",
                        both(self)
                    ),
                );
                Ok(if a.is_pointer() { a } else { b })
            }
            _ => Err(self.invalid_operands(left, right, loc)),
        }
    }

    /// The distance between neighbours that a pointer of this type points to. As in GNU C, 1 for `void`.
    fn stride(&mut self, pointer: Type, loc: Loc) -> Result<u64> {
        match self.tree.types.pointee(pointer) {
            Some(pointee) if !pointee.is_void() => self.size_of(pointee, loc),
            _ => Ok(1),
        }
    }

    pub(super) fn offset(
        &mut self,
        pointer: ExprId,
        count: ExprId,
        back: bool,
        loc: Loc,
    ) -> Result<ExprId> {
        self.stride(self.ty(pointer), loc)?;
        let count = if back {
            self.negate(count, Type::LONG, loc)
        } else {
            self.convert(count, Type::LONG)
        };
        Ok(self.add(ExprKind::Offset(pointer, count), self.ty(pointer), loc))
    }

    fn difference(&mut self, left: ExprId, right: ExprId, loc: Loc) -> Result<ExprId> {
        let types = &self.tree.types;
        let pointees = types
            .pointee(self.ty(left))
            .zip(types.pointee(self.ty(right)));
        if !pointees.is_some_and(|(a, b)| types.compatible(a, b)) {
            return Err(self.invalid_operands(left, right, loc));
        }
        let ty = self.common_pointer(left, right, Meeting::Comparison, loc)?;
        let stride = self.stride(ty, loc)?.max(1);
        let [left, right] = [left, right].map(|pointer| {
            let pointer = self.convert(pointer, ty);
            self.convert(pointer, Type::LONG)
        });
        let bytes = self.arithmetic(BinaryOp::Subtract, left, right, loc);
        let (op, by) = if stride.is_power_of_two() {
            (BinaryOp::ShiftRight, stride.ilog2().into())
        } else {
            (BinaryOp::Divide, stride)
        };
        let by = self.constant(by, Type::LONG, loc);
        Ok(self.arithmetic(op, bytes, by, loc))
    }

    /// `test ? yes : no`, and GNU's `test ?: no`.
    pub fn conditional(
        &mut self,
        test: ExprId,
        yes: Option<ExprId>,
        no: ExprId,
        loc: Loc,
    ) -> Result<ExprId> {
        let test = self.value(test)?;
        let no = self.value(no)?;
        let Some(yes) = yes else {
            let (store, read) = if self.bits(test).is_some() {
                (test, test)
            } else {
                self.temporary(test)
            };
            return self.conditional(store, Some(read), no, loc);
        };
        let yes = self.value(yes)?;
        if let Kind::Number(mask, lanes @ 2..) = self.ty(test).kind {
            return self.select(test, (mask, lanes), yes, no, loc);
        }
        let test = self.condition(test)?;
        let a = self.ty(yes);
        let b = self.ty(no);
        let ty = match (a.kind, b.kind) {
            (Kind::Void, _) | (_, Kind::Void) => Type::VOID,
            (Kind::Handle(_), _) if self.is_null(no) => a,
            (_, Kind::Handle(_)) if self.is_null(yes) => b,
            (Kind::Pointer(_), _) | (_, Kind::Pointer(_)) => {
                self.common_pointer(yes, no, Meeting::Conditional, loc)?
            }
            (Kind::Record(_) | Kind::Handle(_) | Kind::Sampler | Kind::Matrix(_), _)
                if a.kind == b.kind =>
            {
                a
            }
            _ => self.common_type(yes, no, loc)?,
        };
        let yes = self.convert(yes, ty);
        let no = self.convert(no, ty);
        let kind = match self.bits(test) {
            Some(bits) => self.tree[if bits != 0 { yes } else { no }].kind,
            None => ExprKind::Choose(test, yes, no),
        };
        Ok(self.add(kind, ty, loc))
    }

    fn select(
        &mut self,
        test: ExprId,
        (mask, lanes): (Scalar, u8),
        yes: ExprId,
        no: ExprId,
        loc: Loc,
    ) -> Result<ExprId> {
        let ty = match (self.ty(yes).scalar(), self.ty(no).scalar()) {
            // Scalars are widened with no promotion.
            (Some(a), Some(b)) => Type::number(a.max(b), lanes),
            _ => self.common_type(yes, no, loc)?,
        };
        let fits = |(element, width): (Scalar, u8)| {
            element != Scalar::Bool && element.bytes() == mask.bytes() && width == lanes
        };
        if mask.is_float() || !ty.numeric().is_some_and(fits) {
            let test = self.show(self.ty(test));
            let ty = self.show(ty);
            return self.fail(
                loc,
                format!("a condition of type {test} cannot select between values of type {ty}"),
            );
        }
        let yes = self.convert(yes, ty);
        let no = self.convert(no, ty);
        Ok(self.add(ExprKind::Select(test, yes, no), ty, loc))
    }

    pub fn comma(&mut self, left: ExprId, right: ExprId, loc: Loc) -> Result<ExprId> {
        let left = self.value(left)?;
        let right = self.value(right)?;
        Ok(self.add(ExprKind::Comma(left, right), self.ty(right), loc))
    }

    /// `=`, or a compound assignment.
    pub fn assign(
        &mut self,
        operator: Symbol,
        target: ExprId,
        value: ExprId,
        loc: Loc,
    ) -> Result<ExprId> {
        if operator != sym::ASSIGN {
            return self.update(operator, target, value, false, loc);
        }
        let ty = self.modifiable(target, loc)?;
        let value = self.assignment_conversion(value, ty, Purpose::Assigning)?;
        Ok(self.add(ExprKind::Assign(target, value), ty, loc))
    }

    /// `++` or `--`.
    pub fn step(
        &mut self,
        operator: Symbol,
        target: ExprId,
        postfix: bool,
        loc: Loc,
    ) -> Result<ExprId> {
        if matches!(self.ty(target).kind, Kind::Number(element, 2..) if element.is_float()) {
            return Err(self.type_error(
                loc,
                "cannot increment or decrement type",
                self.ty(target),
            ));
        }
        let one = self.constant(1, Type::INT, loc);
        self.update(
            if operator == sym::INCREMENT {
                sym::PLUS
            } else {
                sym::MINUS
            },
            target,
            one,
            postfix,
            loc,
        )
    }

    fn update(
        &mut self,
        operator: Symbol,
        target: ExprId,
        operand: ExprId,
        postfix: bool,
        loc: Loc,
    ) -> Result<ExprId> {
        let ty = self.modifiable(target, loc)?;
        let current = self.add(ExprKind::Current, ty, self.loc(target));
        let value = self.binary(operator, current, operand, loc)?;
        let value = self.assignment_conversion(value, ty, Purpose::Assigning)?;
        Ok(self.add(
            ExprKind::Update {
                target,
                value,
                postfix,
            },
            ty,
            loc,
        ))
    }

    /// Checks that `target` can be assigned, and gives the type of its value.
    fn modifiable(&mut self, target: ExprId, loc: Loc) -> Result<Type> {
        let place = self.tree[target];
        let ty = place.ty;
        if let ExprKind::Swizzle(_, packed) = place.kind
            && swizzle_lanes(packed, ty.lanes())
                .fold(0u16, |seen, lane| seen | 1 << lane)
                .count_ones()
                < ty.lanes().into()
        {
            return self.fail(loc, "a swizzle that repeats a component is not assignable");
        }
        if !place.lvalue {
            return self.fail(loc, "expression is not assignable");
        }
        if ty.is_unstorable() || matches!(ty.kind, Kind::Array(_) | Kind::Void | Kind::Atomic(_)) {
            return Err(self.type_error(loc, "cannot assign to an object of type", ty));
        }
        let const_member = self
            .tree
            .types
            .as_record(ty)
            .is_some_and(|record| record.has_const);
        if ty.has(Type::CONST) || ty.space == Some(Space::Constant) || const_member {
            return Err(self.type_error(loc, "cannot assign to a read-only object of type", ty));
        }
        self.size_of(ty, loc)?;
        self.require_half(ty, loc)?;
        self.note_escape(target);
        Ok(ty.unqualified())
    }
}
