//! OpenCL C in, kernel SPIR-V out: preprocessor, parser, type checker and code generation.
//!
//! The preprocessor gives a list of tokens. The parser reads it once and has the checker build a typed
//! tree, in which conversions are explicit and scalar constants are folded. Code is generated for the
//! functions that a kernel or an export reaches. Recursion is bounded, but the deepest legal source
//! needs tens of megabytes of stack.
//!
//! Imports only `tuff-abi`. This crate is internal to Tuff: its interface may change in any release.
#![forbid(unsafe_code)]

mod builtins;
mod check;
mod diagnostics;
mod emit;
mod language;
mod lexer;
mod limits;
mod literal;
mod parse;
mod preprocess;
mod source;
mod symbol;
mod tree;
mod types;
mod warning;

use diagnostics::Context;
use language::Language;
use std::path::PathBuf;
use tuff_abi::Target;

/// What the build options say about the language.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// `-cl-std`, as `__OPENCL_C_VERSION__` gives it (120, 310). The default is 120, with C11's atomics.
    pub version: Option<u32>,
    /// `-D` and `-U`, in order.
    pub macros: Vec<Macro>,
    pub include_dirs: Vec<PathBuf>,
    /// Embedded headers by include name; searched before `include_dirs`.
    pub headers: Vec<(String, Vec<u8>)>,
    pub single_precision_constant: bool,
    pub fast_relaxed_math: bool,
    pub finite_math_only: bool,
    pub kernel_arg_info: bool,
    /// Each instruction gets its file and line.
    pub lines: bool,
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
pub fn compile(name: &str, source: &[u8], options: &Options, target: &Target) -> Output<Vec<u32>> {
    run(name, source, options, target, |cx, language, stream| {
        let tree = parse::translation_unit(cx, language, stream);
        (!cx.has_errors()).then(|| emit::module(cx, &tree, options))
    })
}

/// Runs the preprocessor alone.
pub fn preprocess(name: &str, source: &[u8], options: &Options, target: &Target) -> Output<String> {
    run(name, source, options, target, |cx, _, stream| {
        Some(stream.to_text(cx))
    })
}

fn run<T>(
    name: &str,
    source: &[u8],
    options: &Options,
    target: &Target,
    finish: impl FnOnce(&mut Context, &Language, preprocess::Stream) -> Option<T>,
) -> Output<T> {
    let mut cx = Context::new(options);
    let language = Language::new(options, target);
    if language.version > language.device_version {
        let log = "error: OpenCL C 3.1 needs sub-groups, which this device lacks\n".into();
        return Output {
            result: None,
            log,
            included: Vec::new(),
        };
    }
    let mut stream = preprocess::run(&mut cx, &language, options, name, source);
    let included = std::mem::take(&mut stream.included);
    let result = if cx.has_stopped() {
        None
    } else {
        finish(&mut cx, &language, stream)
    };
    Output {
        result: result.filter(|_| !cx.has_errors()),
        log: cx.into_log(),
        included,
    }
}
