//! What images hold.

use crate::error::Outcome;
use tuff_core::{ImageFormat, cl};

/// Defines an enum whose variants each stand for one of OpenCL's numbers.
macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $number:ident,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)+
        }

        impl $name {
            fn number(self) -> u32 {
                match self {
                    $(Self::$variant => cl::$number,)+
                }
            }

            fn of_number(number: u32) -> Option<Self> {
                [$(Self::$variant),+].into_iter().find(|variant| variant.number() == number)
            }
        }
    };
}

numbered! {
    /// What each channel of an image holds. Kernels use `read_imagei` for the `Int` types, `read_imageui` for the
    /// `Uint` types, and `read_imagef` or `read_imageh` for the rest.
    Texel {
        /// A byte, which kernels see as a number from 0 to 1.
        Unorm8 = CL_UNORM_INT8,
        /// A 16-bit float.
        Half = CL_HALF_FLOAT,
        /// A 32-bit float.
        Float = CL_FLOAT,
        /// A `u16`, seen as a number from 0 to 1.
        Unorm16 = CL_UNORM_INT16,
        /// An `i8`, seen as a number from -1 to 1.
        Snorm8 = CL_SNORM_INT8,
        /// An `i16`, seen as a number from -1 to 1.
        Snorm16 = CL_SNORM_INT16,
        /// An `i8`.
        Int8 = CL_SIGNED_INT8,
        /// An `i16`.
        Int16 = CL_SIGNED_INT16,
        /// An `i32`.
        Int32 = CL_SIGNED_INT32,
        /// A `u8`.
        Uint8 = CL_UNSIGNED_INT8,
        /// A `u16`.
        Uint16 = CL_UNSIGNED_INT16,
        /// A `u32`.
        Uint32 = CL_UNSIGNED_INT32,
        /// All of [`Channels::Rgb`] in a `u16`, with blue in the lowest bits.
        Unorm565 = CL_UNORM_SHORT_565,
        /// The same with five bits of green.
        Unorm555 = CL_UNORM_SHORT_555,
        /// The same in a `u32`, with ten bits for each.
        Unorm101010 = CL_UNORM_INT_101010,
        /// All of [`Channels::Abgr`] in a `u32`: two bits of alpha, then ten each down to red.
        Unorm2101010 = CL_UNORM_INT_2_101010_EXT,
        /// The high 10 bits of a `u16`, seen as a number from 0 to 1, as in P010 video.
        Unorm10x6 = CL_UNORM_INT10X6_EXT,
        /// The same with 12 bits.
        Unorm12x4 = CL_UNORM_INT12X4_EXT,
        /// The same with 14 bits.
        Unorm14x2 = CL_UNORM_INT14X2_EXT,
        /// The high 10 bits of a `u16`.
        Uint10x6 = CL_UNSIGNED_INT10X6_EXT,
        /// The high 12 bits of a `u16`.
        Uint12x4 = CL_UNSIGNED_INT12X4_EXT,
        /// The high 14 bits of a `u16`.
        Uint14x2 = CL_UNSIGNED_INT14X2_EXT,
    }
}

numbered! {
    /// The channels of an image, in the order in which memory holds them.
    Channels {
        /// Red.
        R = CL_R,
        /// Alpha.
        A = CL_A,
        /// One value, which kernels see in all four channels.
        Intensity = CL_INTENSITY,
        /// One value, which kernels see as red, green and blue.
        Luminance = CL_LUMINANCE,
        /// One value, for an `image2d_depth_t` or an `image2d_array_depth_t`.
        Depth = CL_DEPTH,
        /// Red and green.
        Rg = CL_RG,
        /// Red and alpha.
        Ra = CL_RA,
        /// Red, green and blue, packed in one number.
        Rgb = CL_RGB,
        /// Red, green, blue and alpha.
        Rgba = CL_RGBA,
        /// Blue, green, red and alpha.
        Bgra = CL_BGRA,
        /// Alpha, red, green and blue.
        Argb = CL_ARGB,
        /// Alpha, blue, green and red.
        Abgr = CL_ABGR,
        /// As `Rgba`, in sRGB. Kernels read linear values.
        Srgba = CL_sRGBA,
        /// As `Bgra`, in sRGB. Kernels read linear values.
        Sbgra = CL_sBGRA,
    }
}

/// An image's format. A pair of the two converts to it, and a [`Texel`] alone to `Rgba` of that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    /// Which channels it has.
    pub channels: Channels,
    /// What each holds.
    pub texel: Texel,
}

impl From<(Channels, Texel)> for Format {
    fn from((channels, texel): (Channels, Texel)) -> Self {
        Format { channels, texel }
    }
}

impl From<Texel> for Format {
    fn from(texel: Texel) -> Self {
        (Channels::Rgba, texel).into()
    }
}

impl Format {
    pub(super) fn numbers(self) -> ImageFormat {
        ImageFormat {
            order: self.channels.number(),
            data_type: self.texel.number(),
        }
    }

    pub(super) fn of_numbers(format: ImageFormat) -> Option<Self> {
        Some(Format {
            channels: Channels::of_number(format.order)?,
            texel: Texel::of_number(format.data_type)?,
        })
    }
}

/// What a kernel does with an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// `read_only`.
    Read,
    /// `write_only`.
    Write,
    /// `read_write`.
    ReadWrite,
}

/// Red, green, blue and alpha, for filling an image. An array of four numbers converts to it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Color {
    /// For an image that kernels read as floats.
    Float([f32; 4]),
    /// For an image of integers, signed or not. A number past a channel's range is clamped.
    Integer([i64; 4]),
}

impl From<[f32; 4]> for Color {
    fn from(channels: [f32; 4]) -> Self {
        Color::Float(channels)
    }
}

impl From<[i32; 4]> for Color {
    fn from(channels: [i32; 4]) -> Self {
        Color::Integer(channels.map(i64::from))
    }
}

impl From<[u32; 4]> for Color {
    fn from(channels: [u32; 4]) -> Self {
        Color::Integer(channels.map(i64::from))
    }
}

impl Color {
    /// The bits of the `float4`, `int4` or `uint4` that a kernel would write.
    pub(super) fn bits(self, texel: Texel) -> Outcome<[u32; 4]> {
        let range: Option<(i64, i64)> = match texel {
            Texel::Int8 | Texel::Int16 | Texel::Int32 => Some((i32::MIN.into(), i32::MAX.into())),
            Texel::Uint8
            | Texel::Uint16
            | Texel::Uint32
            | Texel::Uint10x6
            | Texel::Uint12x4
            | Texel::Uint14x2 => Some((0, u32::MAX.into())),
            _ => None,
        };
        match (self, range) {
            (Color::Float(channels), None) => Ok(channels.map(f32::to_bits)),
            (Color::Integer(channels), Some((least, most))) => {
                Ok(channels.map(|channel| channel.clamp(least, most) as u32))
            }
            _ => Err(fault!(
                CL_INVALID_VALUE,
                "an image of {texel:?} cannot be filled with {self:?}"
            )),
        }
    }
}
