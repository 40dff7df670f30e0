//! Command buffers. Their commands run in the order of recording, which meets every sync point. Each run of launches
//! becomes one Vulkan command buffer the first time that it is enqueued.

use crate::kernel::Launch;
use crate::schedule::{self, Command, Lane, Work};
use crate::{Kernel, Mem, Queue, Range, Result, cl};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};
use tuff_vk_backend::{Recorder, Recording, Weight};

#[derive(Default)]
pub struct CommandBuffer(Mutex<State>);

#[derive(Default)]
struct State {
    entries: Vec<Entry>,
    finalized: bool,
    /// Made anew after an update. Instances in flight keep the one that they were enqueued with.
    script: Option<Arc<Script>>,
}

struct Entry {
    /// `None` for a launch whose arguments are not all set.
    work: Option<Work>,
    /// What a launch that can be updated was made from, and the objects that its arguments name.
    source: Option<(Dispatch, Vec<Arc<Mem>>)>,
}

/// A launch before its arguments are frozen.
#[derive(Clone)]
pub struct Dispatch {
    pub kernel: Kernel,
    pub range: Range,
}

impl Entry {
    fn of(queue: &Queue, dispatch: Dispatch) -> Result<Self> {
        let Dispatch { kernel, range } = &dispatch;
        let work = match kernel.has_all_args() {
            true => Some(queue.launch(kernel, *range)?.0),
            false => queue.check_range(kernel, *range).map(|_| None)?,
        };
        let held = kernel.mems();
        Ok(Entry {
            work,
            source: Some((dispatch, held)),
        })
    }
}

/// `queue` is always the one that it was made for.
impl CommandBuffer {
    pub fn new(queue: &Queue) -> Result<Self> {
        let host = !queue.properties().on_device;
        ensure!(
            host,
            CL_INCOMPATIBLE_COMMAND_QUEUE_KHR,
            "a queue on the device takes no command buffers"
        );
        Ok(Self::default())
    }

    /// The number of commands.
    pub fn count(&self) -> usize {
        self.0.lock().entries.len()
    }

    pub fn is_finalized(&self) -> bool {
        self.0.lock().finalized
    }

    /// Whether every launch has all its arguments.
    pub fn is_complete(&self) -> bool {
        self.0
            .lock()
            .entries
            .iter()
            .all(|entry| entry.work.is_some())
    }

    fn push(&self, entry: Entry) -> Result<usize> {
        let mut state = self.0.lock();
        ensure!(
            !state.finalized,
            CL_INVALID_OPERATION,
            "command_buffer has been finalized"
        );
        state.entries.push(entry);
        Ok(state.entries.len() - 1)
    }

    /// Gives the command's number.
    pub fn record(&self, command: Command) -> Result<usize> {
        self.push(Entry {
            work: Some(command.0),
            source: None,
        })
    }

    /// Records a launch that can be updated, and whose arguments need not all be set yet.
    pub fn record_dispatch(&self, queue: &Queue, dispatch: Dispatch) -> Result<usize> {
        self.push(Entry::of(queue, dispatch)?)
    }

    pub fn dispatch(&self, index: usize) -> Option<Dispatch> {
        Some(self.0.lock().entries.get(index)?.source.as_ref()?.0.clone())
    }

    pub fn finalize(&self) -> Result<()> {
        let again = std::mem::replace(&mut self.0.lock().finalized, true);
        ensure!(
            !again,
            CL_INVALID_OPERATION,
            "command_buffer has been finalized"
        );
        Ok(())
    }

    /// Replaces all of these launches, or none.
    pub fn update(
        &self,
        queue: &Queue,
        dispatches: impl IntoIterator<Item = (usize, Dispatch)>,
    ) -> Result<()> {
        let made = dispatches
            .into_iter()
            .map(|(index, dispatch)| Ok((index, Entry::of(queue, dispatch)?)));
        // What is replaced may have destructors, which run after the lock.
        let (mut entries, _stale) = (
            made.collect::<Result<Vec<_>>>()?,
            self.0.lock().script.clone(),
        );
        let mut state = self.0.lock();
        entries
            .iter_mut()
            .for_each(|(index, entry)| std::mem::swap(&mut state.entries[*index], entry));
        state.script = None;
        Ok(())
    }

