//! Further queues of a context, and the events that order their commands.

use crate::api::{Api, Owned, call, create};
use crate::{Buffer, Context, Kernel, Pod, Result};
use opencl_sys::*;
use std::ptr::{null, null_mut};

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

    /// The queue that the context's own methods use, for as long as the context lives.
    pub fn own_queue(&self) -> Queue {
        let handle = Owned {
            raw: self.queue(),
            release: None,
        };
        Queue {
            api: self.api,
            handle,
        }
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

    /// Enqueues a launch in one dimension, with the arguments that the kernel has.
    pub fn enqueue(&self, kernel: &Kernel, global: usize, local: usize) -> Result<()> {
        // SAFETY: the handles are live, and each size is a list of one.
        unsafe {
            call!(
                self.api,
                clEnqueueNDRangeKernel(
                    self.handle.raw,
                    kernel.raw(),
                    1,
                    null(),
                    &global,
                    &local,
                    0,
                    null(),
                    null_mut()
                )
            )
        }
    }

    /// Enqueues a write to the elements from `index` on.
    ///
    /// # Safety
    /// `from` must stay as it is until the write has ended.
    pub unsafe fn start_write<T: Pod>(
        &self,
        buffer: &Buffer<T>,
        index: usize,
        from: &[T],
    ) -> Result<()> {
        let offset = index * size_of::<T>();
        // SAFETY: the handles are live, and the rest is the caller's promise.
        unsafe {
            call!(
                self.api,
                clEnqueueWriteBuffer(
                    self.handle.raw,
                    buffer.raw(),
                    CL_FALSE,
                    offset,
                    size_of_val(from),
                    from.as_ptr().cast(),
                    0,
                    null(),
                    null_mut()
                )
            )
        }
    }

    /// Enqueues a read of the first elements.
    ///
    /// # Safety
    /// `to` must be kept, and left alone, until the event has ended.
    pub unsafe fn start_read<T: Pod>(&self, buffer: &Buffer<T>, to: &mut [T]) -> Result<Event> {
        let mut event = null_mut();
        // SAFETY: the handles are live, and the rest is the caller's promise.
        unsafe {
            call!(
                self.api,
                clEnqueueReadBuffer(
                    self.handle.raw,
                    buffer.raw(),
                    CL_FALSE,
                    0,
                    size_of_val(to),
                    to.as_mut_ptr().cast(),
                    0,
                    null(),
                    &mut event
                )
            )
        }?;
        Ok(Event::new(self.api, event))
    }

    pub fn flush(&self) -> Result<()> {
        // SAFETY: the queue is live.
        unsafe { call!(self.api, clFlush(self.handle.raw)) }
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

    pub fn wait(&self) -> Result<()> {
        // SAFETY: the list holds the one live event.
        unsafe { call!(self.api, clWaitForEvents(1, &self.handle.raw)) }
    }

    /// Ends a user event.
    pub fn complete(&self) -> Result<()> {
        // SAFETY: the event is live.
        unsafe { call!(self.api, clSetUserEventStatus(self.handle.raw, CL_COMPLETE)) }
    }
}
