//! Carrying the changes in a copy back to an original that may have changed too.

use super::descriptor::{Bound, Descriptor};
use super::dispatch::Dispatch;
use super::state::Stream;
use crate::error::{Result, TransferShader};
use crate::host::rect::Layout;
use crate::memory::buffer::Buffer;
use crate::memory::place::Place;
use crate::memory_types::Placement;
use std::sync::Arc;

/// Within the least group count and binding range that Vulkan allows a device.
const BYTES_IN_A_DISPATCH: u64 = 16 << 20;

/// What a run of a buffer's bytes once held.
pub struct Snapshot {
    contents: Arc<Buffer>,
    original: Arc<Buffer>,
    offset: u64,
}

impl Snapshot {
    /// A buffer as long as the run, rounded up to whole words.
    pub fn contents(&self) -> &Arc<Buffer> {
        &self.contents
    }
}

impl Stream {
    /// `offset` is a multiple of 4.
    pub fn snapshot(
        &mut self,
        original: &Arc<Buffer>,
        offset: u64,
        bytes: u64,
    ) -> Result<Snapshot> {
        // The rest of the last word lies in the buffer's padding.
        let extent = [bytes.next_multiple_of(4), 1, 1];
        let contents = Buffer::new(&self.pool, extent[0], Placement::Device)?;
        let source = Place::Buffer(original, Layout::packed(offset, extent));
        self.copy(source, Place::Buffer(&contents, Layout::default()), extent)?;
        Ok(Snapshot {
            contents,
            original: original.clone(),
            offset,
        })
    }

    /// Compares the snapshot with the run at `offset` in `changed`, and writes the bytes that differ to
    /// the snapshot's original. `offset` is a multiple of 4.
    pub fn merge(&mut self, snapshot: &Snapshot, changed: &Arc<Buffer>, offset: u64) -> Result<()> {
        let pipeline = &self.pool.shaders.get(TransferShader::Merge)?;
        let alignment = self
            .device()
            .caps
            .limits
            .min_storage_buffer_offset_alignment
            .max(4);
        let total = snapshot.contents.size();
        Place::Buffer(
            changed,
            Layout {
                offset,
                ..Layout::default()
            },
        )
        .assert_holds([total, 1, 1]);
        for done in (0..total).step_by(BYTES_IN_A_DISPATCH as usize) {
            let bytes = BYTES_IN_A_DISPATCH.min(total - done);
            let mut push = Vec::new();
            let mut bind = |buffer: &Arc<Buffer>, offset: u64, write: bool| {
                let start = buffer.base + offset + done;
                let skipped = start % alignment;
                push.extend((skipped as u32 / 4).to_le_bytes());
                let descriptor = Descriptor::range(buffer, start - skipped, skipped + bytes);
                Bound { descriptor, write }
            };
            let bindings = [
                bind(&snapshot.contents, 0, false),
                bind(changed, offset, false),
                bind(&snapshot.original, snapshot.offset, true),
            ];
            let words = bytes as u32 / 4;
            push.extend(words.to_le_bytes());
            self.dispatch(&Dispatch {
                pipeline,
                push: &push,
                bindings: &bindings,
                addressed: &[],
                groups: [words.div_ceil(tuff_transfer::GROUP_SIZE), 1, 1],
            })?;
        }
        Ok(())
    }
}
