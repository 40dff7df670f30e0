//! Target-independent passes. Each takes a function that verifies and leaves one that does.

mod close_loops;
mod copy;
mod dead_code;
mod hoist_loads;
mod if_convert;
mod inline;
mod narrow;
mod promote;
mod reducible;
mod repair;
mod rotate;
mod simplify;
mod simplify_cfg;
mod split;
mod structurize;
mod unroll;
mod vectorize;
mod widen;

pub use close_loops::close_loops;
pub use dead_code::dead_code;
pub use hoist_loads::hoist_loads;
pub use if_convert::if_convert;
pub use inline::inline;
pub use narrow::narrow;
pub use promote::promote;
pub use reducible::reducible;
pub use rotate::rotate;
pub use simplify::simplify;
pub use simplify_cfg::simplify_cfg;
pub use split::split;
pub use structurize::{Merge, Structure, structurize};
pub use unroll::unroll;
pub use vectorize::vectorize;
pub use widen::widen;
