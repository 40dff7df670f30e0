//! The scope and semantics of atomics, barriers and fences. Those that are not constant count as the strongest.

use spirv::{MemorySemantics, Scope};
use tuff_ir::{Function, Value};

const BOTH_WAYS: MemorySemantics =
    MemorySemantics::ACQUIRE_RELEASE.union(MemorySemantics::SEQUENTIALLY_CONSISTENT);
pub const ACQUIRING: MemorySemantics = BOTH_WAYS.union(MemorySemantics::ACQUIRE);
pub const RELEASING: MemorySemantics = BOTH_WAYS.union(MemorySemantics::RELEASE);
/// The semantics that order other accesses.
pub const ANY_ORDER: MemorySemantics = ACQUIRING.union(RELEASING);

pub fn semantics(func: &Function, operand: Value) -> MemorySemantics {
    MemorySemantics::from_bits_truncate(func.as_const(operand).unwrap_or(u64::MAX) as u32)
}

/// Whether the scope takes in more than a work-group.
pub fn reaches_past_group(func: &Function, operand: Value) -> bool {
    let scope = func.as_const(operand);
    !matches!(
        scope.and_then(|scope| Scope::from_u32(scope as u32)),
        Some(Scope::Workgroup | Scope::Subgroup | Scope::Invocation)
    )
}
