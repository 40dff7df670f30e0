//! Does floating-point atomics that the device lacks with a loop of compare-and-exchange.

use crate::pass::Context;
use crate::unit::Setting;
use tuff_ir::{
    Atomic, Builder, Edge, Function, Inst, Op, Rewrite, Space, Terminator, Type, Value, rewrite,
};

pub fn run(func: &mut Function, context: Context) {
    rewrite(func, |b, value| {
        let inst = b[value].clone();
        if let Op::Atomic(op @ (Atomic::FAdd | Atomic::FMin | Atomic::FMax), space) = inst.op
            && !has_it(context.setting, &inst)
            && let Some(combiner) = op.combiner()
        {
            return Rewrite::Replace(exchange_loop(b, &inst, combiner, space));
        }
        Rewrite::Keep
    });
}

fn has_it(setting: Setting, inst: &Inst) -> bool {
    let hardware = &setting.target.hardware;
    let adds = match inst.ty {
        Type::I64 => hardware.atomic_double_add && !setting.restores_denormals(),
        _ => hardware.atomic_float_add,
    };
    adds && hardware.device_addresses && inst.op == Op::Atomic(Atomic::FAdd, Space::Global)
}

/// It compares bits and not numbers, so that it ends for NaN too.
fn exchange_loop(b: &mut Builder, inst: &Inst, combiner: Op, space: Space) -> Value {
    let [address, scope, order, operand] = [0, 1, 2, 3].map(|index| inst.args[index]);
    let relaxed = b.constant(Type::I32, 0);
    let first = b.emit(
        Op::Atomic(Atomic::Load, space),
        inst.ty,
        &[address, scope, relaxed],
    );
    let again = b.new_block();
    let done = b.new_block();
    b.finish(Terminator::jump(Edge::new(again, &[first])));

    b.block = again;
    let expected = b.new_param(again, inst.ty);
    let [old, operand] = [expected, operand].map(|bits| b.bitcast(inst.ty.as_float(), bits));
    let new = b.binary(combiner, old, operand);
    let new = b.bitcast(inst.ty, new);
    let args = [address, scope, order, new, expected];
    let found = b.emit(Op::Atomic(Atomic::CompareExchange, space), inst.ty, &args);
    let stored = b.binary(Op::Eq, found, expected);
    b.finish(Terminator::branch(
        stored,
        Edge::new(done, &[]),
        Edge::new(again, &[found]),
    ));
    b.block = done;
    found
}
