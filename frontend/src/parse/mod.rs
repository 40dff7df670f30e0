//! A recursive-descent parser, with a function for each rule of C's grammar.
//!
//! An error unwinds to the enclosing declarator, parenthesised condition, statement or external
//! declaration, and parsing goes on after that.

mod assembly;
mod attribute;
mod closure;
mod declaration;
mod declarator;
mod expression;
mod formula;
mod initializer;
mod record;
mod specifier;
mod statement;

pub use attribute::is_attribute;

use crate::check::Checker;
use crate::diagnostics::{Context, Failed, Result};
use crate::language::Language;
use crate::language::OPENCL_C_2_0;
use crate::lexer::{Kind, Token};
use crate::limits;
use crate::preprocess::{Pragma, Stream};
use crate::source::Loc;
use crate::symbol::{ALIASES, Symbol, sym};
use crate::tree::Tree;

/// The tokens and pragmas, and how far each have been read.
struct Input {
    /// Ends with [`Kind::End`], which is never passed.
    tokens: Vec<Token>,
    at: usize,
    /// Each with the index of the token that it precedes.
    pragmas: Vec<(usize, Pragma)>,
    /// How many of the pragmas have been obeyed.
    obeyed: usize,
}

impl Input {
    fn new(tokens: Vec<Token>, pragmas: Vec<(usize, Pragma)>) -> Self {
        Self {
            tokens,
            at: 0,
            pragmas,
            obeyed: 0,
        }
    }
}

struct Parser<'a> {
    check: Checker<'a>,
    input: Input,
    /// The greatest alignment of a member, from `#pragma pack`.
    pack: Option<u32>,
    double_enabled: bool,
    depth: u32,
    jumps: statement::Jumps,
}

pub fn translation_unit(cx: &mut Context, language: &Language, stream: Stream) -> Tree {
    let Stream {
        mut tokens,
        pragmas,
        ..
    } = stream;
    unify_keywords(&mut tokens, cx, language);
    let mut parser = Parser {
        check: Checker::new(cx, language),
        input: Input::new(tokens, pragmas),
        pack: None,
        double_enabled: false,
        depth: 0,
        jumps: statement::Jumps::default(),
    };
    while !parser.at_end() {
        let start = parser.input.at;
        if parser.declaration(&mut Vec::new()).is_err() {
            parser.skip_statement(start);
            parser.input.at = parser.input.at.max(start + 1);
        }
    }
    parser.check.tree
}

/// Gives each keyword its one symbol.
fn unify_keywords(tokens: &mut [Token], cx: &mut Context, language: &Language) {
    let newer = [("generic", sym::GENERIC), ("pipe", sym::PIPE_TYPE)]
        .iter()
        .filter(|_| language.version >= OPENCL_C_2_0);
    let aliases: Vec<_> = ALIASES
        .iter()
        .chain(newer)
        .map(|(text, to)| (cx.symbols.intern(text.as_bytes()), *to))
        .collect();
    let mut meaning: Vec<Symbol> = (0..cx.symbols.count() as u32).map(Symbol).collect();
    for (alias, keyword) in aliases {
        meaning[alias.index()] = keyword;
    }
    for token in tokens.iter_mut() {
        token.sym = meaning[token.sym.index()];
    }
    // C leaves the name `asm` to the program, so it is a keyword only where assembly follows.
    let asm = cx.symbols.intern(b"asm");
    for at in 0..tokens.len() {
        if let [word, next, after, ..] = &mut tokens[at..]
            && word.sym == asm
            && (next.sym == sym::VOLATILE || next.sym == sym::LPAREN && after.kind == Kind::String)
        {
            word.sym = sym::ASM;
        }
    }
}

