//! A stretch of arithmetic that can be run twice, and copies of it.

use rustc_hash::{FxHashMap, FxHashSet};
use tuff_ir::{Function, Inst, Op, Value, Values};

/// Instructions that flushing may spoil, and those that depend on them.
#[derive(Default)]
pub struct Region {
    /// In their order. They stand in no block; what is emitted is copies of them.
    pub insts: Vec<Value>,
    pub members: FxHashSet<Value>,
    /// Those that flushing may spoil even when their operands are right.
    pub fragile: FxHashSet<Value>,
    /// The fragile ones that round, in their order. A replay takes a step for each.
    pub steps: Vec<Value>,
    /// Those that something outside the region uses.
    pub results: Values,
}

/// What stands for each original value in one emitted copy.
#[derive(Default)]
pub struct Copies(FxHashMap<Value, Value>);

impl Copies {
    pub fn insert(&mut self, original: Value, copy: Value) {
        self.0.insert(original, copy);
    }

    pub fn contains(&self, original: Value) -> bool {
        self.0.contains_key(&original)
    }

    /// A value that has no copy stands for itself.
    pub fn get(&self, value: Value) -> Value {
        self.0.get(&value).copied().unwrap_or(value)
    }

    pub fn all(&self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.get(value)).collect()
    }

    /// The instruction, with copies for operands. It is not relaxed: the checks hold for the
    /// operations as written, and a replay runs integer ones on unfinished values.
    pub fn inst(&self, func: &Function, value: Value) -> Inst {
        let original = &func[value];
        Inst::new(original.op, original.ty, &self.all(&original.args))
    }
}

/// Whether the operation can run twice, and on wrong operands, without harm.
pub fn is_speculable(op: Op) -> bool {
    match op {
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem => false,
        Op::Extract(_) => true,
        _ => op.pure().is_some(),
    }
}
