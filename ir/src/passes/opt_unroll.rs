//! Fully unrolls loops with a known trip count, chiefly so that private arrays become registers.
//!
//! It only peels that many rounds off the front, which is right whatever the count. Folding then
//! finds the loop itself unreachable.

use super::copy::Copier;
use super::demote::demote_values;
use crate::analysis::{Cfg, Dominators, Loop, Loops};
use crate::fold::constant::evaluate;
use crate::{Block, Builder, Function, Op, Space, Unroll, Value};
use rustc_hash::FxHashMap;
use std::mem::take;

/// The instructions that a loop may grow to, unless the source asks for it to be unrolled.
#[derive(Clone, Copy)]
pub struct Limits {
    /// When it indexes a private variable of at most `register_bytes`.
    pub indexing_size: usize,
    pub register_bytes: u32,
    /// When it works on local memory.
    pub tile_size: usize,
    /// Otherwise.
    pub plain_size: usize,
}

/// What it may grow to when the source asks.
const ASKED_SIZE: usize = 1 << 16;
/// What an atomic operation counts for. Unrolling does not make it faster, and lavapipe compiles each to a loop.
const ATOMIC_SIZE: usize = 16;
/// How many operations may lie between a counter and its test.
const KNOWN_DEPTH: u32 = 12;
/// No function grows past this many instructions.
const FUNCTION_SIZE: usize = 1 << 19;

/// Unrolls a set of disjoint loops, innermost first, and returns whether there were any.
/// Values that leave a loop then pass through private variables.
pub fn run(func: &mut Function, limits: Limits) -> bool {
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(func, &cfg, &dominators);
    let mut room = FUNCTION_SIZE.saturating_sub(func.insts_of(&cfg.order).count());
    // By loop: how many rounds to peel, and whether it is or holds a loop that is peeled.
    let mut rounds = vec![0; loops.all.len()];
    let mut holds_chosen = vec![false; loops.all.len()];
    for (id, body) in loops.all.iter().enumerate() {
        if holds_chosen[id] {
            continue;
        }
        let weight = |value: Value| {
            if matches!(func[value].op, Op::Atomic(..)) {
                ATOMIC_SIZE
            } else {
                1
            }
        };
        let size = func.insts_of(&body.blocks).map(weight).sum::<usize>() + body.blocks.len();
        let limit = allowed_size(func, body, size, limits).min(room) / size + 1;
        if let Some(count) = count_rounds(func, &cfg, &dominators, &loops, id, limit) {
            rounds[id] = count;
            room = room.saturating_sub(count * size);
            for outer in loops.around(body.header) {
                holds_chosen[outer] = true;
            }
        }
    }
    if !holds_chosen.contains(&true) {
        return false;
    }

    let chosen = |block: Block| loops.around(block).find(|&id| rounds[id] > 0);
    demote_values(func, &cfg, |home, user| {
        chosen(home).is_some() && chosen(home) != chosen(user)
    });
    let source = func.clone();
    for (id, &count) in rounds.iter().enumerate().filter(|&(_, &count)| count > 0) {
        peel(func, &source, &loops, id, count);
    }
    true
}

fn allowed_size(func: &Function, body: &Loop, size: usize, limits: Limits) -> usize {
    let indexes_small_variable = |value: Value| {
        let mut bases = std::iter::successors(func[value].args.first().copied(), |&address| {
            (func[address].op == Op::PtrAdd).then(|| func[address].args[0])
        });
        let computed = |address: Value| !func[func.base_and_offset(address).0].op.is_leaf();
        func[value].op.space() == Some(Space::Private)
            && computed(func[value].args[0])
            && bases.all(
                |base| !matches!(func[base].op, Op::Slot(slot) if func.slots[slot].size > limits.register_bytes),
            )
    };
    match body.unroll {
        Unroll::Never => 0,
        Unroll::Always => ASKED_SIZE,
        Unroll::Times(count) => {
            let asked = size.saturating_mul(count as usize).min(ASKED_SIZE);
            let indexes = func.insts_of(&body.blocks).any(indexes_small_variable);
            asked.max(if indexes { limits.indexing_size } else { 0 })
        }
        Unroll::Auto if func.insts_of(&body.blocks).any(indexes_small_variable) => {
            limits.indexing_size
        }
        Unroll::Auto
            if func
                .insts_of(&body.blocks)
                .any(|value| func[value].op.space() == Some(Space::Local)) =>
        {
            limits.tile_size
        }
        Unroll::Auto => limits.plain_size,
    }
}

