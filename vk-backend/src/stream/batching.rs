//! The life of a stream's batches, and when to submit one.
//!
//! A batch is *open* while commands go into it, *running* once it is submitted, and *spare* once it has been
//! retired. A submission costs a few microseconds, and the device pauses between two, so commands share
//! batches unless the device would run dry, up to the limit of time that `cost` keeps.
//!
//! One batch is open at most. Those of all queues have one numbering and are retired in its order,
//! though one may end before an earlier one of another queue.

use super::batch::Batch;
use super::ticket::{Serial, Ticket};
use crate::device::Device;
use crate::error::Result;
use crate::host::memory::Span;
use crate::queues::{ByRole, QueueRole};
use ash::vk;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// With fewer running batches than this, the device is about to run dry.
const FEW_RUNNING: usize = 2;
/// The stream is congested at this many, which bounds memory.
const MAX_RUNNING: usize = 32;

const MEDIUM_LAUNCH_ITEMS: u64 = 1 << 13;
const HEAVY_LAUNCH_ITEMS: u64 = 1 << 21;
const MEDIUM_TRANSFER_BYTES: u64 = 256 << 10;
const HEAVY_TRANSFER_BYTES: u64 = 4 << 20;

/// A guess at a command's time on the device, against the few microseconds of a submission.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    #[default]
    Light,
    Medium,
    Heavy,
}

impl Weight {
    pub fn of_launch(work_items: u64) -> Self {
        match work_items {
            ..MEDIUM_LAUNCH_ITEMS => Weight::Light,
            MEDIUM_LAUNCH_ITEMS..HEAVY_LAUNCH_ITEMS => Weight::Medium,
            _ => Weight::Heavy,
        }
    }

    pub fn of_transfer(bytes: u64) -> Self {
        match bytes {
            ..MEDIUM_TRANSFER_BYTES => Weight::Light,
            MEDIUM_TRANSFER_BYTES..HEAVY_TRANSFER_BYTES => Weight::Medium,
            _ => Weight::Heavy,
        }
    }
}

/// When to submit the open batch.
pub(crate) enum Urgency {
    Now,
    /// If fewer than this many are running.
    IfFewerThan(usize),
    Later,
}

pub(crate) struct Batches {
    /// The queue that commands go to. It computes.
    queue: QueueRole,
    open: Option<Batch>,
    /// Batches `completed + 1 ..= submitted`.
    running: VecDeque<Batch>,
    /// How many of those each queue has.
    counts: ByRole<usize>,
    /// The last that each queue has been given.
    last: ByRole<Serial>,
    /// The last that each has been seen to end, while several queues were in use.
    ended: ByRole<Serial>,
    spare: ByRole<Vec<Batch>>,
    /// One that is recording already, and has no commands.
    prepared: ByRole<Option<Batch>>,
    submitted: Serial,
    completed: Serial,
    last_submission: Instant,
    /// When the oldest running batch was submitted, or the one before it was seen to end.
    oldest_since: Instant,
    /// The open batch's count at which to look whether the device is about to run dry.
    next_look: u32,
    device: Arc<Device>,
}

impl Batches {
    pub fn new(device: &Arc<Device>) -> Self {
        Batches {
            queue: QueueRole::Main,
            open: None,
            running: VecDeque::new(),
            counts: ByRole::default(),
            last: ByRole::default(),
            ended: ByRole::default(),
            spare: ByRole::default(),
            prepared: ByRole::default(),
            submitted: 0,
            completed: 0,
            last_submission: Instant::now(),
            oldest_since: Instant::now(),
            next_look: device.caps.tuning.early_batch,
            device: device.clone(),
        }
    }

    pub fn queue(&self) -> QueueRole {
        self.queue
    }

    /// Sends later commands to another queue. No batch may be open.
    pub fn switch_to(&mut self, queue: QueueRole) {
        debug_assert!(self.open.is_none() && queue.computes());
        self.queue = queue;
    }

    /// The last batch of one queue, which may be open.
    pub fn last_of(&self, queue: QueueRole) -> Serial {
        match self.open {
            Some(_) if queue == self.queue => self.recorded(),
            _ => self.last[queue],
        }
    }

