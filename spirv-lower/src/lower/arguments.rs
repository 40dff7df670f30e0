//! Lays out the argument block, and reads it from push constants or, past their limit, from memory.

use super::{Kernel, replace_leaves};
use crate::unit::{Unit, field_type};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use tuff_abi::{ArgKind, Buffer, Field, Source};
use tuff_ir::{Access, Input, Op, Space, Type};

pub fn arguments(unit: &Unit, kernel: &mut Kernel) {
    let field_of = |op: Op| match op {
        Op::Input(Input::Field | Input::Buffer, number) => Some(unit.fields[number as usize]),
        _ => None,
    };
    let size = |source: Source| match source {
        Source::Value(arg) => match unit.setting.kernel.args[arg as usize].kind {
            ArgKind::Value(bytes) => bytes.next_multiple_of(4),
            _ => 4,
        },
        _ => field_type(source).bytes(),
    };
    let mut sources: Vec<Source> = Vec::new();
    for (source, _) in kernel.leaves().filter_map(field_of) {
        sources.extend((!sources.contains(&source)).then_some(source));
    }
    // 64-bit fields first keeps them aligned, and small before large fits the most in push constants.
    sources.sort_by_key(|&source| (field_type(source) != Type::I64, size(source)));
    let limit = unit.setting.target.push_constant_bytes;
    if sources.iter().map(|&source| size(source)).sum::<u32>() > limit {
        sources.insert(0, Source::Address(Buffer::Block));
    }

    let (shader, mut offsets) = (&mut kernel.shader, FxHashMap::default());
    for source in sources {
        offsets.insert(source, shader.block_bytes);
        shader.fields.push(Field { offset: shader.block_bytes, source });
        shader.block_bytes += size(source);
        if shader.block_bytes <= limit {
            shader.push_bytes = shader.block_bytes;
        }
    }
    let mut read = BTreeSet::new();
    for func in &mut kernel.functions {
        replace_leaves(func, |b, leaf| {
            let (source, within) = field_of(leaf)?;
            let (offset, ty) = (offsets[&source] + within, field_type(source));
            let pushed = if offset < shader.push_bytes { (offset, ty) } else { (0, Type::I64) };
            read.insert(pushed);
            let value = b.leaf(Op::Input(Input::Push, pushed.0), pushed.1);
            Some(if offset < shader.push_bytes {
                value
            } else {
                b.load(ty, Access::new(Space::Constant, 16), value, offset.into())
            })
        });
    }
    kernel.push_constants = read.into_iter().collect();
}
