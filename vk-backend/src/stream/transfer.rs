//! Transfers between host memory and the device. Each takes the cheapest of three routes: a device copy
//! if the host memory is pinned, a host copy if the buffer is mapped and idle, or else staging.

use super::staging::{LARGE_CHUNK_BYTES, SMALL_CHUNK_BYTES, Staged};
use super::state::Stream;
use super::ticket::{Readback, Serial, Ticket};
use crate::error::Result;
use crate::host::copy::{self, HostRect, QUICK_BYTES};
use crate::host::memory::{HostMemory, Span};
use crate::host::rect::{self, Extent, Layout};
use crate::memory::buffer::Buffer;
use crate::memory::place::Place;
use crate::queues::QueueRole;
use std::sync::Arc;

/// Enough that the host's copying overlaps the device's.
const PIECES: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// To the host. The bytes are there once the transfer's batch has been retired.
    Read,
    /// From the host, which must leave its memory alone until then.
    Write,
    /// From the host, whose memory is free again once the transfer has been recorded.
    WriteNow,
}

/// A stream that is under a lock.
pub trait SharedStream {
    /// Runs `action` under the lock.
    fn with<T>(&mut self, action: impl FnOnce(&mut Stream) -> Result<T>) -> Result<T>;

    /// Waits, without the lock, until batch `serial` has been retired.
    fn wait(&mut self, serial: Serial) -> Result<()>;
}

#[derive(Clone, Copy)]
pub struct Transfer<'a> {
    pub direction: Direction,
    pub host: &'a HostMemory,
    /// Where the rectangle lies in `host`.
    pub layout: Layout,
    pub place: Place<'a>,
    pub extent: Extent,
}

enum Route {
    /// None is open until this batch has been retired.
    After(Serial),
    /// The host's memory is this part of a buffer.
    Pinned(Arc<Buffer>, Layout),
    /// The place is this host memory, and the device is not using it.
    Mapped(HostRect),
    Staged {
        /// Later commands will look for the bytes in pinned buffers, and know nothing of the readback.
        must_finish: bool,
        aside: Option<QueueRole>,
    },
}

