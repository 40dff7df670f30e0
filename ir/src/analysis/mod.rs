//! Facts about a function. Each is a snapshot, stale once the function changes.

mod aliases;
mod alignment;
pub(crate) mod bits;
mod cfg;
mod dominators;
mod linear;
mod loops;
mod origins;
mod uniformity;

pub use aliases::{Aliases, Overlap, Place};
pub use alignment::Alignments;
pub use cfg::Cfg;
pub use dominators::Dominators;
pub use linear::Linear;
pub use loops::{Loop, Loops};
pub use origins::{Origin, Origins};
pub use uniformity::Uniformity;
