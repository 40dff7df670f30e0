//! Semaphores.

use crate::enqueue::request::{NewEvent, Request};
use crate::ffi::pointer::{Descriptor, Entries};
use crate::ffi::prelude::*;
use crate::objects::context::Context;
use crate::objects::device::Device;
use crate::objects::event::Event;
use crate::objects::handle_types;
use crate::objects::queue::Queue;
use rt::Link;
use std::sync::Arc;

// These are both properties and queries.
const TYPE: u64 = 0x203d;
const EXPORTS: u64 = 0x203f;
const DEVICES: u64 = 0x2053;

pub(crate) struct Semaphore {
    inner: Arc<rt::Semaphore>,
    context: Shared<Context>,
    properties: Vec<u64>,
}

impl Kind for Semaphore {
    const TAG: [u8; 8] = *b"semaphor";

    fn invalid() -> rt::Error {
        error!(
            CL_INVALID_SEMAPHORE_KHR,
            "a semaphore handle is not a live semaphore"
        )
    }

    fn notifier(&self) -> Option<Notifier> {
        Some(self.context.notifier)
    }
}

#[entry]
fn clCreateSemaphoreWithPropertiesKHR(
    context: Handle<Context>,
    properties: In<u64>,
) -> Result<Handle<Semaphore>> {
    let context = context.share()?;
    let lists = [DEVICES, EXPORTS];
    let Entries { words, entries } = properties
        .entries(&lists)
        .ok_or_else(|| error!(CL_INVALID_PROPERTY, "sema_props repeats a name"))?;
    let mut typed = false;
    let mut devices = None;
    let mut export = None;
    let mut import = None;
    for (name, values) in entries {
        let unfit = || {
            error!(
                CL_INVALID_PROPERTY,
                "property {name:#x} is not supported, with this value or with the others"
            )
        };
        match (name, &values[..]) {
            (TYPE, &[kind]) if kind == CL_SEMAPHORE_TYPE_BINARY_KHR.into() => typed = true,
            (DEVICES, _) => devices = Some(Device::of_properties(&values)?),
            (EXPORTS, []) => {}
            (EXPORTS, &[kind]) => {
                export = Some(handle_types::semaphore_handle(kind).ok_or_else(unfit)?)
            }
            (EXPORTS, _) => {
                return Err(error!(
                    CL_INVALID_VALUE,
                    "a semaphore exports one type of handle"
                ));
            }
            (_, &[fd]) if import.is_none() => {
                import = Some((
                    handle_types::semaphore_handle(name).ok_or_else(unfit)?,
                    Descriptor::of_property(fd),
                ))
            }
            _ => return Err(unfit()),
        }
    }
    ensure!(
        typed,
        CL_INVALID_VALUE,
        "sema_props lacks CL_SEMAPHORE_TYPE_KHR"
    );
    let device = match (devices.as_deref(), context.inner.devices()) {
        (Some(&[device]), _) | (None, &[device]) => device,
        (Some(_), _) => {
            return Err(error!(
                CL_INVALID_DEVICE,
                "sema_props must list exactly one device"
            ));
        }
        (None, _) => {
            return Err(error!(
                CL_INVALID_PROPERTY,
                "sema_props must name one of the context's devices"
            ));
        }
    };
    let make = |link: Link| rt::Semaphore::new(&context.inner, device, link);
    let inner = match (export, import) {
        (Some(_), Some(_)) => Err(error!(
            CL_INVALID_OPERATION,
            "an imported semaphore cannot be exported"
        )),
        (None, Some((handle, fd))) => {
            check_descriptor(fd).and_then(|()| fd.give(|fd| make(Link::Import(handle, fd))))
        }
        (export, None) => make(export.map_or(Link::None, Link::Export)),
    }?;
    Ok(Object::create(Semaphore {
        inner,
        context,
        properties: words,
    }))
}

/// -1 is a sync file that has been signalled.
fn check_descriptor(fd: Descriptor) -> Result<()> {
    ensure!(
        fd.number() >= -1,
        CL_INVALID_VALUE,
        "the file descriptor is negative"
    );
    Ok(())
}

