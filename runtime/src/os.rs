//! All that the library asks of the operating system beyond Rust's standard library.

use std::fs::File;
use std::io;
use std::path::PathBuf;

/// Waits until no other process holds the file, then holds it until it is closed.
pub fn lock(file: &File) -> io::Result<()> {
    Ok(rustix::fs::flock(
        file,
        rustix::fs::FlockOperation::LockExclusive,
    )?)
}

/// Where the user's programs keep their caches. An Android application has no such place.
pub fn cache_home() -> Option<PathBuf> {
    let absolute = |name| {
        std::env::var_os(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")))
}
