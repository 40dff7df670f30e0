//! Turns the commands of all a context's queues into one stream for each device.
//!
//! The calling thread issues a command at once if all that it depends on is complete or already in
//! the same stream; otherwise the command joins the backlog. Whoever holds the lock makes what
//! progress can be made before letting go, so a thread that waits needs no other. The context's own
//! thread exists only while there are callbacks to run, or work that nobody else will look at.

mod backlog;
mod command;
mod lane;
mod signal;

pub(crate) use backlog::{QueueId, Rank};
pub use command::Command;
pub(crate) use command::{HostTransfer, Work};
pub(crate) use lane::{Epilogue, Lane, Scratch, record};
pub(crate) use signal::{Call, Due, Signal};

use crate::{Error, Result, cl};
use backlog::{Backlog, Taken};
use parking_lot::{Condvar, Mutex};
use rustc_hash::FxHashMap;
use signal::Callback;
use smallvec::SmallVec;
use std::sync::Arc;
use std::time::Duration;
use tuff_vk_backend::{Pool, Serial, Ticket};

/// How long a thread sleeps on one lane before it looks for news from elsewhere.
const GLANCE: Duration = Duration::from_millis(1);
/// How long the context's thread outlives its last task.
const LINGER: Duration = Duration::from_millis(500);

/// Is told of each command that fails after its call has returned.
pub(crate) type Listener = Arc<dyn Fn(&Error) + Send + Sync>;

pub(crate) struct Job {
    pub queue: QueueId,
    pub lane: usize,
    pub work: Work,
    pub after: SmallVec<[Arc<Signal>; 2]>,
    pub signal: Option<Arc<Signal>>,
    /// It is bulk work, and has waited for the device once.
    pub postponed: bool,
}

impl Job {
    /// Whether it is bulk work that should let the device finish first.
    fn must_wait(&self, lane: &mut Lane) -> bool {
        if self.postponed || !lane.is_bulk(&self.work) {
            return false;
        }
        lane.stream.poll();
        !lane.has_passed(lane.stream.recorded())
    }

    fn issue(&mut self, lanes: &mut [Lane], due: &mut Due) -> Result<()> {
        lane::issue(lanes, self.lane, &mut self.work, self.signal.as_ref(), due)
    }
}

fn doomed() -> Error {
    error!(
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        "an event of the wait list failed"
    )
}

struct State {
    lanes: Vec<Lane>,
    backlog: Backlog<Job>,
    due: Due,
    /// How many jobs of the backlog wait for the device.
    postponed: usize,
    /// For each queue, the first failure that no call has returned yet.
    failures: FxHashMap<QueueId, Error>,
    listener: Option<Listener>,
    /// Something has happened that a sleeper may care about.
    stirred: bool,
    /// Counts such happenings.
    generation: u64,
    has_thread: bool,
}

impl State {
    fn poll(&mut self) {
        self.lanes.iter_mut().for_each(|lane| lane.stream.poll());
    }

    /// Submits everything, and has the context's thread see it to its end.
    fn watch_all(&mut self) {
        for lane in &mut self.lanes {
            // A failure reaches the commands through their epilogues.
            let _ = lane.stream.flush();
            lane.watched = lane.stream.recorded();
        }
    }

    fn is_watching(&self) -> bool {
        self.lanes.iter().any(|lane| !lane.has_passed(lane.watched))
    }

    /// The oldest work in flight that the context's thread is to see to its end.
    fn watched_ticket(&mut self) -> Option<Ticket> {
        let lane = self
            .lanes
            .iter_mut()
            .find(|lane| !lane.has_passed(lane.watched))?;
        lane.stream.ticket(lane.stream.completed() + 1)
    }

    /// Concludes and starts all that can be. Returns whether anything changed.
    fn advance(&mut self, started: &mut Vec<Job>) -> bool {
        let mut changed = std::mem::take(&mut self.stirred);
        loop {
            for lane in &mut self.lanes {
                changed |= lane.conclude(&mut self.due);
            }
            let mut any = false;
            while let Some(taken) = self.next_job() {
                started.extend(self.start(taken));
                any = true;
            }
            if !any {
                return changed;
            }
            // The application may have flushed these long ago.
            self.watch_all();
            changed = true;
        }
    }

    fn next_job(&mut self) -> Option<Taken<Job>> {
        for wake in self.due.wakes.drain(..) {
            self.backlog.wake(wake);
        }
        self.backlog.take_next()
    }

