//! Recording each kind of command, under the lock.

use super::device::DeviceExecutor;
use super::launch::{Circumstances, Destination};
use super::obstacle::{Attempt, Halt, SlowWork};
use crate::command::work::{GlStep, HostTransfer, Run, Step, Work, volume};
use crate::object::event::Position;
use crate::object::memory::patches::{MAX_PATCH_BYTES, Patch};
use crate::object::program::timing::Stopwatch;
use crate::schedule::executor::{Progress, Timing};
use std::sync::Arc;
use tuff_vk_backend::{self as vk, Direction, Origin, Recorder, Recording, Transfer, Weight, now};

impl HostTransfer {
    /// Its object must be ready on the device, or claimed by the caller.
    pub(super) fn acquire(&self, device: usize) -> Transfer<'_> {
        Transfer {
            direction: self.direction,
            host: &self.host,
            layout: self.layout,
            place: self
                .region
                .acquire(device, self.direction != Direction::Read),
            extent: self.extent,
        }
    }
}

impl DeviceExecutor {
    /// Records the steps of `work` that are not done yet, until one halts.
    pub(super) fn attempt<'a>(&mut self, work: &'a Work, progress: &mut Progress) -> Attempt<'a> {
        match self.stream.failure() {
            None => {}
            // Static destructors call `clFinish`, which needs no driver if nothing is left to wait for.
            Some(vk::Error::Exiting) if matches!(work, Work::Marker) => return Ok(()),
            Some(fault) => return Err(fault.clone().into()),
        }
        if let Some(timing) = &mut progress.timing
            && timing.device.is_empty()
            && progress.steps_done == 0
        {
            timing.host_start = now();
        }
        if let Work::Launch(launch) = work
            && let Some(stopwatch) = &launch.stopwatch
            && progress.steps_done == 0
        {
            return self.record_with_stopwatch(work, stopwatch, progress);
        }
        self.timed(progress, |executor, progress| match work {
            Work::Replay(script) => {
                progress.weight = Weight::Heavy;
                for step in &script.steps[progress.steps_done..] {
                    match step {
                        Step::Alone(work) => executor.record(work, progress)?,
                        Step::Run(run) => executor.replay(run, progress)?,
                    }
                    progress.steps_done += 1;
                }
                Ok(())
            }
            _ if progress.steps_done != 0 => Ok(()),
            _ => executor.record(work, progress),
        })
    }

    /// The stopwatch shares the timestamps of a launch that is profiled too.
    #[cold]
    fn record_with_stopwatch<'a>(
        &mut self,
        work: &'a Work,
        stopwatch: &Stopwatch,
        progress: &mut Progress,
    ) -> Attempt<'a> {
        let is_profiled = progress.timing.is_some();
        let mut laps = stopwatch.0.lock();
        progress.timing.get_or_insert_with(|| Timing {
            device: laps.intervals.iter().cloned().collect(),
            ..Timing::default()
        });
        let outcome = self.timed(progress, |executor, progress| {
            executor.record(work, progress)
        });
        if let Some(timing) = &progress.timing {
            laps.intervals = timing.device.to_vec();
            laps.is_whole = outcome.is_ok();
        }
        progress.timing.take_if(|_| !is_profiled);
        outcome
    }

    fn record<'a>(&mut self, work: &'a Work, progress: &mut Progress) -> Attempt<'a> {
        let device = self.index;
        match work {
            Work::Marker => self.stream.expect_waiter(),
            Work::Barrier | Work::Nothing => {}
            Work::Launch(launch) if launch.plan.code.enqueues => {
                return Err(Halt::Slow(SlowWork::Parent(launch)));
            }
            Work::Launch(launch) => {
                self.record_launch(launch, Circumstances::default(), progress)?
            }
            Work::Transfer(transfer) => self.record_transfer(transfer, progress)?,
            Work::HostCopy { source, target } => {
                return Err(Halt::Slow(SlowWork::HostCopy { source, target }));
            }
            Work::Relay(legs) => return Err(Halt::Slow(SlowWork::Relay(legs))),
            Work::Copy(copies) => {
                self.check_room()?;
                for copy in copies {
                    let ends = [&*copy.source.mem, &*copy.target.mem];
                    for mem in ends {
                        self.check_resident(mem)?;
                    }
                    let source = copy.source.acquire(device, false);
                    let target = copy.target.acquire(device, true);
                    self.stream.copy(source, target, copy.extent)?;
                    self.note_recorded(progress, ends);
                    progress.add_transfer(copy.extent);
                }
            }
            Work::Fill {
                target,
                extent,
                pattern,
            } => {
                self.check_room()?;
                self.check_resident(&target.mem)?;
                self.stream
                    .fill(target.acquire(device, true), *extent, pattern)?;
                self.note_recorded(progress, [&*target.mem]);
                progress.add_transfer(*extent);
            }
            Work::Migrate(mems) => {
                for mem in mems {
                    self.check_resident(mem)?;
                    mem.storage.acquire(device, false);
                }
                self.note_recorded(progress, []);
            }
            Work::HandOver { mems, take } => {
                for mem in mems {
                    self.check_resident(mem)?;
                }
                for mem in mems {
                    // Other devices' replicas and mirrors are stale once its other users have had it.
                    let place = mem
                        .storage
                        .acquire(device, true)
                        .place(mem.layout, Origin::default());
                    self.stream.hand_over(place, *take)?;
                    self.note_recorded(progress, [&**mem]);
                }
            }
            Work::Gl(shared, GlStep::Fetch) => return Err(Halt::Slow(SlowWork::GlFetch(shared))),
            Work::Gl(shared, GlStep::MarkAlike) => shared.mark_alike(),
            Work::Gl(shared, _) if !shared.is_written() => {}
            Work::Gl(_, GlStep::IfWritten(work)) => self.record(work, progress)?,
            Work::Gl(shared, GlStep::Store) => return Err(Halt::Slow(SlowWork::GlStore(shared))),
            Work::Signal(semaphores) => {
                for shared in semaphores.iter().filter_map(|semaphore| semaphore.shared()) {
                    self.stream.signal(&shared)?;
                    self.note_recorded(progress, []);
                }
            }
            Work::Wait(waits) => {
                for shared in waits.iter().filter_map(|wait| wait.shared.as_ref()) {
                    self.stream.wait_for(shared)?;
                    self.note_recorded(progress, []);
                }
            }
            Work::Replay(_) => unreachable!("a command buffer holds no other"),
        }
        Ok(())
    }

    fn record_transfer<'a>(
        &mut self,
        transfer: &'a HostTransfer,
        progress: &mut Progress,
    ) -> Attempt<'a> {
        let mem = &transfer.region.mem;
        // Memory that was never written has no contents to fetch.
        if transfer.direction == Direction::Read && !mem.storage.is_defined() {
            return Ok(());
        }
        if self.use_patches(transfer) {
            return Ok(());
        }
        self.check_room()?;
        self.check_resident(mem)?;
        let acquired = transfer.acquire(self.index);
        let Some(serial) = acquired.try_record(&mut self.stream)? else {
            let is_behind_other_work = acquired.is_behind_other_work(&mut self.stream);
            return Err(Halt::Slow(SlowWork::Transfer {
                transfer,
                is_behind_other_work,
            }));
        };
        mem.storage.note_use(self.index, serial);
        progress.position.include(Position::after_batch(serial));
        progress.add_transfer(transfer.extent);
        Ok(())
    }

    /// Makes a small transfer on the host alone, if its buffer has no memory on the device yet. Says whether it has.
    fn use_patches(&mut self, transfer: &HostTransfer) -> bool {
        let HostTransfer {
            region,
            host,
            layout,
            ..
        } = transfer;
        let storage = &region.mem.storage;
        let [len @ ..=MAX_PATCH_BYTES, 1, 1] = transfer.extent else {
            return false;
        };
        let is_unallocated =
            storage.replica(self.index).is_none() && storage.is_deferred(self.stream.pool());
        if !(is_unallocated && region.mem.is_buffer()) {
            return false;
        }
        // A command in flight may use the host's memory.
        self.stream.poll();
        if self.stream.completed() < self.stream.recorded() {
            return false;
        }
        let offset = region.layout.offset;
        if transfer.direction == Direction::Read {
            host.write_at(layout.offset, &storage.patches().read(offset, len));
            return true;
        }
        let bytes = host.part(layout.offset, len).to_vec();
        storage.add_patch(Patch { offset, bytes })
    }

    fn replay<'a>(&mut self, run: &'a Run, progress: &mut Progress) -> Attempt<'a> {
        if progress.launches_done.is_none() && self.replay_whole(run, progress)? {
            return Ok(());
        }
        let first = progress.launches_done.unwrap_or(0);
        for (index, launch) in run.launches.iter().enumerate().skip(first) {
            progress.launches_done = Some(index);
            self.record_launch(launch, Circumstances::default(), progress)?;
            self.stream.pace(Weight::Light)?;
        }
        progress.launches_done = None;
        Ok(())
    }

    /// Says whether the run is known to be short enough for that.
    fn replay_whole<'a>(&mut self, run: &'a Run, progress: &mut Progress) -> Attempt<'a, bool> {
        self.check_room()?;
        for used in run.mems.values() {
            self.check_resident(&used.mem)?;
        }
        let recording = match run.recording.get() {
            Some(recording) => recording,
            None => {
                let recording = self.record_run(run)?;
                run.recording.get_or_init(|| recording)
            }
        };
        for used in run.mems.values() {
            used.mem.storage.acquire(self.index, used.write);
        }
        let is_replayed = self.stream.replay(recording)?;
        self.note_recorded(progress, run.mems.values().map(|used| &*used.mem));
        Ok(is_replayed)
    }

    fn record_run<'a>(&mut self, run: &'a Run) -> Attempt<'a, Arc<Recording>> {
        for launch in &run.launches {
            self.check_launch(launch, Circumstances::default())?;
        }
        let mut recorder = Recorder::new(&self.stream)?;
        for launch in &run.launches {
            self.record_checked(
                launch,
                Circumstances::default(),
                Destination::Recorder(&mut recorder),
            )?;
        }
        Ok(recorder.finish()?)
    }
}

impl Progress {
    pub(super) fn add_transfer(&mut self, extent: vk::Extent) {
        self.weight = self.weight.max(Weight::of_transfer(volume(extent)));
    }
}
