//! From a range and the kinds of the arguments to pipelines and dispatches.

use super::arguments::Specifics;
use super::built::Built;
use super::code::{Code, PendingPipeline, Specialization};
use super::range::{self, Block, Range};
use crate::error::Result;
use crate::object::context::DeviceIndex;
use crate::object::device::Device;
use crate::settings;
use smallvec::SmallVec;
use std::sync::Arc;
use tuff_abi::{self as abi, Shader, Variant, constant_id};

/// The most that the work-items of one dispatch have between them.
const MAX_PRIVATE_BYTES: u64 = 4 << 30;
/// The shader for a plain range computes its ids in signed 32-bit arithmetic.
const MAX_PLAIN_SIZE: u64 = i32::MAX as u64;
/// Of [`constant_id::LOCAL_UNITS`].
const LOCAL_UNIT_BYTES: u64 = 16;

/// What a plan depends on, beyond the arguments' [`Specifics`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Shape {
    pub device: DeviceIndex,
    /// With 1 for each offset that is not 0.
    pub range: Range,
    pub overlapping: bool,
    pub interior: bool,
    pub large_buffers: bool,
    pub bounds: abi::Bounds,
}

/// The work-groups of one size, and their pipeline.
pub(crate) struct Part {
    pub block: Block,
    pub pipeline: PendingPipeline,
}

/// All of a launch that stays the same while only offsets, values and memory objects change.
pub(crate) struct Plan {
    pub built: Arc<Built>,
    pub shape: Shape,
    pub group_size: [u32; 3],
    pub code: Arc<Code>,
    pub parts: SmallVec<[Part; 1]>,
    /// In one dispatch.
    pub max_groups: [u32; 3],
    /// The size of [`abi::Buffer::Private`].
    pub private_bytes: u64,
}

impl Plan {
    /// Lowers the kernel if need be. Its pipelines may still be pending.
    pub fn new(
        built: &Arc<Built>,
        kernel: usize,
        shape: Shape,
        specifics: &Specifics,
    ) -> Result<Arc<Plan>> {
        let device = built.device();
        let signature = built.executable.signature(kernel);
        let range = shape.range;
        let group_size = range.group_size(built.group_rules(kernel))?;
        let mut max_groups = device.target().hardware.max_group_counts;
        let mut variant = Variant {
            coarse: false,
            bounds: if settings::checks_bounds() {
                abi::Bounds::Reported
            } else {
                shape.bounds
            },
            general_range: !is_plain(range, group_size, max_groups),
            overlapping: shape.overlapping,
            interior: shape.interior,
            large_buffers: shape.large_buffers && device.target().quirks.costly_addresses,
            known: Vec::new(),
            samplers: specifics.samplers.clone(),
            texels: texel_variants(device, signature, specifics)?,
        };

        let mut private_bytes = 0;
        if built.shader(kernel, &variant)?.spilled_bytes != 0 {
            // The launch is cut into dispatches whose private memory fits one buffer.
            variant.general_range = true;
            let item_bytes = u64::from(built.shader(kernel, &variant)?.spilled_bytes.max(1));
            let group_bytes = item_bytes * group_size.into_iter().map(u64::from).product::<u64>();
            let groups = groups_that_fit(device, signature, group_bytes)?
                .min(max_groups[0].into())
                .min(range.global[0].div_ceil(group_size[0].into()));
            max_groups = [groups as u32, 1, 1];
            private_bytes = groups * group_bytes;
        }

        let mut blocks: SmallVec<[_; 1]> = range::blocks(range.global, group_size).collect();
        let factor = u64::from(abi::COARSENING);
        if range.items() >= device.target().tuning.coarse_items
            && !device.caps().unified_memory
            && blocks[0].count[0].is_multiple_of(factor)
            && built.shader(kernel, &variant)?.coarsenable
        {
            variant.coarse = true;
            blocks[0].count[0] /= factor;
        }

        let code = built.code(kernel, variant)?;
        let locals = LocalMemory::new(&code.shader, specifics);
        let available = device.target().hardware.local_memory_bytes;
        ensure!(
            locals.bytes <= available.into(),
            CL_OUT_OF_RESOURCES,
            "{} needs {} bytes of local memory, and the device has {available}",
            signature.name,
            locals.bytes
        );
        let bias = built.context.pools[built.device_index]
            .device
            .address_bias();
        let part = |block: Block| Part {
            block,
            pipeline: code.pipeline(specialization(block.group_size, &locals, bias)),
        };
        let parts = blocks.into_iter().map(part).collect();
        Ok(Arc::new(Plan {
            built: built.clone(),
            shape,
            group_size,
            code,
            parts,
            max_groups,
            private_bytes,
        }))
    }

