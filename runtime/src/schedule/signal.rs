//! The state of an event. It holds no context, so the scheduler can keep it without a cycle.

use crate::{Profile, cl, now};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};
use tuff_vk_backend::Serial;

pub(crate) type Callback = Box<dyn FnOnce(cl::cl_int) + Send>;
/// Application code that is due to run. It never runs under the scheduler's lock.
pub(crate) type Call = Box<dyn FnOnce() + Send>;

/// Changes only under the scheduler's lock.
pub(crate) struct Signal {
    /// `None` for a user event.
    pub lane: Option<usize>,
    pub profiled: bool,
    pub profile: Mutex<Profile>,
    status: AtomicI32,
    /// The batch that ends the command, once it has been issued.
    serial: AtomicU64,
    callbacks: Mutex<Vec<(cl::cl_int, Callback)>>,
}

impl Signal {
    pub fn user() -> Arc<Self> {
        Self::new(None, false, cl::CL_SUBMITTED)
    }

    pub fn command(lane: usize, profiled: bool) -> Arc<Self> {
        Self::new(Some(lane), profiled, cl::CL_QUEUED)
    }

    fn new(lane: Option<usize>, profiled: bool, status: cl::cl_int) -> Arc<Self> {
        let profile = Mutex::new(Profile {
            queued: if profiled { now() } else { 0 },
            ..Profile::default()
        });
        Arc::new(Signal {
            lane,
            profiled,
            profile,
            status: status.into(),
            serial: 0.into(),
            callbacks: Mutex::default(),
        })
    }

    pub fn status(&self) -> cl::cl_int {
        self.status.load(Ordering::Acquire)
    }

    pub fn has_ended(&self) -> bool {
        self.status() <= cl::CL_COMPLETE
    }

    /// Where the command is in flight, if it is.
    pub fn issued(&self) -> Option<(usize, Serial)> {
        self.lane
            .filter(|_| self.status() == cl::CL_SUBMITTED)
            .map(|lane| (lane, self.serial.load(Ordering::Relaxed)))
    }

    pub fn issue(&self, serial: Serial, due: &mut Vec<Call>) {
        self.serial.store(serial, Ordering::Relaxed);
        self.advance(cl::CL_SUBMITTED, due);
    }

    /// Moves to a later status, and adds the callbacks that this reaches to `due`.
    pub fn advance(&self, status: cl::cl_int, due: &mut Vec<Call>) {
        self.status.store(status, Ordering::Release);
        let mut callbacks = self.callbacks.lock();
        callbacks.sort_by_key(|&(wanted, _)| std::cmp::Reverse(wanted));
        let reached = callbacks.partition_point(|&(wanted, _)| status <= wanted);
        due.extend(
            callbacks
                .drain(..reached)
                .map(|(wanted, callback)| bind(callback, wanted, status)),
        );
    }

    /// Keeps the callback for later, or gives it back if it is due already.
    pub fn subscribe(&self, wanted: cl::cl_int, callback: Callback) -> Option<Call> {
        let status = self.status();
        if status <= wanted {
            return Some(bind(callback, wanted, status));
        }
        self.callbacks.lock().push((wanted, callback));
        None
    }
}

fn bind(callback: Callback, wanted: cl::cl_int, status: cl::cl_int) -> Call {
    Box::new(move || callback(if status < 0 { status } else { wanted }))
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Readiness {
    Ready,
    Waiting,
    Doomed,
}

/// Whether a command for `lane` that depends on these can be issued. One in flight on the same lane
/// is as good as complete, since a lane runs its commands in order.
pub(crate) fn readiness(after: &[Arc<Signal>], lane: usize) -> Readiness {
    if after.iter().any(|signal| signal.status() < 0) {
        Readiness::Doomed
    } else if after
        .iter()
        .all(|signal| signal.has_ended() || signal.issued().is_some_and(|(on, _)| on == lane))
    {
        Readiness::Ready
    } else {
        Readiness::Waiting
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_issued_command_frees_dependants_on_its_own_lane_only() {
        let after = [Signal::command(0, false)];
        assert_eq!(readiness(&after, 0), Readiness::Waiting);
        after[0].issue(1, &mut Vec::new());
        assert_eq!(
            [readiness(&after, 0), readiness(&after, 1)],
            [Readiness::Ready, Readiness::Waiting]
        );
        after[0].advance(cl::CL_COMPLETE, &mut Vec::new());
        assert_eq!(readiness(&after, 1), Readiness::Ready);
    }

    #[test]
    fn one_failure_dooms_a_command() {
        let after = [Signal::user(), Signal::user()];
        after[1].advance(-5, &mut Vec::new());
        assert_eq!(readiness(&after, 0), Readiness::Doomed);
    }

    #[test]
    fn callbacks_run_in_the_order_of_their_statuses() {
        let (signal, seen) = (Signal::command(0, false), Arc::new(Mutex::new(Vec::new())));
        for wanted in [cl::CL_COMPLETE, cl::CL_SUBMITTED, cl::CL_RUNNING] {
            let seen = seen.clone();
            assert!(
                signal
                    .subscribe(wanted, Box::new(move |status| seen.lock().push(status)))
                    .is_none()
            );
        }
        let mut due = Vec::new();
        signal.issue(1, &mut due);
        assert_eq!(due.len(), 1);
        signal.advance(cl::CL_COMPLETE, &mut due);
        due.into_iter().for_each(|call| call());
        assert_eq!(
            *seen.lock(),
            [cl::CL_SUBMITTED, cl::CL_RUNNING, cl::CL_COMPLETE]
        );
    }
}
