//! Pinned memory that host data passes through: two rings of chunks, one for small transfers and one
//! for the pieces of large ones. Chunks are made as they are needed.
//!
//! A chunk leaves its ring while a transfer fills it, so the filling needs no lock.

use super::ticket::Serial;
use crate::error::{Error, Result};
use crate::host::copy::HostRect;
use crate::host::rect::{self, Extent, Layout};
use crate::memory::buffer::Buffer;
use crate::memory::place::Place;
use crate::memory::pool::Pool;
use crate::queues::{ByRole, QueueRole};
use std::collections::VecDeque;
use std::sync::Arc;

pub(crate) const SMALL_CHUNK_BYTES: u64 = 1 << 20;
pub(crate) const LARGE_CHUNK_BYTES: u64 = 16 << 20;
const SMALL_CHUNKS: usize = 16;
const LARGE_CHUNKS: usize = 4;
/// Suits every texel, and the offset of every binding.
const ALIGNMENT: u64 = 256;

struct Chunk {
    buffer: Arc<Buffer>,
    filled: u64,
    /// The last batch of each queue that uses it.
    users: ByRole<Serial>,
}

impl Chunk {
    /// A batch that still needs it, when each queue has `released` its batches up to there.
    fn needed_by(&self, released: ByRole<Serial>) -> Option<Serial> {
        let queue = QueueRole::ALL
            .into_iter()
            .find(|&queue| self.users[queue] > released[queue])?;
        Some(self.users[queue])
    }

    fn is_free(&self, released: ByRole<Serial>) -> bool {
        self.needed_by(released).is_none()
    }
}

struct Ring {
    /// The one at the back is being filled, and the one at the front is the oldest.
    chunks: VecDeque<Chunk>,
    chunk_bytes: u64,
    /// It grows past this many chunks only for a caller that cannot wait.
    limit: usize,
}

impl Ring {
    fn new(chunk_bytes: u64, limit: usize) -> Self {
        Ring {
            chunks: VecDeque::new(),
            chunk_bytes,
            limit,
        }
    }

    fn has_room_at_back(&self, bytes: u64, released: ByRole<Serial>) -> bool {
        let has_room =
            |chunk: &Chunk| chunk.is_free(released) || chunk.filled + bytes <= self.chunk_bytes;
        self.chunks.back().is_some_and(has_room)
    }

    /// The batch that must end before the ring has another chunk within its limit.
    fn exhausted_until(&self, released: ByRole<Serial>) -> Option<Serial> {
        let oldest = self.chunks.front()?;
        oldest
            .needed_by(released)
            .filter(|_| self.chunks.len() >= self.limit)
    }

    fn take(&mut self, pool: &Arc<Pool>, bytes: u64, released: ByRole<Serial>) -> Result<Chunk> {
        let reused = if self.has_room_at_back(bytes, released) {
            self.chunks.pop_back()
        } else if self
            .chunks
            .front()
            .is_some_and(|oldest| oldest.is_free(released))
        {
            self.chunks.pop_front()
        } else {
            None
        };
        Ok(match reused {
            // Starting over keeps a run of small transfers in the processor's cache.
            Some(chunk) if chunk.is_free(released) => Chunk { filled: 0, ..chunk },
            Some(chunk) => chunk,
            None => Chunk {
                buffer: Buffer::staging(pool, self.chunk_bytes)?,
                filled: 0,
                users: ByRole::default(),
            },
        })
    }
}

/// Room for a packed rectangle. It holds its memory.
pub(crate) struct Staged {
    chunk: Chunk,
    pub rect: HostRect,
}

impl Staged {
    pub fn place(&self) -> Place<'_> {
        Place::Buffer(&self.chunk.buffer, self.rect.layout)
    }
}

pub(crate) struct Staging {
    small: Ring,
    large: Ring,
}

fn room_for(extent: Extent) -> u64 {
    rect::volume(extent).next_multiple_of(ALIGNMENT)
}

impl Staging {
    pub fn new() -> Self {
        Staging {
            small: Ring::new(SMALL_CHUNK_BYTES, SMALL_CHUNKS),
            large: Ring::new(LARGE_CHUNK_BYTES, LARGE_CHUNKS),
        }
    }

    fn ring(&mut self, bytes: u64) -> &mut Ring {
        if bytes <= SMALL_CHUNK_BYTES {
            &mut self.small
        } else {
            &mut self.large
        }
    }

    /// Whether [`Self::take`] would go on filling the current chunk.
    pub fn has_room(&mut self, extent: Extent, released: ByRole<Serial>) -> bool {
        let bytes = room_for(extent);
        self.ring(bytes).has_room_at_back(bytes, released)
    }

    /// The batch to wait for, if [`Self::take`] would otherwise grow a ring past its limit.
    pub fn full_until(&mut self, extent: Extent, released: ByRole<Serial>) -> Option<Serial> {
        if self.has_room(extent, released) {
            return None;
        }
        self.ring(room_for(extent)).exhausted_until(released)
    }

    /// The same for small transfers, whatever their size.
    pub fn small_ring_full_until(&self, released: ByRole<Serial>) -> Option<Serial> {
        self.small.exhausted_until(released)
    }

    /// Room for at most [`LARGE_CHUNK_BYTES`].
    pub fn take(
        &mut self,
        pool: &Arc<Pool>,
        extent: Extent,
        released: ByRole<Serial>,
    ) -> Result<Staged> {
        let bytes = room_for(extent);
        let mut chunk = self.ring(bytes).take(pool, bytes, released)?;
        let span = chunk
            .buffer
            .host
            .ok_or(Error::Unsupported("mapping host memory"))?;
        let layout = Layout::packed(chunk.filled, extent);
        chunk.filled += bytes;
        Ok(Staged {
            chunk,
            rect: HostRect { span, layout },
        })
    }

    /// The room is in use until `queue` has released its batch `serial`.
    pub fn give_back(&mut self, staged: Staged, queue: QueueRole, serial: Serial) {
        let mut chunk = staged.chunk;
        chunk.users[queue] = serial;
        self.ring(chunk.buffer.size()).chunks.push_back(chunk);
    }
}
