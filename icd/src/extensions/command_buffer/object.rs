//! The handles of command buffers and of their launches.

use crate::enqueue::request::{NewEvent, Request};
use crate::ffi::pointer::Entries;
use crate::ffi::prelude::*;
use crate::objects::event::Event;
use crate::objects::kernel::Kernel;
use crate::objects::queue::Queue;
use parking_lot::Mutex;

const MUTABLE_DISPATCH_ASSERTS: u64 = 0x12b7;

pub(crate) struct CommandBuffer {
    pub inner: rt::CommandBuffer,
    pub queue: Shared<Queue>,
    /// Those that the application has asked for.
    pub launches: Mutex<Vec<Shared<Mutable>>>,
    properties: Vec<u64>,
}

impl Kind for CommandBuffer {
    const TAG: [u8; 8] = *b"commands";

    fn invalid() -> rt::Error {
        error!(
            CL_INVALID_COMMAND_BUFFER_KHR,
            "a command buffer handle is not a live command buffer"
        )
    }

    fn notifier(&self) -> Option<Notifier> {
        Some(self.queue.context.notifier)
    }
}

/// A recorded launch. It lives as long as its command buffer.
pub(crate) struct Mutable {
    pub owner: Handle<CommandBuffer>,
    pub index: usize,
    pub kernel: Shared<Kernel>,
    pub properties: Vec<u64>,
}

impl Kind for Mutable {
    const TAG: [u8; 8] = *b"mutable.";

    fn invalid() -> rt::Error {
        error!(
            CL_INVALID_MUTABLE_COMMAND_KHR,
            "a mutable command handle is not a command of a live command buffer"
        )
    }
}

pub(super) fn entries(properties: In<u64>) -> Result<Entries> {
    properties
        .entries(&[])
        .ok_or_else(|| error!(CL_INVALID_VALUE, "properties repeats a name"))
}

pub(super) fn unfit(name: u64) -> rt::Error {
    error!(
        CL_INVALID_VALUE,
        "property {name:#x} is not known, or not with this value"
    )
}

#[entry]
fn clCreateCommandBufferKHR(
    queues: List<Handle<Queue>>,
    properties: In<u64>,
) -> Result<Handle<CommandBuffer>> {
    ensure!(
        queues.count() == 1,
        CL_INVALID_VALUE,
        "num_queues must be 1"
    );
    let queue = queues
        .checked("queues")?
        .next()
        .unwrap_or(Handle::NULL)
        .share()?;
    let Entries { words, entries } = entries(properties)?;
    let mut wanted = rt::CommandBufferProperties::default();
    for (name, values) in entries {
        match (name, &values[..]) {
            // Simultaneous use needs no asking.
            (CL_COMMAND_BUFFER_FLAGS_KHR, &[flags @ 0..4]) => {
                wanted.mutable = flags & CL_COMMAND_BUFFER_MUTABLE_KHR != 0
            }
            (MUTABLE_DISPATCH_ASSERTS, &[asserts @ 0..2]) => {
                wanted.asserts_group_count = asserts != 0
            }
            _ => return Err(unfit(name)),
        }
    }
    Ok(Object::create(CommandBuffer {
        inner: rt::CommandBuffer::new(&queue.inner, wanted)?,
        queue,
        launches: Mutex::default(),
        properties: words,
    }))
}

#[entry]
fn clRetainCommandBufferKHR(buffer: Handle<CommandBuffer>) -> Result<()> {
    buffer.retain()
}

#[entry]
fn clReleaseCommandBufferKHR(buffer: Handle<CommandBuffer>) -> Result<()> {
    buffer.release()
}

#[entry]
fn clFinalizeCommandBufferKHR(buffer: Handle<CommandBuffer>) -> Result<()> {
    buffer.get()?.inner.finalize()
}

#[entry]
fn clEnqueueCommandBufferKHR(
    queues: List<Handle<Queue>>,
    buffer: Handle<CommandBuffer>,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let buffer = buffer.get()?;
    ensure!(
        queues.count() <= 1,
        CL_INVALID_VALUE,
        "num_queues must be 0 or 1"
    );
    let queue = queues
        .checked("queues")?
        .next()
        .unwrap_or(Handle::of(&buffer.queue));
    let request = Request::new(queue, wait_list, event)?;
    request.submit(
        CL_COMMAND_COMMAND_BUFFER_KHR,
        buffer.inner.command(request.queue)?,
    )
}

#[entry]
fn clGetCommandBufferInfoKHR(
    buffer: Handle<CommandBuffer>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let buffer = buffer.get()?;
    let answer = match name {
        CL_COMMAND_BUFFER_NUM_QUEUES_KHR => uint(1),
        CL_COMMAND_BUFFER_QUEUES_KHR => handle(Handle::of(&buffer.queue)),
        CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => uint(buffer.references()),
        CL_COMMAND_BUFFER_STATE_KHR => uint(buffer.inner.state()),
        CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => {
            list(buffer.properties.iter().copied().map(ulong))
        }
        CL_COMMAND_BUFFER_CONTEXT_KHR => handle(Handle::of(&buffer.queue.context)),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}
