//! The OpenCL C API over `tuff-core`: pointers, handles, reference counts, property lists and panic catching.
//! All other rules of the specification are checked in `tuff-core`.
//!
//! Entry points take their pointers as the types of `ffi`, which only a C caller can make. That caller
//! promises what the OpenCL specification asks of each.
//!
//! Each of these imports only those before it: `ffi`, `objects`, `enqueue`, `extensions`, `dispatch`.
//!
//! Its Rust interface is internal to Tuff. Imports `tuff-core`.
#![allow(
    non_snake_case,
    clippy::too_many_arguments,
    reason = "the C API's names and signatures"
)]

#[macro_use]
extern crate tuff_core;

// Android's C library has no unwinder, and the NDK's is not always there to link.
#[cfg(target_os = "android")]
extern crate unwinding;

mod absent;
mod aliases;
mod dispatch;
mod enqueue;
mod extensions;
mod ffi;
mod objects;
mod settings;
