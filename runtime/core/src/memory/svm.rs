//! Shared virtual memory: a buffer that is always mapped at its own device address.

use super::storage::{Replica, Storage, Tenure};
use super::{MapAccess, Mem, MemFlags, Role};
use crate::schedule::{Command, Work};
use crate::{Context, Error, Event, HostMemory, Order, Queue, Result, cl};
use std::sync::Arc;
use tuff_vk_backend::{Buffer, Sharing};

const MAX_ALIGNMENT: u32 = 4096;

impl Context {
    pub fn check_svm(&self) -> Result<()> {
        let any = self
            .devices()
            .iter()
            .any(|device| device.svm_capabilities() != 0);
        ensure!(
            any,
            CL_INVALID_OPERATION,
            "no device of the context has shared virtual memory"
        );
        Ok(())
    }

    /// The allocation that holds `address`, and the offset there.
    fn shared_at(&self, address: u64) -> Option<(Arc<Mem>, u64)> {
        self.addresses
            .find(0, address)
            .filter(|(mem, offset)| mem.role == Role::Shared && *offset < mem.size)
    }
}

impl Mem {
    /// Its pointer is its [`Self::user_memory`]. An `alignment` of 0 suits every type.
    pub fn shared(
        context: &Arc<Context>,
        flags: cl::cl_svm_mem_flags,
        size: u64,
        alignment: u32,
    ) -> Result<Arc<Self>> {
        let &[device] = context.devices() else {
            return Err(error!(
                CL_INVALID_OPERATION,
                "several devices cannot agree on an address"
            ));
        };
        let (ways, [fine, atomics]) = (
            device.sharing()?,
            [cl::CL_MEM_SVM_FINE_GRAIN_BUFFER, cl::CL_MEM_SVM_ATOMICS].map(|bit| flags & bit != 0),
        );
        let access = flags & !(cl::CL_MEM_SVM_FINE_GRAIN_BUFFER | cl::CL_MEM_SVM_ATOMICS);
        let known =
            access & !(cl::CL_MEM_READ_WRITE | cl::CL_MEM_READ_ONLY | cl::CL_MEM_WRITE_ONLY) == 0;
        ensure!(
            known && (fine || !atomics),
            CL_INVALID_VALUE,
            "flags {flags:#x} is not a valid combination"
        );
        ensure!(
            alignment & alignment.wrapping_sub(1) == 0 && alignment <= MAX_ALIGNMENT,
            CL_INVALID_VALUE,
            "alignment is not a power of two up to {MAX_ALIGNMENT}"
        );
        Self::check_size(context, size)?;
        let able = !atomics || device.svm_capabilities() & cl::CL_DEVICE_SVM_ATOMICS != 0;
        let mut fitting = ways
            .iter()
            .filter(|&&way| able && !(fine && way == Sharing::Twinned));
        // A discrete GPU is slow to reach the host's memory.
        let way = if device.caps().unified_memory {
            fitting.next()
        } else {
            fitting.next_back()
        };
        let &way = way.ok_or_else(|| {
            error!(
                CL_INVALID_OPERATION,
                "the device has no shared memory with flags {flags:#x}"
            )
        })?;
        let (flags, make) = (MemFlags::new(access)?, || {
            Buffer::shared(&context.pools[0], size, alignment.max(1).into(), way)
        });
        let (buffer, memory) = make().or_else(|_| {
            context
                .scheduler
                .drain(0)
                .and_then(|()| make().map_err(Error::allocation))
        })?;
        if way != Sharing::Twinned {
            context
                .scheduler
                .with_lanes(|lanes| lanes[0].stream.pin(&buffer));
        }
        let storage = Storage::new(context, None, [size, 1, 1], Some(memory)).around(
            0,
            Replica::Buffer(buffer),
            Tenure::Shared,
        );
        let mut mem = Self::over(context, storage.into(), flags, size);
        (mem.role, mem.user) = (Role::Shared, Some(memory));
        let mem = Arc::new(mem);
        context.addresses.add(&mem);
        Ok(mem)
    }

