//! Bounds-checked access to instructions' words.
//!
//! An operand's index counts the words after the opcode's, as the specification's tables list them. In an
//! instruction that gives a value, 0 is the result's type, 1 its id, and its own operands begin at 2.

use crate::error::{Error, Result, fail};
use spirv::Op;

pub type Id = u32;

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub op: Op,
    /// The words after the first.
    pub words: &'a [u32],
}

impl<'a> Instruction<'a> {
    /// The instruction that begins at word `at`.
    pub fn at(words: &'a [u32], at: usize) -> Result<Self> {
        let (opcode, word_count) = split_first_word(words.get(at).copied().unwrap_or(0));
        let Some(words) = words.get(at + 1..at + word_count) else {
            fail!(
                Invalid,
                "the instruction at word {at} is empty or runs past the end"
            );
        };
        match Op::from_u32(opcode) {
            Some(op) => Ok(Self { op, words }),
            None => fail!(Invalid, "unknown opcode {opcode} at word {at}"),
        }
    }

    pub fn word_count(&self) -> usize {
        self.words.len() + 1
    }

    pub fn word(&self, index: usize) -> Result<u32> {
        self.optional(index)
            .ok_or_else(|| self.malformed("has too few operands"))
    }

    pub fn optional(&self, index: usize) -> Option<u32> {
        self.words.get(index).copied()
    }

    pub fn result_type(&self) -> Result<Id> {
        self.word(0)
    }

    pub fn result_id(&self) -> Result<Id> {
        self.word(1)
    }

    /// The same instruction without the words from `end` on.
    pub fn truncated(&self, end: usize) -> Self {
        let words = &self.words[..end.min(self.words.len())];
        Self { words, ..*self }
    }

    /// The words from `index` on, if any.
    pub fn from(&self, index: usize) -> &'a [u32] {
        self.words.get(index..).unwrap_or(&[])
    }

    pub fn string(&self, index: usize) -> Result<String> {
        self.string_and_end(index).map(|(text, _)| text)
    }

    /// The string at `index`, and the index after it.
    pub fn string_and_end(&self, index: usize) -> Result<(String, usize)> {
        let bytes = self.from(index).iter().flat_map(|word| word.to_le_bytes());
        let text: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
        let end = index + text.len() / 4 + 1;
        if end > self.words.len() {
            return Err(self.malformed("has an unterminated string"));
        }
        Ok((String::from_utf8_lossy(&text).into_owned(), end))
    }

    pub fn malformed(&self, problem: &str) -> Error {
        Error::Invalid(format!("Op{:?} {problem}", self.op))
    }
}

/// The opcode and the word count.
pub fn split_first_word(word: u32) -> (u32, usize) {
    (word & 0xffff, (word >> 16) as usize)
}

/// A literal of one or two words.
pub fn literal(words: &[u32]) -> u64 {
    words
        .iter()
        .take(2)
        .rev()
        .fold(0, |bits, &word| bits << 32 | u64::from(word))
}
