//! Warnings about statements. Each is given only where it is certain, since `-Werror` makes it fatal.

use super::Checker;
use crate::tree::{ExprId, ExprKind, Stmt};
use crate::types::Type;
use crate::warning::Warning;

impl Checker<'_> {
    /// Whether control surely can reach the end of `statement`, given whether it reaches the start.
    pub fn falls_through(&self, statement: &Stmt, reached: bool) -> bool {
        match statement {
            Stmt::Return(_) | Stmt::Goto(_) | Stmt::Assembly(_) => false,
            // It may hide a jump, or be `__builtin_unreachable`.
            Stmt::Expr(expr)
                if matches!(
                    self.tree[*expr].kind,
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
                let may = self.bits(*test) != Some(0);
                let may_not = self.bits(*test) != Some(1);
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
            Stmt::Switch(switch) => reached && self.tree[switch.exit].is_target,
        }
    }

    pub fn warn_if_unused(&mut self, value: ExprId) {
        let expr = self.tree[value];
        let is_unused = match expr.kind {
            ExprKind::Convert(inner) if !expr.ty.is_void() => {
                if let ExprKind::Compare(..) = self.tree[inner].kind {
                    let message = "the result of this comparison is unused";
                    self.cx
                        .warning(Warning::UnusedComparison, expr.loc, message);
                }
                false
            }
            ExprKind::Load(place) => !self.ty(place).has(Type::VOLATILE),
            ExprKind::Constant(_)
            | ExprKind::Binary(..)
            | ExprKind::Contracted(..)
            | ExprKind::Negate(_) => true,
            _ => false,
        };
        if is_unused {
            self.cx
                .warning(Warning::UnusedValue, expr.loc, "expression result unused");
        }
    }

    pub fn warn_if_assignment(&mut self, condition: ExprId) {
        let expr = self.tree[condition];
        if matches!(expr.kind, ExprKind::Assign(..)) && !expr.parenthesized {
            self.cx.warning(
                Warning::Parentheses,
                expr.loc,
                "the result of an assignment is used as a condition without parentheses",
            );
        }
    }
}
