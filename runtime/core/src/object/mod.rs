//! OpenCL's objects, and the rules for making and changing them.
//!
//! They know nothing of commands or of the scheduler. The little that they need from the devices' streams is
//! the trait [`Streams`](context::Streams).

mod addresses;
pub(crate) mod context;
pub(crate) mod device;
pub(crate) mod event;
pub(crate) mod memory;
pub(crate) mod program;
pub(crate) mod queue;
pub(crate) mod sampler;
pub(crate) mod semaphore;
