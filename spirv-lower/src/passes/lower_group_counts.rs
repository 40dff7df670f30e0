//! Reads the number of groups from the argument block.
//!
//! The runtime may run a long dispatch in slices. Vulkan's ids then go on from each slice's base, but its count of
//! groups is only the slice's.

use crate::error::Result;
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use tuff_abi::Source;
use tuff_ir::{Input, Op, Type, replace_leaves};

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    for func in &mut ir.functions {
        replace_leaves(func, |b, leaf| {
            let Op::Input(Input::GroupCount, axis) = leaf else {
                return None;
            };
            let count = unit.field(b, Source::DispatchGroups(axis as u8), 0);
            // Its range stays known.
            let replaced = b.leaf(leaf, Type::I32);
            b[count].zeros = b[replaced].zeros;
            Some(count)
        });
    }
    Ok(())
}
