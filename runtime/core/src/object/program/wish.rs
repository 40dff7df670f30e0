//! Counts the launches of a [stand-in](super::stand_in), to tell when their sizes have proved steady.

use super::pipelines::Specialization;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};
use tuff_abi::{Shader, Variant};

/// Sizes are steady after this many small launches.
const STEADY_LAUNCHES: u64 = 8;
/// A launch counts once more for each so many work-items. If it has that many, and is its kernel's first, it
/// would rather wait a moment than take a stand-in.
pub(super) const LARGE_ITEMS: u64 = 1 << 18;
/// Sizes of a shader with more words must also have been in use for about as long as a driver needs to compile those.
/// A short process then does not end up waiting for a pipeline that it never uses.
pub(super) const QUICK_WORDS: usize = 20_000;
const TIME_A_WORD: Duration = Duration::from_micros(10);

/// A pipeline that launches do without so far.
pub(super) struct Wish {
    pub kernel: usize,
    pub variant: Variant,
    pub constants: Specialization,
    launches: AtomicU64,
    since: Instant,
    /// The pipeline has been asked for.
    is_granted: AtomicBool,
    /// The pipeline is there, or has failed.
    is_settled: AtomicBool,
}

impl Wish {
    pub fn new(kernel: usize, variant: Variant, constants: Specialization) -> Self {
        Wish {
            kernel,
            variant,
            constants,
            launches: 0.into(),
            since: Instant::now(),
            is_granted: false.into(),
            is_settled: false.into(),
        }
    }

    pub fn is_settled(&self) -> bool {
        self.is_settled.load(Relaxed)
    }

    pub fn settle(&self) {
        self.is_settled.store(true, Relaxed);
    }

    /// Counts a launch of the stand-in. It is true for one launch alone, whose caller must have the pipeline made.
    pub fn count(&self, shader: &Shader, items: u64) -> bool {
        let has_loops = shader.instructions.is_none();
        let weight = 1 + u64::from(has_loops) + items / LARGE_ITEMS;
        if self.launches.fetch_add(weight, Relaxed) + weight < STEADY_LAUNCHES
            || self.is_granted.load(Relaxed)
        {
            return false;
        }
        let excess = shader.spirv.len().saturating_sub(QUICK_WORDS) as u32;
        self.since.elapsed() >= TIME_A_WORD * excess && !self.is_granted.swap(true, Relaxed)
    }
}
