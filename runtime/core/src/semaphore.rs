//! Binary semaphores. The nth wait to be enqueued follows the nth signal to be issued. A lane runs its commands in
//! order, so only a semaphore that is shared through a file descriptor needs one of Vulkan's.

use crate::schedule::{Command, Due, Lane, Signal, Work};
use crate::{Context, Device, Event, Order, Queue, Result, cl};
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};
use std::os::fd::{BorrowedFd, OwnedFd};
use std::sync::Arc;
use tuff_vk_backend::{self as vk, SemaphoreHandle, Serial};

/// How a semaphore is shared.
#[derive(Clone, Copy)]
pub enum Link<'a> {
    None,
    Export(SemaphoreHandle),
    /// No descriptor is a sync file that has been signalled.
    Import(SemaphoreHandle, Option<BorrowedFd<'a>>),
}

pub struct Semaphore {
    context: Arc<Context>,
    lane: usize,
    imported: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    shared: Option<Arc<vk::Semaphore>>,
    /// Signals that have been enqueued, and are neither issued nor failed.
    promised: u64,
    /// Those that have been issued, or have failed.
    signals: u64,
    /// The numbers of those that failed, until a wait learns of it.
    failures: BTreeSet<u64>,
    /// By the number of a signal to come, what the waits that follow it depend on.
    awaited: BTreeMap<u64, Arc<Signal>>,
    /// Waits that have been enqueued, and those of them that have been issued.
    waits: [u64; 2],
    last_signal: Serial,
}

/// One wait for one semaphore.
#[derive(Clone)]
pub(crate) struct Turn {
    semaphore: Arc<Semaphore>,
    number: u64,
    shared: Option<Arc<vk::Semaphore>>,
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

/// Whether others signal it unseen.
fn is_opaque(shared: &Option<Arc<vk::Semaphore>>) -> bool {
    shared
        .as_ref()
        .is_some_and(|shared| shared.handle() == SemaphoreHandle::Opaque)
}

impl Semaphore {
    pub fn new(context: &Arc<Context>, device: &Device, link: Link) -> Result<Arc<Self>> {
        let (lane, mut state, offered) = (
            context.lane(device)?,
            State::default(),
            &device.caps().externals.semaphores,
        );
        let opened = &context.pools[lane].device;
        match link {
            Link::None => {}
            Link::Export(handle) => {
                ensure!(
                    offered.contains(&handle),
                    CL_INVALID_PROPERTY,
                    "the device cannot export {handle:?} handles"
                );
                state.shared = Some(vk::Semaphore::new(opened, handle)?);
            }
            Link::Import(handle, fd) => {
                ensure!(
                    offered.contains(&handle),
                    CL_INVALID_DEVICE,
                    "the device cannot import {handle:?} handles"
                );
                (state.shared, state.signals) = (
                    Some(import(opened, handle, fd)?),
                    (handle == SemaphoreHandle::Sync).into(),
                );
            }
        }
        Ok(Arc::new(Semaphore {
            context: context.clone(),
            lane,
            imported: matches!(link, Link::Import(..)),
            state: Mutex::new(state),
        }))
    }

    pub fn device(&self) -> &'static Device {
        self.context.devices()[self.lane]
    }

    pub fn exports(&self) -> Option<SemaphoreHandle> {
        self.state
            .lock()
            .shared
            .as_ref()
            .filter(|_| !self.imported)
            .map(|shared| shared.handle())
    }

    /// As far as this context's own commands tell.
    pub fn is_signalled(&self) -> bool {
        self.context.scheduler.with_lanes(|lanes| {
            let (lane, state) = (&mut lanes[self.lane], self.state.lock());
            lane.stream.ticket(state.last_signal);
            lane.stream.poll();
            state.signals > state.waits[1] && lane.has_passed(state.last_signal)
        })
    }

    /// A sync file takes the signal away, as a wait does.
    pub fn export(&self) -> Result<Option<OwnedFd>> {
        self.context
            .scheduler
            .settle(|| self.state.lock().promised == 0);
        let mut state = self.state.lock();
        let shared = state
            .shared
            .clone()
            .ok_or_else(|| error!(CL_INVALID_VALUE, "the semaphore was not made for export"))?;
        if shared.handle() == SemaphoreHandle::Opaque {
            return Ok(shared.export()?);
        }
        ensure!(
            state.signals > state.waits[0],
            CL_INVALID_OPERATION,
            "a sync file needs a signal that has been enqueued, and waits for no user event or semaphore"
        );
        let fd = shared.export()?;
        state.waits = state.waits.map(|count| count + 1);
        Ok(fd)
    }

    /// Replaces the sync file that it was made from.
    pub fn reimport(&self, fd: Option<BorrowedFd>) -> Result<()> {
        let mut state = self.state.lock();
        let fits = self.imported && !is_opaque(&state.shared);
        ensure!(
            fits,
            CL_INVALID_SEMAPHORE_KHR,
            "the semaphore was not made from a sync file"
        );
        state.shared = Some(import(
            &self.context.pools[self.lane].device,
            SemaphoreHandle::Sync,
            fd,
        )?);
        state.signals = state.waits[0] + 1;
        Ok(())
    }

