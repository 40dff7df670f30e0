//! OpenCL's image formats as Vulkan formats and swizzles.
#![allow(non_upper_case_globals, reason = "OpenCL's names for channel orders")]

use super::flags::MemFlags;
use crate::error::Result;
use crate::object::context::Context;
use crate::object::device::Device;
use opencl_sys::*;
use spirv::ImageFormat::{self as Declared, *};
use tuff_abi::{Access, ImageShape, Target, Texels};
use tuff_vk_backend::{ComponentSwizzle as S, Format as F};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFormat {
    pub order: cl_channel_order,
    pub data_type: cl_channel_type,
}

/// How an OpenCL format lies in Vulkan.
#[derive(Clone, Copy)]
pub(crate) struct Native {
    /// The image's format. An sRGB image has its linear twin, so that either can view it.
    pub format: F,
    /// The format and swizzle that reads go through.
    pub view: F,
    pub swizzle: [S; 4],
    /// Shaders know how to write it through an unswizzled view.
    pub writable: bool,
}

const IDENTITY: [S; 4] = [S::IDENTITY; 4];
const NONE: F = F::UNDEFINED;

/// Each channel type's size, its formats as R, RG, RGBA and BGRA, and what shaders call the first three.
#[rustfmt::skip]
const TYPES: [(cl_channel_type, u32, [F; 4], [Declared; 3]); 12] = [
    (CL_UNORM_INT8, 1, [F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8A8_UNORM, F::B8G8R8A8_UNORM],
        [R8, Rg8, Rgba8]),
    (CL_SNORM_INT8, 1, [F::R8_SNORM, F::R8G8_SNORM, F::R8G8B8A8_SNORM, F::B8G8R8A8_SNORM],
        [R8Snorm, Rg8Snorm, Rgba8Snorm]),
    (CL_SIGNED_INT8, 1, [F::R8_SINT, F::R8G8_SINT, F::R8G8B8A8_SINT, F::B8G8R8A8_SINT],
        [R8i, Rg8i, Rgba8i]),
    (CL_UNSIGNED_INT8, 1, [F::R8_UINT, F::R8G8_UINT, F::R8G8B8A8_UINT, F::B8G8R8A8_UINT],
        [R8ui, Rg8ui, Rgba8ui]),
    (CL_UNORM_INT16, 2, [F::R16_UNORM, F::R16G16_UNORM, F::R16G16B16A16_UNORM, NONE],
        [R16, Rg16, Rgba16]),
    (CL_SNORM_INT16, 2, [F::R16_SNORM, F::R16G16_SNORM, F::R16G16B16A16_SNORM, NONE],
        [R16Snorm, Rg16Snorm, Rgba16Snorm]),
    (CL_SIGNED_INT16, 2, [F::R16_SINT, F::R16G16_SINT, F::R16G16B16A16_SINT, NONE],
        [R16i, Rg16i, Rgba16i]),
    (CL_UNSIGNED_INT16, 2, [F::R16_UINT, F::R16G16_UINT, F::R16G16B16A16_UINT, NONE],
        [R16ui, Rg16ui, Rgba16ui]),
    (CL_HALF_FLOAT, 2, [F::R16_SFLOAT, F::R16G16_SFLOAT, F::R16G16B16A16_SFLOAT, NONE],
        [R16f, Rg16f, Rgba16f]),
    (CL_SIGNED_INT32, 4, [F::R32_SINT, F::R32G32_SINT, F::R32G32B32A32_SINT, NONE],
        [R32i, Rg32i, Rgba32i]),
    (CL_UNSIGNED_INT32, 4, [F::R32_UINT, F::R32G32_UINT, F::R32G32B32A32_UINT, NONE],
        [R32ui, Rg32ui, Rgba32ui]),
    (CL_FLOAT, 4, [F::R32_SFLOAT, F::R32G32_SFLOAT, F::R32G32B32A32_SFLOAT, NONE],
        [R32f, Rg32f, Rgba32f]),
];

