//! Restores dominance after edges of a reducible graph have been rerouted through shared blocks.
//!
//! Every run still computes a value before using it, and takes no back edge around its definition in
//! between. So the value need only be carried along forward edges, and is undefined on all others.

use crate::analysis::{Cfg, Dominators};
use crate::{Block, Function, Op, Value, Values};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

pub fn repair_dominance(func: &mut Function) {
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let homes = cfg.homes(func);
    let mut repair = Repair {
        cfg: &cfg,
        dominators,
        homes,
        carried: FxHashMap::default(),
    };
    for &block in &cfg.order {
        func.map_uses(block, |func, value| repair.value_in(func, value, block));
    }
}

struct Repair<'a> {
    cfg: &'a Cfg,
    dominators: Dominators,
    homes: SecondaryMap<Value, Option<Block>>,
    /// What stands for a value from the start of a block that its definition does not dominate.
    carried: FxHashMap<(Value, Block), Value>,
}

impl Repair<'_> {
    fn value_in(&mut self, func: &mut Function, value: Value, mut block: Block) -> Value {
        let Some(home) = self.homes[value].filter(|&home| !self.dominators.dominates(home, block))
        else {
            return value;
        };
        let cfg = self.cfg;
        let ty = func[value].ty;
        if cfg.position[block] < cfg.position[home] {
            return func.undef(ty);
        }
        // No path from the definition joins below the highest dominator that comes after it.
        while let Some(parent) = self
            .dominators
            .parent(block)
            .filter(|&up| cfg.position[up] > cfg.position[home])
        {
            block = parent;
        }
        if let Some(&carried) = self.carried.get(&(value, block)) {
            return carried;
        }
        let preds = &cfg.preds[block];
        let arriving = |&(pred, _): &(Block, usize)| match cfg.goes_back(pred, block) {
            true => func.undef(ty),
            false => self.value_in(func, value, pred),
        };
        let args: Values = preds.iter().map(arriving).collect();
        let mut carried = args[0];
        if args.iter().any(|&arg| func[arg].op != Op::Undef) {
            carried = func.new_param(block, ty);
            for (&(pred, edge), arg) in preds.iter().zip(args) {
                func[pred].terminator.edges[edge].args.push(arg);
            }
        }
        self.carried.insert((value, block), carried);
        carried
    }
}
