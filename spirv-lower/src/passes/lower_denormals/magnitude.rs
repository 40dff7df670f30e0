//! How near to zero a double can be without being zero, and so whether flushing can spoil an operation.
//!
//! Every bound is an exponent of two, and holds for finite values. Zero, infinities and NaNs meet any
//! bound. Rounding keeps a bound, since a power of two and its multiples round to themselves or to
//! coarser multiples.

use rustc_hash::FxHashMap;
use tuff_ir::{Function, Op, Type, Value};

const PRECISION: i32 = f64::MANTISSA_DIGITS as i32;
/// The exponent of the least normal number.
pub const LEAST_NORMAL: i32 = f64::MIN_EXP - 1;
const LEAST_DENORMAL: i32 = LEAST_NORMAL - (PRECISION - 1);
/// Every float and half is a multiple of two to this power.
const LEAST_FLOAT: i32 = f32::MIN_EXP - f32::MANTISSA_DIGITS as i32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Magnitude {
    /// Unless the value is zero, it is at least `2^least` from zero.
    pub least: i32,
    /// The value is a multiple of `2^grain`.
    grain: i32,
    never_zero: bool,
}

impl Magnitude {
    const UNKNOWN: Self = Self {
        least: LEAST_DENORMAL,
        grain: LEAST_DENORMAL,
        never_zero: false,
    };

    /// Each bound implies one on the other, as a double has only so many digits.
    fn new(least: i32, grain: i32) -> Self {
        let least = least.max(grain).clamp(LEAST_DENORMAL, f64::MAX_EXP);
        Self {
            least,
            grain: grain.clamp((least - (PRECISION - 1)).max(LEAST_DENORMAL), least),
            never_zero: false,
        }
    }

    fn multiple_of(grain: i32) -> Self {
        Self::new(grain, grain)
    }

    fn of_constant(bits: u64) -> Self {
        let number = f64::from_bits(bits);
        if number == 0.0 || !number.is_finite() {
            return Self::multiple_of(f64::MAX_EXP);
        }
        if number.is_subnormal() {
            return Self::UNKNOWN;
        }
        let least = (number.abs().to_bits() >> (PRECISION - 1)) as i32 - 1 + LEAST_NORMAL;
        let digits = PRECISION - (bits.trailing_zeros() as i32).min(PRECISION - 1);
        Self {
            least,
            grain: least - (digits - 1),
            never_zero: true,
        }
    }

    /// The same, once a check has shown that the value is zero or at least `2^least`.
    pub fn at_least(self, least: i32) -> Self {
        Self {
            never_zero: self.never_zero,
            ..Self::new(self.least.max(least), self.grain)
        }
    }

    pub fn may_be_denormal(self) -> bool {
        self.least < LEAST_NORMAL
    }

    /// Whether adding a denormal to it changes nothing, once rounded.
    fn absorbs_denormals(self) -> bool {
        self.never_zero && self.least > LEAST_NORMAL + PRECISION
    }

    /// Of a value that is one of the two.
    fn either(self, other: Self) -> Self {
        Self {
            least: self.least.min(other.least),
            grain: self.grain.min(other.grain),
            never_zero: self.never_zero && other.never_zero,
        }
    }

    fn product(self, other: Self) -> Self {
        let product = Self::new(self.least + other.least, self.grain + other.grain);
        Self {
            never_zero: self.never_zero && other.never_zero && !product.may_be_denormal(),
            ..product
        }
    }

    /// A bound on the grain of a sum of this and any number of `digits` digits. The other is either
    /// below half of this one, and cancels little, or has its digits near this one's.
    fn grain_of_any_sum(self, digits: i32) -> i32 {
        if self.never_zero {
            self.least - digits
        } else {
            LEAST_DENORMAL
        }
    }
}

/// Whether the operation makes a new number, which may be tiny though no operand is.
pub fn rounds(op: Op) -> bool {
    matches!(
        op,
        Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Fma | Op::Mad | Op::Sqrt
    )
}

/// What is known of a function's doubles. Instructions are inferred after their operands.
#[derive(Default)]
pub struct Magnitudes<'a> {
    known: FxHashMap<Value, Magnitude>,
    /// What holds for the values that `known` lacks.
    outer: Option<&'a Magnitudes<'a>>,
}

impl<'a> Magnitudes<'a> {
    /// A scope in which more can be assumed than `outer` knows.
    pub fn within(outer: &'a Self) -> Self {
        Self {
            known: FxHashMap::default(),
            outer: Some(outer),
        }
    }

    pub fn of(&self, func: &Function, value: Value) -> Magnitude {
        let value = unsigned(func, value);
        match (func.as_const(value), self.known.get(&value), self.outer) {
            (Some(bits), _, _) => Magnitude::of_constant(bits),
            (None, Some(&magnitude), _) => magnitude,
            (None, None, Some(outer)) => outer.of(func, value),
            (None, None, None) => Magnitude::UNKNOWN,
        }
    }

