//! Which of the two queues that compute gets a launch.
//!
//! A barrier holds up all that follows it in a queue, so two chains of dependent launches overlap only on two queues.
//! The caller says which *chain* each command belongs to, and where that changes, the stream may change its queue.
//! Transfers, fills and copies stay with the last launch.

use super::hazards::Access;
use super::state::Stream;
use crate::error::Result;
use crate::queues::QueueRole;

impl Stream {
    /// Later commands belong to this chain. It is only a hint that they depend little on other chains' commands.
    pub fn set_chain(&mut self, chain: u64) {
        self.turns.chain = chain;
    }

    /// Someone is likely to wait for all that has been recorded, and not for the kernels that come next.
    pub fn expect_waiter(&mut self) {
        self.batches.note_awaited(self.recorded());
    }

    /// Chooses the queue and the batch for a launch.
    pub(super) fn begin_launch<'a, A: AsRef<[Access<'a>]>>(
        &mut self,
        accesses: impl FnOnce() -> A,
    ) -> Result<()> {
        // A program reads a count or a flag without blocking, enqueues more kernels, and then waits for the read while
        // those run. In one batch with them, the read would end only when the device had nothing left to do.
        if self.batches.is_awaited() {
            self.flush()?;
        }
        if self.turns.launching != self.turns.chain {
            if self.should_switch(accesses().as_ref()) {
                self.leave_queue()?;
                self.batches.switch_to(match self.batches.queue() {
                    QueueRole::Main => QueueRole::Second,
                    _ => QueueRole::Main,
                });
            }
            self.turns.launching = self.turns.chain;
            self.turns.launches = 0;
        }
        self.turns.launches += 1;
        Ok(())
    }

    fn should_switch(&self, accesses: &[Access]) -> bool {
        let queue = self.batches.queue();
        // Chains that alternate at every launch overlap in one batch, and would pay a submission for each switch.
        let alternates = self.turns.launches < 2 && self.batches.open().is_some();
        let could_start_after = self.hazards[queue]
            .last_conflict(accesses)
            .max(self.completed());
        self.device().caps.families.has_second
            && !self.is_timing()
            && !alternates
            && could_start_after < self.batches.last_of(queue)
    }

    /// Runs `record` for a kernel whose groups may wait for each other. Two such kernels side by side could each
    /// hold a part of the device, and wait for ever for the rest.
    pub(super) fn apart_from_waiting_kernels<T>(
        &mut self,
        record: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.batches.has_some_elsewhere() {
            self.follow(|stream, other| stream.turns.waiting_kernels[other])?;
        }
        let outcome = record(self);
        let queue = self.batches.queue();
        self.turns.waiting_kernels[queue] = self.batches.last_of(queue);
        outcome
    }
}
