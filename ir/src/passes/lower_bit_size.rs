//! Does 8- and 16-bit integer arithmetic in 32 bits, as GPUs do in any case.
//!
//! Afterwards every such value is an `i32`, zero-extended. Only memory accesses name the narrow types.
//!
//! Legal because each result is masked back to its width, and each operation that reads a sign gets its operands
//! extended first. An operand keeps stray upper bits only where they cannot reach the result's low ones.

use crate::analysis::Cfg;
use crate::fold::with_constant;
use crate::{Access, Builder, Function, Op, Rewrite, Type, Value, Values, rewrite};
use cranelift_entity::SecondaryMap;

fn is_narrow(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16)
}

fn widened(ty: Type) -> Type {
    if is_narrow(ty) { Type::I32 } else { ty }
}

pub fn run(func: &mut Function) {
    let order = Cfg::order(func);
    // The types that the last operand and the result had, where either is narrow.
    let mut types = SecondaryMap::<Value, Option<(Type, Type)>>::new();
    for value in func.insts_of(&order) {
        let from = func[value]
            .args
            .last()
            .map_or(Type::Void, |&arg| func[arg].ty);
        let to = func[value].ty;
        types[value] = (is_narrow(from) || is_narrow(to)).then_some((from, to));
    }
    for ty in &mut func.results {
        *ty = widened(*ty);
    }
    for inst in func.insts.values_mut().filter(|inst| !inst.op.is_leaf()) {
        inst.ty = widened(inst.ty);
    }
    for &block in &order {
        func.map_uses(block, |func, value| match is_narrow(func[value].ty) {
            // Even an undefined value must have its upper bits clear.
            true => func.constant(Type::I32, func.as_const(value).unwrap_or(0)),
            false => value,
        });
    }
    rewrite(func, |b, value| {
        let Some((from, to)) = types[value] else {
            return Rewrite::Keep;
        };
        match b[value].op {
            Op::Load(access) if is_narrow(to) => {
                b[value].op = Op::Load(Access {
                    narrow: Some(to),
                    ..access
                })
            }
            Op::Store(access) => {
                b[value].op = Op::Store(Access {
                    narrow: Some(from),
                    ..access
                });
                b[value].args[1] = loose(b, b[value].args[1], from);
            }
            op if op.pure().is_some() => return Rewrite::Replace(compute(b, value, from, to)),
            _ => {}
        }
        Rewrite::Keep
    });
}

/// A value that agrees with `value` in the bits of `ty`, whatever is above them.
fn loose(func: &Function, value: Value, ty: Type) -> Value {
    with_constant(func, value, Op::And)
        .filter(|&(_, mask)| !mask & ty.mask() == 0)
        .map_or(value, |(x, _)| x)
}

fn sign_extended(b: &mut Builder, value: Value, ty: Type) -> Value {
    if !is_narrow(ty) || b[value].zeros & ty.sign_bit() != 0 {
        return value;
    }
    let spare = (32 - ty.bits()).into();
    let top = b.binary_imm(Op::Shl, loose(b, value, ty), spare);
    b.binary_imm(Op::AShr, top, spare)
}

fn compute(b: &mut Builder, value: Value, from: Type, to: Type) -> Value {
    let (mut op, mut args, ty): (_, Values, _) = (b[value].op, b[value].args.clone(), widened(to));
    let (loosened, signed) = match op {
        Op::IAdd | Op::ISub | Op::IMul => (2, 0),
        Op::Shl | Op::Bitcast => (1, 0),
        Op::AShr | Op::SExt | Op::SToF => (0, 1),
        Op::SDiv | Op::SRem | Op::SMin | Op::SMax | Op::SLt | Op::SLe => (0, 2),
        _ => (0, 0),
    };
    for arg in &mut args[..loosened] {
        *arg = loose(b, *arg, from);
    }
    for arg in &mut args[..signed] {
        *arg = sign_extended(b, *arg, from);
    }
    match op {
        Op::Bitcast => {
            op = if from == Type::F16 {
                Op::HalfBits
            } else {
                Op::BitsHalf
            }
        }
        Op::High => {
            op = Op::LShr;
            args.push(b.constant(ty, to.bits().into()));
        }
        Op::Pack => (op, args[1]) = (Op::Or, b.binary_imm(Op::Shl, args[1], from.bits().into())),
        _ => {}
    }
    let result = b.emit(op, ty, &args);
    if is_narrow(to) {
        b.binary_imm(Op::And, result, to.mask())
    } else {
        result
    }
}
