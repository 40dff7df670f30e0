//! The OpenCL.std instructions. Most are calls into the built-in library.

use super::arithmetic::is_negative;
use super::composites::pick;
use super::memory::element;
use super::{Outcome, Reader, no_result};
use crate::error::{Result, fail};
use crate::module::Instruction;
use spirv::OpenclStd100Op as CLOp;
use tuff_ir::{Access, Op, Type, Value, Values};

/// Where an extended instruction's own operands begin.
const FIRST: usize = 4;

impl Reader<'_, '_> {
    pub(super) fn opencl_std(&mut self, inst: Instruction) -> Outcome {
        if inst.op != spirv::Op::ExtInst {
            return Ok(None);
        }
        if !self.module.opencl_std.contains(&inst.word(2)?) {
            let set = self.module.definition(inst.word(2)?)?.string(1)?.0;
            if set.starts_with("NonSemantic.") || set.to_lowercase().contains("debug") {
                return no_result();
            }
            fail!(Unsupported, "the extended instruction set {set}");
        }
        let Some(op) = CLOp::from_u32(inst.word(3)?) else {
            return Err(inst.malformed("is not in OpenCL.std"));
        };
        match op {
            CLOp::mad => self.map(inst, FIRST, |b, args: [Value; 3]| {
                b.emit(Op::Mad, b[args[0]].ty, &args)
            }),
            CLOp::select => {
                let vector = self.module.ty(inst.word(0)?)?.parts > 1;
                self.map(inst, FIRST, |b, [no, yes, mask]| {
                    let condition = if vector {
                        is_negative(b, mask)
                    } else {
                        b.binary_imm(Op::Ne, mask, 0)
                    };
                    b.select(condition, yes, no)
                })
            }
            CLOp::bitselect => self.map(inst, FIRST, |b, args: [Value; 3]| {
                let ty = b[args[0]].ty;
                let [no, yes, mask] = args.map(|arg| b.bitcast(ty.as_int(), arg));
                let different = b.binary(Op::Xor, no, yes);
                let flipped = b.binary(Op::And, different, mask);
                let bits = b.binary(Op::Xor, no, flipped);
                b.bitcast(ty, bits)
            }),
            CLOp::shuffle | CLOp::shuffle2 => {
                let last = inst.words.len().max(FIRST + 2) - 1;
                let (mask, lanes) = (
                    self.parts(inst, last)?,
                    self.concatenate(&inst.words[FIRST..last])?,
                );
                Ok(Some(
                    mask.iter()
                        .map(|&index| pick(&mut self.b, &lanes, index))
                        .collect(),
                ))
            }
            CLOp::vloadn | CLOp::vload_half | CLOp::vload_halfn | CLOp::vloada_halfn => {
                self.vector_load(inst, op)
            }
            CLOp::vstoren | CLOp::vstore_half | CLOp::vstore_halfn | CLOp::vstorea_halfn => {
                self.vector_store(inst, op, 0)
            }
            CLOp::vstore_half_r | CLOp::vstore_halfn_r | CLOp::vstorea_halfn_r => {
                self.vector_store(inst, op, inst.word(FIRST + 3)?)
            }
            CLOp::printf => self.printf(inst, FIRST),
            CLOp::prefetch => no_result(),
            CLOp::cross
            | CLOp::length
            | CLOp::distance
            | CLOp::normalize
            | CLOp::fast_length
            | CLOp::fast_distance
            | CLOp::fast_normalize => self.library_vectors(&format!("{op:?}"), inst, FIRST),
            _ => self.library_lanes(&format!("{op:?}"), inst, FIRST),
        }
    }

    /// Where the vector of a `vload` or `vstore` is. Its offset is operand `at`, and its pointer the next.
    fn vector_place(
        &mut self,
        inst: Instruction,
        at: usize,
        op: CLOp,
        ty: Type,
        lanes: usize,
    ) -> Result<(Access, Value)> {
        let (offset, (access, base)) = (
            self.wide(inst, at, Op::ZExt)?,
            self.place(inst, at + 1, &[])?,
        );
        let aligned = matches!(
            op,
            CLOp::vloada_halfn | CLOp::vstorea_halfn | CLOp::vstorea_halfn_r
        );
        let stride = ty.bytes()
            * if aligned {
                lanes.next_power_of_two()
            } else {
                lanes
            } as u32;
        let access = Access::new(access.space, if aligned { stride } else { ty.bytes() });
        Ok((access, element(&mut self.b, base, offset, stride.into())))
    }

    fn vector_load(&mut self, inst: Instruction, op: CLOp) -> Outcome {
        let (result, lanes) = (
            self.result_element(inst)?,
            self.module.parts(inst.word(0)?)?.len(),
        );
        let ty = if op == CLOp::vloadn {
            result
        } else {
            Type::I16
        };
        let (access, address) = self.vector_place(inst, FIRST, op, ty, lanes)?;
        let offsets = (0..lanes as u64).map(|lane| lane * u64::from(ty.bytes()));
        let mut values: Values = offsets
            .map(|offset| self.b.load(ty, access, address, offset))
            .collect();
        if op != CLOp::vloadn {
            let widen = self.library("__half_to_f32")?;
            for value in &mut values {
                let single = self.call_one(widen, &[*value], Type::F32);
                *value = self.b.emit(Op::FConvert, result, &[single]);
            }
        }
        Ok(Some(values))
    }

    fn vector_store(&mut self, inst: Instruction, op: CLOp, rounding: u32) -> Outcome {
        let mut values = self.parts(inst, FIRST)?;
        if op != CLOp::vstoren {
            let (narrow, mode) = (
                self.library(&format!("__{}_to_half", self.b[values[0]].ty.name()))?,
                self.int(rounding),
            );
            values
                .iter_mut()
                .for_each(|value| *value = self.call_one(narrow, &[*value, mode], Type::I16));
        }
        let ty = self.b[values[0]].ty;
        let (access, address) = self.vector_place(inst, FIRST + 1, op, ty, values.len())?;
        (0..).zip(values).for_each(|(lane, value)| {
            self.b
                .store(access, address, lane * u64::from(ty.bytes()), value)
        });
        no_result()
    }
}
