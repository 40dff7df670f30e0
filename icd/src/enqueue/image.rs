//! Commands on images.

use super::{Events, NewEvent, Request, Triple, host_rect, pitched, triple};
use crate::prelude::*;

#[entry]
fn clEnqueueReadImage(
    queue: Handle<Queue>,
    image: Handle<Mem>,
    blocking: cl_bool,
    origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    pointer: Bytes,
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, count, wait_list, event)?.blocking(blocking);
    let image = (image.mem()?, triple("origin", origin)?);
    let host = host_rect(pointer, pitched([0; 3], row_pitch, slice_pitch))?;
    request.submit(CL_COMMAND_READ_IMAGE, request.queue.read_image(image, host, triple("region", region)?)?)
}

#[entry]
fn clEnqueueWriteImage(
    queue: Handle<Queue>,
    image: Handle<Mem>,
    blocking: cl_bool,
    origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    pointer: Bytes,
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, count, wait_list, event)?.blocking(blocking);
    let image = (image.mem()?, triple("origin", origin)?);
    let host = host_rect(pointer, pitched([0; 3], row_pitch, slice_pitch))?;
    request.submit(CL_COMMAND_WRITE_IMAGE, request.queue.write_image(image, host, triple("region", region)?)?)
}

#[entry]
fn clEnqueueCopyImage(
    queue: Handle<Queue>,
    source: Handle<Mem>,
    target: Handle<Mem>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, count, wait_list, event)?;
    let source = (source.mem()?, triple("src_origin", source_origin)?);
    let target = (target.mem()?, triple("dst_origin", target_origin)?);
    request
        .submit(CL_COMMAND_COPY_IMAGE, request.queue.copy_image(source, target, triple("region", region)?)?)
}

#[entry]
fn clEnqueueCopyImageToBuffer(
    queue: Handle<Queue>,
    source: Handle<Mem>,
    target: Handle<Mem>,
    origin: Triple,
    region: Triple,
    offset: usize,
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, count, wait_list, event)?;
    let (source, target) = ((source.mem()?, triple("src_origin", origin)?), (target.mem()?, offset as u64));
    let command = request.queue.copy_image_to_buffer(source, target, triple("region", region)?)?;
    request.submit(CL_COMMAND_COPY_IMAGE_TO_BUFFER, command)
}

#[entry]
fn clEnqueueCopyBufferToImage(
    queue: Handle<Queue>,
    source: Handle<Mem>,
    target: Handle<Mem>,
    offset: usize,
    origin: Triple,
    region: Triple,
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, count, wait_list, event)?;
    let (source, target) = ((source.mem()?, offset as u64), (target.mem()?, triple("dst_origin", origin)?));
    let command = request.queue.copy_buffer_to_image(source, target, triple("region", region)?)?;
    request.submit(CL_COMMAND_COPY_BUFFER_TO_IMAGE, command)
}

#[entry]
fn clEnqueueFillImage(
    queue: Handle<Queue>,
    image: Handle<Mem>,
    color: In<u32>,
    origin: Triple,
    region: Triple,
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, count, wait_list, event)?;
    let image = image.mem()?;
    color.required("fill_color")?;
    // A depth image's colour is a single float.
    let is_depth = image.image_info().is_some_and(|info| info.desc.format.order == CL_DEPTH);
    let mut channels = color.take(if is_depth { 1 } else { 4 });
    let color = std::array::from_fn(|_| channels.next().unwrap_or(0));
    let command =
        request.queue.fill_image(image, color, triple("origin", origin)?, triple("region", region)?)?;
    request.submit(CL_COMMAND_FILL_IMAGE, command)
}

#[entry]
fn clEnqueueMapImage(
    queue: Handle<Queue>,
    image: Handle<Mem>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: Triple,
    region: Triple,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<rt::HostMemory> {
    let request = Request::new(queue, count, wait_list, event)?.blocking(blocking);
    let (image, access) = (image.mem()?, rt::MapAccess::new(flags)?);
    let pitches = image.image_info().map_or([0; 2], |info| [info.desc.row_pitch, info.desc.slice_pitch]);
    ensure!(!row_pitch.is_null(), CL_INVALID_VALUE, "image_row_pitch is NULL");
    ensure!(
        pitches[1] == 0 || !slice_pitch.is_null(),
        CL_INVALID_VALUE,
        "image_slice_pitch is NULL for an image with slices"
    );
    let (origin, region) = (triple("origin", origin)?, triple("region", region)?);
    let mapped = request.queue.map_image(image, access, origin, region, request.order())?;
    row_pitch.set(pitches[0] as usize);
    slice_pitch.set(pitches[1] as usize);
    request.publish(CL_COMMAND_MAP_IMAGE, mapped.event)?;
    Ok(mapped.memory)
}
