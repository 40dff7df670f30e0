//! Calls, the program's own and those into the built-in library.

use super::reader::{Operand, Outcome, Reader};
use crate::error::{Result, fail};
use crate::module::{Instruction, Kind};
use crate::symbol::Symbol;
use tuff_ir::{Access, Builder, Extent, FuncId, Op, Space, Type, Unroll, Value, Values};

/// A function that calls through pointers is read once for each way in which pointers can lead to it.
const MAX_COPIES: usize = 4096;

impl Reader<'_, '_> {
    pub(super) fn call(&mut self, inst: Instruction) -> Outcome {
        if inst.op != spirv::Op::FunctionCall {
            return Ok(None);
        }
        let id = inst.word(2)?;
        let args = self.concatenate(inst.from(3))?;
        let results = self.result_types(inst)?;
        if self.in_library()
            && let Some(name) = self.module.imports.get(&id)
        {
            return self.intrinsic(name, &args, &results).map(Some);
        }
        let symbol = self.setting.program.resolve(self.symbol_of(id))?;
        if !self.takes(symbol, &args)? {
            let name = self.setting.program.module(symbol).describe(symbol.id);
            fail!(
                Link,
                "`{name}` is called with arguments that do not fit its definition"
            );
        }
        Ok(Some(match self.callee(symbol)? {
            Some(callee) => call(&mut self.b, callee, &args, &results),
            None => results.iter().map(|&ty| self.b.undef(ty)).collect(),
        }))
    }

    /// Whether a function's parameters have the types of `args`.
    pub(super) fn takes(&self, function: Symbol, args: &[Value]) -> Result<bool> {
        let module = self.setting.program.module(function);
        let mut expected = Vec::new();
        for param in module.params(function.id)? {
            expected.extend(module.part_types(param.ty)?);
        }
        Ok(args.iter().map(|&arg| self.b[arg].ty).eq(expected))
    }

    /// Nothing if the call would be recursive, which shows that no pointer on the way here meant what it might have.
    pub(super) fn callee(&mut self, function: Symbol) -> Result<Option<FuncId>> {
        if !self.setting.program.reentrant.contains(&function) {
            return Ok(Some(self.unit.declare(function)));
        }
        if self.unit.callers.len() > MAX_COPIES {
            fail!(
                Limit,
                "calls through function pointers can nest in more than {MAX_COPIES} ways"
            );
        }
        let is_recursive = self.callers.contains(&function);
        Ok((!is_recursive).then(|| self.unit.declare_under(function, self.callers.clone())))
    }

    /// The library's function of this name, in the form that the build options ask for. The library's
    /// own calls always get the plain one.
    pub(super) fn library(&mut self, name: &str) -> Result<FuncId> {
        let options = self.setting.options;
        let form = |suffix: &str, is_asked_for: bool| {
            let is_wanted = is_asked_for && !self.in_library();
            is_wanted.then(|| {
                self.setting
                    .program
                    .library_function(&format!("{name}{suffix}"))
            })?
        };
        let found = form("_exact", options.exact_divide_sqrt)
            .or_else(|| form("_fast", options.unsafe_math))
            .or_else(|| self.setting.program.library_function(name));
        match found {
            Some(symbol) => Ok(self.unit.declare(symbol)),
            None => fail!(Unsupported, "the built-in {}", name.trim_start_matches('_')),
        }
    }

    /// The types are checked once the function has been read.
    pub(super) fn call_library(
        &mut self,
        name: &str,
        args: &[Value],
        results: &[Type],
    ) -> Result<Values> {
        let callee = self.library(name)?;
        Ok(call(&mut self.b, callee, args, results))
    }

    /// The same, for a function with one result.
    pub(super) fn call_scalar(
        &mut self,
        name: &str,
        args: &[Value],
        result: Type,
    ) -> Result<Value> {
        Ok(self.call_library(name, args, &[result])?[0])
    }

    /// Calls `__name_TxN` once, on the whole vectors that are the operands from `first` on.
    pub(super) fn library_vectors(
        &mut self,
        name: &str,
        inst: Instruction,
        first: usize,
    ) -> Result<Values> {
        let lanes = self.parts(inst, first)?;
        let name = format!("__{name}_{}x{}", self.b[lanes[0]].ty.name(), lanes.len());
        let results = self.result_types(inst)?;
        let args = self.concatenate(inst.from(first))?;
        self.call_library(&name, &args, &results)
    }

