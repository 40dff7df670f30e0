//! Kernels bound by memory.

use super::{args, kernel, launch};
use crate::job::{Job, Result, Setting, expect_equal, expect_near, generate, noise, real};
use tuff_client::Local;

fn wide(index: usize) -> f64 {
    real(index).into()
}

pub fn triad(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let n = setting.size(1 << 20, 1 << 26);
    let a = gpu.buffer(&generate(n, real))?;
    let b = gpu.buffer(&generate(n, |i| real(i + n)))?;
    launch(
        setting,
        "triad",
        args![gpu.allocate::<f32>(n)?, a, b, 3f32],
        (&[n], &[]),
        move |out| expect_near(out, 1e-6, |i| wide(i) + 3.0 * wide(i + n)),
    )
}

pub fn transpose(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let n = setting.size(512, 8192);
    let args = args![
        gpu.allocate::<f32>(n * n)?,
        gpu.buffer(&generate(n * n, real))?,
        n as i32
    ];
    launch(
        setting,
        "transpose",
        args,
        (&[n, n], &[16, 16]),
        move |out| expect_equal(out, |i| real(i % n * n + i / n)),
    )
}

pub fn stencil(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let n = setting.size(512, 8192);
    let args = args![
        gpu.allocate::<f32>(n * n)?,
        gpu.buffer(&generate(n * n, real))?,
        n as i32
    ];
    launch(setting, "stencil", args, (&[n, n], &[]), move |out| {
        expect_near(out, 1e-6, |i| {
            match [i % n, i / n].iter().all(|at| (1..n - 1).contains(at)) {
                true => {
                    0.5 * wide(i) + 0.125 * (wide(i - 1) + wide(i + 1) + wide(i - n) + wide(i + n))
                }
                false => wide(i),
            }
        })
    })
}

pub fn reduce(setting: &Setting) -> Result<Job<'_>> {
    reduce_with(setting, "reduce", setting.size(64, 4096))
}

/// With one number for each work-item, so that the time is the reduction's own.
pub fn sums<'a>(setting: &'a Setting, name: &str) -> Result<Job<'a>> {
    reduce_with(setting, name, setting.size(1 << 12, 1 << 18))
}

fn reduce_with<'a>(setting: &'a Setting, name: &str, groups: usize) -> Result<Job<'a>> {
    let gpu = &setting.gpu;
    let n = setting.size(1 << 20, 1 << 26);
    let args = args![
        gpu.allocate::<f32>(groups)?,
        gpu.buffer(&generate(n, real))?,
        n as u32,
        Local(1024)
    ];
    launch(setting, name, args, (&[groups * 256], &[256]), move |out| {
        expect_near(out, 1e-5, |group| {
            (group * 256..n)
                .step_by(groups * 256)
                .flat_map(|i| i..i + 256)
                .map(wide)
                .sum()
        })
    })
}

pub fn scan(setting: &Setting) -> Result<Job<'_>> {
    scan_with(setting, "scan")
}

pub fn scan_with<'a>(setting: &'a Setting, name: &str) -> Result<Job<'a>> {
    let gpu = &setting.gpu;
    let n = setting.size(1 << 18, 1 << 26);
    let args = args![gpu.allocate::<u32>(n)?, gpu.buffer(&generate(n, noise))?];
    launch(setting, name, args, (&[n], &[256]), |out| {
        expect_equal(out, |i| {
            (i & !255..=i).map(noise).fold(0, u32::wrapping_add)
        })
    })
}

pub fn histogram(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let n = setting.size(1 << 18, 1 << 26);
    let groups = setting.size(32, 2048);
    let bins = gpu.allocate::<u32>(256)?;
    let input = gpu.buffer(&generate(n, noise))?;
    let clear = kernel(setting, "clear")?;
    let count = kernel(setting, "histogram")?;
    clear.set_args(&[&bins])?;
    count.set_args(&[&bins, &input, &(n as u32)])?;
    let run = move |_: &mut _| {
        gpu.enqueue(&clear, &[256], &[])
            .and(gpu.enqueue(&count, &[groups * 256], &[256]))
    };
    Job::new(gpu, (bins, input), run, move |(bins, _)| {
        let mut expected = [0; 256];
        for i in 0..n {
            expected[noise(i) as usize % 256] += 1;
        }
        expect_equal(&gpu.read(bins)?, |bin| expected[bin])
    })
}

pub fn sparse(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let rows = setting.size(1 << 15, 1 << 21);
    let start = |row: usize| row * 16 + noise(row) as usize % 16;
    let column = move |i| noise(i) as usize % rows;
    let args = args![
        gpu.allocate::<f32>(rows)?,
        gpu.buffer(&generate(rows + 1, |row| start(row) as u32))?,
        gpu.buffer(&generate(start(rows), |i| column(i) as u32))?,
        gpu.buffer(&generate(start(rows), real))?,
        gpu.buffer(&generate(rows, real))?
    ];
    launch(setting, "sparse", args, (&[rows], &[]), move |out| {
        expect_near(out, 1e-5, |row| {
            (start(row)..start(row + 1))
                .map(|i| wide(i) * wide(column(i)))
                .sum()
        })
    })
}

/// The sum of the 3 x 3 values around `i` in a square of side `n`, edges repeated.
fn box_sum(i: usize, n: usize, value: impl Fn(usize) -> u8) -> u32 {
    let around = |at: usize| [at.saturating_sub(1), at, (at + 1).min(n - 1)];
    around(i / n)
        .into_iter()
        .flat_map(|y| around(i % n).map(|x| u32::from(value(y * n + x))))
        .sum()
}

pub fn blur_bytes(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let n = setting.size(512, 8192);
    let byte = |i| noise(i) as u8;
    let args = args![
        gpu.allocate::<u8>(n * n)?,
        gpu.buffer(&generate(n * n, byte))?,
        n as i32
    ];
    launch(setting, "blur_bytes", args, (&[n, n], &[]), move |out| {
        expect_equal(out, |i| (box_sum(i, n, byte) / 9) as u8)
    })
}

pub fn blur_image(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let n = setting.size(256, 4096);
    let pixel = |i| noise(i).to_le_bytes();
    let images = (
        gpu.image([n, n], &vec![[0; 4]; n * n])?,
        gpu.image([n, n], &generate(n * n, pixel))?,
    );
    let kernel = kernel(setting, "blur_image")?;
    kernel.set_args(&[&images.0, &images.1])?;
    let run = move |_: &mut _| gpu.enqueue(&kernel, &[n, n], &[]);
    Job::new(gpu, images, run, move |(output, _)| {
        let channels: Vec<f32> = gpu
            .read_image(output)?
            .as_flattened()
            .iter()
            .map(|&c| f32::from(c) / 255.0)
            .collect();
        expect_near(&channels, 1.0 / 255.0, |i| {
            f64::from(box_sum(i / 4, n, |at| pixel(at)[i % 4])) / 9.0 / 255.0
        })
    })
}
