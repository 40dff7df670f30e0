//! Taking vectors, arrays and structures apart and putting them together. Only dynamic indices cost code.

use super::reader::{FIRST, Outcome, Reader, one, several};
use crate::error::Result;
use crate::module::{Id, Instruction, Kind};
use spirv::Op as Spv;
use std::ops::Range;
use tuff_ir::{Builder, Op, Value};

impl Reader<'_, '_> {
    pub(super) fn composite(&mut self, inst: Instruction) -> Outcome {
        match inst.op {
            Spv::Undef => {
                let types = self.result_types(inst)?;
                several(types.into_iter().map(|ty| self.b.undef(ty)))
            }
            Spv::CopyObject | Spv::CopyLogical | Spv::ExpectKHR => {
                Ok(Some(self.operand(inst, FIRST)?.parts))
            }
            Spv::CompositeConstruct | Spv::SampledImage => {
                self.concatenate(inst.from(FIRST)).map(Some)
            }
            Spv::CompositeExtract => {
                let whole = self.operand(inst, 2)?;
                let range = self.member(inst, whole.ty, inst.from(3))?;
                Ok(Some(whole.parts[range].into()))
            }
            Spv::CompositeInsert => {
                let new = self.operand(inst, 2)?;
                let mut whole = self.operand(inst, 3)?;
                let range = self.member(inst, whole.ty, inst.from(4))?;
                for (part, new) in whole.parts[range].iter_mut().zip(new.parts) {
                    *part = new;
                }
                Ok(Some(whole.parts))
            }
            Spv::VectorShuffle => {
                let lanes = self.concatenate(&[inst.word(2)?, inst.word(3)?])?;
                let ty = self.result_element(inst)?;
                let undefined = self.b.undef(ty);
                let lane = |&index: &u32| lanes.get(index as usize).copied().unwrap_or(undefined);
                several(inst.from(4).iter().map(lane))
            }
            Spv::VectorExtractDynamic => {
                let lanes = self.parts(inst, 2)?;
                let index = self.scalar(inst, 3)?;
                one(pick(&mut self.b, &lanes, index))
            }
            Spv::VectorInsertDynamic => {
                let mut lanes = self.parts(inst, 2)?;
                let new = self.scalar(inst, 3)?;
                let index = self.scalar(inst, 4)?;
                for (position, lane) in (0..).zip(&mut lanes) {
                    let is_here = self.b.binary_imm(Op::Eq, index, position);
                    *lane = self.b.select(is_here, new, *lane);
                }
                Ok(Some(lanes))
            }
            _ => Ok(None),
        }
    }

    /// Which parts of a `ty` the member at `path` has.
    fn member(&self, inst: Instruction, mut ty: Id, path: &[u32]) -> Result<Range<usize>> {
        let part_count = |ty: Id| self.module.ty(ty).map(|info| info.part_count as usize);
        let mut start = 0;
        for &index in path {
            let index = index as usize;
            match &self.module.ty(ty)?.kind {
                &Kind::Sequence { element, count } if (index as u64) < count => {
                    start += index * part_count(element)?;
                    ty = element;
                }
                Kind::Struct(members) if index < members.len() => {
                    for earlier in &members[..index] {
                        start += part_count(earlier.ty)?;
                    }
                    ty = members[index].ty;
                }
                _ => return Err(inst.malformed("names no member")),
            }
        }
        Ok(start..start + part_count(ty)?)
    }
}

/// The lane that the low bits of `index` name, by a tree of selects.
pub(super) fn pick(b: &mut Builder, lanes: &[Value], index: Value) -> Value {
    if let [lane] = lanes {
        return *lane;
    }
    let half = lanes.len().next_power_of_two() / 2;
    let low = pick(b, &lanes[..half], index);
    let high = pick(b, &lanes[half..], index);
    let bit = b.binary_imm(Op::And, index, half as u64);
    let is_high = b.binary_imm(Op::Ne, bit, 0);
    b.select(is_high, high, low)
}
