//! A launch: the kernel's arguments frozen into an argument block, and its range into dispatches.

use super::bound::{self, Reached};
use super::code::{Code, Specialization};
use super::range::{self, Block, Range};
use super::{Kernel, Value};
use crate::schedule::{Command, Epilogue, Lane, Scratch, Work};
use crate::{Error, ImageInfo, Mem, Queue, Result};
use smallvec::SmallVec;
use std::sync::Arc;
use tuff_abi::{self as abi, Binding, ImageProperty, Shader, Source, Variant};
use tuff_vk_backend::{Buffer, Descriptor, Dispatch, Layout, Pipeline, Place, Placement, Weight};

const RECORD_BYTES: u64 = abi::printf::BUFFER_BYTES as u64;

/// The most that the work-items of one dispatch have between them.
const MOST_PRIVATE_BYTES: u64 = 4 << 30;

/// A quarter of this many work-items still fill the largest GPU several times over.
const COARSE_ITEMS: u64 = 1 << 22;

/// All of a launch that stays the same while only offsets, values and memory objects change.
pub(super) struct Plan {
    lane: usize,
    /// With 1 for each offset that is not 0.
    range: Range,
    overlapping: bool,
    group_size: [u32; 3],
    code: Arc<Code>,
    blocks: SmallVec<[(Block, Arc<Pipeline>); 1]>,
    most_groups: [u32; 3],
    /// The size of [`abi::Buffer::Private`].
    private_bytes: u64,
}

pub(crate) struct Launch {
    plan: Arc<Plan>,
    block: SmallVec<[u8; 128]>,
    /// Each with its argument, and whether the kernel may write it.
    mems: SmallVec<[(Arc<Mem>, u32, bool); 8]>,
    /// For the bindings that are not buffers, in order.
    descriptors: Vec<(Descriptor, bool)>,
}

/// The size of all local memory, and the offset of each `local` argument.
pub(super) fn place_locals(
    shader: &Shader,
    values: &[Value],
    args: &[abi::Arg],
) -> (u64, SmallVec<[u64; 4]>) {
    let sizes = args.iter().zip(values).filter(|(arg, _)| arg.kind == abi::ArgKind::Local);
    let mut end = u64::from(shader.local_bytes);
    let offsets = sizes.zip(&shader.local_alignments).map(|((_, value), &alignment)| {
        let Value::Local(size) = *value else { return end };
        let offset = end.checked_next_multiple_of(alignment.max(1).into()).unwrap_or(u64::MAX);
        end = offset.saturating_add(size);
        offset
    });
    let offsets = offsets.collect();
    (end, offsets)
}

