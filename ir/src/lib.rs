//! Tuff's SSA form, with its text, verifier, interpreter, analyses and target-independent passes.
//! `docs/ir.md` describes it.
//!
//! Most values are scalars, since GPUs compute on scalars. A pointer is an `i64` byte address, and the
//! access names the address space. Blocks take parameters in place of phi instructions.
//!
//! Internal to Tuff: any release may change it. Imports no other part of Tuff.
#![forbid(unsafe_code)]

pub mod analysis;
mod builder;
mod fold;
mod function;
pub mod interpret;
mod op;
pub mod passes;
mod signature;
pub mod text;
mod types;
mod verify;
mod walk;

pub use builder::{Builder, Rewrite, rewrite};
pub use fold::constant::evaluate;
pub use function::*;
pub use op::*;
pub use types::{Lane, MatrixType, Opaque, Type};
pub use verify::{VerifyError, verify};
pub use walk::replace_leaves;
