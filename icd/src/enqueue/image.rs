//! Commands on images.

use crate::enqueue::request::{NewEvent, Request, Triple, host_rect, pitched, texel, triple};
use crate::ffi::prelude::*;
use crate::objects::event::Event;
use crate::objects::memory::Mem;
use crate::objects::queue::Queue;

#[entry]
fn clEnqueueReadImage(
    queue: Handle<Queue>,
    image: Handle<Mem>,
    blocking: cl_bool,
    origin: In<usize>,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    pointer: Bytes,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?.blocking(blocking);
    let image = texel(image, "origin", origin)?;
    // SAFETY: the command moves the rectangle that the caller describes.
    let host = unsafe { host_rect(pointer, pitched([0; 3], row_pitch, slice_pitch)) }?;
    request.submit(
        CL_COMMAND_READ_IMAGE,
        request
            .queue
            .read_image(image, host, triple("region", region)?)?,
    )
}

#[entry]
fn clEnqueueWriteImage(
    queue: Handle<Queue>,
    image: Handle<Mem>,
    blocking: cl_bool,
    origin: In<usize>,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    pointer: Bytes,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?.blocking(blocking);
    let image = texel(image, "origin", origin)?;
    // SAFETY: the command moves the rectangle that the caller describes.
    let host = unsafe { host_rect(pointer, pitched([0; 3], row_pitch, slice_pitch)) }?;
    request.submit(
        CL_COMMAND_WRITE_IMAGE,
        request
            .queue
            .write_image(image, host, triple("region", region)?)?,
    )
}

#[entry]
fn clEnqueueCopyImage(
    queue: Handle<Queue>,
    source: Handle<Mem>,
    target: Handle<Mem>,
    source_origin: In<usize>,
    target_origin: In<usize>,
    region: Triple,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    let source = texel(source, "src_origin", source_origin)?;
    let target = texel(target, "dst_origin", target_origin)?;
    request.submit(
        CL_COMMAND_COPY_IMAGE,
        request
            .queue
            .copy_image(source, target, triple("region", region)?)?,
    )
}

#[entry]
fn clEnqueueCopyImageToBuffer(
    queue: Handle<Queue>,
    source: Handle<Mem>,
    target: Handle<Mem>,
    origin: In<usize>,
    region: Triple,
    offset: usize,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    let source = texel(source, "src_origin", origin)?;
    let target = (target.mem()?, offset as u64);
    let command = request
        .queue
        .copy_image_to_buffer(source, target, triple("region", region)?)?;
    request.submit(CL_COMMAND_COPY_IMAGE_TO_BUFFER, command)
}

#[entry]
fn clEnqueueCopyBufferToImage(
    queue: Handle<Queue>,
    source: Handle<Mem>,
    target: Handle<Mem>,
    offset: usize,
    origin: In<usize>,
    region: Triple,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    let source = (source.mem()?, offset as u64);
    let target = texel(target, "dst_origin", origin)?;
    let command = request
        .queue
        .copy_buffer_to_image(source, target, triple("region", region)?)?;
    request.submit(CL_COMMAND_COPY_BUFFER_TO_IMAGE, command)
}

#[entry]
fn clEnqueueFillImage(
    queue: Handle<Queue>,
    image: Handle<Mem>,
    color: In<u32>,
    origin: In<usize>,
    region: Triple,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    request.submit(
        CL_COMMAND_FILL_IMAGE,
        fill(request.queue, image, color, origin, region)?,
    )
}

pub(crate) fn fill(
    queue: &rt::Queue,
    image: Handle<Mem>,
    color: In<u32>,
    origin: In<usize>,
    region: Triple,
) -> Result<rt::Command> {
    let (image, origin) = texel(image, "origin", origin)?;
    color.required("fill_color")?;
    // A depth image's colour is a single float.
    let is_depth = image
        .image_info()
        .is_some_and(|info| info.desc.format.order == CL_DEPTH);
    // SAFETY: a fill colour has this many channels.
    let mut channels = unsafe { color.take(if is_depth { 1 } else { 4 }) };
    queue.fill_image(
        image,
        std::array::from_fn(|_| channels.next().unwrap_or(0)),
        origin,
        triple("region", region)?,
    )
}

#[entry]
fn clEnqueueMapImage(
    queue: Handle<Queue>,
    image: Handle<Mem>,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: In<usize>,
    region: Triple,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<rt::HostMemory> {
    let request = Request::new(queue, wait_list, event)?.blocking(blocking);
    let (image, origin) = texel(image, "origin", origin)?;
    let access = rt::MapAccess::new(flags)?;
    // Where the pitches are NULL too, the CTS expects this error.
    access.check(image.flags())?;
    let has_slices = image
        .image_info()
        .is_some_and(|info| info.desc.slice_pitch != 0);
    ensure!(
        !row_pitch.is_null(),
        CL_INVALID_VALUE,
        "image_row_pitch is NULL"
    );
    ensure!(
        !has_slices || !slice_pitch.is_null(),
        CL_INVALID_VALUE,
        "image_slice_pitch is NULL for an image with slices"
    );
    let mapped = request.queue.map_image(
        image,
        access,
        origin,
        triple("region", region)?,
        request.order(),
    )?;
    row_pitch.set(mapped.row_pitch as usize);
    slice_pitch.set(if has_slices {
        mapped.slice_pitch as usize
    } else {
        0
    });
    request.publish(CL_COMMAND_MAP_IMAGE, mapped.event)?;
    Ok(mapped.memory)
}
