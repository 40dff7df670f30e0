//! What OpenCL programs may use on a device.

use super::extensions::{Extension, ExtensionKind, Version, meets_full_profile};
use super::hardware::{FloatBehavior, Hardware};
use super::il::{UNASKED, il_extension};
use spirv::Capability;
use std::collections::BTreeSet;

/// This may be more than the [`Hardware`] has, as 64-bit integers are on a phone, or less, as doubles
/// are when a setting hides them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Support {
    extensions: BTreeSet<Extension>,
    /// Those that queries do not name, and that OpenCL C does not have.
    unlisted: BTreeSet<Extension>,
    /// Those whose macro kernels would take to mean another vendor's GPU.
    misleading: BTreeSet<Extension>,
    /// Some limit is short of what OpenCL's full profile asks.
    pub embedded_profile: bool,
    /// The most `read_only` images that a kernel may take.
    pub max_read_images: u32,
    /// The most of the other images.
    pub max_write_images: u32,
    pub max_samplers: u32,
    /// An access works even if its address lacks its type's alignment.
    pub misaligned_accesses: bool,
    /// Sub-groups keep to the rows of a work-group where they can. See [`Target::row_sub_groups`](super::Target::row_sub_groups).
    pub row_sub_groups: bool,
}

impl Support {
    /// All that the hardware allows, but for the `hidden` extensions and those that require them.
    pub fn new(hardware: &Hardware, hidden: &[Extension]) -> Self {
        let mut extensions = BTreeSet::new();
        for &extension in Extension::ALL {
            let row = extension.row();
            let has_required = row.requires.iter().all(|other| extensions.contains(other));
            if has_required && (row.fits)(hardware) && !hidden.contains(&extension) {
                extensions.insert(extension);
            }
        }
        let is_unlisted = |extension: &Extension| !(extension.row().is_listed)(hardware);
        let is_misleading = |extension: &Extension| {
            let sign = extension.row().sign_of;
            sign.is_some() && sign != hardware.vendor
        };
        Self {
            unlisted: extensions.iter().copied().filter(is_unlisted).collect(),
            misleading: extensions.iter().copied().filter(is_misleading).collect(),
            extensions,
            embedded_profile: !meets_full_profile(hardware),
            max_read_images: hardware.images.max_sampled.min(128),
            max_write_images: hardware.images.max_storage.min(64),
            max_samplers: hardware.images.max_samplers.min(32),
            misaligned_accesses: hardware.cpu,
            row_sub_groups: false,
        }
    }

    /// The same, as if the hardware had doubles. Where it has none, they are computed in integers.
    pub fn with_doubles(hardware: &Hardware, hidden: &[Extension]) -> Self {
        let mut hardware = hardware.clone();
        hardware.double = Some(FloatBehavior::EMULATED);
        Self::new(&hardware, hidden)
    }

    pub fn has(&self, extension: Extension) -> bool {
        self.extensions.contains(&extension)
    }

    /// Lists an extension that works here, and defines its macro, whatever programs make of that.
    pub fn show(&mut self, extension: Extension) {
        self.unlisted.remove(&extension);
        self.misleading.remove(&extension);
    }

    /// The extensions and the features that are listed, in the table's order.
    pub fn all(&self) -> impl Iterator<Item = Extension> {
        self.extensions.difference(&self.unlisted).copied()
    }

    pub fn of_kind(&self, kind: ExtensionKind) -> impl Iterator<Item = Extension> {
        self.all().filter(move |extension| extension.kind() == kind)
    }

