//! Finds each program-scope variable in the program's buffer, or gathers it into the kernel's own.

use crate::error::{Result, fail};
use crate::limits::CONSTANT_BYTES;
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use rustc_hash::FxHashMap;
use tuff_abi::{Buffer, Source};
use tuff_ir::{Global, Op, Space, replace_leaves};

/// Runs after `arrays`, which replaces the local variables.
pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let mut work: Vec<Global> = ir
        .leaves()
        .filter_map(|op| {
            if let Op::Global(global) = op {
                Some(global)
            } else {
                None
            }
        })
        .collect();
    let place = |(symbol, &global)| {
        Some((
            global,
            *unit.setting.program.layout.as_ref()?.offsets.get(symbol)?,
        ))
    };
    let shared: FxHashMap<Global, u32> = unit.variables.iter().filter_map(place).collect();
    work.retain(|global| !shared.contains_key(global));
    let (constants, globals) = (&mut ir.shader.constants, &unit.module.globals);
    let mut offsets = FxHashMap::default();
    while let Some(global) = work.pop() {
        let data = &globals[global];
        if data.space != Space::Constant {
            fail!(
                Unsupported,
                "a constant that holds the address of a local variable"
            );
        }
        offsets.entry(global).or_insert_with(|| {
            let offset = constants
                .bytes
                .len()
                .next_multiple_of(data.extent.align as usize);
            constants.bytes.resize(offset, 0);
            constants.bytes.extend(&data.bytes);
            work.extend(data.relocations.iter().map(|relocation| relocation.1));

            offset as u32
        });
        if constants.bytes.len() as u64 > CONSTANT_BYTES {
            fail!(
                Limit,
                "the kernel's constants take more than {CONSTANT_BYTES} bytes"
            );
        }
    }
    relocate(constants, globals, &offsets);
    if !offsets.is_empty() {
        constants
            .bytes
            .resize(constants.bytes.len().max(1).next_multiple_of(16), 0);
    }
    for func in &mut ir.functions {
        replace_leaves(func, |b, leaf| {
            let Op::Global(global) = leaf else {
                return None;
            };
            let (buffer, offset) = shared.get(&global).map_or_else(
                || (Buffer::Constants, offsets[&global]),
                |&offset| (Buffer::Variables, offset),
            );
            let buffer = unit.field(b, Source::Address(buffer), 0);
            Some(b.offset(buffer, offset.into()))
        });
    }
    Ok(())
}

/// Makes the addresses in the variables at `offsets` relative to the start of `image`, and lists them.
pub fn relocate(
    image: &mut tuff_abi::Constants,
    globals: &tuff_ir::Globals,
    offsets: &FxHashMap<Global, u32>,
) {
    for (global, &offset) in offsets {
        for &(within, to) in &globals[*global].relocations {
            if let Some(word) = image.bytes[(offset + within) as usize..].first_chunk_mut() {
                *word = u64::from_le_bytes(*word)
                    .wrapping_add(offsets[&to].into())
                    .to_le_bytes();
            }
            image.relocations.push(offset + within);
        }
    }
    image.relocations.sort_unstable();
}
