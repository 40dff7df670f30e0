//! Pinned memory that host data passes through: two rings of chunks, one for small transfers and one
//! for the pieces of large ones. Chunks are made as they are needed.

use crate::host::HostRect;
use crate::{Buffer, Error, Extent, Layout, Placement, Result, Serial, Stream, rect};
use std::collections::VecDeque;
use std::sync::Arc;

pub(crate) const SMALL_CHUNK: u64 = 1 << 20;
pub(crate) const LARGE_CHUNK: u64 = 16 << 20;
/// The size of each ring's chunks, and how many it may have.
const RINGS: [(u64, usize); 2] = [(SMALL_CHUNK, 16), (LARGE_CHUNK, 4)];

struct Chunk {
    buffer: Arc<Buffer>,
    filled: u64,
    /// The last batch that uses it.
    serial: Serial,
}

/// In each ring the chunk at the back is being filled, and the one at the front is the oldest.
#[derive(Default)]
pub(crate) struct Staging([VecDeque<Chunk>; 2]);

/// Room for a packed rectangle, until the batch that was open when it was made is retired.
pub(crate) struct Staged {
    pub buffer: Arc<Buffer>,
    pub host: HostRect,
}

impl Stream {
    /// Room for at most [`LARGE_CHUNK`] bytes. The commands that use it must be recorded next, and
    /// followed by [`Self::unstage`].
    pub(crate) fn stage(&mut self, extent: Extent) -> Result<Staged> {
        let bytes = rect::volume(extent).next_multiple_of(256);
        let ring = usize::from(bytes > SMALL_CHUNK);
        let (chunk_bytes, most) = RINGS[ring];
        let completed = self.completed();
        let mut chunk = match self.staging.0[ring].pop_back() {
            // Starting over keeps a run of small transfers in the processor's cache.
            Some(chunk) if chunk.serial <= completed => Chunk { filled: 0, ..chunk },
            Some(chunk) if chunk.filled + bytes <= chunk_bytes => chunk,
            full => {
                self.staging.0[ring].extend(full);
                self.poll();
                let chunks = &self.staging.0[ring];
                if chunks.len() >= most {
                    self.wait(chunks[0].serial)?;
                }
                let completed = self.completed();
                let chunks = &mut self.staging.0[ring];
                let free = chunks
                    .front()
                    .is_some_and(|chunk| chunk.serial <= completed);
                let buffer = match free.then(|| chunks.pop_front()).flatten() {
                    Some(chunk) => chunk.buffer,
                    None => Buffer::new(&self.pool, chunk_bytes, Placement::Host)?,
                };
                Chunk {
                    buffer,
                    filled: 0,
                    serial: 0,
                }
            }
        };
        let memory = chunk
            .buffer
            .host()
            .ok_or(Error::Unsupported("mapping host memory"))?;
        let host = HostRect {
            memory,
            layout: Layout::packed(chunk.filled, extent),
        };
        let staged = Staged {
            buffer: chunk.buffer.clone(),
            host,
        };
        chunk.filled += bytes;
        self.staging.0[ring].push_back(chunk);
        Ok(staged)
    }

    /// Notes that the room is in use until all that has been recorded ends.
    pub(crate) fn unstage(&mut self, staged: Staged) {
        let serial = self.recorded();
        for chunk in self.staging.0.iter_mut().filter_map(VecDeque::back_mut) {
            if Arc::ptr_eq(&chunk.buffer, &staged.buffer) {
                chunk.serial = serial;
            }
        }
    }

    /// Whether `buffer` is staging memory. No two commands in flight share a byte of that, so it
    /// needs no barriers.
    pub(crate) fn is_staging(&self, buffer: &Arc<Buffer>) -> bool {
        self.staging
            .0
            .iter()
            .filter_map(VecDeque::back)
            .any(|chunk| Arc::ptr_eq(&chunk.buffer, buffer))
    }
}
