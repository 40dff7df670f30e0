//! Calls of built-in functions.

use super::Emitter;
use super::builder::{Id, NO_VALUE, STD};
use super::place::Memory;
use crate::builtins::Builtin;
use crate::tree::{ExprId, ExprKind};
use crate::types::{Kind, Scalar, Type};
use smallvec::SmallVec;
use spirv::{BuiltIn, Capability, CooperativeMatrixOperands, Op, OpenclStd100Op as CLOp, Scope};

impl Emitter<'_> {
    pub(super) fn std(&mut self, instruction: CLOp, ty: Type, operands: &[Id]) -> Id {
        let all: SmallVec<[u32; 8]> = [STD, instruction as u32]
            .iter()
            .chain(operands)
            .copied()
            .collect();
        self.typed(Op::ExtInst, ty, &all)
    }

    pub(super) fn builtin(&mut self, builtin: Builtin, arguments: &[ExprId], ty: Type) -> Id {
        let first = arguments
            .first()
            .map_or(Type::VOID, |&first| self.tree[first].ty);
        match builtin {
            Builtin::Std(instruction) => self.lanewise(instruction, arguments, ty),
            Builtin::Integer(signed, unsigned) => self.lanewise(
                if first.element().is_signed() {
                    signed
                } else {
                    unsigned
                },
                arguments,
                ty,
            ),
            Builtin::Test(op) => {
                let operands = self.values(arguments);
                self.relation(op, &operands, ty)
            }
            Builtin::Reduce(op) => {
                let lanes = self.top_bits(arguments[0]);
                let truth = if first.is_vector() {
                    self.typed(op, Type::BOOL, &[lanes])
                } else {
                    lanes
                };
                self.convert(truth, Type::BOOL, ty)
            }
            // Nothing has taken the matrix.
            Builtin::Core(_) if ty.kind == Kind::SomeMatrix => {
                self.values(arguments);
                NO_VALUE
            }
            Builtin::MatrixLength => {
                let matrix = self.value_type(first);
                self.typed(Op::CooperativeMatrixLengthKHR, ty, &[matrix])
            }
            Builtin::MatrixProduct { saturates } => self.matrix_product(arguments, ty, saturates),
            Builtin::AccumulatedDot => self.accumulated_dot(arguments, ty),
            Builtin::Core(op) => {
                let operands = self.values(arguments);
                self.core(op, ty, &operands)
            }
            Builtin::WithBlock(op, function, at) => {
                let mut operands = self.values(arguments);
                operands.insert(at.into(), self.function_id(function));
                self.body.note_call(function, self.tree[function].loc);
                self.core(op, ty, &operands)
            }
            Builtin::Collective(collective) => self.collective(collective, arguments, ty),
            Builtin::SpaceOf => {
                let pointer = self.value(arguments[0]);
                if let Some(pointee) = self.tree.types.pointee(ty) {
                    return self.typed(
                        Op::GenericCastToPtrExplicit,
                        ty,
                        &[pointer, super::builder::storage_class(pointee.space())],
                    );
                }
                // SPIR-V's bits for local and global memory are OpenCL C's, a byte higher.
                let operands = [
                    self.typed(Op::GenericPtrMemSemantics, ty, &[pointer]),
                    self.module.word(8),
                ];
                self.typed(Op::ShiftRightLogical, ty, &operands)
            }
            Builtin::Clock(scope) => {
                let scope = self.module.word(scope as u32);
                self.core(Op::ReadClockKHR, ty, &[scope])
            }
            Builtin::IntegerDot(op, swaps) => {
                let mut operands = self.values(arguments);
                operands.swap(0, swaps.into());
                self.module.require(if first.is_vector() {
                    Capability::DotProductInput4x8Bit
                } else {
                    Capability::DotProductInput4x8BitPacked
                });
                operands.extend(
                    (!first.is_vector())
                        .then_some(spirv::PackedVectorFormat::PackedVectorFormat4x8Bit as u32),
                );
                self.module.require(Capability::DotProduct);
                self.typed(op, ty, &operands)
            }
            Builtin::Dot => {
                let operands = self.values(arguments);
                self.typed(
                    if first.is_vector() { Op::Dot } else { Op::FMul },
                    ty,
                    &operands,
                )
            }
            Builtin::VectorLoad(instruction) => {
                let mut operands = self.values(arguments);
                operands.extend(ty.is_vector().then_some(ty.lanes().into()));
                self.std(instruction, ty, &operands)
            }
            Builtin::VectorStore(instruction, rounding) => {
                let mut operands = self.values(arguments);
                operands.extend(rounding.map(|mode| mode as u32));
                self.std(instruction, ty, &operands)
            }
            Builtin::Convert { saturate, rounding } => {
                let value = self.value(arguments[0]);
                self.convert_number(value, first.element(), ty, saturate, rounding)
            }
            Builtin::Dimension(variable, beyond) => self.dimension(variable, arguments[0], beyond),
            Builtin::WorkItem(variable) => {
                if ty.is_vector() {
                    self.module.require(Capability::GroupNonUniformBallot);
                }
                let ty = self.value_type(ty);
                self.input(variable, ty)
            }
            Builtin::AsyncCopy => {
                let mut operands = self.values(arguments);
                if operands.len() == 4 {
                    operands.insert(3, self.module.size(1));
                }
                operands.insert(0, self.module.word(Scope::Workgroup as u32));
                self.typed(Op::GroupAsyncCopy, ty, &operands)
            }
            Builtin::WaitEvents => {
                let operands = self.values(arguments);
                let scope = self.module.word(Scope::Workgroup as u32);
                self.effect(Op::GroupWaitEvents, &[scope, operands[0], operands[1]]);
                NO_VALUE
            }
            Builtin::Copy => {
                let operands = self.values(arguments);
                if !matches!(self.tree[arguments[2]].kind, ExprKind::Constant(0)) {
                    self.effect(Op::CopyMemorySized, &operands);
                }
                operands[0]
            }
            Builtin::Fill => {
                let operands = self.values(arguments);
                let byte = self.tree.types.pointee(first).unwrap_or(Type::VOID);
                self.fill(
                    Memory::new(operands[0], Type::from(Scalar::UChar).inside(byte), 1),
                    operands[2],
                    operands[1],
                );
                operands[0]
            }
            Builtin::Barrier(_) | Builtin::Fence(_) | Builtin::AtomicFence => {
                self.fence(builtin, arguments)
            }
            Builtin::Atomic(signed, unsigned) => {
                self.atomic([signed, unsigned], false, arguments, ty)
            }
            Builtin::AtomicSubtract => self.atomic([Op::AtomicFAddEXT; 2], true, arguments, ty),
            Builtin::AtomicCompareExchange => self.compare_exchange(arguments),
            Builtin::AtomicInit | Builtin::FlagTestAndSet | Builtin::FlagClear => {
                self.set_atomic(builtin, arguments)
            }
            Builtin::ReadImage => self.read_image(arguments, ty),
            Builtin::WriteImage => self.write_image(arguments),
            Builtin::ImageSize(_) | Builtin::ImageDimensions | Builtin::ImageFormat(..) => {
                self.query_image(builtin, arguments[0], ty)
            }
        }
    }

    /// The instructions on pipes, queues and events get their capabilities from those types.
    fn core(&mut self, op: Op, ty: Type, operands: &[Id]) -> Id {
        match op {
            Op::BitReverse | Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract => {
                self.module.require(Capability::BitInstructions)
            }
            Op::ReadClockKHR => self.module.require(Capability::ShaderClockKHR),
            _ if (Op::SubgroupShuffleINTEL..=Op::SubgroupShuffleXorINTEL).contains(&op) => {
                self.module.require(Capability::SubgroupShuffleINTEL)
            }
            Op::SubgroupBlockReadINTEL | Op::SubgroupBlockWriteINTEL => {
                self.module.require(Capability::SubgroupBufferBlockIOINTEL)
            }
            Op::SubgroupImageBlockReadINTEL | Op::SubgroupImageBlockWriteINTEL => {
                self.module.require(Capability::SubgroupImageBlockIOINTEL)
            }
            Op::ImageQueryLevels => self.module.require(Capability::ImageMipmap),
            _ if (Op::EnqueueMarker..=Op::BuildNDRange).contains(&op) => {
                self.module.require(Capability::DeviceEnqueue)
            }
            _ => {}
        }
        if ty.is_void() {
            self.effect(op, operands);
            return NO_VALUE;
        }
        self.typed(op, ty, operands)
    }

    fn matrix_product(&mut self, arguments: &[ExprId], ty: Type, saturates: bool) -> Id {
        let mut flags = CooperativeMatrixOperands::empty();
        flags.set(
            CooperativeMatrixOperands::SATURATING_ACCUMULATION_KHR,
            saturates,
        );
        let mut flags = flags.bits();
        // The first four flags say which of the operands and the result are signed.
        let types = arguments.iter().map(|&argument| self.tree[argument].ty);
        for (bit, ty) in types.chain([ty]).enumerate() {
            flags |= u32::from(ty.matrix().is_some_and(|matrix| matrix.element.is_signed())) << bit;
        }
        let mut operands = self.values(arguments);
        operands.extend((flags != 0).then_some(flags));
        self.typed(Op::CooperativeMatrixMulAddKHR, ty, &operands)
    }

    /// Of four bytes, or of two shorts. The sum wraps.
    fn accumulated_dot(&mut self, arguments: &[ExprId], ty: Type) -> Id {
        let factor = self.tree[arguments[0]].ty;
        let dot = if factor.lanes() == 4 {
            let op = if factor.element().is_signed() {
                Op::SDot
            } else {
                Op::UDot
            };
            self.builtin(Builtin::IntegerDot(op, false), &arguments[..2], ty)
        } else {
            let pair = Type::number(ty.element(), 2);
            let mut factors = self.values(&arguments[..2]);
            for value in &mut factors {
                *value = self.convert(*value, factor, pair);
            }
            let products = self.typed(Op::IMul, pair, &factors);
            let terms = [0, 1].map(|lane| self.typed(Op::CompositeExtract, ty, &[products, lane]));
            self.typed(Op::IAdd, ty, &terms)
        };
        let sum = self.value(arguments[2]);
        self.typed(Op::IAdd, ty, &[dot, sum])
    }

    fn lanewise(&mut self, instruction: CLOp, arguments: &[ExprId], ty: Type) -> Id {
        let mut operands = self.values(arguments);
        for (operand, &argument) in operands.iter_mut().zip(arguments) {
            if let Some(scalar) = self.tree[argument].ty.scalar().filter(|_| ty.is_vector()) {
                *operand = self.splat(*operand, Type::number(scalar, ty.lanes()));
            }
        }
        self.std(instruction, ty, &operands)
    }

    /// One component of a work-item variable, or `beyond` for a dimension past the third.
    fn dimension(&mut self, variable: BuiltIn, dimension: ExprId, beyond: u8) -> Id {
        let sizes = self.module.number(Scalar::ULong, 3);
        let beyond = self.module.size(beyond.into());
        let all = self.input(variable, sizes);
        match self.tree[dimension].kind {
            ExprKind::Constant(at @ 0..3) => {
                self.typed(Op::CompositeExtract, Type::SIZE, &[all, at as u32])
            }
            ExprKind::Constant(_) => beyond,
            _ => {
                let dimension = self.value(dimension);
                (0..3).fold(beyond, |otherwise, at| {
                    let component = self.typed(Op::CompositeExtract, Type::SIZE, &[all, at]);
                    let index = self.module.word(at);
                    let named = self.typed(Op::IEqual, Type::BOOL, &[dimension, index]);
                    self.typed(Op::Select, Type::SIZE, &[named, component, otherwise])
                })
            }
        }
    }
}
