//! What every call that can fail passes first. With the feature `faults`, tests make it fail on purpose.

use crate::{Result, exit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Making memory, or an object other than a pipeline.
    Allocate,
    Pipeline,
    Submit,
    /// Asking whether work has ended.
    Wait,
}

pub(crate) fn pass(step: Step) -> Result<()> {
    if let Some(error) = exit::bar() {
        return Err(error.clone());
    }
    #[cfg(feature = "faults")]
    faults::strike(step)?;
    let _ = step;
    Ok(())
}

#[cfg(feature = "faults")]
pub mod faults {
    pub use super::Step;
    use crate::{Error, Result};
    use parking_lot::Mutex;

    struct Plan {
        step: Step,
        spared: u32,
        /// Whether all later steps of the kind fail too.
        lasting: bool,
        error: Error,
        struck: bool,
    }

    static PLAN: Mutex<Option<Plan>> = Mutex::new(None);

    /// Fails the step of this kind that follows `spared` others, and if `lasting` all after it.
    pub fn arm(step: Step, spared: u32, lasting: bool, error: Error) {
        *PLAN.lock() = Some(Plan {
            step,
            spared,
            lasting,
            error,
            struck: false,
        });
    }

    /// Says whether any step failed.
    pub fn disarm() -> bool {
        PLAN.lock().take().is_some_and(|plan| plan.struck)
    }

    /// Counts what holds a Vulkan device, which every Vulkan object does.
    pub fn live_objects() -> usize {
        crate::exit::DEVICES
            .lock()
            .iter()
            .map(std::sync::Weak::strong_count)
            .sum()
    }

    pub(super) fn strike(step: Step) -> Result<()> {
        match PLAN
            .lock()
            .as_mut()
            .filter(|plan| plan.step == step && (plan.lasting || !plan.struck))
        {
            Some(plan) if plan.spared == 0 => {
                plan.struck = true;
                Err(plan.error.clone())
            }
            Some(plan) => {
                plan.spared -= 1;
                Ok(())
            }
            None => Ok(()),
        }
    }
}
