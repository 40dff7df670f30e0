//! The timeline that host and device share.

use std::sync::LazyLock;
use std::time::Instant;

/// Leaves room for times on the device that convert to just before the first reading.
const FIRST_READING: u64 = 1_000_000_000;

/// The time on the host's monotonic clock, in nanoseconds. Never 0.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    FIRST_READING + START.elapsed().as_nanos() as u64
}
