//! The compile service: the threads that all compiling runs on.
//!
//! Callers may have as little as 128 KiB of stack, and a panic must not reach them. Jobs that a caller waits
//! for have their own threads, so none stands in line behind work in the background. Jobs that no one may
//! ever need take only the cores that the others leave.

use crate::Error;
use crate::threads::ThreadPool;
use parking_lot::Mutex;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;

/// Room for the deepest nesting that the parsers allow, in an unoptimised build. Pages that are
/// never touched cost nothing.
const STACK_BYTES: usize = 64 << 20;
/// Even on one core, a short build should not wait for the end of a long one.
const MIN_FOREGROUND_THREADS: usize = 4;
const MAX_BACKGROUND_THREADS: usize = 8;
/// How often an optional job looks for a free core.
const IDLE_POLL: Duration = Duration::from_millis(2);

static FOREGROUND: LazyLock<ThreadPool> = LazyLock::new(|| {
    ThreadPool::new("tuff-compiler", STACK_BYTES, |threads| {
        threads < MIN_FOREGROUND_THREADS || threads < cores()
    })
});
static BACKGROUND: LazyLock<ThreadPool> = LazyLock::new(|| {
    ThreadPool::new("tuff-compiler", STACK_BYTES, |threads| {
        threads == 0 || threads < cores().min(MAX_BACKGROUND_THREADS)
    })
});
/// It leaves a core to the application.
static OPTIONAL: LazyLock<ThreadPool> = LazyLock::new(|| {
    ThreadPool::new("tuff-compiler", STACK_BYTES, |threads| {
        threads == 0 || threads < (cores() - 1).min(MAX_BACKGROUND_THREADS)
    })
});

/// Counting them takes some twenty system calls, so a first build does without.
fn cores() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    *CORES
}

/// Runs `job` on a thread of the service, and waits for it.
pub(crate) fn run<T: Send + 'static>(job: impl FnOnce() -> T + Send + 'static) -> Result<T, Error> {
    if FOREGROUND.is_current() || BACKGROUND.is_current() || OPTIONAL.is_current() {
        return catching(job);
    }
    let (sender, outcome) = crossbeam_channel::bounded(1);
    FOREGROUND
        .spawn(move || _ = sender.send(catching(job)))
        .map_err(|error| Error::Resources(error.to_string()))?;
    outcome
        .recv()
        .expect("every job is run, and sends its outcome")
}

/// Starts a job whose result a caller will soon want. Its thread then stays a while, to serve that caller.
pub(crate) fn run_ahead(job: impl FnOnce() + Send + 'static) {
    // Without a thread, the caller does the work when it needs it.
    let _ = FOREGROUND.spawn(job);
}

/// Starts a job that may prove needless, once other compiling leaves it a core. Without a thread, it never runs.
///
/// Its thread has the usual priority, since a caller may come to wait for what it is making.
pub fn run_when_idle(job: impl FnOnce() + Send + 'static) {
    static RUNNING: AtomicUsize = AtomicUsize::new(0);
    let _ = OPTIONAL.spawn(|| {
        while FOREGROUND.jobs() + BACKGROUND.jobs() + RUNNING.load(Relaxed) >= cores() {
            std::thread::sleep(IDLE_POLL);
        }
        RUNNING.fetch_add(1, Relaxed);
        // The panic hook has reported it.
        let _ = catching(job);
        RUNNING.fetch_sub(1, Relaxed);
    });
}

fn catching<T>(job: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(job)).map_err(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let literal = panic.downcast_ref::<&str>().copied();
        Error::Internal(formatted.or(literal).unwrap_or("panic").into())
    })
}

/// A result that may still be in the making. Clones share it.
pub struct Pending<T>(Arc<Task<T>>);

struct Task<T> {
    result: OnceLock<T>,
    /// Taken by the thread that makes the result.
    make: Mutex<Option<Box<dyn FnOnce() -> T + Send>>>,
}

impl<T: Send + Sync + 'static> Pending<T> {
    /// Nothing runs until it is started or waited for.
    pub fn new(make: impl FnOnce() -> T + Send + 'static) -> Self {
        Pending(Arc::new(Task {
            result: OnceLock::new(),
            make: Mutex::new(Some(Box::new(make))),
        }))
    }

    /// Makes it in the background, unless all have let go of it by then. `guard` is dropped afterwards.
    pub fn start(&self, guard: impl Send + 'static) {
        let task = Arc::downgrade(&self.0);
        let job = move || {
            if let Some(task) = task.upgrade() {
                Pending(task).wait();
            }
            drop(guard);
        };
        // Without a thread, the first to wait makes it.
        let _ = BACKGROUND.spawn(job);
    }

    /// The result, if it is there. It never waits.
    pub fn get(&self) -> Option<&T> {
        self.0.result.get()
    }

    /// Makes it on this thread, unless another has begun to.
    pub fn wait(&self) -> &T {
        self.0.result.get_or_init(|| {
            let make = self.0.make.lock().take();
            make.expect("an earlier attempt has panicked")()
        })
    }
}

impl<T> Clone for Pending<T> {
    fn clone(&self) -> Self {
        Pending(self.0.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_an_error() {
        let error = run(|| panic!("lost {}", 1 + 1)).unwrap_err();
        assert_eq!(error.to_string(), "internal compiler error: lost 2");
    }

    #[test]
    fn a_job_may_run_others_however_deep() {
        fn nest(depth: u32) -> u32 {
            if depth == 0 {
                0
            } else {
                run(move || nest(depth - 1)).unwrap() + 1
            }
        }
        assert_eq!(nest(500), 500);
    }

    #[test]
    fn a_pending_result_is_made_once_in_the_background() {
        let (feed, input) = crossbeam_channel::bounded(0);
        let pending = Pending::new(move || input.recv().unwrap());
        pending.start(());
        assert_eq!(pending.get(), None);
        feed.send(7).unwrap();
        assert_eq!(pending.clone().wait(), &7);
        assert_eq!(pending.get(), Some(&7));
    }
}
