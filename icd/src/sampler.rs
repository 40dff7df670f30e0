//! Samplers. One is only a value, which is compiled into the kernels that it is passed to.

use crate::pointer::distinct;
use crate::prelude::*;
use tuff_abi::{Addressing, Mips};

const MODES: [(cl_addressing_mode, Addressing); 5] = [
    (CL_ADDRESS_NONE, Addressing::None),
    (CL_ADDRESS_CLAMP_TO_EDGE, Addressing::ClampToEdge),
    (CL_ADDRESS_CLAMP, Addressing::Clamp),
    (CL_ADDRESS_REPEAT, Addressing::Repeat),
    (CL_ADDRESS_MIRRORED_REPEAT, Addressing::MirroredRepeat),
];

pub(crate) struct Sampler {
    pub value: tuff_abi::Sampler,
    pub context: Shared<Context>,
    properties: Vec<cl_sampler_properties>,
}

impl Kind for Sampler {
    const TAG: [u8; 8] = *b"sampler.";

    fn invalid() -> rt::Error {
        error!(CL_INVALID_SAMPLER, "a sampler handle is not a live sampler")
    }

    fn context(&self) -> Option<&Context> {
        Some(&self.context)
    }
}

fn is_linear(filter: u64) -> Result<bool> {
    let linear = filter == CL_FILTER_LINEAR.into();
    ensure!(
        linear || filter == CL_FILTER_NEAREST.into(),
        CL_INVALID_VALUE,
        "{filter:#x} is not a filter mode"
    );
    Ok(linear)
}

fn create(
    context: Shared<Context>,
    [normalized, mode, filter]: [u64; 3],
    mips: Mips,
    properties: Vec<cl_sampler_properties>,
) -> Result<Handle<Sampler>> {
    ensure!(
        normalized <= 1,
        CL_INVALID_VALUE,
        "normalized_coords is neither CL_TRUE nor CL_FALSE"
    );
    let linear = is_linear(filter)?;
    let &(_, addressing) = (MODES.iter().find(|row| u64::from(row.0) == mode))
        .ok_or_else(|| error!(CL_INVALID_VALUE, "{mode:#x} is not an addressing mode"))?;
    let value = tuff_abi::Sampler {
        normalized: normalized == 1,
        addressing,
        linear,
        mips,
    };
    Ok(Object::create(Sampler {
        value,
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
    create(
        context.share()?,
        [normalized, mode, filter].map(u64::from),
        Mips::default(),
        Vec::new(),
    )
}

#[entry]
fn clCreateSamplerWithProperties(
    context: Handle<Context>,
    properties: In<cl_sampler_properties>,
) -> Result<Handle<Sampler>> {
    let (context, properties) = (context.share()?, properties.properties());
    let mut values = [CL_TRUE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST].map(u64::from);
    let (mut linear, mut least, mut greatest) = (false, 0.0, f32::MAX);
    for (name, value) in distinct(&properties)
        .ok_or_else(|| error!(CL_INVALID_VALUE, "properties repeats a name"))?
    {
        match u32::try_from(name) {
            Ok(CL_SAMPLER_NORMALIZED_COORDS) => values[0] = value,
            Ok(CL_SAMPLER_ADDRESSING_MODE) => values[1] = value,
            Ok(CL_SAMPLER_FILTER_MODE) => values[2] = value,
            _ if name == CL_SAMPLER_MIP_FILTER_MODE_KHR => linear = is_linear(value)?,
            _ if name == CL_SAMPLER_LOD_MIN_KHR => least = f32::from_bits(value as u32),
            _ if name == CL_SAMPLER_LOD_MAX_KHR => greatest = f32::from_bits(value as u32),
            _ => {
                return Err(error!(
                    CL_INVALID_VALUE,
                    "property {name:#x} is not supported"
                ));
            }
        }
    }
    create(
        context,
        values,
        Mips::new(linear, least, greatest),
        properties,
    )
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
    let tuff_abi::Sampler {
        normalized,
        addressing,
        linear,
        ..
    } = sampler.value;
    let answer = match name {
        CL_SAMPLER_REFERENCE_COUNT => sampler.references(),
        CL_SAMPLER_CONTEXT => handle(Handle::of(&sampler.context)),
        CL_SAMPLER_NORMALIZED_COORDS => flag(normalized),
        CL_SAMPLER_ADDRESSING_MODE => uint(MODES[addressing as usize].0),
        CL_SAMPLER_FILTER_MODE => uint(if linear {
            CL_FILTER_LINEAR
        } else {
            CL_FILTER_NEAREST
        }),
        CL_SAMPLER_PROPERTIES => list(sampler.properties.iter().copied().map(ulong)),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}