impl Transfer<'_> {
    /// Records it, unless that takes a wait or much copying. Gives the batch that ends it.
    pub fn try_record(&self, stream: &mut Stream) -> Result<Option<Serial>> {
        let is_quick = rect::volume(self.extent) <= QUICK_BYTES;
        let serial = match self.route(stream)? {
            Route::Pinned(buffer, layout) => self.copy_pinned(stream, &buffer, layout)?,
            Route::Mapped(mapped) if is_quick => self.copy_mapped(mapped)?,
            Route::Staged {
                must_finish: false, ..
            } if is_quick => self.stage_at_once(stream)?,
            _ => return Ok(None),
        };
        if self.is_read() {
            stream.batches.note_awaited(serial);
        }
        Ok(Some(serial))
    }

    /// Whether [`Self::run`] may keep its thread for long, most of that waiting for earlier commands.
    pub fn is_behind_other_work(&self, stream: &mut Stream) -> bool {
        let is_bulky = rect::volume(self.extent) > stream.device().caps.tuning.bulk_bytes;
        if !(is_bulky || (self.is_read() && self.incoherent_in_place().is_some())) {
            return false;
        }
        stream.poll();
        stream.completed() < stream.recorded()
    }

    /// Records it in steps, and copies and waits between those without the lock. Gives the batch that ends it.
    ///
    /// Meanwhile no command may be recorded that uses the same buffer or image.
    pub fn run(&self, shared: &mut impl SharedStream) -> Result<Serial> {
        loop {
            match shared.with(|stream| self.route(stream))? {
                Route::After(serial) => shared.wait(serial)?,
                Route::Pinned(buffer, layout) => {
                    return shared.with(|stream| self.copy_pinned(stream, &buffer, layout));
                }
                Route::Mapped(mapped) => return self.copy_mapped(mapped),
                Route::Staged { must_finish, aside } => {
                    let serial = self.stage_in_pieces(shared, aside)?;
                    if must_finish {
                        shared.wait(serial)?;
                    }
                    return Ok(serial);
                }
            }
        }
    }

    fn is_read(&self) -> bool {
        self.direction == Direction::Read
    }

    fn host_rect(&self) -> HostRect {
        HostRect {
            span: self.host.span(),
            layout: self.layout,
        }
    }

    /// The place's buffer and its memory, if that is incoherent and the host has mapped this very rectangle of it.
    fn incoherent_in_place(&self) -> Option<(&Buffer, HostRect)> {
        let Place::Buffer(buffer, layout) = self.place else {
            return None;
        };
        let span = buffer.host.filter(|_| buffer.is_incoherent)?;
        let offset = offset_in(buffer, self.host_rect().bounds(self.extent))?;
        let hosts = Layout {
            offset,
            ..self.layout
        };
        layout
            .coincides(hosts, self.extent)
            .then_some((buffer, HostRect { span, layout }))
    }

    fn route(&self, stream: &mut Stream) -> Result<Route> {
        stream.check()?;
        self.place.assert_holds(self.extent);
        let bounds = self.host_rect().bounds(self.extent);
        let readback = stream.batches.last_readback(bounds);
        if let Some((buffer, mapped)) = self.incoherent_in_place() {
            // A map must follow the last write. An unmap only flushes, which it can do now.
            stream.poll();
            stream.check()?;
            let serial = stream.blocks_host_until(buffer, false);
            return Ok(if self.is_read() && serial > stream.completed() {
                Route::After(serial)
            } else {
                Route::Mapped(mapped)
            });
        }
        let pinned = stream.pinned.overlapping(bounds);
        // The device orders a copy only with the uses of its own two buffers, so no other may have the memory.
        if let [buffer] = &pinned[..]
            && !buffer.is_incoherent
            && self.direction != Direction::WriteNow
            && let Some(offset) = offset_in(buffer, bounds)
        {
            return Ok(match readback {
                Some(serial) => Route::After(serial),
                None => Route::Pinned(
                    buffer.clone(),
                    Layout {
                        offset,
                        ..self.layout
                    },
                ),
            });
        }

        // From here on the host touches its memory itself.
        let uses = pinned
            .iter()
            .map(|buffer| stream.blocks_host_until(buffer, self.is_read()));
        let unread = readback.filter(|_| !self.is_read());
        if let Some(serial) = uses.chain(unread).max()
            && serial > stream.completed()
        {
            return Ok(Route::After(serial));
        }
        if let Place::Buffer(buffer, layout) = self.place
            && let Some(span) = self.direct_view(stream, buffer)
        {
            // A read must also follow earlier readbacks to the same memory.
            let last_conflict = stream.blocks_host_until(buffer, !self.is_read());
            let serial = last_conflict.max(readback.unwrap_or(0));
            if serial > stream.completed() {
                stream.poll();
                stream.check()?;
            }
            if serial <= stream.completed() {
                return Ok(Route::Mapped(HostRect { span, layout }));
            }
            if rect::volume(self.extent) > stream.device().caps.tuning.bulk_bytes {
                return Ok(Route::After(serial));
            }
        }
        Ok(Route::Staged {
            must_finish: self.is_read() && !pinned.is_empty(),
            // A transfer queue's readbacks could pass an earlier one to the same memory.
            aside: self.transfer_queue(stream).filter(|_| readback.is_none()),
        })
    }

    /// The buffer's memory, if the host had best copy to or from that itself.
    fn direct_view(&self, stream: &Stream, buffer: &Buffer) -> Option<Span> {
        let is_small = rect::volume(self.extent) <= stream.device().caps.tuning.window_bytes;
        let suits_window = !self.is_read() && is_small && !buffer.needs_clearing();
        buffer.host.or(buffer.window.filter(|_| suits_window))
    }

    /// The transfer queue to use, as far as the place goes.
    fn transfer_queue(&self, stream: &Stream) -> Option<QueueRole> {
        stream
            .can_go_aside(self.place, self.extent)
            .then_some(match self.direction {
                Direction::Read => QueueRole::Download,
                Direction::Write | Direction::WriteNow => QueueRole::Upload,
            })
    }

    fn copy_pinned(
        &self,
        stream: &mut Stream,
        pinned: &Arc<Buffer>,
        layout: Layout,
    ) -> Result<Serial> {
        if let Place::Buffer(buffer, own) = self.place
            && Arc::ptr_eq(buffer, pinned)
            && own.coincides(layout, self.extent)
        {
            // The host has mapped the buffer itself, and needs only the last write to have ended.
            return Ok(stream.blocks_host_until(buffer, false));
        }
        let pinned = Place::Buffer(pinned, layout);
        let aside = self
            .transfer_queue(stream)
            .filter(|_| stream.can_go_aside(pinned, self.extent));
        self.copy_on_device(stream, aside, pinned, None)?;
        Ok(stream.recorded())
    }

    /// Between the place and `other`, which stands for the host.
    fn copy_on_device(
        &self,
        stream: &mut Stream,
        aside: Option<QueueRole>,
        other: Place,
        readback: Option<Readback>,
    ) -> Result<()> {
        let ends @ [source, target] = if self.is_read() {
            [self.place, other]
        } else {
            [other, self.place]
        };
        if let Some(queue) = aside {
            return stream.copy_aside(queue, ends, self.extent, readback);
        }
        stream.copy(source, target, self.extent)?;
        stream.batch()?.readbacks.extend(readback);
        Ok(())
    }

    /// Between the host's memory and `mapped`, which is the place. It needs no batch.
    fn copy_mapped(&self, mapped: HostRect) -> Result<Serial> {
        let Place::Buffer(buffer, _) = self.place else {
            unreachable!("only buffers are mapped")
        };
        let bounds = mapped.bounds(self.extent);
        let is_in_place = self.incoherent_in_place().is_some();
        // A write needs it for the rest of the atoms that it changes.
        if self.is_read() || !is_in_place {
            buffer.invalidate(bounds)?;
        }
        if !is_in_place {
            self.copy_on_host(mapped);
        }
        if !self.is_read() {
            buffer.flush(bounds)?;
        }
        Ok(0)
    }

    /// Between the host's memory and `other`, which lies in the place's buffer or in staging that the caller holds.
    fn copy_on_host(&self, other: HostRect) {
        let (source, target) = if self.is_read() {
            (other, self.host_rect())
        } else {
            (self.host_rect(), other)
        };
        // SAFETY: the host's memory is valid while it is borrowed, and a buffer's while it lives.
        unsafe { copy::copy(source, target, self.extent) };
    }

    fn stage_at_once(&self, stream: &mut Stream) -> Result<Serial> {
        let staged = stream.take_staging(self.extent)?;
        if !self.is_read() {
            self.copy_on_host(staged.rect);
        }
        self.record_staged(stream, None, staged)
    }

    fn stage_in_pieces(
        &self,
        shared: &mut impl SharedStream,
        aside: Option<QueueRole>,
    ) -> Result<Serial> {
        let bytes = rect::volume(self.extent);
        let limit = (bytes / PIECES)
            .next_power_of_two()
            .clamp(SMALL_CHUNK_BYTES, LARGE_CHUNK_BYTES);
        let mut serial = 0;
        for (at, extent) in rect::pieces(self.extent, limit) {
            let piece = Transfer {
                layout: self.layout.shifted(at),
                place: self.place.shifted(at),
                extent,
                ..*self
            };
            let staged = await_staging(shared, extent)?;
            if !self.is_read() {
                piece.copy_on_host(staged.rect);
            }
            serial = shared.with(|stream| {
                let serial = piece.record_staged(stream, aside, staged)?;
                if bytes > limit {
                    stream.flush()?;
                }
                Ok(serial)
            })?;
        }
        Ok(serial)
    }

    /// Records the copy between the place and staging, which for a write has been filled.
    fn record_staged(
        &self,
        stream: &mut Stream,
        aside: Option<QueueRole>,
        staged: Staged,
    ) -> Result<Serial> {
        let readback = self.is_read().then(|| Readback {
            source: staged.rect,
            target: self.host.clone(),
            layout: self.layout,
            extent: self.extent,
        });
        let copied = self.copy_on_device(stream, aside, staged.place(), readback);
        let serial = stream.recorded();
        let queue = aside.unwrap_or(stream.batches.queue());
        stream.staging.give_back(staged, queue, serial);
        copied.map(|()| serial)
    }
}

