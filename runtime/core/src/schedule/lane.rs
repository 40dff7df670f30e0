//! One device's part of a context: its stream, and what remains to be done as its batches end.

use super::backlog::{JobId, Wake};
use super::signal::{Due, Signal};
use super::{HostTransfer, Work};

use crate::trace::{self, Label};
use crate::{Error, Result, cl, now, printf};
use std::collections::VecDeque;
use std::sync::Arc;
use tuff_vk_backend::{Buffer, Placement, Pool, Serial, Stream, Timestamp, Weight};

/// A transfer of more than this keeps its thread busy or waiting, so it starts only on an idle lane.
const BULK_BYTES: u64 = 8 << 20;

pub(crate) enum Epilogue {
    Complete(Arc<Signal>, Option<[Timestamp; 2]>, Option<Box<Label>>),
    Wake(JobId),
    /// Memory that another lane owns and a readback of this one writes.
    Release(#[expect(dead_code, reason = "held to be dropped")] Arc<Buffer>),
}

/// The device memory that launches take turns at.
#[derive(Clone, Copy)]
pub(crate) enum Scratch {
    /// A copy of the argument block.
    Block,

    Private,
    Gathered,
    /// What a null argument is bound to.
    Null,
    /// What kernels that enqueue others write. It is in host memory.
    Requests,
}

pub(crate) struct Lane {
    pub stream: Stream,
    pub pool: Arc<Pool>,
    /// The context's thread sees this batch to its end, even if nobody waits for it.
    pub watched: Serial,
    scratch: [Option<Arc<Buffer>>; 5],
    pub prints: printf::Buffers,
    epilogues: VecDeque<(Serial, Epilogue)>,
    /// When the last profiled command ended.
    last_end: u64,
    track: u32,
}

impl Lane {
    pub fn new(pool: &Arc<Pool>) -> Self {
        let (stream, pool, epilogues) = (Stream::new(pool), pool.clone(), VecDeque::new());
        let track = trace::device_track(&pool.device.caps.name);
        Lane {
            track,
            stream,
            pool,
            watched: 0,
            scratch: Default::default(),
            prints: Default::default(),
            epilogues,
            last_end: 0,
        }
    }

    /// That buffer, made anew if it has fewer than `bytes`.
    pub fn reserve(&mut self, purpose: Scratch, bytes: u64) -> Result<Arc<Buffer>> {
        Ok(match &mut self.scratch[purpose as usize] {
            Some(buffer) if buffer.size() >= bytes => buffer,
            slot => {
                let placement = if matches!(purpose, Scratch::Requests) {
                    Placement::Host
                } else {
                    Placement::Device
                };
                slot.insert(Buffer::clean(&self.pool, bytes, placement).map_err(Error::allocation)?)
            }
        }
        .clone())
    }

    pub fn has_passed(&self, serial: Serial) -> bool {
        serial <= self.stream.completed() || self.stream.failure().is_some()
    }

    /// Runs `epilogue` when all that has been recorded ends.
    pub fn afterwards(&mut self, epilogue: Epilogue) {
        self.epilogues.push_back((self.stream.recorded(), epilogue));
    }

    /// Runs the epilogues of retired batches, and says whether there were any.
    pub fn conclude(&mut self, due: &mut Due) -> bool {
        self.prints.print_finished(&self.stream);
        let count = self
            .epilogues
            .iter()
            .take_while(|(serial, _)| self.has_passed(*serial))
            .count();
        for (serial, epilogue) in self.epilogues.drain(..count) {
            let failure = self
                .stream
                .failure()
                .filter(|_| serial > self.stream.completed());
            match (epilogue, failure) {
                (Epilogue::Complete(signal, ..), Some(fault)) => {
                    signal.advance(Error::from(fault.clone()).code, due)
                }
                (Epilogue::Complete(signal, stamps, label), None) => {
                    if signal.profiled {
                        let times = settle_times(&signal, stamps, self.last_end);
                        label
                            .into_iter()
                            .for_each(|label| trace::work(&label, self.track, times));
                        self.last_end = times[1];
                    }
                    signal.advance(cl::CL_COMPLETE, due);
                }
                (Epilogue::Wake(job), _) => due.wakes.push(Wake { job, failed: false }),
                (Epilogue::Release(_), _) => {}
            }
        }
        count != 0
    }

