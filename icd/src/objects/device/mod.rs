//! Devices. Their handles last as long as the library.

mod info;
mod optional;
mod vendors;

use crate::ffi::prelude::*;
use crate::objects::platform::Platform;
use std::sync::LazyLock;

pub(crate) struct Device(pub &'static rt::Device);

impl Kind for Device {
    const TAG: [u8; 8] = *b"device..";

    fn invalid() -> rt::Error {
        error!(
            CL_INVALID_DEVICE,
            "a device handle is not one of Tuff's devices"
        )
    }
}

impl Device {
    pub fn handle(device: &rt::Device) -> Handle<Device> {
        static DEVICES: LazyLock<Vec<Shared<Device>>> = LazyLock::new(|| {
            rt::devices()
                .iter()
                .map(|device| Object::new(Device(device)))
                .collect()
        });
        DEVICES
            .iter()
            .find(|own| own.0 == device)
            .map_or(Handle::NULL, Handle::of)
    }

    pub fn handles(devices: &[&rt::Device]) -> Answer {
        list(devices.iter().map(|device| handle(Self::handle(device))))
    }

    /// A `device_list` argument, which may be absent.
    pub fn list(devices: List<Handle<Device>>) -> Result<Vec<&'static rt::Device>> {
        devices
            .checked("device_list")?
            .map(|device| Ok(device.get()?.0))
            .collect()
    }

    /// The devices of a list among properties.
    pub fn of_properties(values: &[u64]) -> Result<Vec<&'static rt::Device>> {
        let find = |&value: &u64| {
            rt::devices()
                .iter()
                .find(|device| Self::handle(device).as_ptr() as u64 == value)
                .ok_or_else(Self::invalid)
        };
        values.iter().map(find).collect()
    }

    /// At least one device.
    pub fn of_type(kind: cl_device_type) -> Result<Vec<&'static rt::Device>> {
        let known = CL_DEVICE_TYPE_DEFAULT
            | CL_DEVICE_TYPE_CPU
            | CL_DEVICE_TYPE_GPU
            | CL_DEVICE_TYPE_ACCELERATOR
            | CL_DEVICE_TYPE_CUSTOM;
        let valid = kind == CL_DEVICE_TYPE_ALL || (kind != 0 && kind & !known == 0);
        ensure!(
            valid,
            CL_INVALID_DEVICE_TYPE,
            "device_type {kind:#x} is not a device type"
        );

        let all = rt::devices();
        let default = all.first();
        let wanted = |device: &&rt::Device| {
            kind & device.reported_type() != 0
                || (kind & CL_DEVICE_TYPE_DEFAULT != 0 && default == Some(device))
        };
        let devices: Vec<_> = all.iter().filter(wanted).collect();
        ensure!(
            !devices.is_empty(),
            CL_DEVICE_NOT_FOUND,
            "no Vulkan device has device_type {kind:#x}"
        );
        Ok(devices)
    }
}

pub(crate) fn device_ids(
    platform: Handle<Platform>,
    kind: cl_device_type,
    devices: Room<Handle<Device>>,
    count: Out<cl_uint>,
) -> Result<()> {
    Platform::check(platform)?;
    ensure!(
        devices.count() != 0 || devices.is_null(),
        CL_INVALID_VALUE,
        "num_entries is 0, yet devices is given"
    );
    ensure!(
        !devices.is_null() || !count.is_null(),
        CL_INVALID_VALUE,
        "devices and num_devices are both NULL"
    );
    count.set(0);
    devices.set_list(
        &Device::of_type(kind)?
            .into_iter()
            .map(Device::handle)
            .collect::<Vec<_>>(),
        count,
    );
    Ok(())
}

#[entry]
fn clGetDeviceInfo(
    device: Handle<Device>,
    name: cl_uint,
    room: usize,
    value: Bytes,
    size_ret: Out<usize>,
) -> Result<()> {
    info::answer(device.get()?.0, name)
        .ok_or_else(|| unknown(name))?
        .send(room, value, size_ret)
}

#[entry]
fn clCreateSubDevices(
    device: Handle<Device>,
    _properties: Bytes,
    _room: cl_uint,
    _devices: Bytes,
    _count: Bytes,
) -> Result<()> {
    device.get()?;
    Err(error!(
        CL_INVALID_VALUE,
        "the device supports no kind of partition"
    ))
}

#[entry]
fn clRetainDevice(device: Handle<Device>) -> Result<()> {
    device.get().map(drop)
}

#[entry]
fn clReleaseDevice(device: Handle<Device>) -> Result<()> {
    device.get().map(drop)
}

/// Profiling times are moved onto the host's clock, so the two timers are one.
#[entry]
fn clGetDeviceAndHostTimer(
    device: Handle<Device>,
    device_time: Out<cl_ulong>,
    host_time: Out<cl_ulong>,
) -> Result<()> {
    device.get()?;
    ensure!(
        !device_time.is_null() && !host_time.is_null(),
        CL_INVALID_VALUE,
        "a timestamp pointer is NULL"
    );
    let now = rt::now();
    device_time.set(now);
    host_time.set(now);
    Ok(())
}

#[entry]
fn clGetHostTimer(device: Handle<Device>, host_time: Out<cl_ulong>) -> Result<()> {
    device.get()?;
    ensure!(
        !host_time.is_null(),
        CL_INVALID_VALUE,
        "host_timestamp is NULL"
    );
    host_time.set(rt::now());
    Ok(())
}
