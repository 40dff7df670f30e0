//! The expressions of `#if`.

use super::Preprocessor;

use crate::diagnostics::{Context, Result};
use crate::lexer::{Kind, Token, precedence};
use crate::source::Loc;
use crate::symbol::sym;
use crate::types::Scalar;
use crate::{limits, literal};

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, tokens: &[Token], loc: Loc) -> Result<i64> {
        self.push_bounded(tokens, loc);
        let mut operands = Vec::new();
        let mut valid = Ok(());
        loop {
            let token = self.expanded();
            if token.kind == Kind::End {
                break;
            } else if token.sym != sym::DEFINED {
                operands.push(token);
                continue;
            }
            match self.defined() {
                Ok(holds) => operands.push(Token::truth(holds, token)),
                Err(failed) => valid = Err(failed),
            }
        }
        valid.and_then(|()| evaluate(self.cx, &operands, loc))
    }

    /// The next token, which is left unread if it ends the line.
    pub(super) fn operand(&mut self) -> Token {
        let token = self.unexpanded();
        if token.kind == Kind::End {
            self.pending.push(token);
        }
        token
    }

    fn defined(&mut self) -> Result<bool> {
        let first = self.operand();
        let name = if first.sym == sym::LPAREN {
            self.operand()
        } else {
            first
        };
        if name.kind != Kind::Identifier {
            return Err(self.cx.error(name.loc, "macro name must be an identifier"));
        }
        if first.sym == sym::LPAREN && self.operand().sym != sym::RPAREN {
            return Err(self.cx.error(name.loc, "missing ')' after 'defined'"));
        }
        Ok(self.is_defined(name.sym))
    }
}

/// The value of expanded tokens, in which every name stands for 0.
pub fn evaluate(cx: &mut Context, tokens: &[Token], loc: Loc) -> Result<i64> {
    let mut evaluator = Evaluator {
        cx,
        tokens,
        end: Token::end(tokens.last().map_or(loc, |last| last.loc)),
        depth: 0,
    };
    let value = evaluator.comma(true)?;
    match evaluator.tokens.first() {
        Some(extra) => Err(evaluator
            .cx
            .error(extra.loc, "expected an operator in preprocessor expression")),
        None => Ok(value.bits as i64),
    }
}

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    unsigned: bool,
}

impl From<bool> for Value {
    fn from(holds: bool) -> Self {
        Value {
            bits: holds.into(),
            unsigned: false,
        }
    }
}

/// Each rule takes `live`, which is false in an operand that is not evaluated.
struct Evaluator<'a> {
    cx: &'a mut Context,
    tokens: &'a [Token],
    end: Token,
    depth: u32,
}