impl Kernel {
    fn plan(&self, lane: usize, range: Range, overlapping: bool, values: &[Value]) -> Result<Plan> {
        let device = self.program.context.devices()[lane];
        let group_size = range.group_size(self.group_rules(lane)?)?;
        let mut most_groups = device.caps().limits.max_compute_work_group_count;
        let mut blocks: SmallVec<[_; 1]> = range::blocks(range.global, group_size).collect();
        let plain = |axis: usize| {
            let (global, size) = (range.global[axis], u64::from(group_size[axis]));
            range.offset[axis] == 0
                && global < 1 << 31
                && global % size == 0
                && global / size <= most_groups[axis].into()
        };
        let samplers = values.iter().filter_map(|value| match value {
            Value::Sampler(sampler) => Some(*sampler),
            _ => None,
        });
        let (built, index) = self.built(lane)?;
        let mut texels = Vec::new();
        for ((index, value), arg) in (0..).zip(values).zip(&self.signature.args) {
            if let (Value::Mem(_, Some(format)), abi::ArgKind::Image(shape, access)) = (value, arg.kind) {
                let unfit = || {
                    error!(CL_IMAGE_FORMAT_NOT_SUPPORTED, "argument {index} cannot be written in its format")
                };
                let own = format.texels(device.target(), shape, access).ok_or_else(unfit)?;
                texels.extend((own != abi::Texels::default()).then_some((index, own)));
            }
        }
        let mut variant = Variant {
            coarse: false,
            checked: crate::settings::checks_bounds(),
            general_range: !(0..3).all(plain),
            overlapping,
            samplers: samplers.collect(),
            texels,
        };
        let group_items = group_size.into_iter().map(u64::from).product::<u64>();
        let mut private_bytes = u64::from(built.shader(index, &variant)?.spilled_bytes);
        if private_bytes != 0 {
            variant.general_range = true;
            let each = u64::from(built.shader(index, &variant)?.spilled_bytes.max(1)) * group_items;
            let room = device.caps().max_allocation.min(MOST_PRIVATE_BYTES);
            ensure!(
                each <= room,
                CL_OUT_OF_RESOURCES,
                "a work-group of {} needs {each} bytes of private memory",
                self.signature.name
            );
            // Half of the room leaves some for the arguments, should they be gathered.
            let groups = (room / 2 / each)
                .clamp(1, most_groups[0].into())
                .min(range.global[0].div_ceil(group_size[0].into()));
            (most_groups, private_bytes) = ([groups as u32, 1, 1], groups * each);
        }
        let large = range.global.into_iter().fold(1, u64::saturating_mul) >= COARSE_ITEMS;
        if large && !device.caps().unified_memory && blocks[0].count[0].is_multiple_of(abi::COARSENING.into())
        {
            variant.coarse = built.shader(index, &variant)?.coarsenable;
            blocks[0].count[0] /= if variant.coarse { abi::COARSENING.into() } else { 1 };
        }
        let code = built.code(index, variant)?;

        let (bytes, offsets) = place_locals(&code.shader, values, &self.signature.args);
        let (name, most) = (&self.signature.name, device.target().local_memory_bytes);
        ensure!(
            bytes <= most.into(),
            CL_OUT_OF_RESOURCES,
            "{name} needs {bytes} bytes of local memory, and the device has {most}"
        );
        let specialize = |block: Block| {
            let mut constants = Specialization::from_slice(&block.group_size);
            constants.push(bytes.div_ceil(16).max(1) as u32);
            constants.extend(offsets.iter().map(|&offset| offset as u32));
            Ok((block, code.pipeline(constants)?))
        };
        let blocks = blocks.into_iter().map(specialize).collect::<Result<_>>()?;
        Ok(Plan { lane, range, overlapping, group_size, code, blocks, most_groups, private_bytes })
    }

    fn check_args_set(&self, values: &[Value]) -> Result<()> {
        match values.iter().position(|value| matches!(value, Value::Unset)) {
            Some(index) => {
                Err(error!(CL_INVALID_KERNEL_ARGS, "argument {index} of {} is not set", self.signature.name))
            }
            None => Ok(()),
        }
    }
}

impl Queue {
    /// The work-group size that a launch of `range` would have.
    pub fn group_size(&self, kernel: &Kernel, range: Range) -> Result<[u32; 3]> {
        self.check_context(&kernel.program.context, "kernel")?;
        kernel.check_args_set(&kernel.state.lock().values)?;
        range.group_size(kernel.group_rules(self.lane)?)
    }

