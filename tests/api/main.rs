//! The host API. `process` runs all of it again on the staged memory path and with two devices.

#[macro_use]
mod raw;

mod bounds;
mod buffers;
mod errors;
mod events;
mod images;
mod launches;
mod limits;
mod model;
mod process;
mod programs;
mod threads;