    /// Whether another launch with the same [`Specifics`] can use it.
    pub fn suits(&self, shape: Shape) -> bool {
        let has_failed = |part: &Part| matches!(part.pipeline.get(), Some(Err(_)));
        self.shape == shape && !self.parts.iter().any(has_failed)
    }
}

/// Whether the range has no offset and uniform groups, and fits one dispatch.
fn is_plain(range: Range, group_size: [u32; 3], max_groups: [u32; 3]) -> bool {
    (0..3).all(|axis| {
        let global = range.global[axis];
        let size = u64::from(group_size[axis]);
        range.offset[axis] == 0
            && global <= MAX_PLAIN_SIZE
            && global.is_multiple_of(size)
            && global / size <= max_groups[axis].into()
    })
}

/// The image arguments that need code of their own.
fn texel_variants(
    device: &Device,
    signature: &abi::Kernel,
    specifics: &Specifics,
) -> Result<Vec<(u32, abi::Texels)>> {
    let mut variants = Vec::new();
    for &(number, image) in &specifics.images {
        let abi::ArgKind::Image(shape, access) = signature.args[number as usize].kind else {
            continue;
        };
        let Some(mut texels) = image.format.texels(device.target(), shape, access) else {
            return Err(error!(
                CL_IMAGE_FORMAT_NOT_SUPPORTED,
                "argument {number} cannot be written in its format"
            ));
        };
        texels.unfiltered = access == abi::Access::Read && image.format.lacks_filter(device);
        texels.last_level = image.last_level;
        if texels != abi::Texels::default() {
            variants.push((number, texels));
        }
    }
    Ok(variants)
}

/// How many work-groups can have `group_bytes` of private memory at once. At least one.
fn groups_that_fit(device: &Device, signature: &abi::Kernel, group_bytes: u64) -> Result<u64> {
    let room = device.caps().max_allocation.min(MAX_PRIVATE_BYTES);
    ensure!(
        group_bytes <= room,
        CL_OUT_OF_RESOURCES,
        "a work-group of {} needs {group_bytes} bytes of private memory",
        signature.name
    );
    // Half of the room leaves some for the arguments, should they be gathered.
    Ok((room / 2 / group_bytes).max(1))
}

/// The kernel's own local variables, followed by its `local` arguments.
pub(super) struct LocalMemory {
    pub bytes: u64,
    /// Of each argument.
    offsets: SmallVec<[u64; 4]>,
}

impl LocalMemory {
    pub fn new(shader: &Shader, specifics: &Specifics) -> Self {
        let mut bytes = u64::from(shader.local_bytes);
        let mut offsets = SmallVec::new();
        for (size, &alignment) in specifics.locals.iter().zip(&shader.local_alignments) {
            if size.is_some() {
                bytes = bytes
                    .checked_next_multiple_of(alignment.max(1).into())
                    .unwrap_or(u64::MAX);
            }
            offsets.push(bytes);
            bytes = bytes.saturating_add(size.unwrap_or(0));
        }
        LocalMemory { bytes, offsets }
    }
}

fn specialization(group_size: [u32; 3], locals: &LocalMemory, bias: u64) -> Specialization {
    let count = constant_id::LOCAL_OFFSETS as usize + locals.offsets.len();
    let mut constants = Specialization::from_elem(0, count);
    let mut set = |id: u32, value: u32| constants[id as usize] = value;
    for (axis, size) in (0..).zip(group_size) {
        set(constant_id::GROUP_SIZE + axis, size);
    }
    set(constant_id::ADDRESS_BIAS, (bias >> 32) as u32);
    set(constant_id::GROUP_ITEMS, group_size.iter().product());
    set(
        constant_id::LOCAL_UNITS,
        locals.bytes.div_ceil(LOCAL_UNIT_BYTES).max(1) as u32,
    );
    for (number, &offset) in (0..).zip(&locals.offsets) {
        set(constant_id::LOCAL_OFFSETS + number, offset as u32);
    }
    constants
}
