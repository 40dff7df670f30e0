//! The stream itself: its parts, and the steps that every command takes through them.

use super::batch::Batch;
use super::batching::{Batches, Urgency, Weight};
use super::cost::Costs;
use super::dispatch::Dispatch;
use super::hazards::{Access, Hazards, Resource};
use super::order::{Order, Turns};
use super::pinned::PinnedRanges;
use super::staging::Staging;
use super::ticket::{Serial, Ticket};
use super::timing::{Interval, Timer};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::memory::buffer::{ALIGNMENT, Buffer, Reach};
use crate::memory::pool::Pool;
use crate::memory_types::Placement;
use crate::process::exit;
use crate::queues::{ByRole, QueueRole};
use ash::vk::{self, PipelineStageFlags as Stages};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

pub(super) const SCRATCH_BYTES: u64 = 4 << 20;
/// The alarm's two words as they start: not raised, and the step that shaders probe their loops with.
const QUIET_ALARM: [u32; 2] = [0, 2];

/// Is told when the device began and ended each batch.
type Observer = Box<dyn Fn(Range<u64>) + Send>;

/// Records commands on the resources of one pool, and submits them to its device.
pub struct Stream {
    pub(super) pool: Arc<Pool>,
    pub(super) batches: Batches,
    /// `None` if batches may take any time.
    pub(super) costs: Option<Costs>,
    observer: Option<Observer>,
    pub(super) hazards: ByRole<Hazards>,
    pub(super) order: Order,
    pub(super) turns: Turns,
    pub(super) staging: Staging,
    timer: Timer,
    pub(super) pinned: PinnedRanges,
    scratch: Option<Arc<Buffer>>,
    alarm: Option<Arc<Buffer>>,
    all_shared: Option<Arc<Buffer>>,
    failure: Option<Error>,
}

impl Stream {
    pub fn new(pool: &Arc<Pool>) -> Self {
        let device = &pool.device;
        Stream {
            pool: pool.clone(),
            batches: Batches::new(device),
            costs: None,
            observer: None,
            hazards: ByRole(QueueRole::ALL.map(|_| Hazards::new())),
            order: Order::default(),
            turns: Turns::default(),
            staging: Staging::new(),
            timer: Timer::new(
                device.queue(QueueRole::Main).timestamp_bits,
                device.caps.timestamp_period,
            ),
            pinned: PinnedRanges::default(),
            scratch: None,
            alarm: None,
            all_shared: None,
            failure: None,
        }
    }

    /// Keeps each batch to about this time, from now on.
    pub fn limit_batches(&mut self, time: Duration) {
        self.costs = Some(Costs::new(time.as_secs_f64()));
    }

    /// Has `observer` told when the device began and ended each batch, if the queue has timestamps. It must be
    /// called before any command.
    pub fn observe_batches(&mut self, observer: impl Fn(Range<u64>) + Send + 'static) {
        if self.device().queue(QueueRole::Main).timestamp_bits != 0 {
            self.observer = Some(Box::new(observer));
        }
    }

    /// Writes the open batch's first or last timestamp.
    #[cold]
    fn mark_bound(&mut self) -> Result<()> {
        let batch = self.batches.open_or_begin()?;
        let stamp = batch.queries.write(batch.commands)?;
        batch.bounds.push(stamp);
        Ok(())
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

    pub(super) fn fail(&mut self, error: Error) {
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
            batch.barrier(self.hazards[batch.queue].barrier_to_host());
        }
        if let Some(end) = self.order.milestone(batch.queue, self.recorded()) {
            self.batches.open_or_begin()?.reaches = Some(end);
        }
        let marked = match self.observer {
            Some(_) => self.mark_bound(),
            None => Ok(()),
        };
        if let Err(error) = marked.and_then(|()| self.batches.submit()) {
            self.fail(error);
        }
        self.check()
    }

    /// Submits if that keeps the device busy, after a command of this weight.
    pub fn pace(&mut self, weight: Weight) -> Result<()> {
        let is_due = match self.batches.urgency(weight) {
            _ if self.is_out_of_time() => true,
            Urgency::Now => true,
            Urgency::Later => false,
            Urgency::IfFewerThan(limit) => {
                self.poll();
                self.batches.running() < limit
            }
        };
        if is_due { self.flush() } else { Ok(()) }
    }

    /// Whether the open batch has all the work that it should. It stays open until the next command, for the
    /// timestamp that ends a profiled one.
    fn is_out_of_time(&self) -> bool {
        let both = self.costs.as_ref().zip(self.batches.open());
        both.is_some_and(|(costs, batch)| batch.expected >= costs.limit)
    }

    /// Counts the time of the command just recorded, which moves this many bytes.
    pub(super) fn expect_transfer(&mut self, bytes: u64) -> Result<()> {
        let time = bytes as f64 / self.device().caps.tuning.copy_rate as f64;
        self.batch()?.expect(time, false);
        Ok(())
    }

    /// The batch to wait for before recording more, if too much is in flight. A stream takes commands
    /// regardless, but only a caller who heeds this bounds its memory.
    pub fn congestion(&mut self) -> Option<Serial> {
        let look = |stream: &Stream| {
            if stream.batches.is_congested() {
                return Some(stream.completed() + 1);
            }
            stream
                .staging
                .small_ring_full_until(stream.batches.released())
        };
        look(self)?;
        self.poll();
        look(self)
    }

