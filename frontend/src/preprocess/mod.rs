//! The C99 preprocessor, with the GNU extensions that real kernels use.

mod condition;
mod directive;
mod expand;
mod include;
mod pragma;
mod predefined;
mod query;

pub use pragma::Pragma;

use crate::Options;
use crate::diagnostics::{Context, Result};
use crate::language::Language;
use crate::lexer::{Kind, Lexer, Token};
use crate::limits;
use crate::source::{Loc, Text};
use crate::symbol::sym;
use expand::Definition;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::PathBuf;
use std::rc::Rc;

/// A preprocessed translation unit.
#[derive(Default)]
pub struct Stream {
    /// Ends with [`Kind::End`].
    pub tokens: Vec<Token>,
    /// Each with the index of the token that it precedes.
    pub pragmas: Vec<(usize, Pragma)>,
    /// The files read from disk.
    pub included: Vec<PathBuf>,
}

struct OpenFile {
    lexer: Lexer,
    path: PathBuf,
    /// The `#if` groups that are open in this file.
    groups: Vec<Group>,
    /// The index of the `-I` folder at which an `#include_next` in this file starts.
    next_folder: usize,
}

struct Group {
    loc: Loc,
    has_else: bool,
}

struct Preprocessor<'a> {
    cx: &'a mut Context,
    language: &'a Language,
    options: &'a Options,
    files: Vec<OpenFile>,
    /// Tokens that come before the rest of the file, the next one last.
    pending: Vec<Token>,
    /// By symbol.
    macros: Vec<Definition>,
    /// What `#pragma push_macro` has saved.
    pushed_macros: Vec<(crate::symbol::Symbol, Definition)>,
    /// The headers read so far.
    texts: FxHashMap<PathBuf, Rc<Text>>,
    /// Files with `#pragma once`.
    once: FxHashSet<PathBuf>,
    /// The values that `#pragma pack(push)` saved, then the current one.
    packing: Vec<Option<u32>>,
    /// `__COUNTER__`.
    counter: u32,
    /// Counted against [`limits::EXPANSION_WORK`].
    work: usize,
    /// How many macro arguments are being expanded, one inside another.
    nesting: u32,
    out: Stream,
}

pub fn run(
    cx: &mut Context,
    language: &Language,
    options: &Options,
    name: &str,
    source: &[u8],
) -> Stream {
    let mut preprocessor = Preprocessor {
        cx,
        language,
        options,
        files: Vec::new(),
        pending: Vec::new(),
        macros: Vec::new(),
        pushed_macros: Vec::new(),
        texts: FxHashMap::default(),
        once: FxHashSet::default(),
        packing: vec![None],
        counter: 0,
        work: 0,
        nesting: 0,
        out: Stream::default(),
    };
    // A failure is in the log, and leaves nothing to read.
    let _ = preprocessor.start(name, source);
    preprocessor.read_all();
    // The parser obeys the same pragmas again, as it comes to them.
    preprocessor.cx.severities = Default::default();
    preprocessor.out
}

impl Preprocessor<'_> {
    fn start(&mut self, name: &str, source: &[u8]) -> Result<()> {
        self.predefine();
        let text = self.load(name, source, Loc::default())?;
        self.open(name.into(), text, Loc::default())
    }

    /// Reads a file of the compiler's own to its end.
    fn read_text(&mut self, name: &str, text: &str) {
        if self
            .open(
                name.into(),
                Rc::new(Text::new(text.as_bytes())),
                Loc::default(),
            )
            .is_ok()
        {
            self.read_all();
            self.out.tokens.pop();
            self.files.clear();
        }
    }

    fn read_all(&mut self) {
        loop {
            let token = self.expanded();
            if token.sym == sym::PRAGMA {
                let _ = self.pragma_operator(token.loc);
                continue;
            }
            if self.out.tokens.len() == limits::TOKENS {
                let message = format!(
                    "the source has more than {} tokens after preprocessing",
                    limits::TOKENS
                );
                self.cx.fatal(token.loc, message);
            }
            self.out.tokens.push(token);
            if token.kind == Kind::End {
                return;
            }
        }
    }

    /// The next token of the open files, after obeying the directives before it.
    fn file_token(&mut self) -> Token {
        while !self.cx.has_stopped() {
            let Some(file) = self.files.last_mut() else {
                break;
            };
            let token = file.lexer.next(self.cx);
            if token.sym == sym::HASH && token.has(Token::LINE_START) {
                self.directive();
            } else if token.kind != Kind::End {
                return token;
            } else {
                for group in file.groups.drain(..) {
                    self.cx
                        .error(group.loc, "unterminated conditional directive");
                }
                if self.files.len() == 1 {
                    return token;
                }
                self.files.pop();
            }
        }
        Token::end(Loc::default())
    }

    fn current_file(&mut self) -> &mut OpenFile {
        self.file().0
    }

    /// The innermost file, and the context that its lexer needs. Only directives call this.
    fn file(&mut self) -> (&mut OpenFile, &mut Context) {
        (
            self.files
                .last_mut()
                .expect("a directive is read from a file"),
            self.cx,
        )
    }

    fn line_token(&mut self) -> Token {
        let (file, cx) = self.file();
        file.lexer.next_in_line(cx)
    }

    fn rest_of_line(&mut self) -> Vec<Token> {
        std::iter::from_fn(|| Some(self.line_token()).filter(|token| token.kind != Kind::End))
            .collect()
    }
}

impl Stream {
    /// Source text that gives these tokens again.
    pub fn to_text(&self, cx: &Context) -> String {
        let mut text = String::new();
        let mut pragmas = self.pragmas.iter().peekable();
        let mut previous: Option<Token> = None;
        for (index, token) in self.tokens.iter().enumerate() {
            while let Some((_, pragma)) = pragmas.next_if(|(before, _)| *before == index) {
                text += &format!(
                    "{}#pragma {pragma}\n",
                    if previous.take().is_some() { "\n" } else { "" }
                );
            }
            if token.kind == Kind::End
                || &**cx.sources.position(token.loc).name == predefined::FILE_NAME
            {
                continue;
            }
            if let Some(previous) = previous {
                let joined = [cx.symbols.bytes(previous.sym), cx.symbols.bytes(token.sym)].concat();
                let merges = crate::lexer::scan(&joined).1 != cx.symbols.bytes(previous.sym).len();
                if token.has(Token::LINE_START) {
                    text.push('\n');
                } else if token.has(Token::AFTER_SPACE) || merges || previous.sym == sym::SLASH {
                    text.push(' ');
                }
            }
            text += &cx.symbols.text(token.sym);
            previous = Some(*token);
        }
        text + if previous.is_some() { "\n" } else { "" }
    }
}
