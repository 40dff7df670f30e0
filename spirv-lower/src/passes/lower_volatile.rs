//! Adds the fences without which some drivers delete or reorder volatile and relaxed atomic accesses.
//! [`tuff_abi::Quirks`] has each symptom.

use crate::ordering::{ACQUIRING, semantics};
use crate::pass::Context;
use crate::unit::Setting;
use spirv::{MemorySemantics, Scope};
use tuff_ir::analysis::{Cfg, Dominators, Loops};
use tuff_ir::{Atomic, Builder, Function, Op, Rewrite, Space, Type, Value, rewrite};

pub fn needed(setting: Setting) -> bool {
    let quirks = setting.target.quirks;
    quirks.deleted_wait_loops || quirks.reordered_volatile_locals
}

pub fn run(func: &mut Function, context: Context) {
    let quirks = context.setting.target.quirks;
    let waits = match quirks.deleted_wait_loops {
        true => waiting_loads(func),
        false => Vec::new(),
    };
    rewrite(func, |b, value| {
        let inst = b[value].clone();
        let publishes = quirks.reordered_volatile_locals
            && matches!(inst.op, Op::Store(access) if access.volatile && access.space == Space::Local);
        let Some(space) = inst
            .op
            .space()
            .filter(|_| publishes || waits.contains(&value))
        else {
            return Rewrite::Keep;
        };
        let results = b.perform(value, inst.op);
        fence(b, space);
        Rewrite::with(&results)
    });
}

/// A load that sees other work-items' stores in each loop that has one, and no effect that keeps it.
fn waiting_loads(func: &Function) -> Vec<Value> {
    let cfg = Cfg::new(func);
    if !func.insts_of(&cfg.order).any(|value| polls(func, value)) {
        return Vec::new();
    }
    let keeps_loop = |value: Value| {
        let op = func[value].op;
        let vanishes = op.space() == Some(Space::Private)
            || matches!(op, Op::Group(_) | Op::Clock | Op::Call(_));
        op.has_effects() && !vanishes && !polls(func, value)
    };
    let loops = Loops::new(func, &cfg, &Dominators::new(&cfg));
    let idle = (loops.all.iter()).filter(|body| !func.insts_of(&body.blocks).any(keeps_loop));
    idle.filter_map(|body| {
        func.insts_of(&body.blocks)
            .find(|&value| polls(func, value))
    })
    .collect()
}

fn polls(func: &Function, value: Value) -> bool {
    let inst = &func[value];
    let reads_afresh = match inst.op {
        Op::Load(access) => access.volatile,
        // One that acquires has its fence.
        Op::Atomic(Atomic::Load, _) => !semantics(func, inst.args[2]).intersects(ACQUIRING),
        _ => false,
    };
    reads_afresh && inst.op.space() != Some(Space::Private)
}

fn fence(b: &mut Builder, space: Space) {
    let memory = match space {
        Space::Local => MemorySemantics::WORKGROUP_MEMORY,
        _ => MemorySemantics::CROSS_WORKGROUP_MEMORY,
    };
    let operands =
        [Scope::Workgroup as u32, memory.bits()].map(|word| b.constant(Type::I32, word.into()));
    b.emit(Op::Fence, Type::Void, &operands);
}
