//! Makes each step of the Vulkan layer fail in turn, under work that uses every kind of command.

#[cfg(target_os = "linux")]
mod sharing;

use std::process::Command as Process;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};
use tuff_core::{self as rt, Command, Order, Result, cl, settings};
use tuff_runtime::api::{Arg, Buffer, Device, Gpu, Texel};
use tuff_vk_backend::Error;
use tuff_vk_backend::faults::{self, Step};

const SOURCE: &str = "constant int steps[] = {1, 2, 3, 4};
kernel void add(global int *x, int k) { x[get_global_id(0)] += k * steps[get_global_id(0) & 3]; }
kernel void gather(global int *x, read_only image2d_t from) { *x = read_imagef(from, (int2)(1, 1)).x * 255 + 0.5f; }";

/// Gives an error or right results, never wrong ones.
fn work(gpu: &Gpu) -> tuff_runtime::Result<()> {
    let program = gpu.build(SOURCE, "")?;
    let small = gpu.buffer(&[0i32; 4])?;
    let large = gpu.buffer(&vec![1i32; 1 << 17])?;
    let add = program.kernel("add")?;
    let image = gpu.image(Texel::Unorm8, 2, 2)?;
    gpu.launch(&add, &[large.arg(), Arg::value(&10)], &[1 << 17], &[])?;
    gpu.write(&small, &[5; 4])?;
    gpu.flush()?;
    gpu.write_image(&image, &[[9u8; 4]; 4])?;
    gpu.launch(
        &program.kernel("gather")?,
        &[small.arg(), image.arg()],
        &[1],
        &[],
    )?;
    gpu.launch(&add, &[small.arg(), Arg::value(&1)], &[4], &[])?;
    assert_eq!(gpu.read(&small)?, [10, 7, 8, 9]);
    assert!(
        gpu.read(&large)?
            .chunks(4)
            .all(|four| four == [11, 21, 31, 41])
    );
    Ok(())
}

/// A chain of commands behind a user event. Each event must end, and none may succeed after one that failed.
fn events() -> Result<()> {
    let device = &rt::devices()[0];
    let context = rt::Context::new(&[device])?;
    let queue = rt::Queue::new(
        &context,
        device,
        rt::QueueProperties {
            profiling: true,
            ..Default::default()
        },
    )?;
    let buffer = rt::Mem::buffer(&context, rt::MemFlags::new(0)?, 1 << 12, None)?;
    let mut chain = vec![rt::Event::user(&context)];
    let (sender, ended) = mpsc::channel();
    let mut extend = |command: Result<Command>| {
        let after = [chain.last().unwrap()];
        let event = queue
            .enqueue(
                command?,
                Order {
                    after: &after,
                    event: true,
                    blocking: false,
                },
            )?
            .unwrap();
        let sender = sender.clone();
        event.on_status(
            cl::CL_COMPLETE,
            Box::new(move |status| sender.send(status).unwrap()),
        )?;
        chain.push(event);
        Ok(())
    };
    let enqueued: Result<()> =
        (0..3).try_for_each(|byte| extend(queue.fill_buffer(&buffer, &[byte], 0, 1 << 12)));
    chain[0].set_status(cl::CL_COMPLETE)?;
    for _ in 1..chain.len() {
        ended
            .recv_timeout(Duration::from_secs(60))
            .expect("each callback runs");
    }
    let failed: Vec<bool> = chain.iter().map(|event| event.status() < 0).collect();
    assert!(failed.is_sorted(), "{failed:?}");
    enqueued
}

/// Shared memory, a pipe, a variable, a child kernel, a command buffer and a semaphore, as far as the device has them.
fn optional_features() -> Result<()> {
    const SOURCE: &str = "int total = 5;
    kernel void put(write_only pipe int to) { total++; write_pipe(to, &total); }
    kernel void take(read_only pipe int from, global int *x) {
        read_pipe(from, x + get_pipe_num_packets(from));
    #ifdef __opencl_c_device_enqueue
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ x[0] = total; });
    #else
        x[0] = total;
    #endif
    }";
    let device = &rt::devices()[0];
    let flags = rt::MemFlags::new(0)?;
    let context = rt::Context::new(&[device])?;
    let properties = rt::QueueProperties {
        out_of_order: true,
        on_device: true,
        ..Default::default()
    };
    let on_device = rt::Queue::new(&context, device, properties).ok();
    if let Some(queue) = &on_device {
        queue.make_default(&context, device, Arc::<rt::Queue>::downgrade(queue))?;
    }
    let queue = rt::Queue::new(&context, device, Default::default())?;
    let program = rt::Program::from_source(&context, SOURCE.into());
    program.build(&[], "-cl-std=CL3.0")?;
    let put = rt::Kernel::new(&program, "put")?;
    let take = rt::Kernel::new(&program, "take")?;
    let pipe = rt::Mem::pipe(&context, 0, 4, 4)?;
    let shares = device.svm_capabilities() != 0;
    let out = if shares {
        rt::Mem::shared(&context, 0, 12, 0)
    } else {
        rt::Mem::buffer(&context, flags, 12, None)
    }?;
    for (kernel, index, mem) in [(&put, 0, &pipe), (&take, 0, &pipe), (&take, 1, &out)] {
        kernel.set_arg(index, rt::ArgValue::Mem(Some(mem)))?;
    }
    let commands = rt::CommandBuffer::new(&queue, Default::default())?;
    // SAFETY: the kernels stay inside their arguments.
    let checks = unsafe { rt::Checks::none() };
    commands.record(queue.fill_buffer(&out, &[0], 0, 12)?)?;
    [&put, &put, &take].into_iter().try_for_each(|kernel| {
        commands
            .record(queue.launch(kernel, rt::Range::ONE_ITEM, checks)?)
            .map(drop)
    })?;
    commands.finalize()?;
    let link = device
        .caps()
        .externals
        .semaphores
        .first()
        .map_or(rt::Link::None, |&handle| rt::Link::Export(handle));
    let semaphore = rt::Semaphore::new(&context, device, link)?;
    let order = Order {
        event: true,
        ..Order::default()
    };
    let ran = queue.enqueue(commands.command(&queue)?, order)?;
    let signalled = queue.signal_semaphores(
        vec![semaphore.clone()],
        Order {
            after: &[ran.as_ref().unwrap()],
            ..order
        },
    )?;
    let waited = queue.wait_semaphores(vec![semaphore], order)?;
    rt::Event::wait_all(&[ran, signalled, waited].map(Option::unwrap))?;
    let mapped = queue.map_buffer(
        &out,
        rt::MapAccess::new(cl::CL_MAP_READ)?,
        0,
        12,
        Order {
            blocking: true,
            ..order
        },
    )?;
    assert_eq!(
        mapped.memory.to_vec(),
        [7, 0, 6].map(i32::to_le_bytes).concat()
    );
    Ok(())
}

