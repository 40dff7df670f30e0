//! `#pragma` and `_Pragma`. Those that the parser acts on are handed to it beside the tokens.

use super::{Preprocessor, condition, include};
use crate::diagnostics::Result;
use crate::lexer::{Kind, Lexer, Token};
use crate::source::{Loc, Text};
use crate::symbol::sym;
use crate::tree::Unroll;
use crate::warning::{self, Control, Severity, Warning};
use std::fmt;
use std::rc::Rc;

#[derive(Clone, Copy, Debug)]
pub enum Pragma {
    Unroll(Unroll),
    /// `FP_CONTRACT`.
    Contract(bool),
    /// The greatest alignment of a structure's members.
    Pack(Option<u32>),
    /// Whether `cl_khr_fp64` is enabled.
    Double(bool),
    Diagnostic(Control),
}

impl fmt::Display for Pragma {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Pragma::Unroll(Unroll::Fully) => write!(f, "unroll"),
            Pragma::Unroll(Unroll::By(count)) => write!(f, "unroll {count}"),
            Pragma::Contract(on) => {
                write!(f, "OPENCL FP_CONTRACT {}", if on { "ON" } else { "OFF" })
            }
            Pragma::Pack(Some(bytes)) => write!(f, "pack({bytes})"),
            Pragma::Diagnostic(control) => write!(f, "clang diagnostic {control}"),
            Pragma::Pack(None) => write!(f, "pack()"),
            Pragma::Double(on) => {
                write!(
                    f,
                    "OPENCL EXTENSION cl_khr_fp64 : {}",
                    if on { "enable" } else { "disable" }
                )
            }
        }
    }
}

