//! Buffers and their parts, and the commands on them.

use super::allocation::Allocation;
use super::element::Element;
use super::event::{Event, Reading};
use super::gpu::Gpu;
use crate::error::{Outcome, Result, call};
use bytemuck::Pod;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;
use tuff_abi::BUFFER_ALIGNMENT;
use tuff_core::{Mem, MemFlags};

/// The longest pattern that the device fills with.
const MAX_PATTERN_BYTES: u64 = 128;

/// An array in the device's memory, or a [part](Self::slice) of one. A clone is the same memory.
#[derive(Clone)]
pub struct Buffer<T> {
    pub(super) span: Span,
    pub(super) element: Element,
    /// `T` is `Pod`, and has a size.
    values: PhantomData<T>,
}

/// Some bytes of an allocation.
#[derive(Clone)]
pub(super) struct Span {
    pub allocation: Arc<Allocation>,
    pub offset: u64,
    pub bytes: u64,
    /// The buffer or sub-buffer of just these bytes, if there can be one.
    own: Option<Arc<Mem>>,
}

impl Span {
    /// It must lie inside this one.
    fn part(&self, start: u64, bytes: u64) -> Outcome<Span> {
        let offset = self.offset + start;
        let whole = &self.allocation.mem;
        let has_own = bytes != 0 && offset.is_multiple_of(BUFFER_ALIGNMENT.into());
        let own = has_own.then(|| whole.sub_buffer(MemFlags::default(), offset, bytes));
        Ok(Span {
            allocation: self.allocation.clone(),
            offset,
            bytes,
            own: own.transpose()?,
        })
    }

    /// Its start, as a transfer takes that.
    pub fn place(&self) -> (&Arc<Mem>, u64) {
        (&self.allocation.mem, self.offset)
    }

    /// What a kernel or an image takes. `None` if it is empty.
    pub fn as_whole(&self) -> Outcome<Option<&Arc<Mem>>> {
        ensure!(
            self.own.is_some() || self.bytes == 0,
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "the slice starts at byte {} of its buffer, which is not a multiple of {BUFFER_ALIGNMENT}",
            self.offset
        );
        Ok(self.own.as_ref())
    }
}

impl<T> Buffer<T> {
    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.span.bytes as usize / size_of::<T>()
    }

    /// Only a slice can be empty.
    pub fn is_empty(&self) -> bool {
        self.span.bytes == 0
    }
}

impl<T: Pod> Buffer<T> {
    fn over(span: Span) -> Self {
        Buffer {
            span,
            element: Element::of::<T>(),
            values: PhantomData,
        }
    }

    /// The elements in `range`, as a buffer that shares their memory.
    ///
    /// Reads, writes, copies, fills and maps take any slice. For a kernel or an image it must start a multiple of
    /// 128 bytes into the whole buffer.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Buffer<T>> {
        let len = self.len() as u128;
        let start = match range.start_bound() {
            Bound::Included(&first) => first as u128,
            Bound::Excluded(&before) => before as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => len,
        };
        call(|| {
            ensure!(
                start <= end && end <= len,
                CL_INVALID_VALUE,
                "{start}..{end} is not a range in a buffer of {len} elements"
            );
            let bytes = |count: u128| count as u64 * size_of::<T>() as u64;
            let span = self.span.part(bytes(start), bytes(end - start))?;
            Ok(Buffer::over(span))
        })
    }

    /// The same memory as elements of another type.
    pub fn cast<U: Pod>(&self) -> Result<Buffer<U>> {
        call(|| {
            let bytes = self.span.bytes;
            let size = size_of::<U>() as u64;
            ensure!(
                bytes.checked_rem(size) == Some(0),
                CL_INVALID_VALUE,
                "{bytes} bytes are not a whole number of {size}-byte values"
            );
            Ok(Buffer::over(self.span.clone()))
        })
    }

    fn check_holds(&self, count: usize) -> Outcome<()> {
        ensure!(
            count <= self.len(),
            CL_INVALID_VALUE,
            "the buffer has {} elements, not {count}",
            self.len()
        );
        Ok(())
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Buffer<{}>({})", self.element.name, self.len())
    }
}

/// # Buffers
impl Gpu {
    /// A buffer of `count` elements, all of whose bytes are 0.
    pub fn allocate<T: Pod>(&self, count: usize) -> Result<Buffer<T>> {
        call(|| {
            let buffer = self.unwritten(count)?;
            self.fill_span(&buffer.span, &[0])?;
            Ok(buffer)
        })
    }

