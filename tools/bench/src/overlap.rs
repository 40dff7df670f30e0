//! Work that can run side by side: the host and the device, a transfer and a kernel, and two queues.

use crate::host::transfer_words;
use crate::job::{Job, Result, Setting, Workload, expect_equal, generate, noise};
use std::time::Instant;
use tuff_client::{Buffer, Context, Kernel};

pub const ALL: &[Workload] = &[
    Workload::new("steps that wait for a small read", steps),
    Workload::new("two queues of dependent launches", chains),
    Workload::new("a transfer beside a kernel", |setting| {
        beside(setting, true)
    }),
    Workload {
        baseline: Some(|setting| beside(setting, false)),
        ..Workload::new("the same, against the transfer alone", |setting| {
            beside(setting, true)
        })
    },
];

/// `rounds` sets its time, and it counts its launches.
const SOURCE: &str = "kernel void work(global uint2 *x, uint rounds) {
    uint2 own = x[get_global_id(0)];
    for (uint i = 0; i < rounds; i++) own.y = own.y * own.y + i;
    x[get_global_id(0)] = own + (uint2)(1, 0);
}";

struct Counter {
    kernel: Kernel,
    buffer: Buffer<u32>,
    items: usize,
    launches: u32,
}

impl Counter {
    fn new(gpu: &Context, items: usize, rounds: usize) -> Result<Self> {
        let buffer = gpu.buffer(&vec![0; 2 * items])?;
        let kernel = gpu.build(SOURCE, "")?.kernel("work")?;
        kernel.set_args(&[&buffer, &(rounds as u32)])?;
        Ok(Self {
            kernel,
            buffer,
            items,
            launches: 0,
        })
    }

    fn launch(&mut self, queue: &tuff_client::Queue, times: u32) -> tuff_client::Result<()> {
        self.launches += times;
        (0..times).try_for_each(|_| queue.enqueue(&self.kernel, self.items, 64))
    }

    fn check(&self, gpu: &Context) -> Result<()> {
        let counts = Vec::from_iter(gpu.read(&self.buffer)?.into_iter().step_by(2));
        expect_equal(&counts, |_| self.launches)
    }
}

/// As a simulation does: it reads a count without blocking, enqueues more kernels, and then waits for the count.
fn steps(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let queue = gpu.own_queue();
    let run = move |counter: &mut Counter| {
        for _ in 0..setting.size(2, 20) {
            counter.launch(&queue, 10)?;
            let expected = counter.launches;
            let mut count = [0];
            // SAFETY: `count` is left alone until the wait below.
            let read = unsafe { queue.start_read(&counter.buffer, &mut count) }?;
            let launched = counter.launch(&queue, 10);
            read.wait().and(launched)?;
            assert_eq!(count, [expected]);
        }
        Ok(())
    };
    Job::new(
        gpu,
        Counter::new(gpu, 1 << 13, setting.size(1, 2000))?,
        run,
        |counter| counter.check(gpu),
    )
}

/// Each launch takes a small part of a large GPU.
fn chains(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let queues = [gpu.new_queue(false)?, gpu.new_queue(false)?];
    let counter = || Counter::new(gpu, 1 << 11, setting.size(1, 10_000));
    let run = move |counters: &mut [Counter; 2]| {
        for (counter, queue) in counters.iter_mut().zip(&queues) {
            counter.launch(queue, 20)?;
        }
        queues.iter().try_for_each(|queue| queue.finish())
    };
    Job::new(gpu, [counter()?, counter()?], run, |counters| {
        counters.iter().try_for_each(|counter| counter.check(gpu))
    })
}

/// A write from pinned memory, and on another queue a kernel that is sized to take as long.
fn beside(setting: &Setting, has_kernel: bool) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let n = transfer_words(setting);
    let mut host = gpu.allocate_pinned::<u32>(n)?;
    let device = gpu.allocate(n)?;
    let other = gpu.new_queue(false)?;
    let mut rounds = setting.size(16, 10_000) as u32;
    let mut counter = Counter::new(gpu, setting.size(1 << 12, 1 << 20), rounds as usize)?;
    let mut words = gpu.map(&mut host)?;
    words.copy_from_slice(&generate(n, noise));
    for _ in 0..5 {
        let start = Instant::now();
        gpu.write(&device, &words)?;
        let transfer = start.elapsed();
        counter.launch(&other, 1)?;
        other.finish()?;
        let ratio = transfer.div_duration_f64(start.elapsed() - transfer);
        rounds = (f64::from(rounds) * ratio.clamp(0.25, 4.0)).ceil() as u32;
        counter.kernel.set_args(&[&counter.buffer, &rounds])?;
    }
    drop(words);
    let run = move |(host, device, counter): &mut (Buffer<u32>, Buffer<u32>, Counter),
                    repetitions| {
        let words = gpu.map(host)?;
        let start = Instant::now();
        for _ in 0..repetitions {
            counter.launch(&other, has_kernel.into())?;
            other.flush()?;
            gpu.write(device, &words)?;
            other.finish()?;
        }
        let elapsed = start.elapsed();
        // The unmapping must not run into the other driver's sample.
        drop(words);
        Ok(gpu.finish().map(|()| elapsed)?)
    };
    Job::self_timed((host, device, counter), run, |(_, device, counter)| {
        counter.check(gpu)?;
        expect_equal(&gpu.read(device)?, noise)
    })
}
