//! Pure operations.

use super::function::Emitter;
use super::writer::Id;
use spirv::{Decoration, GlslStd450Op as GLOp, Op as Spv};
use tuff_ir::{Op, Type, Value};

impl Emitter<'_, '_> {
    pub fn arithmetic(&mut self, value: Value) -> Option<Id> {
        let inst = &self.func[value];
        let (args, ty, from) = (
            self.ids(&inst.args),
            self.type_of(value),
            self.func[*inst.args.first()?].ty,
        );
        let inverts =
            inst.op == Op::Xor && self.func.as_const(inst.args[1]) == Some(inst.ty.mask());
        if let Some(id) = self.avoid_quirk(value, &args) {
            return Some(id);
        }
        let (pairs, w) = (self.shader.w.pairs, &mut self.shader.w);
        Some(match inst.op {
            Op::Xor if inverts => self.define(
                value,
                if from == Type::Bool {
                    Spv::LogicalNot
                } else {
                    Spv::Not
                },
                &args[..1],
            ),
            Op::And if from == Type::Bool => self.define(value, Spv::LogicalAnd, &args),
            Op::Or if from == Type::Bool => self.define(value, Spv::LogicalOr, &args),
            Op::Xor if from == Type::Bool => self.define(value, Spv::LogicalNotEqual, &args),
            Op::ZExt | Op::SExt if from == Type::Bool => {
                let yes = w.constant(
                    inst.ty,
                    if inst.op == Op::ZExt {
                        1
                    } else {
                        inst.ty.mask()
                    },
                );
                let no = w.constant(inst.ty, 0);
                self.define(value, Spv::Select, &[args[0], yes, no])
            }
            // Vulkan leaves OpSRem undefined for negative operands.
            Op::SRem => {
                let quotient = self.step(Spv::SDiv, ty, &args);
                let product = self.step(Spv::IMul, ty, &[quotient, args[1]]);
                self.define(value, Spv::ISub, &[args[0], product])
            }
            Op::SMulHi | Op::UMulHi => {
                let pair = w.ty(Spv::TypeStruct, &[ty, ty]);
                let halves = self.step(
                    if inst.op == Op::SMulHi {
                        Spv::SMulExtended
                    } else {
                        Spv::UMulExtended
                    },
                    pair,
                    &args,
                );
                self.define(value, Spv::CompositeExtract, &[halves, 1])
            }
            Op::SDot | Op::UDot | Op::SUDot => {
                w.require(spirv::Capability::DotProduct);
                w.require(spirv::Capability::DotProductInput4x8BitPacked);
                let op = match inst.op {
                    Op::SDot => Spv::SDot,
                    Op::UDot => Spv::UDot,
                    _ => Spv::SUDot,
                };
                self.define(
                    value,
                    op,
                    &[
                        args[0],
                        args[1],
                        spirv::PackedVectorFormat::PackedVectorFormat4x8Bit as u32,
                    ],
                )
            }
            Op::FNe if args[0] == args[1] => self.define(value, Spv::IsNan, &args[..1]),
            Op::Mad if !self.fuses(inst.ty) => {
                let product = self.step(Spv::FMul, ty, &args[..2]);
                let sum = self.define(value, Spv::FAdd, &[product, args[2]]);
                self.keep_exact(product);
                self.keep_exact(sum)
            }
            Op::Trunc if pairs => self.define(value, Spv::CompositeExtract, &[args[0], 0]),
            Op::High if pairs => self.define(value, Spv::CompositeExtract, &[args[0], 1]),
            Op::Pack if pairs => self.define(value, Spv::CompositeConstruct, &args),
            Op::High | Op::Pack | Op::HalfBits | Op::BitsHalf | Op::PackHalf | Op::UnpackHalf => {
                self.halves(value, &args)
            }
            op => {
                let id = match extended(op) {
                    Some(op) => self.define(
                        value,
                        Spv::ExtInst,
                        &[&[self.shader.glsl, op as u32], &args[..]].concat(),
                    ),
                    None => self.define(value, core(op)?, &args),
                };
                let rounds = matches!(
                    op,
                    Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::Fma | Op::Mad | Op::FConvert
                );
                if rounds && !inst.relaxed {
                    self.keep_exact(id)
                } else {
                    id
                }
            }
        })
    }

    /// Without this, drivers fuse and reassociate.
    pub fn keep_exact(&mut self, id: Id) -> Id {
        self.shader.w.decorate(id, Decoration::NoContraction, &[]);
        id
    }

    fn fuses(&self, ty: Type) -> bool {
        let target = self.shader.setting.target;
        match ty {
            Type::F16 => target.hardware.half.is_some_and(|half| half.fused_fma),
            Type::F64 => target
                .hardware
                .double
                .is_some_and(|double| double.fused_fma),
            _ => target.hardware.float.fused_fma,
        }
    }

    /// The operations that go through a vector of two.
    fn halves(&mut self, value: Value, args: &[Id]) -> Id {
        let (op, glsl, w) = (self.func[value].op, self.shader.glsl, &mut self.shader.w);
        let lane = match op {
            Op::High | Op::Pack => Type::I32,
            Op::HalfBits | Op::BitsHalf => Type::F16,
            _ => Type::F32,
        };
        let (ty, zero) = (w.vector(lane, 2), w.constant(lane, 0));
        let pair = match op {
            Op::High | Op::BitsHalf => self.step(Spv::Bitcast, ty, args),
            Op::UnpackHalf => self.step(
                Spv::ExtInst,
                ty,
                &[glsl, GLOp::UnpackHalf2x16 as u32, args[0]],
            ),
            _ => self.step(
                Spv::CompositeConstruct,
                ty,
                &[args[0], args.get(1).copied().unwrap_or(zero)],
            ),
        };
        match op {
            Op::Pack | Op::HalfBits => self.define(value, Spv::Bitcast, &[pair]),
            Op::PackHalf => self.define(
                value,
                Spv::ExtInst,
                &[glsl, GLOp::PackHalf2x16 as u32, pair],
            ),
            _ => self.define(
                value,
                Spv::CompositeExtract,
                &[pair, (op == Op::High).into()],
            ),
        }
    }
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
        Op::Fma | Op::Mad => GLOp::Fma,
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