    /// Issues or fails a job of the backlog and gives it back, unless it must go on waiting.
    fn start(
        &mut self,
        Taken {
            id,
            mut job,
            doomed: is_doomed,
        }: Taken<Job>,
    ) -> Option<Job> {
        if job.postponed {
            self.postponed -= 1;
        }
        if is_doomed {
            self.fail(&job, &doomed());
        } else if job.must_wait(&mut self.lanes[job.lane]) {
            self.lanes[job.lane].afterwards(Epilogue::Wake(id));
            self.postponed += 1;
            job.postponed = true;
            self.backlog.postpone(id, job);
            return None;
        } else if let Err(error) = job.issue(&mut self.lanes, &mut self.due) {
            self.fail(&job, &error);
            self.failures
                .entry(job.queue)
                .or_insert_with(|| error.clone());
            if let Some(listener) = self.listener.clone() {
                self.due.calls.push(Box::new(move || listener(&error)));
            }
        }
        self.backlog.remove(id);
        Some(job)
    }

    fn fail(&mut self, job: &Job, error: &Error) {
        log::warn!("an enqueued command failed: {error}");
        if let Work::Signal(semaphores) = &job.work {
            for semaphore in semaphores {
                semaphore.fail(&mut self.due);
            }
        }
        if let Some(signal) = &job.signal {
            signal.advance(error.code, &mut self.due);
        }
    }

    /// Whether the backlog may move without the application's doing anything.
    fn is_moving(&self) -> bool {
        self.postponed != 0 || (self.lanes.len() > 1 && self.is_watching())
    }
}

pub(crate) struct Scheduler {
    state: Mutex<State>,
    changed: Condvar,
}

/// What a thread that cannot go on should sleep on.
enum Pause {
    Device(Ticket),
    Glance(Ticket),
    News(u64),
}

impl Scheduler {
    pub fn new(pools: &[Arc<Pool>]) -> Arc<Self> {
        let lanes = pools.iter().map(Lane::new).collect();
        let state = State {
            lanes,
            backlog: Backlog::new(),
            due: Due::default(),
            postponed: 0,
            failures: FxHashMap::default(),
            listener: None,
            stirred: false,
            generation: 0,
            has_thread: false,
        };
        Arc::new(Scheduler {
            state: Mutex::new(state),
            changed: Condvar::new(),
        })
    }

    /// Runs `action` under the lock, makes progress, then runs `look`.
    fn locked<A, B>(
        self: &Arc<Self>,
        action: impl FnOnce(&mut State) -> A,
        look: impl FnOnce(&mut State, A) -> B,
    ) -> B {
        // Dropped after the lock: a job may hold the last reference to a memory object.
        let mut started = Vec::new();
        let mut state = self.state.lock();
        let watched = state.is_watching();
        let first = action(&mut state);

        let changed = state.advance(&mut started);
        let needs_thread = !state.due.calls.is_empty() || (state.is_watching() && !watched);
        if changed || needs_thread {
            state.generation += 1;
            self.changed.notify_all();
        }
        if needs_thread && !state.has_thread {
            let scheduler = self.clone();
            match std::thread::Builder::new()
                .name("tuff-events".into())
                .spawn(move || scheduler.serve())
            {
                Ok(_) => state.has_thread = true,
                Err(error) => {
                    log::warn!("callbacks are delayed: no thread can be started: {error}")
                }
            }
        }
        look(&mut state, first)
    }

    fn with<T>(self: &Arc<Self>, action: impl FnOnce(&mut State) -> T) -> T {
        self.locked(action, |_, result| result)
    }

    pub fn with_lanes<T>(self: &Arc<Self>, action: impl FnOnce(&mut [Lane]) -> T) -> T {
        self.with(|state| action(&mut state.lanes))
    }

    /// The context's own thread.
    fn serve(self: Arc<Self>) {
        loop {
            let (due, ticket, generation) = self.locked(State::poll, |state, ()| {
                (
                    std::mem::take(&mut state.due.calls),
                    state.watched_ticket(),
                    state.generation,
                )
            });
            if !due.is_empty() {
                drop(ticket);
                due.into_iter().for_each(|call| call());
            } else if let Some(ticket) = ticket {
                ticket.sleep(GLANCE);
            } else {
                let mut state = self.state.lock();
                let quiet = |state: &mut State| state.generation == generation;
                self.changed.wait_while_for(&mut state, quiet, LINGER);
                if quiet(&mut state) || state.lanes.is_empty() {
                    state.has_thread = false;
                    return;
                }
            }
        }
    }

