//! Divides without the driver's division, which some devices lack for 64 bits, some get wrong and some do slowly.
//!
//! A constant divisor becomes a multiplication, by Granlund and Montgomery, "Division by Invariant Integers
//! using Multiplication" (1994), figures 4.1 and 5.1. Drivers do that well only for unsigned words. Any other 64-bit
//! division is long division whose digits floats estimate.

use crate::{Builder, Function, Inst, Op, Rewrite, Type, Value, Values, rewrite};
use smallvec::smallvec;

const LONG: Type = Type::I64;
const WORD: Type = Type::I32;
const FLOAT: Type = Type::F32;

/// What a reciprocal is multiplied by, so that no estimate is too large. Vulkan allows a division an error of
/// 2.5 ulps, and the seven other roundings one each: less than the 16 taken off here. So an estimate is at most
/// 26 ulps too small, and each leaves less than 2^-18 of the quotient, plus 1.
const MARGIN: f32 = 1.0 - 16.0 * f32::EPSILON;

/// The type that each estimate fits. They are below 2^64, 2^46, 2^28 and 2^10, and leave less than 2.
const ESTIMATES: [Type; 4] = [LONG, LONG, WORD, WORD];

/// What is left to the driver, in 64 bits.
#[derive(Clone, Copy, Default)]
pub struct Native {
    /// Division by a variable.
    pub division: bool,
    /// [`Op::UMulHi`].
    pub high_products: bool,
}

pub fn run(func: &mut Function, native: Native) {
    rewrite(func, |b, value| {
        let Inst {
            op, ty, ref args, ..
        } = b[value];
        let (Op::UDiv | Op::URem | Op::SDiv | Op::SRem, &[x, y]) = (op, &args[..]) else {
            return Rewrite::Keep;
        };
        let is_signed = matches!(op, Op::SDiv | Op::SRem);
        let quotient = match (b.as_const(y), ty) {
            (Some(divisor @ 1..), WORD | LONG) if is_signed => {
                signed_by_constant(b, x, ty.signed(divisor), native)
            }
            (Some(divisor @ 1..), LONG) => by_constant(b, x, divisor, native),
            (_, LONG) if !native.division && is_signed => {
                return Rewrite::Replace(signed(b, op, x, y));
            }
            (_, LONG) if !native.division => return Rewrite::Replace(unsigned(b, op, x, y)),
            _ => return Rewrite::Keep,
        };
        Rewrite::Replace(match op {
            Op::UDiv | Op::SDiv => quotient,
            _ => less_multiple(b, x, quotient, y),
        })
    });
}

fn signed(b: &mut Builder, op: Op, x: Value, y: Value) -> Value {
    let x_is_negative = b.binary_imm(Op::SLt, x, 0);
    let y_is_negative = b.binary_imm(Op::SLt, y, 0);
    let x = negate_if(b, x_is_negative, x);
    let y = negate_if(b, y_is_negative, y);
    if op == Op::SRem {
        let remainder = unsigned(b, Op::URem, x, y);
        return negate_if(b, x_is_negative, remainder);
    }
    let quotient = unsigned(b, Op::UDiv, x, y);
    let signs_differ = b.binary(Op::Xor, x_is_negative, y_is_negative);
    negate_if(b, signs_differ, quotient)
}

fn negate_if(b: &mut Builder, condition: Value, x: Value) -> Value {
    let zero = b.constant(LONG, 0);
    let negated = b.binary(Op::ISub, zero, x);
    b.select(condition, negated, x)
}

/// `op` is `UDiv` or `URem`.
fn unsigned(b: &mut Builder, op: Op, x: Value, y: Value) -> Value {
    // Sizes and indices mostly fit a word.
    let either = b.binary(Op::Or, x, y);
    let high = b.emit(Op::High, WORD, &[either]);
    let both_fit = b.binary_imm(Op::Eq, high, 0);
    let in_words = |b: &mut Builder| -> Values {
        let [x, y] = [x, y].map(|operand| b.emit(Op::Trunc, WORD, &[operand]));
        let result = b.binary(op, x, y);
        smallvec![b.emit(Op::ZExt, LONG, &[result])]
    };
    b.branch(both_fit, in_words, |b| smallvec![by_estimates(b, op, x, y)])[0]
}

/// `x - count * y`.
fn less_multiple(b: &mut Builder, x: Value, count: Value, y: Value) -> Value {
    let multiple = b.binary(Op::IMul, count, y);
    b.binary(Op::ISub, x, multiple)
}

/// The factor for `divisor`, which is no power of two: 2^bits times the power of two below it, over it, rounded up.
/// Also gives whether the high product with it is right for every unsigned dividend, not only up to 2^(bits - 1).
fn short_factor(divisor: u64, bits: u32) -> (u64, bool) {
    let scaled = 1u128 << (bits + divisor.ilog2());
    let factor = scaled / u128::from(divisor) + 1;
    let excess = factor * u128::from(divisor) - scaled;
    (factor as u64, excess <= 1 << divisor.ilog2())
}

