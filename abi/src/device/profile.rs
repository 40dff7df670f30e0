//! Families of small GPUs, as what each lacks. A profile is the least of the vendor's driver and Mesa's.
//!
//! With the vendor's, a feature counts as lacking if more than one device in twenty is without it, by the reports
//! to vulkan.gpuinfo.org up to May 2025. Mesa's figures are those of 26.2, over its no-op shims.

use super::hardware::{Hardware, SubGroups, Vendor};

/// Each limit lowers the one of the same name in [`Hardware`].
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub name: &'static str,
    vendor: Option<Vendor>,
    lacks: &'static [Feature],
    /// What programs written for the family expect. `None` if its sub-groups cannot all shuffle and do arithmetic.
    sub_group_size: Option<u32>,
    push_constant_bytes: u32,
    local_memory_bytes: u32,
    max_group_size: u32,
    bound_buffers: u32,
    buffer_range: u32,
    max_side_2d: u32,
    max_side_3d: u32,
}

#[derive(Clone, Copy, Debug)]
enum Feature {
    Addresses,
    Int8,
    Int16,
    Int64,
    Half,
    Storage8,
    Storage16,
    LocalLayout,
    FormatlessReads,
    FormatlessWrites,
}
use Feature::*;

const KIB: u32 = 1 << 10;
const MIB: u32 = 1 << 20;

/// What the families have in common.
const PHONE: Profile = Profile {
    name: "",
    vendor: None,
    lacks: &[Int64, LocalLayout],
    sub_group_size: None,
    push_constant_bytes: 256,
    local_memory_bytes: 32 * KIB,
    max_group_size: 1024,
    bound_buffers: 24,
    buffer_range: 128 * MIB,
    max_side_2d: 16384,
    max_side_3d: 2048,
};

impl Profile {
    pub const ALL: [Profile; 7] = [
        Profile {
            name: "adreno-6xx",
            vendor: Some(Vendor::Qualcomm),
            lacks: &[Int8, Int64, Storage8, Storage16, LocalLayout],
            sub_group_size: Some(64),
            push_constant_bytes: 128,
            ..PHONE
        },
        Profile {
            name: "adreno-7xx",
            vendor: Some(Vendor::Qualcomm),
            sub_group_size: Some(64),
            ..PHONE
        },
        Profile {
            name: "mali-bifrost",
            vendor: Some(Vendor::Arm),
            lacks: &[Addresses, Int64, LocalLayout],
            max_group_size: 256,
            buffer_range: 256 * MIB,
            ..PHONE
        },
        Profile {
            name: "mali-valhall",
            vendor: Some(Vendor::Arm),
            sub_group_size: Some(16),
            max_group_size: 512,
            buffer_range: 256 * MIB,
            ..PHONE
        },
        Profile {
            name: "powervr-rogue",
            lacks: &[
                Addresses,
                Int8,
                Int16,
                Int64,
                Half,
                Storage8,
                Storage16,
                LocalLayout,
            ],
            push_constant_bytes: 128,
            local_memory_bytes: 16 * KIB,
            max_group_size: 128,
            bound_buffers: 16,
            max_side_2d: 4096,
            max_side_3d: 256,
            ..PHONE
        },
        Profile {
            name: "videocore",
            lacks: &[Int8, Int16, Int64, Half, FormatlessWrites],
            push_constant_bytes: 128,
            local_memory_bytes: 16 * KIB,
            max_group_size: 256,
            bound_buffers: 8,
            buffer_range: 1024 * MIB,
            max_side_2d: 4096,
            ..PHONE
        },
        // The least that Vulkan 1.1 allows.
        Profile {
            name: "android-baseline",
            vendor: None,
            lacks: &[
                Addresses,
                Int8,
                Int16,
                Int64,
                Half,
                Storage8,
                Storage16,
                LocalLayout,
                FormatlessReads,
                FormatlessWrites,
            ],
            sub_group_size: None,
            push_constant_bytes: 128,
            local_memory_bytes: 16 * KIB,
            max_group_size: 128,
            bound_buffers: 4,
            buffer_range: 128 * MIB,
            max_side_2d: 4096,
            max_side_3d: 256,
        },
    ];

    /// The error lists the names that there are.
    pub fn named(name: &str) -> Result<Profile, String> {
        let names = || Self::ALL.map(|profile| profile.name).join(", ");
        let found = Self::ALL.into_iter().find(|profile| profile.name == name);
        found.ok_or_else(|| format!("no profile is named {name:?}; there are: {}", names()))
    }

