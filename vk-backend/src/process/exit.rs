//! The end of the process, and its forks.
//!
//! A Vulkan driver takes itself apart in exit handlers. The application's older handlers and static
//! destructors run after those, and often release OpenCL objects. So Tuff's handler, being newer than the
//! driver's, lets devices that run on the CPU finish, and then refuses every call: nothing more is made,
//! run or destroyed.
//!
//! The child of a fork has none of the driver's threads. Once a device has been opened, a child's calls are
//! refused in the same way.

use crate::error::Error;
use crate::os;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Once, Weak};
use std::time::{Duration, Instant};

/// A kernel that never ends must not keep the process alive.
const PATIENCE: Duration = Duration::from_secs(10);
const POLL_INTERVAL: Duration = Duration::from_micros(100);
/// Drivers add handlers as they first do each thing, so ours is added again, up to this many times.
const MAX_HANDLERS: u32 = 64;

static BEGUN: AtomicBool = AtomicBool::new(false);
/// [`BEGUN`] is set too.
static FORKED: AtomicBool = AtomicBool::new(false);
/// The main thread has left, so the handlers are about to run.
static MAIN_HAS_ENDED: AtomicBool = AtomicBool::new(false);
pub(super) static DEVICES: Mutex<Vec<Weak<dyn Drain>>> = Mutex::new(Vec::new());
/// Threads that are asleep inside a driver.
static SLEEPERS: AtomicU32 = AtomicU32::new(0);
/// The live values of [`BackgroundWork`].
static BACKGROUND_WORK: AtomicU32 = AtomicU32::new(0);

/// What the exit handler does with each open device.
pub(crate) trait Drain: Send + Sync {
    /// Waits for the work that would crash if the driver shut down under it.
    fn drain(&self, deadline: Instant);
}

pub(crate) fn has_begun() -> bool {
    BEGUN.load(SeqCst)
}

/// Whether this process is a fork of one that had opened a device. No lock is safe to take there, since
/// the thread that held it is gone.
pub fn is_forked() -> bool {
    FORKED.load(SeqCst)
}

/// Why the driver may not be called, if it may not.
pub(crate) fn refusal() -> Option<&'static Error> {
    if !has_begun() {
        None
    } else if is_forked() {
        Some(&Error::Forked)
    } else {
        Some(&Error::Exiting)
    }
}

/// Puts our handler ahead of all that have been added so far.
pub(crate) fn get_ahead() {
    static ADDED: AtomicU32 = AtomicU32::new(0);
    let one_more = |count| (count < MAX_HANDLERS).then_some(count + 1);
    if ADDED.fetch_update(SeqCst, SeqCst, one_more).is_ok() {
        os::at_exit(handler);
    }
}

pub(crate) fn watch(device: Weak<dyn Drain>) {
    extern "C" fn in_child() {
        FORKED.store(true, SeqCst);
        BEGUN.store(true, SeqCst);
    }
    static WATCH_FORKS: Once = Once::new();
    WATCH_FORKS.call_once(|| os::on_fork(in_child));

    let mut devices = DEVICES.lock();
    devices.retain(|device| device.strong_count() != 0);
    devices.push(device);
    get_ahead();
}

/// Runs `sleep`, unless the process is ending. The handler waits for it.
pub(crate) fn unless_begun(sleep: impl FnOnce()) {
    SLEEPERS.fetch_add(1, SeqCst);
    if !has_begun() {
        sleep();
    }
    SLEEPERS.fetch_sub(1, SeqCst);
}

/// Held by a task that calls the driver on one of Tuff's own threads. The process waits for those as it ends.
pub struct BackgroundWork(());

impl BackgroundWork {
    /// Call it on the thread that hands the task over.
    pub fn begin() -> Self {
        /// A driver that is still compiling may have added handlers that are newer than ours. The main
        /// thread's destructors run before any handler.
        struct AwaitAtExit;
        impl Drop for AwaitAtExit {
            fn drop(&mut self) {
                MAIN_HAS_ENDED.store(true, SeqCst);
                if !is_forked() {
                    await_zero(&BACKGROUND_WORK, Instant::now() + PATIENCE);
                }
            }
        }
        thread_local!(static AWAIT_AT_EXIT: AwaitAtExit = const { AwaitAtExit });
        if os::is_main_thread() {
            // Access fails once the destructor has run.
            let _ = AWAIT_AT_EXIT.try_with(|_| ());
        }
        BACKGROUND_WORK.fetch_add(1, SeqCst);
        BackgroundWork(())
    }

    /// For a task that no one needs, on its own thread as it starts. `None` if the process is ending. The thread that
    /// handed it over must have called [`Self::begin`].
    pub fn unless_ending() -> Option<Self> {
        BACKGROUND_WORK.fetch_add(1, SeqCst);
        let work = BackgroundWork(());
        (!has_begun() && !MAIN_HAS_ENDED.load(SeqCst)).then_some(work)
    }
}

impl Drop for BackgroundWork {
    fn drop(&mut self) {
        BACKGROUND_WORK.fetch_sub(1, SeqCst);
    }
}

fn await_zero(count: &AtomicU32, deadline: Instant) {
    while count.load(SeqCst) != 0 && Instant::now() < deadline {
        std::thread::sleep(POLL_INTERVAL);
    }
}

extern "C" fn handler() {
    if BEGUN.swap(true, SeqCst) || os::THREADS_END_BEFORE_LIBRARIES {
        return;
    }
    let deadline = Instant::now() + PATIENCE;
    await_zero(&BACKGROUND_WORK, deadline);
    let devices = DEVICES
        .try_lock_until(deadline)
        .map(|devices| devices.clone())
        .unwrap_or_default();
    for device in devices.iter().filter_map(Weak::upgrade) {
        device.drain(deadline);
    }
    await_zero(&SLEEPERS, deadline);
}
