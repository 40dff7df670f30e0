//! The OpenCL C API over `tuff-core`: pointers, handles, reference counts and panic catching.
//!
//! Entry points take their pointers as the types of `pointer` and `object`, which only a C caller can
//! make. That caller promises what the OpenCL specification asks of each, so the bodies are safe code.
//!
//! Imports `tuff-core`.
#![allow(
    non_snake_case,
    clippy::too_many_arguments,
    reason = "the C API's names and signatures"
)]

#[macro_use]
extern crate tuff_core;

mod absent;
mod answer;
mod call;
mod command_buffer;
mod context;
mod device;
mod dispatch;
mod enqueue;
mod event;
mod extension;
mod external;
mod image;
mod kernel;
mod memory;
mod object;
mod pipe;
mod platform;
mod pointer;
mod program;
mod queue;
mod sampler;
mod semaphore;
mod svm;

/// What every file of entry points uses.
mod prelude {
    pub(crate) use crate::answer::{Answer, flag, handle, list, size, text, uint, ulong, unknown};
    pub(crate) use crate::object::{Handle, Kind, Object, Shared};
    pub(crate) use crate::pointer::{Bytes, In, Out, UserData};
    pub(crate) use crate::{
        context::Context, device::Device, event::Event, memory::Mem, queue::Queue,
    };
    pub(crate) use tuff_core::{self as rt, Result, cl::*};
    pub(crate) use tuff_icd_entry::entry;
}
