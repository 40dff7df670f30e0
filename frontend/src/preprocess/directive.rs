//! Directives: definitions, conditional groups and line control.

use super::expand::{Definition, Macro};
use super::include::Search;
use super::{Group, Preprocessor};
use crate::diagnostics::Result;
use crate::lexer::{Kind, Token};
use crate::literal;
use crate::source::Loc;
use crate::symbol::{Symbol, sym};
use crate::warning::Warning;
use std::rc::Rc;

impl Preprocessor<'_> {
    /// Obeys the directive whose `#` has just been read.
    pub(super) fn directive(&mut self) {
        let name = self.line_token();
        let loc = name.loc;
        let done = match self.cx.symbols.bytes(name.sym) {
            b"" => Ok(()),
            b"define" => self.define(),
            b"undef" => self.macro_name().map(|name| {
                self.set_definition(name.sym, Definition::None);
                self.end_of_line("undef");
            }),
            b"include" => self.include(Search::All, loc),
            b"import" => self.include(Search::Once, loc),
            b"include_next" => self.include(Search::Next, loc),
            b"if" | b"ifdef" | b"ifndef" => {
                self.current_file().groups.push(Group {
                    loc,
                    has_else: false,
                });
                if !self.test(name) {
                    self.skip_groups(false);
                }
                Ok(())
            }
            b"elif" | b"elifdef" | b"elifndef" | b"else" => {
                self.next_group(name).map(|_| self.skip_groups(true))
            }
            b"endif" => {
                self.end_of_line("endif");
                match self.current_file().groups.pop() {
                    Some(_) => Ok(()),
                    None => Err(self.cx.error(loc, "#endif without #if")),
                }
            }
            b"line" => self.line(None, loc),
            _ if name.kind == Kind::Number => self.line(Some(name), loc),
            b"error" => {
                let message = self.message();
                Err(self.cx.error(loc, message))
            }
            b"warning" => {
                let message = self.message();
                self.cx.warning(Warning::Directive, loc, message);
                Ok(())
            }
            b"pragma" => {
                let tokens = self.rest_of_line();
                self.pragma(&tokens, loc);
                Ok(())
            }
            b"ident" | b"sccs" => {
                self.message();
                Ok(())
            }
            _ => Err(self.cx.error(
                loc,
                format!(
                    "invalid preprocessing directive '#{}'",
                    self.cx.name(name.sym)
                ),
            )),
        };
        if done.is_err() {
            self.message();
        }
    }

    /// The rest of the line as it is written.
    fn message(&mut self) -> String {
        let (file, cx) = self.file();
        String::from_utf8_lossy(file.lexer.skip_line(cx).trim_ascii()).into_owned()
    }

    pub(super) fn end_of_line(&mut self, directive: &str) {
        if let Some(extra) = self.rest_of_line().first() {
            self.cx.warning(
                Warning::ExtraTokens,
                extra.loc,
                format!("extra tokens at end of #{directive} directive"),
            );
        }
    }

    fn macro_name(&mut self) -> Result<Token> {
        let name = self.line_token();
        match name.kind {
            Kind::Identifier if name.sym != sym::DEFINED => Ok(name),
            Kind::Identifier => Err(self
                .cx
                .error(name.loc, "'defined' cannot be used as a macro name")),
            _ => Err(self.cx.error(name.loc, "macro name must be an identifier")),
        }
    }

    fn define(&mut self) -> Result<()> {
        let name = self.macro_name()?;
        let mut definition = Macro {
            parameters: None,
            variadic: false,
            body: Vec::new(),
            body_without_rest: None,
        };
        let mut token = self.line_token();
        if token.sym == sym::LPAREN && !token.has(Token::AFTER_SPACE) {
            let (names, variadic) = self.parameters()?;
            definition.parameters = Some(names);
            definition.variadic = variadic;
            token = self.line_token();
        }
        token.flags = 0;
        let parameter = |token: Token| {
            let names = definition.parameters.as_deref().unwrap_or_default();
            names
                .iter()
                .position(|&name| name == token.sym)
                .map(|index| index as u8)
        };
        let mut body: Vec<Token> = Vec::new();
        while token.kind != Kind::End {
            if token.sym == sym::PASTE {
                let misplaced = "'##' cannot appear at the start of a macro's body";
                body.last_mut()
                    .ok_or_else(|| self.cx.error(token.loc, misplaced))?
                    .flags |= Token::PASTES;
            } else if token.sym == sym::HASH && definition.parameters.is_some() {
                let index = parameter(self.line_token());
                let index = index.ok_or_else(|| {
                    self.cx
                        .error(token.loc, "'#' is not followed by a macro parameter")
                })?;
                body.push(Token {
                    kind: Kind::Stringify(index),
                    ..token
                });
            } else {
                body.push(Token {
                    kind: parameter(token).map_or(token.kind, Kind::Parameter),
                    ..token
                });
            }
            token = self.line_token();
        }
        if let Some(last) = body.last().filter(|last| last.has(Token::PASTES)) {
            return Err(self
                .cx
                .error(last.loc, "'##' cannot appear at the end of a macro's body"));
        }
        if definition.variadic && body.iter().any(|token| token.sym == sym::VA_OPT) {
            definition.body_without_rest = Some(self.resolve_optional(&body, false)?);
            body = self.resolve_optional(&body, true)?;
        }
        definition.body = body;
        match self.definition(name.sym) {
            Definition::None => {}
            Definition::Macro {
                definition: old, ..
            } if same(old, &definition) => {}
            _ => self.cx.warning(
                Warning::MacroRedefined,
                name.loc,
                format!("'{}' macro redefined", self.cx.name(name.sym)),
            ),
        }
        self.set_definition(
            name.sym,
            Definition::Macro {
                definition: Rc::new(definition),
                disabled: false,
            },
        );
        Ok(())
    }

    /// `body` with the contents of each `__VA_OPT__(...)`, or without them.
    fn resolve_optional(&mut self, body: &[Token], keeps: bool) -> Result<Vec<Token>> {
        let mut resolved: Vec<Token> = Vec::new();
        let mut rest = body;
        while let Some(&token) = rest.split_off_first() {
            if token.sym != sym::VA_OPT {
                resolved.push(token);
                continue;
            }
            let Some(close) = closing_parenthesis(rest) else {
                return Err(self
                    .cx
                    .error(token.loc, "__VA_OPT__ needs its tokens in parentheses"));
            };
            let pastes = rest[close].flags & Token::PASTES;
            let kept = if keeps { &rest[1..close] } else { &[] };
            resolved.extend(kept);
            // A `##` after the parentheses joins their last token. With none, it needs a `##` before them too.
            match resolved.last_mut() {
                Some(last) if !kept.is_empty() => last.flags |= pastes,
                Some(last) if pastes == 0 => last.flags &= !Token::PASTES,
                _ => {}
            }
            rest = &rest[close + 1..];
        }
        Ok(resolved)
    }

    /// The names up to the closing parenthesis, and whether the last takes all further arguments.
    fn parameters(&mut self) -> Result<(Vec<Symbol>, bool)> {
        let mut names = Vec::new();
        loop {
            let name = self.line_token();
            let mut variadic = name.sym == sym::ELLIPSIS;
            if name.sym == sym::RPAREN && names.is_empty() {
                return Ok((names, false));
            } else if name.kind != Kind::Identifier && !variadic {
                return Err(self.cx.error(name.loc, "expected a macro parameter name"));
            } else if names.contains(&name.sym) {
                return Err(self.cx.error(name.loc, "duplicate macro parameter name"));
            } else if names.len() > usize::from(u8::MAX) {
                return Err(self
                    .cx
                    .error(name.loc, "a macro can have at most 256 parameters"));
            }
            names.push(if variadic { sym::VA_ARGS } else { name.sym });
            let mut next = self.line_token();
            if next.sym == sym::ELLIPSIS && !variadic {
                variadic = true;
                next = self.line_token();
            }
            match next.sym {
                sym::RPAREN => return Ok((names, variadic)),
                sym::COMMA if !variadic => {}
                _ => {
                    return Err(self
                        .cx
                        .error(next.loc, "expected ')' in macro parameter list"));
                }
            }
        }
    }

    /// Whether the condition of an `#if`, an `#elif` or one of their kin holds.
    fn test(&mut self, directive: Token) -> bool {
        let wanted = match self.cx.symbols.bytes(directive.sym) {
            b"ifdef" | b"elifdef" => true,
            b"ifndef" | b"elifndef" => false,
            _ => {
                let tokens = self.rest_of_line();
                return self
                    .condition(&tokens, directive.loc)
                    .is_ok_and(|value| value != 0);
            }
        };
        self.macro_name().is_ok_and(|name| {
            self.end_of_line(&self.cx.name(directive.sym));
            self.is_defined(name.sym) == wanted
        })
    }

    /// Notes an `#elif` or `#else`. True for `#else`.
    fn next_group(&mut self, directive: Token) -> Result<bool> {
        let is_else = directive.sym == sym::ELSE;
        let name = self.cx.name(directive.sym);
        let (file, cx) = self.file();
        match file.groups.last_mut() {
            None => return Err(cx.error(directive.loc, format!("#{name} without #if"))),
            Some(Group { has_else: true, .. }) => {
                return Err(cx.error(directive.loc, format!("#{name} after #else")));
            }
            Some(group) => group.has_else = is_else,
        }
        if is_else {
            self.end_of_line(&name);
        }
        Ok(is_else)
    }

    /// Skips to the group that is chosen, or past `#endif` if one has been `taken` or none is.
    fn skip_groups(&mut self, taken: bool) {
        let mut depth = 0usize;
        loop {
            let (file, cx) = self.file();
            if !file.lexer.skip_to_directive(cx) {
                return;
            }
            let name = self.line_token();
            match self.cx.symbols.bytes(name.sym) {
                b"if" | b"ifdef" | b"ifndef" => depth += 1,
                b"endif" if depth > 0 => depth -= 1,
                b"endif" => {
                    self.current_file().groups.pop();
                    return self.end_of_line("endif");
                }
                b"elif" | b"elifdef" | b"elifndef" | b"else" if depth == 0 => {
                    match self.next_group(name) {
                        Ok(is_else) if !taken && (is_else || self.test(name)) => return,
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }

    /// `#line 1 "name"`, or the `# 1 "name" flags` that preprocessors write.
    fn line(&mut self, number: Option<Token>, loc: Loc) -> Result<()> {
        let tokens: Vec<Token> = number.into_iter().chain(self.rest_of_line()).collect();
        let tokens = self.expand_all(&tokens, loc);
        let line = tokens
            .first()
            .and_then(|token| self.cx.symbols.text(token.sym).parse().ok());
        let line = line.ok_or_else(|| self.cx.error(loc, "#line needs a line number"))?;
        let name = match tokens.get(1) {
            Some(&token) if token.kind == Kind::String => {
                Some(String::from_utf8_lossy(&literal::string(self.cx, token)?).into())
            }
            Some(token) => return Err(self.cx.error(token.loc, "invalid file name for #line")),
            None => None,
        };
        let end = self.current_file().lexer.loc();
        self.cx.sources.renumber(end, line, name);
        Ok(())
    }
}

/// The index of the parenthesis that closes the one at the start of `tokens`.
fn closing_parenthesis(tokens: &[Token]) -> Option<usize> {
    tokens.first().filter(|first| first.sym == sym::LPAREN)?;
    let mut depth = 0usize;
    tokens.iter().position(|token| {
        match token.sym {
            sym::LPAREN => depth += 1,
            sym::RPAREN => depth -= 1,
            _ => {}
        }
        depth == 0
    })
}

fn same(a: &Macro, b: &Macro) -> bool {
    let shape = |token: &Token| (token.kind, token.sym, token.flags);
    a.parameters == b.parameters
        && a.variadic == b.variadic
        && a.body.iter().map(shape).eq(b.body.iter().map(shape))
}
