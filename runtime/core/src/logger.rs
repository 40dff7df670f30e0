//! `TUFF_LOG`: writes the messages that Tuff's crates give the `log` crate to standard error, or to logcat.

use crate::settings;
use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::sync::Once;

/// A line is written this many times at most.
const MOST_REPEATS: u32 = 10;
/// The counts start again once there are this many, which bounds their memory.
const MOST_LINES: usize = 1 << 16;

/// Under `TUFF_LOG`, sends messages to standard error, unless the application has a logger of its own.
pub fn start_logging() {
    static LOGGER: Logger = Logger {
        repeats: Mutex::new(FxHashMap::with_hasher(FxBuildHasher)),
    };
    static START: Once = Once::new();
    START.call_once(|| {
        if settings::LOG.is_on() && log::set_logger(&LOGGER).is_ok() {
            log::set_max_level(log::LevelFilter::Info);
        }
    });
}

struct Logger {
    /// By the line's hash.
    repeats: Mutex<FxHashMap<u64, u32>>,
}

impl Logger {
    /// How often `line` has come, this time included.
    fn count(&self, line: &str) -> u32 {
        // In the child of a fork the lock may be held for ever.
        let repeats = if tuff_vk_backend::is_forked() {
            self.repeats.try_lock()
        } else {
            Some(self.repeats.lock())
        };
        let Some(mut repeats) = repeats else { return 1 };
        if repeats.len() >= MOST_LINES {
            repeats.clear();
        }
        let count = repeats.entry(FxBuildHasher.hash_one(line)).or_default();
        *count = count.saturating_add(1);
        *count
    }
}

impl log::Log for Logger {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("tuff")
    }

    fn log(&self, record: &log::Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let message = record.args().to_string();
        let line = match self.count(&message) {
            ..MOST_REPEATS => format!("tuff: {message}\n"),
            MOST_REPEATS => format!("tuff: {message} (further repeats are not shown)\n"),
            _ => return,
        };
        tuff_vk_backend::os::write_diagnostics(line.as_bytes());
    }

    fn flush(&self) {}
}
