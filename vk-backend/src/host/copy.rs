//! Copies of rectangles within host memory.

use super::memory::{HostMemory, Span};
use super::rect::{self, Extent, Layout};
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use std::sync::OnceLock;

/// A copy of up to this many bytes takes some tens of microseconds, and may be made under a lock.
pub(crate) const QUICK_BYTES: u64 = 256 << 10;
/// One thread moves 5 to 9 GB/s; this many keep up with a PCIe 5 link.
const MAX_COPY_THREADS: usize = 8;
/// Less than this is not worth waking a thread for.
const BYTES_FOR_A_THREAD: u64 = 256 << 10;
const PAGE_BYTES: u64 = 4096;

/// A rectangle in host memory.
#[derive(Clone, Copy)]
pub(crate) struct HostRect {
    pub span: Span,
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
    pub fn bounds(self, extent: Extent) -> Span {
        self.span.part(self.layout.offset, self.layout.span(extent))
    }
}

impl HostMemory {
    /// Panics unless `target` is as long.
    pub fn copy_to(&self, target: &Self) {
        let whole = |memory: &Self| HostRect {
            span: memory.span(),
            layout: Layout::default(),
        };
        // SAFETY: both are valid while they are borrowed.
        unsafe { copy(whole(self), whole(target), [self.len(), 1, 1]) };
    }
}

/// Copies a rectangle, on several threads if it is large.
///
/// # Safety
/// The memory of both spans must be valid, and that of `target` writable.
pub(crate) unsafe fn copy(source: HostRect, target: HostRect, extent: Extent) {
    let copy_piece = move |at: Extent, piece: Extent| {
        // SAFETY: the caller's promise.
        unsafe { copy_here(source.shifted(at), target.shifted(at), piece) }
    };
    let bytes = rect::volume(extent);
    let parallel =
        bytes >= 4 * BYTES_FOR_A_THREAD && !source.bounds(extent).overlaps(target.bounds(extent));
    let Some(pool) = parallel.then(copy_threads).flatten() else {
        return copy_piece([0; 3], extent);
    };
    let share = bytes
        .div_ceil(pool.current_num_threads() as u64 + 1)
        .max(BYTES_FOR_A_THREAD)
        .next_multiple_of(PAGE_BYTES);
    pool.in_place_scope(|scope| {
        let mut pieces = rect::pieces(extent, share);
        let own = pieces.next();
        for (at, piece) in pieces {
            scope.spawn(move |_| copy_piece(at, piece));
        }
        if let Some((at, piece)) = own {
            copy_piece(at, piece);
        }
    });
}

/// The threads that help the calling one. `None` on a single core.
fn copy_threads() -> Option<&'static ThreadPool> {
    static POOL: OnceLock<Option<ThreadPool>> = OnceLock::new();
    let start = || {
        let cores = std::thread::available_parallelism().ok()?.get();
        let others = cores.min(MAX_COPY_THREADS) - 1;
        if others == 0 {
            return None;
        }
        let builder = ThreadPoolBuilder::new()
            .num_threads(others)
            .thread_name(|_| "tuff-copy".into());
        builder.build().ok()
    };
    POOL.get_or_init(start).as_ref()
}

/// # Safety
/// As for [`copy`].
unsafe fn copy_here(source: HostRect, target: HostRect, extent: Extent) {
    let packed = source.layout.is_packed(extent) && target.layout.is_packed(extent);
    let extent = if packed {
        [rect::volume(extent), 1, 1]
    } else {
        extent
    };
    let one_row = [extent[0], 1, 1];
    for row in rect::rows(extent) {
        let from = source.shifted(row).bounds(one_row);
        let to = target.shifted(row).bounds(one_row);
        // SAFETY: `bounds` has checked both rows against their spans, which the caller vouches for.
        unsafe { std::ptr::copy(from.pointer, to.pointer, extent[0] as usize) }
    }
}
