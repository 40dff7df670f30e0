//! The context's lock, the threads that work under it, and the ways to wait.

use super::executor::{Delay, Executor, Lock};
use super::job::Job;
use super::state::{Errand, Listener, State};
use super::timeline::{Ending, Timeline};
use crate::error::{Error, Result};
use crate::object::context::{DeviceIndex, QueueId};
use crate::object::event::{Call, Callback, EventState, JobId, Position};
use opencl_sys as cl;
use parking_lot::{Condvar, Mutex};
use std::ops::ControlFlow::{self, Break, Continue};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock};
use std::time::Duration;
use tuff_compiler::ThreadPool;
use tuff_vk_backend::{self as vk, BackgroundWork, Serial, Ticket, is_forked};

/// How long a thread sleeps on one device before it looks for news from elsewhere.
const GLANCE: Duration = Duration::from_millis(1);
/// How long the events thread outlives its last task.
const LINGER: Duration = Duration::from_millis(500);
/// Workers mostly wait, and an in-order queue needs one at a time, so this is far more than the cores.
const MAX_WORKERS: usize = 64;
/// A main thread's, since a worker may run the driver's compiler.
const WORKER_STACK_BYTES: usize = 8 << 20;

/// They run the errands of all contexts.
static WORKERS: LazyLock<ThreadPool> = LazyLock::new(|| {
    ThreadPool::new("tuff-worker", WORKER_STACK_BYTES, |threads| {
        threads < MAX_WORKERS
    })
});

struct Shared<E: Executor> {
    /// The context's lock. Its rules:
    ///
    /// 1. **Nothing slow happens under it.** No thread compiles, waits for a device, writes a kernel's output,
    ///    or copies more than 256 KiB at a time on the host. A command that needs any of those keeps its place
    ///    in the backlog while a thread issues it in steps, and the lock is free between those. What remains
    ///    are the driver's calls to record, submit, allocate and free, one wait as a device fails, and the
    ///    writing of a trace.
    /// 2. **No code of the application runs under it.** Callbacks are collected, and run by the events thread.
    ///    Jobs are dropped after it, since they may hold the last reference to an object with destructors.
    /// 3. **Whoever holds it makes all the progress that can be made before letting go,** so a thread that waits
    ///    needs no other to notice that its work has ended. [`Scheduler::locked`] sees to that.
    /// 4. **The only locks taken under it are leaves:** those of an event, a semaphore, a memory pool, a buffer's
    ///    patches, a hardware queue and the trace. Never that of a kernel, a program or a command buffer.
    state: Mutex<State<E>>,
    /// Signalled as the state's generation changes.
    news: Condvar,
}

/// Turns the commands of all a context's queues into one ordered run for each device. Clones are the same one.
pub(crate) struct Scheduler<E: Executor>(Arc<Shared<E>>);

impl<E: Executor> Clone for Scheduler<E> {
    fn clone(&self) -> Self {
        Scheduler(self.0.clone())
    }
}

/// What a thread that cannot go on should sleep on.
pub(super) enum Pause {
    /// Nothing: it should look again.
    None,
    Device(Ticket),
    /// The device, but only for a [`GLANCE`].
    Glance(Ticket),
    /// The end of this generation.
    News(u64),
}

impl Pause {
    /// For a position that has not been reached.
    fn until<E: Executor>(state: &mut State<E>, device: DeviceIndex, position: Position) -> Self {
        let timeline = &mut state.timelines[device];
        match timeline.executor.ticket(position.serial) {
            Some(ticket) => Pause::Device(ticket),
            // Submitting has just failed.
            None if timeline.outcome(position).is_some() => Pause::None,
            // A worker is writing output.
            None => Pause::News(state.generation),
        }
    }

    /// For a job that is still in the backlog, where any device's progress or any news may release it.
    pub fn until_anything<E: Executor>(state: &mut State<E>) -> Self {
        let Some(timeline) = state
            .timelines
            .iter_mut()
            .find(|timeline| timeline.is_watched())
        else {
            return Pause::News(state.generation);
        };
        let oldest = timeline.executor.reached().serial + 1;
        timeline
            .executor
            .ticket(oldest)
            .map_or(Pause::None, Pause::Glance)
    }
}

