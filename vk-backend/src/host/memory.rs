//! Ranges of host memory that transfers read and write.

use super::pages::Pages;
use std::sync::Arc;

/// A range that does not keep its memory alive. Whatever stores one also holds the memory's owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Span {
    pub pointer: *mut u8,
    pub len: u64,
}

// SAFETY: a span is only an address and a length. Those who follow it say why they may.
unsafe impl Send for Span {}
// SAFETY: as above.
unsafe impl Sync for Span {}

impl Span {
    /// The first `len` bytes.
    pub fn of(pages: &Pages, len: u64) -> Self {
        let pointer = pages.pointer();
        Span { pointer, len }
    }

    pub fn address(self) -> u64 {
        self.pointer as u64
    }

    /// Panics unless the part is inside.
    pub fn part(self, offset: u64, len: u64) -> Self {
        assert!(
            offset <= self.len && len <= self.len - offset,
            "a transfer leaves its host memory"
        );
        Span {
            pointer: self.pointer.wrapping_add(offset as usize),
            len,
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.address() < other.address() + other.len && other.address() < self.address() + self.len
    }
}

/// A range of host memory, which is valid for as long as this value is in use.
///
/// If the memory is a buffer's, the value keeps that buffer alive. A device or the application may write
/// the memory at any time, so it is only ever copied, and never lent as a slice.
#[derive(Clone)]
pub struct HostMemory {
    span: Span,
    owner: Option<Arc<dyn Send + Sync>>,
}

#[expect(clippy::len_without_is_empty, reason = "no transfer is empty")]
impl HostMemory {
    /// Memory that the caller owns.
    ///
    /// # Safety
    /// Until each command that is given this value has ended, the `len` bytes at `pointer` must stay
    /// valid (and writable, if the command writes them), and others must not use them in conflict.
    pub unsafe fn new(pointer: *mut u8, len: u64) -> Self {
        HostMemory {
            span: Span { pointer, len },
            owner: None,
        }
    }

    /// Memory on the heap that starts out as `bytes`.
    pub fn from_vec(mut bytes: Vec<u8>) -> Self {
        let span = Span {
            pointer: bytes.as_mut_ptr(),
            len: bytes.len() as u64,
        };
        Self::owned_by(span, Arc::new(bytes))
    }

    /// Whole pages, which take memory only once they are used. `None` if the system refuses so many.
    pub fn zeroed(len: u64) -> Option<Self> {
        let pages = Pages::anywhere(len)?;
        Some(Self::owned_by(Span::of(&pages, len), Arc::new(pages)))
    }

    /// `span` stays valid while `owner` lives.
    pub(crate) fn owned_by(span: Span, owner: Arc<dyn Send + Sync>) -> Self {
        HostMemory {
            span,
            owner: Some(owner),
        }
    }

    pub(crate) fn span(&self) -> Span {
        self.span
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.span.pointer
    }

    pub fn address(&self) -> u64 {
        self.span.address()
    }

    pub fn len(&self) -> u64 {
        self.span.len
    }

    /// Panics unless the part is inside.
    pub fn part(&self, offset: u64, len: u64) -> Self {
        HostMemory {
            span: self.span.part(offset, len),
            owner: self.owner.clone(),
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.span.overlaps(other.span)
    }

    /// Fills `bytes` from `offset` on. Panics unless those are inside.
    pub fn read_at(&self, offset: u64, bytes: &mut [u8]) {
        let source = self.span.part(offset, bytes.len() as u64);
        // SAFETY: `part` has checked the range, and the memory is valid.
        unsafe { source.pointer.copy_to(bytes.as_mut_ptr(), bytes.len()) }
    }

    /// Writes `bytes` at `offset`. Panics unless those are inside.
    pub fn write_at(&self, offset: u64, bytes: &[u8]) {
        let target = self.span.part(offset, bytes.len() as u64);
        // SAFETY: `part` has checked the range, and the memory is valid.
        unsafe { target.pointer.copy_from(bytes.as_ptr(), bytes.len()) }
    }

    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.len() as usize];
        self.read_at(0, &mut bytes);
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::HostMemory;

    #[test]
    fn a_part_keeps_its_memory_alive() {
        let part = HostMemory::from_vec(vec![1, 2, 3, 4]).part(1, 2);
        part.write_at(1, &[9]);
        assert_eq!(part.to_vec(), [2, 9]);
    }

    #[test]
    #[should_panic(expected = "leaves its host memory")]
    fn an_access_past_the_end_panics() {
        HostMemory::from_vec(vec![0; 4]).write_at(3, &[1, 2]);
    }
}
