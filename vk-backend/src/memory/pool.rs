//! One client's device memory.

use crate::device::Device;
use crate::error::{Error, Result, TransferShader};
use crate::memory_types::Placement;
use crate::process::exit;
use crate::process::step::Step;
use crate::transfer_shaders::TransferShaders;
use ash::vk;
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationError, AllocationSizes, AllocatorDebugSettings, MemoryLocation};
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use tuff_abi::Quirks;

const LARGE_PAGE: u64 = 2 << 20;
const MAX_SPARE_BLOCKS: usize = 32;
/// Spare blocks take up to the device's memory divided by this.
const SPARE_SHARE: u64 = 16;

/// How many pools there have been.
static POOLS: AtomicU64 = AtomicU64::new(0);

/// Whether new memory may hold another client's data. Drivers clear memory only between processes.
pub(crate) fn needs_clearing() -> bool {
    POOLS.load(Relaxed) > 1
}

/// What a buffer or image is bound to.
pub(crate) enum Memory {
    Unbound,
    Pooled(Block),
    /// Of a sparse buffer or image.
    Pieces(Vec<Block>),
    /// A memory object of its own.
    Alone(vk::DeviceMemory),
}

/// Memory for one buffer or image.
pub(crate) struct Block {
    pub allocation: Allocation,
    request: Request,
}

impl Block {
    pub fn flags(&self) -> vk::MemoryPropertyFlags {
        self.allocation.memory_properties()
    }

    pub fn memory(&self) -> vk::DeviceMemory {
        // SAFETY: the memory object is used only for binding, within this allocation.
        unsafe { self.allocation.memory() }
    }
}

/// Tells a buffer or image from the others that its pool has now. The numbers are small, so streams index by them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ResourceId(u32);

impl ResourceId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Default)]
struct Ids {
    free: Vec<ResourceId>,
    issued: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Request {
    size: u64,
    alignment: u64,
    memory_types: u32,
    placement: Placement,
    linear: bool,
}

struct Blocks {
    allocator: ManuallyDrop<Allocator>,
    /// Large blocks that have been freed, oldest first. Libraries make and release a work buffer in
    /// each call, and the driver takes milliseconds for each.
    spare: VecDeque<Block>,
}

impl Blocks {
    fn allocate(&mut self, desc: &AllocationCreateDesc) -> Result<Allocation> {
        let allocation = self.allocator.allocate(desc).map_err(convert)?;
        // Out of address space, lavapipe in Mesa 26 reports success and maps the memory at `MAP_FAILED`, which is -1.
        let start = allocation.mapped_ptr().map(|pointer| {
            pointer
                .addr()
                .get()
                .wrapping_sub(allocation.offset() as usize)
        });
        if start == Some(usize::MAX) {
            // Freeing fails only for an allocation of another allocator.
            let _ = self.allocator.free(allocation);
            return Err(Error::OutOfHostMemory);
        }
        Ok(allocation)
    }

    /// Gives the driver the oldest spare blocks, until at most `bytes` are left.
    fn trim(&mut self, bytes: u64) {
        while self.spare.len() > MAX_SPARE_BLOCKS
            || self
                .spare
                .iter()
                .map(|block| block.request.size)
                .sum::<u64>()
                > bytes
        {
            if let Some(block) = self.spare.pop_front() {
                self.release(block);
            }
        }
    }

    fn release(&mut self, block: Block) {
        // Freeing fails only for an allocation of another allocator.
        let _ = self.allocator.free(block.allocation);
    }
}

impl Drop for Blocks {
    fn drop(&mut self) {
        if exit::has_begun() {
            return;
        }
        self.trim(0);
        // SAFETY: this is its last use.
        unsafe { ManuallyDrop::drop(&mut self.allocator) }
    }
}

pub struct Pool {
    blocks: Mutex<Blocks>,
    ids: Mutex<Ids>,
    orphaned: AtomicU64,
    pub(crate) shaders: TransferShaders,
    /// Those that its streams work around. Probes may have found more than the device's [`Caps`](crate::Caps) list.
    pub(crate) quirks: Quirks,
    pub device: Arc<Device>,
}

impl Pool {
    pub(super) fn count_owned() {
        POOLS.fetch_add(1, Relaxed);
    }

