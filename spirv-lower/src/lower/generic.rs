//! Gives each access through a generic pointer a real address space: the one that the pointer is
//! known to be in, or else a branch on its tag.

use super::{LOCAL_TAG, PRIVATE_TAG};
use tuff_ir::analysis::{Cfg, Origins};
use tuff_ir::{Builder, Function, Globals, Input, Op, Rewrite, Space, Type, Value, Values, rewrite};

pub fn generic(func: &mut Function, globals: &Globals) {
    let order = Cfg::order(func);
    let is_generic = |func: &Function, value: Value| func[value].op.space() == Some(Space::Generic);
    let accesses: Vec<Value> = func.insts_of(&order).filter(|&value| is_generic(func, value)).collect();
    if accesses.is_empty() {
        return;
    }
    let origins = Origins::new(func, &order);
    for access in accesses {
        let origin = origins.of(func[access].args[0]);
        let mut spaces = origin.roots.iter().map(|&root| match func[root].op {
            Op::Slot(_) => Space::Private,
            Op::Global(global) if globals[global].space == Space::Local => Space::Local,
            Op::Input(Input::LocalArg, _) => Space::Local,
            _ => Space::Global,
        });
        if let Some(space) =
            spaces.next().filter(|&first| !origin.opaque && spaces.all(|other| other == first))
        {
            func[access].op = func[access].op.in_space(space);
        }
    }
    rewrite(func, |b, value| match is_generic(b, value) {
        true => dispatch(b, value, &[Space::Local, Space::Private])
            .pop()
            .map_or(Rewrite::Remove, Rewrite::Replace),
        false => Rewrite::Keep,
    });
}

/// Tries each of `spaces` in turn, then global memory.
fn dispatch(b: &mut Builder, access: Value, spaces: &[Space]) -> Values {
    let perform = |b: &mut Builder, space: Space| {
        let inst = b[access].clone();
        let result = b.emit(inst.op.in_space(space), inst.ty, &inst.args);
        (inst.ty != Type::Void).then_some(result).into_iter().collect()
    };
    let Some((&space, rest)) = spaces.split_first() else { return perform(b, Space::Global) };
    let inside = address_space_is(b, b[access].args[0], space);
    b.branch(inside, |b| perform(b, space), |b| dispatch(b, access, rest))
}

pub fn address_space_is(b: &mut Builder, address: Value, space: Space) -> Value {
    let tag = b.emit(Op::High, Type::I32, &[address]);
    let [local, private] = [LOCAL_TAG, PRIVATE_TAG].map(|known| b.binary_imm(Op::Eq, tag, known));
    match space {
        Space::Local => local,
        Space::Private => private,
        _ => {
            let either = b.binary(Op::Or, local, private);
            b.not(either)
        }
    }
}
