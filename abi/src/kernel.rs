//! A kernel's signature, as the application sees it.

use serde::{Deserialize, Serialize};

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

/// Depth images have the shape of their colour counterparts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageShape {
    D1,
    D1Buffer,
    D1Array,
    D2,
    D2Array,
    D3,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sampler {
    pub normalized: bool,
    pub addressing: Addressing,
    pub linear: bool,
    pub mips: Mips,
}

/// How a sampler chooses among mip levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mips {
    pub linear: bool,
    /// In 256ths of a level: the least, and how far the greatest is below [`Mips::TOP`].
    pub margins: [u16; 2],
}

impl Mips {
    pub const TOP: u16 = 4095;

    pub fn new(linear: bool, least: f32, greatest: f32) -> Self {
        let [least, greatest] =
            [least, greatest].map(|level| ((level * 256.0).round() as u16).min(Self::TOP));
        Self {
            linear,
            margins: [least, Self::TOP - greatest],
        }
    }
}

/// Numbered as SPIR-V's sampler addressing modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Addressing {
    None,
    ClampToEdge,
    /// To a border of transparent black.
    Clamp,
    Repeat,
    MirroredRepeat,
}
