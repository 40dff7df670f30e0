//! Lays out the argument block, and reads it from push constants or, past their limit, from memory.

use crate::error::Result;
use crate::shader_ir::{Array, ShaderIr, Storage, number};
use crate::unit::{Unit, field_type};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use tuff_abi::{ArgKind, Binding, Buffer, Field, Source};
use tuff_ir::{Access, Input, Op, Space, Type, replace_leaves};

fn field_of(unit: &Unit, op: Op) -> Option<(Source, u32)> {
    match op {
        Op::Input(Input::Field | Input::Buffer, number) => Some(unit.fields[number as usize]),
        _ => None,
    }
}

fn size(unit: &Unit, source: Source) -> u32 {
    match source {
        Source::Value(arg) => match unit.setting.kernel.args[arg as usize].kind {
            ArgKind::Value(bytes) => bytes.next_multiple_of(4),
            _ => 4,
        },
        _ => field_type(source).bytes(),
    }
}

/// What the kernel reads of the block.
fn sources(unit: &Unit, ir: &ShaderIr) -> Vec<Source> {
    let mut sources = Vec::new();
    ir.leaves()
        .filter_map(|op| field_of(unit, op))
        .for_each(|field| _ = number(&mut sources, field.0));
    sources
}

/// Whether that is more than push constants hold.
pub fn spills(unit: &Unit, ir: &ShaderIr) -> bool {
    let bytes: u32 = sources(unit, ir)
        .into_iter()
        .map(|source| size(unit, source))
        .sum();
    bytes > unit.setting.target.hardware.push_constant_bytes
}

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let (target, mut sources) = (unit.setting.target, sources(unit, ir));
    // 64-bit fields first keeps them aligned, and small before large fits the most in push constants.
    sources.sort_by_key(|&source| (field_type(source) != Type::I64, size(unit, source)));
    if target.hardware.device_addresses && spills(unit, ir) {
        sources.insert(0, Source::Address(Buffer::Block));
    }

    let (shader, mut offsets) = (&mut ir.shader, FxHashMap::default());
    for source in sources {
        offsets.insert(source, shader.block_bytes);
        shader.fields.push(Field {
            offset: shader.block_bytes,
            source,
        });
        shader.block_bytes += size(unit, source);
        if shader.block_bytes <= target.hardware.push_constant_bytes {
            shader.push_bytes = shader.block_bytes;
        }
    }
    let mut read = BTreeSet::new();
    for func in &mut ir.functions {
        replace_leaves(func, |b, leaf| {
            let (source, within) = field_of(unit, leaf)?;
            let (offset, ty) = (offsets[&source] + within, field_type(source));
            let value = if offset < shader.push_bytes {
                read.insert((offset, ty));
                b.leaf(Op::Input(Input::Push, offset), ty)
            } else if target.hardware.device_addresses {
                read.insert((0, Type::I64));
                let block = b.leaf(Op::Input(Input::Push, 0), Type::I64);
                b.load(ty, Access::new(Space::Constant, 16), block, offset.into())
            } else {
                let binding = number(&mut shader.bindings, Binding::Buffer(Buffer::Block));
                let storage = Storage::Bound {
                    binding,
                    constant: true,
                    coherent: false,
                };
                let space = Space::Array(number(
                    &mut ir.arrays,
                    Array {
                        storage,
                        ty,
                        lanes: 1,
                    },
                ));
                let index = b.constant(Type::I32, (offset / ty.bytes()).into());
                b.emit(Op::Load(Access::new(space, 1)), ty, &[index])
            };
            let replaced = b.leaf(leaf, ty);
            b[value].zeros = b[replaced].zeros;
            Some(value)
        });
    }
    ir.push_constants = read.into_iter().collect();
    Ok(())
}
