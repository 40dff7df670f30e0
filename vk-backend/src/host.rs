//! Host memory that transfers read and write, and copies within it.

use crate::rect::{self, Extent, Layout};
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::sync::OnceLock;

/// One thread moves 5 to 9 GB/s; this many keep up with a PCIe 5 link.
const MAX_COPY_THREADS: usize = 8;
/// Less than this is not worth waking a thread for.
const BYTES_FOR_A_THREAD: u64 = 256 << 10;

/// A range of host memory that someone else owns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostMemory {
    pointer: *mut u8,
    len: u64,
}

// SAFETY: by the contract of `new`, whoever made the value has left the memory to its users.
unsafe impl Send for HostMemory {}
// SAFETY: as above.
unsafe impl Sync for HostMemory {}

#[expect(clippy::len_without_is_empty, reason = "no transfer is empty")]
impl HostMemory {
    /// # Safety
    /// Until each command that is given this value has ended, the `len` bytes at `pointer` must stay
    /// valid (and writable, if the command writes them), and others must not use them in conflict.
    pub unsafe fn new(pointer: *mut u8, len: u64) -> Self {
        HostMemory { pointer, len }
    }

    pub fn as_ptr(self) -> *mut u8 {
        self.pointer
    }

    pub fn address(self) -> u64 {
        self.pointer as u64
    }

    pub fn len(self) -> u64 {
        self.len
    }

    /// Panics unless the part is inside.
    pub fn part(self, offset: u64, len: u64) -> Self {
        assert!(
            offset <= self.len && len <= self.len - offset,
            "a transfer leaves its host memory"
        );
        HostMemory {
            pointer: self.pointer.wrapping_add(offset as usize),
            len,
        }
    }

    pub fn to_vec(self) -> Vec<u8> {
        // SAFETY: the contract of `new`.
        unsafe { std::slice::from_raw_parts(self.pointer, self.len as usize) }.to_vec()
    }

    /// `target` is as long, and writable.
    pub fn copy_to(self, target: Self) {
        let [source, target] = [self, target].map(|memory| HostRect {
            memory,
            layout: Layout::default(),
        });
        copy(source, target, [self.len, 1, 1]);
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.address() < other.address() + other.len && other.address() < self.address() + self.len
    }
}

/// A rectangle in host memory.
#[derive(Clone, Copy)]
pub(crate) struct HostRect {
    pub memory: HostMemory,
    pub layout: Layout,
}

impl HostRect {
    pub fn shifted(self, by: Extent) -> Self {
        HostRect {
            layout: self.layout.shifted(by),
            ..self
        }
    }

    /// From the rectangle's first byte to its last.
    pub fn bounds(self, extent: Extent) -> HostMemory {
        self.memory
            .part(self.layout.offset, self.layout.span(extent))
    }
}

/// Copies a rectangle, on several threads if it is large.
pub(crate) fn copy(source: HostRect, target: HostRect, extent: Extent) {
    let bytes = rect::volume(extent);
    let parallel =
        bytes >= 4 * BYTES_FOR_A_THREAD && !source.bounds(extent).overlaps(target.bounds(extent));
    let Some(pool) = parallel.then(copy_threads).flatten() else {
        return copy_here(source, target, extent);
    };
    let share = bytes
        .div_ceil(pool.current_num_threads() as u64 + 1)
        .max(BYTES_FOR_A_THREAD)
        .next_multiple_of(4096);
    pool.in_place_scope(|scope| {
        let mut jobs = rect::pieces(extent, share)
            .map(|(at, piece)| move || copy_here(source.shifted(at), target.shifted(at), piece));
        let own = jobs.next();
        jobs.for_each(|job| scope.spawn(move |_| job()));
        own.into_iter().for_each(|job| job());
    });
}

fn copy_threads() -> Option<&'static ThreadPool> {
    static POOL: OnceLock<Option<ThreadPool>> = OnceLock::new();
    let start = || {
        let others = std::thread::available_parallelism()
            .ok()?
            .get()
            .min(MAX_COPY_THREADS)
            - 1;
        let builder = ThreadPoolBuilder::new()
            .num_threads(others)
            .thread_name(|_| "tuff-copy".into());
        (others > 0).then(|| builder.build().ok())?
    };
    POOL.get_or_init(start).as_ref()
}

fn copy_here(source: HostRect, target: HostRect, extent: Extent) {
    let packed = source.layout.is_packed(extent) && target.layout.is_packed(extent);
    let extent = if packed {
        [rect::volume(extent), 1, 1]
    } else {
        extent
    };
    for row in rect::rows(extent) {
        let [from, to] = [source, target].map(|side| side.shifted(row).bounds([extent[0], 1, 1]));
        // SAFETY: `bounds` checked both rows against their memory, which is valid by its contract.
        unsafe { std::ptr::copy(from.pointer, to.pointer, extent[0] as usize) }
    }
}
