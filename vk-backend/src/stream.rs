//! An ordered run of commands: batching, barriers and retirement.
//!
//! Commands behave as if run one after another. A barrier starts a new *epoch*, and is recorded only
//! when a command conflicts with one of the current epoch, so independent commands overlap. An epoch
//! may span batches, and ends without a barrier once the device has run dry.

use crate::batch::{Batch, MAX_TIMESTAMPS, accesses};
use crate::clock::Clock;
use crate::exit;
use crate::image::WHOLE_IMAGE;
use crate::pinned::PinnedRanges;
use crate::pool::{Memory, needs_clearing};
use crate::staging::Staging;
use crate::{
    Buffer, Device, Error, Image, Pipeline, Placement, Pool, Result, Ticket, Timestamp, host,
};
use ash::vk;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Shaders, copy commands or the host. A barrier that names fewer is cheaper.
pub(crate) type Engines = vk::PipelineStageFlags;

/// A batch's number. Batches count from 1 and end in order; 0 has always ended.
pub type Serial = u64;

/// A batch is submitted at this many commands.
const FULL_BATCH: u32 = 128;
/// And at this many if the device is about to run dry, then at twice as many, until someone waits.
const EARLY_BATCH: u32 = 16;
/// Recording waits for the device beyond this many batches, which bounds memory.
const MAX_RUNNING: usize = 32;

/// Submissions of medium work lie this far apart, which makes their cost small.
const PAUSE: Duration = Duration::from_micros(100);

/// A guess at a command's time on the device, against the few microseconds of a submission.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    Light,
    Medium,
    Heavy,
}

impl Weight {
    pub fn of_launch(work_items: u64) -> Self {
        Self::graded(work_items, 1 << 13, 1 << 21)
    }

    pub fn of_transfer(bytes: u64) -> Self {
        Self::graded(bytes, 256 << 10, 4 << 20)
    }

    fn graded(amount: u64, medium: u64, heavy: u64) -> Self {
        if amount >= heavy {
            Weight::Heavy
        } else if amount >= medium {
            Weight::Medium
        } else {
            Weight::Light
        }
    }
}

/// When a resource was last used. Only the stream of its pool touches this.
#[derive(Default)]
pub(crate) struct Usage {
    use_epoch: AtomicU64,
    write_epoch: AtomicU64,
    used: AtomicU64,
    written: AtomicU64,
}

