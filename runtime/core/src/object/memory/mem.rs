//! What all memory objects share, and buffers.

use super::flags::MemFlags;
use super::image_info::{ImageInfo, Mirror};
use super::mapping::Mappings;
use super::storage::Storage;
use crate::error::Result;
use crate::object::addresses::Address;
use crate::object::context::{Context, DeviceIndex};
use crate::object::event::Call;
use opencl_sys as cl;
use parking_lot::Mutex;
use std::sync::Arc;
use tuff_vk_backend::{HostMemory, Layout};

/// What sets a memory object apart, besides being an image. Those made from it have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    Pipe {
        packet_bytes: u32,
        packets: u32,
    },
    /// Shared virtual memory, or unified shared memory.
    Shared,
    /// The application knows its device addresses.
    Addressed,
    /// Imported on the device that has this index in the context.
    External(usize),
}

pub struct Mem {
    /// The application's pointer to the object, under `CL_MEM_USE_HOST_PTR`. It is dropped before the storage,
    /// which counts who else holds its buffer.
    pub(super) user: Option<HostMemory>,
    pub(crate) context: Arc<Context>,
    pub(crate) storage: Arc<Storage>,
    flags: MemFlags,
    size: u64,
    pub(super) role: Role,
    /// Where the object lies in its storage, if that is a buffer, and in the storage's host view.
    pub(crate) layout: Layout,
    pub(super) image: Option<ImageInfo>,
    /// The object that this one was made from.
    pub(super) parent: Option<Arc<Mem>>,
    pub(crate) mappings: Mutex<Mappings>,
    destructors: Mutex<Vec<Call>>,
}

impl Mem {
    /// `host` holds `size` bytes.
    pub fn buffer(
        context: &Arc<Context>,
        flags: MemFlags,
        size: u64,
        host: Option<HostMemory>,
    ) -> Result<Arc<Self>> {
        Self::buffer_as(Role::Plain, context, flags, size, host)
    }

    pub(super) fn check_size(context: &Context, size: u64) -> Result<()> {
        let most = context
            .devices()
            .iter()
            .map(|device| device.caps().max_allocation)
            .max()
            .unwrap_or(0);
        ensure!(
            (1..=most).contains(&size),
            CL_INVALID_BUFFER_SIZE,
            "size {size} is not between 1 and {most}"
        );
        Ok(())
    }

    pub(super) fn buffer_as(
        role: Role,
        context: &Arc<Context>,
        flags: MemFlags,
        size: u64,
        host: Option<HostMemory>,
    ) -> Result<Arc<Self>> {
        Self::check_size(context, size)?;
        flags.check_host_pointer(host.is_some())?;
        let user = host.clone().filter(|_| flags.has(cl::CL_MEM_USE_HOST_PTR));
        if let Some(user) = &user
            && let Some(mem) = Self::over_shared(context, flags, user)?
        {
            return Ok(mem);
        }
        let storage = Storage::new(context, None, [size, 1, 1], user);
        let mut mem = Self::over(context, storage.into(), flags, size);
        mem.role = role;
        mem.fill_in(host, Layout::default())
    }

    /// The buffer for `CL_MEM_USE_HOST_PTR` on `memory`, if that is shared and aligned as a buffer is.
    fn over_shared(
        context: &Arc<Context>,
        flags: MemFlags,
        memory: &HostMemory,
    ) -> Result<Option<Arc<Self>>> {
        let is_aligned = |offset: u64| offset.is_multiple_of(tuff_abi::BUFFER_ALIGNMENT.into());
        let Some((whole, offset)) =
            Self::shared_at(context, memory.address()).filter(|&(_, offset)| is_aligned(offset))
        else {
            return Ok(None);
        };
        ensure!(
            memory.len() <= whole.size - offset,
            CL_INVALID_BUFFER_SIZE,
            "size passes the shared allocation at host_ptr"
        );
        let mut mem = Self::over(context, whole.storage.clone(), flags, memory.len());
        mem.role = Role::Shared;
        mem.user = Some(memory.clone());
        mem.layout.offset = offset;
        Ok(Some(Arc::new(mem)))
    }

    /// The buffer with a known address that holds or ends at `address`, and the offset there.
    pub(crate) fn at(
        context: &Context,
        device: DeviceIndex,
        address: u64,
    ) -> Option<(Arc<Mem>, u64)> {
        let nearest = context.addresses.before::<Mem>(Address {
            device,
            value: address,
        });
        nearest.filter(|(mem, offset)| *offset <= mem.size)
    }

    /// The shared allocation that holds `address`, and the offset there.
    pub(crate) fn shared_at(context: &Context, address: u64) -> Option<(Arc<Mem>, u64)> {
        (0..context.pools.len())
            .filter_map(|device| Self::at(context, device, address))
            .find(|(mem, offset)| mem.role == Role::Shared && *offset < mem.size)
    }

    /// Where its storage starts on each device that has it.
    fn starts(&self) -> impl Iterator<Item = Address> {
        self.storage.buffers().map(|(device, buffer)| Address {
            device,
            value: buffer.pointer(),
        })
    }

    /// Lets [`Self::at`] find it.
    pub(super) fn register_addresses(self: &Arc<Self>) {
        for start in self.starts() {
            self.context.addresses.insert(start, self);
        }
    }

    /// Whether pointers to it may lie anywhere.
    pub(crate) fn has_address(&self) -> bool {
        matches!(self.role, Role::Shared | Role::Addressed)
    }

