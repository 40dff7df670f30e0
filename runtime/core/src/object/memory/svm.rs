//! Shared virtual memory: a buffer that is always mapped at its own device address.

use super::flags::MemFlags;
use super::mem::{Mem, Role};
use super::storage::{Replica, Storage, retry_after_draining};
use crate::error::Result;
use crate::object::context::Context;
use crate::object::device::Device;
use opencl_sys as cl;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use tuff_vk_backend::{Buffer, Sharing};

const MAX_ALIGNMENT: u32 = 4096;
const SHARING_FLAGS: u64 = cl::CL_MEM_SVM_FINE_GRAIN_BUFFER | cl::CL_MEM_SVM_ATOMICS;
const ACCESS_FLAGS: u64 = cl::CL_MEM_READ_WRITE | cl::CL_MEM_READ_ONLY | cl::CL_MEM_WRITE_ONLY;

/// Owns the allocations that the application has only a pointer to.
///
/// Each of those holds the context, so the context cannot own them. Whoever holds the application's
/// references to the context holds this too, and what is not freed goes with it.
pub struct SharedAllocations {
    context: Arc<Context>,
    by_address: Mutex<FxHashMap<u64, Arc<Mem>>>,
}

impl SharedAllocations {
    pub fn new(context: &Arc<Context>) -> Self {
        SharedAllocations {
            context: context.clone(),
            by_address: Mutex::default(),
        }
    }

    /// An `alignment` of 0 suits every type.
    pub fn allocate(
        &self,
        flags: cl::cl_svm_mem_flags,
        size: u64,
        alignment: u32,
    ) -> Result<*mut u8> {
        let mem = Mem::shared(&self.context, flags, size, alignment)?;
        let pointer = mem
            .user_memory()
            .expect("shared memory has a pointer")
            .as_ptr();
        self.by_address.lock().insert(pointer as u64, mem);
        Ok(pointer)
    }

    /// Commands that use it keep the memory until they end. A null pointer is no error.
    pub fn free(&self, address: u64) -> Result<()> {
        let freed = self.by_address.lock().remove(&address);
        ensure!(
            freed.is_some() || address == 0,
            CL_INVALID_VALUE,
            "svm_pointer is not a shared allocation of the context"
        );
        Ok(())
    }
}

fn choose_sharing(device: &Device, flags: cl::cl_svm_mem_flags) -> Result<Sharing> {
    let fine = flags & cl::CL_MEM_SVM_FINE_GRAIN_BUFFER != 0;
    let atomics = flags & cl::CL_MEM_SVM_ATOMICS != 0;
    let able = !atomics || device.svm_capabilities() & cl::CL_DEVICE_SVM_ATOMICS != 0;
    let mut fitting = device
        .sharing()?
        .iter()
        .filter(|&&way| able && !(fine && way == Sharing::Twinned));
    // A discrete GPU is slow to reach the host's memory.
    let way = if device.caps().unified_memory {
        fitting.next()
    } else {
        fitting.next_back()
    };
    way.copied().ok_or_else(|| {
        error!(
            CL_INVALID_OPERATION,
            "the device has no shared memory with flags {flags:#x}"
        )
    })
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
        let known = flags & !(SHARING_FLAGS | ACCESS_FLAGS) == 0;
        let coarse_atomics = flags & SHARING_FLAGS == cl::CL_MEM_SVM_ATOMICS;
        ensure!(
            known && !coarse_atomics,
            CL_INVALID_VALUE,
            "flags {flags:#x} is not a valid combination"
        );
        let alignment = alignment.max(1);
        ensure!(
            alignment.is_power_of_two() && alignment <= MAX_ALIGNMENT,
            CL_INVALID_VALUE,
            "alignment is not a power of two up to {MAX_ALIGNMENT}"
        );
        Self::check_size(context, size)?;
        let way = choose_sharing(device, flags)?;
        let flags = MemFlags::new(flags & ACCESS_FLAGS)?;

        let make = || Buffer::shared(&context.pools[0], size, alignment.into(), way);
        let (buffer, memory) = retry_after_draining(context, 0, make)?;
        if way != Sharing::Twinned {
            context.streams.pin(0, &buffer);
        }
        let storage = Storage::new(context, None, [size, 1, 1], Some(memory.clone()));
        let storage = storage.adopting(0, Replica::Buffer(buffer));
        let mut mem = Self::over(context, storage.into(), flags, size);
        mem.role = Role::Shared;
        mem.user = Some(memory);
        let mem = Arc::new(mem);
        mem.register_addresses();
        Ok(mem)
    }
}
