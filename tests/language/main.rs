//! The kernel language, by running kernels.

mod features;
mod random;
