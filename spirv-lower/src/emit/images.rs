//! Image reads and writes. A binding has one variable for each texel type that it is used with.

use super::emitter::Emitter;
use super::writer::{Id, Writer, write};
use crate::error::{Result, fail};
use spirv::{Capability, Decoration, Dim, ImageFormat, ImageOperands, Op as Spv, StorageClass};
use tuff_abi::{Access, ArgKind, Binding, ImageShape, Texels};
use tuff_ir::{Image, Input, Op, Type, Value};

/// A loaded image.
struct Loaded {
    id: Id,
    ty: Id,
    /// The type of its texels. It differs from the IR's for signed integers, which the IR does not tell apart.
    texel: Id,
    shape: ImageShape,
    is_storage: bool,
}

impl Emitter<'_, '_> {
    pub fn image(&mut self, value: Value, op: Image) -> Result<()> {
        let args = &self.func[value].args;
        if op == Image::Write {
            return self.write_image(args);
        }
        let image = self.load_image(args[0], self.func[value].ty.lane())?;
        let lod = ImageOperands::LOD.bits();
        let level = self.id(args[args.len() - 1]);
        let (opcode, operands) = if op == Image::Sample {
            let coordinate = self.coordinate(&args[2..], image.shape);
            let sampled = self.sampled_image(&image, args[1])?;
            (
                Spv::ImageSampleExplicitLod,
                vec![sampled, coordinate, lod, level],
            )
        } else {
            let coordinate = self.coordinate(&args[1..], image.shape);
            match image.shape {
                _ if image.is_storage => (
                    Spv::ImageRead,
                    [&[image.id, coordinate], self.texel_sharing()].concat(),
                ),
                ImageShape::D1Buffer => (Spv::ImageFetch, vec![image.id, coordinate]),
                _ => (Spv::ImageFetch, vec![image.id, coordinate, lod, level]),
            }
        };
        if self.type_of(value) == image.texel {
            self.define(value, opcode, &operands);
        } else {
            let texel = self.step(opcode, image.texel, &operands);
            self.define(value, Spv::Bitcast, &[texel]);
        }
        Ok(())
    }

    /// The binding has chosen the level.
    fn write_image(&mut self, args: &[Value]) -> Result<()> {
        let written = args[4];
        let image = self.load_image(args[0], self.func[written].ty.lane())?;
        let coordinate = self.coordinate(&args[1..], image.shape);
        let mut texel = self.id(written);
        if self.type_of(written) != image.texel {
            texel = self.step(Spv::Bitcast, image.texel, &[texel]);
        }
        let sharing = self.texel_sharing();
        write(
            &mut self.code,
            Spv::ImageWrite,
            &[&[image.id, coordinate, texel], sharing],
        );
        Ok(())
    }

    /// In Vulkan's memory model these image operands stand for `Coherent`.
    fn texel_sharing(&self) -> &'static [u32] {
        const SHARED: &[u32] = &[ImageOperands::NON_PRIVATE_TEXEL.bits()];
        if self.shader.ir.has_matrices {
            SHARED
        } else {
            &[]
        }
    }

    fn binding(&self, handle: Value) -> Result<u32> {
        match self.func[handle].op {
            Op::Input(Input::Binding, binding) => Ok(binding),
            op => fail!(Internal, "{op} is no binding"),
        }
    }

    fn sampled_image(&mut self, image: &Loaded, sampler: Value) -> Result<Id> {
        let binding = self.binding(sampler)?;
        let w = &mut self.shader.w;
        let ty = w.ty(Spv::TypeSampler, &[]);
        let combined = w.ty(Spv::TypeSampledImage, &[image.ty]);
        let variable = w.descriptor(StorageClass::UniformConstant, binding, ty, &[]);
        let sampler = self.step(Spv::Load, ty, &[variable]);
        Ok(self.step(Spv::SampledImage, combined, &[image.id, sampler]))
    }

    fn load_image(&mut self, handle: Value, lane: Type) -> Result<Loaded> {
        let setting = self.shader.setting;
        let binding = self.binding(handle)?;
        let bound = self.shader.ir.shader.bindings[binding as usize];
        let (Binding::SampledImage(arg) | Binding::StorageImage(arg, _)) = bound else {
            fail!(Internal, "{bound:?} is no image")
        };
        let ArgKind::Image(shape, access) = setting.kernel.args[arg as usize].kind else {
            fail!(Internal, "{bound:?} is no image")
        };
        let w = &mut self.shader.w;
        let is_storage = access != Access::Read;
        let texels = setting.texels(arg);
        let mut format = ImageFormat::Unknown;
        if setting.target.hardware.images.needs_format(access) || texels.format != 0 {
            w.require(Capability::StorageImageExtendedFormats);
            format = declared_format(texels, lane);
        } else if is_storage {
            w.require(Capability::StorageImageWriteWithoutFormat);
            if access == Access::ReadWrite {
                w.require(Capability::StorageImageReadWithoutFormat);
            }
        }
        let channel = if lane == Type::I32 && texels.signed {
            w.ty(Spv::TypeInt, &[32, 1])
        } else {
            w.of(lane)
        };
        let ty = image_type(w, channel, shape, is_storage, format);
        let decorations: &[Decoration] = match access {
            Access::Read => &[],
            Access::Write => &[Decoration::NonReadable],
            Access::ReadWrite if self.shader.ir.has_matrices => &[],
            Access::ReadWrite => &[Decoration::Coherent],
        };
        let variable = w.descriptor(StorageClass::UniformConstant, binding, ty, decorations);
        let texel = w.ty(Spv::TypeVector, &[channel, 4]);
        Ok(Loaded {
            id: self.step(Spv::Load, ty, &[variable]),
            ty,
            texel,
            shape,
            is_storage,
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

fn image_type(
    w: &mut Writer,
    channel: Id,
    shape: ImageShape,
    is_storage: bool,
    format: ImageFormat,
) -> Id {
    let dim = match shape {
        ImageShape::D1 | ImageShape::D1Array => Dim::Dim1D,
        ImageShape::D1Buffer => Dim::DimBuffer,
        ImageShape::D2 | ImageShape::D2Array => Dim::Dim2D,
        ImageShape::D3 => Dim::Dim3D,
    };
    match (dim, is_storage) {
        (Dim::Dim1D, true) => w.require(Capability::Image1D),
        (Dim::Dim1D, false) => w.require(Capability::Sampled1D),
        (Dim::DimBuffer, true) => w.require(Capability::ImageBuffer),
        (Dim::DimBuffer, false) => w.require(Capability::SampledBuffer),
        _ => {}
    }
    let depth = 0;
    let arrayed = matches!(shape, ImageShape::D1Array | ImageShape::D2Array).into();
    let multisampled = 0;
    let usage = if is_storage { 2 } else { 1 };
    w.ty(
        Spv::TypeImage,
        &[
            channel,
            dim as u32,
            depth,
            arrayed,
            multisampled,
            usage,
            format as u32,
        ],
    )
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
