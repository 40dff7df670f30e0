//! Device memory, and the buffers and images in it.

mod bias;
pub(crate) mod buffer;
mod coherence;
pub(crate) mod export;
mod external;
pub(crate) mod image;
pub(crate) mod place;
pub(crate) mod pool;
pub(crate) mod shared;
mod sparse;
