//! Taking vectors, arrays and structures apart and putting them together. Only dynamic indices cost code.

use super::{Outcome, Reader, one};
use crate::error::Result;
use crate::module::{Id, Instruction, Kind};
use spirv::Op as Spv;
use std::ops::Range;
use tuff_ir::{Builder, Op, Value, Values};

impl Reader<'_, '_> {
    pub(super) fn composite(&mut self, inst: Instruction) -> Outcome {
        Ok(Some(match inst.op {
            Spv::Undef => self
                .module
                .parts(inst.word(0)?)?
                .iter()
                .map(|part| self.b.undef(part.1))
                .collect(),
            Spv::CopyObject | Spv::CopyLogical | Spv::ExpectKHR => self.operand(inst, 2)?.parts,
            Spv::CompositeConstruct | Spv::SampledImage => self.concatenate(inst.from(2))?,
            Spv::CompositeExtract => {
                let whole = self.operand(inst, 2)?;
                whole.parts[self.member(inst, whole.ty, inst.from(3))?].into()
            }
            Spv::CompositeInsert => {
                let (new, mut whole) = (self.operand(inst, 2)?.parts, self.operand(inst, 3)?);
                let range = self.member(inst, whole.ty, inst.from(4))?;
                whole.parts[range]
                    .iter_mut()
                    .zip(new)
                    .for_each(|(part, new)| *part = new);
                whole.parts
            }
            Spv::VectorShuffle => {
                let (lanes, ty) = (
                    self.concatenate(&[inst.word(2)?, inst.word(3)?])?,
                    self.result_element(inst)?,
                );
                let undefined = self.b.undef(ty);
                inst.from(4)
                    .iter()
                    .map(|&index| lanes.get(index as usize).copied().unwrap_or(undefined))
                    .collect()
            }
            Spv::VectorExtractDynamic => {
                let (lanes, index) = (self.parts(inst, 2)?, self.scalar(inst, 3)?);
                return one(pick(&mut self.b, &lanes, index));
            }
            Spv::VectorInsertDynamic => {
                let (lanes, new, index) = (
                    self.parts(inst, 2)?,
                    self.scalar(inst, 3)?,
                    self.scalar(inst, 4)?,
                );
                let replace = |(position, old): (u64, Value)| {
                    let here = self.b.binary_imm(Op::Eq, index, position);
                    self.b.select(here, new, old)
                };
                (0..).zip(lanes).map(replace).collect()
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn concatenate(&mut self, ids: &[Id]) -> Result<Values> {
        let mut parts = Values::new();
        for &id in ids {
            parts.extend(self.value(id)?.parts);
        }
        Ok(parts)
    }

    /// Which parts of a `ty` the member at `path` has.
    fn member(&self, inst: Instruction, mut ty: Id, path: &[u32]) -> Result<Range<usize>> {
        let count = |ty: Id| self.module.ty(ty).map(|info| info.parts as usize);
        let mut start = 0;
        for &index in path {
            match &self.module.ty(ty)?.kind {
                Kind::Sequence(element, length) if u64::from(index) < *length => {
                    (ty, start) = (*element, start + index as usize * count(*element)?);
                }
                Kind::Struct(fields) if (index as usize) < fields.len() => {
                    start += fields[..index as usize]
                        .iter()
                        .map(|field| count(field.0))
                        .sum::<Result<usize>>()?;
                    ty = fields[index as usize].0;
                }
                _ => return Err(inst.malformed("names no member")),
            }
        }
        Ok(start..start + count(ty)?)
    }
}

/// The lane that the low bits of `index` name, by a tree of selects.
pub(super) fn pick(b: &mut Builder, lanes: &[Value], index: Value) -> Value {
    if let [lane] = lanes {
        return *lane;
    }
    let half = lanes.len().next_power_of_two() / 2;
    let (low, high) = (
        pick(b, &lanes[..half], index),
        pick(b, &lanes[half..], index),
    );
    let bit = b.binary_imm(Op::And, index, half as u64);
    let is_high = b.binary_imm(Op::Ne, bit, 0);
    b.select(is_high, high, low)
}
