//! Arithmetic, logic and comparisons.

use super::{Outcome, Reader, one};
use crate::module::Instruction;
use spirv::{Decoration, Op as Spv};
use tuff_ir::{Builder, Inst, Op, Type, Value};

impl Reader<'_, '_> {
    pub(super) fn arithmetic(&mut self, inst: Instruction) -> Outcome {
        if let Some(op) = direct(inst.op) {
            let relaxed = match op {
                Op::FAdd | Op::FSub | Op::FMul => self.may_contract(),
                _ => self
                    .module
                    .decoration(inst.word(1)?, Decoration::NoSignedWrap)
                    .is_some(),
            };
            return self.map(inst, 2, |b, [x, mut y]| {
                let ty = b[x].ty;
                if let Op::Shl | Op::LShr | Op::AShr = op {
                    y = b.resize(Op::ZExt, ty, y);
                }
                b.emit_inst(Inst {
                    relaxed,
                    ..Inst::new(op, ty, &[x, y])
                })
            });
        }
        if let Some((op, swap, negate)) = comparison(inst.op) {
            return self.map(inst, 2, |b, [x, y]| {
                let result = if swap {
                    b.binary(op, y, x)
                } else {
                    b.binary(op, x, y)
                };
                if negate { b.not(result) } else { result }
            });
        }
        match inst.op {
            Spv::SNegate => self.map(inst, 2, |b, [x]| {
                let zero = b.func.constant(b.func[x].ty, 0);
                b.binary(Op::ISub, zero, x)
            }),
            Spv::FNegate => self.map(inst, 2, |b, [x]| b.emit(Op::FNeg, b[x].ty, &[x])),
            Spv::Not | Spv::LogicalNot => self.map(inst, 2, |b, [x]| b.not(x)),
            Spv::Select => self.map(inst, 2, |b, [condition, yes, no]| {
                b.select(condition, yes, no)
            }),
            Spv::FDiv if self.in_library() => {
                self.map(inst, 2, |b, [x, y]| b.binary(Op::FDiv, x, y))
            }
            Spv::FDiv => self.library_lanes("fdiv", inst, 2),
            Spv::FRem => self.library_lanes("fmod", inst, 2),
            Spv::FMod | Spv::SMod => self.modulo(inst),
            Spv::Dot => self.library_vectors("dot", inst, 2),
            Spv::BitCount => {
                let (counts, ty) = (
                    self.library_lanes("popcount", inst, 2)?,
                    self.result_element(inst)?,
                );
                Ok(counts.map(|counts| {
                    counts
                        .iter()
                        .map(|&count| self.b.resize(Op::ZExt, ty, count))
                        .collect()
                }))
            }
            Spv::Any | Spv::All => {
                let op = if inst.op == Spv::Any { Op::Or } else { Op::And };
                let joined = self
                    .parts(inst, 2)?
                    .into_iter()
                    .reduce(|x, y| self.b.binary(op, x, y));
                // clang 22 passes OpenCL C's integer vector as it is, in which the top bits count.
                joined.map_or(Ok(None), |x| {
                    one(if self.b[x].ty != Type::Bool {
                        self.b.binary_imm(Op::SLt, x, 0)
                    } else {
                        x
                    })
                })
            }
            _ => self.classification(inst),
        }
    }

    fn may_contract(&self) -> bool {
        !self.in_library() && (self.setting.options.mad || self.setting.options.unsafe_math)
    }

