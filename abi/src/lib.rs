//! What the compiler and the runtime agree on: the device's description ([`Target`]), a kernel's
//! signature ([`Kernel`]), how a compiled [`Shader`] receives its inputs, and the buffers of
//! [`printf`], [`pipe`]s and device-side [`enqueue`].
//!
//! Internal to Tuff: its interface may change in any release. Imports no other part of Tuff.
#![forbid(unsafe_code)]

mod device;
pub mod enqueue;
mod header;
mod image;
mod imports;
mod kernel;
pub mod pipe;
pub mod printf;
mod shader;

pub use device::*;
pub use header::library_header;
pub use image::*;
pub use imports::imported_builtin;
pub use kernel::*;
pub use shader::*;
