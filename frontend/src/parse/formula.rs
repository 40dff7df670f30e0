//! Calls of the built-ins that are written in OpenCL C.

use super::Parser;
use crate::builtins::Formula;
use crate::diagnostics::Result;
use crate::lexer::{self, Token};
use crate::source::Loc;
use crate::tree::ExprId;

impl Parser<'_> {
    pub(super) fn call_formula(
        &mut self,
        formula: &Formula,
        name: Token,
        arguments: &[ExprId],
    ) -> Result<ExprId> {
        // A string's length is a constant, which a loop is not.
        if let [string] = *arguments
            && self.check.cx.symbols.bytes(name.sym) == b"__builtin_strlen"
            && let Some(bytes) = self.check.string_bytes(string)
        {
            let length = bytes.iter().take_while(|&&byte| byte != 0).count();
            return Ok(self
                .check
                .constant(length as u64, crate::types::Type::SIZE, name.loc));
        }
        self.check.enter_formula();
        let value = self.scoped(|this| {
            let stores = this
                .check
                .bind_formula(formula, name.sym, arguments, name.loc)?;
            let errors = this.check.cx.error_count();
            let body = this.own_expression(&formula.body, name.loc);
            if this.check.cx.error_count() > errors {
                let message = format!(
                    "{} does not take these arguments",
                    this.check.quote(name.sym)
                );
                return Err(this.check.cx.note(name.loc, message));
            }
            this.check.formula_value(&stores, body?, name.loc)
        });
        self.check.leave_formula();
        value
    }

    /// Reads an expression of the compiler's own as if it stood at `loc`. It draws no warnings.
    pub(super) fn own_expression(&mut self, text: &str, loc: Loc) -> Result<ExprId> {
        let mut tokens = lexer::tokens_at(self.check.cx, text, loc);
        for token in &mut tokens {
            token.flags = Token::FROM_MACRO;
        }
        tokens.push(Token::end(loc));
        let outer_input = std::mem::replace(&mut self.input, super::Input::new(tokens, Vec::new()));
        let outer_silence = std::mem::replace(&mut self.check.cx.no_warnings, true);
        let value = self.nested(Self::expression);
        self.input = outer_input;
        self.check.cx.no_warnings = outer_silence;
        value
    }
}
