//! Does floating-point atomics that the device lacks with a loop of compare-and-exchange.

use tuff_abi::Target;
use tuff_ir::{Atomic, Edge, Exit, Function, Op, Rewrite, Space, Type, rewrite};

pub fn float_atomics(func: &mut Function, target: &Target) {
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
                target.hardware.atomic_double_add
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
        b.finish(Exit::jump(Edge::new(again, &[first])));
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
        b.finish(Exit::branch(
            stored,
            Edge::new(done, &[]),
            Edge::new(again, &[found]),
        ));
        b.block = done;
        Rewrite::Replace(found)
    });
}