    /// A buffer that holds a copy of `contents`.
    pub fn buffer<T: Pod>(&self, contents: &[T]) -> Result<Buffer<T>> {
        let buffer = call(|| self.unwritten(contents.len()))?;
        self.write(&buffer, contents)?;
        Ok(buffer)
    }

    /// The caller must write all of it, since a map would show the program uninitialised memory.
    fn unwritten<T: Pod>(&self, count: usize) -> Outcome<Buffer<T>> {
        let bytes = (count as u64).saturating_mul(size_of::<T>() as u64);
        let mem = Mem::buffer(&self.context, MemFlags::default(), bytes, None)?;
        Ok(Buffer::over(Span {
            own: Some(mem.clone()),
            allocation: Allocation::new(&self.context, mem),
            offset: 0,
            bytes,
        }))
    }

    /// Replaces the start of a buffer, after all that has been queued.
    pub fn write<T: Pod>(&self, buffer: &Buffer<T>, contents: &[T]) -> Result<()> {
        let (mem, offset) = buffer.span.place();
        let write = |host| self.queue.inner.write_buffer(mem, offset, host);
        call(|| {
            buffer.check_holds(contents.len())?;
            self.write_now(&buffer.span.allocation, contents, &write)
        })
    }

    /// [`Self::write`] without the wait. It takes a copy of `contents`.
    pub fn write_async<T: Pod>(&self, buffer: &Buffer<T>, contents: &[T]) -> Result<Event> {
        let (mem, offset) = buffer.span.place();
        let write = |host| self.queue.inner.write_buffer(mem, offset, host);
        call(|| {
            buffer.check_holds(contents.len())?;
            self.write_later(&buffer.span.allocation, contents, &write)
        })
    }

    /// A buffer's contents, after all that has been queued.
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        let mut contents = vec![T::zeroed(); buffer.len()];
        self.read_into(buffer, &mut contents)?;
        Ok(contents)
    }

    /// Fills `contents` from the start of a buffer, after all that has been queued.
    pub fn read_into<T: Pod>(&self, buffer: &Buffer<T>, contents: &mut [T]) -> Result<()> {
        let (mem, offset) = buffer.span.place();
        let read = |host| self.queue.inner.read_buffer(mem, offset, host);
        call(|| {
            buffer.check_holds(contents.len())?;
            self.read_now(&buffer.span.allocation, contents, &read)
        })
    }

    /// [`Self::read`] without the wait. Later commands do not change what it gives.
    pub fn read_async<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Reading<T>> {
        let (mem, offset) = buffer.span.place();
        let read = |host| self.queue.inner.read_buffer(mem, offset, host);
        call(|| self.read_later(&buffer.span.allocation, buffer.span.bytes, &read))
    }

    /// Copies all of `from` to the start of `to`. The two must not overlap.
    pub fn copy<T: Pod>(&self, from: &Buffer<T>, to: &Buffer<T>) -> Result<Event> {
        call(|| {
            to.check_holds(from.len())?;
            let queue = &self.queue.inner;
            let copy = queue.copy_buffer(from.span.place(), to.span.place(), from.span.bytes)?;
            self.submit(&[&from.span.allocation, &to.span.allocation], copy)
        })
    }

    /// Sets every element to `value`.
    pub fn fill<T: Pod>(&self, buffer: &Buffer<T>, value: T) -> Result<Event> {
        call(|| self.fill_span(&buffer.span, bytemuck::bytes_of(&value)))
    }

    fn fill_span(&self, span: &Span, pattern: &[u8]) -> Outcome<Event> {
        let queue = &self.queue.inner;
        let (mem, offset) = span.place();
        let unit = pattern.len() as u64;
        if unit.is_power_of_two() && unit <= MAX_PATTERN_BYTES && offset.is_multiple_of(unit) {
            let fill = queue.fill_buffer(mem, pattern, offset, span.bytes)?;
            return self.submit(&[&span.allocation], fill);
        }
        // Write one element, and double what has been filled.
        let mut filled = unit.min(span.bytes);
        let write = |host| queue.write_buffer(mem, offset, host);
        let mut event = self.write_later(&span.allocation, &pattern[..filled as usize], &write)?;
        while filled < span.bytes {
            let more = filled.min(span.bytes - filled);
            let copy = queue.copy_buffer((mem, offset), (mem, offset + filled), more)?;
            event = self.submit(&[&span.allocation], copy)?;
            filled += more;
        }
        Ok(event)
    }
}
