//! Spares a launch the wait for a pipeline of its own sizes, where one that serves many sizes gives the same results.
//!
//! | A launch with | Runs meanwhile |
//! |---|---|
//! | a new group size, of a kernel that cannot tell | in padded groups of one size |
//! | new sizes of `local` arguments | with more local memory than it needs |
//! | a small range that leaves the group size open, after many sizes | in groups whose sides are powers of two |
//!
//! Sizes that prove steady get their own pipeline in the background.

use super::compiled::Compiled;
use super::draft::{Draft, LocalMemory, Order};
use super::job::Job;
use super::pipelines::{Specialization, group_size_of};
use super::range::{Block, GroupRules};
use super::wish::{LARGE_ITEMS, QUICK_WORDS, Wish};
use crate::error::Result;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use tuff_abi::BUFFER_ALIGNMENT;

/// Past this many for one kernel, the counts start again.
const MAX_WISHES: usize = 256;
/// A kernel gets the best group size for each range until it has had this many,
const MANY_SIZES: usize = 8;
/// and always for a range of this many work-items.
const FILLING_ITEMS: u64 = 1 << 14;
/// The least local memory of a stand-in, if the device has that much.
const ROOMY_BYTES: u64 = 16 << 10;
/// An argument that has grown gets this many times the spare room of one that has not.
const GROWING_SHARES: u64 = 7;

/// Has a wished pipeline made in the background.
pub(super) fn grant(wish: &Arc<Wish>, compiled: &Arc<Compiled>) {
    let wish = wish.clone();
    Job::start(compiled, move |job| {
        let Wish {
            kernel,
            variant,
            constants,
            ..
        } = &*wish;
        let made = job.pipeline(*kernel, variant, constants, |compiled, _, _| {
            compiled.history.note(*kernel, variant, constants, None);
        });
        wish.settle();
        made
    });
}

/// The group of a padded launch, for a kernel that asks for ids along this many axes.
pub(super) fn padded_size(axes: u8, rules: GroupRules) -> [u32; 3] {
    let items = rules.good_size.min(rules.max_total);
    let row = if axes <= 1 { items } else { rules.good_row };
    let x = row.min(items).min(rules.max_sizes[0]);
    [x, (items / x).min(rules.max_sizes[1]), 1]
}

