//! One command buffer, with all that must last until it has run.

use crate::clock::Timestamp;
use crate::exit;
use crate::gate::{self, Step};
use crate::host::HostRect;
use crate::stream::Engines;
use crate::{DescriptorKind, Device, Extent, Module, Result, Semaphore};
use ash::vk;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::time::{Duration, Instant};

pub(crate) const MAX_TIMESTAMPS: usize = 256;
const SETS_IN_A_POOL: u32 = 64;
/// Of each kind: enough for any one set.
pub(crate) const DESCRIPTORS_IN_A_POOL: u32 = 512;

struct Fence {
    raw: vk::Fence,
    /// It has been seen to be signalled, so the driver need not be asked again.
    done: AtomicBool,
    device: Arc<Device>,
}

impl Drop for Fence {
    fn drop(&mut self) {
        if exit::has_begun() {
            return;
        }
        // SAFETY: its batch has ended, and no ticket is left to wait on it.
        unsafe { self.device.raw.destroy_fence(self.raw, None) }
    }
}

/// Lets a thread wait for submitted work without holding the stream.
#[derive(Clone)]
pub struct Ticket(Arc<Fence>);

impl Ticket {
    fn new(device: &Arc<Device>) -> Result<Self> {
        gate::pass(Step::Allocate)?;
        // SAFETY: the device is live.
        let raw = unsafe {
            device
                .raw
                .create_fence(&vk::FenceCreateInfo::default(), None)
        }?;
        Ok(Ticket(Arc::new(Fence {
            raw,
            done: false.into(),
            device: device.clone(),
        })))
    }

    pub(crate) fn is_done(&self) -> Result<bool> {
        let Fence { raw, done, device } = &*self.0;
        if done.load(Acquire) {
            return Ok(true);
        }
        // SAFETY: a fence is reset only while no other ticket for it exists.
        let status = || Ok(unsafe { device.raw.get_fence_status(*raw) }?);
        let signalled = gate::pass(Step::Wait)
            .and_then(|()| status())
            .map_err(|error| device.fault(error))?;
        Ok(done.fetch_or(signalled, Release) || signalled)
    }

    /// Returns when the work has ended or failed. Polls first, then sleeps.
    pub fn wait(&self) {
        let patience = self.0.device.caps.tuning.poll_time;
        let start = Instant::now();
        while start.elapsed() < patience {
            if (0..64).any(|_| !matches!(self.is_done(), Ok(false))) {
                return;
            }
        }
        self.sleep(Duration::MAX);
    }

    /// Sleeps until the work has ended or failed, or for `limit`.
    pub fn sleep(&self, limit: Duration) {
        let Fence { raw, device, .. } = &*self.0;
        let nanoseconds = u64::try_from(limit.as_nanos()).unwrap_or(u64::MAX);
        // SAFETY: as in `is_done`, which also reports any error again.
        exit::unless_begun(|| {
            _ = unsafe { device.raw.wait_for_fences(&[*raw], true, nanoseconds) }
        });
    }
}

/// A copy out of staging memory, made once the batch has run.
pub(crate) struct Readback {
    pub source: HostRect,
    pub target: HostRect,
    pub extent: Extent,
}

pub(crate) struct Batch {
    pub commands: vk::CommandBuffer,
    pub ticket: Ticket,
    /// Commands recorded.
    pub count: u32,
    pub bound: vk::Pipeline,
    /// The push constants that have been given to it.
    pub pushed: Vec<u8>,
    pub kept: Vec<Arc<dyn Send + Sync>>,
    pub readbacks: Vec<Readback>,
    pub timestamps: Vec<Timestamp>,
    pub wait: Option<Arc<Semaphore>>,
    pub signal: Option<Arc<Semaphore>>,
    level: vk::CommandBufferLevel,
    pool: vk::CommandPool,
    queries: vk::QueryPool,
    descriptor_pools: Vec<vk::DescriptorPool>,
    /// How many of those have been drawn on.
    pools_used: usize,
    /// The sets and descriptors left in the last one drawn on.
    room: (u32, u32),
    pub device: Arc<Device>,
}

