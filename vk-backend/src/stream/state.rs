//! The stream itself: its parts, and the steps that every command takes through them.

use super::batch::Batch;
use super::batching::{Batches, Urgency, Weight};
use super::dispatch::Dispatch;
use super::hazards::{Access, Hazards, Resource};
use super::pinned::PinnedRanges;
use super::staging::Staging;
use super::ticket::{Serial, Ticket};
use super::timing::{Interval, Timer};
use crate::device::{Device, QueueIndex};
use crate::error::{Error, Result};
use crate::memory::buffer::Buffer;
use crate::memory::pool::{Placement, Pool};
use crate::process::exit;
use ash::vk::{self, PipelineStageFlags as Stages};
use std::sync::Arc;

pub(super) const SCRATCH_BYTES: u64 = 4 << 20;
/// The alarm's two words as they start: not raised, and the step that shaders probe their loops with.
const QUIET_ALARM: [u32; 2] = [0, 2];

/// Records commands on the resources of one pool, and submits them to one hardware queue.
pub struct Stream {
    pub(super) pool: Arc<Pool>,
    pub(super) batches: Batches,
    pub(super) hazards: Hazards,
    pub(super) staging: Staging,
    timer: Timer,
    pub(super) pinned: PinnedRanges,
    scratch: Option<Arc<Buffer>>,
    alarm: Option<Arc<Buffer>>,
    failure: Option<Error>,
}

impl Stream {
    pub fn new(pool: &Arc<Pool>, queue: QueueIndex) -> Self {
        let device = &pool.device;
        Stream {
            pool: pool.clone(),
            batches: Batches::new(device, queue),
            hazards: Hazards::new(),
            staging: Staging::new(),
            timer: Timer::new(
                device.queue(queue).timestamp_bits,
                device.caps.timestamp_period,
            ),
            pinned: PinnedRanges::default(),
            scratch: None,
            alarm: None,
            failure: None,
        }
    }

    pub fn pool(&self) -> &Arc<Pool> {
        &self.pool
    }

    pub(super) fn device(&self) -> &Arc<Device> {
        &self.pool.device
    }

    /// The batch whose end is the end of all that has been recorded.
    pub fn recorded(&self) -> Serial {
        self.batches.recorded()
    }

    /// The last batch known to have ended well.
    pub fn completed(&self) -> Serial {
        self.batches.completed()
    }

