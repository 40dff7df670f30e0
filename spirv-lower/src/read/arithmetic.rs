//! Arithmetic, logic and comparisons.

use super::reader::{FIRST, Outcome, Reader, one, several};
use crate::error::Result;
use crate::module::Instruction;
use spirv::{Decoration, Op as Spv};
use tuff_ir::{Builder, Inst, Op, Type, Value, Values};

impl Reader<'_, '_> {
    pub(super) fn arithmetic(&mut self, inst: Instruction) -> Outcome {
        if let Some(op) = direct(inst.op) {
            return self.binary(inst, op);
        }
        if let Some(comparison) = Comparison::of(inst.op) {
            return self.map(inst, FIRST, |b, [x, y]| comparison.emit(b, x, y));
        }
        match inst.op {
            Spv::SNegate => self.map(inst, FIRST, |b, [x]| {
                let zero = b.func.constant(b.func[x].ty, 0);
                b.binary(Op::ISub, zero, x)
            }),
            Spv::FNegate => self.map(inst, FIRST, |b, [x]| b.emit(Op::FNeg, b[x].ty, &[x])),
            Spv::Not | Spv::LogicalNot => self.map(inst, FIRST, |b, [x]| b.not(x)),
            Spv::Select => self.map(inst, FIRST, |b, [condition, yes, no]| {
                b.select(condition, yes, no)
            }),
            Spv::FDiv if self.in_library() => {
                self.map(inst, FIRST, |b, [x, y]| b.binary(Op::FDiv, x, y))
            }
            Spv::FDiv => self.library_lanes("fdiv", inst, FIRST).map(Some),
            Spv::FRem => self.library_lanes("fmod", inst, FIRST).map(Some),
            Spv::FMod | Spv::SMod => self.modulo(inst),
            Spv::Dot => self.library_vectors("dot", inst, FIRST).map(Some),
            Spv::BitCount => {
                let counts = self.library_lanes("popcount", inst, FIRST)?;
                let ty = self.result_element(inst)?;
                several(
                    counts
                        .iter()
                        .map(|&count| self.b.resize(Op::ZExt, ty, count)),
                )
            }
            Spv::Any => one(self.join_lanes(inst, Op::Or)?),
            Spv::All => one(self.join_lanes(inst, Op::And)?),
            _ => self.classification(inst),
        }
    }

    fn binary(&mut self, inst: Instruction, op: Op) -> Outcome {
        let options = self.setting.options;
        let relaxed = match op {
            Op::FAdd | Op::FSub | Op::FMul => {
                !self.in_library() && (options.mad || options.unsafe_math)
            }
            _ => self
                .module
                .is_decorated(inst.result_id()?, Decoration::NoSignedWrap),
        };
        self.map(inst, FIRST, |b, [x, mut y]| {
            let ty = b[x].ty;
            // SPIR-V lets a shift's count have any width.
            if let Op::Shl | Op::LShr | Op::AShr = op {
                y = b.resize(Op::ZExt, ty, y);
            }
            b.emit_inst(Inst {
                relaxed,
                ..Inst::new(op, ty, &[x, y])
            })
        })
    }

    fn join_lanes(&mut self, inst: Instruction, op: Op) -> Result<Value> {
        let lanes = self.parts(inst, FIRST)?;
        let mut joined = lanes[0];
        for &lane in &lanes[1..] {
            joined = self.b.binary(op, joined, lane);
        }
        if self.b[joined].ty == Type::Bool {
            return Ok(joined);
        }
        // clang 22 passes OpenCL C's integer vector as it is, in which the top bits count.
        Ok(self.b.binary_imm(Op::SLt, joined, 0))
    }

    fn classification(&mut self, inst: Instruction) -> Outcome {
        match inst.op {
            Spv::IsNan => self.map(inst, FIRST, |b, [x]| is_nan(b, x)),
            Spv::IsInf => self.map(inst, FIRST, |b, [x]| compare_with_infinity(b, Op::FEq, x)),
            Spv::IsFinite => self.map(inst, FIRST, |b, [x]| compare_with_infinity(b, Op::FLt, x)),
            Spv::IsNormal => self.map(inst, FIRST, |b, [x]| {
                let ty = b[x].ty;
                let is_finite = compare_with_infinity(b, Op::FLt, x);
                let magnitude = b.emit(Op::FAbs, ty, &[x]);
                let least = b.constant(ty, least_normal(ty));
                let is_large_enough = b.binary(Op::FLe, least, magnitude);
                b.binary(Op::And, is_finite, is_large_enough)
            }),
            Spv::SignBitSet => self.map(inst, FIRST, |b, [x]| is_negative(b, x)),
            Spv::Unordered => self.map(inst, FIRST, |b, [x, y]| either_is_nan(b, x, y)),
            Spv::Ordered => self.map(inst, FIRST, |b, [x, y]| {
                let unordered = either_is_nan(b, x, y);
                b.not(unordered)
            }),
            Spv::FOrdNotEqual | Spv::LessOrGreater => {
                self.map(inst, FIRST, |b, [x, y]| less_or_greater(b, x, y))
            }
            Spv::FUnordEqual => self.map(inst, FIRST, |b, [x, y]| {
                let differ = less_or_greater(b, x, y);
                b.not(differ)
            }),
            _ => Ok(None),
        }
    }

