//! Pure operations on the bits of scalars and vectors. A vector's first lane is lowest.

use super::memory::GARBAGE;
use crate::fold::constant::evaluate;
use crate::{Atomic, Op, Type};
use smallvec::SmallVec;

pub fn garbage(ty: Type) -> u128 {
    u128::from_le_bytes([GARBAGE; 16])
        .checked_shr(128 - ty.bits())
        .unwrap_or(0)
}

pub fn lane(vector: u128, lane: Type, index: u32) -> u64 {
    (vector >> (index * lane.bits())) as u64 & lane.mask()
}

pub fn compose(lanes: impl DoubleEndedIterator<Item = u64>, lane: Type) -> u128 {
    lanes.rfold(0, |vector, bits| vector << lane.bits() | u128::from(bits))
}

/// Gives nothing where the result is the hardware's to choose. `from` is the first operand's type.
pub fn pure(op: Op, ty: Type, from: Type, args: &[u128]) -> Option<u128> {
    match op {
        Op::Bitcast => Some(args[0]),
        Op::Select => Some(if args[0] != 0 { args[1] } else { args[2] }),
        _ if ty.is_vector() => {
            let each = |index: u32| {
                let args = args.iter().map(|&arg| lane(arg, ty.lane(), index));
                scalar(
                    op,
                    ty.lane(),
                    ty.lane(),
                    &args.collect::<SmallVec<[_; 3]>>(),
                )
            };
            let lanes: SmallVec<[u64; 4]> = (0..ty.lanes()).map(each).collect::<Option<_>>()?;
            Some(compose(lanes.into_iter(), ty.lane()))
        }
        _ => {
            let mut scalars = [0; 3];
            for (scalar, &arg) in scalars.iter_mut().zip(args) {
                *scalar = arg as u64;
            }
            scalar(op, ty, from, &scalars[..args.len()]).map(u128::from)
        }
    }
}

/// Constant folding, and the operations that it leaves alone.
fn scalar(op: Op, ty: Type, from: Type, args: &[u64]) -> Option<u64> {
    let convert = |to: Type, from: Type, bits: u64| evaluate(Op::FConvert, to, from, &[bits]);
    let by_host = |function: fn(f64) -> f64| {
        let operand = f64::from_bits(convert(Type::F64, ty, args[0])?);
        convert(ty, Type::F64, function(operand).to_bits())
    };
    match op {
        Op::Shl | Op::LShr | Op::AShr if args[1] >= ty.bits().into() => None,
        Op::Sqrt => by_host(f64::sqrt),
        Op::Rsqrt => by_host(|x| x.sqrt().recip()),
        Op::Exp2 => by_host(f64::exp2),
        Op::Log2 => by_host(f64::log2),
        Op::Sin => by_host(f64::sin),
        Op::Cos => by_host(f64::cos),
        Op::PackHalf => convert(Type::F16, Type::F32, args[0]),
        Op::UnpackHalf => convert(Type::F32, Type::F16, args[0] & Type::F16.mask()),
        Op::SDot | Op::UDot | Op::SUDot => {
            let byte = |word: u64, index: u32, signed: bool| {
                let bits = lane(word.into(), Type::I8, index);
                if signed {
                    Type::I8.signed(bits)
                } else {
                    bits as i64
                }
            };
            let product =
                |index| byte(args[0], index, op != Op::UDot) * byte(args[1], index, op == Op::SDot);
            Some((0..4).map(product).sum::<i64>() as u64 & ty.mask())
        }
        _ => evaluate(op, ty, from, args),
    }
}

/// What an atomic operation on an integer of type `ty` stores, if anything.
pub fn atomic(op: Atomic, ty: Type, old: u64, operands: &[u128]) -> Option<u64> {
    let operand = *operands.first()? as u64;
    match op {
        Atomic::CompareExchange => (u128::from(old) == operands[1]).then_some(operand),
        Atomic::Store | Atomic::Exchange => Some(operand),
        _ => {
            let is_float = matches!(op, Atomic::FAdd | Atomic::FMin | Atomic::FMax);
            let ty = if is_float { ty.as_float() } else { ty };
            evaluate(op.combiner()?, ty, ty, &[old, operand])
        }
    }
}
