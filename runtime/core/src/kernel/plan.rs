//! From a range and the kinds of the arguments to pipelines and dispatches.

use super::Value;
use super::code::{Built, Code, Specialization};
use super::range::{self, Block, Range};
use crate::Result;
use smallvec::SmallVec;
use std::sync::Arc;
use tuff_abi::{self as abi, Shader, Variant};
use tuff_vk_backend::Pipeline;

/// The most that the work-items of one dispatch have between them.
const MOST_PRIVATE_BYTES: u64 = 4 << 30;

/// A quarter of this many work-items still fill the largest GPU several times over.
const COARSE_ITEMS: u64 = 1 << 22;

/// What a plan depends on, beyond the `local` and sampler arguments and images' formats.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Shape {
    pub lane: usize,
    /// With 1 for each offset that is not 0.
    pub range: Range,
    pub overlapping: bool,
    pub interior: bool,
    pub bounds: abi::Bounds,
}

/// All of a launch that stays the same while only offsets, values and memory objects change.
pub(super) struct Plan {
    pub built: Arc<Built>,
    pub shape: Shape,
    pub group_size: [u32; 3],
    pub code: Arc<Code>,
    pub blocks: SmallVec<[(Block, Arc<Pipeline>); 1]>,
    pub most_groups: [u32; 3],
    /// The size of [`abi::Buffer::Private`].
    pub private_bytes: u64,
}

/// The size of all local memory, and the offset of each `local` argument.
pub(super) fn place_locals(
    shader: &Shader,
    values: &[Value],
    args: &[abi::Arg],
) -> (u64, SmallVec<[u64; 4]>) {
    let sizes = args
        .iter()
        .zip(values)
        .filter(|(arg, _)| arg.kind == abi::ArgKind::Local);
    let mut end = u64::from(shader.local_bytes);
    let offsets = sizes
        .zip(&shader.local_alignments)
        .map(|((_, value), &alignment)| {
            let Value::Local(size) = *value else {
                return end;
            };
            let offset = end
                .checked_next_multiple_of(alignment.max(1).into())
                .unwrap_or(u64::MAX);
            end = offset.saturating_add(size);
            offset
        });
    let offsets = offsets.collect();
    (end, offsets)
}

impl Plan {
    pub fn new(built: &Arc<Built>, index: usize, shape: Shape, values: &[Value]) -> Result<Plan> {
        let (
            Shape {
                range,
                overlapping,
                interior,
                ..
            },
            device,
            signature,
        ) = (shape, built.device(), built.executable.signature(index));
        let group_size = range.group_size(built.group_rules(index))?;
        let mut most_groups = device.target().hardware.max_group_counts;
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

        let mut texels = Vec::new();
        for ((index, value), arg) in (0..).zip(values).zip(&signature.args) {
            if let (Value::Mem(_, Some((format, last_level))), abi::ArgKind::Image(shape, access)) =
                (value, arg.kind)
            {
                let unfit = || {
                    error!(
                        CL_IMAGE_FORMAT_NOT_SUPPORTED,
                        "argument {index} cannot be written in its format"
                    )
                };
                let own = format
                    .texels(device.target(), shape, access)
                    .ok_or_else(unfit)?;
                let own = abi::Texels {
                    unfiltered: access == abi::Access::Read && format.lacks_filter(device),
                    last_level: *last_level,
                    ..own
                };
                texels.extend((own != abi::Texels::default()).then_some((index, own)));
            }
        }
        let mut variant = Variant {
            coarse: false,
            bounds: if crate::settings::checks_bounds() {
                abi::Bounds::Reported
            } else {
                shape.bounds
            },
            general_range: !(0..3).all(plain),
            overlapping,
            interior,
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
                signature.name
            );
            // Half of the room leaves some for the arguments, should they be gathered.
            let groups = (room / 2 / each)
                .clamp(1, most_groups[0].into())
                .min(range.global[0].div_ceil(group_size[0].into()));
            (most_groups, private_bytes) = ([groups as u32, 1, 1], groups * each);
        }
        let large = range.global.into_iter().fold(1, u64::saturating_mul) >= COARSE_ITEMS;
        if large
            && !device.caps().unified_memory
            && blocks[0].count[0].is_multiple_of(abi::COARSENING.into())
        {
            variant.coarse = built.shader(index, &variant)?.coarsenable;
            blocks[0].count[0] /= if variant.coarse {
                abi::COARSENING.into()
            } else {
                1
            };
        }
        let code = built.code(index, variant)?;

        let (bytes, offsets) = place_locals(&code.shader, values, &signature.args);
        let (name, most) = (&signature.name, device.target().hardware.local_memory_bytes);
        ensure!(
            bytes <= most.into(),
            CL_OUT_OF_RESOURCES,
            "{name} needs {bytes} bytes of local memory, and the device has {most}"
        );
        let specialize = |block: Block| {
            let mut constants = Specialization::from_slice(&block.group_size);
            constants.push(bytes.div_ceil(16).max(1) as u32);
            constants.push(block.group_size.iter().product());
            constants.extend(offsets.iter().map(|&offset| offset as u32));
            Ok((block, code.pipeline(constants)?))
        };
        let blocks = blocks.into_iter().map(specialize).collect::<Result<_>>()?;
        Ok(Plan {
            built: built.clone(),
            shape,
            group_size,
            code,
            blocks,
            most_groups,
            private_bytes,
        })
    }
}