    /// Whether issuing `work` may wait for the device or copy for long.
    pub fn is_bulk(&mut self, work: &Work) -> bool {
        match work {
            Work::Read(transfer) | Work::Write(transfer) => {
                transfer.extent.iter().product::<u64>() > BULK_BYTES
                    && transfer.owner.is_none()
                    && !self.stream.is_pinned(transfer.host)
            }
            Work::Launch(launch) => launch.enqueues(),
            Work::Move(..) => true,
            _ => false,
        }
    }
}

/// Fixes a command's start and end so that commands follow one another, and returns them.
/// The profile holds the host's start and end of issuing it.
fn settle_times(signal: &Signal, stamps: Option<[Timestamp; 2]>, last_end: u64) -> [u64; 2] {
    let mut profile = signal.profile.lock();
    let host = (profile.started, profile.ended);
    let (start, end) = match stamps.and_then(|[start, end]| start.get().zip(end.get())) {
        // The device started while the host was still feeding it.
        Some((start, end)) if start < host.1 && end > host.1 && host.1 - host.0 > end - host.1 => {
            (host.0, end)
        }
        Some(device) => device,
        None => host,
    };
    profile.started = start.max(profile.submitted).max(last_end);
    profile.ended = profile.started + end.saturating_sub(start).max(1);
    [profile.started, profile.ended]
}

/// Records `work` on lane `index`. Other lanes are needed only to fetch memory from them.
pub(crate) fn issue(
    lanes: &mut [Lane],
    index: usize,
    work: &mut Work,
    signal: Option<&Arc<Signal>>,
    due: &mut Due,
) -> Result<()> {
    let timed = signal.filter(|signal| signal.profiled);
    let start = timed.map(|_| now());
    if timed.is_some() {
        lanes[index].stream.start_timing();
    }
    let recorded = match work {
        Work::Signal(semaphores) => {
            crate::semaphore::signal_all(semaphores, &mut lanes[index], due).map(|()| Weight::Light)
        }
        _ => record(lanes, index, work),
    };
    let lane = &mut lanes[index];
    let stamps = lane.stream.stop_timing();
    let (weight, stamps) = match recorded.and_then(|weight| Ok((weight, stamps?))) {
        Ok(both) => both,
        Err(error) => {
            // What was recorded before the error may still use the caller's memory.
            let _ = lane.stream.wait(lane.stream.recorded());
            return Err(error);
        }
    };
    if let Some((signal, start)) = timed.zip(start) {
        let mut profile = signal.profile.lock();
        (profile.submitted, profile.started, profile.ended) = (start, start, now());
    }
    if let Some(signal) = signal {
        signal.issue(lane.stream.recorded(), due);
        let label = trace::is_on().then(|| work.label()).flatten().map(Box::new);
        lane.afterwards(Epilogue::Complete(signal.clone(), stamps, label));
    }
    // A failure to submit reaches the command through its epilogue, or its waiter.
    let _ = lane.stream.pace(weight);
    Ok(())
}

pub(crate) fn record(lanes: &mut [Lane], index: usize, work: &mut Work) -> Result<Weight> {
    let stream = &lanes[index].stream;
    match (stream.failure(), &work) {
        // Static destructors call `clFinish`, which needs no driver if nothing is left to wait for.
        (Some(tuff_vk_backend::Error::Exiting), Work::Marker)
            if stream.recorded() == stream.completed() => {}
        (Some(fault), _) => return Err(fault.clone().into()),
        (None, _) => {}
    }
    let extent = match work {
        Work::Marker | Work::Barrier | Work::Nothing => return Ok(Weight::Light),
        Work::Launch(launch) => return launch.record(lanes, index),
        Work::Replay(script) => return script.record(lanes, index),
        Work::Signal(_) => unreachable!("no other command holds a signal"),
        Work::Wait(turns) => {
            return turns
                .iter()
                .try_for_each(|turn| turn.wait(&mut lanes[index]))
                .map(|()| Weight::Light);
        }
        Work::HandOver { mems, take } => {
            return mems
                .iter()
                .try_for_each(|mem| mem.hand_over(lanes, index, *take))
                .map(|()| Weight::Light);
        }
        Work::Move(source, target) => {
            let stream = &mut lanes[index].stream;
            stream.wait(stream.recorded())?;
            source.copy_to(*target);
            return Ok(Weight::Light);
        }
        Work::Sequence(steps) => {
            return steps.iter_mut().try_fold(Weight::Light, |most, step| {
                Ok(most.max(record(lanes, index, step)?))
            });
        }
        Work::Migrate(mems) => {
            mems.iter()
                .try_for_each(|mem| mem.storage.acquire(lanes, index, false).map(drop))?;
            return Ok(Weight::Light);
        }
        Work::Read(HostTransfer {
            region,
            host,
            layout,
            extent,
            owner,
        }) => {
            // Memory that was never written has no contents to fetch.
            if region.mem.storage.is_defined() {
                let source = region.acquire(lanes, index, false)?;
                let lane = &mut lanes[index];
                lane.stream.read(source, *host, *layout, *extent)?;
                owner
                    .take()
                    .into_iter()
                    .for_each(|owner| lane.afterwards(Epilogue::Release(owner)));
                region.mem.storage.note_use(lane, index);
            }
            extent
        }
        Work::Write(HostTransfer {
            region,
            host,
            layout,
            extent,
            ..
        }) => {
            let target = region.acquire(lanes, index, true)?;
            lanes[index].stream.write(*host, *layout, target, *extent)?;
            region.mem.storage.note_use(&lanes[index], index);
            extent
        }
        Work::Copy {
            source,
            target,
            extent,
        } => {
            let (from, to) = (
                source.acquire(lanes, index, false)?,
                target.acquire(lanes, index, true)?,
            );
            lanes[index].stream.copy(from, to, *extent)?;
            [source, target]
                .iter()
                .for_each(|end| end.mem.storage.note_use(&lanes[index], index));
            extent
        }
        Work::Fill {
            target,
            extent,
            pattern,
        } => {
            let place = target.acquire(lanes, index, true)?;
            lanes[index].stream.fill(place, *extent, pattern)?;
            target.mem.storage.note_use(&lanes[index], index);
            extent
        }
    };
    Ok(Weight::of_transfer(extent.iter().product()))
}
