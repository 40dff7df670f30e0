//! Shader modules with their layouts, and the pipelines specialised from them.

use crate::caps::Caps;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::process::exit;
use crate::process::step::Step;
use ash::vk;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tuff_abi::constant_id;

/// In one shader, whatever the device allows.
pub(crate) const MAX_BINDINGS: u32 = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DescriptorKind {
    StorageBuffer,
    SampledImage,
    StorageImage,
    UniformTexels,
    StorageTexels,
    Sampler,
}

impl DescriptorKind {
    pub(crate) const ALL: [Self; 6] = [
        Self::StorageBuffer,
        Self::SampledImage,
        Self::StorageImage,
        Self::UniformTexels,
        Self::StorageTexels,
        Self::Sampler,
    ];

    pub(crate) fn raw(self) -> vk::DescriptorType {
        match self {
            Self::StorageBuffer => vk::DescriptorType::STORAGE_BUFFER,
            Self::SampledImage => vk::DescriptorType::SAMPLED_IMAGE,
            Self::StorageImage => vk::DescriptorType::STORAGE_IMAGE,
            Self::UniformTexels => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
            Self::StorageTexels => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
            Self::Sampler => vk::DescriptorType::SAMPLER,
        }
    }
}

pub struct Module {
    raw: vk::ShaderModule,
    pub(crate) set_layout: vk::DescriptorSetLayout,
    pub(crate) layout: vk::PipelineLayout,
    pub(crate) bindings: Vec<DescriptorKind>,
    /// If the shader uses sub-groups. Its work-groups are then one row.
    sub_group_size: Option<u32>,
    pub(crate) device: Arc<Device>,
}

impl Module {
    /// # Safety
    /// `spirv` must be valid for the device, with one descriptor set that `bindings` describes. The caller
    /// also answers for the memory that each dispatch of it reaches.
    pub unsafe fn new(
        device: &Arc<Device>,
        spirv: &[u32],
        bindings: Vec<DescriptorKind>,
        push_bytes: u32,
        sub_group_size: Option<u32>,
    ) -> Result<Arc<Self>> {
        Step::Pipeline.begin()?;
        check_counts(&device.caps.limits, &bindings)?;
        let stage = vk::ShaderStageFlags::COMPUTE;
        let entries: Vec<_> = (bindings.iter().zip(0..))
            .map(|(kind, binding)| {
                vk::DescriptorSetLayoutBinding::default()
                    .binding(binding)
                    .descriptor_type(kind.raw())
                    .descriptor_count(1)
                    .stage_flags(stage)
            })
            .collect();
        let mut module = Module {
            raw: vk::ShaderModule::null(),
            set_layout: vk::DescriptorSetLayout::null(),
            layout: vk::PipelineLayout::null(),
            bindings,
            sub_group_size,
            device: device.clone(),
        };
        let push = [vk::PushConstantRange {
            stage_flags: stage,
            offset: 0,
            size: push_bytes,
        }];
        // SAFETY: each create info outlives its call, and `Drop` accepts the handles not yet made.
        unsafe {
            module.raw = device
                .raw
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(spirv), None)?;
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&entries);
            module.set_layout = device.raw.create_descriptor_set_layout(&info, None)?;
            let sets = [module.set_layout];
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(&sets[..usize::from(!entries.is_empty())])
                .push_constant_ranges(&push[..usize::from(push_bytes != 0)]);
            module.layout = device.raw.create_pipeline_layout(&info, None)?;
        }
        Ok(Arc::new(module))
    }
}

impl Caps {
    /// Fails if one shader cannot have all these bindings.
    pub fn check_bindings(&self, bindings: &[DescriptorKind]) -> Result<()> {
        check_counts(&self.limits, bindings)
    }
}

/// A driver need not check these.
fn check_counts(limits: &vk::PhysicalDeviceLimits, bindings: &[DescriptorKind]) -> Result<()> {
    use DescriptorKind::*;
    let rules: [(&[DescriptorKind], u32); 6] = [
        (
            &[StorageBuffer],
            limits.max_per_stage_descriptor_storage_buffers,
        ),
        (
            &[SampledImage, UniformTexels],
            limits.max_per_stage_descriptor_sampled_images,
        ),
        (
            &[StorageImage, StorageTexels],
            limits.max_per_stage_descriptor_storage_images,
        ),
        (&[Sampler], limits.max_per_stage_descriptor_samplers),
        (&DescriptorKind::ALL[..5], limits.max_per_stage_resources),
        (&DescriptorKind::ALL, MAX_BINDINGS),
    ];
    let fit = rules.iter().all(|(kinds, most)| {
        bindings.iter().filter(|kind| kinds.contains(kind)).count() <= *most as usize
    });
    fit.then_some(()).ok_or(Error::Unsupported(
        "this many images, samplers and buffers in one kernel",
    ))
}

impl Drop for Module {
    fn drop(&mut self) {
        if exit::has_begun() {
            return;
        }
        // SAFETY: every pipeline holds its module, so none is left.
        unsafe {
            self.device.raw.destroy_pipeline_layout(self.layout, None);
            self.device
                .raw
                .destroy_descriptor_set_layout(self.set_layout, None);
            self.device.raw.destroy_shader_module(self.raw, None);
        }
    }
}

