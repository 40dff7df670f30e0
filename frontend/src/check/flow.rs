//! Warnings about statements. Each is given only where it is certain, since `-Werror` makes it fatal.

use super::Checker;
use crate::tree::{ExprId, ExprKind, Stmt};
use crate::types::Type;

impl Checker<'_> {
    /// Whether control surely can reach the end of `statement`, given whether it reaches the start.
    pub fn falls_through(&self, statement: &Stmt, reached: bool) -> bool {
        match statement {
            Stmt::Return(_) | Stmt::Goto(_) => false,
            // It may hide a jump, or be `__builtin_unreachable`.
            Stmt::Expr(expr)
                if matches!(
                    self.program[*expr].kind,
                    ExprKind::Block(..) | ExprKind::Convert(_)
                ) =>
            {
                false
            }
            Stmt::Expr(_) | Stmt::Initialize(_) | Stmt::Label(_) => reached,
            Stmt::Block(statements) => statements
                .iter()
                .fold(reached, |reached, next| self.falls_through(next, reached)),
            Stmt::If(test, yes, no) => {
                let (may, may_not) = (self.bits(*test) != Some(0), self.bits(*test) != Some(1));
                let otherwise = reached && may_not;
                self.falls_through(yes, reached && may)
                    || no
                        .as_ref()
                        .map_or(otherwise, |no| self.falls_through(no, otherwise))
            }
            Stmt::Loop(body) => {
                let tested = body.tests_first || self.falls_through(&body.body, reached);
                reached
                    && tested
                    && body
                        .condition
                        .is_some_and(|test| self.bits(test) != Some(1))
            }
            Stmt::Switch(switch) => reached && self.program[switch.exit],
        }
    }

    pub fn warn_if_unused(&mut self, value: ExprId) {
        let expr = self.program[value];
        let message = match expr.kind {
            ExprKind::Convert(inner)
                if !expr.ty.is_void()
                    && matches!(self.program[inner].kind, ExprKind::Compare(..)) =>
            {
                "the result of this comparison is unused"
            }
            ExprKind::Load(place) if !self.ty(place).has(Type::VOLATILE) => {
                "expression result unused"
            }
            ExprKind::Constant(_)
            | ExprKind::Binary(..)
            | ExprKind::Contracted(..)
            | ExprKind::Negate(_) => "expression result unused",
            _ => return,
        };
        self.cx.warning(expr.loc, message);
    }

    pub fn warn_if_assignment(&mut self, condition: ExprId) {
        let expr = self.program[condition];
        if matches!(expr.kind, ExprKind::Assign(..)) && !expr.parenthesized {
            self.cx.warning(
                expr.loc,
                "the result of an assignment is used as a condition without parentheses",
            );
        }
    }
}
