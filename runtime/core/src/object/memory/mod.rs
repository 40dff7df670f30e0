//! Memory objects: buffers, sub-buffers, images and pipes.
//!
//! A [`Mem`](mem::Mem) is a view of a [`Storage`](storage::Storage), which it shares with all that is made from it.

mod address;
pub(crate) mod allocations;
pub(crate) mod external;
pub(crate) mod flags;
pub(crate) mod format;
pub(crate) mod gl;
mod image;
pub(crate) mod image_info;
pub(crate) mod mapping;
pub(crate) mod mem;
pub(crate) mod patches;
mod pipe;
pub(crate) mod shared_kind;
pub(crate) mod storage;
pub(crate) mod svm;
mod texel;
