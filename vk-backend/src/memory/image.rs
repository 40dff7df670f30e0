//! Images and their views. An image stays in the `GENERAL` layout from its first use.

use super::pool::{Memory, Pool, ResourceId};
use super::sparse;
use crate::caps::ALLOCATION_SLACK;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::host::rect::Extent;
use crate::memory_types::Placement;
use crate::process::exit;
use crate::process::step::Step;
use ash::vk;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use tuff_abi::ImageShape;

#[derive(Clone, Copy, Debug)]
pub struct ImageDesc {
    /// Any shape but [`ImageShape::D1Buffer`].
    pub shape: ImageShape,
    pub format: vk::Format,
    /// A power of two.
    pub texel_bytes: u32,
    /// Width, height, and depth or layers.
    pub size: [u32; 3],
    pub levels: u32,
    /// Kernels may write it.
    pub storage: bool,
    /// Views may have another format of the same size.
    pub mutable: bool,
}

impl ImageDesc {
    /// Width, height, and depth or layers of a mip level.
    pub fn size_at(&self, level: u32) -> [u32; 3] {
        std::array::from_fn(|axis| {
            if axis < 2 || self.shape == ImageShape::D3 {
                (self.size[axis] >> level).max(1)
            } else {
                self.size[axis]
            }
        })
    }

    pub fn extent_at(&self, level: u32) -> Extent {
        let [width, height, third] = self.size_at(level).map(u64::from);
        [width * u64::from(self.texel_bytes), height, third]
    }

    pub(crate) fn image_type(&self) -> vk::ImageType {
        match self.shape {
            ImageShape::D1 | ImageShape::D1Buffer | ImageShape::D1Array => vk::ImageType::TYPE_1D,
            ImageShape::D2 | ImageShape::D2Array => vk::ImageType::TYPE_2D,
            ImageShape::D3 => vk::ImageType::TYPE_3D,
        }
    }
}

pub(crate) const WHOLE_IMAGE: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: vk::ImageAspectFlags::COLOR,
    base_mip_level: 0,
    level_count: vk::REMAINING_MIP_LEVELS,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

/// The kind of memory that an image will be bound to.
#[derive(Clone, Copy)]
pub(crate) enum Backing {
    Pooled,
    Sparse,
    External(vk::ExternalMemoryHandleTypeFlags),
}

pub struct Image {
    pub(crate) raw: vk::Image,
    pub(crate) desc: ImageDesc,
    pub(crate) id: ResourceId,
    /// The first batch to use it must give it its layout. Another user's image has that already.
    needs_layout: AtomicBool,
    /// What the driver can do with such an image's external memory, if it has that.
    pub(crate) external_features: vk::ExternalMemoryFeatureFlags,
    pub(crate) memory: Memory,
    pool: Arc<Pool>,
}

impl Image {
    pub fn new(pool: &Arc<Pool>, desc: ImageDesc) -> Result<Arc<Self>> {
        let (mut image, requirements) = Self::unbound(pool, desc, Backing::Pooled)?;
        let caps = &pool.device.caps;
        if caps.sparse_images && requirements.size > caps.max_memory_object + ALLOCATION_SLACK {
            return Self::sparse(pool, desc).map(Arc::new);
        }
        let block = pool.allocate(requirements, Placement::Device, false)?;
        let memory = block.memory();
        let offset = block.allocation.offset();
        image.memory = Memory::Pooled(block);
        image.bind(memory, offset).map(|()| Arc::new(image))
    }

    fn sparse(pool: &Arc<Pool>, desc: ImageDesc) -> Result<Self> {
        let (mut image, requirements) = Self::unbound(pool, desc, Backing::Sparse)?;
        let mut pieces = Vec::new();
        let bound = sparse::bind_in_pieces(
            pool,
            sparse::Sparse::Image(image.raw),
            requirements,
            &mut pieces,
        );
        image.memory = Memory::Pieces(pieces);
        bound.map(|()| image)
    }

    pub(crate) fn needs_layout(&self) -> bool {
        self.needs_layout.load(Relaxed)
    }

    /// True once at most.
    pub(crate) fn take_needs_layout(&self) -> bool {
        self.needs_layout() && self.needs_layout.swap(false, Relaxed)
    }

    pub(crate) fn bind(&self, memory: vk::DeviceMemory, offset: u64) -> Result<()> {
        // SAFETY: the memory was allocated to this image's requirements.
        Ok(unsafe {
            self.pool
                .device
                .raw
                .bind_image_memory(self.raw, memory, offset)
        }?)
    }

