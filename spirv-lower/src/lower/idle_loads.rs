//! Keeps a load from running in the iteration after its loop has been left. See [`tuff_abi::Quirks::idle_loads`].
//!
//! The driver masks only loads whose address may differ between invocations, so each gets a zero that seems to.

use tuff_ir::analysis::{Cfg, Dominators, Loops};
use tuff_ir::{Function, Input, Op, Rewrite, Space, Type, rewrite};

pub fn idle_loads(func: &mut Function) {
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(func, &cfg, &dominators);
    let exits: Vec<Vec<_>> = (loops.all.iter().enumerate())
        .map(|(id, own)| {
            own.blocks
                .iter()
                .copied()
                .filter(|&block| func[block].exit.edges.iter().any(|edge| !loops.contains(id, edge.to)))
                .collect()
        })
        .collect();
    let follows_exit = |block| {
        loops.around(block).any(|id| exits[id].iter().any(|&exit| !dominators.dominates(block, exit)))
    };
    let at_risk: rustc_hash::FxHashSet<_> = cfg
        .order
        .iter()
        .filter(|&&block| follows_exit(block))
        .flat_map(|&block| func[block].insts.iter().copied())
        .collect();
    rewrite(func, |b, value| {
        if matches!(b[value].op, Op::Load(access) if matches!(access.space, Space::Global | Space::Constant))
            && at_risk.contains(&value)
        {
            let id = b.leaf(Op::Input(Input::Lane, 0), Type::I32);
            let next = b.binary_imm(Op::IAdd, id, 1);
            let even = b.binary(Op::IMul, id, next);
            let zero = b.binary_imm(Op::And, even, 1);
            let (zero, address) = (b.resize(Op::ZExt, Type::I64, zero), b[value].args[0]);
            b[value].args[0] = b.emit(Op::PtrAdd, Type::I64, &[address, zero]);
        }
        Rewrite::Keep
    });
}
