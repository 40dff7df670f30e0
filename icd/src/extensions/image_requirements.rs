//! `cl_ext_image_requirements_info`.

use crate::ffi::prelude::*;
use crate::objects::context::Context;
use crate::objects::image::{Desc, Format, format_of};
use crate::objects::memory::shape_of;
use tuff_abi::ImageShape::{self, *};

/// Four floats.
const LARGEST_TEXEL_BYTES: u32 = 16;

/// The most that every device takes along `axis`, for the `asked` shape or else for all of `shapes`.
fn limit(
    context: &Context,
    asked: Option<ImageShape>,
    shapes: &[ImageShape],
    axis: usize,
) -> Result<Answer> {
    let shapes = shapes
        .iter()
        .filter(|&&shape| asked.is_none_or(|asked| asked == shape));
    let devices = context.inner.devices();
    let limits = shapes.flat_map(|&shape| {
        devices
            .iter()
            .map(move |device| device.max_image_size(shape)[axis])
    });
    match limits.min() {
        Some(most) => Ok(uint(most.try_into().unwrap_or(u32::MAX))),
        None => Err(error!(
            CL_INVALID_IMAGE_DESCRIPTOR,
            "an image of this type has no such size"
        )),
    }
}

#[entry]
fn clGetImageRequirementsInfoEXT(
    context: Handle<Context>,
    _properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<Format>,
    desc: In<Desc>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let context = context.get()?;
    rt::MemFlags::new(flags)?;
    let format = format
        .optional()
        .map(|format| format_of(Some(format)))
        .transpose()?;
    let desc = desc.optional();
    let kind = desc.map_or(0, |desc| desc.kind);
    let shape = shape_of(kind);
    ensure!(
        kind == 0 || shape.is_some(),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "{kind:#x} is not an image type"
    );
    let answer = match name {
        CL_IMAGE_REQUIREMENTS_BASE_ADDRESS_ALIGNMENT_EXT
        | CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT
        | CL_IMAGE_REQUIREMENTS_SLICE_PITCH_ALIGNMENT_EXT
            if desc.is_some_and(|desc| desc.kind != 0 && desc.size[0] == 0) =>
        {
            return Err(error!(CL_INVALID_IMAGE_DESCRIPTOR, "image_width is 0"));
        }
        // A host_ptr that the device cannot use as it is gets a copy.
        CL_IMAGE_REQUIREMENTS_BASE_ADDRESS_ALIGNMENT_EXT => size(1),
        CL_IMAGE_REQUIREMENTS_ROW_PITCH_ALIGNMENT_EXT
        | CL_IMAGE_REQUIREMENTS_SLICE_PITCH_ALIGNMENT_EXT => {
            let texel = format.map_or(Ok(LARGEST_TEXEL_BYTES), rt::ImageFormat::texel_bytes)?;
            size(texel.next_power_of_two().into())
        }
        CL_IMAGE_REQUIREMENTS_SIZE_EXT => match format.zip(desc) {
            Some((format, desc)) => size(desc.resolve(format)?.buffer_bytes()?),
            None => {
                return Err(error!(
                    CL_INVALID_VALUE,
                    "the size needs image_format and image_desc"
                ));
            }
        },
        CL_IMAGE_REQUIREMENTS_MAX_WIDTH_EXT => {
            limit(context, shape, &[D1, D1Buffer, D1Array, D2, D2Array, D3], 0)?
        }
        CL_IMAGE_REQUIREMENTS_MAX_HEIGHT_EXT => limit(context, shape, &[D2, D2Array, D3], 1)?,
        CL_IMAGE_REQUIREMENTS_MAX_DEPTH_EXT => limit(context, shape, &[D3], 2)?,
        CL_IMAGE_REQUIREMENTS_MAX_ARRAY_SIZE_EXT => limit(context, shape, &[D1Array, D2Array], 2)?,
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}
