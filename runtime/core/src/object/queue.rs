//! Command queues. One is a name and some properties: the scheduler keeps its commands in order.

use super::context::{Context, DeviceIndex, QueueId};
use super::device::Device;
use crate::error::Result;
use opencl_sys as cl;
use std::any::Any;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use tuff_abi::Extension;

#[derive(Clone, Copy, Debug, Default)]
pub struct QueueProperties {
    pub out_of_order: bool,
    pub profiling: bool,
    pub on_device: bool,
    /// The default queue on the device.
    pub default: bool,
}

impl QueueProperties {
    /// Those of a queue on the host.
    pub const SUPPORTED: u64 =
        cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | cl::CL_QUEUE_PROFILING_ENABLE;

    pub fn from_bits(bits: cl::cl_command_queue_properties) -> Result<Self> {
        let unknown =
            bits & !(Self::SUPPORTED | cl::CL_QUEUE_ON_DEVICE | cl::CL_QUEUE_ON_DEVICE_DEFAULT);
        ensure!(
            unknown == 0,
            CL_INVALID_VALUE,
            "properties has unknown bits {unknown:#x}"
        );
        let properties = Self::unchecked(bits);
        ensure!(
            properties.on_device || !properties.default,
            CL_INVALID_VALUE,
            "CL_QUEUE_ON_DEVICE_DEFAULT needs CL_QUEUE_ON_DEVICE"
        );
        ensure!(
            properties.out_of_order || !properties.on_device,
            CL_INVALID_VALUE,
            "a queue on the device must be out of order"
        );
        Ok(properties)
    }

    /// For the calls that know only queues on the host.
    pub fn from_host_bits(bits: cl::cl_command_queue_properties) -> Result<Self> {
        ensure!(
            bits & !Self::SUPPORTED == 0,
            CL_INVALID_VALUE,
            "properties has bits {bits:#x}, which a queue on the host cannot have"
        );
        Ok(Self::unchecked(bits))
    }

    /// For a hint of priority or throttle, which have the same three levels. All queues run alike, whatever they ask.
    pub fn check_hint(self, level: u64) -> Result<()> {
        let levels = [
            cl::CL_QUEUE_PRIORITY_HIGH_KHR,
            cl::CL_QUEUE_PRIORITY_MED_KHR,
            cl::CL_QUEUE_PRIORITY_LOW_KHR,
        ];
        ensure!(
            levels.map(u64::from).contains(&level),
            CL_INVALID_VALUE,
            "{level:#x} is not a level of priority or throttle"
        );
        ensure!(
            !self.on_device,
            CL_INVALID_QUEUE_PROPERTIES,
            "a queue on the device takes no hints"
        );
        Ok(())
    }

    fn unchecked(bits: cl::cl_command_queue_properties) -> Self {
        QueueProperties {
            out_of_order: bits & cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0,
            profiling: bits & cl::CL_QUEUE_PROFILING_ENABLE != 0,
            on_device: bits & cl::CL_QUEUE_ON_DEVICE != 0,
            default: bits & cl::CL_QUEUE_ON_DEVICE_DEFAULT != 0,
        }
    }

    pub fn bits(self) -> cl::cl_command_queue_properties {
        let bit = |is_set, bit| if is_set { bit } else { 0 };
        bit(
            self.out_of_order,
            cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
        ) | bit(self.profiling, cl::CL_QUEUE_PROFILING_ENABLE)
            | bit(self.on_device, cl::CL_QUEUE_ON_DEVICE)
            | bit(self.default, cl::CL_QUEUE_ON_DEVICE_DEFAULT)
    }

    /// The `CL_QUEUE_SIZE` of a queue that asks for `wanted`. Only one on the device has any.
    pub fn size(self, wanted: Option<u64>) -> Result<Option<u32>> {
        let Some(wanted) = wanted else {
            return Ok(self.on_device.then_some(Device::DEFAULT_QUEUE_BYTES));
        };
        ensure!(
            self.on_device,
            CL_INVALID_VALUE,
            "CL_QUEUE_SIZE needs CL_QUEUE_ON_DEVICE"
        );
        let most = Device::MAX_QUEUE_BYTES;
        ensure!(
            wanted <= most.into(),
            CL_INVALID_VALUE,
            "CL_QUEUE_SIZE is more than {most}"
        );
        Ok(Some(wanted as u32))
    }
}

pub struct Queue {
    pub(crate) context: Arc<Context>,
    pub(crate) device_index: DeviceIndex,
    pub(crate) id: QueueId,
    /// As bits.
    properties: AtomicU64,
}

impl Queue {
    pub fn new(
        context: &Arc<Context>,
        device: &Device,
        properties: QueueProperties,
    ) -> Result<Arc<Self>> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        ensure!(
            !properties.on_device || device.target().supports(Extension::DeviceEnqueue),
            CL_INVALID_QUEUE_PROPERTIES,
            "the device has no on-device queues"
        );
        Ok(Arc::new(Queue {
            context: context.clone(),
            device_index: context.index_of(device)?,
            id: NEXT_ID.fetch_add(1, Relaxed),
            properties: properties.bits().into(),
        }))
    }

    pub fn device(&self) -> &'static Device {
        self.context.devices()[self.device_index]
    }

    pub fn properties(&self) -> QueueProperties {
        QueueProperties::unchecked(self.properties.load(Relaxed))
    }

    pub(crate) fn store_properties(&self, properties: QueueProperties) {
        self.properties.store(properties.bits(), Relaxed);
    }

    /// Fails for a queue on the device.
    pub(crate) fn host_properties(&self) -> Result<QueueProperties> {
        let properties = self.properties();
        ensure!(
            !properties.on_device,
            CL_INVALID_COMMAND_QUEUE,
            "only kernels can use a queue on the device"
        );
        Ok(properties)
    }

    /// Makes this the default queue on `device`, for as long as `owner` lives.
    pub fn make_default(
        &self,
        context: &Arc<Context>,
        device: &Device,
        owner: Weak<dyn Any + Send + Sync>,
    ) -> Result<()> {
        let fits = Arc::ptr_eq(&self.context, context)
            && self.device() == device
            && self.properties().on_device;
        ensure!(
            fits,
            CL_INVALID_COMMAND_QUEUE,
            "command_queue is not an on-device queue of the context and device"
        );
        context.set_default_queue(self.device_index, owner);
        Ok(())
    }

    pub fn check_svm(&self) -> Result<()> {
        ensure!(
            self.device().svm_capabilities() != 0,
            CL_INVALID_OPERATION,
            "the device has no shared virtual memory"
        );
        Ok(())
    }

    pub fn check_unified_memory(&self) -> Result<()> {
        ensure!(
            self.device().has_unified_memory_calls(),
            CL_INVALID_OPERATION,
            "the device has no unified shared memory"
        );
        Ok(())
    }

    pub(crate) fn check_context(
        &self,
        context: &Arc<Context>,
        what: impl std::fmt::Display,
    ) -> Result<()> {
        ensure!(
            Arc::ptr_eq(context, &self.context),
            CL_INVALID_CONTEXT,
            "{what} is not of the queue's context"
        );
        Ok(())
    }
}

impl Context {
    /// Fails unless `device` is one of the context's, and can have a default queue.
    pub fn check_device_queues(&self, device: &Device) -> Result<()> {
        self.index_of(device)?;
        ensure!(
            device.target().supports(Extension::DeviceEnqueue),
            CL_INVALID_OPERATION,
            "the device has no on-device queues"
        );
        Ok(())
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.context.streams.release_queue(self.id);
    }
}
