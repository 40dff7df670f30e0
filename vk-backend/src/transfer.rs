//! Transfers between host memory and the device. Each takes the cheapest of three ways: a device copy
//! if the host memory is pinned, a host copy if the buffer is mapped and idle, or else staging.

use crate::batch::Readback;
use crate::host::{self, HostRect};
use crate::rect::{self, Extent, Layout};
use crate::staging::{LARGE_CHUNK, SMALL_CHUNK};
use crate::{Buffer, HostMemory, Place, Result, Serial, Stream};
use std::sync::Arc;

impl Stream {
    /// Makes it known that others hold pointers into this buffer's host memory. Transfers from and
    /// to them then run on the device, in order with the buffer's other uses.
    pub fn pin(&mut self, buffer: &Arc<Buffer>) {
        self.pinned.insert(buffer);
    }

    /// The pinned buffer that holds all of `memory`, and the offset there. There is none if another
    /// has some of it too, since the device orders a copy only with the uses of its own two buffers.
    fn find_pinned(&mut self, memory: HostMemory) -> Option<(Arc<Buffer>, u64)> {
        let [buffer] = &self.pinned.overlapping(memory)[..] else {
            return None;
        };
        let offset = memory.address().checked_sub(buffer.host()?.address())?;
        (offset + memory.len() <= buffer.size()).then(|| (buffer.clone(), offset))
    }

    pub fn is_pinned(&mut self, memory: HostMemory) -> bool {
        self.find_pinned(memory).is_some()
    }

    /// Waits until the host may read `memory`, or write it, as far as pinned buffers in it go. Says
    /// whether there are any.
    fn await_pinned(&mut self, memory: HostMemory, write: bool) -> Result<bool> {
        let buffers = self.pinned.overlapping(memory);
        let last_uses = buffers
            .iter()
            .map(|buffer| buffer.usage.blocks_host_until(write));
        let Some(serial) = last_uses.max() else {
            return Ok(false);
        };
        self.wait(serial)?;
        Ok(true)
    }

    /// Copies from the host, which must leave `memory` alone until [`Self::recorded`] has ended.
    pub fn write(
        &mut self,
        memory: HostMemory,
        layout: Layout,
        target: Place,
        extent: Extent,
    ) -> Result<()> {
        let bounds = HostRect { memory, layout }.bounds(extent);
        let Some((buffer, offset)) = self.find_pinned(bounds) else {
            self.await_pinned(bounds, false)?;
            return self.write_now(memory, layout, target, extent);
        };
        self.await_readbacks(bounds)?;
        self.copy_unless_same(
            Place::Buffer(&buffer, Layout { offset, ..layout }),
            target,
            extent,
        )
    }

    /// Copies from the host, and has finished with `memory` on return.
    pub fn write_now(
        &mut self,
        memory: HostMemory,
        layout: Layout,
        target: Place,
        extent: Extent,
    ) -> Result<()> {
        let source = HostRect { memory, layout };
        self.await_readbacks(source.bounds(extent))?;
        if let Some(mapped) = self.mapped_and_idle(target, true) {
            host::copy(source, mapped, extent);
            return Ok(());
        }
        let limit = piece_bytes(extent);
        for (at, piece) in rect::pieces(extent, limit) {
            let staged = self.stage(piece)?;
            host::copy(source.shifted(at), staged.host, piece);
            let copied = self.copy(
                Place::Buffer(&staged.buffer, staged.host.layout),
                target.shifted(at),
                piece,
            );
            self.unstage(staged);
            copied?;
            if rect::volume(extent) > limit {
                self.flush()?;
            }
        }
        Ok(())
    }

