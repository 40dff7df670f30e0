//! The dialect being compiled: the language version, and what the device adds to it.

use crate::Options;
use tuff_abi::Target;

pub struct Language {
    /// As `__OPENCL_C_VERSION__` gives it.
    pub version: u32,
    /// As `__OPENCL_VERSION__` does.
    pub device_version: u32,
    pub extensions: Vec<&'static str>,
    pub features: Vec<&'static str>,
    pub sub_group_sizes: Vec<u32>,
    pub half: bool,
    pub double: bool,
    pub embedded: bool,
    pub generic_space: bool,
    pub single_precision_constant: bool,
    /// Whether `fma` is one instruction for half, float and double.
    pub fused_fma: [bool; 3],
}

impl Language {
    pub fn new(options: &Options, target: &Target) -> Self {
        let version = options.version.unwrap_or(120);
        let features = target.language_features();
        Self {
            version,
            device_version: target.version(),
            sub_group_sizes: target
                .sub_groups
                .iter()
                .flat_map(|groups| groups.offered_sizes())
                .collect(),
            extensions: target.language_extensions(),
            half: target.half.is_some(),
            double: target.double.is_some(),
            embedded: target.embedded,
            generic_space: version >= 200 && features.contains(&"__opencl_c_generic_address_space"),
            features,
            single_precision_constant: options.single_precision_constant,
            fused_fma: [target.half, Some(target.float), target.double]
                .map(|support| support.is_some_and(|support| support.fused_fma)),
        }
    }

    /// Whether the device has this extension, or this feature in a version that can use it.
    pub fn has(&self, name: &str) -> bool {
        self.extensions.contains(&name) || (self.version >= 200 && self.features.contains(&name))
    }
}
