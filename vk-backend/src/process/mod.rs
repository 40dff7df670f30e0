//! The process around the driver: its exit, its forks, and the operating system.

pub(crate) mod exit;
#[cfg(feature = "faults")]
pub mod faults;
pub(crate) mod os;
pub(crate) mod step;
