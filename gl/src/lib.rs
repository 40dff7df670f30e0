//! Reads and writes an application's OpenGL objects, over EGL or GLX, with OpenGL or OpenGL ES.
//!
//! A [`Context`] is an OpenGL context of Tuff's own, current on a thread of Tuff's own, so the application's state is
//! never touched. It describes the application's objects, each as an [`Object`]. A [`Bridge`] copies one to and from
//! packed bytes, which lie in Vulkan's memory or the host's.
//!
//! No library is loaded until a context or a fence needs it.
//!
//! Internal to Tuff: its interface may change in any release. Imports `tuff-abi` and `tuff-vk-backend`.

#[macro_use]
mod functions;

mod bridge;
mod context;
mod egl;
mod error;
mod fetch;
mod format;
mod glx;
mod object;
mod opengl;
mod os;
mod pixels;

pub use bridge::Bridge;
pub use context::{Context, Display};
pub use egl::wait_for_egl_fence;
pub use error::{Error, Result};
pub use format::{CL_DEPTH_STENCIL, CL_UNORM_INT24, Format};
pub use object::{Level, Object, Source};
