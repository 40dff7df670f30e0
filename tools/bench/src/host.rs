//! Launch overhead and transfers.

use crate::job::{Job, Result, Setting, Workload, expect_equal, generate, noise};
use std::sync::Barrier;
use std::thread;
use std::time::{Duration, Instant};
use tuff_client::{Arg, Buffer, CommandBuffer, Context, Kernel};

pub const ALL: &[Workload] = &[
    Workload::new("launch and wait", |setting| counting(setting, 1)),
    Workload {
        baseline: Some(crate::floor::launch_and_wait),
        ..Workload::new("an empty one, beside raw Vulkan", empty)
    },
    Workload::new("1,000 dependent launches", |setting| {
        counting(setting, 1000)
    }),
    Workload::new("the same from a command buffer", replay),
    Workload::new("two writes, launch, read", |setting| {
        round_trips(setting, 1, RoundTrip::apart)
    }),
    Workload::new("the same into one large buffer", |setting| {
        round_trips(setting, 1, RoundTrip::together)
    }),
    Workload::new("the same on two threads", |setting| {
        round_trips(setting, 2, RoundTrip::apart)
    }),
    Workload::new("write from ordinary memory", write),
    Workload::new("read into ordinary memory", read),
    Workload::new("write from pinned memory", |setting| pinned(setting, true)),
    Workload::new("read into pinned memory", |setting| pinned(setting, false)),
    Workload::new("copy on the device", copy),
    Workload::new("rectangular copy", rectangle),
    Workload::new("large buffers that are only touched", touched),
];

const SOURCE: &str = "
kernel void count(global uint *counts) { counts[get_global_id(0)]++; }
kernel void add(global uint2 *out, global const uint2 *a, global const uint2 *b) {
    size_t i = get_global_id(0);
    out[i] = a[i] + b[i];
}
kernel void add_halves(global uint2 *out, global const uint2 *in) {
    size_t i = get_global_id(0);
    out[i] = in[i] + in[i + get_global_size(0)];
}";

/// 256 MiB at full size.
pub fn transfer_words(setting: &Setting) -> usize {
    setting.size(1 << 21, 1 << 26)
}

fn counting(setting: &Setting, launches: u32) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let counts = gpu.buffer(&[0u32; 256])?;
    let kernel = gpu.build(SOURCE, "")?.kernel("count")?;
    kernel.set_args(&[&counts])?;
    let run = move |total: &mut u32| {
        *total += launches;
        for _ in 0..launches {
            gpu.enqueue(&kernel, &[256], &[64])?;
        }
        gpu.finish()
    };
    Job::new(gpu, 0, run, move |total| {
        expect_equal(&gpu.read(&counts)?, |_| *total)
    })
}

/// A driver without command buffers enqueues the launches afresh.
fn replay(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    if !gpu.device().has_extension("cl_khr_command_buffer") {
        return counting(setting, 1000);
    }
    let counts = gpu.buffer(&[0u32; 256])?;
    let kernel = gpu.build(SOURCE, "")?.kernel("count")?;
    let commands = CommandBuffer::new(gpu, 0)?;
    kernel.set_args(&[&counts])?;
    for _ in 0..1000 {
        commands.launch(&kernel, 256, 64)?;
    }
    commands.finalize()?;
    let run = move |total: &mut u32| {
        *total += 1000;
        commands.enqueue().and_then(|()| gpu.finish())
    };
    Job::new(gpu, 0, run, move |total| {
        expect_equal(&gpu.read(&counts)?, |_| *total)
    })
}

fn empty(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let kernel = setting
        .gpu
        .build(crate::floor::SOURCE, "")?
        .kernel("nothing")?;
    Job::new(
        gpu,
        (),
        move |()| gpu.enqueue(&kernel, &[4], &[1]).and_then(|()| gpu.finish()),
        |()| Ok(()),
    )
}

/// One thread's context and data: 32 KiB for each of two inputs and the output.
struct RoundTrip {
    kernel: Kernel,
    out: Buffer<u32>,
    /// One for each input, or one for both.
    sources: Vec<Buffer<u32>>,
    inputs: Vec<u32>,
    output: Vec<u32>,
    gpu: Context,
}

impl RoundTrip {
    const WORDS: usize = 8192;

    fn apart(setting: &Setting) -> Result<Self> {
        Self::new(setting, "add", &[Self::WORDS; 2])
    }

    fn together(setting: &Setting) -> Result<Self> {
        Self::new(setting, "add_halves", &[1 << 24])
    }

    fn new(setting: &Setting, kernel: &str, sizes: &[usize]) -> Result<Self> {
        let gpu = Context::new(setting.gpu.device())?;
        let sources = sizes.iter().map(|&words| gpu.allocate(words));
        Ok(Self {
            kernel: gpu.build(SOURCE, "")?.kernel(kernel)?,
            out: gpu.allocate(Self::WORDS)?,
            sources: sources.collect::<tuff_client::Result<_>>()?,
            inputs: generate(2 * Self::WORDS, noise),
            output: vec![0; Self::WORDS],
            gpu,
        })
    }

