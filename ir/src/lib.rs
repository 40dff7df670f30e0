//! Tuff's SSA form, with its text, verifier, analyses and target-independent passes.
//!
//! Every value is a scalar: GPUs compute on scalars, so vectors exist only as wide memory accesses.
//! A pointer is an `i64` byte address, and the access names the address space. Blocks take
//! parameters in place of phi instructions.
//!
//! Imports no other part of Tuff.
#![forbid(unsafe_code)]

pub mod analysis;
mod builder;
mod fold;
mod function;
mod op;
pub mod passes;
pub mod text;
mod types;
mod verify;
mod walk;

pub use builder::{Builder, Rewrite, rewrite};
pub use fold::constant::evaluate;
pub use function::*;
pub use op::*;
pub use types::Type;
pub use verify::{VerifyError, verify};
pub use walk::replace_leaves;
