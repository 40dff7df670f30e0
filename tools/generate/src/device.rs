//! Runs a case through OpenCL, with the interpreter as the judge.

use crate::case::{Case, Features, OPTIONS, compare};
use crate::replay::meaning;
use crate::setting::Setting;
use tuff_client::{Arg, Context, Device};
use tuff_ir::interpret::Buffers;

pub fn features_of(device: Device) -> Features {
    Features {
        half: device.has_extension("cl_khr_fp16"),
        double: device.has_extension("cl_khr_fp64"),
    }
}

/// The judge always compiles for the desktop GPU, so no workaround for the device can bend its answer.
pub fn right_result(case: &Case) -> Result<Buffers, String> {
    meaning(case, &Setting::desktop().fitted_to(case))
}

pub fn check_device(case: &Case, context: &Context) -> Result<(), String> {
    let expected = right_result(case)?;
    let found = run_on_device(case, context).map_err(|error| format!("on the device: {error}"))?;
    compare(&found, &expected).map_err(|problem| format!("on the device: {problem}"))
}

/// What the kernel leaves in its buffers.
pub fn run_on_device(case: &Case, context: &Context) -> tuff_client::Result<Buffers> {
    let kernel = context.build(&case.source, OPTIONS)?.kernel(&case.kernel)?;
    let buffers = case.buffers.iter().map(|bytes| context.buffer(bytes));
    let buffers = buffers.collect::<Result<Vec<_>, _>>()?;
    let args: Vec<&dyn Arg> = case
        .args
        .iter()
        .map(|&buffer| &buffers[buffer] as _)
        .collect();
    context.launch(
        &kernel,
        &args,
        &[case.items as usize],
        &[case.group as usize],
    )?;
    buffers.iter().map(|buffer| context.read(buffer)).collect()
}
