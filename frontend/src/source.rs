//! Source files, and positions in them.

use std::cell::OnceCell;
use std::rc::Rc;

/// An offset into all the files read, laid end to end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Loc(pub u32);

/// A file after C's first two phases: `\n` ends every line, and trigraphs and splices are gone.
pub struct Text {
    pub bytes: Vec<u8>,
    /// The offsets at which a backslash and newline were removed.
    splices: Vec<u32>,
    line_starts: OnceCell<Vec<u32>>,
}

impl Text {
    pub fn new(raw: &[u8]) -> Self {
        let raw = raw.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(raw);
        let mut rest = &raw[..raw
            .iter()
            .rposition(|&byte| byte != 0)
            .map_or(0, |last| last + 1)];
        let mut bytes = Vec::with_capacity(rest.len() + 1);
        let mut splices = Vec::new();
        while let Some(at) = rest
            .iter()
            .position(|byte| matches!(byte, b'\\' | b'\r' | b'?'))
        {
            bytes.extend_from_slice(&rest[..at]);
            let (byte, length) = match rest[at..] {
                [b'\r', b'\n', ..] => (b'\n', 2),
                [b'\r', ..] => (b'\n', 1),
                [b'?', b'?', third, ..] => trigraph(third).map_or((b'?', 1), |byte| (byte, 3)),
                _ => (rest[at], 1),
            };
            rest = &rest[at + length..];
            match after_line_end(rest).filter(|_| byte == b'\\') {
                Some(next_line) => {
                    splices.push(bytes.len() as u32);
                    rest = next_line;
                }
                None => bytes.push(byte),
            }
        }
        bytes.extend_from_slice(rest);
        bytes.push(b'\n');
        Self {
            bytes,
            splices,
            line_starts: OnceCell::new(),
        }
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let newlines = self
                .bytes
                .iter()
                .enumerate()
                .filter(|(_, byte)| **byte == b'\n');
            let mut starts: Vec<u32> = newlines.map(|(at, _)| at as u32 + 1).collect();
            starts.pop();
            starts.push(0);
            starts.extend(&self.splices);
            starts.sort_unstable();
            starts
        })
    }

    /// The index of the line, as the file was saved, that holds `offset`.
    fn line_index(&self, offset: u32) -> usize {
        self.line_starts().partition_point(|&start| start <= offset) - 1
    }
}

fn trigraph(third: u8) -> Option<u8> {
    b"=/'()!<>-"
        .iter()
        .position(|&known| known == third)
        .map(|at| b"#\\^[]|{}~"[at])
}

fn after_line_end(text: &[u8]) -> Option<&[u8]> {
    match &text[text.iter().position(|byte| !matches!(byte, b' ' | b'\t'))?..] {
        [b'\r', b'\n', rest @ ..] | [b'\n' | b'\r', rest @ ..] => Some(rest),
        _ => None,
    }
}

struct File {
    name: Rc<str>,
    start: u32,
    text: Rc<Text>,
    /// The `#line` directives, in order.
    marks: Vec<Mark>,
}

struct Mark {
    /// The index of the line that the directive numbers.
    index: usize,
    line: u32,
    name: Rc<str>,
}

pub struct Position<'a> {
    pub name: &'a Rc<str>,
    pub line: u32,
    /// In bytes, from 0.
    pub column: usize,
    pub source_line: &'a [u8],
}

#[derive(Default)]
pub struct Sources {
    files: Vec<File>,
    end: u32,
}

impl Sources {
    pub fn add(&mut self, name: Rc<str>, text: Rc<Text>) -> Loc {
        let start = self.end;
        self.end += text.bytes.len() as u32;
        self.files.push(File {
            name,
            start,
            text,
            marks: Vec::new(),
        });
        Loc(start)
    }

    pub fn total_bytes(&self) -> usize {
        self.end as usize
    }

    fn file_index(&self, loc: Loc) -> usize {
        self.files.partition_point(|file| file.start <= loc.0) - 1
    }

    /// Gives a number, and perhaps a file name, to the line after the one that holds `loc`.
    pub fn renumber(&mut self, loc: Loc, line: u32, name: Option<Rc<str>>) {
        let name = name.unwrap_or_else(|| self.position(loc).name.clone());
        let index = self.file_index(loc);
        let file = &mut self.files[index];
        file.marks.push(Mark {
            index: file.text.line_index(loc.0 - file.start) + 1,
            line,
            name,
        });
    }

    pub fn position(&self, loc: Loc) -> Position<'_> {
        let file = &self.files[self.file_index(loc)];
        let offset = loc.0 - file.start;
        let index = file.text.line_index(offset);
        let starts = file.text.line_starts();
        let end = starts
            .get(index + 1)
            .map_or(file.text.bytes.len(), |&end| end as usize);
        let (name, line) =
            match file.marks[..file.marks.partition_point(|mark| mark.index <= index)].last() {
                Some(mark) => (
                    &mark.name,
                    mark.line.wrapping_add((index - mark.index) as u32),
                ),
                None => (&file.name, index as u32 + 1),
            };
        let source_line = &file.text.bytes[starts[index] as usize..end];
        Position {
            name,
            line,
            column: (offset - starts[index]) as usize,
            source_line,
        }
    }
}
