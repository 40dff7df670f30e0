//! A command on its way from a queue to an executor.

use super::executor::{Progress, Timing};
use crate::command::work::Work;
use crate::object::context::{DeviceIndex, QueueId};
use crate::object::event::{Due, EventState, Position};
use smallvec::SmallVec;
use std::sync::Arc;

/// It may hold the last reference to a memory object or to the context, so it is never dropped under the lock.
pub(crate) struct Job {
    pub queue: QueueId,
    pub device: DeviceIndex,
    pub work: Work,
    /// The events that it waits for.
    pub after: SmallVec<[Arc<EventState>; 2]>,
    pub event: Option<Arc<EventState>>,
    pub progress: Progress,
}

impl Job {
    /// Takes its place in the lines of its semaphores.
    pub(super) fn join_semaphores(&mut self, due: &mut Due) {
        match &mut self.work {
            Work::Signal(semaphores) => {
                for semaphore in semaphores {
                    semaphore.promise_signal();
                }
            }
            Work::Wait(waits) => self
                .after
                .extend(waits.iter_mut().filter_map(|wait| wait.enqueue(due))),
            _ => {}
        }
    }

    /// Its turn has come. `queue_position` is that of its queue's earlier commands.
    pub(super) fn begin(&mut self, queue_position: Position) {
        self.progress.queue = self.queue;
        let position = &mut self.progress.position;
        *position = queue_position;
        // Those that are not complete are in flight on the same device.
        for (_, dependency) in self.after.iter().filter_map(|event| event.in_flight()) {
            position.include(dependency);
        }
        if let Work::Wait(waits) = &self.work {
            for wait in waits {
                position.include(wait.issue());
            }
        }
        if self.event.as_ref().is_some_and(|event| event.profiled) {
            self.progress.timing = Some(Timing::default());
        }
    }
}
