//! The kernel language, by running kernels.

mod features;
mod large;
#[cfg(unix)]
mod producers;
mod random;
#[cfg(unix)]
mod random_against_pocl;
