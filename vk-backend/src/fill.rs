//! Filling buffers and images with a pattern.

use crate::copy::SCRATCH_BYTES;
use crate::rect::{self, Extent, Layout};
use crate::stream::{Engines, Resource};
use crate::{Buffer, Place, Result, Stream};
use std::sync::Arc;

/// A fill up to this long is an upload. A longer one repeats a tile of this length.
const TILE: u64 = 4096;

impl Stream {
    /// The pattern's length is a power of two up to 128, and divides the rectangle's width.
    pub fn fill(&mut self, target: Place, extent: Extent, pattern: &[u8]) -> Result<()> {
        if let Place::Buffer(buffer, layout) = target
            && layout.is_packed(extent)
        {
            return self.fill_run(buffer, layout.offset, rect::volume(extent), pattern);
        }
        // Of its own, since the copies below may need the stream's scratch buffer.
        let bytes = rect::volume(extent).min(SCRATCH_BYTES);
        let source = Buffer::new(&self.pool, bytes, crate::Placement::Device)?;
        self.fill_run(&source, 0, bytes, pattern)?;
        for (at, piece) in rect::pieces(extent, bytes) {
            self.copy(
                Place::Buffer(&source, Layout::packed(0, piece)),
                target.shifted(at),
                piece,
            )?;
        }
        Ok(())
    }

    fn fill_run(
        &mut self,
        buffer: &Arc<Buffer>,
        offset: u64,
        bytes: u64,
        pattern: &[u8],
    ) -> Result<()> {
        // The bytes of the fill from `start` on.
        let run = |start: u64, len: u64| -> Vec<u8> {
            pattern
                .iter()
                .cycle()
                .skip(start as usize % pattern.len())
                .take(len as usize)
                .copied()
                .collect()
        };
        if bytes < 2 * TILE {
            return self.write_bytes(&run(0, bytes), buffer, offset);
        }

        // NVIDIA's `vkCmdFillBuffer` fills the wrong range from an offset that is not a multiple of 16.
        let head = (buffer.base + offset).wrapping_neg() % 16;
        let tile = run(head, TILE);
        let word = [tile[0], tile[1], tile[2], tile[3]];
        let is_word = tile[..128].chunks(4).all(|chunk| chunk == word);
        let body = (bytes - head) & !(if is_word { 16 } else { TILE } - 1);
        if is_word {
            let commands = self.command(Engines::TRANSFER, &[(Resource::Buffer(buffer), true)])?;
            let start = buffer.base + offset + head;
            // SAFETY: the command buffer is recording, and the batch holds the buffer.
            unsafe {
                self.device.raw.cmd_fill_buffer(
                    commands,
                    buffer.raw,
                    start,
                    body,
                    u32::from_ne_bytes(word),
                )
            };
        } else {
            let scratch = self.scratch()?;
            self.write_bytes(&tile, &scratch, 0)?;
            let extent = [TILE, body / TILE, 1];
            let target = Place::Buffer(buffer, Layout::packed(offset + head, extent));
            self.copy(Place::Buffer(&scratch, Layout::default()), target, extent)?;
        }
        self.write_bytes(&run(0, head), buffer, offset)?;
        self.write_bytes(
            &run(head + body, bytes - head - body),
            buffer,
            offset + head + body,
        )
    }
}
