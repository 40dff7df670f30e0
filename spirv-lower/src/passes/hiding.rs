//! Values that neither Tuff's optimiser nor the driver's can see through.

use crate::unit::Unit;
use tuff_abi::Source;
use tuff_ir::{Builder, Op, Type, Value};

/// An `i32`. No two with different numbers are known to be equal.
pub fn zero(unit: &mut Unit, b: &mut Builder, number: u64) -> Value {
    // A launch has at most 3 dimensions.
    let dimensions = unit.field(b, Source::WorkDim, 0);
    b.binary_imm(Op::LShr, dimensions, 2 + number)
}

/// Two `i64`s.
pub fn zeros(unit: &mut Unit, b: &mut Builder) -> [Value; 2] {
    [0, 1].map(|number| {
        let word = zero(unit, b, number);
        b.emit(Op::ZExt, Type::I64, &[word])
    })
}

/// Takes a scalar of 32 or 64 bits, or a half. Hiding twice with the same `number`, which is below 30, may cancel.
pub fn hide(unit: &mut Unit, b: &mut Builder, value: Value, number: u64) -> Value {
    let zero = zero(unit, b, number);
    hide_behind(b, value, zero)
}

/// Makes the same kinds of `value` depend on an `i32` that is zero.
pub fn hide_behind(b: &mut Builder, value: Value, mut zero: Value) -> Value {
    let ty = b[value].ty;
    if ty == Type::F16 {
        let bits = b.emit(Op::HalfBits, Type::I32, &[value]);
        let hidden = b.binary(Op::Xor, bits, zero);
        return b.emit(Op::BitsHalf, ty, &[hidden]);
    }
    if ty.bytes() == 8 {
        zero = b.emit(Op::Pack, Type::I64, &[zero, zero]);
    }
    let bits = b.bitcast(ty.as_int(), value);
    let hidden = b.binary(Op::Xor, bits, zero);
    b.bitcast(ty, hidden)
}
