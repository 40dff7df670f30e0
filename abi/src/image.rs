//! Images and samplers, and the 32 bits that stand for each in a shader.
//!
//! The bits are constants once a kernel is inlined, so the library's `image.cl` folds on them.

use serde::{Deserialize, Serialize};

/// Depth images have the shape of their colour counterparts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageShape {
    D1,
    D1Buffer,
    D1Array,
    D2,
    D2Array,
    D3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageProperty {
    Width,
    /// 1 for a 1D image.
    Height,
    /// The depth of a 3D image or the layers of an array, else 1.
    Depth,
    /// The `cl_channel_order`.
    ChannelOrder,
    /// The `cl_channel_type`.
    ChannelType,
}

/// What Vulkan needs to be told of an image, and kernels need not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Texels {
    /// They are integers that are not normalised.
    pub integer: bool,
    /// They are signed integers.
    pub signed: bool,
    /// SPIR-V's number for their format, or 0 where the shader need not name it.
    pub format: u8,
    /// The device has no linear filter for them.
    pub unfiltered: bool,
    /// Their channels have five or six bits.
    pub narrow: bool,
    /// The shader encodes them as sRGB when it writes, since it has a linear view.
    pub encodes_srgb: bool,
    /// The low bits of each 16-bit channel that are no part of its value. The shader shifts them out and in.
    pub padding: u8,
    /// The number of the last mip level.
    pub last_level: u8,
}

/// A run of bits in a word.
#[derive(Clone, Copy)]
pub(crate) struct BitField {
    pub shift: u32,
    width: u32,
}

impl BitField {
    const fn first(width: u32) -> Self {
        Self { shift: 0, width }
    }

    const fn next(self, width: u32) -> Self {
        Self {
            shift: self.shift + self.width,
            width,
        }
    }

    pub const fn mask(self) -> u32 {
        ((1 << self.width) - 1) << self.shift
    }

    pub fn encode(self, value: impl Into<u32>) -> u32 {
        value.into() << self.shift
    }

    fn decode(self, bits: u32) -> u32 {
        (bits & self.mask()) >> self.shift
    }
}

/// An image as a value in a shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageBits(pub u32);

impl ImageBits {
    const ARG: BitField = BitField::first(16);
    pub(crate) const UNFILTERED: BitField = Self::ARG.next(1);
    pub(crate) const NARROW: BitField = Self::UNFILTERED.next(1);
    pub(crate) const INTEGER: BitField = Self::NARROW.next(1);
    pub(crate) const ENCODES_SRGB: BitField = Self::INTEGER.next(1);
    pub(crate) const PADDING: BitField = Self::ENCODES_SRGB.next(3);
    /// The highest, since the library reads it by a shift alone.
    pub(crate) const LAST_LEVEL: BitField = Self::PADDING.next(5);

    /// The image that is the kernel's argument number `arg`.
    pub fn new(arg: u32, texels: Texels) -> Self {
        Self(
            Self::ARG.encode(arg)
                | Self::UNFILTERED.encode(texels.unfiltered)
                | Self::NARROW.encode(texels.narrow)
                | Self::ENCODES_SRGB.encode(texels.encodes_srgb)
                | Self::PADDING.encode(texels.padding)
                | Self::INTEGER.encode(texels.integer)
                | Self::LAST_LEVEL.encode(texels.last_level),
        )
    }

    pub fn arg(self) -> u32 {
        Self::ARG.decode(self.0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sampler {
    pub normalized: bool,
    pub addressing: Addressing,
    pub linear: bool,
    pub mips: Mips,
}

impl Sampler {
    pub(crate) const NORMALIZED: BitField = BitField::first(1);
    pub(crate) const ADDRESSING: BitField = Self::NORMALIZED.next(3);
    pub(crate) const LINEAR: BitField = Self::ADDRESSING.next(1);
    pub(crate) const MIP_LINEAR: BitField = Self::LINEAR.next(1);
    pub(crate) const MIP_LEAST: BitField = Self::MIP_LINEAR.next(12);
    pub(crate) const MIP_BELOW_TOP: BitField = Self::MIP_LEAST.next(12);

    /// The sampler as a value in a shader.
    pub fn to_bits(self) -> u32 {
        Self::NORMALIZED.encode(self.normalized)
            | Self::ADDRESSING.encode(self.addressing as u32)
            | Self::LINEAR.encode(self.linear)
            | Self::MIP_LINEAR.encode(self.mips.linear)
            | Self::MIP_LEAST.encode(self.mips.least)
            | Self::MIP_BELOW_TOP.encode(self.mips.below_top)
    }

    /// The Vulkan sampler for such a value. The library chooses mip levels, so it says nothing of them.
    pub fn for_device(bits: u32) -> Self {
        Self {
            normalized: Self::NORMALIZED.decode(bits) != 0,
            addressing: Addressing::from_number(Self::ADDRESSING.decode(bits)),
            linear: Self::LINEAR.decode(bits) != 0,
            mips: Mips::default(),
        }
    }
}

/// How a sampler chooses among mip levels. The default allows all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mips {
    linear: bool,
    /// The least level, in steps.
    least: u16,
    /// How many steps the greatest level is below [`Mips::TOP`].
    below_top: u16,
}

impl Mips {
    pub(crate) const STEPS_IN_A_LEVEL: u16 = 256;
    pub(crate) const TOP: u16 = 16 * Self::STEPS_IN_A_LEVEL - 1;

    pub fn new(linear: bool, least: f32, greatest: f32) -> Self {
        let in_steps = |level: f32| {
            let steps = level * f32::from(Self::STEPS_IN_A_LEVEL);
            Self::TOP.min(steps.round() as u16)
        };
        Self {
            linear,
            least: in_steps(least),
            below_top: Self::TOP - in_steps(greatest),
        }
    }
}

/// Numbered as SPIR-V's sampler addressing modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Addressing {
    None,
    ClampToEdge,
    /// To a border of transparent black.
    Clamp,
    Repeat,
    MirroredRepeat,
}

impl Addressing {
    /// An unknown number gives `None`.
    pub fn from_number(number: u32) -> Self {
        let modes = [
            Self::ClampToEdge,
            Self::Clamp,
            Self::Repeat,
            Self::MirroredRepeat,
        ];
        let found = modes.into_iter().find(|&mode| mode as u32 == number);
        found.unwrap_or(Self::None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn mip_levels_leave_the_rest_of_a_sampler_alone() {
        let plain = Sampler {
            normalized: false,
            addressing: Addressing::MirroredRepeat,
            linear: false,
            mips: Mips::default(),
        };
        let mips = Mips::new(true, 100.0, 0.0);
        assert_eq!(
            Sampler::for_device(Sampler { mips, ..plain }.to_bits()),
            plain
        );
    }
}
