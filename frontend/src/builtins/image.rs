//! The image functions, whose coordinates and texels follow from the image's shape.

use super::signature::Expander;
use super::{Builtin, Overload};
use crate::types::{Image, Kind, Scalar, Type};
use spirv::Op;
use tuff_abi::{Access, ImageShape};

/// `CL_R` and `CL_SNORM_INT8`.
const FIRST_CHANNEL_ORDER: u16 = 0x10B0;
const FIRST_CHANNEL_TYPE: u16 = 0x10D0;

pub fn overloads(name: &str, expander: &mut Expander) {
    if !name.contains("_image") {
        return;
    }
    for (_, shape, depth) in Image::KINDS {
        for access in [Access::Read, Access::Write, Access::ReadWrite] {
            let image = Image {
                shape,
                depth,
                access,
            };
            transfer(name, image, expander);
            if let Some((result, builtin)) = query(name, image) {
                let parameters = [Kind::Image(image).into()][..].into();
                expander.overloads.push(Overload {
                    result,
                    parameters,
                    builtin,
                });
            }
        }
    }
}

/// `read_image*` and `write_image*`.
fn transfer(name: &str, image: Image, expander: &mut Expander) -> Option<()> {
    let (verb, suffix) = name.split_once("_image")?;
    let element = match suffix {
        "f" => Scalar::Float,
        "i" if !image.depth => Scalar::Int,
        "ui" if !image.depth => Scalar::UInt,
        "h" if !image.depth && expander.language.half => Scalar::Half,
        _ => return None,
    };
    let texel = Type::number(element, if image.depth { 1 } else { 4 });
    let coordinates = (image.dimensions() + u8::from(image.is_array())).next_power_of_two();
    let whole = Type::number(Scalar::Int, coordinates);
    let fractional = Type::number(Scalar::Float, coordinates);
    let ty = Type::from(Kind::Image(image));
    let sampler = Type::from(Kind::Sampler);
    let mut add = |result, parameters: &[Type], builtin| {
        expander.overloads.push(Overload {
            result,
            parameters: parameters.into(),
            builtin,
        });
    };
    if verb == "write" && image.access != Access::Read {
        add(Type::VOID, &[ty, whole, texel], Builtin::WriteImage);
        if image.shape != ImageShape::D1Buffer {
            add(
                Type::VOID,
                &[ty, whole, Type::INT, texel],
                Builtin::WriteImage,
            );
        }
    }
    if verb == "read" && image.access != Access::Write {
        add(texel, &[ty, whole], Builtin::ReadImage);
    }
    if verb == "read" && image.access == Access::Read && image.shape != ImageShape::D1Buffer {
        add(texel, &[ty, sampler, whole], Builtin::ReadImage);
        add(texel, &[ty, sampler, fractional], Builtin::ReadImage);
        let gradient = Type::number(Scalar::Float, image.dimensions().next_power_of_two());
        add(
            texel,
            &[ty, sampler, fractional, Scalar::Float.into()],
            Builtin::ReadImage,
        );
        add(
            texel,
            &[ty, sampler, fractional, gradient, gradient],
            Builtin::ReadImage,
        );
    }
    Some(())
}

fn query(name: &str, image: Image) -> Option<(Type, Builtin)> {
    let dimensions = image.dimensions();
    Some(match name.strip_prefix("get_image_")? {
        "width" => (Type::INT, Builtin::ImageSize(0)),
        "height" if dimensions > 1 => (Type::INT, Builtin::ImageSize(1)),
        "depth" if dimensions > 2 => (Type::INT, Builtin::ImageSize(2)),
        "array_size" if image.is_array() => (Type::SIZE, Builtin::ImageSize(dimensions)),
        "dim" if dimensions > 1 => (
            Type::number(Scalar::Int, dimensions.next_power_of_two()),
            Builtin::ImageDimensions,
        ),
        "num_mip_levels" if image.shape != ImageShape::D1Buffer => {
            (Type::INT, Builtin::Core(Op::ImageQueryLevels))
        }
        "channel_order" => (
            Type::INT,
            Builtin::ImageFormat(Op::ImageQueryOrder, FIRST_CHANNEL_ORDER),
        ),
        "channel_data_type" => (
            Type::INT,
            Builtin::ImageFormat(Op::ImageQueryFormat, FIRST_CHANNEL_TYPE),
        ),
        _ => return None,
    })
}
