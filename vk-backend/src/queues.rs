//! The choice of a device's queue families, and what each queue is for.

use ash::vk::{self, QueueFlags as Flags};
use std::ops::{Index, IndexMut};

/// What a hardware queue is used for. All of a device's streams share its queues.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum QueueRole {
    /// It takes every command.
    Main,
    /// Another of the same family, for kernels that can run beside those.
    Second,
    /// Large transfers from the host.
    Upload,
    /// Those to the host. They wait for kernels, and would hold up the next upload in a queue for both.
    Download,
}

impl QueueRole {
    pub const ALL: [Self; 4] = [Self::Main, Self::Second, Self::Upload, Self::Download];

    pub fn computes(self) -> bool {
        matches!(self, Self::Main | Self::Second)
    }
}

/// One value for each [`QueueRole`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ByRole<T>(pub [T; QueueRole::ALL.len()]);

impl<T> Index<QueueRole> for ByRole<T> {
    type Output = T;

    fn index(&self, role: QueueRole) -> &T {
        &self.0[role as usize]
    }
}

impl<T> IndexMut<QueueRole> for ByRole<T> {
    fn index_mut(&mut self, role: QueueRole) -> &mut T {
        &mut self.0[role as usize]
    }
}

/// A family that only copies, and so stands for the device's copy engines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TransferFamily {
    pub index: u32,
    pub queues: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Families {
    /// Takes every command. Vulkan promises that one which computes also copies single texels.
    pub main: u32,
    /// `main` has a queue for [`QueueRole::Second`].
    pub has_second: bool,
    /// Of `main`.
    pub timestamp_bits: u32,
    /// Binds sparse buffers and images. That needs no ownership of them, so it may be any.
    pub sparse: Option<u32>,
    pub transfer: Option<TransferFamily>,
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
        // Those for video and optical flow copy too, with engines that are not made for it.
        let transfer = with(Flags::TRANSFER).find(|(_, family)| {
            (Flags::TRANSFER | Flags::SPARSE_BINDING | Flags::PROTECTED)
                .contains(family.queue_flags)
        });
        Some(Families {
            main,
            has_second: family.queue_count > 1,
            timestamp_bits: family.timestamp_valid_bits,
            sparse: sparse.min_by_key(|&index| index != main),
            transfer: transfer.map(|(index, family)| TransferFamily {
                index,
                queues: family.queue_count,
            }),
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
    fn only_a_family_that_does_nothing_else_takes_transfers() {
        let transfer = |others: &[Flags]| {
            let all = [&[Flags::COMPUTE | Flags::TRANSFER], others].concat();
            let families = all
                .iter()
                .map(|&flags| vk::QueueFamilyProperties::default().queue_flags(flags));
            Some(Families::choose(&Vec::from_iter(families))?.transfer?.index)
        };
        let video = Flags::TRANSFER | Flags::VIDEO_DECODE_KHR;
        assert_eq!(transfer(&[video]), None);
        assert_eq!(
            transfer(&[video, Flags::TRANSFER | Flags::SPARSE_BINDING]),
            Some(2)
        );
    }

    #[test]
    fn sparse_binding_takes_a_second_queue_only_if_it_must() {
        let all = (Flags::GRAPHICS | Flags::COMPUTE | Flags::SPARSE_BINDING, 64);
        let binding = (Flags::COMPUTE | Flags::SPARSE_BINDING, 64);
        assert_eq!(choose(&[all, binding]), Some((1, Some(1))));
        assert_eq!(choose(&[all, (Flags::COMPUTE, 64)]), Some((1, Some(0))));
    }
}
