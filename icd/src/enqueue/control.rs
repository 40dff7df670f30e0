//! Launches, markers and barriers.

use crate::enqueue::request::{NewEvent, Request};
use crate::ffi::prelude::*;
use crate::objects::event::Event;
use crate::objects::kernel::Kernel;
use crate::objects::queue::Queue;

// SAFETY: OpenCL leaves an access outside a kernel's memory undefined, so the application vouches for each.
pub(crate) const UNCHECKED: rt::Checks = unsafe { rt::Checks::none() };

/// A size or an offset for each of `dims` dimensions, and `unused` for the others. `None` for a null pointer.
///
/// # Safety
/// `dims` must be what the caller of the entry point gave for these arrays.
pub(crate) unsafe fn sizes(dims: cl_uint, values: In<usize>, unused: u64) -> Option<[u64; 3]> {
    // SAFETY: the caller's promise.
    let mut given = unsafe { values.take(dims as usize) };
    (!values.is_null())
        .then(|| std::array::from_fn(|_| given.next().map_or(unused, |value| value as u64)))
}

/// # Safety
/// `dims` must be what the caller of the entry point gave for these arrays.
pub(crate) unsafe fn range(
    dims: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
) -> Result<rt::Range> {
    ensure!(
        (1..=3).contains(&dims),
        CL_INVALID_WORK_DIMENSION,
        "work_dim is {dims}, not 1, 2 or 3"
    );
    // SAFETY: the caller's promise.
    let sizes = |values, unused| unsafe { sizes(dims, values, unused) };
    Ok(rt::Range {
        dims,
        offset: sizes(offset, 0).unwrap_or_default(),
        // No global size is an empty range.
        global: sizes(global, 1).unwrap_or_default(),
        local: sizes(local, 1),
    })
}

#[entry]
fn clEnqueueNDRangeKernel(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dims: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    let kernel = &kernel.get()?.inner;
    // SAFETY: the application gave these together.
    let range = unsafe { range(dims, offset, global, local) }?;
    let command = request.queue.launch(kernel, range, UNCHECKED)?;
    request.submit(CL_COMMAND_NDRANGE_KERNEL, command)
}

#[entry]
fn clEnqueueTask(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    let command = request
        .queue
        .launch(&kernel.get()?.inner, rt::Range::ONE_ITEM, UNCHECKED)?;
    request.submit(CL_COMMAND_TASK, command)
}

#[entry]
fn clGetKernelSuggestedLocalWorkSize(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dims: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    suggestion: Out<usize>,
) -> Result<()> {
    suggest(queue, kernel, dims, offset, global, suggestion)
}

#[entry]
fn clGetKernelSuggestedLocalWorkSizeKHR(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dims: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    suggestion: Out<usize>,
) -> Result<()> {
    suggest(queue, kernel, dims, offset, global, suggestion)
}

fn suggest(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dims: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    suggestion: Out<usize>,
) -> Result<()> {
    let queue = &queue.get()?.inner;
    let kernel = &kernel.get()?.inner;
    // SAFETY: the application gave these together.
    let range = unsafe { range(dims, offset, global, In::NULL) }?;
    ensure!(
        !range.global.contains(&0),
        CL_INVALID_GLOBAL_WORK_SIZE,
        "global_work_size is NULL or has a 0"
    );
    ensure!(
        !suggestion.is_null(),
        CL_INVALID_VALUE,
        "suggested_local_work_size is NULL"
    );
    let sides = queue.group_size(kernel, range)?;
    for (axis, &side) in sides.iter().take(dims as usize).enumerate() {
        // SAFETY: it has room for each dimension.
        unsafe { suggestion.set_at(axis, side as usize) };
    }
    Ok(())
}

#[entry]
fn clEnqueueMarkerWithWaitList(
    queue: Handle<Queue>,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    Request::new(queue, wait_list, event)?.submit(CL_COMMAND_MARKER, rt::Command::marker())
}

#[entry]
fn clEnqueueBarrierWithWaitList(
    queue: Handle<Queue>,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    Request::new(queue, wait_list, event)?.submit(CL_COMMAND_BARRIER, rt::Command::barrier())
}

#[entry]
fn clEnqueueMarker(queue: Handle<Queue>, event: NewEvent) -> Result<()> {
    let request = Request::new(queue, List::EMPTY, event)?;
    ensure!(!event.is_null(), CL_INVALID_VALUE, "event is NULL");
    request.submit(CL_COMMAND_MARKER, rt::Command::marker())
}

#[entry]
fn clEnqueueBarrier(queue: Handle<Queue>) -> Result<()> {
    queue
        .get()?
        .inner
        .enqueue(rt::Command::barrier(), rt::Order::default())
        .map(drop)
}

#[entry]
fn clEnqueueWaitForEvents(queue: Handle<Queue>, events: List<Handle<Event>>) -> Result<()> {
    let queue = &queue.get()?.inner;
    let after = &Event::list(events)?;
    Event::check_no_fence(events)?;
    queue
        .enqueue(
            rt::Command::barrier(),
            rt::Order {
                after,
                ..rt::Order::default()
            },
        )
        .map(drop)
}
