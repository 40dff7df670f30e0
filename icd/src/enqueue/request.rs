//! The arguments that many commands have.

use crate::ffi::prelude::*;
use crate::objects::event::{Event, Source};
use crate::objects::memory::Mem;
use crate::objects::queue::Queue;
use smallvec::SmallVec;
use std::sync::Arc;
use tuff_abi::ImageShape;

pub(crate) type NewEvent = Out<Handle<Event>>;

/// The arguments that every command has.
pub(crate) struct Request<'a> {
    handle: Handle<Queue>,
    pub queue: &'a rt::Queue,
    after: SmallVec<[&'a rt::Event; 8]>,
    blocking: bool,
    event: NewEvent,
}

impl Request<'_> {
    pub fn new(
        handle: Handle<Queue>,
        wait_list: List<Handle<Event>>,
        event: NewEvent,
    ) -> Result<Self> {
        handle.get()?;
        Event::check_no_fence(wait_list)?;
        Self::after_fences(handle, wait_list, event)
    }

    /// The same for a command whose wait list may hold the events of OpenGL's and EGL's fences.
    pub fn after_fences(
        handle: Handle<Queue>,
        wait_list: List<Handle<Event>>,
        event: NewEvent,
    ) -> Result<Self> {
        let queue = &handle.get()?.inner;
        ensure!(
            wait_list.is_consistent(),
            CL_INVALID_EVENT_WAIT_LIST,
            "event_wait_list must be NULL exactly when num_events_in_wait_list is 0"
        );
        let resolve = |(index, event): (usize, Handle<Event>)| match event.get() {
            Ok(event) => Ok(&event.inner),
            Err(_) => Err(error!(
                CL_INVALID_EVENT_WAIT_LIST,
                "entry {index} of event_wait_list is not a live event"
            )),
        };
        let after = wait_list
            .iter()
            .enumerate()
            .map(resolve)
            .collect::<Result<_>>()?;
        Ok(Request {
            handle,
            queue,
            after,
            blocking: false,
            event,
        })
    }

    pub fn blocking(self, blocking: cl_bool) -> Self {
        Request {
            blocking: blocking != CL_FALSE,
            ..self
        }
    }

    pub fn order(&self) -> rt::Order<'_> {
        rt::Order {
            after: &self.after,
            blocking: self.blocking,
            event: !self.event.is_null(),
        }
    }

    pub fn submit(&self, kind: cl_command_type, command: rt::Command) -> Result<()> {
        self.publish(kind, self.queue.enqueue(command, self.order())?)
    }

    /// Gives the application its event, if it asked for one.
    pub fn publish(&self, kind: cl_command_type, event: Option<rt::Event>) -> Result<()> {
        if let Some(inner) = event {
            self.event.set(Object::create(Event {
                inner,
                source: Source::Command(self.handle.share()?, kind),
            }));
        }
        Ok(())
    }
}

pub(crate) type Triple = In<[usize; 3]>;

pub(crate) fn triple(name: &str, values: Triple) -> Result<rt::Triple> {
    Ok(values.required(name)?.map(|value| value as u64))
}

/// # Safety
/// `len` must be the size that the caller of the entry point gave.
pub(crate) unsafe fn host(pointer: Bytes, len: usize) -> Result<rt::HostMemory> {
    // SAFETY: the caller's promise.
    let memory = unsafe { pointer.host(len as u64) };
    memory.ok_or_else(|| error!(CL_INVALID_VALUE, "ptr is NULL"))
}

/// Host memory that reaches as far as the rectangle in it does.
///
/// # Safety
/// It must be used only for the rectangle that the caller of the entry point described.
pub(crate) unsafe fn host_rect(
    pointer: Bytes,
    at: rt::Pitched,
) -> Result<(rt::HostMemory, rt::Pitched)> {
    // SAFETY: the caller's promise.
    let memory = unsafe { host(pointer, isize::MAX as usize) }?;
    Ok((memory, at))
}

pub(crate) fn pitched(origin: rt::Triple, row_pitch: usize, slice_pitch: usize) -> rt::Pitched {
    rt::Pitched {
        origin,
        row_pitch: row_pitch as u64,
        slice_pitch: slice_pitch as u64,
    }
}

/// A mipmapped image with three coordinates takes a fourth, its level.
pub(crate) fn texel<'a>(
    image: Handle<Mem>,
    name: &str,
    origin: In<usize>,
) -> Result<(&'a Arc<rt::Mem>, rt::Origin)> {
    let image = image.mem()?;
    origin.required(name)?;
    let long = image.image_info().is_some_and(|info| {
        info.desc.levels > 1 && matches!(info.desc.shape, ImageShape::D2Array | ImageShape::D3)
    });
    // SAFETY: an origin in this image has this many coordinates.
    let mut given = unsafe { origin.take(3 + usize::from(long)) };
    Ok((
        image,
        std::array::from_fn(|_| given.next().unwrap_or(0) as u64),
    ))
}

/// # Safety
/// `len` must be the `pattern_size` that the caller of the entry point gave.
pub(crate) unsafe fn pattern(pointer: &Bytes, len: usize) -> Result<&[u8]> {
    // SAFETY: the caller's promise.
    let bytes = unsafe { pointer.slice(len) };
    bytes.ok_or_else(|| error!(CL_INVALID_VALUE, "pattern is NULL"))
}
