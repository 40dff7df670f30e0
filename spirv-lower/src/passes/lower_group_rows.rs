//! Shows Vulkan the work-groups of a kernel as one row, if it uses sub-groups or [`tuff_abi::Variant::one_row`] asks.
//!
//! OpenCL wants every sub-group but the last to be full, and drivers may start a new one with each row. A work-item's
//! place in the group follows from its place among the sub-groups where Vulkan promises that those are full: in a
//! pipeline that asks for it, which takes a row of whole sub-groups. Elsewhere that might give two work-items one
//! place, so it follows from the place in the row.

use crate::error::Result;
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use tuff_ir::{Builder, Input, Op, Type, Value, replace_leaves};

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let target = unit.setting.target;
    let size = unit.setting.hardware_sub_group_size();
    let size = size.filter(|_| ir.uses_sub_groups());
    if size.is_none() && !unit.setting.variant.one_row {
        return Ok(());
    }
    ir.shader.sub_group_size = size;
    let size = size.filter(|_| target.hardware.sub_groups.is_some_and(|groups| groups.full));
    for func in &mut ir.functions {
        replace_leaves(func, |b, leaf| {
            let id = match leaf {
                Op::Input(Input::LocalId, axis) => local_id(b, size, axis),
                Op::Input(Input::GlobalId, axis) => global_id(b, size, axis),
                _ => return None,
            };
            // Its range stays known.
            let replaced = b.leaf(leaf, Type::I32);
            b[id].zeros |= b[replaced].zeros;
            Some(id)
        });
    }
    Ok(())
}

fn input(b: &mut Builder, input: Input, axis: u32) -> Value {
    b.leaf(Op::Input(input, axis), Type::I32)
}

/// `size` is that of the sub-groups, if they can be made full.
fn place_in_row(b: &mut Builder, size: Option<u32>) -> Value {
    let index = input(b, Input::LocalIndex, 0);
    let Some(size) = size else {
        return index;
    };
    let sub_group = input(b, Input::SubGroupId, 0);
    let start = b.binary_imm(Op::IMul, sub_group, size.into());
    let lane = input(b, Input::SubGroupLocalId, 0);
    let among_sub_groups = b.binary(Op::IAdd, start, lane);
    let mut items = b.constant(Type::I32, 1);
    for axis in 0..3 {
        let side = input(b, Input::GroupSize, axis);
        items = b.binary(Op::IMul, items, side);
    }
    let left_over = b.binary_imm(Op::URem, items, size.into());
    let are_full = b.binary_imm(Op::Eq, left_over, 0);
    b.select(are_full, among_sub_groups, index)
}

fn global_id(b: &mut Builder, size: Option<u32>, axis: u32) -> Value {
    let group = input(b, Input::GroupId, axis);
    let side = input(b, Input::GroupSize, axis);
    let start = b.binary(Op::IMul, group, side);
    let own = local_id(b, size, axis);
    b.binary(Op::IAdd, start, own)
}

/// The sides are specialisation constants, so the driver is left with no division in one dimension.
fn local_id(b: &mut Builder, size: Option<u32>, axis: u32) -> Value {
    let mut rest = place_in_row(b, size);
    for below in 0..axis {
        let side = input(b, Input::GroupSize, below);
        rest = b.binary(Op::UDiv, rest, side);
    }
    let mut rows_above = b.constant(Type::I32, 1);
    for above in axis + 1..3 {
        let side = input(b, Input::GroupSize, above);
        rows_above = b.binary(Op::IMul, rows_above, side);
    }
    let is_last_axis = b.binary_imm(Op::Eq, rows_above, 1);
    let side = input(b, Input::GroupSize, axis);
    let wrapped = b.binary(Op::URem, rest, side);
    b.select(is_last_axis, rest, wrapped)
}
