//! Buffers and images, and transfers that borrow host memory only until they return.

use super::arg::Arg;
use super::gpu::Gpu;
use crate::error::{Result, call};
use bytemuck::Pod;
use std::marker::PhantomData;
use std::sync::Arc;
use tuff_core::{
    self as rt, ArgValue, Command, HostMemory, ImageDesc, ImageFormat, Mem, MemFlags, Order,
    Pitched, cl, ensure,
};

/// An array in the device's memory.
pub struct Buffer<T> {
    mem: Arc<Mem>,
    count: usize,
    element: PhantomData<T>,
}

/// A 2D image with four channels.
pub struct Image {
    mem: Arc<Mem>,
    desc: ImageDesc,
}

/// What each channel of an [`Image`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Texel {
    /// A byte, which kernels see as a number from 0 to 1.
    Unorm8,
    /// A 16-bit float.
    Half,
    /// A 32-bit float.
    Float,
}

impl<T> Buffer<T> {
    /// For a `global` or `constant` pointer.
    pub fn arg(&self) -> Arg<'_> {
        Arg(ArgValue::Mem(Some(&self.mem)))
    }
}

impl Image {
    /// For an `image2d_t`.
    pub fn arg(&self) -> Arg<'_> {
        Arg(ArgValue::Mem(Some(&self.mem)))
    }

    fn check_bytes(&self, given: u64) -> rt::Result<()> {
        let own = self.desc.host_bytes()?;
        ensure!(
            own == given,
            CL_INVALID_VALUE,
            "the image has {own} bytes, not {given}"
        );
        Ok(())
    }
}

impl Gpu {
    /// A buffer of `count` elements, whose values are unspecified.
    pub fn allocate<T: Pod>(&self, count: usize) -> Result<Buffer<T>> {
        let bytes = (count as u64).saturating_mul(size_of::<T>() as u64);
        let mem = call(|| Mem::buffer(&self.context, MemFlags::default(), bytes, None))?;
        Ok(Buffer {
            mem,
            count,
            element: PhantomData,
        })
    }

    /// A buffer that holds a copy of `contents`.
    pub fn buffer<T: Pod>(&self, contents: &[T]) -> Result<Buffer<T>> {
        let buffer = self.allocate(contents.len())?;
        self.write(&buffer, contents)?;
        Ok(buffer)
    }

    /// Replaces the start of a buffer, after all that has been queued.
    pub fn write<T: Pod>(&self, buffer: &Buffer<T>, contents: &[T]) -> Result<()> {
        self.transfer(std::ptr::from_ref(contents), |host| {
            self.queue.write_buffer(&buffer.mem, 0, host)
        })
    }

    /// A buffer's contents, after all that has been queued.
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        let mut contents = vec![T::zeroed(); buffer.count];
        self.transfer(&raw mut contents[..], |host| {
            self.queue.read_buffer(&buffer.mem, 0, host)
        })?;
        Ok(contents)
    }

    /// An image whose texels are unspecified.
    pub fn image(&self, texel: Texel, width: usize, height: usize) -> Result<Image> {
        let data_type = match texel {
            Texel::Unorm8 => cl::CL_UNORM_INT8,
            Texel::Half => cl::CL_HALF_FLOAT,
            Texel::Float => cl::CL_FLOAT,
        };
        let desc = ImageDesc {
            shape: tuff_abi::ImageShape::D2,
            format: ImageFormat {
                order: cl::CL_RGBA,
                data_type,
            },
            size: [width as u64, height as u64, 1],
            levels: 0,
            row_pitch: 0,
            slice_pitch: 0,
        };
        let mem = call(|| Mem::image(&self.context, MemFlags::default(), desc, None))?;
        Ok(Image { mem, desc })
    }

    /// Replaces all of an image with packed rows, after all that has been queued.
    pub fn write_image<T: Pod>(&self, image: &Image, texels: &[T]) -> Result<()> {
        self.transfer(std::ptr::from_ref(texels), |host| {
            image.check_bytes(host.len())?;
            let host = (host, Pitched::default());
            self.queue
                .write_image((&image.mem, [0; 4]), host, image.desc.size)
        })
    }

    /// Fills `texels` with all of an image in packed rows, after all that has been queued.
    pub fn read_image<T: Pod>(&self, image: &Image, texels: &mut [T]) -> Result<()> {
        self.transfer(std::ptr::from_mut(texels), |host| {
            image.check_bytes(host.len())?;
            let host = (host, Pitched::default());
            self.queue
                .read_image((&image.mem, [0; 4]), host, image.desc.size)
        })
    }

    /// `values` comes from a borrow that outlives the call, and from a mutable one if the command writes it.
    #[expect(
        unsafe_code,
        reason = "the one place that lends borrowed memory to the device"
    )]
    fn transfer<T: Pod>(
        &self,
        values: *const [T],
        command: impl FnOnce(HostMemory) -> rt::Result<Command>,
    ) -> Result<()> {
        let bytes = (values.len() * size_of::<T>()) as u64;
        // SAFETY: a blocking command has finished with its memory when it returns, even with an error.
        let host = unsafe { HostMemory::new(values.cast_mut().cast(), bytes) };
        let order = Order {
            blocking: true,
            ..Order::default()
        };
        call(|| self.queue.enqueue(command(host)?, order))?;
        Ok(())
    }
}
