//! Launches, markers and barriers.

use super::{Events, NewEvent, Request};
use crate::kernel::Kernel;
use crate::prelude::*;

pub(crate) fn range(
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
    let read = |values: In<usize>, rest: u64| {
        let mut given = values.take(dims as usize);
        std::array::from_fn(|_| given.next().map_or(rest, |value| value as u64))
    };
    // No global size is an empty range.
    let global = if global.is_null() {
        [0; 3]
    } else {
        read(global, 1)
    };
    Ok(rt::Range {
        dims,
        offset: read(offset, 0),
        global,
        local: (!local.is_null()).then(|| read(local, 1)),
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
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, count, wait_list, event)?;
    let command = request
        .queue
        .launch(&kernel.get()?.inner, range(dims, offset, global, local)?)?;
    request.submit(CL_COMMAND_NDRANGE_KERNEL, command)
}

#[entry]
fn clEnqueueTask(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, count, wait_list, event)?;
    let range = rt::Range {
        dims: 1,
        offset: [0; 3],
        global: [1; 3],
        local: Some([1; 3]),
    };
    request.submit(
        CL_COMMAND_TASK,
        request.queue.launch(&kernel.get()?.inner, range)?,
    )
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
    let (queue, kernel) = (&queue.get()?.inner, &kernel.get()?.inner);
    let range = range(dims, offset, global, In::NULL)?;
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
    (0..dims as usize).for_each(|axis| suggestion.set_at(axis, sides[axis] as usize));
    Ok(())
}

#[entry]
fn clEnqueueMarkerWithWaitList(
    queue: Handle<Queue>,
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    Request::new(queue, count, wait_list, event)?.submit(CL_COMMAND_MARKER, rt::Command::marker())
}

#[entry]
fn clEnqueueBarrierWithWaitList(
    queue: Handle<Queue>,
    count: cl_uint,
    wait_list: Events,
    event: NewEvent,
) -> Result<()> {
    Request::new(queue, count, wait_list, event)?.submit(CL_COMMAND_BARRIER, rt::Command::barrier())
}

#[entry]
fn clEnqueueMarker(queue: Handle<Queue>, event: NewEvent) -> Result<()> {
    let request = Request::new(queue, 0, In::NULL, event)?;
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
fn clEnqueueWaitForEvents(queue: Handle<Queue>, count: cl_uint, events: Events) -> Result<()> {
    let (queue, after) = (&queue.get()?.inner, &Event::list(count, events)?);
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
