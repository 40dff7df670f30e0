//! Which of a device's memory types serve each purpose, and how much memory that gives.

use ash::vk::{self, MemoryPropertyFlags as Flags};

/// Vulkan promises such a type for every buffer.
pub(crate) const HOST_FLAGS: Flags =
    Flags::from_raw(Flags::HOST_VISIBLE.as_raw() | Flags::HOST_COHERENT.as_raw());
/// A type with any other flag needs a feature, or is only for drawing.
const PLAIN_FLAGS: Flags = Flags::from_raw(
    HOST_FLAGS.as_raw() | Flags::DEVICE_LOCAL.as_raw() | Flags::HOST_CACHED.as_raw(),
);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// Where kernels reach it fastest. For a buffer on unified memory that is [`Self::Unified`].
    Device,
    /// The device's own memory, mapped for the host to write.
    Window,
    /// Pinned, coherent host memory, which is cached if the device has such.
    Host,
    /// Memory that host and device both work on. It may be uncached, or cached and not coherent.
    Unified,
}

#[derive(Clone, Debug)]
pub(crate) struct MemoryTypes {
    all: vk::PhysicalDeviceMemoryProperties,
    /// The largest heap on the device.
    main_heap: u32,
    /// The indices for each placement, the best first. An allocation goes down its list until one has room.
    device: Vec<u32>,
    window: Vec<u32>,
    host: Vec<u32>,
    unified: Vec<u32>,
}

impl MemoryTypes {
    /// `atom` is `nonCoherentAtomSize`.
    pub fn new(all: vk::PhysicalDeviceMemoryProperties, atom: u64) -> Self {
        let heaps = (0..).zip(all.memory_heaps_as_slice());
        let (main_heap, _) = heaps
            .max_by_key(|(_, heap)| {
                (
                    heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL),
                    heap.size,
                )
            })
            .expect("Vulkan promises a heap");
        let has = |index: u32, flags| {
            all.memory_types[index as usize]
                .property_flags
                .contains(flags)
        };
        let is_main = |index: u32| all.memory_types[index as usize].heap_index == main_heap;
        // Sorting is stable, and Vulkan puts the plainer of two types first.
        let ranked = |needed: Flags, rank: &dyn Fn(u32) -> [bool; 2]| {
            let is_plain =
                |index: u32| PLAIN_FLAGS.contains(all.memory_types[index as usize].property_flags);
            let mut list: Vec<_> = (0..all.memory_type_count)
                .filter(|&index| is_plain(index) && has(index, needed))
                .collect();
            list.sort_by_key(|&index| rank(index));
            list
        };
        let device = ranked(Flags::empty(), &|index| {
            [!has(index, Flags::DEVICE_LOCAL), !is_main(index)]
        });
        let mut window = device.clone();
        window.sort_by_key(|&index| !(is_main(index) && has(index, HOST_FLAGS)));
        let host = ranked(HOST_FLAGS, &|index| {
            [
                !has(index, Flags::HOST_CACHED),
                has(index, Flags::DEVICE_LOCAL),
            ]
        });
        // The host reads uncached memory tens of times more slowly, which costs more than flushing does.
        let mut unified = ranked(Flags::HOST_VISIBLE, &|index| {
            [!has(index, Flags::HOST_CACHED), !has(index, HOST_FLAGS)]
        });
        // Two sub-buffers must never share an atom.
        unified
            .retain(|&index| has(index, HOST_FLAGS) || atom <= tuff_abi::BUFFER_ALIGNMENT.into());
        MemoryTypes {
            all,
            main_heap,
            device,
            window,
            host,
            unified,
        }
    }

    /// The indices among `allowed` for a placement, the best first.
    pub fn suiting(&self, placement: Placement, allowed: u32) -> impl Iterator<Item = u32> {
        let list = match placement {
            Placement::Device => &self.device,
            Placement::Window => &self.window,
            Placement::Host => &self.host,
            Placement::Unified => &self.unified,
        };
        list.iter()
            .copied()
            .filter(move |index| allowed >> index & 1 != 0)
    }

    pub fn flags(&self, index: u32) -> Flags {
        self.all.memory_types[index as usize].property_flags
    }

    fn heap(&self, index: u32) -> u32 {
        self.all.memory_types[index as usize].heap_index
    }

    /// Whether the host can map all of the device's own memory, and not only a small aperture.
    pub fn has_full_window(&self) -> bool {
        let is_window = |&index: &u32| {
            self.heap(index) == self.main_heap && self.flags(index).contains(HOST_FLAGS)
        };
        self.window.iter().any(is_window)
    }

    /// The size of each heap that counts as the device's memory. An AMD APU shows the system's memory as two.
    pub fn heap_sizes(&self, is_unified: bool) -> impl Iterator<Item = u64> {
        let counts = move |heap| match is_unified {
            true => self.unified.iter().any(|&index| self.heap(index) == heap),
            false => heap == self.main_heap,
        };
        let heaps = (0..).zip(self.all.memory_heaps_as_slice());
        heaps
            .filter(move |&(index, _)| counts(index))
            .map(|(_, heap)| heap.size)
    }
}
