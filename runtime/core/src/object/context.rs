//! A context: its devices, their memory pools, and the streams that all its queues feed.

use super::addresses::AddressTable;
use super::device::Device;
use super::event::Call;
use crate::error::Result;
use opencl_sys as cl;
use parking_lot::Mutex;
use std::any::Any;
use std::sync::{Arc, OnceLock, Weak};
use tuff_vk_backend::{Buffer, Pool, Serial, Transfer};

/// A device's place in its context's list.
pub(crate) type DeviceIndex = usize;
pub(crate) type QueueId = u64;

/// A storage has a bit for each.
const MAX_DEVICES: usize = u64::BITS as usize;

/// What objects need of the devices' streams, outside any command. Each method takes the context's lock.
pub(crate) trait Streams: Any + Send + Sync {
    /// Gives new memory its first contents. Every later command sees them.
    fn upload(&self, device: DeviceIndex, transfer: Transfer) -> Result<()>;

    /// Makes it known that the application has pointers into the buffer.
    fn pin(&self, device: DeviceIndex, buffer: &Arc<Buffer>);

    /// Waits for all that the device has been given.
    fn drain(&self, device: DeviceIndex) -> Result<()>;

    /// Runs `call` once each device has retired its batch of `serials`: here and now if they all have.
    fn after_batches(&self, serials: &[Serial], call: Call);

    /// The queue's commands still run.
    fn release_queue(&self, queue: QueueId);

    /// Finishes all work and frees the streams.
    fn close(&self);
}

pub struct Context {
    devices: Vec<&'static Device>,
    /// By device.
    pub(crate) pools: Vec<Arc<Pool>>,
    pub(crate) streams: Box<dyn Streams>,
    pub(crate) addresses: AddressTable,
    /// By device: the caller's own object for the default queue on it.
    default_queues: Mutex<Vec<Weak<dyn Any + Send + Sync>>>,
    destructors: Mutex<Vec<Call>>,
    /// The kinds of memory that kernels find zeroed, as `cl_khr_initialize_memory` names them.
    zeroed: OnceLock<u64>,
}

impl Context {
    /// Repeated devices are ignored.
    pub(crate) fn with_streams(
        wanted: &[&'static Device],
        make_streams: impl FnOnce(&[Arc<Pool>]) -> Box<dyn Streams>,
    ) -> Result<Arc<Self>> {
        let mut devices = Vec::new();
        for &device in wanted {
            if !devices.contains(&device) {
                devices.push(device);
            }
        }
        ensure!(
            !devices.is_empty(),
            CL_INVALID_VALUE,
            "a context needs at least one device"
        );
        ensure!(
            devices.len() <= MAX_DEVICES,
            CL_OUT_OF_RESOURCES,
            "a context has at most {MAX_DEVICES} devices"
        );
        let mut pools = Vec::new();
        for device in &devices {
            // Probing comes first. If that loses the device, the context gets a new one.
            let quirks = device.target().quirks;
            pools.push(Pool::new(device.adapter.open()?, quirks)?);
        }
        let no_queue: Weak<dyn Any + Send + Sync> = Weak::<()>::new();
        Ok(Arc::new(Context {
            streams: make_streams(&pools),
            addresses: AddressTable::default(),
            default_queues: Mutex::new(vec![no_queue; devices.len()]),
            destructors: Mutex::default(),
            zeroed: OnceLock::new(),
            devices,
            pools,
        }))
    }

    pub fn devices(&self) -> &[&'static Device] {
        &self.devices
    }

    /// Call it at most once, before any kernel is made.
    pub fn zero_memory(&self, kinds: u64) -> Result<()> {
        let known = cl::CL_CONTEXT_MEMORY_INITIALIZE_LOCAL_KHR
            | cl::CL_CONTEXT_MEMORY_INITIALIZE_PRIVATE_KHR;
        ensure!(
            kinds & !known == 0,
            CL_INVALID_PROPERTY,
            "{kinds:#x} names an unknown kind of memory to initialise"
        );
        self.zeroed.get_or_init(|| kinds);
        Ok(())
    }

    pub(crate) fn zeroes(&self, kind: u64) -> bool {
        self.zeroed.get().is_some_and(|kinds| kinds & kind != 0)
    }

    pub(crate) fn index_of(&self, device: &Device) -> Result<DeviceIndex> {
        let index = self.devices.iter().position(|&own| own == device);
        index.ok_or_else(|| {
            error!(
                CL_INVALID_DEVICE,
                "{} is not a device of the context",
                device.caps().name
            )
        })
    }

    /// What [`Queue::make_default`](crate::Queue::make_default) was given, if that still lives.
    pub fn default_queue(&self, device: &Device) -> Result<Option<Arc<dyn Any + Send + Sync>>> {
        let index = self.index_of(device)?;
        Ok(self.default_queues.lock()[index].upgrade())
    }

    pub(crate) fn set_default_queue(
        &self,
        device: DeviceIndex,
        queue: Weak<dyn Any + Send + Sync>,
    ) {
        self.default_queues.lock()[device] = queue;
    }

    pub(crate) fn has_default_queue(&self, device: DeviceIndex) -> bool {
        self.default_queues.lock()[device].strong_count() != 0
    }

    pub fn check_svm(&self) -> Result<()> {
        let any = self
            .devices
            .iter()
            .any(|device| device.svm_capabilities() != 0);
        ensure!(
            any,
            CL_INVALID_OPERATION,
            "no device of the context has shared virtual memory"
        );
        Ok(())
    }

    pub(crate) fn check_device_addresses(&self) -> Result<()> {
        let any = self
            .devices
            .iter()
            .any(|device| device.target().hardware.device_addresses);
        ensure!(
            any,
            CL_INVALID_OPERATION,
            "no device of the context has buffer addresses"
        );
        Ok(())
    }

    /// Calls `destructor` when the context is destroyed, the latest first.
    pub fn on_destroy(&self, destructor: Box<dyn FnOnce() + Send>) {
        self.destructors.lock().push(destructor);
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.streams.close();
        for destructor in self.destructors.get_mut().drain(..).rev() {
            destructor();
        }
    }
}
