//! Shared allocations: buffers that the application names by a pointer, which is their device address.
//!
//! One device, the *owner*, makes the buffer and so chooses the address. Any others import its host memory.

use super::flags::MemFlags;
use super::mem::{Mem, Role};
use super::shared_kind::SharedKind;
use super::storage::{Storage, make_room, retry_after_draining};
use crate::error::{Error, Result};
use crate::object::context::{Context, DeviceIndex};
use crate::object::device::Device;
use opencl_sys as cl;
use std::sync::Arc;
use tuff_vk_backend::{self as vk, Buffer, HostMemory, Layout, Sharing};

const SHARING_FLAGS: u64 = cl::CL_MEM_SVM_FINE_GRAIN_BUFFER | cl::CL_MEM_SVM_ATOMICS;
const ACCESS_FLAGS: u64 = cl::CL_MEM_READ_WRITE | cl::CL_MEM_READ_ONLY | cl::CL_MEM_WRITE_ONLY;

#[derive(Clone, Copy)]
pub struct SharedRequest {
    pub kind: SharedKind,
    /// The one that it is associated with.
    pub device: Option<&'static Device>,
    pub size: u64,
    /// A power of two.
    alignment: u32,
    flags: MemFlags,
}

impl SharedRequest {
    pub const MAX_ALIGNMENT: u32 = 4096;

    /// It is aligned for every type.
    pub fn new(kind: SharedKind, device: Option<&'static Device>, size: u64) -> Self {
        SharedRequest {
            kind,
            device,
            size,
            alignment: 1,
            flags: MemFlags::default(),
        }
    }

    /// `alignment` is 0, or a power of two up to [`Self::MAX_ALIGNMENT`].
    pub fn aligned(self, alignment: u32) -> Self {
        let alignment = alignment.max(1);
        SharedRequest { alignment, ..self }
    }

    /// From the arguments of `clSVMAlloc`.
    pub fn of_flags(
        context: &Context,
        flags: cl::cl_svm_mem_flags,
        size: u64,
        alignment: u32,
    ) -> Result<Self> {
        let known = flags & !(SHARING_FLAGS | ACCESS_FLAGS) == 0;
        let coarse_atomics = flags & SHARING_FLAGS == cl::CL_MEM_SVM_ATOMICS;
        ensure!(
            known && !coarse_atomics,
            CL_INVALID_VALUE,
            "flags {flags:#x} is not a valid combination"
        );
        let alignment = alignment.max(1);
        ensure!(
            alignment.is_power_of_two() && alignment <= Self::MAX_ALIGNMENT,
            CL_INVALID_VALUE,
            "alignment is not a power of two up to {}",
            Self::MAX_ALIGNMENT
        );
        let has_atomics =
            |device: &&Device| device.svm_capabilities() & cl::CL_DEVICE_SVM_ATOMICS != 0;
        ensure!(
            flags & cl::CL_MEM_SVM_ATOMICS == 0 || context.devices().iter().any(has_atomics),
            CL_INVALID_OPERATION,
            "no device of the context shares atomics with the host"
        );
        let kind = match flags & cl::CL_MEM_SVM_FINE_GRAIN_BUFFER {
            0 => SharedKind::Coarse,
            _ => SharedKind::Fine,
        };
        Ok(SharedRequest {
            alignment,
            flags: MemFlags::new(flags & ACCESS_FLAGS)?,
            ..Self::new(kind, None, size)
        })
    }

    /// The devices whose kernels are to reach it, the owner first.
    fn users(&self, context: &Context) -> Result<Vec<DeviceIndex>> {
        let kind = self.kind;
        let devices = context.devices();
        let is_for_all = |device: &Device| {
            device.shared_capabilities(kind) & cl::CL_SVM_CAPABILITY_CONTEXT_ACCESS_KHR != 0
        };
        if let Some(device) = self.device {
            let index = context.index_of(device)?;
            ensure!(
                device.shared_capabilities(kind) != 0,
                CL_INVALID_OPERATION,
                "{} has no such allocations",
                device.caps().name
            );
            if !is_for_all(device) {
                return Ok(vec![index]);
            }
        }
        let all = 0..devices.len();
        let (guests, mut users): (Vec<_>, Vec<_>) = (all.clone())
            .filter(|&index| is_for_all(devices[index]))
            .partition(|&index| devices[index].takes_any_pointer());
        // Two GPUs cannot agree on an address, so the first has it.
        users.truncate(1);
        users.extend(guests);
        if users.is_empty() {
            let mut all = all;
            users.extend(all.find(|&index| devices[index].shared_capabilities(kind) != 0));
        }
        ensure!(
            !users.is_empty(),
            CL_INVALID_OPERATION,
            "no device of the context has such allocations"
        );
        Ok(users)
    }
}

