//! Pipe instructions. The library's `pipe.cl` keeps the counts.

use super::copy::{Place, copy};
use super::groups::{GroupScope, from_first};
use super::reader::{FIRST, Outcome, Reader, no_result, one};
use crate::error::Result;
use crate::module::Instruction;
use smallvec::smallvec;
use spirv::Op as Spv;
use tuff_ir::{Access, Builder, Op, Space, Type, Value};

/// What reading or writing a packet returns.
const SUCCESS: i32 = 0;
const FAILURE: i32 = -1;

/// One of the packets that a reservation holds.
struct Packet {
    pipe: Value,
    reservation: Value,
    index: Value,
}

impl Reader<'_, '_> {
    pub(super) fn pipe(&mut self, inst: Instruction) -> Outcome {
        match inst.op {
            Spv::ReadPipe | Spv::WritePipe => {
                let pipe = self.wide(inst, FIRST)?;
                let count = self.int(1);
                let packet = Packet {
                    pipe,
                    reservation: self.reserve("__pipe_reserve", inst, pipe, count)?,
                    index: self.int(0),
                };
                self.move_packet(inst, packet, 3)
            }
            Spv::ReservedReadPipe | Spv::ReservedWritePipe => {
                let packet = Packet {
                    pipe: self.wide(inst, 2)?,
                    reservation: self.wide(inst, 3)?,
                    index: self.word(inst, 4)?,
                };
                self.move_packet(inst, packet, 5)
            }
            Spv::ReserveReadPipePackets | Spv::ReserveWritePipePackets => {
                let pipe = self.wide(inst, 2)?;
                let count = self.word(inst, 3)?;
                one(self.reserve("__pipe_reserve", inst, pipe, count)?)
            }
            Spv::GroupReserveReadPipePackets | Spv::GroupReserveWritePipePackets => {
                let pipe = self.wide(inst, 3)?;
                let count = self.word(inst, 4)?;
                if self.group_scope(inst)? == GroupScope::WorkGroup {
                    return one(self.reserve("__pipe_work_group_reserve", inst, pipe, count)?);
                }
                let own = self.reserve("__pipe_elected_reserve", inst, pipe, count)?;
                one(from_first(&mut self.b, own))
            }
            // No kernel sees a pipe while another is at its other end, so a reservation needs no closing.
            Spv::CommitReadPipe
            | Spv::CommitWritePipe
            | Spv::GroupCommitReadPipe
            | Spv::GroupCommitWritePipe => no_result(),
            Spv::IsValidReserveId => {
                let is_valid = self.ask("__pipe_is_valid", inst)?;
                one(self.b.binary_imm(Op::Ne, is_valid, 0))
            }
            Spv::GetNumPipePackets => one(self.ask("__pipe_packets", inst)?),
            Spv::GetMaxPipePackets => one(self.ask("__pipe_capacity", inst)?),
            _ => Ok(None),
        }
    }

    /// Calls `function` on the pipe or reservation that is the first operand.
    fn ask(&mut self, function: &str, inst: Instruction) -> Result<Value> {
        let subject = self.wide(inst, FIRST)?;
        self.call_scalar(function, &[subject], Type::I32)
    }

    fn reserve(
        &mut self,
        function: &str,
        inst: Instruction,
        pipe: Value,
        count: Value,
    ) -> Result<Value> {
        let writes = self.int(writes(inst).into());
        self.call_scalar(function, &[pipe, writes, count], Type::I64)
    }

    /// The kernel's own pointer, the size and the alignment are the operands from `at` on.
    fn move_packet(&mut self, inst: Instruction, packet: Packet, at: usize) -> Outcome {
        let Packet {
            pipe,
            reservation,
            index,
        } = packet;
        let own = self.aligned_place(inst, at, at + 2)?;
        let bytes = self.word(inst, at + 1)?;
        let is_held = self.call_scalar("__pipe_has_packet", &[reservation, index], Type::I32)?;
        let is_held = self.b.binary_imm(Op::Ne, is_held, 0);
        let slot = Place {
            access: Access::new(Space::Global, own.access.align.into()),
            address: self.call_scalar(
                "__pipe_packet",
                &[pipe, reservation, index, bytes],
                Type::I64,
            )?,
        };
        let bytes = self.b.emit(Op::ZExt, Type::I64, &[bytes]);
        let success = self.int(SUCCESS as u32);
        let failure = self.int(FAILURE as u32);
        let transfer = |b: &mut Builder| {
            if writes(inst) {
                copy(b, slot, own, bytes);
            } else {
                copy(b, own, slot, bytes);
            }
            smallvec![success]
        };
        Ok(Some(
            self.b.branch(is_held, transfer, |_| smallvec![failure]),
        ))
    }
}

fn writes(inst: Instruction) -> bool {
    matches!(
        inst.op,
        Spv::WritePipe
            | Spv::ReservedWritePipe
            | Spv::ReserveWritePipePackets
            | Spv::GroupReserveWritePipePackets
    )
}
