//! Command buffers.

pub(crate) mod mutable;
pub(crate) mod object;
pub(crate) mod record;
