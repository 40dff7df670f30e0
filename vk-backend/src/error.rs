//! What can go wrong in the backend.

use ash::vk;

pub type Result<T> = std::result::Result<T, Error>;

/// One of the backend's own shaders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransferShader {
    CopyBytes,
    CopyVectors,
    Merge,
}

impl TransferShader {
    pub const ALL: [Self; 3] = [Self::CopyBytes, Self::CopyVectors, Self::Merge];
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("the Vulkan loader cannot be loaded: {0}")]
    NoLoader(String),
    #[error("no Vulkan 1.1 driver is installed")]
    NoDriver,
    #[error("the host is out of memory")]
    OutOfHostMemory,
    #[error("the device is out of memory")]
    OutOfDeviceMemory,
    #[error("the device was lost")]
    DeviceLost,
    #[error(
        "a kernel's results are wrong: its loops passed 65,535 iterations, where the driver ({0}) ends them. \
         Use Mesa 25 or later"
    )]
    LoopLimit(String),
    #[error("the process is ending, and the Vulkan driver has shut down")]
    Exiting,
    #[error(
        "this process was forked from one that had used the device, and Vulkan drivers do not survive that"
    )]
    Forked,
    #[error("the device does not support {0}")]
    Unsupported(&'static str),
    #[error("the Vulkan driver failed with {0:?}")]
    Driver(vk::Result),
    /// Call [`Pool::compile`](crate::Pool::compile), and try again.
    #[error("the shader {0:?} has not been compiled")]
    NeedsShader(TransferShader),
}

impl From<vk::Result> for Error {
    fn from(result: vk::Result) -> Self {
        match result {
            vk::Result::ERROR_OUT_OF_HOST_MEMORY => Self::OutOfHostMemory,
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY => Self::OutOfDeviceMemory,
            vk::Result::ERROR_DEVICE_LOST => Self::DeviceLost,
            vk::Result::ERROR_INCOMPATIBLE_DRIVER => Self::NoDriver,
            other => Self::Driver(other),
        }
    }
}