    pub fn set_listener(self: &Arc<Self>, listener: Listener) {
        self.with(|state| state.listener = Some(listener));
    }

    /// The first command of `queue` that has failed after its call returned, once.
    pub fn take_failure(&self, queue: QueueId) -> Option<Error> {
        self.state.lock().failures.remove(&queue)
    }

    pub fn submit(self: &Arc<Self>, rank: Rank, job: Job, blocking: bool) -> Result<()> {
        enum Fate {
            Issued(Serial),
            Held(Option<Arc<Signal>>),
        }
        let (lane, queue) = (job.lane, job.queue);
        // A job that is issued is dropped after the lock.
        let mut slot = Some(job);
        let fate = self.with(|state| {
            let job = slot.as_mut().expect("just filled");
            if let Work::Signal(semaphores) = &job.work {
                semaphores.iter().for_each(|semaphore| semaphore.promise());
            }
            if let Work::Wait(turns) = &mut job.work {
                job.after.extend(
                    turns
                        .iter_mut()
                        .filter_map(|turn| turn.take(&mut state.due)),
                );
            }
            if !state.backlog.holds_up(queue, rank)
                && job.after.iter().all(|signal| signal.frees(lane))
                && !job.must_wait(&mut state.lanes[lane])
            {
                job.issue(&mut state.lanes, &mut state.due)
                    .inspect_err(|error| state.fail(job, error))?;
                let stream = &mut state.lanes[lane].stream;
                if blocking {
                    stream.flush()?;
                }
                return Ok::<_, Error>(Fate::Issued(stream.recorded()));
            }
            let mut job = slot.take().expect("just filled");
            if blocking {
                job.signal
                    .get_or_insert_with(|| Signal::command(lane, false));
            }
            let signal = job.signal.clone();
            let after = std::mem::take(&mut job.after);
            for dependency in &after {
                dependency.add_dependant(state.backlog.next_id(), lane, &mut state.due);
            }
            state.backlog.push(queue, rank, after.len(), job);
            state.poll();
            state.watch_all();
            Ok(Fate::Held(signal))
        })?;
        let mut status = cl::CL_COMPLETE;
        match fate {
            Fate::Issued(serial) if blocking => self.wait_for_batch(lane, serial)?,
            Fate::Held(Some(signal)) if blocking => {
                self.wait(&signal);
                status = signal.status();
            }
            _ => return Ok(()),
        }
        match (status, self.take_failure(queue)) {
            (_, Some(error)) if error.code == status => Err(error),
            (cl::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, _) => Err(doomed()),
            (_, Some(error)) => Err(error.of_earlier_command()),
            (cl::CL_COMPLETE, None) => Ok(()),
            (_, None) => Err(error!(
                CL_OUT_OF_RESOURCES,
                "the command failed with {status}"
            )),
        }
    }

    /// Waits for all that has been issued on `lane`.
    pub fn drain(self: &Arc<Self>, lane: usize) -> Result<()> {
        self.wait_for_batch(lane, self.with_lanes(|lanes| lanes[lane].stream.recorded()))
    }

    fn wait_for_batch(self: &Arc<Self>, lane: usize, serial: Serial) -> Result<()> {
        loop {
            let ticket = self.locked(State::poll, |state, ()| {
                let stream = &mut state.lanes[lane].stream;
                match (stream.ticket(serial), stream.failure()) {
                    (None, Some(fault)) if serial > stream.completed() => Err(fault.clone()),
                    (ticket, _) => Ok(ticket),
                }
            })?;
            let Some(ticket) = ticket else { return Ok(()) };
            ticket.wait();
        }
    }

    /// Submits the command, if it has been issued, and retires what has ended.
    fn nudge(state: &mut State, signal: &Signal) {
        if let Some((lane, serial)) = signal.issued() {
            state.lanes[lane].stream.ticket(serial);
        }
        state.poll();
    }

    pub fn poll(self: &Arc<Self>, signal: &Signal) {
        self.with(|state| Self::nudge(state, signal));
    }

