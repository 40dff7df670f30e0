//! A launch: a plan, and the kernel's arguments frozen into an argument block.

use crate::error::Result;
use crate::object::context::{Context, DeviceIndex};
use crate::object::memory::image_info::ImageInfo;
use crate::object::memory::mem::Mem;
use crate::object::program::arguments::{Specifics, Value};
use crate::object::program::built::Built;
use crate::object::program::draft::Shape;
use crate::object::program::kernel::Kernel;
use crate::object::program::plan::Plan;
use crate::object::program::range::Range;
use crate::object::program::timing::Stopwatch;
use parking_lot::MutexGuard;
use rustc_hash::FxHasher;
use smallvec::SmallVec;
use std::hash::Hasher;
use std::sync::Arc;
use tuff_abi::{self as abi, BUFFER_ALIGNMENT, Binding, ImageProperty, Source};
use tuff_vk_backend::{Bound, Descriptor};

/// A word with more bits than this is taken for a float, a seed or a negative number, and not for a count.
const COUNT_BITS: u32 = 29;

pub(crate) type ArgumentBlock = SmallVec<[u8; 128]>;

/// A memory object that a launch may reach.
#[derive(Clone)]
pub(crate) struct MemUse {
    pub mem: Arc<Mem>,
    /// Its argument, of which SPIR-V allows 255. `None` if the kernel reaches it through pointers that it finds.
    pub arg: Option<u16>,
    pub write: bool,
}

