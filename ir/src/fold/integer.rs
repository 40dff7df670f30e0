//! Identities of two-operand integer operations. Constant terms move outwards, where they become
//! the immediate offsets of memory accesses.

use super::{at_most, never_negative, operand, with_constant, without_carry};
use crate::{Builder, Inst, Op, Type, Value};

pub fn fold(b: &mut Builder, inst: &Inst) -> Option<Value> {
    let op = inst.op;
    let ty = inst.ty;
    let x = inst.args[0];
    let y = inst.args[1];
    if let Some(folded) = b
        .as_const(y)
        .and_then(|constant| by_constant(b, inst, constant))
    {
        return Some(folded);
    }
    match op {
        Op::And | Op::Or | Op::SMin | Op::SMax | Op::UMin | Op::UMax if x == y => Some(x),
        Op::ISub | Op::Xor if x == y => Some(b.constant(ty, 0)),
        Op::ISub => {
            let (p, i) = b.base_and_offset(x);
            let (q, j) = b.base_and_offset(y);
            if p == q {
                return Some(b.constant(ty, i.wrapping_sub(j)));
            }
            // An address less the start of its object, as bounds checks ask.
            let steps_from_it = b[p].op == Op::PtrAdd && b[p].args[0] == q;
            steps_from_it.then(|| b.binary_imm(Op::IAdd, b[p].args[1], i.wrapping_sub(j)))
        }
        Op::PtrAdd => {
            let (base, rest, offset) = match (
                with_constant(b, x, Op::PtrAdd),
                with_constant(b, y, Op::IAdd),
            ) {
                (Some((base, offset)), _) => (base, y, offset),
                (_, Some((rest, offset))) => (x, rest, offset),
                _ => return None,
            };
            let inner = b.binary(Op::PtrAdd, base, rest);
            Some(b.offset(inner, offset))
        }
        Op::And | Op::Or | Op::Xor => [Op::ZExt, Op::SExt].into_iter().find_map(|extend| {
            let p = operand(b, x, extend)?;
            let q = operand(b, y, extend)?;
            (b[p].ty == Type::Bool && b[q].ty == Type::Bool).then(|| {
                let both = b.binary(op, p, q);
                b.emit(extend, ty, &[both])
            })
        }),
        Op::SDiv | Op::SRem if never_negative(b, x) && never_negative(b, y) => {
            Some(b.binary(if op == Op::SDiv { Op::UDiv } else { Op::URem }, x, y))
        }
        // GPUs divide 64-bit integers with a long subroutine.
        Op::UDiv | Op::URem
            if ty == Type::I64 && [x, y].iter().all(|&v| at_most(b, v, u32::MAX.into())) =>
        {
            let [x, y] = [x, y].map(|value| b.emit(Op::Trunc, Type::I32, &[value]));
            let narrow = b.binary(op, x, y);
            Some(b.emit(Op::ZExt, ty, &[narrow]))
        }
        _ => None,
    }
}

fn by_constant(b: &mut Builder, inst: &Inst, c: u64) -> Option<Value> {
    let op = inst.op;
    let ty = inst.ty;
    let x = inst.args[0];
    let inner = with_constant(b, x, op);
    let width = u64::from(ty.bits());
    let rebuild = |b: &mut Builder, op: Op, x: Value, c: u64, relaxed: bool| {
        let c = b.constant(ty, c);
        Some(b.emit_inst(Inst {
            relaxed,
            ..Inst::new(op, ty, &[x, c])
        }))
    };
    match (op, inner) {
        (
            Op::IAdd | Op::PtrAdd | Op::ISub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr,
            _,
        ) if c == 0 => Some(x),
        (Op::IMul | Op::UDiv | Op::SDiv, _) if c == 1 => Some(x),
        (Op::And, _) if c | b[x].zeros == u64::MAX => Some(x),
        (Op::Or, _) if c == ty.mask() => Some(inst.args[1]),
        (Op::ISub, _) => rebuild(
            b,
            Op::IAdd,
            x,
            c.wrapping_neg(),
            inst.relaxed && c != ty.sign_bit(),
        ),
        (Op::IAdd | Op::PtrAdd, Some((y, d))) => {
            let sum = c.wrapping_add(d) & ty.mask();
            let exact = ty.signed(c).checked_add(ty.signed(d)) == Some(ty.signed(sum));
            rebuild(b, op, y, sum, inst.relaxed && b[x].relaxed && exact)
        }
        (Op::And, Some((y, d))) => rebuild(b, op, y, c & d, false),
        (Op::And, None) => {
            let (y, d) = without_carry(b, x)?;
            let masked = b.binary_imm(op, y, c);
            rebuild(b, Op::IAdd, masked, d & c, false)
        }
        (Op::Or, Some((y, d))) => rebuild(b, op, y, c | d, false),
        (Op::Xor, Some((y, d))) => rebuild(b, op, y, c ^ d, false),
        (Op::Shl | Op::LShr, Some((y, d))) if c.saturating_add(d) < width => {
            rebuild(b, op, y, c + d, inst.relaxed && b[x].relaxed)
        }
        (Op::IMul, _) if c.is_power_of_two() => rebuild(
            b,
            Op::Shl,
            x,
            c.ilog2().into(),
            inst.relaxed && c != ty.sign_bit(),
        ),
        (Op::IMul | Op::Shl, _) if ty == Type::I64 => {
            let (y, d) = with_constant(b, x, Op::IAdd)?;
            let scaled = b.binary_imm(op, y, c);
            let term = if op == Op::Shl {
                d << (c % 64)
            } else {
                d.wrapping_mul(c)
            };
            rebuild(b, Op::IAdd, scaled, term, false)
        }
        (Op::UMulHi, _) if c <= 1 => Some(b.constant(ty, 0)),
        (Op::UDiv, _) if c.is_power_of_two() => rebuild(b, Op::LShr, x, c.ilog2().into(), false),
        (Op::URem, _) if c.is_power_of_two() => rebuild(b, Op::And, x, c - 1, false),
        (Op::Xor, _) if ty == Type::Bool => {
            let (opposite, swap) = match b[x].op {
                Op::Eq => (Op::Ne, 0),
                Op::Ne => (Op::Eq, 0),
                Op::FEq => (Op::FNe, 0),
                Op::FNe => (Op::FEq, 0),
                Op::ULt => (Op::ULe, 1),
                Op::ULe => (Op::ULt, 1),
                Op::SLt => (Op::SLe, 1),
                Op::SLe => (Op::SLt, 1),
                _ => return None,
            };
            let p = b[x].args[swap];
            let q = b[x].args[1 - swap];
            Some(b.binary(opposite, p, q))
        }
        _ => None,
    }
}
