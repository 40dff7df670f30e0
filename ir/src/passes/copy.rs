//! Copying blocks, for inlining and unrolling.

use crate::{Block, Builder, Function, Inst, Terminator, Value};
use rustc_hash::FxHashMap;

/// Values and blocks that the maps do not name stand for themselves.
pub struct Copier<'a> {
    pub source: &'a Function,
    pub values: FxHashMap<Value, Value>,
    pub blocks: FxHashMap<Block, Block>,
    /// What [`Self::copy_with_operands`] copies may run where the original would not, and so may overflow.
    pub speculates: bool,
}

impl<'a> Copier<'a> {
    pub fn new(source: &'a Function) -> Self {
        Self {
            source,
            values: FxHashMap::default(),
            blocks: FxHashMap::default(),
            speculates: false,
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
        self.fill_with(b, block, |b, inst| b.emit_inst(inst))
    }

    /// The same, with `emit` to append each copy, or to build something else in its place.
    pub fn fill_with(
        &mut self,
        b: &mut Builder,
        block: Block,
        mut emit: impl FnMut(&mut Builder, Inst) -> Value,
    ) -> Terminator {
        for &value in &self.source[block].insts {
            let mut inst = self.source[value].clone();
            for arg in &mut inst.args {
                *arg = self.value(*arg);
            }
            self.values.insert(value, emit(b, inst));
        }
        let mut terminator = self.source[block].terminator.clone();
        for arg in terminator.uses_mut() {
            *arg = self.value(*arg);
        }
        for edge in &mut terminator.edges {
            edge.to = self.blocks.get(&edge.to).copied().unwrap_or(edge.to);
        }
        terminator
    }

    /// Copies an instruction, after those of its operands for which `is_copied` holds and which have no copy yet.
    /// None may be a parameter that the map lacks.
    pub fn copy_with_operands(
        &mut self,
        b: &mut Builder,
        value: Value,
        is_copied: &dyn Fn(Value) -> bool,
    ) -> Value {
        let mut work = vec![value];
        while let Some(&next) = work.last() {
            let lacks_copy = |value: Value| is_copied(value) && !self.values.contains_key(&value);
            if !lacks_copy(next) {
                work.pop();
            } else if let Some(&operand) =
                self.source[next].args.iter().find(|&&arg| lacks_copy(arg))
            {
                work.push(operand);
            } else {
                let mut inst = self.source[next].clone();
                for arg in &mut inst.args {
                    *arg = self.value(*arg);
                }
                inst.relaxed &= inst.ty.is_float() || !self.speculates;
                self.values.insert(next, b.emit_inst(inst));
            }
        }
        self.value(value)
    }

    pub fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }
}
