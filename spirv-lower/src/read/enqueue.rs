//! Device-side enqueue, as records for the runtime. See [`tuff_abi::enqueue`] and the library's `enqueue.cl`.

use super::memory::copy;
use super::{Outcome, Reader, no_result, one};
use crate::error::{Result, fail};
use crate::module::{Instruction, Kind};
use crate::symbol::Symbol;
use spirv::Op as Spv;
use tuff_abi::enqueue::RANGE_WORDS;
use tuff_abi::{ArgKind, Source};
use tuff_ir::{Access, Builder, Extent, Op, Space, Type, Value, Values};

/// `CLK_ENQUEUE_FAILURE`.
const FAILURE: i32 = -101;

impl Reader<'_, '_> {
    pub(super) fn enqueue(&mut self, inst: Instruction) -> Outcome {
        let most_items = self.setting.target.hardware.max_group_size;
        let (name, results): (_, &[Type]) = match inst.op {
            Spv::GetDefaultQueue => {
                let exists = self.field(Source::DefaultQueue, 0);
                return one(self.b.emit(Op::ZExt, Type::I64, &[exists]));
            }
            Spv::BuildNDRange => return self.build_range(inst),
            // Events are numbers that are never used again.
            Spv::RetainEvent | Spv::ReleaseEvent => return no_result(),
            Spv::IsValidEvent => {
                let event = self.wide(inst, 2, Op::ZExt)?;
                let number = self.b.binary_imm(Op::ISub, event, 1);
                return one(self.b.binary_imm(Op::ULt, number, u32::MAX.into()));
            }
            Spv::GetKernelWorkGroupSize => return one(self.int(most_items)),
            Spv::GetKernelPreferredWorkGroupSizeMultiple => {
                return one(self.int(self.sub_group_size().unwrap_or(32)));
            }
            Spv::GetKernelNDrangeMaxSubGroupSize => return one(self.int(self.sub_group_size()?)),
            Spv::GetKernelMaxNumSubgroups => {
                return one(self.int(most_items.div_ceil(self.sub_group_size()?)));
            }
            Spv::GetKernelNDrangeSubGroupCount => {
                let args = [self.range(inst, 2)?, self.int(self.sub_group_size()?)];
                return self
                    .call_library("__sub_groups_of_range", &args, &[Type::I32])
                    .map(Some);
            }
            Spv::EnqueueKernel => ("", &[]),
            Spv::EnqueueMarker => ("__enqueue_marker", &[Type::I32]),
            Spv::CreateUserEvent => ("__new_event", &[Type::I64]),
            Spv::SetUserEventStatus => ("__set_event_status", &[]),
            Spv::CaptureEventProfilingInfo => ("__capture_event_times", &[]),
            _ => return Ok(None),
        };
        if !self
            .setting
            .target
            .supports(tuff_abi::Extension::DeviceEnqueue)
        {
            fail!(
                Unsupported,
                "the kernel needs device-side enqueue, which this device lacks"
            );
        }
        if inst.op == Spv::EnqueueKernel {
            return self.enqueue_kernel(inst);
        }
        let args = self.concatenate(inst.from(2 * results.len()))?;
        self.call_library(name, &args, results).map(Some)
    }

    /// The address of the range at `index`, which producers give as a pointer or as a value.
    fn range(&mut self, inst: Instruction, index: usize) -> Result<Value> {
        let range = self.operand(inst, index)?;
        if let Kind::Pointer(..) = self.module.ty(range.ty)?.kind {
            return Ok(range.parts[0]);
        }
        let slot = self.b.new_slot(Extent {
            size: 8 * RANGE_WORDS as u32,
            align: 8,
        });
        self.store(Access::new(Space::Private, 8), slot, &range)
            .map(|()| slot)
    }

    fn build_range(&mut self, inst: Instruction) -> Outcome {
        let [global, local, offset] = [
            self.parts(inst, 2)?,
            self.parts(inst, 3)?,
            self.parts(inst, 4)?,
        ];
        let (mut parts, zero) = (
            Values::from_elem(self.int(global.len() as u32), 1),
            self.b.constant(Type::I64, 0),
        );
        parts.extend(
            [offset, global, local]
                .into_iter()
                .flat_map(|sizes| sizes.into_iter().chain([zero; 3]).take(3)),
        );
        Ok(Some(parts))
    }

    fn enqueue_kernel(&mut self, inst: Instruction) -> Outcome {
        let (program, invoke) = (
            self.setting.program,
            Symbol {
                id: inst.word(8)?,
                ..self.symbol
            },
        );
        let Some(index) = program.block_index(invoke) else {
            return Err(inst.malformed("names no function"));
        };
        let (kernel, mut sizes) = (&program.all_kernels()[index], Vec::new());
        let Some(ArgKind::Value(bytes)) = kernel.args.first().map(|arg| arg.kind) else {
            return Err(inst.malformed("names no block"));
        };
        for at in 12..inst.words.len() {
            // llvm-spirv gives the address of each size.
            let operand = self.operand(inst, at)?;
            let size = match self.module.pointer(operand.ty) {
                Ok((space, pointee)) => self
                    .load(pointee, Access::new(space, 4), operand.parts[0])?
                    .pop(),
                Err(_) => operand.parts.first().copied(),
            };
            sizes.extend(size.map(|size| self.b.resize(Op::ZExt, Type::I64, size)));
        }
        if sizes.len() + 1 != kernel.args.len() {
            return Err(inst.malformed("does not give a size for each local pointer of its block"));
        }
        let (block, align) = (self.place(inst, 9, &[])?, self.word(inst, 11)?);
        let args = [
            self.wide(inst, 2, Op::ZExt)?,
            self.word(inst, 5)?,
            self.wide(inst, 6, Op::ZExt)?,
            self.wide(inst, 7, Op::ZExt)?,
            self.range(inst, 4)?,
            self.int(index as u32),
            self.int(sizes.len() as u32 + bytes.div_ceil(8)),
        ];
        let (start, buffer) = (
            self.call_library("__enqueue_kernel", &args, &[Type::I32])?[0],
            self.field(Source::Address(tuff_abi::Buffer::Requests), 0),
        );
        let [success, failure] =
            [0, FAILURE].map(|code| Values::from_elem(self.int(code as u32), 1));
        let (accepted, start) = (
            self.b.binary_imm(Op::Ne, start, 0),
            self.b.emit(Op::ZExt, Type::I64, &[start]),
        );
        let fill = |b: &mut Builder| {
            let (rest, access) = (
                super::memory::element(b, buffer, start, 8),
                Access::new(Space::Global, 8),
            );
            (0..)
                .zip(&sizes)
                .for_each(|(at, &size)| b.store(access, rest, 8 * at, size));
            let (target, bytes) = (
                b.offset(rest, 8 * sizes.len() as u64),
                b.constant(Type::I64, bytes.into()),
            );
            copy(
                b,
                (access, target),
                (
                    Access::new(block.0.space, b.as_const(align).unwrap_or(1) as u32),
                    block.1,
                ),
                bytes,
            );
            success
        };
        Ok(Some(self.b.branch(accepted, fill, |_| failure)))
    }
}
