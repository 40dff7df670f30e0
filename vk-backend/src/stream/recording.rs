//! Dispatches that are recorded once, into a secondary command buffer, and run any number of times.

use super::batch::Batch;
use super::cost::{Demand, TOLERANCE};
use super::dispatch::Dispatch;
use super::hazards::{Access, Hazards, Resource};
use super::launch::Effort;
use super::state::Stream;
use super::ticket::Serial;
use crate::error::Result;
use crate::memory::buffer::Buffer;
use crate::memory::image::Image;
use crate::queues::QueueRole;
use ash::vk::{self, PipelineStageFlags as Stages};
use rustc_hash::FxHashMap;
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
    /// By key and number of groups, with how many dispatches are so.
    demands: FxHashMap<(u64, u64), (Demand, u64)>,
}

pub struct Recording(Recorder);

impl Recorder {
    /// For a recording that `stream` will run.
    pub fn new(stream: &Stream) -> Result<Self> {
        let mut batch = Batch::new(
            stream.device(),
            QueueRole::Main,
            vk::CommandBufferLevel::SECONDARY,
        )?;
        batch.begin()?;
        Ok(Recorder {
            batch,
            hazards: Hazards::new(),
            held: Vec::new(),
            demands: FxHashMap::default(),
        })
    }

    pub fn dispatch(&mut self, dispatch: &Dispatch, effort: Effort) -> Result<()> {
        let demand = Demand::new(&dispatch.pipeline.module.device.caps, dispatch, effort);
        let entry = self.demands.entry((demand.key, demand.groups));
        entry.or_insert((demand, 0)).1 += 1;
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
    /// Runs a recording that was made for this stream, as one command. Gives false, and does nothing, unless it is
    /// known to fit in a batch: the caller must then [launch](Self::launch) its dispatches one by one.
    pub fn replay(&mut self, recording: &Arc<Recording>) -> Result<bool> {
        let Recorder {
            batch,
            hazards,
            held,
            demands,
        } = &recording.0;
        let mut time = 0.0;
        if let Some(costs) = &mut self.costs {
            let times = demands
                .values()
                .map(|(demand, count)| costs.trust(demand, *count));
            match times.sum::<Option<f64>>() {
                Some(sum) if sum <= TOLERANCE * costs.limit => time = sum,
                _ => return Ok(false),
            }
        }
        let accesses: Vec<_> = held
            .iter()
            .map(|held| {
                let resource = held.resource();
                let last_write = hazards.last_write(resource.id());
                Access {
                    resource,
                    write: last_write == ONLY_BATCH,
                }
            })
            .collect();
        self.begin_launch(|| &accesses)?;
        self.make_room(time)?;
        self.apart_from_waiting_kernels(|stream| {
            let primary = stream.command(Stages::COMPUTE_SHADER, &accesses)?;
            primary.execute(batch, recording.clone());
            primary.expect(time, false);
            Ok(())
        })?;
        Ok(true)
    }
}
