//! Gives images and samplers their bindings, and reads images' properties from the argument block.

use crate::error::{Error, Result};
use crate::read::sampler_from_bits;
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use tuff_abi::{Access, ArgKind, Binding, ImageProperty, Source};
use tuff_ir::{Builder, Image, Op, Rewrite, Type, Value, rewrite};

/// Afterwards an image or sampler operand is the number of its binding.
pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let mut known = true;
    for func in &mut ir.functions {
        rewrite(func, |b, value| match b[value].op {
            Op::Image(op) => {
                bind(unit, &mut ir.shader.bindings, b, value, op).unwrap_or_else(|| {
                    known = false;
                    Rewrite::Keep
                })
            }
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
    use ImageProperty::*;
    let (bits, second) = (
        b.as_const(b[value].args[0])? as u32,
        b.as_const(b[value].args[1]),
    );
    let (arg, last_level) = crate::read::image_from_bits(bits);
    let ArgKind::Image(_, access) = unit.setting.kernel.args.get(arg as usize)?.kind else {
        return None;
    };
    if op == Image::Query {
        let property = *[Width, Height, Depth, ChannelOrder, ChannelType].get(second? as usize)?;
        return Some(Rewrite::Replace(unit.field(
            b,
            Source::Image(arg, property),
            0,
        )));
    }
    let mut number = |b: &mut Builder, binding: Binding| {
        b.constant(
            Type::I32,
            crate::shader_ir::number(bindings, binding).into(),
        )
    };
    if op == Image::Write {
        // Vulkan writes an image through a view of one level.
        let (mut args, mut ends) = (b[value].args.clone(), Vec::new());
        let wanted = args.pop()?;
        let levels = b.as_const(wanted).map_or(0..=last_level, |level| {
            level.min(last_level.into()) as u8..=level.min(last_level.into()) as u8
        });
        for level in levels.clone() {
            args[0] = number(b, Binding::StorageImage(arg, level));
            let write = |b: &mut Builder| {
                b.emit(Op::Image(op), Type::Void, &args);
                tuff_ir::Values::new()
            };
            if level == *levels.end() {
                write(b);
            } else {
                let here = b.binary_imm(Op::Eq, wanted, level.into());
                ends.push(b.arm(here, write));
            }
        }
        if !ends.is_empty() {
            b.merge(ends, tuff_ir::Values::new());
        }
        return Some(Rewrite::Remove);
    }
    b[value].args[0] = number(
        b,
        if access == Access::Read {
            Binding::SampledImage(arg)
        } else {
            Binding::StorageImage(arg, 0)
        },
    );
    if op == Image::Sample {
        b[value].args[1] = number(b, Binding::Sampler(sampler_from_bits(second?)));
    }
    Some(Rewrite::Keep)
}
