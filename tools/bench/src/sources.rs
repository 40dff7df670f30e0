//! The compiler's time for large sources. The clock stops when the kernel's private memory is
//! known, which takes all of Tuff's compiler and none of the Vulkan driver's.

use crate::builds::{NO_CACHES, in_child};
use crate::job::{Result, Workload, noise};
use std::time::{Duration, Instant};
use tuff_client::Context;

pub const ALL: &[Workload] = &[
    Workload::new("compile 2 MB, 100 lines reached", |setting| {
        in_child(setting, "100+22000", NO_CACHES)
    }),
    Workload::new("compile 1,000 lines", |setting| {
        in_child(setting, "1000+0", NO_CACHES)
    }),
    Workload::new("compile 10,000 lines", |setting| {
        in_child(setting, "10000+0", NO_CACHES)
    }),
];

/// Arithmetic, branches, loops and memory in turn, at some 90 bytes a line.
fn line(index: usize) -> String {
    let k = noise(index);
    let turn = index % 31 + 1;
    let step = format!("x = rotate(x + {k}u, {turn}u) ^ y >> 5;");
    match index % 8 {
        0 => format!("for (uint i = 0; i < (y & 3); i++) {{ {step} y += out[i]; }}\n"),
        1 => format!("if (x & {k}u) {{ {step} out[x & 63] = y; }}\n"),
        2 => format!("{step} table[x & 7] += y; y ^= table[y & 7];\n"),
        _ => format!("{step} y = (y + (x & {k}u)) * 0x01000193u - min(x, y);\n"),
    }
}

/// `task` gives the lines in the kernel, a plus sign, and the lines in functions that it never calls.
pub fn build(gpu: &Context, task: &str) -> Result<Duration> {
    let (reached, others) = task.split_once('+').ok_or("unknown task")?;
    let function = |head: String, lines: std::ops::Range<usize>| {
        let body: String = lines.map(line).collect();
        format!(
            "{head}(global uint *out) {{ uint x = out[0], y = out[1], table[8] = {{0}};\n{body} *out = x; }}\n"
        )
    };
    let unused = (0..others.parse()?)
        .step_by(20)
        .map(|at| function(format!("void unused{at}"), at..at + 20));
    let source: String = unused
        .chain([function("kernel void large".into(), 0..reached.parse()?)])
        .collect();
    let start = Instant::now();
    make_shader(gpu, &source)?;
    Ok(start.elapsed())
}

/// Takes the kernel `large` of `source` through all of Tuff's compiler.
pub fn make_shader(gpu: &Context, source: &str) -> Result<()> {
    gpu.build(source, "")?
        .kernel("large")?
        .private_bytes(gpu.device())?;
    Ok(())
}