fn signed_by_constant(b: &mut Builder, x: Value, divisor: i64, native: Native) -> Value {
    let ty = b[x].ty;
    let bits = u64::from(ty.bits());
    let magnitude = divisor.unsigned_abs();
    let shift = u64::from(magnitude.ilog2());
    let sign = b.binary_imm(Op::AShr, x, bits - 1);
    let quotient = if magnitude == 1 {
        x
    } else if magnitude.is_power_of_two() {
        // A negative dividend is raised, so that the shift rounds toward zero.
        let raise = b.binary_imm(Op::LShr, sign, bits - shift);
        let raised = b.binary(Op::IAdd, x, raise);
        b.binary_imm(Op::AShr, raised, shift)
    } else {
        let (factor, _) = short_factor(magnitude, ty.bits());
        let product = if ty == WORD {
            // This takes the factor for 2^32 less than it is.
            let product = b.binary_imm(Op::SMulHi, x, factor);
            b.binary(Op::IAdd, product, x)
        } else {
            // This takes a negative dividend for 2^64 more than it is.
            let product = high_product(b, x, factor, native);
            let excess = b.binary_imm(Op::And, sign, factor);
            b.binary(Op::ISub, product, excess)
        };
        let rounded_down = b.binary_imm(Op::AShr, product, shift);
        b.binary(Op::ISub, rounded_down, sign)
    };
    if divisor > 0 {
        return quotient;
    }
    let zero = b.constant(ty, 0);
    b.binary(Op::ISub, zero, quotient)
}

fn by_constant(b: &mut Builder, x: Value, divisor: u64, native: Native) -> Value {
    if divisor.is_power_of_two() {
        return b.binary_imm(Op::LShr, x, divisor.ilog2().into());
    }
    let shift = divisor.ilog2();
    let (factor, suits_all) = short_factor(divisor, LONG.bits());
    if suits_all || b[x].zeros & LONG.sign_bit() != 0 {
        let product = high_product(b, x, factor, native);
        return b.binary_imm(Op::LShr, product, shift.into());
    }
    let excess = (2u128 << shift) - u128::from(divisor);
    // The factor has 65 bits. Its top bit adds `x` itself, which is done by halves so that nothing overflows.
    let factor = ((excess << 64) / u128::from(divisor) + 1) as u64;
    let product = high_product(b, x, factor, native);
    let rest = b.binary(Op::ISub, x, product);
    let half = b.binary_imm(Op::LShr, rest, 1);
    let sum = b.binary(Op::IAdd, half, product);
    b.binary_imm(Op::LShr, sum, shift.into())
}

/// The upper 64 bits of `x * factor`, from four products of words. None of the sums overflows.
fn high_product(b: &mut Builder, x: Value, factor: u64, native: Native) -> Value {
    if native.high_products {
        return b.binary_imm(Op::UMulHi, x, factor);
    }
    let halves = |b: &mut Builder, x: Value| {
        [Op::Trunc, Op::High].map(|op| {
            let word = b.emit(op, WORD, &[x]);
            b.emit(Op::ZExt, LONG, &[word])
        })
    };
    let multiply_add = |b: &mut Builder, word: Value, by: u64, term: Value| {
        let product = b.binary_imm(Op::IMul, word, by);
        b.binary(Op::IAdd, product, term)
    };
    let [x_low, x_high] = halves(b, x);
    let [factor_low, factor_high] = [factor & WORD.mask(), factor >> 32];
    let lowest = b.binary_imm(Op::IMul, x_low, factor_low);
    let [_, carry] = halves(b, lowest);
    let first = multiply_add(b, x_high, factor_low, carry);
    let [first_low, first_high] = halves(b, first);
    let second = multiply_add(b, x_low, factor_high, first_low);
    let [_, second_high] = halves(b, second);
    let carries = b.binary(Op::IAdd, first_high, second_high);
    multiply_add(b, x_high, factor_high, carries)
}

fn float(b: &mut Builder, value: f32) -> Value {
    b.constant(FLOAT, value.to_bits().into())
}

/// To within two roundings.
fn to_float(b: &mut Builder, x: Value) -> Value {
    let [low, high] = [Op::Trunc, Op::High].map(|op| {
        let word = b.emit(op, WORD, &[x]);
        b.emit(Op::UToF, FLOAT, &[word])
    });
    let scale = float(b, 2f32.powi(32));
    b.emit(Op::Mad, FLOAT, &[high, scale, low])
}

fn by_estimates(b: &mut Builder, op: Op, x: Value, y: Value) -> Value {
    let margin = float(b, MARGIN);
    let divisor = to_float(b, y);
    let reciprocal = b.binary(Op::FDiv, margin, divisor);
    let mut quotient = b.constant(LONG, 0);
    let mut remainder = x;
    for ty in ESTIMATES {
        let rest = to_float(b, remainder);
        let estimate = b.binary(Op::FMul, rest, reciprocal);
        let digit = b.emit(Op::FToU, ty, &[estimate]);
        let digit = b.emit(Op::ZExt, LONG, &[digit]);
        quotient = b.binary(Op::IAdd, quotient, digit);
        remainder = less_multiple(b, remainder, digit, y);
    }
    let fits_again = b.binary(Op::ULe, y, remainder);
    if op == Op::URem {
        let reduced = b.binary(Op::ISub, remainder, y);
        return b.select(fits_again, reduced, remainder);
    }
    let last = b.emit(Op::ZExt, LONG, &[fits_again]);
    b.binary(Op::IAdd, quotient, last)
}
