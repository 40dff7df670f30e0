//! Identities of integer comparisons.

use super::{at_most, constant, never_negative, operand};
use crate::{Builder, Inst, Op, Type, Value};

pub fn fold(b: &mut Builder, inst: &Inst) -> Option<Value> {
    let op = inst.op;
    let x = inst.args[0];
    let y = inst.args[1];
    let ty = b[x].ty;
    if ty.is_float() {
        return None;
    }
    if x == y {
        return Some(b.constant(Type::Bool, matches!(op, Op::Eq | Op::ULe | Op::SLe).into()));
    }
    if ty == Type::Bool {
        let differ = b.binary(Op::Xor, x, y);
        return Some(if op == Op::Eq { b.not(differ) } else { differ });
    }
    if let Some(folded) = by_range(b, op, x, y).or_else(|| of_choice(b, op, x, y)) {
        return Some(folded);
    }
    let (p, i) = b.base_and_offset(x);
    let (q, j) = b.base_and_offset(y);
    if p == q && matches!(b[p].op, Op::Slot(_)) {
        // Addresses in one variable compare as their offsets, which lets loops over it unroll.
        let op = match op {
            Op::ULt => Op::SLt,
            Op::ULe => Op::SLe,
            other => other,
        };
        let [i, j] = [i, j].map(|offset| b.constant(ty, offset));
        return Some(b.binary(op, i, j));
    }
    (ty == Type::I64).then(|| narrowed(b, op, x, y))?
}

/// Decides a comparison from the operands' known ranges.
fn by_range(b: &mut Builder, op: Op, x: Value, y: Value) -> Option<Value> {
    let range = |value: Value| (b.as_const(value).unwrap_or(0), !b[value].zeros);
    let (x_min, x_max) = range(x);
    let (y_min, y_max) = range(y);
    let result = match op {
        Op::SLt | Op::SLe if !never_negative(b, x) || !never_negative(b, y) => return None,
        Op::Eq | Op::Ne if y_min & b[x].zeros != 0 => op == Op::Ne,
        Op::ULt | Op::SLt if x_max < y_min || x_min >= y_max => x_max < y_min,
        Op::ULe | Op::SLe if x_max <= y_min || x_min > y_max => x_max <= y_min,
        _ => return None,
    };
    Some(b.constant(Type::Bool, result.into()))
}

/// Compares a constant with a value that is one of two constants.
fn of_choice(b: &mut Builder, op: Op, x: Value, y: Value) -> Option<Value> {
    let ty = b[x].ty;
    let (choice, fixed, swapped) = b
        .as_const(y)
        .map(|c| (x, c, false))
        .or(b.as_const(x).map(|c| (y, c, true)))?;
    let args = &b[choice].args;
    let (condition, arms) = match b[choice].op {
        Op::ZExt if b[args[0]].ty == Type::Bool => (args[0], [1, 0]),
        Op::SExt if b[args[0]].ty == Type::Bool => (args[0], [ty.mask(), 0]),
        Op::Select => (args[0], [b.as_const(args[1])?, b.as_const(args[2])?]),
        _ => return None,
    };
    let [yes, no] = arms.map(|arm| {
        let result = constant::evaluate(
            op,
            Type::Bool,
            ty,
            &if swapped { [fixed, arm] } else { [arm, fixed] },
        );
        b.constant(Type::Bool, result.unwrap_or(0))
    });
    Some(b.select(condition, yes, no))
}

/// Compares 64-bit values in 32 bits where both are widened the same way.
fn narrowed(b: &mut Builder, op: Op, x: Value, y: Value) -> Option<Value> {
    let unsigned = |value: Value| at_most(b, value, u32::MAX.into());
    let signed = |value: Value| {
        at_most(b, value, i32::MAX as u64)
            || operand(b, value, Op::SExt).is_some()
            || b.as_const(value)
                .is_some_and(|bits| i32::try_from(bits as i64).is_ok())
    };
    let op = match op {
        _ if signed(x) && signed(y) => op,
        _ if !unsigned(x) || !unsigned(y) => return None,
        Op::SLt => Op::ULt,
        Op::SLe => Op::ULe,
        _ => op,
    };
    let [x, y] = [x, y].map(|value| b.emit(Op::Trunc, Type::I32, &[value]));
    Some(b.binary(op, x, y))
}
