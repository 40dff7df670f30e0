//! `tuff doctor`: checks the installation, and with `--full` the results that a device computes.

mod full;
mod installation;
mod known;
mod programs;
mod report;
mod trial;
mod worker;

use crate::Result;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// Check the first device's results with known-answer and generated kernels, and write a report
    #[arg(long)]
    full: bool,
    /// How long to go on generating kernels. With 0, one of each kind runs
    #[arg(long, requires = "full", default_value_t = 180)]
    seconds: u32,
    /// How long one kernel may take to compile and run before it counts as a hang
    #[arg(long, requires = "full", value_name = "SECONDS", default_value_t = 120)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Where the report goes
    #[arg(long, requires = "full", value_name = "FILE")]
    #[arg(default_value = "tuff-report.md")]
    report: PathBuf,
    /// Be the process in which `--full` runs kernels
    #[arg(long, hide = true, exclusive = true)]
    worker: bool,
}

pub fn run(arguments: &Arguments) -> Result<ExitCode> {
    let is_well = if arguments.worker {
        worker::serve()?;
        true
    } else if arguments.full {
        full::examine(arguments)?
    } else {
        installation::examine()
    };
    Ok(if is_well {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
