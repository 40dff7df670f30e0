//! Commands on buffers, and on any memory object.

use crate::enqueue::request::{NewEvent, Request, Triple, host, host_rect, pitched, triple};
use crate::ffi::prelude::*;
use crate::objects::event::Event;
use crate::objects::memory::Mem;
use crate::objects::queue::Queue;

#[entry]
fn clEnqueueReadBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Mem>,
    blocking: cl_bool,
    offset: usize,
    bytes: usize,
    pointer: Bytes,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?.blocking(blocking);
    let buffer = buffer.mem()?;
    // SAFETY: `ptr` holds `size` bytes.
    let host = unsafe { host(pointer, bytes) }?;
    let command = request.queue.read_buffer(buffer, offset as u64, host)?;
    request.submit(CL_COMMAND_READ_BUFFER, command)
}

#[entry]
fn clEnqueueReadBufferRect(
    queue: Handle<Queue>,
    buffer: Handle<Mem>,
    blocking: cl_bool,
    origin: Triple,
    host_origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    pointer: Bytes,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?.blocking(blocking);
    let buffer = (
        buffer.mem()?,
        pitched(triple("buffer_origin", origin)?, row_pitch, slice_pitch),
    );
    let in_host = pitched(
        triple("host_origin", host_origin)?,
        host_row_pitch,
        host_slice_pitch,
    );
    // SAFETY: the command moves the rectangle that the caller describes.
    let host = unsafe { host_rect(pointer, in_host) }?;
    request.submit(
        CL_COMMAND_READ_BUFFER_RECT,
        request
            .queue
            .read_rect(buffer, host, triple("region", region)?)?,
    )
}

#[entry]
fn clEnqueueWriteBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Mem>,
    blocking: cl_bool,
    offset: usize,
    bytes: usize,
    pointer: Bytes,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?.blocking(blocking);
    let buffer = buffer.mem()?;
    // SAFETY: `ptr` holds `size` bytes.
    let host = unsafe { host(pointer, bytes) }?;
    let command = request.queue.write_buffer(buffer, offset as u64, host)?;
    request.submit(CL_COMMAND_WRITE_BUFFER, command)
}

#[entry]
fn clEnqueueWriteBufferRect(
    queue: Handle<Queue>,
    buffer: Handle<Mem>,
    blocking: cl_bool,
    origin: Triple,
    host_origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    pointer: Bytes,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?.blocking(blocking);
    let buffer = (
        buffer.mem()?,
        pitched(triple("buffer_origin", origin)?, row_pitch, slice_pitch),
    );
    let in_host = pitched(
        triple("host_origin", host_origin)?,
        host_row_pitch,
        host_slice_pitch,
    );
    // SAFETY: the command moves the rectangle that the caller describes.
    let host = unsafe { host_rect(pointer, in_host) }?;
    request.submit(
        CL_COMMAND_WRITE_BUFFER_RECT,
        request
            .queue
            .write_rect(buffer, host, triple("region", region)?)?,
    )
}

#[entry]
fn clEnqueueCopyBuffer(
    queue: Handle<Queue>,
    source: Handle<Mem>,
    target: Handle<Mem>,
    source_offset: usize,
    target_offset: usize,
    bytes: usize,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    let source = (source.mem()?, source_offset as u64);
    let target = (target.mem()?, target_offset as u64);
    request.submit(
        CL_COMMAND_COPY_BUFFER,
        request.queue.copy_buffer(source, target, bytes as u64)?,
    )
}

#[entry]
fn clEnqueueCopyBufferRect(
    queue: Handle<Queue>,
    source: Handle<Mem>,
    target: Handle<Mem>,
    source_origin: Triple,
    target_origin: Triple,
    region: Triple,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    let source = (
        source.mem()?,
        pitched(
            triple("src_origin", source_origin)?,
            source_row_pitch,
            source_slice_pitch,
        ),
    );
    let target = (
        target.mem()?,
        pitched(
            triple("dst_origin", target_origin)?,
            target_row_pitch,
            target_slice_pitch,
        ),
    );
    request.submit(
        CL_COMMAND_COPY_BUFFER_RECT,
        request
            .queue
            .copy_rect(source, target, triple("region", region)?)?,
    )
}

#[entry]
fn clEnqueueFillBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Mem>,
    pattern: Bytes,
    pattern_size: usize,
    offset: usize,
    bytes: usize,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    let buffer = buffer.mem()?;
    // SAFETY: the size came with the pattern.
    let pattern = unsafe { super::request::pattern(&pattern, pattern_size) }?;
    request.submit(
        CL_COMMAND_FILL_BUFFER,
        request
            .queue
            .fill_buffer(buffer, pattern, offset as u64, bytes as u64)?,
    )
}

#[entry]
fn clEnqueueMapBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Mem>,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    bytes: usize,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<rt::HostMemory> {
    let request = Request::new(queue, wait_list, event)?.blocking(blocking);
    let buffer = buffer.mem()?;
    let access = rt::MapAccess::new(flags)?;
    let mapped =
        request
            .queue
            .map_buffer(buffer, access, offset as u64, bytes as u64, request.order())?;
    request.publish(CL_COMMAND_MAP_BUFFER, mapped.event)?;
    Ok(mapped.memory)
}

#[entry]
fn clEnqueueUnmapMemObject(
    queue: Handle<Queue>,
    mem: Handle<Mem>,
    pointer: Bytes,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    request.publish(
        CL_COMMAND_UNMAP_MEM_OBJECT,
        request
            .queue
            .unmap(mem.mem()?, pointer.address(), request.order())?,
    )
}

#[entry]
fn clEnqueueMigrateMemObjects(
    queue: Handle<Queue>,
    mems: List<Handle<Mem>>,
    flags: cl_mem_migration_flags,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    ensure!(mems.count() != 0, CL_INVALID_VALUE, "num_mem_objects is 0");
    let mems = mems
        .checked("mem_objects")?
        .map(|mem| mem.mem().cloned())
        .collect::<Result<_>>()?;

    request.submit(
        CL_COMMAND_MIGRATE_MEM_OBJECTS,
        request.queue.migrate(mems, flags)?,
    )
}
