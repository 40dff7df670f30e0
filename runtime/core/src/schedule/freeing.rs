//! Freeing a shared allocation, which commands may use without holding it.

use super::executor::{Executor, Lock};
use super::scheduler::{Pause, Scheduler};
use crate::object::event::Position;
use crate::object::memory::mem::Mem;
use std::ops::ControlFlow::{Break, Continue};
use std::ops::Range;

fn addresses(mem: &Mem) -> Range<u64> {
    let start = mem.pointer().expect("it is a shared allocation");
    start..start + mem.size()
}

impl<E: Executor> Scheduler<E> {
    /// Keeps the memory until the commands enqueued so far that may use it have ended.
    pub fn keep_while_used(&self, mem: &Mem) {
        let addresses = addresses(mem);
        self.update(|state| {
            for (device, buffer) in mem.storage.buffers() {
                state.timelines[device].executor.keep(buffer);
                for user in state.pointer_users.values_mut() {
                    if user.pointers.reach(&addresses) {
                        user.freed.push((device, buffer.clone()));
                    }
                }
            }
        });
    }

    /// Returns when those commands have ended.
    pub fn wait_while_used(&self, mem: &Mem) {
        let addresses = addresses(mem);
        let first_later = self.update(|state| state.backlog.next_id());
        self.wait_until(|state| {
            let mut earlier = state.pointer_users.range(..first_later);
            match earlier.any(|(_, user)| user.pointers.reach(&addresses)) {
                true => Continue(Pause::until_anything(state)),
                false => Break(()),
            }
        });
        for (device, buffer) in mem.storage.buffers() {
            let serial = self.with(device, |executor| executor.keep(buffer));
            // A device that has failed uses nothing any more, and its queues tell of that.
            let _ = self.wait(device, Position::after_batch(serial));
        }
    }
}
