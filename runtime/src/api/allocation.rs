//! The memory that a buffer or an image shares with its parts and views, and the order of its uses.
//!
//! A map lends the program a slice, which nothing else may change meanwhile. Two rules see to that:
//!
//! 1. Every command takes a [`Turn`] on all the allocations that it uses. That fails if one is mapped.
//! 2. A command follows the last that used each of those, whatever its queue. So a map, which is a command too, ends
//!    after all that were queued before it.

use crate::error::{ErrorKind, Outcome};
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tuff_core::{self as rt, Command, Mem, Order};

pub(super) struct Allocation {
    pub context: Arc<rt::Context>,
    /// The whole buffer or image.
    pub mem: Arc<Mem>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    is_mapped: bool,
    /// The last command that used it, unless that is known to have ended, and the id of that command's queue.
    last_use: Option<(u64, rt::Event)>,
}

impl Allocation {
    pub fn new(context: &Arc<rt::Context>, mem: Arc<Mem>) -> Arc<Self> {
        Arc::new(Allocation {
            context: context.clone(),
            mem,
            state: Mutex::default(),
        })
    }

    /// Undoes [`Turn::begin_map`].
    pub fn end_map(&self) {
        self.state.lock().is_mapped = false;
    }
}

/// An in-order queue.
pub(super) struct Queue {
    pub inner: Arc<rt::Queue>,
    id: u64,
}

impl Queue {
    pub fn new(context: &Arc<rt::Context>, profiling: bool) -> Outcome<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let properties = rt::QueueProperties {
            profiling,
            ..Default::default()
        };
        Ok(Queue {
            inner: rt::Queue::new(context, context.devices()[0], properties)?,
            id: NEXT_ID.fetch_add(1, Relaxed),
        })
    }

    /// Has later commands run after `event`, however that ends. One that named it itself would be dropped if it
    /// failed, and nothing on this queue would say so.
    pub fn follow(&self, event: &rt::Event) -> Outcome<()> {
        let order = Order {
            after: &[event],
            ..Order::default()
        };
        self.inner.enqueue(Command::barrier(), order)?;
        Ok(())
    }

    pub fn turn<'a>(&'a self, used: &[&'a Allocation]) -> Outcome<Turn<'a>> {
        // Every thread locks them in the same order, and each once.
        let mut used = SmallVec::<[_; 8]>::from_slice(used);
        used.sort_unstable_by_key(|&allocation| std::ptr::from_ref(allocation));
        used.dedup_by_key(|allocation| std::ptr::from_ref(*allocation));
        let mut states = SmallVec::new();
        for allocation in used {
            let state = allocation.state.lock();
            if state.is_mapped {
                let fault = fault!(
                    CL_INVALID_OPERATION,
                    "the buffer, or another part of it, is mapped"
                );
                return Err(fault.of_kind(ErrorKind::Mapped));
            }
            if let Some((queue, event)) = &state.last_use
                && *queue != self.id
            {
                self.follow(event)?;
            }
            states.push(state);
        }
        Ok(Turn {
            queue: self,
            states,
        })
    }
}

/// The right to queue the next command that uses some allocations.
pub(super) struct Turn<'a> {
    queue: &'a Queue,
    states: SmallVec<[MutexGuard<'a, State>; 8]>,
}

impl Turn<'_> {
    pub fn enqueue(mut self, command: Command) -> Outcome<rt::Event> {
        let order = Order {
            event: true,
            ..Order::default()
        };
        let event = self.queue.inner.enqueue(command, order)?;
        let event = event.expect("one was asked for");
        for state in &mut self.states {
            state.last_use = Some((self.queue.id, event.clone()));
        }
        Ok(event)
    }

    /// Returns when the command has ended, even with an error.
    pub fn run(mut self, command: Command) -> Outcome<()> {
        self.queue.inner.enqueue(command, blocking())?;
        for state in &mut self.states {
            state.last_use = None;
        }
        Ok(())
    }

    /// Refuses all later turns, until [`Allocation::end_map`].
    pub fn begin_map(mut self) {
        for state in &mut self.states {
            state.is_mapped = true;
        }
    }
}

pub(super) fn blocking() -> Order<'static> {
    Order {
        blocking: true,
        ..Order::default()
    }
}
