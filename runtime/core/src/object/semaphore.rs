//! Binary semaphores. The nth wait to be enqueued follows the nth signal to be issued. A stream runs its commands in
//! order, so only a semaphore that is shared through a file descriptor needs one of Vulkan's.

use super::context::{Context, DeviceIndex};
use super::device::Device;
use super::event::{Due, EventState, Position};
use crate::error::Result;
use opencl_sys as cl;
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use tuff_vk_backend::os::{BorrowedFd, OwnedFd};
use tuff_vk_backend::{self as vk, SemaphoreHandle};

/// How a semaphore is shared.
#[derive(Clone, Copy)]
pub enum Link<'a> {
    None,
    Export(SemaphoreHandle),
    /// No descriptor is a sync file that has been signalled.
    Import(SemaphoreHandle, Option<BorrowedFd<'a>>),
}

pub struct Semaphore {
    pub(crate) context: Arc<Context>,
    pub(crate) device_index: DeviceIndex,
    imported: bool,
    /// Taken after the context's lock, never before it.
    counts: Mutex<Counts>,
}

#[derive(Default)]
struct Counts {
    shared: Option<Arc<vk::Semaphore>>,
    /// Signals that have been enqueued, and are neither issued nor failed.
    promised: u64,
    /// Those that have been issued, or have failed.
    signals: u64,
    /// The numbers of those that failed, until a wait learns of it.
    failures: BTreeSet<u64>,
    /// By the number of a signal to come, what the waits that follow it depend on.
    awaited: BTreeMap<u64, Arc<EventState>>,
    enqueued_waits: u64,
    issued_waits: u64,
    last_signal: Position,
}

impl Counts {
    /// Whether others signal it unseen.
    fn is_opaque(&self) -> bool {
        self.shared
            .as_ref()
            .is_some_and(|shared| shared.handle() == SemaphoreHandle::Opaque)
    }

    /// Gives what the signal's wait depends on, if that has been enqueued.
    fn count_signal(&mut self) -> Option<Arc<EventState>> {
        self.promised -= 1;
        self.signals += 1;
        self.awaited.remove(&(self.signals - 1))
    }
}

fn import(
    device: &Arc<vk::Device>,
    handle: SemaphoreHandle,
    fd: Option<BorrowedFd>,
) -> Result<Arc<vk::Semaphore>> {
    vk::Semaphore::import(device, handle, fd).map_err(|fault| {
        error!(
            CL_INVALID_VALUE,
            "the file descriptor cannot be imported: {fault}"
        )
    })
}

impl Semaphore {
    pub fn new(context: &Arc<Context>, device: &Device, link: Link) -> Result<Arc<Self>> {
        let device_index = context.index_of(device)?;
        let offered = &device.caps().externals.semaphores;
        let opened = &context.pools[device_index].device;
        let mut counts = Counts::default();
        match link {
            Link::None => {}
            Link::Export(handle) => {
                ensure!(
                    offered.contains(&handle),
                    CL_INVALID_PROPERTY,
                    "the device cannot export {handle:?} handles"
                );
                counts.shared = Some(vk::Semaphore::new(opened, handle)?);
            }
            Link::Import(handle, fd) => {
                ensure!(
                    offered.contains(&handle),
                    CL_INVALID_DEVICE,
                    "the device cannot import {handle:?} handles"
                );
                counts.shared = Some(import(opened, handle, fd)?);
                // A sync file comes with its one signal.
                counts.signals = (handle == SemaphoreHandle::Sync).into();
            }
        }
        Ok(Arc::new(Semaphore {
            context: context.clone(),
            device_index,
            imported: matches!(link, Link::Import(..)),
            counts: Mutex::new(counts),
        }))
    }

