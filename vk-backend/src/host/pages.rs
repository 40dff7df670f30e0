//! Whole pages of the process's own, at chosen addresses.

use crate::os;

/// They are zeroed at first.
pub(crate) struct Pages {
    start: usize,
    bytes: usize,
}

impl Pages {
    pub fn anywhere(bytes: u64) -> Option<Self> {
        Self::near(0, bytes, true)
    }

    /// `None` if any of the range is taken, or is not the process's to have.
    pub fn at(address: u64, bytes: u64) -> Option<Self> {
        Self::near(address, bytes, true).filter(|pages| pages.start as u64 == address)
    }

    /// The same, only to keep all else in the process out of the range. They have no memory, and an access faults.
    pub fn reserved_at(address: u64, bytes: u64) -> Option<Self> {
        Self::near(address, bytes, false).filter(|pages| pages.start as u64 == address)
    }

    fn near(address: u64, bytes: u64, usable: bool) -> Option<Self> {
        let bytes = usize::try_from(bytes).ok()?;
        let start = os::map_pages(usize::try_from(address).ok()?, bytes, usable)? as usize;
        Some(Pages { start, bytes })
    }

    pub fn pointer(&self) -> *mut u8 {
        self.start as *mut u8
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's, and its users hold the value.
        unsafe { os::unmap_pages(self.pointer(), self.bytes) };
    }
}
