//! Conversions between numbers, bits and pointers.

use super::{Outcome, Reader};
use crate::addresses::address_space_is;
use crate::module::Instruction;
use spirv::{Decoration, FPRoundingMode, Op as Spv};
use tuff_ir::{Builder, Op, Type, Value, Values};

impl Reader<'_, '_> {
    pub(super) fn conversion(&mut self, inst: Instruction) -> Outcome {
        match inst.op {
            Spv::UConvert | Spv::ConvertPtrToU | Spv::ConvertUToPtr => {
                self.between_integers(inst, false, false)
            }
            Spv::SConvert => self.between_integers(inst, true, true),
            Spv::SatConvertSToU => self.between_integers(inst, true, false),
            Spv::SatConvertUToS => self.between_integers(inst, false, true),
            Spv::ConvertFToU => self.with_floats(inst, Op::FToU),
            Spv::ConvertFToS => self.with_floats(inst, Op::FToS),
            Spv::ConvertUToF => self.with_floats(inst, Op::UToF),
            Spv::ConvertSToF => self.with_floats(inst, Op::SToF),
            Spv::FConvert => self.with_floats(inst, Op::FConvert),
            Spv::Bitcast => self.bitcast(inst),
            // Every pointer carries its space's tag already.
            Spv::PtrCastToGeneric | Spv::GenericCastToPtr => self.parts(inst, 2).map(Some),
            Spv::GenericPtrMemSemantics => {
                let address = self.scalar(inst, 2)?;
                let is_local = address_space_is(&mut self.b, address, tuff_ir::Space::Local);
                let [local, other] = [
                    spirv::MemorySemantics::WORKGROUP_MEMORY,
                    spirv::MemorySemantics::CROSS_WORKGROUP_MEMORY,
                ]
                .map(|memory| self.int(memory.bits()));
                super::one(self.b.select(is_local, local, other))
            }
            Spv::GenericCastToPtrExplicit => {
                let (address, (space, _)) =
                    (self.scalar(inst, 2)?, self.module.pointer(inst.word(0)?)?);
                let (inside, null) = (
                    address_space_is(&mut self.b, address, space),
                    self.b.constant(Type::I64, 0),
                );
                super::one(self.b.select(inside, address, null))
            }
            _ => Ok(None),
        }
    }

    fn saturates(&self, inst: Instruction) -> bool {
        inst.words.get(1).is_some_and(|&id| {
            self.module
                .decoration(id, Decoration::SaturatedConversion)
                .is_some()
        })
    }

    fn between_integers(
        &mut self,
        inst: Instruction,
        from_signed: bool,
        to_signed: bool,
    ) -> Outcome {
        let (to, saturate) = (
            self.result_element(inst)?,
            self.saturates(inst) || from_signed != to_signed,
        );
        self.map(inst, 2, |b, [x]| {
            let x = if saturate {
                clamp(b, x, from_signed, to, to_signed)
            } else {
                x
            };
            b.resize(if from_signed { Op::SExt } else { Op::ZExt }, to, x)
        })
    }

    fn with_floats(&mut self, inst: Instruction, op: Op) -> Outcome {
        let (mut lanes, to) = (self.parts(inst, 2)?, self.result_element(inst)?);
        let from = self.b[lanes[0]].ty;
        let usual = if to.is_float() {
            FPRoundingMode::RTE
        } else {
            FPRoundingMode::RTZ
        } as u32;
        let rounding = self
            .module
            .decoration(inst.word(1)?, Decoration::FPRoundingMode);
        let (mode, saturate) = (
            rounding
                .and_then(|words| words.first().copied())
                .unwrap_or(usual),
            self.saturates(inst),
        );
        let plain = match op {
            Op::FConvert => to >= from,
            Op::FToS | Op::FToU => mode == usual && !saturate,
            _ => self.b.as_const(lanes[0]).is_some() && lanes.len() == 1 && mode == usual,
        };
        if plain || self.in_library() && mode == usual && !saturate {
            return Ok(Some(
                lanes
                    .iter()
                    .map(|&lane| self.b.emit(op, to, &[lane]))
                    .collect(),
            ));
        }
        let name = |ty: Type| match op {
            _ if ty.is_float() => ty.name().to_owned(),
            Op::FToS | Op::SToF => format!("s{}", ty.bits()),
            _ => format!("u{}", ty.bits()),
        };
        let callee = self.library(&format!("__convert_{}_{}", name(to), name(from)))?;
        let (mode, saturate) = (self.int(mode), self.int(saturate.into()));
        lanes
            .iter_mut()
            .for_each(|lane| *lane = self.call_one(callee, &[*lane, mode, saturate], to));
        Ok(Some(lanes))
    }

    fn bitcast(&mut self, inst: Instruction) -> Outcome {
        let (parts, to) = (self.parts(inst, 2)?, self.result_element(inst)?);
        let from = self.b[parts[0]].ty;
        if to == from {
            return Ok(Some(parts));
        }
        let unit = from.bytes().min(to.bytes());
        let pieces: Values = parts
            .iter()
            .flat_map(|&part| self.b.split(part, unit))
            .collect();
        Ok(Some(
            pieces
                .chunks_exact((to.bytes() / unit) as usize)
                .map(|pieces| self.b.join(to, pieces))
                .collect(),
        ))
    }
}

/// Limits `value` to the range of the integer type `to`.
pub(super) fn clamp(
    b: &mut Builder,
    mut value: Value,
    from_signed: bool,
    to: Type,
    to_signed: bool,
) -> Value {
    let from = b[value].ty;
    let largest = |ty: Type, signed: bool| ty.mask() >> u32::from(signed);
    if from_signed && (!to_signed || to < from) {
        value = b.binary_imm(
            Op::SMax,
            value,
            if to_signed { !largest(to, true) } else { 0 },
        );
    }
    if largest(to, to_signed) < largest(from, from_signed) {
        value = b.binary_imm(
            if from_signed { Op::SMin } else { Op::UMin },
            value,
            largest(to, to_signed),
        );
    }
    value
}
