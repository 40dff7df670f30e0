//! Work for the compiler, of any size.

use crate::job::{Result, Stopwatch, expect_equal, generate, noise};
use crate::sources::make_shader;
use std::time::Duration;
use tuff_client::Context;

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// `statements` change `x`.
fn kernel(statements: &str) -> String {
    format!(
        "kernel void large(global uint *out, global uint *in) {{
            uint id = get_global_id(0), x = in[id];
            {statements}
            out[id] = x;
        }}"
    )
}

fn time_to_shader(gpu: &Context, source: &str) -> Result<Duration> {
    let start = Stopwatch::start();
    make_shader(gpu, source)?;
    Ok(start.elapsed())
}

/// Each function does 160 operations and calls the one before.
pub fn chain(gpu: &Context, count: usize) -> Result<Duration> {
    let steps = lines(40, |step| {
        format!("x = (x ^ x >> {}) * 5 + {step};", step % 31 + 1)
    });
    let functions = lines(count, |index| {
        format!(
            "uint f{}(uint x) {{ {steps} return f{index}(x) ^ 1; }}",
            index + 1
        )
    });
    let call = kernel(&format!("x = f{count}(x);"));
    time_to_shader(
        gpu,
        &format!("uint f0(uint x) {{ return x; }}\n{functions}{call}"),
    )
}

pub fn gotos(gpu: &Context, count: usize) -> Result<Duration> {
    let target = |label| noise(label) as usize % count;
    let labels = lines(count, |label| {
        format!(
            "l{label}: x = 5 * x + in[{label}]; if (x % 8 == 3) goto l{};",
            target(label)
        )
    });
    time_to_shader(gpu, &kernel(&labels))
}

pub fn fallthrough(gpu: &Context, count: usize) -> Result<Duration> {
    let cases = lines(count, |case| {
        format!("case {case}: x = 5 * x + in[{case}];")
    });
    time_to_shader(gpu, &kernel(&format!("switch (x) {{ {cases} }}")))
}

/// An interpreter with a case for each of its registers.
pub fn variables(gpu: &Context, count: usize) -> Result<Duration> {
    let registers = lines(count, |index| format!("uint r{index} = x ^ {index};"));
    let cases = lines(count, |index| {
        format!("case {index}: r{index} -= r{}; break;", (index + 1) % count)
    });
    let sum = lines(count, |index| format!("x += r{index};"));
    let interpreter = format!("for (uint at = 1; at < *in; at++) switch (in[at]) {{ {cases} }}");
    time_to_shader(gpu, &kernel(&format!("{registers} {interpreter} {sum}")))
}

/// To the first result, since the cost of checks falls on the Vulkan driver's compiler.
pub fn loads(gpu: &Context, count: usize) -> Result<Duration> {
    const ITEMS: usize = 64;
    const STRIDE: usize = 11;
    let source = kernel(&lines(count, |index| {
        format!("x = 5 * x + in[id + {}];", STRIDE * index)
    }));
    let input = gpu.buffer(&generate(ITEMS + STRIDE * count, noise))?;
    let output = gpu.allocate::<u32>(ITEMS)?;

    let start = Stopwatch::start();
    let kernel = gpu.build(&source, "")?.kernel("large")?;
    gpu.launch(&kernel, &[&output, &input], &[ITEMS], &[])?;
    let results = gpu.read(&output)?;
    let elapsed = start.elapsed();
    expect_equal(&results, |id| {
        (0..count).fold(noise(id), |x, index| {
            x.wrapping_mul(5).wrapping_add(noise(id + STRIDE * index))
        })
    })?;
    Ok(elapsed)
}
