//! Moves a load out of a loop that cannot change what it reads, such as the bound in
//! `i < ends[row]`. Drivers leave loads through device addresses where they are.
//!
//! Legal because only a loop's header is searched, which runs whenever the loop is entered, so the load is made
//! in no new case. The loop has no store to the load's address space, and no barrier, atomic, call or volatile
//! access that could let another's write be seen.

use crate::analysis::{Cfg, Dominators, Loops};
use crate::{Block, Function, Op, Space, TerminatorKind, Value};
use rustc_hash::FxHashSet;

pub fn run(func: &mut Function) {
    let cfg = Cfg::new(func);
    let loops = Loops::new(func, &cfg, &Dominators::new(&cfg));
    let mut homes = cfg.homes(func);
    for (id, body) in loops.all.iter().enumerate() {
        let mut entries = cfg.preds[body.header]
            .iter()
            .filter(|pred| !loops.contains(id, pred.0));
        let (Some(&(before, edge)), None) = (entries.next(), entries.next()) else {
            continue;
        };
        let mut invariant = FxHashSet::default();
        let stable = stable_spaces(func, &body.blocks);
        for &value in &func[body.header].insts {
            let fixed = |arg: &Value| {
                invariant.contains(arg) || homes[*arg].is_none_or(|home| !loops.contains(id, home))
            };
            let movable = match func[value].op {
                Op::Load(access) => !access.volatile && stable.contains(&access.space),
                op => op.pure().is_some(),
            };
            if movable && func[value].args.iter().all(fixed) {
                invariant.insert(value);
            }
        }
        if !invariant
            .iter()
            .any(|&value| matches!(func[value].op, Op::Load(_)))
        {
            continue;
        }
        let moved: Vec<Value> = func[body.header]
            .insts
            .extract_if(.., |value| invariant.contains(value))
            .collect();
        for &value in &moved {
            homes[value] = Some(before);
        }
        let preheader = on_edge(func, before, edge);
        func[preheader].insts.extend(moved);
    }
}

/// The spaces that nothing in `blocks` writes, or lets another work-item's writes into.
fn stable_spaces(func: &Function, blocks: &[Block]) -> Vec<Space> {
    let mut stable = vec![Space::Constant, Space::Global, Space::Local];
    for op in func
        .insts_of(blocks)
        .map(|value| func[value].op)
        .filter(|op| op.has_effects())
    {
        match op {
            Op::Store(access) if access.space != Space::Generic => {
                stable.retain(|&space| space != access.space)
            }
            _ => stable.retain(|&space| space == Space::Constant),
        }
    }
    stable
}

/// A block that runs exactly when this edge is taken.
fn on_edge(func: &mut Function, from: Block, edge: usize) -> Block {
    if func[from].terminator.kind == TerminatorKind::Jump {
        return from;
    }
    let block = func.new_block();
    let onward = std::mem::replace(
        &mut func[from].terminator.edges[edge],
        crate::Edge::new(block, &[]),
    );
    func[block].terminator = crate::Terminator::jump(onward);
    block
}