#[entry]
fn clRetainSemaphoreKHR(semaphore: Handle<Semaphore>) -> Result<()> {
    semaphore.retain()
}

#[entry]
fn clReleaseSemaphoreKHR(semaphore: Handle<Semaphore>) -> Result<()> {
    semaphore.release()
}

fn resolve(semaphores: List<Handle<Semaphore>>) -> Result<Vec<Arc<rt::Semaphore>>> {
    ensure!(
        semaphores.count() == 0 || !semaphores.is_null(),
        CL_INVALID_SEMAPHORE_KHR,
        "sema_objects is NULL"
    );
    semaphores
        .iter()
        .map(|semaphore| Ok(semaphore.get()?.inner.clone()))
        .collect()
}

#[entry]
fn clEnqueueSignalSemaphoresKHR(
    queue: Handle<Queue>,
    semaphores: List<Handle<Semaphore>>,
    _payloads: Bytes,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    request.publish(
        CL_COMMAND_SEMAPHORE_SIGNAL_KHR,
        request
            .queue
            .signal_semaphores(resolve(semaphores)?, request.order())?,
    )
}

#[entry]
fn clEnqueueWaitSemaphoresKHR(
    queue: Handle<Queue>,
    semaphores: List<Handle<Semaphore>>,
    _payloads: Bytes,
    wait_list: List<Handle<Event>>,
    event: NewEvent,
) -> Result<()> {
    let request = Request::new(queue, wait_list, event)?;
    request.publish(
        CL_COMMAND_SEMAPHORE_WAIT_KHR,
        request
            .queue
            .wait_semaphores(resolve(semaphores)?, request.order())?,
    )
}

#[entry]
fn clGetSemaphoreInfoKHR(
    semaphore: Handle<Semaphore>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let semaphore = semaphore.get()?;
    let inner = &semaphore.inner;
    let answer = match name {
        CL_SEMAPHORE_CONTEXT_KHR => handle(Handle::of(&semaphore.context)),
        CL_SEMAPHORE_REFERENCE_COUNT_KHR => uint(semaphore.references()),
        CL_SEMAPHORE_PROPERTIES_KHR => list(semaphore.properties.iter().copied().map(ulong)),
        _ if u64::from(name) == TYPE => uint(CL_SEMAPHORE_TYPE_BINARY_KHR),
        CL_SEMAPHORE_PAYLOAD_KHR => ulong(inner.is_signalled().into()),
        _ if u64::from(name) == DEVICES => Device::handles(&[inner.device()]),
        _ if u64::from(name) == EXPORTS => {
            handle_types::semaphore_names(|handle| inner.exports() == Some(handle))
        }
        CL_SEMAPHORE_EXPORTABLE_KHR => flag(inner.exports().is_some()),
        _ => return Err(unknown(name)),
    };
    answer.send(room, value, size_ret)
}

#[entry]
fn clGetSemaphoreHandleForTypeKHR(
    semaphore: Handle<Semaphore>,
    device: Handle<Device>,
    kind: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let inner = &semaphore.get()?.inner;
    ensure!(
        device.get()?.0 == inner.device(),
        CL_INVALID_DEVICE,
        "the semaphore is for another device"
    );
    ensure!(
        inner.exports().is_some() && inner.exports() == handle_types::semaphore_handle(kind.into()),
        CL_INVALID_VALUE,
        "the semaphore was not made to export {kind:#x}"
    );
    // Exporting has effects, so the room is checked first.
    uint(0).send(room, value, size_ret)?;
    if !value.is_null() {
        let fd = inner.export()?.map_or(-1, rt::os::into_fd_number);
        // SAFETY: the room has been checked.
        unsafe { value.write(&fd.to_ne_bytes()) };
    }
    Ok(())
}

#[entry]
fn clReImportSemaphoreSyncFdKHR(
    semaphore: Handle<Semaphore>,
    properties: In<u64>,
    fd: Descriptor,
) -> Result<()> {
    let inner = &semaphore.get()?.inner;
    ensure!(
        properties.optional().unwrap_or(0) == 0,
        CL_INVALID_VALUE,
        "reimport_props has a property"
    );
    check_descriptor(fd).and_then(|()| fd.give(|fd| inner.reimport(fd)))
}
