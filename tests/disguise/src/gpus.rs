//! The GPUs that can be shown. Their heaps are small, so that tests can fill them.

use ash::vk::{self, MemoryPropertyFlags as Flags, PhysicalDeviceType as Kind};
use std::sync::LazyLock;

const LOCAL: u32 = Flags::DEVICE_LOCAL.as_raw();
const VISIBLE: u32 = Flags::HOST_VISIBLE.as_raw();
const COHERENT: u32 = VISIBLE | Flags::HOST_COHERENT.as_raw();
const CACHED: u32 = VISIBLE | Flags::HOST_CACHED.as_raw();

pub const ATOM: usize = 64;

pub struct Gpu {
    pub kind: Kind,
    /// In MiB.
    pub heaps: &'static [u64],
    /// Each with its flags and its heap.
    pub types: &'static [(u32, u32)],
    /// A GPU that reports less than lavapipe does keeps lavapipe's sparse binding.
    pub largest_allocation: Option<u64>,
    /// The one type that it imports descriptors as, as if all had been exported from that.
    pub imported_type: Option<u32>,
}

pub static GPU: LazyLock<Gpu> = LazyLock::new(|| {
    let name = std::env::var("DISGUISE").unwrap();
    let (kind, heaps, types): (_, &[_], &[_]) = match &*name {
        "small-bar" | "small-allocations" => (
            Kind::DISCRETE_GPU,
            &[512, 1024, 32],
            &[
                (LOCAL, 0),
                (COHERENT, 1),
                (LOCAL | COHERENT, 2),
                (COHERENT | CACHED, 1),
            ],
        ),
        "full-bar" => (
            Kind::DISCRETE_GPU,
            &[512, 1024],
            &[
                (LOCAL, 0),
                (COHERENT, 1),
                (LOCAL | COHERENT, 0),
                (COHERENT | CACHED, 1),
            ],
        ),
        // As RADV shows one.
        "apu" => (
            Kind::INTEGRATED_GPU,
            &[256, 512],
            &[
                (LOCAL, 1),
                (COHERENT, 0),
                (LOCAL | COHERENT, 1),
                (COHERENT | CACHED, 0),
            ],
        ),
        // As PanVK shows a Mali.
        "non-coherent" => (
            Kind::INTEGRATED_GPU,
            &[768],
            &[(LOCAL, 0), (LOCAL | COHERENT, 0), (LOCAL | CACHED, 0)],
        ),
        // As V3DV and PowerVR.
        "uncached" => (Kind::INTEGRATED_GPU, &[768], &[(LOCAL | COHERENT, 0)]),
        other => panic!("there is no disguise {other}"),
    };
    Gpu {
        kind,
        heaps,
        types,
        largest_allocation: (name == "small-allocations").then_some(33 << 20),
        imported_type: (name == "full-bar").then_some(3),
    }
});

impl Gpu {
    pub fn all_types(&self) -> u32 {
        (1 << self.types.len()) - 1
    }

    pub fn is_coherent(&self, index: u32) -> bool {
        self.types[index as usize].0 & COHERENT == COHERENT
    }

    pub fn memory(&self) -> vk::PhysicalDeviceMemoryProperties {
        let mut memory = vk::PhysicalDeviceMemoryProperties {
            memory_heap_count: self.heaps.len() as u32,
            memory_type_count: self.types.len() as u32,
            ..Default::default()
        };
        for (heap, mib) in memory.memory_heaps.iter_mut().zip(self.heaps) {
            heap.size = mib << 20;
        }
        for (ty, &(flags, heap)) in memory.memory_types.iter_mut().zip(self.types) {
            ty.property_flags = Flags::from_raw(flags);
            ty.heap_index = heap;
            if flags & LOCAL != 0 {
                memory.memory_heaps[heap as usize].flags = vk::MemoryHeapFlags::DEVICE_LOCAL;
            }
        }
        memory
    }
}
