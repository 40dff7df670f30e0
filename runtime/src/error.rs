//! The error type. It is this crate's own, so that nothing internal shows in its interface.

/// What every call that can fail returns.
pub type Result<T> = std::result::Result<T, Error>;

/// An OpenCL error code, with a sentence that names the argument and the rule.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{name}: {message}")]
pub struct Error {
    /// The number that the C API returns.
    pub code: i32,
    /// The code as the specification spells it.
    pub name: &'static str,
    /// What went wrong.
    pub message: String,
}

/// Runs the body of a public function, unless this process is a fork.
pub(crate) fn call<T>(body: impl FnOnce() -> tuff_core::Result<T>) -> Result<T> {
    let outcome = tuff_core::check_process().and_then(|()| body());
    outcome.map_err(|error| Error {
        code: error.code,
        name: error.name,
        message: error.message,
    })
}
