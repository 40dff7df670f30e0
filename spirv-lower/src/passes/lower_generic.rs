//! Gives each access through a generic pointer a real address space: the one that the pointer is
//! known to be in, or else a branch on its tag among those that it may be in.

use super::spaces::possible_spaces;
use crate::addresses::address_space_is;
use crate::pass::Context;
use tuff_ir::{Builder, Function, Rewrite, Space, Value, Values, rewrite};

pub fn run(func: &mut Function, context: Context) {
    let spaces = possible_spaces(func, context.globals);
    if spaces.is_empty() {
        return;
    }
    rewrite(func, |b, value| match spaces.get(&value) {
        Some(spaces) => Rewrite::with(&dispatch(b, value, spaces)),
        None => Rewrite::Keep,
    });
}

/// Tries each of `spaces` in turn.
fn dispatch(b: &mut Builder, access: Value, spaces: &[Space]) -> Values {
    let op = b[access].op;
    let perform = |b: &mut Builder, space: Space| b.perform(access, op.in_space(space));
    match *spaces {
        // The pointer is null or undefined, so this never runs.
        [] => perform(b, Space::Global),
        [only] => perform(b, only),
        [first, ref rest @ ..] => {
            let inside = address_space_is(b, b[access].args[0], first);
            b.branch(inside, |b| perform(b, first), |b| dispatch(b, access, rest))
        }
    }
}
