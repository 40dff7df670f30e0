//! A device's compute units, clock and cache. Vulkan's core tells none of them, and programs size their work by all.

pub(crate) mod chip;
pub(crate) mod nvml;
pub(crate) mod sysfs;
pub(crate) mod units;