    /// One run of it on `other`, which may be `queue`.
    pub fn command(&self, queue: &Queue, other: &Queue) -> Result<Command> {
        queue.check_context(&other.context, "the queue to run on")?;
        ensure!(
            queue.lane == other.lane,
            CL_INVALID_DEVICE,
            "the queue to run on is of another device"
        );
        Self::new(other)?;
        let mut state = self.0.lock();
        ensure!(
            state.finalized,
            CL_INVALID_OPERATION,
            "command_buffer has not been finalized"
        );
        if state.script.is_none() {
            let works: Option<Vec<_>> = state
                .entries
                .iter()
                .map(|entry| entry.work.clone())
                .collect();
            state.script = works.map(|works| Arc::new(Script::of(works)));
        }
        let script = state.script.clone().ok_or_else(|| {
            error!(
                CL_INVALID_OPERATION,
                "a launch of command_buffer lacks an argument"
            )
        })?;
        Ok(Command(Work::Replay(script)))
    }

    pub fn state(&self) -> cl::cl_uint {
        const FINALIZED: cl::cl_uint = 2;
        match self.is_finalized() {
            false => cl::CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            true if self.is_complete() => cl::CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
            true => FINALIZED,
        }
    }
}

pub(crate) struct Script(Vec<Step>);

enum Step {
    /// Issued afresh each time.
    Alone(Box<Work>),
    Run(Run),
}

#[derive(Default)]
struct Run {
    launches: Vec<Launch>,
    /// One for each storage, with whether any launch writes it.
    mems: FxHashMap<usize, (Arc<Mem>, bool)>,
    recording: OnceLock<Arc<Recording>>,
}

impl Script {
    fn of(works: Vec<Work>) -> Self {
        let mut steps = Vec::new();
        for work in works {
            match (work, steps.last_mut()) {
                (Work::Marker | Work::Barrier | Work::Nothing, _) => {}
                (Work::Launch(launch), Some(Step::Run(run))) if launch.is_self_contained() => {
                    run.add(launch)
                }
                (Work::Launch(launch), _) if launch.is_self_contained() => {
                    let mut run = Run::default();
                    run.add(launch);
                    steps.push(Step::Run(run));
                }
                (work, _) => steps.push(Step::Alone(Box::new(work))),
            }
        }
        Script(steps)
    }

    pub fn record(&self, lanes: &mut [Lane], index: usize) -> Result<Weight> {
        for step in &self.0 {
            match step {
                Step::Alone(work) => drop(schedule::record(lanes, index, &mut work.clone())?),
                Step::Run(run) => run.record(lanes, index)?,
            }
        }
        Ok(Weight::Heavy)
    }
}

impl Run {
    fn add(&mut self, launch: Launch) {
        for (mem, write) in launch.mems() {
            self.mems
                .entry(Arc::as_ptr(&mem.storage) as usize)
                .or_insert_with(|| (mem.clone(), false))
                .1 |= write;
        }
        self.launches.push(launch);
    }

    fn record(&self, lanes: &mut [Lane], index: usize) -> Result<()> {
        let recording = match self.recording.get() {
            Some(recording) => recording,
            None => {
                let mut recorder = Recorder::new(&lanes[index].pool)?;
                self.launches.iter().try_for_each(|launch| {
                    launch
                        .clone()
                        .record_into(lanes, index, Some(&mut recorder))
                })?;
                let recording = recorder.finish()?;
                self.recording.get_or_init(|| recording)
            }
        };
        self.mems
            .values()
            .try_for_each(|(mem, write)| mem.storage.acquire(lanes, index, *write).map(drop))?;
        lanes[index].stream.replay(recording)?;
        self.mems
            .values()
            .for_each(|(mem, _)| mem.storage.note_use(&lanes[index], index));
        Ok(())
    }
}
