//! What the scheduler asks of whatever runs commands on a device, and what it offers in return.

use crate::command::work::Work;
use crate::error::Result;
use crate::object::context::{DeviceIndex, QueueId};
use crate::object::event::Position;
use smallvec::SmallVec;
use std::sync::Arc;
use tuff_vk_backend::{self as vk, Buffer, Cursor, Interval, Serial, Ticket, Weight};

/// Why a command cannot be issued under the lock. It decides which thread does the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Delay {
    /// The thread that enqueues it may as well: a copy that starts now, or a wait that keeps it from running ahead.
    Brief,
    /// It waits for earlier commands or for its own children. A call that does not block leaves it to a worker.
    Lengthy,
    /// The same for a launch that waits for its pipeline, or for its own first slices. The application cannot
    /// foresee those, so a later write to its queue waits too, and takes its data at once.
    Launching,
}

/// How far a command's issue has come. It carries over from one step to the next.
#[derive(Default)]
pub(crate) struct Progress {
    /// The one that it was enqueued to.
    pub queue: QueueId,
    /// Where the command is complete. It starts at that of all that the command follows.
    pub position: Position,
    pub weight: Weight,
    /// Of a command buffer. Any other command has one step.
    pub steps_done: usize,
    /// Of a command buffer's current run, if its launches are issued one by one.
    pub launches_done: Option<usize>,
    pub bookmark: Bookmark,
    /// `None` unless the command is profiled.
    pub timing: Option<Timing>,
}

/// Where a launch that is recorded in steps goes on. It is the default between launches.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Bookmark {
    pub dispatches_done: usize,
    pub cursor: Cursor,
}

/// A command's times on the device. There are several only where a launch has paused between its slices.
pub(crate) type Intervals = SmallVec<[Interval; 1]>;

#[derive(Default)]
pub(crate) struct Timing {
    /// When the host began to issue it, after any wait for other work.
    pub host_start: u64,
    /// Empty while the device has been given nothing to do.
    pub device: Intervals,
}

/// Runs commands on one device. The methods that take `self` are called under the context's lock, and keep its rules.
pub(crate) trait Executor: Send + Sized + 'static {
    /// Slow work that the end of a batch brings, such as printing.
    type Chore: Send;

    /// Records as much of `work` as it can at once. Gives `None` if that was all.
    fn issue(&mut self, work: &Work, progress: &mut Progress) -> Result<Option<Delay>>;

    /// Records the rest. It is called without the lock, and takes that for each step.
    ///
    /// A thread that `is_in_a_hurry` stops where a launch would wait for its own slices, and gives that delay.
    fn issue_slowly(
        lock: &impl Lock<Self>,
        device: DeviceIndex,
        work: &Work,
        progress: &mut Progress,
        is_in_a_hurry: bool,
    ) -> Result<Option<Delay>>;

    /// Submits, if that keeps the device busy after a command of this weight.
    fn pace(&mut self, weight: Weight);

    /// Submits all that has been recorded.
    fn flush(&mut self) -> vk::Result<()>;

    /// Asks the device how far it has got.
    fn poll(&mut self);

    /// What to wait on to come closer to the end of a batch, which it submits if need be. `None` if that has been
    /// retired, or never will be.
    fn ticket(&mut self, serial: Serial) -> Option<Ticket>;

    /// Holds one of the device's buffers until the last batch that may use it has been retired, and gives that batch.
    fn keep(&mut self, buffer: &Arc<Buffer>) -> Serial;

    /// The position of all that has been recorded.
    fn recorded(&self) -> Position;

    /// As far as the last poll and the chores have got.
    fn reached(&self) -> Position;

    /// Once there is one, no further batch will be retired.
    fn failure(&self) -> Option<&vk::Error>;

    /// What must be done before [`Self::reached`] can move on.
    fn take_chore(&mut self) -> Option<Self::Chore>;

    /// It is called without the lock.
    fn do_chore(lock: &impl Lock<Self>, device: DeviceIndex, chore: Self::Chore);
}

/// The context's lock, as an executor's slow work uses it.
pub(crate) trait Lock<E> {
    /// Runs `action` under the lock.
    fn with<T>(&self, device: DeviceIndex, action: impl FnOnce(&mut E) -> T) -> T;

    /// Runs `action` under the lock, and has all who wait look again.
    fn announce(&self, device: DeviceIndex, action: impl FnOnce(&mut E));

    /// Runs `attempt` under the lock, and again after each announcement until it succeeds.
    fn retry(&self, attempt: impl FnMut() -> bool);

    /// Returns when the device has reached `position`.
    fn wait(&self, device: DeviceIndex, position: Position) -> vk::Result<()>;
}
