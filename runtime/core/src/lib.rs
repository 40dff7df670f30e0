//! OpenCL's objects, commands and scheduling on Vulkan, for the C API and for `tuff_runtime::api`.
//!
//! Internal to Tuff: its interface may change in any release. Imports `tuff-compiler` and `tuff-vk-backend`.
#![deny(unsafe_code)]

#[macro_use]
mod error;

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
pub mod settings;
pub mod trace;
mod transfer;

pub use error::{Error, Result};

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
