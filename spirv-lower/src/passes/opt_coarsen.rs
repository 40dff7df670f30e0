//! Has each invocation do the work of several work-items.
//!
//! A short kernel keeps too few loads in flight to fill a large GPU's memory bus, and the GPU cannot start
//! its groups fast enough. Work-items that never ask about their group may run in any grouping and order.

use crate::error::Result;
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use std::mem::take;
use tuff_abi::COARSENING;
use tuff_ir::analysis::Cfg;
use tuff_ir::{
    Builder, FuncId, Function, Input, Op, Space, Terminator, Type, passes, replace_leaves,
};

/// A kernel of more instructions has enough to do.
const SHORT: usize = 256;

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let asks_about_group = |op: Op| match op {
        Op::Input(input, _) => matches!(input, Input::LocalId | Input::GroupId | Input::LocalArg),
        _ => false,
    };
    ir.shader.coarsenable = !unit.setting.variant.general_range
        && !ir.leaves().any(asks_about_group)
        && !super::lower_sub_group_ids::uses_sub_groups(ir)
        && matches!(&ir.functions[..], [only] if is_short_and_alone(only));
    if !(ir.shader.coarsenable && unit.setting.variant.coarse) {
        return Ok(());
    }
    let mut item = take(&mut ir.functions[0]);
    let id = item.new_param(Function::ENTRY, Type::I32);
    let groups = item.new_param(Function::ENTRY, Type::I32);
    replace_leaves(&mut item, |_, leaf| match leaf {
        Op::Input(Input::GlobalId, 0) => Some(id),
        Op::Input(Input::GroupCount, 0) => Some(groups),
        _ => None,
    });

    // Neighbouring invocations still take neighbouring work-items.
    let main = &mut ir.functions[0];
    main.name = item.name.clone();
    let b = &mut Builder::new(main, Function::ENTRY);
    let [group, size, own, groups] = [
        Input::GroupId,
        Input::GroupSize,
        Input::LocalId,
        Input::GroupCount,
    ]
    .map(|input| b.leaf(Op::Input(input, 0), Type::I32));
    let [first, groups] =
        [group, groups].map(|count| b.binary_imm(Op::IMul, count, COARSENING.into()));
    for step in 0..COARSENING {
        let group = b.binary_imm(Op::IAdd, first, step.into());
        let start = b.binary(Op::IMul, group, size);
        let id = b.binary(Op::IAdd, start, own);
        // The mask changes nothing, but tells the passes the range.
        let id = b.binary_imm(Op::And, id, i32::MAX as u64);
        b.emit(Op::Call(FuncId::from_u32(0)), Type::Void, &[id, groups]);
    }
    b.finish(Terminator::ret(&[]));
    passes::inline::inline(main, |_| Some(&item));
    passes::simplify::run(main, &unit.module.globals);
    passes::opt_cfg::run(main);
    Ok(())
}

/// Whether it has no loop, and nothing to do with other work-items.
fn is_short_and_alone(func: &Function) -> bool {
    let cfg = Cfg::new(func);
    let meets_others = |op: Op| {
        matches!(op, Op::Barrier | Op::Fence | Op::Atomic(..)) || op.space() == Some(Space::Local)
    };
    func.insts_of(&cfg.order).count() <= SHORT
        && !func
            .insts_of(&cfg.order)
            .any(|value| meets_others(func[value].op))
        && !super::lower_loop_alarm::has_loop(func)
}
