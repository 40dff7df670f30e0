//! The ranges of host memory that are also buffers, and so may be in use by the device.

use crate::host::memory::Span;
use crate::memory::buffer::Buffer;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

/// Below this many entries, those of dead buffers are not worth a sweep.
const LEAST_SWEEP: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// The range is shorter than 2 to this power, and at least half as long. That bounds how far
    /// before an address a range that reaches it can start, even though ranges may overlap.
    size_class: u32,
    start: u64,
    /// Tells apart buffers over the same memory.
    identity: usize,
}

/// A buffer's entry outlives it until a search meets it, or until the table has doubled.
#[derive(Default)]
pub(crate) struct PinnedRanges {
    buffers: BTreeMap<Key, Weak<Buffer>>,
    /// A bit for each size class that has had an entry.
    size_classes: u64,
    sweep_at: usize,
}

impl PinnedRanges {
    pub fn insert(&mut self, buffer: &Arc<Buffer>) {
        let Some(host) = buffer.host else { return };
        let key = Key {
            size_class: u64::BITS - host.len.leading_zeros(),
            start: host.address(),
            identity: Arc::as_ptr(buffer) as usize,
        };
        self.size_classes |= 1 << key.size_class;
        self.buffers.insert(key, Arc::downgrade(buffer));
        if self.buffers.len() >= self.sweep_at {
            self.buffers.retain(|_, buffer| buffer.strong_count() != 0);
            self.sweep_at = LEAST_SWEEP.max(2 * self.buffers.len());
        }
    }

    /// The buffers that share a byte with `memory`.
    pub fn overlapping(&mut self, memory: Span) -> SmallVec<[Arc<Buffer>; 2]> {
        let mut found = SmallVec::new();
        let mut dead = Vec::new();
        let mut classes = self.size_classes;
        while classes != 0 {
            let size_class = classes.trailing_zeros();
            classes &= classes - 1;
            let key = |start| Key {
                size_class,
                start,
                identity: 0,
            };
            let first = key(memory.address().saturating_sub(1 << size_class));
            let end = key(memory.address().saturating_add(memory.len));
            for (key, buffer) in self.buffers.range(first..end) {
                match buffer.upgrade() {
                    Some(buffer) if buffer.host.is_some_and(|host| host.overlaps(memory)) => {
                        found.push(buffer);
                    }
                    Some(_) => {}
                    None => dead.push(*key),
                }
            }
        }
        for key in dead {
            self.buffers.remove(&key);
        }
        found
    }
}
