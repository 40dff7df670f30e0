//! The second half of bounds checking: compares each address with the objects that it can point into.

use crate::error::Result;
use crate::shader_ir::ShaderIr;
use crate::unit::{GUARD_QUESTION, Unit};
use rustc_hash::FxHashMap;
use tuff_abi::{ArgKind, Buffer, Source};
use tuff_ir::analysis::{Cfg, Origins};
use tuff_ir::{Builder, FuncId, Function, Input, Op, Rewrite, Type, Value, rewrite};

/// Replaces the calls of [`Unit::guard_question`]. Every function that asks it must have been inlined.
pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let mut names = ir.functions.iter().map(|func| &func.name);
    if let Some(question) = names.position(|name| name == GUARD_QUESTION) {
        answer(
            unit,
            &mut ir.functions[0],
            FuncId::from_u32(question as u32),
        );
        ir.remove_uncalled_functions();
    }
    Ok(())
}

fn answer(unit: &mut Unit, main: &mut Function, question: FuncId) {
    let pointed_at = unit
        .module
        .globals
        .values()
        .flat_map(|global| &global.relocations);
    let mut anywhere: Vec<Value> = pointed_at
        .map(|relocation| main.address(Op::Global(relocation.1), 1))
        .collect();
    let order = Cfg::order(main);
    let origins = Origins::new(main, &order);
    // An address from memory or arithmetic may be in any object whose own address has gone there.
    let escaping = origins.rooted().into_iter().filter(|origin| origin.escapes);
    anywhere.extend(escaping.flat_map(|origin| &origin.roots));
    anywhere.sort_unstable();
    anywhere.dedup();
    let objects = |value: Value| {
        let origin = origins.of(main[value].args[0]);
        (
            value,
            if origin.opaque {
                anywhere.clone()
            } else {
                origin.roots.clone()
            },
        )
    };
    let asking = main
        .insts_of(&order)
        .filter(|&value| main[value].op == Op::Call(question));
    let objects: FxHashMap<Value, Vec<Value>> = asking.map(objects).collect();

    rewrite(main, |b, value| {
        let Some(objects) = objects.get(&value) else {
            return Rewrite::Keep;
        };
        let (address, bytes) = (b[value].args[0], b[value].args[1]);
        let mut answer = [
            b.constant(Type::Bool, 0),
            b.constant(Type::I64, 0),
            b.constant(Type::I64, u64::MAX),
        ];
        for &object in objects {
            let (offset, size) = (
                b.binary(Op::ISub, address, object),
                size_of(unit, b, object),
            );
            let (starts, left) = (
                b.binary(Op::ULt, offset, size),
                b.binary(Op::ISub, size, offset),
            );
            let ends = b.binary(Op::ULe, bytes, left);
            let inside = b.binary(Op::And, starts, ends);
            answer[0] = b.binary(Op::Or, answer[0], inside);
            if objects.len() == 1 {
                (answer[1], answer[2]) = (offset, size);
            }
        }
        Rewrite::Replace(b.tuple(&answer))
    });
}

fn size_of(unit: &mut Unit, b: &mut Builder, object: Value) -> Value {
    let known = match b[object].op {
        Op::Slot(slot) => b.slots[slot].size,
        Op::Global(global) => unit.module.globals[global].extent.size,
        Op::Input(Input::LocalArg, number) => {
            let mut locals = (0..)
                .zip(&unit.setting.kernel.args)
                .filter(|(_, arg)| arg.kind == ArgKind::Local);
            let arg = locals.nth(number as usize).map_or(0, |(index, _)| index);
            return unit.field(b, Source::Size(arg), 0);
        }
        Op::Input(_, field) => match unit.fields[field as usize].0 {
            Source::Address(Buffer::Arg(arg)) => return unit.field(b, Source::Size(arg), 0),
            // The buffers of `printf` and `enqueue_kernel`, which check their own room.
            _ => u32::MAX,
        },
        _ => 0,
    };
    b.constant(Type::I64, known.into())
}
