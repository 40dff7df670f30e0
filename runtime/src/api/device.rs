//! The devices on offer.

use crate::error::{Result, call};
use tuff_core::{self as rt, error};

/// A Vulkan device that can compute.
#[derive(Clone, Copy)]
pub struct Device(pub(super) &'static rt::Device);

impl Device {
    /// Every device, GPUs first.
    pub fn all() -> Vec<Device> {
        rt::devices().iter().map(Device).collect()
    }

    /// The first of [`Self::all`].
    pub fn first() -> Result<Device> {
        let none = || {
            error!(
                CL_DEVICE_NOT_FOUND,
                "there is no Vulkan device; TUFF_LOG=1 says why"
            )
        };
        call(|| rt::devices().first().map(Device).ok_or_else(none))
    }

    /// As its driver gives it.
    pub fn name(self) -> &'static str {
        &self.0.caps().name
    }

    /// Whether it has an OpenCL extension, such as `cl_khr_fp16`.
    pub fn has_extension(self, name: &str) -> bool {
        self.0
            .extensions()
            .iter()
            .any(|extension| extension.name() == name)
    }

    /// The most work-items in a work-group.
    pub fn max_group_size(self) -> usize {
        self.0.target().hardware.max_group_size as usize
    }
}
