//! Runs the same work through the OpenCL API on two drivers, checks the results, and prints the first
//! one's time over the second's. Samples alternate between the drivers, and each figure is a median.

mod builds;
mod clblast;
mod floor;
mod growth;
mod host;
mod job;
mod kernels;
#[path = "../../../examples/matrices/product.rs"]
mod matrices;
mod overlap;
mod resources;
mod sources;
mod submissions;

use clap::Parser;
use job::{Job, Result, Setting, Workload, duration};
use std::process::ExitCode;
use std::time::Duration;
use tuff_client::{Context, Platform};

#[derive(Parser)]
#[command(about = "Times the same OpenCL work on two drivers")]
struct Arguments {
    /// The driver to measure: a library, as an .icd file names it
    subject: String,
    /// The driver to compare with, such as libnvidia-opencl.so.1 or libpocl.so.2
    peer: String,
    /// Small problems and few samples, for a CPU
    #[arg(long)]
    small: bool,
    /// Only the work whose name contains this, or `growth`, `resources` or `submissions`; may be repeated
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Not the work whose name contains this; may be repeated
    #[arg(long, value_name = "TEXT")]
    skip: Vec<String>,
    /// Run the subject alone under this TUFF_PROFILE, and only kernels. The peer can be a copy of its file
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
}

fn open(driver: &str) -> Result<Context> {
    let platform = Platform::from_driver(driver)?;
    let device = platform.first_device()?;
    println!("{driver}: {} on {}", platform.name()?, device.name()?);
    Ok(Context::new(device)?)
}

/// One driver's job, and the times of its samples.
struct Side<'a> {
    job: Job<'a>,
    /// In one sample.
    repetitions: u32,
    times: Vec<Duration>,
}

impl<'a> Side<'a> {
    const MOST_REPETITIONS: f64 = 2000.0;

    /// Finds how many repetitions fill a sample.
    fn new(mut job: Job<'a>, sample_seconds: f64) -> Result<Self> {
        // The first run pays for compilation and first touches.
        let mut once = job.time(1)?;
        if !job.slow {
            once = job.time(1)?;
        }
        let repetitions =
            (sample_seconds / once.as_secs_f64()).clamp(1.0, Self::MOST_REPETITIONS) as u32;
        Ok(Self {
            job,
            repetitions,
            times: Vec::new(),
        })
    }

    fn sample(&mut self) -> Result<()> {
        self.times
            .push(self.job.time(self.repetitions)? / self.repetitions);
        Ok(())
    }

    /// Checks the results, and gives the seconds of one repetition.
    fn median(mut self) -> Result<f64> {
        self.job.check()?;
        self.times.sort();
        Ok(self.times[self.times.len() / 2].as_secs_f64())
    }
}

/// The median seconds of one repetition on each driver.
fn measure(workload: &Workload, [subject, peer]: &[Setting; 2]) -> Result<[f64; 2]> {
    let sample_seconds = if subject.small { 0.02 } else { 0.03 };
    let blame_subject = |error| format!("{}: {error}", subject.driver);
    let blame_peer = |error| format!("{}: {error}", peer.driver);
    let start = |job| Side::new(job, sample_seconds);
    let mut first = (workload.prepare)(subject)
        .and_then(start)
        .map_err(blame_subject)?;
    let compared = match workload.baseline {
        Some(baseline) => baseline(subject),
        None => (workload.prepare)(peer),
    };
    let mut second = compared.and_then(start).map_err(blame_peer)?;
    let samples = if subject.small {
        3
    } else if first.job.slow || second.job.slow {
        5
    } else {
        9
    };
    for _ in 0..samples {
        first.sample().map_err(blame_subject)?;
        second.sample().map_err(blame_peer)?;
    }
    Ok([
        first.median().map_err(blame_subject)?,
        second.median().map_err(blame_peer)?,
    ])
}

/// Prints a row for each piece of work. Gives the ratios, with `None` for work that failed.
fn compare_group<'a>(
    group: impl Iterator<Item = &'a Workload>,
    settings: &[Setting; 2],
) -> Vec<Option<f64>> {
    let mut ratios = Vec::new();
    for workload in group {
        print!("| {:<36} | ", workload.name);
        let lacks_it = |setting: &&Setting| !(workload.runs_on)(setting.gpu.device());
        if let Some(lacking) = settings.iter().find(lacks_it) {
            println!("not offered by {} | | |", lacking.driver);
            continue;
        }
        match measure(workload, settings) {
            Ok([subject, peer]) => {
                let ratio = subject / peer;
                println!(
                    "{:>11} | {:>11} | {ratio:5.2} |",
                    duration(subject),
                    duration(peer)
                );
                ratios.push(Some(ratio));
            }
            Err(error) => {
                println!("FAILED: {error} | | |");
                ratios.push(None);
            }
        }
    }
    ratios
}

fn print_mean(ratios: &[Option<f64>]) {
    let logarithms: Vec<f64> = ratios.iter().flatten().map(|ratio| ratio.ln()).collect();
    if logarithms.len() > 1 {
        let mean = (logarithms.iter().sum::<f64>() / logarithms.len() as f64).exp();
        let name = format!("**geometric mean of {} kernels**", logarithms.len());
        println!("| {name:<36} | {:11} | {:11} | {mean:5.2} |", "", "");
    }
}

/// Returns whether all the work ran and was right.
fn compare(arguments: &Arguments) -> Result<bool> {
    let setting = |driver: &String| -> Result<Setting> {
        Ok(Setting {
            gpu: open(driver)?,
            driver: driver.clone(),
            small: arguments.small,
        })
    };
    if let Some(name) = &arguments.profile {
        // SAFETY: no device is open yet, so no other thread is at work. Tuff reads the setting once, as it
        // first lists devices.
        unsafe {
            std::env::set_var("TUFF_PROFILE", name);
            Platform::from_driver(&arguments.subject)?.devices()?;
            std::env::remove_var("TUFF_PROFILE");
        }
    }
    let settings = [setting(&arguments.subject)?, setting(&arguments.peer)?];
    let chosen = |name: &str| {
        let named = |texts: &[String]| texts.iter().any(|text| name.contains(text));
        (arguments.only.is_empty() || named(&arguments.only)) && !named(&arguments.skip)
    };

    println!(
        "\n| {:<36} | {:>11} | {:>11} | Ratio |\n|---|--:|--:|--:|",
        "Work", "Subject", "Peer"
    );
    let run = |group: &[Workload]| {
        compare_group(
            group.iter().filter(|workload| chosen(workload.name)),
            &settings,
        )
    };
    let ratios = run(kernels::ALL);
    print_mean(&ratios);
    let mut all_right = !ratios.contains(&None);
    if arguments.profile.is_some() {
        return Ok(all_right);
    }
    for group in [
        kernels::COLLECTIVES,
        clblast::ALL,
        host::ALL,
        overlap::ALL,
        builds::ALL,
        sources::ALL,
    ] {
        all_right &= !run(group).contains(&None);
    }
    if chosen("growth") {
        all_right &= growth::report(&settings[0])?;
    }
    if chosen("resources") {
        resources::report(&settings[0])?;
    }
    // Only on request: the runs with no limit can freeze a desktop.
    if arguments.only.iter().any(|text| text == "submissions") {
        submissions::report(&settings[0])?;
    }
    Ok(all_right)
}

fn main() -> ExitCode {
    match builds::serve_as_child().unwrap_or_else(|| compare(&Arguments::parse())) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("tuff-bench: {error}");
            ExitCode::FAILURE
        }
    }
}
