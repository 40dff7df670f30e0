//! Image instructions. Addressing and channel orders are the library's work; see its `image.cl`.

use super::{Outcome, Reader, calls, no_result, one};
use crate::error::Result;
use crate::module::{Instruction, Kind};
use spirv::Op as Spv;
use tuff_abi::{Access, Addressing, ImageProperty, ImageShape, Sampler};
use tuff_ir::{Image, Op, Type, Value, Values};

/// What the `cl_channel_order` and `cl_channel_type` constants add to SPIR-V's numbers.
const FIRST_ORDER: u64 = 0x10b0;
const FIRST_TYPE: u64 = 0x10d0;

/// An image as a value: its argument's number, bit 16 if the device cannot filter it, bit 17 if its channels are
/// narrow, and its last mip level.
pub(super) fn image_bits(arg: u32, texels: tuff_abi::Texels) -> u32 {
    let flags = u32::from(texels.unfiltered) | u32::from(texels.narrow) << 1;
    arg | flags << 16 | u32::from(texels.last_level) << 18
}

/// The argument's number and the last level.
pub fn image_from_bits(bits: u32) -> (u32, u8) {
    (bits & 0xffff, (bits >> 18) as u8 & 31)
}

/// A sampler as a value: bit 0 for normalised coordinates, the addressing mode, bit 4 for linear, and from bit 5
/// what it says of mip levels.
pub(super) fn sampler_bits(sampler: &Sampler) -> u32 {
    let mips = u32::from(sampler.mips.linear)
        | u32::from(sampler.mips.margins[0]) << 1
        | u32::from(sampler.mips.margins[1]) << 13;
    u32::from(sampler.normalized)
        | (sampler.addressing as u32) << 1
        | u32::from(sampler.linear) << 4
        | mips << 5
}

/// The library chooses mip levels, so the device's sampler says nothing of them.
pub fn sampler_from_bits(bits: u64) -> Sampler {
    let addressing = match bits >> 1 & 7 {
        1 => Addressing::ClampToEdge,
        2 => Addressing::Clamp,
        3 => Addressing::Repeat,
        4 => Addressing::MirroredRepeat,
        _ => Addressing::None,
    };
    Sampler {
        normalized: bits & 1 != 0,
        addressing,
        linear: bits & 16 != 0,
        mips: Default::default(),
    }
}

/// An image operand, with the sampler if it has one.
struct Subject {
    image: Value,
    sampler: Option<Value>,
    dimensions: usize,
    arrayed: bool,
    access: Access,
}

impl Reader<'_, '_> {
    pub(super) fn literal_sampler(&mut self, inst: Instruction) -> Result<Value> {
        Ok(self.int(inst.word(3)? & 1 | (inst.word(2)? & 7) << 1 | (inst.word(4)? & 1) << 4))
    }

    pub(super) fn image(&mut self, inst: Instruction) -> Outcome {
        match inst.op {
            Spv::Image => one(self.subject(inst, 2)?.image),
            Spv::ImageRead | Spv::ImageFetch | Spv::ImageSampleExplicitLod => self.read_image(inst),
            Spv::ImageWrite => self.write_image(inst),
            Spv::ImageQuerySize | Spv::ImageQuerySizeLod => {
                let (subject, ty) = (self.subject(inst, 2)?, self.result_element(inst)?);
                let sizes = [
                    ImageProperty::Width,
                    ImageProperty::Height,
                    ImageProperty::Depth,
                ];
                let properties = sizes[..subject.dimensions]
                    .iter()
                    .chain(subject.arrayed.then_some(&sizes[2]));
                let level = if inst.op == Spv::ImageQuerySizeLod {
                    self.word(inst, 3)?
                } else {
                    self.int(0)
                };
                let size = |(axis, &property): (usize, &ImageProperty)| {
                    let mut size = self.query(subject.image, property);
                    if axis < subject.dimensions && self.b.as_const(level) != Some(0) {
                        size = self.b.binary(Op::LShr, size, level);
                        size = self.b.binary_imm(Op::UMax, size, 1);
                    }
                    self.b.resize(Op::ZExt, ty, size)
                };
                Ok(Some(properties.enumerate().map(size).collect()))
            }
            Spv::ImageQueryLevels => {
                let image = self.subject(inst, 2)?.image;
                self.call_library("__image_levels_of", &[image], &[Type::I32])
                    .map(Some)
            }
            Spv::ImageQueryOrder | Spv::ImageQueryFormat => {
                let (property, first) = match inst.op {
                    Spv::ImageQueryOrder => (ImageProperty::ChannelOrder, FIRST_ORDER),
                    _ => (ImageProperty::ChannelType, FIRST_TYPE),
                };
                let image = self.subject(inst, 2)?.image;
                let value = self.query(image, property);
                one(self.b.binary_imm(Op::ISub, value, first))
            }
            _ => Ok(None),
        }
    }

    fn query(&mut self, image: Value, property: ImageProperty) -> Value {
        let property = self.int(property as u32);
        self.b
            .emit(Op::Image(Image::Query), Type::I32, &[image, property])
    }

