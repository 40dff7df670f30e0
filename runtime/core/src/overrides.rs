//! The values of the settings that change what a device says of itself. `tuff run` checks its flags by these too.
//!
//! Each error says what the value may be.

use opencl_sys as cl;
use tuff_abi::{Extension, ExtensionKind, Hardware, Support, Version};

pub fn device_type(text: &str) -> Result<cl::cl_device_type, String> {
    match text.to_ascii_lowercase().as_str() {
        "gpu" => Ok(cl::CL_DEVICE_TYPE_GPU),
        "cpu" => Ok(cl::CL_DEVICE_TYPE_CPU),
        "accelerator" => Ok(cl::CL_DEVICE_TYPE_ACCELERATOR),
        _ => Err("the types are gpu, cpu and accelerator".into()),
    }
}

pub fn version(text: &str) -> Result<Version, String> {
    match text {
        "1.2" => Ok(Version::new(1, 2)),
        "2.0" => Ok(Version::new(2, 0)),
        "3.0" => Ok(Version::new(3, 0)),
        "3.1" => Ok(Version::new(3, 1)),
        _ => Err("the versions are 1.2, 2.0, 3.0 and 3.1".into()),
    }
}

/// The newest version, up to `most`, of which the device has everything.
pub(crate) fn version_up_to(most: Version, support: &Support) -> Version {
    // 2.0 requires what 3.0 has made optional.
    if most.major == 2 && !support.has_c_2_0() {
        Version::new(1, 2)
    } else {
        most.min(support.version())
    }
}

/// The extensions that the user wants hidden, and those wanted shown.
#[derive(Clone, Debug, Default)]
pub struct ExtensionChoices {
    pub(crate) hidden: Vec<Extension>,
    pub(crate) shown: Vec<Extension>,
}

impl ExtensionChoices {
    /// Takes a list such as `-cl_khr_fp16,+cl_khr_subgroups`. The last word on an extension holds.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut choices = Self::default();
        for word in text.split([',', ' ']).filter(|word| !word.is_empty()) {
            let Some(name) = word.strip_prefix(['+', '-']) else {
                return Err(format!("write +{word} to show it, or -{word} to hide it"));
            };
            // Other queries report the optional features too, and would then disagree.
            let extension = Extension::named(name)
                .filter(|extension| extension.kind() != ExtensionKind::Feature)
                .ok_or_else(|| format!("Tuff has no extension named `{name}`"))?;
            choices.hidden.retain(|&other| other != extension);
            choices.shown.retain(|&other| other != extension);
            if word.starts_with('+') {
                choices.shown.push(extension);
            } else if extension == Extension::KhrIcd {
                return Err("no loader would find Tuff without cl_khr_icd".into());
            } else {
                choices.hidden.push(extension);
            }
        }
        Ok(choices)
    }

    /// Has the last word on doubles.
    pub(crate) fn choose_doubles(&mut self, are_shown: bool) {
        self.hidden.retain(|&other| other != Extension::KhrFp64);
        if are_shown {
            self.shown.push(Extension::KhrFp64);
        } else {
            self.hidden.push(Extension::KhrFp64);
        }
    }

    /// What programs may use of `hardware`. A hidden extension of the host's API stays in it, since the compiler
    /// itself needs some of those: only the device's list leaves it out.
    pub fn support(&self, hardware: &Hardware) -> Support {
        let mut hidden = self.hidden.clone();
        hidden.retain(|extension| extension.kind() != ExtensionKind::Api);
        let mut support = if self.shown.contains(&Extension::KhrFp64) {
            Support::with_doubles(hardware, &hidden)
        } else {
            Support::new(hardware, &hidden)
        };
        for &extension in &self.shown {
            support.show(extension);
        }
        support
    }

    /// The first that should be shown, but does not work.
    pub fn first_lacking(&self, support: &Support) -> Option<Extension> {
        let mut shown = self.shown.iter().copied();
        shown.find(|&extension| !support.has(extension))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tuff_abi::{Profile, Target};

    #[test]
    fn no_version_is_reported_that_the_device_lacks() {
        let small = Target::of_profile(&Profile::named("android-baseline").unwrap());
        for (asked, on_desktop, on_small) in [
            ("1.2", "1.2", "1.2"),
            ("2.0", "2.0", "1.2"),
            ("3.1", "3.1", "3.0"),
        ] {
            let on = |target: &Target| version_up_to(version(asked).unwrap(), &target.support);
            assert_eq!(on(&Target::desktop()).to_string(), on_desktop);
            assert_eq!(on(&small).to_string(), on_small);
        }
    }

    #[test]
    fn the_last_word_on_an_extension_holds() {
        let choices =
            ExtensionChoices::parse("-cl_khr_fp16,+cl_khr_fp64 +cl_khr_fp16,-cl_khr_fp64");
        let support = choices.unwrap().support(&Hardware::desktop());
        assert!(support.has(Extension::KhrFp16) && !support.has(Extension::KhrFp64));
    }
}
