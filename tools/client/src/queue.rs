//! Further queues of a context, and the events that order their commands.

use crate::api::{Api, Owned, call, create};
use crate::{Buffer, Context, Pod, Result};
use opencl_sys::*;
use std::ptr::null_mut;

pub struct Queue {
    api: &'static Api,
    handle: Owned,
}

pub struct Event {
    api: &'static Api,
    handle: Owned,
}

impl Context {
    pub fn new_queue(&self, out_of_order: bool) -> Result<Queue> {
        let api = self.api;
        let properties = if out_of_order {
            CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
        } else {
            0
        };
        // SAFETY: both handles are live.
        let raw = unsafe {
            create!(
                api,
                clCreateCommandQueue(self.raw(), self.device().raw(), properties)
            )
        }?;
        Ok(Queue {
            api,
            handle: Owned {
                raw,
                release: api.clReleaseCommandQueue,
            },
        })
    }

    /// An event that ends at [`Event::complete`].
    pub fn user_event(&self) -> Result<Event> {
        // SAFETY: the context is live.
        let raw = unsafe { create!(self.api, clCreateUserEvent(self.raw())) }?;
        Ok(Event::new(self.api, raw))
    }
}

impl Queue {
    /// Enqueues a fill of one element, which waits for `after`.
    pub fn set_element<T: Pod>(
        &self,
        buffer: &Buffer<T>,
        index: usize,
        value: T,
        after: &Event,
    ) -> Result<Event> {
        let size = size_of::<T>();
        let pattern = (&raw const value).cast();
        let mut event = null_mut();
        // SAFETY: the handles are live, the call copies the pattern, and the list holds the one event counted.
        unsafe {
            call!(
                self.api,
                clEnqueueFillBuffer(
                    self.handle.raw,
                    buffer.raw(),
                    pattern,
                    size,
                    index * size,
                    size,
                    1,
                    &after.handle.raw,
                    &mut event
                )
            )
        }?;
        Ok(Event::new(self.api, event))
    }

    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(self.api, clFinish(self.handle.raw)) }
    }
}

impl Event {
    fn new(api: &'static Api, raw: cl_event) -> Self {
        Self {
            api,
            handle: Owned {
                raw,
                release: api.clReleaseEvent,
            },
        }
    }

    /// Ends a user event.
    pub fn complete(&self) -> Result<()> {
        // SAFETY: the event is live.
        unsafe { call!(self.api, clSetUserEventStatus(self.handle.raw, CL_COMPLETE)) }
    }
}