    /// The buffer for `CL_MEM_USE_HOST_PTR` on `memory`, if that is shared and aligned as a buffer is.
    pub(super) fn over_shared(
        context: &Arc<Context>,
        flags: MemFlags,
        memory: HostMemory,
    ) -> Option<Result<Arc<Self>>> {
        let (whole, offset) = context
            .shared_at(memory.address())
            .filter(|(_, offset)| offset.is_multiple_of(tuff_abi::BUFFER_ALIGNMENT.into()))?;
        if memory.len() > whole.size - offset {
            return Some(Err(error!(
                CL_INVALID_BUFFER_SIZE,
                "size passes the shared allocation at host_ptr"
            )));
        }
        let mut mem = Self::over(context, whole.storage.clone(), flags, memory.len());
        (mem.role, mem.user, mem.layout.offset) = (Role::Shared, Some(memory), offset);
        Some(Ok(Arc::new(mem)))
    }
}

impl Queue {
    pub fn check_svm(&self) -> Result<()> {
        ensure!(
            self.device().svm_capabilities() != 0,
            CL_INVALID_OPERATION,
            "the device has no shared virtual memory"
        );
        Ok(())
    }

    fn shared_at(&self, name: &str, address: u64) -> Result<(Arc<Mem>, u64)> {
        self.check_svm()?;
        self.context.shared_at(address).ok_or_else(|| {
            error!(
                CL_INVALID_VALUE,
                "{name} is not in a shared allocation of the context"
            )
        })
    }

    /// Either end may be any host memory.
    pub fn copy_shared(&self, source: HostMemory, target: HostMemory) -> Result<Command> {
        self.check_svm()?;
        ensure!(
            [source, target]
                .iter()
                .all(|end| end.address().checked_add(end.len()).is_some()),
            CL_INVALID_VALUE,
            "size overflows"
        );
        ensure!(
            !source.overlaps(target),
            CL_MEM_COPY_OVERLAP,
            "source and destination overlap"
        );
        match [source, target].map(|end| self.context.shared_at(end.address())) {
            _ if source.len() == 0 => Ok(Command(Work::Nothing)),
            [Some(from), Some(to)] => {
                self.copy_buffer((&from.0, from.1), (&to.0, to.1), source.len())
            }
            [Some((from, offset)), None] => self.read_buffer(&from, offset, target),
            [None, Some((to, offset))] => self.write_buffer(&to, offset, source),
            [None, None] => Ok(Command(Work::Move(source, target))),
        }
    }

    pub fn fill_shared(&self, address: u64, pattern: &[u8], size: u64) -> Result<Command> {
        let (mem, offset) = self.shared_at("svm_ptr", address)?;
        self.fill_buffer(&mem, pattern, offset, size)
    }

    pub fn map_shared(
        &self,
        address: u64,
        access: MapAccess,
        size: u64,
        order: Order,
    ) -> Result<Option<Event>> {
        let (mem, offset) = self.shared_at("svm_ptr", address)?;
        Ok(self.map_buffer(&mem, access, offset, size, order)?.event)
    }

    pub fn unmap_shared(&self, address: u64, order: Order) -> Result<Option<Event>> {
        self.unmap(&self.shared_at("svm_ptr", address)?.0, address, order)
    }

    /// Shared memory stays where it is, so this only checks each address and size.
    pub fn migrate_shared(&self, ranges: impl IntoIterator<Item = (u64, u64)>) -> Result<Command> {
        for (address, size) in ranges {
            let (mem, offset) = self.shared_at("one of svm_pointers", address)?;
            mem.check_range("one of sizes", offset, size)?;
        }
        Ok(Command(Work::Nothing))
    }

    /// A command that calls `free` when its turn comes, and ends after that.
    pub fn free_shared(
        &self,
        free: Box<dyn FnOnce() + Send>,
        order: Order,
    ) -> Result<Option<Event>> {
        self.check_svm()?;
        let freed = Event::user(&self.context);
        if let Some(turn) = self.enqueue(
            Command(Work::Nothing),
            Order {
                event: true,
                ..order
            },
        )? {
            let freed = freed.clone();
            turn.on_status(
                cl::CL_COMPLETE,
                Box::new(move |status| {
                    if status == cl::CL_COMPLETE {
                        free();
                    }
                    // Nothing else sets it.
                    let _ = freed.set_status(status);
                }),
            )?;
        }
        self.enqueue(
            Command(Work::Nothing),
            Order {
                after: &[&freed],
                ..order
            },
        )
    }
}
