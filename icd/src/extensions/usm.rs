//! `cl_intel_unified_shared_memory`.

use crate::enqueue::request::{NewEvent, Request, host, pattern};
use crate::ffi::call::Created;
use crate::ffi::pointer::distinct;
use crate::ffi::prelude::*;
use crate::objects::context::Context;
use crate::objects::device::Device;
use crate::objects::event::Event;
use crate::objects::kernel::Kernel;
use crate::objects::queue::Queue;
use rt::SharedKind;
use std::ffi::c_void;

const PLACEMENTS: u64 =
    CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;

/// The address of a new allocation.
pub(crate) struct Allocated(pub u64);

impl Created for Allocated {
    fn into_parts(self) -> (*mut c_void, Result<()>) {
        (self.0 as *mut c_void, Ok(()))
    }
}

/// The extensions promise no more than the largest type needs, but programs ask for a page.
pub(super) fn is_valid_alignment(alignment: u64) -> bool {
    alignment == 0
        || (alignment.is_power_of_two() && alignment <= rt::SharedRequest::MAX_ALIGNMENT.into())
}

pub(super) fn allocate(
    context: &Context,
    request: rt::SharedRequest,
    properties: Vec<u64>,
) -> Result<Allocated> {
    match context.shared.allocate(request, properties) {
        // That code is only for memory objects.
        Err(error) if error.code == CL_MEM_OBJECT_ALLOCATION_FAILURE => {
            Err(error!(CL_OUT_OF_RESOURCES, "{}", error.message))
        }
        outcome => outcome.map(Allocated),
    }
}

fn check_and_allocate(
    context: &Context,
    request: rt::SharedRequest,
    properties: In<u64>,
    alignment: cl_uint,
) -> Result<Allocated> {
    ensure!(
        is_valid_alignment(alignment.into()),
        CL_INVALID_VALUE,
        "alignment is not 0 or a power of two up to {}",
        rt::SharedRequest::MAX_ALIGNMENT
    );
    let properties = properties.properties();
    let repeated = || error!(CL_INVALID_PROPERTY, "properties repeats a name");
    // All the flags are hints.
    for (name, flags) in distinct(&properties).ok_or_else(repeated)? {
        let most_placements = u32::from(request.kind == SharedKind::Migratable);
        ensure!(
            name == CL_MEM_ALLOC_FLAGS_INTEL
                && flags & !(PLACEMENTS | CL_MEM_ALLOC_WRITE_COMBINED_INTEL) == 0
                && (flags & PLACEMENTS).count_ones() <= most_placements,
            CL_INVALID_PROPERTY,
            "property {name:#x} with value {flags:#x} is not supported for this kind of allocation"
        );
    }
    allocate(context, request.aligned(alignment), properties)
}

#[entry]
fn clHostMemAllocINTEL(
    context: Handle<Context>,
    properties: In<u64>,
    bytes: usize,
    alignment: cl_uint,
) -> Result<Allocated> {
    let request = rt::SharedRequest::new(SharedKind::Host, None, bytes as u64);
    check_and_allocate(context.get()?, request, properties, alignment)
}

#[entry]
fn clDeviceMemAllocINTEL(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<u64>,
    bytes: usize,
    alignment: cl_uint,
) -> Result<Allocated> {
    let context = context.get()?;
    let request = rt::SharedRequest::new(SharedKind::Device, Some(device.get()?.0), bytes as u64);
    check_and_allocate(context, request, properties, alignment)
}

#[entry]
fn clSharedMemAllocINTEL(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<u64>,
    bytes: usize,
    alignment: cl_uint,
) -> Result<Allocated> {
    let context = context.get()?;
    let request = rt::SharedRequest::new(SharedKind::Migratable, optional(device)?, bytes as u64);
    check_and_allocate(context, request, properties, alignment)
}

pub(super) fn optional(device: Handle<Device>) -> Result<Option<&'static rt::Device>> {
    if device.is_null() {
        return Ok(None);
    }
    Ok(Some(device.get()?.0))
}

/// The allocation that holds `pointer`, and its type, unless that is not one of this extension's.
fn find(context: &Context, pointer: Bytes) -> Option<(rt::Allocation, cl_uint)> {
    let allocation = context.shared.find(pointer.address())?;
    let kind = match allocation.kind {
        SharedKind::Host => CL_MEM_TYPE_HOST_INTEL,
        SharedKind::Device => CL_MEM_TYPE_DEVICE_INTEL,
        SharedKind::Migratable => CL_MEM_TYPE_SHARED_INTEL,
        SharedKind::Coarse | SharedKind::Fine => return None,
    };
    Some((allocation, kind))
}

fn check_freed(context: &Context, pointer: Bytes) -> Result<u64> {
    ensure!(
        pointer.is_null() || find(context, pointer).is_some(),
        CL_INVALID_VALUE,
        "ptr is not unified shared memory of the context"
    );
    Ok(pointer.address())
}

