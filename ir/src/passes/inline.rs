//! Replaces calls with their callees' bodies.
//!
//! Copies may share a variable because calls never overlap, there being no recursion, and a variable holds nothing
//! defined when its function begins.

use super::copy::Copier;
use crate::analysis::Cfg;
use crate::{
    Block, Builder, Edge, FuncId, Function, Inst, Op, Rewrite, Slot, Terminator, TerminatorKind,
    Value, rewrite,
};
use rustc_hash::FxHashMap;

/// Copies of a callee share each variable larger than this. Smaller ones stay apart, so that one
/// copy's computed index does not keep the others out of registers.
const SHARED_SLOT_BYTES: u32 = 512;

/// Inlines each call whose callee `body` gives, those within the inlined bodies included. It recurses as
/// deep as the calls nest.
pub fn inline<'a>(func: &mut Function, body: impl Fn(FuncId) -> Option<&'a Function>) {
    let mut inliner = Inliner {
        body: &body,
        shared_slots: FxHashMap::default(),
    };
    rewrite(func, |b, value| {
        let Op::Call(_) = b[value].op else {
            return Rewrite::Keep;
        };
        let call = b[value].clone();
        inliner
            .expand(b, &call)
            .map_or(Rewrite::Keep, Rewrite::Replace)
    });
}

struct Inliner<'a, 'b> {
    body: &'b dyn Fn(FuncId) -> Option<&'a Function>,
    shared_slots: FxHashMap<(FuncId, Slot), Value>,
}

impl Inliner<'_, '_> {
    /// Builds the callee's body, and gives a tuple of its results. Nothing if `call` is to stay, or is no call.
    fn expand(&mut self, b: &mut Builder, call: &Inst) -> Option<Value> {
        let Op::Call(id) = call.op else {
            return None;
        };
        let callee = (self.body)(id)?;
        let order = Cfg::order(callee);
        let mut copier = Copier::new(callee);
        let params = callee[Function::ENTRY].params.iter().copied();
        copier.values.extend(params.zip(call.args.iter().copied()));
        for value in order.iter().flat_map(|&block| callee.uses_in(block)) {
            if callee[value].op.is_leaf() {
                copier
                    .values
                    .entry(value)
                    .or_insert_with(|| self.copy_leaf(b, id, callee, value));
            }
        }
        if callee[Function::ENTRY].terminator.kind == TerminatorKind::Return {
            let terminator = self.fill(b, &mut copier, Function::ENTRY);
            return Some(b.tuple(&terminator.args));
        }

        copier.blocks.insert(Function::ENTRY, b.block);
        for &block in &order[1..] {
            copier.declare(b, block);
        }
        let after = b.new_block();
        for &block in &order {
            b.block = copier.blocks[&block];
            let mut terminator = self.fill(b, &mut copier, block);
            if terminator.kind == TerminatorKind::Return {
                terminator = Terminator::jump(Edge::new(after, &terminator.args));
            }
            b.finish(terminator);
        }
        b.block = after;
        let results: Vec<Value> = callee
            .results
            .iter()
            .map(|&ty| b.new_param(after, ty))
            .collect();
        Some(b.tuple(&results))
    }

    fn fill(&mut self, b: &mut Builder, copier: &mut Copier, block: Block) -> Terminator {
        copier.fill_with(b, block, |b, inst| {
            self.expand(b, &inst).unwrap_or_else(|| b.emit_inst(inst))
        })
    }

    fn copy_leaf(&mut self, b: &mut Builder, id: FuncId, callee: &Function, leaf: Value) -> Value {
        match callee[leaf].op {
            Op::Slot(slot) if callee.slots[slot].size > SHARED_SLOT_BYTES => *self
                .shared_slots
                .entry((id, slot))
                .or_insert_with(|| b.new_slot(callee.slots[slot])),
            Op::Slot(slot) => b.new_slot(callee.slots[slot]),
            op => {
                let copy = b.leaf(op, callee[leaf].ty);
                b[copy].zeros |= callee[leaf].zeros;
                copy
            }
        }
    }
}
