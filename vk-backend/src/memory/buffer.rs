//! Buffers, pooled, sparse or over imported host memory, and texel views of them.

use super::pool::{Memory, Pool, ResourceId, needs_clearing};
use super::sparse::{self, Sparse};
use crate::error::{Error, Result};
use crate::handles::{buffer_usage, is_importable};
use crate::host::memory::{HostMemory, Span};
use crate::host::pages::Pages;
use crate::memory_types::{HOST_FLAGS, Placement};
use crate::process::exit;
use crate::process::step::Step;
use crate::queues::Families;
use ash::vk;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub(crate) const ALIGNMENT: u64 = tuff_abi::BUFFER_ALIGNMENT as u64;
/// The widest access of a shader.
pub(crate) const VECTOR_BYTES: u64 = 16;
/// Importing at a coarser alignment than this could take in memory that is not mapped.
const SMALLEST_PAGE: u64 = 4096;
const HOST_HANDLE: vk::ExternalMemoryHandleTypeFlags =
    vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;

/// How a shader may come by a buffer's address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// Only from a dispatch that names it.
    Named,
    /// From a pointer that it finds anywhere, too.
    Shared,
    /// The buffer holds nothing. A dispatch names it in place of all the shared ones.
    AllShared,
}

pub struct Buffer {
    pub(crate) raw: vk::Buffer,
    pub(crate) raw_size: u64,
    pub(crate) id: ResourceId,
    /// Where byte 0 lies in `raw`. Whole vectors around the contents are inside `raw`.
    pub(crate) base: u64,
    size: u64,
    pub(crate) address: u64,
    /// The contents, where the host may read and write them.
    pub(crate) host: Option<Span>,
    /// The contents, where the host can write them at speed; reading may be a thousand times slower.
    pub(crate) window: Option<Span>,
    pub(crate) is_staging: bool,
    pub(crate) reach: Reach,
    /// The transfer queues may use it too, with no change of ownership.
    pub(crate) is_concurrent: bool,
    /// The host's caches must be [flushed and invalidated](super::coherence) around its accesses.
    pub(crate) is_incoherent: bool,
    /// Others have had its host memory.
    is_exposed: AtomicBool,
    /// The queue family that stands for its other users, if it is external.
    pub(crate) other_users: u32,
    /// The first batch to use it must clear it.
    needs_clearing: AtomicBool,
    pub(crate) memory: Memory,
    /// Host memory at the same address as the contents.
    pub(crate) twin: Option<Pages>,
    /// Keeps the host from having anything else there.
    pub(super) reservation: Option<Pages>,
    /// The host memory that it was made over.
    imported: Option<HostMemory>,
    pool: Arc<Pool>,
}

impl Buffer {
    /// Its contents may be anything.
    pub fn new(pool: &Arc<Pool>, size: u64, placement: Placement) -> Result<Arc<Self>> {
        Self::pooled(pool, size, placement, ALIGNMENT).map(Arc::new)
    }

    /// Its contents may be anything but another client's data.
    pub fn clean(pool: &Arc<Pool>, size: u64, placement: Placement) -> Result<Arc<Self>> {
        Self::pooled(pool, size, placement, ALIGNMENT)?.cleaned()
    }

    /// For a buffer that nothing has used yet.
    pub(crate) fn cleaned(mut self) -> Result<Arc<Self>> {
        match self.window {
            _ if !needs_clearing() => {}
            // The host may write a mapped buffer before any batch has used it, so clearing cannot wait for one. A
            // large window stays shut until then instead.
            Some(span)
                if self.host.is_some()
                    || self.size <= self.pool.device.caps.tuning.window_bytes =>
            {
                self.invalidate(span)?;
                // SAFETY: the memory is the new buffer's, and nothing else knows of it.
                unsafe { span.pointer.write_bytes(0, self.size as usize) };
                self.flush(span)?;
            }
            _ => self.needs_clearing = true.into(),
        }
        Ok(Arc::new(self))
    }

    /// Whether the first command to name it will clear it.
    pub fn needs_clearing(&self) -> bool {
        self.needs_clearing.load(Relaxed)
    }

    /// True once at most.
    pub(crate) fn take_needs_clearing(&self) -> bool {
        self.needs_clearing() && self.needs_clearing.swap(false, Relaxed)
    }

