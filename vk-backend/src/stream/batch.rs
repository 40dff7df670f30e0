//! One command buffer, with all that must last until it has run.

use super::cost::Slice;
use super::descriptor::{Descriptor, DescriptorSets};
use super::dispatch::{Dispatch, GroupBox};
use super::hazards::{Barrier, Resource};
use super::ticket::{Readback, Serial, Ticket};
use super::timing::{Interval, Queries, Timestamp};
use crate::device::Device;
use crate::error::Result;
use crate::host::copy::QUICK_BYTES;
use crate::host::rect;
use crate::memory::buffer::Buffer;
use crate::memory::image::{Image, WHOLE_IMAGE};
use crate::memory::pool::needs_clearing;
use crate::process::exit;
use crate::process::step::Step;
use crate::queues::QueueRole;
use crate::semaphore::{Semaphore, Timeline};
use ash::vk::{self, PipelineStageFlags as Stages};
use smallvec::SmallVec;
use std::sync::Arc;

/// The stages that commands run in.
const COMMAND_STAGES: Stages =
    Stages::from_raw(Stages::COMPUTE_SHADER.as_raw() | Stages::TRANSFER.as_raw());
/// Drivers are seldom given more than this in one command, and some count its bytes in 32 bits.
pub(super) const MAX_RUN_BYTES: u64 = 1 << 30;

/// Cuts a run of bytes into those of one command each, as (start, length).
pub(super) fn runs(bytes: u64) -> impl Iterator<Item = (u64, u64)> {
    let starts = (0..bytes).step_by(MAX_RUN_BYTES as usize);
    starts.map(move |start| (start, MAX_RUN_BYTES.min(bytes - start)))
}

/// The end of a batch, as other queues see it.
pub(crate) struct Milestone {
    pub queue: QueueRole,
    /// That queue's.
    pub timeline: Arc<Timeline>,
    pub serial: Serial,
}

pub(crate) struct Batch {
    pub commands: vk::CommandBuffer,
    pub ticket: Ticket,
    /// Commands recorded.
    pub count: u32,
    /// The seconds that they are expected to take. It errs on the long side.
    pub expected: f64,
    /// The part of that which has been measured well.
    pub sure: f64,
    /// Those that it measures, between timestamps if the queue has any.
    pub slices: Vec<(Slice, Option<Interval>)>,
    /// Its own start and end, if the stream reports those.
    pub bounds: Vec<Timestamp>,
    /// It writes memory that the host reads.
    pub writes_host: bool,
    /// The host or another queue is likely to wait for what it has so far.
    pub is_awaited: bool,
    pub readbacks: Vec<Readback>,
    pub queries: Queries,
    pub wait: Option<Arc<Semaphore>>,
    pub signal: Option<Arc<Semaphore>>,
    /// The batches of other queues that it must follow.
    pub follows: Vec<Milestone>,
    /// Its own end, if other queues may wait for that.
    pub reaches: Option<Milestone>,
    pub queue: QueueRole,
    /// What the commands use.
    held: Vec<Arc<dyn Send + Sync>>,
    /// The pipeline and the push constants that the command buffer has now.
    pipeline: vk::Pipeline,
    pushed: Vec<u8>,
    sets: DescriptorSets,
    level: vk::CommandBufferLevel,
    pool: vk::CommandPool,
    device: Arc<Device>,
}

impl Batch {
    /// A primary one is submitted once for each recording; a secondary one is run by others, any number of times.
    pub fn new(
        device: &Arc<Device>,
        queue: QueueRole,
        level: vk::CommandBufferLevel,
    ) -> Result<Self> {
        let mut batch = Batch {
            commands: vk::CommandBuffer::null(),
            ticket: Ticket::new(device)?,
            count: 0,
            expected: 0.0,
            sure: 0.0,
            slices: Vec::new(),
            bounds: Vec::new(),
            writes_host: false,
            is_awaited: false,
            readbacks: Vec::new(),
            queries: Queries::new(device),
            wait: None,
            signal: None,
            follows: Vec::new(),
            reaches: None,
            held: Vec::new(),
            pipeline: vk::Pipeline::null(),
            pushed: Vec::new(),
            sets: DescriptorSets::new(device),
            level,
            pool: vk::CommandPool::null(),
            queue,
            device: device.clone(),
        };
        let info =
            vk::CommandPoolCreateInfo::default().queue_family_index(device.queue(queue).family);
        // SAFETY: `info` outlives the call.
        batch.pool = unsafe { device.raw.create_command_pool(&info, None) }?;
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(batch.pool)
            .level(level)
            .command_buffer_count(1);
        // SAFETY: the pool is new.
        batch.commands = unsafe { device.raw.allocate_command_buffers(&info) }?[0];
        Ok(batch)
    }

