//! What the backend asks of the operating system: host memory at a chosen address, and file descriptors.

use crate::HostMemory;
use rustix::mm::{MapFlags, ProtFlags};
use std::os::fd::{BorrowedFd, FromRawFd, OwnedFd, RawFd};

pub(crate) fn page_bytes() -> u64 {
    rustix::param::page_size() as u64
}

/// Whether the process has rights that whoever started it lacks, as a setuid program does.
pub fn is_privileged() -> bool {
    // SAFETY: the call has no preconditions.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

/// Zeroed pages of the process's own.
pub(crate) struct Pages(HostMemory);

impl Pages {
    /// `None` if any of the range is taken, or is not the process's to have.
    pub fn at(address: u64, bytes: u64) -> Option<Self> {
        let (wanted, len) = (
            usize::try_from(address).ok()? as *mut _,
            usize::try_from(bytes).ok()?,
        );
        // SAFETY: without `FIXED` the address is a hint, and no mapping is replaced.
        let pages = unsafe {
            let start = rustix::mm::mmap_anonymous(
                wanted,
                len,
                ProtFlags::READ | ProtFlags::WRITE,
                MapFlags::PRIVATE,
            );
            Pages(HostMemory::new(start.ok()?.cast(), bytes))
        };
        (pages.0.address() == address).then_some(pages)
    }

    pub fn memory(&self) -> HostMemory {
        self.0
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's, and its users hold the value.
        let _ = unsafe { rustix::mm::munmap(self.0.as_ptr().cast(), self.0.len() as usize) };
    }
}

/// Closes `number` if it is still open on the same file as `original`.
///
/// # Safety
/// If it is, it must be the caller's to close.
pub(crate) unsafe fn close_if_copy(number: RawFd, original: BorrowedFd) {
    let identity = |fd| {
        rustix::fs::fstat(fd)
            .ok()
            .map(|about| (about.st_dev, about.st_ino))
    };
    // SAFETY: asking about a closed descriptor only fails, and the rest is the caller's promise.
    unsafe {
        if identity(BorrowedFd::borrow_raw(number))
            .is_some_and(|own| Some(own) == identity(original))
        {
            drop(OwnedFd::from_raw_fd(number));
        }
    }
}
