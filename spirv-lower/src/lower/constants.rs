//! Gathers the constant variables that are still used into one buffer.

use super::{Kernel, replace_leaves};
use crate::error::{Result, fail};
use crate::limits::CONSTANT_BYTES;
use crate::unit::Unit;
use rustc_hash::FxHashMap;
use tuff_abi::{Buffer, Source};
use tuff_ir::{Global, Op, Space};


/// Runs after `arrays`, which replaces the local variables.
pub fn constants(unit: &mut Unit, kernel: &mut Kernel) -> Result<()> {
    let mut work: Vec<Global> = kernel
        .leaves()
        .filter_map(|op| if let Op::Global(global) = op { Some(global) } else { None })
        .collect();
    let (constants, globals) = (&mut kernel.shader.constants, &unit.module.globals);
    let (mut offsets, mut placed) = (FxHashMap::default(), Vec::new());
    while let Some(global) = work.pop() {
        let data = &globals[global];
        if data.space != Space::Constant {
            fail!(Unsupported, "a constant that holds the address of a local variable");
        }
        offsets.entry(global).or_insert_with(|| {
            let offset = constants.bytes.len().next_multiple_of(data.extent.align as usize);
            constants.bytes.resize(offset, 0);
            constants.bytes.extend(&data.bytes);
            work.extend(data.relocations.iter().map(|relocation| relocation.1));
            placed.push(global);
            offset as u32
        });
        if constants.bytes.len() as u64 > CONSTANT_BYTES {
            fail!(Limit, "the kernel's constants take more than {CONSTANT_BYTES} bytes");
        }
    }
    for global in placed {
        for &(within, to) in &globals[global].relocations {
            let at = offsets[&global] + within;
            if let Some(word) = constants.bytes[at as usize..].first_chunk_mut() {
                *word = u64::from_le_bytes(*word).wrapping_add(offsets[&to].into()).to_le_bytes();
            }
            constants.relocations.push(at);
        }
    }
    if !offsets.is_empty() {
        constants.bytes.resize(constants.bytes.len().max(1).next_multiple_of(16), 0);
    }
    for func in &mut kernel.functions {
        replace_leaves(func, |b, leaf| {
            let Op::Global(global) = leaf else { return None };
            let buffer = unit.field(b, Source::Address(Buffer::Constants), 0);
            Some(b.offset(buffer, offsets[&global].into()))
        });
    }
    Ok(())
}
