//! What can be enqueued. A command has been checked, and holds all that it needs.

use crate::command_buffer::Script;
use crate::kernel::Launch;
use crate::memory::Region;
use crate::semaphore::Turn;
use crate::trace::{Category, Label};
use crate::{Mem, Semaphore};
use smallvec::SmallVec;
use std::sync::Arc;
use tuff_vk_backend::{Extent, HostMemory, Layout};

/// A checked command, for [`Queue::enqueue`](crate::Queue::enqueue).
pub struct Command(pub(crate) Work);

impl Command {
    /// Does nothing. With no wait list it follows all earlier commands of its queue.
    pub fn marker() -> Self {
        Command(Work::Marker)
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
    Read(HostTransfer),
    Write(HostTransfer),
    Copy {
        source: Region,
        target: Region,
        extent: Extent,
    },
    Fill {
        target: Region,
        extent: Extent,
        pattern: SmallVec<[u8; 16]>,
    },
    Sequence(Vec<Work>),
    Migrate(Vec<Arc<Mem>>),
    Launch(Launch),
    /// A copy from host memory to host memory.
    Move(HostMemory, HostMemory),
    Replay(Arc<Script>),
    Signal(Vec<Arc<Semaphore>>),
    Wait(Vec<Turn>),
    /// Takes external memory from its other users, or gives it back.
    HandOver {
        mems: Vec<Arc<Mem>>,
        take: bool,
    },
}

impl Work {
    /// How a trace shows it, if it is worth showing.
    pub fn label(&self) -> Option<Label> {
        let (name, extent) = match self {
            Work::Marker | Work::Barrier | Work::Nothing => return None,
            Work::Launch(launch) => {
                return Some(Label {
                    category: Category::Kernel,
                    name: launch.name().into(),
                    bytes: 0,
                });
            }
            Work::Read(transfer) => ("read", transfer.extent),
            Work::Write(transfer) => ("write", transfer.extent),
            Work::Copy { extent, .. } => ("copy", *extent),
            Work::Fill { extent, .. } => ("fill", *extent),
            Work::Sequence(steps) => {
                return steps.first()?.label().map(|one| Label {
                    bytes: one.bytes * steps.len() as u64,
                    ..one
                });
            }
            Work::Migrate(_) => ("migrate", [0; 3]),
            Work::Move(source, _) => ("copy", [source.len(), 1, 1]),
            Work::Replay(_) => {
                return Some(Label {
                    category: Category::Kernel,
                    name: "command buffer".into(),
                    bytes: 0,
                });
            }
            Work::Signal(_) | Work::Wait(_) | Work::HandOver { .. } => return None,
        };
        Some(Label {
            category: Category::Transfer,
            name: name.into(),
            bytes: extent.iter().product(),
        })
    }
}

/// A map is a read, and an unmap a write, whose host memory is the mapping.
#[derive(Clone)]
pub(crate) struct HostTransfer {
    pub region: Region,
    pub host: HostMemory,
    pub layout: Layout,
    pub extent: Extent,
    /// The buffer that `host` belongs to, if it is a mapping of ours.
    pub owner: Option<Arc<tuff_vk_backend::Buffer>>,
}
