//! Host calls of every kind. Each must succeed, and none has a result to check.

mod buffers;
pub mod images;
mod queues;
mod svm;

use crate::raw::Result;
use tuff_client::{Context, Kernel};

type Step = fn(&Context) -> Result<()>;

pub const STEPS: &[(&str, Step)] = &[
    ("buffers", buffers::of_each_kind),
    ("large_buffers", buffers::large),
    ("image_shapes", images::of_each_shape),
    ("image_formats", images::of_each_format),
    ("svm", svm::of_each_kind),
    ("events", queues::events),
    ("command_buffers", queues::command_buffers),
    ("semaphores", queues::semaphores),
    ("child_kernels", queues::child_kernels),
];

pub fn run(gpu: &Context, name: &str) -> Result<()> {
    let found = STEPS.iter().find(|(its, _)| *its == name);
    let (_, step) = found.ok_or("there is no such step")?;
    step(gpu)?;
    Ok(gpu.finish()?)
}

/// A kernel that reads and writes its one argument.
fn increment(gpu: &Context) -> Result<Kernel> {
    let source = "kernel void increment(global int *x) { x[get_global_id(0)]++; }";
    Ok(gpu.build(source, "")?.kernel("increment")?)
}
