//! The few values that an operand can have, when it is chosen among constants.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use tuff_ir::analysis::Cfg;
use tuff_ir::{Block, Function, Op, Type, Value, evaluate};

/// An operand with more values is not taken for a choice.
const MOST_VALUES: usize = 1024;

/// Every value that `operand` can have, and perhaps more. Gives nothing if one comes from memory or an input.
pub fn possible_values(
    func: &Function,
    cfg: &Cfg,
    homes: &SecondaryMap<Value, Option<Block>>,
    operand: Value,
) -> Option<Vec<u64>> {
    // Each value that the operand is made from, with those that it is made from in turn.
    let mut sources = FxHashMap::default();
    let mut order = Vec::new();
    let mut work = vec![operand];
    while let Some(value) = work.pop() {
        if let Entry::Vacant(entry) = sources.entry(value) {
            work.extend(entry.insert(sources_of(func, cfg, homes, value)?).iter());
            order.push(value);
        }
    }
    // The sets only grow, and loops make several rounds necessary.
    let mut sets = SecondaryMap::<Value, BTreeSet<u64>>::new();
    let mut grown = true;
    while grown {
        grown = false;
        for &value in order.iter().rev() {
            let set = values_of(func, value, &sources[&value], &sets)?;
            grown |= set != sets[value];
            sets[value] = set;
        }
    }
    Some(sets[operand].iter().copied().collect())
}

fn sources_of(
    func: &Function,
    cfg: &Cfg,
    homes: &SecondaryMap<Value, Option<Block>>,
    value: Value,
) -> Option<Vec<Value>> {
    let inst = &func[value];
    match inst.op {
        Op::Const(_) | Op::Undef => Some(Vec::new()),
        _ if inst.ty == Type::Bool => Some(Vec::new()),
        Op::Select => Some(inst.args[1..].to_vec()),
        Op::Param => {
            let block = homes[value].filter(|&block| block != Function::ENTRY)?;
            let index = func[block]
                .params
                .iter()
                .position(|&param| param == value)?;
            let passed =
                |&(pred, edge): &(Block, usize)| func[pred].terminator.edges[edge].args[index];
            Some(cfg.preds[block].iter().map(passed).collect())
        }
        op => (op.pure().is_some() && inst.args.len() <= 2).then(|| inst.args.to_vec()),
    }
}

fn values_of(
    func: &Function,
    value: Value,
    sources: &[Value],
    sets: &SecondaryMap<Value, BTreeSet<u64>>,
) -> Option<BTreeSet<u64>> {
    let inst = &func[value];
    let mut set = BTreeSet::new();
    match (inst.op, sources) {
        (Op::Const(bits), _) => set.extend([bits]),
        _ if inst.ty == Type::Bool => set.extend([0, 1]),
        (Op::Undef | Op::Select | Op::Param, _) => {
            set.extend(sources.iter().flat_map(|&source| &sets[source]));
        }
        (op, _) => {
            let last = sources[sources.len() - 1];
            for &x in &sets[sources[0]] {
                for &y in &sets[last] {
                    set.insert(evaluate(op, inst.ty, func[sources[0]].ty, &[x, y])?);
                }
            }
        }
    }
    (set.len() <= MOST_VALUES).then_some(set)
}
