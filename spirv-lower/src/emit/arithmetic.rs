//! Pure operations.

use super::emitter::Emitter;
use super::writer::Id;
use spirv::{Capability, GlslStd450Op as GLOp, Op as Spv, PackedVectorFormat};
use tuff_ir::{Op, Type, Value};

impl Emitter<'_, '_> {
    /// Gives nothing for an operation that SPIR-V lacks.
    pub fn arithmetic(&mut self, value: Value) -> Option<Id> {
        let inst = &self.func[value];
        let from = self.func[*inst.args.first()?].ty;
        let args = self.ids(&inst.args);
        if let Some(id) = self.avoid_quirk(value, &args) {
            return Some(id);
        }
        let pairs = self.shader.w.pairs;
        Some(match inst.op {
            Op::And | Op::Or | Op::Xor | Op::ZExt | Op::SExt if from == Type::Bool => {
                self.logical(value, &args)
            }
            Op::Xor if self.func.as_const(inst.args[1]) == Some(inst.ty.mask()) => {
                self.define(value, Spv::Not, &args[..1])
            }
            Op::SRem => self.signed_remainder(value, &args),
            Op::SMulHi => self.high_product(value, Spv::SMulExtended, &args),
            Op::UMulHi => self.high_product(value, Spv::UMulExtended, &args),
            Op::SDot => self.dot_product(value, Spv::SDot, &args),
            Op::UDot => self.dot_product(value, Spv::UDot, &args),
            Op::SUDot => self.dot_product(value, Spv::SUDot, &args),
            Op::FNe if args[0] == args[1] => self.define(value, Spv::IsNan, &args[..1]),
            Op::Fma if self.shader.setting.behavior(inst.ty).fma_instruction => {
                self.shader.w.require(Capability::FMAKHR);
                let id = self.define(value, Spv::FmaKHR, &args);
                self.keep_exact(id)
            }
            // This is the driver's quickest form, fused or not.
            Op::Mad => {
                let id = self.define_extended(value, GLOp::Fma, &args);
                self.allow_fusing(id)
            }
            Op::Trunc if pairs => self.define(value, Spv::CompositeExtract, &[args[0], 0]),
            Op::High if pairs => self.define(value, Spv::CompositeExtract, &[args[0], 1]),
            Op::Pack if pairs => self.define(value, Spv::CompositeConstruct, &args),
            Op::High => self.lane_of_pair(value, Type::I32, Spv::Bitcast, &args, 1),
            Op::BitsHalf => self.lane_of_pair(value, Type::F16, Spv::Bitcast, &args, 0),
            Op::UnpackHalf => {
                let operands = [self.shader.glsl, GLOp::UnpackHalf2x16 as u32, args[0]];
                self.lane_of_pair(value, Type::F32, Spv::ExtInst, &operands, 0)
            }
            Op::Pack | Op::HalfBits => {
                let pair = self.pair(from, &args);
                self.define(value, Spv::Bitcast, &[pair])
            }
            Op::PackHalf => {
                let pair = self.pair(from, &args);
                self.define_extended(value, GLOp::PackHalf2x16, &[pair])
            }
            op => {
                let id = match extended(op) {
                    Some(op) => self.define_extended(value, op, &args),
                    None => self.define(value, core(op)?, &args),
                };
                match (rounds(op), inst.relaxed) {
                    (true, true) => self.relax(id),
                    (true, false) => self.keep_exact(id),
                    (false, _) => id,
                }
            }
        })
    }

    fn logical(&mut self, value: Value, args: &[Id]) -> Id {
        let inst = &self.func[value];
        match inst.op {
            Op::And => self.define(value, Spv::LogicalAnd, args),
            Op::Or => self.define(value, Spv::LogicalOr, args),
            Op::Xor if self.func.as_const(inst.args[1]) == Some(1) => {
                self.define(value, Spv::LogicalNot, &args[..1])
            }
            Op::Xor => self.define(value, Spv::LogicalNotEqual, args),
            extension => {
                let truth = if extension == Op::ZExt {
                    1
                } else {
                    inst.ty.mask()
                };
                let yes = self.shader.w.constant(inst.ty, truth);
                let no = self.shader.w.constant(inst.ty, 0);
                self.define(value, Spv::Select, &[args[0], yes, no])
            }
        }
    }

    /// Vulkan leaves `OpSRem` undefined for negative operands.
    fn signed_remainder(&mut self, value: Value, args: &[Id]) -> Id {
        let ty = self.type_of(value);
        let quotient = self.step(Spv::SDiv, ty, args);
        let product = self.step(Spv::IMul, ty, &[quotient, args[1]]);
        self.define(value, Spv::ISub, &[args[0], product])
    }

