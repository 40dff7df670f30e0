//! What fills a shader's bindings, and the sets that hold it.

use super::hazards::{Access, Resource};
use crate::device::Device;
use crate::error::Result;
use crate::memory::buffer::{Buffer, TexelView};
use crate::memory::image::ImageView;
use crate::pipeline::{DescriptorKind, MAX_BINDINGS, Module};
use crate::process::exit;
use crate::process::step::Step;
use ash::vk;
use smallvec::SmallVec;
use std::sync::Arc;

const SETS_IN_A_POOL: u32 = 64;
/// Of each kind: enough for any one set.
const DESCRIPTORS_IN_A_POOL: u32 = MAX_BINDINGS;

/// Part of a Vulkan buffer, which may start before byte 0 of the contents.
#[derive(Clone)]
pub struct BufferRange {
    buffer: Arc<Buffer>,
    offset: u64,
    bytes: u64,
}

/// What fills a binding. Its kind is the module's.
#[derive(Clone)]
pub enum Descriptor {
    Buffer(BufferRange),
    Image(Arc<ImageView>),
    Texels(Arc<TexelView>),
    Sampler(tuff_abi::Sampler),
}

impl Descriptor {
    /// All of a buffer, at the offsets that its [address](Buffer::address) gives.
    pub fn whole(buffer: &Arc<Buffer>) -> Self {
        Self::range(buffer, 0, buffer.base + buffer.padded_size())
    }

    /// `offset` counts from the start of the Vulkan buffer.
    pub(crate) fn range(buffer: &Arc<Buffer>, offset: u64, bytes: u64) -> Self {
        Self::Buffer(BufferRange {
            buffer: buffer.clone(),
            offset,
            bytes,
        })
    }
}

/// A descriptor as one dispatch uses it.
#[derive(Clone)]
pub struct Bound {
    pub descriptor: Descriptor,
    /// The shader may write it.
    pub write: bool,
}

impl Bound {
    pub(crate) fn access(&self) -> Option<Access<'_>> {
        let resource = match &self.descriptor {
            Descriptor::Buffer(range) => Resource::Buffer(&range.buffer),
            Descriptor::Image(view) => Resource::Image(&view.image),
            Descriptor::Texels(view) => Resource::Buffer(&view.buffer),
            Descriptor::Sampler(_) => return None,
        };
        Some(Access {
            resource,
            write: self.write,
        })
    }
}

/// A write reads only the one of these that its type names.
#[derive(Default)]
struct Info {
    buffer: [vk::DescriptorBufferInfo; 1],
    image: [vk::DescriptorImageInfo; 1],
    texels: [vk::BufferView; 1],
}

impl Info {
    fn of(descriptor: &Descriptor, device: &Device) -> Result<Self> {
        let mut info = Info::default();
        match descriptor {
            Descriptor::Buffer(range) => {
                info.buffer[0] = vk::DescriptorBufferInfo {
                    buffer: range.buffer.raw,
                    offset: range.offset,
                    range: range.bytes,
                };
            }
            Descriptor::Image(view) => {
                info.image[0].image_view = view.raw;
                info.image[0].image_layout = vk::ImageLayout::GENERAL;
            }
            Descriptor::Texels(view) => info.texels[0] = view.raw,
            Descriptor::Sampler(sampler) => info.image[0].sampler = device.sampler(*sampler)?,
        }
        Ok(info)
    }
}

/// The descriptor sets of one batch. They are freed all at once.
pub(crate) struct DescriptorSets {
    pools: Vec<vk::DescriptorPool>,
    /// How many of those have been drawn on.
    pools_used: usize,
    /// What the last of those has left.
    sets_left: u32,
    descriptors_left: u32,
    device: Arc<Device>,
}

impl DescriptorSets {
    pub fn new(device: &Arc<Device>) -> Self {
        DescriptorSets {
            pools: Vec::new(),
            pools_used: 0,
            sets_left: 0,
            descriptors_left: 0,
            device: device.clone(),
        }
    }

    /// # Safety
    /// No set may be in use.
    pub unsafe fn reset(&mut self) -> Result<()> {
        for &pool in &self.pools[..self.pools_used] {
            // SAFETY: the caller's promise.
            unsafe {
                self.device
                    .raw
                    .reset_descriptor_pool(pool, vk::DescriptorPoolResetFlags::empty())
            }?;
        }
        self.pools_used = 0;
        self.sets_left = 0;
        Ok(())
    }

    /// A new set for `module`, filled with `bindings`.
    pub fn write(&mut self, module: &Module, bindings: &[Bound]) -> Result<vk::DescriptorSet> {
        assert_eq!(
            bindings.len(),
            module.bindings.len(),
            "a dispatch fills every binding"
        );
        let set = self.allocate(module)?;
        let mut infos = SmallVec::<[Info; 8]>::new();
        for bound in bindings {
            infos.push(Info::of(&bound.descriptor, &self.device)?);
        }
        let mut writes = SmallVec::<[_; 8]>::new();
        for (number, (info, kind)) in infos.iter().zip(&module.bindings).enumerate() {
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .dst_binding(number as u32)
                .descriptor_type(kind.raw())
                .buffer_info(&info.buffer)
                .image_info(&info.image)
                .texel_buffer_view(&info.texels);
            writes.push(write);
        }
        // SAFETY: the set is new, and the infos outlive the call.
        unsafe { self.device.raw.update_descriptor_sets(&writes, &[]) };
        Ok(set)
    }

    fn allocate(&mut self, module: &Module) -> Result<vk::DescriptorSet> {
        let count = module.bindings.len() as u32;
        if self.sets_left == 0 || self.descriptors_left < count {
            self.next_pool()?;
        }
        self.sets_left -= 1;
        self.descriptors_left -= count;
        let layouts = [module.set_layout];
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(self.pools[self.pools_used - 1])
            .set_layouts(&layouts);
        // SAFETY: only this batch uses the pool.
        Ok(unsafe { self.device.raw.allocate_descriptor_sets(&info) }?[0])
    }

    fn next_pool(&mut self) -> Result<()> {
        if self.pools_used == self.pools.len() {
            Step::Allocate.begin()?;
            let sizes = DescriptorKind::ALL.map(|kind| vk::DescriptorPoolSize {
                ty: kind.raw(),
                descriptor_count: DESCRIPTORS_IN_A_POOL,
            });
            let info = vk::DescriptorPoolCreateInfo::default()
                .max_sets(SETS_IN_A_POOL)
                .pool_sizes(&sizes);
            // SAFETY: `info` outlives the call.
            let pool = unsafe { self.device.raw.create_descriptor_pool(&info, None) }?;
            self.pools.push(pool);
        }
        self.pools_used += 1;
        self.sets_left = SETS_IN_A_POOL;
        self.descriptors_left = DESCRIPTORS_IN_A_POOL;
        Ok(())
    }
}

impl Drop for DescriptorSets {
    fn drop(&mut self) {
        if exit::has_begun() {
            return;
        }
        for &pool in &self.pools {
            // SAFETY: its batch is not running.
            unsafe { self.device.raw.destroy_descriptor_pool(pool, None) };
        }
    }
}
