//! Checks the commands on shared virtual memory and on external memory.

use super::transfer::check_migration_flags;
use super::work::{Command, Work};
use crate::error::Result;
use crate::object::memory::mem::{Mem, Role};
use crate::object::queue::Queue;
use opencl_sys as cl;
use std::sync::Arc;
use tuff_vk_backend::HostMemory;

impl Queue {
    /// The shared allocation that holds `address`, and the offset there.
    pub(crate) fn shared_at(&self, name: &str, address: u64) -> Result<(Arc<Mem>, u64)> {
        self.check_svm()?;
        Mem::shared_at(&self.context, address).ok_or_else(|| {
            error!(
                CL_INVALID_VALUE,
                "{name} is not in a shared allocation of the context"
            )
        })
    }

    /// Either end may be any host memory. Both are as long.
    pub fn copy_shared(&self, source: HostMemory, target: HostMemory) -> Result<Command> {
        self.check_svm()?;
        let size = source.len();
        let last_start = source.address().max(target.address());
        ensure!(
            last_start.checked_add(size).is_some(),
            CL_INVALID_VALUE,
            "size overflows"
        );
        ensure!(
            !source.overlaps(&target),
            CL_MEM_COPY_OVERLAP,
            "source and destination overlap"
        );
        if size == 0 {
            return Ok(Command(Work::Nothing));
        }
        let shared_source = Mem::shared_at(&self.context, source.address());
        let shared_target = Mem::shared_at(&self.context, target.address());
        match (shared_source, shared_target) {
            (Some((from, from_offset)), Some((to, to_offset))) => {
                self.copy_buffer((&from, from_offset), (&to, to_offset), size)
            }
            (Some((from, offset)), None) => self.read_buffer(&from, offset, target),
            (None, Some((to, offset))) => self.write_buffer(&to, offset, source),
            (None, None) => Ok(Command(Work::HostCopy { source, target })),
        }
    }

    pub fn fill_shared(&self, address: u64, pattern: &[u8], size: u64) -> Result<Command> {
        let (mem, offset) = self.shared_at("svm_ptr", address)?;
        self.fill_buffer(&mem, pattern, offset, size)
    }

    /// Shared memory stays where it is, so this only checks the flags, and each address and size.
    pub fn migrate_shared(
        &self,
        ranges: &[(u64, u64)],
        flags: cl::cl_mem_migration_flags,
    ) -> Result<Command> {
        self.check_svm()?;
        ensure!(
            !ranges.is_empty(),
            CL_INVALID_VALUE,
            "num_svm_pointers is 0"
        );
        check_migration_flags(flags)?;
        for &(address, size) in ranges {
            let (mem, offset) = self.shared_at("one of svm_pointers", address)?;
            mem.check_range("one of sizes", offset, size)?;
        }
        Ok(Command(Work::Nothing))
    }

    /// Takes external memory from its other users, or gives it back.
    pub fn hand_over(&self, mems: Vec<Arc<Mem>>, take: bool) -> Result<Command> {
        for mem in &mems {
            let Role::External(device) = mem.role() else {
                return Err(error!(
                    CL_INVALID_MEM_OBJECT,
                    "one of mem_objects is not external memory"
                ));
            };
            ensure!(
                Arc::ptr_eq(&mem.context, &self.context) && device == self.device_index,
                CL_INVALID_COMMAND_QUEUE,
                "one of mem_objects was not imported for the queue's context and device"
            );
        }
        Ok(Command(Work::HandOver { mems, take }))
    }
}