pub struct Pipeline {
    pub(crate) raw: vk::Pipeline,
    /// No other pipeline ever has it.
    pub(crate) id: u64,
    pub(crate) module: Arc<Module>,
}

impl Pipeline {
    /// `constants` are the 32-bit specialisation constants, by id.
    pub fn new(module: &Arc<Module>, constants: &[u32]) -> Result<Arc<Self>> {
        if module.device.caps.quirks.stale_instructions {
            // SAFETY: there is no saved data.
            return Ok(unsafe { Self::with_saved(module, constants, None) }?.0);
        }
        Self::create(module, constants, vk::PipelineCache::null())
    }

    /// The same, helped by what an earlier call on this driver gave. Without that, also gives the data
    /// for a later call, if the driver has any.
    ///
    /// # Safety
    /// `saved` must be undamaged: drivers trust it.
    pub unsafe fn with_saved(
        module: &Arc<Module>,
        constants: &[u32],
        saved: Option<&[u8]>,
    ) -> Result<(Arc<Self>, Option<Vec<u8>>)> {
        Step::Pipeline.begin()?;
        let device = &module.device.raw;
        let info = vk::PipelineCacheCreateInfo::default().initial_data(saved.unwrap_or_default());
        // SAFETY: the data is empty or the driver's own.
        let cache = unsafe { device.create_pipeline_cache(&info, None) }.unwrap_or_default();
        let mut pipeline = Self::create(module, constants, cache);
        if module.device.caps.quirks.stale_instructions {
            pipeline = pipeline.and_then(|first| {
                module.device.without_submissions(|| {
                    drop(first);
                    Self::create(module, constants, cache)
                })
            });
        }
        if cache == vk::PipelineCache::null() {
            return Ok((pipeline?, None));
        }
        // SAFETY: only this call knows the cache, and no pipeline depends on it.
        let data = unsafe {
            let data = saved
                .is_none()
                .then(|| device.get_pipeline_cache_data(cache).ok())
                .flatten();
            device.destroy_pipeline_cache(cache, None);
            data
        };
        Ok((
            pipeline?,
            data.filter(|data| data.len() > size_of::<vk::PipelineCacheHeaderVersionOne>()),
        ))
    }

    fn create(
        module: &Arc<Module>,
        constants: &[u32],
        cache: vk::PipelineCache,
    ) -> Result<Arc<Self>> {
        Step::Pipeline.begin()?;
        let entries: Vec<_> = (0..constants.len() as u32)
            .map(|id| vk::SpecializationMapEntry {
                constant_id: id,
                offset: 4 * id,
                size: 4,
            })
            .collect();
        let data: Vec<u8> = constants
            .iter()
            .flat_map(|value| value.to_ne_bytes())
            .collect();
        let specialization = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(&data);
        let mut stage = vk::PipelineShaderStageCreateInfo::default()
            .stage(vk::ShaderStageFlags::COMPUTE)
            .module(module.raw)
            .name(tuff_abi::ENTRY_POINT)
            .specialization_info(&specialization);
        let mut required = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
        let groups = module.device.caps.hardware.sub_groups;
        if let Some((size, groups)) = module.sub_group_size.zip(groups) {
            if groups.min_size != groups.max_size {
                required.required_subgroup_size = size;
                stage = stage.push_next(&mut required);
            }
            if groups.full && constants[constant_id::GROUP_ITEMS as usize].is_multiple_of(size) {
                stage = stage.flags(vk::PipelineShaderStageCreateFlags::REQUIRE_FULL_SUBGROUPS);
            }
        }
        let info = vk::ComputePipelineCreateInfo::default()
            // A long dispatch is run in slices.
            .flags(vk::PipelineCreateFlags::DISPATCH_BASE)
            .stage(stage)
            .layout(module.layout);
        // SAFETY: `info` and what it points to outlive the call.
        let made = unsafe {
            module
                .device
                .raw
                .create_compute_pipelines(cache, &[info], None)
        };
        exit::get_ahead();
        let raw = made.map_err(|(_, error)| error)?[0];
        static MADE: AtomicU64 = AtomicU64::new(0);
        Ok(Arc::new(Pipeline {
            raw,
            id: MADE.fetch_add(1, Relaxed),
            module: module.clone(),
        }))
    }
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        if exit::has_begun() {
            return;
        }
        // SAFETY: a batch that uses the pipeline holds it, so none does.
        unsafe { self.module.device.raw.destroy_pipeline(self.raw, None) }
    }
}

#[cfg(test)]
mod tests {
    use super::{DescriptorKind::*, *};

    #[test]
    fn texel_buffers_count_as_images() {
        let limits = vk::PhysicalDeviceLimits::default()
            .max_per_stage_descriptor_storage_images(2)
            .max_per_stage_resources(9);
        assert!(check_counts(&limits, &[StorageImage, StorageTexels]).is_ok());
        assert!(check_counts(&limits, &[StorageImage, StorageTexels, StorageImage]).is_err());
    }
}
