//! Seeded random kernels, each [`Family`] aimed at what some passes assume, and two ways to check them. Both take
//! the interpreter's run of the unoptimised IR as the truth.
//!
//! - [`check_passes`] interprets the IR after every pass. It needs no GPU.
//! - [`check_device`] runs the kernel through OpenCL, and so checks the emitter and the Vulkan driver too.
//!
//! Internal to Tuff. `docs/ir.md` says how to use it.
#![forbid(unsafe_code)]

mod case;
mod device;
mod environment;
mod generators;
mod random;
mod replay;
mod setting;
mod shrink;

pub use case::{Case, Features, OPTIONAL, OPTIONS, compare};
pub use device::{check_device, features_of, right_result, run_on_device};
pub use generators::{EXPRESSIONS_IN_A_KERNEL, Family, control};
pub use replay::check_passes;
pub use setting::Setting;
pub use shrink::shrink;
