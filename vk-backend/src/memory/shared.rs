//! Buffers whose [pointer](Buffer::pointer) is good on the host too.

use super::buffer::{ALIGNMENT, Buffer, VECTOR_BYTES};
use super::pool::Pool;
use crate::device::Device;
use crate::error::{Error, Result};
use crate::host::memory::HostMemory;
use crate::memory_types::Placement;
use crate::process::os::{Pages, page_bytes};
use ash::{khr, vk};
use std::sync::Arc;

/// The first gap that is left after an address that is taken. Each later one is twice as wide.
const FIRST_GAP_BYTES: u64 = 4 << 20;
const ATTEMPTS: u32 = 7;
/// A process's pointers have no more.
const POINTER_BITS: u32 = 47;
/// A bias moves device addresses to this part of the host's, which lies clear of programs, heaps and libraries.
const BIASED_START: u64 = 1 << 45;
/// It is a multiple of this, so that it is the same in every process, and saved pipelines stay of use.
const BIAS_UNIT: u64 = 1 << 44;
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

/// Fixes the device's bias, if it has one, by where its first buffer lands.
pub(super) fn choose_bias(pool: &Arc<Pool>) -> Result<()> {
    let device = &pool.device;
    if device.caps.hardware.biased_addresses && device.address_bias.get().is_none() {
        let address = Buffer::new(pool, 1, Placement::Host)?.address;
        device
            .address_bias
            .get_or_init(|| (address - address % BIAS_UNIT).wrapping_sub(BIASED_START));
    }
    Ok(())
}

impl Buffer {
    /// A clean buffer, and the host's memory at its address. `alignment` is a power of two.
    pub fn shared(
        pool: &Arc<Pool>,
        size: u64,
        alignment: u64,
        way: Sharing,
    ) -> Result<(Arc<Self>, HostMemory)> {
        if !pool.device.caps.hardware.device_addresses {
            return Err(Error::Unsupported("buffer addresses"));
        }
        // The process may have something else there. What is held back moves the next try further on.
        let mut passed = Vec::new();
        for gap in (0..ATTEMPTS).map(|attempt| FIRST_GAP_BYTES << attempt) {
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
                buffer.twin.as_ref().map(Pages::span)
            } else {
                buffer
                    .host
                    .filter(|host| host.address() == buffer.pointer())
            };
            match span {
                Some(span) => {
                    let buffer = buffer.cleaned()?;
                    return Ok((buffer.clone(), HostMemory::owned_by(span, buffer)));
                }
                None if way == Sharing::Same || buffer.pointer() >> POINTER_BITS != 0 => break,
                None => passed.extend([
                    buffer,
                    Self::pooled(pool, gap, Placement::Device, ALIGNMENT).map_err(|_| TAKEN)?,
                ]),
            }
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
        let mut placed =
            vk::MemoryMapPlacedInfoEXT::default().placed_address(pages.span().pointer.cast());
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
        buffer.host = Some(pages.span().part(0, size));
        buffer.window = buffer.host;
        // The range is the driver's now, which unmaps it with the memory.
        std::mem::forget(pages);
        Ok(buffer)
    }
}
