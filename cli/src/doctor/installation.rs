//! Follows the path from an application to a kernel's result, and says what to do
//! where it breaks. Driver faults are found by trying them, not from version numbers.

use super::programs;
use crate::{Result, library, os};
use std::fmt::Display;
use std::path::Path;
use std::{env, fs};
use tuff_client::{Context, Device, Platform};

#[derive(Default)]
struct Report {
    failed: bool,
}

impl Report {
    fn good(&self, finding: impl Display) {
        println!("ok       {finding}");
    }

    fn warn(&self, finding: impl Display, advice: impl Display) {
        println!("warning  {finding}\n         {advice}");
    }

    fn fail(&mut self, finding: impl Display, advice: impl Display) {
        println!("problem  {finding}\n         {advice}");
        self.failed = true;
    }
}

fn check_vulkan_loader(report: &mut Report) {
    // SAFETY: the loader's initialisers ask nothing of the program that loads it.
    match unsafe { libloading::Library::new(os::VULKAN_LOADER) } {
        Ok(_) => report.good("the Vulkan loader is installed"),
        Err(error) => report.fail(
            format!("no Vulkan loader: {error}"),
            "Install it (Debian, Ubuntu: libvulkan1).",
        ),
    }
}

/// `.icd` files that name a library by a path where there is none.
fn check_vendor_files(report: &Report, folder: &Path) {
    let files = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    for file in files.filter(|file| file.extension().is_some_and(|extension| extension == "icd")) {
        let text = fs::read_to_string(&file).unwrap_or_default();
        if text.starts_with('/') && !Path::new(text.trim()).exists() {
            let finding = format!(
                "{} names {}, which does not exist",
                file.display(),
                text.trim()
            );
            report.warn(finding, "Install that driver again, or remove the file.");
        }
    }
}

fn check_registration(report: &mut Report) {
    let platforms = match Platform::installed() {
        Ok(platforms) => platforms,
        Err(error) => {
            let advice = "Applications need one (Debian, Ubuntu: ocl-icd-libopencl1).";
            return report.fail(format!("no OpenCL loader: {error}"), advice);
        }
    };
    report.good("the OpenCL loader is installed");
    let folder = env::var_os("OCL_ICD_VENDORS").unwrap_or(os::VENDORS.into());
    check_vendor_files(report, folder.as_ref());
    let names: Vec<String> = platforms
        .iter()
        .flat_map(|platform| platform.name())
        .collect();
    match names.iter().position(|name| name == "Tuff") {
        Some(0) => report.good("Tuff is registered with it"),
        Some(index) => report.warn(
            format!(
                "Tuff is registered as platform {index}, after {}",
                names[..index].join(", ")
            ),
            "Start programs that only use platform 0 with `tuff run -- PROGRAM`.",
        ),
        None => report.warn(
            format!("Tuff is not registered in {}", folder.display()),
            "Start programs with `tuff run -- PROGRAM`, or install Tuff.",
        ),
    }
}

fn try_device(report: &Report, device: Device) -> Result<()> {
    let gpu = Context::new(device)?;
    let name = device.name()?;
    let program = gpu.build(include_str!("installation.cl"), "")?;
    let words = gpu.allocate::<u32>(1024)?;
    gpu.launch(
        &program.kernel("squares")?,
        &[&words],
        &[words.count()],
        &[],
    )?;
    if !(0..)
        .zip(gpu.read(&words)?)
        .all(|(i, square)| square == i * i)
    {
        return Err("a kernel gave wrong results".into());
    }
    report.good(format!("{name} runs kernels"));

    let rounds = 100_000u32;
    let expected = (0..rounds).fold(1u32, |x, i| x.wrapping_mul(3).wrapping_add(i));
    let looped = gpu
        .launch(&program.kernel("long_loop")?, &[&words, &rounds], &[1], &[])
        .and_then(|()| gpu.read(&words));
    if !looped.is_ok_and(|words| words[0] == expected) {
        report.warn(
            format!("{name} cannot finish a loop of {rounds} iterations"),
            "lavapipe before Mesa 25 ends loops after 65,535 iterations. Use a newer Mesa.",
        );
    }

    if device.has_extension("cl_khr_fp64") {
        let gpu = Context::new(device)?;
        let number = gpu.buffer(&[f64::MIN_POSITIVE])?;
        gpu.launch(
            &gpu.build(include_str!("installation.cl"), "")?
                .kernel("halve")?,
            &[&number],
            &[1],
            &[],
        )?;
        if gpu.read(&number)?[0] == 0.0 {
            report.warn(
                format!("{name} flushes double denormals to zero, which OpenCL forbids"),
                "Use another device for work with doubles below 2.2e-308. TUFF_FP64=0 hides doubles.",
            );
        }
    }
    Ok(())
}

fn list_settings(device: Device) -> Result<()> {
    let lines = programs::settings_for(device)?;
    if !lines.is_empty() {
        println!(
            "note     these programs need settings to use {}",
            device.name()?
        );
    }
    for (program, settings) in lines {
        println!("         {program}: {settings}");
    }
    Ok(())
}

fn check_devices(report: &mut Report) -> Result<()> {
    let library = library::find()?;
    let devices = Platform::from_driver(&library)?.devices()?;
    report.good(format!("{} loads", library.display()));
    if devices.is_empty() {
        let mut advice = String::from(
            "Install your GPU's Vulkan driver (Debian, Ubuntu: mesa-vulkan-drivers, which also runs on a CPU). \
             TUFF_LOG=1 says why a device is left out.",
        );
        for name in [
            "TUFF_DEVICE",
            "TUFF_PROFILE",
            "VK_DRIVER_FILES",
            "VK_ICD_FILENAMES",
        ] {
            if let Some(value) = env::var_os(name) {
                advice += &format!(
                    "\n         {name}={} narrows the choice; try without it.",
                    value.display()
                );
            }
        }
        report.fail("there is no usable Vulkan device", advice);
    }
    for device in devices {
        if let Err(error) = try_device(report, device) {
            report.fail(
                format!("{}: {error}", device.name()?),
                "Update the Vulkan driver. TUFF_LOG=1 says more.",
            );
        }
        list_settings(device)?;
    }
    Ok(())
}

/// Whether there is no problem.
pub fn examine() -> bool {
    let mut report = Report::default();
    check_vulkan_loader(&mut report);
    check_registration(&mut report);
    if let Err(error) = check_devices(&mut report) {
        report.fail(error, "Build or install Tuff again.");
    }
    !report.failed
}
