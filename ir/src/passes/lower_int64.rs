//! Does 64-bit integer arithmetic on pairs of words, for devices that have no such integers.
//!
//! Runs after `lower_division` and `lower_bit_size`. Afterwards an `i64` is only made by `pack`, taken apart by
//! `trunc` and `high`, passed on, loaded, stored, or used as an address; so a vector can stand for it.

use crate::analysis::Cfg;
use crate::{Builder, Function, Op, Rewrite, TerminatorKind, Type, Value, rewrite};

const WORD: Type = Type::I32;

/// The low word, then the high.
type Pair = [Value; 2];

pub fn run(func: &mut Function) {
    rewrite(func, |b, value| {
        let inst = b[value].clone();
        let wide = inst.ty == Type::I64 || inst.args.iter().any(|&arg| b[arg].ty == Type::I64);
        if !wide
            || inst.op.pure().is_none()
            || matches!(inst.op, Op::Pack | Op::Trunc | Op::High | Op::Bitcast)
        {
            return Rewrite::Keep;
        }
        Rewrite::Replace(compute(b, inst.op, inst.ty, &inst.args))
    });
    for block in Cfg::order(func) {
        let mut terminator = func[block].terminator.clone();
        if let TerminatorKind::Switch(cases) = &mut terminator.kind
            && func[terminator.args[0]].ty == Type::I64
        {
            let b = &mut Builder::new(func, block);
            let selector = terminator.args[0];
            let mut edge = b.constant(WORD, 0);
            for &(bits, taken) in &*cases {
                let case = b.constant(Type::I64, bits);
                let taken = b.constant(WORD, taken as u64);
                let equal = compute(b, Op::Eq, Type::Bool, &[selector, case]);
                edge = b.select(equal, taken, edge);
            }
            *cases = (1..terminator.edges.len())
                .map(|edge| (edge as u64, edge))
                .collect();
            terminator.args[0] = edge;
            b.finish(terminator);
        }
    }
}

fn halves(b: &mut Builder, value: Value) -> Pair {
    [Op::Trunc, Op::High].map(|op| b.emit(op, WORD, &[value]))
}

