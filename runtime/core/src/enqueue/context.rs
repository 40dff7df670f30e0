//! Gives each context its scheduler, with an executor for each device.

use crate::error::{Error, Result};
use crate::execute::device::DeviceExecutor;
use crate::execute::steps;
use crate::object::context::{Context, DeviceIndex, QueueId, Streams};
use crate::object::device::Device;
use crate::object::event::{Call, Position};
use crate::printf::Printer;
use crate::schedule::executor::{Executor, Lock};
use crate::schedule::scheduler::Scheduler;
use std::any::Any;
use std::sync::Arc;
use tuff_vk_backend::{BackgroundWork, Buffer, Serial, Transfer, is_forked};

pub(super) type DeviceScheduler = Scheduler<DeviceExecutor>;

impl Context {
    /// Repeated devices are ignored.
    pub fn new(devices: &[&'static Device]) -> Result<Arc<Self>> {
        if !is_forked() {
            tuff_compiler::prepare(BackgroundWork::begin());
        }
        Self::with_streams(devices, |pools| {
            let executors = pools.iter().enumerate();
            let named = executors
                .map(|(index, pool)| (DeviceExecutor::new(index, pool), &*pool.device.caps.name));
            Box::new(DeviceScheduler::new(named))
        })
    }

    /// Objects know it only as their [`Streams`].
    pub(super) fn scheduler(&self) -> &DeviceScheduler {
        let streams: &dyn Any = &*self.streams;
        streams
            .downcast_ref()
            .expect("every context is made by `Context::new`")
    }

    /// Calls `listener`, on the events thread, for each command that fails after its call has returned.
    pub fn on_failure(&self, listener: impl Fn(&Error) + Send + Sync + 'static) {
        self.scheduler().set_listener(Arc::new(listener));
    }

    /// Gives `printer` the text of each launch that prints, before the launch completes, on a worker and outside the
    /// context's lock. Standard output then gets none.
    pub fn on_print(&self, printer: impl Fn(Vec<u8>) + Send + Sync + 'static) {
        let printer: Printer = Arc::new(printer);
        for device in 0..self.devices().len() {
            self.scheduler()
                .with(device, |executor| executor.set_printer(printer.clone()));
        }
    }
}

impl Streams for DeviceScheduler {
    fn upload(&self, device: DeviceIndex, transfer: Transfer) -> Result<()> {
        steps::upload(self, device, transfer)
    }

    fn pin(&self, device: DeviceIndex, buffer: &Arc<Buffer>) {
        self.with(device, |executor| executor.pin(buffer));
    }

    fn drain(&self, device: DeviceIndex) -> Result<()> {
        let serial = self.with(device, |executor| executor.recorded().serial);
        Ok(self.wait(device, Position::after_batch(serial))?)
    }

    fn after_batches(&self, serials: &[Serial], call: Call) {
        Scheduler::after_batches(self, serials, call);
    }

    fn release_queue(&self, queue: QueueId) {
        Scheduler::release_queue(self, queue);
    }

    fn close(&self) {
        Scheduler::close(self);
    }
}
