//! The tests which show that the hardware got a region right.

use super::magnitude::{LEAST_NORMAL, Magnitudes, unsigned};
use super::region::Copies;
use tuff_ir::{Builder, Function, Op, Type, Value};

/// The exponents below which a region's values may count as tiny, lowest first. A lower one sends fewer
/// numbers to the replay, and a higher one lets a check vouch for more operations: these allow sums,
/// then products of two, three and four factors.
const THRESHOLDS: [i32; 4] = [-960, -450, -280, -190];

/// What makes a check fail.
pub enum Check {
    /// The value is not zero, and is below `2^threshold` in magnitude.
    Tiny { value: Value, threshold: i32 },
    /// The value is zero, and none of its factors is. A sum has no factors.
    Zero { value: Value, factors: Vec<Value> },
}

/// An `i64` that is negative if some check has failed.
pub type Flags = Value;

impl Check {
    pub fn value(&self) -> Value {
        match *self {
            Self::Tiny { value, .. } | Self::Zero { value, .. } => value,
        }
    }

    /// In units of about one operation on doubles.
    fn cost(&self) -> usize {
        match self {
            Self::Tiny { .. } => 4,
            // Ordinary numbers cancel too, so this would often lead to a replay.
            Self::Zero { factors, .. } if factors.is_empty() => 1000,
            Self::Zero { factors, .. } => 2 + 2 * factors.len(),
        }
    }
}

/// The checks for the lowest threshold that costs little more than any other.
pub fn plan(func: &Function, insts: &[Value], known: &Magnitudes) -> Vec<Check> {
    let plans = THRESHOLDS.map(|threshold| plan_for(func, insts, known, threshold));
    let cost = |checks: &[Check]| checks.iter().map(Check::cost).sum::<usize>();
    let least_cost = plans.iter().map(|plan| cost(plan)).min().unwrap_or(0);
    let affordable = least_cost + least_cost / 4;
    let chosen = plans.into_iter().find(|plan| cost(plan) <= affordable);
    chosen.expect("the cheapest plan is affordable")
}

/// Goes through the region assuming that every check so far has passed, so that every value so far is right.
fn plan_for(func: &Function, insts: &[Value], known: &Magnitudes, threshold: i32) -> Vec<Check> {
    let mut assumed = Magnitudes::within(known);
    let mut checks = Vec::new();
    for &value in insts {
        // Checking the smallest operand may be enough, so they are checked one at a time.
        while let Some(operand) = next_to_check(func, &assumed, value, threshold) {
            checks.push(Check::Tiny {
                value: operand,
                threshold,
            });
            if func.as_const(operand).is_some() {
                // The constant is denormal, so the check always leads to the replay.
                return checks;
            }
            assumed.assume_at_least(func, operand, threshold);
        }
        let may_underflow = assumed.may_underflow(func, value);
        assumed.infer(func, value);
        if may_underflow {
            checks.push(result_check(func, value));
            assumed.assume_at_least(func, value, LEAST_NORMAL);
        }
    }
    checks
}

fn next_to_check(
    func: &Function,
    assumed: &Magnitudes,
    value: Value,
    threshold: i32,
) -> Option<Value> {
    if let Some(&operand) = assumed.fragile_operands(func, value).first() {
        return Some(unsigned(func, operand));
    }
    let inst = &func[value];
    // No lower bound on a divisor keeps the quotient large.
    let divides_by_variable = inst.op == Op::FDiv && func.as_const(inst.args[1]).is_none();
    if divides_by_variable || !assumed.may_underflow(func, value) {
        return None;
    }
    let least = |&operand: &Value| assumed.of(func, operand).least;
    let operands = inst.args.iter().map(|&arg| unsigned(func, arg));
    operands
        .filter(|operand| func.as_const(*operand).is_none() && least(operand) < threshold)
        .min_by_key(least)
}

/// With no denormal operand, the hardware's result is right unless it is zero.
fn result_check(func: &Function, value: Value) -> Check {
    let args = &func[value].args;
    let factors = match func[value].op {
        Op::FMul => args.to_vec(),
        Op::FDiv => vec![args[0]],
        _ => Vec::new(),
    };
    Check::Zero { value, factors }
}

pub fn no_flags(b: &mut Builder) -> Flags {
    b.constant(Type::I64, 0)
}

pub fn any_failed(b: &mut Builder, flags: Flags) -> Value {
    b.binary_imm(Op::SLt, flags, 0)
}

/// Makes the checks on the hardware's values, and adds their outcomes to `flags`.
pub fn emit(b: &mut Builder, checks: &[Check], copies: &Copies, mut flags: Flags) -> Flags {
    for check in checks {
        let value = copies.get(check.value());
        flags = match check {
            Check::Tiny { threshold, .. } => {
                let sign = negative_if_tiny(b, value, *threshold);
                b.binary(Op::Or, flags, sign)
            }
            Check::Zero { factors, .. } => {
                let mut underflowed = b.binary_imm(Op::FEq, value, 0);
                for &factor in factors {
                    let nonzero = b.binary_imm(Op::FNe, copies.get(factor), 0);
                    underflowed = b.binary(Op::And, underflowed, nonzero);
                }
                let failed = b.constant(Type::I64, u64::MAX);
                b.select(underflowed, failed, flags)
            }
        };
    }
    flags
}

/// Subtracting from a double's bits flips its sign exactly when the magnitude is less than what is
/// subtracted. So for a tiny number, and no other, the limit flips it and one does not.
fn negative_if_tiny(b: &mut Builder, value: Value, threshold: i32) -> Value {
    let bits = b.bitcast(Type::I64, value);
    let less_one = b.binary_imm(Op::ISub, bits, 1);
    let less_limit = b.binary_imm(Op::ISub, bits, 2f64.powi(threshold).to_bits());
    b.binary(Op::Xor, less_one, less_limit)
}
