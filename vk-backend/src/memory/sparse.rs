//! Buffers and images larger than one allocation, bound whole to several.
//!
//! NVIDIA also grants a single allocation past `maxMemoryAllocationSize`, but Vulkan lets a driver refuse that, so
//! no limit that Tuff reports can rest on it.

use super::pool::{Block, Pool};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::memory_types::Placement;
use crate::process::step::Step;
use ash::vk;

const PIECE_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy)]
pub(super) enum Sparse {
    Buffer(vk::Buffer),
    Image(vk::Image),
}

/// Gives a new sparse resource all its memory. The caller frees `pieces`, even after an error.
pub(super) fn bind_in_pieces(
    pool: &Pool,
    resource: Sparse,
    whole: vk::MemoryRequirements,
    pieces: &mut Vec<Block>,
) -> Result<()> {
    let caps = &pool.device.caps;
    if whole.size > caps.limits.sparse_address_space_size {
        return Err(Error::Unsupported("an object of this many bytes"));
    }
    let step = PIECE_BYTES.min(caps.max_memory_object) / whole.alignment * whole.alignment;
    let mut binds = Vec::new();
    for start in (0..whole.size).step_by(step as usize) {
        let size = step.min(whole.size - start);
        let piece = pool.allocate(
            vk::MemoryRequirements { size, ..whole },
            Placement::Device,
            matches!(resource, Sparse::Buffer(_)),
        )?;
        let bind = vk::SparseMemoryBind::default()
            .resource_offset(start)
            .size(size);
        binds.push(
            bind.memory(piece.memory())
                .memory_offset(piece.allocation.offset()),
        );
        pieces.push(piece);
    }
    bind(&pool.device, resource, &binds)
}

/// Returns once the memory is bound: a queue does not order binding before later submissions.
fn bind(device: &Device, resource: Sparse, binds: &[vk::SparseMemoryBind]) -> Result<()> {
    Step::Allocate.begin()?;
    let mut buffers = None;
    let mut images = None;
    match resource {
        Sparse::Buffer(buffer) => {
            buffers = Some(
                vk::SparseBufferMemoryBindInfo::default()
                    .buffer(buffer)
                    .binds(binds),
            );
        }
        Sparse::Image(image) => {
            images = Some(
                vk::SparseImageOpaqueMemoryBindInfo::default()
                    .image(image)
                    .binds(binds),
            );
        }
    }
    let info = [vk::BindSparseInfo::default()
        .buffer_binds(buffers.as_slice())
        .image_opaque_binds(images.as_slice())];
    let queue = device.sparse_queue();
    // SAFETY: the resource is new and sparse, the binds meet its requirements, and the queue is locked.
    unsafe {
        let fence = device
            .raw
            .create_fence(&vk::FenceCreateInfo::default(), None)?;
        let queued = device
            .raw
            .queue_bind_sparse(*queue.raw.lock(), &info, fence);
        let bound = queued.and_then(|()| device.raw.wait_for_fences(&[fence], true, u64::MAX));
        device.raw.destroy_fence(fence, None);
        bound.map_err(|error| device.fault(error.into()))
    }
}
