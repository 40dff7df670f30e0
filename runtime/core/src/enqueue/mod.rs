//! The calls that enqueue commands and wait for them. They join objects, commands, the scheduler and the executors.

mod context;
pub(crate) mod event;
mod free;
mod gl;
pub(crate) mod map;
pub(crate) mod queue;
mod semaphore;
pub(crate) mod variable;
