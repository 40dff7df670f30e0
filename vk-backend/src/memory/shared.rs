//! Buffers whose [pointer](Buffer::pointer) is good on the host too, or at least means nothing else there.

use super::bias::BIASED_START;
use super::buffer::{ALIGNMENT, Buffer, Reach, VECTOR_BYTES};
use super::pool::{Memory, Pool};
use crate::device::Device;
use crate::error::{Error, Result};
use crate::host::memory::HostMemory;
use crate::host::memory::Span;
use crate::host::pages::Pages;
use crate::memory_types::Placement;
use crate::os::page_bytes;
use ash::{khr, vk};
use std::sync::Arc;
use tuff_abi::DeviceKind;

/// The first gap that is left after an address that is taken. Each later one is twice as wide.
const FIRST_GAP_BYTES: u64 = 4 << 20;
const ATTEMPTS: u32 = 7;
/// A process's pointers have no more.
const POINTER_BITS: u32 = 47;
const TAKEN: Error = Error::Unsupported("an address that the host can have too");

/// How the host gets at a device address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// The driver's addresses are the host's.
    Same,
    /// The buffer is host memory, which the driver maps at the buffer's address.
    Placed,
    /// The host has other memory at that address, and transfers keep the two in step.
    Twinned,
}

impl Sharing {
    /// The ways that work on a device, found by trying.
    pub fn probe(device: Arc<Device>) -> Result<Vec<Sharing>> {
        let pool = Pool::unowned(device, Default::default())?;
        let mut ways = Vec::new();
        for way in [Sharing::Same, Sharing::Placed, Sharing::Twinned] {
            match Buffer::shared(&pool, 1, 1, way) {
                Ok(_) if way == Sharing::Same => return Ok(vec![way]),
                Ok(_) => ways.push(way),
                Err(Error::Unsupported(_) | Error::Driver(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(ways)
    }
}

impl Buffer {
    /// A clean buffer, and the host's memory at its address. `alignment` is a power of two.
    pub fn shared(
        pool: &Arc<Pool>,
        size: u64,
        alignment: u64,
        way: Sharing,
    ) -> Result<(Arc<Self>, HostMemory)> {
        let (buffer, span) = Self::at_free_address(pool, || {
            let mut buffer = match way {
                Sharing::Same => {
                    Self::pooled(pool, size, Placement::Host, alignment.max(ALIGNMENT))?
                }
                Sharing::Placed => Self::placed(pool, size, alignment)?,
                Sharing::Twinned => {
                    Self::pooled(pool, size, Placement::Device, alignment.max(page_bytes()))?
                }
            };
            let span = if way == Sharing::Twinned {
                buffer.twin = Pages::at(buffer.pointer(), size);
                buffer.twin.as_ref().map(|twin| Span::of(twin, size))
            } else {
                buffer
                    .host
                    .filter(|host| host.address() == buffer.pointer())
            };
            let is_hopeless = way == Sharing::Same || buffer.pointer() >> POINTER_BITS != 0;
            if span.is_none() && is_hopeless {
                return Err(TAKEN);
            }
            Ok((buffer, span))
        })?;
        Ok((buffer.clone(), HostMemory::owned_by(span, buffer)))
    }

    /// A clean buffer in the device's memory. The host has no memory at its pointer, and nothing else in the process
    /// has that pointer, on any device.
    pub fn reserved(pool: &Arc<Pool>, size: u64, alignment: u64) -> Result<Arc<Self>> {
        let device = &pool.device;
        let page = page_bytes();
        let is_hosts = device.caps.kind == DeviceKind::Cpu && device.address_bias() == 0;
        let alignment = alignment.max(if is_hosts { ALIGNMENT } else { page });
        let (buffer, ()) = Self::at_free_address(pool, || {
            let mut buffer = Self::pooled(pool, size, Placement::Device, alignment)?;
            let pointer = buffer.pointer();
            if is_hosts || buffer.window.is_some_and(|span| span.address() == pointer) {
                return Ok((buffer, Some(())));
            }
            // A pointer past the host's can clash only with another device's, and a lower one stands in for it.
            let start = match pointer >> POINTER_BITS {
                0 => pointer,
                _ => pointer % (2 * BIASED_START),
            };
            // With the padding, neighbours' ranges touch, and the system counts them as one mapping.
            let bytes = (buffer.raw_size - buffer.base) / page * page;
            buffer.reservation = Pages::reserved_at(start, bytes);
            let is_reserved = buffer.reservation.is_some();
            Ok((buffer, is_reserved.then_some(())))
        })?;
        Ok(buffer)
    }

    /// Another device's [shared](Self::shared) host memory, at the same pointer.
    pub fn shared_over(pool: &Arc<Pool>, host: &HostMemory) -> Result<Arc<Self>> {
        let mut buffer = Self::imported(pool, host)?;
        if !buffer.is_host_memory() {
            return Err(TAKEN);
        }
        buffer.reach = Reach::Shared;
        Ok(Arc::new(buffer))
    }

    /// Whether the host finds the very contents at the buffer's pointer.
    pub fn is_host_memory(&self) -> bool {
        self.host
            .is_some_and(|host| host.address() == self.pointer())
    }

    /// Whether kernels may find pointers to it anywhere.
    pub fn is_shared(&self) -> bool {
        self.reach == Reach::Shared
    }

    /// Whether a discrete GPU's memory was full, so that the buffer lies in the host's.
    pub fn has_spilled(&self) -> bool {
        let blocks = match &self.memory {
            Memory::Pooled(block) => std::slice::from_ref(block),
            Memory::Pieces(pieces) => pieces,
            Memory::Unbound | Memory::Alone(_) => &[],
        };
        let local = vk::MemoryPropertyFlags::DEVICE_LOCAL;
        !self.pool().device.caps.unified_memory
            && blocks.iter().any(|block| !block.flags().contains(local))
    }

    /// Calls `attempt` until it gives something beside its buffer, which says that the address was free.
    fn at_free_address<T>(
        pool: &Arc<Pool>,
        attempt: impl Fn() -> Result<(Self, Option<T>)>,
    ) -> Result<(Arc<Self>, T)> {
        if !pool.device.caps.hardware.device_addresses {
            return Err(Error::Unsupported("buffer addresses"));
        }
        // The process may have something else there. What is held back moves the next try further on.
        let mut passed = Vec::new();
        for gap in (0..ATTEMPTS).map(|attempt| FIRST_GAP_BYTES << attempt) {
            let (mut buffer, found) = attempt()?;
            if let Some(found) = found {
                buffer.reach = Reach::Shared;
                return Ok((buffer.cleaned()?, found));
            }
            let filler = Self::pooled(pool, gap, Placement::Device, ALIGNMENT);
            passed.extend([buffer, filler.map_err(|_| TAKEN)?]);
        }
        Err(TAKEN)
    }

    /// It has no host memory if its address is taken.
    fn placed(pool: &Arc<Pool>, size: u64, alignment: u64) -> Result<Self> {
        const REFUSED: Error = Error::Unsupported("mapping memory at a chosen address");
        let device = &pool.device;
        let page = device
            .caps
            .placed_alignment
            .ok_or(REFUSED)?
            .max(page_bytes());
        let mut buffer = Self::unbound(pool, size, size.next_multiple_of(VECTOR_BYTES), None)?;
        let requirements = buffer.requirements();
        let types = &device.caps.memory;
        let mut suiting = types.suiting(Placement::Host, requirements.memory_type_bits);
        let is_cached = |&index: &u32| {
            types
                .flags(index)
                .contains(vk::MemoryPropertyFlags::HOST_CACHED)
        };
        let index = suiting.find(is_cached).ok_or(REFUSED)?;
        let bytes = requirements.size.next_multiple_of(page);
        // SAFETY: the type and size are those that the buffer asked for.
        let memory = unsafe {
            buffer.bind_alone(
                vk::MemoryAllocateInfo::default()
                    .allocation_size(bytes)
                    .memory_type_index(index),
            )
        }?;
        let aligned = buffer.address.is_multiple_of(page.max(alignment));
        let Some(pages) = aligned
            .then(|| Pages::at(buffer.pointer(), bytes))
            .flatten()
        else {
            return Ok(buffer);
        };
        let mut placed = vk::MemoryMapPlacedInfoEXT::default()
            .placed_address(Span::of(&pages, bytes).pointer.cast());
        let info = vk::MemoryMapInfoKHR::default()
            .flags(vk::MemoryMapFlags::PLACED_EXT)
            .memory(memory)
            .size(vk::WHOLE_SIZE)
            .push_next(&mut placed);
        let functions = khr::map_memory2::Device::new(&device.instance.raw, &device.raw);
        // SAFETY: the memory is host-visible and not mapped, and the pages that it replaces are ours.
        unsafe {
            (functions.fp().map_memory2_khr)(device.raw.handle(), &info, &mut std::ptr::null_mut())
        }
        .result()?;
        buffer.host = Some(Span::of(&pages, bytes).part(0, size));
        buffer.window = buffer.host;
        // The range is the driver's now, which unmaps it with the memory.
        std::mem::forget(pages);
        Ok(buffer)
    }
}
