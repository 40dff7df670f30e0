//! Images of each shape and format: transfers, fills and maps.

use crate::raw::{Object, Result};
use std::ptr::{null, null_mut};
use tuff_client::sys::*;
use tuff_client::{Buffer, Context};

const SIDE: usize = 64;
const DEPTH: usize = 4;
/// Room for any of these images.
const BYTES: usize = SIDE * SIDE * DEPTH * 16;

pub const FLOAT4: cl_image_format = cl_image_format {
    image_channel_order: CL_RGBA,
    image_channel_data_type: CL_FLOAT,
};

#[derive(Clone, Copy)]
pub struct Kind {
    /// In OpenCL C.
    name: &'static str,
    image_type: cl_mem_object_type,
    region: [usize; 3],
    over_buffer: bool,
}

const fn kind(name: &'static str, image_type: cl_mem_object_type, region: [usize; 3]) -> Kind {
    Kind {
        name,
        image_type,
        region,
        over_buffer: image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER,
    }
}

const PLANE: Kind = kind("image2d_t", CL_MEM_OBJECT_IMAGE2D, [SIDE, SIDE, 1]);
const KINDS: [Kind; 6] = [
    kind("image1d_t", CL_MEM_OBJECT_IMAGE1D, [SIDE, 1, 1]),
    kind(
        "image1d_buffer_t",
        CL_MEM_OBJECT_IMAGE1D_BUFFER,
        [SIDE, 1, 1],
    ),
    kind(
        "image1d_array_t",
        CL_MEM_OBJECT_IMAGE1D_ARRAY,
        [SIDE, DEPTH, 1],
    ),
    PLANE,
    kind(
        "image2d_array_t",
        CL_MEM_OBJECT_IMAGE2D_ARRAY,
        [SIDE, SIDE, DEPTH],
    ),
    kind("image3d_t", CL_MEM_OBJECT_IMAGE3D, [SIDE, SIDE, DEPTH]),
];

pub fn kind_named(name: &str) -> Option<Kind> {
    KINDS.into_iter().find(|kind| kind.name == name)
}

pub struct Made {
    pub image: Object,
    pub buffer: Option<Buffer<u8>>,
}

pub fn create(gpu: &Context, kind: Kind, format: cl_image_format) -> Result<Made> {
    let buffer = kind.over_buffer.then(|| gpu.allocate(BYTES)).transpose()?;
    let description = cl_image_desc {
        image_type: kind.image_type,
        image_width: SIDE,
        image_height: SIDE,
        image_depth: DEPTH,
        image_array_size: DEPTH,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: buffer.as_ref().map_or(null_mut(), Buffer::raw),
    };
    let image = create!(
        gpu,
        clReleaseMemObject,
        clCreateImage(gpu.raw(), 0, &format, &description, null_mut())
    )?;
    Ok(Made { image, buffer })
}

pub fn of_each_shape(gpu: &Context) -> Result<()> {
    for kind in KINDS {
        exercise(gpu, kind, FLOAT4).map_err(|error| format!("{}: {error}", kind.name))?;
    }
    if gpu.device().has_extension("cl_khr_image2d_from_buffer") {
        let plane_over_buffer = Kind {
            over_buffer: true,
            ..PLANE
        };
        exercise(gpu, plane_over_buffer, FLOAT4)?;
    }
    Ok(())
}

pub fn of_each_format(gpu: &Context) -> Result<()> {
    let mut formats = vec![FLOAT4; 256];
    let mut count = 0;
    call!(
        gpu,
        clGetSupportedImageFormats(
            gpu.raw(),
            CL_MEM_READ_WRITE,
            PLANE.image_type,
            formats.len() as u32,
            formats.as_mut_ptr(),
            &mut count
        )
    )?;
    formats.truncate(count as usize);
    for format in formats {
        exercise(gpu, PLANE, format).map_err(|error| format!("{format:x?}: {error}"))?;
    }
    Ok(())
}

fn exercise(gpu: &Context, kind: Kind, format: cl_image_format) -> Result<()> {
    let first = create(gpu, kind, format)?;
    let second = create(gpu, kind, format)?;
    let image = first.image.raw;
    let other = second.image.raw;
    let buffer = gpu.allocate::<u8>(BYTES)?;
    let mut memory = vec![0u8; BYTES];
    let host = memory.as_mut_ptr().cast();
    let zero = [0usize; 3];
    let origin = zero.as_ptr();
    let corner = kind.region.map(|size| size.div_ceil(3));

    for region in [kind.region.as_ptr(), corner.as_ptr()] {
        enqueue!(
            gpu,
            clEnqueueWriteImage(image, CL_TRUE, origin, region, 0, 0, host)
        )?;
        enqueue!(gpu, clEnqueueFillImage(other, host, origin, region))?;
        enqueue!(
            gpu,
            clEnqueueCopyImage(image, other, origin, origin, region)
        )?;
        enqueue!(
            gpu,
            clEnqueueCopyImageToBuffer(other, buffer.raw(), origin, region, 0)
        )?;
        enqueue!(
            gpu,
            clEnqueueCopyBufferToImage(buffer.raw(), image, 16, origin, corner.as_ptr())
        )?;
        enqueue!(
            gpu,
            clEnqueueReadImage(image, CL_TRUE, origin, region, 0, 0, host)
        )?;
    }
    if let Some(below) = &first.buffer {
        gpu.copy(below, &buffer)?;
    }

    let mut row_pitch = 0;
    let mut slice_pitch = 0;
    let start = pointer!(
        gpu,
        clEnqueueMapImage(
            gpu.queue(),
            image,
            CL_TRUE,
            CL_MAP_READ | CL_MAP_WRITE,
            origin,
            corner.as_ptr(),
            &mut row_pitch,
            &mut slice_pitch,
            0,
            null(),
            null_mut()
        )
    )?;
    enqueue!(gpu, clEnqueueUnmapMemObject(image, start))
}