/// The types that hold a whole `CL_RGB` texel, with its size.
const PACKED: [(cl_channel_type, u32, F); 3] = [
    (CL_UNORM_SHORT_565, 2, F::R5G6B5_UNORM_PACK16),
    (CL_UNORM_SHORT_555, 2, F::A1R5G5B5_UNORM_PACK16),
    (CL_UNORM_INT_101010, 4, F::A2R10G10B10_UNORM_PACK32),
];

/// Each padded channel type, with the type that holds it, and its padding: the low bits that are no part of the value. Few drivers
/// have Vulkan's own such formats, so shaders do the shifting.
const PADDED: [(cl_channel_type, cl_channel_type, u8); 6] = [
    (CL_UNORM_INT10X6_EXT, CL_UNORM_INT16, 6),
    (CL_UNORM_INT12X4_EXT, CL_UNORM_INT16, 4),
    (CL_UNORM_INT14X2_EXT, CL_UNORM_INT16, 2),
    (CL_UNSIGNED_INT10X6_EXT, CL_UNSIGNED_INT16, 6),
    (CL_UNSIGNED_INT12X4_EXT, CL_UNSIGNED_INT16, 4),
    (CL_UNSIGNED_INT14X2_EXT, CL_UNSIGNED_INT16, 2),
];

/// Each order that can be offered: its column in [`TYPES`], its swizzle, and whether it is writable.
const ORDERS: [(cl_channel_order, usize, [S; 4], bool); 13] = [
    (CL_R, 0, IDENTITY, true),
    (CL_A, 0, [S::ZERO, S::ZERO, S::ZERO, S::R], true),
    (CL_INTENSITY, 0, [S::R; 4], true),
    (CL_LUMINANCE, 0, [S::R, S::R, S::R, S::ONE], true),
    (CL_DEPTH, 0, IDENTITY, true),
    (CL_RG, 1, IDENTITY, true),
    (CL_RA, 1, [S::R, S::ZERO, S::ZERO, S::G], false),
    (CL_RGBA, 2, IDENTITY, true),
    (CL_ARGB, 2, [S::G, S::B, S::A, S::R], false),
    (CL_ABGR, 2, [S::A, S::B, S::G, S::R], false),
    (CL_sRGBA, 2, IDENTITY, true),
    (CL_BGRA, 3, IDENTITY, true),
    (CL_sBGRA, 3, IDENTITY, true),
];

impl ImageFormat {
    /// What holds the depth of a `CL_DEPTH_STENCIL` image. Nothing in OpenCL can see the stencil.
    pub(crate) const STENCIL_STAND_IN: Self = ImageFormat {
        order: CL_DEPTH,
        data_type: CL_FLOAT,
    };

    const ABGR_2_101010: Self = ImageFormat {
        order: CL_ABGR,
        data_type: CL_UNORM_INT_2_101010_EXT,
    };

    /// For a format whose channels are padded: the one that holds it, and the bits of padding.
    pub(super) fn padded(self) -> Option<(Self, u8)> {
        let &(_, data_type, padding) = PADDED.iter().find(|row| row.0 == self.data_type)?;
        let is_defined = matches!(self.order, CL_R | CL_RG | CL_RGBA);
        is_defined.then_some((ImageFormat { data_type, ..self }, padding))
    }

