//! `tuff run`: becomes the program, with the ICD loader pointed at Tuff alone.

use crate::{Result, library};
use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::path::{PathBuf, absolute};
use std::process::{Command, ExitCode};

/// The statuses that a shell gives.
const NOT_FOUND: u8 = 127;
const NOT_EXECUTABLE: u8 = 126;

#[derive(clap::Args)]
pub struct Arguments {
    /// Write every API call and the GPU's timeline to a file that Perfetto opens
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Print the time taken by each kernel, transfer and build when the program ends
    #[arg(long)]
    stats: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let program = &arguments.command[0];
    let mut command = Command::new(program);
    command.args(&arguments.command[1..]);
    command
        .env(
            "OCL_ICD_VENDORS",
            library::vendors_folder(&library::find()?)?,
        )
        .env_remove("OCL_ICD_FILENAMES");
    if let Some(file) = arguments.trace {
        // Each process adds to the file, so an earlier run's trace must go.
        std::fs::write(&file, "")
            .map_err(|error| format!("cannot write {}: {error}", file.display()))?;
        // The program may change its folder before it first calls OpenCL.
        command.env("TUFF_TRACE", absolute(file)?);
    }
    if arguments.stats {
        command.env("TUFF_STATS", "1");
    }
    let error = command.exec();
    eprintln!("tuff: cannot run {}: {error}", program.display());
    Ok(ExitCode::from(match error.kind() {
        ErrorKind::NotFound => NOT_FOUND,
        _ => NOT_EXECUTABLE,
    }))
}
