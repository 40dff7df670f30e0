//! Images larger than one allocation, bound whole to several.

use crate::gate::{self, Step};
use crate::image::Backing;
use crate::pool::Memory;
use crate::{Device, Error, Image, ImageDesc, Placement, Pool, Result};
use ash::vk;
use std::sync::Arc;

const PIECE_BYTES: u64 = 1 << 30;

impl Image {
    pub(crate) fn sparse(pool: &Arc<Pool>, desc: ImageDesc) -> Result<Self> {
        let caps = &pool.device.caps;
        let (mut image, whole) = Self::unbound(pool, desc, Backing::Sparse)?;
        if whole.size > caps.limits.sparse_address_space_size {
            return Err(Error::Unsupported("an image of this many bytes"));
        }
        let step = PIECE_BYTES.min(caps.max_allocation) / whole.alignment * whole.alignment;
        let (mut pieces, mut binds) = (Vec::new(), Vec::new());
        let allocated: Result<()> = (0..whole.size)
            .step_by(step as usize)
            .try_for_each(|start| {
                let size = step.min(whole.size - start);
                let piece = pool.allocate(
                    vk::MemoryRequirements { size, ..whole },
                    Placement::Device,
                    false,
                )?;
                // SAFETY: the memory object is used only for binding, within this allocation.
                let (memory, offset) = (
                    unsafe { piece.allocation.memory() },
                    piece.allocation.offset(),
                );
                let bind = vk::SparseMemoryBind::default()
                    .resource_offset(start)
                    .size(size);
                binds.push(bind.memory(memory).memory_offset(offset));
                pieces.push(piece);
                Ok(())
            });
        image.memory = Memory::Pieces(pieces);
        allocated?;
        bind(&pool.device, image.raw, &binds).map(|()| image)
    }
}

/// Returns once the memory is bound: a queue does not order binding before later submissions.
fn bind(device: &Device, image: vk::Image, binds: &[vk::SparseMemoryBind]) -> Result<()> {
    gate::pass(Step::Allocate)?;
    let images = [vk::SparseImageOpaqueMemoryBindInfo::default()
        .image(image)
        .binds(binds)];
    let info = [vk::BindSparseInfo::default().image_opaque_binds(&images)];
    // SAFETY: the image is new and sparse, the binds meet its requirements, and the queue is locked.
    unsafe {
        let fence = device
            .raw
            .create_fence(&vk::FenceCreateInfo::default(), None)?;
        let queued = device
            .raw
            .queue_bind_sparse(*device.queue.lock(), &info, fence);
        let bound = queued.and_then(|()| device.raw.wait_for_fences(&[fence], true, u64::MAX));
        device.raw.destroy_fence(fence, None);
        bound.map_err(|error| device.fault(error.into()))
    }
}