    pub fn launch(&self, kernel: &Kernel, range: Range) -> Result<Command> {
        self.check_context(&kernel.program.context, "kernel")?;
        kernel.built(self.lane)?;
        let super::State { values, plan } = &mut *kernel.state.lock();
        kernel.check_args_set(values)?;
        let fits = (0..3).all(|axis| range.offset[axis].checked_add(range.global[axis]).is_some());
        ensure!(fits, CL_INVALID_GLOBAL_OFFSET, "global_work_offset plus global_work_size overflows");
        if range.global.contains(&0) {
            return Ok(Command(Work::Nothing));
        }

        let mut mems = SmallVec::<[(Arc<Mem>, u32, bool); 8]>::new();
        let mut positions = SmallVec::<[usize; 16]>::new();
        for (index, value) in values.iter().enumerate() {
            positions.push(mems.len());
            if let Value::Mem(mem, _) = value {
                let name = &kernel.signature.name;
                let released = || {
                    error!(
                        CL_INVALID_KERNEL_ARGS,
                        "the object of argument {index} of {name} has been released"
                    )
                };
                mems.push((mem.upgrade().ok_or_else(released)?, index as u32, true));
            }
        }
        let overlapping =
            (1..mems.len()).any(|at| mems[..at].iter().any(|other| other.0.overlaps(&mems[at].0)));
        let key = Range { offset: range.offset.map(|offset| offset.min(1)), ..range };
        let plan = match plan {
            Some(plan) if plan.lane == self.lane && plan.range == key && plan.overlapping == overlapping => {
                plan.clone()
            }
            _ => plan.insert(Arc::new(kernel.plan(self.lane, key, overlapping, values)?)).clone(),
        };
        let shader = &plan.code.shader;

        mems.iter_mut().for_each(|(_, arg, write)| *write = shader.writes[*arg as usize]);
        let mem = |arg: u32| -> Option<&Arc<Mem>> {
            matches!(values[arg as usize], Value::Mem(..))
                .then(|| &mems[positions[arg as usize]])
                .map(|(mem, ..)| mem)
        };
        let image = |arg: u32| -> Result<(&Arc<Mem>, &ImageInfo)> {
            let image = mem(arg).and_then(|mem| Some((mem, mem.image_info()?)));
            let fitting = image.filter(|(_, info)| info.desc.fits(self.device()));
            fitting.ok_or_else(|| {
                error!(CL_INVALID_IMAGE_SIZE, "the image of argument {arg} is too large for the device")
            })
        };

        let mut block = SmallVec::from_elem(0, shader.block_bytes.max(shader.push_bytes) as usize);
        for field in &shader.fields {
            let mut put = |bytes: &[u8]| block[field.offset as usize..][..bytes.len()].copy_from_slice(bytes);
            match field.source {
                Source::Value(arg) => {
                    if let Value::Bytes(bytes) = &values[arg as usize] {
                        put(bytes);
                    }
                }
                Source::Address(abi::Buffer::Arg(arg)) => {
                    if let Some(mem) = mem(arg) {
                        let buffer = mem.storage.replica(&self.context, self.lane)?.buffer();
                        put(&buffer.map_or(0, |buffer| buffer.address() + mem.layout.offset).to_le_bytes());
                    }
                }
                Source::Size(arg) => put(&match values[arg as usize] {
                    Value::Local(bytes) => bytes,
                    _ => mem(arg).map_or(0, |mem| mem.size()),
                }
                .to_le_bytes()),
                Source::Image(arg, property) => put(&image_property(image(arg)?.1, property).to_le_bytes()),
                Source::WorkDim => put(&range.dims.to_le_bytes()),
                Source::GlobalOffset(axis) => put(&range.offset[axis as usize].to_le_bytes()),
                Source::GlobalSize(axis) => put(&range.global[axis as usize].to_le_bytes()),
                Source::GroupCount(axis) => {
                    put(&range.global[axis as usize]
                        .div_ceil(plan.group_size[axis as usize].into())
                        .to_le_bytes());
                }
                Source::EnqueuedGroupSize(axis) => put(&plan.group_size[axis as usize].to_le_bytes()),
                // Known only when the launch is recorded.
                Source::Address(_) | Source::FirstGroup(_) => {}
            }
        }

        let mut descriptors = Vec::new();
        for binding in &shader.bindings {
            match *binding {
                Binding::Sampler(sampler) => descriptors.push((Descriptor::Sampler(sampler), false)),
                Binding::SampledImage(arg) | Binding::StorageImage(arg) => {
                    let ((mem, info), write) = (image(arg)?, matches!(binding, Binding::StorageImage(_)));
                    descriptors.push((mem.descriptor(info, self.lane, write)?, write));
                }
                Binding::Buffer(_) | Binding::Gathered => {}
            }
        }
        Ok(Command(Work::Launch(Launch { plan, block, mems, descriptors })))
    }
}

fn image_property(info: &ImageInfo, property: ImageProperty) -> u32 {
    match property {
        ImageProperty::Width => info.desc.size[0] as u32,
        ImageProperty::Height => info.desc.size[1] as u32,
        ImageProperty::Depth => info.desc.size[2] as u32,
        ImageProperty::ChannelOrder => info.desc.format.order,
        ImageProperty::ChannelType => info.desc.format.data_type,
    }
}

/// Writes the 64-bit fields for which `value` has one.
fn set_fields(shader: &Shader, block: &mut [u8], value: impl Fn(Source) -> Option<u64>) {
    for field in &shader.fields {
        if let Some(value) = value(field.source) {
            block[field.offset as usize..][..8].copy_from_slice(&value.to_le_bytes());
        }
    }
}

