//! The memory behind a buffer or image and all that is made from it: one replica on each device that
//! has used it, of which some hold the current contents.

use super::patches::{Patch, Patches};
use crate::error::{Error, Result};
use crate::object::context::{Context, DeviceIndex};
use parking_lot::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use tuff_vk_backend::{
    self as vk, Direction, Extent, HostMemory, Layout, Origin, Place, Placement, Pool, Serial,
    Transfer,
};

/// Released objects that commands still use may fill the device's memory divided by this.
const ORPHAN_SHARE: u64 = 16;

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
    /// The last batch of the device that used it.
    used: AtomicU64,
}

/// The atomics change only under the context's lock, or while the storage is claimed or new.
pub(crate) struct Storage {
    /// `None` for a buffer.
    image: Option<vk::ImageDesc>,
    extent: Extent,
    /// Its first replica was made for another purpose, and given to it.
    is_adopted: bool,
    /// It has all its replicas, and they are the same memory.
    is_fixed: bool,
    /// By device.
    slots: Box<[Slot]>,
    /// A bit for each device whose replica holds the contents. With none, those are undefined.
    current: AtomicU64,
    /// Counts writes.
    version: AtomicU64,
    /// A command is using it in steps, between which the context's lock is free. No other may use it until then.
    claimed: AtomicBool,
    /// The application's memory, under `CL_MEM_USE_HOST_PTR`.
    user: Option<HostMemory>,
    /// Pinned memory that stands in for replicas that cannot be mapped.
    shadow: OnceLock<Arc<vk::Buffer>>,
    /// Ordinary memory does that for one that is larger than any pinned allocation.
    unpinned_shadow: OnceLock<HostMemory>,
    /// The device must get these before it uses its replica. The flag spares launches the lock.
    patches: Mutex<Patches>,
    has_patches: AtomicBool,
}

impl Storage {
    pub fn new(
        context: &Context,
        image: Option<vk::ImageDesc>,
        extent: Extent,
        user: Option<HostMemory>,
    ) -> Self {
        Storage {
            image,
            extent,
            is_adopted: false,
            is_fixed: false,
            slots: context.pools.iter().map(|_| Slot::default()).collect(),
            current: 0.into(),
            version: 1.into(),
            claimed: false.into(),
            user,
            shadow: OnceLock::new(),
            unpinned_shadow: OnceLock::new(),
            patches: Mutex::default(),
            has_patches: false.into(),
        }
    }

    /// Makes `replica` the one that holds the contents.
    pub fn adopting(mut self, device: DeviceIndex, replica: Replica) -> Self {
        self.slots[device].replica = replica.into();
        self.current = (1 << device).into();
        self.is_adopted = true;
        self
    }

    /// Makes these its only replicas. They are the same memory, so all hold the contents.
    pub fn fixed_to(mut self, buffers: Vec<(DeviceIndex, Arc<vk::Buffer>)>) -> Self {
        for (device, buffer) in buffers {
            self.slots[device].replica = Replica::Buffer(buffer).into();
            *self.current.get_mut() |= 1 << device;
        }
        self.is_adopted = true;
        self.is_fixed = true;
        self
    }

