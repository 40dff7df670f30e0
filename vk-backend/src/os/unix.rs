//! Linux, Android, macOS and iOS.

use rustix::mm::{MapFlags, ProtFlags};
use std::os::fd::{AsRawFd, FromRawFd, IntoRawFd};
pub use std::os::fd::{BorrowedFd, OwnedFd};

/// Libraries to try where there is no Vulkan loader. An application on Apple's systems may ship MoltenVK alone.
pub(crate) const OTHER_LOADERS: &[&str] = if cfg!(target_vendor = "apple") {
    &["libMoltenVK.dylib", "MoltenVK.framework/MoltenVK"]
} else {
    &[]
};

/// Threads go on running while exit handlers take a driver apart.
pub(crate) const THREADS_END_BEFORE_LIBRARIES: bool = false;

// The process.

/// Whether the process has rights that whoever started it lacks, as a setuid program does.
pub fn is_privileged() -> bool {
    #[cfg(target_vendor = "apple")]
    // SAFETY: the call has no preconditions.
    let answer = unsafe { libc::issetugid() };
    #[cfg(not(target_vendor = "apple"))]
    // SAFETY: as above.
    let answer = unsafe { libc::getauxval(libc::AT_SECURE) };
    answer != 0
}

#[cfg(target_vendor = "apple")]
pub(crate) fn is_main_thread() -> bool {
    // SAFETY: the call has no preconditions.
    unsafe { libc::pthread_main_np() != 0 }
}

#[cfg(not(target_vendor = "apple"))]
pub(crate) fn is_main_thread() -> bool {
    // SAFETY: the call has no preconditions.
    let thread = unsafe { libc::syscall(libc::SYS_gettid) };
    u32::try_from(thread) == Ok(std::process::id())
}

/// There is nothing to do: the library is linked with `-z nodelete`, and dyld keeps one that has thread-local variables.
pub fn stay_loaded() {}

// On Android `atexit` and `pthread_atfork` are in the NDK's start files, and call the first two.
#[cfg(target_os = "android")]
#[link(name = "log")]
unsafe extern "C" {
    fn __cxa_atexit(handler: extern "C" fn(), argument: usize, library: usize) -> i32;
    fn __register_atfork(
        before: usize,
        in_parent: usize,
        in_child: extern "C" fn(),
        library: usize,
    ) -> i32;
    fn __android_log_write(
        priority: i32,
        tag: *const libc::c_char,
        text: *const libc::c_char,
    ) -> i32;
}

pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a plain function, and the library is never unmapped.
    unsafe {
        #[cfg(target_os = "android")]
        __cxa_atexit(handler, 0, 0);
        #[cfg(not(target_os = "android"))]
        libc::atexit(handler);
    }
}

/// `in_child` may do only what a signal handler may.
pub(crate) fn on_fork(in_child: extern "C" fn()) {
    // SAFETY: the handler is a plain function, and the library is never unmapped.
    unsafe {
        #[cfg(target_os = "android")]
        __register_atfork(0, 0, in_child, 0);
        #[cfg(not(target_os = "android"))]
        libc::pthread_atfork(None, None, Some(in_child));
    }
}

/// Writes whole lines to logcat, since an application's standard error goes nowhere.
#[cfg(target_os = "android")]
pub fn write_diagnostics(lines: &[u8]) {
    const WARNING: i32 = 5;
    for line in lines
        .split(|&byte| byte == b'\n')
        .filter(|line| !line.is_empty())
    {
        let text = [line, b"\0"].concat();
        // SAFETY: both strings end in NUL.
        unsafe { __android_log_write(WARNING, c"tuff".as_ptr(), text.as_ptr().cast()) };
    }
}

/// Writes whole lines to standard error. If that is closed, there is nobody to tell.
#[cfg(not(target_os = "android"))]
pub fn write_diagnostics(lines: &[u8]) {
    let _ = std::io::Write::write_all(&mut std::io::stderr(), lines);
}

// Memory.

pub(crate) fn page_bytes() -> u64 {
    rustix::param::page_size() as u64
}

/// Zeroed pages, at `wanted` if that is free. Unless they are `usable`, they take no memory and an access faults.
pub(crate) fn map_pages(wanted: usize, bytes: usize, usable: bool) -> Option<*mut u8> {
    let (access, flags) = if usable {
        (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE)
    } else {
        (ProtFlags::empty(), MapFlags::PRIVATE | MapFlags::NORESERVE)
    };
    // SAFETY: without `FIXED` the address is a hint, and no mapping is replaced.
    let start = unsafe { rustix::mm::mmap_anonymous(wanted as *mut _, bytes, access, flags) };
    Some(start.ok()?.cast())
}

/// # Safety
/// They are all of one call of [`map_pages`], and nothing uses them any more.
pub(crate) unsafe fn unmap_pages(start: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    let _ = unsafe { rustix::mm::munmap(start.cast(), bytes) };
}

// File descriptors. A negative number is none.

/// # Safety
/// It stays open for as long as the result is used.
pub unsafe fn borrow_fd<'a>(number: i32) -> Option<BorrowedFd<'a>> {
    // SAFETY: the caller's promise.
    (number >= 0).then(|| unsafe { BorrowedFd::borrow_raw(number) })
}

/// # Safety
/// It is open, and the caller's to close.
pub unsafe fn own_fd(number: i32) -> Option<OwnedFd> {
    // SAFETY: the caller's promise.
    (number >= 0).then(|| unsafe { OwnedFd::from_raw_fd(number) })
}

pub fn fd_number(fd: BorrowedFd) -> i32 {
    fd.as_raw_fd()
}

pub fn into_fd_number(fd: OwnedFd) -> i32 {
    fd.into_raw_fd()
}

pub(crate) fn duplicate(fd: BorrowedFd) -> Option<OwnedFd> {
    fd.try_clone_to_owned().ok()
}

/// Closes `number` if it is still open on the same file as `original`.
///
/// # Safety
/// If it is, it must be the caller's to close.
pub(crate) unsafe fn close_if_copy(number: i32, original: BorrowedFd) {
    let identity = |fd| {
        let about = rustix::fs::fstat(fd).ok()?;
        Some((about.st_dev, about.st_ino))
    };
    // SAFETY: asking about a closed descriptor only fails, and the rest is the caller's promise.
    unsafe {
        let own = borrow_fd(number).and_then(identity);
        if own.is_some() && own == identity(original) {
            drop(own_fd(number));
        }
    }
}
