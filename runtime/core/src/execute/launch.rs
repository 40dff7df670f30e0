//! Recording a launch: its buffers made ready, its dispatches, and what follows them.

use super::device::DeviceExecutor;
use super::gather::Reached;
use super::obstacle::{Attempt, Obstacle};
use super::printing::PrintBuffer;
use crate::command::launch::Launch;
use crate::error::Result;
use crate::object::event::Position;
use crate::object::program::code::Code;
use crate::schedule::executor::{Bookmark, Progress};
use smallvec::SmallVec;
use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;
use tuff_abi::{self as abi, Shader, Source};
use tuff_vk_backend::{
    Addressed, Bound, Buffer, Dispatch, Effort, Recorder, Serial, TransferShader, Weight,
};

/// The most push constants that common devices have.
const USUAL_BLOCK_BYTES: usize = 256;

/// What sets apart a launch that Tuff makes itself.
#[derive(Clone, Copy, Default)]
pub(super) struct Circumstances<'a> {
    /// It is one of the program's constructors, and so does not wait for those.
    pub is_constructor: bool,
    /// Where it asks for children, and the number by which it names itself there.
    pub requests: Option<&'a Arc<Buffer>>,
    pub number: u32,
}

/// Where a launch's dispatches go.
pub(super) enum Destination<'a> {
    /// To the stream, from the bookmark on.
    Stream(&'a mut Bookmark),
    Recorder(&'a mut Recorder),
}

/// The device's own buffers that one launch needs.
#[derive(Default)]
struct Lent {
    spilled_block: Option<Arc<Buffer>>,
    private_memory: Option<Arc<Buffer>>,
    alarm: Option<Arc<Buffer>>,
    prints: Option<PrintBuffer>,
    /// It stands for all shared allocations, and the kernel is not given it.
    all_shared: Option<Arc<Buffer>>,
}

impl Lent {
    /// Calls `visit` with each buffer of the launch that is no argument.
    fn visit_buffers<'a>(
        &'a self,
        code: &'a Code,
        requests: Option<&'a Arc<Buffer>>,
        mut visit: impl FnMut(abi::Buffer, Addressed<'a>),
    ) {
        let mut offer = |name, buffer: Option<&'a Arc<Buffer>>, write| {
            if let Some(buffer) = buffer {
                visit(name, Addressed { buffer, write });
            }
        };
        offer(abi::Buffer::Alarm, self.alarm.as_ref(), true);
        offer(abi::Buffer::Private, self.private_memory.as_ref(), true);
        offer(
            abi::Buffer::Constants,
            code.constants.as_ref().map(|data| &data.buffer),
            false,
        );
        offer(
            abi::Buffer::Variables,
            code.variables
                .as_ref()
                .map(|variables| &variables.data.buffer),
            true,
        );
        offer(abi::Buffer::Block, self.spilled_block.as_ref(), false);
        offer(
            abi::Buffer::Printf,
            self.prints.as_ref().map(|prints| &prints.buffer),
            true,
        );
        offer(
            abi::Buffer::Requests,
            requests.filter(|_| code.enqueues),
            true,
        );
    }
}

