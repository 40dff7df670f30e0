//! Heaps that fill up, and a host cache in front of memory that is not coherent. lavapipe's one type stands for all.

use crate::gpus::{ATOM, GPU};
use ash::vk;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::Mutex;

const PAGE: usize = 4096;

struct Allocation {
    ty: u32,
    bytes: u64,
    cache: Option<Cache>,
}

/// It holds every atom for ever, which is the worst that a real one can do.
struct Cache {
    memory: *mut [u8; ATOM],
    /// What the host reads and writes.
    atoms: *mut [u8; ATOM],
    _storage: Vec<u8>,
    /// Each atom as it last came from or went to the memory. One that differs is dirty.
    clean: Vec<u8>,
}

// SAFETY: the pointers are to mapped memory, which any thread may use.
unsafe impl Send for Cache {}

static ALLOCATIONS: Mutex<BTreeMap<vk::DeviceMemory, Allocation>> = Mutex::new(BTreeMap::new());

fn has_room(ty: u32, bytes: u64) -> bool {
    let heap_of = |ty: u32| GPU.types[ty as usize].1;
    let all = ALLOCATIONS.lock().unwrap();
    let in_heap = all
        .values()
        .filter(|other| heap_of(other.ty) == heap_of(ty));
    bytes + in_heap.map(|other| other.bytes).sum::<u64>() <= GPU.heaps[heap_of(ty) as usize] << 20
}

/// Calls `visit` with each atom of the ranges: in the cache, as it was when clean, and in memory.
///
/// # Safety
/// The ranges must be valid for Vulkan.
unsafe fn for_each_atom(
    count: u32,
    ranges: *const vk::MappedMemoryRange,
    visit: impl Fn(*mut [u8; ATOM], &mut [u8; ATOM], *mut [u8; ATOM]),
) -> vk::Result {
    // SAFETY: the caller's promise.
    for range in unsafe { std::slice::from_raw_parts(ranges, count as usize) } {
        let mut all = ALLOCATIONS.lock().unwrap();
        let Some(cache) = &mut all.get_mut(&range.memory).unwrap().cache else {
            continue;
        };
        for index in range.offset as usize / ATOM..(range.offset + range.size) as usize / ATOM {
            let cached = cache.atoms.wrapping_add(index);
            visit(
                cached,
                &mut cache.clean.as_chunks_mut().0[index],
                cache.memory.wrapping_add(index),
            );
        }
    }
    vk::Result::SUCCESS
}

intercept! {
    _real = vkGetPhysicalDeviceMemoryProperties(_device: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceMemoryProperties) {
        *out = GPU.memory();
    }

    _real = vkGetPhysicalDeviceMemoryProperties2(_device: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceMemoryProperties2) {
        (*out).memory_properties = GPU.memory();
    }

    real = vkGetBufferMemoryRequirements(device: vk::Device, buffer: vk::Buffer, out: *mut vk::MemoryRequirements) {
        real(device, buffer, out);
        (*out).memory_type_bits = GPU.all_types();
    }

    real = vkGetImageMemoryRequirements(device: vk::Device, image: vk::Image, out: *mut vk::MemoryRequirements) {
        real(device, image, out);
        (*out).memory_type_bits = GPU.all_types();
    }

    real = vkGetMemoryHostPointerPropertiesEXT(device: vk::Device, kind: vk::ExternalMemoryHandleTypeFlags, pointer: *const c_void, out: *mut vk::MemoryHostPointerPropertiesEXT) -> vk::Result {
        let result = real(device, kind, pointer, out);
        (*out).memory_type_bits = GPU.all_types();
        result
    }

    real = vkAllocateMemory(device: vk::Device, info: *const vk::MemoryAllocateInfo, allocator: *const vk::AllocationCallbacks, out: *mut vk::DeviceMemory) -> vk::Result {
        let ty = (*info).memory_type_index;
        let bytes = (*info).allocation_size;
        if !has_room(ty, bytes) {
            return vk::Result::ERROR_OUT_OF_DEVICE_MEMORY;
        }
        let mut chain = std::iter::successors((*info).p_next.cast::<vk::BaseInStructure>().as_ref(), |link| link.p_next.as_ref());
        if GPU.imported_type.is_some_and(|own| own != ty) && chain.any(|link| link.s_type == vk::StructureType::IMPORT_MEMORY_FD_INFO_KHR) {
            return vk::Result::ERROR_INVALID_EXTERNAL_HANDLE;
        }
        let result = real(device, &(*info).memory_type_index(0), allocator, out);
        if result == vk::Result::SUCCESS {
            ALLOCATIONS.lock().unwrap().insert(*out, Allocation { ty, bytes, cache: None });
        }
        result
    }

    real = vkFreeMemory(device: vk::Device, memory: vk::DeviceMemory, allocator: *const vk::AllocationCallbacks) {
        ALLOCATIONS.lock().unwrap().remove(&memory);
        real(device, memory, allocator)
    }

    real = vkMapMemory(device: vk::Device, memory: vk::DeviceMemory, offset: u64, bytes: u64, flags: vk::MemoryMapFlags, out: *mut *mut c_void) -> vk::Result {
        let result = real(device, memory, offset, bytes, flags, out);
        let mut all = ALLOCATIONS.lock().unwrap();
        let allocation = all.get_mut(&memory).unwrap();
        if result == vk::Result::SUCCESS && !GPU.is_coherent(allocation.ty) {
            assert_eq!(offset, 0);
            let bytes = allocation.bytes as usize;
            // The cache is as aligned as the memory, which tests of mapped pointers rely on.
            let mut storage = vec![0u8; bytes + PAGE];
            let start = storage.as_mut_ptr();
            let atoms = start.add((*out).addr().wrapping_sub(start.addr()) % PAGE).cast();
            let clean = vec![0; bytes];
            allocation.cache = Some(Cache { memory: (*out).cast(), atoms, _storage: storage, clean });
            *out = atoms.cast();
        }
        result
    }

    _real = vkFlushMappedMemoryRanges(_device: vk::Device, count: u32, ranges: *const vk::MappedMemoryRange) -> vk::Result {
        for_each_atom(count, ranges, |cached, clean, memory| {
            if *cached != *clean {
                *clean = *cached;
                *memory = *cached;
            }
        })
    }

    _real = vkInvalidateMappedMemoryRanges(_device: vk::Device, count: u32, ranges: *const vk::MappedMemoryRange) -> vk::Result {
        for_each_atom(count, ranges, |cached, clean, memory| {
            *clean = *memory;
            *cached = *memory;
        })
    }
}