    /// For [`Self::new`] and [`Self::unowned`] alone.
    pub(super) fn empty(device: Arc<Device>, quirks: Quirks) -> Result<Arc<Self>> {
        const MIB: u64 = 1 << 20;
        Step::Allocate.begin()?;
        let mut debug_settings = AllocatorDebugSettings::default();
        debug_settings.log_leaks_on_shutdown = false;
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: device.instance.raw.clone(),
            device: device.raw.clone(),
            physical_device: device.physical,
            debug_settings,
            buffer_device_address: device.caps.hardware.device_addresses,
            allocation_sizes: AllocationSizes::new(16 * MIB, 4 * MIB)
                .with_max_device_memblock_size(256 * MIB)
                .with_max_host_memblock_size(64 * MIB),
        })
        .map_err(convert)?;
        let blocks = Mutex::new(Blocks {
            allocator: ManuallyDrop::new(allocator),
            spare: VecDeque::new(),
        });
        Ok(Arc::new(Pool {
            blocks,
            ids: Mutex::default(),
            orphaned: 0.into(),
            shaders: TransferShaders::default(),
            quirks,
            device,
        }))
    }

    /// Readies a shader for this pool's streams, unless that has been done.
    pub fn compile(&self, shader: TransferShader) -> Result<()> {
        self.shaders.compile(&self.device, shader)
    }

    /// Fails as a command that needs the shader would.
    pub fn check_shader(&self, shader: TransferShader) -> Result<()> {
        self.shaders.get(shader).map(drop)
    }

    pub(crate) fn new_id(&self) -> ResourceId {
        let mut ids = self.ids.lock();
        ids.free.pop().unwrap_or_else(|| {
            ids.issued += 1;
            ResourceId(ids.issued - 1)
        })
    }

    /// Counts a resource that its owner has given up, and that the stream still keeps.
    pub fn add_orphan(&self, bytes: u64) {
        self.orphaned.fetch_add(bytes, Relaxed);
    }

    /// Whether more than `limit` bytes have been counted. If so, the count starts again.
    pub fn take_orphans(&self, limit: u64) -> bool {
        self.orphaned
            .fetch_update(Relaxed, Relaxed, |bytes| (bytes > limit).then_some(0))
            .is_ok()
    }

    pub(crate) fn allocate(
        &self,
        mut requirements: vk::MemoryRequirements,
        placement: Placement,
        linear: bool,
    ) -> Result<Block> {
        Step::Allocate.begin()?;
        // Drivers map an allocation with large pages only if it is a whole number of them.
        if (8 * LARGE_PAGE
            ..self
                .device
                .caps
                .max_memory_object
                .saturating_sub(LARGE_PAGE))
            .contains(&requirements.size)
        {
            requirements.size = requirements.size.next_multiple_of(LARGE_PAGE);
        }
        let vk::MemoryRequirements {
            size,
            alignment,
            memory_type_bits: memory_types,
        } = requirements;
        let request = Request {
            size,
            alignment,
            memory_types,
            placement,
            linear,
        };
        let mut blocks = self.blocks.lock();
        let found = blocks
            .spare
            .iter()
            .rposition(|block| block.request == request);
        if let Some(block) = found.and_then(|index| blocks.spare.remove(index)) {
            return Ok(block);
        }
        let mut failure = Error::Unsupported("this kind of memory");
        for index in self.device.caps.memory.suiting(placement, memory_types) {
            let desc = AllocationCreateDesc {
                name: "",
                requirements: requirements.memory_type_bits(1 << index),
                location: MemoryLocation::Unknown,
                linear,
                allocation_scheme: AllocationScheme::GpuAllocatorManaged,
            };
            let mut outcome = blocks.allocate(&desc);
            if outcome.is_err() && !blocks.spare.is_empty() {
                blocks.trim(0);
                outcome = blocks.allocate(&desc);
            }
            match outcome {
                Ok(allocation) => {
                    return Ok(Block {
                        allocation,
                        request,
                    });
                }
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    /// Takes back what a buffer or image had, once that has been destroyed.
    pub(crate) fn free(&self, id: ResourceId, memory: Memory) {
        self.ids.lock().free.push(id);
        match memory {
            Memory::Unbound => {}
            Memory::Pooled(block) => self.free_block(block),
            Memory::Pieces(pieces) => {
                for piece in pieces {
                    self.free_block(piece);
                }
            }
            // SAFETY: nothing else was bound to it.
            Memory::Alone(memory) => unsafe { self.device.free_alone(memory) },
        }
    }

    fn free_block(&self, block: Block) {
        let mut blocks = self.blocks.lock();
        // One that has spilled into the host's memory would slow down its next user.
        let is_own = matches!(
            block.request.placement,
            Placement::Device | Placement::Window
        ) && block
            .flags()
            .contains(vk::MemoryPropertyFlags::DEVICE_LOCAL);
        if !is_own || block.request.size < 2 * LARGE_PAGE {
            return blocks.release(block);
        }
        blocks.spare.push_back(block);
        blocks.trim(self.device.caps.memory_bytes / SPARE_SHARE);
    }
}

fn convert(error: AllocationError) -> Error {
    match error {
        AllocationError::FailedToMap(_) => Error::OutOfHostMemory,
        _ => Error::OutOfDeviceMemory,
    }
}
