//! Computes doubles in integers, on a device that has none.
//!
//! Afterwards every double is an `i64` of its bits, and each operation on them is a call into the library's
//! `soft_double.cl`. The calls stay: an operation is hundreds of instructions, and Tuff lowers only one copy of each.

use crate::error::{Result, fail};
use crate::shader_ir::{ShaderIr, number};
use crate::unit::{Setting, Unit};
use cranelift_entity::SecondaryMap;
use spirv::FPRoundingMode::{self, RTE, RTN, RTP, RTZ};
use tuff_ir::analysis::Cfg;
use tuff_ir::{Builder, FuncId, Function, Op, Rewrite, Type, Value, Values, rewrite};

/// Whether `func` is far longer than it looks, so that no pass should copy its code for speed.
pub fn will_grow(setting: Setting, func: &Function) -> bool {
    let computes = |value: &Value| func[*value].ty == Type::F64 && func[*value].op.pure().is_some();
    setting.target.emulates_doubles() && func.reachable_insts().iter().any(computes)
}

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let mut routines = Routines {
        first_number: ir.functions.len(),
        names: Vec::new(),
    };
    for func in &mut ir.functions {
        lower(func, &mut routines);
    }
    for name in routines.names {
        let Some(symbol) = unit.setting.program.library_function(name) else {
            fail!(Internal, "the built-in library lacks `{name}`");
        };
        let routine = unit.declare(symbol);
        unit.prepare(routine)?;
        ir.functions.push(unit.module.functions[routine].clone());
    }
    Ok(())
}

/// The library's functions that are called so far. They will follow the shader's own.
struct Routines {
    first_number: usize,
    names: Vec<&'static str>,
}

impl Routines {
    fn call(&mut self, b: &mut Builder, name: &'static str, args: &[Value], result: Type) -> Value {
        let callee = self.first_number as u32 + number(&mut self.names, name);
        let call = b.emit(Op::Call(FuncId::from_u32(callee)), Type::Void, args);
        b.extract(result, call, 0)
    }

    fn rounding(
        &mut self,
        b: &mut Builder,
        name: &'static str,
        x: Value,
        mode: FPRoundingMode,
        result: Type,
    ) -> Value {
        let mode = b.constant(Type::I32, mode as u64);
        self.call(b, name, &[x, mode], result)
    }
}

/// The types that an operation's first operand and its result had.
#[derive(Clone, Copy)]
struct Types {
    from: Type,
    to: Type,
}

fn as_bits(ty: Type) -> Type {
    if ty.lane() == Type::F64 {
        ty.as_int()
    } else {
        ty
    }
}

fn lower(func: &mut Function, routines: &mut Routines) {
    let order = Cfg::order(func);
    let mut on_doubles = SecondaryMap::<Value, Option<Types>>::new();
    for value in func.insts_of(&order) {
        let inst = &func[value];
        if inst.op.pure().is_some() && inst.op != Op::Select {
            let from = func[inst.args[0]].ty;
            let to = inst.ty;
            on_doubles[value] = [from, to]
                .contains(&Type::F64)
                .then_some(Types { from, to });
        }
    }
    for ty in &mut func.results {
        *ty = as_bits(*ty);
    }
    for inst in func.insts.values_mut().filter(|inst| !inst.op.is_leaf()) {
        inst.ty = as_bits(inst.ty);
    }
    for &block in &order {
        func.map_uses(block, |func, value| match func[value].ty.lane() {
            Type::F64 => func.leaf(func[value].op, as_bits(func[value].ty)),
            _ => value,
        });
    }
    rewrite(func, |b, value| match on_doubles[value] {
        Some(types) => Rewrite::Replace(compute(b, value, types, routines)),
        None => Rewrite::Keep,
    });
}

fn compute(b: &mut Builder, value: Value, types: Types, routines: &mut Routines) -> Value {
    const BITS: Type = Type::I64;
    let op = b[value].op;
    let args: Values = b[value].args.clone();
    let x = args[0];
    let name = match op {
        Op::FAdd => "__soft_add",
        Op::FSub => "__soft_subtract",
        Op::FMul => "__soft_multiply",
        Op::FDiv => "__soft_divide",
        Op::Fma | Op::Mad => "__soft_fma",
        Op::Sqrt => "__soft_sqrt",
        Op::FMin => "__soft_min",
        Op::FMax => "__soft_max",
        Op::FEq => "__soft_equal",
        Op::FLt => "__soft_less",
        Op::FLe => "__soft_less_or_equal",
        Op::FNe => {
            let equal = routines.call(b, "__soft_equal", &args, Type::Bool);
            return b.not(equal);
        }
        Op::FNeg => return b.binary_imm(Op::Xor, x, BITS.sign_bit()),
        Op::FAbs => return b.binary_imm(Op::And, x, !BITS.sign_bit()),
        Op::Floor | Op::Ceil | Op::FTrunc | Op::Rint => {
            let mode = match op {
                Op::Floor => RTN,
                Op::Ceil => RTP,
                Op::FTrunc => RTZ,
                _ => RTE,
            };
            return routines.rounding(b, "__soft_round_to_integral", x, mode, BITS);
        }
        _ => return convert(b, op, x, types, routines),
    };
    routines.call(b, name, &args, as_bits(types.to))
}

fn convert(b: &mut Builder, op: Op, x: Value, types: Types, routines: &mut Routines) -> Value {
    let Types { from, to } = types;
    match op {
        Op::Bitcast => b.bitcast(as_bits(to), x),
        Op::FConvert if to == Type::F64 => {
            let name = if from == Type::F16 {
                "__soft_from_f16"
            } else {
                "__soft_from_f32"
            };
            let bits = b.bitcast(from.as_int(), x);
            routines.call(b, name, &[bits], Type::I64)
        }
        Op::FConvert => {
            let name = if to == Type::F16 {
                "__soft_to_f16"
            } else {
                "__soft_to_f32"
            };
            let bits = routines.rounding(b, name, x, RTE, to.as_int());
            b.bitcast(to, bits)
        }
        Op::FToS | Op::FToU => {
            let name = if op == Op::FToS {
                "__soft_to_s64"
            } else {
                "__soft_to_u64"
            };
            let whole = routines.rounding(b, name, x, RTZ, Type::I64);
            b.resize(Op::ZExt, to, whole)
        }
        Op::SToF | Op::UToF => {
            let (extend, name) = match op {
                Op::SToF => (Op::SExt, "__soft_from_s64"),
                _ => (Op::ZExt, "__soft_from_u64"),
            };
            let whole = b.resize(extend, Type::I64, x);
            routines.rounding(b, name, whole, RTE, Type::I64)
        }
        _ => unreachable!("the library never does {op} on doubles"),
    }
}