    pub fn assume_at_least(&mut self, func: &Function, value: Value, least: i32) {
        let magnitude = self.of(func, value).at_least(least);
        self.known.insert(unsigned(func, value), magnitude);
    }

    pub fn copy(&mut self, from: Value, to: Value) {
        if let Some(&magnitude) = self.known.get(&from) {
            self.known.insert(to, magnitude);
        }
    }

    pub fn infer(&mut self, func: &Function, value: Value) {
        if func[value].ty == Type::F64 {
            self.known.insert(value, self.of_result(func, value));
        }
    }

    /// Of the result that IEEE 754 asks for.
    fn of_result(&self, func: &Function, value: Value) -> Magnitude {
        let inst = &func[value];
        let arg = |index: usize| self.of(func, inst.args[index]);
        match inst.op {
            Op::SToF | Op::UToF | Op::Floor | Op::Ceil | Op::FTrunc | Op::Rint => {
                Magnitude::multiple_of(0)
            }
            Op::FConvert => Magnitude::multiple_of(LEAST_FLOAT),
            Op::FNeg | Op::FAbs => arg(0),
            Op::Select => arg(1).either(arg(2)),
            Op::FMin | Op::FMax => arg(0).either(arg(1)),
            Op::FAdd | Op::FSub => {
                let [a, b] = [0, 1].map(arg);
                let grain = a.grain.min(b.grain);
                let grain = grain.max(a.grain_of_any_sum(PRECISION));
                Magnitude::multiple_of(grain.max(b.grain_of_any_sum(PRECISION)))
            }
            Op::FMul => arg(0).product(arg(1)),
            Op::Fma | Op::Mad => {
                let addend = arg(2);
                let grain = addend.grain.min(arg(0).grain + arg(1).grain);
                Magnitude::multiple_of(grain.max(addend.grain_of_any_sum(2 * PRECISION)))
            }
            Op::FDiv => match func.as_const(inst.args[1]) {
                // A normal constant is below twice its lower bound.
                Some(bits) if f64::from_bits(bits).is_normal() => {
                    Magnitude::new(arg(0).least - arg(1).least - 1, LEAST_DENORMAL)
                }
                _ => Magnitude::UNKNOWN,
            },
            Op::Sqrt => Magnitude::new(arg(0).least.div_euclid(2), LEAST_DENORMAL),
            _ => Magnitude::UNKNOWN,
        }
    }

    /// The operands that may be denormal, where reading them as zero may change the result.
    ///
    /// Conversions have none, since they take a denormal double to zero anyway and denormal floats may
    /// be flushed. Nor have the operations that round it to zero, or that only move its bits.
    pub fn fragile_operands(&self, func: &Function, value: Value) -> Vec<Value> {
        let inst = &func[value];
        let args = &inst.args[..];
        if args.first().is_none_or(|&arg| func[arg].ty != Type::F64) {
            return Vec::new();
        }
        let any = |test: fn(Magnitude) -> bool| args.iter().any(|&arg| test(self.of(func, arg)));
        let is_harmless = match inst.op {
            Op::FAdd | Op::FSub => any(Magnitude::absorbs_denormals),
            // A number is compared with itself to find NaN. Denormals and zero are on the same side
            // of any normal number.
            Op::FEq | Op::FNe | Op::FLt | Op::FLe => {
                let is_infinite = |&arg: &Value| {
                    func.as_const(arg)
                        .is_some_and(|bits| f64::from_bits(bits).is_infinite())
                };
                args[0] == args[1]
                    || args.iter().any(is_infinite)
                    || any(|arg| arg.never_zero && !arg.may_be_denormal())
            }
            Op::FMin | Op::FMax | Op::Floor | Op::Ceil => false,
            op => !rounds(op),
        };
        if is_harmless {
            return Vec::new();
        }
        let operands = args.iter().copied();
        operands
            .filter(|&arg| self.of(func, arg).may_be_denormal())
            .collect()
    }

    pub fn may_underflow(&self, func: &Function, value: Value) -> bool {
        let inst = &func[value];
        inst.ty == Type::F64 && rounds(inst.op) && self.of_result(func, value).may_be_denormal()
    }

    /// Whether hardware that flushes may get the instruction wrong.
    pub fn is_fragile(&self, func: &Function, value: Value) -> bool {
        self.may_underflow(func, value) || !self.fragile_operands(func, value).is_empty()
    }
}

/// The value that this one differs from only in its sign.
pub fn unsigned(func: &Function, mut value: Value) -> Value {
    while let Op::FNeg | Op::FAbs = func[value].op {
        value = func.resolve(func[value].args[0]);
    }
    value
}
