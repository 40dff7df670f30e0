//! Families of small GPUs, as what each lacks. A feature counts as lacking if more than one device in
//! twenty is without it, by the reports to vulkan.gpuinfo.org up to May 2025.

use super::hardware::Hardware;

/// Each limit lowers the one of the same name in [`Hardware`].
#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub name: &'static str,
    lacks: &'static [Feature],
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
    Formatless,
    /// With arithmetic and shuffles. The figures for this one are estimates.
    SubGroups,
}
use Feature::*;

const KIB: u32 = 1 << 10;
const MIB: u32 = 1 << 20;

/// What the families have in common.
const PHONE: Profile = Profile {
    name: "",
    lacks: &[Int64, LocalLayout],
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
            lacks: &[Int8, Int64, Storage8, Storage16, LocalLayout],
            push_constant_bytes: 128,
            ..PHONE
        },
        Profile {
            name: "adreno-7xx",
            ..PHONE
        },
        Profile {
            name: "mali-bifrost",
            lacks: &[Addresses, Int64, LocalLayout, SubGroups],
            max_group_size: 384,
            buffer_range: 256 * MIB,
            ..PHONE
        },
        Profile {
            name: "mali-valhall",
            max_group_size: 512,
            buffer_range: 256 * MIB,
            ..PHONE
        },
        Profile {
            name: "powervr-rogue",
            lacks: &[LocalLayout, SubGroups],
            push_constant_bytes: 128,
            local_memory_bytes: 16 * KIB,
            max_group_size: 512,
            ..PHONE
        },
        Profile {
            name: "videocore",
            lacks: &[Int8, Int16, Int64, Half, SubGroups],
            push_constant_bytes: 128,
            local_memory_bytes: 16 * KIB,
            max_group_size: 256,
            buffer_range: 1024 * MIB,
            ..PHONE
        },
        // The least that Vulkan 1.1 allows.
        Profile {
            name: "android-baseline",
            lacks: &[
                Addresses,
                Int8,
                Int16,
                Int64,
                Half,
                Storage8,
                Storage16,
                LocalLayout,
                Formatless,
                SubGroups,
            ],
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

    /// Takes from `hardware` what the family lacks.
    pub fn restrict(&self, hardware: &mut Hardware) {
        for feature in self.lacks {
            feature.remove_from(hardware);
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
}

impl Feature {
    fn remove_from(self, hardware: &mut Hardware) {
        match self {
            Addresses => hardware.device_addresses = false,
            Int8 => hardware.int8 = false,
            Int16 => hardware.int16 = false,
            Int64 => hardware.int64 = false,
            Half => hardware.half = None,
            SubGroups => hardware.sub_groups = None,
            Storage8 => hardware.storage8 = false,
            Storage16 => hardware.storage16 = false,
            LocalLayout => hardware.explicit_local_layout = false,
            Formatless => {
                hardware.images.formatless_reads = false;
                hardware.images.formatless_writes = false;
            }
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
    hardware.device_clock = false;
    hardware.sub_group_clock = false;
    hardware.images.filters_floats = false;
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