    /// The size of a texel. Fails for a combination that OpenCL does not define.
    pub fn texel_bytes(self) -> Result<u32> {
        if let Some((holder, _)) = self.padded() {
            return holder.texel_bytes();
        }
        let Self { order, data_type } = self;
        let channel = TYPES.iter().find(|row| row.0 == data_type).map(|row| row.1);
        let packed = PACKED
            .iter()
            .find(|row| row.0 == data_type)
            .map(|row| row.1);
        let only = |allowed: bool, channels: u32| {
            channel.filter(|_| allowed).map(|bytes| bytes * channels)
        };
        let fractional = matches!(
            data_type,
            CL_UNORM_INT8
                | CL_UNORM_INT16
                | CL_SNORM_INT8
                | CL_SNORM_INT16
                | CL_HALF_FLOAT
                | CL_FLOAT
        );
        let bytes = match order {
            CL_R | CL_A => only(true, 1),
            CL_INTENSITY | CL_LUMINANCE => only(fractional, 1),
            CL_DEPTH => only(matches!(data_type, CL_UNORM_INT16 | CL_FLOAT), 1),
            CL_RG | CL_RA | CL_Rx => only(true, 2),
            CL_RGx => only(true, 3),
            CL_RGB | CL_RGBx => packed,
            CL_RGBA if data_type == CL_UNORM_INT_101010_2 => Some(4),
            CL_ABGR if data_type == CL_UNORM_INT_2_101010_EXT => Some(4),
            CL_RGBA => only(true, 4),
            CL_BGRA | CL_ARGB | CL_ABGR => only(channel == Some(1), 4),
            CL_sRGB => only(data_type == CL_UNORM_INT8, 3),
            CL_sRGBA | CL_sBGRA | CL_sRGBx => only(data_type == CL_UNORM_INT8, 4),
            _ => None,
        };
        bytes.ok_or_else(|| {
            error!(
                CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                "order {order:#x} with type {data_type:#x} is not an image format"
            )
        })
    }

    /// What a shader must know to access such an image. `None` if it cannot.
    pub(crate) fn texels(
        self,
        target: &Target,
        shape: ImageShape,
        access: Access,
    ) -> Option<Texels> {
        if let Some((holder, padding)) = self.padded() {
            let texels = holder.texels(target, shape, access)?;
            return Some(Texels { padding, ..texels });
        }
        let declared = || {
            if self == Self::ABGR_2_101010 {
                return Some(Rgb10A2);
            }
            let column = ORDERS.iter().find(|row| row.0 == self.order)?.1;
            TYPES
                .iter()
                .find(|row| row.0 == self.data_type)?
                .3
                .get(column)
                .copied()
        };
        let format = match access {
            _ if target.hardware.images.needs_format(access) => declared()?,
            // The features for format-less access do not speak for texel buffers.
            Access::Write | Access::ReadWrite if shape == ImageShape::D1Buffer => {
                declared().unwrap_or(Unknown)
            }
            _ => Unknown,
        };
        let is_srgb = matches!(self.order, CL_sRGBA | CL_sBGRA);
        // The one view that could be both read and written would not decode.
        if is_srgb && access == Access::ReadWrite {
            return None;
        }
        let signed = matches!(
            self.data_type,
            CL_SIGNED_INT8 | CL_SIGNED_INT16 | CL_SIGNED_INT32
        );
        let narrow = matches!(self.data_type, CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555);
        Some(Texels {
            integer: self.is_integer(),
            signed,
            narrow,
            encodes_srgb: is_srgb && access == Access::Write,
            format: format as u8,
            ..Texels::default()
        })
    }

    fn is_integer(self) -> bool {
        (CL_SIGNED_INT8..=CL_UNSIGNED_INT32).contains(&self.data_type)
    }

    /// Whether kernels may ask for a linear filter that the device does not have for it.
    pub(crate) fn lacks_filter(self, device: &Device) -> bool {
        // The hardware's would mix the padding in.
        if let Some((holder, _)) = self.padded() {
            return !holder.is_integer();
        }
        !self.is_integer()
            && self
                .native()
                .is_some_and(|native| !device.adapter.format_support(native.view).filtered)
    }

