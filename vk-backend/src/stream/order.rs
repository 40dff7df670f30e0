//! The order between the batches of different hardware queues.
//!
//! Each queue has its own hazards, and a timeline semaphore that its batches raise to their serials. A command that
//! conflicts with a batch of another queue waits for that value. So the choice of a queue never changes a result.
//! All such waits are for batches that have been submitted, so none can deadlock.

use super::batch::Milestone;
use super::state::Stream;
use super::ticket::Serial;
use crate::error::Result;
use crate::memory::buffer::Buffer;
use crate::queues::{ByRole, QueueRole};
use crate::semaphore::Timeline;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Order {
    /// `None` while only the main queue has been used.
    timelines: Option<ByRole<Arc<Timeline>>>,
    /// For each queue, the last batch of each other that it has been made to follow.
    followed: ByRole<ByRole<Serial>>,
    /// Each queue's last batch that waits for another user of the device. All later commands follow those.
    pub external_waits: ByRole<Serial>,
}

impl Order {
    pub fn milestone(&self, queue: QueueRole, serial: Serial) -> Option<Milestone> {
        let timeline = self.timelines.as_ref()?[queue].clone();
        Some(Milestone {
            queue,
            timeline,
            serial,
        })
    }

    /// A batch of `queue` has been given these to wait for, and so its later ones need not.
    pub fn note_followed(&mut self, queue: QueueRole, milestones: &[Milestone]) {
        for milestone in milestones {
            self.followed[queue][milestone.queue] = milestone.serial;
        }
    }
}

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
