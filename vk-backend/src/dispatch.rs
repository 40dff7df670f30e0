//! Recording a compute dispatch.

use crate::batch::Batch;
use crate::stream::{Engines, Resource};
use crate::{Buffer, ImageView, Pipeline, Result, Stream, TexelView};
use ash::vk;
use smallvec::SmallVec;
use std::sync::Arc;

/// What fills a binding. Its kind is the module's.
#[derive(Clone)]
pub enum Descriptor {
    /// An offset and a length from the start of the Vulkan buffer, which may lie before byte 0.
    Buffer(Arc<Buffer>, u64, u64),
    Image(Arc<ImageView>),
    Texels(Arc<TexelView>),
    Sampler(tuff_abi::Sampler),
}

impl Descriptor {
    /// All of a buffer, at the offsets that its [address](Buffer::address) gives.
    pub fn whole(buffer: Arc<Buffer>) -> Self {
        let range = (buffer.base + buffer.size()).next_multiple_of(16);
        Self::Buffer(buffer, 0, range)
    }
}

pub struct Dispatch<'a> {
    pub pipeline: &'a Arc<Pipeline>,
    pub push: &'a [u8],
    /// By binding number, each with whether the shader may write it.
    pub descriptors: &'a [(Descriptor, bool)],
    /// The buffers that the shader reaches by address, each with whether it may write it.
    pub addressed: &'a [(&'a Arc<Buffer>, bool)],
    pub groups: [u32; 3],
}

impl<'a> Dispatch<'a> {
    /// Each with whether the shader may write it.
    pub(crate) fn uses(&self) -> SmallVec<[(Resource<'a>, bool); 16]> {
        let mut uses: SmallVec<_> = self
            .addressed
            .iter()
            .map(|&(buffer, write)| (Resource::Buffer(buffer), write))
            .collect();
        uses.extend(
            self.descriptors
                .iter()
                .filter_map(|(descriptor, write)| match descriptor {
                    Descriptor::Buffer(buffer, ..) => Some((Resource::Buffer(buffer), *write)),
                    Descriptor::Image(view) => Some((Resource::Image(&view.image), *write)),
                    Descriptor::Texels(view) => Some((Resource::Buffer(&view.buffer), *write)),
                    Descriptor::Sampler(_) => None,
                }),
        );
        uses
    }
}

impl Stream {
    pub fn dispatch(&mut self, dispatch: &Dispatch) -> Result<()> {
        let mut uses = dispatch.uses();
        if !dispatch.descriptors.is_empty() {
            uses.retain(
                |(resource, _)| !matches!(resource, Resource::Buffer(buffer) if self.is_staging(buffer)),
            );
        }
        self.command(Engines::COMPUTE_SHADER, &uses)?;
        self.batch()?.dispatch(dispatch)
    }
}

impl Batch {
    /// The caller sees to barriers, and holds the buffers and images.
    pub fn dispatch(&mut self, dispatch: &Dispatch) -> Result<()> {
        let Dispatch {
            pipeline,
            push,
            descriptors,
            groups: [x, y, z],
            ..
        } = *dispatch;
        if !descriptors.is_empty() {
            self.bind(pipeline, descriptors)?;
        }
        let commands = self.commands;
        let rebind = std::mem::replace(&mut self.bound, pipeline.raw) != pipeline.raw;
        if rebind {
            self.kept.push(pipeline.clone());
        }
        let repush = !push.is_empty() && (rebind || self.pushed != push);
        push.clone_into(&mut self.pushed);
        let device = &self.device.raw;
        // SAFETY: the command buffer is recording, and the batch holds all that the dispatch uses.
        unsafe {
            if rebind {
                device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline.raw);
            }
            if repush {
                device.cmd_push_constants(
                    commands,
                    pipeline.module.layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    push,
                );
            }
            device.cmd_dispatch(commands, x, y, z);
        }
        Ok(())
    }

    fn bind(&mut self, pipeline: &Pipeline, descriptors: &[(Descriptor, bool)]) -> Result<()> {
        let module = &pipeline.module;
        assert_eq!(
            descriptors.len(),
            module.bindings.len(),
            "a dispatch fills every binding"
        );
        let set = self.descriptor_set(module)?;

        // A write reads only the one of these three that its type names.
        let mut infos = SmallVec::<[_; 8]>::new();
        for (descriptor, _) in descriptors {
            let mut buffer = vk::DescriptorBufferInfo::default();
            let mut image =
                vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
            let mut texels = vk::BufferView::null();
            match descriptor {
                Descriptor::Buffer(whole, offset, range) => {
                    buffer = vk::DescriptorBufferInfo {
                        buffer: whole.raw,
                        offset: *offset,
                        range: *range,
                    };
                }
                Descriptor::Image(view) => {
                    image.image_view = view.raw;
                    self.kept.push(view.clone());
                }
                Descriptor::Texels(view) => {
                    texels = view.raw;
                    self.kept.push(view.clone());
                }
                Descriptor::Sampler(sampler) => image.sampler = self.device.sampler(*sampler)?,
            }
            infos.push(([buffer], [image], [texels]));
        }
        let writes: SmallVec<[_; 8]> = (infos.iter().zip(&module.bindings).zip(0..))
            .map(|(((buffer, image, texels), kind), binding)| {
                vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .dst_binding(binding)
                    .descriptor_type(kind.raw())
                    .buffer_info(buffer)
                    .image_info(image)
                    .texel_buffer_view(texels)
            })
            .collect();
        let (commands, point) = (self.commands, vk::PipelineBindPoint::COMPUTE);
        // SAFETY: the set is new, the infos outlive the call, and the command buffer is recording.
        unsafe {
            self.device.raw.update_descriptor_sets(&writes, &[]);
            self.device.raw.cmd_bind_descriptor_sets(
                commands,
                point,
                module.layout,
                0,
                &[set],
                &[],
            );
        }
        Ok(())
    }
}