impl MemUse {
    pub fn indirect(mem: Arc<Mem>) -> Self {
        MemUse {
            mem,
            arg: None,
            write: true,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Launch {
    pub plan: Arc<Plan>,
    /// The fields that depend on the device's own buffers, or on the dispatch, are still 0.
    pub block: ArgumentBlock,
    pub mems: SmallVec<[MemUse; 8]>,
    /// It may follow pointers into any shared allocation, besides.
    pub reaches_all_shared: bool,
    /// For the bindings that are not buffers, in order.
    pub images: Vec<Bound>,
    /// Whether the device had a default queue when the application enqueued this, or its ancestor.
    pub has_default_queue: bool,
    /// Is to be told its time on the device.
    pub stopwatch: Option<Arc<Stopwatch>>,
}

/// A launch that Tuff makes itself: that of a child kernel or a constructor.
pub(crate) struct Request<'a> {
    pub built: &'a Arc<Built>,
    pub kernel: usize,
    pub values: &'a [Value],
    pub range: Range,
    pub bounds: abi::Bounds,
    pub has_default_queue: bool,
}

impl Launch {
    /// `None` for an empty range.
    pub fn of_kernel(
        kernel: &Kernel,
        device: DeviceIndex,
        range: Range,
        bounds: abi::Bounds,
        is_recorded: bool,
    ) -> Result<Option<Self>> {
        let entry = kernel.entry(device)?;
        let built = &entry.built;
        let signature = kernel.signature();
        let mut state = kernel.state.lock();
        if !has_work(signature, &state.values, range)? {
            return Ok(None);
        }
        let mut resolved = Resolved::empty(built);
        resolved.find_objects(signature, &state.values)?;
        let shape = resolved.shape(range, bounds, is_recorded);
        let plan = match &state.plan {
            Some(plan) if plan.suits(shape) => plan.clone(),
            _ => {
                let specifics = Specifics::of(signature, &state.values);
                let plan = MutexGuard::unlocked(&mut state, || {
                    Plan::new(built, entry.index, shape, &specifics)
                })?;
                // Another thread may have set an argument meanwhile.
                if specifics == Specifics::of(signature, &state.values) {
                    state.plan = Some(plan.clone());
                }
                plan
            }
        };
        resolved.reaches_all_shared =
            state.indirect_access.contains(&true) && built.device().has_unified_memory_calls();
        let lists = [
            &state.indirect_shared,
            &state.indirect_unified,
            &state.indirect_device,
        ];
        for &address in lists.into_iter().flatten() {
            if let Some((mem, _)) = Mem::at(&built.context, device, address) {
                resolved.mems.push(MemUse::indirect(mem));
            }
        }
        plan.count_launch();
        let (plan, stopwatch) = plan.with_values(&state.values);
        let has_default_queue = plan.code.uses_queues && built.context.has_default_queue(device);
        resolved.freeze(plan, &state.values, range, has_default_queue, stopwatch)
    }

    /// `None` for an empty range. `last_plan` is that of an earlier request with the same kernel and [`Specifics`].
    pub fn of_request(request: Request, last_plan: &mut Option<Arc<Plan>>) -> Result<Option<Self>> {
        let Request {
            built,
            kernel,
            values,
            range,
            ..
        } = request;
        let signature = built.executable.signature(kernel);
        if !has_work(signature, values, range)? {
            return Ok(None);
        }
        let mut resolved = Resolved::empty(built);
        resolved.find_objects(signature, values)?;
        let shape = resolved.shape(range, request.bounds, false);
        let plan = match last_plan {
            Some(plan) if plan.suits(shape) => plan,
            _ => last_plan.insert(Plan::new(
                built,
                kernel,
                shape,
                &Specifics::of(signature, values),
            )?),
        };
        plan.count_launch();
        resolved.freeze(plan.clone(), values, range, request.has_default_queue, None)
    }

    pub fn name(&self) -> &str {
        &self.plan.code.name
    }

    /// A hash of the arguments' orders of magnitude, since those may set how often the kernel's loops run.
    pub fn magnitudes(&self) -> u64 {
        let shader = &self.plan.code.shader;
        if shader.instructions.is_some() {
            return 0;
        }
        let mut hasher = FxHasher::default();
        let ends = shader.fields.iter().skip(1).map(|field| field.offset);
        for (field, end) in shader.fields.iter().zip(ends.chain([shader.block_bytes])) {
            if let Source::Value(_) | Source::Image(..) = field.source {
                let (words, _) = self.block[field.offset as usize..end as usize].as_chunks();
                for &word in words {
                    let bits = u32::BITS - u32::from_le_bytes(word).leading_zeros();
                    hasher.write_u32(bits.min(COUNT_BITS));
                }
            }
        }
        hasher.finish()
    }

    /// Whether it copies memory before or after its dispatches, other than its argument block.
    pub fn copies_memory(&self) -> bool {
        self.plan.code.shader.bindings.contains(&Binding::Gathered)
            || self.mems.iter().any(|used| used.mem.is_mirrored())
    }

    /// Whether it is dispatches alone, with nothing to do before or after them.
    pub fn is_self_contained(&self) -> bool {
        let code = &self.plan.code;
        let needs_host = code.enqueues || code.has_alarm || code.prints();
        let spills = code.shader.block_bytes > code.shader.push_bytes;
        !(needs_host || spills || self.copies_memory())
    }
}

pub(super) fn check_args_set(signature: &abi::Kernel, values: &[Value]) -> Result<()> {
    match values.iter().position(Value::is_unset) {
        Some(index) => Err(error!(
            CL_INVALID_KERNEL_ARGS,
            "argument {index} of {} is not set", signature.name
        )),
        None => Ok(()),
    }
}

/// Checks a launch, and says whether it has any work-item.
fn has_work(signature: &abi::Kernel, values: &[Value], range: Range) -> Result<bool> {
    check_args_set(signature, values)?;
    let fits = (0..3).all(|axis| range.offset[axis].checked_add(range.global[axis]).is_some());
    ensure!(
        fits,
        CL_INVALID_GLOBAL_OFFSET,
        "global_work_offset plus global_work_size overflows"
    );
    Ok(!range.global.contains(&0))
}

/// What one argument points into.
#[derive(Clone, Copy, Default)]
struct Pointee {
    /// Its place among the launch's memory objects.
    mem: Option<u32>,
    /// How far into that it points.
    offset: u64,
}

/// The arguments, with their memory objects found and held.
struct Resolved<'a> {
    context: &'a Context,
    device: DeviceIndex,
    mems: SmallVec<[MemUse; 8]>,
    reaches_all_shared: bool,
    /// By argument.
    pointees: SmallVec<[Pointee; 16]>,
}

impl<'a> Resolved<'a> {
    fn empty(built: &'a Built) -> Self {
        Resolved {
            context: &built.context,
            device: built.device_index,
            mems: SmallVec::new(),
            reaches_all_shared: false,
            pointees: SmallVec::new(),
        }
    }