/// The host must work on the very memory that kernels do, unless it `may_copy`.
fn choose_sharing(device: &Device, may_copy: bool) -> Result<Sharing> {
    let ways = device.sharing()?.iter();
    let mut fitting = ways.filter(|&&way| may_copy || way != Sharing::Twinned);
    // A discrete GPU is slow to reach the host's memory.
    let way = if device.caps().unified_memory {
        fitting.next()
    } else {
        fitting.next_back()
    };
    way.copied().ok_or_else(|| {
        error!(
            CL_INVALID_OPERATION,
            "{} has no memory that the context's other devices can reach too",
            device.caps().name
        )
    })
}

impl Mem {
    /// Shared virtual memory. Its pointer is its [`Self::user_memory`]. An `alignment` of 0 suits every type.
    pub fn shared(
        context: &Arc<Context>,
        flags: cl::cl_svm_mem_flags,
        size: u64,
        alignment: u32,
    ) -> Result<Arc<Self>> {
        let request = SharedRequest::of_flags(context, flags, size, alignment)?;
        Self::allocate_shared(context, request)
    }

    pub(super) fn allocate_shared(
        context: &Arc<Context>,
        request: SharedRequest,
    ) -> Result<Arc<Self>> {
        let SharedRequest { kind, size, .. } = request;
        let users = request.users(context)?;
        let limits = users
            .iter()
            .map(|&index| context.devices()[index].caps().max_allocation);
        let most = limits.min().unwrap_or(0);
        ensure!(
            (1..=most).contains(&size),
            CL_INVALID_BUFFER_SIZE,
            "size {size} is not between 1 and {most}"
        );

        let owner = users[0];
        let pool = &context.pools[owner];
        make_room(context, owner)?;
        let (buffer, memory) = if kind == SharedKind::Device {
            let make = || match Buffer::reserved(pool, size, request.alignment.into())? {
                buffer if buffer.has_spilled() => Err(vk::Error::OutOfDeviceMemory),
                buffer => Ok(buffer),
            };
            (retry_after_draining(context, owner, make)?, None)
        } else {
            let may_copy = kind == SharedKind::Coarse && users.len() == 1;
            let way = choose_sharing(context.devices()[owner], may_copy)?;
            let make = || Buffer::shared(pool, size, request.alignment.into(), way);
            let (buffer, memory) = retry_after_draining(context, owner, make)?;
            (buffer, Some(memory))
        };
        let needs_clearing = buffer.needs_clearing();
        let mut buffers = vec![(owner, buffer)];
        if let Some(memory) = &memory {
            for &guest in &users[1..] {
                let imported = Buffer::shared_over(&context.pools[guest], memory);
                buffers.push((guest, imported.map_err(Error::allocation)?));
            }
            for (device, buffer) in &buffers {
                if buffer.is_host_memory() {
                    context.streams.pin(*device, buffer);
                }
            }
        }
        let mem = Self::over_buffers(context, buffers, memory, request.flags);
        if needs_clearing {
            // The first command to name it clears it, which must not come after a kernel has found it by a pointer.
            let zero = HostMemory::from_vec(vec![0]);
            (mem.storage).upload_to(context, owner, &zero, Layout::default(), [1; 3])?;
        }
        Ok(mem)
    }

    /// `buffers` are the same memory, each on its device. If they are shared, their pointer leads to the object.
    pub(crate) fn over_buffers(
        context: &Arc<Context>,
        buffers: Vec<(DeviceIndex, Arc<Buffer>)>,
        host: Option<HostMemory>,
        flags: MemFlags,
    ) -> Arc<Self> {
        let size = buffers[0].1.size();
        let is_shared = buffers[0].1.is_shared();
        let storage = Storage::new(context, None, [size, 1, 1], host.clone()).fixed_to(buffers);
        let mut mem = Self::over(context, storage.into(), flags, size);
        mem.user = host;
        if !is_shared {
            return Arc::new(mem);
        }
        mem.role = Role::Shared;
        let mem = Arc::new(mem);
        mem.register_addresses();
        mem
    }

    /// Where the shared allocation starts that it is, or lies in.
    pub(crate) fn pointer(&self) -> Option<u64> {
        let (_, buffer) = self.storage.buffers().next()?;
        (self.role == Role::Shared).then(|| buffer.pointer())
    }

    /// The contents of a shared allocation, if those lie in the host's memory.
    pub(crate) fn host_contents(&self) -> Option<&HostMemory> {
        let (_, buffer) = self.storage.buffers().next()?;
        self.user.as_ref().filter(|_| buffer.is_host_memory())
    }
}
