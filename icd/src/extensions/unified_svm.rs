//! `cl_khr_unified_svm`, which Khronos may still change. Its commands are those of shared virtual memory.

use super::usm::{Allocated, allocate, describe, is_valid_alignment, optional};
use crate::ffi::pointer::distinct;
use crate::ffi::prelude::*;
use crate::objects::context::Context;
use crate::objects::device::Device;
use rt::SharedKind;

/// They are promises of the application's, which Tuff has no use for.
const ACCESS_FLAGS: u64 = CL_SVM_ALLOC_ACCESS_HOST_NOREAD_KHR
    | CL_SVM_ALLOC_ACCESS_HOST_NOWRITE_KHR
    | CL_SVM_ALLOC_ACCESS_DEVICE_NOREAD_KHR
    | CL_SVM_ALLOC_ACCESS_DEVICE_NOWRITE_KHR;

/// Checks an allocation's properties, and gives the device that they name.
fn associated_device(context: &Context, properties: &[u64]) -> Result<Option<&'static rt::Device>> {
    let mut device = None;
    let repeated = || error!(CL_INVALID_PROPERTY, "properties repeats a name");
    for (name, value) in distinct(properties).ok_or_else(repeated)? {
        let is_valid = match name {
            CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR => {
                let mut own = context.inner.devices().iter().copied();
                device = own.find(|own| Device::handle(own).as_ptr() as u64 == value);
                device.is_some() || value == 0
            }
            CL_SVM_ALLOC_ACCESS_FLAGS_KHR => value & !ACCESS_FLAGS == 0,
            CL_SVM_ALLOC_ALIGNMENT_KHR => is_valid_alignment(value),
            _ => false,
        };
        ensure!(
            is_valid,
            CL_INVALID_PROPERTY,
            "property {name:#x} with value {value:#x} is not supported"
        );
    }
    Ok(device)
}

/// What `device` can do with a kind, or else all of the context's that have it.
fn capabilities(context: &Context, device: Option<&rt::Device>, kind: SharedKind) -> u64 {
    match device {
        Some(device) => device.svm_type(kind),
        None => kind.common_type(context.inner.devices().iter().copied()),
    }
}

#[entry]
fn clSVMAllocWithPropertiesKHR(
    context: Handle<Context>,
    properties: In<u64>,
    type_index: cl_uint,
    bytes: usize,
) -> Result<Allocated> {
    let context = context.get()?;
    let properties = properties.properties();
    let device = associated_device(context, &properties)?;
    let Some(&kind) = SharedKind::of_platform().get(type_index as usize) else {
        return Err(error!(
            CL_INVALID_VALUE,
            "svm_type_index {type_index} is past the platform's types"
        ));
    };
    let offered = capabilities(context, device, kind);
    ensure!(
        offered != 0,
        CL_INVALID_OPERATION,
        "type {type_index} is not one of the device's, or of the context's"
    );
    ensure!(
        device.is_some() || offered & CL_SVM_CAPABILITY_DEVICE_UNASSOCIATED_KHR != 0,
        CL_INVALID_PROPERTY,
        "type {type_index} needs CL_SVM_ALLOC_ASSOCIATED_DEVICE_HANDLE_KHR"
    );
    if bytes == 0 {
        return Ok(Allocated(0));
    }
    let request = rt::SharedRequest::new(kind, device, bytes as u64);
    let (pairs, _) = properties.as_chunks::<2>();
    let alignment = pairs
        .iter()
        .find(|pair| pair[0] == CL_SVM_ALLOC_ALIGNMENT_KHR);
    let request = request.aligned(alignment.map_or(0, |pair| pair[1] as u32));
    allocate(context, request, properties)
}

#[entry]
fn clSVMFreeWithPropertiesKHR(
    context: Handle<Context>,
    properties: In<u64>,
    flags: u64,
    pointer: Bytes,
) -> Result<()> {
    let context = context.get()?;
    ensure!(
        properties.optional().unwrap_or(0) == 0,
        CL_INVALID_PROPERTY,
        "no property is defined for freeing"
    );
    ensure!(flags == 0, CL_INVALID_VALUE, "flags is not 0");
    context.shared.free(pointer.address())
}

#[entry]
fn clGetSVMPointerInfoKHR(
    context: Handle<Context>,
    device: Handle<Device>,
    pointer: Bytes,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    let context = context.get()?;
    let device = optional(device)?;
    ensure!(
        device.is_none_or(|device| context.inner.devices().contains(&device)),
        CL_INVALID_DEVICE,
        "device is not one of the context's"
    );
    let allocation = context.shared.find(pointer.address());
    let answer = match (name, allocation.as_ref()) {
        (CL_SVM_INFO_TYPE_INDEX_KHR, found) => {
            let is_its = |&kind: &SharedKind| found.is_some_and(|found| found.kind == kind);
            let index = SharedKind::of_platform().iter().position(is_its);
            uint(index.map_or(cl_uint::MAX, |index| index as cl_uint))
        }
        (CL_SVM_INFO_CAPABILITIES_KHR, Some(found)) => {
            let device = device.or(found.device);
            let is_reached = device.is_none_or(|device| found.is_reached_by(device));
            ulong(u64::from(is_reached) * capabilities(context, device, found.kind))
        }
        (CL_SVM_INFO_ACCESS_FLAGS_KHR, Some(found)) => {
            ulong(found.property(CL_SVM_ALLOC_ACCESS_FLAGS_KHR))
        }
        (CL_SVM_INFO_CAPABILITIES_KHR | CL_SVM_INFO_ACCESS_FLAGS_KHR, None) => ulong(0),
        (CL_SVM_INFO_PROPERTIES_KHR, found) => {
            let words = found.map_or(&[][..], |found| &found.properties);
            list(words.iter().copied().map(ulong))
        }
        (_, found) => describe(found, name)?,
    };
    answer.send(room, value, size_ret)
}

/// Suggests the first of the types that have the most of the desired capabilities.
#[entry]
fn clGetSVMSuggestedTypeIndexKHR(
    context: Handle<Context>,
    required: u64,
    desired: u64,
    properties: In<u64>,
    _bytes: usize,
    suggested: Out<cl_uint>,
) -> Result<()> {
    let context = context.get()?;
    let device = associated_device(context, &properties.properties())?;
    ensure!(
        !suggested.is_null(),
        CL_INVALID_VALUE,
        "suggested_svm_type_index is NULL"
    );
    let best = (0..)
        .zip(SharedKind::of_platform())
        .map(|(index, kind)| (index, capabilities(context, device, kind)))
        .filter(|&(_, offered)| offered != 0 && offered & required == required)
        .min_by_key(|&(_, offered)| (desired & !offered).count_ones());
    suggested.set(best.map_or(cl_uint::MAX, |(index, _)| index));
    Ok(())
}
