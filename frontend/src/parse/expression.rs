//! Expressions.

use super::Parser;
use crate::builtins::Formula;
use crate::check::Binding;
use crate::diagnostics::Result;
use crate::language::OPENCL_C_1_2;
use crate::lexer::{Kind, Token, precedence};
use crate::literal;
use crate::source::Loc;
use crate::symbol::sym;
use crate::tree::ExprId;
use crate::types::{Scalar, Type};
use smallvec::SmallVec;

type Operands = SmallVec<[ExprId; 8]>;

impl Parser<'_> {
    pub(super) fn expression(&mut self) -> Result<ExprId> {
        let mut left = self.assignment_expression()?;
        while self.is(sym::COMMA) {
            let loc = self.next().loc;
            let right = self.assignment_expression()?;
            left = self.check.comma(left, right, loc)?;
        }
        Ok(left)
    }

    pub(super) fn assignment_expression(&mut self) -> Result<ExprId> {
        let target = self.conditional_expression()?;
        if !(sym::ASSIGN..=sym::OR_ASSIGN).contains(&self.peek().sym) {
            return Ok(target);
        }
        let operator = self.next();
        let value = self.nested(Self::assignment_expression)?;
        self.check.assign(operator.sym, target, value, operator.loc)
    }

    pub(super) fn constant_expression(&mut self) -> Result<i128> {
        let expr = self.conditional_expression()?;
        self.check.integer_constant(expr)
    }

    fn conditional_expression(&mut self) -> Result<ExprId> {
        let test = self.binary_expression(1)?;
        if !self.is(sym::QUESTION) {
            return Ok(test);
        }
        let loc = self.next().loc;
        let yes = if self.is(sym::COLON) {
            None
        } else {
            Some(self.nested(Self::expression)?)
        };
        self.expect(sym::COLON)?;
        let no = self.nested(Self::conditional_expression)?;
        self.check.conditional(test, yes, no, loc)
    }

    /// Reads operators that bind at least as tightly as `least`.
    fn binary_expression(&mut self, least: u8) -> Result<ExprId> {
        let mut left = self.unary_expression()?;
        while precedence(self.peek().sym) >= least {
            let operator = self.next();
            let right = self.nested(|this| this.binary_expression(precedence(operator.sym) + 1))?;
            left = self.check.binary(operator.sym, left, right, operator.loc)?;
        }
        Ok(left)
    }

    fn at_parenthesized_type(&self) -> bool {
        self.is(sym::LPAREN) && self.begins_type(self.ahead(1))
    }

    fn parenthesized_type(&mut self) -> Result<Type> {
        self.next();
        let ty = self.type_name()?;
        self.expect(sym::RPAREN).map(|()| ty)
    }

    /// Also a cast.
    fn unary_expression(&mut self) -> Result<ExprId> {
        let Token {
            sym: operator, loc, ..
        } = self.peek();
        match operator {
            sym::LPAREN if self.at_parenthesized_type() => self.nested(Self::cast_expression),
            sym::SIZEOF | sym::ALIGNOF | sym::VEC_STEP => self.nested(Self::measure),
            sym::INCREMENT
            | sym::DECREMENT
            | sym::AMP
            | sym::STAR
            | sym::PLUS
            | sym::MINUS
            | sym::TILDE
            | sym::BANG
            | sym::EXTENSION => {
                self.next();
                let operand = self.nested(Self::unary_expression)?;
                match operator {
                    sym::INCREMENT | sym::DECREMENT => {
                        self.check.step(operator, operand, false, loc)
                    }
                    sym::AMP => self.check.address(operand, loc),
                    sym::STAR => self.check.dereference(operand, loc),
                    sym::EXTENSION => Ok(operand),
                    _ => self.check.unary(operator, operand, loc),
                }
            }
            _ => {
                let primary = self.primary_expression()?;
                self.postfix_operators(primary)
            }
        }
    }

    /// A cast, a compound literal or a vector literal.
    fn cast_expression(&mut self) -> Result<ExprId> {
        let loc = self.loc();
        let ty = self.parenthesized_type()?;
        if self.is(sym::LBRACE) {
            return self.compound_literal(ty, loc);
        }
        if ty.is_vector()
            && !ty.gnu_vector
            && self.is(sym::LPAREN)
            && !self.at_parenthesized_type()
            && self.ahead(1).sym != sym::LBRACE
        {
            let parts = self.arguments()?;
            let literal = self.check.vector_literal(&parts, ty, false, loc)?;
            return self.postfix_operators(literal);
        }
        let operand = self.unary_expression()?;
        self.check.cast(operand, ty, loc)
    }

    fn compound_literal(&mut self, ty: Type, loc: Loc) -> Result<ExprId> {
        let (ty, initializer) = self.initializer(ty)?;
        let literal = self.check.compound_literal(ty, initializer, loc)?;
        self.postfix_operators(literal)
    }

    /// `sizeof`, `_Alignof` and `vec_step`.
    fn measure(&mut self) -> Result<ExprId> {
        let Token {
            sym: operator, loc, ..
        } = self.next();
        let written = if self.at_parenthesized_type() {
            Some(self.parenthesized_type()?)
        } else {
            None
        };
        let operand = match written {
            Some(ty) if self.is(sym::LBRACE) => Some(self.compound_literal(ty, loc)?),
            Some(_) => None,
            None => Some(self.unary_expression()?),
        };
        let ty = operand
            .map(|operand| self.check.ty(operand))
            .or(written)
            .unwrap_or(Type::VOID);
        let size = self.check.size_of(ty, loc)?;
        Ok(match operator {
            sym::SIZEOF => self.check.constant(size, Type::SIZE, loc),
            sym::ALIGNOF => {
                let declared = operand.and_then(|operand| self.check.declared_alignment(operand));
                self.check.constant(
                    declared
                        .unwrap_or(self.check.tree.types.alignment(ty))
                        .into(),
                    Type::SIZE,
                    loc,
                )
            }
            _ if ty.is_aggregate() => {
                return Err(self.check.type_error(loc, "vec_step cannot take type", ty));
            }
            _ => self
                .check
                .constant(ty.lanes().next_power_of_two().into(), Type::INT, loc),
        })
    }

    fn postfix_operators(&mut self, mut expr: ExprId) -> Result<ExprId> {
        loop {
            let Token {
                sym: operator, loc, ..
            } = self.peek();
            expr = match operator {
                sym::LBRACKET => {
                    self.next();
                    let index = self.nested(Self::expression)?;
                    self.expect(sym::RBRACKET)?;
                    self.check.subscript(expr, index, loc)?
                }
                sym::DOT | sym::ARROW => {
                    self.next();
                    let name = self.name()?;
                    let whole = if operator == sym::ARROW {
                        self.check.dereference(expr, loc)?
                    } else {
                        expr
                    };
                    self.check.member(whole, name.sym, name.loc)?
                }
                sym::INCREMENT | sym::DECREMENT => {
                    self.next();
                    self.check.step(operator, expr, true, loc)?
                }
                sym::LPAREN => {
                    let arguments = self.arguments()?;
                    self.check.call_value(expr, &arguments, loc)?
                }
                _ => return Ok(expr),
            }
        }
    }

    /// A parenthesised list.
    fn arguments(&mut self) -> Result<Operands> {
        self.next();
        let mut arguments = Operands::new();
        let mut more = !self.is(sym::RPAREN);
        while more {
            arguments.push(self.nested(Self::assignment_expression)?);
            more = self.eat(sym::COMMA);
        }
        self.expect(sym::RPAREN).map(|()| arguments)
    }

    fn call(&mut self, name: Token) -> Result<ExprId> {
        let mut arguments = self.arguments()?;
        if self.check.names.get(name.sym).is_none()
            && let Some(formula) = Formula::named(&self.check.cx.symbols.text(name.sym))
        {
            return self.call_formula(&formula, name, &arguments);
        }
        self.check.call(name.sym, &mut arguments, name.loc)
    }

    fn primary_expression(&mut self) -> Result<ExprId> {
        let token = self.peek();
        let loc = token.loc;
        match (token.kind, token.sym) {
            (Kind::Number, _) => self.number(),
            (Kind::Character, _) => {
                self.next();
                let value = literal::character(self.check.cx, token)?;
                Ok(self.check.constant(value as u64, Type::INT, loc))
            }
            (Kind::String, _) => self
                .string_literal()
                .map(|bytes| self.check.string(bytes, loc)),
            _ if Self::is_name(token) => {
                self.next();
                if self.is(sym::LPAREN) {
                    self.call(token)
                } else {
                    self.check.identifier(token.sym, loc)
                }
            }
            (_, sym::LPAREN) => self.nested(Self::parenthesized),
            (_, sym::TRUE | sym::FALSE) => {
                self.next();
                Ok(self
                    .check
                    .constant((token.sym == sym::TRUE).into(), Type::BOOL, loc))
            }
            (_, sym::FUNC) => {
                self.next();
                Ok(self.check.function_name(loc))
            }
            (
                _,
                sym::OFFSETOF
                | sym::ASTYPE
                | sym::BIT_CAST
                | sym::CONVERT_VECTOR
                | sym::TYPES_COMPATIBLE
                | sym::SELECTION,
            ) => self.nested(Self::typed_builtin),
            (_, sym::CARET) => self.nested(Self::closure),

            _ => Err(self.expected("an expression")),
        }
    }

    fn parenthesized(&mut self) -> Result<ExprId> {
        let loc = self.next().loc;
        let inner = self.peek();
        let names_function = matches!(
            self.check.names.get(inner.sym),
            None | Some(Binding::Function)
        );
        if names_function
            && Self::is_name(inner)
            && (self.ahead(1).sym, self.ahead(2).sym) == (sym::RPAREN, sym::LPAREN)
        {
            self.input.at += 2;
            return self.call(inner);
        }
        let expr = if self.is(sym::LBRACE) {
            self.statement_expression(loc)?
        } else {
            self.expression()?
        };
        self.check.tree[expr].parenthesized = true;
        self.expect(sym::RPAREN).map(|()| expr)
    }

    fn number(&mut self) -> Result<ExprId> {
        self.obey_pragmas();
        let token = self.next();
        let language = self.check.language;
        let doubles = language.double && (language.version >= OPENCL_C_1_2 || self.double_enabled);
        let unsuffixed = if doubles && !language.single_precision_constant {
            Scalar::Double
        } else {
            Scalar::Float
        };
        let number = literal::number(self.check.cx, token, unsuffixed)?;
        self.check.require_half(number.scalar.into(), token.loc)?;
        let constant = self
            .check
            .constant(number.bits, number.scalar.into(), token.loc);
        self.check.tree[constant].spelled = !token.has(Token::FROM_MACRO);
        Ok(constant)
    }

    /// Joins neighbouring literals.
    pub(super) fn string_literal(&mut self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while self.peek().kind == Kind::String {
            let token = self.next();
            bytes.extend(literal::string(self.check.cx, token)?);
            if bytes.len() as u64 >= crate::limits::OBJECT_BYTES {
                return self.check.fail(token.loc, "the string literal is too long");
            }
        }
        Ok(bytes)
    }

    /// The forms that look like calls but take types.
    fn typed_builtin(&mut self) -> Result<ExprId> {
        let Token {
            sym: keyword, loc, ..
        } = self.next();
        self.expect(sym::LPAREN)?;
        let result = if matches!(
            keyword,
            sym::OFFSETOF | sym::TYPES_COMPATIBLE | sym::BIT_CAST
        ) {
            let ty = self.type_name()?;
            self.expect(sym::COMMA)?;
            match keyword {
                sym::OFFSETOF => self.offset_of(ty, loc)?,
                sym::BIT_CAST => {
                    let operand = self.assignment_expression()?;
                    self.check.bit_cast(operand, ty, loc)?
                }
                _ => {
                    let other = self.type_name()?;
                    let compatible = self.check.tree.types.compatible(ty, other);
                    self.check.constant(compatible.into(), Type::INT, loc)
                }
            }
        } else {
            let operand = self.assignment_expression()?;
            self.expect(sym::COMMA)?;
            if keyword == sym::SELECTION {
                self.generic_associations(operand, loc)?
            } else {
                let ty = self.type_name()?;
                match keyword {
                    sym::ASTYPE => self.check.reinterpret(operand, ty, loc)?,
                    _ => self.check.convert_vector(operand, ty, loc)?,
                }
            }
        };
        self.expect(sym::RPAREN).map(|()| result)
    }

    /// The address of the member in an object at address 0.
    fn offset_of(&mut self, ty: Type, loc: Loc) -> Result<ExprId> {
        let pointer = self.check.tree.types.pointer(ty);
        let null = self.check.constant(0, pointer, loc);
        let object = self.check.dereference(null, loc)?;
        let name = self.name()?;
        let member = self.check.member(object, name.sym, name.loc)?;
        let member = self.postfix_operators(member)?;
        let address = self.check.address(member, loc)?;
        let offset = self.check.convert(address, Type::SIZE);
        if !self.check.is_constant(offset) {
            return Ok(offset);
        }
        self.check
            .integer_constant(offset)
            .map(|bytes| self.check.constant(bytes as u64, Type::SIZE, loc))
    }

    fn generic_associations(&mut self, operand: ExprId, loc: Loc) -> Result<ExprId> {
        let given = self
            .check
            .value(operand)
            .map(|value| self.check.ty(value))?;
        let mut chosen = None;
        let mut default = None;
        loop {
            let ty = if self.eat(sym::DEFAULT) {
                None
            } else {
                Some(self.type_name()?)
            };
            self.expect(sym::COLON)?;
            let value = Some(self.assignment_expression()?);
            match ty {
                None => default = value,
                Some(ty) if ty.qualifiers == 0 && self.check.tree.types.compatible(ty, given) => {
                    chosen = chosen.or(value)
                }
                Some(_) => {}
            }
            if !self.eat(sym::COMMA) {
                return chosen.or(default).ok_or_else(|| {
                    self.check
                        .type_error(loc, "_Generic has no association for type", given)
                });
            }
        }
    }
}