    pub fn recorded(&self) -> Serial {
        self.submitted + Serial::from(self.open.is_some())
    }

    pub fn completed(&self) -> Serial {
        self.completed
    }

    /// On the queue that commands go to.
    pub fn running(&self) -> usize {
        self.counts[self.queue]
    }

    pub fn has_some_elsewhere(&self) -> bool {
        self.running() != self.running.len()
    }

    /// For each queue, the last batch that needs its staging memory no more.
    pub fn released(&self) -> ByRole<Serial> {
        // Only a transfer queue's batches have made all their readbacks when they end.
        ByRole(QueueRole::ALL.map(|queue| match queue.computes() {
            true => self.completed,
            false => self.completed.max(self.ended[queue]),
        }))
    }

    /// Notes the batches that have ended behind one of another queue, and so cannot be retired yet.
    pub fn look_past_oldest(&mut self) -> Result<()> {
        let mut is_busy = ByRole::<bool>::default();
        for (serial, batch) in (self.completed + 1..).zip(&self.running) {
            if serial > self.ended[batch.queue] && !is_busy[batch.queue] {
                if batch.ticket.is_done()? {
                    self.ended[batch.queue] = serial;
                } else {
                    is_busy[batch.queue] = true;
                }
            }
        }
        Ok(())
    }

    /// Whether a kernel should go into a new batch, so as not to delay those who wait for this one.
    pub fn is_awaited(&self) -> bool {
        self.open.as_ref().is_some_and(|batch| batch.is_awaited)
            && self.running.len() < MAX_RUNNING / 2
    }

    /// Someone is likely to wait for what batch `serial` has so far.
    pub fn note_awaited(&mut self, serial: Serial) {
        if let Some(batch) = self.open.as_mut().filter(|_| serial > self.submitted) {
            batch.is_awaited = true;
        }
    }

    /// Whether a command would open one batch too many.
    pub fn is_congested(&self) -> bool {
        self.open.is_none() && self.running.len() >= MAX_RUNNING
    }

    /// Whether it would be, once the open batch is submitted.
    pub fn is_nearly_congested(&self) -> bool {
        self.running.len() + 1 >= MAX_RUNNING
    }

    /// Whether a command would have to make a new batch.
    pub fn has_none_free(&self) -> bool {
        self.open.is_none()
            && self.prepared[self.queue].is_none()
            && self.spare[self.queue].is_empty()
    }

    pub fn open(&self) -> Option<&Batch> {
        self.open.as_ref()
    }

    pub fn open_or_begin(&mut self) -> Result<&mut Batch> {
        let batch = match self.open {
            Some(ref mut batch) => return Ok(batch),
            None => match self.prepared[self.queue].take() {
                Some(batch) => batch,
                None => self.begin(self.queue)?,
            },
        };
        Ok(self.open.insert(batch))
    }

    pub fn begin(&mut self, queue: QueueRole) -> Result<Batch> {
        let mut batch = match self.spare[queue].pop() {
            Some(batch) => batch,
            None => Batch::new(&self.device, queue, vk::CommandBufferLevel::PRIMARY)?,
        };
        batch.begin()?;
        Ok(batch)
    }

    /// What to do after a command of this weight.
    pub fn urgency(&mut self, weight: Weight) -> Urgency {
        let tuning = &self.device.caps.tuning;
        let count = match &self.open {
            None => return Urgency::Later,
            Some(batch) if batch.count >= tuning.full_batch => return Urgency::Now,
            Some(batch) => batch.count,
        };
        let after_a_gap = || self.last_submission.elapsed() > tuning.submission_gap;
        let limit = match weight {
            Weight::Heavy if after_a_gap() => MAX_RUNNING / 2,
            // A burst of them shares batches.
            Weight::Heavy => FEW_RUNNING,
            Weight::Medium if after_a_gap() => FEW_RUNNING,
            _ if count >= self.next_look => FEW_RUNNING,
            _ => return Urgency::Later,
        };
        self.next_look = self.next_look.max(count + tuning.early_batch);
        Urgency::IfFewerThan(limit)
    }

