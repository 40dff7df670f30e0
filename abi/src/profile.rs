//! Families of small GPUs, as what each lacks. A feature counts as lacking if more than one device in
//! twenty is without it, by the reports to vulkan.gpuinfo.org up to May 2025.

use crate::Target;

#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub name: &'static str,
    lacks: &'static [Feature],
    push_constant_bytes: u32,
    local_memory_bytes: u32,
    max_group_size: u32,
    bound_buffers: u32,
    /// `maxStorageBufferRange`.
    pub buffer_range: u32,
    /// The longest side of a 2D image, and of a 3D image.
    pub image_sides: [u32; 2],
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
    image_sides: [16384, 2048],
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
            image_sides: [4096, 256],
        },
    ];

    /// The error lists the names that there are.
    pub fn named(name: &str) -> Result<Profile, String> {
        let names = || Self::ALL.map(|profile| profile.name).join(", ");
        let found = Self::ALL.into_iter().find(|profile| profile.name == name);
        found.ok_or_else(|| format!("no profile is named {name:?}; there are: {}", names()))
    }

    /// Takes from `target` what the family lacks. None has doubles, or is known to fuse `Fma` or to have the
    /// newer extensions.
    pub fn restrict(&self, target: &mut Target) {
        for feature in self.lacks {
            match feature {
                Addresses => target.device_addresses = false,
                Int8 => target.int8 = false,
                Int16 => target.int16 = false,
                Int64 => target.int64 = false,
                Half => target.half = None,
                SubGroups => target.sub_groups = None,
                Storage8 => target.storage8 = false,
                Storage16 => target.storage16 = false,
                LocalLayout => target.explicit_local_layout = false,
                Formatless => (target.formatless_reads, target.formatless_writes) = (false, false),
            }
        }
        (target.double, target.atomics64, target.atomic_float_add) = (None, false, [false; 2]);
        (
            target.dot_product,
            target.device_clock,
            target.sub_group_clock,
        ) = (false, false, false);
        if let Some(groups) = &mut target.sub_groups {
            (groups.clustered, groups.int64, groups.reconverge) = (false, false, false);
        }
        for float in target.half.iter_mut().chain([&mut target.float]) {
            (float.fused_fma, float.exact_divide_sqrt) = (false, false);
        }
        if !target.explicit_local_layout {
            target.spirv_version = (1, 3);
        }
        target.push_constant_bytes = target.push_constant_bytes.min(self.push_constant_bytes);
        target.local_memory_bytes = target.local_memory_bytes.min(self.local_memory_bytes);
        target.max_group_size = target.max_group_size.min(self.max_group_size);
        target.bound_buffers = target.bound_buffers.min(self.bound_buffers);
        target.embedded |= self.local_memory_bytes < Target::FULL_PROFILE_LOCAL_BYTES;
    }
}
