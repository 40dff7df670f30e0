//! `tuff doctor --full`: runs kernels on the first device until the time is up, then reduces those that failed.

use super::report::{Count, Report};
use super::trial::{Judge, Problem, Trial};
use super::worker::{Description, Worker};
use super::{Arguments, known};
use crate::Result;
use clap::ValueEnum;
use std::fs::File;
use std::io::{self, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{thread, vec};
use tuff_generate::{Family, Features};

/// Most of the time goes to compiling, on the host. More processes would take much of the GPU's memory.
const MAX_WORKERS: usize = 4;
/// No kernel is begun after this many have failed. More would most likely show the same faults.
const MAX_FAILURES: usize = 5;

/// The kernels in their order, which is the same in every run: the known answers, then rounds of one for each family.
struct Schedule {
    known: vec::IntoIter<Trial>,
    families: Vec<Family>,
    features: Features,
    generated: usize,
    deadline: Instant,
    counts: Vec<Count>,
    failed: Vec<(Trial, Problem)>,
}

impl Schedule {
    fn new(device: &Description, time: Duration) -> Self {
        let fits = |family: &Family| {
            family.runs_on_devices() && (device.is_cpu || *family != Family::Misaligned)
        };
        let families = Family::value_variants()
            .iter()
            .copied()
            .filter(fits)
            .collect();
        Self {
            known: known::trials().into_iter(),
            families,
            features: Features {
                half: device.half,
                double: device.double,
            },
            generated: 0,
            deadline: Instant::now() + time,
            counts: Vec::new(),
            failed: Vec::new(),
        }
    }

    fn next(&mut self) -> Option<Trial> {
        let seed = self.generated / self.families.len();
        if self.failed.len() >= MAX_FAILURES || seed > 0 && Instant::now() >= self.deadline {
            return None;
        }
        self.known.next().or_else(|| {
            let family = self.families[self.generated % self.families.len()];
            self.generated += 1;
            let kind = format!("{family:?}").to_lowercase();
            Some(Trial {
                name: format!("{kind}, seed {seed}"),
                kind,
                case: family.generate(seed as u64, self.features),
                judge: Judge::Interpreter,
            })
        })
    }

    fn record(&mut self, trial: Trial, outcome: std::result::Result<(), Problem>) {
        let known = self.counts.iter().position(|its| its.kind == trial.kind);
        let index = known.unwrap_or_else(|| {
            self.counts.push(Count::new(&trial.kind));
            self.counts.len() - 1
        });
        self.counts[index].kernels += 1;
        if let Err(problem) = outcome {
            println!("problem  {}: {problem}", trial.name);
            self.counts[index].failures += 1;
            self.failed.push((trial, problem));
        }
    }
}

fn work(schedule: &Mutex<Schedule>, worker: &mut Worker) {
    let lock = || schedule.lock().expect("no thread has panicked");
    // The lock is let go before the kernel runs.
    let next = || lock().next();
    while let Some(trial) = next() {
        let outcome = trial.run(worker);
        lock().record(trial, outcome);
    }
}

/// Whether every kernel was right.
pub fn examine(arguments: &Arguments) -> Result<bool> {
    let path = &arguments.report;
    let unwritable = |error: io::Error| format!("cannot write {}: {error}", path.display());
    // Before minutes are spent on it.
    let mut file = File::create(path).map_err(unwritable)?;
    let report = run_kernels(arguments)?;
    file.write_all(report.to_string().as_bytes())
        .map_err(unwritable)?;
    if report.is_clean() {
        let kernels: usize = report.counts.iter().map(|count| count.kernels).sum();
        println!("ok       all {kernels} kernels were right");
        println!("         The report is {}.", path.display());
    } else {
        println!("         Please attach {} to a bug report.", path.display());
    }
    Ok(report.is_clean())
}

fn run_kernels(arguments: &Arguments) -> Result<Report> {
    let cache = tempfile::Builder::new().prefix("tuff-doctor").tempdir()?;
    let timeout = Duration::from_secs(arguments.timeout.into());
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let workers = (0..cores.min(MAX_WORKERS)).map(|_| Worker::new(cache.path(), timeout));
    let mut workers = workers.collect::<io::Result<Vec<_>>>()?;
    let device = match workers[0].start() {
        Ok(device) => device,
        Err(mishap) => {
            let problem = Problem::of(mishap, &mut workers[0]);
            println!("problem  no device can be opened: {problem}");
            return Ok(Report::without_device(problem));
        }
    };
    println!("ok       {} opens", device.name);
    for fact in device.facts.lines() {
        println!("         {fact}");
    }
    println!("         Running kernels for {} s.", arguments.seconds);

    let time = Duration::from_secs(arguments.seconds.into());
    let schedule = Mutex::new(Schedule::new(&device, time));
    thread::scope(|scope| {
        for worker in &mut workers {
            scope.spawn(|| work(&schedule, worker));
        }
    });
    let schedule = schedule.into_inner().expect("no thread has panicked");

    // One at a time, since a kernel that resets the GPU fails those that run beside it.
    workers.truncate(1);
    let reduce = |(trial, problem): (Trial, Problem)| {
        println!("         Reducing {}.", trial.name);
        trial.reduce(problem, &mut workers[0])
    };
    Ok(Report {
        failures: schedule.failed.into_iter().map(reduce).collect(),
        counts: schedule.counts,
        device: Ok(device),
    })
}
