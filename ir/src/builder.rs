//! Appending instructions, folded as they come, and the walk that most passes are built on.

use crate::analysis::{Cfg, Dominators, bits};
use crate::{Access, Block, Edge, Function, Inst, Op, Terminator, Type, Value, Values, fold};
use rustc_hash::FxHashMap;
use std::mem::take;
use std::ops::{Deref, DerefMut};

pub struct Builder<'a> {
    pub func: &'a mut Function,
    pub block: Block,
    numbering: Option<Numbering<'a>>,
}

/// Global value numbering: the last place that each repeatable expression was computed.
struct Numbering<'a> {
    dominators: &'a Dominators,
    seen: FxHashMap<(Op, Type, Values), (Value, Block)>,
}

impl Deref for Builder<'_> {
    type Target = Function;
    fn deref(&self) -> &Function {
        self.func
    }
}

impl DerefMut for Builder<'_> {
    fn deref_mut(&mut self) -> &mut Function {
        self.func
    }
}

impl<'a> Builder<'a> {
    pub fn new(func: &'a mut Function, block: Block) -> Self {
        Self {
            func,
            block,
            numbering: None,
        }
    }

    /// A builder that reuses equal expressions. It must add no blocks.
    pub(crate) fn numbering(func: &'a mut Function, dominators: &'a Dominators) -> Self {
        let numbering = func.optimize.then(|| Numbering {
            dominators,
            seen: FxHashMap::default(),
        });
        Self {
            func,
            block: Function::ENTRY,
            numbering,
        }
    }

    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.emit_inst(Inst::new(op, ty, args))
    }

    pub fn emit_inst(&mut self, inst: Inst) -> Value {
        self.place(inst, None)
    }

    /// Folds `inst` or appends it, under the number `existing` if it has one.
    pub(crate) fn place(&mut self, mut inst: Inst, existing: Option<Value>) -> Value {
        if let Some(folded) = fold::fold(self, &mut inst) {
            return folded;
        }
        inst.zeros = bits::of_inst(self.func, &inst);
        if inst.zeros == u64::MAX && inst.op.pure().is_some() && self.func.optimize {
            return self.constant(inst.ty, 0);
        }
        let value = existing.unwrap_or(self.func.insts.next_key());
        if let Some(numbering) = self.numbering.as_mut().filter(|_| inst.op.is_repeatable()) {
            let here = (value, self.block);
            let seen = numbering
                .seen
                .entry((inst.op, inst.ty, inst.args.clone()))
                .or_insert(here);
            if *seen != here && numbering.dominators.dominates(seen.1, self.block) {
                self.func[seen.0].relaxed &= inst.relaxed;
                return seen.0;
            }
            *seen = here;
        }
        match existing {
            Some(value) => self.func[value] = inst,
            None => _ = self.func.insts.push(inst),
        }
        self.func[self.block].insts.push(value);
        value
    }

    /// A two-operand operation or comparison.
    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        let ty = if matches!(op.pure(), Some((_, crate::Shape::Compare))) {
            Type::Bool
        } else {
            self[a].ty
        };
        self.emit(op, ty, &[a, b])
    }

    pub fn binary_imm(&mut self, op: Op, a: Value, bits: u64) -> Value {
        let ty = self[a].ty;
        let b = self.constant(ty, bits);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.binary_imm(Op::Xor, value, u64::MAX)
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.emit(Op::Select, self[yes].ty, &[condition, yes, no])
    }

    pub fn bitcast(&mut self, ty: Type, value: Value) -> Value {
        self.emit(Op::Bitcast, ty, &[value])
    }

    /// Truncates an integer, or widens it with `extend`.
    pub fn resize(&mut self, extend: Op, ty: Type, value: Value) -> Value {
        let op = if ty.bits() < self[value].ty.bits() {
            Op::Trunc
        } else {
            extend
        };
        self.emit(op, ty, &[value])
    }

    /// The bits of `value` as integers of `bytes` each, lowest first.
    pub fn split(&mut self, value: Value, bytes: u32) -> Values {
        let ty = self[value].ty.as_int();
        let value = self.bitcast(ty, value);
        if ty.bytes() <= bytes {
            return smallvec::smallvec![value];
        }
        let half = Type::int(ty.bytes() / 2);
        let halves = [Op::Trunc, Op::High].map(|op| self.emit(op, half, &[value]));
        halves
            .into_iter()
            .flat_map(|half| self.split(half, bytes))
            .collect()
    }

    /// The inverse of [`Self::split`]: a power-of-two count of equally wide pieces that fill `ty`.
    pub fn join(&mut self, ty: Type, pieces: &[Value]) -> Value {
        if let [piece] = pieces {
            return self.bitcast(ty, *piece);
        }
        let (low, high) = pieces.split_at(pieces.len() / 2);
        let halves = [low, high].map(|pieces| self.join(Type::int(ty.bytes() / 2), pieces));
        let whole = self.emit(Op::Pack, ty.as_int(), &halves);
        self.bitcast(ty, whole)
    }

    pub fn offset(&mut self, address: Value, bytes: u64) -> Value {
        self.binary_imm(Op::PtrAdd, address, bytes)
    }

    /// Loads `offset` bytes past the `address` that `access` describes.
    pub fn load(&mut self, ty: Type, access: Access, address: Value, offset: u64) -> Value {
        let address = self.offset(address, offset);
        self.emit(Op::Load(access.at(offset)), ty, &[address])
    }

    pub fn store(&mut self, access: Access, address: Value, offset: u64, value: Value) {
        let address = self.offset(address, offset);
        self.emit(Op::Store(access.at(offset)), Type::Void, &[address, value]);
    }

    pub fn extract(&mut self, ty: Type, of: Value, index: usize) -> Value {
        self.emit(Op::Extract(index as u32), ty, &[of])
    }

    /// One lane of a vector. A scalar is its own only lane.
    pub fn lane(&mut self, of: Value, index: u32) -> Value {
        let ty = self[of].ty;
        if ty.is_vector() {
            self.emit(Op::Extract(index), ty.lane(), &[of])
        } else {
            of
        }
    }

    /// The inverse of [`Self::lane`]. There must be a vector type for `lanes`.
    pub fn compose(&mut self, lanes: &[Value]) -> Value {
        if let [only] = lanes {
            return *only;
        }
        let ty = self[lanes[0]].ty.vector(lanes.len() as u32);
        self.emit(Op::Compose, ty.expect("lanes that make a vector"), lanes)
    }

    /// Does what `value` does once more, as `op`. Gives its result, if it has one.
    pub fn perform(&mut self, value: Value, op: Op) -> Values {
        let inst = self[value].clone();
        let result = self.emit(op, inst.ty, &inst.args);
        Values::from_iter((inst.ty != Type::Void).then_some(result))
    }

    /// Stands for an instruction's several results in [`Rewrite::Replace`].
    pub fn tuple(&mut self, values: &[Value]) -> Value {
        self.func
            .insts
            .push(Inst::new(Op::Tuple, Type::Void, values))
    }

    pub fn finish(&mut self, terminator: Terminator) {
        self.func[self.block].terminator = terminator;
    }

    /// Builds `if (condition) yes() else no()`, and gives the values of the arm that ran.
    pub fn branch(
        &mut self,
        condition: Value,
        yes: impl FnOnce(&mut Self) -> Values,
        no: impl FnOnce(&mut Self) -> Values,
    ) -> Values {
        let end = self.arm(condition, yes);
        let others = no(self);
        self.merge([end], others)
    }

    /// Builds `if (condition) body()`.
    pub fn only_if(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        let yes = |b: &mut Self| {
            body(b);
            Values::new()
        };
        self.branch(condition, yes, |_| Values::new());
    }

    /// Builds `if (condition) body()`, and goes on in the `else`. Gives what [`Self::merge`] takes.
    pub fn arm(
        &mut self,
        condition: Value,
        body: impl FnOnce(&mut Self) -> Values,
    ) -> (Block, Values) {
        let [yes, no] = [(); 2].map(|()| self.new_block());
        self.finish(Terminator::branch(
            condition,
            Edge::new(yes, &[]),
            Edge::new(no, &[]),
        ));
        self.block = yes;
        let results = body(self);
        (std::mem::replace(&mut self.block, no), results)
    }

    /// Joins `arms` with the current block, whose values are `results`. Gives those of the one that ran.
    pub fn merge(
        &mut self,
        arms: impl IntoIterator<Item = (Block, Values)>,
        results: Values,
    ) -> Values {
        let after = self.new_block();
        let merged = results
            .iter()
            .map(|&result| self.param_like(after, result))
            .collect();
        for (block, results) in arms.into_iter().chain([(self.block, results)]) {
            self.func[block].terminator = Terminator::jump(Edge::new(after, &results));
        }
        self.block = after;
        merged
    }

    /// Builds a loop that calls `body` with each index below `count` and the state that the last
    /// round returned. Gives the final state.
    pub fn repeat(
        &mut self,
        count: Value,
        state: &[Value],
        body: impl FnOnce(&mut Self, Value, &[Value]) -> Values,
    ) -> Values {
        let [header, inside, after] = [(); 3].map(|()| self.new_block());
        let mut entry = Edge::new(header, state);
        let params: Values = state
            .iter()
            .map(|&value| self.param_like(header, value))
            .collect();
        let index = self.param_like(header, count);
        entry.args.push(self.func.constant(self.func[count].ty, 0));
        self.finish(Terminator::jump(entry));
        self.block = header;
        let more = self.binary(Op::ULt, index, count);
        self.finish(Terminator::branch(
            more,
            Edge::new(inside, &[]),
            Edge::new(after, &[]),
        ));
        self.block = inside;
        let mut next = body(self, index, &params);
        next.push(self.binary_imm(Op::IAdd, index, 1));
        self.finish(Terminator::jump(Edge::new(header, &next)));
        self.block = after;
        params
    }

    fn param_like(&mut self, block: Block, value: Value) -> Value {
        self.func.new_param(block, self.func[value].ty)
    }
}

