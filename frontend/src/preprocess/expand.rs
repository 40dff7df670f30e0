//! Macro expansion.
//!
//! An expansion is pushed on the pending tokens above a marker, and its macro is disabled until the
//! marker is read. A name that is read while its macro is disabled is painted, and never expands.

use super::Preprocessor;
use super::predefined::Computed;
use super::query::Query;
use crate::diagnostics::{Failed, Result};
use crate::lexer::{self, Kind, Token};
use crate::limits;
use crate::source::Loc;
use crate::symbol::{Symbol, sym};
use smallvec::SmallVec;
use std::ops::Range;
use std::rc::Rc;

pub struct Macro {
    /// Absent for an object-like macro.
    pub parameters: Option<Vec<Symbol>>,
    pub variadic: bool,
    pub body: Vec<Token>,
    /// For a macro with `__VA_OPT__`: the body when the variable arguments expand to nothing.
    pub body_without_rest: Option<Vec<Token>>,
}

#[derive(Clone, Default)]
pub enum Definition {
    #[default]
    None,
    Macro {
        definition: Rc<Macro>,
        disabled: bool,
    },
    Computed(Computed),
    Query(Query),
}

/// The arguments of one call, as ranges of `tokens`.
#[derive(Default)]
struct Arguments {
    tokens: Vec<Token>,
    written: SmallVec<[Range<usize>; 8]>,
    expanded: SmallVec<[Option<Range<usize>>; 8]>,
}

const SPACING: u8 = Token::AFTER_SPACE | Token::LINE_START;

