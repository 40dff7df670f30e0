//! What the compiler and the runtime agree on: the device's abilities ([`Target`]), a kernel's
//! signature ([`Kernel`]), how a compiled [`Shader`] receives its inputs, and [`printf`] records.
//!
//! Imports no other part of Tuff.
#![forbid(unsafe_code)]

pub mod enqueue;
mod kernel;
mod offer;
pub mod pipe;
pub mod printf;
mod profile;
mod shader;
mod target;

pub use kernel::*;
pub use offer::{il_extension, imported_builtin};
pub use profile::Profile;
pub use shader::*;
pub use target::*;