    fn subject(&mut self, inst: Instruction, index: usize) -> Result<Subject> {
        let operand = self.operand(inst, index)?;
        let ty = if let Kind::SampledImage(image) = self.module.ty(operand.ty)?.kind {
            image
        } else {
            operand.ty
        };
        let Kind::Image(shape, access) = self.module.ty(ty)?.kind else {
            return Err(inst.malformed("needs an image"));
        };
        let (dimensions, arrayed) = match shape {
            ImageShape::D1 | ImageShape::D1Buffer => (1, false),
            ImageShape::D1Array => (1, true),
            ImageShape::D2 => (2, false),
            ImageShape::D2Array => (2, true),
            ImageShape::D3 => (3, false),
        };
        Ok(Subject {
            image: operand.parts[0],
            sampler: operand.parts.get(1).copied(),
            dimensions,
            arrayed,
            access,
        })
    }

    /// x, y and z, where z is an array's layer and those that the image lacks are zero.
    fn coordinates(
        &mut self,
        inst: Instruction,
        index: usize,
        subject: &Subject,
    ) -> Result<[Value; 3]> {
        let given = self.parts(inst, index)?;
        if given.len() < subject.dimensions + usize::from(subject.arrayed) {
            return Err(inst.malformed("has too few coordinates"));
        }
        let mut coordinates = [self.b.func.constant(self.b.func[given[0]].ty, 0); 3];
        coordinates[..subject.dimensions].copy_from_slice(&given[..subject.dimensions]);
        if subject.arrayed {
            coordinates[2] = given[subject.dimensions];
        }
        Ok(coordinates)
    }

    /// The `f32` level that a sampling names or that its gradients give, unless it is plainly the first.
    fn level_of_detail(&mut self, inst: Instruction, subject: &Subject) -> Result<Option<Value>> {
        let mask =
            spirv::ImageOperands::from_bits_truncate(inst.from(4).first().copied().unwrap_or(0));
        if mask.contains(spirv::ImageOperands::GRAD) {
            let (mut args, zero) = (vec![subject.image], self.b.constant(Type::F32, 0));
            for index in [5, 6] {
                args.extend(
                    self.parts(inst, index)?
                        .into_iter()
                        .take(subject.dimensions)
                        .chain([zero; 3])
                        .take(3),
                );
            }
            return Ok(self
                .call_library("__level_of_gradients", &args, &[Type::F32])?
                .pop());
        }
        let level = mask
            .contains(spirv::ImageOperands::LOD)
            .then(|| self.scalar(inst, 5))
            .transpose()?;
        Ok(level.filter(|&level| self.b.as_const(level) != Some(0)))
    }

    fn read_image(&mut self, inst: Instruction) -> Outcome {
        let (subject, wanted) = (self.subject(inst, 2)?, self.result_element(inst)?);
        let coordinates = self.coordinates(inst, 3, &subject)?;
        let texel = if wanted.is_float() {
            Type::F32
        } else {
            Type::I32
        };
        let mut args: Values = [subject.image].into_iter().chain(coordinates).collect();
        let name = match subject.sampler {
            Some(sampler) => {
                args.extend([
                    sampler,
                    self.int(subject.dimensions as u32),
                    self.int(subject.arrayed.into()),
                ]);
                match self.level_of_detail(inst, &subject)? {
                    _ if !self.b[coordinates[0]].ty.is_float() => "sample_image_at",
                    Some(level) => {
                        args.push(level);
                        "sample_image_levels"
                    }
                    None => "sample_image",
                }
            }
            None if subject.access == Access::Read => "fetch_image",
            None => "read_image",
        };
        let callee = self.library(&format!("__{name}_{}", texel.name()))?;
        let lanes = calls::call(&mut self.b, callee, &args, &[texel; 4]);
        let convert = |&lane: &Value| {
            if wanted.is_float() {
                self.b.emit(Op::FConvert, wanted, &[lane])
            } else {
                lane
            }
        };
        Ok(Some(
            lanes
                .iter()
                .take(self.module.parts(inst.word(0)?)?.len())
                .map(convert)
                .collect(),
        ))
    }

    fn write_image(&mut self, inst: Instruction) -> Outcome {
        let (subject, lanes) = (self.subject(inst, 0)?, self.parts(inst, 2)?);
        let float = self.b[lanes[0]].ty.is_float();
        let mut args: Values = [subject.image]
            .into_iter()
            .chain(self.coordinates(inst, 1, &subject)?)
            .collect();
        let convert = |&lane: &Value| {
            if float {
                self.b.emit(Op::FConvert, Type::F32, &[lane])
            } else {
                lane
            }
        };
        args.extend(lanes.iter().cycle().take(4).map(convert));
        let has_level = inst
            .from(3)
            .first()
            .is_some_and(|mask| mask & spirv::ImageOperands::LOD.bits() != 0);
        args.push(if has_level {
            self.word(inst, 4)?
        } else {
            self.int(0)
        });
        let callee = self.library(if float {
            "__write_image_f32"
        } else {
            "__write_image_i32"
        })?;
        calls::call(&mut self.b, callee, &args, &[]);
        no_result()
    }
}
