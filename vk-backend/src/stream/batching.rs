//! The life of a stream's batches, and when to submit one.
//!
//! A batch is *open* while commands go into it, *running* once it is submitted, and *spare* once it has been
//! retired. A submission costs a few microseconds, and the device pauses between two, so commands share
//! batches unless the device would run dry, up to the limit of time that `cost` keeps.

use super::batch::Batch;
use super::ticket::{Serial, Ticket};
use crate::device::{Device, QueueIndex};
use crate::error::Result;
use crate::host::memory::Span;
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
    open: Option<Batch>,
    /// Batches `completed + 1 ..= submitted`.
    running: VecDeque<Batch>,
    spare: Vec<Batch>,
    /// One that is recording already, and has no commands.
    prepared: Option<Batch>,
    submitted: Serial,
    completed: Serial,
    last_submission: Instant,
    /// When the oldest running batch was submitted, or the one before it was seen to end.
    oldest_since: Instant,
    /// The open batch's count at which to look whether the device is about to run dry.
    next_look: u32,
    queue: QueueIndex,
    device: Arc<Device>,
}

impl Batches {
    pub fn new(device: &Arc<Device>, queue: QueueIndex) -> Self {
        Batches {
            open: None,
            running: VecDeque::new(),
            spare: Vec::new(),
            prepared: None,
            submitted: 0,
            completed: 0,
            last_submission: Instant::now(),
            oldest_since: Instant::now(),
            next_look: device.caps.tuning.early_batch,
            queue,
            device: device.clone(),
        }
    }

    pub fn queue(&self) -> QueueIndex {
        self.queue
    }

    pub fn recorded(&self) -> Serial {
        self.submitted + Serial::from(self.open.is_some())
    }

    pub fn submitted(&self) -> Serial {
        self.submitted
    }

    pub fn completed(&self) -> Serial {
        self.completed
    }

    pub fn running(&self) -> usize {
        self.running.len()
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
        self.open.is_none() && self.prepared.is_none() && self.spare.is_empty()
    }

    pub fn open(&self) -> Option<&Batch> {
        self.open.as_ref()
    }

    pub fn open_or_begin(&mut self) -> Result<&mut Batch> {
        let batch = match self.open {
            Some(ref mut batch) => return Ok(batch),
            None => match self.prepared.take() {
                Some(batch) => batch,
                None => self.begin()?,
            },
        };
        Ok(self.open.insert(batch))
    }

    fn begin(&mut self) -> Result<Batch> {
        let mut batch = match self.spare.pop() {
            Some(batch) => batch,
            None => Batch::new(&self.device, self.queue, vk::CommandBufferLevel::PRIMARY)?,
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
        batch.submit()?;
        self.next_look = (2 * batch.count).max(self.device.caps.tuning.early_batch);
        self.running.push_back(batch);
        self.device.queue(self.queue).running.fetch_add(1, Relaxed);
        self.submitted += 1;
        self.last_submission = Instant::now();
        if self.running.len() == 1 {
            self.oldest_since = self.last_submission;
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

    /// Its ticket must be done.
    pub fn retire_oldest(&mut self) {
        if let Some(mut batch) = self.running.pop_front() {
            self.device.queue(self.queue).running.fetch_sub(1, Relaxed);
            batch.retire();
            self.completed += 1;
            self.spare.push(batch);
        }
    }

    /// Drops every batch without retiring it. Those that still run must end first, so this alone waits.
    pub fn abandon(&mut self) {
        for batch in self.running.drain(..) {
            batch.ticket.cancel_readbacks();
            batch.ticket.sleep(Duration::MAX);
            self.device.queue(self.queue).running.fetch_sub(1, Relaxed);
        }
        self.open = None;
    }

    /// What to wait on to come closer to the retirement of `serial`, which has been submitted.
    pub fn ticket(&mut self, serial: Serial) -> Option<Ticket> {
        let index = serial.checked_sub(self.completed + 1)?;
        self.next_look = self.device.caps.tuning.early_batch;
        // The caller has time to spare now, and the next command may not.
        if self.prepared.is_none() {
            self.prepared = self.begin().ok();
        }
        // Readbacks are made in order, and an earlier batch's can be made while the later ones run.
        let mut sure = 0.0;
        let mut chosen = None;
        for batch in self.running.iter().take(index as usize + 1) {
            sure += batch.sure;
            chosen = Some(batch);
            if !batch.readbacks.is_empty() {
                break;
            }
        }
        let mut ticket = chosen?.ticket.clone();
        let poll_time = self.device.caps.tuning.poll_time;
        ticket.is_distant =
            sure != 0.0 && sure > (self.oldest_since.elapsed() + poll_time).as_secs_f64();
        Some(ticket)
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
