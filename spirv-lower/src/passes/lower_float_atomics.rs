//! Does floating-point atomics that the device lacks with a loop of compare-and-exchange.
//!
//! No device is asked for an atomic of 16 bits. That loop works on the word around the value, and leaves the word's
//! other half as it finds it.

use super::elements::modified;
use super::words::{Change, extract, word_address};
use crate::pass::Context;
use crate::unit::Setting;
use tuff_ir::{
    Access, Atomic, Builder, Edge, Function, Inst, Op, Rewrite, Space, Terminator, Type, Value,
    Values, rewrite,
};

pub fn run(func: &mut Function, context: Context) {
    rewrite(func, |b, value| {
        let inst = b[value].clone();
        let Op::Atomic(op, space) = inst.op else {
            return Rewrite::Keep;
        };
        let old = if b.accessed_type(value) == Type::I16 {
            on_half_word(b, &inst, op, space)
        } else if is_float(op) && !has_it(context.setting, &inst) {
            let change = |b: &mut Builder, old| stored(b, &inst, op, old);
            exchange_loop(b, &inst, inst.args[0], inst.ty, change)
        } else {
            return Rewrite::Keep;
        };
        Rewrite::with(&Values::from_iter((op != Atomic::Store).then_some(old)))
    });
}

fn is_float(op: Atomic) -> bool {
    matches!(op, Atomic::FAdd | Atomic::FMin | Atomic::FMax)
}

fn has_it(setting: Setting, inst: &Inst) -> bool {
    let hardware = &setting.target.hardware;
    let adds = match inst.ty {
        Type::I64 => hardware.atomic_double_add && !setting.restores_denormals(),
        _ => hardware.atomic_float_add,
    };
    adds && hardware.device_addresses && inst.op == Op::Atomic(Atomic::FAdd, Space::Global)
}

/// The bits that `inst` leaves in place of `old`.
fn stored(b: &mut Builder, inst: &Inst, op: Atomic, old: Value) -> Value {
    let ty = b[old].ty;
    let arithmetic = if is_float(op) { ty.as_float() } else { ty };
    let old = b.bitcast(arithmetic, old);
    let operands: Values = (inst.args[3..].iter())
        .map(|&bits| b.bitcast(arithmetic, bits))
        .collect();
    let new = modified(b, op, old, &operands).unwrap_or(old);
    b.bitcast(ty, new)
}

/// Gives the old value.
fn on_half_word(b: &mut Builder, inst: &Inst, op: Atomic, space: Space) -> Value {
    let address = inst.args[0];
    if space == Space::Private {
        // Nothing else can reach it, and it may have no word around it.
        let access = Access::new(space, 2);
        let old = b.emit(Op::Load(access), Type::I16, &[address]);
        let new = stored(b, inst, op, old);
        b.emit(Op::Store(access), Type::Void, &[address, new]);
        return old;
    }
    let around = word_address(b, address);
    let word = if op == Atomic::Load {
        b.emit(inst.op, Type::I32, &[around, inst.args[1], inst.args[2]])
    } else {
        exchange_loop(b, inst, around, Type::I32, |b, word| {
            let old = extract(b, word, address, Type::I16);
            let new = stored(b, inst, op, old);
            Change::new(b, address, new).applied_to(b, word)
        })
    };
    extract(b, word, address, Type::I16)
}

/// Changes the `ty` at `address`, with the scope and order of `inst`, and gives what was there. It compares bits and
/// not numbers, so that it ends for NaN too.
fn exchange_loop(
    b: &mut Builder,
    inst: &Inst,
    address: Value,
    ty: Type,
    change: impl FnOnce(&mut Builder, Value) -> Value,
) -> Value {
    let Op::Atomic(_, space) = inst.op else {
        unreachable!("only atomics come here")
    };
    let [scope, order] = [1, 2].map(|index| inst.args[index]);
    let relaxed = b.constant(Type::I32, 0);
    let first = b.emit(
        Op::Atomic(Atomic::Load, space),
        ty,
        &[address, scope, relaxed],
    );
    let again = b.new_block();
    let done = b.new_block();
    b.finish(Terminator::jump(Edge::new(again, &[first])));

    b.block = again;
    let expected = b.new_param(again, ty);
    let new = change(b, expected);
    let args = [address, scope, order, new, expected];
    let found = b.emit(Op::Atomic(Atomic::CompareExchange, space), ty, &args);
    let is_stored = b.binary(Op::Eq, found, expected);
    b.finish(Terminator::branch(
        is_stored,
        Edge::new(done, &[]),
        Edge::new(again, &[found]),
    ));
    b.block = done;
    found
}
