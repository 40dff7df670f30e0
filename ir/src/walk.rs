//! Walks over all of a function that its entry reaches.

use crate::analysis::Cfg;
use crate::{Builder, Function, Op, Value};
use rustc_hash::FxHashMap;
use std::mem::take;

impl Function {
    /// Every instruction, each after its operands.
    pub fn reachable_insts(&self) -> Vec<Value> {
        self.insts_of(&Cfg::order(self)).collect()
    }

    pub fn has_loop(&self) -> bool {
        let cfg = Cfg::new(self);
        cfg.order.iter().any(|&block| {
            let mut preds = cfg.preds[block].iter();
            preds.any(|&(pred, _)| cfg.goes_back(pred, block))
        })
    }

    /// Each leaf that is used, once, in a fixed order.
    pub fn used_leaves(&self) -> Vec<Value> {
        let uses = Cfg::order(self)
            .into_iter()
            .flat_map(|block| self.uses_in(block));
        let mut leaves: Vec<Value> = uses.filter(|&value| self[value].op.is_leaf()).collect();
        leaves.sort_unstable();
        leaves.dedup();
        leaves
    }
}

/// Replaces leaves with the values that `build` computes for them at the function's start.
pub fn replace_leaves(
    func: &mut Function,
    mut build: impl FnMut(&mut Builder, Op) -> Option<Value>,
) {
    let leaves = func.used_leaves();
    let rest = take(&mut func[Function::ENTRY].insts);
    let mut b = Builder::new(func, Function::ENTRY);
    let mut replacements = FxHashMap::default();
    for leaf in leaves {
        let op = b[leaf].op;
        if let Some(value) = build(&mut b, op) {
            replacements.insert(leaf, value);
        }
    }
    func[Function::ENTRY].insts.extend(rest);
    if replacements.is_empty() {
        return;
    }
    for block in Cfg::order(func) {
        func.map_uses(block, |_, value| {
            replacements.get(&value).copied().unwrap_or(value)
        });
    }
}
