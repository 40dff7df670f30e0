//! OpenCL on any Vulkan GPU, inside a Rust program. [`api`] is the interface for applications.
//!
//! The hidden items are OpenCL's objects and their scheduling, for Tuff's own C API; they change between
//! releases. Every rule of the specification that is not about a raw pointer or handle is checked here,
//! and each [`Error`] names the rule that was broken.
//!
//! Imports `tuff-compiler` and `tuff-vk-backend`.
#![deny(unsafe_code)]

#[macro_use]
mod error;

pub mod api;
mod command_buffer;
mod context;
mod device;
mod event;
mod kernel;
mod logger;
mod memory;

mod printf;
mod program;
mod queue;
mod schedule;
mod semaphore;
#[doc(hidden)]
pub mod settings;
#[doc(hidden)]
pub mod trace;
mod transfer;

pub use error::{Error, Result};

#[doc(hidden)]
pub use {
    command_buffer::{CommandBuffer, Dispatch},
    context::Context,
    device::{Device, devices},
    error::check_process,
    event::{Event, Profile},
    kernel::{ArgValue, Kernel, Range},
    logger::start_logging,
    memory::{ImageDesc, ImageFormat, ImageInfo, Import, MapAccess, Mapped, Mem, MemFlags, Role},
    opencl_sys as cl,
    program::{BuildInfo, Program},
    queue::{Order, Queue, QueueProperties},
    schedule::Command,
    semaphore::{Link, Semaphore},
    transfer::{Origin, Pitched, Triple},
    tuff_vk_backend::{DeviceKind, HostMemory, MemoryHandle, SemaphoreHandle, is_forked, now},
};
