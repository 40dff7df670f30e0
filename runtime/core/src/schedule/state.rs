//! What the context's lock guards, and the steps that change it. None of them waits.

use super::backlog::{Backlog, Rank, Taken};
use super::executor::{Delay, Executor};
use super::job::Job;
use super::timeline::{Ending, Timeline};
use crate::command::pointers::Pointers;
use crate::command::work::Work;
use crate::error::{Error, Result};
use crate::object::context::{DeviceIndex, QueueId};
use crate::object::event::{Due, JobId, Position};
use crate::trace;
use opencl_sys as cl;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;
use tuff_vk_backend::{Buffer, now};

/// Is told of each command that fails after its call has returned.
pub(crate) type Listener = Arc<dyn Fn(&Error) + Send + Sync>;

#[derive(Default)]
pub(super) struct QueueState {
    /// Where all its issued commands are complete. A marker ends there, whatever other queues have added since.
    pub position: Position,
    /// The first failure that no call has returned yet.
    pub failure: Option<Error>,
    /// How many of its jobs workers hold.
    pub with_workers: usize,
    /// How many of those have [`Delay::Launching`].
    pub launching: usize,
    /// The application has released it, so the state goes with its last job.
    pub is_released: bool,
}

/// A job of the backlog that may use shared allocations.
pub(super) struct PointerUser {
    pub pointers: Pointers,
    /// The buffers of those that have been freed meanwhile, each with its device.
    pub freed: Vec<(DeviceIndex, Arc<Buffer>)>,
}

/// Slow work, for a worker thread.
pub(super) enum Errand<E: Executor> {
    Issue {
        id: JobId,
        job: Box<Job>,
        delay: Delay,
    },
    Chore {
        device: DeviceIndex,
        chore: E::Chore,
    },
}

pub(super) struct State<E: Executor> {
    /// By device. Empty once the context has been closed.
    pub timelines: Vec<Timeline<E>>,
    pub backlog: Backlog<Job>,
    pub pointer_users: BTreeMap<JobId, PointerUser>,
    pub queues: FxHashMap<QueueId, QueueState>,
    pub due: Due,
    /// Whoever holds the lock takes these with it as it lets go.
    pub errands: Vec<Errand<E>>,
    /// The same goes for these failures, which are yet to be logged.
    pub warnings: Vec<Error>,
    /// How many jobs and chores threads are working on outside the lock, those errands included.
    pub in_hand: usize,
    pub listener: Option<Listener>,
    /// Something has happened that a sleeper may care about. Whoever holds the lock wakes them all as it lets go.
    pub has_news: bool,
    /// Counts those wakings. A thread notes it under the lock and sleeps only while it stays the same, so it
    /// misses no news that comes in between.
    pub generation: u64,
    pub has_events_thread: bool,
}

pub(super) fn dependency_failed() -> Error {
    error!(
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
        "an event of the wait list failed"
    )
}

impl<E: Executor> State<E> {
    pub fn new(timelines: Vec<Timeline<E>>) -> Self {
        State {
            timelines,
            backlog: Backlog::new(),
            pointer_users: BTreeMap::new(),
            queues: FxHashMap::default(),
            due: Due::default(),
            errands: Vec::new(),
            warnings: Vec::new(),
            in_hand: 0,
            listener: None,
            has_news: false,
            generation: 0,
            has_events_thread: false,
        }
    }

    pub fn queue(&mut self, id: QueueId) -> &mut QueueState {
        self.queues.entry(id).or_default()
    }

    /// Drops the state of a released queue that has no job left.
    pub fn forget_if_done(&mut self, id: QueueId) {
        let queue = self.queue(id);
        if queue.is_released && queue.with_workers == 0 && !self.backlog.has_jobs(id) {
            self.queues.remove(&id);
        }
    }

    pub fn poll(&mut self) {
        for timeline in &mut self.timelines {
            timeline.executor.poll();
        }
    }

    /// Submits everything, and has the events thread see it to its end.
    pub fn watch_all(&mut self) {
        for timeline in &mut self.timelines {
            timeline.watch();
        }
    }

    pub fn is_watched(&self) -> bool {
        self.timelines.iter().any(Timeline::is_watched)
    }

    /// Whether the backlog may move without the application's doing anything.
    pub fn is_moving(&self) -> bool {
        self.in_hand != 0 || (self.timelines.len() > 1 && self.is_watched())
    }

    /// Ends and issues all that can be. The jobs that have left the backlog go to `spent`.
    pub fn advance(&mut self, spent: &mut Vec<Job>) {
        loop {
            for (device, timeline) in self.timelines.iter_mut().enumerate() {
                if let Some(chore) = timeline.executor.take_chore() {
                    self.errands.push(Errand::Chore { device, chore });
                    self.in_hand += 1;
                }
                self.has_news |= timeline.conclude(&mut self.due);
            }
            let mut any = false;
            while let Some(taken) = self.next_job() {
                spent.extend(self.start(taken));
                any = true;
            }
            if !any {
                return;
            }
            // The application may have flushed these long ago.
            self.watch_all();
            self.has_news = true;
        }
    }

