//! Windows. `unix.rs` says what each item is for.

use std::convert::Infallible;
use std::io::Write;
use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
};
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_RELEASE, MEM_RESERVE, PAGE_NOACCESS, PAGE_READWRITE, VirtualAlloc, VirtualFree,
};

pub(crate) const OTHER_LOADERS: &[&str] = &[];

/// An ending process kills its other threads, and only then tells its libraries.
pub(crate) const THREADS_END_BEFORE_LIBRARIES: bool = true;

// The process.

/// Its environment never comes from a less privileged one.
pub fn is_privileged() -> bool {
    false
}

/// No thread is special.
pub(crate) fn is_main_thread() -> bool {
    false
}

/// Makes `FreeLibrary` leave this library mapped, since its threads may outlive that.
pub fn stay_loaded() {
    let flags = GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN;
    let mut module = std::ptr::null_mut();
    // SAFETY: with that flag, the name is any address in the library.
    unsafe { GetModuleHandleExW(flags, stay_loaded as *const u16, &mut module) };
}

pub fn at_exit(handler: extern "C" fn()) {
    // SAFETY: the handler is a plain function, and the library is never unmapped.
    unsafe { libc::atexit(handler) };
}

/// There are no forks.
pub(crate) fn on_fork(_: extern "C" fn()) {}

pub fn write_diagnostics(lines: &[u8]) {
    let _ = std::io::stderr().write_all(lines);
}

// Memory.

/// Ranges of addresses are handed out in this unit, not in single pages.
pub(crate) fn page_bytes() -> u64 {
    64 << 10
}

pub(crate) fn map_pages(wanted: usize, bytes: usize, usable: bool) -> Option<*mut u8> {
    let (kind, access) = if usable {
        (MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE)
    } else {
        (MEM_RESERVE, PAGE_NOACCESS)
    };
    // SAFETY: reserving fails where anything is there already.
    let start = unsafe { VirtualAlloc(wanted as *const _, bytes, kind, access) };
    (!start.is_null()).then_some(start.cast())
}

pub(crate) unsafe fn unmap_pages(start: *mut u8, _: usize) {
    // SAFETY: the caller's promise.
    unsafe { VirtualFree(start.cast(), 0, MEM_RELEASE) };
}

// There are no file descriptors, and no driver offers the extensions that take them. So these types have no values.

#[derive(Clone, Copy)]
pub struct BorrowedFd<'a>(&'a Infallible);
pub struct OwnedFd(Infallible);

/// # Safety
/// Nothing is asked.
pub unsafe fn borrow_fd<'a>(_: i32) -> Option<BorrowedFd<'a>> {
    None
}

/// # Safety
/// Nothing is asked.
pub unsafe fn own_fd(_: i32) -> Option<OwnedFd> {
    None
}

pub fn fd_number(fd: BorrowedFd) -> i32 {
    match *fd.0 {}
}

pub fn into_fd_number(fd: OwnedFd) -> i32 {
    match fd.0 {}
}

pub(crate) fn duplicate(fd: BorrowedFd) -> Option<OwnedFd> {
    match *fd.0 {}
}

pub(crate) unsafe fn close_if_copy(_: i32, original: BorrowedFd) {
    match *original.0 {}
}