    fn run(&mut self) -> Result<()> {
        let queue = self.gpu.own_queue();
        for (index, words) in self.inputs.chunks(Self::WORDS).enumerate() {
            let (buffer, at) = match &self.sources[..] {
                [both] => (both, index * Self::WORDS),
                each => (&each[index], 0),
            };
            // SAFETY: the inputs never change, and the blocking read below follows these writes.
            unsafe { queue.start_write(buffer, at, words) }?;
        }
        let args: &[&dyn Arg] = match &self.sources[..] {
            [a, b] => &[&self.out, a, b],
            both => &[&self.out, &both[0]],
        };
        self.gpu
            .launch(&self.kernel, args, &[Self::WORDS / 2], &[32])?;
        Ok(self.gpu.read_into(&self.out, &mut self.output)?)
    }
}

fn round_trips(
    setting: &Setting,
    threads: usize,
    make: fn(&Setting) -> Result<RoundTrip>,
) -> Result<Job<'_>> {
    let trips = (0..threads)
        .map(|_| make(setting))
        .collect::<Result<Vec<_>>>()?;
    let run = move |trips: &mut Vec<RoundTrip>, repetitions| {
        let ready = &Barrier::new(threads);
        let time = move |trip: &mut RoundTrip| -> Result<Duration> {
            ready.wait();
            let start = Instant::now();
            for _ in 0..repetitions {
                trip.run()?;
            }
            Ok(start.elapsed())
        };
        thread::scope(|scope| {
            let running: Vec<_> = trips
                .iter_mut()
                .map(|trip| scope.spawn(move || time(trip)))
                .collect();
            let mut times = running
                .into_iter()
                .map(|thread| thread.join().expect("no panic"));
            times.try_fold(Duration::ZERO, |longest, time| Ok(longest.max(time?)))
        })
    };
    Job::self_timed(trips, run, |trips| {
        let sum = |i| noise(i).wrapping_add(noise(i + RoundTrip::WORDS));
        trips
            .iter()
            .try_for_each(|trip| expect_equal(&trip.output, sum))
    })
}

fn write(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let words = generate(transfer_words(setting), noise);
    let buffer = gpu.allocate(words.len())?;
    Job::new(
        gpu,
        buffer,
        move |buffer| gpu.write(buffer, &words),
        |buffer| expect_equal(&gpu.read(buffer)?, noise),
    )
}

fn read(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let n = transfer_words(setting);
    let buffer = gpu.allocate(n)?;
    gpu.write(&buffer, &generate(n, noise))?;
    Job::new(
        gpu,
        vec![0; n],
        move |words| gpu.read_into(&buffer, words),
        |words| expect_equal(words, noise),
    )
}

/// Transfers to or from the mapping of a `CL_MEM_ALLOC_HOST_PTR` buffer, as vendors' guides advise.
fn pinned(setting: &Setting, upload: bool) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let n = transfer_words(setting);
    let mut host = gpu.allocate_pinned::<u32>(n)?;
    let device = gpu.allocate(n)?;
    if upload {
        gpu.map(&mut host)?.copy_from_slice(&generate(n, noise));
    } else {
        gpu.write(&device, &generate(n, noise))?;
    }
    let run = move |(host, device): &mut (Buffer<u32>, Buffer<u32>), repetitions| {
        let mut words = gpu.map(host)?;
        let start = Instant::now();
        for _ in 0..repetitions {
            if upload {
                gpu.write(device, &words)
            } else {
                gpu.read_into(device, &mut words)
            }?;
        }
        let elapsed = gpu.finish().map(|()| start.elapsed())?;
        // The unmapping must not run into the other driver's sample.
        drop(words);
        Ok(gpu.finish().map(|()| elapsed)?)
    };
    Job::self_timed((host, device), run, move |(host, device)| {
        expect_equal(&gpu.read(if upload { device } else { host })?, noise)
    })
}

fn copy(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let n = transfer_words(setting);
    let from = gpu.buffer(&generate(n, noise))?;
    Job::new(
        gpu,
        gpu.allocate(n)?,
        move |to| gpu.copy(&from, to),
        |to| expect_equal(&gpu.read(to)?, noise),
    )
}

fn rectangle(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let width = 1000;
    let pitch = 1024;
    let rows = transfer_words(setting) / pitch;
    let from = gpu.buffer(&generate(rows * pitch, noise))?;
    let run = move |to: &mut Buffer<u32>| gpu.copy_rows((&from, pitch), (to, width), [width, rows]);
    Job::new(gpu, gpu.allocate(rows * width)?, run, move |to| {
        expect_equal(&gpu.read(to)?, |i| noise(i / width * pitch + i % width))
    })
}

/// Programs find out how much memory they can have by making buffers, and writing and reading a little of each.
fn touched(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let count = setting.size(2, 16);
    let run = move |found: &mut Vec<u32>| {
        let mut buffers = Vec::new();
        for (index, word) in found.chunks_mut(1).enumerate() {
            let buffer = gpu.allocate(1 << 24)?;
            gpu.write(&buffer, &[noise(index)])?;
            gpu.read_into(&buffer, word)?;
            buffers.push(buffer);
        }
        Ok(())
    };
    Job::new(gpu, vec![0; count], run, |found| expect_equal(found, noise))
}