    fn next_job(&mut self) -> Option<Taken<Job>> {
        for wake in self.due.wakes.drain(..) {
            self.backlog.wake(wake);
        }
        self.backlog.take_next()
    }

    /// Issues or fails a job of the backlog and gives it back, unless it goes to a worker.
    fn start(
        &mut self,
        Taken {
            id,
            mut job,
            doomed,
        }: Taken<Job>,
    ) -> Option<Job> {
        if doomed {
            self.fail(&mut job, &dependency_failed());
            self.leave_backlog(id, job.queue);
            return Some(job);
        }
        match self.try_issue(&mut job) {
            Ok(Some(delay)) => {
                self.hand_to_worker(id, job, delay);
                None
            }
            outcome => {
                self.finish_deferred(id, &mut job, outcome.map(drop));
                Some(job)
            }
        }
    }

    /// Puts a job in the backlog, until its events and its queue let it go.
    pub fn hold(&mut self, rank: Rank, job: Job) {
        for dependency in &job.after {
            dependency.add_dependant(self.backlog.next_id(), job.device, &mut self.due);
        }
        self.note_pointers(&job);
        self.backlog.push(job.queue, rank, job.after.len(), job);
        // What it waits for must get to the device, and someone must notice its end.
        self.poll();
        self.watch_all();
    }

    /// The job is the next to enter the backlog.
    pub fn note_pointers(&mut self, job: &Job) {
        let pointers = Pointers::of(&job.work);
        if !pointers.is_empty() {
            let freed = Vec::new();
            let user = PointerUser { pointers, freed };
            self.pointer_users.insert(self.backlog.next_id(), user);
        }
    }

    /// The job keeps its place in the backlog meanwhile.
    pub fn hand_to_worker(&mut self, id: JobId, job: Job, delay: Delay) {
        let queue = self.queue(job.queue);
        queue.with_workers += 1;
        if delay == Delay::Launching {
            queue.launching += 1;
        }
        self.in_hand += 1;
        self.errands.push(Errand::Issue {
            id,
            job: Box::new(job),
            delay,
        });
    }

    /// Records a job whose turn has come, as far as that can be done under the lock.
    pub fn try_issue(&mut self, job: &mut Job) -> Result<Option<Delay>> {
        job.begin(self.queue(job.queue).position);
        self.timelines[job.device]
            .executor
            .issue(&job.work, &mut job.progress)
    }

    /// All of a job has been recorded, or it has failed.
    pub fn finish(&mut self, job: &mut Job, outcome: &Result<()>) {
        match outcome {
            Ok(()) => self.succeed(job),
            Err(error) => {
                if job.work.uses_host_memory() {
                    // What was recorded before the error may still use that.
                    let serial = self.timelines[job.device].executor.recorded().serial;
                    job.progress.position.include(Position::after_batch(serial));
                }
                self.fail(job, error);
            }
        }
        self.queue(job.queue)
            .position
            .include(job.progress.position);
    }

    /// The same for a job whose call has returned, so that its failure must reach the application another way.
    pub fn finish_deferred(&mut self, id: JobId, job: &mut Job, outcome: Result<()>) {
        self.finish(job, &outcome);
        if let Err(error) = outcome {
            self.queue(job.queue)
                .failure
                .get_or_insert_with(|| error.clone());
            if let Some(listener) = self.listener.clone() {
                self.due.calls.push(Box::new(move || listener(&error)));
            }
        }
        self.leave_backlog(id, job.queue);
    }

    pub fn leave_backlog(&mut self, id: JobId, queue: QueueId) {
        self.backlog.remove(id);
        if let Some(user) = self.pointer_users.remove(&id) {
            for (device, buffer) in user.freed {
                self.timelines[device].executor.keep(&buffer);
            }
        }
        self.forget_if_done(queue);
    }

    fn succeed(&mut self, job: &mut Job) {
        let position = job.progress.position;
        let timeline = &mut self.timelines[job.device];
        if let Work::Signal(semaphores) = &job.work {
            for semaphore in semaphores {
                semaphore.issue_signal(position, &mut self.due);
            }
        }
        if let Some(event) = &job.event {
            let mut ending = Ending::plain(position, event, cl::CL_COMPLETE);
            if let Some(timing) = job.progress.timing.take() {
                let mut profile = event.profile.lock();
                profile.submitted = timing.host_start;
                profile.started = timing.host_start;
                profile.ended = now();
                ending.intervals = timing.device;
            }
            if trace::is_on() {
                ending.label = job.work.label().map(Box::new);
            }
            event.issue(position, &mut self.due);
            timeline.add(ending);
        }
        timeline.executor.pace(job.progress.weight);
    }

    fn fail(&mut self, job: &mut Job, error: &Error) {
        self.warnings.push(error.clone());
        if let Work::Signal(semaphores) = &job.work {
            for semaphore in semaphores {
                semaphore.fail_signal(&mut self.due);
            }
        }
        let Some(event) = &job.event else { return };
        if job.work.uses_host_memory() {
            self.timelines[job.device].add(Ending::plain(job.progress.position, event, error.code));
        } else {
            event.advance(error.code, &mut self.due);
        }
    }
}
