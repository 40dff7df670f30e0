//! Bypasses empty blocks and joins chains of blocks.
//!
//! Legal because no instruction changes its order or the cases in which it runs. A block is bypassed only if it
//! does nothing but pass its parameters on.

use crate::analysis::Cfg;
use crate::{Block, BlockData, Edge, Function, TerminatorKind, Unroll, Value, Values};
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use std::mem::take;

pub fn run(func: &mut Function) {
    bypass_empty_blocks(func);
    let cfg = Cfg::new(func);
    for &block in &cfg.order {
        while let Some(next) =
            sole_successor(func, block).filter(|&next| cfg.preds[next].len() == 1)
        {
            absorb(func, block, next);
        }
    }
    func.resolve_all(&cfg.order);
}

pub(super) fn sole_successor(func: &Function, block: Block) -> Option<Block> {
    (func[block].terminator.kind == TerminatorKind::Jump)
        .then(|| func[block].terminator.edges[0].to)
}

/// Appends `next`, which only `block` jumps to. Its parameters become aliases.
pub(super) fn absorb(func: &mut Function, block: Block, next: Block) {
    let data = take(&mut func[next]);
    let terminator = std::mem::replace(&mut func[block].terminator, data.terminator);
    for (&param, &arg) in data.params.iter().zip(&terminator.edges[0].args) {
        func.alias(param, arg);
    }
    func[block].insts.extend(data.insts);
    if data.unroll != Unroll::Auto {
        func[block].unroll = data.unroll;
    }
}

/// `values` as they would be in `block` if it were entered by `edge`.
pub(super) fn passed_on(block: &BlockData, edge: &Edge, values: &[Value]) -> Values {
    let given: FxHashMap<Value, Value> = block
        .params
        .iter()
        .copied()
        .zip(edge.args.iter().copied())
        .collect();
    values
        .iter()
        .map(|value| *given.get(value).unwrap_or(value))
        .collect()
}

fn bypass_empty_blocks(func: &mut Function) {
    let cfg = Cfg::new(func);
    let homes = cfg.homes(func);
    let mut used_elsewhere = EntitySet::<Value>::new();
    for &block in &cfg.order {
        for value in func
            .uses_in(block)
            .filter(|&value| homes[value] != Some(block))
        {
            used_elsewhere.insert(value);
        }
    }
    // Successors come first, so that an edge passes a whole chain of empty blocks in one step.
    let mut bypassed = EntitySet::<Block>::new();
    for &block in cfg.order.iter().rev() {
        for index in 0..func[block].terminator.edges.len() {
            let edge = &func[block].terminator.edges[index];
            if bypassed.contains(edge.to) {
                let onward = &func[edge.to].terminator.edges[0];
                func[block].terminator.edges[index] = Edge {
                    to: onward.to,
                    args: passed_on(&func[edge.to], edge, &onward.args),
                };
            }
        }
        let data = &func[block];
        let only_jumps = data.insts.is_empty()
            && data.terminator.kind == TerminatorKind::Jump
            && data.unroll == Unroll::Auto;
        // A loop's header stays, or two nested loops could become one.
        let is_header = cfg.preds[block]
            .iter()
            .any(|&(pred, _)| cfg.goes_back(pred, block));
        if only_jumps
            && !is_header
            && !data
                .params
                .iter()
                .any(|&param| used_elsewhere.contains(param))
        {
            bypassed.insert(block);
        }
    }
}
