//! Memory objects: buffers, sub-buffers and images.

mod address;
mod external;
mod flags;
mod format;
mod image;
mod map;
mod pipe;
mod storage;
mod svm;
mod texel;

pub(crate) use address::Addresses;
pub use external::Import;
pub use flags::MemFlags;
pub use format::ImageFormat;
pub use image::{ImageDesc, ImageInfo};
pub use map::{MapAccess, Mapped};

use crate::schedule::{Call, Lane};
use crate::{Context, Result, cl};
use parking_lot::Mutex;
use std::sync::Arc;
use storage::Storage;
use tuff_vk_backend::{Extent, HostMemory, Layout, Origin, Place};

/// What sets a memory object apart, besides being an image. Those made from it have the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    Pipe {
        packet_bytes: u32,
        packets: u32,
    },
    /// Shared virtual memory.
    Shared,
    /// The application knows its device addresses.
    Addressed,
    /// Imported on the device of this lane.
    External(usize),
}

pub struct Mem {
    pub(crate) context: Arc<Context>,
    pub(crate) storage: Arc<Storage>,
    flags: MemFlags,
    size: u64,
    role: Role,
    /// Where the object lies in its storage, if that is a buffer, and in the storage's host view.
    pub(crate) layout: Layout,
    image: Option<ImageInfo>,
    /// The object that this one was made from.
    parent: Option<Arc<Mem>>,
    /// The application's pointer to the object, under `CL_MEM_USE_HOST_PTR`.
    user: Option<HostMemory>,
    mappings: Mutex<map::Mappings>,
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

    fn check_size(context: &Context, size: u64) -> Result<()> {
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

    fn buffer_as(
        role: Role,
        context: &Arc<Context>,
        flags: MemFlags,
        size: u64,
        host: Option<HostMemory>,
    ) -> Result<Arc<Self>> {
        Self::check_size(context, size)?;
        flags.check_host_pointer(host.is_some())?;
        let user = host.filter(|_| flags.has(cl::CL_MEM_USE_HOST_PTR));
        if let Some(mem) = user.and_then(|user| Self::over_shared(context, flags, user)) {
            return mem;
        }
        let mut mem = Self::over(
            context,
            Storage::new(context, None, [size, 1, 1], user).into(),
            flags,
            size,
        );
        mem.role = role;
        mem.fill_in(host.map(|host| (host, Layout::default())))
    }

    /// A plain buffer at the start of `storage`.
    fn over(context: &Arc<Context>, storage: Arc<Storage>, flags: MemFlags, size: u64) -> Self {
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

    /// Gives a new object with new storage its contents.
    fn fill_in(mut self, contents: Option<(HostMemory, Layout)>) -> Result<Arc<Self>> {
        let Mem {
            context,
            storage,
            flags,
            image,
            ..
        } = &self;
        match (contents, &context.pools[..]) {
            (Some((host, layout)), _) => storage.initialize(context, host, layout)?,
            // Such memory often serves only as a pinned source, and never reaches the device.
            (None, _) if flags.has(cl::CL_MEM_ALLOC_HOST_PTR) => {}
            // Programs make images only to ask about them.
            (None, _) if image.is_some() => {}
            (None, [_]) => drop(storage.replica(context, 0)?),
            (None, _) => {}
        }
        self.user = contents
            .map(|(host, _)| host)
            .filter(|_| flags.has(cl::CL_MEM_USE_HOST_PTR));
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

    fn child(
        self: &Arc<Self>,
        flags: MemFlags,
        size: u64,
        layout: Layout,
        image: Option<ImageInfo>,
    ) -> Arc<Self> {
        let origin = layout.offset - self.layout.offset;
        let mut child = Self::over(&self.context, self.storage.clone(), flags, size);
        (child.role, child.layout, child.image, child.parent) =
            (self.role, layout, image, Some(self.clone()));
        child.user = self.user.map(|user| user.part(origin, user.len() - origin));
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

    pub fn user_memory(&self) -> Option<HostMemory> {
        self.user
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

    /// The part of a buffer that starts at `layout`, which is relative to the buffer.
    pub(crate) fn bytes(self: &Arc<Self>, layout: Layout) -> Region {
        Region {
            mem: self.clone(),
            layout: Layout {
                offset: self.layout.offset + layout.offset,
                ..layout
            },
            origin: Origin::default(),
        }
    }

    /// The part of an image that starts at `origin`.
    pub(crate) fn texels(self: &Arc<Self>, origin: Origin) -> Region {
        Region {
            mem: self.clone(),
            layout: self.layout_at(origin.level).shifted(origin.at),
            origin,
        }
    }
}

impl Drop for Mem {
    fn drop(&mut self) {
        if self.has_address() {
            self.context.addresses.forget(self);
        }
        let destructors = std::mem::take(self.destructors.get_mut());
        if !destructors.is_empty() {
            // The parent's destructors, and the context's, come after these.
            let elders = (self.parent.clone(), self.context.clone());
            let call = move || {
                destructors
                    .into_iter()
                    .rev()
                    .for_each(|destructor| destructor());
                drop(elders);
            };
            self.context
                .scheduler
                .after_batches(&self.storage.last_uses(), Box::new(call));
        }
    }
}

/// The start of a rectangle in a memory object.
#[derive(Clone)]
pub(crate) struct Region {
    pub mem: Arc<Mem>,
    /// In the storage if that is a buffer, and in its host view.
    pub layout: Layout,
    /// In the storage if that is an image.
    pub origin: Origin,
}

impl Region {
    pub fn shifted(&self, by: Extent) -> Self {
        let origin = self.origin.shifted(by);
        Region {
            mem: self.mem.clone(),
            layout: self.layout.shifted(by),
            origin,
        }
    }

    pub fn acquire(&self, lanes: &mut [Lane], lane: usize, write: bool) -> Result<Place<'_>> {
        Ok(self
            .mem
            .storage
            .acquire(lanes, lane, write)?
            .place(self.layout, self.origin))
    }
}
