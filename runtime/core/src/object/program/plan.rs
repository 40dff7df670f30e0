//! From a range and the kinds of the arguments to pipelines and dispatches.

use super::arguments::{Specifics, Value};
use super::built::Built;
use super::code::Code;
use super::draft::{Order, Shape};
use super::forms::{Form, Forms, Launch};
use super::pipelines::{Instance, PendingPipeline};
use super::range::Block;
use super::stand_in::grant;
use super::timing::Stopwatch;
use super::wish::Wish;
use crate::error::Result;
use crate::settings;
use parking_lot::Mutex;
use smallvec::{SmallVec, smallvec};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use tuff_abi as abi;

/// The work-groups of one size, and their pipeline.
pub(crate) struct Part {
    pub block: Block,
    pub pipeline: PendingPipeline,
    instance: Arc<Instance>,
}

impl Part {
    /// `block` is as before any coarsening.
    fn new(code: &Code, mut block: Block, instance: Arc<Instance>) -> Self {
        if code.pipelines.variant.coarse && code.shader.coarsenable {
            block.count[0] /= u64::from(abi::COARSENING);
        }
        Part {
            block,
            pipeline: instance.pipeline.clone(),
            instance,
        }
    }
}

/// All of a launch that stays the same while only offsets, values and memory objects change.
pub(crate) struct Plan {
    pub built: Arc<Built>,
    pub shape: Shape,
    pub group_size: [u32; 3],
    pub code: Arc<Code>,
    pub parts: SmallVec<[Part; 1]>,
    /// In one dispatch.
    pub max_groups: [u32; 3],
    /// The size of [`abi::Buffer::Private`].
    pub private_bytes: u64,
    /// The first part's, before any coarsening.
    whole_groups: Block,
    /// The range would gain by coarsening, and allows it.
    may_coarsen: bool,
    /// What its pipeline stands in for, if anything.
    wish: Option<Arc<Wish>>,
    forms: Option<Arc<Forms>>,
    /// The same plan with the form that it was last launched in.
    last_form: Mutex<Option<Arc<Plan>>>,
}

impl Plan {
    /// Lowers the kernel if need be. Its pipelines may still be pending.
    pub fn new(
        built: &Arc<Built>,
        kernel: usize,
        shape: Shape,
        specifics: &Specifics,
    ) -> Result<Arc<Plan>> {
        // From the first launch on, the cache stays where it is.
        settings::cache();
        let order = Order {
            built,
            kernel,
            shape,
            specifics,
        };
        let (draft, wish) = order.choose()?;
        let compiled = &built.compiled;
        let code = built.code(kernel, draft.variant.clone())?;
        let part = |block: &Block| {
            let constants = order.constants(&draft, block);
            let instance = code.pipelines.instance(&constants, compiled.cache());
            instance.start();
            if !instance.is_launched.swap(true, Relaxed) {
                let named = shape.range.local.map(|size| size.map(|side| side as u32));
                built.note_new_pipeline(&code.pipelines, &constants, named);
            }
            Part::new(&code, *block, instance)
        };
        let parts: SmallVec<[_; 1]> = draft.blocks.iter().map(part).collect();
        // A launch with children is mostly their time and the host's.
        let may_have_forms = !code.shader.facts.is_empty()
            && wish.is_none()
            && parts.len() == 1
            && draft.private_bytes == 0
            && !code.enqueues;
        let forms = if may_have_forms {
            let hot_time = built.device().target().tuning.hot_time;
            code.forms
                .of(compiled, &code.pipelines, &parts[0].instance, hot_time)
        } else {
            None
        };
        Ok(Arc::new(Plan {
            built: built.clone(),
            shape,
            group_size: draft.group_size,
            code,
            parts,
            max_groups: draft.max_groups,
            private_bytes: draft.private_bytes,
            whole_groups: draft.blocks[0],
            may_coarsen: draft.may_coarsen,
            wish,
            forms,
            last_form: Mutex::default(),
        }))
    }

    /// Whether another launch with the same [`Specifics`] should use it.
    pub fn suits(&self, shape: Shape) -> bool {
        self.shape == shape
            && !self.parts.iter().any(|part| part.instance.has_failed())
            && !self.wish.as_ref().is_some_and(|wish| wish.is_settled())
    }

    /// Counts a launch towards the pipeline that this one's stands in for, if any.
    pub fn count_launch(&self) {
        if let Some(wish) = &self.wish
            && wish.count(&self.code.shader, self.shape.range.items())
        {
            grant(wish, &self.built.compiled);
        }
    }

    /// The plan for a launch with these arguments: itself, or the same with a form. Also what is to time that launch.
    pub fn with_values(self: Arc<Self>, values: &[Value]) -> (Arc<Plan>, Option<Arc<Stopwatch>>) {
        let Some(forms) = &self.forms else {
            return (self, None);
        };
        let (form, stopwatch) = forms.choose(&Launch {
            compiled: &self.built.compiled,
            values,
            group_size: self.group_size,
            group_counts: self.whole_groups.count,
            may_coarsen: self.may_coarsen,
            is_recorded: self.shape.is_recorded,
        });
        match form.map(|form| self.in_form(&form)) {
            None => (self, stopwatch),
            Some(Ok(plan)) => (plan, stopwatch),
            // There is no memory for the form's constants.
            Some(Err(_)) => (self, None),
        }
    }

    fn in_form(&self, form: &Form) -> Result<Arc<Plan>> {
        let mut last = self.last_form.lock();
        if let Some(plan) = &*last
            && Arc::ptr_eq(&plan.parts[0].instance, &form.instance)
        {
            return Ok(plan.clone());
        }
        let pipelines = &form.pipelines;
        let code = self
            .built
            .code(pipelines.kernel, pipelines.variant.clone())?;
        if !form.instance.is_launched.swap(true, Relaxed) {
            log::info!(
                "{} runs in a form with {:?}",
                code.name,
                pipelines.variant.known
            );
        }
        let plan = Plan {
            built: self.built.clone(),
            parts: smallvec![Part::new(&code, self.whole_groups, form.instance.clone())],
            code,
            wish: None,
            forms: None,
            last_form: Mutex::default(),
            ..*self
        };
        Ok(last.insert(Arc::new(plan)).clone())
    }
}
