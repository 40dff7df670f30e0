//! The process around the driver: its exit and its forks.

pub(crate) mod exit;
#[cfg(feature = "faults")]
pub mod faults;
pub(crate) mod step;
