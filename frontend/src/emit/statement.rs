//! Statements, as unstructured control flow.

use super::Emitter;
use super::body::Block;
use super::place::Memory;
use crate::tree::{Case, ExprId, ExprKind, Label, Loop, NO_ASSEMBLY, Stmt, Switch, Unroll};
use crate::types::Type;
use spirv::{LoopControl, Op};

/// Cases in one `OpSwitch`, within SPIR-V's limit.
const SWITCH_CASES: usize = 16_000;

impl Emitter<'_> {
    fn block_of(&mut self, label: Label) -> Block {
        self.labels[label.0 as usize].unwrap_or_else(|| {
            let block = self.new_block();
            *self.labels[label.0 as usize].insert(block)
        })
    }

    pub(super) fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Expr(expr) => self.discard(*expr),
            Stmt::Initialize(local) => self.initialize(*local),
            Stmt::Block(statements) => {
                for statement in statements {
                    self.statement(statement);
                }
            }
            Stmt::If(test, yes, no) => {
                let taken = self.new_block();
                let exit = self.new_block();
                let otherwise = if no.is_some() { self.new_block() } else { exit };
                self.test(*test, taken, otherwise);
                self.enter(taken);
                self.statement(yes);
                self.jump(exit);
                if let Some(no) = no {
                    self.enter(otherwise);
                    self.statement(no);
                    self.jump(exit);
                }
                self.enter(exit);
            }
            Stmt::Assembly(loc) => {
                self.cx.error(*loc, NO_ASSEMBLY);
            }
            Stmt::Loop(repeated) => self.repeat(repeated),
            Stmt::Switch(switch) => self.switch(switch),
            Stmt::Label(label) => {
                let block = self.block_of(*label);
                self.fall_into(block);
            }
            Stmt::Goto(label) => {
                let block = self.block_of(*label);
                self.jump(block);
                self.enter_dead_code();
            }
            Stmt::Return(value) => {
                self.leave(*value);
                self.enter_dead_code();
            }
        }
    }

    fn leave(&mut self, value: Option<ExprId>) {
        match value.map(|value| (value, self.tree[value].ty)) {
            Some((value, ty)) if ty.is_aggregate() => {
                let source = self.memory(value);
                self.copy(
                    Memory::new(self.body.result, ty, self.tree.types.alignment(ty)),
                    source,
                );
            }
            Some((value, _)) => {
                let value = self.value(value);
                return self.terminate(Op::ReturnValue, &[value], &[]);
            }
            None => {}
        }
        self.terminate(Op::Return, &[], &[]);
    }

    /// Ends the current block with a jump that a `bool` decides.
    pub(super) fn test(&mut self, condition: ExprId, yes: Block, no: Block) {
        let expr = &self.tree[condition];
        if !self.descend(expr.loc) {
            return;
        }
        match expr.kind {
            ExprKind::Constant(bits) => {
                self.jump(if bits != 0 { yes } else { no });
            }
            ExprKind::Not(operand) => self.test(operand, no, yes),
            ExprKind::And(left, right) | ExprKind::Or(left, right) => {
                let second = self.new_block();
                let (holds, fails) = if let ExprKind::And(..) = expr.kind {
                    (second, no)
                } else {
                    (yes, second)
                };
                self.test(left, holds, fails);
                self.enter(second);
                self.test(right, yes, no);
            }
            _ => {
                let value = self.value(condition);
                self.branch(value, yes, no);
            }
        }
        self.depth -= 1;
    }

    fn repeat(&mut self, repeated: &Loop) {
        let header = self.new_block();
        let next = self.block_of(repeated.next);
        let exit = self.block_of(repeated.exit);
        self.fall_into(header);
        if let Some(unroll) = repeated.unroll {
            let (control, count) = match unroll {
                Unroll::Fully => (LoopControl::UNROLL, None),
                Unroll::By(1) => (LoopControl::DONT_UNROLL, None),
                Unroll::By(count) => (LoopControl::PARTIAL_COUNT, Some(count)),
            };
            let merge = [self.body.pin(exit), self.body.pin(next), control.bits()];
            let rest = self.new_block();
            self.effect(Op::LoopMerge, &[&merge, count.as_slice()].concat());
            self.fall_into(rest);
        }
        if let Some(condition) = repeated.condition.filter(|_| repeated.tests_first) {
            let body = self.new_block();
            self.test(condition, body, exit);
            self.enter(body);
        }
        self.statement(&repeated.body);
        self.fall_into(next);
        if let Some(step) = repeated.step {
            self.discard(step);
        }
        match repeated.condition.filter(|_| !repeated.tests_first) {
            Some(condition) => self.test(condition, header, exit),
            None => {
                self.jump(header);
            }
        }
        self.enter(exit);
    }

    fn switch(&mut self, switch: &Switch) {
        let value = self.value(switch.value);
        let ty = self.tree[switch.value].ty;
        let exit = self.block_of(switch.exit);
        let default = self.block_of(switch.default.unwrap_or(switch.exit));
        let (ranges, singles): (Vec<_>, Vec<_>) = switch
            .cases
            .iter()
            .copied()
            .partition(|case| case.first != case.last);
        // A range is one unsigned comparison, ahead of the `OpSwitch`.
        for Case { first, last, label } in ranges {
            let [first, span] =
                [first, last.wrapping_sub(first)].map(|bits| self.constant(bits, ty));
            let distance = self.typed(Op::ISub, ty, &[value, first]);
            let inside = self.typed(Op::ULessThanEqual, Type::BOOL, &[distance, span]);
            let case = self.block_of(label);
            let rest = self.new_block();
            self.branch(inside, case, rest);
            self.enter(rest);
        }
        let groups = singles.len().div_ceil(SWITCH_CASES);
        for (index, group) in singles.chunks(SWITCH_CASES).enumerate() {
            let rest = if index + 1 == groups {
                default
            } else {
                self.new_block()
            };
            let mut operands = vec![value, self.body.label(rest)];
            let mut successors = Vec::new();
            for &Case {
                first: bits, label, ..
            } in group
            {
                let case = self.block_of(label);
                operands.extend(
                    &[bits as u32, (bits >> 32) as u32][..ty.element().bytes() as usize / 4],
                );
                operands.push(self.body.label(case));
                successors.push(case);
            }
            successors.push(rest);
            self.terminate(Op::Switch, &operands, &successors);
            self.enter(rest);
        }
        if groups == 0 {
            self.jump(default);
        }
        self.enter_dead_code();
        self.statement(&switch.body);
        self.fall_into(exit);
    }
}
