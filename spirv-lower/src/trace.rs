//! A record of one kernel's way through the passes, for `tuff cc` and for the tests that interpret it.

use crate::shader_ir::ShaderIr;
use std::fmt::{Display, Formatter, Result};
use tuff_abi::Source;
use tuff_ir::{FuncId, Function, Globals};

#[derive(Clone, Default)]
pub struct Trace {
    pub steps: Vec<Step>,
    /// The variables that the IR names.
    pub globals: Globals,
    /// What `Input::Field` and `Input::Buffer` number: a source and a byte offset in it.
    pub fields: Vec<(Source, u32)>,
}

/// What a pass left.
#[derive(Clone)]
pub struct Step {
    pub pass: &'static str,
    pub after: Snapshot,
}

#[derive(Clone)]
pub enum Snapshot {
    /// One function, while calls are still being inlined. The entry point has no number.
    Function(Option<FuncId>, Box<Function>),
    /// All that is left after inlining.
    Shader(Box<ShaderIr>),
}

impl Display for Snapshot {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Function(Some(id), func) => write!(f, "function {id} {func}"),
            Self::Function(None, func) => write!(f, "function entry {func}"),
            Self::Shader(ir) => {
                for (number, func) in ir.functions.iter().enumerate() {
                    write!(f, "function f{number} {func}")?;
                }
                Ok(())
            }
        }
    }
}
