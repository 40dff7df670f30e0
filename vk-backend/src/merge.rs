//! Carrying the changes in a copy back to an original that may have changed too.

use crate::{
    Buffer, Descriptor, DescriptorKind, Dispatch, Layout, Module, Pipeline, Place, Placement,
    Result, Stream,
};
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
        let pipeline = &self.merge_shader()?;
        let alignment = self
            .device
            .caps
            .limits
            .min_storage_buffer_offset_alignment
            .max(4);
        let total = snapshot.contents.size();
        for done in (0..total).step_by(BYTES_IN_A_DISPATCH as usize) {
            let bytes = BYTES_IN_A_DISPATCH.min(total - done);
            let mut push = Vec::new();
            let mut bind = |buffer: &Arc<Buffer>, offset: u64| {
                let start = buffer.base + offset + done;
                let skipped = start % alignment;
                push.extend((skipped as u32 / 4).to_le_bytes());
                Descriptor::Buffer(buffer.clone(), start - skipped, skipped + bytes)
            };
            let descriptors = [
                (bind(&snapshot.contents, 0), false),
                (bind(changed, offset), false),
                (bind(&snapshot.original, snapshot.offset), true),
            ];
            let words = bytes as u32 / 4;
            push.extend(words.to_le_bytes());
            self.dispatch(&Dispatch {
                pipeline,
                push: &push,
                descriptors: &descriptors,
                addressed: &[],
                groups: [words.div_ceil(tuff_transfer::GROUP_SIZE), 1, 1],
            })?;
        }
        Ok(())
    }

    fn merge_shader(&mut self) -> Result<Arc<Pipeline>> {
        if let Some(pipeline) = &self.merge_shader {
            return Ok(pipeline.clone());
        }
        let bindings = vec![DescriptorKind::StorageBuffer; 3];
        let module = Module::new(&self.device, tuff_transfer::MERGE, bindings, 16, None)?;
        Ok(self
            .merge_shader
            .insert(Pipeline::new(&module, &[])?)
            .clone())
    }
}
