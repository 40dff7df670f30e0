//! The OpenCL.std instructions. Most are calls into the built-in library.

use super::arithmetic::{is_negative, unfused_mad};
use super::calls::call_one;
use super::composites::pick;
use super::copy::{Place, element};
use super::reader::{Outcome, Reader, no_result, several};
use crate::error::{Result, fail};
use crate::module::Instruction;
use spirv::{FPRoundingMode, OpenclStd100Op as CLOp};
use tuff_ir::{Access, Op, Type, Value, Values};

/// Where an extended instruction's own operands begin.
const FIRST: usize = 4;

impl Reader<'_, '_> {
    pub(super) fn opencl_std(&mut self, inst: Instruction) -> Outcome {
        if inst.op != spirv::Op::ExtInst {
            return Ok(None);
        }
        let set = inst.word(2)?;
        if !self.module.opencl_std.contains(&set) {
            let name = self.module.definition(set)?.string(1)?;
            fail!(Unsupported, "the extended instruction set {name}");
        }
        let Some(op) = CLOp::from_u32(inst.word(3)?) else {
            return Err(inst.malformed("is not in OpenCL.std"));
        };
        match op {
            CLOp::mad if self.setting.target.quirks.unfused_mad => {
                self.map(inst, FIRST, unfused_mad)
            }
            CLOp::mad => self.map(inst, FIRST, |b, args: [Value; 3]| {
                b.emit(Op::Mad, b[args[0]].ty, &args)
            }),
            CLOp::select => {
                // A vector's lanes are chosen by their top bits, and a scalar by any bit.
                let is_vector = self.module.ty(inst.result_type()?)?.part_count > 1;
                self.map(inst, FIRST, |b, [no, yes, mask]| {
                    let condition = if is_vector {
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
                let mut lanes = self.parts(inst, FIRST)?;
                let mut mask = self.parts(inst, FIRST + 1)?;
                if op == CLOp::shuffle2 {
                    lanes.extend(mask);
                    mask = self.parts(inst, FIRST + 2)?;
                }
                several(mask.iter().map(|&index| pick(&mut self.b, &lanes, index)))
            }
            CLOp::vloadn | CLOp::vload_half | CLOp::vload_halfn | CLOp::vloada_halfn => {
                self.vector_load(inst, op)
            }
            CLOp::vstoren | CLOp::vstore_half | CLOp::vstore_halfn | CLOp::vstorea_halfn => {
                self.vector_store(inst, op, FPRoundingMode::RTE as u32)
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
            | CLOp::fast_normalize => self
                .library_vectors(&format!("{op:?}"), inst, FIRST)
                .map(Some),
            _ => self
                .library_lanes(&format!("{op:?}"), inst, FIRST)
                .map(Some),
        }
    }

    /// Where the vector of a `vload` or `vstore` is. Its offset is operand `at`, and its pointer the next.
    fn vector_place(
        &mut self,
        inst: Instruction,
        at: usize,
        op: CLOp,
        ty: Type,
        lanes: u32,
    ) -> Result<Place> {
        let offset = self.wide(inst, at)?;
        let base = self.place(inst, at + 1, &[])?;
        let (stride, align) = match op {
            // These give a vector of three the room of four, and promise its alignment.
            CLOp::vloada_halfn | CLOp::vstorea_halfn | CLOp::vstorea_halfn_r => {
                let size = ty.bytes() * lanes.next_power_of_two();
                (size, size)
            }
            _ => (ty.bytes() * lanes, ty.bytes()),
        };
        Ok(Place {
            access: Access::new(base.access.space, align),
            address: element(&mut self.b, base.address, offset, stride.into()),
        })
    }

    /// Halves are loaded and stored as their bits, so that the device needs no such type.
    fn vector_load(&mut self, inst: Instruction, op: CLOp) -> Outcome {
        let result = self.result_element(inst)?;
        let lanes = self.result_types(inst)?.len() as u32;
        let reads_halves = op != CLOp::vloadn;
        let ty = if reads_halves { Type::I16 } else { result };
        let place = self.vector_place(inst, FIRST, op, ty, lanes)?;
        let mut values = Values::new();
        for lane in 0..lanes {
            let offset = (lane * ty.bytes()).into();
            values.push(self.b.load(ty, place.access, place.address, offset));
        }
        if reads_halves {
            let widen = self.library("__half_to_f32")?;
            for value in &mut values {
                let single = call_one(&mut self.b, widen, &[*value], Type::F32);
                *value = self.b.emit(Op::FConvert, result, &[single]);
            }
        }
        Ok(Some(values))
    }

    fn vector_store(&mut self, inst: Instruction, op: CLOp, rounding_mode: u32) -> Outcome {
        let mut values = self.parts(inst, FIRST)?;
        if op != CLOp::vstoren {
            let from = self.b[values[0]].ty;
            let narrow = self.library(&format!("__{}_to_half", from.name()))?;
            let mode = self.int(rounding_mode);
            for value in &mut values {
                *value = call_one(&mut self.b, narrow, &[*value, mode], Type::I16);
            }
        }
        let ty = self.b[values[0]].ty;
        let place = self.vector_place(inst, FIRST + 1, op, ty, values.len() as u32)?;
        for (lane, value) in (0..).zip(values) {
            let offset = lane * u64::from(ty.bytes());
            self.b.store(place.access, place.address, offset, value);
        }
        no_result()
    }
}
