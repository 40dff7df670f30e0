//! The memory behind a buffer or image and all that is made from it: one replica on each device that
//! has used it, of which those in `valid` hold the current contents.

use crate::schedule::Lane;
use crate::{Context, Error, Result};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use tuff_vk_backend::{
    self as vk, Extent, HostMemory, Layout, Origin, Place, Placement, Pool, Serial, Weight,
};

pub(crate) enum Replica {
    Buffer(Arc<vk::Buffer>),
    Image(Arc<vk::Image>),
}

impl Replica {
    pub fn buffer(&self) -> Option<&Arc<vk::Buffer>> {
        match self {
            Replica::Buffer(buffer) => Some(buffer),
            Replica::Image(_) => None,
        }
    }

    /// `layout` places a rectangle in a buffer, `origin` in an image.
    pub fn place(&self, layout: Layout, origin: Origin) -> Place<'_> {
        match self {
            Replica::Buffer(buffer) => Place::Buffer(buffer, layout),
            Replica::Image(image) => Place::Image(image, origin),
        }
    }
}

#[derive(Default)]
struct Slot {
    replica: OnceLock<Replica>,
    /// The last batch of the lane that used it.
    used: AtomicU64,
}

/// Whose memory a storage's first replica is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tenure {
    Own,
    /// Ours, and the host has memory at its address.
    Shared,
    External,
}

/// The counters change only under the scheduler's lock.
pub(crate) struct Storage {
    /// `None` for a buffer.
    image: Option<vk::ImageDesc>,
    extent: Extent,
    tenure: Tenure,
    slots: Box<[Slot]>,
    /// A bit for each lane. With none, the contents are undefined.
    valid: AtomicU64,
    /// Counts writes.
    version: AtomicU64,
    /// The application's memory, under `CL_MEM_USE_HOST_PTR`.
    user: Option<HostMemory>,
    /// Pinned memory that stands in for replicas that cannot be mapped.
    shadow: OnceLock<Arc<vk::Buffer>>,
}

impl Storage {
    pub fn new(
        context: &Context,
        image: Option<vk::ImageDesc>,
        extent: Extent,
        user: Option<HostMemory>,
    ) -> Self {
        let slots = context.pools.iter().map(|_| Slot::default()).collect();
        Storage {
            image,
            extent,
            tenure: Tenure::Own,
            slots,
            valid: 0.into(),
            version: 1.into(),
            user,
            shadow: OnceLock::new(),
        }
    }

    /// Makes `replica` the one that holds the contents.
    pub fn around(mut self, lane: usize, replica: Replica, tenure: Tenure) -> Self {
        (self.slots[lane].replica, self.valid, self.tenure) =
            (replica.into(), (1 << lane).into(), tenure);
        self
    }

    /// The extent of each mip level. A buffer has one.
    fn levels(&self) -> impl Iterator<Item = (u32, Extent)> {
        (0..self.image.map_or(1, |image| image.levels)).map(|level| {
            (
                level,
                self.image
                    .map_or(self.extent, |image| image.extent_at(level)),
            )
        })
    }

    pub fn bytes(&self) -> u64 {
        self.levels()
            .map(|(_, extent)| extent.iter().product::<u64>())
            .sum()
    }

    /// Allocates on first use. For callers that do not hold the scheduler's lock.
    pub fn replica(&self, context: &Context, lane: usize) -> Result<&Replica> {
        let pool = &context.pools[lane];
        self.allocate(pool, lane, || context.scheduler.drain(lane))
    }

    /// The same, for those that do.
    pub fn replica_on(&self, lane: &mut Lane, index: usize) -> Result<&Replica> {
        let Lane { pool, stream, .. } = lane;
        self.allocate(pool, index, || Ok(stream.wait(stream.recorded())?))
    }

    /// Objects that the application has released live on while commands use them, so a program that
    /// never waits could fill the device. `drain` frees them.
    fn allocate(
        &self,
        pool: &Arc<Pool>,
        lane: usize,
        mut drain: impl FnMut() -> Result<()>,
    ) -> Result<&Replica> {
        let slot = &self.slots[lane].replica;
        if let Some(replica) = slot.get() {
            return Ok(replica);
        }
        if pool.take_orphans(pool.device.caps.memory_bytes / 16) {
            drain()?;
        }
        let make = || match self.image {
            Some(desc) => vk::Image::new(pool, desc).map(Replica::Image),
            None => vk::Buffer::clean(pool, self.extent[0], Placement::Device).map(Replica::Buffer),
        };
        let replica =
            make().or_else(|_| drain().and_then(|()| make().map_err(Error::allocation)))?;
        Ok(slot.get_or_init(|| replica))
    }

