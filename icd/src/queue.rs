//! Command queues.

use crate::pointer::distinct;
use crate::prelude::*;
use std::sync::Arc;

pub(crate) struct Queue {
    pub inner: rt::Queue,
    pub context: Shared<Context>,
    /// `CL_QUEUE_SIZE`, if it is on the device.
    bytes: u32,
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

    fn context(&self) -> Option<&Context> {
        Some(&self.context)
    }
}

fn default_queue(context: &Context, device: &rt::Device) -> Result<Option<Shared<Queue>>> {
    Ok(context
        .inner
        .default_queue(device)?
        .and_then(|queue| queue.downcast().ok()))
}

fn make_default(queue: &Shared<Queue>) -> Result<()> {
    queue
        .context
        .inner
        .set_default_queue(queue.inner.device(), Arc::<Object<Queue>>::downgrade(queue))
}

fn create(
    context: Shared<Context>,
    device: Handle<Device>,
    bits: u64,
    bytes: u32,
    properties: Vec<cl_queue_properties>,
) -> Result<Handle<Queue>> {
    let (device, wanted) = (device.get()?.0, rt::QueueProperties::from_bits(bits)?);
    if wanted.default
        && let Some(queue) = default_queue(&context, device)?
    {
        return Handle::of(&queue).retain().map(|()| Handle::of(&queue));
    }
    let queue = Object::create(Queue {
        inner: rt::Queue::new(&context.inner, device, wanted)?,
        context,
        bytes,
        properties,
    });
    if wanted.default {
        make_default(&queue.share()?)?;
    }
    Ok(queue)
}

fn check_host_bits(bits: u64) -> Result<()> {
    ensure!(
        bits & !rt::QueueProperties::SUPPORTED == 0,
        CL_INVALID_VALUE,
        "properties has bits {bits:#x}, which a queue on the host cannot have"
    );
    Ok(())
}

#[entry]
fn clCreateCommandQueue(
    context: Handle<Context>,
    device: Handle<Device>,
    bits: u64,
) -> Result<Handle<Queue>> {
    let context = context.share()?;
    check_host_bits(bits).and_then(|()| create(context, device, bits, 0, Vec::new()))
}

#[entry]
fn clSetDefaultDeviceCommandQueue(
    context: Handle<Context>,
    device: Handle<Device>,
    queue: Handle<Queue>,
) -> Result<()> {
    let (context, device) = (context.share()?, device.get()?.0);
    default_queue(&context, device)?;
    ensure!(
        device.target().supports(tuff_abi::Extension::DeviceEnqueue),
        CL_INVALID_OPERATION,
        "the device has no on-device queues"
    );
    let queue = queue.share()?;
    let fits = Arc::ptr_eq(&queue.context, &context)
        && queue.inner.device() == device
        && queue.inner.properties().on_device;
    ensure!(
        fits,
        CL_INVALID_COMMAND_QUEUE,
        "command_queue is not an on-device queue of the context and device"
    );
    make_default(&queue)
}

#[entry]
fn clCreateCommandQueueWithProperties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<cl_queue_properties>,
) -> Result<Handle<Queue>> {
    let (context, properties) = (context.share()?, properties.properties());
    let (mut bits, mut sized) = (0, None);
    for (name, value) in distinct(&properties)
        .ok_or_else(|| error!(CL_INVALID_VALUE, "properties repeats a name"))?
    {
        match u32::try_from(name) {
            Ok(CL_QUEUE_PROPERTIES) => bits = value,
            Ok(CL_QUEUE_SIZE) => sized = Some(value),
            _ => {
                return Err(error!(
                    CL_INVALID_VALUE,
                    "property {name:#x} is not supported"
                ));
            }
        }
    }
    ensure!(
        sized.is_none() || bits & CL_QUEUE_ON_DEVICE != 0,
        CL_INVALID_VALUE,
        "CL_QUEUE_SIZE needs CL_QUEUE_ON_DEVICE"
    );
    let [usual, most] = rt::Device::QUEUE_BYTES;
    ensure!(
        sized <= Some(most.into()),
        CL_INVALID_VALUE,
        "CL_QUEUE_SIZE is more than {most}"
    );
    create(
        context,
        device,
        bits,
        sized.map_or(usual, |bytes| bytes as u32),
        properties,
    )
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
        CL_QUEUE_DEVICE_DEFAULT => handle(
            default_queue(&queue.context, queue.inner.device())?
                .as_ref()
                .map_or(Handle::NULL, Handle::of),
        ),
        CL_QUEUE_SIZE if queue.inner.properties().on_device => uint(queue.bytes),
        CL_QUEUE_SIZE => {
            return Err(error!(
                CL_INVALID_COMMAND_QUEUE,
                "only an on-device queue has CL_QUEUE_SIZE"
            ));
        }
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
    check_host_bits(bits)?;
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
