//! Filling buffers and images with a pattern.

use super::hazards::{Access, Resource};
use super::state::{SCRATCH_BYTES, Stream};
use crate::error::Result;
use crate::host::rect::{self, Extent, Layout};
use crate::memory::buffer::Buffer;
use crate::memory::place::Place;
use crate::memory_types::Placement;
use ash::vk::PipelineStageFlags as Stages;
use std::sync::Arc;

/// A fill up to this long is an upload. A longer one repeats a tile of this length.
const TILE: u64 = 4096;

impl Stream {
    /// The pattern's length is a power of two up to 128, and divides the rectangle's width.
    pub fn fill(&mut self, target: Place, extent: Extent, pattern: &[u8]) -> Result<()> {
        target.assert_holds(extent);
        if let Place::Buffer(buffer, layout) = target
            && layout.is_packed(extent)
        {
            return self.fill_run(buffer, layout.offset, rect::volume(extent), pattern);
        }
        // Of its own, since the copies below may need the stream's scratch buffer.
        let bytes = rect::volume(extent).min(SCRATCH_BYTES);
        let source = Buffer::new(&self.pool, bytes, Placement::Device)?;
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
            self.write_bytes(&run(0, bytes), buffer, offset)?;
            return Ok(());
        }

        // Copying tiles is quickest from a multiple of 16 too.
        let is_word = pattern
            .chunks(4)
            .all(|chunk| chunk == &pattern[..chunk.len()]);
        let alignment = if is_word && !self.pool.quirks.misplaced_fills {
            4
        } else {
            16
        };
        let head = (buffer.base + offset).wrapping_neg() % alignment;
        let tile = run(head, TILE);
        let word = [tile[0], tile[1], tile[2], tile[3]];
        let unit = if is_word { alignment } else { TILE };
        let body = (bytes - head) / unit * unit;
        if is_word {
            let batch =
                self.command(Stages::TRANSFER, &[Access::write(Resource::Buffer(buffer))])?;
            batch.fill(
                buffer,
                buffer.base + offset + head,
                body,
                u32::from_ne_bytes(word),
            );
            self.expect_transfer(body)?;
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
        )?;
        Ok(())
    }
}
