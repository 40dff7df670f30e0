//! Images.

use crate::ffi::prelude::*;
use crate::objects::context::Context;
use crate::objects::memory::{Mem, Properties, shape_of};
use tuff_abi::ImageShape;

/// `cl_image_format`: the channel order, then the channel type.
pub(crate) type Format = [cl_uint; 2];

/// `cl_image_desc`.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) struct Desc {
    pub kind: cl_mem_object_type,
    pub size: [usize; 3],
    layers: usize,
    pitches: [usize; 2],
    mip_levels: cl_uint,
    samples: cl_uint,
    parent: Handle<Mem>,
}

pub(crate) fn format_of(format: Option<Format>) -> Result<rt::ImageFormat> {
    let [order, data_type] =
        format.ok_or_else(|| error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is NULL"))?;
    let format = rt::ImageFormat { order, data_type };
    format.texel_bytes()?;
    Ok(format)
}

impl Desc {
    pub fn resolve(self, format: rt::ImageFormat) -> Result<rt::ImageDesc> {
        let Desc {
            kind,
            size: [width, height, depth],
            layers,
            pitches,
            mip_levels,
            samples,
            ..
        } = self;
        let shape = shape_of(kind).ok_or_else(|| {
            error!(
                CL_INVALID_IMAGE_DESCRIPTOR,
                "{kind:#x} is not an image type"
            )
        })?;
        ensure!(
            samples == 0,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "num_samples must be 0"
        );
        let size = match shape {
            ImageShape::D1 | ImageShape::D1Buffer => [width, 1, 1],
            ImageShape::D1Array => [width, 1, layers],
            ImageShape::D2 => [width, height, 1],
            ImageShape::D2Array => [width, height, layers],
            ImageShape::D3 => [width, height, depth],
        };
        let [row_pitch, slice_pitch] = pitches.map(|pitch| pitch as u64);
        Ok(rt::ImageDesc {
            shape,
            format,
            size: size.map(|size| size as u64),
            levels: mip_levels,
            row_pitch,
            slice_pitch,
        })
    }
}

fn create(
    context: Shared<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    format: In<Format>,
    desc: Option<Desc>,
    host: Bytes,
) -> Result<Handle<Mem>> {
    let flags = rt::MemFlags::new(flags)?;
    let format = format_of(format.optional())?;
    let desc = desc.ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is NULL"))?;
    let parent = desc.parent;
    let desc = desc.resolve(format)?;
    ensure!(
        !properties.addressed,
        CL_INVALID_PROPERTY,
        "an image has no device address"
    );

    let (inner, parent) = if let Some(external) = properties.external {
        ensure!(
            parent.is_null(),
            CL_INVALID_IMAGE_DESCRIPTOR,
            "mem_object is given for external memory"
        );
        (
            external.import(host, |import| {
                rt::Mem::external_image(&context.inner, flags, desc, import)
            })?,
            None,
        )
    } else if parent.is_null() {
        // SAFETY: `host_ptr` holds the image that `image_desc` describes.
        let host = unsafe { host.host(desc.host_bytes()?) };
        (rt::Mem::image(&context.inner, flags, desc, host)?, None)
    } else {
        let parent = parent.share().map_err(|_| {
            error!(
                CL_INVALID_IMAGE_DESCRIPTOR,
                "mem_object is not a live memory object"
            )
        })?;
        let inner = parent.inner.image_view(&context.inner, flags, desc)?;
        ensure!(
            host.is_null(),
            CL_INVALID_HOST_PTR,
            "host_ptr is given for an image made from mem_object"
        );
        (inner, Some(parent))
    };
    Ok(Object::create(Mem {
        inner,
        parent,
        gl: None,
        context,
        properties: properties.words,
    }))
}

#[entry]
fn clCreateImage(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<Format>,
    desc: In<Desc>,
    host: Bytes,
) -> Result<Handle<Mem>> {
    create(
        context.share()?,
        Properties::default(),
        flags,
        format,
        desc.optional(),
        host,
    )
}

#[entry]
fn clCreateImageWithProperties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<Format>,
    desc: In<Desc>,
    host: Bytes,
) -> Result<Handle<Mem>> {
    create(
        context.share()?,
        Properties::read(context.get()?, properties)?,
        flags,
        format,
        desc.optional(),
        host,
    )
}

