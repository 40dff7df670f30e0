//! Other spellings of the operations that some driver compiles wrongly. [`tuff_abi::Quirks`] has each symptom.

use super::emitter::Emitter;
use super::writer::Id;
use spirv::{GlslStd450Op as GLOp, Op as Spv};
use tuff_ir::{Op, Type, Value};

impl Emitter<'_, '_> {
    /// Emits `value`, if it needs another spelling on this driver.
    pub fn avoid_quirk(&mut self, value: Value, args: &[Id]) -> Option<Id> {
        let func = self.func;
        let quirks = self.shader.setting.target.quirks;
        let inst = &func[value];
        let operand = &func[inst.args[0]];
        let is_exact = !inst.relaxed && !inst.ty.is_vector();
        Some(match inst.op {
            Op::FToU
                if quirks.saturating_truncation
                    && inst.ty == Type::I64
                    && operand.ty != Type::F16 =>
            {
                self.convert_as_signed(value, args[0])
            }
            Op::FAdd | Op::FSub | Op::FMul if quirks.folded_zeros && is_exact => {
                self.with_zero(value, args)?
            }
            Op::FAbs if quirks.folded_zeros && is_exact => self.clear_sign(value, args[0]),
            Op::UToF
                if quirks.loose_uint_to_float
                    && (operand.ty, inst.ty) == (Type::I32, Type::F32) =>
            {
                self.convert_in_halves(value, args[0])
            }
            Op::FAdd | Op::FSub | Op::FMul
                if quirks.unflushed_exact_floats && is_exact && inst.ty == Type::F32 =>
            {
                self.as_fma(value, args)?
            }
            // Without `NoContraction`, which would make it correctly rounded.
            Op::FDiv if quirks.costly_float_modes && inst.ty == Type::F32 => {
                self.define(value, Spv::FDiv, args)
            }
            _ => return None,
        })
    }

    /// A float of 2^63 or more is even, so half of it converts exactly.
    fn convert_as_signed(&mut self, value: Value, operand: Id) -> Id {
        let from = self.func[self.func[value].args[0]].ty;
        let long = self.type_of(value);
        let w = &mut self.shader.w;
        let [least, half, one] = [2f64.powi(63), 0.5, 1.0].map(|x| match from {
            Type::F32 => w.constant(from, (x as f32).to_bits().into()),
            _ => w.constant(from, x.to_bits()),
        });
        let counts = [w.int(1), w.int(0)];
        let [truth, word, float] = [Type::Bool, Type::I32, from].map(|ty| w.of(ty));
        let is_large = self.step(Spv::FOrdGreaterThanEqual, truth, &[operand, least]);
        let scale = self.step(Spv::Select, float, &[is_large, half, one]);
        let scaled = self.step(Spv::FMul, float, &[operand, scale]);
        let converted = self.step(Spv::ConvertFToS, long, &[scaled]);
        let count = self.step(Spv::Select, word, &[is_large, counts[0], counts[1]]);
        self.keep_exact(converted);
        self.define(value, Spv::ShiftLeftLogical, &[converted, count])
    }

    /// `x + 0`, `0 - x` or `x * 0`, if it is one of those. `x - 0` is `x` indeed.
    fn with_zero(&mut self, value: Value, args: &[Id]) -> Option<Id> {
        let inst = &self.func[value];
        let at = (inst.args.iter()).position(|&arg| self.func.as_const(arg) == Some(0))?;
        if inst.op == Op::FSub && at == 1 {
            return None;
        }
        let zero = args[at];
        let x = args[1 - at];
        let ty = self.type_of(value);
        if inst.op == Op::FMul {
            let minus_zero = self.shader.w.constant(inst.ty, inst.ty.sign_bit());
            let product = self.step(Spv::FMul, ty, &[x, minus_zero]);
            self.keep_exact(product);
            return Some(self.define(value, Spv::FNegate, &[product]));
        }
        let term = match inst.op {
            Op::FSub => self.step(Spv::FNegate, ty, &[x]),
            _ => x,
        };
        let truth = self.shader.w.of(Type::Bool);
        let is_zero = self.step(Spv::FOrdEqual, truth, &[x, zero]);
        Some(self.define(value, Spv::Select, &[is_zero, zero, term]))
    }

    /// `fabs`, which the driver would drop where it takes the operand for at least zero. That may be -0.
    fn clear_sign(&mut self, value: Value, operand: Id) -> Id {
        let ty = self.func[value].ty;
        let w = &mut self.shader.w;
        // A half travels as a pair of itself, since the device may have no 16-bit integers.
        let (integer, mask) = match ty {
            Type::F16 => (Type::I32, 0x7fff_7fff),
            _ => (ty.as_int(), ty.mask() >> 1),
        };
        let mask = w.constant(integer, mask);
        let integer = w.of(integer);
        let pair = (ty == Type::F16).then(|| w.vector(ty, 2));
        let whole = pair.map_or(operand, |pair| {
            self.step(Spv::CompositeConstruct, pair, &[operand, operand])
        });
        let bits = self.step(Spv::Bitcast, integer, &[whole]);
        let cleared = self.step(Spv::BitwiseAnd, integer, &[bits, mask]);
        let Some(pair) = pair else {
            return self.define(value, Spv::Bitcast, &[cleared]);
        };
        let both = self.step(Spv::Bitcast, pair, &[cleared]);
        self.define(value, Spv::CompositeExtract, &[both, 0])
    }

    /// Each half converts exactly, so only the sum rounds.
    fn convert_in_halves(&mut self, value: Value, operand: Id) -> Id {
        let ty = self.type_of(value);
        let word = self.shader.w.of(Type::I32);
        let halves = [0xffff_0000, 0xffff].map(|mask| {
            let mask = self.shader.w.int(mask);
            let half = self.step(Spv::BitwiseAnd, word, &[operand, mask]);
            self.step(Spv::ConvertUToF, ty, &[half])
        });
        let sum = self.define(value, Spv::FAdd, &halves);
        self.keep_exact(sum)
    }

    /// With a constant operand the `Fma` would cost an instruction more, and OpenCL lets denormals through.
    fn as_fma(&mut self, value: Value, args: &[Id]) -> Option<Id> {
        let inst = &self.func[value];
        if inst
            .args
            .iter()
            .any(|&arg| self.func.as_const(arg).is_some())
        {
            return None;
        }
        let mut float = |x: f32| self.shader.w.constant(Type::F32, x.to_bits().into());
        let operands = match inst.op {
            Op::FAdd => [args[0], float(1.0), args[1]],
            Op::FSub => [args[1], float(-1.0), args[0]],
            _ => [args[0], args[1], float(-0.0)],
        };
        let id = self.define_extended(value, GLOp::Fma, &operands);
        Some(self.keep_exact(id))
    }
}
