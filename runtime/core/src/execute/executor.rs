//! The executor as the scheduler sees it.

use super::device::DeviceExecutor;
use super::obstacle::{Halt, Obstacle, SlowWork};
use super::printing::Printout;
use super::steps::Steps;
use crate::command::work::Work;
use crate::error::Result;
use crate::object::context::DeviceIndex;
use crate::object::event::Position;
use crate::schedule::executor::{Delay, Executor, Lock, Progress};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use tuff_vk_backend::{self as vk, Buffer, Serial, Ticket, Weight};

impl Executor for DeviceExecutor {
    type Chore = Printout;

    fn issue(&mut self, work: &Work, progress: &mut Progress) -> Result<Option<Delay>> {
        match self.attempt(work, progress) {
            Ok(()) => Ok(None),
            Err(Halt::Failed(error)) => Err(error),
            Err(Halt::Blocked(obstacle)) => Ok(Some(obstacle.delay())),
            Err(Halt::Slow(slow)) => Ok(Some(slow.delay())),
        }
    }

    fn issue_slowly(
        lock: &impl Lock<Self>,
        device: DeviceIndex,
        work: &Work,
        progress: &mut Progress,
        is_in_a_hurry: bool,
    ) -> Result<Option<Delay>> {
        let mut steps = Steps {
            lock,
            device,
            progress,
        };
        loop {
            match lock.with(device, |executor| executor.attempt(work, steps.progress)) {
                Ok(()) => return Ok(None),
                Err(Halt::Failed(error)) => return Err(error),
                Err(Halt::Blocked(obstacle @ Obstacle::Slices(_))) if is_in_a_hurry => {
                    return Ok(Some(obstacle.delay()));
                }
                Err(Halt::Blocked(obstacle)) => steps.remove(obstacle)?,
                Err(Halt::Slow(slow)) => {
                    match slow {
                        SlowWork::Transfer { transfer, .. } => steps.transfer(transfer)?,
                        SlowWork::HostCopy { source, target } => {
                            steps.copy_on_host(source, target)?
                        }
                        SlowWork::Relay(legs) => steps.relay(legs)?,
                        SlowWork::GlFetch(shared) => {
                            steps.wait_for_turn()?;
                            shared.fetch()?
                        }
                        SlowWork::GlStore(shared) => {
                            steps.wait_for_turn()?;
                            shared.store()?
                        }
                        SlowWork::Parent(launch) => steps.run_with_children(launch, false)?,
                    }
                    steps.progress.steps_done += 1;
                }
            }
        }
    }

    fn pace(&mut self, weight: Weight) {
        // A failure to submit reaches the command through its event, or its waiter.
        let _ = self.stream.pace(weight);
    }

    fn flush(&mut self) -> vk::Result<()> {
        self.stream.flush()
    }

    fn poll(&mut self) {
        self.stream.poll();
    }

    fn ticket(&mut self, serial: Serial) -> Option<Ticket> {
        self.stream.ticket(serial)
    }

    fn keep(&mut self, buffer: &Arc<Buffer>) -> Serial {
        self.stream.keep(buffer)
    }

    fn recorded(&self) -> Position {
        Position {
            serial: self.stream.recorded(),
            prints: self.printing.launched(),
        }
    }

    fn reached(&self) -> Position {
        Position {
            serial: self.stream.completed(),
            prints: self.printing.printed(),
        }
    }

    fn failure(&self) -> Option<&vk::Error> {
        self.stream.failure()
    }

    fn take_chore(&mut self) -> Option<Printout> {
        self.printing.take_printout(self.stream.completed())
    }

    fn do_chore(lock: &impl Lock<Self>, device: DeviceIndex, printout: Printout) {
        // The panic hook has reported it, and the launches must end all the same.
        let _ = catch_unwind(AssertUnwindSafe(|| printout.write()));
        lock.announce(device, |executor| {
            executor.printing.finish_printout(printout)
        });
    }
}
