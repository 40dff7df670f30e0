//! A pipeline's *forms*: the same kernel, compiled with the values of some of its facts known.
//!
//! A form gives the same results to the bit, so launches may change between the two at any time. It is compiled in the
//! background when the [`Watch`] asks for it, stands a [`Trial`], and is then kept or dropped.

use super::arguments::Value;
use super::compiled::Compiled;
use super::history::Verdict;
use super::job::Job;
use super::pipelines::{Instance, Pipelines, Specialization};
use super::timing::{Stopwatch, Trial};
use super::watch::Watch;
use crate::settings;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::sync::{Arc, Weak};
use std::time::Duration;
use tuff_abi::{Fact, Variant};

/// The most that a process compiles for one pipeline, and for one kernel.
const MAX_FORMS: usize = 4;
const MAX_KERNEL_FORMS: usize = 16;
/// Only so many facts are watched, which bounds the cost of a launch.
const MAX_FACTS: usize = 32;
/// A driver may need many seconds for a shader of more words, and the end of the process would wait for that.
const MAX_WORDS: usize = 200_000;
/// A shader of more words must have run longer, by the square of how much larger it is. The time that the largest
/// need then comes near that of compiling them.
const SMALL_SHADER_WORDS: usize = 4000;

pub(super) struct Form {
    pub pipelines: Arc<Pipelines>,
    pub instance: Arc<Instance>,
}

enum Stage {
    /// It is being compiled, could not be, or has been dropped.
    Absent,
    OnTrial(Arc<Form>, Trial),
    Kept(Arc<Form>),
}

struct Slot {
    /// It is `coarse` if the range allows that, whether or not the shader does.
    variant: Variant,
    stage: Stage,
}

struct State {
    /// None is ever removed, so that no form is compiled twice.
    slots: Vec<Slot>,
    /// How many more may be compiled.
    allowance: usize,
    watch: Watch,
}

/// The forms of one pipeline, which is called the *general* one.
pub(super) struct Forms {
    general: Arc<Pipelines>,
    instance: Weak<Instance>,
    constants: Specialization,
    state: Mutex<State>,
}

/// What the choice of a form depends on.
pub(super) struct Launch<'a> {
    pub compiled: &'a Arc<Compiled>,
    pub values: &'a [Value],
    pub group_size: [u32; 3],
    /// Before any coarsening.
    pub group_counts: [u64; 3],
    pub may_coarsen: bool,
    /// It is for a command buffer.
    pub is_recorded: bool,
}

/// The forms of each pipeline of one shader.
#[derive(Default)]
pub(super) struct FormTable(Mutex<Vec<Arc<Forms>>>);

impl FormTable {
    /// `None` if the pipeline is to have none. `hot_time` is the device's, which a setting may replace.
    pub fn of(
        &self,
        compiled: &Compiled,
        general: &Arc<Pipelines>,
        instance: &Arc<Instance>,
        hot_time: Duration,
    ) -> Option<Arc<Forms>> {
        let mut all = self.0.lock();
        all.retain(|forms| forms.instance.strong_count() != 0);
        let is_its = |forms: &&Arc<Forms>| forms.instance.as_ptr() == Arc::as_ptr(instance);
        if let Some(known) = all.iter().find(is_its) {
            return Some(known.clone());
        }
        let hot_time = settings::hot_time(hot_time)?;
        let forms = Arc::new(Forms::new(compiled, general, instance, hot_time)?);
        all.push(forms.clone());
        Some(forms)
    }
}

impl Forms {
    /// With those that the cache has.
    fn new(
        compiled: &Compiled,
        general: &Arc<Pipelines>,
        instance: &Arc<Instance>,
        hot_time: Duration,
    ) -> Option<Self> {
        let constants = &instance.constants;
        let shader = &general.shader;
        if shader.spirv.len() > MAX_WORDS {
            return None;
        }
        let kernel = general.kernel;
        let restore = |(variant, verdict): &(Variant, Verdict)| {
            let load = || {
                let cache = compiled.cache();
                let is_there = compiled
                    .executable
                    .has_shader(kernel, variant, cache.as_deref());
                let pipelines = is_there.then(|| compiled.pipelines(kernel, variant).ok())??;
                let instance = pipelines.instance(constants, cache);
                instance.start();
                Some(Arc::new(Form {
                    pipelines,
                    instance,
                }))
            };
            let stage = match verdict {
                Verdict::Open => Stage::OnTrial(load()?, Trial::default()),
                Verdict::Kept => Stage::Kept(load()?),
                Verdict::Dropped => Stage::Absent,
            };
            let variant = variant.clone();
            Some(Slot { variant, stage })
        };
        let earlier = compiled.history.find(kernel, &general.variant, constants);
        let remembered = earlier.iter().flat_map(|entry| &entry.forms);
        let size = (shader.spirv.len() as f64 / SMALL_SHADER_WORDS as f64).max(1.0);
        let hot_time = (hot_time.as_nanos() as f64 * size * size) as u64;
        Some(Forms {
            general: general.clone(),
            instance: Arc::downgrade(instance),
            constants: constants.clone(),
            state: Mutex::new(State {
                slots: remembered.filter_map(restore).collect(),
                allowance: MAX_FORMS,
                watch: Watch::new(shader.facts.len().min(MAX_FACTS), hot_time),
            }),
        })
    }

