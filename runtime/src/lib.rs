//! OpenCL on any Vulkan GPU, inside a Rust program. Start at [`api`].
//!
//! This crate is Tuff's only public Rust interface. The crates that it imports are internal.
#![deny(unsafe_code)]
#![warn(missing_docs, missing_debug_implementations)]

#[macro_use]
mod error;

pub mod api;

pub use error::{Error, ErrorKind, Result};
