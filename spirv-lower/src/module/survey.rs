//! A quick look through a module's functions for what a device may not be able to run.
//!
//! It may doubt a function that is fine, which only costs the time to lower it. What it overlooks
//! is refused at the launch instead of the build.

use super::index::Module;
use super::instruction::{Id, Instruction};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, Decoration, Op, StorageClass};
use tuff_abi::{Extension, Target};

/// Runs of opcodes that every device can have.
const ORDINARY: &[(Op, Op)] = &[
    (Op::Load, Op::PtrAccessChain),
    (Op::VectorExtractDynamic, Op::CopyObject),
    (Op::ConvertFToU, Op::FConvert),
    (Op::ConvertPtrToU, Op::VectorTimesScalar),
    (Op::Any, Op::BitCount),
    (Op::Phi, Op::Switch),
    (Op::Return, Op::GroupWaitEvents),
    (Op::Function, Op::Variable),
    (Op::InBoundsPtrAccessChain, Op::InBoundsPtrAccessChain),
    (Op::Nop, Op::Undef),
    (Op::Line, Op::ExtInst),
    (Op::SampledImage, Op::SampledImage),
    (Op::ImageSampleExplicitLod, Op::ImageSampleExplicitLod),
    (Op::ImageFetch, Op::ImageFetch),
    (Op::ImageRead, Op::ImageQuerySize),
    (Op::ImageQueryLevels, Op::ImageQueryLevels),
    (Op::Dot, Op::Dot),
    (Op::ControlBarrier, Op::AtomicXor),
    (Op::ReadPipe, Op::GroupCommitWritePipe),
    (Op::NoLine, Op::AtomicFlagClear),
    (Op::CopyLogical, Op::PtrDiff),
    (Op::SDot, Op::SUDotAccSat),
    (Op::AtomicFMinEXT, Op::AtomicFMaxEXT),
    (Op::AtomicFAddEXT, Op::AtomicFAddEXT),
    (Op::AssumeTrueKHR, Op::ExpectKHR),
    (Op::LoopControlINTEL, Op::LoopControlINTEL),
];
const ON_GROUPS: &[(Op, Op)] = &[
    (Op::GroupAll, Op::GroupSMax),
    (Op::GroupNonUniformElect, Op::GroupNonUniformLogicalXor),
    (Op::SubgroupShuffleINTEL, Op::SubgroupImageBlockWriteINTEL),
    (Op::GroupIMulKHR, Op::GroupLogicalXorKHR),
];
const ENQUEUEING: &[(Op, Op)] = &[(Op::EnqueueMarker, Op::BuildNDRange)];
/// These take a cluster size as a sixth operand, which must be a constant.
const CLUSTERED: &[(Op, Op)] = &[(Op::GroupNonUniformIAdd, Op::GroupNonUniformLogicalXor)];

/// The most local memory that work-group functions take for a work-item.
const EXCHANGE_BYTES: u64 = 8;

/// What a function asks of the device, without its callees.
#[derive(Clone, Copy, Default)]
pub(crate) struct Needs {
    /// It has something that the device may lack.
    pub doubtful: bool,
    /// At most this much local memory.
    pub local_bytes: u64,
}

pub(crate) struct Survey<'a> {
    module: &'a Module,
    target: &'a Target,
    /// The module declares a capability that the device does not support, or matrices, whose sizes it may lack.
    doubtful: bool,
    /// What a function needs if it names one of these variables.
    variables: FxHashMap<Id, Needs>,
}

fn is_among(op: Op, runs: &[(Op, Op)]) -> bool {
    runs.iter()
        .any(|&(first, last)| (first as u32..=last as u32).contains(&(op as u32)))
}

