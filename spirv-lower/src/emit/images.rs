//! Image reads and writes. A binding has one variable for each texel type that it is used with.

use super::function::Emitter;
use super::writer::{Id, write};
use crate::error::{Result, fail};
use spirv::{Capability, Decoration, Dim, ImageFormat, ImageOperands, Op as Spv, StorageClass};
use tuff_abi::{Access, ArgKind, Binding, ImageShape, Texels};
use tuff_ir::{Image, Type, Value};

/// A loaded image.
struct Loaded {
    id: Id,
    ty: Id,
    /// The type of its texels, a vector of four.
    texel: Id,
    shape: ImageShape,
    storage: bool,
}

impl Emitter<'_, '_> {
    pub fn image(&mut self, value: Value, op: Image) -> Result<()> {
        let args = &self.func[value].args;
        let lane = self.func[if op == Image::Write { args[4] } else { value }].ty;
        let image = self.load_image(args[0], lane)?;
        let coordinate = self.coordinate(
            &args[if op == Image::Sample { 2 } else { 1 }..],
            image.shape,
        );
        let level = self.id(args[args.len() - 1]);
        let (w, lod) = (&mut self.shader.w, ImageOperands::LOD.bits());
        let lanes = w.vector(lane, 4);
        let (op, operands) = match op {
            Image::Write => {
                let parts = self.ids(&args[4..]);
                let texel = self.step(Spv::CompositeConstruct, lanes, &parts);
                let texel = if lanes == image.texel {
                    texel
                } else {
                    self.step(Spv::Bitcast, image.texel, &[texel])
                };
                write(
                    &mut self.code,
                    Spv::ImageWrite,
                    &[&[image.id, coordinate, texel]],
                );
                return Ok(());
            }
            Image::Sample => {
                let (ty, combined) = (
                    w.ty(Spv::TypeSampler, &[]),
                    w.ty(Spv::TypeSampledImage, &[image.ty]),
                );
                let binding = self.func.as_const(args[1]).unwrap_or(0) as u32;
                let variable = w.descriptor(StorageClass::UniformConstant, binding, ty, &[]);
                let sampler = self.step(Spv::Load, ty, &[variable]);
                let sampled = self.step(Spv::SampledImage, combined, &[image.id, sampler]);
                (
                    Spv::ImageSampleExplicitLod,
                    vec![sampled, coordinate, lod, level],
                )
            }
            _ if image.storage => (Spv::ImageRead, vec![image.id, coordinate]),
            _ if image.shape == ImageShape::D1Buffer => {
                (Spv::ImageFetch, vec![image.id, coordinate])
            }
            _ => (Spv::ImageFetch, vec![image.id, coordinate, lod, level]),
        };
        if lanes == image.texel {
            self.define_as(value, op, lanes, &operands);
        } else {
            let texel = self.step(op, image.texel, &operands);
            self.define_as(value, Spv::Bitcast, lanes, &[texel]);
        }
        Ok(())
    }

    fn load_image(&mut self, binding: Value, lane: Type) -> Result<Loaded> {
        let (setting, binding) = (
            self.shader.setting,
            self.func.as_const(binding).unwrap_or(0) as u32,
        );
        let bound = self.shader.kernel.shader.bindings[binding as usize];
        let (Binding::SampledImage(arg) | Binding::StorageImage(arg, _)) = bound else {
            fail!(Internal, "{bound:?} is no image")
        };
        let ArgKind::Image(shape, access) = setting.kernel.args[arg as usize].kind else {
            fail!(Internal, "{bound:?} is no image")
        };
        let (w, storage) = (&mut self.shader.w, access != Access::Read);
        let texels = setting
            .variant
            .texels
            .iter()
            .find(|entry| entry.0 == arg)
            .map_or(Texels::default(), |entry| entry.1);
        let mut format = ImageFormat::Unknown;
        if setting.target.hardware.images.needs_format(access) || texels.format != 0 {
            w.require(Capability::StorageImageExtendedFormats);
            format = declared_format(texels, lane);
        } else if storage {
            w.require(Capability::StorageImageWriteWithoutFormat);
            w.capabilities.extend(
                (access == Access::ReadWrite).then_some(Capability::StorageImageReadWithoutFormat),
            );
        }
        let signed = lane == Type::I32 && texels.signed;
        let scalar = if signed {
            w.ty(Spv::TypeInt, &[32, 1])
        } else {
            w.scalar(lane)
        };
        let (dim, arrayed) = match shape {
            ImageShape::D1 | ImageShape::D1Array => {
                w.require(if storage {
                    Capability::Image1D
                } else {
                    Capability::Sampled1D
                });
                (Dim::Dim1D, shape == ImageShape::D1Array)
            }
            ImageShape::D1Buffer => {
                w.require(if storage {
                    Capability::ImageBuffer
                } else {
                    Capability::SampledBuffer
                });
                (Dim::DimBuffer, false)
            }
            ImageShape::D2 | ImageShape::D2Array => (Dim::Dim2D, shape == ImageShape::D2Array),
            ImageShape::D3 => (Dim::Dim3D, false),
        };
        let ty = w.ty(
            Spv::TypeImage,
            &[
                scalar,
                dim as u32,
                0,
                arrayed.into(),
                0,
                1 + u32::from(storage),
                format as u32,
            ],
        );
        let decorations: &[Decoration] = match access {
            Access::Read => &[],
            Access::Write => &[Decoration::NonReadable],
            Access::ReadWrite => &[Decoration::Coherent],
        };
        let (variable, texel) = (
            w.descriptor(StorageClass::UniformConstant, binding, ty, decorations),
            w.ty(Spv::TypeVector, &[scalar, 4]),
        );
        Ok(Loaded {
            id: self.step(Spv::Load, ty, &[variable]),
            ty,
            texel,
            shape,
            storage,
        })
    }

    /// Those of x, y and z that the shape has.
    fn coordinate(&mut self, xyz: &[Value], shape: ImageShape) -> Id {
        let used = match shape {
            ImageShape::D1 | ImageShape::D1Buffer => return self.id(xyz[0]),
            ImageShape::D1Array => self.ids(&[xyz[0], xyz[2]]),
            ImageShape::D2 => self.ids(&xyz[..2]),
            ImageShape::D2Array | ImageShape::D3 => self.ids(&xyz[..3]),
        };
        let ty = self
            .shader
            .w
            .vector(self.func[xyz[0]].ty, used.len() as u32);
        self.step(Spv::CompositeConstruct, ty, &used)
    }
}

/// The format to declare for texels of type `lane`. A kernel may hold accesses of a type that does not
/// fit the image, which it never runs; they get any format that SPIR-V takes.
fn declared_format(texels: Texels, lane: Type) -> ImageFormat {
    let usual = match lane {
        Type::I32 if texels.signed => ImageFormat::Rgba32i,
        Type::I32 => ImageFormat::Rgba32ui,
        _ => ImageFormat::Rgba32f,
    };
    let given = ImageFormat::from_u32(texels.format.into())
        .filter(|&format| format != ImageFormat::Unknown);
    given
        .filter(|&format| (format >= ImageFormat::Rgba32i) == (lane == Type::I32))
        .unwrap_or(usual)
}
