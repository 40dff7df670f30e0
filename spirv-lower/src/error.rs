//! Why a module or kernel was refused.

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

pub type Result<T> = std::result::Result<T, Error>;

/// Returns an [`Error`] of the named kind with a formatted message.
macro_rules! fail {
    ($kind:ident, $($message:tt)*) => {
        return Err($crate::error::Error::$kind(format!($($message)*)))
    };
}
pub(crate) use fail;
