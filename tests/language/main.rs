//! The kernel language, by running kernels.

mod features;
mod large;
mod producers;
mod random;
