//! Gives images and samplers their bindings, and reads images' properties from the argument block.

use super::Kernel;
use crate::error::{Error, Result};
use crate::read::sampler_from_bits;
use crate::unit::Unit;
use tuff_abi::{Access, ArgKind, Binding, ImageProperty, Source};
use tuff_ir::{Builder, Image, Op, Rewrite, Type, Value, rewrite};

/// Afterwards an image or sampler operand is the number of its binding.
pub fn images(unit: &mut Unit, kernel: &mut Kernel) -> Result<()> {
    let mut known = true;
    for func in &mut kernel.functions {
        rewrite(func, |b, value| match b[value].op {
            Op::Image(op) => bind(unit, &mut kernel.shader.bindings, b, value, op).unwrap_or_else(|| {
                known = false;
                Rewrite::Keep
            }),
            _ => Rewrite::Keep,
        });
    }
    known
        .then_some(())
        .ok_or_else(|| Error::Unsupported("choosing between images or samplers at run time".into()))
}

fn bind(
    unit: &mut Unit,
    bindings: &mut Vec<Binding>,
    b: &mut Builder,
    value: Value,
    op: Image,
) -> Option<Rewrite> {
    let (arg, second) = (b.as_const(b[value].args[0])? as u32, b.as_const(b[value].args[1]));
    let ArgKind::Image(_, access) = unit.setting.kernel.args.get(arg as usize)?.kind else { return None };
    if op == Image::Query {
        use ImageProperty::*;
        let property = *[Width, Height, Depth, ChannelOrder, ChannelType].get(second? as usize)?;
        return Some(Rewrite::Replace(unit.field(b, Source::Image(arg, property), 0)));
    }
    let mut number = |binding: Binding| super::number(bindings, binding).into();
    let image =
        number(if access == Access::Read { Binding::SampledImage(arg) } else { Binding::StorageImage(arg) });
    b[value].args[0] = b.constant(Type::I32, image);
    if op == Image::Sample {
        b[value].args[1] = b.constant(Type::I32, number(Binding::Sampler(sampler_from_bits(second?))));
    }
    Some(Rewrite::Keep)
}
