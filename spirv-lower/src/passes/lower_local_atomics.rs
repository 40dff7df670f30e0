//! Does 64-bit atomic operations on local memory under a lock, on a device that has them for buffers alone.
//!
//! The work-group has one lock. Its holder waits for nothing, so it always lets go. A sub-group goes round until all
//! of its work-items are done: were each to leave by itself, a driver could hold back the one that has the lock until
//! the others had left the loop too.

use super::elements::modified;
use crate::error::Result;
use crate::shader_ir::ShaderIr;
use crate::unit::{Setting, Unit};
use smallvec::smallvec;
use spirv::{MemorySemantics, Scope};
use std::mem::take;
use tuff_ir::{
    Access, Atomic, Builder, Edge, Extent, Function, Global, GlobalData, Group, Op, Rewrite, Space,
    Terminator, Type, Value, Values, rewrite,
};

const LOCK: Extent = Extent { size: 4, align: 4 };

pub fn needed(setting: Setting) -> bool {
    let hardware = &setting.target.hardware;
    hardware.atomics64 && !hardware.local_atomics64
}

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let mut lock = None;
    for func in &mut ir.functions {
        rewrite(func, |b, value| match b[value].op {
            Op::Atomic(op, Space::Local) if b.accessed_type(value) == Type::I64 => {
                let lock = *lock.get_or_insert_with(|| new_lock(unit));
                let old = locked(b, lock, value, op);
                Rewrite::with(&Values::from_iter((op != Atomic::Store).then_some(old)))
            }
            _ => Rewrite::Keep,
        });
    }
    if let Some(lock) = lock {
        clear_at_start(&mut ir.functions[0], lock);
    }
    Ok(())
}

fn new_lock(unit: &mut Unit) -> Global {
    unit.module.globals.push(GlobalData {
        space: Space::Local,
        extent: LOCK,
        bytes: Vec::new(),
        relocations: Vec::new(),
    })
}

fn word(b: &mut Builder, bits: u32) -> Value {
    b.constant(Type::I32, bits.into())
}

fn on_lock(b: &mut Builder, lock: Global, op: Atomic, order: MemorySemantics, bits: u32) -> Value {
    let address = b.address(Op::Global(lock), LOCK.align);
    let [scope, order, operand] =
        [Scope::Workgroup as u32, order.bits(), bits].map(|bits| word(b, bits));
    let ty = if op == Atomic::Store {
        Type::Void
    } else {
        Type::I32
    };
    b.emit(
        Op::Atomic(op, Space::Local),
        ty,
        &[address, scope, order, operand],
    )
}

fn clear_at_start(main: &mut Function, lock: Global) {
    let rest = take(&mut main[Function::ENTRY].insts);
    let b = &mut Builder::new(main, Function::ENTRY);
    on_lock(b, lock, Atomic::Store, MemorySemantics::empty(), 0);
    let scope = word(b, Scope::Workgroup as u32);
    let memory = word(b, MemorySemantics::WORKGROUP_MEMORY.bits());
    b.emit(Op::Barrier, Type::Void, &[scope, scope, memory]);
    main[Function::ENTRY].insts.extend(rest);
}

/// Gives the value that was in memory.
fn locked(b: &mut Builder, lock: Global, atomic: Value, op: Atomic) -> Value {
    let args = b[atomic].args.clone();
    let again = b.new_block();
    let after = b.new_block();
    let start = [b.constant(Type::Bool, 0), b.constant(Type::I64, 0)];
    b.finish(Terminator::jump(Edge::new(again, &start)));

    b.block = again;
    let before: Values = smallvec![
        b.new_param(again, Type::Bool),
        b.new_param(again, Type::I64)
    ];
    let perform = |b: &mut Builder| -> Values {
        let access = Access::new(Space::Local, 8);
        let old = b.load(Type::I64, access, args[0], 0);
        if let Some(new) = modified(b, op, old, &args[3..]) {
            b.store(access, args[0], 0, new);
        }
        on_lock(b, lock, Atomic::Store, MemorySemantics::RELEASE, 0);
        smallvec![b.constant(Type::Bool, 1), old]
    };
    let attempt = |b: &mut Builder| {
        let held = on_lock(b, lock, Atomic::Exchange, MemorySemantics::ACQUIRE, 1);
        let was_free = b.binary_imm(Op::Eq, held, 0);
        b.branch(was_free, perform, |_| before.clone())
    };
    let state = b.branch(before[0], |_| before.clone(), attempt);
    let all_done = b.emit(Op::Group(Group::All), Type::Bool, &state[..1]);
    b.finish(Terminator::branch(
        all_done,
        Edge::new(after, &[]),
        Edge::new(again, &state),
    ));
    b.block = after;
    state[1]
}
