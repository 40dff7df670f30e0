//! What can be enqueued. A command is plain data: it has been checked, holds all that it needs, and does
//! nothing by itself.
//!
//! `work` defines the commands. `transfer`, `image`, `shared`, `gl` and `kernel` check a call's arguments and make one.

pub(crate) mod buffer;
mod gl;
mod image;
pub(crate) mod kernel;
pub(crate) mod launch;
pub(crate) mod pointers;
pub(crate) mod rect;
mod shared;
mod transfer;
pub(crate) mod update;
pub(crate) mod work;
