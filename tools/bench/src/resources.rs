//! What a driver costs in memory and in idle processor time, as Linux counts them. Each figure comes from
//! a new process.

use crate::builds::{ask_child, open};
use crate::job::{Result, Setting};
use std::time::Duration;

/// A figure of this process's memory, such as `VmRSS`.
pub fn status_kib(name: &str) -> Result<u64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find(|line| line.starts_with(name));
    let figure = line.and_then(|line| line.split_whitespace().nth(1));
    Ok(figure.ok_or_else(|| format!("no {name}"))?.parse()?)
}

fn resident_kib() -> Result<u64> {
    status_kib("VmRSS")
}

/// In user and system mode, in hundredths of a second.
fn processor_ticks() -> Result<u64> {
    let stat = std::fs::read_to_string("/proc/self/stat")?;
    let fields = stat
        .rsplit(')')
        .next()
        .unwrap_or_default()
        .split_whitespace();
    // After the name, `utime` and `stime` are the twelfth and thirteenth.
    fields
        .skip(11)
        .take(2)
        .map(|ticks| Ok(ticks.parse::<u64>()?))
        .sum()
}

/// The child's part. `None` if the task is not one of this file's.
pub fn measure(driver: &str, task: &str) -> Result<Option<u64>> {
    if task == "vulkan" {
        return crate::floor::open(driver)
            .and_then(|_| resident_kib())
            .map(Some);
    } else if !["resident", "idle", "growth"].contains(&task) {
        return Ok(None);
    }
    let gpu = open(driver)?;
    if task == "resident" {
        return resident_kib().map(Some);
    }
    let kernel = gpu
        .build("kernel void count(global uint *counts) { ++*counts; }", "")?
        .kernel("count")?;
    let counts = gpu.buffer(&[0u32])?;
    kernel.set_args(&[&counts])?;
    let launch = |times: u32| {
        (0..times)
            .try_for_each(|_| gpu.enqueue(&kernel, &[1], &[]))
            .and_then(|()| gpu.finish())
    };
    launch(10_000)?;
    if task == "idle" {
        let before = processor_ticks()?;
        std::thread::sleep(Duration::from_secs(1));
        return Ok(Some(processor_ticks()? - before));
    }
    let before = resident_kib()?;
    launch(1_000_000)?;
    Ok(Some(resident_kib()?.saturating_sub(before)))
}

pub fn report(setting: &Setting) -> Result<()> {
    let ask = |task| ask_child(&setting.driver, task, &[]);
    let own = ask("resident")?;
    let vulkan = ask_child(&setting.gpu.device().name()?, "vulkan", &[])?;
    let mib = |kib: u64| kib as f64 / 1024.0;
    println!(
        "\nResident with a context and queue: {:.1} MiB; Vulkan alone: {:.1} MiB",
        mib(own),
        mib(vulkan)
    );
    println!("Processor time in an idle second: {} ms", 10 * ask("idle")?);
    println!(
        "Growth over a million launches: {:.1} MiB",
        mib(ask("growth")?)
    );
    Ok(())
}