fn set_field(shader: &Shader, block: &mut [u8], source: Source, bytes: &[u8]) {
    for field in shader.fields.iter().filter(|field| field.source == source) {
        block[field.offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }
}

impl DeviceExecutor {
    /// Looks for all that could stop a launch halfway, since its dispatches cannot be recorded twice.
    pub(super) fn check_launch<'a>(
        &mut self,
        launch: &'a Launch,
        circumstances: Circumstances,
    ) -> Attempt<'a> {
        let code = &launch.plan.code;
        for part in &launch.plan.parts {
            match part.pipeline.get() {
                None => return Err(Obstacle::Pipeline(&part.pipeline).into()),
                Some(Err(fault)) => return Err(fault.clone().into()),
                Some(Ok(_)) => {}
            }
        }
        if let Some(variables) = &code.variables
            && !variables.are_constructed.load(Acquire)
            && !circumstances.is_constructor
        {
            return Err(Obstacle::Constructors(launch).into());
        }
        for used in &launch.mems {
            self.check_resident(&used.mem)?;
        }
        if launch.copies_memory() {
            for shader in TransferShader::ALL {
                self.stream.pool().check_shader(shader)?;
            }
        }
        if code.prints()
            && let Some(position) = self.printing.congestion()
        {
            return Err(Obstacle::Congestion(position).into());
        }
        Ok(())
    }

    /// A long launch takes several calls. Each is whole in itself, with its own copies before and after and its own
    /// `printf` buffer, so other commands may come in between.
    pub(super) fn record_launch<'a>(
        &mut self,
        launch: &'a Launch,
        circumstances: Circumstances,
        progress: &mut Progress,
    ) -> Attempt<'a> {
        self.check_launch(launch, circumstances)?;
        self.check_room()?;
        let recorded = self.record_checked(
            launch,
            circumstances,
            Destination::Stream(&mut progress.bookmark),
        );
        self.note_recorded(progress, launch.mems.iter().map(|used| &*used.mem));
        if launch.plan.code.prints() {
            progress.position.prints = self.printing.launched();
        }
        progress.weight = progress
            .weight
            .max(Weight::of_launch(launch.plan.shape.range.items()));
        match recorded? {
            Some(serial) => Err(Obstacle::Slices(Position::after_batch(serial)).into()),
            None => Ok(()),
        }
    }

    /// The launch has passed [`Self::check_launch`]. Gives the batch to wait for, if some of it is still to be recorded.
    pub(super) fn record_checked(
        &mut self,
        launch: &Launch,
        circumstances: Circumstances,
        destination: Destination,
    ) -> Result<Option<Serial>> {
        let code = &launch.plan.code;
        let mirrors = self.refresh_mirrors(launch)?;
        let lent = self.lend_buffers(launch)?;

        let mut block = SmallVec::<[u8; USUAL_BLOCK_BYTES]>::new();
        block.extend_from_slice(&launch.block);
        let mut buffers = SmallVec::<[Reached; 12]>::new();
        for used in &launch.mems {
            let replica = used.mem.storage.acquire(self.index, used.write);
            // An image over a buffer is reached through its descriptor.
            if let Some(buffer) = replica.buffer().filter(|_| used.mem.image_info().is_none()) {
                let access = Addressed {
                    buffer,
                    write: used.write,
                };
                buffers.push(Reached {
                    name: used.arg.map(|arg| abi::Buffer::Arg(arg.into())),
                    access,
                });
            }
        }
        lent.visit_buffers(code, circumstances.requests, |name, access| {
            set_field(
                &code.shader,
                &mut block,
                Source::Address(name),
                &access.buffer.address().to_le_bytes(),
            );
            buffers.push(Reached {
                name: Some(name),
                access,
            });
        });
        if code.enqueues {
            set_field(
                &code.shader,
                &mut block,
                Source::Command,
                &circumstances.number.to_le_bytes(),
            );
        }

        let mut bindings = Cow::from(&launch.images);
        let mut gathering = None;
        if !self.stream.pool().device.caps.hardware.device_addresses {
            gathering = self.bind_buffers(&code.shader, &buffers, &mut block, bindings.to_mut())?;
        }
        let mut addressed = SmallVec::<[Addressed; 12]>::new();
        for reached in &buffers {
            addressed.push(reached.access);
        }
        if let Some(buffer) = &lent.all_shared {
            addressed.push(Addressed {
                buffer,
                write: true,
            });
        }
        let arguments = Arguments {
            block: &mut block,
            spill: lent.spilled_block.as_ref(),
            bindings: &bindings,
            addressed: &addressed,
        };
        let pause = self.record_dispatches(launch, arguments, destination)?;

        if let Some(gathering) = gathering {
            self.scatter(gathering)?;
        }
        for mirror in mirrors {
            self.write_back(mirror)?;
        }
        drop((addressed, buffers));
        if let Some(prints) = lent.prints
            && self
                .printing
                .add_launch(code, prints, self.stream.recorded())
        {
            self.stream.flush()?;
        }
        Ok(pause)
    }

    fn lend_buffers(&mut self, launch: &Launch) -> Result<Lent> {
        let plan = &launch.plan;
        let mut lent = Lent::default();
        if plan.code.has_alarm {
            lent.alarm = Some(self.stream.alarm()?);
        }
        if launch.reaches_all_shared {
            lent.all_shared = Some(self.stream.all_shared()?);
        }
        let pool = self.stream.pool();
        if plan.code.shader.block_bytes > plan.code.shader.push_bytes {
            lent.spilled_block = Some(
                self.spilled_block
                    .reserve(pool, launch.block.len() as u64)?,
            );
        }
        if plan.private_bytes != 0 {
            lent.private_memory = Some(self.private_memory.reserve(pool, plan.private_bytes)?);
        }
        if plan.code.prints() {
            lent.prints = Some(self.printing.take_buffer(pool)?);
        }
        Ok(lent)
    }

    fn record_dispatches(
        &mut self,
        launch: &Launch,
        arguments: Arguments,
        mut destination: Destination,
    ) -> Result<Option<Serial>> {
        let Arguments {
            block,
            spill,
            bindings,
            addressed,
        } = arguments;
        let plan = &launch.plan;
        let shader = &plan.code.shader;
        let done = match &destination {
            Destination::Stream(bookmark) => bookmark.dispatches_done,
            Destination::Recorder(_) => 0,
        };
        let mut seen = 0;
        for part in &plan.parts {
            let Some(Ok(pipeline)) = part.pipeline.get() else {
                unreachable!("the launch has been checked")
            };
            let effort = Effort {
                group_items: part.block.group_size.iter().product(),
                instructions: shader.instructions,
                may_wait: shader.may_wait,
                circumstances: launch.magnitudes(),
            };
            for (first_group, groups) in part.block.dispatches(plan.max_groups) {
                seen += 1;
                if seen <= done {
                    continue;
                }
                set_range(shader, block, first_group, groups);
                if let Some(spill) = spill {
                    self.stream.write_bytes(block, spill, 0)?;
                }
                let dispatch = Dispatch {
                    pipeline,
                    push: &block[..shader.push_bytes as usize],
                    bindings,
                    addressed,
                    groups,
                };
                match &mut destination {
                    Destination::Recorder(recorder) => recorder.dispatch(&dispatch, effort)?,
                    Destination::Stream(bookmark) => {
                        let pause = self
                            .stream
                            .launch(&dispatch, effort, &mut bookmark.cursor)?;
                        if pause.is_some() {
                            return Ok(pause);
                        }
                        bookmark.dispatches_done = seen;
                    }
                }
            }
        }
        if let Destination::Stream(bookmark) = destination {
            *bookmark = Bookmark::default();
        }
        Ok(None)
    }
}

/// Sets the fields that tell a dispatch its part of the launch.
fn set_range(shader: &Shader, block: &mut [u8], first_group: [u64; 3], groups: [u32; 3]) {
    for field in &shader.fields {
        let mut put =
            |bytes: &[u8]| block[field.offset as usize..][..bytes.len()].copy_from_slice(bytes);
        match field.source {
            Source::FirstGroup(axis) => put(&first_group[axis as usize].to_le_bytes()),
            Source::DispatchGroups(axis) => put(&groups[axis as usize].to_le_bytes()),
            _ => {}
        }
    }
}

/// What all the dispatches of a launch are given.
struct Arguments<'a> {
    block: &'a mut [u8],
    /// Where the block goes, if it does not fit the push constants.
    spill: Option<&'a Arc<Buffer>>,
    bindings: &'a [Bound],
    addressed: &'a [Addressed<'a>],
}
