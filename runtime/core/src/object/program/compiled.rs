//! All that has been compiled of a program for one device. It holds no context.

use super::history::History;
use super::pipelines::{Pipelines, Specialization};
use super::wish::Wish;
use crate::error::Result;
use crate::{settings, trace};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::sync::Arc;
use tuff_abi::{Shader, Variant};
use tuff_compiler::{Cache, Executable};
use tuff_vk_backend as vk;

/// How one kernel has been used, through all its kernel objects.
#[derive(Default)]
pub(super) struct Usage {
    /// Those that it has had pipelines for, or that the application has been promised.
    pub group_sizes: FxHashSet<[u32; 3]>,
    /// Its first pipeline.
    pub first: Option<(Variant, Specialization)>,
    /// The group size that the application named as the kernel last needed a new pipeline.
    pub newest_size: Option<[u32; 3]>,
    /// The pipelines that it does without so far, by a hash of what needs them.
    pub wishes: FxHashMap<u64, Arc<Wish>>,
    /// The forms that this process has compiled.
    pub forms: usize,
    /// A kernel object has been made for it.
    pub is_created: bool,
    /// It has been lowered on a guess.
    pub is_guessed: bool,
}

pub(super) struct Compiled {
    pub executable: Arc<Executable>,
    pub device: Arc<vk::Device>,
    /// Serves until the first launch of the process.
    pub early_cache: Option<Cache>,
    pub history: Arc<History>,
    /// By kernel. Each lock is a leaf.
    pub usage: Vec<Mutex<Usage>>,
    pipelines: Mutex<FxHashMap<(usize, Variant), Arc<Pipelines>>>,
}

impl Compiled {
    pub fn new(executable: &Arc<Executable>, device: &Arc<vk::Device>) -> Arc<Self> {
        let early_cache = settings::cache_for_now();
        let usage = (0..executable.entry_count()).map(|_| Mutex::default());
        Arc::new(Compiled {
            executable: executable.clone(),
            device: device.clone(),
            history: History::new(executable, &device.caps, early_cache.clone()),
            early_cache,
            usage: usage.collect(),
            pipelines: Mutex::default(),
        })
    }

    pub fn cache(&self) -> Option<Cow<'static, Cache>> {
        settings::final_cache_or(&self.early_cache)
    }

    pub fn shader(&self, kernel: usize, variant: &Variant) -> Result<Arc<Shader>> {
        lower(&self.executable, kernel, variant, self.cache().as_deref()).map_err(|fault| {
            let name = &self.executable.signature(kernel).name;
            error!(
                CL_OUT_OF_RESOURCES,
                "kernel {name} cannot be compiled for the device: {fault}"
            )
        })
    }

    /// What [`Self::pipelines`] gives, if that needs no work.
    pub fn known_pipelines(&self, kernel: usize, variant: &Variant) -> Option<Arc<Pipelines>> {
        let key = (kernel, variant.clone());
        self.pipelines.lock().get(&key).cloned()
    }

    /// Lowers the kernel if need be.
    pub fn pipelines(&self, kernel: usize, variant: &Variant) -> Result<Arc<Pipelines>> {
        if let Some(known) = self.known_pipelines(kernel, variant) {
            return Ok(known);
        }
        let key = (kernel, variant.clone());
        let shader = self.shader(kernel, variant)?;
        let signature = self.executable.signature(kernel);
        let made = Pipelines::new(&self.device, key.clone(), signature, shader)?;
        // If another thread has made them meanwhile, those stay.
        let mut all = self.pipelines.lock();
        Ok(all.entry(key).or_insert(Arc::new(made)).clone())
    }
}

/// Books the time, unless the shader is there already.
pub(super) fn lower(
    executable: &Executable,
    kernel: usize,
    variant: &Variant,
    cache: Option<&Cache>,
) -> std::result::Result<Arc<Shader>, tuff_compiler::Error> {
    let name = &executable.signature(kernel).name;
    let step = if variant.known.is_empty() {
        "lower"
    } else {
        "specialize"
    };
    executable.observed_shader(kernel, variant, cache, |make| {
        trace::build(step, name, make)
    })
}