    pub fn device(&self) -> &'static Device {
        self.context.devices()[self.device_index]
    }

    pub(crate) fn shared(&self) -> Option<Arc<vk::Semaphore>> {
        self.counts.lock().shared.clone()
    }

    pub(crate) fn is_opaque(&self) -> bool {
        self.counts.lock().is_opaque()
    }

    pub fn exports(&self) -> Option<SemaphoreHandle> {
        let shared = self.shared().filter(|_| !self.imported)?;
        Some(shared.handle())
    }

    /// Where the device gives the signal that no wait has taken yet, if there is one.
    pub(crate) fn untaken_signal(&self) -> Option<Position> {
        let counts = self.counts.lock();
        (counts.signals > counts.issued_waits).then_some(counts.last_signal)
    }

    pub(crate) fn has_promised_signals(&self) -> bool {
        self.counts.lock().promised != 0
    }

    /// A sync file takes the signal away, as a wait does.
    pub(crate) fn export_now(&self) -> Result<Option<OwnedFd>> {
        let mut counts = self.counts.lock();
        let Some(shared) = counts.shared.clone() else {
            return Err(error!(
                CL_INVALID_VALUE,
                "the semaphore was not made for export"
            ));
        };
        if counts.is_opaque() {
            return Ok(shared.export()?);
        }
        ensure!(
            counts.signals > counts.enqueued_waits,
            CL_INVALID_OPERATION,
            "a sync file needs a signal that has been enqueued, and waits for no user event or semaphore"
        );
        let fd = shared.export()?;
        counts.enqueued_waits += 1;
        counts.issued_waits += 1;
        Ok(fd)
    }

    /// Replaces the sync file that it was made from.
    pub fn reimport(&self, fd: Option<BorrowedFd>) -> Result<()> {
        let mut counts = self.counts.lock();
        let fits = self.imported && !counts.is_opaque();
        ensure!(
            fits,
            CL_INVALID_SEMAPHORE_KHR,
            "the semaphore was not made from a sync file"
        );
        let device = &self.context.pools[self.device_index].device;
        counts.shared = Some(import(device, SemaphoreHandle::Sync, fd)?);
        counts.signals = counts.enqueued_waits + 1;
        Ok(())
    }

    /// A signal has been enqueued. It must later be issued or failed.
    pub(crate) fn promise_signal(&self) {
        self.counts.lock().promised += 1;
    }

    pub(crate) fn issue_signal(&self, position: Position, due: &mut Due) {
        let mut counts = self.counts.lock();
        counts.last_signal.include(position);
        if let Some(awaited) = counts.count_signal() {
            awaited.issue(position, due);
        }
    }

    /// A signal will never come, so its wait fails too.
    pub(crate) fn fail_signal(&self, due: &mut Due) {
        let mut counts = self.counts.lock();
        let number = counts.signals;
        match counts.count_signal() {
            Some(awaited) => awaited.advance(cl::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, due),
            None => _ = counts.failures.insert(number),
        }
    }
}

/// One wait for one semaphore.
#[derive(Clone)]
pub(crate) struct SemaphoreWait {
    semaphore: Arc<Semaphore>,
    /// Its place among the semaphore's waits.
    number: u64,
    /// What the semaphore stood for when the wait was enqueued.
    pub shared: Option<Arc<vk::Semaphore>>,
}

impl SemaphoreWait {
    pub fn new(semaphore: Arc<Semaphore>) -> Self {
        SemaphoreWait {
            semaphore,
            number: 0,
            shared: None,
        }
    }

    /// Joins the line, and gives the signal to wait for unless that has been issued.
    pub fn enqueue(&mut self, due: &mut Due) -> Option<Arc<EventState>> {
        let mut counts = self.semaphore.counts.lock();
        self.number = counts.enqueued_waits;
        self.shared = counts.shared.clone();
        counts.enqueued_waits += 1;
        let signal = if counts.is_opaque() {
            // Others signal and wait unseen, so all that is known is which of our own signals is the latest.
            counts.signals + counts.promised.checked_sub(1)?
        } else {
            self.number
        };
        let new_event = || EventState::command(self.semaphore.device_index, false);
        if signal >= counts.signals {
            return Some(
                counts
                    .awaited
                    .entry(signal)
                    .or_insert_with(new_event)
                    .clone(),
            );
        }
        let failed = counts.failures.remove(&signal).then(new_event)?;
        failed.advance(cl::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, due);
        Some(failed)
    }

    /// Gives the position that the wait ends at, at the earliest.
    pub fn issue(&self) -> Position {
        let mut counts = self.semaphore.counts.lock();
        counts.issued_waits = counts.issued_waits.max(self.number + 1);
        counts.last_signal
    }
}
