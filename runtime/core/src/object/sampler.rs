//! Samplers. One is only a value, which is compiled into the kernels that it is passed to.

use super::context::Context;
use crate::error::Result;
use opencl_sys as cl;
use std::sync::Arc;
use tuff_abi::{Addressing, Mips};

/// A sampler as the application describes it, in OpenCL's numbers.
#[derive(Clone, Copy, Debug)]
pub struct SamplerDesc {
    pub normalized: u64,
    pub addressing: u64,
    pub filter: u64,
    pub mip_filter: u64,
    pub min_level: f32,
    pub max_level: f32,
}

impl Default for SamplerDesc {
    fn default() -> Self {
        SamplerDesc {
            normalized: cl::CL_TRUE.into(),
            addressing: cl::CL_ADDRESS_CLAMP.into(),
            filter: cl::CL_FILTER_NEAREST.into(),
            mip_filter: cl::CL_FILTER_NEAREST.into(),
            min_level: 0.0,
            max_level: f32::MAX,
        }
    }
}

pub struct Sampler {
    pub(crate) context: Arc<Context>,
    pub(crate) value: tuff_abi::Sampler,
    desc: SamplerDesc,
}

impl Sampler {
    pub fn new(context: &Arc<Context>, desc: SamplerDesc) -> Result<Self> {
        ensure!(
            desc.normalized <= 1,
            CL_INVALID_VALUE,
            "normalized_coords is neither CL_TRUE nor CL_FALSE"
        );
        let value = tuff_abi::Sampler {
            normalized: desc.normalized == 1,
            linear: is_linear(desc.filter)?,
            addressing: addressing(desc.addressing)?,
            mips: Mips::new(is_linear(desc.mip_filter)?, desc.min_level, desc.max_level),
        };
        Ok(Sampler {
            context: context.clone(),
            value,
            desc,
        })
    }

    pub fn desc(&self) -> SamplerDesc {
        self.desc
    }
}

fn is_linear(filter: u64) -> Result<bool> {
    match u32::try_from(filter) {
        Ok(cl::CL_FILTER_LINEAR) => Ok(true),
        Ok(cl::CL_FILTER_NEAREST) => Ok(false),
        _ => Err(error!(CL_INVALID_VALUE, "{filter:#x} is not a filter mode")),
    }
}

fn addressing(mode: u64) -> Result<Addressing> {
    match u32::try_from(mode) {
        Ok(cl::CL_ADDRESS_NONE) => Ok(Addressing::None),
        Ok(cl::CL_ADDRESS_CLAMP_TO_EDGE) => Ok(Addressing::ClampToEdge),
        Ok(cl::CL_ADDRESS_CLAMP) => Ok(Addressing::Clamp),
        Ok(cl::CL_ADDRESS_REPEAT) => Ok(Addressing::Repeat),
        Ok(cl::CL_ADDRESS_MIRRORED_REPEAT) => Ok(Addressing::MirroredRepeat),
        _ => Err(error!(
            CL_INVALID_VALUE,
            "{mode:#x} is not an addressing mode"
        )),
    }
}
