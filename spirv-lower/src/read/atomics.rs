//! Atomics, barriers, fences, clocks and work-group copies.

use super::reader::{FIRST, Outcome, Reader, no_result, one, several};
use crate::error::{Result, fail};
use crate::module::Instruction;
use spirv::{MemorySemantics, Op as Spv, Scope};
use tuff_ir::{Atomic, Lane, Op, Space, Type, Value};

/// The library copies in units of up to this many bytes.
const MAX_COPY_UNIT: u32 = 16;

impl Reader<'_, '_> {
    pub(super) fn atomic(&mut self, inst: Instruction) -> Outcome {
        match inst.op {
            Spv::AtomicLoad => self.read_and_modify(inst, Atomic::Load, &[]),
            Spv::AtomicCompareExchange | Spv::AtomicCompareExchangeWeak => {
                let new = self.scalar(inst, 6)?;
                let expected = self.scalar(inst, 7)?;
                self.read_and_modify(inst, Atomic::CompareExchange, &[new, expected])
            }
            Spv::AtomicIIncrement | Spv::AtomicIDecrement => {
                let step = if inst.op == Spv::AtomicIIncrement {
                    1
                } else {
                    u64::MAX
                };
                let ty = self.result_element(inst)?;
                let step = self.b.constant(ty, step);
                self.read_and_modify(inst, Atomic::Add, &[step])
            }
            Spv::AtomicFlagTestAndSet => {
                let set = self.int(1);
                let old =
                    self.access_atomically(inst, FIRST, Atomic::Exchange, Type::I32, &[set])?;
                one(self.b.binary_imm(Op::Ne, old, 0))
            }
            Spv::AtomicStore | Spv::AtomicFlagClear => {
                let value = match inst.op {
                    Spv::AtomicStore => self.scalar(inst, 3)?,
                    _ => self.int(0),
                };
                self.access_atomically(inst, 0, Atomic::Store, Type::Void, &[value])?;
                no_result()
            }
            op => {
                let Some(op) = with_one_operand(op) else {
                    return Ok(None);
                };
                let value = self.scalar(inst, 5)?;
                self.read_and_modify(inst, op, &[value])
            }
        }
    }

    /// An atomic operation whose result is the old value.
    fn read_and_modify(&mut self, inst: Instruction, op: Atomic, values: &[Value]) -> Outcome {
        let ty = self.result_element(inst)?;
        let old = self.access_atomically(inst, FIRST, op, ty.as_int(), values)?;
        one(self.b.bitcast(ty, old))
    }

    /// The pointer, scope and semantics are the operands from `at` on. The IR's atomics take only integers.
    fn access_atomically(
        &mut self,
        inst: Instruction,
        at: usize,
        op: Atomic,
        result: Type,
        values: &[Value],
    ) -> Result<Value> {
        let place = self.place(inst, at, &[])?;
        let accessed = values.first().map_or(result, |&value| self.b[value].ty);
        if accessed.bytes() < 2 {
            fail!(Unsupported, "atomics of fewer than 16 bits");
        }
        let scope = self.scalar(inst, at + 1)?;
        let semantics = self.scalar(inst, at + 2)?;
        let mut args = vec![place.address, scope, semantics];
        for &value in values {
            args.push(self.b.bitcast(self.b[value].ty.as_int(), value));
        }
        Ok(self
            .b
            .emit(Op::Atomic(op, place.access.space), result, &args))
    }

    pub(super) fn synchronization(&mut self, inst: Instruction) -> Outcome {
        let (op, args) = match inst.op {
            Spv::ReadClockKHR => return self.read_clock(inst),
            Spv::GroupAsyncCopy => return self.group_copy(inst),
            Spv::ControlBarrier => (Op::Barrier, self.concatenate(inst.words)?),
            Spv::MemoryBarrier => (Op::Fence, self.concatenate(inst.words)?),
            Spv::GroupWaitEvents => {
                let memory =
                    MemorySemantics::WORKGROUP_MEMORY | MemorySemantics::CROSS_WORKGROUP_MEMORY;
                let scope = self.int(Scope::Workgroup as u32);
                let semantics = self.int(memory.bits());
                (Op::Barrier, smallvec::smallvec![scope, scope, semantics])
            }
            _ => return Ok(None),
        };
        self.b.emit(op, Type::Void, &args);
        no_result()
    }

    fn read_clock(&mut self, inst: Instruction) -> Outcome {
        let hardware = &self.setting.target.hardware;
        let scope = self.scalar(inst, FIRST)?;
        let is_sub_groups = self.b.as_const(scope) == Some(Scope::Subgroup as u64);
        if !(hardware.device_clock || hardware.sub_group_clock && is_sub_groups) {
            fail!(
                Unsupported,
                "the kernel reads a clock that this device lacks"
            );
        }
        let clock = self.b.emit(Op::Clock, Type::Vector(Lane::I32, 2), &[scope]);
        let words = [0, 1].map(|index| self.b.extract(Type::I32, clock, index));
        match self.result_element(inst)? {
            Type::I64 => one(self.b.join(Type::I64, &words)),
            _ => several(words),
        }
    }

    /// The work-items share the copy at once; waiting for it is a barrier.
    fn group_copy(&mut self, inst: Instruction) -> Outcome {
        let target = self.operand(inst, 3)?;
        let source = self.scalar(inst, 4)?;
        let count = self.wide(inst, 5)?;
        let stride = self.wide(inst, 6)?;
        let event = self.parts(inst, 7)?;
        let (space, pointee) = self.module.pointer(target.ty)?;
        let element = self.module.ty(pointee)?;
        let unit = element.align.min(MAX_COPY_UNIT);
        let units = self.int((element.size / u64::from(unit)) as u32);
        let name = match space {
            Space::Local => format!("__async_copy_to_local_{unit}"),
            _ => format!("__async_copy_to_global_{unit}"),
        };
        self.call_library(&name, &[target.parts[0], source, units, count, stride], &[])?;
        Ok(Some(event))
    }
}

fn with_one_operand(op: Spv) -> Option<Atomic> {
    Some(match op {
        Spv::AtomicExchange => Atomic::Exchange,
        Spv::AtomicIAdd => Atomic::Add,
        Spv::AtomicISub => Atomic::Sub,
        Spv::AtomicSMin => Atomic::SMin,
        Spv::AtomicSMax => Atomic::SMax,
        Spv::AtomicUMin => Atomic::UMin,
        Spv::AtomicUMax => Atomic::UMax,
        Spv::AtomicAnd => Atomic::And,
        Spv::AtomicOr => Atomic::Or,
        Spv::AtomicXor => Atomic::Xor,
        Spv::AtomicFAddEXT => Atomic::FAdd,
        Spv::AtomicFMinEXT => Atomic::FMin,
        Spv::AtomicFMaxEXT => Atomic::FMax,
        _ => return None,
    })
}
