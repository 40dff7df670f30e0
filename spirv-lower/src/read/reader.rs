//! The state of reading one function, and the ways to read an instruction's operands.

use crate::error::Result;
use crate::module::{Id, Instruction, Module};
use crate::symbol::Symbol;
use crate::unit::{Callers, Setting, Unit};
use rustc_hash::FxHashMap;
use tuff_abi::Source;
use tuff_ir::{Builder, Function, MatrixType, Op, Type, Value, Values};

/// The index of the first operand after a result's type and id.
pub const FIRST: usize = 2;

/// A SPIR-V value: its type, and an IR value for each scalar in it.
#[derive(Clone)]
pub struct Operand {
    pub ty: Id,
    pub parts: Values,
}

/// What a family makes of an instruction: nothing if it is not one of its own, else the result's parts.
pub type Outcome = Result<Option<Values>>;

pub fn one(value: Value) -> Outcome {
    Ok(Some(smallvec::smallvec![value]))
}

pub fn several(values: impl IntoIterator<Item = Value>) -> Outcome {
    Ok(Some(values.into_iter().collect()))
}

pub fn no_result() -> Outcome {
    Ok(Some(Values::new()))
}

/// Where a line of the source begins among a function's values.
pub struct Line {
    pub first_value: Value,
    pub file: Id,
    pub number: u32,
}

pub struct Reader<'r, 'a> {
    pub unit: &'r mut Unit<'a>,
    pub setting: Setting<'a>,
    /// The function or variable being read.
    pub symbol: Symbol,
    pub module: &'a Module,
    pub b: Builder<'r>,
    /// The function's own ids. Constants are evaluated again at each use.
    pub values: FxHashMap<Id, Operand>,
    /// How deeply constants are nested just now. 0 outside any.
    pub constant_depth: u32,
    /// In the order of their values.
    pub lines: Vec<Line>,
    /// With the function itself.
    pub callers: Callers,
    /// For each pointer to a component of a matrix, which has the matrix's own address: its type, and the index.
    pub components: FxHashMap<Id, (MatrixType, Value)>,
}

impl<'r, 'a> Reader<'r, 'a> {
    pub fn new(unit: &'r mut Unit<'a>, symbol: Symbol, func: &'r mut Function) -> Self {
        let setting = unit.setting;
        Self {
            unit,
            setting,
            symbol,
            module: setting.program.module(symbol),
            b: Builder::new(func, Function::ENTRY),
            values: FxHashMap::default(),
            constant_depth: 0,
            lines: Vec::new(),
            callers: Callers::new(),
            components: FxHashMap::default(),
        }
    }

    /// Library code gets the hardware's division and conversions, and is never reassociated.
    pub fn in_library(&self) -> bool {
        self.setting.program.in_library(self.symbol)
    }

    /// The symbol of an id of this module.
    pub fn symbol_of(&self, id: Id) -> Symbol {
        Symbol { id, ..self.symbol }
    }

    pub fn value(&mut self, id: Id) -> Result<Operand> {
        match self.values.get(&id) {
            Some(operand) => Ok(operand.clone()),
            None => self.constant(id),
        }
    }

    /// The parts of several values, one after another.
    pub fn concatenate(&mut self, ids: &[Id]) -> Result<Values> {
        let mut parts = Values::new();
        for &id in ids {
            parts.extend(self.value(id)?.parts);
        }
        Ok(parts)
    }

    pub fn operand(&mut self, inst: Instruction, index: usize) -> Result<Operand> {
        self.value(inst.word(index)?)
    }

    /// There is at least one.
    pub fn parts(&mut self, inst: Instruction, index: usize) -> Result<Values> {
        let parts = self.operand(inst, index)?.parts;
        if parts.is_empty() {
            return Err(inst.malformed("has an empty operand"));
        }
        Ok(parts)
    }

    pub fn scalar(&mut self, inst: Instruction, index: usize) -> Result<Value> {
        match self.parts(inst, index)?[..] {
            [value] => Ok(value),
            _ => Err(inst.malformed("needs a scalar operand")),
        }
    }

    /// An unsigned integer or a pointer, as an `i64`.
    pub fn wide(&mut self, inst: Instruction, index: usize) -> Result<Value> {
        let value = self.scalar(inst, index)?;
        Ok(self.b.resize(Op::ZExt, Type::I64, value))
    }

    /// An unsigned integer as an `i32`.
    pub fn word(&mut self, inst: Instruction, index: usize) -> Result<Value> {
        let value = self.scalar(inst, index)?;
        Ok(self.b.resize(Op::ZExt, Type::I32, value))
    }

    /// The type of the result's lanes.
    pub fn result_element(&self, inst: Instruction) -> Result<Type> {
        self.module.element(inst.result_type()?)
    }

    pub fn result_types(&self, inst: Instruction) -> Result<Vec<Type>> {
        self.module.part_types(inst.result_type()?)
    }

    /// The operands from `first` on as one list for each lane of the result. Scalars serve every lane.
    pub fn lanes(&mut self, inst: Instruction, first: usize) -> Result<Vec<Values>> {
        let count = self.module.parts(inst.result_type()?)?.len();
        let mut lanes = vec![Values::new(); count];
        for index in first..inst.words.len() {
            let parts = self.parts(inst, index)?;
            if parts.len() != count && parts.len() != 1 {
                return Err(inst.malformed("has operands of different lengths"));
            }
            for (lane, &part) in lanes.iter_mut().zip(parts.iter().cycle()) {
                lane.push(part);
            }
        }
        Ok(lanes)
    }

    /// Applies `apply` to each lane of the `N` operands that start at `first`.
    pub fn map<const N: usize>(
        &mut self,
        inst: Instruction,
        first: usize,
        mut apply: impl FnMut(&mut Builder, [Value; N]) -> Value,
    ) -> Outcome {
        let mut results = Values::new();
        for lane in self.lanes(inst, first)? {
            let Ok(args) = lane[..].try_into() else {
                return Err(inst.malformed("has the wrong number of operands"));
            };
            results.push(apply(&mut self.b, args));
        }
        Ok(Some(results))
    }

    pub fn int(&mut self, bits: u32) -> Value {
        self.b.constant(Type::I32, bits.into())
    }

    /// A field of the argument block.
    pub fn field(&mut self, source: Source) -> Value {
        self.unit.field(&mut self.b, source, 0)
    }
}