impl<'a> Survey<'a> {
    pub fn new(module: &'a Module, target: &'a Target) -> Self {
        let supported = target.support.il_capabilities();
        let is_supported = |&number: &u32| {
            supported
                .iter()
                .any(|&capability| capability as u32 == number)
        };
        let mut variables = FxHashMap::default();
        for (variable, bytes) in module.variables() {
            let &[_, id, class, ..] = variable.words else {
                continue;
            };
            let mut needs = Needs::default();
            match StorageClass::from_u32(class) {
                Some(StorageClass::UniformConstant | StorageClass::CrossWorkgroup) => continue,
                Some(StorageClass::Input) if has_built_in(module, id, target) => continue,
                // With room to align it.
                Some(StorageClass::Workgroup) => needs.local_bytes = bytes.next_multiple_of(128),
                _ => needs.doubtful = true,
            }
            variables.insert(id, needs);
        }
        Survey {
            module,
            target,
            doubtful: module.has_matrices || !module.capabilities.iter().all(is_supported),
            variables,
        }
    }

    pub fn needs(&self, function: Id) -> Needs {
        let Ok(insts) = self.module.walk(function) else {
            return Needs::default();
        };
        let mut needs = Needs {
            doubtful: self.doubtful,
            local_bytes: 0,
        };
        if needs.doubtful {
            return needs;
        }
        let mut named = Vec::new();
        let mut uses_groups = false;
        for inst in insts {
            let Some(inst) = inst.ok().filter(|&inst| self.is_sure(inst)) else {
                needs.doubtful = true;
                break;
            };
            uses_groups |= is_among(inst.op, ON_GROUPS);
            // A literal may be mistaken for an id.
            named.extend(
                inst.words
                    .iter()
                    .filter(|word| self.variables.contains_key(word)),
            );
        }
        named.sort_unstable();
        named.dedup();
        for variable in named.into_iter().map(|id: Id| self.variables[&id]) {
            needs.doubtful |= variable.doubtful;
            needs.local_bytes = needs.local_bytes.saturating_add(variable.local_bytes);
        }
        if uses_groups && needs.local_bytes != 0 {
            let exchange = EXCHANGE_BYTES * u64::from(self.target.hardware.max_group_size);
            needs.local_bytes = needs.local_bytes.saturating_add(exchange);
        }
        needs
    }

    fn is_sure(&self, inst: Instruction) -> bool {
        let module = self.module;
        match (inst.op, inst.words) {
            (Op::ExtInst, &[_, _, set, ..]) if !module.opencl_std.contains(&set) => {
                module.is_debug_set(set).unwrap_or(false)
            }
            (Op::ExtInst, &[_, _, _, number, ..]) => {
                spirv::OpenclStd100Op::from_u32(number).is_some()
            }
            (Op::Select | Op::Phi, &[ty, ..]) => {
                module.ty(ty).is_ok_and(|ty| !ty.kind.is_image_or_sampler())
            }
            (op, _) if is_among(op, ORDINARY) => true,
            (op, &[_, _, _, _, _, cluster]) if is_among(op, CLUSTERED) => {
                self.target.hardware.sub_groups.is_some()
                    && module.scalar(cluster).is_some_and(u64::is_power_of_two)
            }
            (op, _) if is_among(op, ON_GROUPS) => self.target.hardware.sub_groups.is_some(),
            (op, _) => is_among(op, ENQUEUEING) && self.target.supports(Extension::DeviceEnqueue),
        }
    }
}

fn has_built_in(module: &Module, variable: Id, target: &Target) -> bool {
    use BuiltIn::*;
    let which = module
        .decoration_word(variable, Decoration::BuiltIn)
        .and_then(BuiltIn::from_u32);
    match which {
        Some(
            NumWorkgroups
            | WorkgroupSize
            | WorkgroupId
            | LocalInvocationId
            | GlobalInvocationId
            | LocalInvocationIndex
            | WorkDim
            | GlobalSize
            | EnqueuedWorkgroupSize
            | GlobalOffset
            | GlobalLinearId,
        ) => true,
        Some(
            SubgroupSize
            | SubgroupMaxSize
            | NumSubgroups
            | NumEnqueuedSubgroups
            | SubgroupId
            | SubgroupLocalInvocationId
            | SubgroupEqMask
            | SubgroupGeMask
            | SubgroupGtMask
            | SubgroupLeMask
            | SubgroupLtMask,
        ) => target.hardware.sub_groups.is_some(),
        _ => false,
    }
}
