//! GNU's `__asm__`. Two kinds are taken: an empty statement, with which programs hide a value from the optimiser,
//! or make a fence; and the PTX that [`ptx`] knows. Any other is an error once a kernel reaches it.

use super::Parser;
use crate::builtins::{FENCE, SUB_GROUPS, ptx};
use crate::check::Binding;
use crate::diagnostics::Result;
use crate::lexer::Kind;
use crate::source::Loc;
use crate::symbol::sym;
use crate::tree::{ExprId, Stmt};
use crate::types::Space;

/// `[name] "constraint" (expression)`.
struct Operand {
    name: Option<String>,
    constraint: String,
    expr: ExprId,
    /// Its text has no call, assignment or increment.
    is_plain: bool,
}

impl Parser<'_> {
    /// Stops before the semicolon.
    pub(super) fn assembly_statement(&mut self) -> Result<Stmt> {
        let loc = self.next().loc;
        while self.eat(sym::VOLATILE) || self.eat(sym::INLINE) || self.eat(sym::GOTO) {}
        self.expect(sym::LPAREN)?;
        let template = self.assembly_string()?;
        let has_instructions = !template
            .lines()
            .map(str::trim)
            .all(|line| line.is_empty() || line.starts_with("//"));
        let outputs = self.assembly_operands()?;
        let inputs = self.assembly_operands()?;
        let mut statements = Vec::new();
        if self.eat(sym::COLON) {
            while self.peek().kind == Kind::String {
                // An instruction that touches memory is atomic, and needs no fence to stay in its place.
                if self.assembly_string()? == "memory"
                    && self.check.function.is_some()
                    && !has_instructions
                {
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
            return match self.ptx_text(&template, &outputs, &inputs) {
                Some(text) => self.ptx_statement(&text, outputs.iter().chain(&inputs), loc),
                None => Ok(Stmt::Assembly(loc)),
            };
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

    /// An expression that does the work of `template`, and names the operands `o<n>`.
    fn ptx_text(&self, template: &str, outputs: &[Operand], inputs: &[Operand]) -> Option<String> {
        self.check.function?;
        let mut before = String::new();
        let mut after = String::new();
        let mut addresses = Vec::new();
        for (n, operand) in outputs.iter().chain(inputs).enumerate() {
            let ty = self.check.ty(operand.expr);
            let size = self.check.tree.types.size(ty)?;
            let register = match operand.constraint.trim_start_matches(['=', '+', '&']) {
                "h" => 16,
                "r" | "f" => 32,
                "l" | "d" => 64,
                "i" | "n" if ty.is_integer() => 64,
                _ => return None,
            };
            let holder = ptx::unsigned(register)?;
            let is_whole = size * 8 == u64::from(register);
            if !(ty.is_integer() || is_whole && (ty.is_pointer() || ty.numeric().is_some())) {
                return None;
            }
            let is_output = n < outputs.len();
            let is_read = !is_output || operand.constraint.starts_with('+');
            // One that is read and written is evaluated twice.
            if is_output && is_read && !operand.is_plain {
                return None;
            }
            let pointee = self.check.tree.types.pointee(ty);
            let is_global =
                pointee.is_some_and(|to| matches!(to.space(), Space::Global | Space::Generic));
            let is_address = is_global && !is_output;
            addresses.push(is_address);
            before += &match (is_read, ty.is_integer()) {
                (false, _) => format!("{holder} r{n} = 0;"),
                (true, true) => format!("{holder} r{n} = o{n};"),
                (true, false) => format!(
                    "__auto_type v{n} = o{n}; {holder} r{n} = __builtin_astype(v{n}, {holder});"
                ),
            };
            after += &match (is_output, ty.is_integer()) {
                (false, _) => String::new(),
                (true, true) => format!("o{n} = r{n};"),
                (true, false) => format!("o{n} = __builtin_astype(r{n}, __typeof__(o{n}));"),
            };
        }
        let language = self.check.language;
        let has_warps = language.has(SUB_GROUPS)
            && language
                .sub_groups
                .is_some_and(|groups| groups.max_size <= 32);
        let work = ptx::translate(template, &addresses, has_warps)?;
        Some(format!("({{ {before} {work} {after} (void)0; }})"))
    }

    fn ptx_statement<'a>(
        &mut self,
        text: &str,
        operands: impl Iterator<Item = &'a Operand>,
        loc: Loc,
    ) -> Result<Stmt> {
        self.check.enter_formula();
        let value = self.scoped(|this| {
            for (n, operand) in operands.enumerate() {
                this.check
                    .bind_word(&format!("o{n}"), Binding::Value(operand.expr));
            }
            this.own_expression(text, loc)
        });
        self.check.leave_formula();
        value.map(Stmt::Expr)
    }

    /// Whether the tokens from `start` to here surely have no effect.
    fn are_plain(&self, start: usize) -> bool {
        self.input.tokens[start - 1..self.input.at]
            .windows(2)
            .all(|pair| {
                let text = self.check.cx.symbols.bytes(pair[1].sym);
                let is_call = pair[1].sym == sym::LPAREN && Self::is_name(pair[0]);
                !(is_call || text == b"++" || text == b"--" || text.ends_with(b"="))
            })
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
            let start = self.input.at;
            let expr = self.nested(Self::expression)?;
            let is_plain = self.are_plain(start);
            self.expect(sym::RPAREN)?;
            operands.push(Operand {
                name,
                constraint,
                expr,
                is_plain,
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