    /// Each mip level with its extent. A buffer has one.
    pub fn levels(&self) -> impl Iterator<Item = (u32, Extent)> {
        let count = self.image.map_or(1, |image| image.levels);
        (0..count).map(|level| {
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

    /// The device's replica, if it has been allocated.
    pub fn replica(&self, device: DeviceIndex) -> Option<&Replica> {
        self.slots[device].replica.get()
    }

    /// The device's replica, made on first use. The caller must not hold the context's lock.
    pub fn allocate(&self, context: &Context, device: DeviceIndex) -> Result<&Replica> {
        if let Some(replica) = self.replica(device) {
            return Ok(replica);
        }
        let pool = &context.pools[device];
        ensure!(
            !self.is_fixed,
            CL_INVALID_OPERATION,
            "{} cannot reach a shared allocation of another device",
            pool.device.caps.name
        );
        make_room(context, device)?;
        let replica = retry_after_draining(context, device, || match self.image {
            Some(desc) => vk::Image::new(pool, desc).map(Replica::Image),
            None => vk::Buffer::clean(pool, self.extent[0], Placement::Device).map(Replica::Buffer),
        })?;
        Ok(self.slots[device].replica.get_or_init(|| replica))
    }

    /// Gives new storage its first contents.
    pub fn initialize(&self, context: &Context, host: &HostMemory, layout: Layout) -> Result<()> {
        let pool = &context.pools[0];
        if self.user.is_some()
            && self.is_shared_with_host(pool)
            && let Ok(buffer) = vk::Buffer::import(pool, host)
        {
            context.streams.pin(0, &buffer);
            self.slots[0]
                .replica
                .get_or_init(|| Replica::Buffer(buffer));
            self.current.store(1, Relaxed);
            return Ok(());
        }
        self.upload(context, host, layout, self.extent)
    }

    /// Writes the start of new storage, on the first device.
    pub fn upload(
        &self,
        context: &Context,
        host: &HostMemory,
        layout: Layout,
        extent: Extent,
    ) -> Result<()> {
        self.upload_to(context, 0, host, layout, extent)
    }

    pub fn upload_to(
        &self,
        context: &Context,
        device: DeviceIndex,
        host: &HostMemory,
        layout: Layout,
        extent: Extent,
    ) -> Result<()> {
        let place = self
            .allocate(context, device)?
            .place(Layout::packed(0, extent), Origin::default());
        self.current.fetch_or(1 << device, Relaxed);
        context.streams.upload(
            device,
            Transfer {
                direction: Direction::WriteNow,
                host,
                layout,
                place,
                extent,
            },
        )
    }

    /// Whether the only replica can be the very memory that the host maps.
    fn is_shared_with_host(&self, pool: &Pool) -> bool {
        self.image.is_none()
            && !self.is_adopted
            && self.slots.len() == 1
            && pool.device.caps.unified_memory
    }

    pub fn is_defined(&self) -> bool {
        self.current.load(Relaxed) != 0 || self.has_patches.load(Relaxed)
    }

    /// Whether it is a buffer that gets its memory only when its one device needs it.
    pub fn is_deferred(&self, pool: &Pool) -> bool {
        let caps = &pool.device.caps;
        self.image.is_none()
            && self.slots.len() == 1
            && !caps.unified_memory
            && self.extent[0] >= caps.tuning.deferred_bytes
    }

    pub fn patches(&self) -> Patches {
        self.patches.lock().clone()
    }

    /// Says whether there was room. The storage must have no replica.
    pub fn add_patch(&self, patch: Patch) -> bool {
        let mut patches = self.patches.lock();
        if patches.is_full() {
            return false;
        }
        patches.0.push(patch);
        self.has_patches.store(true, Relaxed);
        true
    }

    /// The device's replica has got them.
    pub fn forget_patches(&self, device: DeviceIndex) {
        self.acquire(device, true);
        *self.patches.lock() = Patches::default();
        self.has_patches.store(false, Relaxed);
    }

    /// The buffers that it has so far, each with its device.
    pub fn buffers(&self) -> impl Iterator<Item = (DeviceIndex, &Arc<vk::Buffer>)> {
        (0..self.slots.len()).filter_map(|device| Some((device, self.replica(device)?.buffer()?)))
    }

    pub fn version(&self) -> u64 {
        self.version.load(Relaxed)
    }

    /// The device to fetch the contents from, if the replica of `device` is stale.
    pub fn newer_than(&self, device: DeviceIndex) -> Option<DeviceIndex> {
        let current = self.current.load(Relaxed);
        (current != 0 && current & (1 << device) == 0)
            .then(|| current.trailing_zeros() as DeviceIndex)
    }

    /// Whether a command on `device` may [acquire](Self::acquire) it now.
    pub fn is_ready(&self, device: DeviceIndex) -> bool {
        self.replica(device).is_some()
            && self.newer_than(device).is_none()
            && !self.claimed.load(Relaxed)
            && !self.has_patches.load(Relaxed)
    }

    /// The device's replica, which holds the contents from now on. After a write it is the only one that does.
    pub fn acquire(&self, device: DeviceIndex, write: bool) -> &Replica {
        let others = if write && !self.is_fixed {
            0
        } else {
            self.current.load(Relaxed)
        };
        self.current.store(others | (1 << device), Relaxed);
        if write {
            self.version.store(self.version() + 1, Relaxed);
        }
        self.replica(device)
            .expect("storage is allocated before it is acquired")
    }

    /// Says whether it was free. Both this and [`Self::release_claim`] need the context's lock.
    pub fn try_claim(&self) -> bool {
        !self.claimed.swap(true, Relaxed)
    }

    pub fn release_claim(&self) {
        self.claimed.store(false, Relaxed);
    }

    pub fn note_use(&self, device: DeviceIndex, serial: Serial) {
        let used = &self.slots[device].used;
        used.store(used.load(Relaxed).max(serial), Relaxed);
    }

    /// For each device, the last batch that may use this storage.
    pub fn last_uses(&self) -> Vec<Serial> {
        self.slots
            .iter()
            .map(|slot| slot.used.load(Relaxed))
            .collect()
    }

    /// The memory in which the host sees all of the storage, for a mapping. That writes the rectangle `written`, if any.
    pub fn host_view(
        &self,
        context: &Context,
        device: DeviceIndex,
        written: Option<(Layout, Extent)>,
    ) -> Result<HostMemory> {
        if let Some(user) = &self.user {
            return Ok(user.clone());
        }
        let pool = &context.pools[device];
        let top_level: u64 = self.extent.iter().product();
        // A mapping made on one device may end on another, so all must choose alike.
        let mut all_caps = context.pools.iter().map(|pool| &pool.device.caps);
        if all_caps.any(|caps| top_level > caps.max_memory_object.min(caps.max_allocation)) {
            return self.unpinned_shadow();
        }
        let mut own = None;
        if self.is_shared_with_host(pool) {
            own = self.allocate(context, device)?.buffer();
        }
        let buffer = match own {
            Some(own) if written.is_none_or(|(layout, extent)| own.can_share(layout, extent)) => {
                own
            }
            _ => self.shadow(pool)?,
        };
        let Some(memory) = buffer.host() else {
            return Err(error!(CL_MAP_FAILURE, "the host cannot reach the memory"));
        };
        // To other devices the shadow is ordinary host memory.
        if Arc::ptr_eq(buffer.pool(), pool) {
            context.streams.pin(device, buffer);
        }
        Ok(memory)
    }

    fn unpinned_shadow(&self) -> Result<HostMemory> {
        if let Some(shadow) = self.unpinned_shadow.get() {
            return Ok(shadow.clone());
        }
        let Some(shadow) = HostMemory::zeroed(self.bytes()) else {
            return Err(error!(
                CL_MAP_FAILURE,
                "the host has no room for all of the object"
            ));
        };
        Ok(self.unpinned_shadow.get_or_init(|| shadow).clone())
    }

    fn shadow(&self, pool: &Arc<Pool>) -> Result<&Arc<vk::Buffer>> {
        if let Some(shadow) = self.shadow.get() {
            return Ok(shadow);
        }
        let shadow = vk::Buffer::clean(pool, self.bytes(), Placement::Host)
            .map_err(|fault| error!(CL_MAP_FAILURE, "{fault}"))?;
        Ok(self.shadow.get_or_init(|| shadow))
    }
}

/// Objects that the application has released live on while commands use them, so a program that
/// never waits could fill the device. Draining it frees them.
pub(super) fn make_room(context: &Context, device: DeviceIndex) -> Result<()> {
    let pool = &context.pools[device];
    if pool.take_orphans(pool.device.caps.memory_bytes / ORPHAN_SHARE) {
        context.streams.drain(device)?;
    }
    Ok(())
}

/// Allocates by `make`, and once more if the commands in flight may be holding the room.
pub(super) fn retry_after_draining<T>(
    context: &Context,
    device: DeviceIndex,
    make: impl Fn() -> vk::Result<T>,
) -> Result<T> {
    make().or_else(|_| {
        context.streams.drain(device)?;
        make().map_err(Error::allocation)
    })
}

impl Drop for Storage {
    fn drop(&mut self) {
        // Shared memory holds its buffer too, and only batches should count.
        self.user = None;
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
