//! Command buffers, while they are recorded and once they are finalized.

use super::kernel::Checks;
use super::work::{Command, Script, Work};
use crate::error::Result;
use crate::object::memory::mem::Mem;
use crate::object::program::kernel::Kernel;
use crate::object::program::range::Range;
use crate::object::queue::Queue;
use opencl_sys as cl;
use parking_lot::Mutex;
use std::sync::Arc;

/// `CL_COMMAND_BUFFER_STATE_FINALIZED_KHR`, which the headers' crate lacks.
const STATE_FINALIZED: cl::cl_uint = 2;

#[derive(Clone, Copy, Debug, Default)]
pub struct CommandBufferProperties {
    pub mutable: bool,
    /// The application promises that no update adds work-groups to a launch.
    pub asserts_group_count: bool,
}

/// The properties of a recorded launch.
#[derive(Clone, Copy, Debug)]
pub struct DispatchProperties {
    /// The `CL_MUTABLE_DISPATCH_*` bits of what an update may change.
    pub updatable: u64,
    pub asserts_group_count: bool,
}

impl DispatchProperties {
    pub const ALL_FIELDS: u64 = cl::CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
        | cl::CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
        | cl::CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
        | cl::CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
        | cl::CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;
}

impl Default for DispatchProperties {
    fn default() -> Self {
        DispatchProperties {
            updatable: Self::ALL_FIELDS,
            asserts_group_count: false,
        }
    }
}

/// A launch before its arguments are frozen.
#[derive(Clone)]
pub struct Dispatch {
    /// A copy of its own.
    pub kernel: Kernel,
    pub range: Range,
    pub checks: Checks,
    pub properties: DispatchProperties,
}

pub(super) struct Entry {
    /// `None` for a launch whose arguments are not all set.
    work: Option<Work>,
    /// What a launch was made from.
    pub dispatch: Option<Dispatch>,
    /// The objects that its arguments name, which must last until an update sets the rest.
    _held: Vec<Arc<Mem>>,
}

impl Entry {
    pub fn of_dispatch(queue: &Queue, dispatch: Dispatch) -> Result<Self> {
        let kernel = &dispatch.kernel;
        let work = if kernel.has_all_args() {
            Some(
                queue
                    .make_launch(kernel, dispatch.range, dispatch.checks, true)?
                    .0,
            )
        } else {
            queue.check_range(kernel, dispatch.range)?;
            None
        };
        Ok(Entry {
            work,
            _held: kernel.mems(),
            dispatch: Some(dispatch),
        })
    }
}

#[derive(Default)]
pub(super) struct Contents {
    pub entries: Vec<Entry>,
    pub finalized: bool,
    /// Made anew after an update. Runs in flight keep the one that they were enqueued with.
    pub script: Option<Arc<Script>>,
}

impl Contents {
    fn check_recording(&self) -> Result<()> {
        ensure!(
            !self.finalized,
            CL_INVALID_OPERATION,
            "command_buffer has been finalized"
        );
        Ok(())
    }
}

pub struct CommandBuffer {
    pub(super) queue: Arc<Queue>,
    pub(super) properties: CommandBufferProperties,
    pub(super) contents: Mutex<Contents>,
}

fn check_queue(queue: &Queue) -> Result<()> {
    ensure!(
        !queue.properties().on_device,
        CL_INCOMPATIBLE_COMMAND_QUEUE_KHR,
        "a queue on the device takes no command buffers"
    );
    Ok(())
}

impl CommandBuffer {
    /// Its commands must be made by `queue`.
    pub fn new(queue: &Arc<Queue>, properties: CommandBufferProperties) -> Result<Self> {
        check_queue(queue)?;
        Ok(CommandBuffer {
            queue: queue.clone(),
            properties,
            contents: Mutex::default(),
        })
    }

    pub fn state(&self) -> cl::cl_uint {
        let contents = self.contents.lock();
        if !contents.finalized {
            cl::CL_COMMAND_BUFFER_STATE_RECORDING_KHR
        } else if contents.entries.iter().all(|entry| entry.work.is_some()) {
            cl::CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR
        } else {
            STATE_FINALIZED
        }
    }

    /// Fails unless a command that waits for these sync points can be recorded. A command's sync point is its
    /// index and one.
    pub fn check_sync_points(&self, mut points: impl Iterator<Item = u32>) -> Result<()> {
        let contents = self.contents.lock();
        contents.check_recording()?;
        let known = 1..=contents.entries.len();
        ensure!(
            points.all(|point| known.contains(&(point as usize))),
            CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
            "sync_point_wait_list holds a sync point that command_buffer has not given"
        );
        Ok(())
    }

    fn push(&self, entry: Entry) -> Result<usize> {
        let mut contents = self.contents.lock();
        contents.check_recording()?;
        contents.entries.push(entry);
        Ok(contents.entries.len() - 1)
    }

    /// Gives the command's index.
    pub fn record(&self, command: Command) -> Result<usize> {
        self.push(Entry {
            work: Some(command.0),
            dispatch: None,
            _held: Vec::new(),
        })
    }

    /// Gives the launch's index.
    pub fn record_dispatch(&self, dispatch: Dispatch) -> Result<usize> {
        let asserts =
            dispatch.properties.asserts_group_count || self.properties.asserts_group_count;
        ensure!(
            dispatch.range.local.is_some() || !asserts,
            CL_INVALID_VALUE,
            "an assertion on the number of work-groups needs local_work_size"
        );
        let entry = Entry::of_dispatch(&self.queue, dispatch)?;
        if let (None, Some(dispatch)) = (&entry.work, &entry.dispatch) {
            // Arguments may wait for an update only if there can be one.
            let may_wait = self.properties.mutable
                && dispatch.properties.updatable & cl::CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
            let name = &dispatch.kernel.signature().name;
            ensure!(
                may_wait,
                CL_INVALID_KERNEL_ARGS,
                "an argument of {name} is not set, and no update can set it"
            );
        }
        self.push(entry)
    }

    /// The range of the launch that has this index.
    pub fn range(&self, index: usize) -> Option<Range> {
        let contents = self.contents.lock();
        Some(contents.entries.get(index)?.dispatch.as_ref()?.range)
    }

    pub fn finalize(&self) -> Result<()> {
        let mut contents = self.contents.lock();
        contents.check_recording()?;
        contents.finalized = true;
        Ok(())
    }

    /// One run of it on `queue`, which may be its own.
    pub fn command(&self, queue: &Queue) -> Result<Command> {
        self.queue
            .check_context(&queue.context, "the queue to run on")?;
        ensure!(
            self.queue.device_index == queue.device_index,
            CL_INVALID_DEVICE,
            "the queue to run on is of another device"
        );
        check_queue(queue)?;
        let mut contents = self.contents.lock();
        ensure!(
            contents.finalized,
            CL_INVALID_OPERATION,
            "command_buffer has not been finalized"
        );
        if let Some(script) = &contents.script {
            return Ok(Command(Work::Replay(script.clone())));
        }
        let works: Option<Vec<_>> = contents
            .entries
            .iter()
            .map(|entry| entry.work.clone())
            .collect();
        let works = works.ok_or_else(|| {
            error!(
                CL_INVALID_OPERATION,
                "a launch of command_buffer lacks an argument"
            )
        })?;
        let script = contents.script.insert(Arc::new(Script::new(works)));
        Ok(Command(Work::Replay(script.clone())))
    }
}
