//! `tuff devices`.

use crate::{Result, library};
use std::io::{Write, stdout};
use std::process::ExitCode;
use tuff_client::sys::*;
use tuff_client::{Device, Platform};

fn describe(device: Device) -> Result<String> {
    let kind = match device.info::<u64>(CL_DEVICE_TYPE)? & !CL_DEVICE_TYPE_DEFAULT {
        CL_DEVICE_TYPE_GPU => "GPU",
        CL_DEVICE_TYPE_CPU => "CPU",
        _ => "accelerator",
    };
    let memory = device.info::<u64>(CL_DEVICE_GLOBAL_MEM_SIZE)? >> 20;
    let features = [
        (", fp16", device.has_extension("cl_khr_fp16")),
        (", fp64", device.has_extension("cl_khr_fp64")),
        (
            ", embedded profile",
            device.text(CL_DEVICE_PROFILE)? == "EMBEDDED_PROFILE",
        ),
    ];
    let features: String = features
        .iter()
        .filter(|(_, offered)| *offered)
        .map(|(name, _)| *name)
        .collect();
    Ok(format!(
        "{}\n   {kind}, {memory} MiB{features}\n   {}",
        device.name()?,
        device.text(CL_DEVICE_VERSION)?
    ))
}

pub fn list() -> Result<ExitCode> {
    let devices = Platform::from_driver(library::find()?)?.devices()?;
    if devices.is_empty() {
        return Err("there is no device; `tuff doctor` says why".into());
    }
    for (index, device) in devices.into_iter().enumerate() {
        writeln!(stdout(), "{index}: {}", describe(device)?)?;
    }
    Ok(ExitCode::SUCCESS)
}
