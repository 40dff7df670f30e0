//! OpenCL's error codes, each with its explanation.

use opencl_sys as cl;
use tuff_vk_backend as vk;

pub type Result<T> = std::result::Result<T, Error>;

/// An OpenCL error code, with a sentence that names the argument and the rule.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{name}: {message}")]
pub struct Error {
    pub code: cl::cl_int,
    /// The code as the specification spells it.
    pub name: &'static str,
    pub message: String,
}

/// An [`Error`] from a code's name and a format.
#[macro_export]
macro_rules! error {
    ($code:ident, $($message:tt)+) => {
        $crate::Error { code: $crate::cl::$code, name: stringify!($code), message: format!($($message)+) }
    };
}

/// Returns an [`error!`] unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            return Err($crate::error!($($error)+));
        }
    };
}

impl From<vk::Error> for Error {
    fn from(fault: vk::Error) -> Self {
        match fault {
            vk::Error::OutOfHostMemory => error!(CL_OUT_OF_HOST_MEMORY, "{fault}"),
            _ => error!(CL_OUT_OF_RESOURCES, "{fault}"),
        }
    }
}

impl Error {
    /// This failure of a command, as a later call that waits on its queue returns it.
    pub(crate) fn of_earlier_command(&self) -> Self {
        match self.code {
            cl::CL_OUT_OF_HOST_MEMORY => error!(
                CL_OUT_OF_HOST_MEMORY,
                "an earlier command of the queue failed: {self}"
            ),
            _ => error!(
                CL_OUT_OF_RESOURCES,
                "an earlier command of the queue failed: {self}"
            ),
        }
    }

    /// A panic, as the call or the command that it ended fails.
    #[cold]
    pub fn of_panic(panic: &(dyn std::any::Any + Send)) -> Self {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let literal = panic.downcast_ref::<&str>().copied();
        error!(
            CL_OUT_OF_RESOURCES,
            "internal error: {}",
            formatted.or(literal).unwrap_or("unknown")
        )
    }

    /// A failure to find room for a memory object.
    pub(crate) fn allocation(fault: vk::Error) -> Self {
        error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "{fault}")
    }
}

/// Fails in the child of a fork, where nothing of the runtime may be used.
pub fn check_process() -> Result<()> {
    if vk::is_forked() {
        return Err(vk::Error::Forked.into());
    }
    Ok(())
}
