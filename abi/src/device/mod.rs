//! The description of a device, in four parts.
//!
//! | Part | Says | Comes from | Is read by |
//! |---|---|---|---|
//! | [`Hardware`] | What the Vulkan device can do | Vulkan's queries, and measurements of the driver | The lowering and the backend |
//! | [`Support`] | What OpenCL programs may use | The hardware, by the table of [`Extension`]s | Device queries and the front end |
//! | [`Quirks`] | Which faults to work around | The [`Driver`] | The code that each fault touches |
//! | [`Tuning`] | Thresholds that affect only speed | The kind of device | The code that each one steers |

mod extensions;
mod hardware;
mod il;
mod matrix;
mod profile;
mod quirks;
mod support;
mod tuning;

pub use extensions::{Extension, ExtensionKind, Version};
pub use hardware::{
    DeviceKind, ExternalHandles, FloatBehavior, Hardware, Images, SubGroups, Vendor,
};
pub use il::il_extension;
pub use matrix::{MatrixComponent, MatrixProduct};
pub use profile::Profile;
pub use quirks::{Driver, Quirks};
pub use support::Support;
pub use tuning::Tuning;

use crate::kernel::Kernel;

/// A device, as the compiler and the runtime both see it. All of it goes into the compile cache's keys.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub hardware: Hardware,
    pub support: Support,
    pub quirks: Quirks,
    pub tuning: Tuning,
}

impl Target {
    /// A capable desktop GPU: what is compiled for when no device is named.
    pub fn desktop() -> Self {
        Self::generic(Hardware::desktop())
    }

    /// The desktop GPU, less what the profile's family lacks.
    pub fn of_profile(profile: &Profile) -> Self {
        Self::generic(profile.hardware())
    }

    /// A discrete GPU whose driver has no faults, and which supports all that `hardware` allows.
    pub fn generic(hardware: Hardware) -> Self {
        Self {
            support: Support::new(&hardware, &[]),
            hardware,
            quirks: Quirks::default(),
            tuning: Tuning::new(DeviceKind::Discrete),
        }
    }

    /// Whether programs may use the extension or optional feature.
    pub fn supports(&self, extension: Extension) -> bool {
        self.support.has(extension)
    }

    /// Whether programs may use doubles that the hardware lacks.
    pub fn emulates_doubles(&self) -> bool {
        self.hardware.double.is_none() && self.supports(Extension::KhrFp64)
    }

    /// The most work-items in a group of `kernel`.
    pub fn most_items(&self, kernel: &Kernel) -> u32 {
        let limit = self.hardware.max_group_size;
        match (self.hardware.sub_groups, kernel.required_sub_group_size) {
            (Some(groups), Some(size)) => limit.min(
                groups
                    .max_in_group
                    .saturating_mul(size.max(groups.min_size)),
            ),
            _ => limit,
        }
    }

    /// The size of the sub-groups of `kernel`, if the device has any. `row` is what [`Self::row_sub_groups`] gives.
    pub fn sub_group_size(&self, kernel: &Kernel, row: Option<u32>) -> Option<u32> {
        let groups = self.hardware.sub_groups?;
        Some(
            kernel
                .required_sub_group_size
                .or(row)
                .unwrap_or(groups.size),
        )
    }

    /// The length of a row, if each row of such a work-group is to be a sub-group, which is then narrower than usual.
    /// Code that comes from CUDA or Metal lays its groups out so, and may forget to require the size.
    pub fn row_sub_groups(&self, kernel: &Kernel, [row, y, z]: [u32; 3]) -> Option<u32> {
        let groups = self.hardware.sub_groups?;
        let rows = y.saturating_mul(z);
        let is_wanted = self.support.row_sub_groups && kernel.required_sub_group_size.is_none();
        let is_offered = row < groups.size && groups.offered_sizes().any(|size| size == row);
        let fits = row.saturating_mul(rows)
            <= groups.max_in_group.saturating_mul(row.max(groups.min_size));
        (is_wanted && rows > 1 && is_offered && fits).then_some(row)
    }
}
