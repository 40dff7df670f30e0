//! Keeps a load from running where no invocation reaches it. See [`tuff_abi::Quirks::idle_loads`].
//!
//! The driver masks only loads whose address may differ between invocations, so each gets a zero that seems to.

use crate::unit::Setting;
use rustc_hash::FxHashSet;
use tuff_ir::analysis::{Cfg, Dominators, Loops};
use tuff_ir::{Block, Builder, Function, Input, Op, Rewrite, Space, Type, Value, rewrite};

pub fn needed(setting: Setting) -> bool {
    setting.target.quirks.idle_loads && setting.target.hardware.device_addresses
}

pub fn run(func: &mut Function) {
    let at_risk = may_run_idle(func);
    rewrite(func, |b, value| {
        if let Op::Load(access) = b[value].op
            && matches!(access.space, Space::Global | Space::Constant)
            && at_risk.contains(&value)
        {
            let zero = varying_zero(b);
            b[value].args[0] = b.binary(Op::PtrAdd, b[value].args[0], zero);
        }
        Rewrite::Keep
    });
}

/// The low bit of `id * (id + 1)`.
fn varying_zero(b: &mut Builder) -> Value {
    let id = b.leaf(Op::Input(Input::SubGroupLocalId, 0), Type::I32);
    let next = b.binary_imm(Op::IAdd, id, 1);
    let even = b.binary(Op::IMul, id, next);
    let zero = b.binary_imm(Op::And, even, 1);
    b.emit(Op::ZExt, Type::I64, &[zero])
}

/// The instructions that follow a loop's exit, or that a pass through their loop or function can go round.
/// A branch round a whole loop does not count: the driver skips that.
fn may_run_idle(func: &Function) -> FxHashSet<Value> {
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(func, &cfg, &dominators);
    let leading_to = |blocks: &[Block], wanted: &dyn Fn(Block) -> bool| -> Vec<Block> {
        let leads = |&block: &Block| {
            func[block]
                .terminator
                .edges
                .iter()
                .any(|edge| wanted(edge.to))
        };
        blocks.iter().copied().filter(leads).collect()
    };
    // By loop.
    let mut exits = Vec::new();
    let mut latches = Vec::new();
    for (id, body) in loops.all.iter().enumerate() {
        exits.push(leading_to(&body.blocks, &|to| !loops.contains(id, to)));
        latches.push(leading_to(&body.blocks, &|to| to == body.header));
    }
    let mut returns = cfg.order.clone();
    returns.retain(|&block| func[block].terminator.edges.is_empty());

    let mut idle = FxHashSet::default();
    for &block in &cfg.order {
        let can_be_missed =
            |goals: &[Block]| goals.iter().any(|&goal| !dominators.dominates(block, goal));
        let ends = loops.of[block].map_or(&returns, |id| &latches[id]);
        if can_be_missed(ends) || loops.around(block).any(|id| can_be_missed(&exits[id])) {
            idle.extend(&func[block].insts);
        }
    }
    idle
}