    fn classification(&mut self, inst: Instruction) -> Outcome {
        match inst.op {
            Spv::IsNan => self.map(inst, 2, |b, [x]| b.binary(Op::FNe, x, x)),
            Spv::IsInf | Spv::IsFinite | Spv::IsNormal => self.map(inst, 2, |b, [x]| {
                let ty = b[x].ty;
                let (magnitude, least) = (b.emit(Op::FAbs, ty, &[x]), least_normal(ty));
                let op = if inst.op == Spv::IsInf {
                    Op::FEq
                } else {
                    Op::FLt
                };
                let result = b.binary_imm(op, magnitude, ty.sign_bit() - least);
                if inst.op != Spv::IsNormal {
                    return result;
                }
                let least = b.constant(ty, least);
                let large_enough = b.binary(Op::FLe, least, magnitude);
                b.binary(Op::And, result, large_enough)
            }),
            Spv::SignBitSet => self.map(inst, 2, |b, [x]| is_negative(b, x)),
            Spv::Ordered | Spv::Unordered => self.map(inst, 2, |b, [x, y]| {
                let [x, y] = [x, y].map(|value| b.binary(Op::FNe, value, value));
                let unordered = b.binary(Op::Or, x, y);
                if inst.op == Spv::Ordered {
                    b.not(unordered)
                } else {
                    unordered
                }
            }),
            Spv::FOrdNotEqual | Spv::LessOrGreater | Spv::FUnordEqual => {
                self.map(inst, 2, |b, [x, y]| {
                    let (less, greater) = (b.binary(Op::FLt, x, y), b.binary(Op::FLt, y, x));
                    let differ = b.binary(Op::Or, less, greater);
                    if inst.op == Spv::FUnordEqual {
                        b.not(differ)
                    } else {
                        differ
                    }
                })
            }
            _ => Ok(None),
        }
    }

    /// The remainder that has the divisor's sign.
    fn modulo(&mut self, inst: Instruction) -> Outcome {
        let (op, add, differs) = match inst.op {
            Spv::FMod => (Spv::FRem, Op::FAdd, Op::FNe),
            _ => (Spv::SRem, Op::IAdd, Op::Ne),
        };
        let (remainders, divisors) = (
            self.evaluate(Instruction { op, ..inst })?,
            self.parts(inst, 3)?,
        );
        let b = &mut self.b;
        let adjust = |(remainder, divisor): (Value, Value)| {
            let signs = [remainder, divisor].map(|value| is_negative(b, value));
            let (opposed, nonzero) = (
                b.binary(Op::Xor, signs[0], signs[1]),
                b.binary_imm(differs, remainder, 0),
            );
            let (wrong, moved) = (
                b.binary(Op::And, opposed, nonzero),
                b.binary(add, remainder, divisor),
            );
            b.select(wrong, moved, remainder)
        };
        Ok(Some(
            remainders.into_iter().zip(divisors).map(adjust).collect(),
        ))
    }
}

/// Whether the top bit is set.
pub(super) fn is_negative(b: &mut Builder, value: Value) -> Value {
    let bits = b.bitcast(b[value].ty.as_int(), value);
    b.binary_imm(Op::SLt, bits, 0)
}

fn least_normal(ty: Type) -> u64 {
    match ty {
        Type::F16 => 1 << 10,
        Type::F32 => 1 << 23,
        _ => 1 << 52,
    }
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

/// The comparison, whether to swap its operands, and whether to negate it.
fn comparison(op: Spv) -> Option<(Op, bool, bool)> {
    Some(match op {
        Spv::IEqual | Spv::LogicalEqual | Spv::PtrEqual => (Op::Eq, false, false),
        Spv::INotEqual | Spv::LogicalNotEqual | Spv::PtrNotEqual => (Op::Ne, false, false),
        Spv::ULessThan => (Op::ULt, false, false),
        Spv::UGreaterThan => (Op::ULt, true, false),
        Spv::ULessThanEqual => (Op::ULe, false, false),
        Spv::UGreaterThanEqual => (Op::ULe, true, false),
        Spv::SLessThan => (Op::SLt, false, false),
        Spv::SGreaterThan => (Op::SLt, true, false),
        Spv::SLessThanEqual => (Op::SLe, false, false),
        Spv::SGreaterThanEqual => (Op::SLe, true, false),
        Spv::FOrdEqual => (Op::FEq, false, false),
        Spv::FUnordNotEqual => (Op::FNe, false, false),
        Spv::FOrdLessThan => (Op::FLt, false, false),
        Spv::FOrdGreaterThan => (Op::FLt, true, false),
        Spv::FOrdLessThanEqual => (Op::FLe, false, false),
        Spv::FOrdGreaterThanEqual => (Op::FLe, true, false),
        Spv::FUnordLessThan => (Op::FLe, true, true),
        Spv::FUnordGreaterThan => (Op::FLe, false, true),
        Spv::FUnordLessThanEqual => (Op::FLt, true, true),
        Spv::FUnordGreaterThanEqual => (Op::FLt, false, true),
        _ => return None,
    })
}
