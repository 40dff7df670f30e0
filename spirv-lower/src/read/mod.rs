//! Kernel SPIR-V to IR, a function at a time. This file holds the reader and the dispatch; the others
//! hold a family of instructions each.

mod arithmetic;
mod atomics;
mod bits;
mod calls;
mod composites;
mod constants;
mod control;
mod conversions;
mod enqueue;
mod entry;
mod groups;
mod guards;
mod images;
mod intrinsics;
mod memory;
mod opencl_std;
mod pipes;
mod printf;
mod work_items;

pub use constants::variable;
pub use control::function;
pub use entry::entry;
pub use guards::REPORT;
pub use images::{image_from_bits, sampler_from_bits};

use crate::error::{Result, fail};
use crate::module::{Id, Instruction, Module};
use crate::symbol::Symbol;
use crate::unit::{Setting, Unit};
use rustc_hash::FxHashMap;
use tuff_ir::{Builder, Function, Type, Value, Values};

/// A SPIR-V value: its type, and an IR value for each scalar in it.
#[derive(Clone)]
struct Operand {
    ty: Id,
    parts: Values,
}

/// What a family makes of an instruction: nothing if it is not one of its own, else the result's parts.
type Outcome = Result<Option<Values>>;

struct Reader<'r, 'a> {
    unit: &'r mut Unit<'a>,
    setting: Setting<'a>,
    /// The function or variable being read.
    symbol: Symbol,
    module: &'a Module,
    b: Builder<'r>,
    values: FxHashMap<Id, Operand>,
    /// How deeply constants are nested just now.
    depth: u32,
    /// Each source line's first value, file and number, in the order of the values.
    lines: Vec<(Value, Id, u32)>,
}

impl<'r, 'a> Reader<'r, 'a> {
    fn new(unit: &'r mut Unit<'a>, symbol: Symbol, func: &'r mut Function) -> Self {
        let (setting, b) = (unit.setting, Builder::new(func, Function::ENTRY));
        Self {
            unit,
            setting,
            symbol,
            module: setting.program.module(symbol),
            b,
            values: FxHashMap::default(),
            depth: 0,
            lines: Vec::new(),
        }
    }

    /// Library code gets the hardware's division and conversions, and is never reassociated.
    fn in_library(&self) -> bool {
        self.setting.program.in_library(self.symbol)
    }

    fn evaluate(&mut self, inst: Instruction) -> Result<Values> {
        let families = [
            Self::memory,
            Self::arithmetic,
            Self::composite,
            Self::conversion,
            Self::call,
            Self::opencl_std,
            Self::atomic,
            Self::image,
            Self::bits,
            Self::group,
            Self::pipe,
            Self::enqueue,
        ];
        for family in families {
            if let Some(parts) = family(self, inst)? {
                return Ok(parts);
            }
        }
        fail!(Unsupported, "the instruction Op{:?}", inst.op)
    }

    fn instruction(&mut self, inst: Instruction) -> Result<()> {
        let parts = self.evaluate(inst)?;
        if parts.is_empty() {
            return Ok(());
        }
        let ty = inst.word(0)?;
        if !self
            .module
            .parts(ty)?
            .iter()
            .map(|part| part.1)
            .eq(parts.iter().map(|&part| self.b[part].ty))
        {
            return Err(inst.malformed("has a result type that does not fit its operands"));
        }
        self.values.insert(inst.word(1)?, Operand { ty, parts });
        Ok(())
    }

    fn value(&mut self, id: Id) -> Result<Operand> {
        match self.values.get(&id) {
            Some(operand) => Ok(operand.clone()),
            None => self.constant(id),
        }
    }

    fn operand(&mut self, inst: Instruction, index: usize) -> Result<Operand> {
        self.value(inst.word(index)?)
    }

    fn parts(&mut self, inst: Instruction, index: usize) -> Result<Values> {
        match self.operand(inst, index)?.parts {
            parts if parts.is_empty() => Err(inst.malformed("has an empty operand")),
            parts => Ok(parts),
        }
    }

    fn scalar(&mut self, inst: Instruction, index: usize) -> Result<Value> {
        match self.parts(inst, index)?[..] {
            [value] => Ok(value),
            _ => Err(inst.malformed("needs a scalar operand")),
        }
    }

    /// An integer operand as an `i64`, widened with `extend`.
    fn wide(&mut self, inst: Instruction, index: usize, extend: tuff_ir::Op) -> Result<Value> {
        let value = self.scalar(inst, index)?;
        Ok(self.b.resize(extend, Type::I64, value))
    }

    /// An integer operand as an `i32`.
    fn word(&mut self, inst: Instruction, index: usize) -> Result<Value> {
        let value = self.scalar(inst, index)?;
        Ok(self.b.resize(tuff_ir::Op::ZExt, Type::I32, value))
    }

    /// The type of the result's lanes.
    fn result_element(&self, inst: Instruction) -> Result<Type> {
        self.module.element(inst.word(0)?)
    }

    /// The operands from `first` on as one list for each lane of the result. Scalars serve every lane.
    fn lanes(&mut self, inst: Instruction, first: usize) -> Result<Vec<Values>> {
        let count = self.module.ty(inst.word(0)?)?.parts as usize;
        let mut lanes = vec![Values::new(); count.min(1 << 16)];
        for index in first..inst.words.len() {
            let parts = self.parts(inst, index)?;
            if parts.len() != count && parts.len() != 1 {
                return Err(inst.malformed("has operands of different lengths"));
            }
            lanes
                .iter_mut()
                .zip(parts.iter().cycle())
                .for_each(|(lane, &part)| lane.push(part));
        }
        Ok(lanes)
    }

    /// Applies `apply` to each lane of the `N` operands that start at `first`.
    fn map<const N: usize>(
        &mut self,
        inst: Instruction,
        first: usize,
        mut apply: impl FnMut(&mut Builder, [Value; N]) -> Value,
    ) -> Outcome {
        let lanes = self.lanes(inst, first)?;
        let one = |lane: &Values| match lane[..].try_into() {
            Ok(args) => Ok(apply(&mut self.b, args)),
            Err(_) => Err(inst.malformed("has the wrong number of operands")),
        };
        lanes.iter().map(one).collect::<Result<_>>().map(Some)
    }

    fn int(&mut self, bits: u32) -> Value {
        self.b.constant(Type::I32, bits.into())
    }
}

fn one(value: Value) -> Outcome {
    Ok(Some(smallvec::smallvec![value]))
}

fn no_result() -> Outcome {
    Ok(Some(Values::new()))
}
