//! Target-independent passes. Each takes a function that verifies and leaves one that does.
//!
//! A `lower_*` pass is needed for a correct shader, and an `opt_*` pass only makes it faster. The
//! table in `spirv-lower/src/passes/mod.rs` puts them in order. The other files serve several passes.

mod copy;
pub mod dead_code;
mod demote;
pub mod inline;
pub mod lower_bit_size;
pub mod lower_control_flow;
pub mod lower_division;
pub mod lower_int64;
pub mod lower_irreducible;
pub mod lower_loop_values;
pub mod lower_to_ssa;
pub mod opt_cfg;
pub mod opt_forward;
pub mod opt_if_convert;
pub mod opt_loop_memory;
pub mod opt_narrow;
pub mod opt_pack_halves;
pub mod opt_partial_unroll;
pub mod opt_rotate;
pub mod opt_split_loops;
pub mod opt_uniform;
pub mod opt_unroll;
pub mod opt_vectorize;
mod registers;
mod repair;
pub mod simplify;
