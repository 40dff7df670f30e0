//! The device's kind, and its queue families. The first draws too, and the second only computes. lavapipe's one
//! queue stands for the second.

use crate::gpus::{ATOM, GPU};
use ash::vk::{self, QueueFlags};
use std::ffi::{CStr, c_char};

const FAMILIES: [QueueFlags; 2] = [
    QueueFlags::from_raw(QueueFlags::GRAPHICS.as_raw() | QueueFlags::COMPUTE.as_raw()),
    QueueFlags::COMPUTE,
];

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
    }

    real = vkGetPhysicalDeviceQueueFamilyProperties(device: vk::PhysicalDevice, count: *mut u32, out: *mut vk::QueueFamilyProperties) {
        *count = FAMILIES.len() as u32;
        for (index, flags) in FAMILIES.into_iter().enumerate().filter(|_| !out.is_null()) {
            real(device, &mut 1, out.add(index));
            (*out.add(index)).queue_flags = flags;
        }
    }

    real = vkGetPhysicalDeviceQueueFamilyProperties2(device: vk::PhysicalDevice, count: *mut u32, out: *mut vk::QueueFamilyProperties2) {
        *count = FAMILIES.len() as u32;
        for (index, flags) in FAMILIES.into_iter().enumerate().filter(|_| !out.is_null()) {
            real(device, &mut 1, out.add(index));
            (*out.add(index)).queue_family_properties.queue_flags = flags;
        }
    }

    real = vkCreateDevice(device: vk::PhysicalDevice, info: *const vk::DeviceCreateInfo, allocator: *const vk::AllocationCallbacks, out: *mut vk::Device) -> vk::Result {
        let queue = *(*info).p_queue_create_infos;
        assert_eq!(queue.queue_family_index, 1, "the family without graphics is chosen");
        real(device, &(*info).queue_create_infos(&[queue.queue_family_index(0)]), allocator, out)
    }

    real = vkGetDeviceQueue(device: vk::Device, _family: u32, index: u32, out: *mut vk::Queue) {
        real(device, 0, index, out)
    }

    real = vkCreateCommandPool(device: vk::Device, info: *const vk::CommandPoolCreateInfo, allocator: *const vk::AllocationCallbacks, out: *mut vk::CommandPool) -> vk::Result {
        real(device, &(*info).queue_family_index(0), allocator, out)
    }
}
