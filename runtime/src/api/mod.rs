//! Kernels, buffers and images on one GPU, with commands that run in the order given.
//!
//! ```
//! use tuff_runtime::api::{Device, Gpu};
//!
//! # fn main() -> tuff_runtime::Result<()> {
//! let gpu = Gpu::new(Device::first()?)?;
//! let program = gpu.build("kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }", "")?;
//! let numbers = gpu.buffer(&[1, 2, 3])?;
//! gpu.launch(&program.kernel("twice")?, &[numbers.arg()], &[3], &[])?;
//! assert_eq!(gpu.read(&numbers)?, [2, 4, 6]);
//! # Ok(())
//! # }
//! ```
//!
//! Every type can be sent to and shared between threads, and dropped while commands still use it.
//!
//! [`Gpu::launch`] confines a kernel to its own memory, so a wrong kernel gives wrong results and nothing
//! worse. [`Gpu::launch_unchecked`] leaves the checks out.
//!
//! Messages go to the `log` crate. In a process forked after [`Gpu::new`], every call fails.

mod arg;
mod device;
mod gpu;
mod memory;

pub use arg::Arg;
pub use bytemuck::Pod;
pub use device::Device;
pub use gpu::{Gpu, Kernel, Program, set_cache_folder};
pub use memory::{Buffer, Image, Texel};