    pub(crate) fn unbound(
        pool: &Arc<Pool>,
        desc: ImageDesc,
        backing: Backing,
    ) -> Result<(Self, vk::MemoryRequirements)> {
        use vk::ImageUsageFlags as U;
        Step::Allocate.begin()?;
        let device = &pool.device;
        let [width, height, third] = desc.size;
        let (depth, layers) = if desc.shape == ImageShape::D3 {
            (third, 1)
        } else {
            (1, third)
        };
        let storage = if desc.storage { U::STORAGE } else { U::empty() };
        let mut flags = if desc.mutable {
            vk::ImageCreateFlags::MUTABLE_FORMAT
        } else {
            vk::ImageCreateFlags::empty()
        };
        if let Backing::Sparse = backing {
            flags |= vk::ImageCreateFlags::SPARSE_BINDING;
        }
        let mut info = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(desc.image_type())
            .format(desc.format)
            .extent(vk::Extent3D {
                width,
                height,
                depth,
            })
            .mip_levels(desc.levels)
            .array_layers(layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(U::TRANSFER_SRC | U::TRANSFER_DST | U::SAMPLED | storage);
        let (limits, external_features) = limits_of(device, &info, backing)?;
        let most = limits.max_extent;
        if width > most.width
            || height > most.height
            || depth > most.depth
            || layers > limits.max_array_layers
            || desc.levels > limits.max_mip_levels
        {
            return Err(Error::Unsupported("an image of this size in this format"));
        }

        let mut handles = vk::ExternalMemoryImageCreateInfo::default();
        if let Backing::External(handle) = backing {
            handles.handle_types = handle;
            info = info.push_next(&mut handles);
        }
        // SAFETY: the device has just accepted these parameters.
        let raw = unsafe { device.raw.create_image(&info, None) }?;
        let image = Image {
            raw,
            desc,
            id: pool.new_id(),
            needs_layout: (!matches!(backing, Backing::External(_))).into(),
            external_features,
            memory: Memory::Unbound,
            pool: pool.clone(),
        };
        // SAFETY: the image is live.
        let requirements = unsafe { device.raw.get_image_memory_requirements(raw) };
        if requirements.size > limits.max_resource_size {
            return Err(Error::Unsupported("an image of this many bytes"));
        }
        Ok((image, requirements))
    }

    pub fn pool(&self) -> &Arc<Pool> {
        &self.pool
    }
}

fn limits_of(
    device: &Device,
    image: &vk::ImageCreateInfo,
    backing: Backing,
) -> Result<(vk::ImageFormatProperties, vk::ExternalMemoryFeatureFlags)> {
    let mut question = vk::PhysicalDeviceImageFormatInfo2::default()
        .format(image.format)
        .ty(image.image_type)
        .tiling(image.tiling)
        .usage(image.usage)
        .flags(image.flags);
    let mut answer = vk::ImageFormatProperties2::default();
    let mut handle = vk::PhysicalDeviceExternalImageFormatInfo::default();
    let mut external = vk::ExternalImageFormatProperties::default();
    if let Backing::External(kind) = backing {
        handle.handle_type = kind;
        question = question.push_next(&mut handle);
        answer = answer.push_next(&mut external);
    }
    let instance = &device.instance.raw;
    // SAFETY: the physical device belongs to the instance, and both chains outlive the call.
    unsafe {
        instance.get_physical_device_image_format_properties2(
            device.physical,
            &question,
            &mut answer,
        )
    }?;
    let limits = answer.image_format_properties;
    Ok((
        limits,
        external.external_memory_properties.external_memory_features,
    ))
}

impl Drop for Image {
    fn drop(&mut self) {
        if exit::has_begun() {
            return;
        }
        // SAFETY: a batch or view that uses the image holds it, so none does.
        unsafe { self.pool.device.raw.destroy_image(self.raw, None) };
        self.pool.free(
            self.id,
            std::mem::replace(&mut self.memory, Memory::Unbound),
        );
    }
}

pub struct ImageView {
    pub(crate) raw: vk::ImageView,
    pub(crate) image: Arc<Image>,
}

impl ImageView {
    pub fn sampled(
        image: &Arc<Image>,
        format: vk::Format,
        swizzle: [vk::ComponentSwizzle; 4],
    ) -> Result<Arc<Self>> {
        let [r, g, b, a] = swizzle;
        Self::new(
            image,
            format,
            vk::ComponentMapping { r, g, b, a },
            vk::ImageUsageFlags::SAMPLED,
            WHOLE_IMAGE,
        )
    }

    pub fn storage(image: &Arc<Image>, level: u32) -> Result<Arc<Self>> {
        if !image.desc.storage {
            return Err(Error::Unsupported("writing images of this format"));
        }
        let range = WHOLE_IMAGE.base_mip_level(level).level_count(1);
        Self::new(
            image,
            image.desc.format,
            vk::ComponentMapping::default(),
            vk::ImageUsageFlags::STORAGE,
            range,
        )
    }

    fn new(
        image: &Arc<Image>,
        format: vk::Format,
        components: vk::ComponentMapping,
        usage: vk::ImageUsageFlags,
        range: vk::ImageSubresourceRange,
    ) -> Result<Arc<Self>> {
        Step::Allocate.begin()?;
        let view_type = match image.desc.shape {
            ImageShape::D1 | ImageShape::D1Buffer => vk::ImageViewType::TYPE_1D,
            ImageShape::D1Array => vk::ImageViewType::TYPE_1D_ARRAY,
            ImageShape::D2 => vk::ImageViewType::TYPE_2D,
            ImageShape::D2Array => vk::ImageViewType::TYPE_2D_ARRAY,
            ImageShape::D3 => vk::ImageViewType::TYPE_3D,
        };
        let mut usage = vk::ImageViewUsageCreateInfo::default().usage(usage);
        let info = vk::ImageViewCreateInfo::default()
            .image(image.raw)
            .view_type(view_type)
            .format(format)
            .components(components)
            .subresource_range(range)
            .push_next(&mut usage);
        // SAFETY: the image is live and bound.
        let raw = unsafe { image.pool.device.raw.create_image_view(&info, None) }?;
        Ok(Arc::new(ImageView {
            raw,
            image: image.clone(),
        }))
    }
}

impl Drop for ImageView {
    fn drop(&mut self) {
        if exit::has_begun() {
            return;
        }
        // SAFETY: a batch that uses the view holds it, so none does.
        unsafe {
            self.image
                .pool
                .device
                .raw
                .destroy_image_view(self.raw, None)
        }
    }
}