    /// The form for a launch, if any, and what is to time it. It never waits for a form.
    pub fn choose(
        self: &Arc<Self>,
        launch: &Launch,
    ) -> (Option<Arc<Form>>, Option<Arc<Stopwatch>>) {
        let state = &mut *self.state.lock();
        let holds = |&(fact, value): &(Fact, u32)| launch.value_of(fact) == value;
        let serves = |slot: &&mut Slot| {
            slot.variant.coarse == launch.may_coarsen && slot.variant.known.iter().all(holds)
        };
        if let Some(slot) = state.slots.iter_mut().find(serves) {
            return self.take_turn(slot, launch);
        }
        if state.allowance == 0 || launch.is_recorded {
            return (None, None);
        }
        let facts = &self.general.shader.facts;
        let watched = facts.iter().take(MAX_FACTS);
        let words: SmallVec<[u32; MAX_FACTS]> =
            watched.map(|&fact| launch.value_of(fact)).collect();
        let stopwatch = state.watch.observe(&words);
        if let Some(steady) = state.watch.steady_facts(state.allowance == 1) {
            let known = steady.into_iter().map(|at| (facts[at], words[at]));
            self.compile(state, launch, known.collect());
        }
        (None, stopwatch)
    }

    #[cold]
    fn compile(self: &Arc<Self>, state: &mut State, launch: &Launch, known: Vec<(Fact, u32)>) {
        let kernel = self.general.kernel;
        {
            let mut usage = launch.compiled.usage[kernel].lock();
            if usage.forms == MAX_KERNEL_FORMS {
                state.allowance = 0;
                return;
            }
            usage.forms += 1;
        }
        state.allowance -= 1;
        let variant = Variant {
            known,
            coarse: launch.may_coarsen,
            ..self.general.variant.clone()
        };
        let place = state.slots.len();
        state.slots.push(Slot {
            variant: variant.clone(),
            stage: Stage::Absent,
        });

        let constants = self.constants.clone();
        let forms = Arc::downgrade(self);
        let local_bytes = self.general.shader.local_bytes;
        Job::start(launch.compiled, move |job| {
            let shader = job.shader(kernel, &variant)?;
            // The form takes over the general plan's memory.
            let fits = shader.local_bytes <= local_bytes && shader.spilled_bytes == 0;
            if !fits || shader.spirv.len() > MAX_WORDS {
                return None;
            }
            let put_on_trial = |compiled: &Compiled, pipelines, instance| {
                if let Some(forms) = forms.upgrade() {
                    forms.note(compiled, &variant, Verdict::Open);
                    let form = Arc::new(Form {
                        pipelines,
                        instance,
                    });
                    forms.state.lock().slots[place].stage = Stage::OnTrial(form, Trial::default());
                }
            };
            job.pipeline(kernel, &variant, &constants, put_on_trial)
        });
    }

    fn take_turn(
        &self,
        slot: &mut Slot,
        launch: &Launch,
    ) -> (Option<Arc<Form>>, Option<Arc<Stopwatch>>) {
        if let Stage::OnTrial(form, trial) = &slot.stage
            && let Some(is_kept) = trial.outcome()
        {
            slot.stage = self.judge(launch.compiled, &slot.variant, form, is_kept);
        }
        match &mut slot.stage {
            Stage::Kept(form) if form.instance.is_ready() => (Some(form.clone()), None),
            Stage::OnTrial(form, trial) if form.instance.is_ready() && !launch.is_recorded => {
                let (is_form_s_turn, stopwatch) = trial.next();
                (is_form_s_turn.then(|| form.clone()), stopwatch)
            }
            _ => (None, None),
        }
    }

    #[cold]
    fn judge(
        &self,
        compiled: &Compiled,
        variant: &Variant,
        form: &Arc<Form>,
        is_kept: bool,
    ) -> Stage {
        let (verdict, word, stage) = if is_kept {
            (Verdict::Kept, "kept", Stage::Kept(form.clone()))
        } else {
            form.pipelines.remove(&form.instance);
            (Verdict::Dropped, "dropped", Stage::Absent)
        };
        let known = &variant.known;
        log::info!("the form of {} with {known:?} is {word}", self.general.name);
        self.note(compiled, variant, verdict);
        stage
    }

    fn note(&self, compiled: &Compiled, form: &Variant, verdict: Verdict) {
        let Pipelines {
            kernel, variant, ..
        } = &*self.general;
        let standing = Some((form, verdict));
        compiled
            .history
            .note(*kernel, variant, &self.constants, standing);
    }
}

impl Launch<'_> {
    fn value_of(&self, fact: Fact) -> u32 {
        match fact {
            Fact::Value { arg, offset } => {
                let Value::Bytes(bytes) = &self.values[arg as usize] else {
                    unreachable!("the launch's arguments have been checked")
                };
                let bytes = &bytes[offset as usize..];
                match bytes.first_chunk() {
                    Some(&word) => u32::from_le_bytes(word),
                    None => (bytes.iter().rev()).fold(0, |word, &byte| word << 8 | u32::from(byte)),
                }
            }
            Fact::GroupSize(axis) => self.group_size[usize::from(axis)],
            Fact::GroupCount(axis) => self.group_counts[usize::from(axis)] as u32,
        }
    }
}
