//! The host API. `process` runs all of it again on the staged memory path and with two devices.
//!
//! Tests that need `fork`, `/proc`, a Vulkan layer or another compiler are for Unix alone.

#[macro_use]
mod raw;
#[cfg(target_os = "linux")]
#[macro_use]
mod opengl;

mod aliases;
mod bounds;
mod buffers;
#[cfg(unix)]
mod choices;
mod command_buffers;
mod device_enqueue;
mod errors;
mod events;
mod extensions;
#[cfg(unix)]
mod failures;
mod formats;
#[cfg(unix)]
mod forms;
#[cfg(target_os = "linux")]
mod gl;
#[cfg(unix)]
mod gpus;
mod icd;
mod images;
mod intel;
mod large_buffers;
mod launches;
mod limits;
mod mipmaps;
mod model;
mod overlap;
mod overrides;
mod pipes;
mod printing;
mod probes;
mod process;
mod programs;
mod queues;
mod semaphores;
mod sizes;
mod submissions;
mod svm;
mod threads;
mod usm;
mod vendors;
