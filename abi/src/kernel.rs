//! A kernel's signature, as the application sees it.

use crate::image::ImageShape;

/// An entry point of a program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kernel {
    pub name: String,
    pub args: Vec<Arg>,
    /// `reqd_work_group_size`.
    pub required_group_size: Option<[u32; 3]>,
    /// `intel_reqd_sub_group_size`.
    pub required_sub_group_size: Option<u32>,
    /// It constructs the program's variables, and runs once before any other uses them.
    pub initializer: bool,
    /// The text of `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Arg {
    pub kind: ArgKind,
    /// What the kernel reaches through it, it reaches through nothing else if it is written.
    pub restrict: bool,
    /// It points to global memory that is not `const`. False when the module does not carry qualifiers.
    pub writable: bool,
    /// Absent when the module does not carry names and types.
    pub info: Option<ArgInfo>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgKind {
    /// A scalar, vector or structure of this many bytes.
    Value(u32),
    Global,
    Constant,
    Local,
    Image(ImageShape, Access),
    Sampler,
    Pipe(Access),
    /// A queue on the device.
    Queue,
}

/// What `clGetKernelArgInfo` reports beyond the [`ArgKind`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ArgInfo {
    pub name: String,
    pub type_name: String,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}
