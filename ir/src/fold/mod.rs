//! Local simplification: what one instruction is equal to, judged by its operands' definitions.

mod cast;
mod compare;
pub(crate) mod constant;
mod integer;
pub(crate) mod pair;

use crate::{Builder, Function, Inst, Op, Shape, Type, Value};
use smallvec::SmallVec;

/// Gives a value equal to `inst`, or leaves `inst` in canonical form.
pub fn fold(b: &mut Builder, inst: &mut Inst) -> Option<Value> {
    let Some((_, shape)) = inst.op.pure() else {
        return match inst.op {
            Op::Compose => pair::compose(b, inst),
            _ => extract(b, inst),
        };
    };
    match inst.op {
        Op::Select => return select(b, inst),
        Op::Bitcast if b[inst.args[0]].op == Op::Undef => return Some(b.undef(inst.ty)),
        _ => {}
    }
    if inst.ty.is_vector() || b[inst.args[0]].ty.is_vector() {
        // Vectors have no constants, and no identities but those of casts.
        return (inst.op == Op::Bitcast).then(|| cast::fold(b, inst))?;
    }
    // Drivers let one undefined operand spoil a whole result, even its defined bytes.
    for arg in &mut inst.args {
        if b[*arg].op == Op::Undef {
            *arg = b.func.constant(b.func[*arg].ty, 0);
        }
    }
    let constants: Option<SmallVec<[u64; 3]>> =
        inst.args.iter().map(|&arg| b.as_const(arg)).collect();
    if let Some(bits) =
        constants.and_then(|args| constant::evaluate(inst.op, inst.ty, b[inst.args[0]].ty, &args))
    {
        return Some(b.constant(inst.ty, bits));
    }
    if !b.optimize {
        return required(b, inst);
    }
    let rank = |value: Value| (b.as_const(value).is_some(), value);
    if inst.op.is_commutative() && rank(inst.args[0]) > rank(inst.args[1]) {
        inst.args.swap(0, 1);
    }
    match shape {
        Shape::Int(2) => integer::fold(b, inst),
        Shape::Compare => compare::fold(b, inst),
        Shape::Convert => cast::fold(b, inst),
        Shape::Pack => pair::pack(b, inst).or_else(|| cast::fold(b, inst)),
        _ => None,
    }
}

/// The identities that hold under `-cl-opt-disable` too, since passes and the emitter rely on them.
fn required(b: &mut Builder, inst: &Inst) -> Option<Value> {
    let x = inst.args[0];
    match inst.op.pure()?.1 {
        // Callers widen and truncate without looking at the operand's type.
        Shape::Convert if b[x].ty == inst.ty => Some(x),
        // SPIR-V compares no booleans as integers.
        Shape::Compare if b[x].ty == Type::Bool => compare::fold(b, inst),
        // A place in a variable is its base and one constant: see `Function::base_and_offset`.
        _ if inst.op == Op::PtrAdd && b.as_const(inst.args[1]).is_some() => integer::fold(b, inst),
        _ => None,
    }
}

/// Reads one lane of a vector that was just composed, or one result of a call that has been replaced.
pub fn extract(func: &Function, inst: &Inst) -> Option<Value> {
    let Op::Extract(index) = inst.op else {
        return None;
    };
    let whole = &func[inst.args[0]];
    matches!(whole.op, Op::Tuple | Op::Compose).then(|| func.resolve(whole.args[index as usize]))
}

fn select(b: &mut Builder, inst: &Inst) -> Option<Value> {
    let condition = inst.args[0];
    let yes = inst.args[1];
    let no = inst.args[2];
    let ty = inst.ty;
    if let Some(bits) = b.as_const(condition) {
        return Some(if bits != 0 { yes } else { no });
    }
    if yes == no || b[no].op == Op::Undef || b[condition].op == Op::Undef {
        return Some(yes);
    }
    if b[yes].op == Op::Undef {
        return Some(no);
    }
    if !b.optimize {
        return None;
    }
    if let Some((opposite, 1)) = with_constant(b, condition, Op::Xor) {
        return Some(b.select(opposite, no, yes));
    }
    match (b.as_const(yes), b.as_const(no)) {
        _ if ty.is_float() => None,
        (Some(1), Some(0)) => Some(b.emit(Op::ZExt, ty, &[condition])),
        (Some(ones), Some(0)) if ones == ty.mask() => Some(b.emit(Op::SExt, ty, &[condition])),
        _ if ty != Type::Bool => None,
        (Some(1), _) => Some(b.binary(Op::Or, condition, no)),
        (_, Some(0)) => Some(b.binary(Op::And, condition, yes)),
        (Some(_), _) | (_, Some(_)) => {
            let opposite = b.not(condition);
            Some(if b.as_const(yes).is_some() {
                b.binary(Op::And, opposite, no)
            } else {
                b.binary(Op::Or, opposite, yes)
            })
        }
        _ => None,
    }
}

/// Matches `op(operand, constant)`.
pub(crate) fn with_constant(func: &Function, value: Value, op: Op) -> Option<(Value, u64)> {
    let inst = &func[value];
    (inst.op == op).then(|| Some((inst.args[0], func.as_const(inst.args[1])?)))?
}

/// Matches a sum whose constant lies in low bits that are zero in the other term, so that nothing carries.
fn without_carry(func: &Function, value: Value) -> Option<(Value, u64)> {
    with_constant(func, value, Op::IAdd).filter(|&(term, constant)| {
        constant.checked_ilog2() < Some(func[term].zeros.trailing_ones())
    })
}

/// Matches `op(operand)`.
fn operand(func: &Function, value: Value, op: Op) -> Option<Value> {
    (func[value].op == op).then(|| func[value].args[0])
}

/// Whether the value, read as unsigned, is known to be at most `limit`.
fn at_most(func: &Function, value: Value, limit: u64) -> bool {
    !func[value].zeros <= limit
}

fn never_negative(func: &Function, value: Value) -> bool {
    at_most(func, value, func[value].ty.mask() >> 1)
}