#[entry]
fn clMemFreeINTEL(context: Handle<Context>, pointer: Bytes) -> Result<()> {
    let context = context.get()?;
    context.shared.free(check_freed(context, pointer)?)
}

#[entry]
fn clMemBlockingFreeINTEL(context: Handle<Context>, pointer: Bytes) -> Result<()> {
    let context = context.get()?;
    context.shared.free_blocking(check_freed(context, pointer)?)
}

/// The queries that both extensions have, under the same numbers.
pub(super) fn describe(allocation: Option<&rt::Allocation>, name: cl_uint) -> Result<Answer> {
    Ok(match name {
        CL_MEM_ALLOC_BASE_PTR_INTEL => size(allocation.map_or(0, |found| found.address)),
        CL_MEM_ALLOC_SIZE_INTEL => size(allocation.map_or(0, |found| found.size)),
        CL_MEM_ALLOC_DEVICE_INTEL => {
            let device = allocation.and_then(|found| found.device);
            handle(device.map_or(Handle::NULL, Device::handle))
        }
        _ => return Err(unknown(name)),
    })
}

#[entry]
fn clGetMemAllocInfoINTEL(
    context: Handle<Context>,
    pointer: Bytes,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let (allocation, kind) = find(context.get()?, pointer).unzip();
    let answer = match name {
        CL_MEM_ALLOC_TYPE_INTEL => uint(kind.unwrap_or(CL_MEM_TYPE_UNKNOWN_INTEL)),
        _ if u64::from(name) == CL_MEM_ALLOC_FLAGS_INTEL => {
            ulong(allocation.map_or(0, |found| found.property(CL_MEM_ALLOC_FLAGS_INTEL)))
        }
        _ => describe(allocation.as_ref(), name)?,
    };
    answer.send(room, value, size_ret)
}

#[entry]
fn clSetKernelArgMemPointerINTEL(
    kernel: Handle<Kernel>,
    index: cl_uint,
    pointer: Bytes,
) -> Result<()> {
    let value = rt::ArgValue::Pointer(rt::PointerKind::Unified, pointer.address());
    kernel.get()?.inner.set_arg(index, value)
}

fn fill(request: &Request, target: Bytes, pattern: &[u8], bytes: usize) -> Result<()> {
    request.queue.check_unified_memory()?;
    ensure!(!target.is_null(), CL_INVALID_VALUE, "dst_ptr is NULL");
    let command = (request.queue).fill_shared(target.address(), pattern, bytes as u64)?;
    request.submit(CL_COMMAND_MEMFILL_INTEL, command)
}

#[entry]
fn clEnqueueMemFillINTEL(
    queue: Handle<Queue>,
    target: Bytes,
    unit: Bytes,
    unit_bytes: usize,
    bytes: usize,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    // SAFETY: the size came with the pointer.
    let pattern = unsafe { pattern(&unit, unit_bytes) }?;
    fill(&request, target, pattern, bytes)
}

/// The headers keep it from the extension's drafts.
#[entry]
fn clEnqueueMemsetINTEL(
    queue: Handle<Queue>,
    target: Bytes,
    value: cl_int,
    bytes: usize,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    fill(&request, target, &[value as u8], bytes)
}

#[entry]
fn clEnqueueMemcpyINTEL(
    queue: Handle<Queue>,
    blocking: cl_bool,
    target: Bytes,
    source: Bytes,
    bytes: usize,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?.blocking(blocking);
    request.queue.check_unified_memory()?;
    // SAFETY: the size came with the pointers.
    let source = unsafe { host(source, bytes) }?;
    // SAFETY: as above.
    let target = unsafe { host(target, bytes) }?;
    let command = request.queue.copy_shared(source, target)?;
    request.submit(CL_COMMAND_MEMCPY_INTEL, command)
}

/// A hint, which has nothing to move. The extension names no error for the range.
#[entry]
fn clEnqueueMigrateMemINTEL(
    queue: Handle<Queue>,
    _pointer: Bytes,
    _bytes: usize,
    flags: cl_mem_migration_flags,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    request.queue.check_unified_memory()?;
    let command = request.queue.migrate_shared(&[], flags)?;
    request.submit(CL_COMMAND_MIGRATEMEM_INTEL, command)
}

#[entry]
fn clEnqueueMemAdviseINTEL(
    queue: Handle<Queue>,
    _pointer: Bytes,
    _bytes: usize,
    advice: cl_uint,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    request.queue.check_unified_memory()?;
    ensure!(
        advice == 0,
        CL_INVALID_VALUE,
        "advice is {advice:#x}, and the extension defines none but 0"
    );
    request.submit(CL_COMMAND_MEMADVISE_INTEL, rt::Command::nothing())
}
