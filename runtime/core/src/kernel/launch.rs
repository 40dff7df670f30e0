//! A launch: the kernel's arguments frozen into an argument block.

use super::code::Built;
use super::plan::{Plan, Shape};
use super::range::Range;
use super::{Kernel, State, Value};
use crate::schedule::{Command, Work};
use crate::{ImageInfo, Mem, Queue, Result};
use smallvec::SmallVec;
use std::sync::Arc;
use tuff_abi::{self as abi, BUFFER_ALIGNMENT, Binding, ImageProperty, Source};
use tuff_vk_backend::Descriptor;

/// In place of an argument's number, for memory that a kernel reaches through pointers that it finds.
pub(super) const INDIRECT: u32 = u32::MAX;

#[derive(Clone)]
pub(crate) struct Launch {
    pub(super) plan: Arc<Plan>,
    pub(super) block: SmallVec<[u8; 128]>,
    /// Each with its argument, and whether the kernel may write it.
    pub(super) mems: SmallVec<[(Arc<Mem>, u32, bool); 8]>,
    /// For the bindings that are not buffers, in order.
    pub(super) descriptors: Vec<(Descriptor, bool)>,
}

impl Queue {
    /// The work-group size that a launch of `range` would have.
    pub fn group_size(&self, kernel: &Kernel, range: Range) -> Result<[u32; 3]> {
        self.check_context(&kernel.program.context, "kernel")?;
        check_args_set(&kernel.signature, &kernel.state.lock().values)?;
        self.check_range(kernel, range)
    }

    /// The same, whatever the arguments.
    pub(crate) fn check_range(&self, kernel: &Kernel, range: Range) -> Result<[u32; 3]> {
        self.check_context(&kernel.program.context, "kernel")?;
        let (built, index) = kernel.built(self.lane)?;
        range.group_size(built.group_rules(index))
    }

    pub fn launch(&self, kernel: &Kernel, range: Range) -> Result<Command> {
        self.launch_with(kernel, range, abi::Bounds::Unchecked)
    }

    /// `bounds` holds for the kernels that it enqueues too, and for the program's constructors if it runs them.
    pub fn launch_with(
        &self,
        kernel: &Kernel,
        range: Range,
        bounds: abi::Bounds,
    ) -> Result<Command> {
        self.check_context(&kernel.program.context, "kernel")?;
        let (built, index) = kernel.built(self.lane)?;
        Ok(Command(
            Launch::new(built, index, &mut kernel.state.lock(), range, bounds)?
                .map_or(Work::Nothing, Work::Launch),
        ))
    }
}

fn check_args_set(signature: &abi::Kernel, values: &[Value]) -> Result<()> {
    match values
        .iter()
        .position(|value| matches!(value, Value::Unset))
    {
        Some(index) => Err(error!(
            CL_INVALID_KERNEL_ARGS,
            "argument {index} of {} is not set", signature.name
        )),
        None => Ok(()),
    }
}

