//! The handle of each kind of object, and the calls that make, query and release it.

pub(crate) mod context;
pub(crate) mod device;
pub(crate) mod event;
pub(crate) mod handle_types;
pub(crate) mod image;
pub(crate) mod kernel;
pub(crate) mod memory;
pub(crate) mod pipe;
pub(crate) mod platform;
pub(crate) mod program;
pub(crate) mod queue;
pub(crate) mod sampler;
pub(crate) mod share_group;