impl Order<'_> {
    /// How the launch is to run, and what it wishes for if that is with a stand-in.
    pub fn choose(&self) -> Result<(Draft, Option<Arc<Wish>>)> {
        let rules = self.built.group_rules(self.kernel);
        let exact = self.draft(self.shape.range.group_size(rules)?)?;
        let pad = |axes| self.padded_draft(&exact, padded_size(axes, rules));
        let padded = exact.shader.free_axes.and_then(pad);
        if let Some(padded) = &padded
            && self.is_better_padded(&exact, padded, rules)
            && self.can_run(padded)
        {
            return Ok((padded.clone(), None));
        }
        let constants = self.constants(&exact, &exact.blocks[0]);
        if self.shape.is_recorded || exact.blocks.len() > 1 || self.is_at_hand(&exact, &constants) {
            return Ok((exact, None));
        }

        let stand_in = match padded {
            Some(padded) => Some(padded).filter(|padded| self.may_pad(&exact, padded)),
            None => self.with_more_room(&exact),
        };
        // Many ranges share a group size that none of them is steady with.
        let (stand_in, range) = match stand_in {
            Some(stand_in) => (stand_in, None),
            None => match self.plainer_size(&exact, rules) {
                Some(size) => (self.draft(size)?, Some(self.shape.range.global)),
                None => return Ok((exact, None)),
            },
        };
        let wish = self.wish(&exact, constants, range);
        Ok(if wish.is_settled() {
            (exact, None)
        } else {
            (stand_in, Some(wish))
        })
    }

    /// Whether padding saves the dispatches of partial groups, or fills sub-groups better than any divisor does.
    fn is_better_padded(&self, exact: &Draft, padded: &Draft, rules: GroupRules) -> bool {
        let lanes = |draft: &Draft| -> u64 {
            let of_block = |block: &Block| {
                let items: u32 = block.group_size.iter().product();
                let lanes = u64::from(items.next_multiple_of(rules.subgroup.max(1)));
                block.count.into_iter().fold(lanes, u64::saturating_mul)
            };
            draft
                .blocks
                .iter()
                .map(of_block)
                .fold(0, u64::saturating_add)
        };
        let exact_lanes = lanes(exact);
        let padded_lanes = lanes(padded);
        if exact.blocks.len() > 1 {
            padded_lanes
                <= exact_lanes
                    .saturating_add(exact_lanes / 4)
                    .max(FILLING_ITEMS)
        } else {
            self.shape.range.local.is_none() && padded_lanes < exact_lanes / 4 * 3
        }
    }

    fn can_run(&self, padded: &Draft) -> bool {
        let shader = self.built.shader(self.kernel, &padded.variant);
        shader.is_ok_and(|shader| shader.free_axes.is_some())
    }

    /// Whether its pipeline is there, is needed in any case, or is likely to be in the cache.
    fn is_at_hand(&self, draft: &Draft, constants: &[u32]) -> bool {
        let compiled = &self.built.compiled;
        let pipelines = compiled.known_pipelines(self.kernel, &draft.variant);
        let instance = pipelines.and_then(|pipelines| pipelines.find(constants));
        instance.is_some_and(|instance| instance.is_ready() || instance.is_launched.load(Relaxed))
            || (compiled
                .history
                .find(self.kernel, &draft.variant, constants))
            .is_some()
    }

    /// A kernel's first size waits for its own pipeline, unless the padded one is there. But a single group is likely
    /// to be a self-test with other sizes to follow, and a large shader should not be waited for twice.
    fn may_pad(&self, exact: &Draft, padded: &Draft) -> bool {
        let usage = self.built.compiled.usage[self.kernel].lock();
        let has_had_others = (usage.group_sizes.iter()).any(|&size| size != exact.group_size);
        drop(usage);
        let is_slow_to_compile = exact.shader.spirv.len() > QUICK_WORDS;
        let is_self_test = is_slow_to_compile && exact.blocks[0].count == [1; 3];
        let would_do = is_slow_to_compile || self.shape.range.items() < LARGE_ITEMS;
        let is_there = || self.is_at_hand(padded, &self.constants(padded, &padded.blocks[0]));
        (has_had_others || is_self_test || (would_do && is_there())) && self.can_run(padded)
    }

    /// `None` unless the kernel has had this group size with other sizes of `local` arguments.
    fn with_more_room(&self, exact: &Draft) -> Option<Draft> {
        let sizes = &self.specifics.locals;
        let compiled = &self.built.compiled;
        let others = compiled.known_pipelines(self.kernel, &exact.variant)?.all();
        let layouts: Vec<_> = (others.iter())
            .filter(|other| group_size_of(&other.constants) == exact.group_size)
            .map(|other| LocalMemory::of_pipeline(&other.constants))
            .collect();
        let newest = layouts.last().filter(|_| !sizes.is_empty())?;
        let suffices = |layout: &&LocalMemory| layout.has_room(sizes).all(|fits| fits);
        let locals = match layouts
            .iter()
            .filter(suffices)
            .min_by_key(|layout| layout.bytes)
        {
            Some(layout) => layout.clone(),
            None => self.roomy_layout(exact, newest),
        };
        Some(Draft {
            locals,
            ..exact.clone()
        })
    }

    /// Most of the spare room goes to the arguments that do not fit the `outgrown` layout.
    fn roomy_layout(&self, exact: &Draft, outgrown: &LocalMemory) -> LocalMemory {
        let sizes = &self.specifics.locals;
        let available = self.built.device().target().hardware.local_memory_bytes;
        let total = (4 * exact.locals.bytes)
            .max(ROOMY_BYTES)
            .min(available.into());
        let shares =
            || (outgrown.has_room(sizes)).map(|fits| if fits { 1 } else { GROWING_SHARES });
        // Growing by whole steps of the alignment adds no gaps.
        let step = u64::from(BUFFER_ALIGNMENT);
        let spare_steps = (total - exact.locals.bytes) / step;
        let all_shares: u64 = shares().sum();
        let grow = |(size, own): (&Option<u64>, u64)| {
            size.map(|size| size + spare_steps * own / all_shares * step)
        };
        let grown: Vec<_> = sizes.iter().zip(shares()).map(grow).collect();
        LocalMemory::new(&exact.shader, &grown)
    }

    /// A divisor of the best group size, if the choice is Tuff's and the kernel has had many.
    fn plainer_size(&self, exact: &Draft, rules: GroupRules) -> Option<[u32; 3]> {
        let range = self.shape.range;
        let usage = self.built.compiled.usage[self.kernel].lock();
        let size = exact.group_size.map(|side| 1 << side.trailing_zeros());
        let is_due = range.local.is_none()
            && rules.required.is_none()
            && range.items() < FILLING_ITEMS
            && usage.group_sizes.len() >= MANY_SIZES
            && !usage.group_sizes.contains(&exact.group_size)
            && size != exact.group_size;
        is_due.then_some(size)
    }

    fn wish(&self, exact: &Draft, constants: Specialization, range: Option<[u64; 3]>) -> Arc<Wish> {
        let key = FxBuildHasher.hash_one((&exact.variant, &constants, range));
        let wishes = &mut self.built.compiled.usage[self.kernel].lock().wishes;
        if wishes.len() >= MAX_WISHES {
            wishes.clear();
        }
        let new = || Wish::new(self.kernel, exact.variant.clone(), constants);
        wishes.entry(key).or_insert_with(|| new().into()).clone()
    }
}
