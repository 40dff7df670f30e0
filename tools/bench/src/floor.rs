//! What a launch and a wait cost with nothing between the program and Vulkan: record a dispatch, submit
//! it, and poll its fence. The next command buffer is reset meanwhile.

use crate::job::{Job, Result, Setting};
use ash::vk;
use std::time::Instant;
use tuff_compiler::{Options, Source};

pub const SOURCE: &str = "kernel void nothing() {}";

fn shader() -> Result<Vec<u32>> {
    let source = Source::OpenCl {
        name: "floor".into(),
        text: SOURCE.into(),
    };
    let target = tuff_abi::Target::generic(tuff_abi::Hardware {
        spirv_version: (1, 3),
        half: None,
        double: None,
        float: Default::default(),
        ..tuff_abi::Hardware::desktop()
    });
    let built = tuff_compiler::build(&source, &Options::default(), &target);
    Ok(built
        .result
        .ok_or(built.log)?
        .shader(0, &Default::default(), None)?
        .spirv
        .clone())
}

/// The Vulkan device of this name, and its compute queue's family. They last until the process ends.
pub fn open(name: &str) -> Result<(ash::Device, u32)> {
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
    // SAFETY: every create info outlives its call, and the loader stays loaded.
    unsafe {
        let entry = Box::leak(Box::new(ash::Entry::load()?));
        let instance = entry.create_instance(
            &vk::InstanceCreateInfo::default().application_info(&application),
            None,
        )?;
        let named = |&device: &vk::PhysicalDevice| {
            instance
                .get_physical_device_properties(device)
                .device_name_as_c_str()
                .is_ok_and(|its| its.to_bytes() == name.as_bytes())
        };
        let physical = instance
            .enumerate_physical_devices()?
            .into_iter()
            .find(named)
            .ok_or("not a Vulkan device")?;
        let families = instance.get_physical_device_queue_family_properties(physical);
        // As Tuff does, it prefers one without graphics.
        let has = |family: usize, flag| families[family].queue_flags.contains(flag);
        let family = (0..families.len())
            .filter(|&family| has(family, vk::QueueFlags::COMPUTE))
            .min_by_key(|&family| has(family, vk::QueueFlags::GRAPHICS));
        let family = family.ok_or("no compute queue")? as u32;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[0.5])];
        let device = instance.create_device(
            physical,
            &vk::DeviceCreateInfo::default().queue_create_infos(&queues),
            None,
        )?;

        Ok((device, family))
    }
}

#[derive(Clone, Copy)]
struct Batch {
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
}

pub fn launch_and_wait(setting: &Setting) -> Result<Job<'_>> {
    let (device, family) = open(&setting.gpu.device().name()?)?;
    let spirv = shader()?;
    // SAFETY: each create info outlives its call, and nothing is destroyed.
    let (queue, pipeline, mut batches) = unsafe {
        let module = device
            .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&spirv), None)?;
        let layout = device.create_pipeline_layout(&Default::default(), None)?;
        let stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module)
            .name(tuff_abi::ENTRY_POINT);
        let info = [vk::ComputePipelineCreateInfo::default()
            .stage(stage)
            .layout(layout)];
        let pipeline = device
            .create_compute_pipelines(Default::default(), &info, None)
            .map_err(|made| made.1)?[0];
        let batch = || -> Result<_> {
            let pool = device.create_command_pool(
                &vk::CommandPoolCreateInfo::default().queue_family_index(family),
                None,
            )?;
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(pool)
                .command_buffer_count(1);
            let commands = device.allocate_command_buffers(&info)?[0];
            device.begin_command_buffer(commands, &once())?;
            let fence = device.create_fence(&Default::default(), None)?;
            Ok(Batch {
                pool,
                commands,
                fence,
            })
        };
        (
            device.get_device_queue(family, 0),
            pipeline,
            [batch()?, batch()?],
        )
    };
    let run = move |(): &mut (), repetitions| {
        let start = Instant::now();
        for _ in 0..repetitions {
            let [
                Batch {
                    commands, fence, ..
                },
                next,
            ] = batches;
            // SAFETY: the first batch is recording, and the second is not running.
            unsafe {
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
                device.cmd_dispatch(commands, 4, 1, 1);
                device.end_command_buffer(commands)?;
                device.queue_submit(
                    queue,
                    &[vk::SubmitInfo::default().command_buffers(&[commands])],
                    fence,
                )?;
                device.reset_fences(&[next.fence])?;
                device.reset_command_pool(next.pool, Default::default())?;
                device.begin_command_buffer(next.commands, &once())?;
                while !device.get_fence_status(fence)? {}
            }
            batches.reverse();
        }
        Ok(start.elapsed())
    };
    Job::self_timed((), run, |()| Ok(()))
}

fn once() -> vk::CommandBufferBeginInfo<'static> {
    vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT)
}
