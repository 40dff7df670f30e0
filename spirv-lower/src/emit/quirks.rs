//! Other spellings of the operations that some driver compiles wrongly. [`tuff_abi::Quirks`] has each symptom.

use super::function::Emitter;
use super::writer::Id;
use spirv::{GlslStd450Op as GLOp, Op as Spv};
use tuff_ir::{Function, Inst, Op, Type, Value};

impl Emitter<'_, '_> {
    /// Emits `value`, if it needs another spelling on this driver.
    pub fn avoid_quirk(&mut self, value: Value, args: &[Id]) -> Option<Id> {
        let (func, quirks, ty) = (
            self.func,
            self.shader.setting.target.quirks,
            self.type_of(value),
        );
        let (inst, w) = (&func[value], &mut self.shader.w);
        let operand = &func[inst.args[0]];
        Some(match inst.op {
            Op::Or if quirks.broken_swap16 && swaps_bytes(func, inst) => {
                self.define(value, Spv::IAdd, args)
            }
            Op::PopCount
                if quirks.broken_narrow_bit_count && operand.zeros as u32 >> 16 == 0xffff =>
            {
                let (top, one) = (w.int(1 << 31), w.int(1));
                let marked = self.step(Spv::BitwiseOr, ty, &[args[0], top]);
                let count = self.step(Spv::BitCount, ty, &[marked]);
                self.define(value, Spv::ISub, &[count, one])
            }
            Op::Trunc
                if quirks.saturating_truncation
                    && operand.ty == Type::I64
                    && self.shader.converts_to_ulong =>
            {
                let pair = w.vector(Type::I32, 2);
                let halves = self.step(Spv::Bitcast, pair, args);
                self.define(value, Spv::CompositeExtract, &[halves, 0])
            }
            Op::FAdd | Op::FSub | Op::FMul if quirks.folded_zeros && !inst.relaxed => {
                // `x - 0` is `x` indeed.
                let operands = if inst.op == Op::FSub {
                    &inst.args[..1]
                } else {
                    &inst.args[..]
                };
                let at = operands
                    .iter()
                    .position(|&arg| func.as_const(arg) == Some(0))?;
                let (zero, x) = (args[at], args[1 - at]);
                let (truth, minus_zero) = (
                    w.scalar(Type::Bool),
                    w.constant(inst.ty, 1 << (inst.ty.bits() - 1)),
                );
                if inst.op == Op::FMul {
                    let product = self.step(Spv::FMul, ty, &[x, minus_zero]);
                    self.keep_exact(product);
                    return Some(self.define(value, Spv::FNegate, &[product]));
                }
                let term = if inst.op == Op::FSub {
                    self.step(Spv::FNegate, ty, &[x])
                } else {
                    x
                };
                let is_zero = self.step(Spv::FOrdEqual, truth, &[x, zero]);
                self.define(value, Spv::Select, &[is_zero, zero, term])
            }
            Op::UToF
                if quirks.loose_uint_to_float
                    && (operand.ty, inst.ty) == (Type::I32, Type::F32) =>
            {
                // Each half converts exactly, so only the sum rounds.
                let (word, masks) = (
                    w.scalar(Type::I32),
                    [0xffff_0000, 0xffff].map(|mask| w.int(mask)),
                );
                let halves = masks.map(|mask| {
                    let half = self.step(Spv::BitwiseAnd, word, &[args[0], mask]);
                    self.step(Spv::ConvertUToF, ty, &[half])
                });
                let sum = self.define(value, Spv::FAdd, &halves);
                self.keep_exact(sum)
            }
            // With a constant the `Fma` would cost an instruction more, and OpenCL lets denormals through.
            Op::FAdd | Op::FSub | Op::FMul
                if quirks.unflushed_exact_floats
                    && inst.ty == Type::F32
                    && !inst.relaxed
                    && inst.args.iter().all(|&arg| func.as_const(arg).is_none()) =>
            {
                let [one, minus_one, minus_zero] =
                    [1f32, -1.0, -0.0].map(|x| w.constant(Type::F32, x.to_bits().into()));
                let [x, y, z] = match inst.op {
                    Op::FAdd => [args[0], one, args[1]],
                    Op::FSub => [args[1], minus_one, args[0]],
                    _ => [args[0], args[1], minus_zero],
                };
                let id = self.define(
                    value,
                    Spv::ExtInst,
                    &[self.shader.glsl, GLOp::Fma as u32, x, y, z],
                );
                self.keep_exact(id)
            }
            Op::FDiv if quirks.costly_float_modes && inst.ty == Type::F32 => {
                self.define(value, Spv::FDiv, args)
            }
            _ => return None,
        })
    }
}

/// Whether `or` joins something shifted up by a byte with a byte that has been shifted down by one.
fn swaps_bytes(func: &Function, or: &Inst) -> bool {
    let shift = |mut value: Value| {
        while func[value].op == Op::And {
            value = func[value].args[0];
        }
        func[value]
            .args
            .get(1)
            .filter(|&&count| func.as_const(count) == Some(8))
            .map(|_| func[value].op)
    };
    [(or.args[0], or.args[1]), (or.args[1], or.args[0])]
        .into_iter()
        .any(|(high, low)| {
            !func[high].zeros & !func[low].zeros == 0
                && shift(high) == Some(Op::Shl)
                && matches!(shift(low), Some(Op::LShr | Op::AShr))
        })
}
