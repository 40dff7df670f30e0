//! Which commands of one queue need a barrier between them.
//!
//! A barrier starts a new *epoch*, and is needed only when a command conflicts with one of the current epoch,
//! so independent commands overlap. An epoch may span batches, and ends without a barrier once the device
//! has run dry.
//!
//! A kernel that may follow pointers to any shared buffer names one [stand-in](Reach::AllShared) for them all, so it
//! costs the same however many there are.

use super::ticket::Serial;
use crate::memory::buffer::{Buffer, Reach};
use crate::memory::image::Image;
use crate::memory::pool::ResourceId;
use ash::vk::PipelineStageFlags as Stages;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub(crate) enum Resource<'a> {
    Buffer(&'a Arc<Buffer>),
    Image(&'a Arc<Image>),
}

impl Resource<'_> {
    pub fn id(self) -> ResourceId {
        match self {
            Resource::Buffer(buffer) => buffer.id,
            Resource::Image(image) => image.id,
        }
    }

    /// Whether its first command will clear it or give it its layout, and so write it.
    pub fn is_unprepared(self) -> bool {
        match self {
            Resource::Buffer(buffer) => buffer.needs_clearing(),
            Resource::Image(image) => image.needs_layout(),
        }
    }

    fn reach(self) -> Reach {
        match self {
            Resource::Buffer(buffer) => buffer.reach,
            Resource::Image(_) => Reach::Named,
        }
    }

    /// No two commands in flight share a byte of staging memory, so it needs no barriers.
    fn is_staging(self) -> bool {
        matches!(self, Resource::Buffer(buffer) if buffer.is_staging)
    }
}

/// One command's use of one resource.
#[derive(Clone, Copy)]
pub(crate) struct Access<'a> {
    pub resource: Resource<'a>,
    pub write: bool,
}

impl<'a> Access<'a> {
    pub fn write(resource: Resource<'a>) -> Self {
        Access {
            resource,
            write: true,
        }
    }
}

/// Orders all that the stages `from` have been given ahead of all that `to` will be. Fewer stages are cheaper.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Barrier {
    pub from: Stages,
    pub to: Stages,
}

/// When something last happened. The default is never.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Moment {
    epoch: u64,
    serial: Serial,
}

#[derive(Clone, Copy, Default)]
struct History {
    used: Moment,
    written: Moment,
}

impl History {
    /// The last command that a write, or a read, must follow.
    fn last_conflict(self, write: bool) -> Moment {
        if write { self.used } else { self.written }
    }
}

pub(crate) struct Hazards {
    /// By [`ResourceId`]. A new resource inherits the entry of a dead one. That is harmless, since batches hold
    /// their resources, and so all that the entry names has been retired.
    histories: Vec<History>,
    /// The last command to name a shared buffer, and the last that may have written them all.
    any_shared: Moment,
    all_shared: Moment,
    epoch: u64,
    /// The stages that commands have used since the device was last idle.
    busy: Stages,
    /// Those that they have used in this epoch.
    current: Stages,
}

impl Hazards {
    pub fn new() -> Self {
        Hazards {
            histories: Vec::new(),
            any_shared: Moment::default(),
            all_shared: Moment::default(),
            epoch: 1,
            busy: Stages::empty(),
            current: Stages::empty(),
        }
    }

    fn history(&self, id: ResourceId) -> History {
        self.histories.get(id.index()).copied().unwrap_or_default()
    }

    /// The last command that a write of the resource, or a read, must follow.
    fn last_before(&self, id: ResourceId, reach: Reach, write: bool) -> Moment {
        let own = self.history(id).last_conflict(write);
        match reach {
            Reach::Named => own,
            Reach::Shared => own.max(self.all_shared),
            Reach::AllShared => own.max(self.any_shared),
        }
    }

    fn last_before_access(&self, Access { resource, write }: Access) -> Moment {
        self.last_before(resource.id(), resource.reach(), write)
    }

    /// Admits the next command, and gives the barrier that must be recorded before it. An `isolated` command
    /// overlaps no earlier one. Each of its accesses must then be [noted](Self::note).
    pub fn admit(&mut self, stage: Stages, accesses: &[Access], isolated: bool) -> Option<Barrier> {
        let conflicts = accesses.iter().any(|&access| {
            let last = self.last_before_access(access);
            last.epoch == self.epoch && !access.resource.is_staging()
        });
        // Earlier barriers have held back only the stages that were in use.
        let unordered = !self.busy.is_empty() && !self.busy.contains(stage);
        let needed = conflicts || unordered || (isolated && !self.current.is_empty());
        let barrier = needed.then_some(Barrier {
            from: self.busy,
            to: self.busy | stage,
        });
        if needed {
            self.epoch += 1;
            self.current = Stages::empty();
        }
        self.busy |= stage;
        self.current |= stage;
        barrier
    }

    /// Notes an access of the command just admitted, and says whether it is the first in batch `serial`.
    pub fn note(&mut self, access: Access, serial: Serial) -> bool {
        let index = access.resource.id().index();
        if index >= self.histories.len() {
            self.histories.resize(index + 1, History::default());
        }
        let history = &mut self.histories[index];
        let is_first = history.used.serial != serial;
        history.used = Moment {
            epoch: self.epoch,
            serial,
        };
        if access.write {
            history.written = history.used;
        }
        match access.resource.reach() {
            Reach::Named => {}
            Reach::Shared => self.any_shared = history.used,
            Reach::AllShared => self.all_shared = history.used,
        }
        is_first
    }

    /// The last batch in which a command has named the resource, to write it.
    pub fn last_write(&self, id: ResourceId) -> Serial {
        self.history(id).written.serial
    }

    /// The batch that must end before the host or another queue reads the buffer, or writes it.
    pub fn blocks_others_until(&self, buffer: &Buffer, write: bool) -> Serial {
        self.last_before(buffer.id, buffer.reach, write).serial
    }

    /// The last batch that conflicts with any of these accesses.
    pub fn last_conflict(&self, accesses: &[Access]) -> Serial {
        let shared = accesses
            .iter()
            .filter(|access| !access.resource.is_staging());
        let serials = shared.map(|&access| self.last_before_access(access).serial);
        serials.max().unwrap_or(0)
    }

    /// The barrier after which the host sees all that has been written.
    pub fn barrier_to_host(&self) -> Barrier {
        Barrier {
            from: self.busy,
            to: Stages::HOST,
        }
    }

    /// Every command has ended, so none conflicts with a later one.
    pub fn device_is_idle(&mut self) {
        self.epoch += 1;
        self.busy = Stages::empty();
        self.current = Stages::empty();
    }
}
