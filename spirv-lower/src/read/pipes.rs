//! Pipe instructions. The library's `pipe.cl` keeps the counts.

use super::memory::copy;
use super::{Outcome, Reader, groups, no_result, one};
use crate::error::Result;
use crate::module::Instruction;
use spirv::Op as Spv;
use tuff_ir::{Access, Builder, Op, Space, Type, Value, Values};

impl Reader<'_, '_> {
    pub(super) fn pipe(&mut self, inst: Instruction) -> Outcome {
        let writes = matches!(
            inst.op,
            Spv::WritePipe
                | Spv::ReservedWritePipe
                | Spv::ReserveWritePipePackets
                | Spv::GroupReserveWritePipePackets
        );
        match inst.op {
            Spv::ReadPipe | Spv::WritePipe => {
                let [first, one] = [0, 1].map(|number| self.int(number));
                let pipe = self.wide(inst, 2, Op::ZExt)?;
                let reservation = self.reserve(pipe, writes, one)?;
                self.move_packet(inst, writes, [pipe, reservation, first], 3)
            }
            Spv::ReservedReadPipe | Spv::ReservedWritePipe => {
                let packet = [
                    self.wide(inst, 2, Op::ZExt)?,
                    self.wide(inst, 3, Op::ZExt)?,
                    self.word(inst, 4)?,
                ];
                self.move_packet(inst, writes, packet, 5)
            }
            Spv::ReserveReadPipePackets | Spv::ReserveWritePipePackets => {
                let (pipe, count) = (self.wide(inst, 2, Op::ZExt)?, self.word(inst, 3)?);
                one(self.reserve(pipe, writes, count)?)
            }
            Spv::GroupReserveReadPipePackets | Spv::GroupReserveWritePipePackets => {
                let args = [
                    self.wide(inst, 3, Op::ZExt)?,
                    self.int(writes.into()),
                    self.word(inst, 4)?,
                ];
                if self.is_work_group(inst, 2)? {
                    return self
                        .call_library("__pipe_work_group_reserve", &args, &[Type::I64])
                        .map(Some);
                }
                let own = self.call_library("__pipe_elected_reserve", &args, &[Type::I64])?[0];
                one(groups::moved(&mut self.b, own, None))
            }
            // No kernel sees a pipe while another is at its other end, so a reservation needs no closing.
            Spv::CommitReadPipe
            | Spv::CommitWritePipe
            | Spv::GroupCommitReadPipe
            | Spv::GroupCommitWritePipe => no_result(),
            Spv::IsValidReserveId => {
                let args = [self.wide(inst, 2, Op::ZExt)?];
                let valid = self.call_library("__pipe_is_valid", &args, &[Type::I32])?[0];
                one(self.b.binary_imm(Op::Ne, valid, 0))
            }
            Spv::GetNumPipePackets | Spv::GetMaxPipePackets => {
                let args = [self.wide(inst, 2, Op::ZExt)?];
                let name = if inst.op == Spv::GetNumPipePackets {
                    "__pipe_packets"
                } else {
                    "__pipe_capacity"
                };
                self.call_library(name, &args, &[Type::I32]).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn reserve(&mut self, pipe: Value, writes: bool, count: Value) -> Result<Value> {
        let args = [pipe, self.int(writes.into()), count];
        Ok(self.call_library("__pipe_reserve", &args, &[Type::I64])?[0])
    }

    /// The pointer, size and alignment are the operands from `at` on.
    fn move_packet(
        &mut self,
        inst: Instruction,
        writes: bool,
        [pipe, reservation, index]: [Value; 3],
        at: usize,
    ) -> Outcome {
        let ((access, pointer), bytes, align) = (
            self.place(inst, at, &[])?,
            self.word(inst, at + 1)?,
            self.word(inst, at + 2)?,
        );
        let align = self.b.as_const(align).unwrap_or(1) as u32;
        let valid = self.call_library("__pipe_has_packet", &[reservation, index], &[Type::I32])?[0];
        let slot = self.call_library(
            "__pipe_packet",
            &[pipe, reservation, index, bytes],
            &[Type::I64],
        )?[0];
        let (own, packet) = (
            (Access::new(access.space, align), pointer),
            (Access::new(Space::Global, align), slot),
        );
        let (valid, bytes) = (
            self.b.binary_imm(Op::Ne, valid, 0),
            self.b.emit(Op::ZExt, Type::I64, &[bytes]),
        );
        let [success, failure] = [0, u32::MAX].map(|code| Values::from_elem(self.int(code), 1));
        let transfer = |b: &mut Builder| {
            if writes {
                copy(b, packet, own, bytes)
            } else {
                copy(b, own, packet, bytes)
            }
            success
        };
        Ok(Some(self.b.branch(valid, transfer, |_| failure)))
    }
}
