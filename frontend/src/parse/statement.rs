//! Statements.

use super::Parser;
use super::attribute::Attributes;
use crate::check::Purpose;
use crate::diagnostics::Result;
use crate::lexer::Token;
use crate::preprocess::Pragma;
use crate::source::Loc;
use crate::symbol::{Symbol, sym};
use crate::tree::{BlockId, Case, ExprId, ExprKind, Label, LocalId, Loop, Stmt, Switch, Unroll};
use crate::types::{Scalar, Type};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// Where jumps can go from the statement being read.
#[derive(Default)]
pub struct Jumps {
    named: FxHashMap<Symbol, NamedLabel>,
    exit: Option<Label>,
    next: Option<Label>,
    switch: Option<Cases>,
    /// The statement expressions that are open, each by a label made for it.
    enclosing: Vec<Label>,
    /// The names that `__label__` has made local to the open blocks, each with the one that it stands for.
    local_names: Vec<(Symbol, Symbol)>,
    /// Each `goto`, with the statement expressions that it is in.
    gotos: Vec<(Token, Vec<Label>)>,
}

struct NamedLabel {
    label: Label,
    /// Once it is defined, the innermost statement expression around it.
    defined_in: Option<Option<Label>>,
}

struct Cases {
    scalar: Scalar,
    /// By first value: the last value and the label.
    ranges: BTreeMap<i128, (i128, Label)>,
    default: Option<Label>,
    first_local: LocalId,
}

