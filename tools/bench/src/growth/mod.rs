//! How the subject's processor time grows with its input: each piece of work at one size and at ten times that, in a
//! new process with no caches. Linear growth gives a ratio of 10 at most, and the square gives 100.

mod commands;
mod sources;

use crate::builds::{NO_CACHES, ask_child, open};
use crate::job::{Result, Setting, duration};
use commands::Backlog;
use std::collections::HashMap;
use std::time::Duration;
use tuff_client::Context;

struct Growth {
    name: &'static str,
    /// The smaller size.
    size: usize,
    run: fn(&Context, usize) -> Result<Duration>,
    /// Environment variables, beside those that turn the caches off.
    settings: &'static [(&'static str, &'static str)],
}

const fn growth(
    name: &'static str,
    size: usize,
    run: fn(&Context, usize) -> Result<Duration>,
) -> Growth {
    Growth {
        name,
        size,
        run,
        settings: &[],
    }
}

const CHAIN: Growth = growth("functions in a chain of calls", 100, sources::chain);
const PRINTING: Growth = growth("launches with an idle printf", 1000, |gpu, count| {
    commands::launches(gpu, count, true)
});
const SILENT: Growth = growth("launches with no printf", 1000, |gpu, count| {
    commands::launches(gpu, count, false)
});

const ALL: &[Growth] = &[
    growth("waiting commands, in order", 2000, |gpu, count| {
        commands::backlog(gpu, count, Backlog::InOrder)
    }),
    growth("waiting commands, out of order", 2000, |gpu, count| {
        commands::backlog(gpu, count, Backlog::OutOfOrder)
    }),
    growth("waiting commands, chained by events", 2000, |gpu, count| {
        commands::backlog(gpu, count, Backlog::Chained)
    }),
    growth("waiting commands, a queue each", 2000, |gpu, count| {
        commands::backlog(gpu, count, Backlog::Queues)
    }),
    growth(
        "buffers mapped, and writes after",
        3000,
        commands::mapped_buffers,
    ),
    PRINTING,
    SILENT,
    CHAIN,
    growth("labels in a web of gotos", 100, sources::gotos),
    growth("cases that fall through", 500, sources::fallthrough),
    growth("variables around a switch", 200, sources::variables),
    Growth {
        settings: &[("TUFF_CHECK", "bounds")],
        ..growth("loads with their bounds checked", 15, sources::loads)
    },
];

const FACTOR: usize = 10;
const SAMPLES: usize = 5;

/// What a child reports, as the first word of its task.
const TIME: &str = "time";
const PEAK: &str = "peak";

/// The child's part: nanoseconds or KiB. `None` if the task is not one of this file's.
pub fn measure(driver: &str, task: &str) -> Result<Option<u64>> {
    let [figure @ (TIME | PEAK), name, size] = task.split(':').collect::<Vec<_>>()[..] else {
        return Ok(None);
    };
    let work = ALL
        .iter()
        .find(|work| work.name == name)
        .ok_or("unknown work")?;
    let gpu = open(driver)?;
    // A first small run starts the threads and reads the built-in library, which would flatter the ratio.
    (work.run)(&gpu, 2)?;
    let time = (work.run)(&gpu, size.parse()?)?;
    Ok(Some(match figure {
        TIME => time.as_nanos() as u64,
        _ => crate::resources::status_kib("VmHWM")?,
    }))
}

impl Growth {
    fn ask(&self, setting: &Setting, figure: &str, size: usize) -> Result<u64> {
        let task = format!("{figure}:{}:{size}", self.name);
        ask_child(&setting.driver, &task, &[NO_CACHES, self.settings].concat())
    }

    /// The median seconds at the smaller and the larger size, from samples taken in turn.
    fn seconds(&self, setting: &Setting) -> Result<[f64; 2]> {
        let mut samples = [Vec::new(), Vec::new()];
        for _ in 0..SAMPLES {
            for (times, size) in samples.iter_mut().zip([self.size, FACTOR * self.size]) {
                times.push(self.ask(setting, TIME, size)?);
            }
        }
        Ok(samples.map(|mut times| {
            times.sort_unstable();
            Duration::from_nanos(times[SAMPLES / 2]).as_secs_f64()
        }))
    }
}

/// Returns whether all the work ran and was right.
pub fn report(setting: &Setting) -> Result<bool> {
    println!(
        "\n| {:<36} | {:>6} | {:>11} | {:>11} | Ratio |",
        "Growth in", "Size", "Time", "Ten times"
    );
    println!("|---|--:|--:|--:|--:|");
    let mut larger = HashMap::new();
    for work in ALL {
        print!("| {:<36} | {:>6} | ", work.name, work.size);
        match work.seconds(setting) {
            Ok([small, large]) => {
                println!(
                    "{:>11} | {:>11} | {:5.1} |",
                    duration(small),
                    duration(large),
                    large / small
                );
                larger.insert(work.name, large);
            }
            Err(error) => println!("FAILED: {error} | | |"),
        }
    }
    if let (Some(printing), Some(silent)) = (larger.get(PRINTING.name), larger.get(SILENT.name)) {
        println!(
            "\nA launch with an idle printf, over one with none: {:.2}",
            printing / silent
        );
    }
    let length = FACTOR * CHAIN.size;
    let peak = CHAIN.ask(setting, PEAK, length)?;
    println!(
        "Peak memory of a process that builds a chain of {length} functions: {} MiB",
        peak / 1024
    );
    Ok(larger.len() == ALL.len())
}
