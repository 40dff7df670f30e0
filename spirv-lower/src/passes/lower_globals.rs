//! Finds each program-scope variable in the program's buffer, or gathers it into the kernel's own.

use crate::error::{Result, fail};
use crate::limits::CONSTANT_BYTES;
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use crate::variables::relocate;
use rustc_hash::FxHashMap;
use tuff_abi::{Buffer, Constants, Source};
use tuff_ir::{Global, Globals, Op, Space, replace_leaves};

type Offsets = FxHashMap<Global, u32>;

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let shared = in_program_buffer(unit);
    let mut used = Vec::new();
    for leaf in ir.leaves() {
        if let Op::Global(global) = leaf
            && !shared.contains_key(&global)
        {
            used.push(global);
        }
    }
    let own = gather(&mut ir.shader.constants, &unit.module.globals, used)?;
    for func in &mut ir.functions {
        replace_leaves(func, |b, leaf| {
            let Op::Global(global) = leaf else {
                return None;
            };
            let (buffer, offset) = match shared.get(&global) {
                Some(&offset) => (Buffer::Variables, offset),
                None => (Buffer::Constants, own[&global]),
            };
            let start = unit.field(b, Source::Address(buffer), 0);
            Some(b.offset(start, offset.into()))
        });
    }
    Ok(())
}

fn in_program_buffer(unit: &Unit) -> Offsets {
    let Some(layout) = &unit.setting.program.layout else {
        return Offsets::default();
    };
    let place = |(symbol, &global)| Some((global, *layout.offsets.get(symbol)?));
    unit.variables.iter().filter_map(place).collect()
}

/// Copies the variables in `work`, and those that they point to, into `constants`.
fn gather(constants: &mut Constants, globals: &Globals, mut work: Vec<Global>) -> Result<Offsets> {
    let mut offsets = Offsets::default();
    let bytes = &mut constants.bytes;
    while let Some(global) = work.pop() {
        let data = &globals[global];
        if data.space != Space::Constant {
            fail!(
                Unsupported,
                "a constant that holds the address of a local variable"
            );
        }
        if offsets.contains_key(&global) {
            continue;
        }
        bytes.resize(bytes.len().next_multiple_of(data.extent.align as usize), 0);
        offsets.insert(global, bytes.len() as u32);
        bytes.extend(&data.bytes);
        work.extend(data.relocations.iter().map(|&(_, target)| target));
        if bytes.len() as u64 > CONSTANT_BYTES {
            fail!(
                Limit,
                "the kernel's constants take more than {CONSTANT_BYTES} bytes"
            );
        }
    }
    if !offsets.is_empty() {
        bytes.resize(bytes.len().max(1).next_multiple_of(16), 0);
    }
    relocate(constants, globals, &offsets);
    Ok(offsets)
}
