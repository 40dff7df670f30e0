//! `tuff run`: becomes the program, with the ICD loader pointed at Tuff alone.

use crate::{Result, library, os};
use clap::builder::NonEmptyStringValueParser;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::{PathBuf, absolute};
use std::process::{Command, ExitCode};
use tuff_compiler::{Options, Stage};
use tuff_core::overrides::{self, ExtensionChoices};
use tuff_core::settings;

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
    /// Report every device as a gpu, cpu or accelerator
    #[arg(long, value_name = "TYPE", value_parser = checked_by(overrides::device_type))]
    device_type: Option<String>,
    /// Report this as the device's name
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    device_name: Option<String>,
    /// Report this as the device's vendor
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new())]
    device_vendor: Option<String>,
    /// Report no newer version of OpenCL than this: 1.2, 2.0, 3.0 or 3.1
    #[arg(long, value_name = "VERSION", value_parser = checked_by(overrides::version))]
    opencl_version: Option<String>,
    /// Hide extensions, or show ones that are held back, as in -cl_khr_fp16,+cl_khr_subgroups
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    #[arg(value_parser = checked_by(ExtensionChoices::parse))]
    extensions: Option<String>,
    /// Add these options to each build, after the program's own
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true)]
    #[arg(value_parser = checked_by(build_options))]
    build_options: Option<String>,
    /// Make each short row of a work-group a sub-group, in kernels that require no size
    #[arg(long)]
    row_sub_groups: bool,
    /// Make accesses work at addresses that lack their type's alignment
    #[arg(long)]
    misaligned: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

type Parsed<T> = std::result::Result<T, String>;

/// Keeps a flag's text, which the library parses again.
fn checked_by<T>(parse: fn(&str) -> Parsed<T>) -> impl Fn(&str) -> Parsed<String> + Clone {
    move |text| parse(text).map(|_| text.to_owned())
}

fn build_options(text: &str) -> Parsed<Options> {
    Options::parse(text, Stage::Build).map_err(|error| error.to_string())
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let program = &arguments.command[0];
    let mut command = Command::new(program);
    command.args(&arguments.command[1..]);
    let driver = library::find()?;
    if os::HAS_VENDORS_FOLDER {
        command.env("OCL_ICD_VENDORS", library::vendors_folder(&driver)?);
        command.env_remove("OCL_ICD_FILENAMES");
    } else {
        command.env("OCL_ICD_FILENAMES", driver);
    }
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
    for (setting, value) in [
        (&settings::DEVICE_TYPE, arguments.device_type),
        (&settings::DEVICE_NAME, arguments.device_name),
        (&settings::DEVICE_VENDOR, arguments.device_vendor),
        (&settings::OPENCL_VERSION, arguments.opencl_version),
        (&settings::EXTENSIONS, arguments.extensions),
        (&settings::BUILD_OPTIONS, arguments.build_options),
        (
            &settings::ROW_SUB_GROUPS,
            arguments.row_sub_groups.then(|| "1".into()),
        ),
        (
            &settings::MISALIGNED,
            arguments.misaligned.then(|| "1".into()),
        ),
    ] {
        if let Some(value) = value {
            command.env(setting.name, value);
        }
    }
    Ok(os::become_program(&mut command).unwrap_or_else(|error| {
        eprintln!("tuff: cannot run {}: {error}", program.display());
        ExitCode::from(match error.kind() {
            ErrorKind::NotFound => NOT_FOUND,
            _ => NOT_EXECUTABLE,
        })
    }))
}
