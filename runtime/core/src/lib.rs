//! OpenCL's objects, commands and scheduling on Vulkan, for the C API and for `tuff_runtime::api`.
//!
//! Every rule of the specification that is not about a raw pointer, a handle or a property list is checked
//! here, and each [`Error`] names the rule that was broken.
//!
//! There are five layers. Each imports only those above it in this table.
//!
//! | Layer | Holds |
//! |---|---|
//! | `object` | Devices, contexts, queues, memory objects, programs, kernels, samplers and semaphores |
//! | `command` | What can be enqueued, as checked plain data |
//! | `schedule` | When each command may run, and the context's lock |
//! | `execute` | What runs commands on one device |
//! | `enqueue` | The calls that join the other four |
//!
//! Below them all, `probe` measures a device's driver.
//!
//! Internal to Tuff: its interface may change in any release. Imports `tuff-compiler`, `tuff-gl` and `tuff-vk-backend`.
#![deny(unsafe_code)]

#[macro_use]
mod error;

mod command;
mod enqueue;
mod execute;
mod logger;
mod object;
pub mod overrides;
mod printf;
mod probe;
mod schedule;
pub mod settings;
pub mod trace;

pub use command::buffer::{CommandBuffer, CommandBufferProperties, Dispatch, DispatchProperties};
pub use command::kernel::Checks;
pub use command::rect::{Origin, Pitched, Triple};
pub use command::update::{DispatchEdit, Update};
pub use command::work::Command;
pub use enqueue::event::Event;
pub use enqueue::map::Mapped;
pub use enqueue::queue::Order;
pub use enqueue::variable::Variable;
pub use error::{Error, Result, check_process};
pub use logger::start_logging;
pub use object::context::Context;
pub use object::device::{Device, devices};
pub use object::event::Profile;
pub use object::memory::allocations::{Allocation, SharedAllocations};
pub use object::memory::external::{Import, holds_linear_images};
pub use object::memory::flags::MemFlags;
pub use object::memory::format::ImageFormat;
pub use object::memory::gl::GlMem;
pub use object::memory::image_info::{ImageDesc, ImageInfo};
pub use object::memory::mapping::MapAccess;
pub use object::memory::mem::{Mem, Role};
pub use object::memory::shared_kind::SharedKind;
pub use object::memory::svm::SharedRequest;
pub use object::program::build::{BuildInfo, Program};
pub use object::program::kernel::{ArgValue, IndirectAccess, Kernel, PointerKind};
pub use object::program::range::Range;
pub use object::queue::{Queue, QueueProperties};
pub use object::sampler::{Sampler, SamplerDesc};
pub use object::semaphore::{Link, Semaphore};
pub use opencl_sys as cl;
pub use probe::PATTERNS as PROBED_PATTERNS;
pub use tuff_gl as gl;
pub use tuff_vk_backend::{
    Chip, DeviceKind, HostMemory, MemoryHandle, SemaphoreHandle, is_forked, now, os,
};
