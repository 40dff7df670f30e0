//! Does floating-point atomics that the device lacks with a loop of compare-and-exchange.

use crate::pass::Context;
use tuff_ir::{Atomic, Edge, Function, Op, Rewrite, Space, Terminator, Type, rewrite};

pub fn run(func: &mut Function, context: Context) {
    let target = context.setting.target;
    rewrite(func, |b, value| {
        let inst = b[value].clone();
        let Op::Atomic(kind @ (Atomic::FAdd | Atomic::FMin | Atomic::FMax), space) = inst.op else {
            return Rewrite::Keep;
        };
        let (wide, &[address, scope, order, operand]) = (inst.ty == Type::I64, &inst.args[..])
        else {
            return Rewrite::Keep;
        };
        if (kind, space) == (Atomic::FAdd, Space::Global)
            && target.hardware.device_addresses
            && if wide {
                target.hardware.atomic_double_add && !context.setting.restores_denormals()
            } else {
                target.hardware.atomic_float_add
            }
        {
            return Rewrite::Keep;
        }
        let (float, relaxed) = (
            if wide { Type::F64 } else { Type::F32 },
            b.constant(Type::I32, 0),
        );
        let first = b.emit(
            Op::Atomic(Atomic::Load, space),
            inst.ty,
            &[address, scope, relaxed],
        );
        let [again, done] = [(); 2].map(|()| b.new_block());
        b.finish(Terminator::jump(Edge::new(again, &[first])));
        b.block = again;
        let expected = b.new_param(again, inst.ty);
        let [old, operand] = [expected, operand].map(|bits| b.bitcast(float, bits));
        let op = match kind {
            Atomic::FAdd => Op::FAdd,
            Atomic::FMin => Op::FMin,
            _ => Op::FMax,
        };
        let new = b.binary(op, old, operand);
        let new = b.bitcast(inst.ty, new);
        let found = b.emit(
            Op::Atomic(Atomic::CompareExchange, space),
            inst.ty,
            &[address, scope, order, new, expected],
        );
        let stored = b.binary(Op::Eq, found, expected);
        b.finish(Terminator::branch(
            stored,
            Edge::new(done, &[]),
            Edge::new(again, &[found]),
        ));
        b.block = done;
        Rewrite::Replace(found)
    });
}
