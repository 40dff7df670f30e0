//! Contexts and their queues.

use super::allocation::{Allocation, Queue};
use super::device::Device;
use super::event::Event;
use crate::error::{Outcome, Result, call};
use std::fmt;
use std::path::Path;
use std::sync::Arc;
use tuff_core::{self as rt, Command, settings};

/// Keeps the compile cache in `folder`. It fails once a kernel has been launched.
pub fn set_cache_folder(folder: &Path) -> Result<()> {
    call(|| {
        let is_new = settings::CACHE_DIR.set(folder);
        ensure!(
            is_new,
            CL_INVALID_OPERATION,
            "the cache's folder is already fixed"
        );
        Ok(())
    })
}

/// A queue of commands, in a context on one device.
///
/// Its commands run in the order given. A call that returns an [`Event`] does not wait for its command. What it
/// makes works with every queue of its context, and with no other.
pub struct Gpu {
    pub(super) context: Arc<rt::Context>,
    pub(super) queue: Queue,
}

/// # Queues
impl Gpu {
    /// Opens the device, in a new context.
    pub fn new(device: Device) -> Result<Gpu> {
        call(|| Gpu::in_context(rt::Context::new(&[device.0])?, false))
    }

    /// Another queue of the same context, whose commands need not wait for this one's.
    ///
    /// Commands that use the same buffer or image still run in the order of their calls, whatever their queues.
    /// A failure is reported only by the command's event and its own queue.
    pub fn new_queue(&self) -> Result<Gpu> {
        call(|| Gpu::in_context(self.context.clone(), false))
    }

    /// [`Self::new_queue`], whose events have [times](Event::times). Its commands overlap less.
    pub fn new_timed_queue(&self) -> Result<Gpu> {
        call(|| Gpu::in_context(self.context.clone(), true))
    }

    fn in_context(context: Arc<rt::Context>, is_timed: bool) -> Outcome<Gpu> {
        let queue = Queue::new(&context, is_timed)?;
        Ok(Gpu { context, queue })
    }

    /// The device that it runs on.
    pub fn device(&self) -> Device {
        Device(self.queue.inner.device())
    }

    /// An event that ends with all that has been queued.
    pub fn marker(&self) -> Result<Event> {
        call(|| self.submit(&[], Command::marker()))
    }

    /// Has later commands run after `event`, which is from any queue of the context. It does not wait.
    pub fn follow(&self, event: &Event) -> Result<()> {
        call(|| self.queue.follow(&event.inner))
    }

    /// Starts all that has been queued, without waiting for it.
    pub fn flush(&self) -> Result<()> {
        call(|| Ok(self.queue.inner.flush()?))
    }

    /// Waits for all that has been queued.
    pub fn finish(&self) -> Result<()> {
        call(|| Ok(self.queue.inner.finish()?))
    }

    /// `used` has every allocation that the command reads or writes.
    pub(super) fn submit(&self, used: &[&Allocation], command: Command) -> Outcome<Event> {
        Ok(Event::new(self.queue.turn(used)?.enqueue(command)?))
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Gpu").field(&self.device()).finish()
    }
}
