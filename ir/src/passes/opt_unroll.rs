//! Fully unrolls loops with a known trip count, chiefly so that private arrays become registers.
//!
//! It only peels that many rounds off the front, which is right whatever the count. Folding then
//! finds the loop itself unreachable.

use super::copy::Copier;
use crate::analysis::{Cfg, Dominators, Loop, Loops};
use crate::fold::constant::evaluate;
use crate::{Access, Block, Builder, Extent, Function, Op, Space, Type, Unroll, Value};
use rustc_hash::FxHashMap;
use std::mem::take;

/// The instructions that a loop may grow to: when asked for, when it indexes a private variable of
/// at most [`REGISTER_BYTES`], when it works on local memory, whose loads can then be started early, and
/// otherwise.
const ASKED_SIZE: usize = 1 << 16;
const INDEXING_SIZE: usize = 1 << 12;
const TILE_SIZE: usize = 1 << 11;
const PLAIN_SIZE: usize = 320;
/// What an atomic operation counts for. Unrolling does not make it faster, and lavapipe compiles each to a loop.
const ATOMIC_SIZE: usize = 16;
const REGISTER_BYTES: u32 = 1 << 10;
/// No function grows past this many instructions.
const FUNCTION_SIZE: usize = 1 << 19;

/// Unrolls a set of disjoint loops, innermost first, and returns whether there were any.
/// Values that leave a loop then pass through private variables.
pub fn run(func: &mut Function) -> bool {
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(func, &cfg, &dominators);
    let mut room = FUNCTION_SIZE.saturating_sub(func.insts_of(&cfg.order).count());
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
        let limit = allowed_size(func, body).min(room) / size + 1;
        if let Some(count) = count_rounds(func, &cfg, &dominators, &loops, id, limit) {
            rounds[id] = count;
            room = room.saturating_sub(count * size);
            loops
                .around(body.header)
                .for_each(|outer| holds_chosen[outer] = true);
        }
    }
    if !holds_chosen.contains(&true) {
        return false;
    }

    demote_leaving_values(func, &cfg, |block| {
        loops.around(block).find(|&id| rounds[id] > 0)
    });
    let source = func.clone();
    (0..rounds.len())
        .filter(|&id| rounds[id] > 0)
        .for_each(|id| peel(func, &source, &loops, id, rounds[id]));
    true
}