impl Launch {
    /// `None` for an empty range.
    pub(super) fn new(
        built: &Arc<Built>,
        kernel: usize,
        state: &mut State,
        range: Range,
        bounds: abi::Bounds,
    ) -> Result<Option<Self>> {
        let (
            State {
                values,
                reached,
                plan,
            },
            context,
            lane,
        ) = (state, &built.context, built.lane);
        let signature = built.executable.signature(kernel);
        check_args_set(signature, values)?;
        let fits = (0..3).all(|axis| range.offset[axis].checked_add(range.global[axis]).is_some());
        ensure!(
            fits,
            CL_INVALID_GLOBAL_OFFSET,
            "global_work_offset plus global_work_size overflows"
        );
        if range.global.contains(&0) {
            return Ok(None);
        }
        let (mut mems, mut interior) = (SmallVec::<[(Arc<Mem>, u32, bool); 8]>::new(), false);
        // For each argument, its place in `mems`, and how far it points into that.
        let mut places = SmallVec::<[(usize, u64); 16]>::new();
        for (index, value) in (0..).zip(&*values) {
            let released = || {
                error!(
                    CL_INVALID_KERNEL_ARGS,
                    "the object of argument {index} of {} has been released", signature.name
                )
            };
            let (mem, offset) = match *value {
                Value::Mem(ref mem, _) => (Some(mem.upgrade().ok_or_else(released)?), 0),
                // One that points nowhere is legal until it is followed.
                Value::Pointer(address) => match context.addresses.find(lane, address) {
                    Some((mem, offset)) => (Some(mem), offset),
                    None => (None, address % u64::from(BUFFER_ALIGNMENT)),
                },
                _ => (None, 0),
            };
            places.push((mem.as_ref().map_or(usize::MAX, |_| mems.len()), offset));
            mems.extend(mem.map(|mem| (mem, index, true)));
            interior |= offset != 0;
        }
        let overlapping =
            (1..mems.len()).any(|at| mems[..at].iter().any(|other| other.0.overlaps(&mems[at].0)));
        let shape = Shape {
            lane,
            range: Range {
                offset: range.offset.map(|offset| offset.min(1)),
                ..range
            },
            overlapping,
            interior,
            bounds,
        };
        let plan = match plan {
            Some(plan) if plan.shape == shape => plan.clone(),
            _ => plan
                .insert(Arc::new(Plan::new(built, kernel, shape, values)?))
                .clone(),
        };
        let shader = &plan.code.shader;
        for (mem, arg, write) in &mut mems {
            *write = shader.writes[*arg as usize]
                || mem.has_address()
                || (plan.code.enqueues && mem.image_info().is_none());
        }
        let indirect = reached
            .iter()
            .flatten()
            .filter_map(|&address| context.addresses.find(lane, address));
        mems.extend(indirect.map(|(mem, _)| (mem, INDIRECT, true)));
        let mem = |arg: u32| mems.get(places[arg as usize].0).map(|(mem, ..)| mem);
        let image = |arg: u32| -> Result<(&Arc<Mem>, &ImageInfo)> {
            let image = mem(arg).and_then(|mem| Some((mem, mem.image_info()?)));
            let fitting = image.filter(|(_, info)| info.desc.fits(built.device()));
            fitting.ok_or_else(|| {
                error!(
                    CL_INVALID_IMAGE_SIZE,
                    "the image of argument {arg} is too large for the device"
                )
            })
        };

        let mut block = SmallVec::from_elem(0, shader.block_bytes.max(shader.push_bytes) as usize);
        for field in &shader.fields {
            let mut put =
                |bytes: &[u8]| block[field.offset as usize..][..bytes.len()].copy_from_slice(bytes);
            match field.source {
                Source::Value(arg) => {
                    if let Value::Bytes(bytes) = &values[arg as usize] {
                        put(bytes);
                    }
                }
                Source::Address(abi::Buffer::Arg(arg)) => {
                    put(&match (mem(arg), &values[arg as usize]) {
                        (_, Value::Pointer(address)) => address - places[arg as usize].1,
                        (Some(mem), _) => mem.address(lane)?,
                        (None, _) => 0,
                    }
                    .to_le_bytes())
                }
                Source::Offset(arg) => put(&places[arg as usize].1.to_le_bytes()),
                Source::DefaultQueue => {
                    put(&u32::from(context.has_default_queue(lane)).to_le_bytes())
                }
                Source::Size(arg) => put(&match values[arg as usize] {
                    Value::Local(bytes) => bytes,
                    _ => mem(arg).map_or(0, |mem| mem.size()),
                }
                .to_le_bytes()),
                Source::Image(arg, property) => {
                    put(&image_property(image(arg)?.1, property).to_le_bytes())
                }
                Source::WorkDim => put(&range.dims.to_le_bytes()),
                Source::GlobalOffset(axis) => put(&range.offset[axis as usize].to_le_bytes()),
                Source::GlobalSize(axis) => put(&range.global[axis as usize].to_le_bytes()),
                Source::GroupCount(axis) => {
                    put(&range.global[axis as usize]
                        .div_ceil(plan.group_size[axis as usize].into())
                        .to_le_bytes());
                }
                Source::EnqueuedGroupSize(axis) => {
                    put(&plan.group_size[axis as usize].to_le_bytes())
                }
                // Known only when the launch is recorded.
                Source::Address(_) | Source::FirstGroup(_) | Source::Command => {}
            }
        }

        let mut descriptors = Vec::new();
        for binding in &shader.bindings {
            match *binding {
                Binding::Sampler(sampler) => {
                    descriptors.push((Descriptor::Sampler(sampler), false))
                }
                Binding::SampledImage(arg) => descriptors.push((
                    image(arg).and_then(|(mem, info)| mem.descriptor(info, lane, None))?,
                    false,
                )),
                Binding::StorageImage(arg, level) => descriptors.push((
                    image(arg)
                        .and_then(|(mem, info)| mem.descriptor(info, lane, Some(level.into())))?,
                    true,
                )),
                Binding::Buffer(_) | Binding::Gathered => {}
            }
        }
        Ok(Some(Launch {
            plan,
            block,
            mems,
            descriptors,
        }))
    }

    pub fn name(&self) -> &str {
        &self.plan.code.name
    }

    pub fn enqueues(&self) -> bool {
        self.plan.code.enqueues
    }

    /// Each with whether the kernel may write it.
    pub fn mems(&self) -> impl Iterator<Item = (&Arc<Mem>, bool)> {
        self.mems.iter().map(|(mem, _, write)| (mem, *write))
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
