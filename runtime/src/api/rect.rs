//! Rectangles in buffers.

use super::buffer::Buffer;
use super::event::Event;
use super::gpu::Gpu;
use crate::error::{Outcome, Result, call};
use bytemuck::Pod;
use std::sync::Arc;
use tuff_core::{Mem, Pitched, Triple};

/// A rectangle in a buffer that holds a 2D or 3D array. All is in elements, and the first axis runs along a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect<const N: usize> {
    /// The size of the whole array.
    pub array: [usize; N],
    /// The rectangle's first element.
    pub origin: [usize; N],
    /// The rectangle's size.
    pub size: [usize; N],
}

/// One to three numbers as three, with `rest` for those that are missing.
pub(super) fn triple(numbers: &[usize], rest: u64) -> Triple {
    std::array::from_fn(|axis| numbers.get(axis).map_or(rest, |&number| number as u64))
}

/// Whether a rectangle has something in it, and lies inside `whole`.
pub(super) fn is_inside(origin: Triple, size: Triple, whole: Triple) -> bool {
    (0..3).all(|axis| {
        let end = origin[axis].checked_add(size[axis]);
        size[axis] != 0 && end.is_some_and(|end| end <= whole[axis])
    })
}

impl<const N: usize> Rect<N> {
    /// Where it lies in the buffer's allocation, and its size in bytes, rows and slices.
    fn locate<T>(self, buffer: &Buffer<T>) -> Outcome<((&Arc<Mem>, Pitched), Triple)> {
        const { assert!(matches!(N, 1..=3), "a rectangle has one to three axes") };
        let array = triple(&self.array, 1);
        let origin = triple(&self.origin, 0);
        let size = triple(&self.size, 1);
        ensure!(
            is_inside(origin, size, array),
            CL_INVALID_VALUE,
            "{self:?} is empty, or passes its array"
        );
        ensure!(
            array.into_iter().fold(1, u64::saturating_mul) <= buffer.len() as u64,
            CL_INVALID_VALUE,
            "an array of size {:?} passes the buffer's {} elements",
            self.array,
            buffer.len()
        );
        let (mem, offset) = buffer.span.place();
        let element = size_of::<T>() as u64;
        let at = Pitched {
            origin: [offset + origin[0] * element, origin[1], origin[2]],
            row_pitch: array[0] * element,
            slice_pitch: array[0] * array[1] * element,
        };
        Ok(((mem, at), [size[0] * element, size[1], size[2]]))
    }

    /// It must have been located, so that the product fits.
    fn check_count(self, given: usize) -> Outcome<()> {
        let own: usize = self.size.iter().product();
        ensure!(
            own == given,
            CL_INVALID_VALUE,
            "the rectangle has {own} elements, not {given}"
        );
        Ok(())
    }
}

/// # Rectangles in buffers
impl Gpu {
    /// Fills `rows` with a rectangle, after all that has been queued.
    pub fn read_rect<T: Pod, const N: usize>(
        &self,
        buffer: &Buffer<T>,
        rect: Rect<N>,
        rows: &mut [T],
    ) -> Result<()> {
        call(|| {
            let (place, size) = rect.locate(buffer)?;
            rect.check_count(rows.len())?;
            let queue = &self.queue.inner;
            let read = |host| queue.read_rect(place, (host, Pitched::default()), size);
            self.read_now(&buffer.span.allocation, rows, &read)
        })
    }

    /// Replaces a rectangle with `rows`, after all that has been queued.
    pub fn write_rect<T: Pod, const N: usize>(
        &self,
        buffer: &Buffer<T>,
        rect: Rect<N>,
        rows: &[T],
    ) -> Result<()> {
        call(|| {
            let (place, size) = rect.locate(buffer)?;
            rect.check_count(rows.len())?;
            let queue = &self.queue.inner;
            let write = |host| queue.write_rect(place, (host, Pitched::default()), size);
            self.write_now(&buffer.span.allocation, rows, &write)
        })
    }

    /// Copies a rectangle to another of the same size. Within one buffer, the two must have the same array.
    pub fn copy_rect<T: Pod, const N: usize>(
        &self,
        from: &Buffer<T>,
        from_rect: Rect<N>,
        to: &Buffer<T>,
        to_rect: Rect<N>,
    ) -> Result<Event> {
        call(|| {
            ensure!(
                from_rect.size == to_rect.size,
                CL_INVALID_VALUE,
                "the rectangles have the sizes {:?} and {:?}",
                from_rect.size,
                to_rect.size
            );
            let (source, size) = from_rect.locate(from)?;
            let (target, _) = to_rect.locate(to)?;
            let copy = self.queue.inner.copy_rect(source, target, size)?;
            self.submit(&[&from.span.allocation, &to.span.allocation], copy)
        })
    }
}
