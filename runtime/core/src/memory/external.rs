//! Buffers and images over memory that is imported from a file descriptor.

use super::storage::{Replica, Storage, Tenure};
use super::{ImageDesc, ImageInfo, Mem, MemFlags, Role};
use crate::schedule::{Command, Lane, Work};
use crate::{Context, Device, Error, Queue, Result, cl};
use std::os::fd::BorrowedFd;
use std::sync::Arc;
use tuff_abi::ImageShape;
use tuff_vk_backend::{self as vk, Layout, MemoryHandle, Origin};

/// Memory that another user of `device` has exported.
#[derive(Clone, Copy)]
pub struct Import<'a> {
    pub device: &'static Device,
    pub handle: MemoryHandle,
    pub fd: BorrowedFd<'a>,
}

impl Import<'_> {
    /// Gives the lane.
    fn check(self, context: &Context, flags: MemFlags) -> Result<usize> {
        let (lane, handle) = (context.lane(self.device)?, self.handle);
        ensure!(
            self.device.caps().externals.memory.contains(&handle),
            CL_INVALID_DEVICE,
            "the device cannot import {handle:?} memory"
        );
        let hosted = flags
            .has(cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_ALLOC_HOST_PTR | cl::CL_MEM_COPY_HOST_PTR);
        ensure!(
            !hosted,
            CL_INVALID_VALUE,
            "external memory takes none of the host pointer flags"
        );
        Ok(lane)
    }
}

fn refusal(fault: vk::Error) -> Error {
    match fault {
        vk::Error::Driver(_) => {
            error!(
                CL_INVALID_VALUE,
                "the file descriptor cannot be imported: {fault}"
            )
        }
        _ => Error::allocation(fault),
    }
}

impl Mem {
    pub fn external_buffer(
        context: &Arc<Context>,
        flags: MemFlags,
        size: u64,
        import: Import,
    ) -> Result<Arc<Self>> {
        Self::check_size(context, size)?;
        let lane = import.check(context, flags)?;
        let buffer = vk::Buffer::external(&context.pools[lane], size, import.handle, import.fd)
            .map_err(refusal)?;
        let storage = Storage::new(context, None, [size, 1, 1], None).around(
            lane,
            Replica::Buffer(buffer),
            Tenure::External,
        );
        let mut mem = Self::over(context, storage.into(), flags, size);
        mem.role = Role::External(lane);
        Ok(Arc::new(mem))
    }

    /// The memory holds rows at the pitches of `desc`. With no row pitch, an opaque handle holds a Vulkan image with optimal tiling.
    pub fn external_image(
        context: &Arc<Context>,
        flags: MemFlags,
        desc: ImageDesc,
        import: Import,
    ) -> Result<Arc<Self>> {
        let (lane, (extent, given)) = (import.check(context, flags)?, desc.geometry()?);
        let linear = import.handle == MemoryHandle::DmaBuf || desc.row_pitch != 0;
        let fits = desc.shape != ImageShape::D1Buffer && !(linear && desc.level_count() > 1);
        ensure!(
            fits,
            CL_INVALID_IMAGE_DESCRIPTOR,
            "such an image cannot be made from this kind of handle"
        );
        let layout = if linear {
            given
        } else {
            Layout::packed(0, extent)
        };
        let mut info = ImageInfo::new(context, flags, desc, layout)?;
        let mut storage = info.storage(context, flags, None);
        let (storage, size) = if linear {
            let size = layout.span(extent);
            info.mirror = Some(storage);
            (
                Self::external_buffer(context, flags, size, import)?
                    .storage
                    .clone(),
                size,
            )
        } else {
            let native = vk::ImageDesc {
                mutable: info.native.view != info.native.format,
                ..info.vulkan(flags)
            };
            let image =
                vk::Image::external(&context.pools[lane], native, import.fd).map_err(refusal)?;
            storage = storage.around(lane, Replica::Image(image), Tenure::External);
            let size = storage.bytes();
            (storage.into(), size)
        };
        let mut mem = Self::over(context, storage, flags, size);
        (mem.role, mem.layout, mem.image) = (Role::External(lane), layout, Some(info));
        Ok(Arc::new(mem))
    }

    /// Other devices' replicas and mirrors are stale once its other users have had it.
    pub(crate) fn hand_over(&self, lanes: &mut [Lane], lane: usize, take: bool) -> Result<()> {
        let place = self
            .storage
            .acquire(lanes, lane, true)?
            .place(self.layout, Origin::default());
        lanes[lane].stream.hand_over(place, take)?;
        self.storage.note_use(&lanes[lane], lane);
        Ok(())
    }
}

impl Queue {
    /// Takes external memory from its other users, or gives it back.
    pub fn hand_over(&self, mems: Vec<Arc<Mem>>, take: bool) -> Result<Command> {
        for mem in &mems {
            let Role::External(lane) = mem.role else {
                return Err(error!(
                    CL_INVALID_MEM_OBJECT,
                    "one of mem_objects is not external memory"
                ));
            };
            let own = Arc::ptr_eq(&mem.context, &self.context) && lane == self.lane;
            ensure!(
                own,
                CL_INVALID_COMMAND_QUEUE,
                "one of mem_objects was not imported for the queue's context and device"
            );
        }
        Ok(Command(Work::HandOver { mems, take }))
    }
}
