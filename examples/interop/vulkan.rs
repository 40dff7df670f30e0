//! The Vulkan application. Its objects last until the process ends.

use crate::Result;
use ash::{khr, vk};

const OPAQUE: vk::ExternalMemoryHandleTypeFlags = vk::ExternalMemoryHandleTypeFlags::OPAQUE_FD;
const COLOR: vk::ImageAspectFlags = vk::ImageAspectFlags::COLOR;

pub struct Vulkan {
    instance: ash::Instance,
    device: ash::Device,
    types: vk::PhysicalDeviceMemoryProperties,
    family: u32,
    /// How semaphores are shared, if they can be.
    handle: Option<vk::ExternalSemaphoreHandleTypeFlags>,
}

/// A buffer and an image, and a file descriptor for the memory of each.
pub struct Shared {
    pub buffer: vk::Buffer,
    pub image: vk::Image,
    pub fds: [i32; 2],
}

impl Vulkan {
    /// Opens the device that has this UUID.
    pub fn open(
        uuid: [u8; 16],
        handle: Option<vk::ExternalSemaphoreHandleTypeFlags>,
    ) -> Result<Self> {
        let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
        // SAFETY: every create info outlives its call, and the loader stays loaded.
        unsafe {
            let entry = Box::leak(Box::new(ash::Entry::load()?));
            let instance = entry.create_instance(
                &vk::InstanceCreateInfo::default().application_info(&application),
                None,
            )?;
            let is_ours = |&physical: &vk::PhysicalDevice| {
                let mut ids = vk::PhysicalDeviceIDProperties::default();
                instance.get_physical_device_properties2(
                    physical,
                    &mut vk::PhysicalDeviceProperties2::default().push_next(&mut ids),
                );
                ids.device_uuid == uuid
            };
            let physical = instance
                .enumerate_physical_devices()?
                .into_iter()
                .find(is_ours)
                .ok_or("Vulkan does not list the OpenCL device")?;
            let families = instance.get_physical_device_queue_family_properties(physical);
            let family = families
                .iter()
                .position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE))
                .ok_or("no compute queue")? as u32;
            let queues = [vk::DeviceQueueCreateInfo::default()
                .queue_family_index(family)
                .queue_priorities(&[0.5])];
            let names = [
                khr::external_memory_fd::NAME.as_ptr(),
                khr::external_semaphore_fd::NAME.as_ptr(),
            ];
            let info = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_extension_names(&names[..1 + usize::from(handle.is_some())]);
            let device = instance.create_device(physical, &info, None)?;
            let types = instance.get_physical_device_memory_properties(physical);
            Ok(Vulkan {
                instance,
                device,
                types,
                family,
                handle,
            })
        }
    }

    /// Memory of the device's own is made for export. It is dedicated to `owner` unless that is null.
    fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        flags: vk::MemoryPropertyFlags,
        owner: vk::Image,
    ) -> Result<vk::DeviceMemory> {
        let mut types = (0..).zip(self.types.memory_types_as_slice());
        let (index, _) = types
            .find(|(index, ty)| {
                needs.memory_type_bits >> index & 1 != 0 && ty.property_flags.contains(flags)
            })
            .ok_or("no such memory")?;
        let mut export = vk::ExportMemoryAllocateInfo::default();
        if flags == vk::MemoryPropertyFlags::DEVICE_LOCAL {
            export.handle_types = OPAQUE;
        }
        let mut dedicated = vk::MemoryDedicatedAllocateInfo::default().image(owner);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(index)
            .push_next(&mut export)
            .push_next(&mut dedicated);
        // SAFETY: the type and size are those that the resource asked for.
        Ok(unsafe { self.device.allocate_memory(&info, None) }?)
    }

    /// A buffer of `side` squared words, and an image of as many texels.
    pub fn share(&self, side: u32) -> Result<Shared> {
        let device = &self.device;
        let exporter = khr::external_memory_fd::Device::new(&self.instance, &self.device);
        let mut for_buffer = vk::ExternalMemoryBufferCreateInfo::default().handle_types(OPAQUE);
        let mut for_image = vk::ExternalMemoryImageCreateInfo::default().handle_types(OPAQUE);
        let buffer = vk::BufferCreateInfo::default()
            .size((4 * side * side).into())
            .usage(vk::BufferUsageFlags::TRANSFER_DST | vk::BufferUsageFlags::STORAGE_BUFFER);
        // The same as Tuff asks for, so that both lay the image out alike.
        let usage = vk::ImageUsageFlags::TRANSFER_SRC
            | vk::ImageUsageFlags::TRANSFER_DST
            | vk::ImageUsageFlags::SAMPLED
            | vk::ImageUsageFlags::STORAGE;
        let image = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(vk::Format::R8G8B8A8_UINT)
            .extent(extent(side))
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage);
        // SAFETY: every create info outlives its call, and each memory object is made for its resource.
        unsafe {
            let buffer = device.create_buffer(&buffer.push_next(&mut for_buffer), None)?;
            let image = device.create_image(&image.push_next(&mut for_image), None)?;
            let mut dedicated = vk::MemoryDedicatedRequirements::default();
            let mut needs = vk::MemoryRequirements2::default().push_next(&mut dedicated);
            let about = vk::ImageMemoryRequirementsInfo2::default().image(image);
            device.get_image_memory_requirements2(&about, &mut needs);
            let needs = needs.memory_requirements;
            // Tuff imports a dedicated allocation exactly where the driver requires one.
            let owner = match dedicated.requires_dedicated_allocation {
                vk::FALSE => vk::Image::null(),
                _ => image,
            };
            let own = vk::MemoryPropertyFlags::DEVICE_LOCAL;
            let memories = [
                self.allocate(
                    device.get_buffer_memory_requirements(buffer),
                    own,
                    vk::Image::null(),
                )?,
                self.allocate(needs, own, owner)?,
            ];
            device.bind_buffer_memory(buffer, memories[0], 0)?;
            device.bind_image_memory(image, memories[1], 0)?;
            let [first, second] = memories.map(|memory| {
                exporter.get_memory_fd(
                    &vk::MemoryGetFdInfoKHR::default()
                        .memory(memory)
                        .handle_type(OPAQUE),
                )
            });
            Ok(Shared {
                buffer,
                image,
                fds: [first?, second?],
            })
        }
    }

    /// Submits what `record` records.
    fn submit(
        &self,
        info: vk::SubmitInfo,
        record: impl FnOnce(vk::CommandBuffer),
    ) -> Result<vk::Queue> {
        let device = &self.device;
        // SAFETY: the command buffer is new, and only this thread uses the queue.
        unsafe {
            let pool = device.create_command_pool(
                &vk::CommandPoolCreateInfo::default().queue_family_index(self.family),
                None,
            )?;
            let commands = device.allocate_command_buffers(
                &vk::CommandBufferAllocateInfo::default()
                    .command_pool(pool)
                    .command_buffer_count(1),
            )?;
            device.begin_command_buffer(commands[0], &Default::default())?;
            record(commands[0]);
            device.end_command_buffer(commands[0])?;
            let queue = device.get_device_queue(self.family, 0);
            device.queue_submit(queue, &[info.command_buffers(&commands)], vk::Fence::null())?;
            Ok(queue)
        }
    }

    /// Moves both from one queue family to another. The image leaves in the `GENERAL` layout.
    fn hand_over(
        &self,
        commands: vk::CommandBuffer,
        shared: &Shared,
        [from, to]: [u32; 2],
        layout: vk::ImageLayout,
    ) {
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        let access = vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE;
        let buffer = vk::BufferMemoryBarrier::default()
            .buffer(shared.buffer)
            .size(vk::WHOLE_SIZE)
            .src_access_mask(access)
            .dst_access_mask(access)
            .src_queue_family_index(from)
            .dst_queue_family_index(to);
        let image = vk::ImageMemoryBarrier::default()
            .image(shared.image)
            .subresource_range(
                vk::ImageSubresourceRange::default()
                    .aspect_mask(COLOR)
                    .level_count(1)
                    .layer_count(1),
            )
            .old_layout(layout)
            .new_layout(vk::ImageLayout::GENERAL)
            .src_access_mask(access)
            .dst_access_mask(access)
            .src_queue_family_index(from)
            .dst_queue_family_index(to);
        // SAFETY: the command buffer is recording.
        unsafe {
            self.device.cmd_pipeline_barrier(
                commands,
                all,
                all,
                Default::default(),
                &[],
                &[buffer],
                &[image],
            )
        }
    }

    /// Writes `words` to the buffer, and releases both. Gives a descriptor of the semaphore that tells when; without
    /// semaphores, it waits.
    pub fn produce(&self, shared: &Shared, words: &[u8]) -> Result<Option<i32>> {
        let mut export =
            vk::ExportSemaphoreCreateInfo::default().handle_types(self.handle.unwrap_or_default());
        // SAFETY: the command buffer is recording, and the semaphore's signal is submitted before its export.
        unsafe {
            let done = [self.device.create_semaphore(
                &vk::SemaphoreCreateInfo::default().push_next(&mut export),
                None,
            )?];
            let queue = self.submit(
                vk::SubmitInfo::default().signal_semaphores(&done),
                |commands| {
                    self.device
                        .cmd_update_buffer(commands, shared.buffer, 0, words);
                    self.hand_over(
                        commands,
                        shared,
                        [self.family, vk::QUEUE_FAMILY_EXTERNAL],
                        vk::ImageLayout::UNDEFINED,
                    );
                },
            )?;
            let Some(handle) = self.handle else {
                return Ok(self.device.queue_wait_idle(queue).map(|()| None)?);
            };
            let info = vk::SemaphoreGetFdInfoKHR::default()
                .semaphore(done[0])
                .handle_type(handle);
            Ok(Some(
                khr::external_semaphore_fd::Device::new(&self.instance, &self.device)
                    .get_semaphore_fd(&info)?,
            ))
        }
    }

    /// Waits for the semaphore of `ready`, acquires both, and reads the image.
    pub fn consume(&self, shared: &Shared, side: u32, ready: Option<i32>) -> Result<Vec<u8>> {
        let device = &self.device;
        let bytes = u64::from(4 * side * side);
        // SAFETY: every create info outlives its call, and the memory is read once the queue is idle.
        unsafe {
            let copy = device.create_buffer(
                &vk::BufferCreateInfo::default()
                    .size(bytes)
                    .usage(vk::BufferUsageFlags::TRANSFER_DST),
                None,
            )?;
            let memory = self.allocate(
                device.get_buffer_memory_requirements(copy),
                vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT,
                vk::Image::null(),
            )?;
            device.bind_buffer_memory(copy, memory, 0)?;
            let mut waits = Vec::new();
            let mut stages = Vec::new();
            if let Some((fd, handle)) = ready.zip(self.handle) {
                waits.push(device.create_semaphore(&Default::default(), None)?);
                stages.push(vk::PipelineStageFlags::ALL_COMMANDS);
                let info = vk::ImportSemaphoreFdInfoKHR::default()
                    .semaphore(waits[0])
                    .flags(vk::SemaphoreImportFlags::TEMPORARY)
                    .handle_type(handle)
                    .fd(fd);
                khr::external_semaphore_fd::Device::new(&self.instance, device)
                    .import_semaphore_fd(&info)?;
            }
            let queue = self.submit(
                vk::SubmitInfo::default()
                    .wait_semaphores(&waits)
                    .wait_dst_stage_mask(&stages),
                |commands| {
                    self.hand_over(
                        commands,
                        shared,
                        [vk::QUEUE_FAMILY_EXTERNAL, self.family],
                        vk::ImageLayout::GENERAL,
                    );
                    let region = vk::BufferImageCopy::default()
                        .image_subresource(
                            vk::ImageSubresourceLayers::default()
                                .aspect_mask(COLOR)
                                .layer_count(1),
                        )
                        .image_extent(extent(side));
                    device.cmd_copy_image_to_buffer(
                        commands,
                        shared.image,
                        vk::ImageLayout::GENERAL,
                        copy,
                        &[region],
                    );
                    let visible = vk::MemoryBarrier::default()
                        .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
                        .dst_access_mask(vk::AccessFlags::HOST_READ);
                    device.cmd_pipeline_barrier(
                        commands,
                        vk::PipelineStageFlags::TRANSFER,
                        vk::PipelineStageFlags::HOST,
                        Default::default(),
                        &[visible],
                        &[],
                        &[],
                    );
                },
            )?;
            device.queue_wait_idle(queue)?;
            Ok(std::slice::from_raw_parts(
                device
                    .map_memory(memory, 0, bytes, Default::default())?
                    .cast(),
                bytes as usize,
            )
            .to_vec())
        }
    }
}

fn extent(side: u32) -> vk::Extent3D {
    vk::Extent3D {
        width: side,
        height: side,
        depth: 1,
    }
}