impl<E: Executor> Scheduler<E> {
    /// Each executor comes with its device's name.
    pub fn new<'a>(executors: impl Iterator<Item = (E, &'a str)>) -> Self {
        let timelines = executors.map(|(executor, name)| Timeline::new(executor, name));
        let state = Mutex::new(State::new(timelines.collect()));
        Scheduler(Arc::new(Shared {
            state,
            news: Condvar::new(),
        }))
    }

    /// Runs `action` under the lock, makes progress, then runs `look`, which must cause none.
    fn locked<A, B>(
        &self,
        action: impl FnOnce(&mut State<E>) -> A,
        look: impl FnOnce(&mut State<E>, A) -> B,
    ) -> B {
        let mut spent = Vec::new();
        let mut state = self.0.state.lock();
        let was_watched = state.is_watched();
        let first = action(&mut state);
        state.advance(&mut spent);

        let needs_events_thread =
            !state.due.calls.is_empty() || (!was_watched && state.is_watched());
        if std::mem::take(&mut state.has_news) || needs_events_thread {
            state.generation += 1;
            self.0.news.notify_all();
        }
        let starts_events_thread =
            needs_events_thread && !std::mem::replace(&mut state.has_events_thread, true);
        let result = look(&mut state, first);
        let errands = std::mem::take(&mut state.errands);
        let warnings = std::mem::take(&mut state.warnings);
        drop(state);

        for error in warnings {
            log::warn!("an enqueued command failed: {error}");
        }
        for errand in errands {
            self.send(errand);
        }
        if starts_events_thread {
            self.start_events_thread();
        }
        result
    }

    pub(super) fn update<T>(&self, action: impl FnOnce(&mut State<E>) -> T) -> T {
        self.locked(action, |_, result| result)
    }

    /// Polls, and sleeps as `look` says, until that has an answer.
    pub(super) fn wait_until<T>(
        &self,
        mut look: impl FnMut(&mut State<E>) -> ControlFlow<T, Pause>,
    ) -> T {
        loop {
            match self.locked(State::poll, |state, ()| look(state)) {
                Break(answer) => return answer,
                Continue(Pause::None) => {}
                Continue(Pause::Device(ticket)) => ticket.wait(),
                Continue(Pause::Glance(ticket)) => ticket.sleep(GLANCE),
                Continue(Pause::News(seen)) => {
                    self.0
                        .news
                        .wait_while(&mut self.0.state.lock(), |state| state.generation == seen);
                }
            }
        }
    }

    /// The same for what only other threads bring about.
    pub(super) fn wait_for_news(&self, mut is_done: impl FnMut(&mut State<E>) -> bool) {
        self.wait_until(|state| {
            if is_done(state) {
                Break(())
            } else {
                Continue(Pause::News(state.generation))
            }
        });
    }

    #[cold]
    fn send(&self, errand: Errand<E>) {
        let scheduler = self.clone();
        let background = BackgroundWork::begin();
        WORKERS.spawn_or_run(move || {
            match errand {
                Errand::Issue { id, job, delay } => scheduler.issue_as_worker(id, job, delay),
                Errand::Chore { device, chore } => {
                    E::do_chore(&scheduler, device, chore);
                    scheduler.update(|state| {
                        state.in_hand -= 1;
                        state.has_news = true;
                    });
                }
            }
            drop(scheduler);
            drop(background);
        });
    }

    fn issue_as_worker(&self, id: JobId, mut job: Box<Job>, delay: Delay) {
        let queue = job.queue;
        let outcome = self.issue_slowly(&mut job, false).map(drop);
        self.update(|state| {
            state.in_hand -= 1;
            if delay == Delay::Launching {
                state.queue(queue).launching -= 1;
            }
            state.finish_deferred(id, &mut job, outcome);
            // The application may have flushed it long ago.
            state.watch_all();
            state.has_news = true;
        });
        // Releasing the queue waits for the next step, so the application's own references to the context are the last.
        drop(job);
        self.update(|state| {
            state.queue(queue).with_workers -= 1;
            state.forget_if_done(queue);
            state.has_news = true;
        });
    }

    /// A panic fails the job, which would otherwise hold up its queue for ever.
    pub(super) fn issue_slowly(&self, job: &mut Job, is_in_a_hurry: bool) -> Result<Option<Delay>> {
        let issue = AssertUnwindSafe(|| {
            E::issue_slowly(
                self,
                job.device,
                &job.work,
                &mut job.progress,
                is_in_a_hurry,
            )
        });
        catch_unwind(issue).unwrap_or_else(|panic| Err(Error::of_panic(&*panic)))
    }

    #[cold]
    fn start_events_thread(&self) {
        let scheduler = self.clone();
        let thread = std::thread::Builder::new().name("tuff-events".into());
        if let Err(error) = thread.spawn(move || scheduler.serve_events()) {
            self.0.state.lock().has_events_thread = false;
            log::warn!("callbacks are delayed: no thread can be started: {error}");
        }
    }

    /// The events thread exists only while there are callbacks to run, or work that nobody else will look at.
    fn serve_events(self) {
        loop {
            let (calls, pause) = self.locked(State::poll, |state, ()| {
                let calls = std::mem::take(&mut state.due.calls);
                let pause = if calls.is_empty() {
                    Pause::until_anything(state)
                } else {
                    Pause::None
                };
                (calls, pause)
            });
            for call in calls {
                call();
            }
            match pause {
                Pause::None => {}
                Pause::Device(ticket) | Pause::Glance(ticket) => ticket.sleep(GLANCE),
                Pause::News(seen) => {
                    let mut state = self.0.state.lock();
                    let is_quiet = |state: &mut State<E>| state.generation == seen;
                    if !state.timelines.is_empty() {
                        self.0.news.wait_while_for(&mut state, is_quiet, LINGER);
                    }
                    if is_quiet(&mut state) {
                        state.has_events_thread = false;
                        return;
                    }
                }
            }
        }
    }

    pub fn set_listener(&self, listener: Listener) {
        let _replaced = self.update(|state| state.listener.replace(listener));
    }

    /// The first command of `queue` that has failed after its call returned, once.
    pub fn take_failure(&self, queue: QueueId) -> Option<Error> {
        self.0.state.lock().queues.get_mut(&queue)?.failure.take()
    }

    /// Submits the work up to `position`, and says whether the device has reached it. It never waits for the device.
    pub fn poll(&self, device: DeviceIndex, position: Position) -> bool {
        if let Some(ticket) = self.with(device, |executor| executor.ticket(position.serial)) {
            ticket.make_readbacks();
        }
        self.locked(State::poll, |state, ()| {
            state.timelines[device].outcome(position).is_some()
        })
    }

    /// The same for an event, so that asking for its status again and again sees it end.
    pub fn poll_event(&self, event: &EventState) {
        match event.in_flight() {
            Some((device, position)) => _ = self.poll(device, position),
            None => self.update(State::poll),
        }
    }

    /// Returns when `event` has ended.
    pub fn wait_for_event(&self, event: &EventState) {
        if event.has_ended() {
            return;
        }
        self.wait_until(|state| match event.in_flight() {
            _ if event.has_ended() => Break(()),
            Some((device, position)) => Continue(Pause::until(state, device, position)),
            None => Continue(Pause::until_anything(state)),
        });
    }

    /// Returns when `is_done` holds, or when only the application can move the backlog any further.
    pub fn settle(&self, is_done: impl Fn() -> bool) {
        self.wait_until(|state| {
            if is_done() || !state.is_moving() {
                Break(())
            } else {
                Continue(Pause::until_anything(state))
            }
        });
    }

    pub fn flush_all(&self) {
        self.update(|state| {
            for timeline in &mut state.timelines {
                // A failure reaches the commands through their endings.
                let _ = timeline.executor.flush();
            }
        });
    }

    /// Returns false if the event had ended already.
    pub fn end_user_event(&self, event: &EventState, status: cl::cl_int) -> bool {
        self.update(|state| {
            if event.has_ended() {
                return false;
            }
            event.advance(status, &mut state.due);
            state.has_news = true;
            true
        })
    }

    /// Calls `callback` once `event` has reached `status`: here and now if it has.
    pub fn subscribe(&self, event: &EventState, status: cl::cl_int, callback: Callback) {
        let watch = |state: &mut State<E>| {
            state.poll();
            if event.in_flight().is_some() {
                state.watch_all();
            }
        };
        if let Some(call) = self.locked(watch, |_, ()| event.subscribe(status, callback)) {
            call();
        }
    }

    /// Runs `call` once each device has retired its batch of `serials`: here and now if they all have.
    pub fn after_batches(&self, serials: &[Serial], call: Call) {
        let events = self.update(|state| {
            state.poll();
            let mut events = Vec::new();
            for (device, (timeline, &serial)) in state.timelines.iter_mut().zip(serials).enumerate()
            {
                if !timeline.has_passed(serial) {
                    let event = EventState::command(device, false);
                    let position = Position::after_batch(serial);
                    event.issue(position, &mut state.due);
                    timeline.add(Ending::plain(position, &event, cl::CL_COMPLETE));
                    events.push(event);
                }
            }
            events
        });
        // Each link subscribes the next to one event.
        let chain = events.into_iter().fold(call, |next, event| {
            let scheduler = self.clone();
            Box::new(move || scheduler.subscribe(&event, cl::CL_COMPLETE, Box::new(|_| next())))
        });
        chain();
    }

    /// Submits the queue's commands, and returns once workers have none of them. So a program that releases
    /// everything and exits without waiting still has its kernels run, as its context closes.
    pub fn release_queue(&self, queue: QueueId) {
        if is_forked() {
            return;
        }
        // On a worker this is a destructor's doing, and the worker would wait for itself.
        if !WORKERS.is_current() {
            self.wait_for_news(|state| state.queue(queue).with_workers == 0);
        }
        self.update(|state| {
            state.queue(queue).is_released = true;
            state.forget_if_done(queue);
            state.poll();
            state.watch_all();
        });
    }

    /// Finishes all work and frees the executors. Nothing can be enqueued afterwards.
    pub fn close(&self) {
        if is_forked() {
            return std::mem::forget(self.clone());
        }
        let timelines = self.wait_until(|state| {
            for device in 0..state.timelines.len() {
                let position = state.timelines[device].executor.recorded();
                if state.timelines[device].outcome(position).is_none() {
                    return Continue(Pause::until(state, device, position));
                }
            }
            if state.in_hand != 0 {
                return Continue(Pause::News(state.generation));
            }
            Break(std::mem::take(&mut state.timelines))
        });
        drop(timelines);
        self.update(|state| state.has_news = true);
    }
}

impl<E: Executor> Lock<E> for Scheduler<E> {
    fn with<T>(&self, device: DeviceIndex, action: impl FnOnce(&mut E) -> T) -> T {
        self.update(|state| action(&mut state.timelines[device].executor))
    }

    fn announce(&self, device: DeviceIndex, action: impl FnOnce(&mut E)) {
        self.update(|state| {
            action(&mut state.timelines[device].executor);
            state.has_news = true;
        });
    }

    fn retry(&self, mut attempt: impl FnMut() -> bool) {
        self.wait_for_news(|_| attempt());
    }

    fn wait(&self, device: DeviceIndex, position: Position) -> vk::Result<()> {
        self.wait_until(|state| match state.timelines[device].outcome(position) {
            Some(outcome) => Break(outcome),
            None => Continue(Pause::until(state, device, position)),
        })
    }
}