/// Where `span` starts in the buffer's host memory, if all of it lies there.
fn offset_in(buffer: &Buffer, span: Span) -> Option<u64> {
    let offset = span.address().checked_sub(buffer.host?.address())?;
    (offset + span.len <= buffer.size()).then_some(offset)
}

fn await_staging(shared: &mut impl SharedStream, extent: Extent) -> Result<Staged> {
    enum Room {
        Taken(Staged),
        After(Serial),
        /// That of a transfer queue's batch, which need not wait its turn to be retired.
        Aside(Ticket),
    }
    loop {
        let room = shared.with(|stream| {
            stream.poll();
            stream.check()?;
            if let Some(serial) = stream.staging.full_until(extent, stream.batches.released()) {
                let aside = stream.batches.ticket_aside(serial);
                return Ok(aside.map_or(Room::After(serial), Room::Aside));
            }
            if stream.batches.is_congested() {
                return Ok(Room::After(stream.completed() + 1));
            }
            stream.take_staging(extent).map(Room::Taken)
        })?;
        match room {
            Room::Taken(staged) => return Ok(staged),
            Room::After(serial) => shared.wait(serial)?,
            Room::Aside(ticket) => ticket.wait(),
        }
    }
}

impl Stream {
    /// Makes it known that others hold pointers into this buffer's host memory. Transfers from and
    /// to them then run on the device, in order with the buffer's other uses.
    pub fn pin(&mut self, buffer: &Arc<Buffer>) {
        self.pinned.insert(buffer);
    }