    /// Starts recording. The batch must be new or retired.
    pub fn begin(&mut self) -> Result<()> {
        Step::Allocate.begin()?;
        self.ticket.reset()?;
        let inherits_nothing = vk::CommandBufferInheritanceInfo::default();
        let info = vk::CommandBufferBeginInfo::default();
        let info = match self.level {
            vk::CommandBufferLevel::PRIMARY => {
                info.flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT)
            }
            _ => info
                .flags(vk::CommandBufferUsageFlags::SIMULTANEOUS_USE)
                .inheritance_info(&inherits_nothing),
        };
        // SAFETY: nothing of the batch is in use.
        unsafe {
            self.sets.reset()?;
            self.device
                .raw
                .reset_command_pool(self.pool, vk::CommandPoolResetFlags::empty())?;
            self.device.raw.begin_command_buffer(self.commands, &info)?;
        }
        self.count = 0;
        self.expected = 0.0;
        self.sure = 0.0;
        self.writes_host = false;
        self.is_awaited = false;
        self.pipeline = vk::Pipeline::null();
        Ok(())
    }

    /// The last command is expected to take this many seconds.
    pub fn expect(&mut self, time: f64, is_sure: bool) {
        self.expected += time;
        if is_sure {
            self.sure += time;
        }
    }

    pub fn end(&self) -> Result<()> {
        // SAFETY: the command buffer is recording.
        Ok(unsafe { self.device.raw.end_command_buffer(self.commands) }?)
    }

    /// Whether its ticket makes the readbacks. A transfer queue's does, so that staging is free before earlier kernels end.
    pub fn defers_readbacks(&self) -> bool {
        let most = if self.queue.computes() {
            QUICK_BYTES
        } else {
            0
        };
        let sizes = self
            .readbacks
            .iter()
            .map(|readback| rect::volume(readback.extent));
        sizes.sum::<u64>() > most
    }

    pub fn submit(&self) -> Result<()> {
        if self.defers_readbacks() {
            self.ticket.defer_readbacks(self.readbacks.clone());
        }
        let commands = [self.commands];
        let waits = Operations::new(self.wait.as_deref(), &self.follows);
        let signals = Operations::new(self.signal.as_deref(), self.reaches.as_slice());
        let waiting_stages =
            SmallVec::<[_; 4]>::from_elem(Stages::ALL_COMMANDS, waits.values.len());
        let mut values = vk::TimelineSemaphoreSubmitInfo::default()
            .wait_semaphore_values(&waits.values)
            .signal_semaphore_values(&signals.values);
        let mut info = vk::SubmitInfo::default()
            .command_buffers(&commands)
            .signal_semaphores(&signals.semaphores)
            .wait_semaphores(&waits.semaphores)
            .wait_dst_stage_mask(&waiting_stages);
        if self.reaches.is_some() {
            info = info.push_next(&mut values);
        }
        let submit = || {
            Step::Submit.begin()?;
            self.end()?;
            let queue = self.device.queue(self.queue).raw.lock();
            // SAFETY: the command buffer has ended, the fence is reset, and the queue is locked.
            Ok(unsafe {
                self.device
                    .raw
                    .queue_submit(*queue, &[info], self.ticket.fence())
            }?)
        };
        submit().map_err(|error| self.device.fault(error))
    }

    /// Makes the readbacks that its ticket has not, and lets go of what it used. The ticket must be done.
    pub fn retire(&mut self) {
        if !self.defers_readbacks() {
            for readback in &self.readbacks {
                // SAFETY: the batch still holds its buffers.
                unsafe { readback.make() };
            }
        }
        self.readbacks.clear();
        self.held.clear();
        self.wait = None;
        self.signal = None;
        self.follows.clear();
        self.reaches = None;
    }

    /// Keeps a resource alive until the batch is retired, and prepares it if no command has used it before.
    pub fn hold(&mut self, resource: Resource) {
        match resource {
            Resource::Buffer(buffer) => {
                if buffer.take_needs_clearing() {
                    self.clear(buffer);
                }
                self.held.push(buffer.clone());
            }
            Resource::Image(image) => {
                if image.take_needs_layout() {
                    self.initialize(image);
                }
                self.held.push(image.clone());
            }
        }
    }

    /// Only keeps it alive, so the batch may be running.
    pub fn keep(&mut self, buffer: Arc<Buffer>) {
        self.held.push(buffer);
    }

    pub fn barrier(&self, Barrier { from, to }: Barrier) {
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

    /// `offset` counts from the start of the Vulkan buffer. The caller sees to barriers, and holds the buffer.
    pub fn fill(&self, buffer: &Buffer, offset: u64, bytes: u64, word: u32) {
        let device = &self.device.raw;
        for (start, size) in runs(bytes) {
            // SAFETY: the command buffer is recording.
            unsafe {
                device.cmd_fill_buffer(self.commands, buffer.raw, offset + start, size, word)
            };
        }
    }

    fn clear(&self, buffer: &Buffer) {
        self.fill(buffer, 0, buffer.raw_size, 0);
        self.barrier(Barrier {
            from: Stages::TRANSFER,
            to: COMMAND_STAGES,
        });
    }

    fn initialize(&self, image: &Image) {
        let device = &self.device.raw;
        let layout = vk::ImageLayout::GENERAL;
        let barrier = [vk::ImageMemoryBarrier::default()
            .dst_access_mask(accesses(COMMAND_STAGES))
            .new_layout(layout)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(image.raw)
            .subresource_range(WHOLE_IMAGE)];
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the command buffer is recording, and the image has never been used.
        unsafe {
            device.cmd_pipeline_barrier(
                self.commands,
                Stages::TOP_OF_PIPE,
                COMMAND_STAGES,
                flags,
                &[],
                &[],
                &barrier,
            )
        };
        if needs_clearing() {
            let zero = vk::ClearColorValue::default();
            // SAFETY: as above, and every image is a colour image.
            unsafe {
                device.cmd_clear_color_image(
                    self.commands,
                    image.raw,
                    layout,
                    &zero,
                    &[WHOLE_IMAGE],
                )
            };
            self.barrier(Barrier {
                from: Stages::TRANSFER,
                to: COMMAND_STAGES,
            });
        }
    }

    /// The caller sees to barriers, and holds the buffers and images.
    pub fn dispatch(&mut self, dispatch: &Dispatch) -> Result<()> {
        self.bind(dispatch)?;
        self.dispatch_box(GroupBox {
            first: [0; 3],
            count: dispatch.groups,
        });
        Ok(())
    }

    /// Runs some groups of the dispatch that has just been bound.
    pub fn dispatch_box(&self, groups: GroupBox) {
        let device = &self.device.raw;
        let [x, y, z] = groups.count;
        // SAFETY: all that the shader uses is bound and held, and the module's maker vouches for the shader. Every
        // pipeline allows a base.
        unsafe {
            match groups.first {
                [0, 0, 0] => device.cmd_dispatch(self.commands, x, y, z),
                [i, j, k] => device.cmd_dispatch_base(self.commands, i, j, k, x, y, z),
            }
        }
    }

    /// Sets the pipeline, descriptors and push constants.
    pub fn bind(&mut self, dispatch: &Dispatch) -> Result<()> {
        let Dispatch {
            pipeline,
            push,
            bindings,
            ..
        } = *dispatch;
        let device = &self.device.raw;
        let layout = pipeline.module.layout;
        let point = vk::PipelineBindPoint::COMPUTE;
        if !bindings.is_empty() {
            let set = self.sets.write(&pipeline.module, bindings)?;
            for bound in bindings {
                match &bound.descriptor {
                    Descriptor::Image(view) => self.held.push(view.clone()),
                    Descriptor::Texels(view) => self.held.push(view.clone()),
                    Descriptor::Buffer(_) | Descriptor::Sampler(_) => {}
                }
            }
            // SAFETY: the command buffer is recording, and the set is of the module's layout.
            unsafe {
                device.cmd_bind_descriptor_sets(self.commands, point, layout, 0, &[set], &[])
            };
        }
        let rebind = self.pipeline != pipeline.raw;
        if rebind {
            self.pipeline = pipeline.raw;
            self.held.push(pipeline.clone());
            // SAFETY: the command buffer is recording, and the batch holds the pipeline.
            unsafe { device.cmd_bind_pipeline(self.commands, point, pipeline.raw) };
        }
        if !push.is_empty() && (rebind || self.pushed != push) {
            push.clone_into(&mut self.pushed);
            // SAFETY: the command buffer is recording.
            unsafe {
                device.cmd_push_constants(
                    self.commands,
                    layout,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    push,
                )
            };
        }
        Ok(())
    }

    /// Runs a secondary batch that has ended its recording, and that `owner` holds.
    pub fn execute(&mut self, secondary: &Batch, owner: Arc<dyn Send + Sync>) {
        // SAFETY: the command buffer is recording, and the other allows simultaneous use.
        unsafe {
            self.device
                .raw
                .cmd_execute_commands(self.commands, &[secondary.commands])
        };
        self.held.push(owner);
        // What was bound is undefined afterwards.
        self.pipeline = vk::Pipeline::null();
    }
}