    fn high_product(&mut self, value: Value, op: Spv, args: &[Id]) -> Id {
        let ty = self.type_of(value);
        let both = self.shader.w.ty(Spv::TypeStruct, &[ty, ty]);
        let halves = self.step(op, both, args);
        self.define(value, Spv::CompositeExtract, &[halves, 1])
    }

    fn dot_product(&mut self, value: Value, op: Spv, args: &[Id]) -> Id {
        self.shader.w.require(Capability::DotProduct);
        self.shader
            .w
            .require(Capability::DotProductInput4x8BitPacked);
        let format = PackedVectorFormat::PackedVectorFormat4x8Bit as u32;
        self.define(value, op, &[args[0], args[1], format])
    }

    /// A vector of two. With one lane given, the second is zero.
    fn pair(&mut self, lane: Type, lanes: &[Id]) -> Id {
        let ty = self.shader.w.vector(lane, 2);
        let second = lanes.get(1).copied();
        let second = second.unwrap_or_else(|| self.shader.w.constant(lane, 0));
        self.step(Spv::CompositeConstruct, ty, &[lanes[0], second])
    }

    /// Defines `value` as one lane of the vector of two that `op` gives.
    fn lane_of_pair(
        &mut self,
        value: Value,
        lane: Type,
        op: Spv,
        operands: &[u32],
        index: u32,
    ) -> Id {
        let ty = self.shader.w.vector(lane, 2);
        let pair = self.step(op, ty, operands);
        self.define(value, Spv::CompositeExtract, &[pair, index])
    }
}

/// Whether its result may be inexact, so that a driver changes it by merging it with its neighbours.
fn rounds(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        FAdd | FSub | FMul | FDiv | Fma | FConvert | FToS | FToU | SToF | UToF
    )
}

fn extended(op: Op) -> Option<GLOp> {
    Some(match op {
        Op::SMin => GLOp::SMin,
        Op::SMax => GLOp::SMax,
        Op::UMin => GLOp::UMin,
        Op::UMax => GLOp::UMax,
        Op::FindMsb => GLOp::FindUMsb,
        Op::FindLsb => GLOp::FindILsb,
        Op::FAbs => GLOp::FAbs,
        Op::Floor => GLOp::Floor,
        Op::Ceil => GLOp::Ceil,
        Op::FTrunc => GLOp::Trunc,
        Op::Rint => GLOp::RoundEven,
        Op::Sqrt => GLOp::Sqrt,
        Op::Rsqrt => GLOp::InverseSqrt,
        Op::Exp2 => GLOp::Exp2,
        Op::Log2 => GLOp::Log2,
        Op::Sin => GLOp::Sin,
        Op::Cos => GLOp::Cos,
        Op::FMin => GLOp::NMin,
        Op::FMax => GLOp::NMax,
        Op::Fma => GLOp::Fma,
        _ => return None,
    })
}

fn core(op: Op) -> Option<Spv> {
    Some(match op {
        Op::IAdd | Op::PtrAdd => Spv::IAdd,
        Op::ISub => Spv::ISub,
        Op::IMul => Spv::IMul,
        Op::UDiv => Spv::UDiv,
        Op::SDiv => Spv::SDiv,
        Op::URem => Spv::UMod,
        Op::And => Spv::BitwiseAnd,
        Op::Or => Spv::BitwiseOr,
        Op::Xor => Spv::BitwiseXor,
        Op::Shl => Spv::ShiftLeftLogical,
        Op::LShr => Spv::ShiftRightLogical,
        Op::AShr => Spv::ShiftRightArithmetic,
        Op::PopCount => Spv::BitCount,
        Op::BitReverse => Spv::BitReverse,
        Op::Eq => Spv::IEqual,
        Op::Ne => Spv::INotEqual,
        Op::ULt => Spv::ULessThan,
        Op::ULe => Spv::ULessThanEqual,
        Op::SLt => Spv::SLessThan,
        Op::SLe => Spv::SLessThanEqual,
        Op::FEq => Spv::FOrdEqual,
        Op::FNe => Spv::FUnordNotEqual,
        Op::FLt => Spv::FOrdLessThan,
        Op::FLe => Spv::FOrdLessThanEqual,
        Op::FAdd => Spv::FAdd,
        Op::FSub => Spv::FSub,
        Op::FMul => Spv::FMul,
        Op::FDiv => Spv::FDiv,
        Op::FNeg => Spv::FNegate,
        Op::ZExt | Op::Trunc => Spv::UConvert,
        Op::SExt => Spv::SConvert,
        Op::Bitcast => Spv::Bitcast,
        Op::FConvert => Spv::FConvert,
        Op::FToS => Spv::ConvertFToS,
        Op::FToU => Spv::ConvertFToU,
        Op::SToF => Spv::ConvertSToF,
        Op::UToF => Spv::ConvertUToF,
        Op::Select => Spv::Select,
        _ => return None,
    })
}
