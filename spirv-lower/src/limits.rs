//! Bounds on one kernel. `docs/limits.md` lists them.

/// Instructions in one function, after inlining.
pub const FUNCTION_SIZE: usize = 4_000_000;
/// Instructions with every call inlined, as drivers do.
pub const FLAT_SIZE: u64 = 1 << 24;
/// One variable, in any address space.
pub const VARIABLE_BYTES: u64 = 1 << 28;
pub const PRIVATE_BYTES: u64 = 1 << 22;
pub const CONSTANT_BYTES: u64 = 1 << 28;
