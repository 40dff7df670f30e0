//! The choice of a device's queue families.

use ash::vk::{self, QueueFlags as Flags};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Families {
    /// Takes every command. Vulkan promises that one which computes also copies single texels.
    pub main: u32,
    /// Of `main`.
    pub timestamp_bits: u32,
    /// Binds sparse images. That needs no ownership of them, so it may be any.
    pub sparse: Option<u32>,
}

impl Families {
    /// `None` if none can compute.
    ///
    /// One without graphics runs beside the desktop's drawing, where the other takes turns with it. On NVIDIA it
    /// also has twice the local memory. But profiling and the sizing of batches need timestamps more.
    pub fn choose(families: &[vk::QueueFamilyProperties]) -> Option<Self> {
        let with = |flag| {
            let all = (0..).zip(families);
            all.filter(move |(_, family)| family.queue_flags.contains(flag))
        };
        let (main, family) = with(Flags::COMPUTE).min_by_key(|(_, family)| {
            let draws = family.queue_flags.contains(Flags::GRAPHICS);
            (family.timestamp_valid_bits == 0, draws)
        })?;
        let sparse = with(Flags::SPARSE_BINDING).map(|(index, _)| index);
        Some(Families {
            main,
            timestamp_bits: family.timestamp_valid_bits,
            sparse: sparse.min_by_key(|&index| index != main),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choose(families: &[(Flags, u32)]) -> Option<(u32, Option<u32>)> {
        let describe = |&(flags, bits): &(Flags, u32)| {
            let family = vk::QueueFamilyProperties::default().queue_flags(flags);
            family.timestamp_valid_bits(bits)
        };
        let chosen = Families::choose(&Vec::from_iter(families.iter().map(describe)))?;
        Some((chosen.main, chosen.sparse))
    }

    #[test]
    fn a_family_without_graphics_is_preferred_if_it_has_timestamps() {
        let both = Flags::GRAPHICS | Flags::COMPUTE;
        assert_eq!(choose(&[(both, 64), (Flags::COMPUTE, 36)]), Some((1, None)));
        assert_eq!(choose(&[(both, 64), (Flags::COMPUTE, 0)]), Some((0, None)));
        assert_eq!(choose(&[(both, 0), (Flags::COMPUTE, 0)]), Some((1, None)));
        assert_eq!(choose(&[(Flags::TRANSFER, 64)]), None);
    }

    #[test]
    fn sparse_binding_takes_a_second_queue_only_if_it_must() {
        let all = (Flags::GRAPHICS | Flags::COMPUTE | Flags::SPARSE_BINDING, 64);
        let binding = (Flags::COMPUTE | Flags::SPARSE_BINDING, 64);
        assert_eq!(choose(&[all, binding]), Some((1, Some(1))));
        assert_eq!(choose(&[all, (Flags::COMPUTE, 64)]), Some((1, Some(0))));
    }
}
