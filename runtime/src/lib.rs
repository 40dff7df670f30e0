//! OpenCL on any Vulkan GPU, inside a Rust program. Start at [`api`].
//!
//! This crate is Tuff's only public Rust interface. The crates that it imports are internal.
#![deny(unsafe_code)]
#![warn(missing_docs)]

pub mod api;
mod error;

pub use error::{Error, Result};
