//! The compiler driver: build [`Options`], [`compile`] and [`link`], program [`Binary`] files,
//! [`Executable`]s that give a Vulkan shader for each kernel, and the [`Cache`] that keeps those on disk.
//!
//! Imports `tuff-abi`, the front end, the lowering and the built-in library. Needs no GPU.
//!
//! This crate is internal to Tuff: its interface may change in any release.
#![forbid(unsafe_code)]

mod binary;
mod cache;
mod clang;
mod executable;
mod il;
mod options;
mod os;
mod service;
mod threads;

pub use binary::{Binary, BinaryKind};
pub use cache::{Cache, Key};
pub use clang::find_clang;
pub use executable::{Executable, prepare};
pub use il::{Il, SpecError};
pub use options::{OptionError, Options, Stage};
pub use service::{Pending, run_when_idle};
pub use threads::ThreadPool;

use binary::Unit;
use std::sync::Arc;
use tuff_abi::Target;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("invalid program binary: {0}")]
    Binary(String),
    #[error(transparent)]
    Lowering(#[from] tuff_spirv_lower::Error),
    #[error("in `{name}`, {cause}")]
    Kernel { name: String, cause: Box<Error> },
    /// The system refused the compiler a thread.
    #[error("cannot start the compiler: {0}")]
    Resources(String),
    #[error("internal compiler error: {0}")]
    Internal(String),
}

#[derive(Clone, Debug)]
pub enum Source {
    /// `name` is what diagnostics call it.
    OpenCl {
        name: String,
        text: Vec<u8>,
    },
    Spirv(Il),
}

/// What a step gave, and what it has to say in the build log.
#[derive(Clone, Debug)]
pub struct Outcome<T> {
    /// Absent after an error.
    pub result: Option<T>,
    pub log: String,
}

impl<T> Outcome<T> {
    /// Runs `step` on the result, if there is one. Its error goes to the log.
    fn and_then<U>(self, step: impl FnOnce(T) -> Result<U, Error>) -> Outcome<U> {
        let Some(value) = self.result else {
            return Outcome {
                result: None,
                log: self.log,
            };
        };
        let next = Outcome::from(step(value));
        Outcome {
            result: next.result,
            log: self.log + &next.log,
        }
    }

    fn with_warnings_of(mut self, options: &Options) -> Self {
        self.log.insert_str(0, &options.warnings());
        self
    }

    /// Runs `step` on the compile service.
    fn of(step: impl FnOnce() -> Self + Send + 'static) -> Self
    where
        T: Send + 'static,
    {
        service::run(step).unwrap_or_else(|error| Err(error).into())
    }
}

impl<T> From<Result<T, Error>> for Outcome<T> {
    fn from(result: Result<T, Error>) -> Self {
        match result {
            Ok(value) => Outcome {
                result: Some(value),
                log: String::new(),
            },
            Err(error) => Outcome {
                result: None,
                log: format!("error: {error}\n"),
            },
        }
    }
}

impl<T> From<tuff_frontend::Output<T>> for Outcome<T> {
    fn from(output: tuff_frontend::Output<T>) -> Self {
        Outcome {
            result: output.result,
            log: output.log,
        }
    }
}

/// Compiles `source` to a [`BinaryKind::Object`]. `headers` are found by their include names.
pub fn compile(
    source: &Source,
    headers: &[(String, Vec<u8>)],
    options: &Options,
    target: &Target,
) -> Outcome<Binary> {
    let source = source.clone();
    let headers = headers.to_vec();
    let options = options.clone();
    let target = target.clone();
    Outcome::of(move || translate(&source, &headers, &options, &target, BinaryKind::Object))
}

/// Links objects and libraries into a library, or into an executable with every symbol resolved.
pub fn link(inputs: &[&Binary], options: &Options, target: &Target) -> Outcome<Binary> {
    let inputs: Vec<Binary> = inputs.iter().copied().cloned().collect();
    let options = options.clone();
    let target = target.clone();
    Outcome::of(move || {
        let inputs: Vec<_> = inputs.iter().collect();
        let linked = Binary::link(&inputs, &options).and_then(|binary| {
            if binary.kind() == BinaryKind::Executable {
                Executable::new(binary.clone(), &target)?;
            }
            Ok(binary)
        });
        Outcome::from(linked).with_warnings_of(&options)
    })
}

/// Compiles and links one source.
pub fn build(source: &Source, options: &Options, target: &Target) -> Outcome<Executable> {
    let source = source.clone();
    let options = options.clone();
    let target = target.clone();
    Outcome::of(move || {
        translate(&source, &[], &options, &target, BinaryKind::Executable)
            .and_then(|binary| Executable::new(binary, &target))
    })
}

/// Runs the preprocessor alone on OpenCL C. `name` is what diagnostics call it.
pub fn preprocess(name: &str, text: &[u8], options: &Options, target: &Target) -> Outcome<String> {
    let name = name.to_owned();
    let text = text.to_vec();
    let options = options.clone();
    let target = target.clone();
    Outcome::of(move || tuff_frontend::preprocess(&name, &text, &options.language, &target).into())
}

fn translate(
    source: &Source,
    headers: &[(String, Vec<u8>)],
    options: &Options,
    target: &Target,
    kind: BinaryKind,
) -> Outcome<Binary> {
    let mut flags = options.flags;
    let unit = match source {
        Source::Spirv(il) => Ok(il.unit()).into(),
        Source::OpenCl { name, text } => {
            let language = tuff_frontend::Options {
                headers: headers.to_vec(),
                linkable: kind == BinaryKind::Object,
                ..options.language.clone()
            };
            // Before OpenCL C 2.0 every work-group of a launch is whole.
            flags.uniform_groups |= language.version.is_none_or(|version| version < 200);
            match options.cxx {
                Some(dialect) => {
                    clang::compile(options.clang.as_deref(), dialect, text, &language, target)
                }
                None => Outcome::from(tuff_frontend::compile(name, text, &language, target)),
            }
            .and_then(|words| Ok(Arc::new(Unit::new(words, Vec::new()))))
        }
    };
    unit.and_then(|unit| Ok(Binary::new(kind, flags, vec![unit])))
        .with_warnings_of(options)
}
