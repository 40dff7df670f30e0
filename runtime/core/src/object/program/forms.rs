//! A pipeline's *forms*: the same kernel, compiled with the values of some of its facts known.
//!
//! A form gives the same results to the bit, so launches may change between the two at any time. It is compiled in the
//! background when the [`Watch`] asks for it, stands a [`Trial`], and is then kept or dropped.

use super::ahead::Job;
use super::arguments::Value;
use super::built::Built;
use super::history::Verdict;
use super::pipelines::{Instance, Pipelines};
use super::plan::Plan;
use super::timing::{Stopwatch, Trial};
use super::watch::Watch;
use crate::settings;
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::sync::Arc;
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

pub(super) struct Forms(Mutex<State>);

impl Forms {
    /// With those that the cache has. `None` if the pipeline is to have none.
    pub fn new(built: &Built, general: &Pipelines, constants: &[u32]) -> Option<Self> {
        let hot_time = settings::hot_time(built.device().target().tuning.hot_time)?;
        let shader = &general.shader;
        if shader.spirv.len() > MAX_WORDS {
            return None;
        }
        let compiled = &built.compiled;
        let kernel = general.kernel;
        let restore = |(variant, verdict): &(Variant, Verdict)| {
            let load = || {
                let cache = compiled.cache();
                let is_there = built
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
        Some(Forms(Mutex::new(State {
            slots: remembered.filter_map(restore).collect(),
            allowance: MAX_FORMS,
            watch: Watch::new(shader.facts.len().min(MAX_FACTS), hot_time),
        })))
    }

    /// The form for a launch of the general `plan`, if any, and what is to time it. It never waits for a form.
    pub fn choose(
        &self,
        plan: &Plan,
        values: &[Value],
    ) -> (Option<Arc<Form>>, Option<Arc<Stopwatch>>) {
        let state = &mut *self.0.lock();
        let holds = |&(fact, value): &(Fact, u32)| value_of(fact, plan, values) == value;
        let serves = |slot: &&mut Slot| {
            slot.variant.coarse == plan.may_coarsen && slot.variant.known.iter().all(holds)
        };
        if let Some(slot) = state.slots.iter_mut().find(serves) {
            return slot.take_turn(plan);
        }
        if state.allowance == 0 || plan.shape.is_recorded {
            return (None, None);
        }
        let facts = &plan.code.shader.facts;
        let watched = facts.iter().take(MAX_FACTS);
        let words: SmallVec<[u32; MAX_FACTS]> =
            watched.map(|&fact| value_of(fact, plan, values)).collect();
        let stopwatch = state.watch.observe(&words);
        if let Some(steady) = state.watch.steady_facts(state.allowance == 1) {
            let known = steady.into_iter().map(|at| (facts[at], words[at]));
            state.compile(plan, known.collect());
        }
        (None, stopwatch)
    }
}

impl State {
    #[cold]
    fn compile(&mut self, plan: &Plan, known: Vec<(Fact, u32)>) {
        let compiled = &plan.built.compiled;
        let pipelines = &plan.code.pipelines;
        let kernel = pipelines.kernel;
        {
            let mut usage = compiled.usage[kernel].lock();
            if usage.forms == MAX_KERNEL_FORMS {
                self.allowance = 0;
                return;
            }
            usage.forms += 1;
        }
        self.allowance -= 1;
        let variant = Variant {
            known,
            coarse: plan.may_coarsen,
            ..pipelines.variant.clone()
        };
        let place = self.slots.len();
        self.slots.push(Slot {
            variant: variant.clone(),
            stage: Stage::Absent,
        });

        let constants = plan.parts[0].instance.constants.clone();
        let general = Arc::downgrade(&plan.parts[0].instance);
        let general_pipelines = Arc::downgrade(pipelines);
        let local_bytes = pipelines.shader.local_bytes;
        Job::start(compiled, move |job| {
            let shader = job.shader(kernel, &variant)?;
            // The form takes over the general plan's memory.
            let fits = shader.local_bytes <= local_bytes && shader.spilled_bytes == 0;
            if !fits || shader.spirv.len() > MAX_WORDS {
                return None;
            }
            job.pipeline(
                kernel,
                &variant,
                &constants,
                |compiled, pipelines, instance| {
                    if let Some(general) = general.upgrade()
                        && let Some(general_pipelines) = general_pipelines.upgrade()
                        && let Some(Some(forms)) = general.forms.get()
                    {
                        let standing = Some((&variant, Verdict::Open));
                        compiled
                            .history
                            .note(&general_pipelines, &constants, standing);
                        let form = Arc::new(Form {
                            pipelines,
                            instance,
                        });
                        forms.0.lock().slots[place].stage = Stage::OnTrial(form, Trial::default());
                    }
                },
            )
        });
    }
}

impl Slot {
    fn take_turn(&mut self, plan: &Plan) -> (Option<Arc<Form>>, Option<Arc<Stopwatch>>) {
        if let Stage::OnTrial(form, trial) = &self.stage
            && let Some(is_kept) = trial.outcome()
        {
            self.stage = self.judge(plan, form, is_kept);
        }
        match &mut self.stage {
            Stage::Kept(form) if form.instance.is_ready() => (Some(form.clone()), None),
            Stage::OnTrial(form, trial) if form.instance.is_ready() && !plan.shape.is_recorded => {
                let (is_form_s_turn, stopwatch) = trial.next();
                (is_form_s_turn.then(|| form.clone()), stopwatch)
            }
            _ => (None, None),
        }
    }

    #[cold]
    fn judge(&self, plan: &Plan, form: &Arc<Form>, is_kept: bool) -> Stage {
        let (verdict, word, stage) = if is_kept {
            (Verdict::Kept, "kept", Stage::Kept(form.clone()))
        } else {
            form.pipelines.remove(&form.instance);
            (Verdict::Dropped, "dropped", Stage::Absent)
        };
        let known = &self.variant.known;
        log::info!("the form of {} with {known:?} is {word}", plan.code.name);
        let history = &plan.built.compiled.history;
        let constants = &form.instance.constants;
        history.note(
            &plan.code.pipelines,
            constants,
            Some((&self.variant, verdict)),
        );
        stage
    }
}

fn value_of(fact: Fact, plan: &Plan, values: &[Value]) -> u32 {
    match fact {
        Fact::Value { arg, offset } => {
            let Value::Bytes(bytes) = &values[arg as usize] else {
                unreachable!("the launch's arguments have been checked")
            };
            let bytes = &bytes[offset as usize..];
            match bytes.first_chunk() {
                Some(&word) => u32::from_le_bytes(word),
                None => (bytes.iter().rev()).fold(0, |word, &byte| word << 8 | u32::from(byte)),
            }
        }
        Fact::GroupSize(axis) => plan.group_size[usize::from(axis)],
        Fact::GroupCount(axis) => plan.whole_groups.count[usize::from(axis)] as u32,
    }
}
