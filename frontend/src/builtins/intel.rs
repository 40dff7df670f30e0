//! The functions of `cl_intel_subgroups` and of its `_char`, `_short` and `_long` forms.

use super::signature::Expander;
use super::table::ANY_WIDTH;
use super::{Builtin, Overload, collective, width};
use crate::types::{Image, Kind, Scalar, Type};
use spirv::Op;
use tuff_abi::{Access, Extension, ImageShape};

pub fn overloads(name: &str, expander: &mut Expander) -> Option<()> {
    let stem = name.strip_prefix("intel_sub_group_")?;
    if !expander.language.has(Extension::IntelSubgroups) {
        return None;
    }
    let (op, signature) = match stem {
        "shuffle" => (Op::SubgroupShuffleINTEL, "T T uint"),
        "shuffle_xor" => (Op::SubgroupShuffleXorINTEL, "T T uint"),
        "shuffle_down" => (Op::SubgroupShuffleDownINTEL, "T T T uint"),
        "shuffle_up" => (Op::SubgroupShuffleUpINTEL, "T T T uint"),
        _ if stem.starts_with("block_") => return block(stem, expander),
        // Khronos's functions under other names, for the narrow integers.
        _ if ["broadcast", "reduce_", "scan_"]
            .iter()
            .any(|start| stem.starts_with(start)) =>
        {
            collective::overloads(&format!("sub_group_{stem}"), expander);
            return Some(());
        }
        _ => return None,
    };
    expander.add(signature, &Scalar::ELEMENTS, ANY_WIDTH, Builtin::Core(op));
    Some(())
}

/// `block_read[_<type>][<n>]` and `block_write[_<type>][<n>]`, for buffers and for images.
fn block(name: &str, expander: &mut Expander) -> Option<()> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let lanes = width(&name[stem.len()..]).filter(|&lanes| lanes != 3)?;
    let stem = stem.strip_prefix("block_")?;
    let (verb, suffix) = stem.split_once('_').unwrap_or((stem, "ui"));
    let element = match suffix {
        "uc" => Scalar::UChar,
        "us" => Scalar::UShort,
        "ui" => Scalar::UInt,
        "ul" => Scalar::ULong,
        _ => return None,
    };
    let (signature, on_buffer, on_image, access) = match verb {
        "read" => (
            "T from_global:S",
            Op::SubgroupBlockReadINTEL,
            Op::SubgroupImageBlockReadINTEL,
            Access::Read,
        ),
        "write" => (
            "void to_global:S T",
            Op::SubgroupBlockWriteINTEL,
            Op::SubgroupImageBlockWriteINTEL,
            Access::Write,
        ),
        _ => return None,
    };
    expander.add(signature, &[element], &[lanes], Builtin::Core(on_buffer));
    let data = Type::number(element, lanes);
    let writes = access == Access::Write;
    for access in [access, Access::ReadWrite] {
        let image = Kind::Image(Image {
            shape: ImageShape::D2,
            depth: false,
            access,
        });
        let place = [image.into(), Type::number(Scalar::Int, 2)];
        expander.overloads.push(Overload {
            result: if writes { Type::VOID } else { data },
            parameters: place.into_iter().chain(writes.then_some(data)).collect(),
            builtin: Builtin::Core(on_image),
        });
    }
    Some(())
}
