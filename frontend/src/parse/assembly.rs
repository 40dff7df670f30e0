//! GNU's `__asm__`. There is no assembly language, so only an empty statement is taken: programs use it to
//! hide a value from the optimiser, or as a fence. Any other is an error once a kernel reaches it.

use super::Parser;
use crate::builtins::FENCE;
use crate::diagnostics::Result;
use crate::lexer::Kind;
use crate::symbol::sym;
use crate::tree::{ExprId, Stmt};

/// `[name] "constraint" (expression)`.
struct Operand {
    name: Option<String>,
    constraint: String,
    expr: ExprId,
}

impl Parser<'_> {
    /// Stops before the semicolon.
    pub(super) fn assembly_statement(&mut self) -> Result<Stmt> {
        let loc = self.next().loc;
        while self.eat(sym::VOLATILE) || self.eat(sym::INLINE) || self.eat(sym::GOTO) {}
        self.expect(sym::LPAREN)?;
        let has_instructions = !self
            .assembly_string()?
            .lines()
            .map(str::trim)
            .all(|line| line.is_empty() || line.starts_with("//"));
        let outputs = self.assembly_operands()?;
        let inputs = self.assembly_operands()?;
        let mut statements = Vec::new();
        if self.eat(sym::COLON) {
            while self.peek().kind == Kind::String {
                if self.assembly_string()? == "memory" && self.check.function.is_some() {
                    statements.push(Stmt::Expr(self.own_expression(FENCE, loc)?));
                }
                self.eat(sym::COMMA);
            }
        }
        // The labels that instructions could jump to.
        let mut more = self.eat(sym::COLON) && !self.is(sym::RPAREN);
        while more {
            self.name()?;
            more = self.eat(sym::COMMA);
        }
        self.expect(sym::RPAREN)?;

        if has_instructions {
            return Ok(Stmt::Assembly(loc));
        }

        // With no instruction, an output keeps its value, or takes that of the input in its register.
        let mut unassigned: Vec<Option<&Operand>> = outputs.iter().map(Some).collect();
        for input in &inputs {
            let named = || {
                outputs.iter().position(|output| {
                    output
                        .name
                        .as_ref()
                        .is_some_and(|name| input.constraint == format!("[{name}]"))
                })
            };
            let tied = input.constraint.parse().ok().or_else(named);
            let effect = match tied.and_then(|index: usize| unassigned.get_mut(index)?.take()) {
                Some(output) => self
                    .check
                    .assign(sym::ASSIGN, output.expr, input.expr, loc)?,
                None => input.expr,
            };
            statements.push(Stmt::Expr(effect));
        }
        statements.extend(
            unassigned
                .into_iter()
                .flatten()
                .map(|output| Stmt::Expr(output.expr)),
        );
        Ok(Stmt::Block(statements))
    }

    fn assembly_string(&mut self) -> Result<String> {
        if self.peek().kind != Kind::String {
            return Err(self.expected("a string"));
        }
        Ok(String::from_utf8_lossy(&self.string_literal()?).into_owned())
    }

    /// A colon and the list after it, if one comes next.
    fn assembly_operands(&mut self) -> Result<Vec<Operand>> {
        let mut operands = Vec::new();
        let mut more = self.eat(sym::COLON) && !matches!(self.peek().sym, sym::COLON | sym::RPAREN);
        while more {
            let mut name = None;
            if self.eat(sym::LBRACKET) {
                let token = self.name()?;
                name = Some(self.check.cx.name(token.sym));
                self.expect(sym::RBRACKET)?;
            }
            let constraint = self.assembly_string()?;
            self.expect(sym::LPAREN)?;
            let expr = self.nested(Self::expression)?;
            self.expect(sym::RPAREN)?;
            operands.push(Operand {
                name,
                constraint,
                expr,
            });
            more = self.eat(sym::COMMA);
        }
        Ok(operands)
    }

    /// `__asm__("name")` after a declarator. Modules link by the names of C, so it changes nothing.
    pub(super) fn assembly_label(&mut self) -> Result<()> {
        if self.eat(sym::ASM) {
            self.expect(sym::LPAREN)?;
            self.assembly_string()?;
            self.expect(sym::RPAREN)?;
        }
        Ok(())
    }
}
