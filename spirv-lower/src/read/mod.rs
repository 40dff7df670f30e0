//! Kernel SPIR-V to IR, a function at a time.
//!
//! Vectors and aggregates become lists of scalars, pointers become integers, and most built-ins become
//! calls into the library. `reader` holds the state and reads operands, and `dispatch` hands each
//! instruction to its family, which has a file. `control`, `entry` and `constants` are the ways in.

mod arithmetic;
mod atomics;
mod bits;
mod blocks;
mod calls;
mod composites;
mod constants;
mod control;
mod conversions;
mod copy;
mod dispatch;
mod enqueue;
mod entry;
mod function_pointers;
mod groups;
mod guards;
mod images;
mod intrinsics;
mod matrices;
mod memory;
mod opencl_std;
mod pipes;
mod printf;
mod reader;
mod reductions;
mod work_items;

pub use constants::variable;
pub use control::function;
pub use entry::entry;
pub use guards::REPORT;
