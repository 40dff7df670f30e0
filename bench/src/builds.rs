//! Start-up, and the time from source to first result.
//!
//! A cold build has constants that no cache has seen. A warm one repeats an earlier process's build.

use crate::job::{Job, Result, Setting, Workload, expect_equal, noise};
use std::env;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};
use tuff_client::{Context, Platform};

pub const ALL: &[Workload] = &[
    Workload::new("cold build, one line", |setting| cold(setting, 1)),
    Workload::new("cold build, 2,000 lines", |setting| cold(setting, 2000)),
    Workload::new("warm build, one line", |setting| in_child(setting, 1)),
    Workload::new("warm build, 2,000 lines", |setting| in_child(setting, 2000)),
    Workload::new("start-up", |setting| in_child(setting, 0)),
];

const CHILD: &str = "--child";

/// Builds and runs a kernel of `lines` statements, and checks it after the clock has stopped.
fn first_result(gpu: &Context, lines: usize, seed: usize) -> Result<Duration> {
    let step = |line: usize| (noise(seed + line), line as u32 % 31 + 1);
    let body: String =
        (0..lines).map(step).map(|(k, turn)| format!("x = rotate(x + {k}u, {turn}u) ^ x >> 5;\n")).collect();
    let source = format!(
        "kernel void mix_up(global uint *out) {{ uint x = get_global_id(0); {body} out[get_global_id(0)] = x; }}"
    );
    let output = gpu.allocate::<u32>(64)?;

    let start = Instant::now();
    gpu.launch(&gpu.build(&source, "")?.kernel("mix_up")?, &[&output], &[64], &[])?;
    let results = gpu.read(&output)?;
    let elapsed = start.elapsed();

    let mix = |x: u32, (k, turn): (u32, u32)| x.wrapping_add(k).rotate_left(turn) ^ x >> 5;
    expect_equal(&results, |i| (0..lines).map(step).fold(i as u32, mix))?;
    Ok(elapsed)
}

/// A job whose `run` checks its own result.
fn repeated<'a>(run: impl Fn() -> Result<Duration> + 'a) -> Result<Job<'a>> {
    Job::self_timed((), move |(), repetitions| (0..repetitions).map(|_| run()).sum(), |()| Ok(()))
}

fn cold(setting: &Setting, lines: usize) -> Result<Job<'_>> {
    repeated(move || first_result(&setting.gpu, lines, SystemTime::UNIX_EPOCH.elapsed()?.as_nanos() as usize))
}

/// Each sample is a new process, which takes far longer than the time it reports; so one serves for
/// all the repetitions. No lines means start-up alone.
fn in_child(setting: &Setting, lines: usize) -> Result<Job<'_>> {
    let run = move |(): &mut (), repetitions| {
        let output =
            Command::new(env::current_exe()?).args([CHILD, &setting.driver, &lines.to_string()]).output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).trim().into());
        }
        Ok(Duration::from_nanos(String::from_utf8(output.stdout)?.trim().parse()?) * repetitions)
    };
    Job::self_timed((), run, |()| Ok(()))
}

fn child(driver: &str, lines: usize) -> Result<Duration> {
    let start = Instant::now();
    let gpu = Context::new(Platform::from_driver(driver)?.first_device()?)?;
    let start_up = start.elapsed();
    if lines == 0 { Ok(start_up) } else { first_result(&gpu, lines, 0) }
}

/// Does the child's part, if this process is one.
pub fn serve_as_child() -> Option<Result<bool>> {
    let [_, flag, driver, lines] = <[String; 4]>::try_from(env::args().collect::<Vec<_>>()).ok()?;
    let lines = lines.parse().ok().filter(|_| flag == CHILD)?;
    Some(child(&driver, lines).inspect(|time| println!("{}", time.as_nanos())).map(|_| true))
}
