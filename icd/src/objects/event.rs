//! Events.

use crate::ffi::prelude::*;
use crate::objects::context::Context;
use crate::objects::queue::Queue;
use smallvec::SmallVec;

pub(crate) struct Event {
    pub inner: rt::Event,
    pub source: Source,
}

pub(crate) enum Source {
    User(Shared<Context>),
    /// A fence of OpenGL or EGL.
    Fence(Shared<Context>, cl_command_type),
    Command(Shared<Queue>, cl_command_type),
}

impl Kind for Event {
    const TAG: [u8; 8] = *b"event...";

    fn invalid() -> rt::Error {
        error!(CL_INVALID_EVENT, "an event handle is not a live event")
    }

    fn notifier(&self) -> Option<Notifier> {
        Some(self.owner().notifier)
    }
}

impl Event {
    fn owner(&self) -> &Shared<Context> {
        match &self.source {
            Source::User(context) | Source::Fence(context, _) => context,
            Source::Command(queue, _) => &queue.context,
        }
    }

    pub fn is_fence(&self) -> bool {
        matches!(self.source, Source::Fence(..))
    }

    /// Fails if a wait list holds the event of a fence.
    pub fn check_no_fence(events: List<Handle<Event>>) -> Result<()> {
        let is_fence = |event: Handle<Event>| event.get().is_ok_and(|event| event.is_fence());
        ensure!(
            !events.iter().any(is_fence),
            CL_INVALID_EVENT,
            "only a command that acquires or releases shared objects can wait for the event of a fence"
        );
        Ok(())
    }

    /// An `event_list` argument, which may not be empty.
    pub fn list<'a>(events: List<Handle<Event>>) -> Result<SmallVec<[&'a rt::Event; 8]>> {
        ensure!(
            events.count() != 0 && !events.is_null(),
            CL_INVALID_VALUE,
            "event_list is empty"
        );
        events.iter().map(|event| Ok(&event.get()?.inner)).collect()
    }
}

#[entry]
fn clCreateUserEvent(context: Handle<Context>) -> Result<Handle<Event>> {
    let context = context.share()?;
    Ok(Object::create(Event {
        inner: rt::Event::user(&context.inner),
        source: Source::User(context),
    }))
}

#[entry]
fn clSetUserEventStatus(event: Handle<Event>, status: cl_int) -> Result<()> {
    // A thread that this wakes may release the event before the call returns.
    let event = event.share()?;
    ensure!(
        !event.is_fence(),
        CL_INVALID_EVENT,
        "event is not a user event"
    );
    event.inner.set_status(status)
}

#[entry]
fn clWaitForEvents(events: List<Handle<Event>>) -> Result<()> {
    let events = Event::list(events)?;
    // A callback may release an event while it is waited for.
    let held: SmallVec<[rt::Event; 8]> = events.into_iter().cloned().collect();
    rt::Event::wait_all(&held)
}

#[entry]
fn clSetEventCallback(
    event: Handle<Event>,
    status: cl_int,
    notify: Option<extern "C" fn(Handle<Event>, cl_int, UserData)>,
    user_data: UserData,
) -> Result<()> {
    let event = event.share()?;
    let held = event.clone();
    let notify = notify.ok_or_else(|| error!(CL_INVALID_VALUE, "pfn_notify is NULL"))?;
    event.inner.on_status(
        status,
        Box::new(move |status| notify(Handle::of(&held), status, user_data)),
    )
}

#[entry]
fn clRetainEvent(event: Handle<Event>) -> Result<()> {
    event.retain()
}

#[entry]
fn clReleaseEvent(event: Handle<Event>) -> Result<()> {
    event.release()
}

#[entry]
fn clGetEventInfo(
    event: Handle<Event>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let event = event.get()?;
    let (queue, command) = match &event.source {
        Source::User(_) => (Handle::NULL, CL_COMMAND_USER),
        Source::Fence(_, command) => (Handle::NULL, *command),
        Source::Command(queue, command) => (Handle::of(queue), *command),
    };
    let answer = match name {
        CL_EVENT_COMMAND_QUEUE => handle(queue),
        CL_EVENT_CONTEXT => handle(Handle::of(event.owner())),
        CL_EVENT_COMMAND_TYPE => uint(command),
        CL_EVENT_COMMAND_EXECUTION_STATUS => uint(event.inner.status() as cl_uint),
        CL_EVENT_REFERENCE_COUNT => uint(event.references()),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}

#[entry]
fn clGetEventProfilingInfo(
    event: Handle<Event>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let profile = event.get()?.inner.profile()?;
    let time = match name {
        CL_PROFILING_COMMAND_QUEUED => profile.queued,
        CL_PROFILING_COMMAND_SUBMIT => profile.submitted,
        CL_PROFILING_COMMAND_START => profile.started,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => profile.ended,
        _ => return Err(unknown(name)),
    };
    ulong(time).send(room, value, size_ret)
}
