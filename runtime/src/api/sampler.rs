//! Samplers.

use crate::error::Outcome;
use std::sync::Arc;
use tuff_core::{self as rt, SamplerDesc, cl};

/// How a kernel reads an image: an argument for a `sampler_t`. It is a plain value, for any [`Gpu`](super::Gpu).
///
/// Start from [`Self::NEAREST`] or [`Self::LINEAR`], as in `Sampler { normalized: true, ..Sampler::LINEAR }`.
/// A kernel is compiled once for each sampler that it is given.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampler {
    /// Coordinates run from 0 to 1, not to the image's size.
    pub normalized: bool,
    /// What lies outside the image.
    pub addressing: Addressing,
    /// Between texels.
    pub filter: Filter,
    /// Between mip levels.
    pub mip_filter: Filter,
    /// A level of detail is clamped to at least this.
    pub min_level: f32,
    /// And to at most this.
    pub max_level: f32,
}

/// What a [`Sampler`] gives outside an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    /// Some value.
    None,
    /// The nearest texel.
    ClampToEdge,
    /// Zeros, with an alpha of 1 if the image has none.
    ClampToBorder,
    /// The image again. It needs normalized coordinates.
    Repeat,
    /// The image again, mirrored each time. It needs normalized coordinates.
    MirroredRepeat,
}

/// What a [`Sampler`] gives between two texels or levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    /// The nearer.
    Nearest,
    /// A blend of both.
    Linear,
}

impl Sampler {
    /// The nearest texel, by coordinates in texels that are clamped to the edge.
    pub const NEAREST: Sampler = Sampler {
        normalized: false,
        addressing: Addressing::ClampToEdge,
        filter: Filter::Nearest,
        mip_filter: Filter::Nearest,
        min_level: 0.0,
        max_level: f32::MAX,
    };

    /// The same with linear filters.
    pub const LINEAR: Sampler = Sampler {
        filter: Filter::Linear,
        mip_filter: Filter::Linear,
        ..Sampler::NEAREST
    };

    pub(super) fn in_context(self, context: &Arc<rt::Context>) -> Outcome<rt::Sampler> {
        let addressing = self.addressing;
        let repeats = matches!(addressing, Addressing::Repeat | Addressing::MirroredRepeat);
        ensure!(
            self.normalized || !repeats,
            CL_INVALID_SAMPLER,
            "{addressing:?} needs normalized coordinates"
        );
        let filter = |filter| match filter {
            Filter::Nearest => cl::CL_FILTER_NEAREST,
            Filter::Linear => cl::CL_FILTER_LINEAR,
        };
        let addressing = match addressing {
            Addressing::None => cl::CL_ADDRESS_NONE,
            Addressing::ClampToEdge => cl::CL_ADDRESS_CLAMP_TO_EDGE,
            Addressing::ClampToBorder => cl::CL_ADDRESS_CLAMP,
            Addressing::Repeat => cl::CL_ADDRESS_REPEAT,
            Addressing::MirroredRepeat => cl::CL_ADDRESS_MIRRORED_REPEAT,
        };
        let are_levels_ordered = self.min_level <= self.max_level;
        ensure!(
            are_levels_ordered,
            CL_INVALID_SAMPLER,
            "min_level is not at most max_level"
        );
        let desc = SamplerDesc {
            normalized: self.normalized.into(),
            addressing: addressing.into(),
            filter: filter(self.filter).into(),
            mip_filter: filter(self.mip_filter).into(),
            min_level: self.min_level,
            max_level: self.max_level,
        };
        Ok(rt::Sampler::new(context, desc)?)
    }
}
