//! What can be enqueued. A command has been checked, and holds all that it needs.

use crate::Mem;
use crate::kernel::Launch;
use crate::memory::Region;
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

#[expect(clippy::large_enum_variant, reason = "a launch is the common case, and must not allocate")]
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
}

/// A map is a read, and an unmap a write, whose host memory is the mapping.
pub(crate) struct HostTransfer {
    pub region: Region,
    pub host: HostMemory,
    pub layout: Layout,
    pub extent: Extent,
    /// The buffer that `host` belongs to, if it is a mapping of ours.
    pub owner: Option<Arc<tuff_vk_backend::Buffer>>,
}
