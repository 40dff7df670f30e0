//! Dispatches that are recorded once, into a secondary command buffer, and run any number of times.

use crate::batch::Batch;
use crate::stream::{Engines, Resource};
use crate::{Buffer, Dispatch, Image, Pool, Result, Stream};
use ash::vk;
use std::collections::HashMap;
use std::sync::Arc;

enum Held {
    Buffer(Arc<Buffer>),
    Image(Arc<Image>),
}

/// The last epochs in which a resource was used and written, or 0. Epochs are as in a stream.
struct Use {
    held: Held,
    used: u64,
    written: u64,
}

pub struct Recorder {
    batch: Batch,
    uses: HashMap<usize, Use>,
    epoch: u64,
}

pub struct Recording(Recorder);

impl Recorder {
    pub fn new(pool: &Pool) -> Result<Self> {
        let mut batch = Batch::new(&pool.device, vk::CommandBufferLevel::SECONDARY)?;
        batch.begin()?;
        Ok(Recorder {
            batch,
            uses: HashMap::new(),
            epoch: 1,
        })
    }

    pub fn dispatch(&mut self, dispatch: &Dispatch) -> Result<()> {
        let (uses, key) = (dispatch.uses(), |resource: Resource| {
            std::ptr::from_ref(resource.usage()) as usize
        });
        let conflict = uses.iter().any(|&(resource, write)| {
            self.uses
                .get(&key(resource))
                .is_some_and(|last| self.epoch == if write { last.used } else { last.written })
        });
        if conflict {
            self.batch
                .barrier(Engines::COMPUTE_SHADER, Engines::COMPUTE_SHADER);
            self.epoch += 1;
        }
        for (resource, write) in uses {
            let held = || match resource {
                Resource::Buffer(buffer) => Held::Buffer(buffer.clone()),
                Resource::Image(image) => Held::Image(image.clone()),
            };
            let last = self.uses.entry(key(resource)).or_insert_with(|| Use {
                held: held(),
                used: 0,
                written: 0,
            });
            (last.used, last.written) = (self.epoch, if write { self.epoch } else { last.written });
        }
        self.batch.dispatch(dispatch)
    }

    pub fn finish(self) -> Result<Arc<Recording>> {
        // SAFETY: the command buffer is recording.
        unsafe {
            self.batch
                .device
                .raw
                .end_command_buffer(self.batch.commands)
        }?;
        Ok(Arc::new(Recording(self)))
    }
}

impl Stream {
    /// Runs a recording as one command. It must have been made with this stream's pool.
    pub fn replay(&mut self, recording: &Arc<Recording>) -> Result<()> {
        let uses = recording
            .0
            .uses
            .values()
            .map(|Use { held, written, .. }| match held {
                Held::Buffer(buffer) => (Resource::Buffer(buffer), *written != 0),
                Held::Image(image) => (Resource::Image(image), *written != 0),
            });
        let commands = self.command(Engines::COMPUTE_SHADER, &uses.collect::<Vec<_>>())?;
        // SAFETY: the command buffer is recording, the other allows simultaneous use, and the batch holds it.
        unsafe {
            self.device
                .raw
                .cmd_execute_commands(commands, &[recording.0.batch.commands])
        };
        let batch = self.batch()?;
        batch.kept.push(recording.clone());
        batch.bound = vk::Pipeline::null();
        Ok(())
    }
}
