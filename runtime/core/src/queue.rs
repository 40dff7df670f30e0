//! Command queues.

use crate::schedule::{Command, Job, Rank, Signal, Work};

use crate::{Context, Device, Event, Result, cl};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy, Debug, Default)]
pub struct QueueProperties {
    pub out_of_order: bool,
    pub profiling: bool,
    pub on_device: bool,
    /// The default queue on the device.
    pub default: bool,
}

impl QueueProperties {
    pub const SUPPORTED: u64 =
        cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | cl::CL_QUEUE_PROFILING_ENABLE;

    pub fn from_bits(bits: cl::cl_command_queue_properties) -> Result<Self> {
        let known = Self::SUPPORTED | cl::CL_QUEUE_ON_DEVICE | cl::CL_QUEUE_ON_DEVICE_DEFAULT;
        ensure!(
            bits & !known == 0,
            CL_INVALID_VALUE,
            "properties has unknown bits {:#x}",
            bits & !known
        );
        let has = |bit| bits & bit != 0;
        let out_of_order = has(cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        let on_device = has(cl::CL_QUEUE_ON_DEVICE);
        ensure!(
            on_device || !has(cl::CL_QUEUE_ON_DEVICE_DEFAULT),
            CL_INVALID_VALUE,
            "CL_QUEUE_ON_DEVICE_DEFAULT needs CL_QUEUE_ON_DEVICE"
        );
        ensure!(
            out_of_order || !on_device,
            CL_INVALID_VALUE,
            "a queue on the device must be out of order"
        );
        Ok(QueueProperties {
            out_of_order,
            profiling: has(cl::CL_QUEUE_PROFILING_ENABLE),
            on_device,
            default: has(cl::CL_QUEUE_ON_DEVICE_DEFAULT),
        })
    }

    pub fn bits(self) -> cl::cl_command_queue_properties {
        (u64::from(self.out_of_order) * cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
            | (u64::from(self.profiling) * cl::CL_QUEUE_PROFILING_ENABLE)
            | (u64::from(self.on_device) * cl::CL_QUEUE_ON_DEVICE)
            | (u64::from(self.default) * cl::CL_QUEUE_ON_DEVICE_DEFAULT)
    }
}

/// When a command runs, and who is told.
#[derive(Clone, Copy, Default)]
pub struct Order<'a> {
    /// The events that must complete first.
    pub after: &'a [&'a Event],
    /// Return only when the command has ended.
    pub blocking: bool,
    /// Return an event for the command.
    pub event: bool,
}

pub struct Queue {
    pub(crate) context: Arc<Context>,
    pub(crate) lane: usize,
    id: u64,
    properties: AtomicU64,
}

impl Queue {
    pub fn new(
        context: &Arc<Context>,
        device: &Device,
        properties: QueueProperties,
    ) -> Result<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        ensure!(
            !properties.on_device || device.target().supports(tuff_abi::Extension::DeviceEnqueue),
            CL_INVALID_QUEUE_PROPERTIES,
            "the device has no on-device queues"
        );
        Ok(Queue {
            context: context.clone(),
            lane: context.lane(device)?,
            id: NEXT_ID.fetch_add(1, Relaxed),
            properties: properties.bits().into(),
        })
    }

    pub fn device(&self) -> &'static Device {
        self.context.devices()[self.lane]
    }

    pub fn properties(&self) -> QueueProperties {
        QueueProperties::from_bits(self.properties.load(Relaxed)).unwrap_or_default()
    }

    /// Applies to later commands, which follow all earlier ones.
    pub fn set_properties(&self, properties: QueueProperties) -> Result<()> {
        self.enqueue(Command::barrier(), Order::default())?;
        self.properties.store(properties.bits(), Relaxed);
        Ok(())
    }

    /// `command` must have been made by this queue, or by [`Command`] itself.
    pub fn enqueue(&self, command: Command, order: Order) -> Result<Option<Event>> {
        for (index, event) in order.after.iter().enumerate() {
            self.check_context(
                &event.context,
                format_args!("event {index} of the wait list"),
            )?;
        }
        let QueueProperties {
            out_of_order,
            profiling,
            ..
        } = self.host_properties()?;
        let work = command.0;
        let synchronizes = matches!(work, Work::Marker | Work::Barrier);
        let rank = Rank {
            follows_all: !out_of_order || (synchronizes && order.after.is_empty()),
            precedes_all: !out_of_order || matches!(work, Work::Barrier),
        };
        let traced = crate::trace::is_on();
        let signal =
            (order.event || traced).then(|| Signal::command(self.lane, profiling || traced));
        let after = order
            .after
            .iter()
            .map(|event| event.signal.clone())
            .collect();
        let job = Job {
            queue: self.id,
            lane: self.lane,
            work,
            after,
            signal: signal.clone(),
            postponed: false,
        };
        self.context.scheduler.submit(rank, job, order.blocking)?;
        let event = |signal| Event {
            context: self.context.clone(),
            signal,
            queue: Some(self.id),
            profiled: profiling,
        };
        Ok(signal.filter(|_| order.event).map(event))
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

    pub fn flush(&self) -> Result<()> {
        self.host_properties()?;
        self.context.scheduler.flush(self.lane)
    }

    pub fn finish(&self) -> Result<()> {
        self.enqueue(
            Command::marker(),
            Order {
                blocking: true,
                ..Order::default()
            },
        )
        .map(drop)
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

impl Drop for Queue {
    fn drop(&mut self) {
        self.context.scheduler.release_queue(self.id);
    }
}
