//! The state of an event. It holds no context, so the scheduler can keep it without a cycle.

use super::backlog::{JobId, Wake};
use crate::{Profile, cl, now};
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};
use tuff_vk_backend::Serial;

pub(crate) type Callback = Box<dyn FnOnce(cl::cl_int) + Send>;
/// Application code that is due to run. It never runs under the scheduler's lock.
pub(crate) type Call = Box<dyn FnOnce() + Send>;

/// What follows from changes of status.
#[derive(Default)]
pub(crate) struct Due {
    pub calls: Vec<Call>,
    pub wakes: Vec<Wake>,
}

#[derive(Default)]
struct Listeners {
    callbacks: Vec<(cl::cl_int, Callback)>,
    /// Each with its lane.
    jobs: Vec<(JobId, usize)>,
}

/// Changes only under the scheduler's lock.
pub(crate) struct Signal {
    /// `None` for a user event.
    pub lane: Option<usize>,
    pub profiled: bool,
    pub profile: Mutex<Profile>,
    status: AtomicI32,
    /// The batch that ends the command, once it has been issued.
    serial: AtomicU64,
    listeners: Mutex<Listeners>,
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
            listeners: Mutex::default(),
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

    pub fn issue(&self, serial: Serial, due: &mut Due) {
        self.serial.store(serial, Ordering::Relaxed);
        self.advance(cl::CL_SUBMITTED, due);
    }

    /// Moves to a later status, and adds the callbacks that this reaches to `due`.
    pub fn advance(&self, status: cl::cl_int, due: &mut Due) {
        self.status.store(status, Ordering::Release);
        let Listeners { callbacks, jobs } = &mut *self.listeners.lock();
        let freed = jobs.extract_if(.., |&mut (_, lane)| self.has_ended() || self.frees(lane));
        due.wakes.extend(freed.map(|(job, _)| Wake {
            job,
            failed: status < 0,
        }));
        callbacks.sort_by_key(|&(wanted, _)| std::cmp::Reverse(wanted));
        let reached = callbacks.partition_point(|&(wanted, _)| status <= wanted);
        due.calls.extend(
            callbacks
                .drain(..reached)
                .map(|(wanted, callback)| bind(callback, wanted, status)),
        );
    }

    /// Whether a command for `lane` that depends on this can be issued. One in flight on the same lane
    /// is as good as complete, since a lane runs its commands in order.
    pub fn frees(&self, lane: usize) -> bool {
        self.status() == cl::CL_COMPLETE || self.issued().is_some_and(|(on, _)| on == lane)
    }

    /// Has the job woken once, when this frees it or fails: at once, if that has happened.
    pub fn add_dependant(&self, job: JobId, lane: usize, due: &mut Due) {
        let failed = self.status() < 0;
        if failed || self.frees(lane) {
            due.wakes.push(Wake { job, failed });
        } else {
            self.listeners.lock().jobs.push((job, lane));
        }
    }

    /// Keeps the callback for later, or gives it back if it is due already.
    pub fn subscribe(&self, wanted: cl::cl_int, callback: Callback) -> Option<Call> {
        let status = self.status();
        if status <= wanted {
            return Some(bind(callback, wanted, status));
        }
        self.listeners.lock().callbacks.push((wanted, callback));
        None
    }
}

fn bind(callback: Callback, wanted: cl::cl_int, status: cl::cl_int) -> Call {
    Box::new(move || callback(if status < 0 { status } else { wanted }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_issued_command_frees_dependants_on_its_own_lane_only() {
        let signal = Signal::command(0, false);
        let mut due = Due::default();
        signal.add_dependant(10, 0, &mut due);
        signal.add_dependant(11, 1, &mut due);
        let woken = |due: &mut Due| due.wakes.drain(..).map(|wake| wake.job).collect::<Vec<_>>();
        assert_eq!(woken(&mut due), []);
        signal.issue(1, &mut due);
        assert_eq!(woken(&mut due), [10]);
        signal.advance(cl::CL_COMPLETE, &mut due);
        assert_eq!(woken(&mut due), [11]);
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
        let mut due = Due::default();
        signal.issue(1, &mut due);
        assert_eq!(due.calls.len(), 1);
        signal.advance(cl::CL_COMPLETE, &mut due);
        due.calls.into_iter().for_each(|call| call());
        assert_eq!(
            *seen.lock(),
            [cl::CL_SUBMITTED, cl::CL_RUNNING, cl::CL_COMPLETE]
        );
    }
}
