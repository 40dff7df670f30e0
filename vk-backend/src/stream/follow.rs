//! Makes a queue's commands wait for other queues' batches, by the rules of [`order`](super::order).

use super::batch::Milestone;
use super::state::Stream;
use super::ticket::Serial;
use crate::error::Result;
use crate::memory::buffer::Buffer;
use crate::queues::{ByRole, QueueRole};
use crate::semaphore::Timeline;

impl Stream {
    /// The batch, of any queue, that must end before the host reads the buffer, or writes it.
    pub(super) fn blocks_host_until(&self, buffer: &Buffer, write: bool) -> Serial {
        let serials = self
            .hazards
            .0
            .iter()
            .map(|hazards| hazards.blocks_others_until(buffer, write));
        serials.max().unwrap_or(0)
    }

    /// Submits all that has been recorded, so that a batch of another queue can come next.
    pub(super) fn leave_queue(&mut self) -> Result<()> {
        if self.order.timelines.is_none() {
            let timeline = || Timeline::new(self.device());
            let timelines = ByRole([timeline()?, timeline()?, timeline()?, timeline()?]);
            if self.completed() < self.recorded() {
                // The batches in flight raise no semaphore, so the next stands for them all.
                self.batch()?;
            }
            self.order.timelines = Some(timelines);
        }
        self.flush()
    }

    /// What `queue` must still wait for, to follow the batch that `last` gives for each other queue.
    pub(super) fn missing_waits(
        &self,
        queue: QueueRole,
        last: impl Fn(&Self, QueueRole) -> Serial,
    ) -> Vec<Milestone> {
        let others = QueueRole::ALL.into_iter().filter(|&other| other != queue);
        others
            .map(|other| {
                (
                    other,
                    last(self, other).max(self.order.external_waits[other]),
                )
            })
            .filter(|&(other, serial)| {
                serial > self.order.followed[queue][other].max(self.completed())
            })
            .filter_map(|(other, serial)| self.order.milestone(other, serial))
            .collect()
    }

    /// Makes later commands follow the batch that `last` gives for each other queue.
    pub(super) fn follow(&mut self, last: impl Fn(&Self, QueueRole) -> Serial) -> Result<()> {
        let queue = self.batches.queue();
        let waits = self.missing_waits(queue, last);
        if waits.is_empty() {
            return Ok(());
        }
        // A batch waits as a whole, and the commands that it has so far need not.
        if self.batches.open().is_some_and(|batch| batch.count != 0) {
            self.flush()?;
        }
        self.batch()?;
        self.order.note_followed(queue, &waits);
        let follows = &mut self.batches.open_or_begin()?.follows;
        follows.retain(|earlier| waits.iter().all(|wait| wait.queue != earlier.queue));
        follows.extend(waits);
        Ok(())
    }
}
