//! A context: its devices, their memory pools, and the scheduler of all its queues.

use crate::memory::Addresses;
use crate::schedule::Scheduler;
use crate::{Device, Result};
use parking_lot::Mutex;
use std::any::Any;
use std::sync::{Arc, Weak};
use tuff_vk_backend::Pool;

pub struct Context {
    devices: Vec<&'static Device>,
    /// One for each device. A device's index here is its *lane*.
    pub(crate) pools: Vec<Arc<Pool>>,
    pub(crate) scheduler: Arc<Scheduler>,
    pub(crate) addresses: Addresses,
    /// By lane: whatever stands for the default queue on the device.
    default_queues: Mutex<Vec<Weak<dyn Any + Send + Sync>>>,
    destructors: Mutex<Vec<Box<dyn FnOnce() + Send>>>,
}

impl Context {
    /// Repeated devices are ignored.
    pub fn new(wanted: &[&'static Device]) -> Result<Arc<Self>> {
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
            devices.len() <= 64,
            CL_OUT_OF_RESOURCES,
            "a context has at most 64 devices"
        );
        let pools: Vec<_> = devices
            .iter()
            .map(|device| Ok(Pool::new(device.adapter.open()?)?))
            .collect::<Result<_>>()?;
        Ok(Arc::new(Context {
            scheduler: Scheduler::new(&pools),
            addresses: Addresses::default(),
            default_queues: Mutex::new(pools.iter().map(|_| Weak::<()>::new() as _).collect()),
            devices,
            pools,
            destructors: Mutex::default(),
        }))
    }

    pub fn devices(&self) -> &[&'static Device] {
        &self.devices
    }

    pub(crate) fn lane(&self, device: &Device) -> Result<usize> {
        (self.devices.iter().position(|&own| own == device)).ok_or_else(|| {
            error!(
                CL_INVALID_DEVICE,
                "{} is not a device of the context",
                device.caps().name
            )
        })
    }

    pub fn default_queue(&self, device: &Device) -> Result<Option<Arc<dyn Any + Send + Sync>>> {
        let lane = self.lane(device)?;
        Ok(self.default_queues.lock()[lane].upgrade())
    }

    /// The device has a default queue for as long as `queue` lives.
    pub fn set_default_queue(
        &self,
        device: &Device,
        queue: Weak<dyn Any + Send + Sync>,
    ) -> Result<()> {
        self.lane(device)
            .map(|lane| self.default_queues.lock()[lane] = queue)
    }

    pub(crate) fn has_default_queue(&self, lane: usize) -> bool {
        self.default_queues.lock()[lane].strong_count() != 0
    }

    /// Calls `listener`, on the context's own thread, for each command that fails after its call has returned.
    pub fn on_failure(&self, listener: impl Fn(&crate::Error) + Send + Sync + 'static) {
        self.scheduler.set_listener(Arc::new(listener));
    }

    /// Calls `destructor` when the context is destroyed, the latest first.
    pub fn on_destroy(&self, destructor: Box<dyn FnOnce() + Send>) {
        self.destructors.lock().push(destructor);
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        self.scheduler.close();
        self.destructors
            .get_mut()
            .drain(..)
            .rev()
            .for_each(|destructor| destructor());
    }
}
