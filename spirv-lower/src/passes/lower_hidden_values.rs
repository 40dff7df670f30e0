//! Hides values from a driver's optimiser, where it would recognise a pattern that it then compiles wrongly.
//!
//! Another spelling does not help, since the optimiser brings all spellings to one form. So the value is
//! combined by `xor` with a zero that the driver cannot know. [`tuff_abi::Quirks`] has each symptom.

use super::byte_swaps::swaps_low_bytes;
use super::hiding::hide;
use crate::error::Result;
use crate::shader_ir::ShaderIr;
use crate::unit::{Setting, Unit};
use rustc_hash::FxHashMap;
use tuff_abi::Quirks;
use tuff_ir::{Function, Op, Rewrite, Type, Value, rewrite};

/// How far back a pattern is followed.
const MAX_DEPTH: u32 = 4;

/// What to hide of an instruction.
#[derive(Clone, Copy)]
enum Hidden {
    Operand(usize),
    Result,
}

/// A fault, and what to hide of an instruction that could meet it.
struct Rule {
    quirk: fn(&Quirks) -> bool,
    at_risk: fn(&Function, Value) -> Option<Hidden>,
}

#[rustfmt::skip]
const RULES: [Rule; 12] = [
    Rule { quirk: |quirks| quirks.broken_swap16, at_risk: byte_swap },
    Rule { quirk: |quirks| quirks.broken_narrow_bit_count, at_risk: bit_count },
    Rule { quirk: |quirks| quirks.negated_shift31, at_risk: widening_shift },
    Rule { quirk: |quirks| quirks.broken_bit_product, at_risk: bit_product },
    Rule { quirk: |quirks| quirks.broken_bit_product, at_risk: low_bit_of_sum },
    Rule { quirk: |quirks| quirks.broken_overflow_test, at_risk: overflow_test },
    Rule { quirk: |quirks| quirks.lost_negation, at_risk: nested_extreme },
    Rule { quirk: |quirks| quirks.lost_negation, at_risk: narrow_negation },
    Rule { quirk: |quirks| quirks.lost_negation, at_risk: negated_excess },
    Rule { quirk: |quirks| quirks.unrounded_halves, at_risk: conversion_to_half },
    Rule { quirk: |quirks| quirks.merged_half_conversions, at_risk: float_before_half },
    Rule { quirk: |quirks| quirks.misjudged_float_bits, at_risk: bits_of_conversion },
];

fn rules(setting: Setting) -> impl Iterator<Item = &'static Rule> {
    RULES
        .iter()
        .filter(move |rule| (rule.quirk)(&setting.target.quirks))
}

pub fn needed(setting: Setting) -> bool {
    rules(setting).next().is_some()
}

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let rules: Vec<&Rule> = rules(unit.setting).collect();
    for func in &mut ir.functions {
        let mut hidden = FxHashMap::default();
        for value in func.reachable_insts() {
            let found = |(number, rule): (u64, &&Rule)| {
                Some((value, (number, (rule.at_risk)(func, value)?)))
            };
            hidden.extend((0..).zip(&rules).find_map(found));
        }
        rewrite(func, |b, value| match hidden.get(&value) {
            Some(&(number, Hidden::Operand(index))) => {
                b[value].args[index] = hide(unit, b, b[value].args[index], number);
                Rewrite::Keep
            }
            Some(&(number, Hidden::Result)) => {
                let result = b.emit_inst(b[value].clone());
                Rewrite::Replace(hide(unit, b, result, number))
            }
            None => Rewrite::Keep,
        });
    }
    Ok(())
}

fn byte_swap(func: &Function, value: Value) -> Option<Hidden> {
    let inst = &func[value];
    let joins = matches!(inst.op, Op::Or | Op::Xor | Op::IAdd) && inst.ty.is_int();
    (joins && swaps_low_bytes(func, value)).then_some(Hidden::Operand(0))
}

/// Every one, since the driver may know an operand to be narrow where Tuff does not.
fn bit_count(func: &Function, value: Value) -> Option<Hidden> {
    (func[value].op == Op::PopCount).then_some(Hidden::Operand(0))
}

