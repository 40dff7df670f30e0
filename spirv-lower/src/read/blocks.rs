//! The block reads and writes of `SPV_INTEL_subgroups`. A sub-group's work-items take neighbouring elements, and each
//! further lane of a vector lies a whole sub-group on in a buffer, or a row down in an image.

use super::copy::{Place, element};
use super::reader::{FIRST, Outcome, Reader, no_result};
use crate::error::Result;
use crate::module::{Instruction, Kind};
use spirv::Op as Spv;
use tuff_abi::ImageShape;
use tuff_ir::{Access, Op, Type, Value, Values};

/// Where a work-item's first element is in an image.
struct Corner {
    image: Value,
    /// In bytes.
    x: Value,
    y: Value,
    /// 1 unless the image is `read_only`.
    is_writable: Value,
}

impl Reader<'_, '_> {
    pub(super) fn block_access(&mut self, inst: Instruction) -> Outcome {
        match inst.op {
            Spv::SubgroupBlockReadINTEL => {
                let mut values = Values::new();
                for (lane, ty) in (0..).zip(self.result_types(inst)?) {
                    let place = self.block_element(inst, FIRST, ty, lane)?;
                    values.push(self.b.load(ty, place.access, place.address, 0));
                }
                Ok(Some(values))
            }
            Spv::SubgroupBlockWriteINTEL => {
                for (lane, value) in (0..).zip(self.parts(inst, 1)?) {
                    let place = self.block_element(inst, 0, self.b[value].ty, lane)?;
                    self.b.store(place.access, place.address, 0, value);
                }
                no_result()
            }
            Spv::SubgroupImageBlockReadINTEL => self.read_image_block(inst),
            Spv::SubgroupImageBlockWriteINTEL => self.write_image_block(inst),
            _ => Ok(None),
        }
    }

    /// The pointer is operand `at`.
    fn block_element(
        &mut self,
        inst: Instruction,
        at: usize,
        ty: Type,
        lane: u64,
    ) -> Result<Place> {
        let start = self.place(inst, at, &[])?;
        let size = u64::from(self.sub_group_size()?);
        let own = self.sub_group_local_id()?;
        let own = self.b.emit(Op::ZExt, Type::I64, &[own]);
        let index = self.b.binary_imm(Op::IAdd, own, lane * size);
        Ok(Place {
            access: Access::new(start.access.space, ty.bytes()),
            address: element(&mut self.b, start.address, index, ty.bytes().into()),
        })
    }

    /// The image is operand `at`, and the coordinate the next.
    fn corner(&mut self, inst: Instruction, at: usize, ty: Type) -> Result<Corner> {
        let image = self.operand(inst, at)?;
        let coordinate = self.parts(inst, at + 1)?;
        let (&Kind::Image(ImageShape::D2, access), &[x, y]) =
            (&self.module.ty(image.ty)?.kind, &coordinate[..])
        else {
            return Err(inst.malformed("needs a 2D image and two coordinates"));
        };
        let own = self.sub_group_local_id()?;
        let before = self.b.binary_imm(Op::IMul, own, ty.bytes().into());
        Ok(Corner {
            image: image.parts[0],
            x: self.b.binary(Op::IAdd, x, before),
            y,
            is_writable: self.int((access != tuff_abi::Access::Read).into()),
        })
    }

    fn read_image_block(&mut self, inst: Instruction) -> Outcome {
        let ty = self.result_element(inst)?;
        let corner = self.corner(inst, FIRST, ty)?;
        let mut values = Values::new();
        for row in 0..self.result_types(inst)?.len() as u64 {
            let y = self.b.binary_imm(Op::IAdd, corner.y, row);
            let mut words = Values::new();
            for skip in (0..u64::from(ty.bytes())).step_by(4) {
                let x = self.b.binary_imm(Op::IAdd, corner.x, skip);
                let args = [corner.image, x, y, corner.is_writable];
                words.push(self.call_scalar("__read_image_word", &args, Type::I32)?);
            }
            let bits = self.b.join(ty.as_int().max(Type::I32), &words);
            values.push(super::groups::from_bits(&mut self.b, bits, ty));
        }
        Ok(Some(values))
    }

    fn write_image_block(&mut self, inst: Instruction) -> Outcome {
        let values = self.parts(inst, 2)?;
        let ty = self.b[values[0]].ty;
        let corner = self.corner(inst, 0, ty)?;
        let bytes = self.int(ty.bytes().min(4));
        for (row, value) in (0..).zip(values) {
            let y = self.b.binary_imm(Op::IAdd, corner.y, row);
            for (word, piece) in (0..).zip(self.b.split(value, 4)) {
                let x = self.b.binary_imm(Op::IAdd, corner.x, 4 * word);
                let piece = self.b.resize(Op::ZExt, Type::I32, piece);
                self.call_library(
                    "__write_image_bytes",
                    &[corner.image, x, y, piece, bytes],
                    &[],
                )?;
            }
        }
        no_result()
    }
}
