//! Reads, writes, copies and fills of images.

use super::buffer::Buffer;
use super::event::{Event, Reading};
use super::format::Color;
use super::gpu::Gpu;
use super::image::Image;
use crate::error::{Outcome, Result, call};
use bytemuck::Pod;
use tuff_core::{self as rt, Command, HostMemory, Pitched};

fn check_bytes(image: &Image, given: usize) -> Outcome<()> {
    let own = image.bytes();
    ensure!(
        own == given,
        CL_INVALID_VALUE,
        "the image has {own} bytes, not {given}"
    );
    Ok(())
}

fn check_holds<T>(buffer: &Buffer<T>, image: &Image) -> Outcome<()> {
    ensure!(
        image.bytes() as u64 <= buffer.span.bytes,
        CL_INVALID_VALUE,
        "the image has {} bytes, and the buffer only {}",
        image.bytes(),
        buffer.span.bytes
    );
    Ok(())
}

/// # Moving texels
///
/// Outside an image they are packed rows of its own format, in values of any type.
impl Gpu {
    /// Replaces all of an image, after all that has been queued.
    pub fn write_image<T: Pod>(&self, image: &Image, texels: &[T]) -> Result<()> {
        call(|| {
            check_bytes(image, size_of_val(texels))?;
            let write = |host| self.image_write(image, host);
            self.write_now(&image.allocation, texels, &write)
        })
    }

    /// [`Self::write_image`] without the wait. It takes a copy of `texels`.
    pub fn write_image_async<T: Pod>(&self, image: &Image, texels: &[T]) -> Result<Event> {
        call(|| {
            check_bytes(image, size_of_val(texels))?;
            let write = |host| self.image_write(image, host);
            self.write_later(&image.allocation, texels, &write)
        })
    }

    fn image_write(&self, image: &Image, host: HostMemory) -> rt::Result<Command> {
        let queue = &self.queue.inner;
        queue.write_image(image.place(), (host, Pitched::default()), image.size)
    }

    /// Fills `texels` with all of an image, after all that has been queued.
    pub fn read_image<T: Pod>(&self, image: &Image, texels: &mut [T]) -> Result<()> {
        call(|| {
            check_bytes(image, size_of_val(texels))?;
            let read = |host| self.image_read(image, host);
            self.read_now(&image.allocation, texels, &read)
        })
    }

    /// Reads all of an image, without waiting.
    pub fn read_image_async<T: Pod>(&self, image: &Image) -> Result<Reading<T>> {
        let read = |host| self.image_read(image, host);
        call(|| self.read_later(&image.allocation, image.bytes() as u64, &read))
    }

    fn image_read(&self, image: &Image, host: HostMemory) -> rt::Result<Command> {
        let queue = &self.queue.inner;
        queue.read_image(image.place(), (host, Pitched::default()), image.size)
    }

    /// Sets every texel to `color`, as a kernel that wrote it would.
    pub fn fill_image(&self, image: &Image, color: impl Into<Color>) -> Result<Event> {
        let color = color.into();
        call(|| self.fill_with_bits(image, color.bits(image.format().texel)?))
    }

    /// Copies an image to another of the same format and [size](Image::size). The two must not overlap.
    pub fn copy_image(&self, from: &Image, to: &Image) -> Result<Event> {
        call(|| {
            ensure!(
                from.size == to.size,
                CL_INVALID_VALUE,
                "the images have the sizes {:?} and {:?}",
                from.size,
                to.size
            );
            let queue = &self.queue.inner;
            let copy = queue.copy_image(from.place(), to.place(), from.size)?;
            self.submit(&[&from.allocation, &to.allocation], copy)
        })
    }

    /// Copies all of an image to the start of a buffer.
    pub fn copy_image_to_buffer<T>(&self, from: &Image, to: &Buffer<T>) -> Result<Event> {
        call(|| {
            check_holds(to, from)?;
            let queue = &self.queue.inner;
            let copy = queue.copy_image_to_buffer(from.place(), to.span.place(), from.size)?;
            self.submit(&[&from.allocation, &to.span.allocation], copy)
        })
    }

    /// Replaces all of an image from the start of a buffer.
    pub fn copy_buffer_to_image<T>(&self, from: &Buffer<T>, to: &Image) -> Result<Event> {
        call(|| {
            check_holds(from, to)?;
            let queue = &self.queue.inner;
            let copy = queue.copy_buffer_to_image(from.span.place(), to.place(), to.size)?;
            self.submit(&[&from.span.allocation, &to.allocation], copy)
        })
    }
}
