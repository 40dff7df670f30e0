//! Kernels, buffers and images on a GPU, with commands that run in the order given.
//!
//! ```
//! use tuff_runtime::api::{Device, Gpu, args};
//!
//! # fn main() -> tuff_runtime::Result<()> {
//! let gpu = Gpu::new(Device::first()?)?;
//! let program = gpu.build("kernel void scale(global int *x, int k) { x[get_global_id(0)] *= k; }", "")?;
//! let numbers = gpu.buffer(&[1, 2, 3])?;
//! gpu.launch(&program.kernel("scale")?, args![numbers, 2], &[3], &[])?;
//! assert_eq!(gpu.read(&numbers)?, [2, 4, 6]);
//! # Ok(())
//! # }
//! ```
//!
//! | To | See |
//! |---|---|
//! | Choose a device | [`Device`] |
//! | Build, save and load programs | [`Gpu::build`], [`Program`] |
//! | Run kernels | [`Gpu::launch`], [`Gpu::enqueue`], [`args!`], [`Arg`] |
//! | Use buffers and their parts | [`Buffer`], [`Gpu::read`], [`Gpu::copy`], [`Gpu::map`], [`Rect`] |
//! | Use images | [`Image`], [`Sampler`] |
//! | Wait, `await` and time | [`Event`], [`Gpu::read_async`], [`Gpu::new_queue`] |
//! | Tell errors apart | [`ErrorKind`](crate::ErrorKind) |
//!
//! Every type can be sent to and shared between threads, and dropped while commands still use it.
//!
//! [`Gpu::launch`] confines a kernel to its own memory, so a wrong kernel gives wrong results and nothing
//! worse. [`Gpu::launch_unchecked`] leaves the checks out.
//!
//! Messages go to the `log` crate. In a process forked after [`Gpu::new`], every call fails.

mod allocation;
mod arg;
mod buffer;
mod device;
mod element;
mod event;
mod format;
mod gpu;
mod host;
mod image;
mod image_commands;
mod launch;
mod map;
mod parameter;
mod program;
mod rect;
mod sampler;

#[doc(inline)]
pub use crate::__args as args;
pub use arg::{Arg, AsArg};
pub use buffer::Buffer;
pub use bytemuck::Pod;
pub use device::{Device, DeviceKind};
pub use event::{Event, Reading, Times};
pub use format::{Access, Channels, Color, Format, Texel};
pub use gpu::{Gpu, set_cache_folder};
pub use image::{Image, Shape};
pub use launch::NdRange;
pub use program::{Kernel, Program};
pub use rect::Rect;
pub use sampler::{Addressing, Filter, Sampler};