impl Usage {
    /// The batch that must end before the host reads the resource, or writes it.
    pub fn blocks_host_until(&self, write: bool) -> Serial {
        if write { &self.used } else { &self.written }.load(Relaxed)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Resource<'a> {
    Buffer(&'a Arc<Buffer>),
    Image(&'a Arc<Image>),
}

impl<'a> Resource<'a> {
    pub fn usage(self) -> &'a Usage {
        match self {
            Resource::Buffer(buffer) => &buffer.usage,
            Resource::Image(image) => &image.usage,
        }
    }
}

#[derive(Default)]
enum Timing {
    #[default]
    Off,
    /// The next command starts the measurement.
    Armed,
    Started(Timestamp),
}

pub struct Stream {
    pub(crate) device: Arc<Device>,
    pub(crate) pool: Arc<Pool>,
    pub(crate) open: Option<Batch>,
    /// Batches `completed + 1 ..= submitted`.
    pub(crate) running: VecDeque<Batch>,
    spare: Vec<Batch>,
    /// One that is recording already, and has no commands.
    fresh: Option<Batch>,
    last_submission: Instant,
    /// The open batch's count at which to look whether the device is about to run dry.
    next_look: u32,
    submitted: Serial,
    completed: Serial,
    epoch: u64,
    /// The engines that commands have used since the device was last idle, and in this epoch.
    engines: [Engines; 2],
    /// The open batch writes memory that the host reads.
    pub(crate) writes_host: bool,
    failure: Option<Error>,
    timing: Timing,
    clock: Clock,
    pub(crate) staging: Staging,
    /// Buffers whose host memory others know of.
    pub(crate) pinned: PinnedRanges,
    pub(crate) scratch: Option<Arc<Buffer>>,
    alarm: Option<Arc<Buffer>>,
    /// The byte and the vector form.
    pub(crate) copy_shaders: [Option<Arc<Pipeline>>; 2],
    pub(crate) merge_shader: Option<Arc<Pipeline>>,
}

impl Stream {
    /// The stream for the resources of `pool`. A pool must have only one.
    pub fn new(pool: &Arc<Pool>) -> Self {
        Stream {
            device: pool.device.clone(),
            pool: pool.clone(),
            open: None,
            running: VecDeque::new(),
            spare: Vec::new(),
            fresh: None,
            last_submission: Instant::now(),
            next_look: EARLY_BATCH,
            submitted: 0,
            completed: 0,
            epoch: 1,
            engines: [Engines::empty(); 2],
            writes_host: false,
            failure: None,
            timing: Timing::Off,
            clock: Clock::default(),
            staging: Staging::default(),
            pinned: PinnedRanges::default(),
            scratch: None,
            alarm: None,
            copy_shaders: [None, None],
            merge_shader: None,
        }
    }

    /// The batch whose end is the end of all that has been recorded.
    pub fn recorded(&self) -> Serial {
        self.submitted + Serial::from(self.open.is_some())
    }

    /// The last batch known to have ended well.
    pub fn completed(&self) -> Serial {
        self.completed
    }

    /// Once set, nothing past [`Self::completed`] will ever end, and every command is refused.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref().or(exit::bar())
    }

    pub fn check(&self) -> Result<()> {
        self.failure().cloned().map_or(Ok(()), Err)
    }

    pub fn flush(&mut self) -> Result<()> {
        if exit::has_begun() {
            return if self.open.is_some() {
                self.check()
            } else {
                Ok(())
            };
        }
        if std::mem::take(&mut self.writes_host) {
            self.barrier(self.engines[0], Engines::HOST);
        }
        let Some(batch) = self.open.take() else {
            return self.check();
        };
        match batch.submit() {
            Ok(()) => {
                self.next_look = (2 * batch.count).max(EARLY_BATCH);
                self.running.push_back(batch);
                self.device.running.fetch_add(1, Relaxed);
                self.submitted += 1;
                self.last_submission = Instant::now();
            }
            Err(error) => self.fail(error),
        }
        self.check()
    }

    /// Submits if that keeps the device busy, after a command of this weight.
    pub fn pace(&mut self, weight: Weight) -> Result<()> {
        let Some(count) = self.open.as_ref().map(|batch| batch.count) else {
            return Ok(());
        };
        if count >= FULL_BATCH {
            return self.flush();
        }
        let most_running = match weight {
            // A burst of them shares batches, since the device pauses between two.
            Weight::Heavy if self.last_submission.elapsed() > PAUSE => MAX_RUNNING / 2,
            Weight::Heavy => 2,
            Weight::Medium if self.last_submission.elapsed() > PAUSE => 2,
            _ if count >= self.next_look => 2,
            _ => return Ok(()),
        };
        self.next_look = self.next_look.max(count + EARLY_BATCH);
        self.poll();
        if self.running.len() < most_running {
            self.flush()
        } else {
            Ok(())
        }
    }

    /// Retires the batches that have ended.
    pub fn poll(&mut self) {
        while let Some(batch) = self.running.front() {
            match batch
                .ticket
                .is_done()
                .and_then(|done| done.then(|| batch.ticks()).transpose())
            {
                Ok(Some(_)) if self.is_alarmed() => {
                    self.fail(Error::LoopLimit(self.device.caps.driver.clone()))
                }
                Ok(Some(ticks)) => self.retire(&ticks),
                Ok(None) => break,
                Err(error) => self.fail(error),
            }
        }
    }

    /// What [`tuff_abi::Buffer::Alarm`] describes. Once a shader has raised it, the stream fails.
    pub fn alarm(&mut self) -> Result<Arc<Buffer>> {
        if let Some(alarm) = &self.alarm {
            return Ok(alarm.clone());
        }
        let alarm = Buffer::new(&self.pool, 8, Placement::Host)?;
        self.write_bytes(&(2u64 << 32).to_le_bytes(), &alarm, 0)?;
        Ok(self.alarm.insert(alarm).clone())
    }

    fn is_alarmed(&self) -> bool {
        let word = self
            .alarm
            .as_ref()
            .and_then(|alarm| alarm.host())
            .map(|memory| memory.as_ptr().cast::<u32>());
        // SAFETY: the buffer is mapped and aligned. A later batch may be writing the word, hence the volatile read.
        word.is_some_and(|word| unsafe { word.read_volatile() } != 0)
    }

    fn retire(&mut self, ticks: &[u64]) {
        let Some(mut batch) = self.running.pop_front() else {
            return;
        };
        self.device.running.fetch_sub(1, Relaxed);
        self.clock.resolve(&self.device, &batch.timestamps, ticks);
        for readback in batch.readbacks.drain(..) {
            host::copy(readback.source, readback.target, readback.extent);
        }
        batch.timestamps.clear();
        batch.kept.clear();
        (batch.wait, batch.signal) = (None, None);
        self.completed += 1;
        self.spare.push(batch);
        if self.recorded() == self.completed {
            (self.epoch, self.engines) = (self.epoch + 1, [Engines::empty(); 2]);
        }
    }

    fn fail(&mut self, error: Error) {
        for batch in self.running.drain(..) {
            batch.ticket.sleep(Duration::MAX);
            self.device.running.fetch_sub(1, Relaxed);
        }
        self.open = None;
        self.failure.get_or_insert(error);
    }

    /// What to wait on, before polling, to come closer to the end of `serial`. Submits if need be.
    /// `None` if it has been retired or never will be.
    pub fn ticket(&mut self, serial: Serial) -> Option<Ticket> {
        if serial > self.submitted {
            self.flush().ok()?;
        }
        let index = serial.checked_sub(self.completed + 1)?;
        self.next_look = EARLY_BATCH;
        // The caller has time to spare now, and the next command may not.
        if self.fresh.is_none() {
            self.fresh = self.recycle().ok();
        }
        // An earlier batch's readbacks can be made while the later ones run.
        let mut batches = self.running.iter().take(index as usize + 1);
        let first_readback = batches.clone().find(|batch| !batch.readbacks.is_empty());
        first_readback
            .or(batches.next_back())
            .map(|batch| batch.ticket.clone())
    }

    pub fn wait(&mut self, serial: Serial) -> Result<()> {
        while let Some(ticket) = self.ticket(serial) {
            ticket.wait();
            drop(ticket);
            self.poll();
        }
        self.check()
    }

    /// Times the commands from here to [`Self::stop_timing`], which then do not overlap earlier ones.
    pub fn start_timing(&mut self) {
        if self.device.caps.timestamp_bits != 0 {
            self.timing = Timing::Armed;
        }
    }

    /// The start and the end, or `None` if the device was given nothing to do.
    pub fn stop_timing(&mut self) -> Result<Option<[Timestamp; 2]>> {
        let Timing::Started(start) = std::mem::take(&mut self.timing) else {
            return Ok(None);
        };
        Ok(Some([start, self.batch()?.timestamp()?]))
    }

    /// The open batch, begun if there is none.
    pub(crate) fn batch(&mut self) -> Result<&mut Batch> {
        let batch = match self.open {
            Some(ref mut batch) => return Ok(batch),
            None => self.begin()?,
        };
        Ok(self.open.insert(batch))
    }

    fn begin(&mut self) -> Result<Batch> {
        if self.fresh.is_none() && self.spare.is_empty() {
            self.poll();
        }
        if self.running.len() >= MAX_RUNNING {
            self.wait(self.completed + 1)?;
        }
        self.check()?;
        self.fresh.take().map_or_else(|| self.recycle(), Ok)
    }

    fn recycle(&mut self) -> Result<Batch> {
        let mut batch = self.spare.pop().map_or_else(
            || Batch::new(&self.device, vk::CommandBufferLevel::PRIMARY),
            Ok,
        )?;
        batch.begin()?;
        Ok(batch)
    }

    /// Readies the stream for one command that uses these resources, writing those marked `true`.
    /// The command must be recorded next, into the buffer returned.
    pub(crate) fn command(
        &mut self,
        engine: Engines,
        uses: &[(Resource, bool)],
    ) -> Result<vk::CommandBuffer> {
        self.check()?;
        let timed = matches!(self.timing, Timing::Armed);
        if timed && self.batch()?.timestamps.len() + 2 > MAX_TIMESTAMPS {
            self.flush()?;
        }
        self.batch()?;
        let conflict = uses.iter().any(|&(resource, write)| {
            let usage = resource.usage();
            if write {
                &usage.use_epoch
            } else {
                &usage.write_epoch
            }
            .load(Relaxed)
                == self.epoch
        });
        // Earlier barriers have held back only the engines that were in use.
        let [busy, current] = self.engines;
        let unordered = !busy.is_empty() && !busy.contains(engine);
        if conflict || unordered || (timed && !current.is_empty()) {
            self.barrier(busy, busy | engine);
            (self.epoch, self.engines[1]) = (self.epoch + 1, Engines::empty());
        }
        if timed {
            self.timing = Timing::Started(self.batch()?.timestamp()?);
        }

        let (serial, epoch) = (self.recorded(), self.epoch);
        for &(resource, write) in uses {
            let usage = resource.usage();
            match (usage.used.load(Relaxed), resource) {
                (used, _) if used == serial => {}
                (used, Resource::Buffer(buffer)) => {
                    if used == 0 && buffer.unclean {
                        self.clear(buffer)?;
                    }
                    self.batch()?.kept.push(buffer.clone());
                }
                (used, Resource::Image(image)) => {
                    // Another user's image has its layout and contents already.
                    if used == 0 && !matches!(image.memory, Memory::Alone(_)) {
                        self.initialize(image)?;
                    }
                    self.batch()?.kept.push(image.clone());
                }
            }
            usage.used.store(serial, Relaxed);
            usage.use_epoch.store(epoch, Relaxed);
            if write {
                usage.written.store(serial, Relaxed);
                usage.write_epoch.store(epoch, Relaxed);
                self.writes_host |=
                    matches!(resource, Resource::Buffer(buffer) if buffer.host().is_some());
            }
        }
        self.engines = self.engines.map(|engines| engines | engine);
        let batch = self.batch()?;
        batch.count += 1;
        Ok(batch.commands)
    }

    fn barrier(&mut self, from: Engines, to: Engines) {
        self.open.iter().for_each(|batch| batch.barrier(from, to));
    }

    fn initialize(&mut self, image: &Image) -> Result<()> {
        let commands = self.batch()?.commands;
        let barrier = [vk::ImageMemoryBarrier::default()
            .dst_access_mask(accesses(BOTH))
            .new_layout(vk::ImageLayout::GENERAL)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(image.raw)
            .subresource_range(WHOLE_IMAGE)];
        let (top, flags) = (
            vk::PipelineStageFlags::TOP_OF_PIPE,
            vk::DependencyFlags::empty(),
        );
        // SAFETY: the command buffer is recording, and the image has never been used.
        unsafe {
            self.device
                .raw
                .cmd_pipeline_barrier(commands, top, BOTH, flags, &[], &[], &barrier)
        };
        if needs_clearing() {
            let (layout, zero) = (vk::ImageLayout::GENERAL, vk::ClearColorValue::default());
            // SAFETY: as above, and every image is a colour image.
            unsafe {
                self.device.raw.cmd_clear_color_image(
                    commands,
                    image.raw,
                    layout,
                    &zero,
                    &[WHOLE_IMAGE],
                )
            };
            self.barrier(Engines::TRANSFER, BOTH);
        }
        Ok(())
    }

    fn clear(&mut self, buffer: &Buffer) -> Result<()> {
        let commands = self.batch()?.commands;
        // SAFETY: the command buffer is recording, and the buffer has never been used.
        unsafe {
            self.device
                .raw
                .cmd_fill_buffer(commands, buffer.raw, 0, vk::WHOLE_SIZE, 0)
        };
        self.barrier(Engines::TRANSFER, BOTH);
        Ok(())
    }
}

const BOTH: Engines =
    Engines::from_raw(Engines::COMPUTE_SHADER.as_raw() | Engines::TRANSFER.as_raw());

impl Drop for Stream {
    fn drop(&mut self) {
        // After a failure nothing is running.
        let _ = self.wait(self.recorded());
    }
}
