//! The way of a new command: issued at once, issued in steps, or held in the backlog.

use super::backlog::Rank;
use super::executor::{Delay, Executor, Lock};
use super::job::Job;
use super::scheduler::Scheduler;
use super::state::{State, dependency_failed};
use crate::command::work::Work;
use crate::error::Result;
use crate::object::context::QueueId;
use crate::object::event::{EventState, JobId};
use opencl_sys as cl;
use std::sync::Arc;
use tuff_vk_backend::Direction;

/// What has become of a new job under the lock. It has stayed with the caller unless it is held.
enum Fate {
    /// Issued, or failed.
    Finished(Result<()>),
    /// The caller must issue the rest, while the job keeps this place in the backlog.
    Unfinished(JobId),
    /// In the backlog, or with a worker. It has an event if the call blocks.
    Held(Option<Arc<EventState>>),
    /// Nothing: the caller must wait until the queue's launches are issued, and try again.
    BehindLaunch,
}

impl<E: Executor> State<E> {
    fn admit(&mut self, slot: &mut Option<Job>, rank: Rank, blocking: bool) -> Fate {
        let job = slot.as_mut().expect("the caller has the job");
        let is_held_up = self.backlog.holds_up(job.queue, rank);
        // Many programs reuse the memory of a write that does not block, as most drivers copy it at once. They
        // should not go wrong only when a kernel is new or long.
        let is_write =
            matches!(&job.work, Work::Transfer(transfer) if transfer.direction == Direction::Write);
        if is_held_up && is_write && self.queue(job.queue).launching != 0 {
            return Fate::BehindLaunch;
        }
        job.join_semaphores(&mut self.due);
        if is_held_up || !job.after.iter().all(|event| event.frees(job.device)) {
            if blocking {
                job.event
                    .get_or_insert_with(|| EventState::command(job.device, false));
            }
            let event = job.event.clone();
            self.hold(rank, slot.take().expect("just seen"));
            return Fate::Held(event);
        }
        match self.try_issue(job) {
            Ok(Some(delay)) => {
                self.note_pointers(job);
                let id = self.backlog.push_taken(job.queue, rank);
                if blocking || delay == Delay::Brief {
                    self.in_hand += 1;
                    return Fate::Unfinished(id);
                }
                self.hand_to_worker(id, slot.take().expect("just seen"), delay);
                Fate::Held(None)
            }
            outcome => {
                let outcome = outcome.map(drop);
                self.finish(job, &outcome);
                if blocking {
                    // The device can start while this thread goes round to wait.
                    self.timelines[job.device]
                        .executor
                        .ticket(job.progress.position.serial);
                }
                Fate::Finished(outcome)
            }
        }
    }
}

impl<E: Executor> Scheduler<E> {
    /// If the call blocks, it returns when the command has ended, with the first failure of its queue.
    ///
    /// A job is large, so it stays in the caller's `slot` unless it has to be held.
    pub fn submit(&self, rank: Rank, slot: &mut Option<Job>, blocking: bool) -> Result<()> {
        let queue = slot.as_ref().expect("the caller has a job").queue;
        let outcome = loop {
            match self.update(|state| state.admit(slot, rank, blocking)) {
                Fate::Finished(outcome) => break outcome,
                Fate::Unfinished(id) => match self.issue_here(id, slot, blocking) {
                    Some(outcome) => break outcome,
                    None => return Ok(()),
                },
                Fate::Held(Some(event)) if blocking => return self.wait_for_held(queue, &event),
                Fate::Held(_) => return Ok(()),
                Fate::BehindLaunch => self.wait_for_news(|state| state.queue(queue).launching == 0),
            }
        };
        let job = slot.as_ref().expect("it has stayed");
        match outcome {
            Ok(()) if blocking => {
                self.wait(job.device, job.progress.position)?;
                self.take_failure(queue)
                    .map_or(Ok(()), |error| Err(error.of_earlier_command()))
            }
            Err(error) if job.work.uses_host_memory() => {
                // The caller may free that once it has the error.
                let _ = self.wait(job.device, job.progress.position);
                Err(error)
            }
            outcome => outcome,
        }
    }

    /// `None` if the job has gone to a worker after all.
    #[cold]
    fn issue_here(&self, id: JobId, slot: &mut Option<Job>, blocking: bool) -> Option<Result<()>> {
        let outcome = self.issue_slowly(slot.as_mut().expect("it has stayed"), !blocking);
        self.update(|state| {
            state.in_hand -= 1;
            state.has_news = true;
            if let Ok(Some(delay)) = outcome {
                state.hand_to_worker(id, slot.take()?, delay);
                return None;
            }
            let job = slot.as_mut()?;
            let outcome = outcome.map(drop);
            state.finish(job, &outcome);
            state.leave_backlog(id, job.queue);
            Some(outcome)
        })
    }

    #[cold]
    fn wait_for_held(&self, queue: QueueId, event: &EventState) -> Result<()> {
        self.wait_for_event(event);
        let status = event.status();
        match self.take_failure(queue) {
            // It is this command's own.
            Some(error) if error.code == status => Err(error),
            _ if status == cl::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => {
                Err(dependency_failed())
            }
            Some(error) => Err(error.of_earlier_command()),
            None if status == cl::CL_COMPLETE => Ok(()),
            None => Err(error!(
                CL_OUT_OF_RESOURCES,
                "the command failed with {status}"
            )),
        }
    }
}
