//! Kernels' arguments.

use bytemuck::Pod;
use tuff_core::ArgValue;

/// A kernel's argument. Buffers and images give theirs with `arg`.
#[derive(Clone, Copy)]
pub struct Arg<'a>(pub(super) ArgValue<'a>);

impl<'a> Arg<'a> {
    /// A number, or an array or structure that is laid out as the kernel's vector or structure is.
    pub fn value(value: &'a impl Pod) -> Self {
        Arg(ArgValue::Bytes(bytemuck::bytes_of(value)))
    }

    /// This much memory for a `local` pointer.
    pub fn local(bytes: usize) -> Self {
        Arg(ArgValue::Local(bytes as u64))
    }
}