impl Launch {
    pub fn name(&self) -> &str {
        &self.plan.code.name
    }

    pub fn record(&mut self, lanes: &mut [Lane], index: usize) -> Result<Weight> {
        let Launch { plan, block, mems, descriptors } = self;
        let shader = &plan.code.shader;
        let (spill, records, private, alarm);
        let mut buffers = SmallVec::<[Reached; 12]>::new();
        for &(ref mem, arg, write) in mems.iter() {
            mem.sync_mirror(lanes, index, false)?;
            let buffer =
                mem.storage.acquire(lanes, index, write)?.buffer().filter(|_| mem.image_info().is_none());
            buffers.extend(buffer.map(|buffer| Reached { name: abi::Buffer::Arg(arg), buffer, write }));
        }

        let lane = &mut lanes[index];
        let spills = shader.block_bytes > shader.push_bytes;
        spill = spills.then(|| lane.reserve(Scratch::Block, block.len() as u64)).transpose()?;
        let prints = !shader.printf.is_empty();
        records = prints.then(|| lane.reserve(Scratch::Records, RECORD_BYTES)).transpose()?;
        if let Some(records) = &records {
            let room = RECORD_BYTES - u64::from(abi::printf::HEADER_BYTES);
            lane.stream.write_bytes(&(room << 32).to_le_bytes(), records, 0)?;
        }
        private = (plan.private_bytes != 0)
            .then(|| lane.reserve(Scratch::Private, plan.private_bytes))
            .transpose()?;
        let has_alarm = lane.pool.device.caps.target.quirks.loop_limit
            && shader.fields.iter().any(|field| field.source == Source::Address(abi::Buffer::Alarm));
        alarm = has_alarm.then(|| lane.stream.alarm()).transpose()?;
        let own = [
            (abi::Buffer::Alarm, &alarm),
            (abi::Buffer::Private, &private),
            (abi::Buffer::Constants, &plan.code.constants),
            (abi::Buffer::Block, &spill),
            (abi::Buffer::Printf, &records),
        ];
        for (name, buffer) in own.into_iter().filter_map(|(name, buffer)| Some((name, buffer.as_ref()?))) {
            buffers.push(Reached {
                name,
                buffer,
                write: matches!(name, abi::Buffer::Printf | abi::Buffer::Private | abi::Buffer::Alarm),
            });
            set_fields(shader, block, |source| (source == Source::Address(name)).then(|| buffer.address()));
        }
        let mut gathering = None;
        if !lane.pool.device.caps.target.device_addresses {
            gathering = bound::bind(lane, shader, &buffers, block, descriptors)?;
        }

        let addressed: SmallVec<[_; 12]> =
            buffers.iter().map(|reached| (reached.buffer, reached.write)).collect();
        for (part, pipeline) in &plan.blocks {
            for (first, groups) in part.dispatches(plan.most_groups) {
                set_fields(shader, block, |source| match source {
                    Source::FirstGroup(axis) => Some(first[axis as usize]),
                    _ => None,
                });
                if let Some(spill) = &spill {
                    lane.stream.write_bytes(block, spill, 0)?;
                }
                let push = &block[..shader.push_bytes as usize];
                lane.stream.dispatch(&Dispatch {
                    pipeline,
                    push,
                    descriptors,
                    addressed: &addressed,
                    groups,
                })?;
            }
        }
        gathering.map_or(Ok(()), |gathering| gathering.scatter(lane))?;

        if let Some(records) = &records {
            let copy = Buffer::new(&lane.pool, RECORD_BYTES, Placement::Host).map_err(Error::allocation)?;
            let [source, target] = [records, &copy].map(|buffer| Place::Buffer(buffer, Layout::default()));
            lane.stream.copy(source, target, [RECORD_BYTES, 1, 1])?;
            lane.afterwards(Epilogue::Print(plan.code.clone(), copy));
            // One such copy in each batch bounds the memory that they take.
            lane.stream.flush()?;
        }
        for (mem, _, write) in mems.iter() {
            if *write {
                mem.sync_mirror(lanes, index, true)?;
            }
            mem.storage.note_use(&lanes[index], index);
        }
        Ok(Weight::of_launch(plan.range.global.into_iter().fold(1, u64::saturating_mul)))
    }
}
