//! Arithmetic on scalar constants, held as [`crate::tree::ExprKind::Constant`] holds them.

use crate::builtins::Builtin;
use crate::tree::{BinaryOp, Comparison};
use crate::types::Scalar;
use rustc_apfloat::ieee::{Double, Half};
use rustc_apfloat::{Float, FloatConvert};
use spirv::{Op, OpenclStd100Op as CLOp};
use std::cmp::Ordering;

/// Keeps the bits that `scalar` has, and extends them.
pub fn wrap(scalar: Scalar, bits: u64) -> u64 {
    let spare = 64 - scalar.bits();
    if scalar.is_signed() {
        ((bits << spare) as i64 >> spare) as u64
    } else {
        bits << spare >> spare
    }
}

pub fn real(scalar: Scalar, bits: u64) -> f64 {
    match scalar {
        Scalar::Double => f64::from_bits(bits),
        Scalar::Float => f32::from_bits(bits as u32).into(),
        Scalar::Half => {
            let wide: Double = Half::from_bits(bits.into()).convert(&mut false).value;
            f64::from_bits(wide.to_bits() as u64)
        }
        _ if scalar.is_signed() => bits as i64 as f64,
        _ => bits as f64,
    }
}

/// Rounds to nearest for a floating-point type; truncates and saturates for an integer.
pub fn from_real(scalar: Scalar, value: f64) -> u64 {
    match scalar {
        Scalar::Double => value.to_bits(),
        Scalar::Float => (value as f32).to_bits().into(),
        Scalar::Half => {
            let narrow: Half = Double::from_bits(value.to_bits().into())
                .convert(&mut false)
                .value;
            narrow.to_bits() as u64
        }
        Scalar::Bool => (value != 0.0).into(),
        Scalar::Long => value as i64 as u64,
        Scalar::ULong => value as u64,
        Scalar::UInt => (value as u32).into(),
        _ => wrap(scalar, value as i32 as u64),
    }
}

pub fn convert(from: Scalar, to: Scalar, bits: u64) -> u64 {
    match to {
        _ if from == to => bits,
        // By way of a double, a 64-bit integer would round twice.
        Scalar::Float if from == Scalar::Long => (bits as i64 as f32).to_bits().into(),
        Scalar::Float if from == Scalar::ULong => (bits as f32).to_bits().into(),
        _ if from.is_float() || to.is_float() || to == Scalar::Bool => {
            from_real(to, real(from, bits))
        }
        _ => wrap(to, bits),
    }
}

pub fn negate(scalar: Scalar, bits: u64) -> u64 {
    if scalar.is_float() {
        bits ^ 1 << (scalar.bits() - 1)
    } else {
        wrap(scalar, bits.wrapping_neg())
    }
}

/// Absent for an integer division by zero.
pub fn binary(op: BinaryOp, scalar: Scalar, a: u64, b: u64) -> Option<u64> {
    if scalar.is_float() {
        // A double has more than twice the digits of a float, so rounding again changes nothing.
        let a = real(scalar, a);
        let b = real(scalar, b);
        let exact = match op {
            BinaryOp::Add => a + b,
            BinaryOp::Subtract => a - b,
            BinaryOp::Multiply => a * b,
            BinaryOp::Divide => a / b,
            _ => return None,
        };
        // The sign of a NaN that arithmetic makes depends on the host.
        return Some(from_real(
            scalar,
            if exact.is_nan() { f64::NAN } else { exact },
        ));
    }
    let signed = scalar.is_signed();
    let count = b % u64::from(scalar.bits());
    let bits = match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Subtract => a.wrapping_sub(b),
        BinaryOp::Multiply => a.wrapping_mul(b),
        BinaryOp::Divide | BinaryOp::Remainder if b == 0 => return None,
        BinaryOp::Divide if signed => (a as i64).wrapping_div(b as i64) as u64,
        BinaryOp::Divide => a / b,
        BinaryOp::Remainder if signed => (a as i64).wrapping_rem(b as i64) as u64,
        BinaryOp::Remainder => a % b,
        BinaryOp::And => a & b,
        BinaryOp::Or => a | b,
        BinaryOp::Xor => a ^ b,
        BinaryOp::ShiftLeft => a << count,
        BinaryOp::ShiftRight if signed => (a as i64 >> count) as u64,
        BinaryOp::ShiftRight => a >> count,
    };
    Some(wrap(scalar, bits))
}

pub fn compare(comparison: Comparison, scalar: Scalar, a: u64, b: u64) -> bool {
    let order = match scalar {
        _ if scalar.is_float() => real(scalar, a).partial_cmp(&real(scalar, b)),
        _ if scalar.is_signed() => Some((a as i64).cmp(&(b as i64))),
        _ => Some(a.cmp(&b)),
    };
    match comparison {
        Comparison::Equal => order.is_some_and(Ordering::is_eq),
        Comparison::NotEqual => !order.is_some_and(Ordering::is_eq),
        Comparison::Less => order.is_some_and(Ordering::is_lt),
        Comparison::LessOrEqual => order.is_some_and(Ordering::is_le),
        Comparison::Greater => order.is_some_and(Ordering::is_gt),
        Comparison::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
    }
}

/// A floating-point built-in whose result needs no rounding, on one operand or two.
pub fn exact_function(builtin: Builtin, scalar: Scalar, a: u64, b: Option<u64>) -> Option<u64> {
    let sign = 1 << (scalar.bits() - 1);
    let value = real(scalar, a);
    Some(match builtin {
        Builtin::Std(CLOp::fabs) => a & !sign,
        Builtin::Std(CLOp::copysign) => a & !sign | b? & sign,
        Builtin::Test(Op::IsNan) => value.is_nan().into(),
        Builtin::Test(Op::IsInf) => value.is_infinite().into(),
        Builtin::Test(Op::IsFinite) => value.is_finite().into(),
        Builtin::Test(Op::SignBitSet) => (a & sign != 0).into(),
        _ => return None,
    })
}

pub fn one(scalar: Scalar) -> u64 {
    convert(Scalar::Int, scalar, 1)
}
