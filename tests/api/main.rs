//! The host API. `process` runs all of it again on the staged memory path and with two devices.

#[macro_use]
mod raw;

mod bounds;
mod buffers;
mod command_buffers;
mod device_enqueue;
mod errors;
mod events;
mod images;
mod launches;
mod limits;
mod mipmaps;
mod model;
mod pipes;
mod process;
mod programs;
mod semaphores;
mod svm;
mod threads;
