//! Dispatches that are recorded once, into a secondary command buffer, and run any number of times.

use super::batch::Batch;
use super::dispatch::Dispatch;
use super::hazards::{Access, Hazards, Resource};
use super::state::Stream;
use super::ticket::Serial;
use crate::error::Result;
use crate::memory::buffer::Buffer;
use crate::memory::image::Image;
use ash::vk::{self, PipelineStageFlags as Stages};
use std::sync::Arc;

/// To its hazards, a recording is a stream of one batch.
const ONLY_BATCH: Serial = 1;

enum Held {
    Buffer(Arc<Buffer>),
    Image(Arc<Image>),
}

impl Held {
    fn resource(&self) -> Resource<'_> {
        match self {
            Held::Buffer(buffer) => Resource::Buffer(buffer),
            Held::Image(image) => Resource::Image(image),
        }
    }
}

pub struct Recorder {
    batch: Batch,
    hazards: Hazards,
    /// Each resource once.
    held: Vec<Held>,
}

pub struct Recording(Recorder);

impl Recorder {
    /// For a recording that `stream` will run.
    pub fn new(stream: &Stream) -> Result<Self> {
        let mut batch = Batch::new(
            stream.device(),
            stream.batches.queue(),
            vk::CommandBufferLevel::SECONDARY,
        )?;
        batch.begin()?;
        Ok(Recorder {
            batch,
            hazards: Hazards::new(),
            held: Vec::new(),
        })
    }

    pub fn dispatch(&mut self, dispatch: &Dispatch) -> Result<()> {
        let accesses = dispatch.accesses();
        if let Some(barrier) = self.hazards.admit(Stages::COMPUTE_SHADER, &accesses, false) {
            self.batch.barrier(barrier);
        }
        for access in accesses {
            if self.hazards.note(access, ONLY_BATCH) {
                self.held.push(match access.resource {
                    Resource::Buffer(buffer) => Held::Buffer(buffer.clone()),
                    Resource::Image(image) => Held::Image(image.clone()),
                });
            }
        }
        self.batch.dispatch(dispatch)
    }

    pub fn finish(self) -> Result<Arc<Recording>> {
        self.batch.end()?;
        Ok(Arc::new(Recording(self)))
    }
}

impl Stream {
    /// Runs a recording that was made for this stream, as one command.
    pub fn replay(&mut self, recording: &Arc<Recording>) -> Result<()> {
        let Recorder {
            batch,
            hazards,
            held,
        } = &recording.0;
        let accesses: Vec<_> = held
            .iter()
            .map(|held| {
                let resource = held.resource();
                let last_write = hazards.blocks_host_until(resource.id(), false);
                Access {
                    resource,
                    write: last_write == ONLY_BATCH,
                }
            })
            .collect();
        self.command(Stages::COMPUTE_SHADER, &accesses)?
            .execute(batch, recording.clone());
        Ok(())
    }
}
