//! Preprocessing tokens.

use crate::diagnostics::Context;
use crate::source::{Loc, Text};
use crate::symbol::{Symbol, sym};
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Identifier,
    Number,
    Character,
    String,
    Punctuator,
    /// A byte that begins no token, or a quotation mark that is not closed.
    Stray,
    /// The end of a file, a directive or a macro argument.
    End,
    /// In a macro's body: the parameter with this index.
    Parameter(u8),
    /// In a macro's body: `#` before the parameter with this index.
    Stringify(u8),
    /// Follows the expansion of the macro that it names.
    MacroEnd,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub flags: u8,
    /// The spelling.
    pub sym: Symbol,
    /// For a token of a macro's body, where the macro was used.
    pub loc: Loc,
}

impl Token {
    pub const AFTER_SPACE: u8 = 1;
    pub const LINE_START: u8 = 2;
    /// Met inside its own expansion, and so never expanded.
    pub const PAINTED: u8 = 4;
    /// In a macro's body: `##` follows.
    pub const PASTES: u8 = 8;
    pub const FROM_MACRO: u8 = 16;

    pub fn new(kind: Kind, sym: Symbol, loc: Loc) -> Self {
        Self {
            kind,
            flags: 0,
            sym,
            loc,
        }
    }

    pub fn end(loc: Loc) -> Self {
        Self::new(Kind::End, sym::EMPTY, loc)
    }

    /// The number 1 or 0, in the place of `replaced`.
    pub fn truth(holds: bool, replaced: Token) -> Self {
        Self {
            kind: Kind::Number,
            sym: if holds { sym::ONE } else { sym::ZERO },
            ..replaced
        }
    }

    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }
}

/// The length of the space past ASCII that begins `text`, as source pasted from a document has.
fn wide_space(text: &[u8]) -> Option<usize> {
    const LATIN_1_NO_BREAK_SPACE: u8 = 0xA0;
    if text.first()?.is_ascii() {
        return None;
    }
    let Some(first) = first_char(text) else {
        return (text[0] == LATIN_1_NO_BREAK_SPACE).then_some(1);
    };
    let has_no_width = matches!(first, '\u{180E}' | '\u{200B}' | '\u{2060}' | '\u{FEFF}');
    (first.is_whitespace() || has_no_width).then_some(first.len_utf8())
}

/// Absent unless `text` begins with valid UTF-8.
fn first_char(text: &[u8]) -> Option<char> {
    let head = &text[..text.len().min(4)];
    head.utf8_chunks().next()?.valid().chars().next()
}

/// The character that a `\u1234` or `\U12345678` at the start of `text` names, and the length of that.
fn universal_character(text: &[u8]) -> Option<(char, usize)> {
    let digits = match text {
        [b'\\', b'u', rest @ ..] => rest.get(..4)?,
        [b'\\', b'U', rest @ ..] => rest.get(..8)?,
        _ => return None,
    };
    let number = u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
    let character = char::from_u32(number)
        .filter(|character| character.is_alphanumeric() && !character.is_ascii())?;
    Some((character, 2 + digits.len()))
}

/// The length of the character that begins `text`, if it can be part of an identifier.
fn word_character(text: &[u8]) -> Option<usize> {
    match *text.first()? {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' => Some(1),
        b'\\' => universal_character(text).map(|(_, length)| length),
        128.. if wide_space(text).is_none() => Some(first_char(text).map_or(1, char::len_utf8)),
        _ => None,
    }
}

fn identifier_length(text: &[u8]) -> usize {
    let mut length = 0;
    while let Some(more) = word_character(&text[length..]) {
        length += more;
    }
    length
}

