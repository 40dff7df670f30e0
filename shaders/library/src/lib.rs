//! The OpenCL built-in functions as one linkable kernel SPIR-V module.
//!
//! The bodies are the OpenCL C under `src/cl`; `src/cl/prelude.h` says how they are named and what
//! they may assume. The build script compiles them, so this crate imports nothing.
//!
//! Internal to Tuff: its interface may change in any release.
#![forbid(unsafe_code)]

static MODULE: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/library.spv"));

/// The module. It exports each function by name and imports the hardware operations.
pub fn words() -> Vec<u32> {
    MODULE
        .chunks_exact(4)
        .map(|word| u32::from_le_bytes([word[0], word[1], word[2], word[3]]))
        .collect()
}
