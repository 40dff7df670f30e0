//! Kernels, timed back to back on data that is already on the device.

mod compute;
mod memory;

use crate::job::{Job, Result, Setting, Workload};
use tuff_client::sys::CL_DEVICE_IMAGE_SUPPORT;
use tuff_client::{Arg, Buffer, Kernel, Pod};

pub const ALL: &[Workload] = &[
    Workload::new("streaming triad", memory::triad),
    Workload::new("transpose", memory::transpose),
    Workload::new("stencil", memory::stencil),
    Workload::new("reduction", memory::reduce),
    Workload::new("scan", memory::scan),
    Workload::new("histogram", memory::histogram),
    Workload::new("sparse gather", memory::sparse),
    Workload::new("byte filter", memory::blur_bytes),
    Workload {
        runs_on: |device| {
            device
                .info::<u32>(CL_DEVICE_IMAGE_SUPPORT)
                .is_ok_and(|images| images != 0)
        },
        ..Workload::new("image filter", memory::blur_image)
    },
    Workload::new("tiled GEMM", compute::gemm),
    Workload::new("n-body", compute::nbody),
    Workload::new("float math", compute::math_float),
    Workload {
        runs_on: |device| device.has_extension("cl_khr_fp64"),
        ..Workload::new("double math", compute::math_double)
    },
    Workload::new("32-bit hash", compute::hash),
    Workload::new("64-bit hash", compute::hash_long),
    Workload::new("divergent integer loop", compute::collatz),
    Workload::new("divergent float loop", compute::mandelbrot),
];

/// Each beside the subject's own run of the same work, written by hand with local memory.
pub const COLLECTIVES: &[Workload] = &[
    Workload {
        baseline: Some(|setting| memory::sums(setting, "reduce")),
        ..Workload::new("built-in reduction, beside by hand", |setting| {
            memory::sums(setting, "reduce_built_in")
        })
    },
    Workload {
        baseline: Some(memory::scan),
        ..Workload::new("built-in scan, beside by hand", |setting| {
            memory::scan_with(setting, "scan_built_in")
        })
    },
];

fn kernel(setting: &Setting, name: &str) -> Result<Kernel> {
    if name.ends_with("built_in") {
        return Ok(setting
            .gpu
            .build(include_str!("collectives.cl"), "-cl-std=CL3.0")?
            .kernel(name)?);
    }
    let source = concat!(include_str!("memory.cl"), include_str!("compute.cl"));
    Ok(setting.gpu.build(source, "")?.kernel(name)?)
}

/// One kernel, whose first argument is `output`.
fn launch<'a, T: Pod>(
    setting: &'a Setting,
    name: &str,
    (output, inputs): (Buffer<T>, Vec<Box<dyn Arg>>),
    (global, local): (&[usize], &'static [usize]),
    check: impl Fn(&[T]) -> Result<()> + 'a,
) -> Result<Job<'a>> {
    let gpu = &setting.gpu;
    let kernel = kernel(setting, name)?;
    let global = global.to_vec();
    let args: Vec<&dyn Arg> = [&output as _]
        .into_iter()
        .chain(inputs.iter().map(Box::as_ref))
        .collect();
    kernel.set_args(&args)?;
    let run = move |_: &mut _| gpu.enqueue(&kernel, &global, local);
    Job::new(gpu, (output, inputs), run, move |(output, _)| {
        check(&gpu.read(output)?)
    })
}

/// The output buffer, then the other arguments.
macro_rules! args {
    ($output:expr $(, $input:expr)*) => { ($output, vec![$(Box::new($input) as Box<dyn tuff_client::Arg>),*]) };
}
use args;