impl Batch {
    /// A primary one is submitted once for each recording; a secondary one is run by others, any number of times.
    pub fn new(device: &Arc<Device>, level: vk::CommandBufferLevel) -> Result<Self> {
        let mut batch = Batch {
            commands: vk::CommandBuffer::null(),
            ticket: Ticket::new(device)?,
            count: 0,
            bound: vk::Pipeline::null(),
            pushed: Vec::new(),
            kept: Vec::new(),
            readbacks: Vec::new(),
            timestamps: Vec::new(),
            wait: None,
            signal: None,
            level,
            pool: vk::CommandPool::null(),
            queries: vk::QueryPool::null(),
            descriptor_pools: Vec::new(),
            pools_used: 0,
            room: (0, 0),
            device: device.clone(),
        };
        // SAFETY: each create info outlives its call, and `Drop` accepts the handles not yet made.
        unsafe {
            let info =
                vk::CommandPoolCreateInfo::default().queue_family_index(device.caps.queue_family);
            batch.pool = device.raw.create_command_pool(&info, None)?;
            let info = vk::CommandBufferAllocateInfo::default()
                .command_pool(batch.pool)
                .level(level)
                .command_buffer_count(1);
            batch.commands = device.raw.allocate_command_buffers(&info)?[0];
        }
        Ok(batch)
    }

