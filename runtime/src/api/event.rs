//! Commands that have been queued: waiting for them, awaiting them, and their times.

use crate::error::{Outcome, Result, call};
use bytemuck::Pod;
use parking_lot::Mutex;
use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;
use tuff_core::{self as rt, HostMemory, cl};

/// A command that has been queued. It runs whether or not this is kept.
///
/// It is also a future, for any executor. Tuff's own thread wakes the task, so nothing has to poll the device.
pub struct Event {
    pub(super) inner: rt::Event,
    /// The task to wake, from the first poll on.
    waker: Option<Arc<Mutex<Waker>>>,
}

/// When a command passed each stage. The times are on one monotonic clock, whose start is unspecified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Times {
    /// The program queued it.
    pub queued: Duration,
    /// Tuff began to hand it to the device.
    pub submitted: Duration,
    /// The device began it.
    pub started: Duration,
    /// The device finished it.
    pub ended: Duration,
}

impl Event {
    pub(super) fn new(inner: rt::Event) -> Self {
        Event { inner, waker: None }
    }

    /// Waits for the command. It fails if that has, or if another of its queue has and no call has said so yet.
    pub fn wait(&self) -> Result<()> {
        call(|| self.outcome())
    }

    fn outcome(&self) -> Outcome<()> {
        let waited = rt::Event::wait_all(std::slice::from_ref(&self.inner));
        match self.inner.status() {
            cl::CL_COMPLETE => Ok(waited?),
            cl::CL_MEM_OBJECT_ALLOCATION_FAILURE => Err(fault!(
                CL_MEM_OBJECT_ALLOCATION_FAILURE,
                "there is no room for the command's buffers and images"
            )),
            cl::CL_OUT_OF_HOST_MEMORY => Err(fault!(
                CL_OUT_OF_HOST_MEMORY,
                "the host has no room for the command"
            )),
            _ => Err(fault!(
                CL_OUT_OF_RESOURCES,
                "the command failed; TUFF_LOG=1 says why"
            )),
        }
    }

    /// Whether [`Self::wait`] would return at once. Asking also starts the command.
    pub fn is_done(&self) -> bool {
        rt::is_forked() || self.inner.status() <= cl::CL_COMPLETE
    }

    /// Waits for the command, and gives its times. It must be from a queue that
    /// [`Gpu::new_timed_queue`](super::Gpu::new_timed_queue) made.
    pub fn times(&self) -> Result<Times> {
        call(|| {
            self.outcome()?;
            let profile = self.inner.profile().map_err(|_| {
                fault!(
                    CL_PROFILING_INFO_NOT_AVAILABLE,
                    "the event is not from a queue of Gpu::new_timed_queue"
                )
            })?;
            Ok(Times {
                queued: Duration::from_nanos(profile.queued),
                submitted: Duration::from_nanos(profile.submitted),
                started: Duration::from_nanos(profile.started),
                ended: Duration::from_nanos(profile.ended),
            })
        })
    }

    /// How long the device took over it, by [`Self::times`].
    pub fn duration(&self) -> Result<Duration> {
        self.times().map(|times| times.ended - times.started)
    }

    /// Has `waker` woken as the command ends, in place of any earlier one.
    fn listen(&mut self, waker: &Waker) -> Outcome<()> {
        if let Some(slot) = &self.waker {
            slot.lock().clone_from(waker);
            return Ok(());
        }
        let slot = self.waker.insert(Arc::new(Mutex::new(waker.clone())));
        let slot = Arc::downgrade(slot);
        let wake = move |_status| {
            // An executor may poll inside `wake`, so the lock must be free by then.
            if let Some(waker) = slot.upgrade().map(|slot| slot.lock().clone()) {
                waker.wake();
            }
        };
        Ok(self.inner.on_status(cl::CL_COMPLETE, Box::new(wake))?)
    }
}

impl Future for Event {
    type Output = Result<()>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<()>> {
        // Listening comes first, so that an end between the two is not missed.
        call(|| self.listen(context.waker()))?;
        if self.is_done() {
            Poll::Ready(self.wait())
        } else {
            Poll::Pending
        }
    }
}

impl Clone for Event {
    fn clone(&self) -> Self {
        Event::new(self.inner.clone())
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Event").finish_non_exhaustive()
    }
}

/// A read that has been queued. [`Self::wait`] and `await` give its values.
#[must_use = "the values are lost unless it is waited for or awaited"]
pub struct Reading<T> {
    event: Event,
    /// The command holds this too, so the `Reading` may be dropped or leaked at any time.
    host: HostMemory,
    element: PhantomData<fn() -> T>,
}

impl<T: Pod> Reading<T> {
    /// `host` holds whole values, which have a size.
    pub(super) fn new(event: Event, host: HostMemory) -> Self {
        Reading {
            event,
            host,
            element: PhantomData,
        }
    }

    /// The event of the read.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Waits for the values.
    pub fn wait(self) -> Result<Vec<T>> {
        self.event.wait().map(|()| self.values())
    }

    /// The command must have ended.
    fn values(&self) -> Vec<T> {
        let mut values = vec![T::zeroed(); self.host.len() as usize / size_of::<T>()];
        self.host.read_at(0, bytemuck::cast_slice_mut(&mut values));
        values
    }
}

impl<T: Pod> Future for Reading<T> {
    type Output = Result<Vec<T>>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        let ended = Pin::new(&mut self.event).poll(context);
        ended.map_ok(|()| self.values())
    }
}

impl<T> fmt::Debug for Reading<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Reading").finish_non_exhaustive()
    }
}
