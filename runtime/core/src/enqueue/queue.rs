//! Enqueueing, flushing and finishing.

use super::event::Event;
use crate::command::work::{Command, Work};
use crate::error::Result;
use crate::object::event::EventState;
use crate::object::queue::{Queue, QueueProperties};
use crate::schedule::backlog::Rank;
use crate::schedule::executor::{Executor, Lock, Progress};
use crate::schedule::job::Job;
use crate::trace;
use opencl_sys as cl;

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

impl Queue {
    /// `command` must have been made by this queue, or by [`Command`] itself.
    pub fn enqueue(&self, Command(work): Command, order: Order) -> Result<Option<Event>> {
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
        let synchronizes = matches!(work, Work::Marker | Work::Barrier);
        let rank = Rank {
            follows_all: !out_of_order || (synchronizes && order.after.is_empty()),
            precedes_all: !out_of_order || matches!(work, Work::Barrier),
        };
        let traced = trace::is_on();
        let state = (order.event || traced)
            .then(|| EventState::command(self.device_index, profiling || traced));
        let mut job = Some(Job {
            queue: self.id,
            device: self.device_index,
            work,
            after: order
                .after
                .iter()
                .map(|event| event.state.clone())
                .collect(),
            event: state.clone(),
            progress: Progress::default(),
        });
        self.context
            .scheduler()
            .submit(rank, &mut job, order.blocking)?;
        let event = |state| Event {
            context: self.context.clone(),
            state,
            queue: Some(self.id),
            profiled: profiling,
        };
        Ok(state.filter(|_| order.event).map(event))
    }

    /// Applies to later commands, which follow all earlier ones.
    pub fn set_properties(&self, properties: QueueProperties) -> Result<()> {
        self.enqueue(Command::barrier(), Order::default())?;
        self.store_properties(properties);
        Ok(())
    }

    pub fn flush(&self) -> Result<()> {
        self.host_properties()?;
        Ok(self
            .context
            .scheduler()
            .with(self.device_index, Executor::flush)?)
    }

    /// Waits for this queue's commands, and for no other's.
    pub fn finish(&self) -> Result<()> {
        self.enqueue(
            Command::marker(),
            Order {
                blocking: true,
                ..Order::default()
            },
        )?;
        Ok(())
    }

    /// A command that calls `free` when its turn comes, and ends after that.
    pub fn free_shared(
        &self,
        free: Box<dyn FnOnce() + Send>,
        order: Order,
    ) -> Result<Option<Event>> {
        self.check_svm()?;
        let turn = self.enqueue(
            Command(Work::Nothing),
            Order {
                event: true,
                ..order
            },
        )?;
        let freed = Event::user(&self.context);
        let setter = freed.clone();
        let on_turn = move |status| {
            if status == cl::CL_COMPLETE {
                free();
            }
            // Nothing else sets it.
            let _ = setter.set_status(status);
        };
        turn.expect("one was asked for")
            .on_status(cl::CL_COMPLETE, Box::new(on_turn))?;
        self.enqueue(
            Command(Work::Nothing),
            Order {
                after: &[&freed],
                ..order
            },
        )
    }
}
