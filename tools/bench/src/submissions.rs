//! The longest submission that long work makes, and what keeping them short costs. Each figure comes from a new
//! process, which has never seen the kernel.

use crate::builds::{ask_child, open};
use crate::job::{Result, Setting, duration, expect_equal};
use std::time::Instant;

const SOURCE: &str = "
kernel void churn(global uint *out, uint rounds) {
    uint x = get_global_id(0);
    for (uint i = 0; i < rounds; i++) x = x * x + i;
    out[get_global_id(0)] = x;
}";

/// Each with its number of launches, and the seconds of one.
const CASES: [(&str, u32, f64); 2] = [
    ("300 kernels of 20 ms", 300, 0.02),
    ("one launch of 5 s", 1, 5.0),
];

/// The child's part: `churn ITEMS ROUNDS LAUNCHES` gives the nanoseconds. `None` if the task is not this file's.
pub fn measure(driver: &str, task: &str) -> Result<Option<u64>> {
    let ["churn", items, rounds, launches] = task.split(' ').collect::<Vec<_>>()[..] else {
        return Ok(None);
    };
    let items: usize = items.parse()?;
    let rounds: u32 = rounds.parse()?;
    let gpu = open(driver)?;
    let kernel = gpu.build(SOURCE, "")?.kernel("churn")?;
    let out = gpu.allocate::<u32>(items)?;
    // This compiles it, and is as misleading as an application's own warm-up.
    gpu.launch(&kernel, &[&out, &1u32], &[items], &[256])?;
    gpu.finish()?;
    let start = Instant::now();
    for _ in 0..launches.parse::<u32>()? {
        gpu.launch(&kernel, &[&out, &rounds], &[items], &[256])?;
    }
    gpu.finish()?;
    let elapsed = start.elapsed();
    let step = |x: u32, i| x.wrapping_mul(x).wrapping_add(i);
    let results: Vec<u32> = gpu.read(&out)?.into_iter().step_by(items / 4).collect();
    let expected: Vec<u32> = (0..4)
        .map(|i| (0..rounds).fold((i * items / 4) as u32, step))
        .collect();
    expect_equal(&results, |i| expected[i])?;
    Ok(Some(elapsed.as_nanos() as u64))
}

/// The seconds of each submission in a trace, which has one event on each line.
fn submissions(trace: &str) -> Vec<f64> {
    let micros = |line: &str| {
        line.split_once(r#""dur":"#)?
            .1
            .split(',')
            .next()?
            .parse::<f64>()
            .ok()
    };
    let lines = trace
        .lines()
        .filter(|line| line.contains(r#""cat":"batch""#));
    lines
        .filter_map(micros)
        .map(|micros| micros / 1e6)
        .collect()
}

pub fn report(setting: &Setting) -> Result<()> {
    let items = setting.size(1 << 18, 1 << 25);
    // Small runs are shorter all round. They set the limit too, as a CPU has none.
    let (scale, limit) = if setting.small {
        (0.1, "10")
    } else {
        (1.0, "")
    };
    let run = |rounds: u32, launches: u32, variables: &[(&str, &str)]| -> Result<f64> {
        let task = format!("churn {items} {rounds} {launches}");
        Ok(ask_child(&setting.driver, &task, variables)? as f64 / 1e9)
    };
    let unlimited = [("TUFF_SUBMISSION_MS", "0")];
    let trial_rounds = setting.size(100, 10_000) as u32;
    let round_seconds = run(trial_rounds, 10, &unlimited)? / f64::from(10 * trial_rounds);
    let path = std::env::temp_dir().join(format!("tuff-bench-{}.json", std::process::id()));
    let path = path.display().to_string();

    println!(
        "\n| Work | Submissions | Longest | Time | With no limit | Ratio |\n|---|--:|--:|--:|--:|--:|"
    );
    for (name, launches, seconds) in CASES {
        let rounds = (scale * seconds / round_seconds).ceil() as u32;
        // The trace's own cost counts against the limit.
        let limited = [("TUFF_SUBMISSION_MS", limit), ("TUFF_TRACE", &path)];
        let time = run(rounds, launches, &limited)?;
        let Ok(trace) = std::fs::read_to_string(&path) else {
            println!("| {name} | not told by {} | | | | |", setting.driver);
            continue;
        };
        std::fs::remove_file(&path)?;
        let times = submissions(&trace);
        let baseline = run(rounds, launches, &unlimited)?;
        println!(
            "| {name} | {} | {} | {} | {} | {:.3} |",
            times.len(),
            duration(times.iter().copied().fold(0.0, f64::max)),
            duration(time),
            duration(baseline),
            time / baseline
        );
    }
    Ok(())
}
