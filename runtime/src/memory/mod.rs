//! Memory objects: buffers, sub-buffers and images.

mod flags;
mod format;
mod image;
mod map;
mod storage;
mod texel;

pub use flags::MemFlags;
pub use format::ImageFormat;
pub use image::{ImageDesc, ImageInfo};
pub use map::{MapAccess, Mapped};

use crate::schedule::{Call, Lane};
use crate::{Context, Result, cl};
use parking_lot::Mutex;
use std::sync::Arc;
use storage::Storage;
use tuff_vk_backend::{Extent, HostMemory, Layout, Place};

pub struct Mem {
    pub(crate) context: Arc<Context>,
    pub(crate) storage: Arc<Storage>,
    flags: MemFlags,
    size: u64,
    /// Where the object lies in its storage, if that is a buffer, and in the storage's host view.
    pub(crate) layout: Layout,
    image: Option<ImageInfo>,
    /// The object that this one was made from.
    parent: Option<Arc<Mem>>,
    /// The application's pointer to the object, under `CL_MEM_USE_HOST_PTR`.
    user: Option<HostMemory>,
    mappings: Mutex<Vec<map::Mapping>>,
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
        let most = context.devices().iter().map(|device| device.caps().max_allocation).max().unwrap_or(0);
        ensure!(
            (1..=most).contains(&size),
            CL_INVALID_BUFFER_SIZE,
            "size {size} is not between 1 and {most}"
        );
        flags.check_host_pointer(host.is_some())?;
        let user = host.filter(|_| flags.has(cl::CL_MEM_USE_HOST_PTR));
        let storage = Storage::new(context, None, [size, 1, 1], user);
        Self::root(
            context,
            storage,
            flags,
            size,
            Layout::default(),
            None,
            host.map(|host| (host, Layout::default())),
        )
    }

    fn root(
        context: &Arc<Context>,
        storage: Storage,
        flags: MemFlags,
        size: u64,
        layout: Layout,
        image: Option<ImageInfo>,
        contents: Option<(HostMemory, Layout)>,
    ) -> Result<Arc<Self>> {
        match (contents, &context.pools[..]) {
            (Some((host, layout)), _) => storage.initialize(context, host, layout)?,
            // Such memory often serves only as a pinned source, and never reaches the device.
            (None, _) if flags.has(cl::CL_MEM_ALLOC_HOST_PTR) => {}
            // Programs make images only to ask about them.
            (None, _) if image.is_some() => {}
            (None, [_]) => drop(storage.replica(context, 0)?),
            (None, _) => {}
        }
        Ok(Arc::new(Mem {
            context: context.clone(),
            storage: Arc::new(storage),
            flags,
            size,
            layout,
            image,
            parent: None,
            user: contents.map(|(host, _)| host).filter(|_| flags.has(cl::CL_MEM_USE_HOST_PTR)),
            mappings: Mutex::default(),
            destructors: Mutex::default(),
        }))
    }

    pub(crate) fn overlaps(&self, other: &Mem) -> bool {
        let starts_before_end = |a: &Mem, b: &Mem| a.layout.offset < b.layout.offset + b.size;
        Arc::ptr_eq(&self.storage, &other.storage)
            && starts_before_end(self, other)
            && starts_before_end(other, self)
    }

    pub fn sub_buffer(self: &Arc<Self>, flags: MemFlags, origin: u64, size: u64) -> Result<Arc<Self>> {
        let whole = self.image.is_none() && self.parent.is_none();
        ensure!(whole, CL_INVALID_MEM_OBJECT, "buffer is an image or is itself a sub-buffer");
        let flags = flags.inherit(self.flags)?;
        ensure!(size != 0, CL_INVALID_BUFFER_SIZE, "the region's size is 0");
        self.check_range("the region", origin, size)?;
        let alignment = u64::from(tuff_abi::BUFFER_ALIGNMENT);
        ensure!(
            origin.is_multiple_of(alignment),
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "origin is not a multiple of {alignment}"
        );
        Ok(self.child(flags, size, Layout { offset: origin, ..Layout::default() }, None))
    }

    fn child(
        self: &Arc<Self>,
        flags: MemFlags,
        size: u64,
        layout: Layout,
        image: Option<ImageInfo>,
    ) -> Arc<Self> {
        let origin = layout.offset - self.layout.offset;
        Arc::new(Mem {
            context: self.context.clone(),
            storage: self.storage.clone(),
            flags,
            size,
            layout,
            image,
            parent: Some(self.clone()),
            user: self.user.map(|user| user.part(origin, user.len() - origin)),
            mappings: Mutex::default(),
            destructors: Mutex::default(),
        })
    }

    pub fn flags(&self) -> MemFlags {
        self.flags
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// A sub-buffer's origin in its parent.
    pub fn offset(&self) -> u64 {
        if self.image.is_none() { self.layout.offset } else { 0 }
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
            layout: Layout { offset: self.layout.offset + layout.offset, ..layout },
            origin: [0; 3],
        }
    }

    /// The part of an image that starts at `origin`.
    pub(crate) fn texels(self: &Arc<Self>, origin: Extent) -> Region {
        Region { mem: self.clone(), layout: self.layout.shifted(origin), origin }
    }
}

impl Drop for Mem {
    fn drop(&mut self) {
        let destructors = std::mem::take(self.destructors.get_mut());
        if !destructors.is_empty() {
            // The parent's destructors, and the context's, come after these.
            let elders = (self.parent.clone(), self.context.clone());
            let call = move || {
                destructors.into_iter().rev().for_each(|destructor| destructor());
                drop(elders);
            };
            self.context.scheduler.after_batches(&self.storage.last_uses(), Box::new(call));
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
    pub origin: Extent,
}

impl Region {
    pub fn shifted(&self, by: Extent) -> Self {
        let origin = std::array::from_fn(|axis| self.origin[axis] + by[axis]);
        Region { mem: self.mem.clone(), layout: self.layout.shifted(by), origin }
    }

    pub fn acquire(&self, lanes: &mut [Lane], lane: usize, write: bool) -> Result<Place<'_>> {
        Ok(self.mem.storage.acquire(lanes, lane, write)?.place(self.layout, self.origin))
    }
}
