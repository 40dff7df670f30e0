//! Expressions that give a scalar, a vector or a pointer.

use super::Emitter;
use super::body::Block;
use super::builder::{Id, NO_VALUE};
use super::place::Place;
use crate::builtins::ByElement;
use crate::tree::{BinaryOp, Comparison, Expr, ExprId, ExprKind};
use crate::types::{Kind, Scalar, Type};
use smallvec::SmallVec;
use spirv::{Capability, Decoration, Op, OpenclStd100Op as CLOp, SamplerAddressingMode};

/// A compound assignment, `++` or `--` that is being evaluated.
pub struct Update {
    target: Place,
    /// What has been read from the target.
    old: Id,
}

impl Emitter<'_> {
    /// Evaluates an expression of any type for its effects.
    pub(super) fn discard(&mut self, expr: ExprId) {
        self.place(expr);
    }

    /// Gives [`NO_VALUE`] for `void`.
    pub(super) fn value(&mut self, id: ExprId) -> Id {
        let expr = &self.tree[id];
        if !self.descend(expr.loc) {
            return NO_VALUE;
        }
        let value = self.evaluate(expr);
        self.depth -= 1;
        value
    }

    pub(super) fn values(&mut self, operands: &[ExprId]) -> SmallVec<[Id; 8]> {
        operands
            .iter()
            .map(|&operand| self.value(operand))
            .collect()
    }

    fn evaluate(&mut self, expr: &Expr) -> Id {
        let tree = self.tree;
        let ty = expr.ty;
        match expr.kind {
            ExprKind::Constant(bits) => self.constant(bits, ty),
            ExprKind::Load(operand) | ExprKind::Convert(operand) if ty.is_void() => {
                self.discard(operand);
                NO_VALUE
            }
            ExprKind::Load(place) => {
                let place = self.place(place);
                self.load(place)
            }
            ExprKind::Address(place) => self.address(place, ty),
            ExprKind::Convert(operand) => self.unary(operand, ty, Self::convert),
            ExprKind::Reinterpret(operand) => self.unary(operand, ty, Self::reinterpret),
            ExprKind::Splat(operand) => {
                self.unary(operand, ty, |this, value, _, ty| this.splat(value, ty))
            }
            ExprKind::Negate(operand) => {
                self.unary(operand, ty, |this, value, _, ty| this.negate(value, ty))
            }
            ExprKind::Vector(parts) => self.apply(Op::CompositeConstruct, &tree[parts], ty),
            ExprKind::Complement(operand) => self.apply(Op::Not, &[operand], ty),
            ExprKind::Not(operand) => self.apply(Op::LogicalNot, &[operand], ty),
            ExprKind::Offset(pointer, count) => {
                let [pointer, count] = self.operands(pointer, count);
                self.typed(Op::InBoundsPtrAccessChain, ty, &[pointer, count])
            }
            ExprKind::Binary(op, left, right) => self.binary(op, left, right, ty),
            ExprKind::Contracted(op, left, right) => self.contracted(op, left, right, ty),
            ExprKind::Compare(comparison, left, right) => self.compare(comparison, left, right, ty),
            ExprKind::And(left, right) => self.short_circuit(left, right, false),
            ExprKind::Or(left, right) => self.short_circuit(left, right, true),
            ExprKind::Choose(test, yes, no) => self.choose(test, [yes, no], ty),
            ExprKind::Select(test, yes, no) => self.select(test, yes, no, ty),
            ExprKind::Comma(first, second) => {
                self.discard(first);
                self.value(second)
            }
            ExprKind::Assign(target, value) => {
                let value = self.value(value);
                let place = self.place(target);
                self.store(place, value);
                value
            }
            ExprKind::Update {
                target,
                value,
                postfix,
            } => self.update(target, value, postfix),
            ExprKind::Current => {
                let last = self.updates.len() - 1;
                self.updates[last].old = self.load(self.updates[last].target);
                self.updates[last].old
            }
            ExprKind::Call(function, arguments) => {
                self.call(function, &tree[arguments], None, expr.loc)
            }
            ExprKind::Builtin(builtin, arguments) => self.builtin(builtin, &tree[arguments], ty),
            ExprKind::Closure(..) => NO_VALUE,
            ExprKind::Block(block, value) => {
                self.statement(&tree[block]);
                value.map_or(NO_VALUE, |value| self.value(value))
            }
            kind => unreachable!("{kind:?} is a place, which the checker loads"),
        }
    }

    pub(super) fn typed(&mut self, op: Op, ty: Type, operands: &[u32]) -> Id {
        let ty = self.value_type(ty);
        self.op(op, ty, operands)
    }

    fn apply(&mut self, op: Op, operands: &[ExprId], ty: Type) -> Id {
        let operands = self.values(operands);
        self.typed(op, ty, &operands)
    }

    fn unary(
        &mut self,
        operand: ExprId,
        ty: Type,
        operation: fn(&mut Self, Id, Type, Type) -> Id,
    ) -> Id {
        let value = self.value(operand);
        operation(self, value, self.tree[operand].ty, ty)
    }

    /// A vector gets the same bits in every lane.
    pub(super) fn constant(&mut self, bits: u64, ty: Type) -> Id {
        let id = self.value_type(ty);
        match ty.kind {
            Kind::Number(..) | Kind::Atomic(_) => {
                self.module.constant(ty.element(), ty.lanes(), bits)
            }
            Kind::Sampler => {
                self.module.require(Capability::LiteralSampler);
                // The fields of the `CLK_*` constants in `predefined.h`. SPIR-V numbers their values alike.
                let bits = bits as u32;
                let normalized = bits & 1;
                let addressing = (bits >> 1 & 7).min(SamplerAddressingMode::RepeatMirrored as u32);
                let linear = bits >> 5 & 1;
                self.module.intern(
                    Op::ConstantSampler,
                    Some(id),
                    &[addressing, normalized, linear],
                )
            }
            _ if bits == 0 => self.module.null(id),
            _ => {
                let address = self.module.size(bits);
                self.op(Op::ConvertUToPtr, id, &[address])
            }
        }
    }

    fn address(&mut self, place: ExprId, ty: Type) -> Id {
        let memory = self.memory(place);
        if self.pointer_to(memory.ty) == self.value_type(ty) {
            memory.pointer
        } else {
            self.typed(Op::Bitcast, ty, &[memory.pointer])
        }
    }

    pub(super) fn splat(&mut self, scalar: Id, ty: Type) -> Id {
        self.typed(
            Op::CompositeConstruct,
            ty,
            &[scalar; 16][..ty.lanes().into()],
        )
    }

    /// C leaves the overflow of a signed scalar undefined. Vectors wrap, as they do with clang.
    fn promise_no_overflow(&mut self, value: Id, ty: Type) -> Id {
        if ty.scalar().is_some_and(Scalar::is_signed) {
            self.decorate(value, Decoration::NoSignedWrap, &[]);
        }
        value
    }

    fn negate(&mut self, value: Id, ty: Type) -> Id {
        let negated = self.typed(
            if ty.element().is_float() {
                Op::FNegate
            } else {
                Op::SNegate
            },
            ty,
            &[value],
        );
        self.promise_no_overflow(negated, ty)
    }

    /// Whether this operand is the target's value in a compound assignment, which is read only after
    /// the other operand has had its effects.
    fn is_current(&self, operand: ExprId) -> bool {
        match self.tree[operand].kind {
            ExprKind::Convert(inner) => matches!(self.tree[inner].kind, ExprKind::Current),
            kind => matches!(kind, ExprKind::Current),
        }
    }

    fn operands(&mut self, left: ExprId, right: ExprId) -> [Id; 2] {
        if self.is_current(left) {
            let right = self.value(right);
            [self.value(left), right]
        } else {
            [self.value(left), self.value(right)]
        }
    }

    fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId, ty: Type) -> Id {
        let [left, mut second] = self.operands(left, right);
        let element = ty.element();
        let by_type = |float, signed, unsigned| {
            ByElement {
                signed,
                unsigned,
                float,
            }
            .of(element)
        };
        let instruction = match op {
            BinaryOp::Add => by_type(Op::FAdd, Op::IAdd, Op::IAdd),
            BinaryOp::Subtract => by_type(Op::FSub, Op::ISub, Op::ISub),
            BinaryOp::Multiply => by_type(Op::FMul, Op::IMul, Op::IMul),
            BinaryOp::Divide => by_type(Op::FDiv, Op::SDiv, Op::UDiv),
            BinaryOp::Remainder => by_type(Op::FRem, Op::SRem, Op::UMod),
            BinaryOp::And => Op::BitwiseAnd,
            BinaryOp::Or => Op::BitwiseOr,
            BinaryOp::Xor => Op::BitwiseXor,
            BinaryOp::ShiftLeft => Op::ShiftLeftLogical,
            BinaryOp::ShiftRight if element.is_signed() => Op::ShiftRightArithmetic,
            BinaryOp::ShiftRight => Op::ShiftRightLogical,
        };
        // OpenCL C takes a shift count modulo the width, where SPIR-V leaves a larger one undefined.
        if matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight)
            && !matches!(self.tree[right].kind, ExprKind::Constant(bits) if bits < element.bits().into())
        {
            let mask = self.constant((element.bits() - 1).into(), ty);
            second = self.typed(Op::BitwiseAnd, ty, &[second, mask]);
        }
        let result = self.typed(instruction, ty, &[left, second]);
        if matches!(instruction, Op::IAdd | Op::ISub | Op::IMul) {
            self.promise_no_overflow(result, ty)
        } else {
            result
        }
    }

    /// A sum or difference with a product, as one `mad`. The operands are evaluated in the order written.
    fn contracted(&mut self, op: BinaryOp, left: ExprId, right: ExprId, ty: Type) -> Id {
        let (mut operands, negated) = match (self.tree[left].kind, self.tree[right].kind) {
            (ExprKind::Binary(BinaryOp::Multiply, a, b), _) => {
                ([a, b, right].map(|operand| self.value(operand)), 2)
            }
            (_, ExprKind::Binary(_, a, b)) if self.is_current(left) => {
                ([a, b, left].map(|operand| self.value(operand)), 0)
            }
            (_, ExprKind::Binary(_, a, b)) => {
                let [c, a, b] = [left, a, b].map(|operand| self.value(operand));
                ([a, b, c], 0)
            }
            _ => unreachable!("a contracted sum has a product"),
        };
        if op == BinaryOp::Subtract {
            operands[negated] = self.negate(operands[negated], ty);
        }
        self.std(CLOp::mad, ty, &operands)
    }

    fn compare(&mut self, comparison: Comparison, left: ExprId, right: ExprId, ty: Type) -> Id {
        let from = self.tree[left].ty;
        let mut operands = [self.value(left), self.value(right)];
        let ordered = |float, signed, unsigned| ByElement {
            signed,
            unsigned,
            float,
        };
        let ops = match comparison {
            Comparison::Equal if from.is_pointer() => ByElement::same(Op::PtrEqual),
            Comparison::NotEqual if from.is_pointer() => ByElement::same(Op::PtrNotEqual),
            Comparison::Equal => ByElement::integer_or_float(Op::IEqual, Op::FOrdEqual),
            Comparison::NotEqual => ByElement::integer_or_float(Op::INotEqual, Op::FUnordNotEqual),
            Comparison::Less => ordered(Op::FOrdLessThan, Op::SLessThan, Op::ULessThan),
            Comparison::LessOrEqual => ordered(
                Op::FOrdLessThanEqual,
                Op::SLessThanEqual,
                Op::ULessThanEqual,
            ),
            Comparison::Greater => ordered(Op::FOrdGreaterThan, Op::SGreaterThan, Op::UGreaterThan),
            Comparison::GreaterOrEqual => ordered(
                Op::FOrdGreaterThanEqual,
                Op::SGreaterThanEqual,
                Op::UGreaterThanEqual,
            ),
        };
        if let Kind::Handle(_) = from.kind {
            operands = operands.map(|handle| self.typed(Op::Bitcast, Type::SIZE, &[handle]));
        }
        if from.is_pointer() && !matches!(comparison, Comparison::Equal | Comparison::NotEqual) {
            operands = operands.map(|pointer| self.convert(pointer, from, Type::SIZE));
        }
        let op = ops.of(from.element());
        self.relation(op, &operands, ty)
    }

    /// A test on each lane, as `ty` holds truth: a `bool`, 1 in a scalar, or all ones in a vector.
    pub(super) fn relation(&mut self, op: Op, operands: &[Id], ty: Type) -> Id {
        let truth = self.typed(op, Type::number(Scalar::Bool, ty.lanes()), operands);
        if ty == Type::BOOL {
            return truth;
        }
        let [yes, no] =
            [if ty.is_vector() { u64::MAX } else { 1 }, 0].map(|bits| self.constant(bits, ty));
        self.typed(Op::Select, ty, &[truth, yes, no])
    }

    /// Whether the top bit of each lane is set.
    pub(super) fn top_bits(&mut self, operand: ExprId) -> Id {
        let value = self.value(operand);
        let ty = self.tree[operand].ty;
        let zero = self.constant(0, ty);
        self.typed(
            Op::SLessThan,
            Type::number(Scalar::Bool, ty.lanes()),
            &[value, zero],
        )
    }

    fn select(&mut self, test: ExprId, yes: ExprId, no: ExprId, ty: Type) -> Id {
        let operands = [self.top_bits(test), self.value(yes), self.value(no)];
        self.typed(Op::Select, ty, &operands)
    }

    /// `&&` or `||`, whose result is `decided` when the left operand is.
    fn short_circuit(&mut self, left: ExprId, right: ExprId, decided: bool) -> Id {
        let first = self.value(left);
        let second = self.new_block();
        let exit = self.new_block();
        let early = (self.constant(decided.into(), Type::BOOL), self.body.current);
        if decided {
            self.branch(first, exit, second)
        } else {
            self.branch(first, second, exit)
        }
        self.enter(second);
        let late = (self.value(right), self.jump(exit));
        self.enter(exit);
        let ty = self.value_type(Type::BOOL);
        self.phi(ty, [early, late])
    }

    /// Evaluates one of two arms, and goes on after both. Gives each arm's value and last block.
    pub(super) fn either(
        &mut self,
        test: ExprId,
        arms: [ExprId; 2],
        evaluate: impl Fn(&mut Self, ExprId) -> Id,
    ) -> [(Id, Block); 2] {
        let yes = self.new_block();
        let no = self.new_block();
        let exit = self.new_block();
        self.test(test, yes, no);
        let results = [(yes, arms[0]), (no, arms[1])].map(|(block, arm)| {
            self.enter(block);
            (evaluate(self, arm), self.jump(exit))
        });
        self.enter(exit);
        results
    }

    fn choose(&mut self, test: ExprId, arms: [ExprId; 2], ty: Type) -> Id {
        let results = self.either(test, arms, Self::value);
        if ty.is_void() {
            return NO_VALUE;
        }
        let ty = self.value_type(ty);
        self.phi(ty, results)
    }

    fn update(&mut self, target: ExprId, value: ExprId, postfix: bool) -> Id {
        let place = self.place(target);
        self.updates.push(Update {
            target: place,
            old: NO_VALUE,
        });
        let new = self.value(value);
        let old = self.updates.pop().map_or(NO_VALUE, |update| update.old);
        self.store(place, new);
        if postfix { old } else { new }
    }
}