    pub(crate) fn staging(pool: &Arc<Pool>, size: u64) -> Result<Arc<Self>> {
        let mut buffer = Self::pooled(pool, size, Placement::Host, ALIGNMENT)?;
        buffer.is_staging = true;
        Ok(Arc::new(buffer))
    }

    /// No other buffer has a byte of the aligned units that it lies in.
    pub(crate) fn pooled(
        pool: &Arc<Pool>,
        size: u64,
        placement: Placement,
        alignment: u64,
    ) -> Result<Self> {
        let device = &pool.device;
        let caps = &device.caps;
        if placement == Placement::Device
            && size > caps.max_memory_object
            && size <= caps.max_allocation
        {
            return Self::sparse(pool, size, alignment);
        }
        // A 32-bit process has no addresses to spare.
        let is_worth_mapping = size <= caps.tuning.window_bytes || usize::BITS == 64;
        let placement = match placement {
            Placement::Device if caps.unified_memory => Placement::Unified,
            Placement::Device if caps.mappable_memory && is_worth_mapping => Placement::Window,
            other => other,
        };
        // Vulkan aligns the offset in a memory object, but not the address of the object itself.
        let mut buffer = Self::unbound(
            pool,
            size,
            size.next_multiple_of(alignment) + alignment,
            None,
        )?;
        let mut requirements = buffer.requirements();
        requirements.alignment = requirements.alignment.max(2 * ALIGNMENT).max(alignment);
        let block = pool.allocate(requirements, placement, true)?;
        let memory = block.memory();
        let offset = block.allocation.offset();
        let is_coherent = block.flags().contains(HOST_FLAGS);
        buffer.is_incoherent = placement == Placement::Unified && !is_coherent;
        let is_mapped = placement != Placement::Device && (is_coherent || buffer.is_incoherent);
        let mapped = block.allocation.mapped_ptr().filter(|_| is_mapped);
        buffer.memory = Memory::Pooled(block);
        let start = buffer.bind(memory, offset)?;
        buffer.base = start.next_multiple_of(alignment) - start;
        buffer.address = start + buffer.base;
        if let Some(mapped) = mapped {
            // The allocation stays mapped while the buffer lives, and holds `base + size` bytes.
            let pointer = mapped
                .as_ptr()
                .cast::<u8>()
                .wrapping_add(buffer.base as usize);
            buffer.window = Some(Span { pointer, len: size });
            buffer.host = buffer.window.filter(|_| placement != Placement::Window);
        }
        Ok(buffer)
    }

    /// One that lies in several allocations.
    fn sparse(pool: &Arc<Pool>, size: u64, alignment: u64) -> Result<Self> {
        let padded = size.next_multiple_of(alignment) + alignment;
        let mut buffer = Self::create(
            pool,
            size,
            padded,
            None,
            vk::BufferCreateFlags::SPARSE_BINDING,
        )?;
        let mut pieces = Vec::new();
        let bound = sparse::bind_in_pieces(
            pool,
            Sparse::Buffer(buffer.raw),
            buffer.requirements(),
            &mut pieces,
        );
        buffer.memory = Memory::Pieces(pieces);
        bound?;
        let start = buffer.raw_address();
        buffer.base = start.next_multiple_of(alignment) - start;
        buffer.address = start + buffer.base;
        Ok(buffer)
    }

    /// A buffer that is the given host memory, with no copy.
    pub fn import(pool: &Arc<Pool>, host: &HostMemory) -> Result<Arc<Self>> {
        Self::imported(pool, host).map(Arc::new)
    }