    fn find_objects(&mut self, signature: &abi::Kernel, values: &[Value]) -> Result<()> {
        for (index, value) in (0..).zip(values) {
            let pointee = match *value {
                Value::Mem { ref mem, .. } => {
                    let Some(mem) = mem.upgrade() else {
                        let name = &signature.name;
                        return Err(error!(
                            CL_INVALID_KERNEL_ARGS,
                            "the object of argument {index} of {name} has been released"
                        ));
                    };
                    self.hold(mem, index, 0)
                }
                Value::Pointer(address) => {
                    match Mem::at(self.context, self.device, address) {
                        Some((mem, offset)) => self.hold(mem, index, offset),
                        // One that points nowhere is legal until it is followed.
                        None => Pointee {
                            mem: None,
                            offset: address % u64::from(BUFFER_ALIGNMENT),
                        },
                    }
                }
                _ => Pointee::default(),
            };
            self.pointees.push(pointee);
        }
        Ok(())
    }

    fn hold(&mut self, mem: Arc<Mem>, arg: u32, offset: u64) -> Pointee {
        let place = self.mems.len() as u32;
        self.mems.push(MemUse {
            mem,
            arg: Some(arg as u16),
            write: true,
        });
        Pointee {
            mem: Some(place),
            offset,
        }
    }

    fn shape(&self, range: Range, bounds: abi::Bounds, is_recorded: bool) -> Shape {
        let overlaps_earlier = |at: usize| {
            self.mems[..at]
                .iter()
                .any(|other| other.mem.overlaps(&self.mems[at].mem))
        };
        Shape {
            device: self.device,
            range: Range {
                offset: range.offset.map(|offset| offset.min(1)),
                ..range
            },
            overlapping: (1..self.mems.len()).any(overlaps_earlier),
            interior: self.pointees.iter().any(|pointee| pointee.offset != 0),
            large_buffers: (self.mems.iter()).any(|used| used.mem.size() > abi::LARGE_BUFFER_BYTES),
            bounds,
            is_recorded,
        }
    }

    /// It gives what its callers do, which spares a copy of the launch.
    fn freeze(
        &mut self,
        plan: Arc<Plan>,
        values: &[Value],
        range: Range,
        has_default_queue: bool,
        stopwatch: Option<Arc<Stopwatch>>,
    ) -> Result<Option<Launch>> {
        let code = &plan.code;
        for used in &mut self.mems {
            // Any pointer may lead to an object that has an address, and a child kernel to any buffer.
            used.write = used.arg.is_none_or(|arg| code.shader.writes[arg as usize])
                || used.mem.has_address()
                || (code.enqueues && used.mem.image_info().is_none());
            if let Some(mirror) = used.mem.mirror() {
                mirror.storage.allocate(self.context, self.device)?;
            }
        }
        Ok(Some(Launch {
            block: self.block(&plan, values, range, has_default_queue)?,
            images: self.images(&plan)?,
            mems: std::mem::take(&mut self.mems),
            reaches_all_shared: self.reaches_all_shared,
            plan,
            has_default_queue,
            stopwatch,
        }))
    }

    fn mem(&self, arg: u32) -> Option<&Mem> {
        let place = self.pointees[arg as usize].mem?;
        Some(&self.mems[place as usize].mem)
    }

