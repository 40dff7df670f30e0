//! Bit fields, and dot products of bytes.

use super::{Outcome, Reader, one};
use crate::error::{Result, fail};
use crate::module::Instruction;
use spirv::Op as Spv;
use tuff_ir::{Op, Type, Value};

impl Reader<'_, '_> {
    pub(super) fn bits(&mut self, inst: Instruction) -> Outcome {
        match inst.op {
            Spv::BitReverse => self.library_lanes("bit_reverse", inst, 2),
            Spv::BitFieldInsert => self.bit_field("insert", inst, 2),
            Spv::BitFieldSExtract => self.bit_field("s_extract", inst, 1),
            Spv::BitFieldUExtract => self.bit_field("u_extract", inst, 1),
            Spv::SDot | Spv::SDotAccSat => self.integer_dot("s", inst),
            Spv::UDot | Spv::UDotAccSat => self.integer_dot("u", inst),
            Spv::SUDot | Spv::SUDotAccSat => self.integer_dot("su", inst),
            _ => Ok(None),
        }
    }

    /// The offset and count follow `operands` others, and may have any width.
    fn bit_field(&mut self, name: &str, inst: Instruction, operands: usize) -> Outcome {
        let (ty, field) = (
            self.result_element(inst)?,
            [
                self.word(inst, 2 + operands)?,
                self.word(inst, 3 + operands)?,
            ],
        );
        let callee = self.library(&format!("__bitfield_{name}_{}", ty.name()))?;
        let lanes = self.lanes(
            Instruction {
                words: &inst.words[..2 + operands],
                ..inst
            },
            2,
        )?;
        Ok(Some(
            lanes
                .iter()
                .map(|lane| self.call_one(callee, &[lane, &field[..]].concat(), ty))
                .collect(),
        ))
    }

    fn packed_bytes(&mut self, inst: Instruction, index: usize) -> Result<Value> {
        let parts = self.parts(inst, index)?;
        match (self.b[parts[0]].ty, parts.len()) {
            (Type::I32, 1) | (Type::I8, 4) => Ok(self.b.join(Type::I32, &parts)),
            _ => fail!(
                Unsupported,
                "integer dot products of anything but four bytes"
            ),
        }
    }

    fn integer_dot(&mut self, signs: &str, inst: Instruction) -> Outcome {
        let (args, ty) = (
            [self.packed_bytes(inst, 2)?, self.packed_bytes(inst, 3)?],
            self.result_element(inst)?,
        );
        let product = self.call_library(&format!("__{signs}_dot"), &args, &[Type::I32])?[0];
        let product = self
            .b
            .resize(if signs == "u" { Op::ZExt } else { Op::SExt }, ty, product);
        if !matches!(
            inst.op,
            Spv::SDotAccSat | Spv::UDotAccSat | Spv::SUDotAccSat
        ) {
            return one(product);
        }
        let args = [product, self.scalar(inst, 4)?];
        self.call_library(
            &format!("__{}_add_sat_{}", &signs[..1], ty.name()),
            &args,
            &[ty],
        )
        .map(Some)
    }
}