    pub(super) fn imported(pool: &Arc<Pool>, host: &HostMemory) -> Result<Self> {
        const REFUSED: Error = Error::Unsupported("importing this host memory");
        Step::Allocate.begin()?;
        let device = &pool.device;
        let (Some(import), Some(page)) = (&device.host_import, device.caps.import_alignment) else {
            return Err(REFUSED);
        };

        if !host.address().is_multiple_of(ALIGNMENT) || page > SMALLEST_PAGE {
            return Err(REFUSED);
        }
        if !is_importable(
            &device.instance.raw,
            device.physical,
            &device.caps.hardware,
            HOST_HANDLE,
        ) {
            return Err(REFUSED);
        }
        let base = host.address() % page;
        let bytes = (base + host.len()).next_multiple_of(page);
        let pointer = host.as_ptr().wrapping_sub(base as usize).cast();
        let mut buffer = Self::unbound(pool, host.len(), bytes, Some(HOST_HANDLE))?;

        let mut properties = vk::MemoryHostPointerPropertiesEXT::default();
        // SAFETY: `pointer` is aligned as the device asks and lies in mapped pages.
        unsafe {
            let query = import.fp().get_memory_host_pointer_properties_ext;
            query(device.raw.handle(), HOST_HANDLE, pointer, &mut properties).result()?;
        }
        let requirements = buffer.requirements();
        let allowed = properties.memory_type_bits & requirements.memory_type_bits;
        let index = device
            .caps
            .memory
            .suiting(Placement::Host, allowed)
            .next()
            .filter(|_| requirements.size <= bytes)
            .ok_or(REFUSED)?;
        let mut source = vk::ImportMemoryHostPointerInfoEXT::default()
            .handle_type(HOST_HANDLE)
            .host_pointer(pointer);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(bytes)
            .memory_type_index(index);
        // SAFETY: by `HostMemory`'s contract the pages outlive the buffer's use.
        unsafe { buffer.bind_alone(info.push_next(&mut source)) }?;
        buffer.address += base;
        buffer.base = base;
        buffer.host = Some(host.span());
        buffer.window = buffer.host;
        buffer.imported = Some(host.clone());
        if buffer.address % ALIGNMENT != 0 {
            return Err(REFUSED);
        }
        Ok(buffer)
    }

    pub(crate) fn unbound(
        pool: &Arc<Pool>,
        size: u64,
        padded: u64,
        external: Option<vk::ExternalMemoryHandleTypeFlags>,
    ) -> Result<Self> {
        Self::create(pool, size, padded, external, vk::BufferCreateFlags::empty())
    }

    fn create(
        pool: &Arc<Pool>,
        size: u64,
        padded: u64,
        external: Option<vk::ExternalMemoryHandleTypeFlags>,
        flags: vk::BufferCreateFlags,
    ) -> Result<Self> {
        Step::Allocate.begin()?;
        let mut handles = vk::ExternalMemoryBufferCreateInfo::default()
            .handle_types(external.unwrap_or_default());
        let mut info = vk::BufferCreateInfo::default()
            .flags(flags)
            .size(padded)
            .usage(buffer_usage(&pool.device.caps.hardware));
        if external.is_some() {
            info = info.push_next(&mut handles);
        }
        let Families { main, transfer, .. } = pool.device.caps.families;
        let sharers = transfer
            .filter(|_| external.is_none())
            .map(|family| [main, family.index]);
        if let Some(sharers) = &sharers {
            info = info
                .sharing_mode(vk::SharingMode::CONCURRENT)
                .queue_family_indices(sharers);
        }
        // SAFETY: `info` and its chain outlive the call.
        let raw = unsafe { pool.device.raw.create_buffer(&info, None) }?;

        Ok(Buffer {
            raw,
            raw_size: padded,
            base: 0,
            size,
            address: 0,
            host: None,
            window: None,
            id: pool.new_id(),
            is_staging: false,
            reach: Reach::Named,
            is_concurrent: sharers.is_some(),
            is_incoherent: false,
            is_exposed: false.into(),
            other_users: vk::QUEUE_FAMILY_EXTERNAL,
            needs_clearing: false.into(),
            memory: Memory::Unbound,
            imported: None,
            twin: None,
            reservation: None,
            pool: pool.clone(),
        })
    }

    pub(crate) fn requirements(&self) -> vk::MemoryRequirements {
        // SAFETY: the buffer is live.
        unsafe {
            self.pool
                .device
                .raw
                .get_buffer_memory_requirements(self.raw)
        }
    }

    /// Gives an unbound buffer a memory object of its own.
    ///
    /// # Safety
    /// `info` must be valid for the device, and meet the buffer's requirements.
    pub(crate) unsafe fn bind_alone(
        &mut self,
        info: vk::MemoryAllocateInfo,
    ) -> Result<vk::DeviceMemory> {
        let mut flags = vk::MemoryAllocateFlagsInfo::default();
        if self.pool.device.caps.hardware.device_addresses {
            flags.flags = vk::MemoryAllocateFlags::DEVICE_ADDRESS;
        }
        // SAFETY: the caller's promise.
        let memory = unsafe { self.pool.device.allocate_alone(&info.push_next(&mut flags)) }?;
        self.memory = Memory::Alone(memory);
        self.address = self.bind(memory, 0)?;
        Ok(memory)
    }

