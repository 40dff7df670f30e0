//! Compiles ahead what a program's [history](super::history) names.

use super::compiled::Compiled;
use super::history::Verdict;
use super::job::Job;
use crate::settings;
use std::sync::Arc;

/// Makes the pipelines that earlier builds of the program have used, and then their forms.
pub(super) fn recall(compiled: &Arc<Compiled>) {
    if compiled.cache().is_none() || !settings::compiles_ahead() {
        return;
    }
    let wants_forms = settings::hot_time(compiled.device.caps.tuning.hot_time).is_some();
    Job::start(compiled, move |job| {
        let history = job.with(|compiled| Some(compiled.history.clone()))?;
        let entries = history.earlier();
        let general = entries.iter().map(|entry| (entry, &entry.variant));
        let forms = entries.iter().flat_map(|entry| {
            let useful = (entry.forms.iter())
                .filter(move |(_, verdict)| wants_forms && *verdict != Verdict::Dropped);
            useful.map(move |(variant, _)| (entry, variant))
        });
        job.with(|compiled| {
            for (entry, variant) in general.chain(forms) {
                let kernel = entry.kernel;
                let variant = variant.clone();
                let constants = entry.constants.clone();
                Job::start(compiled, move |job| {
                    job.pipeline(kernel, &variant, &constants, |_, _, _| {})
                });
            }
            Some(())
        })
    });
}