impl Preprocessor<'_> {
    pub(super) fn pragma_operator(&mut self, loc: Loc) -> Result<()> {
        let mut operand = Token::end(loc);
        for wanted in [sym::LPAREN, sym::EMPTY, sym::RPAREN] {
            match self.expanded() {
                token if wanted == sym::EMPTY && token.kind == Kind::String => operand = token,
                token if wanted != sym::EMPTY && token.sym == wanted => {}
                token => {
                    self.pending.push(token);
                    return Err(self
                        .cx
                        .error(loc, "_Pragma takes a parenthesised string literal"));
                }
            }
        }
        let quoted = self.cx.name(operand.sym);
        self.check_size(quoted.len(), loc)?;
        let text = quoted[1..quoted.len() - 1]
            .replace("\\\"", "\"")
            .replace("\\\\", "\\");
        let text = Rc::new(Text::new(text.as_bytes()));
        let mut lexer = Lexer::new(text.clone(), self.cx.sources.add("<_Pragma>".into(), text));
        let tokens = std::iter::from_fn(|| {
            Some(Token {
                loc,
                ..lexer.next(self.cx)
            })
        });
        let tokens: Vec<Token> = tokens.take_while(|token| token.kind != Kind::End).collect();
        self.pragma(&tokens, loc);
        Ok(())
    }

    pub(super) fn pragma(&mut self, tokens: &[Token], loc: Loc) {
        let words: Vec<String> = tokens.iter().map(|token| self.cx.name(token.sym)).collect();
        let pragma = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["once"] => {
                let path = include::identity(&self.current_file().path);
                self.once.insert(path);
                None
            }
            ["unroll", ..] => Some(Pragma::Unroll(self.unroll_count(&tokens[1..], loc))),
            ["nounroll"] | ["clang", "loop", "unroll", "(", "disable", ")"] => {
                Some(Pragma::Unroll(Unroll::By(1)))
            }
            ["clang", "loop", "unroll", "(", "enable" | "full", ")"] => {
                Some(Pragma::Unroll(Unroll::Fully))
            }
            ["clang", "loop", "unroll_count", ..] => {
                Some(Pragma::Unroll(self.unroll_count(&tokens[3..], loc)))
            }
            ["OPENCL" | "STDC", "FP_CONTRACT", "ON" | "DEFAULT"] => Some(Pragma::Contract(true)),
            ["OPENCL" | "STDC", "FP_CONTRACT", "OFF"] => Some(Pragma::Contract(false)),
            ["OPENCL" | "STDC", "FP_CONTRACT", ..] => {
                self.ignore(loc, "expected 'ON', 'OFF' or 'DEFAULT'")
            }
            ["clang", "fp", "contract", "(", mode, ")"] => Some(Pragma::Contract(mode != "off")),
            [
                "OPENCL",
                "EXTENSION",
                name,
                ":",
                state @ ("enable" | "disable"),
            ] => self.extension(name, state, loc),
            ["OPENCL", "EXTENSION", _, ":", "begin" | "end"] => None,
            ["OPENCL", "EXTENSION", ..] => {
                self.ignore(loc, "expected 'NAME : enable' or 'NAME : disable'")
            }
            ["clang" | "GCC", "diagnostic", ref words @ ..] => self.diagnostic(words, loc),
            ["GCC", "error", ..] => {
                let message = self.pragma_text(&tokens[2..], loc);
                self.cx.error(loc, message);
                None
            }
            ["GCC", "warning", ..] => self.pragma_message(&tokens[2..], loc),
            ["message", ..] => self.pragma_message(&tokens[1..], loc),
            ["pack", ..] => self.pack(&tokens[1..], loc),
            [action @ ("push_macro" | "pop_macro"), "(", name, ")"] => {
                let name = self.cx.symbols.intern(name.trim_matches('"').as_bytes());
                if action == "push_macro" {
                    self.pushed_macros
                        .push((name, self.definition(name).clone()));
                } else if let Some(at) = self
                    .pushed_macros
                    .iter()
                    .rposition(|(pushed, _)| *pushed == name)
                {
                    let (_, definition) = self.pushed_macros.remove(at);
                    self.set_definition(name, definition);
                }
                None
            }
            _ => None,
        };
        if let Some(pragma) = pragma {
            self.out.pragmas.push((self.out.tokens.len(), pragma));
        }
    }

    fn diagnostic(&mut self, words: &[&str], loc: Loc) -> Option<Pragma> {
        // A warning that Tuff never gives needs no setting.
        let set = |severity, option: &str| {
            warning::known_flag(option.trim_matches('"')).map(|flag| Control::Set(severity, flag))
        };
        let control = match *words {
            ["push"] => Control::Push,
            ["pop"] => Control::Pop,
            ["ignored", option] => set(Severity::Ignored, option)?,
            ["warning", option] => set(Severity::Warning, option)?,
            ["error" | "fatal", option] => set(Severity::Error, option)?,
            _ => {
                return self.ignore(
                    loc,
                    "expected 'push', 'pop', or 'ignored', 'warning' or 'error' and an option",
                );
            }
        };
        self.cx.severities.apply(control);
        Some(Pragma::Diagnostic(control))
    }

    /// The strings among `tokens`, joined.
    fn pragma_text(&mut self, tokens: &[Token], loc: Loc) -> String {
        let mut text = Vec::new();
        for token in self.expand_all(tokens, loc) {
            if token.kind == Kind::String {
                text.extend(crate::literal::string(self.cx, token).unwrap_or_default());
            }
        }
        String::from_utf8_lossy(&text).into_owned()
    }

    fn pragma_message(&mut self, tokens: &[Token], loc: Loc) -> Option<Pragma> {
        let message = self.pragma_text(tokens, loc);
        self.cx.warning(Warning::PragmaMessage, loc, message);
        None
    }

    fn ignore(&mut self, loc: Loc, reason: &str) -> Option<Pragma> {
        self.cx.warning(
            Warning::IgnoredPragma,
            loc,
            format!("{reason}; the pragma is ignored"),
        );
        None
    }

    /// A count that names a variable is past the preprocessor; as a hint, it may be read loosely.
    fn unroll_count(&mut self, tokens: &[Token], loc: Loc) -> Unroll {
        let tokens = self.expand_all(tokens, loc);
        if tokens.is_empty() || tokens.iter().any(|token| token.kind == Kind::Identifier) {
            return Unroll::Fully;
        }
        let count = condition::evaluate(self.cx, &tokens, loc).unwrap_or(1);
        Unroll::By(count.clamp(1, u32::MAX.into()) as u32)
    }

    fn extension(&mut self, name: &str, state: &str, loc: Loc) -> Option<Pragma> {
        match name {
            "all" => Some(Pragma::Double(state == "enable")),
            "cl_khr_fp64" if self.language.double => Some(Pragma::Double(state == "enable")),
            _ if self.language.has_named(name) => None,
            _ => self.ignore(
                loc,
                &format!("OpenCL extension '{name}' is unknown or not supported"),
            ),
        }
    }

    fn pack(&mut self, tokens: &[Token], loc: Loc) -> Option<Pragma> {
        let words: Vec<String> = self
            .expand_all(tokens, loc)
            .iter()
            .map(|token| self.cx.name(token.sym))
            .collect();
        let current = self.packing.last().copied().flatten();
        let value = match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["(", ")"] | ["(", "0", ")"] => None,
            ["(", bytes @ ("1" | "2" | "4" | "8" | "16"), ")"] => bytes.parse().ok(),
            ["(", "push", .., bytes @ ("1" | "2" | "4" | "8" | "16"), ")"] => {
                self.packing.push(None);
                bytes.parse().ok()
            }
            ["(", "push", ")"] => {
                self.packing.push(None);
                current
            }
            ["(", "pop", .., ")"] if self.packing.len() > 1 => {
                self.packing.pop();
                self.packing.last().copied().flatten()
            }
            _ => {
                return self.ignore(
                    loc,
                    "expected 1, 2, 4, 8 or 16, 'push', or 'pop' after a push",
                );
            }
        };
        self.packing.pop();
        self.packing.push(value);
        Some(Pragma::Pack(value))
    }
}
