//! Replaces calls with their callees' bodies.

use super::copy::Copier;
use crate::analysis::Cfg;
use crate::{
    Builder, Edge, FuncId, Function, Op, Rewrite, Slot, Terminator, TerminatorKind, Value, rewrite,
};
use rustc_hash::FxHashMap;

/// Copies of a callee share each variable larger than this. Smaller ones stay apart, so that one
/// copy's computed index does not keep the others out of registers.
const SHARED_SLOT_BYTES: u32 = 512;

/// Inlines each call whose callee `body` gives. Calls within those bodies stay.
pub fn inline<'a>(func: &mut Function, body: impl Fn(FuncId) -> Option<&'a Function>) {
    let mut shared = FxHashMap::default();
    rewrite(func, |b, call| {
        let Op::Call(id) = b[call].op else {
            return Rewrite::Keep;
        };
        body(id).map_or(Rewrite::Keep, |callee| {
            Rewrite::Replace(expand(b, call, callee, shared.entry(id).or_default()))
        })
    });
}

fn expand(
    b: &mut Builder,
    call: Value,
    callee: &Function,
    shared: &mut FxHashMap<Slot, Value>,
) -> Value {
    let order = Cfg::order(callee);
    let mut copier = Copier::new(callee);
    copier.values.extend(
        callee[Function::ENTRY]
            .params
            .iter()
            .copied()
            .zip(b[call].args.iter().copied()),
    );
    for leaf in order
        .iter()
        .flat_map(|&block| callee.uses_in(block))
        .filter(|&value| callee[value].op.is_leaf())
    {
        copier
            .values
            .entry(leaf)
            .or_insert_with(|| match callee[leaf].op {
                Op::Slot(slot) if callee.slots[slot].size > SHARED_SLOT_BYTES => *shared
                    .entry(slot)
                    .or_insert_with(|| b.new_slot(callee.slots[slot])),
                Op::Slot(slot) => b.new_slot(callee.slots[slot]),
                op => {
                    let copy = b.leaf(op, callee[leaf].ty);
                    b[copy].zeros |= callee[leaf].zeros;
                    copy
                }
            });
    }
    if callee[Function::ENTRY].terminator.kind == TerminatorKind::Return {
        let terminator = copier.fill(b, Function::ENTRY);
        return b.tuple(&terminator.args);
    }

    copier.blocks.insert(Function::ENTRY, b.block);
    order[1..]
        .iter()
        .for_each(|&block| _ = copier.declare(b, block));
    let after = b.new_block();
    for &block in &order {
        b.block = copier.blocks[&block];
        let terminator = copier.fill(b, block);
        b.finish(if terminator.kind == TerminatorKind::Return {
            Terminator::jump(Edge::new(after, &terminator.args))
        } else {
            terminator
        });
    }
    b.block = after;
    let results: Vec<Value> = callee
        .results
        .iter()
        .map(|&ty| b.new_param(after, ty))
        .collect();
    b.tuple(&results)
}
