//! The Rust interface, as a program uses it.

mod arguments;
mod buffers;
mod confinement;
mod events;
mod images;
mod maps;
mod programs;

use std::fmt::Debug;
use tuff_runtime::api::{Device, Gpu, Kernel};
use tuff_runtime::{ErrorKind, Result};

fn gpu() -> Gpu {
    Gpu::new(Device::first().unwrap()).unwrap()
}

fn kernel(gpu: &Gpu, source: &str) -> Kernel {
    gpu.build(source, "").unwrap().kernel("test").unwrap()
}

#[track_caller]
fn kind(outcome: Result<impl Debug>) -> ErrorKind {
    outcome.unwrap_err().kind
}
