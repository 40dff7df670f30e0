//! Keeps a load from running where no invocation reaches it. See [`tuff_abi::Quirks::idle_loads`].
//!
//! The driver masks only loads whose address may differ between invocations, so each gets a zero that seems to.

use crate::unit::Setting;
use rustc_hash::FxHashSet;
use tuff_ir::analysis::{Cfg, Dominators, Loops};
use tuff_ir::{Block, Function, Input, Op, Rewrite, Space, Type, Value, rewrite};

pub fn needed(setting: Setting) -> bool {
    setting.target.quirks.idle_loads && setting.target.hardware.device_addresses
}

pub fn run(func: &mut Function) {
    let at_risk = may_run_idle(func);
    rewrite(func, |b, value| {
        if matches!(b[value].op, Op::Load(access) if matches!(access.space, Space::Global | Space::Constant))
            && at_risk.contains(&value)
        {
            let id = b.leaf(Op::Input(Input::SubGroupLocalId, 0), Type::I32);
            let next = b.binary_imm(Op::IAdd, id, 1);
            let even = b.binary(Op::IMul, id, next);
            let zero = b.binary_imm(Op::And, even, 1);
            let (zero, address) = (b.resize(Op::ZExt, Type::I64, zero), b[value].args[0]);
            b[value].args[0] = b.emit(Op::PtrAdd, Type::I64, &[address, zero]);
        }
        Rewrite::Keep
    });
}

/// The instructions that follow a loop's exit, or that a pass through their loop or function can go round.
/// A branch round a whole loop does not count: the driver skips that.
fn may_run_idle(func: &Function) -> FxHashSet<Value> {
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(func, &cfg, &dominators);
    let leading = |blocks: &[Block], to: &dyn Fn(Block) -> bool| -> Vec<Block> {
        blocks
            .iter()
            .copied()
            .filter(|&block| func[block].terminator.edges.iter().any(|edge| to(edge.to)))
            .collect()
    };
    let (exits, latches): (Vec<_>, Vec<_>) = (loops.all.iter().enumerate())
        .map(|(id, own)| {
            (
                leading(&own.blocks, &|to| !loops.contains(id, to)),
                leading(&own.blocks, &|to| to == own.header),
            )
        })
        .unzip();
    let ends: Vec<_> = cfg
        .order
        .iter()
        .copied()
        .filter(|&block| func[block].terminator.edges.is_empty())
        .collect();
    let idle = |block| {
        let avoidable =
            |goals: &[Block]| goals.iter().any(|&goal| !dominators.dominates(block, goal));
        avoidable(loops.of[block].map_or(&ends, |id| &latches[id]))
            || loops.around(block).any(|id| avoidable(&exits[id]))
    };
    cfg.order
        .iter()
        .filter(|&&block| idle(block))
        .flat_map(|&block| func[block].insts.iter().copied())
        .collect()
}