/// What becomes of an instruction in [`rewrite`].
pub enum Rewrite {
    Keep,
    Replace(Value),
    Remove,
}

impl Rewrite {
    /// Replaces an instruction by code whose result, if it has one, is `results[0]`.
    pub fn with(results: &[Value]) -> Self {
        results
            .first()
            .map_or(Self::Remove, |&result| Self::Replace(result))
    }
}

/// Offers each instruction, after its operands, to `visit`. That may build code in its place, new
/// blocks included, which is not itself visited.
pub fn rewrite(func: &mut Function, mut visit: impl FnMut(&mut Builder, Value) -> Rewrite) {
    for block in Cfg::order(func) {
        let insts = take(&mut func[block].insts);
        let mut terminator = take(&mut func[block].terminator);
        let mut b = Builder::new(func, block);
        for value in insts {
            b.resolve_args(value);
            let outcome = match fold::extract(&b, &b[value]) {
                Some(result) => Rewrite::Replace(result),
                None => visit(&mut b, value),
            };
            match outcome {
                Rewrite::Keep => b.func[b.block].insts.push(value),
                Rewrite::Replace(with) => b.alias(value, with),
                Rewrite::Remove => {}
            }
        }
        for arg in terminator.uses_mut() {
            *arg = b.resolve(*arg);
        }
        b.finish(terminator);
    }
}
