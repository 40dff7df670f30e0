//! Command queues.

use crate::ffi::pointer::distinct;
use crate::ffi::prelude::*;
use crate::objects::context::Context;
use crate::objects::device::Device;
use std::sync::Arc;

pub(crate) struct Queue {
    pub inner: Arc<rt::Queue>,
    pub context: Shared<Context>,
    /// `CL_QUEUE_SIZE`, if it is on the device.
    bytes: Option<u32>,
    properties: Vec<cl_queue_properties>,
}

impl Kind for Queue {
    const TAG: [u8; 8] = *b"queue...";

    fn invalid() -> rt::Error {
        error!(
            CL_INVALID_COMMAND_QUEUE,
            "a command queue handle is not a live command queue"
        )
    }

    fn notifier(&self) -> Option<Notifier> {
        Some(self.context.notifier)
    }
}

fn default_queue(context: &Context, device: &rt::Device) -> Result<Option<Shared<Queue>>> {
    Ok(context
        .inner
        .default_queue(device)?
        .and_then(|queue| queue.downcast().ok()))
}

fn make_default(queue: &Shared<Queue>, context: &Context, device: &rt::Device) -> Result<()> {
    queue.inner.make_default(
        &context.inner,
        device,
        Arc::<Object<Queue>>::downgrade(queue),
    )
}

fn create(
    context: Shared<Context>,
    device: &rt::Device,
    wanted: rt::QueueProperties,
    bytes: Option<u32>,
    properties: Vec<cl_queue_properties>,
) -> Result<Handle<Queue>> {
    if wanted.default
        && let Some(queue) = default_queue(&context, device)?
    {
        let handle = Handle::of(&queue);
        handle.retain()?;
        return Ok(handle);
    }
    let inner = rt::Queue::new(&context.inner, device, wanted)?;
    let queue = Object::create(Queue {
        inner,
        context: context.clone(),
        bytes,
        properties,
    });
    if wanted.default {
        make_default(&queue.share()?, &context, device)?;
    }
    Ok(queue)
}

#[entry]
fn clCreateCommandQueue(
    context: Handle<Context>,
    device: Handle<Device>,
    bits: u64,
) -> Result<Handle<Queue>> {
    let context = context.share()?;
    let wanted = rt::QueueProperties::from_host_bits(bits)?;
    create(context, device.get()?.0, wanted, None, Vec::new())
}

#[entry]
fn clSetDefaultDeviceCommandQueue(
    context: Handle<Context>,
    device: Handle<Device>,
    queue: Handle<Queue>,
) -> Result<()> {
    let context = context.get()?;
    let device = device.get()?.0;
    context.inner.check_device_queues(device)?;
    make_default(&queue.share()?, context, device)
}

#[entry]
fn clCreateCommandQueueWithProperties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<cl_queue_properties>,
) -> Result<Handle<Queue>> {
    let context = context.share()?;
    let properties = properties.properties();
    let mut bits = 0;
    let mut sized = None;
    let mut hints = Vec::new();
    for (name, value) in distinct(&properties)
        .ok_or_else(|| error!(CL_INVALID_VALUE, "properties repeats a name"))?
    {
        match u32::try_from(name) {
            Ok(CL_QUEUE_PROPERTIES) => bits = value,
            Ok(CL_QUEUE_SIZE) => sized = Some(value),
            _ if name == CL_QUEUE_PRIORITY_KHR || name == CL_QUEUE_THROTTLE_KHR => {
                hints.push(value)
            }
            _ => {
                return Err(error!(
                    CL_INVALID_VALUE,
                    "property {name:#x} is not supported"
                ));
            }
        }
    }
    let device = device.get()?.0;
    let wanted = rt::QueueProperties::from_bits(bits)?;
    for level in hints {
        wanted.check_hint(level)?;
    }
    create(context, device, wanted, wanted.size(sized)?, properties)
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
        CL_QUEUE_REFERENCE_COUNT => uint(queue.references()),
        CL_QUEUE_PROPERTIES => ulong(queue.inner.properties().bits()),
        CL_QUEUE_PROPERTIES_ARRAY => list(queue.properties.iter().copied().map(ulong)),
        CL_QUEUE_DEVICE_DEFAULT => handle(
            default_queue(&queue.context, queue.inner.device())?
                .as_ref()
                .map_or(Handle::NULL, Handle::of),
        ),
        CL_QUEUE_SIZE => uint(queue.bytes.ok_or_else(|| {
            error!(
                CL_INVALID_COMMAND_QUEUE,
                "only an on-device queue has CL_QUEUE_SIZE"
            )
        })?),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}

#[entry]
fn clSetCommandQueueProperty(
    queue: Handle<Queue>,
    bits: u64,
    enable: cl_bool,
    old: Out<u64>,
) -> Result<()> {
    let queue = &queue.get()?.inner;
    rt::QueueProperties::from_host_bits(bits)?;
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