impl Parser<'_> {
    pub(super) fn function_body(&mut self) -> Result<Stmt> {
        let body = self.block();
        let Jumps { named, gotos, .. } = std::mem::take(&mut self.jumps);
        for (name, enclosing) in gotos {
            let message = match named[&name.sym].defined_in {
                None => format!("use of undeclared label {}", self.check.quote(name.sym)),
                Some(Some(around)) if !enclosing.contains(&around) => {
                    "cannot jump into a statement expression".into()
                }
                Some(_) => continue,
            };
            self.check.cx.error(name.loc, message);
        }
        body.map(Stmt::Block)
    }

    /// `{ ... }`, in the current scope.
    fn block(&mut self) -> Result<Vec<Stmt>> {
        self.obey_pragmas();
        self.next();
        let contract = self.check.contract;
        let mut statements = Vec::new();
        let local_names = self.jumps.local_names.len();
        while !self.is(sym::RBRACE) && !self.at_end() {
            let start = self.input.at;
            if self.block_item(&mut statements).is_err() {
                self.skip_statement(start);
            }
        }
        self.obey_pragmas();
        self.check.contract = contract;
        self.jumps.local_names.truncate(local_names);
        self.expect(sym::RBRACE).map(|()| statements)
    }

    /// Moves past any `__extension__` and attributes without reading them.
    fn skip_attributes(&mut self) {
        loop {
            let start = self.input.at;
            let skipped = self.eat(sym::EXTENSION)
                || (self.is(sym::ATTRIBUTE)
                    && self.skip_to(start + 2, &[sym::RPAREN]).is_ok()
                    && self.eat(sym::RPAREN));
            if !skipped {
                self.input.at = start;
                return;
            }
        }
    }

    /// Whether `test` holds after the attributes that come next.
    pub(super) fn past_attributes(&mut self, test: fn(&Self) -> bool) -> bool {
        let start = self.input.at;
        self.skip_attributes();
        let holds = test(self);
        self.input.at = start;
        holds
    }

    fn at_declaration(&mut self) -> bool {
        self.past_attributes(|this| {
            this.begins_type(this.peek()) || this.is(sym::STATIC_ASSERT) || this.at_unknown_type()
        })
    }

    fn at_label(&self) -> bool {
        matches!(self.peek().sym, sym::CASE | sym::DEFAULT)
            || (Self::is_name(self.peek()) && self.ahead(1).sym == sym::COLON)
    }

    /// GNU's `__label__ a, b;`, which gives a macro labels of its own.
    fn local_labels(&mut self) -> Result<()> {
        loop {
            let name = self.name()?.sym;
            // No identifier has a space, and no two declarations begin at one token.
            let unique = format!("{} (local {})", self.check.cx.name(name), self.input.at);
            let unique = self.check.cx.symbols.intern(unique.as_bytes());
            self.jumps.local_names.push((name, unique));
            if !self.eat(sym::COMMA) {
                return self.semicolon();
            }
        }
    }

    fn label_name(&mut self) -> Result<Token> {
        let token = self.name()?;
        let local = self
            .jumps
            .local_names
            .iter()
            .rfind(|(name, _)| *name == token.sym);
        Ok(Token {
            sym: local.map_or(token.sym, |&(_, unique)| unique),
            ..token
        })
    }

    fn block_item(&mut self, statements: &mut Vec<Stmt>) -> Result<()> {
        if self.eat(sym::LABEL) {
            return self.local_labels();
        }
        let hints = self.labels(statements)?;
        if self.at_declaration() {
            self.nested(|this| this.declaration(statements))?;
        } else if !self.is(sym::RBRACE) {
            statements.push(self.nested(|this| this.unlabeled_statement(hints))?);
        }
        Ok(())
    }

    /// The body of an `if`, a loop or a `switch`.
    fn statement(&mut self) -> Result<Stmt> {
        let start = self.input.at;
        let mut statements = Vec::new();
        match self
            .labels(&mut statements)
            .and_then(|hints| self.nested(|this| this.unlabeled_statement(hints)))
        {
            Ok(statement) if statements.is_empty() => return Ok(statement),
            Ok(statement) => statements.push(statement),
            Err(failed) if self.at_end() => return Err(failed),
            Err(_) => self.skip_statement(start),
        }
        Ok(Stmt::Block(statements))
    }

    /// Reads any labels. Gives the attributes and the `#pragma unroll` among them, which are the statement's.
    fn labels(&mut self, statements: &mut Vec<Stmt>) -> Result<Attributes> {
        let mut attributes = Attributes::default();
        loop {
            attributes.unroll = self.unroll_pragma().or(attributes.unroll);
            if !self.past_attributes(Self::at_label) {
                return Ok(attributes);
            }
            while self.eat(sym::EXTENSION) {}
            self.attributes(&mut attributes)?;
            let label = match self.peek().sym {
                sym::CASE | sym::DEFAULT => self.recovering(&[sym::COLON], Self::case)?,
                _ => Some(self.define_label()?),
            };
            self.expect(sym::COLON)?;
            statements.extend(label.map(Stmt::Label));
        }
    }

    /// The `#pragma unroll` just before the next token.
    fn unroll_pragma(&mut self) -> Option<Unroll> {
        self.obey_pragmas();
        let obeyed = self.input.pragmas[..self.input.obeyed].iter().rev();
        let mut here = obeyed.take_while(|(before, _)| *before == self.input.at);
        here.find_map(|(_, pragma)| match pragma {
            Pragma::Unroll(unroll) => Some(*unroll),
            _ => None,
        })
    }

    fn define_label(&mut self) -> Result<Label> {
        let name = self.label_name()?;
        self.check.jump_target(LocalId(0));
        let around = self.jumps.enclosing.last().copied();
        let named = self.named_label(name.sym);
        let label = named.label;
        if named.defined_in.replace(around).is_some() {
            let message = format!("redefinition of label {}", self.check.quote(name.sym));
            self.check.cx.error(name.loc, message);
        }
        Ok(label)
    }

    fn named_label(&mut self, name: Symbol) -> &mut NamedLabel {
        self.jumps.named.entry(name).or_insert_with(|| NamedLabel {
            label: self.check.new_label(),
            defined_in: None,
        })
    }

    /// `default`, `case 1` or GNU's `case 1 ... 9`.
    fn case(&mut self) -> Result<Label> {
        let keyword = self.next();
        let mut range = None;
        if keyword.sym == sym::CASE {
            let first = self.constant_expression()?;
            range = Some([
                first,
                if self.eat(sym::ELLIPSIS) {
                    self.constant_expression()?
                } else {
                    first
                },
            ]);
        }
        let label = self.check.new_label();
        self.check.tree[label].is_target = true;
        let Some(cases) = &mut self.jumps.switch else {
            return self.check.fail(
                keyword.loc,
                format!("{} is not in a switch", self.check.quote(keyword.sym)),
            );
        };
        self.check.jump_target(cases.first_local);
        let converted = |value: i128| match cases.scalar {
            Scalar::Int => (value as i32).into(),
            Scalar::UInt => (value as u32).into(),
            Scalar::Long => (value as i64).into(),
            _ => i128::from(value as u64),
        };
        match range.map(|range| range.map(converted)) {
            None if cases.default.replace(label).is_some() => self
                .check
                .fail(keyword.loc, "a switch can have only one default"),
            Some([first, last]) if first <= last => {
                if cases
                    .ranges
                    .range(..=last)
                    .next_back()
                    .is_some_and(|(_, &(end, _))| end >= first)
                {
                    return self
                        .check
                        .fail(keyword.loc, format!("duplicate case value {first}"));
                }
                cases.ranges.insert(first, (last, label));
                Ok(label)
            }
            _ => Ok(label),
        }
    }

    fn unlabeled_statement(&mut self, mut attributes: Attributes) -> Result<Stmt> {
        self.attributes(&mut attributes)?;
        let token = self.peek();
        match token.sym {
            sym::LBRACE => self.scoped(Self::block).map(Stmt::Block),
            sym::IF => self.if_statement(),
            sym::FOR | sym::WHILE | sym::DO => {
                self.scoped(|this| this.iteration_statement(attributes.unroll))
            }
            sym::SWITCH => self.switch_statement(),
            sym::GOTO | sym::BREAK | sym::CONTINUE => self.jump_statement(),
            sym::RETURN => self.return_statement(),
            sym::ASM => {
                let statement = self.assembly_statement()?;
                self.semicolon().map(|()| statement)
            }
            _ if self.eat(sym::SEMICOLON) => Ok(Stmt::Block(Vec::new())),
            _ => {
                let value = self.evaluated()?;
                self.semicolon()?;
                // The last statement of a statement expression gives its value.
                let gives_value = self.is(sym::RBRACE) && self.ahead(1).sym == sym::RPAREN;
                if !token.has(Token::FROM_MACRO) && !gives_value {
                    self.check.warn_if_unused(value);
                }
                Ok(Stmt::Expr(value))
            }
        }
    }

    fn evaluated(&mut self) -> Result<ExprId> {
        let expr = self.expression()?;
        self.check.value(expr)
    }

    /// A condition and the token that ends it.
    fn condition(&mut self, end: Symbol) -> Result<ExprId> {
        let loc = self.loc();
        let test = self.recovering(&[end], |this| {
            let expr = this.expression()?;
            this.check.warn_if_assignment(expr);
            this.check.condition(expr)
        })?;
        self.expect(end)?;
        Ok(test.unwrap_or_else(|| self.check.constant(0, Type::BOOL, loc)))
    }

    fn if_statement(&mut self) -> Result<Stmt> {
        self.next();
        self.expect(sym::LPAREN)?;
        let test = self.condition(sym::RPAREN)?;
        let yes = Box::new(self.statement()?);
        let no = if self.eat(sym::ELSE) {
            Some(Box::new(self.statement()?))
        } else {
            None
        };
        Ok(Stmt::If(test, yes, no))
    }

    fn iteration_statement(&mut self, unroll: Option<Unroll>) -> Result<Stmt> {
        let keyword = self.next().sym;
        let next = self.check.new_label();
        let exit = self.check.new_label();
        let mut statements = Vec::new();
        let mut condition = None;
        let mut step = None;
        if keyword != sym::DO {
            self.expect(sym::LPAREN)?;
        }
        if keyword == sym::WHILE {
            condition = Some(self.condition(sym::RPAREN)?);
        } else if keyword == sym::FOR {
            if self.at_declaration() {
                self.declaration(&mut statements)?;
            } else {
                statements.extend(self.clause(sym::SEMICOLON)?.map(Stmt::Expr));
            }
            if !self.eat(sym::SEMICOLON) {
                condition = Some(self.condition(sym::SEMICOLON)?);
            }
            step = self.clause(sym::RPAREN)?;
        }
        let outer = (self.jumps.next.replace(next), self.jumps.exit.replace(exit));
        let body = self.statement();
        (self.jumps.next, self.jumps.exit) = outer;
        let body = body?;
        if keyword == sym::DO {
            self.expect(sym::WHILE)?;
            self.expect(sym::LPAREN)?;
            condition = Some(self.condition(sym::RPAREN)?);
            self.semicolon()?;
        }
        let tests_first = keyword != sym::DO;
        statements.push(Stmt::Loop(Box::new(Loop {
            condition,
            tests_first,
            body,
            step,
            next,
            exit,
            unroll,
        })));
        Ok(Stmt::Block(statements))
    }

    /// An optional expression and the token that ends it.
    fn clause(&mut self, end: Symbol) -> Result<Option<ExprId>> {
        let value = if self.is(end) {
            None
        } else {
            self.recovering(&[end], Self::evaluated)?
        };
        self.expect(end).map(|()| value)
    }

    fn switch_statement(&mut self) -> Result<Stmt> {
        let loc = self.next().loc;
        self.expect(sym::LPAREN)?;
        let value = self.recovering(&[sym::RPAREN], |this| {
            let value = this.evaluated()?;
            match this
                .check
                .ty(value)
                .scalar()
                .filter(|scalar| !scalar.is_float())
            {
                Some(scalar) => Ok((
                    this.check.convert(value, scalar.promoted().into()),
                    scalar.promoted(),
                )),
                None => Err(this.check.type_error(
                    loc,
                    "a switch needs an integer, not",
                    this.check.ty(value),
                )),
            }
        })?;
        self.expect(sym::RPAREN)?;
        let (value, scalar) =
            value.unwrap_or_else(|| (self.check.constant(0, Type::LONG, loc), Scalar::Long));
        let exit = self.check.new_label();
        let first_local = LocalId(self.check.tree.locals.len() as u32);
        let cases = Cases {
            scalar,
            ranges: BTreeMap::new(),
            default: None,
            first_local,
        };
        let outer_cases = self.jumps.switch.replace(cases);
        let outer_exit = self.jumps.exit.replace(exit);
        let body = self.statement();
        self.jumps.exit = outer_exit;
        let (ranges, default) = std::mem::replace(&mut self.jumps.switch, outer_cases)
            .map_or_else(Default::default, |cases| (cases.ranges, cases.default));
        let cases = ranges
            .into_iter()
            .map(|(first, (last, label))| Case {
                first: first as u64,
                last: last as u64,
                label,
            })
            .collect();
        Ok(Stmt::Switch(Box::new(Switch {
            value,
            cases,
            default,
            body: body?,
            exit,
        })))
    }

    fn jump_statement(&mut self) -> Result<Stmt> {
        let keyword = self.next();
        let label = match keyword.sym {
            sym::BREAK => self.jumps.exit,
            sym::CONTINUE => self.jumps.next,
            _ => {
                let name = self.label_name()?;
                self.jumps.gotos.push((name, self.jumps.enclosing.clone()));
                Some(self.named_label(name.sym).label)
            }
        };
        let Some(label) = label else {
            return self.check.fail(
                keyword.loc,
                format!("{} is not in a loop", self.check.quote(keyword.sym)),
            );
        };
        self.check.tree[label].is_target = true;
        self.semicolon().map(|()| Stmt::Goto(label))
    }

    fn return_statement(&mut self) -> Result<Stmt> {
        let loc = self.next().loc;
        let value = if self.is(sym::SEMICOLON) {
            None
        } else {
            Some(self.evaluated()?)
        };
        let result = self
            .check
            .result_type(value.map_or(Type::VOID, |value| self.check.ty(value)));
        let statement = match value {
            None if result.is_void() => Stmt::Return(None),
            None => {
                return self
                    .check
                    .fail(loc, "a non-void function must return a value");
            }
            Some(value) if !result.is_void() => Stmt::Return(Some(
                self.check
                    .assignment_conversion(value, result, Purpose::Returning)?,
            )),
            Some(value) if self.check.ty(value).is_void() => {
                Stmt::Block(vec![Stmt::Expr(value), Stmt::Return(None)])
            }
            Some(_) => {
                return self
                    .check
                    .fail(loc, "a void function cannot return a value");
            }
        };
        self.semicolon().map(|()| statement)
    }

    /// GNU's `({ ... })`, between the parentheses.
    pub(super) fn statement_expression(&mut self, loc: Loc) -> Result<ExprId> {
        if self.check.function.is_none() {
            return self
                .check
                .fail(loc, "a statement expression must be in a function");
        }
        self.jumps.enclosing.push(self.check.new_label());
        let switch = self.jumps.switch.take();
        let statements = self.scoped(Self::block);
        self.jumps.switch = switch;
        self.jumps.enclosing.pop();
        let mut statements = statements?;
        let value = match statements.pop_if(|last| matches!(last, Stmt::Expr(_))) {
            Some(Stmt::Expr(value)) => Some(value),
            _ => None,
        };
        self.check.tree.blocks.push(Stmt::Block(statements));
        let block = BlockId(self.check.tree.blocks.len() as u32 - 1);
        Ok(self.check.add(
            ExprKind::Block(block, value),
            value.map_or(Type::VOID, |value| self.check.ty(value)),
            loc,
        ))
    }
}
