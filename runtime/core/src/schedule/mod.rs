//! Decides when each command of a context may run, and tells events when it has.
//!
//! A command is *issued* when its device's executor has recorded it, and *complete* when the device has reached
//! its position. The calling thread issues a command at once if all that it depends on is complete, or issued
//! on the same device. Otherwise it joins the backlog, as a *job*.
//!
//! `scheduler` defines the context's lock and its rules. Nothing outside this folder sees what the lock guards,
//! except that an executor is lent its own state through the traits of `executor`.

pub(crate) mod backlog;
pub(crate) mod executor;
mod freeing;
pub(crate) mod job;
pub(crate) mod scheduler;
mod state;
mod submit;
mod timeline;
