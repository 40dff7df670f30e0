//! Calls, the program's own and those into the built-in library.

use super::{Outcome, Reader};
use crate::error::{Result, fail};
use crate::module::{Instruction, Kind};
use crate::symbol::Symbol;
use tuff_ir::{Access, Builder, Extent, FuncId, Op, Space, Type, Unroll, Value, Values};

impl Reader<'_, '_> {
    pub(super) fn call(&mut self, inst: Instruction) -> Outcome {
        if inst.op != spirv::Op::FunctionCall {
            return Ok(None);
        }
        let (args, id) = (self.concatenate(inst.from(3))?, inst.word(2)?);
        let results: Vec<Type> = self
            .module
            .parts(inst.word(0)?)?
            .iter()
            .map(|part| part.1)
            .collect();
        if let Some(name) = self.module.imports.get(&id).filter(|_| self.in_library()) {
            return self.intrinsic(name, &args, &results).map(Some);
        }
        let symbol = self.setting.program.resolve(Symbol { id, ..self.symbol })?;
        let module = self.setting.program.module(symbol);
        let mut expected = Vec::new();
        for (ty, _) in module.params(symbol.id)? {
            expected.extend(module.parts(ty)?.iter().map(|part| part.1));
        }
        if !args.iter().map(|&arg| self.b[arg].ty).eq(expected) {
            fail!(
                Link,
                "`{}` is called with arguments that do not fit its definition",
                module.describe(symbol.id)
            );
        }
        let callee = self.unit.declare(symbol);
        Ok(Some(call(&mut self.b, callee, &args, &results)))
    }

    /// The library's function of this name, in the form that the build options ask for.
    pub(super) fn library(&mut self, name: &str) -> Result<FuncId> {
        let (program, options) = (self.setting.program, self.setting.options);
        let forms = [
            ("_exact", options.exact_divide_sqrt),
            ("_fast", options.unsafe_math),
        ];
        let wanted = forms.iter().filter(|form| form.1 && !self.in_library());
        let special = wanted
            .filter_map(|form| program.library_function(&format!("{name}{}", form.0)))
            .next();
        match special.or_else(|| program.library_function(name)) {
            Some(symbol) => Ok(self.unit.declare(symbol)),
            None => fail!(Unsupported, "the built-in {}", name.trim_start_matches('_')),
        }
    }

    /// Calls the library's function of this name, which must take these types.
    pub(super) fn call_library(
        &mut self,
        name: &str,
        args: &[Value],
        results: &[Type],
    ) -> Result<Values> {
        let callee = self.library(name)?;
        Ok(call(&mut self.b, callee, args, results))
    }

    pub(super) fn call_one(&mut self, callee: FuncId, args: &[Value], result: Type) -> Value {
        call(&mut self.b, callee, args, &[result])[0]
    }

    /// Calls `__name_TxN` once, on whole vectors.
    pub(super) fn library_vectors(
        &mut self,
        name: &str,
        inst: Instruction,
        first: usize,
    ) -> Outcome {
        let lanes = self.parts(inst, first)?;
        let callee = self.library(&format!(
            "__{name}_{}x{}",
            self.b[lanes[0]].ty.name(),
            lanes.len()
        ))?;
        let results: Vec<Type> = self
            .module
            .parts(inst.word(0)?)?
            .iter()
            .map(|part| part.1)
            .collect();
        let args = self.concatenate(inst.from(first))?;
        Ok(Some(call(&mut self.b, callee, &args, &results)))
    }

    /// Calls `__name_T` for each lane. A pointer as the last operand receives a second result.
    pub(super) fn library_lanes(&mut self, name: &str, inst: Instruction, first: usize) -> Outcome {
        let (last, mut results) = (inst.words.len() - 1, vec![self.result_element(inst)?]);
        let last_type = self.operand(inst, last)?.ty;
        let pointee = if let Kind::Pointer(_, pointee) = self.module.ty(last_type)?.kind {
            Some(pointee)
        } else {
            None
        };
        results.extend(
            pointee
                .map(|pointee| self.module.element(pointee))
                .transpose()?,
        );
        let lanes = self.lanes(
            Instruction {
                words: &inst.words[..last + 2 - results.len()],
                ..inst
            },
            first,
        )?;
        let Some(&leading) = lanes.first().and_then(|lane| lane.first()) else {
            return Err(inst.malformed("has no operand"));
        };
        let ty = if name == "nan" {
            results[0]
        } else {
            self.b[leading].ty
        };
        let callee = self.library(&format!("__{name}_{}", ty.name()))?;

        let once = |b: &mut Builder, args: &[Value]| {
            let Some(&second) = results.get(1) else {
                return call(b, callee, args, &results);
            };
            let slot = b.new_slot(Extent { size: 8, align: 8 });
            let first = call(b, callee, &[args, &[slot]].concat(), &results[..1])[0];
            smallvec::smallvec![
                first,
                b.load(second, Access::new(Space::Private, 8), slot, 0)
            ]
        };
        let outputs: Vec<Values> = match lanes.len() > 2
            && self.unit.prepare(callee)? * lanes.len()
                > self.setting.target.tuning.unrolled_lanes_size
        {
            true => rotate(&mut self.b, &lanes, &results, once),
            false => lanes.iter().map(|lane| once(&mut self.b, lane)).collect(),
        };
        if let Some(ty) = pointee {
            let (access, address) = self.place(inst, last, &[])?;
            self.store(
                access,
                address,
                &super::Operand {
                    ty,
                    parts: outputs.iter().map(|lane| lane[1]).collect(),
                },
            )?;
        }
        Ok(Some(outputs.iter().map(|lane| lane[0]).collect()))
    }
}

pub(super) fn call(b: &mut Builder, callee: FuncId, args: &[Value], results: &[Type]) -> Values {
    let call = b.emit(Op::Call(callee), Type::Void, args);
    results
        .iter()
        .enumerate()
        .map(|(index, &ty)| b.extract(ty, call, index))
        .collect()
}

/// A loop that works on the first lane and shifts all lanes down, so that nothing is indexed.
fn rotate(
    b: &mut Builder,
    lanes: &[Values],
    results: &[Type],
    once: impl Fn(&mut Builder, &[Value]) -> Values,
) -> Vec<Values> {
    let (inputs, outputs) = (lanes[0].len(), results.len());
    let mut state: Vec<Value> = lanes.iter().flatten().copied().collect();
    let split = state.len();
    state.extend(
        results
            .iter()
            .cycle()
            .take(outputs * lanes.len())
            .map(|&ty| b.undef(ty)),
    );
    let count = b.constant(Type::I32, lanes.len() as u64);
    let last = b.repeat(count, &state, |b, _, state| {
        b.func[b.block].unroll = Unroll::Never;
        let new = once(b, &state[..inputs]);
        [
            &state[inputs..split],
            &state[split - inputs..split],
            &state[split + outputs..],
            &new,
        ]
        .concat()
        .into()
    });
    last[split..].chunks(outputs).map(Values::from).collect()
}
