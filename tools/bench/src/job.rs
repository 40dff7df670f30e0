//! What a piece of work is, and the inputs and checks that they share.

use std::fmt::Debug;
use std::time::{Duration, Instant};
use tuff_client::{Context, Device};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// One of the two drivers.
pub struct Setting {
    pub gpu: Context,
    pub driver: String,
    pub small: bool,
}

impl Setting {
    pub fn size(&self, small: usize, full: usize) -> usize {
        if self.small { small } else { full }
    }
}

pub struct Workload {
    pub name: &'static str,
    pub prepare: fn(&Setting) -> Result<Job>,
    pub runs_on: fn(Device) -> bool,
    /// What to compare with in place of the peer. It is given the subject's setting.
    pub baseline: Option<fn(&Setting) -> Result<Job>>,
}

impl Workload {
    pub const fn new(name: &'static str, prepare: fn(&Setting) -> Result<Job>) -> Self {
        Self {
            name,
            prepare,
            runs_on: |_| true,
            baseline: None,
        }
    }
}

enum Step {
    Time(u32),
    Check,
}

/// Work that is ready to run on one driver.
pub struct Job<'a> {
    step: Box<dyn FnMut(Step) -> Result<Duration> + 'a>,
    /// A sample takes long, so few are taken.
    pub slow: bool,
}

impl<'a> Job<'a> {
    /// `run` does the work this many times and says how long that took. `check` is called last.
    pub fn self_timed<S: 'a>(
        mut state: S,
        mut run: impl FnMut(&mut S, u32) -> Result<Duration> + 'a,
        check: impl Fn(&mut S) -> Result<()> + 'a,
    ) -> Result<Self> {
        let step = Box::new(move |step| match step {
            Step::Time(repetitions) => run(&mut state, repetitions),
            Step::Check => check(&mut state).map(|()| Duration::ZERO),
        });
        Ok(Self { step, slow: false })
    }

    pub fn slow(self) -> Self {
        Self { slow: true, ..self }
    }

    /// `run` enqueues the work once. The time includes waiting for the queue after the last repetition.
    pub fn new<S: 'a>(
        gpu: &'a Context,
        state: S,
        run: impl Fn(&mut S) -> tuff_client::Result<()> + 'a,
        check: impl Fn(&mut S) -> Result<()> + 'a,
    ) -> Result<Self> {
        let timed = move |state: &mut S, repetitions| {
            let start = Instant::now();
            for _ in 0..repetitions {
                run(state)?;
            }
            gpu.finish()?;
            Ok(start.elapsed())
        };
        Self::self_timed(state, timed, check)
    }

    pub fn time(&mut self, repetitions: u32) -> Result<Duration> {
        (self.step)(Step::Time(repetitions))
    }

    pub fn check(mut self) -> Result<()> {
        (self.step)(Step::Check).map(drop)
    }
}

pub fn duration(seconds: f64) -> String {
    if seconds < 1e-3 {
        format!("{:.1} µs", seconds * 1e6)
    } else {
        format!("{:.2} ms", seconds * 1e3)
    }
}

/// Counts the processor time of all this process's threads, which other programs do not disturb.
pub struct Stopwatch(Duration);

impl Stopwatch {
    pub fn start() -> Self {
        Self(Self::now())
    }

    pub fn elapsed(&self) -> Duration {
        Self::now() - self.0
    }

    fn now() -> Duration {
        let mut time = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        // SAFETY: `time` is there to be written.
        unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }
}

/// Well-mixed bits that depend only on `index`, so that a check can recompute any input.
pub fn noise(index: usize) -> u32 {
    let mixed = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as u32
}

/// In [0, 1).
pub fn real(index: usize) -> f32 {
    (noise(index) >> 8) as f32 / (1 << 24) as f32
}

pub fn generate<T>(count: usize, element: impl Fn(usize) -> T) -> Vec<T> {
    (0..count).map(element).collect()
}

/// Checks the first and last results and 500 scattered ones.
fn sample<T: Copy + Debug, E: Debug>(
    results: &[T],
    expected: impl Fn(usize) -> E,
    agree: impl Fn(T, &E) -> bool,
) -> Result<()> {
    let scattered = (0..500).map(|i| noise(i) as usize % results.len());
    for i in [0, results.len() - 1].into_iter().chain(scattered) {
        let expected = expected(i);
        if !agree(results[i], &expected) {
            return Err(format!("result {i} is {:?}, not {expected:?}", results[i]).into());
        }
    }
    Ok(())
}

pub fn expect_equal<T: Copy + Debug + PartialEq>(
    results: &[T],
    expected: impl Fn(usize) -> T,
) -> Result<()> {
    sample(results, expected, |result, expected| result == *expected)
}

/// `tolerance` is relative for results above 1, and absolute below.
pub fn expect_near<T>(results: &[T], tolerance: f64, expected: impl Fn(usize) -> f64) -> Result<()>
where
    T: Copy + Debug + Into<f64>,
{
    sample(results, expected, |result, expected| {
        (result.into() - expected).abs() <= tolerance * expected.abs().max(1.0)
    })
}