fn compute(b: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Value {
    let pair = match op {
        Op::ZExt => [b.emit(op, WORD, args), b.constant(WORD, 0)],
        Op::SExt => {
            let low = b.emit(op, WORD, args);
            [low, b.binary_imm(Op::AShr, low, 31)]
        }
        Op::FToS | Op::FToU => from_float(b, args[0], op == Op::FToS),
        Op::SToF | Op::UToF => {
            let x = halves(b, args[0]);
            return to_float(b, x, op == Op::SToF, ty);
        }
        Op::Select => {
            let [yes, no] = [1, 2].map(|index| halves(b, args[index]));
            select(b, args[0], yes, no)
        }
        _ => {
            let [x, y] = [0, 1].map(|index| halves(b, args[index]));
            if ty == Type::Bool {
                return compare(b, op, x, y);
            }
            binary(b, op, x, y)
        }
    };
    b.emit(Op::Pack, Type::I64, &pair)
}

fn binary(b: &mut Builder, op: Op, x: Pair, y: Pair) -> Pair {
    match op {
        Op::And | Op::Or | Op::Xor => [0, 1].map(|half| b.binary(op, x[half], y[half])),
        Op::IAdd | Op::PtrAdd | Op::ISub => {
            let op = if op == Op::ISub { op } else { Op::IAdd };
            let [low, high] = [0, 1].map(|half| b.binary(op, x[half], y[half]));
            let carries = match op {
                Op::ISub => b.binary(Op::ULt, x[0], y[0]),
                _ if !b[x[0]].zeros & !b[y[0]].zeros == 0 => return [low, high],
                _ => b.binary(Op::ULt, low, y[0]),
            };
            let carry = b.emit(Op::ZExt, WORD, &[carries]);
            [low, b.binary(op, high, carry)]
        }
        Op::IMul => {
            let [low, high, left, right] = [(op, 0, 0), (Op::UMulHi, 0, 0), (op, 0, 1), (op, 1, 0)]
                .map(|(op, i, j)| b.binary(op, x[i], y[j]));
            let crossed = b.binary(Op::IAdd, left, right);
            [low, b.binary(Op::IAdd, high, crossed)]
        }
        Op::Shl | Op::LShr | Op::AShr => shift(b, op, x, y[0]),
        Op::SMin | Op::SMax | Op::UMin | Op::UMax => {
            let less = compare(
                b,
                if matches!(op, Op::SMin | Op::SMax) {
                    Op::SLt
                } else {
                    Op::ULt
                },
                x,
                y,
            );
            if matches!(op, Op::SMin | Op::UMin) {
                select(b, less, x, y)
            } else {
                select(b, less, y, x)
            }
        }
        _ => unreachable!("{op} is never done in 64 bits"),
    }
}

fn select(b: &mut Builder, condition: Value, yes: Pair, no: Pair) -> Pair {
    [0, 1].map(|half| b.select(condition, yes[half], no[half]))
}

fn compare(b: &mut Builder, op: Op, x: Pair, y: Pair) -> Value {
    let (low, high) = match op {
        Op::Eq | Op::Ne => {
            let [low, high] = [0, 1].map(|half| b.binary(op, x[half], y[half]));
            return b.binary(if op == Op::Eq { Op::And } else { Op::Or }, low, high);
        }
        Op::SLt => (Op::ULt, op),
        Op::SLe => (Op::ULe, op),
        _ => (op, op),
    };
    let [tied, low, high] =
        [(Op::Eq, 1), (low, 0), (high, 1)].map(|(op, half)| b.binary(op, x[half], y[half]));
    b.select(tied, low, high)
}

fn shift(b: &mut Builder, op: Op, x: Pair, count: Value) -> Pair {
    // Bits leave the word `giver` and enter `taker`.
    let (giver, taker, along, across) = match op {
        Op::Shl => (x[0], x[1], Op::Shl, Op::LShr),
        _ => (x[1], x[0], Op::LShr, Op::Shl),
    };
    let within = b.binary_imm(Op::And, count, 31);
    let whole = b.binary_imm(Op::And, count, 32);
    // In two steps, since a shift by 32 is not defined.
    let first = b.binary_imm(across, giver, 1);
    let rest = b.binary_imm(Op::Xor, within, 31);
    let crossing = b.binary(across, first, rest);
    let staying = b.binary(along, taker, within);
    let moved = b.binary(op, giver, within);
    let joined = b.binary(Op::Or, staying, crossing);
    let fill = if op == Op::AShr {
        b.binary_imm(op, giver, 31)
    } else {
        b.constant(WORD, 0)
    };
    let far = b.binary_imm(Op::Ne, whole, 0);
    let [giver, taker] = select(b, far, [fill, moved], [moved, joined]);
    if op == Op::Shl {
        [giver, taker]
    } else {
        [taker, giver]
    }
}

fn negate_if(b: &mut Builder, condition: Value, x: Pair) -> Pair {
    let zero = b.constant(WORD, 0);
    let negated = binary(b, Op::ISub, [zero; 2], x);
    select(b, condition, negated, x)
}

/// With whether it was negative.
fn magnitude(b: &mut Builder, x: Pair) -> (Pair, Value) {
    let negative = b.binary_imm(Op::SLt, x[1], 0);
    (negate_if(b, negative, x), negative)
}

fn power_of_two(b: &mut Builder, exponent: i32) -> Value {
    b.constant(Type::F32, 2f32.powi(exponent).to_bits().into())
}

/// Devices with doubles have 64-bit integers, so `x` is at most a float.
fn from_float(b: &mut Builder, x: Value, signed: bool) -> Pair {
    let x = b.emit(Op::FConvert, Type::F32, &[x]);
    let size = b.emit(Op::FAbs, Type::F32, &[x]);
    let down = power_of_two(b, -32);
    let up = power_of_two(b, 32);
    let scaled = b.binary(Op::FMul, size, down);
    let high = b.emit(Op::FTrunc, Type::F32, &[scaled]);
    let taken = b.binary(Op::FMul, high, up);
    let pair = [b.binary(Op::FSub, size, taken), high].map(|half| b.emit(Op::FToU, WORD, &[half]));
    let negative = if signed {
        b.binary_imm(Op::FLt, x, 0)
    } else {
        b.constant(Type::Bool, 0)
    };
    negate_if(b, negative, pair)
}

/// Rounds once: the bits that do not fit a word leave their mark in its lowest.
fn to_float(b: &mut Builder, x: Pair, signed: bool, ty: Type) -> Value {
    let (x, negative) = if signed {
        magnitude(b, x)
    } else {
        (x, b.constant(Type::Bool, 0))
    };
    let top = b.emit(Op::FindMsb, WORD, &[x[1]]);
    let excess = b.binary_imm(Op::IAdd, top, 1);
    let kept = shift(b, Op::LShr, x, excess);
    let restored = shift(b, Op::Shl, kept, excess);
    let inexact = b.binary(Op::Ne, restored[0], x[0]);
    let [mark, sign] = [inexact, negative].map(|flag| b.emit(Op::ZExt, WORD, &[flag]));
    let marked = b.binary(Op::Or, kept[0], mark);
    let exponent = b.binary_imm(Op::IAdd, excess, 127);
    let exponent = b.binary_imm(Op::Shl, exponent, 23);
    let sign = b.binary_imm(Op::Shl, sign, 31);
    let scale = b.binary(Op::Or, exponent, sign);
    let rounded = b.emit(Op::UToF, Type::F32, &[marked]);
    let scale = b.bitcast(Type::F32, scale);
    let result = b.binary(Op::FMul, rounded, scale);
    b.emit(Op::FConvert, ty, &[result])
}
