//! Which values are the same in all work-items of a sub-group that compute them together.
//!
//! A value differs if an operand does, or if it is a parameter of a block that work-items may reach by
//! different ways. A loop's header counts as such a block if any branch in the loop differs, which also
//! covers the values that work-items take with them when they leave it in different rounds.

use super::{Cfg, Dominators};
use crate::{Block, Function, Group, Input, Op, Space, Value};
use cranelift_entity::EntitySet;

pub struct Uniformity {
    divergent: EntitySet<Value>,
}

impl Uniformity {
    /// The function's own parameters are taken to differ.
    pub fn new(func: &Function, cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut all = Self {
            divergent: EntitySet::with_capacity(func.insts.len()),
        };
        for (value, inst) in &func.insts {
            if inst.op.is_leaf() && leaf_differs(inst.op) {
                all.divergent.insert(value);
            }
        }
        for &param in &func[Function::ENTRY].params {
            all.divergent.insert(param);
        }
        let mut changed = true;
        while changed {
            changed = false;
            for &block in &cfg.order {
                changed |= all.visit(func, cfg, dominators, block);
            }
        }
        all
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        !self.divergent.contains(value)
    }

    /// Returns whether it found another value that differs.
    fn visit(&mut self, func: &Function, cfg: &Cfg, dominators: &Dominators, block: Block) -> bool {
        let mut changed = false;
        let data = &func[block];
        if data.params.iter().any(|&param| self.is_uniform(param)) {
            let ways_part = self.ways_part(func, cfg, dominators, block);
            for (index, &param) in data.params.iter().enumerate() {
                let mut args = (cfg.preds[block].iter())
                    .map(|&(pred, edge)| func[pred].terminator.edges[edge].args[index]);
                if ways_part || args.any(|arg| !self.is_uniform(arg)) {
                    changed |= self.divergent.insert(param);
                }
            }
        }
        for &value in &data.insts {
            if self.result_differs(func, value) {
                changed |= self.divergent.insert(value);
            }
        }
        changed
    }

    fn result_differs(&self, func: &Function, value: Value) -> bool {
        let inst = &func[value];
        let operand_differs = inst.args.iter().any(|&arg| !self.is_uniform(arg));
        match inst.op {
            // The same for all that take part, but those change from round to round of a loop.
            Op::Group(Group::All | Group::First | Group::Shuffle) => operand_differs,
            Op::Load(access) => access.space != Space::Constant || operand_differs,
            op => !op.is_repeatable() || operand_differs,
        }
    }

    /// Whether a branch that differs lies between the block's immediate dominator and the block.
    fn ways_part(&self, func: &Function, cfg: &Cfg, dominators: &Dominators, join: Block) -> bool {
        let preds = cfg.preds[join].iter().map(|&(pred, _)| pred);
        let (latches, entries): (Vec<_>, Vec<_>) =
            preds.partition(|&pred| dominators.dominates(join, pred));
        // With one way in, what was decided before it makes no difference here.
        let (start, mut work) = match entries.len() {
            1 => (Some(join), latches),
            _ => (dominators.parent(join), [latches, entries].concat()),
        };
        let mut seen = EntitySet::<Block>::new();
        while let Some(block) = work.pop() {
            if !seen.insert(block) {
                continue;
            }
            let terminator = &func[block].terminator;
            if terminator.args.iter().any(|&arg| !self.is_uniform(arg)) {
                return true;
            }
            if Some(block) != start {
                work.extend(cfg.preds[block].iter().map(|&(pred, _)| pred));
            }
        }
        false
    }
}

fn leaf_differs(op: Op) -> bool {
    matches!(
        op,
        Op::Undef
            | Op::Input(
                Input::GlobalId | Input::LocalId | Input::LocalIndex | Input::SubGroupLocalId,
                _
            )
    )
}
