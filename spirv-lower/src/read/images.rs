//! Image instructions. Addressing and channel orders are the library's work; see its `image.cl`.

use super::reader::{FIRST, Outcome, Reader, no_result, one, several};
use crate::error::Result;
use crate::module::{Instruction, Kind};
use smallvec::smallvec;
use spirv::{ImageOperands, Op as Spv};
use tuff_abi::{Access, Addressing, ImageProperty, ImageShape, Mips, Sampler};
use tuff_ir::{Image, Op, Type, Value, Values};

/// What the `cl_channel_order` and `cl_channel_type` constants add to SPIR-V's numbers.
const FIRST_CHANNEL_ORDER: u64 = 0x10b0;
const FIRST_CHANNEL_TYPE: u64 = 0x10d0;
/// The library takes and gives this many, whatever the image's order.
const CHANNELS: usize = 4;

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
        let sampler = Sampler {
            addressing: Addressing::from_number(inst.word(2)?),
            normalized: inst.word(3)? != 0,
            linear: inst.word(4)? != 0,
            mips: Mips::default(),
        };
        Ok(self.int(sampler.to_bits()))
    }

    pub(super) fn image(&mut self, inst: Instruction) -> Outcome {
        match inst.op {
            Spv::Image => one(self.subject(inst, FIRST)?.image),
            Spv::ImageRead | Spv::ImageFetch | Spv::ImageSampleExplicitLod => self.read_image(inst),
            Spv::ImageWrite => self.write_image(inst),
            Spv::ImageQuerySize | Spv::ImageQuerySizeLod => self.image_size(inst),
            Spv::ImageQueryLevels => {
                let image = self.subject(inst, FIRST)?.image;
                one(self.call_scalar("__image_levels_of", &[image], Type::I32)?)
            }
            Spv::ImageQueryOrder | Spv::ImageQueryFormat => {
                let (property, first) = match inst.op {
                    Spv::ImageQueryOrder => (ImageProperty::ChannelOrder, FIRST_CHANNEL_ORDER),
                    _ => (ImageProperty::ChannelType, FIRST_CHANNEL_TYPE),
                };
                let image = self.subject(inst, FIRST)?.image;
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

    /// Each side at the level asked for, then an array's layers, which are the same at all levels.
    fn image_size(&mut self, inst: Instruction) -> Outcome {
        const SIDES: [ImageProperty; 3] = [
            ImageProperty::Width,
            ImageProperty::Height,
            ImageProperty::Depth,
        ];
        let subject = self.subject(inst, FIRST)?;
        let level = match inst.op {
            Spv::ImageQuerySizeLod => self.word(inst, 3)?,
            _ => self.int(0),
        };
        let mut sizes = Values::new();
        for &property in &SIDES[..subject.dimensions] {
            let mut side = self.query(subject.image, property);
            if self.b.as_const(level) != Some(0) {
                side = self.b.binary(Op::LShr, side, level);
                side = self.b.binary_imm(Op::UMax, side, 1);
            }
            sizes.push(side);
        }
        if subject.arrayed {
            sizes.push(self.query(subject.image, ImageProperty::Depth));
        }
        let ty = self.result_element(inst)?;
        several(sizes.iter().map(|&size| self.b.resize(Op::ZExt, ty, size)))
    }

    fn subject(&mut self, inst: Instruction, index: usize) -> Result<Subject> {
        let operand = self.operand(inst, index)?;
        let ty = match self.module.ty(operand.ty)?.kind {
            Kind::SampledImage(image) => image,
            _ => operand.ty,
        };
        let Kind::Image(shape, access) = self.module.ty(ty)?.kind else {
            return Err(inst.malformed("needs an image"));
        };
        Ok(Subject {
            image: operand.parts[0],
            sampler: operand.parts.get(1).copied(),
            dimensions: match shape {
                ImageShape::D1 | ImageShape::D1Buffer | ImageShape::D1Array => 1,
                ImageShape::D2 | ImageShape::D2Array => 2,
                ImageShape::D3 => 3,
            },
            arrayed: matches!(shape, ImageShape::D1Array | ImageShape::D2Array),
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
        let ty = self.b[given[0]].ty;
        let mut coordinates = [self.b.constant(ty, 0); 3];
        coordinates[..subject.dimensions].copy_from_slice(&given[..subject.dimensions]);
        if subject.arrayed {
            coordinates[2] = given[subject.dimensions];
        }
        Ok(coordinates)
    }

    /// The `f32` level that a sampling names or that its gradients give, unless it is plainly the first.
    fn level_of_detail(&mut self, inst: Instruction, subject: &Subject) -> Result<Option<Value>> {
        let mask = image_operands(inst, 4);
        if mask.contains(ImageOperands::GRAD) {
            let zero = self.b.constant(Type::F32, 0);
            let mut args = vec![subject.image];
            for index in [5, 6] {
                let mut gradient = self.parts(inst, index)?;
                gradient.truncate(subject.dimensions);
                gradient.resize(3, zero);
                args.extend(gradient);
            }
            return self
                .call_scalar("__level_of_gradients", &args, Type::F32)
                .map(Some);
        }
        if !mask.contains(ImageOperands::LOD) {
            return Ok(None);
        }
        let level = self.scalar(inst, 5)?;
        Ok((self.b.as_const(level) != Some(0)).then_some(level))
    }

    fn read_image(&mut self, inst: Instruction) -> Outcome {
        let subject = self.subject(inst, FIRST)?;
        let [x, y, z] = self.coordinates(inst, 3, &subject)?;
        let mut args: Values = smallvec![subject.image, x, y, z];
        let name = match subject.sampler {
            Some(sampler) => {
                let dimensions = self.int(subject.dimensions as u32);
                let arrayed = self.int(subject.arrayed.into());
                args.extend([sampler, dimensions, arrayed]);
                match self.level_of_detail(inst, &subject)? {
                    _ if !self.b[x].ty.is_float() => "sample_image_at",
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
        let wanted = self.result_element(inst)?;
        let channel = channel_type(wanted);
        let function = format!("__{name}_{}", channel.name());
        let mut texel = self.call_library(&function, &args, &[channel; CHANNELS])?;
        // A depth image gives one channel.
        texel.truncate(self.result_types(inst)?.len());
        several(texel.iter().map(|&lane| self.convert_channel(lane, wanted)))
    }

    fn write_image(&mut self, inst: Instruction) -> Outcome {
        let subject = self.subject(inst, 0)?;
        let [x, y, z] = self.coordinates(inst, 1, &subject)?;
        let texel = self.parts(inst, 2)?;
        let channel = channel_type(self.b[texel[0]].ty);
        let mut args: Values = smallvec![subject.image, x, y, z];
        for &lane in texel.iter().cycle().take(CHANNELS) {
            args.push(self.convert_channel(lane, channel));
        }
        let level = if image_operands(inst, 3).contains(ImageOperands::LOD) {
            self.word(inst, 4)?
        } else {
            self.int(0)
        };
        args.push(level);
        self.call_library(&format!("__write_image_{}", channel.name()), &args, &[])?;
        no_result()
    }

    /// Between halves and floats. Integers stay as they are.
    fn convert_channel(&mut self, value: Value, ty: Type) -> Value {
        if ty.is_float() {
            self.b.emit(Op::FConvert, ty, &[value])
        } else {
            value
        }
    }
}

/// The type in which the library passes the channels that a kernel has as `ty`.
fn channel_type(ty: Type) -> Type {
    if ty.is_float() { Type::F32 } else { Type::I32 }
}

fn image_operands(inst: Instruction, index: usize) -> ImageOperands {
    ImageOperands::from_bits_truncate(inst.optional(index).unwrap_or(0))
}
