//! Kernels' arguments.

use super::allocation::Allocation;
use super::buffer::{Buffer, Span};
use super::element::Element;
use super::image::Image;
use super::sampler::Sampler;
use bytemuck::Pod;
use std::fmt;

/// A kernel's argument. [`args!`](super::args) makes a list of them.
///
/// | Parameter | Argument |
/// |---|---|
/// | `int`, `float` | `i32`, `f32`, and so on. A `half` is a `u16`, or any type of two bytes that is not a number |
/// | `float4` | `[f32; 4]`. A `float3` takes four too |
/// | A structure | A [`Pod`] that is laid out as it is |
/// | `global float *`, `constant float4 *` | A [`Buffer`] of `f32` or of arrays of those, or [`Arg::null`] |
/// | `local float *` | [`Arg::local_array`] |
/// | `image2d_t`, `sampler_t` | An [`Image`] of that shape, a [`Sampler`] |
///
/// Any other is an [`ErrorKind::Argument`](crate::ErrorKind::Argument). Integers may differ in sign, if one that is
/// passed by value keeps its value. [`Buffer::cast`] gives a buffer another type.
///
/// Only the kind of argument and the size of a value are checked for a structure, a `typedef` or a `void *`, and in a
/// program that was compiled elsewhere without `-cl-kernel-arg-info`.
#[derive(Clone, Copy)]
pub struct Arg<'a>(pub(super) Given<'a>);

#[derive(Clone, Copy)]
pub(super) enum Given<'a> {
    Value(&'a [u8], Element),
    Buffer(&'a Span, Element),
    Null,
    Local(u64, Option<Element>),
    Image(&'a Image),
    Sampler(Sampler),
}

impl<'a> Arg<'a> {
    /// A number, or an array or structure that is laid out as the kernel's vector or structure is.
    pub fn value(value: &'a impl Pod) -> Self {
        value.as_arg()
    }

    /// This much memory for a `local` pointer of any type.
    pub fn local(bytes: usize) -> Self {
        Arg(Given::Local(bytes as u64, None))
    }

    /// Room for `count` elements, for a `local` pointer.
    pub fn local_array<T: Pod>(count: usize) -> Self {
        let bytes = (count as u64).saturating_mul(size_of::<T>() as u64);
        Arg(Given::Local(bytes, Some(Element::of::<T>())))
    }

    /// A null `global` or `constant` pointer. An empty slice is one too.
    pub fn null() -> Self {
        Arg(Given::Null)
    }

    pub(super) fn allocation(self) -> Option<&'a Allocation> {
        match self.0 {
            Given::Buffer(span, _) => Some(&span.allocation),
            Given::Image(image) => Some(&image.allocation),
            _ => None,
        }
    }
}

/// As an error's message has it.
impl fmt::Debug for Arg<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0 {
            Given::Value(_, element) => write!(f, "a value of {}", element.name),
            Given::Buffer(_, element) => write!(f, "a buffer of {}", element.name),
            Given::Null => write!(f, "a null pointer"),
            Given::Local(_, Some(element)) => write!(f, "local memory for {}", element.name),
            Given::Local(_, None) => write!(f, "local memory"),
            Given::Image(image) => {
                let channels = image.format().channels;
                write!(f, "a {:?} image with {channels:?}", image.shape())
            }
            Given::Sampler(_) => write!(f, "a sampler"),
        }
    }
}

impl<T> Buffer<T> {
    /// For a `global` or `constant` pointer.
    pub fn arg(&self) -> Arg<'_> {
        Arg(Given::Buffer(&self.span, self.element))
    }
}

impl Image {
    /// For an image parameter of its shape.
    pub fn arg(&self) -> Arg<'_> {
        Arg(Given::Image(self))
    }
}

impl Sampler {
    /// For a `sampler_t`.
    pub fn arg(self) -> Arg<'static> {
        Arg(Given::Sampler(self))
    }
}

/// What [`args!`](super::args) takes.
pub trait AsArg {
    /// It as a kernel's argument.
    fn as_arg(&self) -> Arg<'_>;
}

impl<T: Pod> AsArg for T {
    fn as_arg(&self) -> Arg<'_> {
        Arg(Given::Value(bytemuck::bytes_of(self), Element::of::<T>()))
    }
}

impl<T> AsArg for Buffer<T> {
    fn as_arg(&self) -> Arg<'_> {
        self.arg()
    }
}

impl<T> AsArg for &Buffer<T> {
    fn as_arg(&self) -> Arg<'_> {
        self.arg()
    }
}

impl AsArg for Image {
    fn as_arg(&self) -> Arg<'_> {
        self.arg()
    }
}

impl AsArg for &Image {
    fn as_arg(&self) -> Arg<'_> {
        self.arg()
    }
}

impl AsArg for Sampler {
    fn as_arg(&self) -> Arg<'_> {
        self.arg()
    }
}

impl AsArg for Arg<'_> {
    fn as_arg(&self) -> Arg<'_> {
        *self
    }
}

/// A kernel's arguments, as in `args![image, Sampler::LINEAR, buffer, 0.5f32, Arg::local_array::<f32>(64)]`.
///
/// It borrows each, and gives a slice of [`Arg`].
#[doc(hidden)]
#[macro_export]
macro_rules! __args {
    ($($arg:expr),* $(,)?) => {
        &[$($crate::api::AsArg::as_arg(&$arg)),*]
    };
}