/// How many times the header runs, found by running the loop's counters, if at most `limit`.
fn count_rounds(
    func: &Function,
    cfg: &Cfg,
    dom: &Dominators,
    loops: &Loops,
    id: usize,
    limit: usize,
) -> Option<usize> {
    let body = &loops.all[id];
    if body.unroll == Unroll::Never {
        return None;
    }
    let (back, entries): (Vec<_>, Vec<_>) = cfg.preds[body.header]
        .iter()
        .partition(|pred| loops.contains(id, pred.0));
    let always_runs = |block: Block| {
        back.iter()
            .all(|&(latch, _): &(Block, usize)| dom.dominates(block, latch))
    };
    let leaves =
        |block: Block, edge: usize| !loops.contains(id, func[block].terminator.edges[edge].to);
    // The exits that every round passes.
    let mut tests = body.blocks.clone();
    tests.retain(|&block| {
        always_runs(block)
            && (0..func[block].terminator.edges.len()).any(|edge| leaves(block, edge))
    });

    let mut known = Known::default();
    let mut edges = &entries;
    for round in 1..=limit {
        // A parameter is known if all the edges that begin this round agree on it.
        let mut next = Known::default();
        for (index, &param) in func[body.header].params.iter().enumerate() {
            let mut args = edges.iter().map(|&(pred, edge)| {
                known.value(func, func[pred].terminator.edges[edge].args[index], 0)
            });
            let first = args.next()?;
            next.0
                .insert(param, first.filter(|_| args.all(|other| other == first)));
        }
        known = next;
        edges = &back;
        let mut decided = false;
        for &block in &tests {
            if let Some(bits) = known.value(func, func[block].terminator.args[0], 0) {
                if leaves(block, func[block].terminator.taken(bits)) {
                    return Some(round);
                }
                decided = true;
            }
        }
        if !decided {
            break;
        }
    }
    None
}

/// The values of one round of a loop.
#[derive(Default)]
struct Known(FxHashMap<Value, Option<u64>>);

impl Known {
    fn value(&mut self, func: &Function, value: Value, depth: u32) -> Option<u64> {
        let inst = &func[value];
        match (inst.op, self.0.get(&value)) {
            (Op::Const(bits), _) => Some(bits),
            // Any address will do, so long as variables lie far apart.
            (Op::Slot(slot), _) => Some(u64::from(slot.as_u32() + 1) << 32),
            (_, Some(&known)) => known,
            (op, None) if op.pure().is_some() && depth < KNOWN_DEPTH => {
                let args: Option<Vec<u64>> = inst
                    .args
                    .iter()
                    .map(|&arg| self.value(func, arg, depth + 1))
                    .collect();
                let result =
                    args.and_then(|args| evaluate(op, inst.ty, func[inst.args[0]].ty, &args));
                self.0.insert(value, result);
                result
            }
            _ => None,
        }
    }
}

/// The header's block becomes a jump to the first copy, so that no edge from outside need change.
fn peel(func: &mut Function, source: &Function, loops: &Loops, id: usize, rounds: usize) {
    let body = &loops.all[id];
    let rest = func.new_block();
    func[rest] = take(&mut func[body.header]);
    for &block in body.blocks[1..].iter().chain([&rest]) {
        for edge in &mut func[block].terminator.edges {
            if edge.to == body.header {
                edge.to = rest;
            }
        }
        // Should the loop survive, it is not peeled again.
        if block == rest || loops.of[block] == Some(id) {
            func[block].unroll = Unroll::Never;
        }
    }

    let declare_params = |func: &mut Function, header: Block| -> Vec<Value> {
        let params = source[body.header].params.iter();
        params
            .map(|&param| func.new_param(header, source[param].ty))
            .collect()
    };
    let mut header = body.header;
    let mut copier = Copier::new(source);
    for round in 1..=rounds {
        let params = declare_params(func, header);
        copier
            .values
            .extend(source[body.header].params.iter().copied().zip(params));
        for &block in &body.blocks[1..] {
            copier.declare(func, block);
        }
        // This round's back edges lead to the next round's header.
        let next = if round == rounds {
            rest
        } else {
            func.new_block()
        };
        copier.blocks.insert(body.header, next);
        for &block in &body.blocks {
            let copy = if block == body.header {
                header
            } else {
                copier.blocks[&block]
            };
            func[copy].terminator = copier.fill(&mut Builder::new(func, copy), block);
            if loops.of[block] == Some(id) {
                func[copy].unroll = Unroll::Auto;
            }
        }
        header = next;
    }
}
