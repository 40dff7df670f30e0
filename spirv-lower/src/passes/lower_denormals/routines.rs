//! The library's functions that a replay calls.

use crate::error::{Result, fail};
use crate::unit::Unit;
use rustc_hash::FxHashMap;
use spirv::FPRoundingMode;
use tuff_ir::analysis::Cfg;
use tuff_ir::passes::inline::inline;
use tuff_ir::{Builder, FuncId, Function, Inst, Op, Type, Value, Values};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Routine {
    Add,
    Fma,
    Divide,
    Sqrt,
    Equal,
    Less,
    LessOrEqual,
    Min,
    Max,
    RoundToIntegral,
}

/// Those of `tiny_double.cl` take doubles, and those of `soft_double.cl` their bits.
const NAMES: [(Routine, &str); 10] = [
    (Routine::Add, "__unflushed_add"),
    (Routine::Fma, "__unflushed_fma"),
    (Routine::Divide, "__unflushed_divide"),
    (Routine::Sqrt, "__unflushed_sqrt"),
    (Routine::Equal, "__soft_equal"),
    (Routine::Less, "__soft_less"),
    (Routine::LessOrEqual, "__soft_less_or_equal"),
    (Routine::Min, "__soft_min"),
    (Routine::Max, "__soft_max"),
    (Routine::RoundToIntegral, "__soft_round_to_integral"),
];

/// Until they are inlined, calls number the routines after the kernel's own functions.
pub struct Routines {
    first_number: usize,
    /// The unit's function for each routine that has been read.
    bodies: FxHashMap<FuncId, FuncId>,
}

impl Routines {
    pub fn numbered_from(first_number: usize) -> Self {
        Self {
            first_number,
            bodies: FxHashMap::default(),
        }
    }

    fn number(&self, routine: Routine) -> FuncId {
        FuncId::from_u32(self.first_number as u32 + routine as u32)
    }

    pub fn call(&self, b: &mut Builder, routine: Routine, args: &[Value], result: Type) -> Value {
        let call = b.emit(Op::Call(self.number(routine)), Type::Void, args);
        b.extract(result, call, 0)
    }

    /// An operation on doubles that is exact: a comparison, a minimum or maximum, `floor` or `ceil`.
    pub fn in_integers(&self, b: &mut Builder, inst: &Inst) -> Value {
        let mut args: Values = (inst.args.iter())
            .map(|&arg| b.bitcast(Type::I64, arg))
            .collect();
        let routine = match inst.op {
            Op::FEq | Op::FNe => Routine::Equal,
            Op::FLt => Routine::Less,
            Op::FLe => Routine::LessOrEqual,
            Op::FMin => Routine::Min,
            Op::FMax => Routine::Max,
            Op::Floor | Op::Ceil => {
                let mode = if inst.op == Op::Floor {
                    FPRoundingMode::RTN
                } else {
                    FPRoundingMode::RTP
                };
                args.push(b.constant(Type::I32, mode as u64));
                Routine::RoundToIntegral
            }
            op => unreachable!("flushing cannot spoil {op:?}, or it rounds"),
        };
        if inst.ty == Type::F64 {
            let bits = self.call(b, routine, &args, Type::I64);
            return b.bitcast(Type::F64, bits);
        }
        let holds = self.call(b, routine, &args, Type::Bool);
        if inst.op == Op::FNe {
            b.not(holds)
        } else {
            holds
        }
    }

    /// Reads the routines that `func` calls, and inlines them.
    pub fn inline(&mut self, unit: &mut Unit, func: &mut Function) -> Result<()> {
        let order = Cfg::order(func);
        for (routine, name) in NAMES {
            let number = self.number(routine);
            let is_call = |value: Value| func[value].op == Op::Call(number);
            if !func.insts_of(&order).any(is_call) {
                continue;
            }
            let Some(symbol) = unit.setting.program.library_function(name) else {
                fail!(Internal, "the built-in library lacks `{name}`");
            };
            let body = unit.declare(symbol);
            unit.prepare(body)?;
            self.bodies.insert(number, body);
        }
        let functions = &unit.module.functions;
        inline(func, |number| Some(&functions[*self.bodies.get(&number)?]));
        Ok(())
    }
}
