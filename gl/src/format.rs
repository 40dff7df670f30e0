//! OpenGL's internal formats as OpenCL's image formats.
#![allow(non_upper_case_globals, reason = "OpenCL's names for channel orders")]

use crate::opengl::*;
use opencl_sys::*;

// The headers' crate lacks these two.
pub const CL_DEPTH_STENCIL: cl_channel_order = 0x10BE;
pub const CL_UNORM_INT24: cl_channel_type = 0x10DF;

#[derive(Clone, Copy)]
pub struct Format {
    pub order: cl_channel_order,
    pub data_type: cl_channel_type,
    pub(crate) internal: u32,
    /// The `format` and `type` of pixel transfers.
    pub(crate) layout: u32,
    pub(crate) kind: u32,
    /// A channel's class, as `TEXTURE_RED_TYPE` gives it.
    pub(crate) class: u32,
    pub(crate) channel_bytes: u32,
    pub(crate) channels: u32,
}

/// Each channel type, with its `type`, its class, its size, and its internal formats as R, RG and RGBA.
#[rustfmt::skip]
const TYPES: [(cl_channel_type, u32, u32, u32, [u32; 3]); 12] = [
    (CL_UNORM_INT8, UNSIGNED_BYTE, UNSIGNED_NORMALIZED, 1, [R8, RG8, RGBA8]),
    (CL_SNORM_INT8, BYTE, SIGNED_NORMALIZED, 1, [R8_SNORM, RG8_SNORM, RGBA8_SNORM]),
    (CL_SIGNED_INT8, BYTE, INT, 1, [R8I, RG8I, RGBA8I]),
    (CL_UNSIGNED_INT8, UNSIGNED_BYTE, UNSIGNED_INT, 1, [R8UI, RG8UI, RGBA8UI]),
    (CL_UNORM_INT16, UNSIGNED_SHORT, UNSIGNED_NORMALIZED, 2, [R16, RG16, RGBA16]),
    (CL_SNORM_INT16, SHORT, SIGNED_NORMALIZED, 2, [R16_SNORM, RG16_SNORM, RGBA16_SNORM]),
    (CL_SIGNED_INT16, SHORT, INT, 2, [R16I, RG16I, RGBA16I]),
    (CL_UNSIGNED_INT16, UNSIGNED_SHORT, UNSIGNED_INT, 2, [R16UI, RG16UI, RGBA16UI]),
    (CL_HALF_FLOAT, HALF_FLOAT, FLOAT, 2, [R16F, RG16F, RGBA16F]),
    (CL_SIGNED_INT32, INT, INT, 4, [R32I, RG32I, RGBA32I]),
    (CL_UNSIGNED_INT32, UNSIGNED_INT, UNSIGNED_INT, 4, [R32UI, RG32UI, RGBA32UI]),
    (CL_FLOAT, FLOAT, FLOAT, 4, [R32F, RG32F, RGBA32F]),
];

/// By column of [`TYPES`]: the order, the number of channels, and the `format` for fractions and for integers.
const ORDERS: [(cl_channel_order, u32, u32, u32); 3] = [
    (CL_R, 1, RED, RED_INTEGER),
    (CL_RG, 2, RG, RG_INTEGER),
    (CL_RGBA, 4, RGBA, RGBA_INTEGER),
];

impl Format {
    /// A format with a stencil is transferred as its depth alone, in a float.
    pub(crate) fn of(internal: u32) -> Option<Self> {
        let (like, order, layout) = match internal {
            SRGB8_ALPHA8 | SRGB_ALPHA => (RGBA8, CL_sRGBA, RGBA),
            BGRA | BGRA8_EXT => (RGBA8, CL_BGRA, BGRA),
            DEPTH_COMPONENT16 => (R16, CL_DEPTH, DEPTH_COMPONENT),
            DEPTH_COMPONENT32F => (R32F, CL_DEPTH, DEPTH_COMPONENT),
            DEPTH24_STENCIL8 | DEPTH32F_STENCIL8 => (R32F, CL_DEPTH_STENCIL, DEPTH_COMPONENT),
            _ => return Self::plain(internal),
        };
        let mut format = Format {
            order,
            layout,
            internal,
            ..Self::plain(like)?
        };
        if internal == DEPTH24_STENCIL8 {
            format.data_type = CL_UNORM_INT24;
        }
        Some(format)
    }

    fn plain(internal: u32) -> Option<Self> {
        TYPES
            .iter()
            .find_map(|&(data_type, kind, class, channel_bytes, internals)| {
                let column = internals.iter().position(|&known| known == internal)?;
                let (order, channels, fractions, integers) = ORDERS[column];
                let layout = if matches!(class, INT | UNSIGNED_INT) {
                    integers
                } else {
                    fractions
                };
                Some(Format {
                    order,
                    data_type,
                    internal,
                    layout,
                    kind,
                    class,
                    channel_bytes,
                    channels,
                })
            })
    }

    /// For a colour image whose internal format names no size. `bits` are those of red, green and blue.
    pub(crate) fn with_bits(bits: [u32; 3], class: u32) -> Option<Self> {
        let column = match bits {
            [_, 0, 0] => 0,
            [red, green, 0] if red == green => 1,
            [red, green, blue] if red == green && red == blue => 2,
            _ => return None,
        };
        let row = TYPES
            .iter()
            .find(|row| row.2 == class && 8 * row.3 == bits[0])?;
        Self::plain(row.4[column])
    }

    pub(crate) fn texel_bytes(&self) -> u64 {
        (self.channels * self.channel_bytes).into()
    }

    /// Where a framebuffer takes such an image.
    pub(crate) fn attachment(&self) -> u32 {
        if self.layout == DEPTH_COMPONENT {
            DEPTH_ATTACHMENT
        } else {
            COLOR_ATTACHMENT0
        }
    }
}
