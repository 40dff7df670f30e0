//! Evaluating operations on constants.

use crate::{Op, Type};
use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

/// Runs `$body` with `$F` as the soft-float type of `$ty`.
macro_rules! with_float {
    ($ty:expr, $F:ident => $body:expr) => {
        match $ty {
            Type::F16 => {
                type $F = Half;
                $body
            }
            Type::F32 => {
                type $F = Single;
                $body
            }
            _ => {
                type $F = Double;
                $body
            }
        }
    };
}

/// The result's bits, unless they are the hardware's to choose. `from` is the first operand's type.
pub fn evaluate(op: Op, ty: Type, from: Type, args: &[u64]) -> Option<u64> {
    let bits = match op {
        Op::Select => args[if args[0] != 0 { 1 } else { 2 }],
        Op::Bitcast | Op::HalfBits | Op::BitsHalf => args[0],
        Op::SToF => {
            with_float!(ty, F => F::from_i128(from.signed(args[0]).into()).value.to_bits() as u64)
        }
        Op::UToF => with_float!(ty, F => F::from_u128(args[0].into()).value.to_bits() as u64),
        Op::FConvert => with_float!(from, A => with_float!(ty, B => {
            FloatConvert::<B>::convert(A::from_bits(args[0].into()), &mut false).value.to_bits() as u64
        })),
        _ if from.is_float() => with_float!(from, F => float::<F>(op, ty, args)?),
        _ => integer(op, from, args[0], args.get(1).copied().unwrap_or(0))?,
    };
    Some(bits & ty.mask())
}

fn integer(op: Op, ty: Type, a: u64, b: u64) -> Option<u64> {
    let sa = ty.signed(a);
    let sb = ty.signed(b);
    let width = ty.bits();
    let count = b % u64::from(width);
    Some(match op {
        Op::IAdd | Op::PtrAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::URem => a.checked_rem(b)?,
        Op::SDiv if b != 0 => sa.wrapping_div(sb) as u64,
        Op::SRem if b != 0 => sa.wrapping_rem(sb) as u64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => a << count,
        Op::LShr => a >> count,
        Op::AShr => (sa >> count) as u64,
        Op::SMin => sa.min(sb) as u64,
        Op::SMax => sa.max(sb) as u64,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::SMulHi => ((i128::from(sa) * i128::from(sb)) >> width) as u64,
        Op::UMulHi => ((u128::from(a) * u128::from(b)) >> width) as u64,
        Op::PopCount => a.count_ones().into(),
        Op::FindMsb => a.checked_ilog2().map_or(u64::MAX, u64::from),
        Op::FindLsb if a == 0 => u64::MAX,
        Op::FindLsb => a.trailing_zeros().into(),
        Op::BitReverse => a.reverse_bits() >> (64 - width),
        Op::Eq => (a == b).into(),
        Op::Ne => (a != b).into(),
        Op::ULt => (a < b).into(),
        Op::ULe => (a <= b).into(),
        Op::SLt => (sa < sb).into(),
        Op::SLe => (sa <= sb).into(),
        Op::ZExt | Op::Trunc => a,
        Op::SExt => sa as u64,
        Op::High => a >> (width / 2),
        Op::Pack => a | b << width,
        _ => return None,
    })
}

fn float<F: Float>(op: Op, ty: Type, args: &[u64]) -> Option<u64> {
    let arg = |index: usize| F::from_bits(args[index].into());
    let a = arg(0);
    let result = match op {
        Op::FEq => return Some((a == arg(1)).into()),
        Op::FNe => return Some((a != arg(1)).into()),
        Op::FLt => return Some((a < arg(1)).into()),
        Op::FLe => return Some((a <= arg(1)).into()),
        Op::FToS => {
            let integer = a.to_i128(ty.bits() as usize);
            return (!integer.status.contains(Status::INVALID_OP)).then_some(integer.value as u64);
        }
        Op::FToU => {
            let integer = a.to_u128(ty.bits() as usize);
            return (!integer.status.contains(Status::INVALID_OP)).then_some(integer.value as u64);
        }
        Op::FAdd => (a + arg(1)).value,
        Op::FSub => (a - arg(1)).value,
        Op::FMul => (a * arg(1)).value,
        Op::FDiv => (a / arg(1)).value,
        Op::Fma | Op::Mad => a.mul_add(arg(1), arg(2)).value,
        Op::FNeg => -a,
        Op::FAbs => a.abs(),
        Op::Floor => a.round_to_integral(Round::TowardNegative).value,
        Op::Ceil => a.round_to_integral(Round::TowardPositive).value,
        Op::FTrunc => a.round_to_integral(Round::TowardZero).value,
        Op::Rint => a.round_to_integral(Round::NearestTiesToEven).value,
        Op::FMin => a.min(arg(1)),
        Op::FMax => a.max(arg(1)),
        _ => return None,
    };
    Some(result.to_bits() as u64)
}
