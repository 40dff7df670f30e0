//! The dialect being compiled: the language version, and what the device adds to it.

use crate::Options;
use crate::types::{Scalar, Space};
use tuff_abi::{Extension, ExtensionKind, Target};

/// Versions of the language, as `__OPENCL_C_VERSION__` gives them.
pub const OPENCL_C_1_0: u32 = 100;
pub const OPENCL_C_1_2: u32 = 120;
pub const OPENCL_C_2_0: u32 = 200;

pub struct Language {
    /// As `__OPENCL_C_VERSION__` gives it.
    pub version: u32,
    /// As `__OPENCL_VERSION__` does.
    pub device_version: u32,
    /// With the optional features, in a version that can use them.
    pub extensions: Vec<Extension>,
    /// The names of those that are macros.
    pub macros: Vec<&'static str>,
    /// From OpenCL C 2.0 on, and where no version is asked for: vendors' compilers have them there.
    pub c11_atomics: bool,
    pub sub_groups: Option<tuff_abi::SubGroups>,
    pub half: bool,
    pub double: bool,
    pub embedded: bool,
    pub generic_space: bool,
    pub single_precision_constant: bool,
    /// Whether `fma` is one instruction for the type.
    pub fast_fma_half: bool,
    pub fast_fma_float: bool,
    pub fast_fma_double: bool,
}

impl Language {
    pub fn new(options: &Options, target: &Target) -> Self {
        let version = options.version.unwrap_or(OPENCL_C_1_2);
        let c11_atomics = options.version.is_none() || version >= OPENCL_C_2_0;
        let is_visible = |extension: &Extension| match extension.kind() {
            _ if *extension == Extension::ExtFloatAtomics => c11_atomics,
            ExtensionKind::Api => false,
            ExtensionKind::Language => true,
            ExtensionKind::Feature => version >= OPENCL_C_2_0,
        };
        let half = target.supports(Extension::KhrFp16);
        let double = target.supports(Extension::KhrFp64);
        let hardware = &target.hardware;
        Self {
            version,
            device_version: target.support.version().decimal(),
            sub_groups: target.hardware.sub_groups,
            extensions: target.support.all().filter(is_visible).collect(),
            macros: (target.support.all().filter(is_visible))
                .filter(|&extension| target.support.is_macro(extension))
                .map(Extension::name)
                .collect(),
            c11_atomics,
            half,
            double,
            embedded: target.support.embedded_profile,
            generic_space: version >= OPENCL_C_2_0
                && target.supports(Extension::GenericAddressSpace),
            single_precision_constant: options.single_precision_constant,
            fast_fma_half: half && hardware.half.is_some_and(|half| half.fused_fma),
            fast_fma_float: hardware.float.fused_fma,
            fast_fma_double: double && hardware.double.is_some_and(|double| double.fused_fma),
        }
    }

    /// Whether the device has this extension, or this feature in a version that can use it.
    pub fn has(&self, extension: Extension) -> bool {
        self.extensions.contains(&extension)
    }

    pub fn has_named(&self, name: &str) -> bool {
        self.extensions
            .iter()
            .any(|extension| extension.name() == name)
    }

    /// `float` in place of `double` on a device without doubles.
    pub fn nearest_offered(&self, scalar: Scalar) -> Scalar {
        if scalar == Scalar::Double && !self.double {
            Scalar::Float
        } else {
            scalar
        }
    }

    /// What a pointer points into if its type names no address space.
    pub fn default_space(&self) -> Space {
        if self.generic_space {
            Space::Generic
        } else {
            Space::Private
        }
    }
}
