//! All that differs between operating systems. Each has a file with the same items.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

pub use system::{
    BorrowedFd, OwnedFd, at_exit, borrow_fd, fd_number, into_fd_number, is_privileged, own_fd,
    stay_loaded, write_diagnostics,
};
pub(crate) use system::{
    OTHER_LOADERS, THREADS_END_BEFORE_LIBRARIES, close_if_copy, duplicate, is_main_thread,
    map_pages, on_fork, page_bytes, unmap_pages,
};
