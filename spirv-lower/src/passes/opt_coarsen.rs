//! Has each invocation do the work of several work-items.
//!
//! A short kernel keeps too few loads in flight to fill a large GPU's memory bus, and the GPU cannot start
//! its groups fast enough.
//!
//! Legal because work-items that never ask about their group, and never meet at a barrier, an atomic or in
//! local memory, may run in any grouping and order. Each copy of the kernel gets its own private variables
//! or runs to its end before the next begins.

use crate::error::Result;
use crate::shader_ir::ShaderIr;
use crate::unit::Unit;
use std::mem::take;
use tuff_abi::COARSENING;
use tuff_ir::passes::{inline, opt_cfg, simplify};
use tuff_ir::{Builder, FuncId, Function, Input, Op, Space, Terminator, Type, replace_leaves};

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let variant = unit.setting.variant;
    ir.shader.coarsenable = !variant.general_range
        && is_short(ir, unit.setting.target.tuning.short_kernel_size)
        && is_independent(ir);
    if ir.shader.coarsenable && variant.coarse {
        let main = &mut ir.functions[0];
        *main = repeated(take(main));
        simplify::run(main, &unit.module.globals);
        opt_cfg::run(main);
    }
    Ok(())
}

fn is_short(ir: &ShaderIr, limit: usize) -> bool {
    matches!(&ir.functions[..], [only] if !only.has_loop() && only.reachable_insts().len() <= limit)
}

fn is_independent(ir: &ShaderIr) -> bool {
    let asks_about_group = |op| {
        matches!(
            op,
            Op::Input(Input::LocalId | Input::GroupId | Input::LocalArg, _)
        )
    };
    let meets_others = |op: Op| {
        matches!(op, Op::Barrier | Op::Fence | Op::Atomic(..)) || op.space() == Some(Space::Local)
    };
    !ir.leaves().any(asks_about_group) && !ir.ops().any(meets_others) && !ir.uses_sub_groups()
}

/// An entry point that runs `item` for [`COARSENING`] work-items.
fn repeated(mut item: Function) -> Function {
    let id = item.new_param(Function::ENTRY, Type::I32);
    let groups = item.new_param(Function::ENTRY, Type::I32);
    replace_leaves(&mut item, |_, leaf| match leaf {
        Op::Input(Input::GlobalId, 0) => Some(id),
        Op::Input(Input::GroupCount, 0) => Some(groups),
        _ => None,
    });

    let mut main = Function::default();
    main.name = item.name.clone();
    let b = &mut Builder::new(&mut main, Function::ENTRY);
    let [group, size, own, groups] = [
        Input::GroupId,
        Input::GroupSize,
        Input::LocalId,
        Input::GroupCount,
    ]
    .map(|input| b.leaf(Op::Input(input, 0), Type::I32));
    let first_group = b.binary_imm(Op::IMul, group, COARSENING.into());
    let groups = b.binary_imm(Op::IMul, groups, COARSENING.into());
    // Neighbouring invocations still take neighbouring work-items.
    for step in 0..COARSENING {
        let group = b.binary_imm(Op::IAdd, first_group, step.into());
        let start = b.binary(Op::IMul, group, size);
        let id = b.binary(Op::IAdd, start, own);
        // The mask changes nothing, but tells the passes the range.
        let id = b.binary_imm(Op::And, id, i32::MAX as u64);
        b.emit(Op::Call(FuncId::from_u32(0)), Type::Void, &[id, groups]);
    }
    b.finish(Terminator::ret(&[]));
    inline::inline(&mut main, |_| Some(&item));
    main
}
