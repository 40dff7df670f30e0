//! Buffers and images, and transfers to and from them.

use crate::api::{Owned, call, create};
use crate::{Arg, Context, Pod, Result};
use opencl_sys::*;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::{null, null_mut};

pub struct Buffer<T> {
    handle: Owned,
    count: usize,
    element: PhantomData<T>,
}

/// A two-dimensional image of four normalised bytes a pixel.
pub struct Image {
    handle: Owned,
    size: [usize; 2],
}

/// A whole buffer, mapped for reading and writing until this is dropped.
pub struct Mapping<'a, T> {
    context: &'a Context,
    buffer: cl_mem,
    elements: &'a mut [T],
}

impl<T> Buffer<T> {
    pub fn raw(&self) -> cl_mem {
        self.handle.raw
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn bytes(&self) -> usize {
        self.count * size_of::<T>()
    }
}

impl Owned {
    fn as_argument(&self) -> (usize, Option<&[u8]>) {
        let size = size_of::<cl_mem>();
        // SAFETY: these are the bytes of a field of `self`.
        (
            size,
            Some(unsafe { std::slice::from_raw_parts((&raw const self.raw).cast(), size) }),
        )
    }
}

impl<T> Arg for Buffer<T> {
    fn value(&self) -> (usize, Option<&[u8]>) {
        self.handle.as_argument()
    }
}

impl Arg for Image {
    fn value(&self) -> (usize, Option<&[u8]>) {
        self.handle.as_argument()
    }
}

impl<T> Deref for Mapping<'_, T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        self.elements
    }
}

impl<T> DerefMut for Mapping<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.elements
    }
}

impl<T> Drop for Mapping<'_, T> {
    fn drop(&mut self) {
        let api = self.context.api;
        let queue = self.context.queue();
        let start = self.elements.as_mut_ptr().cast();
        // SAFETY: mapping this buffer gave this pointer. A failure shows in the queue's next call.
        let _ = unsafe {
            call!(
                api,
                clEnqueueUnmapMemObject(queue, self.buffer, start, 0, null(), null_mut())
            )
        };
    }
}

impl Context {
    /// `contents` is null, or `count` elements that `flags` say to copy.
    fn create_buffer<T>(
        &self,
        flags: cl_mem_flags,
        count: usize,
        contents: *const T,
    ) -> Result<Buffer<T>> {
        let size = count * size_of::<T>();
        let contents = contents as *mut c_void;
        // SAFETY: the contents are only read, and have that size.
        let raw = unsafe { create!(self.api, clCreateBuffer(self.raw(), flags, size, contents)) }?;
        Ok(Buffer {
            handle: Owned {
                raw,
                release: self.api.clReleaseMemObject,
            },
            count,
            element: PhantomData,
        })
    }

    /// A buffer that starts as a copy of `contents`.
    pub fn buffer<T: Pod>(&self, contents: &[T]) -> Result<Buffer<T>> {
        self.create_buffer(
            CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
            contents.len(),
            contents.as_ptr(),
        )
    }

    /// A buffer of unspecified contents.
    pub fn allocate<T: Pod>(&self, count: usize) -> Result<Buffer<T>> {
        self.create_buffer(CL_MEM_READ_WRITE, count, null())
    }

