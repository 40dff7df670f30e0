//! Gives each access through a generic pointer a real address space: the one that the pointer is
//! known to be in, or else a branch on its tag among those that it may be in.

use crate::addresses::address_space_is;
use crate::pass::Context;
use tuff_ir::analysis::{Cfg, Origins};
use tuff_ir::{
    Builder, Function, Globals, Input, Op, Rewrite, Space, Type, Value, Values, rewrite,
};

fn is_generic(func: &Function, value: Value) -> bool {
    func[value].op.space() == Some(Space::Generic)
}

/// The spaces that each access through a generic pointer may be in, global memory last.
fn possible_spaces(func: &Function, globals: &Globals) -> Vec<(Value, Vec<Space>)> {
    let order = Cfg::order(func);
    let accesses: Vec<Value> = func
        .insts_of(&order)
        .filter(|&value| is_generic(func, value))
        .collect();
    if accesses.is_empty() {
        return Vec::new();
    }
    let origins = Origins::new(func, &order);
    let space_of = |root: Value| match func[root].op {
        Op::Slot(_) => Space::Private,
        Op::Global(global) if globals[global].space == Space::Local => Space::Local,
        Op::Input(Input::LocalArg, _) => Space::Local,
        _ => Space::Global,
    };
    let spaces = |access: Value| {
        let origin = origins.of(func[access].args[0]);
        let possible = |&space: &Space| {
            origin.opaque || origin.roots.iter().any(|&root| space_of(root) == space)
        };
        (
            access,
            [Space::Local, Space::Private, Space::Global]
                .into_iter()
                .filter(possible)
                .collect(),
        )
    };
    accesses.into_iter().map(spaces).collect()
}

/// Only where one space is possible. Done early, this lets the optimiser treat such accesses like any other.
pub fn known_spaces(func: &mut Function, context: Context) {
    for (access, spaces) in possible_spaces(func, context.globals) {
        if let [space] = spaces[..] {
            func[access].op = func[access].op.in_space(space);
        }
    }
}

pub fn run(func: &mut Function, context: Context) {
    let spaces: rustc_hash::FxHashMap<_, _> =
        possible_spaces(func, context.globals).into_iter().collect();
    if !spaces.is_empty() {
        rewrite(func, |b, value| match spaces.get(&value) {
            Some(spaces) => dispatch(b, value, spaces)
                .pop()
                .map_or(Rewrite::Remove, Rewrite::Replace),
            None => Rewrite::Keep,
        });
    }
}

/// Tries each of `spaces` in turn.
fn dispatch(b: &mut Builder, access: Value, spaces: &[Space]) -> Values {
    let perform = |b: &mut Builder, space: Space| {
        let inst = b[access].clone();
        let result = b.emit(inst.op.in_space(space), inst.ty, &inst.args);
        (inst.ty != Type::Void)
            .then_some(result)
            .into_iter()
            .collect()
    };
    let [space, _, ..] = *spaces else {
        return perform(b, spaces.first().copied().unwrap_or(Space::Global));
    };
    let rest = &spaces[1..];
    let inside = address_space_is(b, b[access].args[0], space);
    b.branch(inside, |b| perform(b, space), |b| dispatch(b, access, rest))
}
