//! A device's compute units, clock and cache. Vulkan's core tells none of them, and programs size their work by all.

mod chip;
mod names;
mod nvml;
mod sysfs;

pub use chip::Chip;

use crate::caps::Caps;
use crate::properties::Properties;
use std::path::Path;
use tuff_abi::DeviceKind;

const NVIDIA: u32 = 0x10de;

/// Each is 0 where nothing tells it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Figures {
    /// The highest.
    pub clock_mhz: u32,
    /// Of the largest cache.
    pub cache_bytes: u64,
    pub cache_line_bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Units {
    pub count: u32,
    /// Each runs a few sub-groups, not whole work-groups.
    pub are_narrow: bool,
}

pub(crate) fn units(properties: &Properties, name: &str) -> Option<Units> {
    let told = match properties.kind() {
        DeviceKind::Cpu => Some(std::thread::available_parallelism().ok()?.get() as u32),
        _ => properties.compute_units(),
    };
    let told = told.map(|count| Units {
        count,
        are_narrow: false,
    });
    told.or_else(|| names::units(name))
}

impl Caps {
    /// They are read when they are first asked for, which may take milliseconds.
    pub fn figures(&self) -> Figures {
        *self.figures.get_or_init(|| {
            let root = Path::new("/");
            if self.kind == DeviceKind::Cpu {
                return sysfs::cpu(root);
            }
            let mut figures = sysfs::gpu(root, self.drm_nodes, self.kind);
            if self.vendor_id == NVIDIA && figures.clock_mhz == 0 {
                figures.clock_mhz = self.pci_address.and_then(nvml::clock_mhz).unwrap_or(0);
            }
            figures
        })
    }
}
