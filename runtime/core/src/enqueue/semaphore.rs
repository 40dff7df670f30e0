//! Signalling semaphores and waiting for them.

use super::event::Event;
use super::queue::Order;
use crate::command::work::{Command, Work};
use crate::error::Result;
use crate::object::queue::Queue;
use crate::object::semaphore::{Semaphore, SemaphoreWait};
use opencl_sys as cl;
use std::sync::Arc;
use tuff_vk_backend::os::OwnedFd;

impl Semaphore {
    /// As far as this context's own commands tell.
    pub fn is_signalled(&self) -> bool {
        let has_passed = |position| self.context.scheduler().poll(self.device_index, position);
        self.untaken_signal().is_some_and(has_passed)
    }

    /// A sync file takes the signal away, as a wait does.
    pub fn export(&self) -> Result<Option<OwnedFd>> {
        self.context
            .scheduler()
            .settle(|| !self.has_promised_signals());
        self.export_now()
    }
}

impl Queue {
    pub fn signal_semaphores(
        &self,
        semaphores: Vec<Arc<Semaphore>>,
        order: Order,
    ) -> Result<Option<Event>> {
        self.check_semaphores(&semaphores, order)?;
        let is_shared = semaphores
            .iter()
            .any(|semaphore| semaphore.shared().is_some());
        self.enqueue_semaphores(Work::Signal(semaphores), order, is_shared)
    }

    pub fn wait_semaphores(
        &self,
        semaphores: Vec<Arc<Semaphore>>,
        order: Order,
    ) -> Result<Option<Event>> {
        self.check_semaphores(&semaphores, order)?;
        let is_opaque = semaphores.iter().any(|semaphore| semaphore.is_opaque());
        let waits = semaphores.into_iter().map(SemaphoreWait::new).collect();
        self.enqueue_semaphores(Work::Wait(waits), order, is_opaque)
    }

    fn check_semaphores(&self, semaphores: &[Arc<Semaphore>], order: Order) -> Result<()> {
        ensure!(
            !semaphores.is_empty(),
            CL_INVALID_VALUE,
            "num_sema_objects is 0"
        );
        for semaphore in semaphores {
            self.check_context(&semaphore.context, "one of sema_objects")?;
            ensure!(
                semaphore.device_index == self.device_index,
                CL_INVALID_COMMAND_QUEUE,
                "one of sema_objects is for another device"
            );
        }
        ensure!(
            order.after.iter().all(|event| event.state.status() >= 0),
            CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
            "an event of the wait list failed"
        );
        Ok(())
    }

    /// If `others_act_on_it`, returns only once the driver has the command, unless that takes a user
    /// event or a semaphore, which may be this very thread's to set.
    fn enqueue_semaphores(
        &self,
        work: Work,
        order: Order,
        others_act_on_it: bool,
    ) -> Result<Option<Event>> {
        if !others_act_on_it {
            return self.enqueue(Command(work), order);
        }
        let event = self
            .enqueue(
                Command(work),
                Order {
                    event: true,
                    ..order
                },
            )?
            .expect("one was asked for");
        self.context
            .scheduler()
            .settle(|| event.state.status() <= cl::CL_SUBMITTED);
        Ok(order.event.then_some(event))
    }
}
