//! The launches that Tuff makes itself: a program's constructors, and the children of device-side enqueue.
//!
//! A kernel leaves [records](tuff_abi::enqueue) of the commands that it wants. The host waits for it, launches
//! those that are ready, and goes round again until none is left. Other queues' commands run in between.

use super::descendants::{Descendants, Outcome, ROOT, Ready};
use super::device::DeviceExecutor;
use super::launch::Circumstances;
use super::obstacle::{Halt, Obstacle};
use super::steps::Steps;
use crate::command::launch::{Launch, MemUse, Request};
use crate::error::{Error, Result};
use crate::object::event::Position;
use crate::object::program::arguments::Value;
use crate::object::program::built::Built;
use crate::object::program::plan::Plan;
use crate::object::program::range::Range;
use crate::schedule::executor::{Lock, Progress};
use opencl_sys as cl;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;
use tuff_abi::enqueue::{BUFFER_BYTES, HEADER_WORDS, Kind, RANGE_WORDS, ROOM, header, slot_offset};
use tuff_abi::{ArgKind, Bounds};
use tuff_vk_backend::{Buffer, Placement};

/// The launches of one round share the room for records.
const MAX_LAUNCHES_IN_A_ROUND: usize = 1024;
const WORD_BYTES: u64 = size_of::<u64>() as u64;
const RECORDS_OFFSET: u64 = HEADER_WORDS as u64 * WORD_BYTES;

/// The last plan of one block, and the sizes of the `local` arguments that it was made for.
#[derive(Default)]
struct LastPlan {
    locals: Vec<u64>,
    plan: Option<Arc<Plan>>,
}

/// One launch that may enqueue others, while it and they run.
struct Parent<'a> {
    launch: &'a Launch,
    is_constructor: bool,
    requests: Arc<Buffer>,
    descendants: Descendants,
    /// By the block's index.
    plans: FxHashMap<usize, LastPlan>,
}

