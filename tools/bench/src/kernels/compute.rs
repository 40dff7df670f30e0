//! Kernels bound by arithmetic or control flow.

use super::{args, launch};
use crate::job::{Job, Result, Setting, expect_equal, expect_near, generate, real};
use std::fmt::Debug;
use tuff_client::Pod;

const ROUNDS: u32 = 256;

fn wide(index: usize) -> f64 {
    real(index).into()
}

pub fn gemm(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let n = setting.size(192, 4096);
    let a = gpu.buffer(&generate(n * n, real))?;
    let b = gpu.buffer(&generate(n * n, |i| real(i + n * n)))?;
    let args = args![gpu.allocate::<f32>(n * n)?, a, b, n as i32];
    launch(
        setting,
        "gemm",
        args,
        (&[n / 4, n / 4], &[16, 16]),
        move |out| {
            expect_near(out, 1e-4, |i| {
                (0..n)
                    .map(|k| wide(i / n * n + k) * wide(k * n + i % n + n * n))
                    .sum()
            })
        },
    )
}

pub fn nbody(setting: &Setting) -> Result<Job<'_>> {
    let gpu = &setting.gpu;
    let n = setting.size(1024, 1 << 17);
    let args = args![
        gpu.allocate::<f32>(4 * n)?,
        gpu.buffer(&generate(4 * n, real))?,
        n as i32
    ];
    launch(setting, "nbody", args, (&[n], &[256]), move |out| {
        let bodies = generate(4 * n, wide);
        expect_near(out, 1e-3, |i| {
            let pull = |other: &[f64]| {
                let apart = [0, 1, 2].map(|axis| other[axis] - bodies[i / 4 * 4 + axis]);
                let square = apart.iter().map(|d| d * d).sum::<f64>() + 0.01;
                apart.get(i % 4).unwrap_or(&0.0) * other[3] / (square * square.sqrt())
            };
            bodies.chunks(4).map(pull).sum::<f64>() / n as f64
        })
    })
}

fn math<'a, T>(setting: &'a Setting, name: &str, tolerance: f64) -> Result<Job<'a>>
where
    T: Pod + Debug + From<f32> + Into<f64>,
{
    let gpu = &setting.gpu;
    let n = setting.size(1 << 14, 1 << 23);
    let args = args![
        gpu.allocate::<T>(n)?,
        gpu.buffer(&generate(n, |i| T::from(real(i))))?
    ];
    launch(setting, name, args, (&[n], &[]), move |out| {
        expect_near(out, tolerance, |i| {
            let x = wide(i);
            let term = |step: f64| {
                let t = x + step;
                t.sin() * (-x * step).exp() + t.ln() / t.sqrt() + t.powf(x) * t.atan()
            };
            (1..=8).map(f64::from).map(term).sum()
        })
    })
}

pub fn math_float(setting: &Setting) -> Result<Job<'_>> {
    math::<f32>(setting, "math_float", 5e-6)
}

pub fn math_double(setting: &Setting) -> Result<Job<'_>> {
    math::<f64>(setting, "math_double", 1e-14)
}

pub fn hash(setting: &Setting) -> Result<Job<'_>> {
    let n = setting.size(1 << 14, 1 << 24);
    launch(
        setting,
        "hash",
        args![setting.gpu.allocate::<u32>(n)?, ROUNDS],
        (&[n], &[]),
        |out| {
            expect_equal(out, |i| {
                let mut a = i as u32;
                let mut b = 0x9e37_79b9_u32;
                for round in 0..ROUNDS {
                    a = a.wrapping_add(b).rotate_left(7) ^ round;
                    b = (b ^ a >> 3).wrapping_mul(0x0100_0193);
                }
                a ^ b
            })
        },
    )
}

pub fn hash_long(setting: &Setting) -> Result<Job<'_>> {
    let n = setting.size(1 << 14, 1 << 23);
    launch(
        setting,
        "hash_long",
        args![setting.gpu.allocate::<u64>(n)?, ROUNDS],
        (&[n], &[]),
        |out| {
            expect_equal(out, |i| {
                let mut a = i as u64;
                let mut b = 0x9e37_79b9_7f4a_7c15_u64;
                for round in 0..u64::from(ROUNDS) {
                    a = a.wrapping_add(b).rotate_left(23) ^ round;
                    b = (b ^ a >> 29).wrapping_mul(0x100_0000_01b3);
                }
                a ^ b
            })
        },
    )
}

pub fn collatz(setting: &Setting) -> Result<Job<'_>> {
    let n = setting.size(1 << 15, 1 << 24);
    launch(
        setting,
        "collatz",
        args![setting.gpu.allocate::<u32>(n)?],
        (&[n], &[]),
        |out| {
            expect_equal(out, |i| {
                let mut n = i as u32 + 1;
                let mut steps = 0;
                while n != 1 && steps < 1000 {
                    n = if n & 1 == 1 {
                        n.wrapping_mul(3).wrapping_add(1)
                    } else {
                        n / 2
                    };
                    steps += 1;
                }
                steps
            })
        },
    )
}

pub fn mandelbrot(setting: &Setting) -> Result<Job<'_>> {
    let n = setting.size(256, 8192);
    let pixel = 3.0 / n as f32;
    let args = args![setting.gpu.allocate::<u32>(n * n)?, n as i32, pixel];
    launch(setting, "mandelbrot", args, (&[n, n], &[]), move |out| {
        expect_equal(out, |i| {
            let cx = (i % n) as f32 * pixel - 2.0;
            let cy = (i / n) as f32 * pixel - 1.5;
            let mut x = 0f32;
            let mut y = 0f32;
            let mut steps = 0;
            while steps < 256 && x * x + y * y < 4.0 {
                (x, y, steps) = (x * x - y * y + cx, 2.0 * x * y + cy, steps + 1);
            }
            steps
        })
    })
}