impl Preprocessor<'_> {
    pub(super) fn definition(&self, name: Symbol) -> &Definition {
        self.macros.get(name.index()).unwrap_or(&Definition::None)
    }

    pub(super) fn is_defined(&self, name: Symbol) -> bool {
        !matches!(self.definition(name), Definition::None)
    }

    pub(super) fn set_definition(&mut self, name: Symbol, definition: Definition) {
        if self.macros.len() <= name.index() {
            self.macros.resize(name.index() + 1, Definition::None);
        }
        self.macros[name.index()] = definition;
    }

    fn set_disabled(&mut self, name: Symbol, value: bool) {
        if let Definition::Macro { disabled, .. } = &mut self.macros[name.index()] {
            *disabled = value;
        }
    }

    pub(super) fn unexpanded(&mut self) -> Token {
        while let Some(mut token) = self.pending.pop() {
            if token.kind == Kind::MacroEnd {
                self.set_disabled(token.sym, false);
                continue;
            }
            if matches!(
                self.definition(token.sym),
                Definition::Macro { disabled: true, .. }
            ) {
                token.flags |= Token::PAINTED;
            }
            return token;
        }
        self.file_token()
    }

    pub(super) fn expanded(&mut self) -> Token {
        let mut spacing = 0;
        loop {
            let mut token = self.unexpanded();
            token.flags |= spacing;
            let definition = match self.definition(token.sym) {
                Definition::Macro { definition, .. } if !token.has(Token::PAINTED) => {
                    definition.clone()
                }
                Definition::Computed(computed) => return self.compute(*computed, token),
                Definition::Query(query) => return self.answer(*query, token),
                _ => return token,
            };
            if definition.parameters.is_some() {
                let next = self.unexpanded();
                if next.sym != sym::LPAREN {
                    self.pending.push(next);
                    return token;
                }
            }
            spacing = token.flags & SPACING;
            if self.expand(token, &definition).is_err() && self.cx.has_stopped() {
                self.pending.clear();
            }
        }
    }

    /// Makes `tokens` the next to be read, with [`Kind::End`] after them.
    pub(super) fn push_bounded(&mut self, tokens: &[Token], loc: Loc) {
        self.pending.push(Token::end(loc));
        self.pending.extend(tokens.iter().rev());
    }

    /// Expands `tokens` on their own.
    pub(super) fn expand_all(&mut self, tokens: &[Token], loc: Loc) -> Vec<Token> {
        self.push_bounded(tokens, loc);
        std::iter::from_fn(|| Some(self.expanded()).filter(|token| token.kind != Kind::End))
            .collect()
    }

    fn expand(&mut self, name: Token, definition: &Macro) -> Result<()> {
        let mut arguments = match &definition.parameters {
            Some(parameters) => self.arguments(name, parameters.len(), definition.variadic)?,
            None => Arguments::default(),
        };
        let base = self.pending.len();
        // Expanding an argument leaves the pending tokens as it found them.
        if let Err(failed) = self.substitute(name, definition, &mut arguments) {
            self.pending.truncate(base);
            return Err(failed);
        }
        if let Some(first) = self.pending.get_mut(base) {
            first.flags &= !SPACING;
        }
        self.pending
            .push(Token::new(Kind::MacroEnd, name.sym, name.loc));
        self.pending[base..].reverse();
        self.set_disabled(name.sym, true);
        self.spend(
            1 + arguments.tokens.len() + self.pending.len() - base,
            name.loc,
        )
    }

    fn spend(&mut self, work: usize, loc: Loc) -> Result<()> {
        self.work += work;
        if self.work > limits::EXPANSION_WORK || self.pending.len() > limits::TOKENS {
            return Err(self.cx.fatal(loc, "macro expansion is too large"));
        }
        Ok(())
    }

    /// Reads from after the opening parenthesis to the closing one.
    fn arguments(&mut self, name: Token, wanted: usize, variadic: bool) -> Result<Arguments> {
        let mut arguments = Arguments::default();
        let mut start = 0;
        let mut depth = 0usize;
        loop {
            let mut token = self.unexpanded();
            let in_rest = variadic && arguments.written.len() + 1 == wanted;
            match token.sym {
                _ if token.kind == Kind::End => {
                    self.pending.push(token);
                    let message =
                        format!("unterminated call of macro '{}'", self.cx.name(name.sym));
                    return Err(self.cx.error(name.loc, message));
                }
                sym::RPAREN if depth == 0 => break,
                sym::COMMA if depth == 0 && !in_rest => {
                    arguments.written.push(start..arguments.tokens.len());
                    start = arguments.tokens.len();
                    continue;
                }
                sym::LPAREN => depth += 1,
                sym::RPAREN => depth -= 1,
                _ => {}
            }
            token.flags &= !Token::LINE_START;
            arguments.tokens.push(token);
        }
        if wanted > 0 || !arguments.tokens.is_empty() || !arguments.written.is_empty() {
            arguments.written.push(start..arguments.tokens.len());
        }
        if variadic && arguments.written.len() + 1 == wanted {
            arguments.written.push(0..0);
        }
        if arguments.written.len() != wanted {
            let macro_name = self.cx.name(name.sym);
            let given = arguments.written.len();
            let message =
                format!("macro '{macro_name}' takes {wanted} arguments, but is given {given}");
            return Err(self.cx.error(name.loc, message));
        }
        arguments.expanded.resize(wanted, None);
        Ok(arguments)
    }

    /// Appends the body to the pending tokens, first token first.
    fn substitute(
        &mut self,
        name: Token,
        definition: &Macro,
        arguments: &mut Arguments,
    ) -> Result<()> {
        let mut body = &definition.body;
        if let Some(shorter) = &definition.body_without_rest {
            let rest = arguments.written.len() - 1;
            if self.expand_argument(arguments, rest, name.loc)?.is_empty() {
                body = shorter;
            }
        }
        // `operand` is where the left operand of `##` starts; it is empty if nothing is there.
        let mut pasting = false;
        let mut operand = 0;
        for &part in body {
            let start = self.pending.len();
            let made = Token {
                flags: part.flags & Token::AFTER_SPACE | Token::FROM_MACRO,
                loc: name.loc,
                ..part
            };
            let mut joins = pasting && operand < start;
            match part.kind {
                Kind::Parameter(index) => {
                    let index = usize::from(index);
                    let range = if pasting || part.has(Token::PASTES) {
                        arguments.written[index].clone()
                    } else {
                        self.expand_argument(arguments, index, name.loc)?
                    };
                    let is_rest = definition.variadic && index + 1 == arguments.written.len();
                    if joins && is_rest && self.pending[start - 1].sym == sym::COMMA {
                        // GNU: `, ## __VA_ARGS__` drops the comma when there are no more arguments.
                        joins = false;
                        if range.is_empty() {
                            self.pending.pop();
                        }
                    }
                    let tokens = arguments.tokens[range].iter();
                    self.pending.extend(tokens.map(|token| Token {
                        flags: token.flags | Token::FROM_MACRO,
                        ..*token
                    }));
                    if let Some(first) = self.pending.get_mut(start) {
                        first.flags = first.flags & !SPACING | made.flags;
                    }
                    self.spend(0, name.loc)?;
                }
                Kind::Stringify(index) => {
                    let text = self.stringify(
                        &arguments.tokens[arguments.written[usize::from(index)].clone()],
                    );
                    self.spend(text.len(), name.loc)?;
                    self.pending.push(Token {
                        kind: Kind::String,
                        sym: self.cx.symbols.intern(&text),
                        ..made
                    });
                }
                _ => self.pending.push(made),
            }
            if joins && start < self.pending.len() {
                let right = self.pending.remove(start);
                self.pending[start - 1] = self.paste(self.pending[start - 1], right, name.loc)?;
            }
            if !pasting {
                operand = start;
            }
            pasting = part.has(Token::PASTES);
        }
        Ok(())
    }

    fn expand_argument(
        &mut self,
        arguments: &mut Arguments,
        index: usize,
        loc: Loc,
    ) -> Result<Range<usize>> {
        if let Some(range) = &arguments.expanded[index] {
            return Ok(range.clone());
        }
        let mut range = arguments.written[index].clone();
        if arguments.tokens[range.clone()]
            .iter()
            .any(|token| self.is_defined(token.sym))
        {
            if self.nesting == limits::MACRO_NESTING {
                let message = format!(
                    "macro calls are nested more than {} deep",
                    limits::MACRO_NESTING
                );
                return Err(self.cx.fatal(loc, message));
            }
            self.spend(range.len(), loc)?;
            self.nesting += 1;
            self.push_bounded(&arguments.tokens[range], loc);
            let start = arguments.tokens.len();
            (arguments.tokens).extend(std::iter::from_fn(|| {
                Some(self.expanded()).filter(|token| token.kind != Kind::End)
            }));
            self.nesting -= 1;
            range = start..arguments.tokens.len();
        }
        arguments.expanded[index] = Some(range.clone());
        if self.cx.has_stopped() {
            Err(Failed)
        } else {
            Ok(range)
        }
    }

    fn stringify(&self, tokens: &[Token]) -> Vec<u8> {
        let mut text = vec![b'"'];
        for (index, token) in tokens.iter().enumerate() {
            if index > 0 && token.has(SPACING) {
                text.push(b' ');
            }
            let quoted = matches!(token.kind, Kind::String | Kind::Character);
            for &byte in self.cx.symbols.bytes(token.sym) {
                if quoted && matches!(byte, b'"' | b'\\') {
                    text.push(b'\\');
                }
                text.push(byte);
            }
        }
        text.push(b'"');
        text
    }

    fn paste(&mut self, left: Token, right: Token, loc: Loc) -> Result<Token> {
        let mut text = SmallVec::<[u8; 64]>::from_slice(self.cx.symbols.bytes(left.sym));
        text.extend_from_slice(self.cx.symbols.bytes(right.sym));
        self.spend(text.len(), loc)?;
        let (kind, length, symbol) = lexer::scan(&text);
        if length != text.len() {
            let text = String::from_utf8_lossy(&text);
            return Err(self.cx.error(
                loc,
                format!("pasting formed '{text}', an invalid preprocessing token"),
            ));
        }
        let sym = symbol.unwrap_or_else(|| self.cx.symbols.intern(&text));
        Ok(Token {
            kind,
            sym,
            flags: left.flags & !Token::PAINTED,
            loc: left.loc,
        })
    }
}