impl<L: Lock<DeviceExecutor>> Steps<'_, L> {
    pub fn remove(&mut self, obstacle: Obstacle) -> Result<()> {
        match obstacle {
            Obstacle::Congestion(position) => self.lock.wait(self.device, position)?,
            Obstacle::Slices(position) => {
                self.lock
                    .with(self.device, |executor| executor.stream.flush())?;
                self.lock.wait(self.device, position)?
            }
            Obstacle::Pipeline(pipeline) => _ = pipeline.wait(),
            Obstacle::Shader(shader) => self.compile(shader)?,
            Obstacle::Residence(mem) => drop(self.make_resident(mem)?),
            Obstacle::Constructors(launch) => self.construct(launch)?,
        }
        Ok(())
    }

    fn launch(&mut self, launch: &Launch, circumstances: Circumstances) -> Result<()> {
        loop {
            match self
                .step(|executor, progress| executor.record_launch(launch, circumstances, progress))
            {
                Ok(()) => return Ok(()),
                Err(Halt::Failed(error)) => return Err(error),
                Err(Halt::Blocked(obstacle)) => self.remove(obstacle)?,
                Err(Halt::Slow(_)) => unreachable!("only a whole command is slow work"),
            }
        }
    }

    fn construct(&mut self, launch: &Launch) -> Result<()> {
        let plan = &launch.plan;
        self.construct_program(&plan.built, plan.shape.bounds, launch.has_default_queue)
    }

    /// Issues those constructors of the program that have not been. After a failure, the next call goes on.
    fn construct_program(
        &mut self,
        built: &Arc<Built>,
        bounds: Bounds,
        has_default_queue: bool,
    ) -> Result<()> {
        let variables = built.variables()?;
        let mut issued = variables.constructors_issued.lock();
        for kernel in built.constructors().skip(*issued) {
            let request = Request {
                built,
                kernel,
                values: &[],
                range: Range::ONE_ITEM,
                bounds,
                has_default_queue,
            };
            match Launch::of_request(request, &mut None)? {
                Some(constructor) if constructor.plan.code.enqueues => {
                    self.run_with_children(&constructor, true)?
                }
                Some(constructor) => {
                    self.launch(
                        &constructor,
                        Circumstances {
                            is_constructor: true,
                            ..Circumstances::default()
                        },
                    )?;
                }
                None => {}
            }
            *issued += 1;
        }
        variables.are_constructed.store(true, Release);
        Ok(())
    }

    /// Returns when the launch and all that descends from it have ended.
    pub fn run_with_children(&mut self, launch: &Launch, is_constructor: bool) -> Result<()> {
        let requests = match self
            .lock
            .with(self.device, |executor| executor.spare_requests.take())
        {
            Some(spare) => spare,
            None => {
                let pool = &launch.plan.built.context.pools[self.device];
                Buffer::clean(pool, BUFFER_BYTES, Placement::Host).map_err(Error::allocation)?
            }
        };
        self.write(bytemuck::bytes_of(&header::initial()), &requests, 0)?;
        let mut parent = Parent {
            launch,
            is_constructor,
            requests,
            descendants: Descendants::new(),
            plans: FxHashMap::default(),
        };
        while parent.descendants.has_ready() {
            self.run_round(&mut parent)?;
        }
        let _replaced = self.lock.with(self.device, |executor| {
            executor.spare_requests.replace(parent.requests)
        });

        let name = launch.name();
        match parent.descendants.root_status() {
            Some(cl::CL_COMPLETE) => Ok(()),
            Some(status) => Err(error!(
                CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                "a command that {name} enqueued waited for an event that failed with {status}"
            )),
            None => Err(error!(
                CL_OUT_OF_RESOURCES,
                "a command that {name} enqueued waits for an event that nothing ends"
            )),
        }
    }

    fn run_round(&mut self, parent: &mut Parent) -> Result<()> {
        let mut launched = Vec::new();
        while launched.len() < MAX_LAUNCHES_IN_A_ROUND
            && let Some(ready) = parent.descendants.take_ready()
        {
            let status = ready
                .outcomes
                .iter()
                .map(|outcome| outcome.status)
                .min()
                .unwrap_or(cl::CL_COMPLETE);
            if status == cl::CL_COMPLETE && self.start(parent, &ready)? {
                launched.push(ready.number);
            } else {
                parent.descendants.finish(ready.number, status);
            }
        }
        self.wait_for_own_work()?;
        let records = parent.records().ok_or_else(|| parent.damaged())?;
        parent
            .descendants
            .read(&records)
            .ok_or_else(|| parent.damaged())?;
        // Only the count of records starts again: events keep their numbers and slots.
        self.write(
            &bytemuck::bytes_of(&header::initial())[..header::ROUND_BYTES],
            &parent.requests,
            0,
        )?;
        for number in launched {
            parent.descendants.finish(number, cl::CL_COMPLETE);
        }
        Ok(())
    }

    /// Says whether the command now runs on the device. Otherwise it is over.
    fn start(&mut self, parent: &mut Parent, ready: &Ready) -> Result<bool> {
        let launch = match ready.kind {
            Kind::Kernel if ready.number == ROOT => Some(parent.launch.clone()),
            Kind::Kernel => parent.child(&ready.payload)?,
            Kind::Capture => {
                let (Some(&outcome), Some(&address)) =
                    (ready.outcomes.first(), ready.payload.first())
                else {
                    return Err(parent.damaged());
                };
                self.capture(parent, outcome, address)?;
                None
            }
            Kind::Marker | Kind::Status => None,
        };
        let Some(launch) = launch else {
            return Ok(false);
        };
        if let Some(new) = parent.descendants.take_new_slots() {
            let offset = slot_offset(new.first);
            self.write(bytemuck::cast_slice(new.slots), &parent.requests, offset)?;
            self.write(
                &(new.total as u32).to_le_bytes(),
                &parent.requests,
                header::offset(header::SLOTS_IN_USE),
            )?;
        }
        let circumstances = Circumstances {
            is_constructor: parent.is_constructor,
            requests: Some(&parent.requests),
            number: ready.number as u32,
        };
        self.launch(&launch, circumstances)?;
        Ok(true)
    }

    /// Writes how long a command took to `address`, in one of the parent's buffers or among its variables.
    fn capture(&mut self, parent: &Parent, outcome: Outcome, address: u64) -> Result<()> {
        let launch = parent.launch;
        if !parent.is_constructor {
            self.construct(launch)?;
        }
        let durations = outcome.durations();
        let end = address.saturating_add(size_of_val(&durations) as u64);
        let variables = &launch.plan.built.variables()?.data.buffer;
        let arguments = launch
            .mems
            .iter()
            .filter_map(|used| used.mem.storage.replica(self.device)?.buffer());
        let holds = |buffer: &&Arc<Buffer>| {
            buffer.pointer() <= address && end <= buffer.pointer() + buffer.size()
        };
        let Some(buffer) = arguments.chain([variables]).find(holds) else {
            return Err(error!(
                CL_OUT_OF_RESOURCES,
                "{} captures times outside its buffers",
                launch.name()
            ));
        };
        self.write(
            bytemuck::bytes_of(&durations),
            buffer,
            address - buffer.pointer(),
        )
    }

    fn write(&mut self, bytes: &[u8], buffer: &Arc<Buffer>, offset: u64) -> Result<()> {
        self.lock.with(self.device, |executor| {
            let serial = executor.stream.write_bytes(bytes, buffer, offset)?;
            self.progress
                .position
                .include(Position::after_batch(serial));
            Ok(())
        })
    }
}

