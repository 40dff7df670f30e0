//! Runs the same work through the OpenCL API on two drivers, checks the results, and prints the first
//! one's time over the second's. Samples alternate between the drivers, and each figure is a median.

mod builds;
mod clblast;
mod floor;
mod growth;
mod host;
mod job;
mod kernels;
mod resources;
mod sources;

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
    /// Only the work whose name contains this, or `growth` or `resources`; may be repeated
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

/// The median seconds of one repetition on each driver.
fn measure(workload: &Workload, settings: &[Setting; 2]) -> Result<[f64; 2]> {
    let (mut samples, sample_time) = if settings[0].small {
        (3, 0.02)
    } else {
        (9, 0.03)
    };
    let blame = |side: usize| move |error| format!("{}: {error}", settings[side].driver);
    let mut sides: Vec<(Job, u32, Vec<Duration>)> = Vec::new();
    for (side, setting) in settings.iter().enumerate() {
        let job = match workload.baseline {
            Some(baseline) if side == 1 => baseline(&settings[0]),
            _ => (workload.prepare)(setting),
        };
        let mut job = job.map_err(blame(side))?;
        // The first run pays for compilation and first touches.
        let mut once = job.time(1).map_err(blame(side))?;
        match job.slow {
            true => samples = samples.min(5),
            false => once = job.time(1).map_err(blame(side))?,
        }
        let repetitions = (sample_time / once.as_secs_f64()).clamp(1.0, 2000.0) as u32;
        sides.push((job, repetitions, Vec::new()));
    }
    for _ in 0..samples {
        for (side, (job, repetitions, times)) in sides.iter_mut().enumerate() {
            times.push(job.time(*repetitions).map_err(blame(side))? / *repetitions);
        }
    }
    let mut medians = [0.0; 2];
    for (side, (job, _, mut times)) in sides.into_iter().enumerate() {
        job.check().map_err(blame(side))?;
        times.sort();
        medians[side] = times[samples / 2].as_secs_f64();
    }
    Ok(medians)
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
    let mut all_right = true;
    println!(
        "\n| {:<36} | {:>11} | {:>11} | Ratio |\n|---|--:|--:|--:|",
        "Work", "Subject", "Peer"
    );
    for (index, group) in [
        kernels::ALL,
        kernels::COLLECTIVES,
        clblast::ALL,
        host::ALL,
        builds::ALL,
        sources::ALL,
    ]
    .into_iter()
    .enumerate()
    {
        let mut ratios = Vec::new();
        for workload in group.iter().filter(|workload| chosen(workload.name)) {
            print!("| {:<36} | ", workload.name);
            if let Some(lacking) = settings
                .iter()
                .find(|setting| !(workload.runs_on)(setting.gpu.device()))
            {
                println!("not offered by {} | | |", lacking.driver);
                continue;
            }
            match measure(workload, &settings) {
                Ok([subject, peer]) => {
                    println!(
                        "{:>11} | {:>11} | {:5.2} |",
                        duration(subject),
                        duration(peer),
                        subject / peer
                    );
                    ratios.push(subject / peer);
                }
                Err(error) => {
                    println!("FAILED: {error} | | |");
                    all_right = false;
                }
            }
        }
        if index == 0 && ratios.len() > 1 {
            let mean =
                (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
            let name = format!("**geometric mean of {} kernels**", ratios.len());
            println!("| {name:<36} | {:11} | {:11} | {mean:5.2} |", "", "");
        }
        if arguments.profile.is_some() {
            return Ok(all_right);
        }
    }
    if chosen("growth") {
        all_right &= growth::report(&settings[0])?;
    }
    if chosen("resources") {
        resources::report(&settings[0])?;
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
