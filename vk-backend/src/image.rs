//! Images and their views. An image stays in the `GENERAL` layout from its first use.

use crate::exit;
use crate::gate::{self, Step};
use crate::pool::Block;
use crate::stream::Usage;
use crate::{Error, Placement, Pool, Result};
use ash::vk;
use std::sync::Arc;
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
    /// Kernels may write it.
    pub storage: bool,
    /// Views may have another format of the same size.
    pub mutable: bool,
}

impl ImageDesc {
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
    level_count: 1,
    base_array_layer: 0,
    layer_count: vk::REMAINING_ARRAY_LAYERS,
};

pub struct Image {
    pub(crate) raw: vk::Image,
    pub(crate) desc: ImageDesc,
    pub(crate) usage: Usage,
    allocation: Option<Block>,
    pool: Arc<Pool>,
}

impl Image {
    pub fn new(pool: &Arc<Pool>, desc: ImageDesc) -> Result<Arc<Self>> {
        use vk::ImageUsageFlags as U;
        gate::pass(Step::Allocate)?;
        let device = &pool.device;
        let [width, height, third] = desc.size;
        let (depth, layers) = if desc.shape == ImageShape::D3 { (third, 1) } else { (1, third) };
        let storage = if desc.storage { U::STORAGE } else { U::empty() };
        let flags =
            if desc.mutable { vk::ImageCreateFlags::MUTABLE_FORMAT } else { vk::ImageCreateFlags::empty() };
        let info = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(desc.image_type())
            .format(desc.format)
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(1)
            .array_layers(layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(U::TRANSFER_SRC | U::TRANSFER_DST | U::SAMPLED | storage);
        // SAFETY: the physical device belongs to the instance.
        let limits = unsafe {
            device.instance.raw.get_physical_device_image_format_properties(
                device.physical,
                info.format,
                info.image_type,
                info.tiling,
                info.usage,
                flags,
            )
        }?;
        let most = limits.max_extent;
        if width > most.width
            || height > most.height
            || depth > most.depth
            || layers > limits.max_array_layers
        {
            return Err(Error::Unsupported("an image of this size in this format"));
        }

        // SAFETY: the device has just accepted these parameters.
        let raw = unsafe { device.raw.create_image(&info, None) }?;
        let mut image = Image { raw, desc, usage: Usage::default(), allocation: None, pool: pool.clone() };
        // SAFETY: the image is live.
        let requirements = unsafe { device.raw.get_image_memory_requirements(raw) };
        if requirements.size > limits.max_resource_size { return Err(Error::Unsupported("an image of this many bytes")); }
let allocation = &image.allocation.insert(pool.allocate(requirements, Placement::Device, false)?).allocation;
        // SAFETY: the memory was allocated to this image's requirements.
        unsafe { device.raw.bind_image_memory(raw, allocation.memory(), allocation.offset()) }?;
        Ok(Arc::new(image))
    }

    pub fn pool(&self) -> &Arc<Pool> {
        &self.pool
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        if exit::has_begun() {
            return;
        }
        // SAFETY: a batch or view that uses the image holds it, so none does.
        unsafe { self.pool.device.raw.destroy_image(self.raw, None) };
        if let Some(allocation) = self.allocation.take() {
            self.pool.free(allocation);
        }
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
        Self::new(image, format, vk::ComponentMapping { r, g, b, a }, vk::ImageUsageFlags::SAMPLED)
    }

    pub fn storage(image: &Arc<Image>) -> Result<Arc<Self>> {
        if !image.desc.storage {
            return Err(Error::Unsupported("writing images of this format"));
        }
        Self::new(image, image.desc.format, vk::ComponentMapping::default(), vk::ImageUsageFlags::STORAGE)
    }

    fn new(
        image: &Arc<Image>,
        format: vk::Format,
        components: vk::ComponentMapping,
        usage: vk::ImageUsageFlags,
    ) -> Result<Arc<Self>> {
        gate::pass(Step::Allocate)?;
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
            .subresource_range(WHOLE_IMAGE)
            .push_next(&mut usage);
        // SAFETY: the image is live and bound.
        let raw = unsafe { image.pool.device.raw.create_image_view(&info, None) }?;
        Ok(Arc::new(ImageView { raw, image: image.clone() }))
    }
}

impl Drop for ImageView {
    fn drop(&mut self) {
        if exit::has_begun() {
            return;
        }
        // SAFETY: a batch that uses the view holds it, so none does.
        unsafe { self.image.pool.device.raw.destroy_image_view(self.raw, None) }
    }
}