impl Evaluator<'_> {
    fn peek(&self) -> Token {
        *self.tokens.first().unwrap_or(&self.end)
    }

    fn next(&mut self) -> Token {
        *self.tokens.split_off_first().unwrap_or(&self.end)
    }

    fn nested(&mut self, rule: impl FnOnce(&mut Self) -> Result<Value>) -> Result<Value> {
        if self.depth == limits::NESTING {
            return Err(self
                .cx
                .error(self.end.loc, "preprocessor expression is nested too deeply"));
        }
        self.depth += 1;
        let value = rule(self);
        self.depth -= 1;
        value
    }

    fn comma(&mut self, live: bool) -> Result<Value> {
        let mut value = self.conditional(live)?;
        while self.peek().sym == sym::COMMA {
            self.next();
            value = self.conditional(live)?;
        }
        Ok(value)
    }

    fn conditional(&mut self, live: bool) -> Result<Value> {
        let test = self.binary(1, live)?;
        if self.peek().sym != sym::QUESTION {
            return Ok(test);
        }
        let question = self.next();
        let holds = test.bits != 0;
        let yes = self.nested(|this| this.comma(live && holds))?;
        if self.next().sym != sym::COLON {
            return Err(self
                .cx
                .error(question.loc, "expected ':' in preprocessor expression"));
        }
        let no = self.nested(|this| this.conditional(live && !holds))?;
        Ok(Value {
            bits: if holds { yes.bits } else { no.bits },
            unsigned: yes.unsigned || no.unsigned,
        })
    }

    fn binary(&mut self, least: u8, live: bool) -> Result<Value> {
        let mut left = self.unary(live)?;
        while precedence(self.peek().sym) >= least {
            let operator = self.next();
            let decided = operator.sym == if left.bits == 0 { sym::AND } else { sym::OR };
            let right = self.binary(precedence(operator.sym) + 1, live && !decided)?;
            let a = left.bits;
            let b = right.bits;
            let unsigned = left.unsigned || right.unsigned;
            let order = if unsigned {
                a.cmp(&b)
            } else {
                (a as i64).cmp(&(b as i64))
            };
            let value = |bits| Value { bits, unsigned };
            left = match operator.sym {
                sym::SLASH | sym::PERCENT if b == 0 && live => {
                    return Err(self
                        .cx
                        .error(operator.loc, "division by zero in preprocessor expression"));
                }
                sym::SLASH | sym::PERCENT if b == 0 => value(0),
                sym::SLASH => value(if unsigned {
                    a / b
                } else {
                    (a as i64).wrapping_div(b as i64) as u64
                }),
                sym::PERCENT => value(if unsigned {
                    a % b
                } else {
                    (a as i64).wrapping_rem(b as i64) as u64
                }),
                sym::STAR => value(a.wrapping_mul(b)),
                sym::PLUS => value(a.wrapping_add(b)),
                sym::MINUS => value(a.wrapping_sub(b)),
                sym::SHL => Value {
                    bits: if b < 64 { a << b } else { 0 },
                    ..left
                },
                sym::SHR if left.unsigned => Value {
                    bits: a >> b.min(63),
                    ..left
                },
                sym::SHR => Value {
                    bits: (a as i64 >> b.min(63)) as u64,
                    ..left
                },
                sym::AMP => value(a & b),
                sym::CARET => value(a ^ b),
                sym::PIPE => value(a | b),
                sym::LT => order.is_lt().into(),
                sym::GT => order.is_gt().into(),
                sym::LE => order.is_le().into(),
                sym::GE => order.is_ge().into(),
                sym::EQ => order.is_eq().into(),
                sym::NE => order.is_ne().into(),
                sym::AND => (a != 0 && b != 0).into(),
                _ => (a != 0 || b != 0).into(),
            };
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Result<Value> {
        let token = self.next();
        match (token.kind, token.sym) {
            (Kind::Number, _) => {
                let number = literal::number(self.cx, token, Scalar::Double)?;
                if number.scalar.is_float() {
                    return Err(self
                        .cx
                        .error(token.loc, "floating constant in preprocessor expression"));
                }
                let marked = self
                    .cx
                    .symbols
                    .bytes(token.sym)
                    .iter()
                    .any(|byte| matches!(byte, b'u' | b'U'));
                Ok(Value {
                    bits: number.bits,
                    unsigned: marked || number.scalar == Scalar::ULong,
                })
            }
            (Kind::Character, _) => Ok(Value {
                bits: literal::character(self.cx, token)? as u64,
                unsigned: false,
            }),
            (Kind::Identifier, _) if self.peek().sym == sym::LPAREN => {
                let message = format!(
                    "function-like macro '{}' is not defined",
                    self.cx.name(token.sym)
                );
                Err(self.cx.error(token.loc, message))
            }
            (Kind::Identifier, name) => Ok((name == sym::TRUE).into()),
            (_, sym::LPAREN) => {
                let value = self.nested(|this| this.comma(live))?;
                match self.next() {
                    close if close.sym == sym::RPAREN => Ok(value),
                    other => Err(self
                        .cx
                        .error(other.loc, "expected ')' in preprocessor expression")),
                }
            }
            (_, sym::PLUS | sym::MINUS | sym::TILDE | sym::BANG) => {
                let operand = self.nested(|this| this.unary(live))?;
                Ok(match token.sym {
                    sym::PLUS => operand,
                    sym::MINUS => Value {
                        bits: operand.bits.wrapping_neg(),
                        ..operand
                    },
                    sym::TILDE => Value {
                        bits: !operand.bits,
                        ..operand
                    },
                    _ => (operand.bits == 0).into(),
                })
            }
            _ => Err(self
                .cx
                .error(token.loc, "expected a value in preprocessor expression")),
        }
    }
}