fn number_length(text: &[u8]) -> usize {
    let mut length = 1;
    loop {
        length += match &text[length - 1..] {
            [_, b'.', ..] | [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => 1,
            _ => match word_character(&text[length..]) {
                Some(more) => more,
                None => return length,
            },
        };
    }
}

/// An identifier with its universal character names in UTF-8, so that both spellings are one name.
fn in_utf8(mut identifier: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some(&byte) = identifier.first() {
        match universal_character(identifier) {
            Some((character, length)) => {
                bytes.extend(character.to_string().bytes());
                identifier = &identifier[length..];
            }
            None => {
                bytes.push(byte);
                identifier = &identifier[1..];
            }
        }
    }
    bytes
}

pub struct Lexer {
    text: Rc<Text>,
    start: Loc,
    at: usize,
    line_start: bool,
}

impl Lexer {
    pub fn new(text: Rc<Text>, start: Loc) -> Self {
        Self {
            text,
            start,
            at: 0,
            line_start: true,
        }
    }

    pub fn loc(&self) -> Loc {
        Loc(self.start.0 + self.at.min(self.text.bytes.len() - 1) as u32)
    }

    pub fn next(&mut self, cx: &mut Context) -> Token {
        self.token(cx, false)
    }

    /// Gives [`Kind::End`] at the end of the line, and stays there.
    pub fn next_in_line(&mut self, cx: &mut Context) -> Token {
        self.token(cx, true)
    }

    fn token(&mut self, cx: &mut Context, in_line: bool) -> Token {
        let before = self.at;
        self.skip_space(cx, in_line);
        let loc = self.loc();
        let rest = &self.text.bytes[self.at..];
        if matches!(rest, [] | [b'\n', ..]) {
            return Token::end(loc);
        }
        let (kind, length, symbol) = scan(rest);
        let spelling = &rest[..length];
        let sym = match symbol {
            Some(punctuator) => punctuator,
            None if kind == Kind::Identifier && spelling.contains(&b'\\') => {
                cx.symbols.intern(&in_utf8(spelling))
            }
            None => cx.symbols.intern(spelling),
        };
        let mut flags = 0;
        if self.at > before {
            flags |= Token::AFTER_SPACE;
        }
        if std::mem::take(&mut self.line_start) {
            flags |= Token::LINE_START;
        }
        self.at += length;
        Token {
            kind,
            flags,
            sym,
            loc,
        }
    }

    fn skip_space(&mut self, cx: &mut Context, in_line: bool) {
        loop {
            let rest = &self.text.bytes[self.at..];
            self.at += match rest {
                [b' ' | b'\t' | 0 | 0x0B | 0x0C | 0x1A, ..] => 1,
                [b'\n', ..] if !in_line => {
                    self.line_start = true;
                    1
                }
                [b'/', b'/', ..] => line_length(rest),
                [b'/', b'*', body @ ..] => match body.windows(2).position(|pair| pair == b"*/") {
                    Some(length) => length + 4,
                    None => {
                        cx.error(self.loc(), "unterminated /* comment");
                        rest.len()
                    }
                },
                _ => match wide_space(rest) {
                    Some(length) => length,
                    None => return,
                },
            }
        }
    }

    /// Moves to the end of the line without making tokens, and gives the text passed.
    pub fn skip_line(&mut self, cx: &mut Context) -> &[u8] {
        let start = self.at;
        loop {
            let rest = &self.text.bytes[self.at..];
            let plain = rest
                .iter()
                .position(|byte| matches!(byte, b'\n' | b'/' | b'"' | b'\''));
            self.at += plain.unwrap_or(rest.len());
            match &self.text.bytes[self.at..] {
                [] | [b'\n', ..] => return &self.text.bytes[start..self.at],
                [b'/', b'/' | b'*', ..] => self.skip_space(cx, true),
                [b'/', ..] => self.at += 1,
                quoted => self.at += quoted_length(quoted).unwrap_or_else(|| line_length(quoted)),
            }
        }
    }

    /// Moves past the `#` of the next directive. False at the end of the file.
    pub fn skip_to_directive(&mut self, cx: &mut Context) -> bool {
        loop {
            self.skip_line(cx);
            self.skip_space(cx, false);
            let rest = &self.text.bytes[self.at..];
            if rest.is_empty() {
                return false;
            } else if matches!(rest, [b'#', ..] | [b'%', b':', ..])
                && self.next(cx).sym == sym::HASH
            {
                return true;
            }
        }
    }

    /// Takes `<name>` or `"name"`, in which a backslash is no escape. True for the quoted form.
    pub fn header_name(&mut self, cx: &mut Context) -> Option<(Vec<u8>, bool)> {
        self.skip_space(cx, true);
        let (&open, rest) = self.text.bytes[self.at..].split_first()?;
        let close = match open {
            b'<' => b'>',
            b'"' => b'"',
            _ => return None,
        };
        let length = rest[..line_length(rest)]
            .iter()
            .position(|&byte| byte == close)?;
        self.at += length + 2;
        Some((rest[..length].to_vec(), open == b'"'))
    }
}

/// The tokens of one line of the compiler's own text, all placed at `loc`.
pub fn tokens_at(cx: &mut Context, line: &str, loc: Loc) -> Vec<Token> {
    let mut lexer = Lexer::new(Rc::new(Text::new(line.as_bytes())), loc);
    let tokens = std::iter::from_fn(|| Some(lexer.next(cx)));
    tokens
        .take_while(|token| token.kind != Kind::End)
        .map(|token| Token { loc, ..token })
        .collect()
}

fn line_length(text: &[u8]) -> usize {
    text.iter()
        .position(|&byte| byte == b'\n')
        .unwrap_or(text.len())
}

fn quoted_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match *text.get(at)? {
            b'\n' => return None,
            b'\\' => at += 2,
            byte if byte == text[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

/// The kind and length of the token that begins `text`, and its symbol if it is a punctuator.
pub fn scan(text: &[u8]) -> (Kind, usize, Option<Symbol>) {
    let (kind, length) = match text {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(text)),
        [b'L', b'\'', ..] if quoted_length(&text[1..]).is_some() => {
            (Kind::Character, 1 + scan(&text[1..]).1)
        }
        _ if word_character(text).is_some() => (Kind::Identifier, identifier_length(text)),
        [quote @ (b'"' | b'\''), ..] => match quoted_length(text) {
            Some(length) => (
                if *quote == b'"' {
                    Kind::String
                } else {
                    Kind::Character
                },
                length,
            ),
            None => (Kind::Stray, line_length(text)),
        },
        _ => match punctuator(text) {
            Some((symbol, length)) => return (Kind::Punctuator, length, Some(symbol)),
            None => (Kind::Stray, 1),
        },
    };
    (kind, length, None)
}

fn punctuator(text: &[u8]) -> Option<(Symbol, usize)> {
    Some(match text {
        [b'%', b':', b'%', b':', ..] => (sym::PASTE, 4),
        [b'.', b'.', b'.', ..] => (sym::ELLIPSIS, 3),
        [b'<', b'<', b'=', ..] => (sym::SHL_ASSIGN, 3),
        [b'>', b'>', b'=', ..] => (sym::SHR_ASSIGN, 3),
        [b'-', b'>', ..] => (sym::ARROW, 2),
        [b'+', b'+', ..] => (sym::INCREMENT, 2),
        [b'-', b'-', ..] => (sym::DECREMENT, 2),
        [b'<', b'<', ..] => (sym::SHL, 2),
        [b'>', b'>', ..] => (sym::SHR, 2),
        [b'<', b'=', ..] => (sym::LE, 2),
        [b'>', b'=', ..] => (sym::GE, 2),
        [b'=', b'=', ..] => (sym::EQ, 2),
        [b'!', b'=', ..] => (sym::NE, 2),
        [b'&', b'&', ..] => (sym::AND, 2),
        [b'|', b'|', ..] => (sym::OR, 2),
        [b'*', b'=', ..] => (sym::MUL_ASSIGN, 2),
        [b'/', b'=', ..] => (sym::DIV_ASSIGN, 2),
        [b'%', b'=', ..] => (sym::REM_ASSIGN, 2),
        [b'+', b'=', ..] => (sym::ADD_ASSIGN, 2),
        [b'-', b'=', ..] => (sym::SUB_ASSIGN, 2),
        [b'&', b'=', ..] => (sym::AND_ASSIGN, 2),
        [b'^', b'=', ..] => (sym::XOR_ASSIGN, 2),
        [b'|', b'=', ..] => (sym::OR_ASSIGN, 2),
        [b'#', b'#', ..] => (sym::PASTE, 2),
        [b'<', b':', ..] => (sym::LBRACKET, 2),
        [b':', b'>', ..] => (sym::RBRACKET, 2),
        [b'<', b'%', ..] => (sym::LBRACE, 2),
        [b'%', b'>', ..] => (sym::RBRACE, 2),
        [b'%', b':', ..] => (sym::HASH, 2),
        [b'(', ..] => (sym::LPAREN, 1),
        [b')', ..] => (sym::RPAREN, 1),
        [b'[', ..] => (sym::LBRACKET, 1),
        [b']', ..] => (sym::RBRACKET, 1),
        [b'{', ..] => (sym::LBRACE, 1),
        [b'}', ..] => (sym::RBRACE, 1),
        [b'.', ..] => (sym::DOT, 1),
        [b'&', ..] => (sym::AMP, 1),
        [b'*', ..] => (sym::STAR, 1),
        [b'+', ..] => (sym::PLUS, 1),
        [b'-', ..] => (sym::MINUS, 1),
        [b'~', ..] => (sym::TILDE, 1),
        [b'!', ..] => (sym::BANG, 1),
        [b'/', ..] => (sym::SLASH, 1),
        [b'%', ..] => (sym::PERCENT, 1),
        [b'<', ..] => (sym::LT, 1),
        [b'>', ..] => (sym::GT, 1),
        [b'^', ..] => (sym::CARET, 1),
        [b'|', ..] => (sym::PIPE, 1),
        [b'?', ..] => (sym::QUESTION, 1),
        [b':', ..] => (sym::COLON, 1),
        [b';', ..] => (sym::SEMICOLON, 1),
        [b',', ..] => (sym::COMMA, 1),
        [b'#', ..] => (sym::HASH, 1),
        [b'=', ..] => (sym::ASSIGN, 1),
        _ => return None,
    })
}

/// How tightly a binary operator binds: 1 for `||` up to 10 for `*`, and 0 for any other token.
pub fn precedence(operator: Symbol) -> u8 {
    match operator {
        sym::OR => 1,
        sym::AND => 2,
        sym::PIPE => 3,
        sym::CARET => 4,
        sym::AMP => 5,
        sym::EQ | sym::NE => 6,
        sym::LT | sym::GT | sym::LE | sym::GE => 7,
        sym::SHL | sym::SHR => 8,
        sym::PLUS | sym::MINUS => 9,
        sym::STAR | sym::SLASH | sym::PERCENT => 10,
        _ => 0,
    }
}
