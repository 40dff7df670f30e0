//! The check that comes before every driver call that can fail.

use super::exit;
use crate::error::Result;
use std::sync::OnceLock;

/// A kind of driver call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Making memory, or an object other than a pipeline.
    Allocate,
    Pipeline,
    Submit,
    /// Asking whether work has ended.
    Wait,
}

/// Set by tests that make steps fail on purpose.
pub(super) static INJECTOR: OnceLock<fn(Step) -> Result<()>> = OnceLock::new();

impl Step {
    /// Fails if the driver may no longer be called.
    pub(crate) fn begin(self) -> Result<()> {
        if let Some(error) = exit::refusal() {
            return Err(error.clone());
        }
        if cfg!(feature = "faults")
            && let Some(inject) = INJECTOR.get()
        {
            return inject(self);
        }
        Ok(())
    }
}
