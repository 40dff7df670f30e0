//! The state of an event. It holds no context, so the scheduler can keep it without a cycle.

use opencl_sys as cl;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};
use tuff_vk_backend::{Serial, now};

/// Names a command in the backlog. It counts up in the order of enqueueing.
pub(crate) type JobId = u64;
pub(crate) type Callback = Box<dyn FnOnce(cl::cl_int) + Send>;
/// Application code that is due to run. It never runs under the context's lock.
pub(crate) type Call = Box<dyn FnOnce() + Send>;

/// How far one device must get for a command to be complete. The default has always been reached.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Position {
    /// The batch that must have been retired.
    pub serial: Serial,
    /// How many of the device's launches that may print must have had their output written.
    pub prints: u64,
}

impl Position {
    /// Moves on until it is at or past `other`.
    pub fn include(&mut self, other: Position) {
        self.serial = self.serial.max(other.serial);
        self.prints = self.prints.max(other.prints);
    }

    pub fn after_batch(serial: Serial) -> Self {
        Position { serial, prints: 0 }
    }
}

/// A command's times in nanoseconds, on the clock of [`now`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Profile {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub ended: u64,
}

/// One of the things that a job waits for has happened.
#[derive(Clone, Copy)]
pub(crate) struct Wake {
    pub job: JobId,
    pub failed: bool,
}

/// What follows from changes of status, and is yet to be acted on.
#[derive(Default)]
pub(crate) struct Due {
    pub calls: Vec<Call>,
    pub wakes: Vec<Wake>,
}

struct Subscription {
    status: cl::cl_int,
    callback: Callback,
}

impl Subscription {
    fn into_call(self, reached: cl::cl_int) -> Call {
        let status = if reached < 0 { reached } else { self.status };
        Box::new(move || (self.callback)(status))
    }
}

struct Dependant {
    job: JobId,
    device: usize,
}

#[derive(Default)]
struct Listeners {
    subscriptions: Vec<Subscription>,
    dependants: Vec<Dependant>,
}

/// It changes only under the context's lock. Its status can be read without that.
pub(crate) struct EventState {
    /// Its index in the context. `None` for a user event.
    pub device: Option<usize>,
    pub profiled: bool,
    pub profile: Mutex<Profile>,
    status: AtomicI32,
    /// The command's [`Position`], once it has been issued.
    serial: AtomicU64,
    prints: AtomicU64,
    listeners: Mutex<Listeners>,
}

impl EventState {
    pub fn user() -> Arc<Self> {
        Self::new(None, false, cl::CL_SUBMITTED)
    }

    pub fn command(device: usize, profiled: bool) -> Arc<Self> {
        Self::new(Some(device), profiled, cl::CL_QUEUED)
    }

    fn new(device: Option<usize>, profiled: bool, status: cl::cl_int) -> Arc<Self> {
        let queued = if profiled { now() } else { 0 };
        Arc::new(EventState {
            device,
            profiled,
            profile: Mutex::new(Profile {
                queued,
                ..Profile::default()
            }),
            status: status.into(),
            serial: 0.into(),
            prints: 0.into(),
            listeners: Mutex::default(),
        })
    }

    pub fn status(&self) -> cl::cl_int {
        self.status.load(Ordering::Acquire)
    }

    pub fn has_ended(&self) -> bool {
        self.status() <= cl::CL_COMPLETE
    }

    /// The command's device and position, while it is in flight.
    pub fn in_flight(&self) -> Option<(usize, Position)> {
        let device = self.device.filter(|_| self.status() == cl::CL_SUBMITTED)?;
        let serial = self.serial.load(Ordering::Relaxed);
        let prints = self.prints.load(Ordering::Relaxed);
        Some((device, Position { serial, prints }))
    }

    pub fn issue(&self, position: Position, due: &mut Due) {
        self.serial.store(position.serial, Ordering::Relaxed);
        self.prints.store(position.prints, Ordering::Relaxed);
        self.advance(cl::CL_SUBMITTED, due);
    }

    /// Moves to a later status, and adds the callbacks and the jobs that this releases to `due`.
    pub fn advance(&self, status: cl::cl_int, due: &mut Due) {
        self.status.store(status, Ordering::Release);
        let Listeners {
            subscriptions,
            dependants,
        } = &mut *self.listeners.lock();
        let is_released =
            |dependant: &mut Dependant| self.has_ended() || self.frees(dependant.device);
        for Dependant { job, .. } in dependants.extract_if(.., is_released) {
            due.wakes.push(Wake {
                job,
                failed: status < 0,
            });
        }
        subscriptions.sort_by_key(|subscription| std::cmp::Reverse(subscription.status));
        let reached = subscriptions.partition_point(|subscription| status <= subscription.status);
        for subscription in subscriptions.drain(..reached) {
            due.calls.push(subscription.into_call(status));
        }
    }

    /// Whether a command for `device` that depends on this can be issued. One in flight on the same device
    /// is as good as complete, since a stream runs its commands in order.
    pub fn frees(&self, device: usize) -> bool {
        match self.status() {
            cl::CL_COMPLETE => true,
            cl::CL_SUBMITTED => self.device == Some(device),
            _ => false,
        }
    }

    /// Has the job woken once, when this frees it or fails: at once, if that has happened.
    pub fn add_dependant(&self, job: JobId, device: usize, due: &mut Due) {
        let failed = self.status() < 0;
        if failed || self.frees(device) {
            due.wakes.push(Wake { job, failed });
        } else {
            self.listeners
                .lock()
                .dependants
                .push(Dependant { job, device });
        }
    }

    /// Keeps the callback for later, or gives it back if it is due already.
    pub fn subscribe(&self, status: cl::cl_int, callback: Callback) -> Option<Call> {
        let subscription = Subscription { status, callback };
        if self.status() <= status {
            return Some(subscription.into_call(self.status()));
        }
        self.listeners.lock().subscriptions.push(subscription);
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_issued_command_frees_dependants_on_its_own_device_only() {
        let event = EventState::command(0, false);
        let mut due = Due::default();
        event.add_dependant(10, 0, &mut due);
        event.add_dependant(11, 1, &mut due);
        let woken = |due: &mut Due| due.wakes.drain(..).map(|wake| wake.job).collect::<Vec<_>>();
        assert_eq!(woken(&mut due), []);
        event.issue(Position::after_batch(1), &mut due);
        assert_eq!(woken(&mut due), [10]);
        event.advance(cl::CL_COMPLETE, &mut due);
        assert_eq!(woken(&mut due), [11]);
    }

    #[test]
    fn callbacks_run_in_the_order_of_their_statuses() {
        let event = EventState::command(0, false);
        let seen = Arc::new(Mutex::new(Vec::new()));
        for wanted in [cl::CL_COMPLETE, cl::CL_SUBMITTED, cl::CL_RUNNING] {
            let seen = seen.clone();
            let callback = Box::new(move |status| seen.lock().push(status));
            assert!(event.subscribe(wanted, callback).is_none());
        }
        let mut due = Due::default();
        event.issue(Position::after_batch(1), &mut due);
        assert_eq!(due.calls.len(), 1);
        event.advance(cl::CL_COMPLETE, &mut due);
        for call in due.calls {
            call();
        }
        assert_eq!(
            *seen.lock(),
            [cl::CL_SUBMITTED, cl::CL_RUNNING, cl::CL_COMPLETE]
        );
    }
}
