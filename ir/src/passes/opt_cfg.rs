//! Bypasses empty blocks and joins chains of blocks.

use crate::analysis::Cfg;
use crate::{Block, Edge, Function, TerminatorKind, Unroll, Value};
use cranelift_entity::{EntitySet, SecondaryMap};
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
    data.params
        .iter()
        .zip(&terminator.edges[0].args)
        .for_each(|(&param, &arg)| func.alias(param, arg));
    func[block].insts.extend(data.insts);
    if data.unroll != Unroll::Auto {
        func[block].unroll = data.unroll;
    }
}

fn bypass_empty_blocks(func: &mut Function) {
    let cfg = Cfg::new(func);
    let mut uses = SecondaryMap::<Value, u32>::with_capacity(func.insts.len());
    cfg.order
        .iter()
        .flat_map(|&block| func.uses_in(block))
        .for_each(|value| uses[value] += 1);
    let mut bypassed = EntitySet::<Block>::new();
    for &block in cfg.order.iter().rev() {
        // A loop's header stays, or two nested loops could become one.
        let data = &func[block];
        let passed_on =
            |param: Value| data.terminator.uses().filter(|&arg| arg == param).count() as u32;
        let bypass = data.insts.is_empty()
            && data.terminator.kind == TerminatorKind::Jump
            && data.unroll == Unroll::Auto
            && !cfg.preds[block]
                .iter()
                .any(|pred| cfg.goes_back(pred.0, block))
            && data
                .params
                .iter()
                .all(|&param| uses[param] == passed_on(param));
        for index in 0..data.terminator.edges.len() {
            let edge = &func[block].terminator.edges[index];
            if bypassed.contains(edge.to) {
                let through = &func[edge.to];
                let onward = &through.terminator.edges[0];
                let given = |&arg: &Value| {
                    through
                        .params
                        .iter()
                        .position(|&p| p == arg)
                        .map_or(arg, |i| edge.args[i])
                };
                func[block].terminator.edges[index] = Edge {
                    to: onward.to,
                    args: onward.args.iter().map(given).collect(),
                };
            }
        }
        if bypass {
            bypassed.insert(block);
        }
    }
}
