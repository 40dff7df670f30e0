//! The device's kind, and its queue families. The first draws too, the second only computes, and the third only copies.

use crate::gpus::{ATOM, GPU};
use ash::vk::{self, QueueFlags};
use std::ffi::{CStr, c_char};

const FAMILIES: [QueueFlags; 3] = [
    QueueFlags::from_raw(QueueFlags::GRAPHICS.as_raw() | QueueFlags::COMPUTE.as_raw()),
    QueueFlags::COMPUTE,
    QueueFlags::TRANSFER,
];

fn disguise_family(family: &mut vk::QueueFamilyProperties, flags: QueueFlags) {
    let kept = if GPU.largest_allocation.is_some() {
        QueueFlags::SPARSE_BINDING
    } else {
        QueueFlags::empty()
    };
    family.queue_flags = flags | (family.queue_flags & kept);
    family.queue_count = 2;
}

fn disguise(properties: &mut vk::PhysicalDeviceProperties) {
    properties.device_type = GPU.kind;
    properties.limits.non_coherent_atom_size = ATOM as u64;
}

intercept! {
    real = vkGetDeviceProcAddr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction {
        crate::choose(CStr::from_ptr(name), real(device, name))
    }

    real = vkGetPhysicalDeviceProperties(device: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceProperties) {
        real(device, out);
        disguise(&mut *out);
    }

    real = vkGetPhysicalDeviceProperties2(device: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceProperties2) {
        real(device, out);
        disguise(&mut (*out).properties);
        let mut next = (*out).p_next.cast::<vk::BaseOutStructure>();
        while let Some(largest) = GPU.largest_allocation && !next.is_null() {
            match (*next).s_type {
                vk::StructureType::PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES => {
                    (*next.cast::<vk::PhysicalDeviceMaintenance3Properties>()).max_memory_allocation_size = largest;
                }
                vk::StructureType::PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES => {
                    (*next.cast::<vk::PhysicalDeviceVulkan11Properties>()).max_memory_allocation_size = largest;
                }
                _ => {}
            }
            next = (*next).p_next;
        }
    }

    real = vkGetPhysicalDeviceQueueFamilyProperties(device: vk::PhysicalDevice, count: *mut u32, out: *mut vk::QueueFamilyProperties) {
        *count = FAMILIES.len() as u32;
        for (index, flags) in FAMILIES.into_iter().enumerate().filter(|_| !out.is_null()) {
            real(device, &mut 1, out.add(index));
            disguise_family(&mut *out.add(index), flags);
        }
    }

    real = vkGetPhysicalDeviceQueueFamilyProperties2(device: vk::PhysicalDevice, count: *mut u32, out: *mut vk::QueueFamilyProperties2) {
        *count = FAMILIES.len() as u32;
        for (index, flags) in FAMILIES.into_iter().enumerate().filter(|_| !out.is_null()) {
            real(device, &mut 1, out.add(index));
            disguise_family(&mut (*out.add(index)).queue_family_properties, flags);
        }
    }

    real = vkCreateDevice(device: vk::PhysicalDevice, info: *const vk::DeviceCreateInfo, allocator: *const vk::AllocationCallbacks, out: *mut vk::Device) -> vk::Result {
        let queue = *(*info).p_queue_create_infos;
        assert_eq!(queue.queue_family_index, 1, "the family without graphics is chosen");
        real(device, &(*info).queue_create_infos(&[queue.queue_family_index(0).queue_priorities(&[0.5])]), allocator, out)
    }

    real = vkCreateCommandPool(device: vk::Device, info: *const vk::CommandPoolCreateInfo, allocator: *const vk::AllocationCallbacks, out: *mut vk::CommandPool) -> vk::Result {
        real(device, &(*info).queue_family_index(0), allocator, out)
    }
}