/// Issues a program's constructors outside any command, unless they have been. Later commands see what they write.
pub(crate) fn construct(
    lock: &impl Lock<DeviceExecutor>,
    built: &Arc<Built>,
    bounds: Bounds,
) -> Result<()> {
    let device = built.device_index;
    let mut steps = Steps {
        lock,
        device,
        progress: &mut Progress::default(),
    };
    steps.construct_program(built, bounds, built.context.has_default_queue(device))
}

impl Parent<'_> {
    fn damaged(&self) -> Error {
        error!(
            CL_OUT_OF_RESOURCES,
            "{} has overrun or damaged its queue on the device",
            self.launch.name()
        )
    }

    /// What the kernels of the last round have written. `None` if they claimed more than there is room for.
    fn records(&self) -> Option<Vec<u64>> {
        let memory = self.requests.host()?;
        let mut claimed = [0; 4];
        memory.read_at(header::offset(header::CLAIMED), &mut claimed);
        let count = Some(u32::from_le_bytes(claimed)).filter(|&count| u64::from(count) <= ROOM)?;
        let mut words = vec![0; count as usize];
        memory.read_at(RECORDS_OFFSET, bytemuck::cast_slice_mut(&mut words));
        Some(words)
    }

    /// The launch that a record asks for, unless its range is empty. It reaches all the buffers that the parent does.
    fn child(&mut self, payload: &[u64]) -> Result<Option<Launch>> {
        let parent = self.launch;
        let record = KernelRecord::parse(&parent.plan, payload).ok_or_else(|| self.damaged())?;
        let last = self.plans.entry(record.kernel).or_default();
        if last.locals != record.locals {
            *last = LastPlan {
                locals: record.locals.into(),
                plan: None,
            };
        }
        let mut values = vec![Value::Bytes(record.block.into())];
        values.extend(record.locals.iter().map(|&bytes| Value::Local(bytes)));
        let request = Request {
            built: &parent.plan.built,
            kernel: record.kernel,
            values: &values,
            range: record.range,
            bounds: parent.plan.shape.bounds,
            has_default_queue: parent.has_default_queue,
        };
        let Some(mut child) = Launch::of_request(request, &mut last.plan)? else {
            return Ok(None);
        };
        let buffers = parent
            .mems
            .iter()
            .filter(|used| used.mem.image_info().is_none());
        child
            .mems
            .extend(buffers.map(|used| MemUse::indirect(used.mem.clone())));
        child.reaches_all_shared = parent.reaches_all_shared;
        Ok(Some(child))
    }
}

/// The payload of a [`Kind::Kernel`] record.
struct KernelRecord<'a> {
    kernel: usize,
    range: Range,
    /// The size of each `local` argument.
    locals: &'a [u64],
    /// What the block has captured, which is its first argument.
    block: &'a [u8],
}

impl<'a> KernelRecord<'a> {
    fn parse(parent: &Plan, payload: &'a [u64]) -> Option<Self> {
        let executable = &parent.built.executable;
        let (&kernel, rest) = payload.split_first()?;
        let kernel = Some(kernel as usize).filter(|&kernel| kernel < executable.entry_count())?;
        let (range, rest) = rest.split_first_chunk::<RANGE_WORDS>()?;
        let (first, others) = executable.signature(kernel).args.split_first()?;
        let ArgKind::Value(block_bytes) = first.kind else {
            return None;
        };
        let (locals, block) = rest.split_at_checked(others.len())?;
        let block = bytemuck::cast_slice::<u64, u8>(block).get(..block_bytes as usize)?;
        Some(KernelRecord {
            kernel,
            range: parse_range(range),
            locals,
            block,
        })
    }
}

fn parse_range(words: &[u64; RANGE_WORDS]) -> Range {
    let [dims, sizes @ ..] = words;
    let dims = *dims as u32;
    let triple = |given: &[u64], unused: u64| {
        std::array::from_fn(|axis| {
            if axis < dims as usize {
                given[axis]
            } else {
                unused
            }
        })
    };
    let local: [u64; 3] = triple(&sizes[6..], 1);
    Range {
        dims: dims.clamp(1, 3),
        offset: triple(&sizes[..3], 0),
        global: triple(&sizes[3..6], 1),
        local: (!local.contains(&0)).then_some(local),
    }
}
