//! Blocks of `^`.

use super::Parser;
use super::declarator::{Naming, Parameters};
use crate::diagnostics::Result;
use crate::symbol::sym;
use crate::tree::ExprId;
use tuff_abi::Extension;

impl Parser<'_> {
    pub(super) fn expect_caret(&mut self) -> Result<()> {
        if !self.check.language.has(Extension::DeviceEnqueue) {
            return self.check.fail(
                self.loc(),
                "blocks need -cl-std=CL2.0 or later, and a device that can enqueue kernels",
            );
        }
        self.expect(sym::CARET)
    }

    /// `^ result (parameters) { ... }`, of which only the body must be written.
    pub(super) fn closure(&mut self) -> Result<ExprId> {
        let loc = self.loc();
        self.expect_caret()?;
        let (result, parameters) = match self.peek().sym {
            sym::LBRACE => (None, None),
            sym::LPAREN => (None, Some(self.scoped(Self::parameters)?)),
            _ => {
                let specifiers = self.specifiers()?;
                let declarator = self.declarator(&specifiers, Naming::Abstract)?;
                (Some(declarator.ty), declarator.parameters)
            }
        };
        let Parameters { list, variadic } = parameters.unwrap_or_default();
        if variadic || !self.is(sym::LBRACE) {
            return Err(self.expected("the body of a block with a fixed number of parameters"));
        }
        let outer = (
            std::mem::take(&mut self.jumps),
            std::mem::take(&mut self.check.in_static_initializer),
        );
        let closure = self.scoped(|this| {
            let variables = this.check.begin_closure(result, list, loc)?;
            let body = this.function_body();
            this.check.end_closure(variables, body, loc)
        });
        (self.jumps, self.check.in_static_initializer) = outer;
        closure
    }
}
