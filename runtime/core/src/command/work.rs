//! The kinds of command.

use super::launch::{Launch, MemUse};
use super::rect::Region;
use crate::object::context::DeviceIndex;
use crate::object::memory::gl::GlMem;
use crate::object::memory::mem::Mem;
use crate::object::semaphore::{Semaphore, SemaphoreWait};
use crate::trace::{Category, Label};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::sync::{Arc, OnceLock};
use tuff_vk_backend::{Direction, Extent, HostMemory, Layout, Recording};

/// A checked command, for [`Queue::enqueue`](crate::Queue::enqueue).
pub struct Command(pub(crate) Work);

impl Command {
    /// Does nothing. With no wait list it follows all earlier commands of its queue.
    pub fn marker() -> Self {
        Command(Work::Marker)
    }

    /// Does nothing, and follows only what any command of its queue would.
    pub fn nothing() -> Self {
        Command(Work::Nothing)
    }

    /// A marker that all later commands of its queue follow.
    pub fn barrier() -> Self {
        Command(Work::Barrier)
    }
}

#[derive(Clone)]
pub(crate) enum Work {
    Marker,
    Barrier,
    /// A command that turned out to be empty.
    Nothing,
    Transfer(HostTransfer),
    /// One rectangle, or one for each row where the two ends number their rows differently.
    Copy(SmallVec<[DeviceCopy; 1]>),
    Fill {
        target: Region,
        extent: Extent,
        pattern: SmallVec<[u8; 16]>,
    },
    Migrate(Vec<Arc<Mem>>),
    Launch(Launch),
    HostCopy {
        source: HostMemory,
        target: HostMemory,
    },
    /// A copy that involves another device's own memory. Each transfer runs on its device, and ends before the next.
    Relay(Vec<(DeviceIndex, HostTransfer)>),
    /// One run of a command buffer, or the steps that acquire or release OpenGL's objects.
    Replay(Arc<Script>),
    Signal(Vec<Arc<Semaphore>>),
    Wait(Vec<SemaphoreWait>),
    /// Takes external memory from its other users, or gives it back.
    HandOver {
        mems: Vec<Arc<Mem>>,
        take: bool,
    },
    Gl(Arc<GlMem>, GlStep),
}

/// A step of the script that acquires or releases an object of OpenGL or EGL.
#[derive(Clone)]
pub(crate) enum GlStep {
    /// OpenGL copies its object to the staging.
    Fetch,
    /// Both sides now have the same contents.
    MarkAlike,
    /// Work that is left out unless OpenCL has written the object since then.
    IfWritten(Box<Work>),
    /// OpenGL copies the staging to its object, under the same condition.
    Store,
}

/// A map is a read, and an unmap a write, whose host memory is the mapping.
#[derive(Clone)]
pub(crate) struct HostTransfer {
    pub direction: Direction,
    pub region: Region,
    pub host: HostMemory,
    /// Where the rectangle lies in `host`.
    pub layout: Layout,
    pub extent: Extent,
}

#[derive(Clone)]
pub(crate) struct DeviceCopy {
    pub source: Region,
    pub target: Region,
    pub extent: Extent,
}

pub(crate) fn volume(extent: Extent) -> u64 {
    extent.iter().product()
}

impl Work {
    /// Whether it reads or writes memory that the application may free once the command has ended.
    pub fn uses_host_memory(&self) -> bool {
        matches!(self, Work::Transfer(_) | Work::Replay(_))
    }

    /// How a trace shows it, if it is worth showing.
    pub fn label(&self) -> Option<Label> {
        let kernel = |name: &str| {
            Some(Label {
                category: Category::Kernel,
                name: name.into(),
                bytes: 0,
            })
        };
        let transfer = |name: &str, bytes| {
            Some(Label {
                category: Category::Transfer,
                name: name.into(),
                bytes,
            })
        };
        match self {
            Work::Launch(launch) => kernel(launch.name()),
            Work::Replay(script) if script.is_for_opengl() => transfer("OpenGL", 0),
            Work::Replay(_) => kernel("command buffer"),
            Work::Transfer(host) if host.direction == Direction::Read => {
                transfer("read", volume(host.extent))
            }
            Work::Transfer(host) => transfer("write", volume(host.extent)),
            Work::Copy(copies) => {
                transfer("copy", copies.iter().map(|copy| volume(copy.extent)).sum())
            }
            Work::HostCopy { source, .. } => transfer("copy", source.len()),
            Work::Relay(legs) => {
                transfer("copy", legs.iter().map(|(_, leg)| volume(leg.extent)).sum())
            }
            Work::Fill { extent, .. } => transfer("fill", volume(*extent)),
            Work::Migrate(_) => transfer("migrate", 0),
            Work::Marker
            | Work::Barrier
            | Work::Nothing
            | Work::Signal(_)
            | Work::Wait(_)
            | Work::Gl(..)
            | Work::HandOver { .. } => None,
        }
    }
}

/// The commands of a command buffer. They run in the order of recording, which meets every sync point.
pub(crate) struct Script {
    pub steps: Vec<Step>,
}

pub(crate) enum Step {
    /// Issued afresh each time.
    Alone(Box<Work>),
    Run(Run),
}

/// Launches that follow one another and are dispatches alone.
#[derive(Default)]
pub(crate) struct Run {
    pub launches: Vec<Launch>,
    /// By the address of each storage: one of its objects, and whether any launch writes it.
    pub mems: FxHashMap<usize, MemUse>,
    /// The Vulkan command buffer that they become the first time that they run.
    pub recording: OnceLock<Arc<Recording>>,
}

impl Script {
    pub fn new(works: Vec<Work>) -> Self {
        let mut steps = Vec::new();
        for work in works {
            match work {
                Work::Marker | Work::Barrier | Work::Nothing => {}
                Work::Launch(launch) if launch.is_self_contained() => match steps.last_mut() {
                    Some(Step::Run(run)) => run.add(launch),
                    _ => {
                        let mut run = Run::default();
                        run.add(launch);
                        steps.push(Step::Run(run));
                    }
                },
                work => steps.push(Step::Alone(Box::new(work))),
            }
        }
        Script { steps }
    }

    fn is_for_opengl(&self) -> bool {
        matches!(self.steps.first(), Some(Step::Alone(work)) if matches!(**work, Work::Gl(..)))
    }
}

impl Run {
    fn add(&mut self, launch: Launch) {
        for used in &launch.mems {
            let storage = Arc::as_ptr(&used.mem.storage) as usize;
            self.mems
                .entry(storage)
                .or_insert_with(|| used.clone())
                .write |= used.write;
        }
        self.launches.push(launch);
    }
}