    /// The family's own hardware.
    pub fn hardware(&self) -> Hardware {
        let mut hardware = Hardware::desktop();
        if let (Some(groups), Some(size)) = (&mut hardware.sub_groups, self.sub_group_size) {
            groups.min_size = size;
            // Adreno runs half waves and full ones.
            groups.max_size = match self.vendor {
                Some(Vendor::Qualcomm) => 2 * size,
                _ => size,
            };
        }
        hardware.vendor = self.vendor;
        self.restrict(&mut hardware);
        hardware
    }

    /// Takes from `hardware` what the family lacks. Sub-groups get the family's size if the device has that one.
    pub fn restrict(&self, hardware: &mut Hardware) {
        for feature in self.lacks {
            feature.remove_from(hardware);
        }
        match (&mut hardware.sub_groups, self.sub_group_size) {
            (Some(groups), Some(size)) => self.prefer_size(groups, size),
            _ => hardware.sub_groups = None,
        }
        remove_what_all_lack(hardware);
        // Only explicit layout needs a newer one than Vulkan 1.1's.
        if !hardware.explicit_local_layout {
            hardware.spirv_version = (1, 3);
        }
        for (limit, own) in [
            (&mut hardware.push_constant_bytes, self.push_constant_bytes),
            (&mut hardware.local_memory_bytes, self.local_memory_bytes),
            (&mut hardware.max_group_size, self.max_group_size),
            (&mut hardware.bound_buffers, self.bound_buffers),
            (&mut hardware.buffer_range, self.buffer_range),
            (&mut hardware.images.max_side_2d, self.max_side_2d),
            (&mut hardware.images.max_side_3d, self.max_side_3d),
        ] {
            *limit = own.min(*limit);
        }
    }

    fn prefer_size(&self, groups: &mut SubGroups, size: u32) {
        let fills_a_group = size.saturating_mul(groups.max_in_group) >= self.max_group_size;
        if (groups.min_size..=groups.max_size).contains(&size) && fills_a_group {
            groups.size = size;
        }
    }
}

impl Feature {
    fn remove_from(self, hardware: &mut Hardware) {
        match self {
            Addresses => hardware.device_addresses = false,
            Int8 => hardware.int8 = false,
            Int16 => hardware.int16 = false,
            Int64 => hardware.int64 = false,
            Half => hardware.half = None,
            Storage8 => hardware.storage8 = false,
            Storage16 => hardware.storage16 = false,
            LocalLayout => hardware.explicit_local_layout = false,
            FormatlessReads => hardware.images.formatless_reads = false,
            FormatlessWrites => hardware.images.formatless_writes = false,
        }
    }
}

/// No family has doubles, or is known to fuse `Fma`, to filter floats or to have the newer extensions.
fn remove_what_all_lack(hardware: &mut Hardware) {
    hardware.double = None;
    hardware.atomics64 = false;
    hardware.local_atomics64 = false;
    hardware.float_controls2 = false;
    hardware.accurate_exp2 = false;
    hardware.atomic_float_add = false;
    hardware.atomic_double_add = false;
    hardware.dot_product = false;
    hardware.matrix_products.clear();
    hardware.device_clock = false;
    hardware.sub_group_clock = false;
    hardware.images.filters_floats = false;
    hardware.max_group_sizes[2] = hardware.max_group_sizes[2].min(64);
    if let Some(groups) = &mut hardware.sub_groups {
        groups.clustered = false;
        groups.int64 = false;
        groups.full = false;
        groups.reconverge = false;
    }
    for float in hardware.half.iter_mut().chain([&mut hardware.float]) {
        float.fused_fma = false;
        float.fma_instruction = false;
        float.exact_divide_sqrt = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size_under(name: &str, min_size: u32, max_size: u32) -> u32 {
        let mut hardware = Hardware::desktop();
        let groups = hardware.sub_groups.as_mut().unwrap();
        groups.min_size = min_size;
        groups.max_size = max_size;
        Profile::named(name).unwrap().restrict(&mut hardware);
        hardware.sub_groups.unwrap().size
    }

    #[test]
    fn a_family_has_its_own_sub_groups() {
        for (name, size) in [
            ("adreno-6xx", Some(64)),
            ("mali-valhall", Some(16)),
            ("videocore", None),
        ] {
            let groups = Profile::named(name).unwrap().hardware().sub_groups;
            assert_eq!(groups.map(|groups| groups.size), size, "{name}");
        }
    }

    #[test]
    fn a_device_takes_the_family_s_size_only_if_it_has_it() {
        assert_eq!(size_under("adreno-7xx", 32, 64), 64);
        assert_eq!(size_under("adreno-7xx", 8, 32), 32);
    }
}
