//! Commands that order a stream with other users of the device.

use super::hazards::{Access, Resource};
use super::state::Stream;
use crate::error::Result;
use crate::memory::image::WHOLE_IMAGE;
use crate::memory::place::Place;
use crate::queues::QueueRole;
use crate::semaphore::Semaphore;
use ash::vk;
use std::sync::Arc;

impl Stream {
    /// Submits all that has been recorded, and a signal after it.
    pub fn signal(&mut self, semaphore: &Arc<Semaphore>) -> Result<()> {
        self.follow(|stream, other| stream.batches.last_of(other))?;
        self.batch()?.signal = Some(semaphore.clone());
        self.flush()
    }

    /// Submits a wait, which all later commands follow.
    pub fn wait_for(&mut self, semaphore: &Arc<Semaphore>) -> Result<()> {
        self.flush()?;
        self.batch()?.wait = Some(semaphore.clone());
        self.order.external_waits[self.batches.queue()] = self.recorded();
        self.flush()
    }

    /// Takes all of an external buffer or image from its other users, or gives it back. An image changes hands in the
    /// `GENERAL` layout.
    pub fn hand_over(&mut self, place: Place, take: bool) -> Result<()> {
        let own = self.device().queue(QueueRole::Main).family;
        let others = match place {
            Place::Buffer(buffer, _) => buffer.other_users,
            Place::Image(..) => vk::QUEUE_FAMILY_EXTERNAL,
        };
        let (from, to) = if take { (others, own) } else { (own, others) };
        let access = vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE;
        let mut buffers = None;
        let mut images = None;
        let resource = match place {
            Place::Buffer(buffer, _) => {
                let barrier = vk::BufferMemoryBarrier::default()
                    .buffer(buffer.raw)
                    .size(vk::WHOLE_SIZE)
                    .src_access_mask(access)
                    .dst_access_mask(access)
                    .src_queue_family_index(from)
                    .dst_queue_family_index(to);
                buffers = Some(barrier);
                Resource::Buffer(buffer)
            }
            Place::Image(image, _) => {
                let barrier = vk::ImageMemoryBarrier::default()
                    .image(image.raw)
                    .subresource_range(WHOLE_IMAGE)
                    .old_layout(vk::ImageLayout::GENERAL)
                    .new_layout(vk::ImageLayout::GENERAL)
                    .src_access_mask(access)
                    .dst_access_mask(access)
                    .src_queue_family_index(from)
                    .dst_queue_family_index(to);
                images = Some(barrier);
                Resource::Image(image)
            }
        };
        let commands = self.transfer_command(&[Access::write(resource)])?;
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        let flags = vk::DependencyFlags::empty();
        let device = &self.device().raw;
        // SAFETY: the command buffer is recording, and the batch holds the resource.
        unsafe {
            device.cmd_pipeline_barrier(
                commands,
                all,
                all,
                flags,
                &[],
                buffers.as_slice(),
                images.as_slice(),
            )
        };
        Ok(())
    }
}
