//! A small OpenCL client that works with any implementation, through the system's ICD loader or
//! straight from a driver's library. It imports nothing of Tuff.
//!
//! Every object shows its handle through `raw`, for the calls that are not wrapped here. Kernels are
//! trusted to stay inside their buffers.
//!
//! This crate is internal to Tuff: its interface may change in any release.

mod api;
mod command_buffer;
mod context;
mod memory;
mod platform;
mod program;
mod queue;

pub use api::Api;
pub use bytemuck::Pod;
pub use command_buffer::CommandBuffer;
pub use context::Context;
pub use memory::{Buffer, Image, Mapping};
pub use opencl_sys as sys;
pub use platform::{Device, Platform};
pub use program::{Arg, Kernel, Local, Program};
pub use queue::{Event, Queue};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Load(String),
    #[error("{call} returned {code}")]
    Call { call: &'static str, code: i32 },
    #[error("the program did not build ({code}):\n{log}")]
    Build { code: i32, log: String },
}

pub type Result<T> = std::result::Result<T, Error>;

/// Calls an extension's function, which is unsafe. Each argument is cast to the type given, and the result has the
/// type that the caller expects.
#[macro_export]
macro_rules! extension {
    ($device:expr, $name:ident($($arg:expr => $type:ty),* $(,)?)) => {
        $device.function::<unsafe extern "C" fn($($type),*) -> _>(stringify!($name)).map(|call| call($($arg as $type),*))
    };
}
