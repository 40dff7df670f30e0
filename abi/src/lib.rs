//! What the compiler and the runtime agree on: the device's abilities ([`Target`]), a kernel's
//! signature ([`Kernel`]), how a compiled [`Shader`] receives its inputs, and [`printf`] records.
//!
//! Imports no other part of Tuff.
#![forbid(unsafe_code)]

mod kernel;
pub mod printf;
mod profile;
mod shader;
mod target;

pub use kernel::*;
pub use profile::Profile;
pub use shader::*;
pub use target::*;
