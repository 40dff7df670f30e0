//! Shows Vulkan the work-groups of a kernel that uses sub-groups as one row.
//!
//! OpenCL wants every sub-group but the last to be full, and drivers may start a new one with each row. A work-item's
//! place in the group then follows from its place among the sub-groups.

use crate::error::Result;
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use tuff_ir::analysis::Cfg;
use tuff_ir::{Builder, Function, Input, Op, Type, Value, replace_leaves};

pub fn uses_sub_groups(ir: &ShaderIr) -> bool {
    let collects = |func: &Function| {
        func.insts_of(&Cfg::order(func))
            .any(|value| matches!(func[value].op, Op::Group(_)))
    };
    ir.leaves()
        .any(|op| matches!(op, Op::Input(Input::SubGroupId | Input::SubGroupLocalId, _)))
        || ir.functions.iter().any(collects)
}

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let size = unit.setting.target.sub_group_size(unit.setting.kernel);
    let Some(size) = size.filter(|_| uses_sub_groups(ir)) else {
        return Ok(());
    };
    ir.shader.sub_group_size = Some(size);
    for func in &mut ir.functions {
        replace_leaves(func, |b, leaf| match leaf {
            Op::Input(Input::LocalId, axis) => Some(local_id(b, size, axis)),
            Op::Input(Input::GlobalId, axis) => {
                let [group, side] = [Input::GroupId, Input::GroupSize]
                    .map(|input| b.leaf(Op::Input(input, axis), Type::I32));
                let (start, own) = (b.binary(Op::IMul, group, side), local_id(b, size, axis));
                let id = b.binary(Op::IAdd, start, own);
                b[id].zeros |= 1 << 31;
                Some(id)
            }
            _ => None,
        });
    }
    Ok(())
}

/// The sides are specialisation constants, so the driver is left with no division in one dimension.
fn local_id(b: &mut Builder, size: u32, axis: u32) -> Value {
    let [group, lane] = [Input::SubGroupId, Input::SubGroupLocalId]
        .map(|input| b.leaf(Op::Input(input, 0), Type::I32));
    let sides = [0, 1, 2].map(|axis| b.leaf(Op::Input(Input::GroupSize, axis), Type::I32));
    let start = b.binary_imm(Op::IMul, group, size.into());
    let flat = b.binary(Op::IAdd, start, lane);
    let rest = sides[..axis as usize]
        .iter()
        .fold(flat, |rest, &side| b.binary(Op::UDiv, rest, side));
    let one = b.constant(Type::I32, 1);
    let above = sides[axis as usize + 1..]
        .iter()
        .fold(one, |product, &side| b.binary(Op::IMul, product, side));
    let (is_last, wrapped) = (
        b.binary(Op::Eq, above, one),
        b.binary(Op::URem, rest, sides[axis as usize]),
    );
    let id = b.select(is_last, rest, wrapped);
    b[id].zeros |= !0x3fff;
    id
}