    /// Calls `__name_T` for each lane. A pointer as the last operand receives a second result.
    pub(super) fn library_lanes(
        &mut self,
        name: &str,
        inst: Instruction,
        first: usize,
    ) -> Result<Values> {
        let mut results = vec![self.result_element(inst)?];
        let last = inst.words.len() - 1;
        let last_type = self.operand(inst, last)?.ty;
        let mut inputs = inst;
        let mut second_type = None;
        if let Kind::Pointer { pointee, .. } = self.module.ty(last_type)?.kind {
            inputs = inst.truncated(last);
            second_type = Some(pointee);
            results.push(self.module.element(pointee)?);
        }
        let lanes = self.lanes(inputs, first)?;
        let Some(&leading) = lanes.first().and_then(|lane| lane.first()) else {
            return Err(inst.malformed("has no operand"));
        };
        // Only `nan` is named for its result, since its operand is an integer.
        let ty = if name == "nan" {
            results[0]
        } else {
            self.b[leading].ty
        };
        let callee = self.library(&format!("__{name}_{}", ty.name()))?;

        let unrolled_size = self.setting.target.tuning.unrolled_lanes_size;
        let is_long = lanes.len() > 2 && self.unit.prepare(callee)? * lanes.len() > unrolled_size;
        let outputs: Vec<Values> = if is_long {
            loop_over_lanes(&mut self.b, callee, &lanes, &results)
        } else {
            let call = |args: &Values| call_for_lane(&mut self.b, callee, args, &results);
            lanes.iter().map(call).collect()
        };
        let output = |index: usize| outputs.iter().map(|lane| lane[index]).collect();
        if let Some(ty) = second_type {
            let place = self.place(inst, last, &[])?;
            self.store(
                place,
                &Operand {
                    ty,
                    parts: output(1),
                },
            )?;
        }
        Ok(output(0))
    }
}

pub(super) fn call(b: &mut Builder, callee: FuncId, args: &[Value], results: &[Type]) -> Values {
    let call = b.emit(Op::Call(callee), Type::Void, args);
    let extract = |(index, &ty)| b.extract(ty, call, index);
    results.iter().enumerate().map(extract).collect()
}

pub(super) fn call_one(b: &mut Builder, callee: FuncId, args: &[Value], result: Type) -> Value {
    call(b, callee, args, &[result])[0]
}

/// The library writes a second result through a private pointer.
fn call_for_lane(b: &mut Builder, callee: FuncId, args: &[Value], results: &[Type]) -> Values {
    let &[first, second] = results else {
        return call(b, callee, args, results);
    };
    let slot = b.new_slot(Extent { size: 8, align: 8 });
    let first = call_one(b, callee, &[args, &[slot]].concat(), first);
    let second = b.load(second, Access::new(Space::Private, 8), slot, 0);
    smallvec::smallvec![first, second]
}

/// A loop whose state is every lane's inputs, then every lane's outputs. A round works on the first
/// lane and shifts both lists down, so that nothing is indexed and all stays in registers.
fn loop_over_lanes(
    b: &mut Builder,
    callee: FuncId,
    lanes: &[Values],
    results: &[Type],
) -> Vec<Values> {
    let arity = lanes[0].len();
    let mut state: Vec<Value> = lanes.iter().flatten().copied().collect();
    let input_count = state.len();
    for _ in lanes {
        state.extend(results.iter().map(|&ty| b.undef(ty)));
    }
    let count = b.constant(Type::I32, lanes.len() as u64);
    let last = b.repeat(count, &state, |b, _, state| {
        b.func[b.block].unroll = Unroll::Never;
        let (inputs, outputs) = state.split_at(input_count);
        let new = call_for_lane(b, callee, &inputs[..arity], results);
        let mut next = Values::from(&inputs[arity..]);
        // What fills the last lane's inputs is never used.
        next.extend_from_slice(&inputs[input_count - arity..]);
        next.extend_from_slice(&outputs[results.len()..]);
        next.extend(new);
        next
    });
    last[input_count..]
        .chunks(results.len())
        .map(Values::from)
        .collect()
}
