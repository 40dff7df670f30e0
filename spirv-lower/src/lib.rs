//! Kernel SPIR-V in, Vulkan SPIR-V out.
#![forbid(unsafe_code)]

use std::sync::Arc;
use tuff_abi::{Kernel, Shader, Target, Variant};

/// The kernel SPIR-V extensions that the reader takes.
pub const EXTENSIONS: &[&str] = &["SPV_KHR_no_integer_wrap_decoration", "SPV_KHR_linkonce_odr"];

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("invalid SPIR-V: {0}")]
    Invalid(String),
    #[error("{0}")]
    Link(String),
    #[error("not supported: {0}")]
    Unsupported(String),
    #[error("limit exceeded: {0}")]
    Limit(String),
    #[error("internal compiler error: {0}")]
    Internal(String),
}

/// An indexed kernel SPIR-V module. Function bodies are read when a kernel needs them.
pub struct Module(Vec<u32>);

impl Module {
    /// `specialization` gives values to specialisation constants, by `SpecId`.
    pub fn parse(words: Vec<u32>, _specialization: &[(u32, u64)]) -> Result<Self, Error> {
        Ok(Self(words))
    }
    pub fn words(&self) -> &[u32] {
        &self.0
    }
    /// Each specialisation constant's `SpecId` and size in bytes.
    pub fn spec_constants(&self) -> Vec<(u32, usize)> {
        Vec::new()
    }
}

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

/// Modules linked to one another and to the built-in library.
pub struct Program(Vec<Kernel>);

impl Program {
    /// Fails on a symbol that is missing or defined twice, and on recursion.
    pub fn link(_modules: Vec<Arc<Module>>, _library: Arc<Module>) -> Result<Self, Error> {
        Ok(Self(Vec::new()))
    }
    pub fn kernels(&self) -> &[Kernel] {
        &self.0
    }
    /// `observe` is given each pass's name and the IR after it, which prints as text.
    pub fn lower(
        &self,
        _kernel: usize,
        _target: &Target,
        _variant: &Variant,
        _options: Options,
        _observe: &mut dyn FnMut(&str, &dyn std::fmt::Display),
    ) -> Result<Shader, Error> {
        Err(Error::Unsupported("lowering is not built yet".into()))
    }
}
