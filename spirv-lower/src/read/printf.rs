//! `printf`, which writes a record for the runtime to format. See [`tuff_abi::printf`].

use super::{Outcome, Reader};
use crate::module::Instruction;
use smallvec::smallvec;
use tuff_abi::{Buffer, Source, printf};
use tuff_ir::{Access, Atomic, Op, Space, Type, Values};

impl Reader<'_, '_> {
    /// The format is operand `first`.
    pub(super) fn printf(&mut self, inst: Instruction, first: usize) -> Outcome {
        let mut call = printf::Call {
            diagnostic: self.in_library(),
            ..Default::default()
        };
        let mut words = vec![
            self.b.constant(Type::I64, self.unit.printf.len() as u64),
            self.scalar(inst, first)?,
        ];
        for index in first + 1..inst.words.len() {
            let lanes = self.parts(inst, index)?;
            let ty = self.b[lanes[0]].ty;
            if lanes.len() > 16 || ty == Type::Bool {
                return Err(inst
                    .malformed("passes printf something that is not a number, vector or pointer"));
            }
            call.args.push(printf::Arg {
                float: ty.is_float(),
                bytes: ty.bytes() as u8,
                lanes: lanes.len() as u8,
            });
            for lane in lanes {
                let bits = self.b.bitcast(ty.as_int(), lane);
                words.push(self.b.emit(Op::ZExt, Type::I64, &[bits]));
            }
        }
        let (size, buffer) = (
            self.int(call.record_bytes()),
            self.field(Source::Address(Buffer::Printf), 0),
        );
        self.unit.printf.push(call);

        let (scope, relaxed, failure) = (
            self.int(spirv::Scope::Device as u32),
            self.int(0),
            self.int(u32::MAX),
        );
        let (b, access) = (&mut self.b, Access::new(Space::Global, 8));
        let room = b.load(Type::I32, access, buffer, 4);
        let start = b.emit(
            Op::Atomic(Atomic::Add, Space::Global),
            Type::I32,
            &[buffer, scope, relaxed, size],
        );
        let (end, skip) = (
            b.binary(Op::IAdd, start, size),
            b.emit(Op::ZExt, Type::I64, &[start]),
        );
        let (fits, records) = (
            b.binary(Op::ULe, end, room),
            b.offset(buffer, printf::HEADER_BYTES.into()),
        );
        let record = b.binary(Op::PtrAdd, records, skip);
        let write = |b: &mut tuff_ir::Builder| {
            (0..)
                .zip(&words)
                .for_each(|(index, &word)| b.store(access, record, 8 * index, word));
            smallvec![relaxed]
        };
        Ok(Some(b.branch(fits, write, |b| {
            // Holding the count at the limit keeps it from ever wrapping around.
            b.emit(
                Op::Atomic(Atomic::UMin, Space::Global),
                Type::I32,
                &[buffer, scope, relaxed, room],
            );
            let (marker_end, marker) = (
                b.binary_imm(Op::IAdd, start, 8),
                b.constant(Type::I64, printf::END),
            );
            let marker_fits = b.binary(Op::ULe, marker_end, room);
            let mark = |b: &mut tuff_ir::Builder| {
                b.store(access, record, 0, marker);
                Values::new()
            };
            b.branch(marker_fits, mark, |_| Values::new());
            smallvec![failure]
        })))
    }
}
