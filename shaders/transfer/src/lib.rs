//! Shaders that move bytes between buffers in one dispatch, as Vulkan SPIR-V. Internal to Tuff.
//!
//! In the copy shaders, binding 0 is the source, and bindings 1 and 2 are both the destination. Their
//! push constants are the nine words of `Rect` in `rect.wgsl`. Imports nothing at run time.
#![forbid(unsafe_code)]

/// Invocations in a work-group. Each moves one unit.
pub const GROUP_SIZE: u32 = 128;

/// Any alignment. The unit is an aligned word of the destination.
pub static COPY_BYTES: &[u32] = &include!(concat!(env!("OUT_DIR"), "/copy_bytes.rs"));

/// Offsets, pitches and the width are multiples of the unit, 16 bytes.
pub static COPY_VECTORS: &[u32] = &include!(concat!(env!("OUT_DIR"), "/copy_vectors.rs"));

/// Writes to binding 2 each byte of binding 1 that differs from binding 0. The unit is a word, and
/// the push constants are the four words of `Run` in `merge.wgsl`.
pub static MERGE: &[u32] = &include!(concat!(env!("OUT_DIR"), "/merge.rs"));
