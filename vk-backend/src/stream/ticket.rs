//! A batch's fence, and the copies to the host that follow it.

use crate::device::Device;
use crate::error::Result;
use crate::host::copy::{self, HostRect};
use crate::host::memory::{HostMemory, Span};
use crate::host::rect::{Extent, Layout};
use crate::process::exit;
use crate::process::step::Step;
use ash::vk;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::{Duration, Instant};

/// A batch's number in its stream. Batches count from 1 and end in order; 0 has always ended.
pub type Serial = u64;

/// Reading the clock costs about as much as asking the fence.
const POLLS_BETWEEN_CLOCKS: u32 = 64;

/// A copy out of staging memory, made once the batch has run.
#[derive(Clone)]
pub(crate) struct Readback {
    /// The batch holds its buffer.
    pub source: HostRect,
    pub target: HostMemory,
    pub layout: Layout,
    pub extent: Extent,
}

impl Readback {
    fn target_rect(&self) -> HostRect {
        HostRect {
            span: self.target.span(),
            layout: self.layout,
        }
    }

    pub fn writes(&self, span: Span) -> bool {
        self.target_rect().bounds(self.extent).overlaps(span)
    }

    /// # Safety
    /// Its batch must not have been retired or dropped.
    pub unsafe fn make(&self) {
        // SAFETY: the batch holds the source, and the target is valid until the batch is retired.
        unsafe { copy::copy(self.source, self.target_rect(), self.extent) }
    }
}

struct Fence {
    raw: vk::Fence,
    /// It has been seen to be signalled, so the driver need not be asked again.
    signalled: AtomicBool,
    /// Readbacks that are too large to make under the stream's lock. The first thread to wait makes them,
    /// and holds this lock meanwhile, so that other waiters return only afterwards.
    readbacks: Mutex<Vec<Readback>>,
    /// Whether those are still to be made or finished. It can be read without waiting for them.
    has_readbacks: AtomicBool,
    device: Arc<Device>,
}

impl Drop for Fence {
    fn drop(&mut self) {
        if exit::has_begun() {
            return;
        }
        // SAFETY: its batch has ended, and no ticket is left to wait on it.
        unsafe { self.device.raw.destroy_fence(self.raw, None) }
    }
}

/// Lets a thread wait for a submitted batch without holding the stream.
#[derive(Clone)]
pub struct Ticket {
    fence: Arc<Fence>,
    /// The batch is not expected to end while a thread polls.
    pub(crate) is_distant: bool,
}

impl Ticket {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self> {
        Step::Allocate.begin()?;
        // SAFETY: the device is live.
        let raw = unsafe {
            device
                .raw
                .create_fence(&vk::FenceCreateInfo::default(), None)
        }?;
        let fence = Arc::new(Fence {
            raw,
            signalled: false.into(),
            readbacks: Mutex::default(),
            has_readbacks: false.into(),
            device: device.clone(),
        });
        Ok(Ticket {
            fence,
            is_distant: false,
        })
    }

    pub(crate) fn fence(&self) -> vk::Fence {
        self.fence.raw
    }

    /// Readies it for another submission. Threads that still hold a copy keep the old fence.
    pub(crate) fn reset(&mut self) -> Result<()> {
        if Arc::strong_count(&self.fence) > 1 {
            *self = Ticket::new(&self.fence.device)?;
        }
        self.fence.signalled.store(false, Release);
        // SAFETY: no submission and no other thread has the fence.
        Ok(unsafe { self.fence.device.raw.reset_fences(&[self.fence.raw]) }?)
    }

    /// Leaves these to whoever waits. The batch must [cancel](Self::cancel_readbacks) them if it is dropped first.
    pub(crate) fn defer_readbacks(&self, readbacks: Vec<Readback>) {
        *self.fence.readbacks.lock() = readbacks;
        self.fence.has_readbacks.store(true, Release);
    }

    /// No readback is under way or will begin once this returns.
    pub(crate) fn cancel_readbacks(&self) {
        if self.fence.has_readbacks.load(Acquire) && !exit::is_forked() {
            self.fence.readbacks.lock().clear();
        }
    }

    fn is_signalled(&self) -> Result<bool> {
        let Fence {
            raw,
            signalled,
            device,
            ..
        } = &*self.fence;
        if signalled.load(Acquire) {
            return Ok(true);
        }
        // SAFETY: a fence is reset only while no other ticket for it exists.
        let status = || Ok(unsafe { device.raw.get_fence_status(*raw) }?);
        let now = Step::Wait
            .begin()
            .and_then(|()| status())
            .map_err(|error| device.fault(error))?;
        Ok(signalled.fetch_or(now, Release) || now)
    }

    /// Whether the batch has run, and its deferred readbacks have been made.
    pub(crate) fn is_done(&self) -> Result<bool> {
        Ok(self.is_signalled()? && !self.fence.has_readbacks.load(Acquire))
    }

    /// Returns when the batch is done or has failed. Polls first where that pays, then sleeps.
    pub fn wait(&self) {
        let poll_time = self.fence.device.caps.tuning.poll_time;
        let start = Instant::now();
        while !self.is_distant && start.elapsed() < poll_time {
            if (0..POLLS_BETWEEN_CLOCKS).any(|_| !matches!(self.is_signalled(), Ok(false))) {
                return self.make_readbacks();
            }
        }
        self.sleep(Duration::MAX);
    }

    /// Sleeps until the batch is done or has failed, or for `limit`.
    pub fn sleep(&self, limit: Duration) {
        let Fence { raw, device, .. } = &*self.fence;
        let nanoseconds = u64::try_from(limit.as_nanos()).unwrap_or(u64::MAX);
        // SAFETY: as in `is_signalled`, which also reports any error again.
        let sleep = || _ = unsafe { device.raw.wait_for_fences(&[*raw], true, nanoseconds) };
        exit::unless_begun(sleep);
        self.make_readbacks();
    }

    /// Makes the deferred readbacks, if the batch has run. It never waits for the device.
    pub fn make_readbacks(&self) {
        if !self.fence.has_readbacks.load(Acquire) || !matches!(self.is_signalled(), Ok(true)) {
            return;
        }
        let mut readbacks = self.fence.readbacks.lock();
        for readback in readbacks.drain(..) {
            // SAFETY: the batch is retired only after `has_readbacks` is cleared, and cancels them as it is dropped.
            unsafe { readback.make() };
        }
        self.fence.has_readbacks.store(false, Release);
    }
}
