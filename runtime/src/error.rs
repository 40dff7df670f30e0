//! The error type. It is this crate's own, so that nothing internal shows in its interface.

use tuff_core::cl;

/// What every call that can fail returns.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{name}: {message}")]
#[non_exhaustive]
pub struct Error {
    /// What to match on.
    pub kind: ErrorKind,
    /// The number that OpenCL's C API has for it.
    pub code: i32,
    /// That code as the specification spells it.
    pub name: &'static str,
    /// What went wrong, for people to read.
    pub message: String,
}

/// The kinds of [`Error`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no Vulkan device.
    NoDevice,
    /// A program does not build.
    Build {
        /// The compiler's messages.
        log: String,
    },
    /// The bytes given are not a program binary or a module of kernel SPIR-V.
    InvalidBinary,
    /// The program has no kernel of that name.
    NoSuchKernel,
    /// An argument does not suit the kernel's parameter.
    Argument {
        /// Its place, from 0.
        index: usize,
        /// The parameter's name, if the program has kept it.
        name: Option<String>,
    },
    /// Some other input is wrong: a size, a range, the number of arguments, or an object of another context.
    InvalidInput,
    /// The buffer is mapped.
    Mapped,
    /// The device lacks the image format.
    Unsupported,
    /// The device or the host has no room.
    OutOfMemory,
    /// A command has failed, the device is lost, or this process is a fork.
    Failed,
}

/// An [`Error`] on its way out of this crate. It takes the core's errors through `?`, which on `Error` itself would
/// be a public conversion.
pub(crate) struct Fault(Error);

pub(crate) type Outcome<T> = std::result::Result<T, Fault>;

/// A [`Fault`] from a code's name and a format.
macro_rules! fault {
    ($($error:tt)+) => {
        $crate::error::Fault::from(tuff_core::error!($($error)+))
    };
}

/// Returns a [`fault!`] unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            return Err(fault!($($error)+));
        }
    };
}

impl Fault {
    /// For the kinds that a code does not tell.
    pub fn of_kind(self, kind: ErrorKind) -> Self {
        Fault(Error { kind, ..self.0 })
    }

    /// Says what the message is about.
    pub fn about(self, subject: &str) -> Self {
        let message = format!("{subject}: {}", self.0.message);
        Fault(Error { message, ..self.0 })
    }
}

impl From<tuff_core::Error> for Fault {
    fn from(error: tuff_core::Error) -> Self {
        let kind = match error.code {
            cl::CL_DEVICE_NOT_FOUND => ErrorKind::NoDevice,
            cl::CL_INVALID_BINARY => ErrorKind::InvalidBinary,
            cl::CL_INVALID_KERNEL_NAME => ErrorKind::NoSuchKernel,
            cl::CL_IMAGE_FORMAT_NOT_SUPPORTED => ErrorKind::Unsupported,
            cl::CL_MEM_OBJECT_ALLOCATION_FAILURE
            | cl::CL_OUT_OF_HOST_MEMORY
            | cl::CL_MAP_FAILURE => ErrorKind::OutOfMemory,
            cl::CL_OUT_OF_RESOURCES | cl::CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => {
                ErrorKind::Failed
            }
            _ => ErrorKind::InvalidInput,
        };
        Fault(Error {
            kind,
            code: error.code,
            name: error.name,
            message: error.message,
        })
    }
}

/// Runs the body of a public function, unless this process is a fork.
pub(crate) fn call<T>(body: impl FnOnce() -> Outcome<T>) -> Result<T> {
    let outcome = tuff_core::check_process().map_err(Fault::from);
    outcome.and_then(|()| body()).map_err(|fault| fault.0)
}