    fn take_staging(&mut self, extent: Extent) -> Result<Staged> {
        if !self.staging.has_room(extent, self.batches.released()) {
            self.poll();
        }
        self.staging
            .take(&self.pool, extent, self.batches.released())
    }

    /// Writes a few bytes of the caller's own, which no command knows of. It never has to wait. Gives the
    /// batch that ends it.
    pub fn write_bytes(
        &mut self,
        bytes: &[u8],
        buffer: &Arc<Buffer>,
        offset: u64,
    ) -> Result<Serial> {
        let mut serial = 0;
        let offsets = (offset..).step_by(SMALL_CHUNK_BYTES as usize);
        for (piece, offset) in bytes.chunks(SMALL_CHUNK_BYTES as usize).zip(offsets) {
            let extent = [piece.len() as u64, 1, 1];
            // SAFETY: the transfer only reads the memory, and not after this call.
            let host = unsafe { HostMemory::new(piece.as_ptr().cast_mut(), extent[0]) };
            let transfer = Transfer {
                direction: Direction::WriteNow,
                host: &host,
                layout: Layout::packed(0, extent),
                place: Place::Buffer(buffer, Layout::packed(offset, extent)),
                extent,
            };
            serial = match transfer.route(self)? {
                Route::Mapped(mapped) => transfer.copy_mapped(mapped)?,
                _ => transfer.stage_at_once(self)?,
            };
        }
        Ok(serial)
    }
}
