//! For tests: makes a chosen step fail, or stall.

pub use super::step::Step;

use super::{exit, step};
use crate::error::{Error, Result};
use parking_lot::{Condvar, Mutex};
use std::sync::Weak;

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
    step::INJECTOR.get_or_init(|| strike);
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
    exit::DEVICES.lock().iter().map(Weak::strong_count).sum()
}

struct Stalled {
    step: Step,
    has_victim: bool,
}

static STALLED: Mutex<Option<Stalled>> = Mutex::new(None);
static STALL_CHANGED: Condvar = Condvar::new();

/// Holds up every step of one kind until it is dropped.
pub struct Stall(());

pub fn stall(step: Step) -> Stall {
    step::INJECTOR.get_or_init(|| strike);
    *STALLED.lock() = Some(Stalled {
        step,
        has_victim: false,
    });
    Stall(())
}

impl Stall {
    /// Returns once some thread is held up.
    pub fn wait_for_victim(&self) {
        let has_none = |stalled: &mut Option<Stalled>| {
            stalled.as_ref().is_some_and(|stalled| !stalled.has_victim)
        };
        STALL_CHANGED.wait_while(&mut STALLED.lock(), has_none);
    }
}

impl Drop for Stall {
    fn drop(&mut self) {
        *STALLED.lock() = None;
        STALL_CHANGED.notify_all();
    }
}

fn wait_while_stalled(step: Step) {
    let mut stalled = STALLED.lock();
    while let Some(stall) = stalled.as_mut().filter(|stall| stall.step == step) {
        if !std::mem::replace(&mut stall.has_victim, true) {
            STALL_CHANGED.notify_all();
        }
        STALL_CHANGED.wait(&mut stalled);
    }
}

fn strike(step: Step) -> Result<()> {
    wait_while_stalled(step);
    let mut plan = PLAN.lock();
    let applies = |plan: &&mut Plan| plan.step == step && (plan.lasting || !plan.struck);
    let Some(plan) = plan.as_mut().filter(applies) else {
        return Ok(());
    };
    if plan.spared != 0 {
        plan.spared -= 1;
        return Ok(());
    }
    plan.struck = true;
    Err(plan.error.clone())
}
