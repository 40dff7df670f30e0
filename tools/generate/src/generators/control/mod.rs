//! Kernels with every kind of control flow, over variables, structures and pointers into each address space.
//!
//! They are also right by C's aliasing rules, and the kernel `k{seed}` can share a program with others, so a
//! test can give them to another implementation.

mod declarations;
mod expression;
mod statement;

pub use declarations::prelude;
pub use statement::kernel;

use crate::case::Case;
use crate::random::Random;
use statement::{GROUP, INPUTS, ITEMS, SCRATCH_WORDS};

pub fn generate(seed: u64) -> Case {
    let out = vec![0; 8 * ITEMS * (SCRATCH_WORDS + 1)];
    let input = Random::new(!seed).bytes(8 * INPUTS);
    Case {
        kernel: format!("k{seed}"),
        ..Case::new(prelude() + &kernel(seed), vec![out, input], ITEMS, GROUP)
    }
}