    /// Once set, nothing past [`Self::completed`] will ever end, and every command is refused.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref().or(exit::refusal())
    }

    pub fn check(&self) -> Result<()> {
        self.failure().cloned().map_or(Ok(()), Err)
    }

    fn fail(&mut self, error: Error) {
        self.batches.abandon();
        self.failure.get_or_insert(error);
    }

    /// Submits all that has been recorded.
    pub fn flush(&mut self) -> Result<()> {
        let Some(batch) = self.batches.open() else {
            // Static destructors flush, which needs no driver if there is nothing to submit.
            return if exit::has_begun() {
                Ok(())
            } else {
                self.check()
            };
        };
        self.check()?;
        if batch.writes_host {
            batch.barrier(self.hazards.barrier_to_host());
        }
        if let Err(error) = self.batches.submit() {
            self.fail(error);
        }
        self.check()
    }

    /// Submits if that keeps the device busy, after a command of this weight.
    pub fn pace(&mut self, weight: Weight) -> Result<()> {
        let is_due = match self.batches.urgency(weight) {
            Urgency::Now => true,
            Urgency::Later => false,
            Urgency::IfFewerThan(limit) => {
                self.poll();
                self.batches.running() < limit
            }
        };
        if is_due { self.flush() } else { Ok(()) }
    }

    /// The batch to wait for before recording more, if too much is in flight. A stream takes commands
    /// regardless, but only a caller who heeds this bounds its memory.
    pub fn congestion(&mut self) -> Option<Serial> {
        let look = |stream: &Stream| {
            if stream.batches.is_congested() {
                return Some(stream.completed() + 1);
            }
            stream.staging.small_ring_full_until(stream.completed())
        };
        look(self)?;
        self.poll();
        look(self)
    }

    /// Retires the batches that are done.
    pub fn poll(&mut self) {
        loop {
            match self.retire_oldest() {
                Ok(true) => {}
                Ok(false) => return,
                Err(error) => return self.fail(error),
            }
        }
    }

    /// Says whether there was a batch to retire.
    fn retire_oldest(&mut self) -> Result<bool> {
        let Some(batch) = self.batches.oldest() else {
            return Ok(false);
        };
        if !batch.ticket.is_done()? {
            return Ok(false);
        }
        self.timer.resolve(&mut batch.queries)?;
        if self.is_alarmed() {
            return Err(Error::LoopLimit(self.device().caps.driver.clone()));
        }
        self.batches.retire_oldest();
        if self.recorded() == self.completed() {
            self.hazards.device_is_idle();
        }
        Ok(true)
    }

    /// What to wait on, before polling, to come closer to the end of `serial`. Submits if need be.
    /// `None` if it has been retired or never will be.
    pub fn ticket(&mut self, serial: Serial) -> Option<Ticket> {
        if serial > self.batches.submitted() {
            self.flush().ok()?;
        }
        self.batches.ticket(serial)
    }

    /// What [`tuff_abi::Buffer::Alarm`] describes. Once a shader has raised it, the stream fails.
    pub fn alarm(&mut self) -> Result<Arc<Buffer>> {
        if let Some(alarm) = &self.alarm {
            return Ok(alarm.clone());
        }
        let alarm = Buffer::new(
            &self.pool,
            size_of_val(&QUIET_ALARM) as u64,
            Placement::Host,
        )?;
        let memory = alarm
            .host()
            .ok_or(Error::Unsupported("mapping host memory"))?;
        memory.write_at(0, QUIET_ALARM.map(u32::to_le_bytes).as_flattened());
        Ok(self.alarm.insert(alarm).clone())
    }

    fn is_alarmed(&self) -> bool {
        let Some(span) = self.alarm.as_ref().and_then(|alarm| alarm.host) else {
            return false;
        };
        // SAFETY: the buffer is mapped and aligned. A later batch may be writing the word, hence the volatile read.
        unsafe { span.pointer.cast::<u32>().read_volatile() != 0 }
    }

    /// Device memory for the steps within one command.
    pub(super) fn scratch(&mut self) -> Result<Arc<Buffer>> {
        if let Some(scratch) = &self.scratch {
            return Ok(scratch.clone());
        }
        let scratch = Buffer::new(&self.pool, SCRATCH_BYTES, Placement::Device)?;
        Ok(self.scratch.insert(scratch).clone())
    }

    /// Times the commands from here to [`Self::stop_timing`], which then do not overlap earlier ones.
    pub fn start_timing(&mut self) {
        self.timer.arm();
    }

    /// `None` if the device was given nothing to do.
    pub fn stop_timing(&mut self) -> Result<Option<Interval>> {
        let Some(start) = self.timer.stop() else {
            return Ok(None);
        };
        let batch = self.batch()?;
        let end = batch.queries.write(batch.commands)?;
        Ok(Some(Interval { start, end }))
    }

    /// The open batch, begun if there is none.
    pub(super) fn batch(&mut self) -> Result<&mut Batch> {
        if self.batches.has_none_free() {
            self.poll();
        }
        self.check()?;
        self.batches.open_or_begin()
    }

    /// Readies the stream for one command, which must be recorded next, into the batch returned.
    pub(super) fn command(&mut self, stage: Stages, accesses: &[Access]) -> Result<&mut Batch> {
        let timed = self.timer.is_armed();
        if timed && !self.batch()?.queries.has_room_for_interval() {
            self.flush()?;
        }
        self.batch()?;
        let serial = self.recorded();
        let batch = self.batches.open_or_begin()?;
        if let Some(barrier) = self.hazards.admit(stage, accesses, timed) {
            batch.barrier(barrier);
        }
        if timed {
            self.timer.start(batch.queries.write(batch.commands)?);
        }
        for &access in accesses {
            if self.hazards.note(access, serial) {
                batch.hold(access.resource);
            }
            if let Resource::Buffer(buffer) = access.resource {
                debug_assert!(
                    Arc::ptr_eq(buffer.pool(), &self.pool),
                    "ids are a pool's own"
                );
                batch.writes_host |= access.write && buffer.host.is_some();
            }
        }
        batch.count += 1;
        Ok(batch)
    }

    /// [`Self::command`] for one of Vulkan's copy and fill commands.
    pub(super) fn transfer_command(&mut self, accesses: &[Access]) -> Result<vk::CommandBuffer> {
        Ok(self.command(Stages::TRANSFER, accesses)?.commands)
    }

    pub fn dispatch(&mut self, dispatch: &Dispatch) -> Result<()> {
        self.command(Stages::COMPUTE_SHADER, &dispatch.accesses())?
            .dispatch(dispatch)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // After a failure nothing is running.
        while let Some(ticket) = self.ticket(self.recorded()) {
            ticket.wait();
            self.poll();
        }
    }
}