    /// A buffer in host memory that the device can reach directly.
    pub fn allocate_pinned<T: Pod>(&self, count: usize) -> Result<Buffer<T>> {
        self.create_buffer(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, count, null())
    }

    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        let mut elements = vec![T::zeroed(); buffer.count];
        self.read_into(buffer, &mut elements)?;
        Ok(elements)
    }

    /// Reads the start of a buffer.
    pub fn read_into<T: Pod>(&self, buffer: &Buffer<T>, to: &mut [T]) -> Result<()> {
        let queue = self.queue();
        let from = buffer.raw();
        let size = size_of_val(to);
        let to = to.as_mut_ptr().cast();
        // SAFETY: the call blocks, and `to` has that size.
        unsafe {
            call!(
                self.api,
                clEnqueueReadBuffer(queue, from, CL_TRUE, 0, size, to, 0, null(), null_mut())
            )
        }
    }

    /// Writes the start of a buffer.
    pub fn write<T: Pod>(&self, buffer: &Buffer<T>, from: &[T]) -> Result<()> {
        let queue = self.queue();
        let to = buffer.raw();
        let size = size_of_val(from);
        let from = from.as_ptr().cast();
        // SAFETY: the call blocks, and `from` has that size.
        unsafe {
            call!(
                self.api,
                clEnqueueWriteBuffer(queue, to, CL_TRUE, 0, size, from, 0, null(), null_mut())
            )
        }
    }

    pub fn copy<T>(&self, from: &Buffer<T>, to: &Buffer<T>) -> Result<()> {
        let queue = self.queue();
        let size = from.bytes();
        let from = from.raw();
        let to = to.raw();
        // SAFETY: the handles are live.
        unsafe {
            call!(
                self.api,
                clEnqueueCopyBuffer(queue, from, to, 0, 0, size, 0, null(), null_mut())
            )
        }
    }

    /// Copies `rows` rows of `width` elements between buffers, each given with its pitch in elements.
    pub fn copy_rows<T>(
        &self,
        (from, from_pitch): (&Buffer<T>, usize),
        (to, to_pitch): (&Buffer<T>, usize),
        [width, rows]: [usize; 2],
    ) -> Result<()> {
        let size = size_of::<T>();
        let origin = [0; 3];
        let region = [width * size, rows, 1];
        // SAFETY: the handles are live, and the origin and region have three elements.
        unsafe {
            call!(
                self.api,
                clEnqueueCopyBufferRect(
                    self.queue(),
                    from.raw(),
                    to.raw(),
                    origin.as_ptr(),
                    origin.as_ptr(),
                    region.as_ptr(),
                    from_pitch * size,
                    0,
                    to_pitch * size,
                    0,
                    0,
                    null(),
                    null_mut()
                )
            )
        }
    }

    pub fn map<'a, T: Pod>(&'a self, buffer: &'a mut Buffer<T>) -> Result<Mapping<'a, T>> {
        let queue = self.queue();
        let raw = buffer.raw();
        let size = buffer.bytes();
        let flags = CL_MAP_READ | CL_MAP_WRITE;
        // SAFETY: the call blocks and maps all the elements, and the buffer is borrowed until they are unmapped.
        let elements = unsafe {
            let start = create!(
                self.api,
                clEnqueueMapBuffer(queue, raw, CL_TRUE, flags, 0, size, 0, null(), null_mut())
            )?;
            std::slice::from_raw_parts_mut(start.cast(), buffer.count)
        };
        Ok(Mapping {
            context: self,
            buffer: raw,
            elements,
        })
    }

    /// An image that starts as a copy of `pixels`, row by row.
    pub fn image(&self, size: [usize; 2], pixels: &[[u8; 4]]) -> Result<Image> {
        assert_eq!(pixels.len(), size[0] * size[1]);
        let format = cl_image_format {
            image_channel_order: CL_RGBA,
            image_channel_data_type: CL_UNORM_INT8,
        };
        // SAFETY: zero is valid for each field, and means that it is unused.
        let mut shape: cl_image_desc = unsafe { std::mem::zeroed() };
        shape.image_type = CL_MEM_OBJECT_IMAGE2D;
        shape.image_width = size[0];
        shape.image_height = size[1];
        let flags = CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR;
        let pixels = pixels.as_ptr() as *mut c_void;
        // SAFETY: the pixels are only read, and fill the image.
        let raw = unsafe {
            create!(
                self.api,
                clCreateImage(self.raw(), flags, &format, &shape, pixels)
            )
        }?;
        Ok(Image {
            handle: Owned {
                raw,
                release: self.api.clReleaseMemObject,
            },
            size,
        })
    }

    pub fn read_image(&self, image: &Image) -> Result<Vec<[u8; 4]>> {
        let [width, height] = image.size;
        let mut pixels = vec![[0; 4]; width * height];
        let origin = [0; 3];
        let region = [width, height, 1];
        let queue = self.queue();
        let from = image.handle.raw;
        let to = pixels.as_mut_ptr().cast();
        let origin = origin.as_ptr();
        let region = region.as_ptr();
        // SAFETY: the call blocks, and `pixels` has room for the region.
        unsafe {
            call!(
                self.api,
                clEnqueueReadImage(
                    queue,
                    from,
                    CL_TRUE,
                    origin,
                    region,
                    0,
                    0,
                    to,
                    0,
                    null(),
                    null_mut()
                )
            )
        }?;
        Ok(pixels)
    }
}