/// The calls of OpenCL 1.1 have no descriptor, and blame the size for its faults.
fn create_old(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<Format>,
    kind: cl_mem_object_type,
    size: [usize; 3],
    pitches: [usize; 2],
    host: Bytes,
) -> Result<Handle<Mem>> {
    let desc = Desc {
        kind,
        size,
        layers: 0,
        pitches,
        mip_levels: 0,
        samples: 0,
        parent: Handle::NULL,
    };
    create(
        context.share()?,
        Properties::default(),
        flags,
        format,
        Some(desc),
        host,
    )
    .map_err(|error| match error.code {
        CL_INVALID_IMAGE_DESCRIPTOR => error!(CL_INVALID_IMAGE_SIZE, "{}", error.message),
        _ => error,
    })
}

#[entry]
fn clCreateImage2D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<Format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: Bytes,
) -> Result<Handle<Mem>> {
    create_old(
        context,
        flags,
        format,
        CL_MEM_OBJECT_IMAGE2D,
        [width, height, 1],
        [row_pitch, 0],
        host,
    )
}

#[entry]
fn clCreateImage3D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<Format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: Bytes,
) -> Result<Handle<Mem>> {
    context.get()?;
    ensure!(
        depth > 1,
        CL_INVALID_IMAGE_SIZE,
        "image_depth must be more than 1"
    );
    create_old(
        context,
        flags,
        format,
        CL_MEM_OBJECT_IMAGE3D,
        [width, height, depth],
        [row_pitch, slice_pitch],
        host,
    )
}

#[entry]
fn clGetSupportedImageFormats(
    context: Handle<Context>,
    flags: cl_mem_flags,
    kind: cl_mem_object_type,
    formats: Room<Format>,
    count: Out<cl_uint>,
) -> Result<()> {
    let context = context.get()?;
    let flags = rt::MemFlags::new(flags)?;
    let shape =
        shape_of(kind).ok_or_else(|| error!(CL_INVALID_VALUE, "{kind:#x} is not an image type"))?;
    ensure!(
        formats.count() != 0 || formats.is_null(),
        CL_INVALID_VALUE,
        "num_entries is 0, yet image_formats is given"
    );
    let mut supported = context.inner.image_formats(shape, flags);
    if context.share_group.is_some() {
        supported.extend(context.inner.gl_image_formats(shape, flags));
    }
    formats.set_list(
        &supported
            .iter()
            .map(|format| [format.order, format.data_type])
            .collect::<Vec<_>>(),
        count,
    );
    Ok(())
}

#[entry]
fn clGetImageInfo(
    image: Handle<Mem>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let image = image.get()?;
    let info = image
        .inner
        .image_info()
        .ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "image is a buffer"))?;
    let rt::ImageDesc {
        shape,
        size: [width, height, depth],
        levels,
        row_pitch,
        slice_pitch,
        ..
    } = info.desc;
    let format = info.format();
    let only = |shapes: &[ImageShape], value| size(if shapes.contains(&shape) { value } else { 0 });
    let buffer = image
        .parent
        .as_ref()
        .filter(|parent| parent.inner.image_info().is_none());
    let answer = match name {
        CL_IMAGE_FORMAT => list([format.order, format.data_type].map(uint)),
        CL_IMAGE_ELEMENT_SIZE => size(info.element_bytes()),
        CL_IMAGE_ROW_PITCH => size(row_pitch),
        CL_IMAGE_SLICE_PITCH => size(slice_pitch),
        CL_IMAGE_WIDTH => size(width),
        CL_IMAGE_HEIGHT => only(
            &[ImageShape::D2, ImageShape::D2Array, ImageShape::D3],
            height,
        ),
        CL_IMAGE_DEPTH => only(&[ImageShape::D3], depth),
        CL_IMAGE_ARRAY_SIZE => only(&[ImageShape::D1Array, ImageShape::D2Array], depth),
        CL_IMAGE_BUFFER => handle(buffer.map_or(Handle::NULL, Handle::of)),
        CL_IMAGE_NUM_MIP_LEVELS => uint(levels),
        CL_IMAGE_NUM_SAMPLES => uint(0),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}