    pub(crate) fn native(self) -> Option<Native> {
        self.texel_bytes().ok()?;
        if let Some((holder, _)) = self.padded() {
            return holder.native();
        }
        if self == Self::ABGR_2_101010 {
            return Some(Native {
                format: F::A2B10G10R10_UNORM_PACK32,
                view: F::A2B10G10R10_UNORM_PACK32,
                swizzle: IDENTITY,
                writable: true,
            });
        }
        if self.order == CL_RGB {
            let &(_, _, format) = PACKED.iter().find(|row| row.0 == self.data_type)?;
            return Some(Native {
                format,
                view: format,
                swizzle: [S::R, S::G, S::B, S::ONE],
                writable: false,
            });
        }
        let &(_, column, swizzle, writable) = ORDERS.iter().find(|row| row.0 == self.order)?;
        let format = TYPES.iter().find(|row| row.0 == self.data_type)?.2[column];
        let view = match self.order {
            CL_sRGBA => F::R8G8B8A8_SRGB,
            CL_sBGRA => F::B8G8R8A8_SRGB,
            _ => format,
        };
        Some(Native {
            format,
            view,
            swizzle,
            writable,
        })
    }

    /// Whether an image of this format can be seen as one of `other`.
    pub(crate) fn is_viewable_as(self, other: Self) -> bool {
        let linear = |order| match order {
            CL_sRGBA => CL_RGBA,
            CL_sBGRA => CL_BGRA,
            CL_sRGB => CL_RGB,
            CL_sRGBx => CL_RGBx,
            CL_DEPTH => CL_R,
            order => order,
        };
        self.data_type == other.data_type && linear(self.order) == linear(other.order)
    }

    pub(crate) fn is_supported(self, device: &Device, shape: ImageShape, flags: MemFlags) -> bool {
        let Some(native) = self.native() else {
            return false;
        };
        let image = device.adapter.format_support(native.format);
        let view = device.adapter.format_support(native.view);
        let (readable, writable) = match shape {
            // Buffer views have no swizzle.
            ImageShape::D1Buffer => {
                let usable =
                    view.uniform_texels && view.storage_texels && native.swizzle == IDENTITY;
                (usable && native.writable, true)
            }
            _ => (
                image.sampled && view.sampled,
                image.storage && native.writable,
            ),
        };
        let access = match flags.kernel_writes() {
            _ if flags.has(CL_MEM_KERNEL_READ_AND_WRITE) => Access::ReadWrite,
            true => Access::Write,
            false => Access::Read,
        };
        readable
            && (native.swizzle == IDENTITY || device.adapter.has_swizzles())
            && (writable || access == Access::Read)
            && self.texels(device.target(), shape, access).is_some()
            && (self.order != CL_DEPTH || matches!(shape, ImageShape::D2 | ImageShape::D2Array))
    }
}

impl Context {
    /// The formats that every device supports for this use.
    pub fn image_formats(&self, shape: ImageShape, flags: MemFlags) -> Vec<ImageFormat> {
        let types = || {
            TYPES
                .iter()
                .map(|ty| ty.0)
                .chain(PADDED.iter().map(|ty| ty.0))
        };
        let plain = ORDERS
            .iter()
            .flat_map(|order| types().map(|ty| (order.0, ty)));
        plain
            .chain(PACKED.iter().map(|ty| (CL_RGB, ty.0)))
            .chain([(CL_ABGR, CL_UNORM_INT_2_101010_EXT)])
            .map(|(order, data_type)| ImageFormat { order, data_type })
            .filter(|&format| self.supports_format(format, shape, flags))
            .collect()
    }

    /// The further formats that only an image made from an OpenGL texture can have.
    pub fn gl_image_formats(&self, shape: ImageShape, flags: MemFlags) -> Vec<ImageFormat> {
        let is_read_only = !flags.kernel_writes() && !flags.has(CL_MEM_KERNEL_READ_AND_WRITE);
        if !(is_read_only && self.supports_format(ImageFormat::STENCIL_STAND_IN, shape, flags)) {
            return Vec::new();
        }
        let order = tuff_gl::CL_DEPTH_STENCIL;
        [tuff_gl::CL_UNORM_INT24, CL_FLOAT]
            .map(|data_type| ImageFormat { order, data_type })
            .into()
    }

    pub(crate) fn supports_format(
        &self,
        format: ImageFormat,
        shape: ImageShape,
        flags: MemFlags,
    ) -> bool {
        self.devices()
            .iter()
            .all(|device| format.is_supported(device, shape, flags))
    }
}
