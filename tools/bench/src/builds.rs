//! Start-up, and the time from source to first result. Each sample is a new process: a cold one with
//! every driver's cache turned off, a warm one after another has done the same.

use crate::clblast::{self, Product};
use crate::job::{Job, Result, Setting, Workload, expect_equal};
use std::env;
use std::process::Command;
use std::time::{Duration, Instant};
use tuff_client::{Context, Platform};

pub const ALL: &[Workload] = &[
    Workload::new("cold build, one line", |setting| {
        in_child(setting, "line", NO_CACHES)
    }),
    clblast::workload("cold build, CLBlast SGEMM", |setting| {
        in_child(setting, "sgemm", NO_CACHES)
    }),
    Workload::new("warm build, one line", |setting| {
        in_child(setting, "line", &[])
    }),
    clblast::workload("warm build, CLBlast SGEMM", |setting| {
        in_child(setting, "sgemm", &[])
    }),
    Workload::new("start-up", |setting| in_child(setting, "start", &[])),
];

pub const NO_CACHES: &[(&str, &str)] = &[
    ("TUFF_CACHE_SIZE", "0"),
    // Probing would warm both compilers up before the timer starts.
    ("TUFF_PROBES", "0"),
    ("CUDA_CACHE_DISABLE", "1"),
    ("__GL_SHADER_DISK_CACHE", "0"),
    ("MESA_SHADER_CACHE_DISABLE", "true"),
    ("POCL_KERNEL_CACHE", "0"),
];

const CHILD: &str = "--child";

pub fn ask_child(driver: &str, task: &str, variables: &[(&str, &str)]) -> Result<u64> {
    let mut command = Command::new(env::current_exe()?);
    let output = command
        .args([CHILD, driver, task])
        .envs(variables.iter().copied())
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).trim().into());
    }
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

pub fn open(driver: &str) -> Result<Context> {
    Ok(Context::new(
        Platform::from_driver(driver)?.first_device()?,
    )?)
}

/// A process takes far longer than the time it reports, so one serves for all the repetitions.
pub fn in_child<'a>(
    setting: &'a Setting,
    task: &'a str,
    variables: &'a [(&str, &str)],
) -> Result<Job<'a>> {
    let run = move |(): &mut (), repetitions| {
        Ok(Duration::from_nanos(ask_child(&setting.driver, task, variables)?) * repetitions)
    };
    Ok(Job::self_timed((), run, |()| Ok(()))?.slow())
}

fn one_line(gpu: &Context) -> Result<Duration> {
    let source =
        "kernel void odd(global uint *out) { out[get_global_id(0)] = 2 * get_global_id(0) + 1; }";
    let output = gpu.allocate::<u32>(64)?;
    let start = Instant::now();
    gpu.launch(
        &gpu.build(source, "")?.kernel("odd")?,
        &[&output],
        &[64],
        &[],
    )?;
    let results = gpu.read(&output)?;
    let elapsed = start.elapsed();
    expect_equal(&results, |i| 2 * i as u32 + 1).map(|()| elapsed)
}

fn first_product(gpu: &Context) -> Result<Duration> {
    let product = Product::new(gpu, 1024)?;
    let start = Instant::now();
    product.enqueue(gpu).and_then(|()| gpu.finish())?;
    let elapsed = start.elapsed();
    product.check(gpu).map(|()| elapsed)
}

fn child(driver: &str, task: &str) -> Result<u64> {
    if let Some(figure) = crate::growth::measure(driver, task)? {
        return Ok(figure);
    }
    if let Some(figure) = crate::resources::measure(driver, task)? {
        return Ok(figure);
    }
    if let Some(figure) = crate::submissions::measure(driver, task)? {
        return Ok(figure);
    }
    let start = Instant::now();
    let gpu = open(driver)?;
    let time = match task {
        "start" => start.elapsed(),
        "line" => one_line(&gpu)?,
        "sgemm" => first_product(&gpu)?,
        _ => crate::sources::build(&gpu, task)?,
    };
    Ok(time.as_nanos() as u64)
}

/// Does the child's part, if this process is one.
pub fn serve_as_child() -> Option<Result<bool>> {
    let [_, flag, driver, task] = <[String; 4]>::try_from(env::args().collect::<Vec<_>>()).ok()?;
    (flag == CHILD).then(|| {
        child(&driver, &task)
            .inspect(|figure| println!("{figure}"))
            .map(|_| true)
    })
}
