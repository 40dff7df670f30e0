//! Runs math functions on every input with one driver, and has another find the worst error by its own doubles.
//!
//! That is all 2^32 floats for a function of one argument, and all halves, or pairs of them, for any but `fma`.

mod functions;

use clap::Parser;
use functions::Function;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tuff_client::sys::{CL_DEVICE_HALF_FP_CONFIG, CL_DEVICE_SINGLE_FP_CONFIG, CL_FP_DENORM};
use tuff_client::{Buffer, Context, Platform, Result};

/// The most inputs in one launch.
const RUN: u64 = 1 << 26;

#[derive(Parser)]
#[command(about = "Checks one OpenCL driver's math functions on every input")]
struct Arguments {
    /// The driver to check: a library, as an .icd file names it
    subject: String,
    /// The driver whose doubles are the reference, such as libnvidia-opencl.so.1
    reference: String,
    /// Only the calls that contain this; may be repeated
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Try only every Nth of 2^32 inputs, for a CPU. An odd N is best
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    step: u32,
    /// Functions to check at once. The time goes into moving results between the drivers
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..))]
    jobs: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Float,
    Half,
}

struct Worst {
    /// In ulps.
    error: f32,
    limit: f32,
    /// The bits of `x`. For halves, those of `y` or `n` stand above them.
    input: u32,
    /// The bits that the subject gave.
    result: u32,
}

struct Pair {
    subject: Context,
    reference: Context,
    step: u32,
}

fn open(driver: &str) -> Result<Context> {
    Context::new(Platform::from_driver(driver)?.first_device()?)
}

impl Pair {
    /// `None` if the function has no such form.
    fn check(&self, function: &Function, format: Format, room: &mut Room) -> Result<Option<Worst>> {
        let Self {
            subject, reference, ..
        } = self;
        let has_halves = subject.device().has_extension("cl_khr_fp16");
        let (limit, query, bytes) = match (format, function.float_limit) {
            (Format::Float, Some(limit)) => (limit, CL_DEVICE_SINGLE_FP_CONFIG, 4),
            (Format::Half, _) if has_halves => (function.half_limit, CL_DEVICE_HALF_FP_CONFIG, 2),
            _ => return Ok(None),
        };
        let may_flush = subject.device().info::<u64>(query)? & CL_FP_DENORM == 0;
        let definitions = format!(
            "#define CALL {}\n#define REFERENCE {}\n#define LIMIT {limit}\n\
             #define HALF {}\n#define MAY_FLUSH {}\n#define ANY_ZERO {}\n",
            function.call,
            function.reference,
            u8::from(format == Format::Half),
            u8::from(may_flush),
            u8::from(function.any_zero),
        );
        let build = |gpu: &Context, source: &str| gpu.build(&format!("{definitions}{source}"), "");
        let compute = build(subject, include_str!("subject.cl"))?.kernel("compute")?;
        let judge = build(reference, include_str!("judge.cl"))?.kernel("judge")?;

        let (inputs, step) = match (format, function.float_limit) {
            (Format::Half, Some(_)) => (1 << 16, 1),
            _ => ((1u64 << 32).div_ceil(self.step.into()), self.step),
        };
        let found = reference.buffer(&[0u64])?;
        let mut worst = Worst {
            error: 0.0,
            limit,
            input: 0,
            result: 0,
        };
        let mut passing = reference.map(&mut room.pinned)?;
        for first in (0..inputs).step_by(RUN as usize) {
            let count = RUN.min(inputs - first) as usize;
            let first = first as u32;
            let results = &mut passing[..count * bytes];
            subject.launch(&compute, &[&room.computed, &first, &step], &[count], &[])?;
            subject.read_into(&room.computed, results)?;
            reference.write(&room.judged, results)?;
            reference.launch(
                &judge,
                &[&room.judged, &first, &step, &found],
                &[count],
                &[],
            )?;
            let word = reference.read(&found)?[0];
            let error = f32::from_bits((word >> 32) as u32);
            if error > worst.error {
                let input = word as u32;
                let result = &results[(input / step - first) as usize * bytes..][..bytes];
                let result = result
                    .iter()
                    .rev()
                    .fold(0, |bits, &byte| bits << 8 | u32::from(byte));
                worst = Worst {
                    error,
                    limit,
                    input,
                    result,
                };
            }
        }
        Ok(Some(worst))
    }
}

/// For the results of one run, on their way from the subject to the reference.
struct Room {
    computed: Buffer<u8>,
    pinned: Buffer<u8>,
    judged: Buffer<u8>,
}

/// A function's place in the table, and how it did with floats and with halves.
type Row = (usize, [Option<Worst>; 2]);

/// Checks functions until none is left.
fn work(arguments: &Arguments, chosen: &[Function], next: &AtomicUsize) -> Result<Vec<Row>> {
    let pair = Pair {
        subject: open(&arguments.subject)?,
        reference: open(&arguments.reference)?,
        step: arguments.step,
    };
    let bytes = 4 * RUN as usize;
    let mut room = Room {
        computed: pair.subject.allocate(bytes)?,
        pinned: pair.reference.allocate_pinned(bytes)?,
        judged: pair.reference.allocate(bytes)?,
    };
    let mut rows = Vec::new();
    loop {
        let place = next.fetch_add(1, Relaxed);
        let Some(function) = chosen.get(place) else {
            return Ok(rows);
        };
        let float = pair.check(function, Format::Float, &mut room)?;
        let half = pair.check(function, Format::Half, &mut room)?;
        eprintln!("{}: {} {}", function.call, cell(&float), cell(&half));
        rows.push((place, [float, half]));
    }
}

fn cell(worst: &Option<Worst>) -> String {
    match worst {
        Some(Worst {
            error,
            limit,
            input,
            result,
        }) if error > limit => {
            format!("**{error:.2}** with {result:#x} for {input:#x} | {limit}")
        }
        Some(Worst { error, limit, .. }) => format!("{error:.2} | {limit}"),
        None => "|".into(),
    }
}

/// Returns whether every function is within its limit.
fn run(arguments: &Arguments) -> Result<bool> {
    for driver in [&arguments.subject, &arguments.reference] {
        let platform = Platform::from_driver(driver)?;
        println!(
            "{driver}: {} on {}",
            platform.name()?,
            platform.first_device()?.name()?
        );
    }
    let is_chosen = |function: &Function| {
        let mut texts = arguments.only.iter();
        arguments.only.is_empty() || texts.any(|text| function.call.contains(text))
    };
    let chosen: Vec<_> = functions::ALL.iter().copied().filter(is_chosen).collect();
    let next = AtomicUsize::new(0);
    let shares = std::thread::scope(|scope| {
        let start = |_| scope.spawn(|| work(arguments, &chosen, &next));
        let threads: Vec<_> = (0..arguments.jobs).map(start).collect();
        let outcomes = threads
            .into_iter()
            .map(|thread| thread.join().expect("a job panicked"));
        outcomes.collect::<Result<Vec<_>>>()
    })?;
    let mut rows: Vec<Row> = shares.into_iter().flatten().collect();
    rows.sort_by_key(|row| row.0);

    println!("\n| Call | Float | Limit | Half | Limit |\n|---|--:|--:|--:|--:|");
    for (place, [float, half]) in &rows {
        println!(
            "| `{}` | {} | {} |",
            chosen[*place].call,
            cell(float),
            cell(half)
        );
    }
    let mut all = rows.iter().flat_map(|row| &row.1).flatten();
    Ok(all.all(|worst| worst.error <= worst.limit))
}

fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("tuff-accuracy: {error}");
            ExitCode::FAILURE
        }
    }
}
