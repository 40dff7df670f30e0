//! Vulkan for compute: devices, memory, images, pipelines and submission. Knows nothing of OpenCL.
//!
//! An [`Adapter`] opens a [`Device`]. A [`Pool`] holds one client's buffers and images, and that
//! client's one [`Stream`] records work on them. The stream places barriers where commands conflict,
//! and keeps each resource alive until the work that uses it has ended.
//!
//! Imports `tuff-abi` and `tuff-transfer`.

mod adapter;
mod batch;
mod buffer;
mod caps;
mod clock;
mod copy;
mod device;
mod dispatch;
mod driver;
mod error;
mod exit;
mod external;
mod features;
mod fill;
mod gate;
mod hardware;
mod host;
mod image;
mod merge;
mod os;
mod pinned;
mod pipeline;
mod pool;
mod recording;
mod rect;
mod shared;
mod sparse;
mod staging;
mod stream;
mod transfer;

pub use adapter::{Adapter, FormatSupport};
pub use ash::vk::{ComponentSwizzle, Format};
pub use batch::Ticket;
pub use buffer::{Buffer, TexelView};
pub use caps::Caps;
pub use clock::{Timestamp, now};
pub use copy::{Origin, Place};
pub use device::Device;
pub use dispatch::{Descriptor, Dispatch};
pub use error::{Error, Result};
pub use exit::is_forked;
pub use external::{Externals, MemoryHandle, Semaphore, SemaphoreHandle};
#[cfg(feature = "faults")]
pub use gate::faults;
pub use host::HostMemory;
pub use image::{Image, ImageDesc, ImageView};
pub use merge::Snapshot;
pub use os::is_privileged;
pub use pipeline::{DescriptorKind, Module, Pipeline};
pub use pool::{Placement, Pool};
pub use recording::{Recorder, Recording};
pub use rect::{Extent, Layout};
pub use shared::Sharing;
pub use stream::{Serial, Stream, Weight};
pub use tuff_abi::DeviceKind;
