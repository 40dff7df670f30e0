//! The state of one device's executor.

use super::obstacle::{Attempt, Obstacle};
use super::printing::Printing;
use crate::error::{Error, Result};
use crate::object::context::DeviceIndex;
use crate::object::event::Position;
use crate::object::memory::mem::Mem;
use crate::printf::Printer;
use crate::schedule::executor::{Bookmark, Progress};
use crate::{settings, trace};
use std::sync::Arc;
use tuff_vk_backend::{self as vk, Buffer, Placement, Pool, Stream};

/// Device memory that launches take turns at. The stream's barriers keep them apart.
#[derive(Default)]
pub(super) struct Scratch(Option<Arc<Buffer>>);

impl Scratch {
    /// The buffer, made anew if it has fewer than `bytes`.
    pub fn reserve(&mut self, pool: &Arc<Pool>, bytes: u64) -> Result<Arc<Buffer>> {
        if let Some(buffer) = self.0.as_ref().filter(|buffer| buffer.size() >= bytes) {
            return Ok(buffer.clone());
        }
        let buffer = Buffer::clean(pool, bytes, Placement::Device).map_err(Error::allocation)?;
        Ok(self.0.insert(buffer).clone())
    }
}

/// Runs one context's commands on one device.
pub(crate) struct DeviceExecutor {
    pub(super) index: DeviceIndex,
    pub(super) stream: Stream,
    pub(super) printing: Printing,
    /// For an argument block that is larger than the push constants.
    pub(super) spilled_block: Scratch,
    pub(super) private_memory: Scratch,
    pub(super) gathered: Scratch,
    /// What a null argument is bound to.
    pub(super) null_buffer: Scratch,
    /// One that no launch with children is using.
    pub(super) spare_requests: Option<Arc<Buffer>>,
}

impl DeviceExecutor {
    pub fn new(index: DeviceIndex, pool: &Arc<Pool>) -> Self {
        let caps = &pool.device.caps;
        let mut stream = Stream::new(pool);
        if let Some(time) = settings::submission_time(caps.tuning.submission_time) {
            stream.limit_batches(time);
        }
        if trace::is_on() {
            stream.observe_batches(trace::submissions(&caps.name));
        }
        DeviceExecutor {
            index,
            stream,
            printing: Printing::default(),
            spilled_block: Scratch::default(),
            private_memory: Scratch::default(),
            gathered: Scratch::default(),
            null_buffer: Scratch::default(),
            spare_requests: None,
        }
    }

    pub fn set_printer(&mut self, printer: Printer) {
        self.printing.printer = Some(printer);
    }

    pub fn pin(&mut self, buffer: &Arc<Buffer>) {
        self.stream.pin(buffer);
    }

    pub(super) fn check_room(&mut self) -> Attempt<'static> {
        match self.stream.congestion() {
            Some(serial) => Err(Obstacle::Congestion(Position::after_batch(serial)).into()),
            None => Ok(()),
        }
    }

    pub(super) fn check_resident<'a>(&self, mem: &'a Mem) -> Attempt<'a> {
        if mem.storage.is_ready(self.index) {
            Ok(())
        } else {
            Err(Obstacle::Residence(mem).into())
        }
    }

    /// The command has recorded something that uses these objects.
    pub(super) fn note_recorded<'a>(
        &self,
        progress: &mut Progress,
        mems: impl IntoIterator<Item = &'a Mem>,
    ) {
        let serial = self.stream.recorded();
        progress.position.include(Position::after_batch(serial));
        for mem in mems {
            mem.storage.note_use(self.index, serial);
        }
    }

    /// Runs `record`, between timestamps if the command is profiled. A measurement never outlasts one hold of the
    /// lock, or it would take in other queues' commands.
    pub(super) fn timed<T, E: From<vk::Error>>(
        &mut self,
        progress: &mut Progress,
        record: impl FnOnce(&mut Self, &mut Progress) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        self.stream.set_chain(progress.queue);
        if progress.timing.is_none() {
            return record(self, progress);
        }
        let resumes_launch = progress.bookmark != Bookmark::default();
        self.stream.start_timing();
        let outcome = record(self, progress);
        if let (Some(step), Some(timing)) = (self.stream.stop_timing()?, &mut progress.timing) {
            match timing.device.last_mut() {
                Some(earlier) if !resumes_launch => earlier.end = step.end,
                _ => timing.device.push(step),
            }
            // The last timestamp may have opened a batch.
            progress
                .position
                .include(Position::after_batch(self.stream.recorded()));
        }
        outcome
    }
}
