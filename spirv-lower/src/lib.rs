//! Kernel SPIR-V in, Vulkan SPIR-V out.
//!
//! A [`Module`] is indexed once, modules link into a [`Program`], and each kernel is lowered alone:
//! `read` turns the functions that it reaches into IR, `pipeline` optimises them, `lower` makes them
//! legal for the target, and `emit` writes the shader. The built-in library arrives as one more module.
//!
//! Imports `tuff-ir` and `tuff-abi`.
#![forbid(unsafe_code)]

mod emit;
mod error;
mod limits;
mod link;
mod lower;
mod module;
mod pipeline;
mod read;
mod unit;
mod variables;

pub use error::Error;
pub use link::Program;
pub use module::Module;

/// The build options that change a shader's arithmetic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Options {
    /// `-cl-mad-enable`.
    pub mad: bool,
    /// `-cl-unsafe-math-optimizations`: reassociation, and the library's fast forms.
    pub unsafe_math: bool,
    /// `-cl-finite-math-only`.
    pub finite_math: bool,
    /// `-cl-fp32-correctly-rounded-divide-sqrt`.
    pub exact_divide_sqrt: bool,
}

/// Is given each pass's name and the IR after it, which prints as text.
pub type Observer<'a> = &'a mut dyn FnMut(&str, &dyn std::fmt::Display);