    /// Gives new storage its first contents.
    pub fn initialize(&self, context: &Context, host: HostMemory, layout: Layout) -> Result<()> {
        let pool = &context.pools[0];
        let importable = self.user.is_some() && self.is_shared_with_host(pool);
        let imported = importable
            .then(|| vk::Buffer::import(pool, host).ok())
            .flatten();
        if let Some(buffer) = &imported {
            self.slots[0]
                .replica
                .get_or_init(|| Replica::Buffer(buffer.clone()));
        }
        let target = self
            .replica(context, 0)?
            .place(Layout::packed(0, self.extent), Origin::default());
        context.scheduler.with_lanes(|lanes| {
            self.valid.store(1, Relaxed);
            let stream = &mut lanes[0].stream;
            match &imported {
                Some(buffer) => stream.pin(buffer),
                None => stream.write_now(host, layout, target, self.extent)?,
            }
            stream.pace(Weight::of_transfer(self.extent.iter().product()))
        })?;
        Ok(())
    }

    /// Whether the only replica can be the very memory that the host maps.
    fn is_shared_with_host(&self, pool: &Pool) -> bool {
        self.image.is_none()
            && self.tenure == Tenure::Own
            && self.slots.len() == 1
            && pool.device.caps.unified_memory
    }

    pub fn is_defined(&self) -> bool {
        self.valid.load(Relaxed) != 0
    }

    /// The buffers that it has so far, each with its lane.
    pub fn buffers(&self) -> impl Iterator<Item = (usize, &Arc<vk::Buffer>)> {
        self.slots
            .iter()
            .enumerate()
            .filter_map(|(lane, slot)| Some((lane, slot.replica.get()?.buffer()?)))
    }

    pub fn version(&self) -> u64 {
        self.version.load(Relaxed)
    }

    /// The lane's replica, brought up to date. After a write it is the only valid one.
    pub fn acquire(&self, lanes: &mut [Lane], lane: usize, write: bool) -> Result<&Replica> {
        let replica = self.replica_on(&mut lanes[lane], lane)?;
        let (valid, own) = (self.valid.load(Relaxed), 1 << lane);
        if valid != 0 && valid & own == 0 {
            let holder = valid.trailing_zeros() as usize;
            let source = self.replica_on(&mut lanes[holder], holder)?;
            let [from, to] = lanes
                .get_disjoint_mut([holder, lane])
                .expect("the holder is another lane");
            for (level, extent) in self.levels() {
                let [source, target] = [source, replica]
                    .map(|end| end.place(Layout::packed(0, extent), Origin { at: [0; 3], level }));
                to.stream
                    .copy_across(&mut from.stream, source, target, extent)?;
            }
        }
        self.valid
            .store(if write { own } else { valid | own }, Relaxed);
        if write {
            self.version.store(self.version() + 1, Relaxed);
        }
        Ok(replica)
    }

    /// Notes that all that `lane` has recorded may use this storage.
    pub fn note_use(&self, lane: &Lane, index: usize) {
        self.slots[index]
            .used
            .store(lane.stream.recorded(), Relaxed);
    }

    /// For each lane, the last batch that may use this storage.
    pub fn last_uses(&self) -> Vec<Serial> {
        self.slots
            .iter()
            .map(|slot| slot.used.load(Relaxed))
            .collect()
    }

    /// The memory in which the host sees all of the storage while it is mapped, and our buffer
    /// that holds it, if any.
    pub fn host_view(
        &self,
        context: &Context,
        lane: usize,
    ) -> Result<(HostMemory, Option<Arc<vk::Buffer>>)> {
        if let Some(user) = self.user {
            let holder = self.slots[lane].replica.get().and_then(Replica::buffer);
            return Ok((
                user,
                holder.filter(|_| self.tenure == Tenure::Shared).cloned(),
            ));
        }
        let pool = &context.pools[lane];
        let buffer = match (self.shadow.get(), self.is_shared_with_host(pool)) {
            (_, true) => self.replica(context, lane)?.buffer(),
            (Some(shadow), false) => Some(shadow),
            (None, false) => {
                ensure!(
                    self.extent.iter().product::<u64>() <= pool.device.caps.max_allocation,
                    CL_MAP_FAILURE,
                    "an object larger than CL_DEVICE_MAX_MEM_ALLOC_SIZE cannot be mapped"
                );
                let shadow = vk::Buffer::clean(pool, self.bytes(), Placement::Host);
                let shadow = shadow.map_err(|fault| error!(CL_MAP_FAILURE, "{fault}"))?;
                Some(self.shadow.get_or_init(|| shadow))
            }
        };
        let (memory, buffer) = (buffer.and_then(|buffer| buffer.host()).zip(buffer))
            .ok_or_else(|| error!(CL_MAP_FAILURE, "the host cannot reach the memory"))?;
        if Arc::ptr_eq(buffer.pool(), pool) {
            context
                .scheduler
                .with_lanes(|lanes| lanes[lane].stream.pin(buffer));
        }
        Ok((memory, Some(buffer.clone())))
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        let bytes = self.bytes();
        for replica in self.slots.iter().filter_map(|slot| slot.replica.get()) {
            match replica {
                Replica::Buffer(buffer) if Arc::strong_count(buffer) > 1 => {
                    buffer.pool().add_orphan(bytes)
                }
                Replica::Image(image) if Arc::strong_count(image) > 1 => {
                    image.pool().add_orphan(bytes)
                }
                _ => {}
            }
        }
    }
}