    /// Retires the batches that are done.
    pub fn poll(&mut self) {
        let mut outcome = self.retire_done();
        if outcome.is_ok() && self.batches.has_some_elsewhere() {
            outcome = self.batches.look_past_oldest();
        }
        if let Err(error) = outcome {
            self.fail(error);
        }
    }

    fn retire_done(&mut self) -> Result<()> {
        if !self.is_oldest_done()? {
            return Ok(());
        }
        let elapsed = self.batches.lap().as_secs_f64();
        let mut expected = self.retire_oldest(elapsed)?;
        while self.is_oldest_done()? {
            expected += self.retire_oldest(elapsed)?;
        }
        if let Some(costs) = &mut self.costs {
            costs.compare(expected, elapsed);
        }
        if self.recorded() == self.completed() {
            for hazards in &mut self.hazards.0 {
                hazards.device_is_idle();
            }
        }
        Ok(())
    }

    fn is_oldest_done(&mut self) -> Result<bool> {
        let oldest = self.batches.oldest();
        oldest.map_or(Ok(false), |batch| batch.ticket.is_done())
    }

    /// It has taken `elapsed` seconds at most. Gives what it was expected to take.
    fn retire_oldest(&mut self, elapsed: f64) -> Result<f64> {
        if self.is_alarmed() {
            return Err(Error::LoopLimit(self.device().caps.driver.clone()));
        }
        let batch = self.batches.oldest().expect("it has been seen to be done");
        self.timer.resolve(&mut batch.queries)?;
        if let Some(costs) = &mut self.costs {
            for (slice, interval) in batch.slices.drain(..) {
                let times = interval.and_then(|interval| interval.get());
                let seconds = |times: Range<u64>| (times.end - times.start) as f64 * 1e-9;
                costs.learn(&slice, times.map_or(elapsed, seconds));
            }
        }
        if let Some(observer) = &self.observer
            && let Ok([start, end]) = <[_; 2]>::try_from(std::mem::take(&mut batch.bounds))
            && let Some(times) = (Interval { start, end }).get()
        {
            observer(times);
        }
        let expected = batch.expected;
        self.batches.retire_oldest();
        Ok(expected)
    }

    /// What to wait on, before polling, to come closer to the end of `serial`. `None` if it has been retired or
    /// never will be.
    ///
    /// It submits even what follows `serial`, or the device would run dry just as the caller wakes.
    pub fn ticket(&mut self, serial: Serial) -> Option<Ticket> {
        if serial > self.completed() {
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

    /// A dispatch that writes this buffer is ordered as if it wrote every [shared](Buffer::is_shared) one. It does not
    /// hold those: see [`Self::keep`].
    pub fn all_shared(&mut self) -> Result<Arc<Buffer>> {
        if let Some(stand_in) = &self.all_shared {
            return Ok(stand_in.clone());
        }
        // It is host memory as some of those are, so that the host gets to see the writes.
        let mut stand_in = Buffer::pooled(&self.pool, 1, Placement::Host, ALIGNMENT)?;
        stand_in.reach = Reach::AllShared;
        Ok(self.all_shared.insert(Arc::new(stand_in)).clone())
    }

    /// Holds the buffer until the last batch that may use it has been retired, and gives that batch.
    pub fn keep(&mut self, buffer: &Arc<Buffer>) -> Serial {
        let serial = self.blocks_host_until(buffer, true);
        if let Some(batch) = self.batches.unretired(serial) {
            batch.keep(buffer.clone());
        }
        serial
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

    /// Whether the next command's time is wanted, or that of its batch.
    pub(super) fn is_timing(&self) -> bool {
        self.timer.is_on() || self.observer.is_some()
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
        if self.observer.is_some() && self.batches.open().is_none() {
            self.mark_bound()?;
        }
        self.batches.open_or_begin()
    }

    /// Readies the stream for one command, which must be recorded next, into the batch returned.
    pub(super) fn command(&mut self, stage: Stages, accesses: &[Access]) -> Result<&mut Batch> {
        self.measured_command(stage, accesses, false)
    }

    /// The same. If it `is_measured`, the command overlaps no earlier one, and there is room for its timestamps.
    pub(super) fn measured_command(
        &mut self,
        stage: Stages,
        accesses: &[Access],
        is_measured: bool,
    ) -> Result<&mut Batch> {
        let timed = self.timer.is_armed();
        let isolated = timed || is_measured;
        if self.is_out_of_time() || (isolated && !self.batch()?.queries.has_room_for_command()) {
            self.flush()?;
        }
        if self.batches.has_some_elsewhere() {
            self.follow(|stream, other| match timed && other.computes() {
                true => stream.batches.last_of(other),
                false => stream.hazards[other].last_conflict(accesses),
            })?;
        }
        self.batch()?;
        let serial = self.recorded();
        let batch = self.batches.open_or_begin()?;
        let hazards = &mut self.hazards[batch.queue];
        if let Some(barrier) = hazards.admit(stage, accesses, isolated) {
            batch.barrier(barrier);
        }
        if timed {
            self.timer.start(batch.queries.write(batch.commands)?);
        }
        for &access in accesses {
            if hazards.note(access, serial) {
                if access.resource.is_unprepared() {
                    // Even a read on another queue must follow that.
                    hazards.note(Access::write(access.resource), serial);
                }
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

    /// For a dispatch that is known to be short. A kernel's goes to [`Self::launch`].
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
