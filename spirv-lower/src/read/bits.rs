//! Bit fields, and dot products of bytes.

use super::calls::call_one;
use super::reader::{FIRST, Outcome, Reader, one};
use crate::error::{Result, fail};
use crate::module::Instruction;
use spirv::Op as Spv;
use tuff_ir::{Op, Type, Value, Values};

impl Reader<'_, '_> {
    pub(super) fn bits(&mut self, inst: Instruction) -> Outcome {
        match inst.op {
            Spv::BitReverse => self.library_lanes("bit_reverse", inst, FIRST).map(Some),
            Spv::BitFieldInsert => self.bit_field("insert", inst, FIRST + 2),
            Spv::BitFieldSExtract => self.bit_field("s_extract", inst, FIRST + 1),
            Spv::BitFieldUExtract => self.bit_field("u_extract", inst, FIRST + 1),
            Spv::SDot | Spv::SDotAccSat => self.integer_dot("__s_dot", inst),
            Spv::UDot | Spv::UDotAccSat => self.integer_dot("__u_dot", inst),
            Spv::SUDot | Spv::SUDotAccSat => self.integer_dot("__su_dot", inst),
            _ => Ok(None),
        }
    }

    /// The offset is operand `at`, and the count the next. Both may have any width.
    fn bit_field(&mut self, name: &str, inst: Instruction, at: usize) -> Outcome {
        let ty = self.result_element(inst)?;
        let offset = self.word(inst, at)?;
        let count = self.word(inst, at + 1)?;
        let callee = self.library(&format!("__bitfield_{name}_{}", ty.name()))?;
        let mut results = Values::new();
        for mut args in self.lanes(inst.truncated(at), FIRST)? {
            args.extend([offset, count]);
            results.push(call_one(&mut self.b, callee, &args, ty));
        }
        Ok(Some(results))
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

    fn integer_dot(&mut self, function: &str, inst: Instruction) -> Outcome {
        let factors = [self.packed_bytes(inst, 2)?, self.packed_bytes(inst, 3)?];
        let ty = self.result_element(inst)?;
        let (extend, add_saturated) = match inst.op {
            Spv::UDot | Spv::UDotAccSat => (Op::ZExt, "__u_add_sat"),
            _ => (Op::SExt, "__s_add_sat"),
        };
        let product = self.call_scalar(function, &factors, Type::I32)?;
        let product = self.b.resize(extend, ty, product);
        if let Spv::SDot | Spv::UDot | Spv::SUDot = inst.op {
            return one(product);
        }
        let accumulator = self.scalar(inst, 4)?;
        let name = format!("{add_saturated}_{}", ty.name());
        one(self.call_scalar(&name, &[product, accumulator], ty)?)
    }
}
