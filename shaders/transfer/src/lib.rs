//! Shaders that copy a rectangle between buffers in one dispatch, as Vulkan SPIR-V.
//!
//! Binding 0 is the source; bindings 1 and 2 are both the destination. The push constants are the
//! nine words of `Rect` in `rect.wgsl`. Imports nothing at run time.
#![forbid(unsafe_code)]

/// Invocations in a work-group. Each moves one unit.
pub const GROUP_SIZE: u32 = 128;

/// Any alignment. The unit is an aligned word of the destination.
pub static COPY_BYTES: &[u32] = &include!(concat!(env!("OUT_DIR"), "/copy_bytes.rs"));

/// Offsets, pitches and the width are multiples of the unit, 16 bytes.
pub static COPY_VECTORS: &[u32] = &include!(concat!(env!("OUT_DIR"), "/copy_vectors.rs"));