    /// The remainder that has the divisor's sign, from the one that has the dividend's.
    fn modulo(&mut self, inst: Instruction) -> Outcome {
        let (op, add, differs) = match inst.op {
            Spv::FMod => (Spv::FRem, Op::FAdd, Op::FNe),
            _ => (Spv::SRem, Op::IAdd, Op::Ne),
        };
        let remainders = self.evaluate(Instruction { op, ..inst })?;
        let divisors = self.parts(inst, 3)?;
        let b = &mut self.b;
        let mut results = Values::new();
        for (remainder, divisor) in remainders.into_iter().zip(divisors) {
            let remainder_sign = is_negative(b, remainder);
            let divisor_sign = is_negative(b, divisor);
            let opposed = b.binary(Op::Xor, remainder_sign, divisor_sign);
            let nonzero = b.binary_imm(differs, remainder, 0);
            let has_wrong_sign = b.binary(Op::And, opposed, nonzero);
            let moved = b.binary(add, remainder, divisor);
            results.push(b.select(has_wrong_sign, moved, remainder));
        }
        Ok(Some(results))
    }
}

/// Whether the top bit is set.
pub(super) fn is_negative(b: &mut Builder, value: Value) -> Value {
    let bits = b.bitcast(b[value].ty.as_int(), value);
    b.binary_imm(Op::SLt, bits, 0)
}

fn is_nan(b: &mut Builder, x: Value) -> Value {
    b.binary(Op::FNe, x, x)
}

fn either_is_nan(b: &mut Builder, x: Value, y: Value) -> Value {
    let [x, y] = [x, y].map(|value| is_nan(b, value));
    b.binary(Op::Or, x, y)
}

fn less_or_greater(b: &mut Builder, x: Value, y: Value) -> Value {
    let less = b.binary(Op::FLt, x, y);
    let greater = b.binary(Op::FLt, y, x);
    b.binary(Op::Or, less, greater)
}

/// Compares the magnitude of `x`.
fn compare_with_infinity(b: &mut Builder, op: Op, x: Value) -> Value {
    let ty = b[x].ty;
    // Every bit of the exponent is set, and no other.
    let infinity = ty.sign_bit() - least_normal(ty);
    let magnitude = b.emit(Op::FAbs, ty, &[x]);
    b.binary_imm(op, magnitude, infinity)
}

/// Its bits: the lowest of the exponent alone.
fn least_normal(ty: Type) -> u64 {
    let fraction_bits = match ty {
        Type::F16 => 10,
        Type::F32 => 23,
        _ => 52,
    };
    1 << fraction_bits
}

fn direct(op: Spv) -> Option<Op> {
    Some(match op {
        Spv::IAdd => Op::IAdd,
        Spv::ISub => Op::ISub,
        Spv::IMul => Op::IMul,
        Spv::UDiv => Op::UDiv,
        Spv::SDiv => Op::SDiv,
        Spv::UMod => Op::URem,
        Spv::SRem => Op::SRem,
        Spv::FAdd => Op::FAdd,
        Spv::FSub => Op::FSub,
        Spv::FMul | Spv::VectorTimesScalar => Op::FMul,
        Spv::ShiftLeftLogical => Op::Shl,
        Spv::ShiftRightLogical => Op::LShr,
        Spv::ShiftRightArithmetic => Op::AShr,
        Spv::BitwiseAnd | Spv::LogicalAnd => Op::And,
        Spv::BitwiseOr | Spv::LogicalOr => Op::Or,
        Spv::BitwiseXor => Op::Xor,
        _ => return None,
    })
}

/// A comparison in terms of the few that the IR has.
#[derive(Clone, Copy)]
struct Comparison {
    op: Op,
    swaps_operands: bool,
    negates: bool,
}

impl Comparison {
    fn of(op: Spv) -> Option<Self> {
        let plain = |op| Self {
            op,
            swaps_operands: false,
            negates: false,
        };
        let swapped = |op| Self {
            swaps_operands: true,
            ..plain(op)
        };
        let not = |other| Self {
            negates: true,
            ..other
        };
        Some(match op {
            Spv::IEqual | Spv::LogicalEqual | Spv::PtrEqual => plain(Op::Eq),
            Spv::INotEqual | Spv::LogicalNotEqual | Spv::PtrNotEqual => plain(Op::Ne),
            Spv::ULessThan => plain(Op::ULt),
            Spv::UGreaterThan => swapped(Op::ULt),
            Spv::ULessThanEqual => plain(Op::ULe),
            Spv::UGreaterThanEqual => swapped(Op::ULe),
            Spv::SLessThan => plain(Op::SLt),
            Spv::SGreaterThan => swapped(Op::SLt),
            Spv::SLessThanEqual => plain(Op::SLe),
            Spv::SGreaterThanEqual => swapped(Op::SLe),
            Spv::FOrdEqual => plain(Op::FEq),
            Spv::FUnordNotEqual => plain(Op::FNe),
            Spv::FOrdLessThan => plain(Op::FLt),
            Spv::FOrdGreaterThan => swapped(Op::FLt),
            Spv::FOrdLessThanEqual => plain(Op::FLe),
            Spv::FOrdGreaterThanEqual => swapped(Op::FLe),
            Spv::FUnordLessThan => not(swapped(Op::FLe)),
            Spv::FUnordGreaterThan => not(plain(Op::FLe)),
            Spv::FUnordLessThanEqual => not(swapped(Op::FLt)),
            Spv::FUnordGreaterThanEqual => not(plain(Op::FLt)),
            _ => return None,
        })
    }

    fn emit(self, b: &mut Builder, x: Value, y: Value) -> Value {
        let result = if self.swaps_operands {
            b.binary(self.op, y, x)
        } else {
            b.binary(self.op, x, y)
        };
        if self.negates { b.not(result) } else { result }
    }
}

/// `x * y + z`, rounded twice.
pub(super) fn unfused_mad(b: &mut Builder, [x, y, z]: [Value; 3]) -> Value {
    let product = b.binary(Op::FMul, x, y);
    b.binary(Op::FAdd, product, z)
}
