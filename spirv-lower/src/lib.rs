//! Kernel SPIR-V in, Vulkan SPIR-V out.
//!
//! A [`Module`] is indexed once, modules link into a [`Program`], and each kernel is lowered alone:
//! `read` turns the functions that it reaches into IR, `inlining` joins and cleans them up, `passes`
//! make them legal and fast for the target, and `emit` writes the shader. The built-in library
//! arrives as one more module.
//!
//! Internal to Tuff: any release may change it. Imports `tuff-ir` and `tuff-abi`.
#![forbid(unsafe_code)]

mod addresses;
mod emit;
mod error;
mod estimate;
mod footprint;
mod inlining;
mod layout;
mod limits;
mod link;
mod module;
mod options;
mod ordering;
mod pass;
mod passes;
mod pipeline;
mod read;
mod shader_ir;
mod symbol;
mod trace;
mod unit;
mod variables;

pub use error::Error;
pub use link::Program;
pub use module::Module;
pub use options::Options;
pub use passes::pass_names;
pub use shader_ir::{Array, ShaderIr, Storage};
pub use trace::{Snapshot, Step, Trace};
