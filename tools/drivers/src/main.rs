//! The OpenCL client that `drivers.py` runs on each chip: `tuff-drivers LIBRARY`.
//!
//! It is only for GPUs that execute nothing, since it launches kernels with arguments that mean nothing.
//!
//! Each line of standard input is a request, with tabs between its words. The reply's last line is `done`,
//! or `failed` and the reason.
//!
//! | Request | Effect |
//! |---|---|
//! | `describe` | Prints `fact NAME=VALUE` for the device, and `step NAME` for each group of host calls |
//! | `host STEP` | Makes that group of calls |
//! | `build FILE OPTIONS` | Builds a program, and prints `kernel NAME` for each of its kernels |
//! | `launch KERNEL GROUP` | Launches a kernel of the last program, in groups such as `64`, `16x16` or `largest` |

#[macro_use]
mod raw;
mod host;
mod launch;

use raw::Result;
use std::{env, fs, io};
use tuff_client::sys::*;
use tuff_client::{Context, Platform, Program};

fn describe(gpu: &Context) -> Result<()> {
    let device = gpu.device();
    let svm: u64 = device.info(CL_DEVICE_SVM_CAPABILITIES)?;
    println!("fact version={}", device.text(CL_DEVICE_VERSION)?);
    println!("fact extensions={}", device.text(CL_DEVICE_EXTENSIONS)?);
    println!("fact svm={svm}");
    for (name, _) in host::STEPS {
        println!("step {name}");
    }
    Ok(())
}

fn build(gpu: &Context, path: &str, options: &str) -> Result<Program> {
    let source = fs::read(path)?;
    let options = format!("-cl-kernel-arg-info {options}");
    let program = gpu.build(&String::from_utf8_lossy(&source), &options)?;
    let names = text!(
        gpu,
        clGetProgramInfo(program.raw(), CL_PROGRAM_KERNEL_NAMES)
    )?;
    for name in names.split_terminator(';') {
        println!("kernel {name}");
    }
    Ok(program)
}

fn serve(gpu: &Context, request: &str, program: &mut Option<Program>) -> Result<()> {
    match request.split('\t').collect::<Vec<_>>()[..] {
        ["describe"] => describe(gpu),
        ["host", step] => host::run(gpu, step),
        ["build", path, options] => {
            *program = None;
            *program = Some(build(gpu, path, options)?);
            Ok(())
        }
        ["launch", kernel, group] => {
            let program = program.as_ref().ok_or("no program is built")?;
            launch::once(gpu, &program.kernel(kernel)?, group)
        }
        _ => Err(format!("unknown request {request:?}").into()),
    }
}

fn main() -> Result<()> {
    let library = env::args_os().nth(1).ok_or("usage: tuff-drivers LIBRARY")?;
    let gpu = Context::new(Platform::from_driver(library)?.first_device()?)?;
    let mut program = None;
    for request in io::stdin().lines() {
        match serve(&gpu, &request?, &mut program) {
            Ok(()) => println!("done"),
            Err(error) => println!("failed {}", error.to_string().replace('\n', " ")),
        }
    }
    Ok(())
}
