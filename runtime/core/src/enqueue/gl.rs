//! Acquiring and releasing OpenGL's and EGL's objects, in step with the calling thread's OpenGL context.

use super::event::Event;
use super::queue::Order;
use crate::error::Result;
use crate::object::memory::gl::GlMem;
use crate::object::queue::Queue;
use std::sync::Arc;

impl Queue {
    /// The command follows all that the calling thread has given OpenGL.
    pub fn acquire_gl(&self, objects: &[Arc<GlMem>], order: Order) -> Result<Option<Event>> {
        let command = self.gl_command(objects, true)?;
        if let Some(first) = objects.first() {
            first.object().context().finish_caller();
        }
        self.enqueue(command, order)
    }

    /// The calling thread's later OpenGL commands must follow the command. So if the thread has a context, this returns
    /// only when the command has ended, unless that takes a user event or a semaphore, which may be the thread's
    /// to set.
    pub fn release_gl(&self, objects: &[Arc<GlMem>], order: Order) -> Result<Option<Event>> {
        let command = self.gl_command(objects, false)?;
        if !objects
            .first()
            .is_some_and(|first| first.object().context().caller_has_context())
        {
            return self.enqueue(command, order);
        }
        let event = self
            .enqueue(
                command,
                Order {
                    event: true,
                    ..order
                },
            )?
            .expect("one was asked for");
        let scheduler = self.context.scheduler();
        scheduler.settle(|| event.state.has_ended() || event.state.in_flight().is_some());
        if event.state.in_flight().is_some() {
            scheduler.wait_for_event(&event.state);
        }
        Ok(order.event.then_some(event))
    }
}
