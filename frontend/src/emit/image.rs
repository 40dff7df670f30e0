//! Image reads, writes and queries.

use super::Emitter;
use super::builder::{Id, NO_VALUE};
use crate::builtins::Builtin;
use crate::tree::ExprId;
use crate::types::{Kind, Scalar, Type};
use spirv::{ImageOperands, Op};
use tuff_abi::ImageShape;

/// SPIR-V's integers have no sign, so an operand says how a texel's channels are extended.
fn extension(texel: Type) -> ImageOperands {
    match texel.element() {
        Scalar::Int => ImageOperands::SIGN_EXTEND,
        Scalar::UInt => ImageOperands::ZERO_EXTEND,
        _ => ImageOperands::NONE,
    }
}

impl Emitter<'_> {
    pub(super) fn read_image(&mut self, arguments: &[ExprId], ty: Type) -> Id {
        let mut operands = self.values(arguments);
        let four = Type::number(ty.element(), 4);
        let texel = if let [image, sampler, coordinate, ref detail @ ..] = operands[..] {
            let image_type = self.value_type(self.tree[arguments[0]].ty);
            let sampled_type = self
                .module
                .intern(Op::TypeSampledImage, None, &[image_type]);
            let sampled = self.op(Op::SampledImage, sampled_type, &[image, sampler]);
            let mask = if detail.len() == 2 {
                ImageOperands::GRAD
            } else {
                ImageOperands::LOD
            } | extension(ty);
            let first = [self.constant(0, Scalar::Float.into())];
            if !detail.is_empty() {
                self.module.require(spirv::Capability::ImageMipmap);
            }
            let detail = if detail.is_empty() { &first } else { detail };
            self.typed(
                Op::ImageSampleExplicitLod,
                four,
                &[&[sampled, coordinate, mask.bits()], detail].concat(),
            )
        } else {
            operands.extend(Some(extension(ty).bits()).filter(|&mask| mask != 0));
            return self.typed(Op::ImageRead, ty, &operands);
        };
        if ty.is_vector() {
            texel
        } else {
            self.typed(Op::CompositeExtract, ty, &[texel, 0])
        }
    }

    pub(super) fn write_image(&mut self, arguments: &[ExprId]) -> Id {
        let mut operands = self.values(arguments);
        let level = (operands.len() == 4).then(|| operands.remove(2));
        let mut mask = extension(self.tree[arguments[arguments.len() - 1]].ty);
        if level.is_some() {
            self.module.require(spirv::Capability::ImageMipmap);
            mask |= ImageOperands::LOD;
        }
        operands.extend(
            Some(mask.bits())
                .filter(|&mask| mask != 0)
                .into_iter()
                .chain(level),
        );
        self.effect(Op::ImageWrite, &operands);
        NO_VALUE
    }

    pub(super) fn query_image(&mut self, builtin: Builtin, argument: ExprId, ty: Type) -> Id {
        let Kind::Image(image) = self.tree[argument].ty.kind else {
            unreachable!("a query takes an image")
        };
        let value = self.value(argument);
        let zero = self.module.word(0);
        if let Builtin::ImageFormat(op, first) = builtin {
            let operands = [self.typed(op, ty, &[value]), self.module.word(first.into())];
            return self.typed(Op::IAdd, ty, &operands);
        }
        let sizes = Type::number(
            Scalar::UInt,
            image.dimensions() + u8::from(image.is_array()),
        );
        let size = match image.shape {
            ImageShape::D1Buffer => self.typed(Op::ImageQuerySize, sizes, &[value]),
            _ => self.typed(Op::ImageQuerySizeLod, sizes, &[value, zero]),
        };
        match builtin {
            Builtin::ImageSize(at) if sizes.is_vector() => {
                let component = self.typed(Op::CompositeExtract, Type::UINT, &[size, at.into()]);
                self.convert(component, Type::UINT, ty)
            }
            Builtin::ImageDimensions if image.shape == ImageShape::D3 => {
                self.typed(Op::CompositeConstruct, ty, &[size, zero])
            }
            Builtin::ImageDimensions if image.is_array() => {
                self.typed(Op::VectorShuffle, ty, &[size, size, 0, 1])
            }
            _ => size,
        }
    }
}
