//! All that differs between operating systems.

use std::io;
use std::process::{Command, ExitCode};

pub const VULKAN_LOADER: &str = if cfg!(windows) {
    "vulkan-1.dll"
} else if cfg!(target_vendor = "apple") {
    "libvulkan.1.dylib"
} else {
    "libvulkan.so.1"
};

/// Where the ICD loader finds drivers, unless `OCL_ICD_VENDORS` says otherwise.
pub const VENDORS: &str = if cfg!(windows) {
    r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors"
} else {
    "/etc/OpenCL/vendors"
};

/// Whether the ICD loader reads `OCL_ICD_VENDORS`. Otherwise `OCL_ICD_FILENAMES` puts a driver before the others.
pub const HAS_VENDORS_FOLDER: bool = cfg!(unix);

/// Runs a program in this one's place.
#[cfg(unix)]
pub fn become_program(command: &mut Command) -> io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

/// Runs a program, and ends as it does.
#[cfg(windows)]
pub fn become_program(command: &mut Command) -> io::Result<ExitCode> {
    // An `ExitCode` has only eight bits.
    std::process::exit(command.status()?.code().unwrap_or(1))
}