    fn image(&self, arg: u32) -> Result<(&Mem, &ImageInfo)> {
        let device = self.context.devices()[self.device];
        let image = self.mem(arg).and_then(|mem| Some((mem, mem.image_info()?)));
        image
            .filter(|(_, info)| info.desc.fits(device))
            .ok_or_else(|| {
                error!(
                    CL_INVALID_IMAGE_SIZE,
                    "the image of argument {arg} is too large for the device"
                )
            })
    }

    /// Where the object of a pointer argument starts.
    fn base_address(&self, arg: u32, value: &Value) -> Result<u64> {
        match (self.mem(arg), value) {
            (_, Value::Pointer(address)) => {
                Ok(address.wrapping_sub(self.pointees[arg as usize].offset))
            }
            (Some(mem), _) => mem.address(self.device),
            (None, _) => Ok(0),
        }
    }

    fn block(
        &self,
        plan: &Plan,
        values: &[Value],
        range: Range,
        has_default_queue: bool,
    ) -> Result<ArgumentBlock> {
        let shader = &plan.code.shader;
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
                    let pointer = self.base_address(arg, &values[arg as usize])?;
                    let bias = self.context.pools[self.device].device.address_bias();
                    put(&pointer.wrapping_add(bias).to_le_bytes());
                }
                Source::Offset(arg) => put(&self.pointees[arg as usize].offset.to_le_bytes()),
                Source::DefaultQueue => put(&u32::from(has_default_queue).to_le_bytes()),
                Source::Size(arg) => {
                    let size = match values[arg as usize] {
                        Value::Local(bytes) => bytes,
                        _ => self.mem(arg).map_or(0, Mem::size),
                    };
                    put(&size.to_le_bytes());
                }
                Source::Image(arg, property) => {
                    let (_, info) = self.image(arg)?;
                    put(&image_property(info, property).to_le_bytes());
                }
                Source::WorkDim => put(&range.dims.to_le_bytes()),
                Source::GlobalOffset(axis) => put(&range.offset[axis as usize].to_le_bytes()),
                Source::GlobalSize(axis) => put(&range.global[axis as usize].to_le_bytes()),
                Source::GroupCount(axis) => {
                    let count =
                        range.global[axis as usize].div_ceil(plan.group_size[axis as usize].into());
                    put(&count.to_le_bytes());
                }
                Source::EnqueuedGroupSize(axis) => {
                    put(&plan.group_size[axis as usize].to_le_bytes())
                }
                // Known only when the launch is recorded.
                Source::Address(_)
                | Source::FirstGroup(_)
                | Source::DispatchGroups(_)
                | Source::Command => {}
            }
        }
        Ok(block)
    }

    fn images(&self, plan: &Plan) -> Result<Vec<Bound>> {
        let view = |arg: u32, written: Option<u32>| -> Result<Bound> {
            let (mem, info) = self.image(arg)?;
            Ok(Bound {
                descriptor: mem.descriptor(info, self.device, written)?,
                write: written.is_some(),
            })
        };
        let mut images = Vec::new();
        for binding in &plan.code.shader.bindings {
            images.push(match *binding {
                Binding::Sampler(sampler) => Bound {
                    descriptor: Descriptor::Sampler(sampler),
                    write: false,
                },
                Binding::SampledImage(arg) => view(arg, None)?,
                Binding::StorageImage(arg, level) => view(arg, Some(level.into()))?,
                Binding::Buffer(_) | Binding::Gathered => continue,
            });
        }
        Ok(images)
    }
}

fn image_property(info: &ImageInfo, property: ImageProperty) -> u32 {
    match property {
        ImageProperty::Width => info.desc.size[0] as u32,
        ImageProperty::Height => info.desc.size[1] as u32,
        ImageProperty::Depth => info.desc.size[2] as u32,
        ImageProperty::ChannelOrder => info.format().order,
        ImageProperty::ChannelType => info.format().data_type,
    }
}
