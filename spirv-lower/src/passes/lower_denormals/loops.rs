//! Runs a whole loop on the hardware first, and branches on its checks only once it has ended.
//!
//! A branch in each round would triple the time of a loop that does little but arithmetic. So such a
//! loop gets a *trial*: a copy that only gathers its checks. The loop itself runs if one has failed.
//!
//! That is legal when the trial keeps to the loop's own path, and the loop can undo all that it did:
//!
//! - A value is *doubtful* if flushing may have spoilt it. None may reach an address, a division of
//!   integers or a branch, except the branch that leaves the loop. There the trial also leaves once a
//!   check has failed, so it never stays on a wrong condition.
//! - The only effects are plain stores, which the loop then makes again. If there is one, every load
//!   must be from memory that nothing writes. Another work-item could see a wrong value in between
//!   only by a data race.

use super::checks::{self, Check};
use super::magnitude::Magnitudes;
use super::region::{Copies, is_speculable};
use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use tuff_ir::analysis::{Cfg, Dominators, Loop, Loops};
use tuff_ir::{
    Block, Builder, Edge, Function, Op, Terminator, TerminatorKind, Type, Value, Values,
};

/// The edge that leaves a loop.
#[derive(Clone, Copy)]
struct Exit {
    block: Block,
    /// Its index among the block's edges.
    edge: usize,
}

/// An innermost loop with one way in and one way out, each through a block of its own.
struct Candidate {
    /// The header is first.
    blocks: Vec<Block>,
    /// Jumps to the header, and does nothing else.
    preheader: Block,
    exit: Exit,
    /// Whether to take that edge depends on a doubtful value.
    exit_is_doubtful: bool,
    /// Where that edge leads. Its parameters are all that later code sees of the loop.
    after: Block,
}

/// Gives the blocks of the trials, which need no further guard.
pub fn add_trials(func: &mut Function) -> FxHashSet<Block> {
    let cfg = Cfg::new(func);
    let loops = Loops::new(func, &cfg, &Dominators::new(&cfg));
    let mut magnitudes = Magnitudes::default();
    for value in func.insts_of(&cfg.order) {
        magnitudes.infer(func, value);
    }
    let outer: FxHashSet<usize> = loops.all.iter().filter_map(|inner| inner.parent).collect();
    let mut candidates = Vec::new();
    for (id, found) in loops.all.iter().enumerate() {
        if !outer.contains(&id)
            && let Some(exit) = only_exit(func, &loops, id)
            && let doubtful = doubtful_values(func, found, &magnitudes)
            && !doubtful.is_empty()
            && allows_a_trial(func, found, exit, &doubtful)
        {
            let exit_is_doubtful = func[exit.block]
                .terminator
                .args
                .iter()
                .any(|arg| doubtful.contains(arg));
            candidates.push(isolate_exit(func, found, exit, exit_is_doubtful));
        }
    }
    if candidates.is_empty() {
        return FxHashSet::default();
    }
    route_results(func, &candidates);
    let cfg = Cfg::new(func);
    for candidate in &candidates {
        route_entries(func, &cfg, candidate);
    }
    let mut blocks = FxHashSet::default();
    for candidate in &candidates {
        blocks.extend(add_trial(func, candidate, &magnitudes));
    }
    blocks
}

fn only_exit(func: &Function, loops: &Loops, id: usize) -> Option<Exit> {
    let mut exits = Vec::new();
    for &block in &loops.all[id].blocks {
        for (index, edge) in func[block].terminator.edges.iter().enumerate() {
            if !loops.contains(id, edge.to) {
                exits.push(Exit { block, edge: index });
            }
        }
    }
    match exits[..] {
        [exit] => Some(exit),
        _ => None,
    }
}

fn allows_a_trial(func: &Function, found: &Loop, exit: Exit, doubtful: &FxHashSet<Value>) -> bool {
    let any_doubtful = |args: &[Value]| args.iter().any(|arg| doubtful.contains(arg));
    let mut stores = false;
    let mut reads_what_may_change = false;
    for value in func.insts_of(&found.blocks) {
        let inst = &func[value];
        match inst.op {
            op if is_speculable(op) => {}
            Op::Store(access) if !access.volatile && !any_doubtful(&inst.args[..1]) => {
                stores = true
            }
            op if op.has_effects() || any_doubtful(&inst.args) => return false,
            op => reads_what_may_change |= !op.is_repeatable(),
        }
    }
    let keeps_to_its_path = |&block: &Block| {
        let terminator = &func[block].terminator;
        let can_leave = block == exit.block && terminator.kind == TerminatorKind::Branch;
        can_leave || !any_doubtful(&terminator.args)
    };
    !(stores && reads_what_may_change) && found.blocks.iter().all(keeps_to_its_path)
}

/// What flushing may spoil, and all in the loop that is computed from it.
fn doubtful_values(func: &Function, found: &Loop, magnitudes: &Magnitudes) -> FxHashSet<Value> {
    let mut users: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
    let mut work = Vec::new();
    for value in func.insts_of(&found.blocks) {
        for &arg in &func[value].args {
            users.entry(arg).or_default().push(value);
        }
        if magnitudes.is_fragile(func, value) {
            work.push(value);
        }
    }
    for edge in found
        .blocks
        .iter()
        .flat_map(|&block| &func[block].terminator.edges)
    {
        for (&arg, &param) in edge.args.iter().zip(&func[edge.to].params) {
            users.entry(arg).or_default().push(param);
        }
    }
    let mut doubtful = FxHashSet::default();
    while let Some(value) = work.pop() {
        if doubtful.insert(value) {
            work.extend(users.remove(&value).unwrap_or_default());
        }
    }
    doubtful
}