    pub fn write_bytes(&mut self, bytes: &[u8], buffer: &Arc<Buffer>, offset: u64) -> Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let extent = [bytes.len() as u64, 1, 1];
        // SAFETY: `write_now` only reads the memory, and not after it returns.
        let memory = unsafe { HostMemory::new(bytes.as_ptr().cast_mut(), extent[0]) };
        let target = Place::Buffer(buffer, Layout::packed(offset, extent));
        self.write_now(memory, Layout::packed(0, extent), target, extent)
    }

    /// Writes to a buffer in host memory that no command in flight uses. It records nothing.
    pub fn write_idle(&self, bytes: &[u8], buffer: &Buffer, offset: u64) -> Result<()> {
        let idle = buffer.usage.blocks_host_until(true) <= self.completed();
        let memory = buffer
            .host()
            .filter(|_| idle)
            .ok_or(crate::Error::Unsupported("writing this buffer in place"))?;
        let target = memory.part(offset, bytes.len() as u64);
        // SAFETY: `part` has checked the range, the buffer keeps it mapped, and the device is not using it.
        unsafe { target.as_ptr().copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    /// Copies to the host. The bytes are there once [`Self::recorded`] has been retired.
    pub fn read(
        &mut self,
        source: Place,
        memory: HostMemory,
        layout: Layout,
        extent: Extent,
    ) -> Result<()> {
        let target = HostRect { memory, layout };
        let bounds = target.bounds(extent);
        if let Some((buffer, offset)) = self.find_pinned(bounds) {
            self.await_readbacks(bounds)?;
            return self.copy_unless_same(
                source,
                Place::Buffer(&buffer, Layout { offset, ..layout }),
                extent,
            );
        }
        let partly_pinned = self.await_pinned(bounds, true)?;
        if let Some(mapped) = self.mapped_and_idle(source, false)
            && self.last_readback(bounds).is_none()
        {
            host::copy(mapped, target, extent);
            return Ok(());
        }
        let limit = piece_bytes(extent);
        for (at, piece) in rect::pieces(extent, limit) {
            let staged = self.stage(piece)?;
            let readback = Readback {
                source: staged.host,
                target: target.shifted(at),
                extent: piece,
            };
            let copied = self.copy(
                source.shifted(at),
                Place::Buffer(&staged.buffer, staged.host.layout),
                piece,
            );
            self.unstage(staged);
            copied?;
            self.batch()?.readbacks.push(readback);
            self.writes_host = true;
            if rect::volume(extent) > limit {
                self.flush()?;
            }
        }
        if partly_pinned {
            // Later commands on those buffers must find the bytes there.
            self.wait(self.recorded())?;
        }
        Ok(())
    }

    /// Copies from a place of another stream's device, and waits for that stream.
    pub fn copy_across(
        &mut self,
        other: &mut Stream,
        source: Place,
        target: Place,
        extent: Extent,
    ) -> Result<()> {
        for (at, piece) in rect::pieces(extent, LARGE_CHUNK) {
            let staged = other.stage(piece)?;
            let HostRect { memory, layout } = staged.host;
            let copied = other.copy(
                source.shifted(at),
                Place::Buffer(&staged.buffer, layout),
                piece,
            );
            other.unstage(staged);
            copied?;
            other.writes_host = true;
            other.wait(other.recorded())?;
            self.write_now(memory, layout, target.shifted(at), piece)?;
        }
        Ok(())
    }

    fn copy_unless_same(&mut self, source: Place, target: Place, extent: Extent) -> Result<()> {
        match (source, target) {
            (Place::Buffer(a, from), Place::Buffer(b, to))
                if Arc::ptr_eq(a, b) && from.coincides(to, extent) =>
            {
                self.check()
            }
            _ => self.copy(source, target, extent),
        }
    }

    /// The place as host memory, if the host may read it (or write it) right now.
    fn mapped_and_idle(&mut self, place: Place, write: bool) -> Option<HostRect> {
        let Place::Buffer(buffer, layout) = place else {
            return None;
        };
        let memory = if write { buffer.window } else { buffer.host() }?;
        let serial = buffer.usage.blocks_host_until(write);
        if serial > self.completed() {
            self.poll();
        }
        (serial <= self.completed() && self.failure().is_none())
            .then_some(HostRect { memory, layout })
    }

    /// The last batch that will write some of `memory` when it is retired.
    fn last_readback(&self, memory: HostMemory) -> Option<Serial> {
        let batches = self
            .running
            .iter()
            .chain(&self.open)
            .zip(self.completed() + 1..);
        batches
            .filter(|(batch, _)| {
                batch
                    .readbacks
                    .iter()
                    .any(|read| read.target.bounds(read.extent).overlaps(memory))
            })
            .map(|(_, serial)| serial)
            .last()
    }

    fn await_readbacks(&mut self, memory: HostMemory) -> Result<()> {
        self.last_readback(memory)
            .map_or(Ok(()), |serial| self.wait(serial))
    }
}

/// Enough pieces that the host's copying overlaps the device's.
fn piece_bytes(extent: Extent) -> u64 {
    (rect::volume(extent) / 8)
        .next_power_of_two()
        .clamp(SMALL_CHUNK, LARGE_CHUNK)
}
