//! `__has_include` and its kin, with which source asks about its compiler.

use super::Preprocessor;
use super::include::Search;
use crate::diagnostics::Result;
use crate::lexer::{Kind, Token};
use crate::source::Loc;
use crate::symbol::{ALIASES, sym};
use crate::{builtins, limits, parse, warning};

#[derive(Clone, Copy)]
pub enum Query {
    Include(Search),
    Attribute,
    Builtin,
    Feature,
    Warning,
    Identifier,
    /// About a syntax that Tuff does not have.
    Absent,
}

pub const QUERIES: &[(&str, Query)] = &[
    ("__has_include", Query::Include(Search::All)),
    ("__has_include_next", Query::Include(Search::Next)),
    ("__has_attribute", Query::Attribute),
    ("__has_builtin", Query::Builtin),
    ("__has_feature", Query::Feature),
    ("__has_extension", Query::Feature),
    ("__has_warning", Query::Warning),
    ("__is_identifier", Query::Identifier),
    ("__has_c_attribute", Query::Absent),
    ("__has_declspec_attribute", Query::Absent),
];

/// Under clang's names.
const FEATURES: &[&str] = &[
    "attribute_ext_vector_type",
    "attribute_overloadable",
    "c_alignas",
    "c_alignof",
    "c_generic_selections",
    "c_static_assert",
    "enumerator_attributes",
];

impl Preprocessor<'_> {
    /// Reads the operand of the query that `name` is, and gives 1 or 0.
    pub(super) fn answer(&mut self, query: Query, name: Token) -> Token {
        // An error is in the log.
        let holds = self.holds(query, name.loc).unwrap_or(false);
        Token::truth(holds, name)
    }

    fn holds(&mut self, query: Query, loc: Loc) -> Result<bool> {
        let tokens = self.parenthesized(loc)?;
        let word = tokens.first().map_or(sym::EMPTY, |token| token.sym);
        let text = self.cx.name(word);
        Ok(match query {
            Query::Include(search) => self.has_include(tokens, search, loc)?,
            Query::Attribute => parse::is_attribute(&text),
            Query::Builtin => {
                (sym::OFFSETOF..=sym::TYPES_COMPATIBLE).contains(&word)
                    || builtins::is_intrinsic(&text)
            }
            Query::Feature => FEATURES.contains(&text.trim_matches('_')),
            Query::Warning => warning::known_flag(text.trim_matches('"')).is_some(),
            Query::Identifier => {
                let is_word = tokens
                    .first()
                    .is_some_and(|token| token.kind == Kind::Identifier);
                is_word && !word.is_keyword() && ALIASES.iter().all(|(alias, _)| *alias != text)
            }
            Query::Absent => false,
        })
    }

    fn parenthesized(&mut self, loc: Loc) -> Result<Vec<Token>> {
        if self.operand().sym != sym::LPAREN {
            return Err(self.cx.error(loc, "expected '('"));
        }
        let mut tokens = Vec::new();
        loop {
            match self.operand() {
                token if token.kind == Kind::End => return Err(self.cx.error(loc, "expected ')'")),
                token if token.sym == sym::RPAREN => return Ok(tokens),
                token => tokens.push(token),
            }
        }
    }

    fn has_include(&mut self, mut tokens: Vec<Token>, search: Search, loc: Loc) -> Result<bool> {
        if self.nesting == limits::MACRO_NESTING {
            return Err(self.cx.fatal(loc, "__has_include is nested too deeply"));
        }
        if tokens.first().is_none_or(|first| first.sym != sym::LT) {
            self.nesting += 1;
            tokens = self.expand_all(&tokens, loc);
            self.nesting -= 1;
        }
        let (name, quoted) = self.computed_header_name(&tokens, loc)?;
        Ok(self
            .find(&String::from_utf8_lossy(&name), quoted, search)
            .is_some())
    }
}
