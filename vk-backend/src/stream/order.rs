//! The order between the batches of different hardware queues.
//!
//! Each queue has its own hazards, and a timeline semaphore that its batches raise to their serials. A command that
//! conflicts with a batch of another queue waits for that value. So the choice of a queue never changes a result.
//! All such waits are for batches that have been submitted, so none can deadlock.

use super::batch::Milestone;
use super::ticket::Serial;
use crate::queues::{ByRole, QueueRole};
use crate::semaphore::Timeline;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Order {
    /// `None` while only the main queue has been used.
    pub timelines: Option<ByRole<Arc<Timeline>>>,
    /// For each queue, the last batch of each other that it has been made to follow.
    pub followed: ByRole<ByRole<Serial>>,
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

/// What [`turns`](super::turns) remembers.
#[derive(Default)]
pub(super) struct Turns {
    /// That of the commands being recorded.
    pub chain: u64,
    /// That of the last launch, and how many in a row it has had.
    pub launching: u64,
    pub launches: u64,
    /// Each queue's last batch with a kernel whose groups may wait for each other.
    pub waiting_kernels: ByRole<Serial>,
}
