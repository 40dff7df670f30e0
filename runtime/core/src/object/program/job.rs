//! Compiling that no launch waits for yet.
//!
//! A job runs on a core that other compiling leaves free. It is skipped once its program has gone, and the end of the
//! process waits for it only while it is inside the driver.

use super::compiled::{Compiled, lower};
use super::pipelines::{Instance, Pipelines};
use crate::settings;
use std::sync::{Arc, Weak};
use tuff_abi::{Shader, Variant};
use tuff_compiler::{Cache, Executable};
use tuff_vk_backend::BackgroundWork;

/// What a job may use of its program.
pub(super) struct Job {
    compiled: Weak<Compiled>,
    executable: Weak<Executable>,
    early_cache: Option<Cache>,
}

impl Job {
    /// `work` gives `None` where it gives up.
    pub fn start(compiled: &Arc<Compiled>, work: impl FnOnce(&Job) -> Option<()> + Send + 'static) {
        let job = Job {
            compiled: Arc::downgrade(compiled),
            executable: Arc::downgrade(&compiled.executable),
            early_cache: compiled.early_cache.clone(),
        };
        // This readies the process to wait for the job's calls to the driver.
        drop(BackgroundWork::begin());
        tuff_compiler::run_when_idle(move || _ = work(&job));
    }

    /// Whatever of the driver's `work` holds, it must let go of before it returns.
    pub fn with<T>(&self, work: impl FnOnce(&Arc<Compiled>) -> Option<T>) -> Option<T> {
        let _awaited = BackgroundWork::unless_ending()?;
        let compiled = self.compiled.upgrade()?;
        work(&compiled)
    }

    pub fn shader(&self, kernel: usize, variant: &Variant) -> Option<Arc<Shader>> {
        self.with(|_| Some(()))?;
        let executable = self.executable.upgrade()?;
        let cache = settings::final_cache_or(&self.early_cache);
        lower(&executable, kernel, variant, cache.as_deref()).ok()
    }

    /// Makes a pipeline, and tells `then` if that went well.
    pub fn pipeline(
        &self,
        kernel: usize,
        variant: &Variant,
        constants: &[u32],
        then: impl FnOnce(&Compiled, Arc<Pipelines>, Arc<Instance>),
    ) -> Option<()> {
        self.shader(kernel, variant)?;
        self.with(|compiled| {
            let pipelines = compiled.pipelines(kernel, variant).ok()?;
            let instance = pipelines.instance(constants, compiled.cache());
            instance.pipeline.wait().as_ref().ok()?;
            then(compiled, pipelines, instance);
            Some(())
        })
    }
}