    /// Submits the open batch, if there is one.
    pub fn submit(&mut self) -> Result<()> {
        let Some(batch) = self.open.take() else {
            return Ok(());
        };
        self.next_look = (2 * batch.count).max(self.device.caps.tuning.early_batch);
        self.run(batch)?;
        self.last_submission = Instant::now();
        Ok(())
    }

    /// Submits a batch as the next in the numbering, so none may be open.
    pub fn run(&mut self, batch: Batch) -> Result<()> {
        batch.submit()?;
        self.device.queue(batch.queue).running.fetch_add(1, Relaxed);
        self.submitted += 1;
        self.counts[batch.queue] += 1;
        self.last[batch.queue] = self.submitted;
        self.running.push_back(batch);
        if self.running.len() == 1 {
            self.oldest_since = Instant::now();
        }
        Ok(())
    }

    /// The oldest batch has been seen to end, and perhaps more. Gives the longest that they can have taken.
    pub fn lap(&mut self) -> Duration {
        let start = std::mem::replace(&mut self.oldest_since, Instant::now());
        self.oldest_since - start
    }

    pub fn oldest(&mut self) -> Option<&mut Batch> {
        self.running.front_mut()
    }

    /// Batch `serial`, if it is open or running.
    pub fn unretired(&mut self, serial: Serial) -> Option<&mut Batch> {
        let index = serial.checked_sub(self.completed + 1)?;
        (self.running.iter_mut().chain(&mut self.open)).nth(index as usize)
    }

    /// Its ticket must be done.
    pub fn retire_oldest(&mut self) {
        if let Some(mut batch) = self.running.pop_front() {
            self.device.queue(batch.queue).running.fetch_sub(1, Relaxed);
            self.counts[batch.queue] -= 1;
            batch.retire();
            self.completed += 1;
            self.spare[batch.queue].push(batch);
        }
    }

    /// Drops every batch without retiring it. Those that still run must end first, so this alone waits.
    pub fn abandon(&mut self) {
        for batch in self.running.drain(..) {
            batch.ticket.cancel_readbacks();
            batch.ticket.sleep(Duration::MAX);
            self.device.queue(batch.queue).running.fetch_sub(1, Relaxed);
        }
        self.counts = ByRole::default();
        self.open = None;
    }

    /// What to wait on to come closer to the retirement of `serial`, which has been submitted.
    pub fn ticket(&mut self, serial: Serial) -> Option<Ticket> {
        if serial <= self.completed {
            return None;
        }
        self.next_look = self.device.caps.tuning.early_batch;
        // The caller has time to spare now, and the next command may not.
        if self.prepared[self.queue].is_none() {
            self.prepared[self.queue] = self.begin(self.queue).ok();
        }
        // Readbacks are made in order, and an earlier batch's can be made while the later ones run.
        let mut sure = 0.0;
        let mut chosen = self.running.front()?;
        for (own, batch) in (self.completed + 1..=serial).zip(&self.running) {
            let has_ended = own <= self.ended[batch.queue];
            if !has_ended {
                sure += batch.sure;
                chosen = batch;
            }
            let has_made_readbacks = has_ended && batch.defers_readbacks();
            if !(batch.readbacks.is_empty() || has_made_readbacks) {
                break;
            }
        }
        let mut ticket = chosen.ticket.clone();
        let poll_time = self.device.caps.tuning.poll_time;
        ticket.is_distant =
            sure != 0.0 && sure > (self.oldest_since.elapsed() + poll_time).as_secs_f64();
        Some(ticket)
    }

    /// That of batch `serial` itself, if it is running on a transfer queue.
    pub fn ticket_aside(&self, serial: Serial) -> Option<Ticket> {
        let batch = self
            .running
            .get(serial.checked_sub(self.completed + 1)? as usize)?;
        (!batch.queue.computes()).then(|| batch.ticket.clone())
    }

    /// The last batch that will write some of `span` before it is retired.
    pub fn last_readback(&self, span: Span) -> Option<Serial> {
        let batches = self.running.iter().chain(&self.open);
        (self.completed + 1..)
            .zip(batches)
            .filter(|(_, batch)| batch.readbacks.iter().any(|readback| readback.writes(span)))
            .map(|(serial, _)| serial)
            .last()
    }
}
