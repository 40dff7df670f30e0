//! Atomics, barriers, fences, clocks and work-group copies.

use super::{Outcome, Reader, calls, no_result, one};
use crate::error::Result;
use crate::module::Instruction;
use spirv::{MemorySemantics, Op as Spv, Scope};
use tuff_ir::{Atomic, Op, Space, Type, Value};

impl Reader<'_, '_> {
    pub(super) fn atomic(&mut self, inst: Instruction) -> Outcome {
        let (op, operands): (_, &[usize]) = match inst.op {
            Spv::AtomicLoad => (Atomic::Load, &[]),
            Spv::AtomicExchange => (Atomic::Exchange, &[5]),
            Spv::AtomicCompareExchange | Spv::AtomicCompareExchangeWeak => {
                (Atomic::CompareExchange, &[6, 7])
            }
            Spv::AtomicIAdd => (Atomic::Add, &[5]),
            Spv::AtomicISub => (Atomic::Sub, &[5]),
            Spv::AtomicSMin => (Atomic::SMin, &[5]),
            Spv::AtomicSMax => (Atomic::SMax, &[5]),
            Spv::AtomicUMin => (Atomic::UMin, &[5]),
            Spv::AtomicUMax => (Atomic::UMax, &[5]),
            Spv::AtomicAnd => (Atomic::And, &[5]),
            Spv::AtomicOr => (Atomic::Or, &[5]),
            Spv::AtomicXor => (Atomic::Xor, &[5]),
            Spv::AtomicFAddEXT => (Atomic::FAdd, &[5]),
            Spv::AtomicFMinEXT => (Atomic::FMin, &[5]),
            Spv::AtomicFMaxEXT => (Atomic::FMax, &[5]),
            _ => return self.atomic_shorthand(inst),
        };
        let ty = self.result_element(inst)?;
        let values = operands
            .iter()
            .map(|&index| self.scalar(inst, index))
            .collect::<Result<Vec<_>>>()?;
        let old = self.access_atomically(inst, 2, op, ty.as_int(), &values)?;
        one(self.b.bitcast(ty, old))
    }

    fn atomic_shorthand(&mut self, inst: Instruction) -> Outcome {
        match inst.op {
            Spv::AtomicIIncrement | Spv::AtomicIDecrement => {
                let ty = self.result_element(inst)?;
                let step = self.b.constant(
                    ty,
                    if inst.op == Spv::AtomicIIncrement {
                        1
                    } else {
                        u64::MAX
                    },
                );
                one(self.access_atomically(inst, 2, Atomic::Add, ty, &[step])?)
            }
            Spv::AtomicFlagTestAndSet => {
                let set = self.int(1);
                let old = self.access_atomically(inst, 2, Atomic::Exchange, Type::I32, &[set])?;
                one(self.b.binary_imm(Op::Ne, old, 0))
            }
            Spv::AtomicStore | Spv::AtomicFlagClear => {
                let value = if inst.op == Spv::AtomicStore {
                    self.scalar(inst, 3)?
                } else {
                    self.int(0)
                };
                self.access_atomically(inst, 0, Atomic::Store, Type::Void, &[value])?;
                no_result()
            }
            Spv::ControlBarrier | Spv::MemoryBarrier => {
                let args = self.concatenate(inst.words)?;
                self.b.emit(
                    if inst.op == Spv::ControlBarrier {
                        Op::Barrier
                    } else {
                        Op::Fence
                    },
                    Type::Void,
                    &args,
                );
                no_result()
            }
            Spv::ReadClockKHR => {
                let (target, scope) = (self.setting.target, self.scalar(inst, 2)?);
                if !(target.hardware.device_clock
                    || target.hardware.sub_group_clock
                        && self.b.as_const(scope) == Some(Scope::Subgroup as u64))
                {
                    crate::error::fail!(
                        Unsupported,
                        "the kernel reads a clock that this device lacks"
                    );
                }
                let clock = self
                    .b
                    .emit(Op::Clock, Type::Vector(tuff_ir::Lane::I32, 2), &[scope]);
                let words = [0, 1].map(|index| self.b.extract(Type::I32, clock, index));
                if self.result_element(inst)? == Type::I64 {
                    one(self.b.join(Type::I64, &words))
                } else {
                    Ok(Some(words[..].into()))
                }
            }
            Spv::GroupAsyncCopy => self.group_copy(inst),
            Spv::GroupWaitEvents => {
                let memory =
                    MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY;
                let args = [
                    Scope::Workgroup as u32,
                    Scope::Workgroup as u32,
                    memory.bits(),
                ]
                .map(|word| self.int(word));
                self.b.emit(Op::Barrier, Type::Void, &args);
                no_result()
            }
            _ => Ok(None),
        }
    }

    /// The pointer, scope and semantics are the operands from `at` on.
    fn access_atomically(
        &mut self,
        inst: Instruction,
        at: usize,
        op: Atomic,
        ty: Type,
        values: &[Value],
    ) -> Result<Value> {
        let (access, address) = self.place(inst, at, &[])?;
        if values.first().map_or(ty, |&value| self.b[value].ty).bytes() < 4 {
            crate::error::fail!(Unsupported, "atomics of fewer than 32 bits");
        }
        let mut args = vec![
            address,
            self.scalar(inst, at + 1)?,
            self.scalar(inst, at + 2)?,
        ];
        args.extend(
            values
                .iter()
                .map(|&value| self.b.bitcast(self.b[value].ty.as_int(), value)),
        );
        Ok(self.b.emit(Op::Atomic(op, access.space), ty, &args))
    }

    /// The work-items share the copy at once; waiting for it is a barrier.
    fn group_copy(&mut self, inst: Instruction) -> Outcome {
        let target = self.operand(inst, 3)?;
        let (space, pointee) = self.module.pointer(target.ty)?;
        let element = self.module.ty(pointee)?;
        let direction = if space == Space::Local {
            "to_local"
        } else {
            "to_global"
        };
        let callee = self.library(&format!(
            "__async_copy_{direction}_{}",
            element.align.min(16)
        ))?;
        let units = self.int((element.size / u64::from(element.align.min(16))) as u32);
        let (count, stride) = (self.wide(inst, 5, Op::ZExt)?, self.wide(inst, 6, Op::ZExt)?);
        let args = [target.parts[0], self.scalar(inst, 4)?, units, count, stride];
        calls::call(&mut self.b, callee, &args, &[]);
        self.parts(inst, 7).map(Some)
    }
}
