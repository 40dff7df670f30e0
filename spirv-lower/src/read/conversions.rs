//! Conversions between numbers, bits and pointers.

use super::calls::call_one;
use super::reader::{FIRST, Outcome, Reader, one, several};
use crate::addresses::address_space_is;
use crate::error::Result;
use crate::module::Instruction;
use spirv::{Decoration, FPRoundingMode, MemorySemantics, Op as Spv};
use tuff_ir::{Builder, Op, Space, Type, Value, Values};

/// How an integer's bits are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sign {
    Signed,
    Unsigned,
}
use Sign::{Signed, Unsigned};

impl Sign {
    pub fn extension(self) -> Op {
        match self {
            Signed => Op::SExt,
            Unsigned => Op::ZExt,
        }
    }

    fn largest(self, ty: Type) -> u64 {
        match self {
            Signed => ty.mask() >> 1,
            Unsigned => ty.mask(),
        }
    }
}

impl Reader<'_, '_> {
    pub(super) fn conversion(&mut self, inst: Instruction) -> Outcome {
        match inst.op {
            Spv::UConvert | Spv::ConvertPtrToU | Spv::ConvertUToPtr => {
                self.between_integers(inst, Unsigned, Unsigned)
            }
            Spv::SConvert => self.between_integers(inst, Signed, Signed),
            Spv::SatConvertSToU => self.between_integers(inst, Signed, Unsigned),
            Spv::SatConvertUToS => self.between_integers(inst, Unsigned, Signed),
            Spv::ConvertFToU => self.with_floats(inst, Op::FToU),
            Spv::ConvertFToS => self.with_floats(inst, Op::FToS),
            Spv::ConvertUToF => self.with_floats(inst, Op::UToF),
            Spv::ConvertSToF => self.with_floats(inst, Op::SToF),
            Spv::FConvert => self.with_floats(inst, Op::FConvert),
            Spv::Bitcast => self.bitcast(inst),
            // Every pointer carries its space's tag already.
            Spv::PtrCastToGeneric
            | Spv::GenericCastToPtr
            | Spv::PtrCastToCrossWorkgroupALTERA
            | Spv::CrossWorkgroupCastToPtrALTERA => self.parts(inst, FIRST).map(Some),
            Spv::GenericPtrMemSemantics => {
                let address = self.scalar(inst, FIRST)?;
                let is_local = address_space_is(&mut self.b, address, Space::Local);
                let local = self.int(MemorySemantics::WORKGROUP_MEMORY.bits());
                let global = self.int(MemorySemantics::CROSS_WORKGROUP_MEMORY.bits());
                one(self.b.select(is_local, local, global))
            }
            Spv::GenericCastToPtrExplicit => {
                let address = self.scalar(inst, FIRST)?;
                let (space, _) = self.module.pointer(inst.result_type()?)?;
                let is_inside = address_space_is(&mut self.b, address, space);
                let null = self.b.constant(Type::I64, 0);
                one(self.b.select(is_inside, address, null))
            }
            _ => Ok(None),
        }
    }

    fn saturates(&self, inst: Instruction) -> Result<bool> {
        Ok(self
            .module
            .is_decorated(inst.result_id()?, Decoration::SaturatedConversion))
    }

    fn between_integers(&mut self, inst: Instruction, from: Sign, to: Sign) -> Outcome {
        let ty = self.result_element(inst)?;
        // Only the saturating instructions change the sign.
        let saturates = self.saturates(inst)? || from != to;
        self.map(inst, FIRST, |b, [mut x]| {
            if saturates {
                x = clamp(b, x, from, ty, to);
            }
            b.resize(from.extension(), ty, x)
        })
    }

    fn with_floats(&mut self, inst: Instruction, op: Op) -> Outcome {
        let lanes = self.parts(inst, FIRST)?;
        let from = self.b[lanes[0]].ty;
        let to = self.result_element(inst)?;
        let usual_mode = if to.is_float() {
            FPRoundingMode::RTE as u32
        } else {
            FPRoundingMode::RTZ as u32
        };
        let asked_mode = self
            .module
            .decoration_word(inst.result_id()?, Decoration::FPRoundingMode);
        let mode = asked_mode.unwrap_or(usual_mode);
        let saturates = self.saturates(inst)?;

        // Vulkan truncates to an integer, but need not round to a float as OpenCL does.
        let is_usual = mode == usual_mode && !saturates;
        let is_exact = match op {
            Op::FConvert => to >= from,
            Op::FToS | Op::FToU => is_usual,
            // Folding a constant rounds to even.
            _ => lanes.len() == 1 && self.b.as_const(lanes[0]).is_some() && mode == usual_mode,
        };
        if is_exact || is_usual && self.in_library() {
            return several(lanes.iter().map(|&lane| self.b.emit(op, to, &[lane])));
        }
        let name = |ty: Type| match op {
            _ if ty.is_float() => ty.name().to_owned(),
            Op::FToS | Op::SToF => format!("s{}", ty.bits()),
            _ => format!("u{}", ty.bits()),
        };
        let callee = self.library(&format!("__convert_{}_{}", name(to), name(from)))?;
        let mode = self.int(mode);
        let saturates = self.int(saturates.into());
        let convert = |lane| call_one(&mut self.b, callee, &[lane, mode, saturates], to);
        several(lanes.into_iter().map(convert))
    }

    /// Cuts the operand into pieces of the narrower lane's size, and joins those.
    fn bitcast(&mut self, inst: Instruction) -> Outcome {
        let parts = self.parts(inst, FIRST)?;
        let from = self.b[parts[0]].ty;
        let to = self.result_element(inst)?;
        if to == from {
            return Ok(Some(parts));
        }
        let piece_bytes = from.bytes().min(to.bytes());
        let mut pieces = Values::new();
        for part in parts {
            pieces.extend(self.b.split(part, piece_bytes));
        }
        let lanes = pieces.chunks_exact((to.bytes() / piece_bytes) as usize);
        several(lanes.map(|pieces| self.b.join(to, pieces)))
    }
}

/// Limits `value` to the range of the integer type `ty`, without changing its width.
pub(super) fn clamp(b: &mut Builder, mut value: Value, from: Sign, ty: Type, to: Sign) -> Value {
    let own = b[value].ty;
    let largest = to.largest(ty);
    match (from, to) {
        (Signed, Unsigned) => value = b.binary_imm(Op::SMax, value, 0),
        (Signed, Signed) if ty < own => value = b.binary_imm(Op::SMax, value, !largest),
        _ => {}
    }
    if largest < from.largest(own) {
        let min = if from == Signed { Op::SMin } else { Op::UMin };
        value = b.binary_imm(min, value, largest);
    }
    value
}
