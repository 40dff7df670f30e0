//! Binary semaphores. The nth wait to be enqueued follows the nth signal to be issued. A lane runs its commands in
//! order, so only a semaphore that is shared through a file descriptor needs one of Vulkan's.

use crate::schedule::{Command, Lane, Readiness, Work};
use crate::{Context, Device, Event, Order, Queue, Result, cl};
use parking_lot::Mutex;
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
    /// Those that have been issued, or have failed.
    signals: u64,
    /// The numbers of those that failed, until a wait learns of it.
    failures: Vec<u64>,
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
            "a sync file needs a signal to have been enqueued"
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

    pub(crate) fn signal(&self, lane: &mut Lane) -> Result<()> {
        let mut state = self.state.lock();
        state
            .shared
            .iter()
            .try_for_each(|shared| lane.stream.signal(shared))?;
        (state.signals, state.last_signal) = (state.signals + 1, lane.stream.recorded());
        Ok(())
    }

    /// A signal will never come, so its wait fails too.
    pub(crate) fn fail(&self) {
        let state = &mut *self.state.lock();
        state.failures.retain(|&number| number >= state.waits[1]);
        state.failures.push(state.signals);
        state.signals += 1;
    }
}

impl Turn {
    /// Joins the line, once nothing can keep the command from being enqueued.
    pub fn take(&mut self) {
        let mut state = self.semaphore.state.lock();
        (self.number, self.shared) = (state.waits[0], state.shared.clone());
        state.waits[0] += 1;
    }

    pub fn readiness(&self) -> Readiness {
        let state = self.semaphore.state.lock();
        match state.signals > self.number {
            _ if is_opaque(&self.shared) => Readiness::Ready,
            true if state.failures.contains(&self.number) => Readiness::Doomed,
            true => Readiness::Ready,
            false => Readiness::Waiting,
        }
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

    /// If others will act on it, returns only once the driver has the command.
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
                .wait_for(&event.signal, cl::CL_SUBMITTED);
        }
        Ok(event.filter(|_| order.event))
    }
}
