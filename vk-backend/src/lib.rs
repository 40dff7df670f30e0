//! Vulkan for compute: devices, memory, images, pipelines and submission. Knows nothing of OpenCL.
//!
//! An [`Adapter`] opens a [`Device`]. A [`Pool`] holds one client's buffers and images, and a [`Stream`]
//! records work on them for the device's queues. The stream places barriers where commands
//! conflict, and keeps each resource alive until the work that uses it has ended.
//!
//! Each of these imports only those before it: `os`; `process` and `host`; the device and its description;
//! `pipeline`; `memory`; `stream`.
//!
//! Internal to Tuff: its interface may change in any release. Imports `tuff-abi` and `tuff-transfer`.

mod adapter;
mod caps;
mod device;
mod driver;
mod error;
mod features;
mod figures;
mod handles;
mod hardware;
mod host;
mod instance;
mod matrices;
mod memory;
mod memory_types;
pub mod os;
mod pipeline;
mod process;
mod properties;
mod queues;
mod semaphore;
mod stream;
mod structures;
mod transfer_shaders;

pub use adapter::{Adapter, FormatSupport};
pub use ash::vk::{ComponentSwizzle, Format};
pub use caps::Caps;
pub use device::Device;
pub use error::{Error, Result, TransferShader};
pub use figures::chip::Chip;
pub use figures::sysfs::Figures;
pub use handles::{Externals, MemoryHandle, SemaphoreHandle};
pub use host::clock::now;
pub use host::memory::HostMemory;
pub use host::rect::{Extent, Layout, pieces};
pub use memory::buffer::{Buffer, TexelView};
pub use memory::export::Exported;
pub use memory::image::{Image, ImageDesc, ImageView};
pub use memory::place::{Origin, Place};
pub use memory::pool::Pool;
pub use memory::shared::Sharing;
pub use memory_types::Placement;
pub use pipeline::{DescriptorKind, Module, Pipeline};
pub use process::exit::{BackgroundWork, is_forked};
#[cfg(feature = "faults")]
pub use process::faults;
pub use semaphore::Semaphore;
pub use stream::batching::Weight;
pub use stream::descriptor::{Bound, Descriptor};
pub use stream::dispatch::{Addressed, Dispatch};
pub use stream::launch::{Cursor, Effort};
pub use stream::merge::Snapshot;
pub use stream::recording::{Recorder, Recording};
pub use stream::state::Stream;
pub use stream::ticket::{Serial, Ticket};
pub use stream::timing::{Interval, Timestamp};
pub use stream::transfer::{Direction, SharedStream, Transfer};
pub use tuff_abi::DeviceKind;
