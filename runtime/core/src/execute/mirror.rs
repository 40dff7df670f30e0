//! Keeps an image that was made from a buffer in step with that buffer, around a launch.

use super::device::DeviceExecutor;
use crate::command::launch::{Launch, MemUse};
use crate::object::memory::image_info::Mirror;
use crate::object::memory::mem::Mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use tuff_vk_backend::{self as vk, Layout, Origin, Place, Snapshot};

/// An image that the launch may write, and what its buffer held before if the launch may write that too.
pub(super) struct WrittenMirror<'a> {
    mem: &'a Mem,
    mirror: &'a Mirror,
    before: Option<Snapshot>,
}

impl DeviceExecutor {
    /// Call it before the launch counts its own writes, which the mirrors will lack.
    pub(super) fn refresh_mirrors<'a>(
        &mut self,
        launch: &'a Launch,
    ) -> vk::Result<Vec<WrittenMirror<'a>>> {
        let mut written = Vec::new();
        for MemUse { mem, write, .. } in &launch.mems {
            let Some(mirror) = mem.mirror() else { continue };
            self.refresh(mem, mirror)?;
            if !write {
                continue;
            }
            let is_rival = |other: &MemUse| {
                other.write && !Arc::ptr_eq(&other.mem, mem) && other.mem.overlaps(mem)
            };
            let mut before = None;
            if launch.mems.iter().any(is_rival)
                && let Some(buffer) = mem.storage.acquire(self.index, false).buffer()
            {
                before = Some(
                    self.stream
                        .snapshot(buffer, mem.layout.offset, mem.size())?,
                );
            }
            written.push(WrittenMirror {
                mem,
                mirror,
                before,
            });
        }
        Ok(written)
    }

    fn image_of<'a>(&self, mirror: &'a Mirror) -> Place<'a> {
        let replica = mirror
            .storage
            .replica(self.index)
            .expect("a launch allocates its mirrors");
        replica.place(Layout::default(), Origin::default())
    }

    fn refresh(&mut self, mem: &Mem, mirror: &Mirror) -> vk::Result<()> {
        let version = &mirror.versions[self.index];
        // Writes through pointers are not counted.
        if version.load(Relaxed) == mem.storage.version() && !mem.has_address() {
            return Ok(());
        }
        let buffer = mem
            .storage
            .acquire(self.index, false)
            .place(mem.layout, Origin::default());
        self.stream
            .copy(buffer, self.image_of(mirror), mirror.extent)?;
        version.store(mem.storage.version(), Relaxed);
        Ok(())
    }

    /// Copies the mirror into its buffer. If the launch may have written both, only what has changed is copied.
    pub(super) fn write_back(
        &mut self,
        WrittenMirror {
            mem,
            mirror,
            before,
        }: WrittenMirror,
    ) -> vk::Result<()> {
        let image = self.image_of(mirror);
        let buffer = mem
            .storage
            .acquire(self.index, true)
            .place(mem.layout, Origin::default());
        let Some(before) = before else {
            self.stream.copy(image, buffer, mirror.extent)?;
            mirror.versions[self.index].store(mem.storage.version(), Relaxed);
            return Ok(());
        };
        // Starting from the snapshot leaves the gaps between rows unchanged.
        let after = self.stream.snapshot(before.contents(), 0, mem.size())?;
        let rows = Layout {
            offset: 0,
            ..mem.layout
        };
        self.stream
            .copy(image, Place::Buffer(after.contents(), rows), mirror.extent)?;
        self.stream.merge(&before, after.contents(), 0)
    }
}
