//! Values of 8 and 16 bits in memory that can be accessed only by the word.
//!
//! Other work-items may be storing to the rest of a word, so a store is two atomic operations that each
//! leave the rest as it is.

use crate::pass::Context;
use crate::unit::Setting;
use spirv::Scope;
use tuff_ir::{Access, Atomic, Builder, Function, Op, Rewrite, Space, Type, Value, rewrite};

pub fn needed(setting: Setting) -> bool {
    let target = setting.target;
    !(target.hardware.storage8 && target.hardware.storage16 && target.hardware.int64)
}

/// Replaces the global accesses whose width the target lacks.
pub fn run(func: &mut Function, context: Context) {
    let target = context.setting.target;
    // spirv-val refuses to cast a pair of words to a pointer to a type that exists only in memory.
    let casts_pairs = target.hardware.device_addresses && !target.hardware.int64;
    rewrite(func, |b, value| {
        let inst = b[value].clone();
        let (Op::Load(access) | Op::Store(access)) = inst.op else {
            return Rewrite::Keep;
        };
        let (address, stored) = (inst.args[0], inst.args.get(1).copied());
        let offered = match stored.map_or(inst.ty, |stored| b[stored].ty).bytes() {
            1 => target.hardware.storage8 && (target.hardware.int8 || !casts_pairs),
            2 => target.hardware.storage16 && (target.hardware.int16 || !casts_pairs),
            _ => true,
        };
        if offered || !matches!(access.space, Space::Global | Space::Constant) {
            return Rewrite::Keep;
        }
        let word = word_address(b, address);
        let Some(stored) = stored else {
            let whole = b.emit(Op::Load(Access { align: 4, ..access }), Type::I32, &[word]);
            return Rewrite::Replace(extract(b, whole, address, inst.ty));
        };
        Change::new(b, address, stored).make_atomically(b, access.space, word, Scope::Device);
        Rewrite::Remove
    });
}

/// Rounds down by adding, which keeps it known where the address points.
fn word_address(b: &mut Builder, address: Value) -> Value {
    let (zero, byte) = (b.constant(Type::I64, 0), b.binary_imm(Op::And, address, 3));
    let back = b.binary(Op::ISub, zero, byte);
    let word = b.binary(Op::PtrAdd, address, back);
    b[word].zeros |= 3;
    word
}

/// Where in its word the value at `address` lies.
fn bit_position(b: &mut Builder, address: Value) -> Value {
    let address = b.emit(Op::Trunc, Type::I32, &[address]);
    let byte = b.binary_imm(Op::And, address, 3);
    b.binary_imm(Op::Shl, byte, 3)
}

pub fn extract(b: &mut Builder, word: Value, address: Value, ty: Type) -> Value {
    let position = bit_position(b, address);
    let shifted = b.binary(Op::LShr, word, position);
    let bits = b.emit(Op::Trunc, ty.as_int(), &[shifted]);
    b.bitcast(ty, bits)
}

/// What a store does to its word.
pub struct Change {
    kept: Value,
    set: Value,
}

impl Change {
    pub fn new(b: &mut Builder, address: Value, value: Value) -> Self {
        let ty = b[value].ty.as_int();
        let (position, mask, bits) = (
            bit_position(b, address),
            b.constant(Type::I32, ty.mask()),
            b.bitcast(ty, value),
        );
        let (mask, bits) = (
            b.binary(Op::Shl, mask, position),
            b.emit(Op::ZExt, Type::I32, &[bits]),
        );
        Self {
            kept: b.not(mask),
            set: b.binary(Op::Shl, bits, position),
        }
    }

    pub fn applied_to(&self, b: &mut Builder, word: Value) -> Value {
        let kept = b.binary(Op::And, word, self.kept);
        b.binary(Op::Or, kept, self.set)
    }

    pub fn make_atomically(&self, b: &mut Builder, space: Space, word: Value, scope: Scope) {
        let (scope, relaxed) = (
            b.constant(Type::I32, scope as u64),
            b.constant(Type::I32, 0),
        );
        for (op, operand) in [(Atomic::And, self.kept), (Atomic::Or, self.set)] {
            b.emit(
                Op::Atomic(op, space),
                Type::I32,
                &[word, scope, relaxed, operand],
            );
        }
    }
}