fn widening_shift(func: &Function, value: Value) -> Option<Hidden> {
    let inst = &func[value];
    let shifts_by_31 =
        inst.op == Op::Shl && inst.ty == Type::I64 && func.as_const(inst.args[1]) == Some(31);
    (shifts_by_31 && may_extend_sign(func, inst.args[0], 0)).then_some(Hidden::Operand(0))
}

/// Whether a driver might find that this `i64` is a word with its sign extended.
fn may_extend_sign(func: &Function, value: Value, depth: u32) -> bool {
    let inst = &func[value];
    let all = |args: &[Value]| {
        args.iter()
            .all(|&arg| may_extend_sign(func, arg, depth + 1))
    };
    match inst.op {
        _ if depth == MAX_DEPTH => true,
        Op::Load(_) | Op::Input(..) | Op::Shl => false,
        Op::Pack => matches!(func[inst.args[1]].op, Op::AShr | Op::SExt | Op::Select),
        Op::Xor | Op::IAdd | Op::ISub | Op::IMul => all(&inst.args),
        Op::Select => all(&inst.args[1..]),
        _ => true,
    }
}

/// The value without the casts and masks around it.
fn bare(func: &Function, mut value: Value) -> Value {
    loop {
        let inst = &func[value];
        let is_mask = inst.op == Op::And && func.as_const(inst.args[1]).is_some();
        if !is_mask && !matches!(inst.op, Op::ZExt | Op::SExt | Op::Trunc) {
            return value;
        }
        value = inst.args[0];
    }
}

fn bit_product(func: &Function, value: Value) -> Option<Hidden> {
    let inst = &func[value];
    let mut factors = inst.args.iter().filter(|_| inst.op == Op::IMul);
    factors
        .position(|&factor| may_be_one_bit(func, factor, 0))
        .map(Hidden::Operand)
}

/// The lowest bit of a sum or difference with a term that a condition chooses.
fn low_bit_of_sum(func: &Function, value: Value) -> Option<Hidden> {
    let inst = &func[value];
    if inst.op != Op::And || inst.ty == Type::Bool || func.as_const(inst.args[1]) != Some(1) {
        return None;
    }
    let sum = &func[bare(func, inst.args[0])];
    let is_chosen = |&term: &Value| {
        let term = &func[bare(func, term)];
        term.op == Op::Select || term.ty == Type::Bool
    };
    (matches!(sum.op, Op::IAdd | Op::ISub) && sum.args.iter().any(is_chosen))
        .then_some(Hidden::Operand(0))
}

/// Whether a driver might find that it is one bit of an integer, as 0 and 1 or as 0 and -1.
fn may_be_one_bit(func: &Function, value: Value, depth: u32) -> bool {
    let inner = &func[bare(func, value)];
    let constant = inner.args.get(1).and_then(|&arg| func.as_const(arg));
    match (inner.op, constant) {
        _ if inner.ty == Type::Bool || func.as_const(value).is_some() => false,
        _ if !func[value].zeros == 1 => true,
        (Op::AShr, Some(count)) => count == u64::from(inner.ty.bits()) - 1,
        (Op::SRem, Some(divisor)) => inner.ty.signed(divisor).unsigned_abs() == 2,
        (Op::Select, _) if depth < MAX_DEPTH => {
            (inner.args[1..].iter()).any(|&arm| may_be_one_bit(func, arm, depth + 1))
        }
        _ => false,
    }
}

/// The tests are `MAX / x`, `x * y / x`, and a comparison of a widened product with a constant.
fn overflow_test(func: &Function, value: Value) -> Option<Hidden> {
    let inst = &func[value];
    let operand = |index: usize| bare(func, inst.args[index]);
    match inst.op {
        Op::UDiv | Op::SDiv => {
            let dividend = &func[operand(0)];
            let is_test = match dividend.op {
                Op::Const(bits) => bits >= 0xff && bits.trailing_ones() == bits.count_ones(),
                Op::IMul => dividend
                    .args
                    .iter()
                    .any(|&factor| bare(func, factor) == operand(1)),
                _ => false,
            };
            is_test.then_some(Hidden::Operand(0))
        }
        op if compares(op) => {
            let is_test = |&index: &usize| {
                func.as_const(inst.args[1 - index]).is_some()
                    && is_widened_product(func, operand(index))
            };
            (0..2).find(is_test).map(Hidden::Operand)
        }
        _ => None,
    }
}

