//! The one buffer of a probe kernel, as `kernels/frame.cl` lays it out.

use super::hard_cases::Format;

/// More than any kernel's body has.
pub const LINES: usize = 128;
pub const ITEMS: usize = 256;

/// An item is the kernel's `words`, a word that is zero, and the result.
const ITEM_BYTES: usize = 64;
const RESULT_OFFSET: usize = 60;

pub struct Memory(pub Vec<u8>);

impl Memory {
    pub fn new(cases: Option<Format>) -> Self {
        let mut bytes = vec![0; 4 * LINES + ITEMS * ITEM_BYTES];
        if let Some(format) = cases {
            for (index, item) in (0..).zip(bytes[4 * LINES..].chunks_mut(ITEM_BYTES)) {
                let case = format.case(index).map(u64::to_le_bytes);
                item[..size_of_val(&case)].copy_from_slice(case.as_flattened());
            }
        }
        Self(bytes)
    }

    fn word(&self, offset: usize) -> u32 {
        u32::from_le_bytes(std::array::from_fn(|byte| self.0[offset + byte]))
    }

    /// Lines count from 1.
    pub fn has_failed(&self, line: usize) -> bool {
        self.word(4 * line) != 0
    }

    /// What each work-item left, or 0 if it never ended.
    pub fn results(&self) -> impl Iterator<Item = u32> {
        (0..ITEMS).map(|item| self.word(4 * LINES + item * ITEM_BYTES + RESULT_OFFSET))
    }
}