fn with_bystander() -> (Gpu, Buffer<i32>) {
    let gpu = Gpu::new(Device::first().unwrap()).unwrap();
    let bystander = gpu.buffer(&[77; 300]).unwrap();
    gpu.finish().unwrap();
    (gpu, bystander)
}

/// A context's thread lingers for a moment after its last task.
fn expect_live_objects(count: usize) {
    let start = Instant::now();
    while faults::live_objects() > count {
        assert!(
            start.elapsed() < Duration::from_secs(20),
            "Vulkan objects have leaked"
        );
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Each part gives an error or right results.
type Trial<'a> = &'a dyn Fn(&Gpu) -> Vec<Result<()>>;

fn own_objects(gpu: &Gpu) -> Vec<Result<()>> {
    let as_internal = |error: tuff_runtime::Error| rt::Error {
        code: error.code,
        name: error.name,
        message: error.message,
    };
    vec![
        work(gpu).map_err(as_internal),
        events(),
        optional_features(),
    ]
}

fn fail_each(trial: Trial, step: Step, lasting: bool, fault: &Error, codes: &[i32]) {
    for spared in 0.. {
        let (gpu, bystander) = with_bystander();
        faults::arm(step, spared, lasting, fault.clone());
        let outcomes = trial(&gpu);
        // A launch whose pipeline was pending may fail after an earlier error has ended its work.
        let _ = gpu.finish();
        let struck = faults::disarm();
        for error in outcomes.iter().filter_map(|outcome| outcome.as_ref().err()) {
            let passed_on = error.code == cl::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
            assert!(
                struck && (passed_on || codes.contains(&error.code)),
                "{step:?} {spared}: {error}"
            );
        }
        // A failure to submit or to wait may end the context. Others leave it whole.
        match gpu.read(&bystander) {
            Ok(words) => assert_eq!(words, [77; 300]),
            Err(error) => assert!(
                matches!(step, Step::Submit | Step::Wait),
                "{step:?} {spared}: {error}"
            ),
        }
        if matches!(step, Step::Allocate | Step::Pipeline) {
            work(&gpu).unwrap();
        }
        drop((gpu, bystander));
        expect_live_objects(1);
        if !struck {
            return assert!(spared > 1, "{step:?} is hardly reached");
        }
    }
}

fn fail_in_every_way(trial: Trial) {
    let resources = cl::CL_OUT_OF_RESOURCES;
    let memory = cl::CL_MEM_OBJECT_ALLOCATION_FAILURE;
    let mapping = cl::CL_MAP_FAILURE;
    fail_each(
        trial,
        Step::Allocate,
        false,
        &Error::OutOfDeviceMemory,
        &[resources, memory, mapping],
    );
    fail_each(
        trial,
        Step::Allocate,
        true,
        &Error::OutOfHostMemory,
        // A call that waits reports an earlier command's lack of memory as a lack of resources.
        &[cl::CL_OUT_OF_HOST_MEMORY, memory, resources, mapping],
    );
    fail_each(
        trial,
        Step::Pipeline,
        true,
        &Error::OutOfDeviceMemory,
        &[resources],
    );
    fail_each(
        trial,
        Step::Submit,
        false,
        &Error::OutOfDeviceMemory,
        &[resources],
    );
    fail_each(trial, Step::Submit, false, &Error::DeviceLost, &[resources]);
    fail_each(trial, Step::Wait, false, &Error::DeviceLost, &[resources]);
}

/// One test, because the faults are the whole process's.
#[test]
fn every_step_fails_cleanly() {
    let folder = tempfile::tempdir().unwrap();
    settings::CACHE_DIR.set(folder.path());
    fail_in_every_way(&own_objects);
    #[cfg(target_os = "linux")]
    {
        let opengl = sharing::OpenGl::new();
        fail_in_every_way(&|_| {
            vec![
                sharing::unified_memory(),
                sharing::external_memory(),
                opengl.buffer(),
            ]
        });
    }
    work(&with_bystander().0).unwrap();

    if !settings::STAGING.is_on() {
        let staged = Process::new(std::env::current_exe().unwrap())
            .env("TUFF_STAGING", "1")
            .output()
            .unwrap();
        assert!(
            staged.status.success(),
            "{}",
            String::from_utf8_lossy(&staged.stdout)
        );
    }
}
