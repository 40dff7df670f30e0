//! Gives an access through a generic pointer its address space, where only one is possible.
//!
//! `lower_generic` would do so later. Done early, it lets the optimiser treat such accesses like any other.

use super::spaces::possible_spaces;
use crate::pass::Context;
use tuff_ir::Function;

pub fn run(func: &mut Function, context: Context) {
    for (access, spaces) in possible_spaces(func, context.globals) {
        if let [space] = spaces[..] {
            func[access].op = func[access].op.in_space(space);
        }
    }
}
