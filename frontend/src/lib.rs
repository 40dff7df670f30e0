//! OpenCL C in, kernel SPIR-V out: preprocessor, parser, type checker and code generation.
//!
//! Imports only `tuff-abi`.
#![forbid(unsafe_code)]

use std::path::PathBuf;
use tuff_abi::Target;

/// What the build options say about the language.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `-cl-std`, as `__OPENCL_C_VERSION__` gives it (120, 300). The default is 120.
    pub version: Option<u32>,
    /// `-D` and `-U`, in order.
    pub macros: Vec<Macro>,
    pub include_dirs: Vec<PathBuf>,
    /// Embedded headers by include name; searched before `include_dirs`.
    pub headers: Vec<(String, Vec<u8>)>,
    pub single_precision_constant: bool,
    pub fast_relaxed_math: bool,
    pub finite_math_only: bool,
    /// `-w`.
    pub no_warnings: bool,
    /// `-Werror`.
    pub warnings_are_errors: bool,
    /// Other modules may call this one, so functions that no kernel reaches are kept and exported.
    pub linkable: bool,
}

#[derive(Clone, Debug)]
pub enum Macro {
    /// The text after `-D`: `NAME`, `NAME=body` or `NAME(a,b)=body`.
    Define(String),
    Undefine(String),
}

#[derive(Clone, Debug, Default)]
pub struct Output<T> {
    /// Absent after an error.
    pub result: Option<T>,
    /// Diagnostics, rendered for the build log.
    pub log: String,
    /// The files read from disk.
    pub included: Vec<PathBuf>,
}

/// Compiles one translation unit. `name` is what diagnostics call it.
pub fn compile(_name: &str, _source: &[u8], _options: &Options, _target: &Target) -> Output<Vec<u32>> {
    Output { log: "error: the front end is not built yet\n".into(), ..Output::default() }
}

/// Runs the preprocessor alone.
pub fn preprocess(_name: &str, _source: &[u8], _options: &Options, _target: &Target) -> Output<String> {
    Output { log: "error: the front end is not built yet\n".into(), ..Output::default() }
}
