//! The text form. It prints with [`Display`](std::fmt::Display) and parses back with [`parse()`].
//!
//! ```text
//! global g0 constant 4 4 0a000000
//! function f0 scale i32
//!   slot s0 16 4
//! b0 (v0:i32)
//!   v1:i32 = load.constant.4 g0
//!   v2:i32 = imul.relaxed v0 v1
//!   v3:bool = slt v2 100:i32
//!   branch v3 b1 (v2) b1 (0:i32)
//! b1 (v4:i32)
//!   return v4
//! ```
//!
//! Variables give their size and alignment, and a function its result types. An operation's
//! attributes follow its name after dots. Leaves are written where they are used, floating-point
//! constants as their bits. `;` starts a comment.

mod parse;
mod print;

pub use parse::{ParseError, parse};
