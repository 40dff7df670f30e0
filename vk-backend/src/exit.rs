//! The end of the process, and its forks.
//!
//! A Vulkan driver takes itself apart in exit handlers. The application's older handlers and static
//! destructors run after those, and often release OpenCL objects. So Tuff's handler, being newer than the
//! driver's, lets devices that run on the CPU finish, and then bars the way: nothing more is made, run or destroyed.
//!
//! The child of a fork has none of the driver's threads. Once a device has been opened, a child is barred
//! in the same way.

use crate::{Device, DeviceKind, Error};
use ash::vk;
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::SeqCst};
use std::sync::{Arc, Once, Weak};
use std::time::{Duration, Instant};

/// A kernel that never ends must not keep the process alive.
const PATIENCE: Duration = Duration::from_secs(10);
/// Drivers add handlers as they first do each thing, so ours is added again, up to this many times.
const MOST_HANDLERS: u32 = 64;

static BEGUN: AtomicBool = AtomicBool::new(false);
/// [`BEGUN`] is set too.
static FORKED: AtomicBool = AtomicBool::new(false);
pub(crate) static DEVICES: Mutex<Vec<Weak<Device>>> = Mutex::new(Vec::new());
/// Threads that are asleep inside a driver.
static SLEEPERS: AtomicU32 = AtomicU32::new(0);

pub(crate) fn has_begun() -> bool {
    BEGUN.load(SeqCst)
}

/// Whether this process is a fork of one that had opened a device. No lock is safe to take there, since
/// the thread that held it is gone.
pub fn is_forked() -> bool {
    FORKED.load(SeqCst)
}

/// Why the driver may not be called, if it may not.
pub(crate) fn bar() -> Option<&'static Error> {
    has_begun().then(|| {
        if is_forked() {
            &Error::Forked
        } else {
            &Error::Exiting
        }
    })
}

/// Puts our handler ahead of all that have been added so far.
pub(crate) fn get_ahead() {
    static ADDED: AtomicU32 = AtomicU32::new(0);
    if ADDED
        .fetch_update(SeqCst, SeqCst, |count| {
            (count < MOST_HANDLERS).then_some(count + 1)
        })
        .is_ok()
    {
        // SAFETY: the handler is a plain function, and the library is never unmapped.
        unsafe { libc::atexit(handler) };
    }
}

pub(crate) fn watch(device: &Arc<Device>) {
    extern "C" fn in_child() {
        FORKED.store(true, SeqCst);
        BEGUN.store(true, SeqCst);
    }
    static WATCH_FORKS: Once = Once::new();
    // SAFETY: the handler only stores to atomics, and the library is never unmapped.
    WATCH_FORKS.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });

    let mut devices = DEVICES.lock();
    devices.retain(|device| device.strong_count() != 0);
    devices.push(Arc::downgrade(device));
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

extern "C" fn handler() {
    if BEGUN.swap(true, SeqCst) {
        return;
    }
    let deadline = Instant::now() + PATIENCE;
    let devices = DEVICES
        .try_lock_until(deadline)
        .map(|devices| devices.clone())
        .unwrap_or_default();
    for device in devices.iter().filter_map(Weak::upgrade) {
        drain(&device, deadline);
        while SLEEPERS.load(SeqCst) != 0 && Instant::now() < deadline {
            std::thread::yield_now();
        }
    }
}

fn drain(device: &Device, deadline: Instant) -> Option<()> {
    // Layers add handlers at any time and may be gone already, so Vulkan is called only where it must be.
    let busy = || {
        device.caps.kind == DeviceKind::Cpu && device.running.load(SeqCst) != 0 && !device.is_lost()
    };
    let queue = device.queue.try_lock_until(deadline).filter(|_| busy())?;
    let left = deadline
        .saturating_duration_since(Instant::now())
        .as_nanos() as u64;
    // SAFETY: the queue is locked, and the fence is destroyed only once it has been signalled.
    unsafe {
        let fence = device
            .raw
            .create_fence(&vk::FenceCreateInfo::default(), None)
            .ok()?;
        device.raw.queue_submit(*queue, &[], fence).ok()?;
        device.raw.wait_for_fences(&[fence], true, left).ok()?;
        device.raw.destroy_fence(fence, None);
    }
    Some(())
}
