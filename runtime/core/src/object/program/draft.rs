//! The variant, groups and local memory of a launch, before it has any pipeline.

use super::arguments::Specifics;
use super::built::Built;
use super::pipelines::{Specialization, set_group_size};
use super::range::{self, Block, Range};
use crate::error::Result;
use crate::object::context::DeviceIndex;
use crate::object::device::Device;
use crate::settings;
use opencl_sys as cl;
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
    /// The launch is for a command buffer, and so keeps its pipelines for any number of runs.
    pub is_recorded: bool,
}

/// What a launch asks for.
#[derive(Clone, Copy)]
pub(super) struct Order<'a> {
    pub built: &'a Arc<Built>,
    pub kernel: usize,
    pub shape: Shape,
    pub specifics: &'a Specifics,
}

#[derive(Clone)]
pub(super) struct Draft {
    pub variant: Variant,
    /// That of the variant, but for coarsening and padding.
    pub shader: Arc<Shader>,
    pub group_size: [u32; 3],
    /// Before any coarsening.
    pub blocks: SmallVec<[Block; 1]>,
    /// The range would gain by coarsening, and allows it.
    pub may_coarsen: bool,
    pub max_groups: [u32; 3],
    pub private_bytes: u64,
    pub locals: LocalMemory,
}

impl Order<'_> {
    /// With groups of this size, and no more local memory than it needs. Lowers the kernel if need be.
    pub fn draft(&self, group_size: [u32; 3]) -> Result<Draft> {
        let Order {
            built,
            kernel,
            shape,
            specifics,
        } = *self;
        let device = built.device();
        let signature = built.executable.signature(kernel);
        let range = shape.range;
        let mut max_groups = device.target().hardware.max_group_counts;
        let mut variant = Variant {
            coarse: false,
            padded: false,
            one_row: !built.group_rules(kernel).vulkan_allows(group_size),
            bounds: if settings::checks_bounds() {
                abi::Bounds::Reported
            } else {
                shape.bounds
            },
            general_range: !is_plain(range, group_size, max_groups),
            zeroed_local: built
                .context
                .zeroes(cl::CL_CONTEXT_MEMORY_INITIALIZE_LOCAL_KHR),
            zeroed_private: built
                .context
                .zeroes(cl::CL_CONTEXT_MEMORY_INITIALIZE_PRIVATE_KHR),
            overlapping: shape.overlapping,
            interior: shape.interior,
            large_buffers: shape.large_buffers && device.target().quirks.costly_addresses,
            row_sub_groups: None,
            known: Vec::new(),
            samplers: specifics.samplers.clone(),
            texels: texel_variants(device, signature, specifics)?,
        };

        let mut shader = built.shader(kernel, &variant)?;
        if shader.sub_group_size.is_some()
            && let Some(row) = device.target().row_sub_groups(signature, group_size)
        {
            variant.row_sub_groups = Some(row);
            shader = built.shader(kernel, &variant)?;
        }
        let mut private_bytes = 0;
        if shader.spilled_bytes != 0 {
            // The launch is cut into dispatches whose private memory fits one buffer.
            variant.general_range = true;
            shader = built.shader(kernel, &variant)?;
            let item_bytes = u64::from(shader.spilled_bytes.max(1));
            let group_bytes = item_bytes * group_size.into_iter().map(u64::from).product::<u64>();
            let groups = groups_that_fit(device, signature, group_bytes)?
                .min(max_groups[0].into())
                .min(range.global[0].div_ceil(group_size[0].into()));
            max_groups = [groups as u32, 1, 1];
            private_bytes = groups * group_bytes;
        }

        let blocks: SmallVec<[_; 1]> = range::blocks(range.global, group_size).collect();
        let may_coarsen = range.items() >= device.target().tuning.coarse_items
            && !device.caps().unified_memory
            && !variant.general_range
            && !variant.one_row
            && blocks[0].count[0].is_multiple_of(abi::COARSENING.into());
        variant.coarse = may_coarsen && shader.coarsenable;

        let locals = LocalMemory::new(&shader, &specifics.locals);
        let available = device.target().hardware.local_memory_bytes;
        ensure!(
            locals.bytes <= available.into(),
            CL_OUT_OF_RESOURCES,
            "{} needs {} bytes of local memory, and the device has {available}",
            signature.name,
            locals.bytes
        );
        Ok(Draft {
            variant,
            shader,
            group_size,
            blocks,
            may_coarsen,
            max_groups,
            private_bytes,
            locals,
        })
    }

    /// `exact` in whole groups of another size, which may reach past the range. Nothing is lowered.
    pub fn padded_draft(&self, exact: &Draft, group_size: [u32; 3]) -> Option<Draft> {
        let mut range = self.shape.range;
        for (global, side) in range.global.iter_mut().zip(group_size) {
            *global = global.checked_next_multiple_of(side.into())?;
        }
        Some(Draft {
            variant: Variant {
                coarse: false,
                padded: true,
                general_range: !is_plain(range, group_size, exact.max_groups),
                ..exact.variant.clone()
            },
            group_size,
            blocks: range::blocks(range.global, group_size).collect(),
            may_coarsen: false,
            ..exact.clone()
        })
    }

    /// Those of the pipeline for one of the draft's blocks.
    pub fn constants(&self, draft: &Draft, block: &Block) -> Specialization {
        let bias = self.built.compiled.device.address_bias();
        specialization(block.group_size, &draft.locals, bias)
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
#[derive(Clone)]
pub(super) struct LocalMemory {
    pub bytes: u64,
    /// Of each argument.
    offsets: SmallVec<[u64; 4]>,
}

impl LocalMemory {
    /// For a kernel without `local` arguments.
    pub fn own(shader: &Shader) -> Self {
        Self::new(shader, &[])
    }

    /// An argument that is not set has no size.
    pub fn new(shader: &Shader, sizes: &[Option<u64>]) -> Self {
        let mut bytes = u64::from(shader.local_bytes);
        let mut offsets = SmallVec::new();
        for (size, &alignment) in sizes.iter().zip(&shader.local_alignments) {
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

    /// That which a pipeline was made for.
    pub fn of_pipeline(constants: &[u32]) -> Self {
        let offsets = &constants[constant_id::LOCAL_OFFSETS as usize..];
        LocalMemory {
            bytes: u64::from(constants[constant_id::LOCAL_UNITS as usize]) * LOCAL_UNIT_BYTES,
            offsets: offsets.iter().map(|&offset| offset.into()).collect(),
        }
    }

    /// For each of these arguments, whether it has room at its offset.
    pub fn has_room(&self, sizes: &[Option<u64>]) -> impl Iterator<Item = bool> {
        let ends = self.offsets.iter().skip(1).chain([&self.bytes]);
        let rooms = self.offsets.iter().zip(ends).zip(sizes);
        rooms.map(|((start, end), size)| size.unwrap_or(0) <= end - start)
    }
}

pub(super) fn specialization(
    group_size: [u32; 3],
    locals: &LocalMemory,
    bias: u64,
) -> Specialization {
    let count = constant_id::LOCAL_OFFSETS as usize + locals.offsets.len();
    let mut constants = Specialization::from_elem(0, count);
    set_group_size(&mut constants, group_size);
    let mut set = |id: u32, value: u32| constants[id as usize] = value;
    set(constant_id::ADDRESS_BIAS, (bias >> 32) as u32);
    set(
        constant_id::LOCAL_UNITS,
        locals.bytes.div_ceil(LOCAL_UNIT_BYTES).max(1) as u32,
    );
    for (number, &offset) in (0..).zip(&locals.offsets) {
        set(constant_id::LOCAL_OFFSETS + number, offset as u32);
    }
    constants
}
