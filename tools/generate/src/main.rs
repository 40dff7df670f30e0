//! `tuff-generate`: checks many generated kernels, and prints each that fails in its shortest form.

use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tuff_client::{Context, Device, Platform};
use tuff_generate::{
    Case, EXPRESSIONS_IN_A_KERNEL, Family, Setting, check_device, check_passes, features_of, shrink,
};

/// Checks generated kernels against the IR's interpreter: after every pass, or on a device
#[derive(Parser)]
struct Arguments {
    /// The kinds of kernel
    #[arg(required = true)]
    families: Vec<Family>,
    /// Run on the first device of this OpenCL driver, such as target/release/libtuff.so
    #[arg(long, value_name = "LIBRARY")]
    device: Option<PathBuf>,
    /// The kernels of each kind
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Threads
    #[arg(long, default_value_t = 1)]
    jobs: usize,
    /// The failures of each kind to shorten and print. The others are only named
    #[arg(long, default_value_t = 3)]
    shrink: u64,
}

/// What the threads share while they work through one family.
struct Progress {
    next: AtomicU64,
    failures: AtomicU64,
}

fn main() -> Result<ExitCode, tuff_client::Error> {
    let arguments = Arguments::parse();
    let mut device = None;
    if let Some(library) = &arguments.device {
        let platform = Platform::from_driver(library)?;
        let first = platform.first_device()?;
        println!("{}: {}", platform.name()?, first.name()?);
        device = Some(first);
    }
    let mut all_agree = true;
    for &family in &arguments.families {
        if device.is_some() && !family.runs_on_devices() {
            println!("{family:?}: only for the interpreter");
            continue;
        }
        let progress = Progress {
            next: AtomicU64::new(0),
            failures: AtomicU64::new(0),
        };
        std::thread::scope(|scope| {
            for _ in 0..arguments.jobs {
                scope.spawn(|| work(&arguments, family, device, &progress));
            }
        });
        let kernels = arguments.count;
        let failures = progress.failures.into_inner();
        println!("{family:?}: {failures} of {kernels} kernels disagree");
        if family == Family::Expressions {
            println!(
                "  they hold {} expressions",
                kernels * EXPRESSIONS_IN_A_KERNEL as u64
            );
        }
        all_agree &= failures == 0;
    }
    Ok(if all_agree {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

fn work(arguments: &Arguments, family: Family, device: Option<Device>, progress: &Progress) {
    let context = device.map(|device| Context::new(device).expect("a context"));
    let settings = Setting::all();
    loop {
        let index = progress.next.fetch_add(1, Relaxed);
        if index >= arguments.count {
            return;
        }
        let seed = arguments.seed + index;
        let setting = &settings[seed as usize % settings.len()];
        let check = |case: &Case| match &context {
            Some(context) => check_device(case, context),
            None => check_passes(case, setting),
        };
        let case = family.generate(seed, device.map_or(setting.features(), features_of));
        let Err(problem) = check(&case) else { continue };
        let place = if device.is_some() {
            "the device"
        } else {
            setting.name
        };
        println!("{family:?} {seed}, for {place}: {problem}");
        if progress.failures.fetch_add(1, Relaxed) < arguments.shrink {
            let short = shrink(&case, check);
            let problem = check(&short).err().unwrap_or_default();
            println!(
                "// {family:?} {seed}, shortened: {problem}\n{}",
                short.source
            );
        }
    }
}
