//! Events, as the application holds them.

use crate::schedule::{QueueId, Signal};
use crate::{Context, Result, cl};
use std::sync::Arc;

#[derive(Clone)]
pub struct Event {
    pub(crate) context: Arc<Context>,
    pub(crate) signal: Arc<Signal>,
    pub(crate) queue: Option<QueueId>,
    pub(crate) profiled: bool,
}

/// A command's times in nanoseconds, on the clock of [`now`](crate::now).
#[derive(Clone, Copy, Debug, Default)]
pub struct Profile {
    pub queued: u64,
    pub submitted: u64,
    pub started: u64,
    pub ended: u64,
}

impl Event {
    /// An event that the application completes.
    pub fn user(context: &Arc<Context>) -> Self {
        Event {
            context: context.clone(),
            signal: Signal::user(),
            queue: None,
            profiled: false,
        }
    }

    /// `CL_QUEUED` down to `CL_COMPLETE`, or an error code. Asking also flushes the command, so
    /// that polling ends.
    pub fn status(&self) -> cl::cl_int {
        if !self.signal.has_ended() {
            self.context.scheduler.poll(&self.signal);
        }
        self.signal.status()
    }

    /// Waits until every event has ended, well or not.
    pub fn wait_all(events: &[Event]) -> Result<()> {
        let one_context = events
            .windows(2)
            .all(|pair| Arc::ptr_eq(&pair[0].context, &pair[1].context));
        ensure!(
            one_context,
            CL_INVALID_CONTEXT,
            "the events in event_list belong to different contexts"
        );
        if let [first, _, ..] = events {
            first.context.scheduler.flush_all();
        }
        for event in events {
            event.context.scheduler.wait(&event.signal);
        }
        let mut failure = None;
        for event in events {
            let own = event
                .queue
                .and_then(|queue| event.context.scheduler.take_failure(queue));
            failure = failure.or(own);
        }
        for (index, event) in events.iter().enumerate() {
            let status = event.signal.status();
            ensure!(
                status == 0,
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                "event {index} failed with {status}"
            );
        }
        failure.map_or(Ok(()), |error| Err(error.of_earlier_command()))
    }

    pub fn set_status(&self, status: cl::cl_int) -> Result<()> {
        ensure!(
            self.signal.lane.is_none(),
            CL_INVALID_EVENT,
            "event is not a user event"
        );
        ensure!(
            status <= 0,
            CL_INVALID_VALUE,
            "execution_status {status} is neither CL_COMPLETE nor negative"
        );
        let first = self.context.scheduler.end_user_event(&self.signal, status);
        ensure!(
            first,
            CL_INVALID_OPERATION,
            "the status of event has already been set"
        );
        Ok(())
    }

    /// Calls `callback` once the event reaches `status` or fails: at once if it already has, and
    /// otherwise on the context's own thread. The argument is `status` or the error code.
    pub fn on_status(
        &self,
        status: cl::cl_int,
        callback: Box<dyn FnOnce(cl::cl_int) + Send>,
    ) -> Result<()> {
        let known = matches!(status, cl::CL_SUBMITTED | cl::CL_RUNNING | cl::CL_COMPLETE);
        ensure!(
            known,
            CL_INVALID_VALUE,
            "{status} is not CL_SUBMITTED, CL_RUNNING or CL_COMPLETE"
        );
        self.context
            .scheduler
            .subscribe(&self.signal, status, callback);
        Ok(())
    }

    pub fn profile(&self) -> Result<Profile> {
        ensure!(
            self.profiled,
            CL_PROFILING_INFO_NOT_AVAILABLE,
            "event is not from a queue with CL_QUEUE_PROFILING_ENABLE"
        );
        ensure!(
            self.status() == cl::CL_COMPLETE,
            CL_PROFILING_INFO_NOT_AVAILABLE,
            "event is not complete"
        );
        Ok(*self.signal.profile.lock())
    }
}