impl Parser<'_> {
    fn peek(&self) -> Token {
        self.input.tokens[self.input.at]
    }

    fn ahead(&self, distance: usize) -> Token {
        self.input.tokens[(self.input.at + distance).min(self.input.tokens.len() - 1)]
    }

    fn loc(&self) -> Loc {
        self.peek().loc
    }

    fn at_end(&self) -> bool {
        self.peek().kind == Kind::End || self.check.cx.has_stopped()
    }

    fn next(&mut self) -> Token {
        let token = self.peek();
        if token.kind != Kind::End {
            self.input.at += 1;
        }
        token
    }

    fn is(&self, symbol: Symbol) -> bool {
        self.peek().sym == symbol
    }

    fn eat(&mut self, symbol: Symbol) -> bool {
        let found = self.is(symbol);
        if found {
            self.input.at += 1;
        }
        found
    }

    fn expect(&mut self, symbol: Symbol) -> Result<()> {
        if self.eat(symbol) {
            Ok(())
        } else {
            Err(self.expected(&self.check.quote(symbol)))
        }
    }

    /// A semicolon that is missing at the end of a line is reported there, and taken as written.
    fn semicolon(&mut self) -> Result<()> {
        if !self.is(sym::SEMICOLON) && (self.peek().has(Token::LINE_START) || self.is(sym::RBRACE))
        {
            let last = self.input.tokens[self.input.at - 1];
            let length = if last.has(Token::FROM_MACRO) {
                0
            } else {
                self.check.cx.symbols.bytes(last.sym).len()
            };
            self.check
                .cx
                .error(Loc(last.loc.0 + length as u32), "expected ';'");
            return Ok(());
        }
        self.expect(sym::SEMICOLON)
    }

    fn expected(&mut self, what: &str) -> Failed {
        let token = self.peek();
        let message = match (token.kind, self.check.cx.symbols.bytes(token.sym)) {
            (Kind::End, _) => format!("expected {what} before the end of the source"),
            (Kind::Stray, [quote @ (b'"' | b'\''), ..]) => {
                format!("missing terminating {} character", *quote as char)
            }
            _ => format!("expected {what} before {}", self.check.quote(token.sym)),
        };
        self.check.cx.error(token.loc, message)
    }

    fn is_name(token: Token) -> bool {
        token.kind == Kind::Identifier && !token.sym.is_keyword()
    }

    fn name(&mut self) -> Result<Token> {
        if Self::is_name(self.peek()) {
            Ok(self.next())
        } else {
            Err(self.expected("a name"))
        }
    }

    /// Every cycle in the grammar passes through this.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == limits::NESTING {
            return Err(self.check.cx.fatal(
                self.loc(),
                format!("the source is nested more than {} deep", limits::NESTING),
            ));
        }
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    fn scoped<T>(&mut self, rule: impl FnOnce(&mut Self) -> T) -> T {
        let first = self.check.enter_scope();
        let result = rule(self);
        self.check.leave_scope(first);
        result
    }

    /// Obeys the pragmas that come before the next token.
    fn obey_pragmas(&mut self) {
        while let Some(&(_, pragma)) = self
            .input
            .pragmas
            .get(self.input.obeyed)
            .filter(|(before, _)| *before <= self.input.at)
        {
            self.input.obeyed += 1;
            match pragma {
                Pragma::Contract(on) => self.check.contract = on,
                Pragma::Pack(bytes) => self.pack = bytes,
                Pragma::Double(on) => self.double_enabled = on,
                Pragma::Diagnostic(control) => self.check.cx.severities.apply(control),
                // The loop that follows looks for it.
                Pragma::Unroll(_) => {}
            }
        }
    }

    /// After an error, moves past the end of the statement or declaration that began at `start`.
    fn skip_statement(&mut self, start: usize) {
        let failed = std::mem::replace(&mut self.input.at, start);
        let mut braces = 0usize;
        while !self.at_end() && (braces != 0 || !self.is(sym::RBRACE)) {
            let token = self.next();
            match token.sym {
                sym::LBRACE => braces += 1,
                sym::RBRACE => braces -= 1,
                _ => {}
            }
            let closes = token.sym == sym::RBRACE && self.peek().has(Token::LINE_START);
            if braces == 0 && self.input.at >= failed && (token.sym == sym::SEMICOLON || closes) {
                return;
            }
        }
    }

    /// Moves from `start` to the first of `stops` that is in no bracket. Fails if the statement, or a
    /// bracket that was open at `start`, ends first.
    fn skip_to(&mut self, start: usize, stops: &[Symbol]) -> Result<()> {
        let start = start.min(self.input.tokens.len() - 1);
        self.input.at = start;
        let mut depth = 0usize;
        let mut braces = 0usize;
        loop {
            match self.peek().sym {
                _ if self.at_end() => return Err(Failed),
                symbol if depth == 0 && stops.contains(&symbol) => return Ok(()),
                sym::SEMICOLON if braces == 0 => return Err(Failed),
                sym::RPAREN | sym::RBRACKET | sym::RBRACE if depth == 0 => return Err(Failed),
                sym::LPAREN | sym::LBRACKET => depth += 1,
                sym::RPAREN | sym::RBRACKET => depth -= 1,
                sym::LBRACE => {
                    depth += 1;
                    braces += 1;
                }
                sym::RBRACE => {
                    depth -= 1;
                    braces = braces.saturating_sub(1);
                }
                _ => {}
            }
            self.input.at += 1;
        }
    }

    /// Runs a rule that ends at one of `stops`. If it fails, moves there and gives `None`.
    fn recovering<T>(
        &mut self,
        stops: &[Symbol],
        rule: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let start = self.input.at;
        match rule(self) {
            Ok(value) => Ok(Some(value)),
            Err(_) => self.skip_to(start, stops).map(|()| None),
        }
    }
}
