//! Addresses that the host keeps clear for a device's memory.

use rustix::mm::{MapFlags, ProtFlags};

/// A range that nothing else in the process can get. It has no memory, and an access to it faults.
pub(crate) struct Reservation {
    address: usize,
    bytes: usize,
}

impl Reservation {
    /// `None` if any of the range is taken, or is not the process's to have.
    pub fn at(address: u64, bytes: u64) -> Option<Self> {
        let wanted = usize::try_from(address).ok()?;
        let bytes = usize::try_from(bytes).ok()?;
        let flags = MapFlags::PRIVATE | MapFlags::NORESERVE;
        // SAFETY: without `FIXED` the address is a hint, and no mapping is replaced.
        let start = unsafe {
            rustix::mm::mmap_anonymous(wanted as *mut _, bytes, ProtFlags::empty(), flags)
        };
        let address = start.ok()? as usize;
        Some(Reservation { address, bytes }).filter(|_| address == wanted)
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's, and nothing can have used it.
        let _ = unsafe { rustix::mm::munmap(self.address as *mut _, self.bytes) };
    }
}
