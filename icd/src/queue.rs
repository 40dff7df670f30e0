//! Command queues.

use crate::pointer::distinct;
use crate::prelude::*;

pub(crate) struct Queue {
    pub inner: rt::Queue,
    pub context: Shared<Context>,
    properties: Vec<cl_queue_properties>,
}

impl Kind for Queue {
    const TAG: [u8; 8] = *b"queue...";

    fn invalid() -> rt::Error {
        error!(CL_INVALID_COMMAND_QUEUE, "a command queue handle is not a live command queue")
    }

    fn context(&self) -> Option<&Context> {
        Some(&self.context)
    }
}

fn create(
    context: Shared<Context>,
    device: Handle<Device>,
    bits: u64,
    properties: Vec<cl_queue_properties>,
) -> Result<Handle<Queue>> {
    let inner = rt::Queue::new(&context.inner, device.get()?.0, rt::QueueProperties::from_bits(bits)?)?;
    Ok(Object::create(Queue { inner, context, properties }))
}

#[entry]
fn clCreateCommandQueue(
    context: Handle<Context>,
    device: Handle<Device>,
    bits: u64,
) -> Result<Handle<Queue>> {
    create(context.share()?, device, bits, Vec::new())
}

#[entry]
fn clCreateCommandQueueWithProperties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<cl_queue_properties>,
) -> Result<Handle<Queue>> {
    let (context, properties) = (context.share()?, properties.properties());
    let (mut bits, mut sized) = (0, false);
    for (name, value) in
        distinct(&properties).ok_or_else(|| error!(CL_INVALID_VALUE, "properties repeats a name"))?
    {
        match u32::try_from(name) {
            Ok(CL_QUEUE_PROPERTIES) => bits = value,
            Ok(CL_QUEUE_SIZE) => sized = true,
            _ => return Err(error!(CL_INVALID_VALUE, "property {name:#x} is not supported")),
        }
    }
    ensure!(
        !sized || bits & CL_QUEUE_ON_DEVICE != 0,
        CL_INVALID_VALUE,
        "CL_QUEUE_SIZE needs CL_QUEUE_ON_DEVICE"
    );
    create(context, device, bits, properties)
}

#[entry]
fn clRetainCommandQueue(queue: Handle<Queue>) -> Result<()> {
    queue.retain()
}

#[entry]
fn clReleaseCommandQueue(queue: Handle<Queue>) -> Result<()> {
    // A lost device must not keep the queue alive.
    let _ = queue.get()?.inner.flush();
    queue.release()
}

#[entry]
fn clGetCommandQueueInfo(
    queue: Handle<Queue>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let queue = queue.get()?;
    let answer = match name {
        CL_QUEUE_CONTEXT => handle(Handle::of(&queue.context)),
        CL_QUEUE_DEVICE => handle(Device::handle(queue.inner.device())),
        CL_QUEUE_REFERENCE_COUNT => queue.references(),
        CL_QUEUE_PROPERTIES => ulong(queue.inner.properties().bits()),
        CL_QUEUE_PROPERTIES_ARRAY => list(queue.properties.iter().copied().map(ulong)),
        CL_QUEUE_DEVICE_DEFAULT => handle(Handle::<Queue>::NULL),
        CL_QUEUE_SIZE => {
            return Err(error!(CL_INVALID_COMMAND_QUEUE, "only an on-device queue has CL_QUEUE_SIZE"));
        }
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}

#[entry]
fn clSetCommandQueueProperty(queue: Handle<Queue>, bits: u64, enable: cl_bool, old: Out<u64>) -> Result<()> {
    let queue = &queue.get()?.inner;
    rt::QueueProperties::from_bits(bits)?;
    let before = queue.properties().bits();
    old.set(before);
    queue.set_properties(rt::QueueProperties::from_bits(if enable == CL_FALSE {
        before & !bits
    } else {
        before | bits
    })?)
}

#[entry]
fn clFlush(queue: Handle<Queue>) -> Result<()> {
    queue.get()?.inner.flush()
}

#[entry]
fn clFinish(queue: Handle<Queue>) -> Result<()> {
    queue.get()?.inner.finish()
}
