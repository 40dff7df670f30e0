//! Samplers.

use crate::ffi::pointer::distinct;
use crate::ffi::prelude::*;
use crate::objects::context::Context;

pub(crate) struct Sampler {
    pub inner: rt::Sampler,
    context: Shared<Context>,
    properties: Vec<cl_sampler_properties>,
}

impl Kind for Sampler {
    const TAG: [u8; 8] = *b"sampler.";

    fn invalid() -> rt::Error {
        error!(CL_INVALID_SAMPLER, "a sampler handle is not a live sampler")
    }

    fn notifier(&self) -> Option<Notifier> {
        Some(self.context.notifier)
    }
}

fn create(
    context: Shared<Context>,
    desc: rt::SamplerDesc,
    properties: Vec<cl_sampler_properties>,
) -> Result<Handle<Sampler>> {
    let inner = rt::Sampler::new(&context.inner, desc)?;
    Ok(Object::create(Sampler {
        inner,
        context,
        properties,
    }))
}

#[entry]
fn clCreateSampler(
    context: Handle<Context>,
    normalized: cl_bool,
    mode: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Handle<Sampler>> {
    let desc = rt::SamplerDesc {
        normalized: normalized.into(),
        addressing: mode.into(),
        filter: filter.into(),
        ..rt::SamplerDesc::default()
    };
    create(context.share()?, desc, Vec::new())
}

#[entry]
fn clCreateSamplerWithProperties(
    context: Handle<Context>,
    properties: In<cl_sampler_properties>,
) -> Result<Handle<Sampler>> {
    let context = context.share()?;
    let properties = properties.properties();
    let mut desc = rt::SamplerDesc::default();
    for (name, value) in distinct(&properties)
        .ok_or_else(|| error!(CL_INVALID_VALUE, "properties repeats a name"))?
    {
        match u32::try_from(name) {
            Ok(CL_SAMPLER_NORMALIZED_COORDS) => desc.normalized = value,
            Ok(CL_SAMPLER_ADDRESSING_MODE) => desc.addressing = value,
            Ok(CL_SAMPLER_FILTER_MODE) => desc.filter = value,
            _ if name == CL_SAMPLER_MIP_FILTER_MODE_KHR => desc.mip_filter = value,
            _ if name == CL_SAMPLER_LOD_MIN_KHR => desc.min_level = f32::from_bits(value as u32),
            _ if name == CL_SAMPLER_LOD_MAX_KHR => desc.max_level = f32::from_bits(value as u32),
            _ => {
                return Err(error!(
                    CL_INVALID_VALUE,
                    "property {name:#x} is not supported"
                ));
            }
        }
    }
    create(context, desc, properties)
}

#[entry]
fn clRetainSampler(sampler: Handle<Sampler>) -> Result<()> {
    sampler.retain()
}

#[entry]
fn clReleaseSampler(sampler: Handle<Sampler>) -> Result<()> {
    sampler.release()
}

#[entry]
fn clGetSamplerInfo(
    sampler: Handle<Sampler>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let sampler = sampler.get()?;
    let desc = sampler.inner.desc();
    let answer = match name {
        CL_SAMPLER_REFERENCE_COUNT => uint(sampler.references()),
        CL_SAMPLER_CONTEXT => handle(Handle::of(&sampler.context)),
        CL_SAMPLER_NORMALIZED_COORDS => uint(desc.normalized as cl_uint),
        CL_SAMPLER_ADDRESSING_MODE => uint(desc.addressing as cl_uint),
        CL_SAMPLER_FILTER_MODE => uint(desc.filter as cl_uint),
        CL_SAMPLER_PROPERTIES => list(sampler.properties.iter().copied().map(ulong)),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}
