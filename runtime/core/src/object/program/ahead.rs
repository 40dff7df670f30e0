//! Guesses which shaders and pipelines a program will need, and has [jobs](super::job) compile them.

use super::built::Built;
use super::draft::{LocalMemory, specialization};
use super::job::Job;
use super::pipelines::{Pipelines, Specialization, group_size_of, set_group_size};
use super::stand_in::padded_size;
use crate::settings;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use tuff_abi::{ArgKind, DeviceKind, Shader, Variant};

/// The most guesses that the process makes beyond one for each kernel that it launches.
const MAX_CREDIT: u32 = 32;
/// Of a program that has more kernels, an application is likely to need only some.
const FEW_KERNELS: usize = 12;
/// The end of the process may have to wait for a pipeline. So one for a kernel that may never be launched has at most
/// this many words,
const MAX_GUESSED_WORDS: usize = 50_000;
/// and so has one that only stands in for others.
const MAX_STAND_IN_WORDS: usize = 8_000;

static CREDIT: AtomicU32 = AtomicU32::new(MAX_CREDIT);

fn take_credit() -> bool {
    let one_less = |credit: u32| credit.checked_sub(1);
    CREDIT.fetch_update(Relaxed, Relaxed, one_less).is_ok()
}

/// Lowers the usual variant of a kernel, unless the history tells better or there have been too many guesses.
fn guess_shader(job: &Job, kernel: usize) -> Option<Arc<Shader>> {
    let is_due = job.with(|compiled| {
        let has_history = !compiled.history.earlier().is_empty();
        let mut usage = compiled.usage[kernel].lock();
        usage.is_guessed |= !usage.is_guessed && !has_history && take_credit();
        Some(usage.is_guessed)
    })?;
    is_due.then(|| job.shader(kernel, &Variant::default()))?
}

fn may_guess() -> bool {
    settings::compiles_ahead() && !settings::checks_bounds() && !settings::awaits_cache_folder()
}

impl Built {
    /// Expects unchecked launches of the program's kernels, if those are few.
    pub fn expect_launches(&self) {
        let count = self.executable.kernels().len();
        if count <= FEW_KERNELS && may_guess() {
            for kernel in 0..count {
                Job::start(&self.compiled, move |job| {
                    guess_shader(job, kernel).map(drop)
                });
            }
        }
    }

    /// Expects unchecked launches of one kernel. It gets a pipeline too, if that can be known without a launch.
    pub fn expect_launches_of(&self, kernel: usize) {
        let was_created =
            std::mem::replace(&mut self.compiled.usage[kernel].lock().is_created, true);
        if was_created || !may_guess() {
            return;
        }
        let rules = self.group_rules(kernel);
        let mut args = self.executable.signature(kernel).args.iter();
        let needs_launch = args.any(|arg| matches!(arg.kind, ArgKind::Local | ArgKind::Sampler));
        let local_bytes = self.device().target().hardware.local_memory_bytes;
        // A driver for CPUs compiles a pipeline at its first dispatch, so a stand-in would only add to the wait.
        let may_pad = self.device().caps().kind != DeviceKind::Cpu;
        let bias = self.compiled.device.address_bias();
        Job::start(&self.compiled, move |job| {
            let shader = guess_shader(job, kernel).filter(|_| !needs_launch)?;
            let (size, most_words) = match shader.free_axes {
                Some(axes) if may_pad => (padded_size(axes, rules), MAX_STAND_IN_WORDS),
                _ => (rules.possible_required()?, MAX_GUESSED_WORDS),
            };
            let variant = Variant {
                padded: shader.free_axes.is_some(),
                ..Variant::default()
            };
            let is_usable = shader.spilled_bytes == 0 && shader.local_bytes <= local_bytes;
            if shader.spirv.len() > most_words || !is_usable {
                return None;
            }
            let constants = specialization(size, &LocalMemory::own(&shader), bias);
            job.pipeline(kernel, &variant, &constants, |_, _, _| {})
        });
    }
}

impl Built {
    /// Takes note of the first launch with a pipeline, and of the group size that the application `named`.
    pub(super) fn note_new_pipeline(
        &self,
        pipelines: &Pipelines,
        constants: &Specialization,
        named: Option<[u32; 3]>,
    ) {
        let history = &self.compiled.history;
        history.note(pipelines.kernel, &pipelines.variant, constants, None);
        let mut usage = self.compiled.usage[pipelines.kernel].lock();
        let is_new = usage.group_sizes.insert(group_size_of(constants)) || pipelines.variant.padded;
        usage.newest_size = named;
        let Some((_, first)) = &usage.first else {
            usage.first = Some((pipelines.variant.clone(), constants.clone()));
            let one_more = |credit| (credit < MAX_CREDIT).then_some(credit + 1);
            let _ = CREDIT.fetch_update(Relaxed, Relaxed, one_more);
            return;
        };
        let first_size = group_size_of(first);
        drop(usage);
        if let Some(size) =
            named.filter(|&size| is_new && size != first_size && settings::compiles_ahead())
        {
            for kernel in
                (0..self.executable.kernels().len()).filter(|&kernel| kernel != pipelines.kernel)
            {
                self.follow(kernel, pipelines.kernel, first_size, size);
            }
        }
    }

    /// Kernels that began with one group size tend to change it together, as when an application tunes the size on
    /// one of them. So when a `leader` goes from `old` to `new`, another such kernel gets a pipeline that serves `new`.
    fn follow(&self, kernel: usize, leader: usize, old: [u32; 3], new: [u32; 3]) {
        let signature = self.executable.signature(kernel);
        let rules = self.group_rules(kernel);
        // The sizes of `local` arguments tend to follow the group's, in ways that cannot be foreseen.
        let has_locals = signature.args.iter().any(|arg| arg.kind == ArgKind::Local);
        if has_locals || rules.required.is_some() || new.iter().product::<u32>() > rules.max_total {
            return;
        }
        let usage = self.compiled.usage[kernel].lock();
        let follows = |(variant, constants): &&(Variant, Specialization)| {
            group_size_of(constants) == old && !variant.padded && !usage.group_sizes.contains(&new)
        };
        let Some((mut variant, mut constants)) = usage.first.as_ref().filter(follows).cloned()
        else {
            return;
        };
        drop(usage);
        Job::start(&self.compiled, move |job| {
            variant.coarse = false;
            variant.one_row = !rules.vulkan_allows(new);
            let free_axes = job.shader(kernel, &variant)?.free_axes;
            variant.padded = free_axes.is_some();
            set_group_size(
                &mut constants,
                free_axes.map_or(new, |axes| padded_size(axes, rules)),
            );
            let newest_size =
                job.with(|compiled| Some(compiled.usage[leader].lock().newest_size))?;
            let is_due = (variant.padded || newest_size == Some(new)) && take_credit();
            is_due.then(|| job.pipeline(kernel, &variant, &constants, |_, _, _| {}))?
        });
    }
}