/// Whether it is the product of two variables that fit half of its width, or the upper part of one.
fn is_widened_product(func: &Function, value: Value) -> bool {
    let inst = &func[value];
    let is_narrow = |&factor: &Value| {
        func.as_const(factor).is_none() && !func[factor].zeros >> (inst.ty.bits() / 2) == 0
    };
    match inst.op {
        Op::IMul => inst.args.iter().all(is_narrow),
        Op::LShr | Op::AShr | Op::High => is_widened_product(func, bare(func, inst.args[0])),
        _ => false,
    }
}

fn is_extreme(op: Op) -> bool {
    matches!(op, Op::SMin | Op::SMax | Op::UMin | Op::UMax)
}

fn compares(op: Op) -> bool {
    is_extreme(op) || matches!(op, Op::Eq | Op::Ne | Op::ULt | Op::ULe | Op::SLt | Op::SLe)
}

fn is_negation(func: &Function, value: Value) -> bool {
    let inst = &func[bare(func, value)];
    let constant = |index: usize| func.as_const(inst.args[index]);
    match inst.op {
        Op::ISub => constant(0) == Some(0),
        // In a `char`, so is a product with 255.
        Op::IMul => constant(1).is_some_and(|factor| factor as u8 == u8::MAX),
        Op::IAdd => constant(1) == Some(1) && func[bare(func, inst.args[0])].op == Op::Xor,
        _ => false,
    }
}

/// The first of the two shifts that extend the sign of a negated `char` or `short`.
fn narrow_negation(func: &Function, value: Value) -> Option<Hidden> {
    let inst = &func[value];
    let extends = inst.op == Op::Shl && matches!(func.as_const(inst.args[1]), Some(16 | 24));
    (extends && is_negation(func, inst.args[0])).then_some(Hidden::Operand(0))
}

/// A minimum or maximum, or the comparison of one, whose operand may be a negation, as an absolute value is.
fn nested_extreme(func: &Function, value: Value) -> Option<Hidden> {
    let chooses_negation = |&value: &Value| {
        let inst = &func[bare(func, value)];
        // The driver may find that the first term of `x - y` is 0.
        let subtracts_other =
            |&arg: &Value| func[arg].op == Op::ISub && inst.args.contains(&func[arg].args[1]);
        (is_extreme(inst.op) || inst.op == Op::Select)
            && inst
                .args
                .iter()
                .any(|arg| is_negation(func, *arg) || subtracts_other(arg))
    };
    let inst = &func[value];
    let mut operands = inst.args.iter().filter(|_| compares(inst.op));
    operands.position(chooses_negation).map(Hidden::Operand)
}

/// `min(x, y) - x`, which is the negation of a saturating difference.
fn negated_excess(func: &Function, value: Value) -> Option<Hidden> {
    let inst = &func[value];
    let (Op::ISub, &[chosen, x]) = (inst.op, &inst.args[..]) else {
        return None;
    };
    let chosen = &func[chosen];
    (matches!(chosen.op, Op::UMin | Op::Select) && chosen.args.contains(&x))
        .then_some(Hidden::Operand(0))
}

/// Every one, since the driver can follow a half through memory to where it is widened.
fn conversion_to_half(func: &Function, value: Value) -> Option<Hidden> {
    let inst = &func[value];
    let converts = matches!(inst.op, Op::FConvert | Op::SToF | Op::UToF) && inst.ty == Type::F16;
    (converts || inst.op == Op::PackHalf).then_some(Hidden::Result)
}

fn float_before_half(func: &Function, value: Value) -> Option<Hidden> {
    let inst = &func[value];
    let narrows =
        inst.op == Op::FConvert && inst.ty == Type::F16 && func[inst.args[0]].ty == Type::F32;
    narrows.then_some(Hidden::Operand(0))
}

fn bits_of_conversion(func: &Function, value: Value) -> Option<Hidden> {
    let inst = &func[value];
    let reads_bits = inst.op == Op::Bitcast && inst.ty == Type::I32;
    (reads_bits && matches!(func[inst.args[0]].op, Op::SToF | Op::UToF)).then_some(Hidden::Result)
}
