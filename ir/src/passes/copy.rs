//! Copying blocks, for inlining and unrolling.

use crate::{Block, Builder, Function, Terminator, Value};
use rustc_hash::FxHashMap;

/// Values and blocks that the maps do not name stand for themselves.
pub struct Copier<'a> {
    pub source: &'a Function,
    pub values: FxHashMap<Value, Value>,
    pub blocks: FxHashMap<Block, Block>,
}

impl<'a> Copier<'a> {
    pub fn new(source: &'a Function) -> Self {
        Self {
            source,
            values: FxHashMap::default(),
            blocks: FxHashMap::default(),
        }
    }

    /// Makes an empty copy of `block`, with its parameters.
    pub fn declare(&mut self, func: &mut Function, block: Block) -> Block {
        let copy = func.new_block();
        func[copy].unroll = self.source[block].unroll;
        for &param in &self.source[block].params {
            self.values
                .insert(param, func.new_param(copy, self.source[param].ty));
        }
        self.blocks.insert(block, copy);
        copy
    }

    /// Copies the instructions of `block` to the builder's place, and gives the copy of its terminator.
    pub fn fill(&mut self, b: &mut Builder, block: Block) -> Terminator {
        for &value in &self.source[block].insts {
            let mut inst = self.source[value].clone();
            inst.args.iter_mut().for_each(|arg| *arg = self.value(*arg));
            self.values.insert(value, b.emit_inst(inst));
        }
        let mut terminator = self.source[block].terminator.clone();
        terminator
            .uses_mut()
            .for_each(|arg| *arg = self.value(*arg));
        terminator
            .edges
            .iter_mut()
            .for_each(|edge| edge.to = self.blocks.get(&edge.to).copied().unwrap_or(edge.to));
        terminator
    }

    fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }
}
