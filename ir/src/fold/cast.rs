//! Identities of conversions.

use super::{at_most, never_negative, operand, with_constant, without_carry};
use crate::{Builder, Inst, Op, Type, Value};

pub fn fold(b: &mut Builder, inst: &Inst) -> Option<Value> {
    let op = inst.op;
    let ty = inst.ty;
    let x = inst.args[0];
    if b[x].ty == ty {
        return Some(x);
    }
    if op == Op::SExt && b[x].op == Op::Param && b[x].ty != Type::Bool && never_negative(b, x) {
        return Some(b.emit(Op::ZExt, ty, &[x]));
    }
    let inner = b[x].op;
    let y = *b[x].args.first()?;
    match (op, inner) {
        (Op::Bitcast, Op::Bitcast) => Some(b.bitcast(ty, y)),
        (Op::ZExt | Op::SExt, Op::ZExt) | (Op::SExt, Op::SExt) => Some(b.emit(inner, ty, &[y])),
        (Op::ZExt, Op::Trunc) if b[y].ty == ty && at_most(b, y, b[x].ty.mask()) => Some(y),
        (Op::SExt, Op::IAdd)
            if ty == Type::I64 && b[x].relaxed && b.as_const(b[x].args[1]).is_some() =>
        {
            let (y, c) = with_constant(b, x, Op::IAdd)?;
            let term = b[x].ty.signed(c) as u64;
            let wide = b.emit(Op::SExt, ty, &[y]);
            Some(b.binary_imm(Op::IAdd, wide, term))
        }
        (Op::ZExt | Op::SExt, Op::IAdd) if ty == Type::I64 => {
            let (y, c) = without_carry(b, x).filter(|&(_, c)| c < b[x].ty.sign_bit())?;
            let wide = b.emit(op, ty, &[y]);
            Some(b.binary_imm(Op::IAdd, wide, c))
        }
        (Op::Trunc, Op::ZExt | Op::SExt) => Some(b.resize(inner, ty, y)),
        (Op::Trunc, Op::Trunc | Op::Pack) => Some(b.emit(Op::Trunc, ty, &[y])),
        (Op::Trunc, Op::LShr | Op::AShr) if b[x].ty == Type::I64 && ty == Type::I32 => {
            (b.as_const(b[x].args[1]) == Some(32)).then(|| b.emit(Op::High, ty, &[y]))
        }
        (Op::High, Op::Shl) if b.as_const(b[x].args[1]) == Some(ty.bits().into()) => {
            Some(b.emit(Op::Trunc, ty, &[y]))
        }
        (Op::BitsHalf, Op::HalfBits) => Some(y),
        (Op::HalfBits, Op::BitsHalf) => Some(b.binary_imm(Op::And, y, Type::F16.mask())),
        (Op::High, Op::Pack) => Some(b[x].args[1]),
        (Op::Pack, Op::Trunc) if b[y].ty == ty && operand(b, inst.args[1], Op::High) == Some(y) => {
            Some(y)
        }
        (Op::SToF | Op::UToF, Op::ZExt) | (Op::SToF, Op::SExt) if b[y].ty == Type::Bool => {
            let [yes, no] = [if inner == Op::ZExt { 1 } else { u64::MAX }, 0].map(|bits| {
                let integer = b.constant(Type::I32, bits);
                b.emit(Op::SToF, ty, &[integer])
            });
            Some(b.select(y, yes, no))
        }
        // Conversion from 64 bits is slow, or missing, on GPUs.
        (Op::SToF | Op::UToF, Op::ZExt) if b[y].ty == Type::I32 => Some(b.emit(Op::UToF, ty, &[y])),
        (Op::SToF, Op::SExt) if b[y].ty == Type::I32 => Some(b.emit(Op::SToF, ty, &[y])),
        _ => None,
    }
}
