//! The second half of `TUFF_CHECK=bounds`: compares each address with the objects that it can point into.
//!
//! Reading has put a question before each access, and a report on the way round it. Both are calls, and
//! everything else has been inlined. Drivers would inline the report too, at great cost. So each one becomes
//! a note in a private table, and one loop at the kernel's end reports what was noted.

use crate::error::Result;
use crate::read::REPORT;
use crate::shader_ir::ShaderIr;
use crate::unit::{GUARD_QUESTION, Unit};
use rustc_hash::FxHashMap;
use std::mem::take;
use tuff_abi::{ArgKind, Buffer, Source};
use tuff_ir::analysis::{Cfg, Origins};
use tuff_ir::{
    Access, Builder, Edge, Extent, FuncId, Function, Input, Op, Rewrite, Space, Terminator,
    TerminatorKind, Type, Value, Values, rewrite,
};

/// A note is the report's three 64-bit arguments. The first, the site's text, is null until it is made.
const NOTE_WORDS: u64 = 3;
const NOTE_BYTES: u64 = 8 * NOTE_WORDS;

pub fn run(unit: &mut Unit, ir: &mut ShaderIr) -> Result<()> {
    let [question, report] = [GUARD_QUESTION, REPORT].map(|name| {
        let index = ir.functions.iter().position(|func| func.name == name)?;
        Some(FuncId::from_u32(index as u32))
    });
    if let Some(question) = question {
        answer_questions(unit, &mut ir.functions[0], question);
    }
    if let Some(report) = report {
        defer_reports(&mut ir.functions[0], report);
    }
    ir.remove_uncalled_functions();
    Ok(())
}

fn calls_to(func: &Function, callee: FuncId) -> Vec<Value> {
    let mut insts = func.reachable_insts();
    insts.retain(|&value| func[value].op == Op::Call(callee));
    insts
}

/// See [`Unit::guard_question`].
fn answer_questions(unit: &mut Unit, main: &mut Function, question: FuncId) {
    // An address from memory or arithmetic may be in any object whose own address has gone there.
    let mut escaped = Vec::new();
    for global in unit.module.globals.values() {
        for &(_, target) in &global.relocations {
            escaped.push(main.address(Op::Global(target), 1));
        }
    }
    let origins = Origins::new(main, &Cfg::order(main));
    for origin in origins.rooted().into_iter().filter(|origin| origin.escapes) {
        escaped.extend(&origin.roots);
    }
    escaped.sort_unstable();
    escaped.dedup();

    let mut objects = FxHashMap::default();
    for call in calls_to(main, question) {
        let origin = origins.of(main[call].args[0]);
        objects.insert(
            call,
            if origin.opaque {
                &escaped
            } else {
                &origin.roots
            },
        );
    }
    rewrite(main, |b, value| match objects.get(&value) {
        Some(objects) => Rewrite::Replace(answer(unit, b, value, objects)),
        None => Rewrite::Keep,
    });
}

fn answer(unit: &mut Unit, b: &mut Builder, call: Value, objects: &[Value]) -> Value {
    let address = b[call].args[0];
    let bytes = b[call].args[1];
    let mut inside = b.constant(Type::Bool, 0);
    // With several objects the report names none, which a size of -1 says.
    let mut offset_and_size = [b.constant(Type::I64, 0), b.constant(Type::I64, u64::MAX)];
    for &object in objects {
        let offset = b.binary(Op::ISub, address, object);
        let size = size_of(unit, b, object);
        let starts_inside = b.binary(Op::ULt, offset, size);
        let room = b.binary(Op::ISub, size, offset);
        let fits = b.binary(Op::ULe, bytes, room);
        let inside_this = b.binary(Op::And, starts_inside, fits);
        inside = b.binary(Op::Or, inside, inside_this);
        if objects.len() == 1 {
            offset_and_size = [offset, size];
        }
    }
    let [offset, size] = offset_and_size;
    b.tuple(&[inside, offset, size])
}

fn size_of(unit: &mut Unit, b: &mut Builder, object: Value) -> Value {
    let op = b[object].op;
    let bytes = match (op, unit.buffer_of(op)) {
        (Op::Slot(slot), _) => b.slots[slot].size,
        (Op::Global(global), _) => unit.module.globals[global].extent.size,
        (Op::Input(Input::LocalArg, number), _) => {
            let args = (0..).zip(&unit.setting.kernel.args);
            let mut locals = args.filter(|(_, arg)| arg.kind == ArgKind::Local);
            let arg = locals.nth(number as usize).map_or(0, |(index, _)| index);
            return unit.field(b, Source::Size(arg), 0);
        }
        (_, Some(Buffer::Arg(arg))) => return unit.field(b, Source::Size(arg), 0),
        // The buffers of `printf` and `enqueue_kernel`, which check their own room.
        _ => u32::MAX,
    };
    b.constant(Type::I64, bytes.into())
}

fn defer_reports(main: &mut Function, report: FuncId) {
    // The place in the table of each site, by the leaf that is its text.
    let mut sites = FxHashMap::default();
    for call in calls_to(main, report) {
        let next = sites.len() as u64;
        sites.entry(main[call].args[0]).or_insert(next);
    }
    let table = main.new_slot(Extent {
        size: (sites.len() as u64 * NOTE_BYTES) as u32,
        align: 8,
    });
    let access = Access::new(Space::Private, 8);
    rewrite(main, |b, value| {
        if b[value].op != Op::Call(report) {
            return Rewrite::Keep;
        }
        let args = b[value].args.clone();
        for (word, &arg) in (0..).zip(&args) {
            b.store(access, table, sites[&args[0]] * NOTE_BYTES + 8 * word, arg);
        }
        Rewrite::Remove
    });

    let count = main.constant(Type::I64, sites.len() as u64);
    let for_each_note = |b: &mut Builder, body: &dyn Fn(&mut Builder, Value)| {
        b.repeat(count, &[], |b, index, _| {
            let offset = b.binary_imm(Op::IMul, index, NOTE_BYTES);
            let note = b.binary(Op::PtrAdd, table, offset);
            body(b, note);
            Values::new()
        });
    };
    let report_if_made = |b: &mut Builder, note: Value| {
        let args: Values = (0..NOTE_WORDS)
            .map(|word| b.load(Type::I64, access, note, 8 * word))
            .collect();
        let is_made = b.binary_imm(Op::Ne, args[0], 0);
        b.only_if(is_made, |b| _ = b.emit(Op::Call(report), Type::Void, &args));
    };
    let end = main.new_block();
    for block in Cfg::order(main) {
        if main[block].terminator.kind == TerminatorKind::Return {
            main[block].terminator = Terminator::jump(Edge::new(end, &[]));
        }
    }
    let mut b = Builder::new(main, end);
    for_each_note(&mut b, &report_if_made);
    b.finish(Terminator::ret(&[]));

    let start = take(&mut main[Function::ENTRY]);
    let mut b = Builder::new(main, Function::ENTRY);
    let null = b.constant(Type::I64, 0);
    for_each_note(&mut b, &|b, note| b.store(access, note, 0, null));
    let after = b.block;
    main[after] = start;
}