fn allowed_size(func: &Function, body: &Loop) -> usize {
    let indexes_small_variable = |value: Value| {
        let mut bases = std::iter::successors(func[value].args.first().copied(), |&address| {
            (func[address].op == Op::PtrAdd).then(|| func[address].args[0])
        });
        let computed = |address: Value| !func[func.base_and_offset(address).0].op.is_leaf();
        func[value].op.space() == Some(Space::Private)
            && computed(func[value].args[0])
            && bases.all(
                |base| !matches!(func[base].op, Op::Slot(slot) if func.slots[slot].size > REGISTER_BYTES),
            )
    };
    match body.unroll {
        Unroll::Never => 0,
        Unroll::Always => ASKED_SIZE,
        Unroll::Auto if func.insts_of(&body.blocks).any(indexes_small_variable) => INDEXING_SIZE,
        Unroll::Auto
            if func
                .insts_of(&body.blocks)
                .any(|value| func[value].op.space() == Some(Space::Local)) =>
        {
            TILE_SIZE
        }
        Unroll::Auto => PLAIN_SIZE,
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
    let (back, entries): (Vec<_>, Vec<_>) = cfg.preds[body.header]
        .iter()
        .partition(|pred| loops.contains(id, pred.0));
    let always_runs = |block: Block| {
        back.iter()
            .all(|&(latch, _): &(Block, usize)| dom.dominates(block, latch))
    };
    let leaves =
        |block: Block, edge: usize| !loops.contains(id, func[block].terminator.edges[edge].to);
    let mut tests = body.blocks.clone();
    tests.retain(|&block| {
        always_runs(block)
            && (0..func[block].terminator.edges.len()).any(|edge| leaves(block, edge))
    });
    if body.unroll == Unroll::Never {
        return None;
    }

    let mut known = Known::default();
    let mut edges = &entries;
    for round in 1..=limit {
        let mut next = Known::default();
        for (index, &param) in func[body.header].params.iter().enumerate() {
            let mut args = edges.iter().map(|&(pred, edge)| {
                known.value(func, func[pred].terminator.edges[edge].args[index], 0)
            });
            let first = args.next()?;
            next.0
                .insert(param, first.filter(|_| args.all(|other| other == first)));
        }
        (known, edges) = (next, &back);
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
            (Op::Slot(slot), _) => Some(u64::from(slot.as_u32() + 1) << 32),
            (_, Some(&known)) => known,
            (op, None) if op.pure().is_some() && depth < 12 => {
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

/// Sends each value that is used outside its chosen loop through a new private variable.
fn demote_leaving_values(func: &mut Function, cfg: &Cfg, chosen: impl Fn(Block) -> Option<usize>) {
    let homes = cfg.homes(func);
    let access = Access::new(Space::Private, 8);
    let mut slots = FxHashMap::default();
    for &block in &cfg.order {
        let leaves = |value: Value| {
            homes[value]
                .and_then(&chosen)
                .is_some_and(|id| chosen(block) != Some(id))
        };
        let leaving: Vec<Value> = func.uses_in(block).filter(|&value| leaves(value)).collect();
        if leaving.is_empty() {
            continue;
        }
        let rest = take(&mut func[block].insts);
        let mut reloaded = FxHashMap::default();
        for value in leaving {
            let ty = func[value].ty;
            let stored = if ty == Type::Bool { Type::I32 } else { ty };
            let slot = *slots.entry(value).or_insert_with(|| {
                let mut b = Builder::new(func, homes[value].unwrap_or(Function::ENTRY));
                let slot = b.new_slot(Extent { size: 8, align: 8 });
                let value = b.emit(Op::ZExt, stored, &[value]);
                b.store(access, slot, 0, value);
                slot
            });
            reloaded.entry(value).or_insert_with(|| {
                let mut b = Builder::new(func, block);
                let loaded = b.load(stored, access, slot, 0);
                if ty == Type::Bool {
                    b.binary_imm(Op::Ne, loaded, 0)
                } else {
                    loaded
                }
            });
        }
        func[block].insts.extend(rest);
        func.map_uses(block, |_, value| {
            reloaded.get(&value).copied().unwrap_or(value)
        });
    }
}

/// The header's block becomes a jump to the first copy, so that no edge from outside need change.
fn peel(func: &mut Function, source: &Function, loops: &Loops, id: usize, rounds: usize) {
    let body = &loops.all[id];
    let rest = func.new_block();
    func[rest] = take(&mut func[body.header]);
    for &block in body.blocks[1..].iter().chain([&rest]) {
        func[block]
            .terminator
            .edges
            .iter_mut()
            .filter(|edge| edge.to == body.header)
            .for_each(|edge| edge.to = rest);
        // Should the loop survive, it is not peeled again.
        if block == rest || loops.of[block] == Some(id) {
            func[block].unroll = Unroll::Never;
        }
    }

    let mut header = body.header;
    let mut params: Vec<Value> = source[header]
        .params
        .iter()
        .map(|&p| func.new_param(header, source[p].ty))
        .collect();
    let mut copier = Copier::new(source);
    for round in 1..=rounds {
        copier
            .values
            .extend(source[body.header].params.iter().copied().zip(params));
        body.blocks[1..]
            .iter()
            .for_each(|&block| _ = copier.declare(func, block));
        let next = if round == rounds {
            rest
        } else {
            func.new_block()
        };
        params = match round == rounds {
            true => Vec::new(),
            false => source[body.header]
                .params
                .iter()
                .map(|&param| func.new_param(next, source[param].ty))
                .collect(),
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