/// The waits or the signals of one submission.
struct Operations {
    semaphores: SmallVec<[vk::Semaphore; 4]>,
    /// A binary semaphore ignores its own.
    values: SmallVec<[u64; 4]>,
}

impl Operations {
    fn new(external: Option<&Semaphore>, milestones: &[Milestone]) -> Self {
        let binary = external.map(|semaphore| (semaphore.raw, 0));
        let counted = milestones.iter().map(|end| (end.timeline.raw, end.serial));
        let (semaphores, values) = binary.into_iter().chain(counted).unzip();
        Operations { semaphores, values }
    }
}

fn accesses(stages: Stages) -> vk::AccessFlags {
    use vk::AccessFlags as A;
    let mut all = A::empty();
    if stages.contains(Stages::COMPUTE_SHADER) {
        all |= A::SHADER_READ | A::SHADER_WRITE;
    }
    if stages.contains(Stages::TRANSFER) {
        all |= A::TRANSFER_READ | A::TRANSFER_WRITE;
    }
    if stages.contains(Stages::HOST) {
        all |= A::HOST_READ | A::HOST_WRITE;
    }
    all
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.ticket.cancel_readbacks();
        if !exit::has_begun() {
            // SAFETY: a stream drops a batch only when it is not running.
            unsafe { self.device.raw.destroy_command_pool(self.pool, None) };
        }
    }
}
