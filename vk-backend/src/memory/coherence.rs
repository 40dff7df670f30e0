//! Buffers in memory that the host caches, and that the device reaches past those caches.
//!
//! The host's caches hold such memory in *atoms* of some 64 bytes, and write a changed atom back whole. So the
//! host may change an atom only while the device writes no byte of it, and after reading it afresh.

use super::buffer::Buffer;
use super::pool::Memory;
use crate::error::Result;
use crate::host::memory::Span;
use crate::host::rect::{Extent, Layout};
use ash::vk;

impl Buffer {
    /// Whether the host may write this rectangle in place, while the device writes the bytes around it.
    pub fn can_share(&self, layout: Layout, extent: Extent) -> bool {
        let end = layout.offset + layout.span(extent);
        let is_edge = |offset: u64| offset.is_multiple_of(self.atom()) || offset == self.size();
        !self.is_incoherent || (layout.is_packed(extent) && is_edge(layout.offset) && is_edge(end))
    }

    /// Lets the device see what the host has written to this part of the buffer's host memory.
    pub(crate) fn flush(&self, part: Span) -> Result<()> {
        if let Some(range) = self.atoms(part) {
            // SAFETY: the memory is mapped, and the range is whole atoms of it.
            unsafe { self.pool().device.raw.flush_mapped_memory_ranges(&[range]) }?;
        }
        Ok(())
    }

    /// Lets the host see what the device has written there.
    pub(crate) fn invalidate(&self, part: Span) -> Result<()> {
        // Invalidating alone would lose what the host has written in a mapping between a rectangle's rows.
        self.flush(part)?;
        if let Some(range) = self.atoms(part) {
            let device = &self.pool().device.raw;
            // SAFETY: as above.
            unsafe { device.invalidate_mapped_memory_ranges(&[range]) }?;
        }
        Ok(())
    }

    fn atom(&self) -> u64 {
        self.pool().device.caps.limits.non_coherent_atom_size
    }

    /// `None` for a coherent buffer. Its alignment and padding keep other buffers out of its atoms.
    fn atoms(&self, part: Span) -> Option<vk::MappedMemoryRange<'static>> {
        let (true, Memory::Pooled(block), Some(host)) =
            (self.is_incoherent, &self.memory, self.host)
        else {
            return None;
        };
        let start = block.allocation.offset() + self.base + (part.address() - host.address());
        let first = start - start % self.atom();
        let end = (start + part.len).next_multiple_of(self.atom());
        let range = vk::MappedMemoryRange::default().memory(block.memory());
        Some(range.offset(first).size(end - first))
    }
}
