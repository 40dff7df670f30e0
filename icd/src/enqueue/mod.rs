//! The `clEnqueue*` functions.

pub(crate) mod buffer;
pub(crate) mod control;
pub(crate) mod image;
pub(crate) mod request;
pub(crate) mod svm;