    /// A plain buffer at the start of `storage`.
    pub(super) fn over(
        context: &Arc<Context>,
        storage: Arc<Storage>,
        flags: MemFlags,
        size: u64,
    ) -> Self {
        Mem {
            context: context.clone(),
            storage,
            flags,
            size,
            role: Role::Plain,
            layout: Layout::default(),
            image: None,
            parent: None,
            user: None,
            mappings: Mutex::default(),
            destructors: Mutex::default(),
        }
    }

    /// Gives a new object with new storage its contents, which lie in `host` as `layout` says.
    pub(super) fn fill_in(mut self, host: Option<HostMemory>, layout: Layout) -> Result<Arc<Self>> {
        // `CL_MEM_ALLOC_HOST_PTR` memory often serves only as a pinned source, and never reaches the device.
        // Programs make images only to ask about them.
        let may_stay_unused = self.flags.has(cl::CL_MEM_ALLOC_HOST_PTR)
            || self.image.is_some()
            || (self.role == Role::Plain && self.storage.is_deferred(&self.context.pools[0]));
        if let Some(host) = &host {
            self.storage.initialize(&self.context, host, layout)?;
        } else if !may_stay_unused && self.context.devices().len() == 1 {
            self.storage.allocate(&self.context, 0)?;
        }
        self.user = host.filter(|_| self.flags.has(cl::CL_MEM_USE_HOST_PTR));
        Ok(Arc::new(self))
    }

    pub(crate) fn overlaps(&self, other: &Mem) -> bool {
        let starts_before_end = |a: &Mem, b: &Mem| a.layout.offset < b.layout.offset + b.size;
        Arc::ptr_eq(&self.storage, &other.storage)
            && starts_before_end(self, other)
            && starts_before_end(other, self)
    }

    pub fn sub_buffer(
        self: &Arc<Self>,
        flags: MemFlags,
        origin: u64,
        size: u64,
    ) -> Result<Arc<Self>> {
        let whole = self.is_buffer() && self.parent.is_none();
        ensure!(
            whole,
            CL_INVALID_MEM_OBJECT,
            "buffer is an image, a pipe or itself a sub-buffer"
        );
        let flags = flags.inherit(self.flags)?;
        ensure!(size != 0, CL_INVALID_BUFFER_SIZE, "the region's size is 0");
        self.check_range("the region", origin, size)?;
        let alignment = u64::from(tuff_abi::BUFFER_ALIGNMENT);
        ensure!(
            origin.is_multiple_of(alignment),
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "origin is not a multiple of {alignment}"
        );
        Ok(self.child(
            flags,
            size,
            Layout {
                offset: self.layout.offset + origin,
                ..Layout::default()
            },
            None,
        ))
    }

    pub(super) fn child(
        self: &Arc<Self>,
        flags: MemFlags,
        size: u64,
        layout: Layout,
        image: Option<ImageInfo>,
    ) -> Arc<Self> {
        let origin = layout.offset - self.layout.offset;
        let mut child = Self::over(&self.context, self.storage.clone(), flags, size);
        child.role = self.role;
        child.layout = layout;
        child.image = image;
        child.parent = Some(self.clone());
        child.user = self
            .user
            .as_ref()
            .map(|user| user.part(origin, user.len() - origin));
        Arc::new(child)
    }

    pub fn role(&self) -> Role {
        self.role
    }

    pub(crate) fn is_buffer(&self) -> bool {
        self.image.is_none() && !matches!(self.role, Role::Pipe { .. })
    }

    pub fn flags(&self) -> MemFlags {
        self.flags
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// A sub-buffer's origin in its parent.
    pub fn offset(&self) -> u64 {
        self.parent
            .as_ref()
            .filter(|_| self.image.is_none())
            .map_or(0, |parent| self.layout.offset - parent.layout.offset)
    }

    pub fn user_memory(&self) -> Option<&HostMemory> {
        self.user.as_ref()
    }

    pub fn map_count(&self) -> usize {
        self.mappings.lock().count()
    }

    pub(crate) fn mirror(&self) -> Option<&Mirror> {
        self.image.as_ref()?.mirror.as_ref()
    }

    pub(crate) fn is_mirrored(&self) -> bool {
        self.mirror().is_some()
    }

    pub fn image_info(&self) -> Option<&ImageInfo> {
        self.image.as_ref()
    }

    /// Calls `destructor` when the object is gone and no command uses it, the latest first.
    pub fn on_destroy(&self, destructor: Box<dyn FnOnce() + Send>) {
        self.destructors.lock().push(destructor);
    }

    pub(crate) fn check_range(&self, what: &str, offset: u64, size: u64) -> Result<()> {
        let inside = offset.checked_add(size).is_some_and(|end| end <= self.size);
        ensure!(
            inside,
            CL_INVALID_VALUE,
            "{what} ({size} bytes at {offset}) passes the buffer's {} bytes",
            self.size
        );
        Ok(())
    }
}

impl Drop for Mem {
    fn drop(&mut self) {
        if self.has_address() {
            for start in self.starts() {
                self.context.addresses.remove_if_dead(start);
            }
        }
        let destructors = std::mem::take(self.destructors.get_mut());
        if destructors.is_empty() {
            return;
        }
        // The parent's destructors, and the context's, come after these.
        let parent = self.parent.clone();
        let context = self.context.clone();
        let call = move || {
            for destructor in destructors.into_iter().rev() {
                destructor();
            }
            drop(parent);
            drop(context);
        };
        self.context
            .streams
            .after_batches(&self.storage.last_uses(), Box::new(call));
    }
}
