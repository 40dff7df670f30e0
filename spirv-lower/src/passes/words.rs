//! Values of 8 and 16 bits in memory that can be accessed only by the word.
//!
//! Other work-items may be storing to the rest of a word, so there a store is two atomic operations that
//! each leave the rest as it is.

use spirv::Scope;
use tuff_ir::{Atomic, Builder, Op, Space, Type, Value};

/// Rounds down by adding, which keeps it known where the address points.
pub fn word_address(b: &mut Builder, address: Value) -> Value {
    let zero = b.constant(Type::I64, 0);
    let byte = b.binary_imm(Op::And, address, 3);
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

/// The `ty` at `address`, from the word that holds it.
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
        let position = bit_position(b, address);
        let ones = b.constant(Type::I32, ty.mask());
        let mask = b.binary(Op::Shl, ones, position);
        let bits = b.bitcast(ty, value);
        let bits = b.emit(Op::ZExt, Type::I32, &[bits]);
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
        let scope = b.constant(Type::I32, scope as u64);
        let relaxed = b.constant(Type::I32, 0);
        for (op, operand) in [(Atomic::And, self.kept), (Atomic::Or, self.set)] {
            let args = [word, scope, relaxed, operand];
            b.emit(Op::Atomic(op, space), Type::I32, &args);
        }
    }
}
