//! Finding and opening included files.

use super::{OpenFile, Preprocessor};
use crate::diagnostics::Result;
use crate::lexer::{Kind, Lexer, Token};
use crate::limits;
use crate::source::{Loc, Text};
use crate::symbol::sym;
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

/// Where a header was found.
pub enum Header<'a> {
    Embedded(&'a str, &'a [u8]),
    File {
        path: PathBuf,
        /// The index of the `-I` folder after the one that holds it, or 0.
        next_folder: usize,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Search {
    All,
    /// `#import`: as `All`, but a file is imported only once.
    Once,
    /// `#include_next`: only the `-I` folders after that of the including file.
    Next,
}

impl<'a> Preprocessor<'a> {
    pub(super) fn include(&mut self, search: Search, loc: Loc) -> Result<()> {
        let (file, cx) = self.file();
        let (name, quoted) = match file.lexer.header_name(cx) {
            Some(written) => written,
            None => {
                let tokens = self.rest_of_line();
                let tokens = self.expand_all(&tokens, loc);
                self.computed_header_name(&tokens, loc)?
            }
        };
        self.end_of_line("include");
        let name = String::from_utf8_lossy(&name);
        let header = self
            .find(&name, quoted, search)
            .ok_or_else(|| self.cx.fatal(loc, format!("'{name}' file not found")))?;
        let (path, next_folder) = match &header {
            Header::Embedded(name, _) => (PathBuf::from(name), 0),
            Header::File { path, next_folder } => (path.clone(), *next_folder),
        };
        if !self.once.is_empty() && self.once.contains(&identity(&path)) {
            return Ok(());
        }
        if search == Search::Once {
            self.once.insert(identity(&path));
        }
        let text = match (self.texts.get(&path), header) {
            (Some(text), _) => text.clone(),
            (None, Header::Embedded(_, bytes)) => self.load(&name, bytes, loc)?,
            (None, Header::File { .. }) => {
                let bytes = read(&path).map_err(|error| {
                    self.cx.fatal(loc, format!("cannot read '{name}': {error}"))
                })?;
                self.out.included.push(path.clone());
                self.load(&name, &bytes, loc)?
            }
        };
        self.texts.insert(path.clone(), text.clone());
        self.open(path, text, loc)?;
        self.current_file().next_folder = next_folder;
        Ok(())
    }

    pub(super) fn computed_header_name(
        &mut self,
        tokens: &[Token],
        loc: Loc,
    ) -> Result<(Vec<u8>, bool)> {
        let spelling = |token: &Token| self.cx.symbols.bytes(token.sym);
        match tokens {
            [string] if string.kind == Kind::String => Ok((
                spelling(string)[1..spelling(string).len() - 1].to_vec(),
                true,
            )),
            [open, parts @ .., close] if open.sym == sym::LT && close.sym == sym::GT => {
                let space = |token: &Token| {
                    if token.has(Token::AFTER_SPACE) {
                        &b" "[..]
                    } else {
                        b""
                    }
                };
                let name: Vec<u8> = parts
                    .iter()
                    .flat_map(|part| [space(part), spelling(part)].concat())
                    .collect();
                Ok((name.trim_ascii().to_vec(), false))
            }
            _ => Err(self.cx.error(loc, "expected \"FILENAME\" or <FILENAME>")),
        }
    }

    /// Looks among the embedded headers, then beside the including file, in the `-I` folders and
    /// in the working folder.
    pub(super) fn find(&mut self, name: &str, quoted: bool, search: Search) -> Option<Header<'a>> {
        let options = self.options;
        let file_at = |path: PathBuf, next_folder| {
            path.is_file().then_some(Header::File { path, next_folder })
        };
        let listed_from = |first: usize| {
            let mut folders = options.include_dirs.iter().enumerate().skip(first);
            folders.find_map(|(index, folder)| file_at(folder.join(name), index + 1))
        };
        let including = self.current_file();
        if search == Search::Next {
            return listed_from(including.next_folder);
        }
        let beside = including
            .path
            .parent()
            .filter(|_| quoted)
            .map(|folder| folder.join(name));
        let embedded = |path: &Path| {
            options
                .headers
                .iter()
                .find(|(known, _)| tidy(known.as_ref()) == tidy(path))
        };
        if let Some((name, bytes)) = beside
            .as_deref()
            .and_then(embedded)
            .or_else(|| embedded(name.as_ref()))
        {
            return Some(Header::Embedded(name, bytes));
        }
        // A source that came as a string is in no folder, so the `-I` folders come before the working one.
        let beside = beside.filter(|path| path != Path::new(name));
        beside
            .and_then(|path| file_at(path, including.next_folder))
            .or_else(|| listed_from(0))
            .or_else(|| file_at(name.into(), 0))
    }

    pub(super) fn load(&mut self, name: &str, bytes: &[u8], loc: Loc) -> Result<Rc<Text>> {
        if matches!(
            bytes,
            [0xFF, 0xFE, ..]
                | [0xFE, 0xFF, ..]
                | [1..=255, 0, 1..=255, 0, ..]
                | [0, 1..=255, 0, 1..=255, ..]
        ) {
            return Err(self
                .cx
                .fatal(loc, format!("'{name}' is in UTF-16; save it as UTF-8")));
        }
        self.check_size(bytes.len(), loc)?;
        Ok(Rc::new(Text::new(bytes)))
    }

    pub(super) fn open(&mut self, path: PathBuf, text: Rc<Text>, loc: Loc) -> Result<()> {
        if self.files.len() > limits::INCLUDE_DEPTH {
            return Err(self.cx.fatal(
                loc,
                format!(
                    "#include is nested more than {} deep",
                    limits::INCLUDE_DEPTH
                ),
            ));
        }
        self.check_size(text.bytes.len(), loc)?;
        let start = self
            .cx
            .sources
            .add(path.to_string_lossy().into(), text.clone());
        self.files.push(OpenFile {
            lexer: Lexer::new(text, start),
            path,
            groups: Vec::new(),
            next_folder: 0,
        });
        Ok(())
    }

    pub(super) fn check_size(&mut self, more: usize, loc: Loc) -> Result<()> {
        if self.cx.sources.total_bytes() + more > limits::SOURCE_BYTES {
            return Err(self.cx.fatal(
                loc,
                format!(
                    "the source is larger than {} MiB",
                    limits::SOURCE_BYTES >> 20
                ),
            ));
        }
        Ok(())
    }
}

fn read(path: &Path) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?
        .take(limits::SOURCE_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The same for every path to one file.
pub fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| tidy(path))
}

/// Resolves `.` and `..` without asking the file system.
fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidied.file_name().is_some() => drop(tidied.pop()),
            _ => tidied.push(component),
        }
    }
    tidied
}
