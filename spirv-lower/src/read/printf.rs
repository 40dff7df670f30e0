//! `printf`, which writes a record for the runtime to format. See [`tuff_abi::printf`].

use super::reader::{Outcome, Reader};
use crate::module::Instruction;
use smallvec::smallvec;
use tuff_abi::{Buffer, Source, printf};
use tuff_ir::{Access, Atomic, Builder, Op, Space, Type, Value, Values};

/// What `printf` returns.
const WRITTEN: u32 = 0;
const FAILED: u32 = u32::MAX;
/// A report's site is its first argument.
const SITE_WORD: usize = printf::LEADING_WORDS as usize;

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
        let buffer = self.field(Source::Address(Buffer::Printf));
        let b = &mut self.b;
        let log = b.offset(buffer, call.log().offset.into());
        let result = match words.get(SITE_WORD) {
            Some(&site) if call.diagnostic => {
                let is_new = claim_site(b, buffer, site);
                b.branch(is_new, |b| append(b, log, &words), |b| status(b, WRITTEN))
            }
            _ => append(b, log, &words),
        };
        self.unit.printf.push(call);
        Ok(Some(result))
    }
}

fn status(b: &mut Builder, status: u32) -> Values {
    smallvec![b.constant(Type::I32, status.into())]
}

/// A relaxed operation on the word at `address`.
fn atomic(b: &mut Builder, op: Atomic, address: Value, operands: &[Value]) -> Value {
    let scope = b.constant(Type::I32, spirv::Scope::Device as u64);
    let relaxed = b.constant(Type::I32, 0);
    let args = [&[address, scope, relaxed], operands].concat();
    b.emit(Op::Atomic(op, Space::Global), Type::I32, &args)
}

/// Whether this is the first report of `site`, as far as the table tells.
fn claim_site(b: &mut Builder, buffer: Value, site: Value) -> Value {
    let address = b.resize(Op::ZExt, Type::I32, site);
    let slot = b.binary_imm(Op::LShr, address, printf::SITE_SHIFT.into());
    let slot = b.binary_imm(Op::And, slot, (printf::SITE_SLOTS - 1).into());
    let skip = b.binary_imm(Op::IMul, slot, 4);
    let skip = b.emit(Op::ZExt, Type::I64, &[skip]);
    let table = b.offset(buffer, printf::SITES.into());
    let slot = b.binary(Op::PtrAdd, table, skip);
    // An empty slot is 0, and so may an address be.
    let key = b.binary_imm(Op::Or, address, 1);
    let old = atomic(b, Atomic::Exchange, slot, &[key]);
    b.binary(Op::Ne, old, key)
}

/// Adds a record to `log`, and gives what `printf` returns.
fn append(b: &mut Builder, log: Value, words: &[Value]) -> Values {
    // The buffer is host memory, where a flood of atomic operations would be slow.
    let lost = b.load(
        Type::I32,
        Access::new(Space::Global, 4),
        log,
        printf::LOST.into(),
    );
    let is_open = b.binary_imm(Op::Eq, lost, 0);
    b.branch(
        is_open,
        |b| claim_and_write(b, log, words),
        |b| status(b, FAILED),
    )
}

fn claim_and_write(b: &mut Builder, log: Value, words: &[Value]) -> Values {
    let word_access = Access::new(Space::Global, 4);
    let record_access = Access::new(Space::Global, 8);
    let room = b.load(Type::I32, word_access, log, printf::ROOM.into());
    let claimed = b.offset(log, printf::CLAIMED.into());
    let size = b.constant(Type::I32, 8 * words.len() as u64);
    let start = atomic(b, Atomic::Add, claimed, &[size]);
    let end = b.binary(Op::IAdd, start, size);
    let fits = b.binary(Op::ULe, end, room);
    let records = b.offset(log, printf::HEADER_BYTES.into());
    let skip = b.emit(Op::ZExt, Type::I64, &[start]);
    let record = b.binary(Op::PtrAdd, records, skip);

    let write = |b: &mut Builder| {
        for (index, &word) in (0..).zip(words) {
            b.store(record_access, record, 8 * index, word);
        }
        status(b, WRITTEN)
    };
    let give_up = |b: &mut Builder| {
        // Holding the count at the limit keeps it from ever wrapping around.
        atomic(b, Atomic::UMin, claimed, &[room]);
        b.store(word_access, log, printf::LOST.into(), size);
        let marker_end = b.binary_imm(Op::IAdd, start, 8);
        let marker_fits = b.binary(Op::ULe, marker_end, room);
        let mark = |b: &mut Builder| {
            let marker = b.constant(Type::I64, printf::END);
            b.store(record_access, record, 0, marker);
            Values::new()
        };
        b.branch(marker_fits, mark, |_| Values::new());
        status(b, FAILED)
    };
    b.branch(fits, write, give_up)
}
