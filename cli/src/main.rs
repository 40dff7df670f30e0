//! The `tuff` command. It compiles through `tuff-compiler`, and reaches devices as any application
//! does: through the OpenCL API of `libtuff.so`.

mod cc;
mod devices;
mod doctor;
mod library;
mod os;
mod run;

use clap::Parser;
use std::process::ExitCode;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// OpenCL on any Vulkan GPU
#[derive(Parser)]
#[command(name = "tuff", version)]
enum Command {
    /// List the devices, numbered as TUFF_DEVICE counts them
    Devices,
    /// Run a program on Tuff, installed or not
    Run(run::Arguments),
    /// Compile OpenCL C or kernel SPIR-V without a GPU
    Cc(cc::Arguments),
    /// Check loaders, drivers and registration, and try each device
    Doctor(doctor::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Devices => devices::list(),
        Command::Run(arguments) => run::run(arguments),
        Command::Cc(arguments) => cc::compile(&arguments),
        Command::Doctor(arguments) => doctor::run(&arguments),
    };
    outcome.unwrap_or_else(|error| {
        let reader_left = error
            .downcast_ref::<std::io::Error>()
            .map(std::io::Error::kind);
        if reader_left != Some(std::io::ErrorKind::BrokenPipe) {
            eprintln!("tuff: {error}");
        }
        ExitCode::FAILURE
    })
}