    /// A signal has been enqueued.
    pub(crate) fn promise(&self) {
        self.state.lock().promised += 1;
    }

    /// A signal will never come, so its wait fails too.
    pub(crate) fn fail(&self, due: &mut Due) {
        let mut state = self.state.lock();
        let number = state.signals;
        match state.count_signal() {
            Some(awaited) => awaited.advance(cl::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, due),
            None => _ = state.failures.insert(number),
        }
    }
}

impl State {
    /// Gives what the signal's wait depends on, if that has been enqueued.
    fn count_signal(&mut self) -> Option<Arc<Signal>> {
        self.promised -= 1;
        self.signals += 1;
        self.awaited.remove(&(self.signals - 1))
    }
}

/// Counts all of the signals, or on an error none.
pub(crate) fn signal_all(
    semaphores: &[Arc<Semaphore>],
    lane: &mut Lane,
    due: &mut Due,
) -> Result<()> {
    lane.stream.check()?;
    for semaphore in semaphores {
        if let Some(shared) = &semaphore.state.lock().shared {
            lane.stream.signal(shared)?;
        }
    }
    for semaphore in semaphores {
        let mut state = semaphore.state.lock();
        state.last_signal = lane.stream.recorded();
        if let Some(awaited) = state.count_signal() {
            awaited.issue(state.last_signal, due);
        }
    }
    Ok(())
}

impl Turn {
    /// Joins the line, and gives the signal to wait for unless that has been issued.
    pub fn take(&mut self, due: &mut Due) -> Option<Arc<Signal>> {
        let mut state = self.semaphore.state.lock();
        self.number = state.waits[0];
        self.shared = state.shared.clone();
        state.waits[0] += 1;
        let number = match is_opaque(&self.shared) {
            // Others signal and wait unseen, so all that is known is which of our own signals is the latest.
            true if state.promised == 0 => return None,
            true => state.signals + state.promised - 1,
            false => self.number,
        };
        let signal = || Signal::command(self.semaphore.lane, false);
        if number >= state.signals {
            return Some(state.awaited.entry(number).or_insert_with(signal).clone());
        }
        let failed = state.failures.remove(&number).then(signal)?;
        failed.advance(cl::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, due);
        Some(failed)
    }

    pub fn wait(&self, lane: &mut Lane) -> Result<()> {
        let issued = &mut self.semaphore.state.lock().waits[1];
        *issued = (self.number + 1).max(*issued);
        Ok(self
            .shared
            .iter()
            .try_for_each(|shared| lane.stream.wait_for(shared))?)
    }
}

impl Queue {
    pub fn signal_semaphores(
        &self,
        semaphores: Vec<Arc<Semaphore>>,
        order: Order,
    ) -> Result<Option<Event>> {
        self.check_semaphores(&semaphores)?;
        let shared = semaphores
            .iter()
            .any(|semaphore| semaphore.state.lock().shared.is_some());
        self.enqueue_promptly(Work::Signal(semaphores), order, shared)
    }

    pub fn wait_semaphores(
        &self,
        semaphores: Vec<Arc<Semaphore>>,
        order: Order,
    ) -> Result<Option<Event>> {
        self.check_semaphores(&semaphores)?;
        let opaque = semaphores
            .iter()
            .any(|semaphore| is_opaque(&semaphore.state.lock().shared));
        let turns = semaphores.into_iter().map(|semaphore| Turn {
            semaphore,
            number: 0,
            shared: None,
        });
        self.enqueue_promptly(Work::Wait(turns.collect()), order, opaque)
    }

    fn check_semaphores(&self, semaphores: &[Arc<Semaphore>]) -> Result<()> {
        ensure!(
            !semaphores.is_empty(),
            CL_INVALID_VALUE,
            "num_sema_objects is 0"
        );
        semaphores.iter().try_for_each(|semaphore| {
            self.check_context(&semaphore.context, "one of sema_objects")?;
            ensure!(
                semaphore.lane == self.lane,
                CL_INVALID_COMMAND_QUEUE,
                "one of sema_objects is for another device"
            );
            Ok(())
        })
    }

    /// If others will act on it, returns only once the driver has the command, unless that takes a user
    /// event or a semaphore, which may be this very thread's to set.
    fn enqueue_promptly(&self, work: Work, order: Order, seen: bool) -> Result<Option<Event>> {
        let failed = order.after.iter().any(|event| event.signal.status() < 0);
        ensure!(
            !failed,
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            "an event of the wait list failed"
        );
        let event = self.enqueue(
            Command(work),
            Order {
                event: order.event || seen,
                ..order
            },
        )?;
        if let Some(event) = event.as_ref().filter(|_| seen) {
            self.context
                .scheduler
                .settle(|| event.signal.status() <= cl::CL_SUBMITTED);
        }
        Ok(event.filter(|_| order.event))
    }
}
