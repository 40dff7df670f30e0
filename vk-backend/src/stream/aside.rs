//! Large transfers on the device's transfer queues, where they run beside kernels.
//! Each is a batch of its own, and is submitted at once.

use super::batch::runs;
use super::hazards::{Access, Resource};
use super::state::Stream;
use super::ticket::Readback;
use crate::error::Result;
use crate::host::rect::{self, Extent};
use crate::memory::place::Place;
use crate::queues::QueueRole;
use ash::vk::{self, PipelineStageFlags as Stages};

impl Stream {
    /// Whether this end lets a transfer go to a transfer queue. Those run no shaders, and do not measure time.
    pub(super) fn can_go_aside(&self, place: Place, extent: Extent) -> bool {
        let Place::Buffer(buffer, layout) = place else {
            return false;
        };
        buffer.is_concurrent
            && rect::volume(extent) >= self.device().caps.tuning.aside_bytes
            && layout.is_packed(extent)
            && !buffer.needs_clearing()
            && !self.is_timing()
    }

    /// Submits a copy between two ends that [can go aside](Self::can_go_aside), or a part of it.
    pub(super) fn copy_aside(
        &mut self,
        queue: QueueRole,
        [source, target]: [Place; 2],
        extent: Extent,
        readback: Option<Readback>,
    ) -> Result<()> {
        source.assert_holds(extent);
        target.assert_holds(extent);
        let (Place::Buffer(source, from), Place::Buffer(target, to)) = (source, target) else {
            unreachable!("only buffers go aside")
        };
        self.leave_queue()?;
        self.poll();
        self.check()?;
        let read = Access {
            resource: Resource::Buffer(source),
            write: false,
        };
        let accesses = [read, Access::write(Resource::Buffer(target))];
        let serial = self.recorded() + 1;
        let mut batch = self.batches.begin(queue)?;
        batch.follows = self.missing_waits(queue, |stream, other| {
            stream.hazards[other].last_conflict(&accesses)
        });
        batch.reaches = self.order.milestone(queue, serial);
        self.order.note_followed(queue, &batch.follows);

        let hazards = &mut self.hazards[queue];
        if let Some(barrier) = hazards.admit(Stages::TRANSFER, &accesses, false) {
            batch.barrier(barrier);
        }
        for access in accesses {
            hazards.note(access, serial);
            batch.hold(access.resource);
        }
        let device = &self.pool.device;
        let bytes = rect::volume(extent);
        for (start, size) in runs(bytes) {
            let region = vk::BufferCopy {
                src_offset: source.base + from.offset + start,
                dst_offset: target.base + to.offset + start,
                size,
            };
            // SAFETY: the command buffer is recording, and the batch holds both buffers.
            unsafe {
                device
                    .raw
                    .cmd_copy_buffer(batch.commands, source.raw, target.raw, &[region])
            };
        }
        if target.host.is_some() {
            batch.barrier(hazards.barrier_to_host());
        }
        batch.readbacks.extend(readback);
        batch.expect(bytes as f64 / device.caps.tuning.copy_rate as f64, false);
        if let Err(error) = self.batches.run(batch) {
            self.fail(error);
        }
        self.check()
    }
}
