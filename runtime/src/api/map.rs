//! Maps. One lasts for the call of a closure, so there is no guard to leak, and a failure to end it is returned.

use super::allocation::blocking;
use super::buffer::{Buffer, Span};
use super::gpu::Gpu;
use crate::error::{Outcome, Result, call};
use bytemuck::Pod;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use tuff_core::{HostMemory, MapAccess, cl};

/// # Maps
#[expect(unsafe_code, reason = "the one place that borrows the device's memory")]
impl Gpu {
    /// Shows `look` a buffer's contents, after all that has been queued. Nothing is copied on a device with
    /// [unified memory](super::Device::has_unified_memory).
    ///
    /// Meanwhile any other use of the whole buffer, on any thread, fails with
    /// [`ErrorKind::Mapped`](crate::ErrorKind::Mapped).
    pub fn map<T: Pod, R>(&self, buffer: &Buffer<T>, look: impl FnOnce(&[T]) -> R) -> Result<R> {
        self.while_mapped(buffer, cl::CL_MAP_READ, |values| {
            // SAFETY: `while_mapped` promises it.
            look(unsafe { &*values })
        })
    }

    /// [`Self::map`], which also keeps what `change` writes.
    pub fn map_mut<T: Pod, R>(
        &self,
        buffer: &Buffer<T>,
        change: impl FnOnce(&mut [T]) -> R,
    ) -> Result<R> {
        self.while_mapped(buffer, cl::CL_MAP_READ | cl::CL_MAP_WRITE, |values| {
            // SAFETY: `while_mapped` promises it.
            change(unsafe { &mut *values })
        })
    }

    /// Until `body` returns, its slice is valid and aligned, and nothing else uses it: every earlier command on the
    /// allocation has ended, and later ones are refused.
    fn while_mapped<T: Pod, R>(
        &self,
        buffer: &Buffer<T>,
        flags: cl::cl_map_flags,
        body: impl FnOnce(*mut [T]) -> R,
    ) -> Result<R> {
        if buffer.is_empty() {
            return Ok(body(<&mut [T]>::default()));
        }
        call(|| {
            let memory = self.begin_map(&buffer.span, flags)?;
            let start = memory.as_ptr().cast::<T>();
            let values = std::ptr::slice_from_raw_parts_mut(start, buffer.len());
            let outcome = catch_unwind(AssertUnwindSafe(|| {
                ensure!(
                    start.is_aligned(),
                    CL_INVALID_VALUE,
                    "the buffer's memory is not aligned for {}",
                    buffer.element.name
                );
                Ok(body(values))
            }));
            let ended = self.end_map(&buffer.span, &memory);
            let result = outcome.unwrap_or_else(|panic| resume_unwind(panic));
            ended.and(result)
        })
    }

    fn begin_map(&self, span: &Span, flags: cl::cl_map_flags) -> Outcome<HostMemory> {
        let (mem, offset) = span.place();
        let access = MapAccess::new(flags)?;
        let turn = self.queue.turn(&[&span.allocation])?;
        let queue = &self.queue.inner;
        let mapped = queue.map_buffer(mem, access, offset, span.bytes, blocking())?;
        turn.begin_map();
        Ok(mapped.memory)
    }

    fn end_map(&self, span: &Span, memory: &HostMemory) -> Outcome<()> {
        let allocation = &span.allocation;
        let queue = &self.queue.inner;
        // The body may have forked. The wait frees the memory for the next map.
        let unmapped = tuff_core::check_process()
            .and_then(|()| queue.unmap(&allocation.mem, memory.address(), blocking()));
        allocation.end_map();
        unmapped?;
        Ok(())
    }
}