/// The preheader is left empty, for [`route_entries`].
fn isolate_exit(
    func: &mut Function,
    found: &Loop,
    exit: Exit,
    exit_is_doubtful: bool,
) -> Candidate {
    let after = func.new_block();
    let edge = &mut func[exit.block].terminator.edges[exit.edge];
    let onward = std::mem::replace(edge, Edge::new(after, &[]));
    func[after].terminator = Terminator::jump(onward);
    Candidate {
        blocks: found.blocks.clone(),
        preheader: func.new_block(),
        exit,
        exit_is_doubtful,
        after,
    }
}

/// Passes each value that is used outside its loop through a parameter of that loop's `after`.
fn route_results(func: &mut Function, candidates: &[Candidate]) {
    let mut candidate_of: SecondaryMap<Block, Option<usize>> = SecondaryMap::new();
    for (index, candidate) in candidates.iter().enumerate() {
        for &block in &candidate.blocks {
            candidate_of[block] = Some(index);
        }
    }
    let cfg = Cfg::new(func);
    let homes = cfg.homes(func);
    let mut params = FxHashMap::default();
    // Each loop comes before all uses of its values, so its exit is not being rewritten when it grows.
    for &block in &cfg.order {
        func.map_uses(block, |func, value| {
            let home = homes[value].and_then(|home| candidate_of[home]);
            let Some(index) = home.filter(|_| home != candidate_of[block]) else {
                return value;
            };
            *params.entry(value).or_insert_with(|| {
                let Candidate { exit, after, .. } = candidates[index];
                func[exit.block].terminator.edges[exit.edge]
                    .args
                    .push(value);
                func.new_param(after, func[value].ty)
            })
        });
    }
}

fn route_entries(func: &mut Function, cfg: &Cfg, candidate: &Candidate) {
    let header = candidate.blocks[0];
    for &(pred, edge) in &cfg.preds[header] {
        if !candidate.blocks.contains(&pred) {
            func[pred].terminator.edges[edge].to = candidate.preheader;
        }
    }
    let mut first_values = Values::new();
    for param in func[header].params.clone() {
        first_values.push(func.new_param(candidate.preheader, func[param].ty));
    }
    func[candidate.preheader].terminator = Terminator::jump(Edge::new(header, &first_values));
}

/// Puts the trial between the preheader and the loop, and gives its blocks.
///
/// Each of those takes the [`checks::Flags`] so far as its last parameter.
fn add_trial(func: &mut Function, candidate: &Candidate, magnitudes: &Magnitudes) -> Vec<Block> {
    let mut copies = Copies::default();
    let mut copy_of = FxHashMap::default();
    for &block in &candidate.blocks {
        let copy = func.new_block();
        func[copy].unroll = func[block].unroll;
        for param in func[block].params.clone() {
            copies.insert(param, func.new_param(copy, func[param].ty));
        }
        func.new_param(copy, Type::I64);
        copy_of.insert(block, copy);
    }
    let verdict = func.new_block();
    let mut results = Values::new();
    for param in func[candidate.after].params.clone() {
        results.push(func.new_param(verdict, func[param].ty));
    }
    let last_flags = func.new_param(verdict, Type::I64);
    copy_of.insert(candidate.after, verdict);

    // What is the same in every round is checked once, before the trial.
    let mut invariant_checks = Vec::new();
    for &block in &candidate.blocks {
        let insts = func[block].insts.clone();
        let planned = checks::plan(func, &insts, magnitudes);
        let mut b = Builder::new(func, copy_of[&block]);
        for value in insts {
            let inst = copies.inst(&b, value);
            copies.insert(value, b.emit_inst(inst));
        }
        let is_in_loop = |check: &Check| copies.contains(check.value());
        let (own, invariant): (Vec<_>, Vec<_>) = planned.into_iter().partition(is_in_loop);
        invariant_checks.extend(invariant);
        let earlier = *b[b.block].params.last().expect("the flags were added");
        let flags = checks::emit(&mut b, &own, &copies, earlier);

        let mut terminator = b[block].terminator.clone();
        for arg in terminator.uses_mut() {
            *arg = copies.get(*arg);
        }
        for edge in &mut terminator.edges {
            edge.to = copy_of[&edge.to];
            edge.args.push(flags);
        }
        if block == candidate.exit.block && candidate.exit_is_doubtful {
            let failed = checks::any_failed(&mut b, flags);
            let leaves = b.constant(Type::Bool, (candidate.exit.edge == 0).into());
            terminator.args[0] = b.select(failed, leaves, terminator.args[0]);
        }
        b.finish(terminator);
    }

    let mut b = Builder::new(func, candidate.preheader);
    let into_loop = b[candidate.preheader].terminator.edges[0].clone();
    let mut into_trial = Edge::new(copy_of[&into_loop.to], &into_loop.args);
    let none = checks::no_flags(&mut b);
    into_trial
        .args
        .push(checks::emit(&mut b, &invariant_checks, &copies, none));
    b.finish(Terminator::jump(into_trial));

    b.block = verdict;
    let failed = checks::any_failed(&mut b, last_flags);
    b.finish(Terminator::branch(
        failed,
        into_loop,
        Edge::new(candidate.after, &results),
    ));
    candidate
        .blocks
        .iter()
        .map(|block| copy_of[block])
        .collect()
}