    /// Starts recording. The batch must not be running.
    pub fn begin(&mut self) -> Result<()> {
        gate::pass(Step::Allocate)?;
        let device = &self.device.raw;
        if Arc::strong_count(&self.ticket.0) > 1 {
            self.ticket = Ticket::new(&self.device)?;
        }
        self.ticket.0.done.store(false, Release);
        let (info, nothing) = (
            vk::CommandBufferBeginInfo::default(),
            vk::CommandBufferInheritanceInfo::default(),
        );
        let info = match self.level {
            vk::CommandBufferLevel::PRIMARY => {
                info.flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT)
            }
            _ => info
                .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)
                .inheritance_info(&nothing),
        };
        // SAFETY: nothing of the batch is in use, and no other thread has its fence.
        unsafe {
            device.reset_fences(&[self.ticket.0.raw])?;
            for &pool in &self.descriptor_pools[..self.pools_used] {
                device.reset_descriptor_pool(pool, vk::DescriptorPoolResetFlags::empty())?;
            }
            device.reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())?;
            device.begin_command_buffer(self.commands, &info)?;
        }
        (self.count, self.bound, self.pools_used, self.room) = (0, vk::Pipeline::null(), 0, (0, 0));
        Ok(())
    }

    pub fn submit(&self) -> Result<()> {
        let device = &self.device;
        let commands = [self.commands];
        let [wait, signal] =
            [&self.wait, &self.signal].map(|slot| slot.as_ref().map(|semaphore| semaphore.raw));
        let stage = wait.map(|_| Engines::ALL_COMMANDS);
        let info = vk::SubmitInfo::default()
            .command_buffers(&commands)
            .signal_semaphores(signal.as_slice());
        let info = [info
            .wait_semaphores(wait.as_slice())
            .wait_dst_stage_mask(stage.as_slice())];
        gate::pass(Step::Submit).map_err(|error| device.fault(error))?;
        // SAFETY: the command buffer is recording, the fence is reset, and the queue is locked.
        unsafe {
            device.raw.end_command_buffer(self.commands)?;
            device
                .raw
                .queue_submit(*device.queue.lock(), &info, self.ticket.0.raw)
        }
        .map_err(|error| device.fault(error.into()))
    }

    /// Orders all that the engines `from` have been given ahead of all that `to` will be.
    pub fn barrier(&self, from: Engines, to: Engines) {
        let writes = vk::AccessFlags::SHADER_WRITE | vk::AccessFlags::TRANSFER_WRITE;
        let barrier = [vk::MemoryBarrier::default()
            .src_access_mask(accesses(from) & writes)
            .dst_access_mask(accesses(to))];
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the command buffer is recording.
        unsafe {
            self.device
                .raw
                .cmd_pipeline_barrier(self.commands, from, to, flags, &barrier, &[], &[])
        };
    }

    pub fn descriptor_set(&mut self, module: &Module) -> Result<vk::DescriptorSet> {
        let device = &self.device.raw;
        let count = module.bindings.len() as u32;
        if self.room.0 == 0 || self.room.1 < count {
            if self.pools_used == self.descriptor_pools.len() {
                gate::pass(Step::Allocate)?;
                let sizes = DescriptorKind::ALL.map(|kind| vk::DescriptorPoolSize {
                    ty: kind.raw(),
                    descriptor_count: DESCRIPTORS_IN_A_POOL,
                });
                let info = vk::DescriptorPoolCreateInfo::default()
                    .max_sets(SETS_IN_A_POOL)
                    .pool_sizes(&sizes);
                // SAFETY: `info` outlives the call.
                let pool = unsafe { device.create_descriptor_pool(&info, None) }?;
                self.descriptor_pools.push(pool);
            }
            self.pools_used += 1;
            self.room = (SETS_IN_A_POOL, DESCRIPTORS_IN_A_POOL);
        }
        self.room = (self.room.0 - 1, self.room.1.saturating_sub(count));
        let layouts = [module.set_layout];
        let pool = self.descriptor_pools[self.pools_used - 1];
        let info = vk::DescriptorSetAllocateInfo::default()
            .descriptor_pool(pool)
            .set_layouts(&layouts);
        // SAFETY: only this batch uses the pool.
        Ok(unsafe { device.allocate_descriptor_sets(&info) }?[0])
    }

    /// Records the time at which all earlier commands have ended. There must be room for it.
    pub fn timestamp(&mut self) -> Result<Timestamp> {
        let device = &self.device.raw;
        let index = self.timestamps.len() as u32;
        // SAFETY: the command buffer is recording, and each query is reset before it is written.
        unsafe {
            if self.queries == vk::QueryPool::null() {
                gate::pass(Step::Allocate)?;
                let info = vk::QueryPoolCreateInfo::default()
                    .query_type(vk::QueryType::TIMESTAMP)
                    .query_count(MAX_TIMESTAMPS as u32);
                self.queries = device.create_query_pool(&info, None)?;
            }
            if index == 0 {
                device.cmd_reset_query_pool(self.commands, self.queries, 0, MAX_TIMESTAMPS as u32);
            }
            device.cmd_write_timestamp(
                self.commands,
                vk::PipelineStageFlags::BOTTOM_OF_PIPE,
                self.queries,
                index,
            );
        }
        let stamp = Timestamp::default();
        self.timestamps.push(stamp.clone());
        Ok(stamp)
    }

    /// The device's ticks for [`Self::timestamps`], once the batch has run.
    pub fn ticks(&self) -> Result<Vec<u64>> {
        let mut ticks = vec![0; self.timestamps.len()];
        if !ticks.is_empty() {
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            // SAFETY: the batch wrote this many queries.
            unsafe {
                self.device
                    .raw
                    .get_query_pool_results(self.queries, 0, &mut ticks, flags)
            }?;
        }
        Ok(ticks)
    }
}

pub(crate) fn accesses(engines: Engines) -> vk::AccessFlags {
    use vk::AccessFlags as A;
    let table = [
        (Engines::COMPUTE_SHADER, A::SHADER_READ | A::SHADER_WRITE),
        (Engines::TRANSFER, A::TRANSFER_READ | A::TRANSFER_WRITE),
        (Engines::HOST, A::HOST_READ | A::HOST_WRITE),
    ];
    table
        .into_iter()
        .filter(|row| engines.contains(row.0))
        .fold(A::empty(), |all, row| all | row.1)
}

impl Drop for Batch {
    fn drop(&mut self) {
        if exit::has_begun() {
            return;
        }
        let device = &self.device.raw;
        // SAFETY: the stream drops a batch only when it is not running.
        unsafe {
            device.destroy_command_pool(self.pool, None);
            device.destroy_query_pool(self.queries, None);
            for &pool in &self.descriptor_pools {
                device.destroy_descriptor_pool(pool, None);
            }
        }
    }
}
