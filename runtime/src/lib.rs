//! OpenCL's objects and their scheduling. Every rule of the specification that is not about a raw
//! pointer or handle is checked here, and each [`Error`] names the rule that was broken.
//!
//! Imports `tuff-compiler` and `tuff-vk-backend`.
#![forbid(unsafe_code)]

#[macro_use]
mod error;

mod context;
mod device;
mod event;
mod kernel;
mod memory;
mod printf;
mod program;
mod queue;
mod schedule;
pub mod settings;
pub mod trace;
mod transfer;

pub use context::Context;
pub use device::{Device, devices};
pub use error::{Error, Result};
pub use event::{Event, Profile};
pub use kernel::{ArgValue, Kernel, Range};
pub use memory::{ImageDesc, ImageFormat, ImageInfo, MapAccess, Mapped, Mem, MemFlags};
pub use program::{BuildInfo, Program};
pub use queue::{Order, Queue, QueueProperties};
pub use schedule::Command;
pub use transfer::{Pitched, Triple};
pub use tuff_vk_backend::{DeviceKind, HostMemory, now};

/// OpenCL's constants and scalar types.
pub use opencl_sys as cl;
