//! What the backend asks of the operating system: host memory at a chosen address, and file descriptors.

use crate::host::memory::Span;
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

pub(crate) fn is_main_thread() -> bool {
    // SAFETY: the call has no preconditions.
    let thread = unsafe { libc::syscall(libc::SYS_gettid) };
    u32::try_from(thread) == Ok(std::process::id())
}

/// Zeroed pages of the process's own.
pub(crate) struct Pages(Span);

impl Pages {
    /// `None` if any of the range is taken, or is not the process's to have.
    pub fn at(address: u64, bytes: u64) -> Option<Self> {
        Self::near(address, bytes).filter(|pages| pages.0.address() == address)
    }

    /// With an `address` of 0, they lie anywhere.
    pub fn near(address: u64, bytes: u64) -> Option<Self> {
        let wanted = usize::try_from(address).ok()? as *mut _;
        let len = usize::try_from(bytes).ok()?;
        let access = ProtFlags::READ | ProtFlags::WRITE;
        // SAFETY: without `FIXED` the address is a hint, and no mapping is replaced.
        let start =
            unsafe { rustix::mm::mmap_anonymous(wanted, len, access, MapFlags::PRIVATE) }.ok()?;
        Some(Pages(Span {
            pointer: start.cast(),
            len: bytes,
        }))
    }

    pub fn span(&self) -> Span {
        self.0
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's, and its users hold the value.
        let _ = unsafe { rustix::mm::munmap(self.0.pointer.cast(), self.0.len as usize) };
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