    /// The names of the extensions and features that kernels see as macros.
    pub fn macros(&self) -> impl Iterator<Item = &'static str> {
        self.all()
            .filter(|&extension| self.is_macro(extension))
            .map(Extension::name)
    }

    pub fn is_macro(&self, extension: Extension) -> bool {
        extension.kind() != ExtensionKind::Api && !self.misleading.contains(&extension)
    }

    /// The version of OpenCL. 3.1 requires sub-groups.
    pub fn version(&self) -> Version {
        if self.has(Extension::Subgroups) {
            Version::new(3, 1)
        } else {
            Version::new(3, 0)
        }
    }

    /// Whether it has all that OpenCL C 2.0 requires.
    pub fn has_c_2_0(&self) -> bool {
        self.has(Extension::DeviceEnqueue) && self.has(Extension::WorkGroupCollectives)
    }

    /// What a kernel SPIR-V module may declare.
    pub fn il_capabilities(&self) -> Vec<Capability> {
        let of_each = self
            .extensions
            .iter()
            .map(|extension| extension.row().capabilities);
        of_each.flatten().chain(UNASKED).copied().collect()
    }

    /// The SPIR-V extensions that a kernel module may use.
    pub fn il_extensions(&self) -> Vec<&'static str> {
        let mut names = vec![
            "SPV_KHR_no_integer_wrap_decoration",
            "SPV_KHR_linkonce_odr",
            "SPV_KHR_non_semantic_info",
        ];
        names.extend(self.il_capabilities().into_iter().filter_map(il_extension));
        names.sort_unstable();
        names.dedup();
        names
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Vendor;

    #[test]
    fn hiding_an_extension_hides_what_requires_it() {
        let support = Support::new(&Hardware::desktop(), &[Extension::KhrFp64]);
        assert!(!support.macros().any(|name| name.contains("fp64")));
        assert!(!support.il_capabilities().contains(&Capability::Float64));
        assert!(support.has(Extension::KhrInt64BaseAtomics));
    }

    #[test]
    fn a_vendor_s_names_are_for_its_own_gpus() {
        for (vendor, query, macros) in [
            (Vendor::Amd, "cl_amd_device_attribute_query", &[][..]),
            (Vendor::Nvidia, "cl_nv_device_attribute_query", &[]),
            (
                Vendor::Intel,
                "cl_intel_device_attribute_query",
                &[
                    "cl_intel_required_subgroup_size",
                    "cl_intel_subgroups",
                    "cl_intel_subgroups_char",
                    "cl_intel_subgroups_short",
                    "cl_intel_subgroups_long",
                ],
            ),
        ] {
            let mut hardware = Hardware::desktop();
            hardware.vendor = Some(vendor);
            hardware.vendor_attributes = true;
            let support = Support::new(&hardware, &[]);
            let names = support.all().map(Extension::name);
            let queries: Vec<_> = names
                .filter(|name| name.ends_with("attribute_query"))
                .collect();
            assert_eq!(queries, [query]);
            let is_shared = |name: &str| {
                ["cl_khr", "cl_ext", "cl_arm", "__"]
                    .iter()
                    .any(|start| name.starts_with(start))
            };
            let own: Vec<_> = support.macros().filter(|name| !is_shared(name)).collect();
            assert_eq!(own, macros);
            assert!(support.has(Extension::IntelRequiredSubgroupSize));
        }
    }

    #[test]
    fn an_unlisted_extension_s_spirv_is_taken_and_its_name_can_be_shown() {
        let mut support = Support::new(&Hardware::desktop(), &[]);
        assert!(support.il_extensions().contains(&"SPV_INTEL_subgroups"));
        assert!(!support.all().any(|one| one == Extension::IntelSubgroups));
        support.show(Extension::IntelSubgroups);
        assert!(support.macros().any(|name| name == "cl_intel_subgroups"));
    }

    #[test]
    fn one_short_limit_makes_the_profile_embedded() {
        let mut hardware = Hardware::desktop();
        assert!(!Support::new(&hardware, &[]).embedded_profile);
        hardware.images.max_side_3d = 256;
        let support = Support::new(&hardware, &[]);
        assert!(support.embedded_profile && support.has(Extension::EmbeddedInt64));
    }
}