    /// Returns when `signal` has ended.
    pub fn wait(self: &Arc<Self>, signal: &Signal) {
        self.wait_for(signal, cl::CL_COMPLETE)
    }

    /// Returns when `done` holds, or when only the application can move the backlog any further.
    pub fn settle(self: &Arc<Self>, done: impl Fn() -> bool) {
        while let Some(ticket) = self.locked(State::poll, |state, ()| {
            if done() || !state.is_moving() {
                None
            } else {
                state.watched_ticket()
            }
        }) {
            ticket.sleep(GLANCE);
        }
    }

    /// Returns when `signal` has reached `status`, or failed.
    fn wait_for(self: &Arc<Self>, signal: &Signal, status: cl::cl_int) {
        while signal.status() > status {
            let pause = self.locked(
                |state| Self::nudge(state, signal),
                |state, ()| match signal.issued() {
                    _ if signal.status() <= status => None,
                    Some((lane, serial)) => {
                        state.lanes[lane].stream.ticket(serial).map(Pause::Device)
                    }
                    None => Some(
                        state
                            .watched_ticket()
                            .map_or(Pause::News(state.generation), Pause::Glance),
                    ),
                },
            );
            match pause {
                None => {}
                Some(Pause::Device(ticket)) => ticket.wait(),
                Some(Pause::Glance(ticket)) => ticket.sleep(GLANCE),
                Some(Pause::News(seen)) => {
                    self.changed
                        .wait_while(&mut self.state.lock(), |state| state.generation == seen);
                }
            }
        }
    }

    pub fn flush(self: &Arc<Self>, lane: usize) -> Result<()> {
        Ok(self.with_lanes(|lanes| lanes[lane].stream.flush())?)
    }

    pub fn flush_all(self: &Arc<Self>) {
        // A failure reaches the commands through their epilogues.
        self.with_lanes(|lanes| lanes.iter_mut().for_each(|lane| drop(lane.stream.flush())));
    }

    pub fn release_queue(self: &Arc<Self>, queue: QueueId) {
        if tuff_vk_backend::is_forked() {
            return;
        }
        self.with(|state| {
            state.failures.remove(&queue);
            state.poll();
            state.watch_all();
        });
    }

    /// Returns false if the event had ended already.
    pub fn end_user_event(self: &Arc<Self>, signal: &Signal, status: cl::cl_int) -> bool {
        self.with(|state| {
            let first = !signal.has_ended();
            if first {
                signal.advance(status, &mut state.due);
                state.stirred = true;
                state.generation += 1;
                self.changed.notify_all();
            }
            first
        })
    }

    pub fn subscribe(self: &Arc<Self>, signal: &Signal, status: cl::cl_int, callback: Callback) {
        let due = self.locked(
            |state| {
                state.poll();
                if signal.issued().is_some() {
                    state.watch_all();
                }
            },
            |_, ()| signal.subscribe(status, callback),
        );
        due.into_iter().for_each(|call| call());
    }

    /// Runs `call` once each lane has passed its serial: here and now if they all have.
    pub fn after_batches(self: &Arc<Self>, serials: &[Serial], call: Call) {
        let waiting: Vec<_> = self.with(|state| {
            state.poll();
            let mut waiting = Vec::new();
            for (index, (lane, &serial)) in state.lanes.iter_mut().zip(serials).enumerate() {
                if !lane.has_passed(serial) {
                    let signal = Signal::command(index, false);
                    signal.issue(lane.stream.recorded(), &mut state.due);
                    lane.afterwards(Epilogue::Complete(signal.clone(), None, None));
                    waiting.push(signal);
                }
            }
            waiting
        });
        let chained = waiting.into_iter().fold(call, |next, signal| {
            let scheduler = self.clone();
            Box::new(move || scheduler.subscribe(&signal, cl::CL_COMPLETE, Box::new(|_| next())))
        });
        chained();
    }

    /// Finishes all work and frees the streams. Nothing can be enqueued afterwards.
    pub fn close(self: &Arc<Self>) {
        if tuff_vk_backend::is_forked() {
            return std::mem::forget(self.clone());
        }
        // A failure reaches the commands through their epilogues.
        self.with_lanes(|lanes| {
            lanes
                .iter_mut()
                .for_each(|lane| drop(lane.stream.wait(lane.stream.recorded())))
        });
        self.with(|state| {
            state.lanes.clear();
            state.stirred = true;
        });
    }
}