    /// Returns the address of `raw`.
    pub(crate) fn bind(&self, memory: vk::DeviceMemory, offset: u64) -> Result<u64> {
        let device = &self.pool.device;
        // SAFETY: the memory was allocated to this buffer's requirements.
        unsafe { device.raw.bind_buffer_memory(self.raw, memory, offset) }?;
        Ok(self.raw_address())
    }

    fn raw_address(&self) -> u64 {
        let device = &self.pool.device;
        if !device.caps.hardware.device_addresses {
            static NEXT: AtomicU64 = AtomicU64::new(0);
            // The compiler's tags for local and private memory lie above these numbers.
            return (NEXT.fetch_add(1, Relaxed) % (1 << 30) + 1) << 32;
        }
        let info = vk::BufferDeviceAddressInfo::default().buffer(self.raw);
        // SAFETY: the buffer is bound, and was made for addressing.
        unsafe {
            match &device.addresses {
                Some(extension) => extension.get_buffer_device_address(&info),
                None => device.raw.get_buffer_device_address(&info),
            }
        }
    }

    pub fn pool(&self) -> &Arc<Pool> {
        &self.pool
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// A multiple of [`tuff_abi::BUFFER_ALIGNMENT`]. On a device that has no addresses it is what
    /// [`tuff_abi::Binding::Buffer`] describes.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// Its address as kernels and the application see it: less the device's [bias](crate::Device::address_bias).
    pub fn pointer(&self) -> u64 {
        self.address.wrapping_sub(self.pool.device.address_bias())
    }

    /// The size with the rest of the last vector, which commands may touch.
    pub(crate) fn padded_size(&self) -> u64 {
        self.size.next_multiple_of(VECTOR_BYTES)
    }

    /// The contents, where the host can reach them. Unless the buffer has [`Placement::Host`], a transfer to or from
    /// that very memory must come before the host reads it and after it writes.
    pub fn host(self: &Arc<Self>) -> Option<HostMemory> {
        self.is_exposed.store(true, Relaxed);
        Some(HostMemory::owned_by(self.host?, self.clone()))
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if exit::has_begun() {
            return;
        }
        if let Some(host) = self.host.filter(|_| *self.is_exposed.get_mut()) {
            // A write that is still in the host's cache would land in the memory's next buffer. Nothing can be done
            // about a failure.
            let _ = self.flush(host);
        }
        let device = &self.pool.device.raw;
        // SAFETY: a batch that uses the buffer holds it, so none does.
        unsafe { device.destroy_buffer(self.raw, None) };
        // Before the address can go to another buffer.
        self.twin = None;
        self.reservation = None;
        self.pool.free(
            self.id,
            std::mem::replace(&mut self.memory, Memory::Unbound),
        );
    }
}

/// Part of a buffer seen as a row of texels.
pub struct TexelView {
    pub(crate) raw: vk::BufferView,
    pub(crate) buffer: Arc<Buffer>,
}

impl TexelView {
    /// The format must support both uniform and storage texels, as every buffer allows both.
    pub fn new(
        buffer: &Arc<Buffer>,
        format: vk::Format,
        offset: u64,
        bytes: u64,
    ) -> Result<Arc<Self>> {
        Step::Allocate.begin()?;
        let device = &buffer.pool.device;
        let offset = buffer.base + offset;
        if !offset.is_multiple_of(device.caps.limits.min_texel_buffer_offset_alignment) {
            return Err(Error::Unsupported("a texel buffer at this offset"));
        }
        let info = vk::BufferViewCreateInfo::default()
            .buffer(buffer.raw)
            .format(format)
            .offset(offset)
            .range(bytes);
        // SAFETY: the buffer is live and was made for texel views.
        let raw = unsafe { device.raw.create_buffer_view(&info, None) }?;
        Ok(Arc::new(TexelView {
            raw,
            buffer: buffer.clone(),
        }))
    }

    pub fn buffer(&self) -> &Arc<Buffer> {
        &self.buffer
    }
}

impl Drop for TexelView {
    fn drop(&mut self) {
        if exit::has_begun() {
            return;
        }
        // SAFETY: a batch that uses the view holds it, so none does.
        unsafe {
            self.buffer
                .pool
                .device
                .raw
                .destroy_buffer_view(self.raw, None)
        }
    }
}
