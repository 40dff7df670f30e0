//! Events, as the application holds them.

use crate::error::Result;
use crate::object::context::{Context, QueueId};
use crate::object::event::{EventState, Profile};
use opencl_sys as cl;
use std::sync::Arc;

#[derive(Clone)]
pub struct Event {
    pub(super) context: Arc<Context>,
    pub(super) state: Arc<EventState>,
    /// `None` for a user event.
    pub(super) queue: Option<QueueId>,
    /// The application asked for its times. Tracing takes them too.
    pub(super) profiled: bool,
}

impl Event {
    /// An event that the application completes.
    pub fn user(context: &Arc<Context>) -> Self {
        Event {
            context: context.clone(),
            state: EventState::user(),
            queue: None,
            profiled: false,
        }
    }

    /// `CL_QUEUED` down to `CL_COMPLETE`, or an error code. Asking also flushes the command, so
    /// that polling ends.
    pub fn status(&self) -> cl::cl_int {
        if !self.state.has_ended() {
            self.context.scheduler().poll_event(&self.state);
        }
        self.state.status()
    }

    /// Waits until every event has ended, well or not.
    pub fn wait_all(events: &[Event]) -> Result<()> {
        let Some(first) = events.first() else {
            return Ok(());
        };
        ensure!(
            events
                .iter()
                .all(|event| Arc::ptr_eq(&event.context, &first.context)),
            CL_INVALID_CONTEXT,
            "the events in event_list belong to different contexts"
        );
        let scheduler = first.context.scheduler();
        if events.len() > 1 {
            scheduler.flush_all();
        }
        for event in events {
            scheduler.wait_for_event(&event.state);
        }
        let mut failure = None;
        for queue in events.iter().filter_map(|event| event.queue) {
            failure = failure.or(scheduler.take_failure(queue));
        }
        for (index, event) in events.iter().enumerate() {
            let status = event.state.status();
            ensure!(
                status == cl::CL_COMPLETE,
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                "event {index} failed with {status}"
            );
        }
        failure.map_or(Ok(()), |error| Err(error.of_earlier_command()))
    }

    pub fn set_status(&self, status: cl::cl_int) -> Result<()> {
        ensure!(
            self.queue.is_none(),
            CL_INVALID_EVENT,
            "event is not a user event"
        );
        ensure!(
            status <= 0,
            CL_INVALID_VALUE,
            "execution_status {status} is neither CL_COMPLETE nor negative"
        );
        let is_first = self.context.scheduler().end_user_event(&self.state, status);
        ensure!(
            is_first,
            CL_INVALID_OPERATION,
            "the status of event has already been set"
        );
        Ok(())
    }

    /// Calls `callback` once the event reaches `status` or fails: at once if it already has, and
    /// otherwise on the events thread. The argument is `status` or the error code.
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
            .scheduler()
            .subscribe(&self.state, status, callback);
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
        Ok(*self.state.profile.lock())
    }
}
