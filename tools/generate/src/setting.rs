//! The devices and launches that a case is compiled for.

use crate::case::{Case, Features, OPTIONS};
use tuff_abi::{Bounds, Driver, Extension, Fact, Profile, Quirks, Target, Variant};
use tuff_compiler::{Options, Source, Stage};
use tuff_spirv_lower::Trace;

#[derive(Clone)]
pub struct Setting {
    pub name: &'static str,
    pub target: Target,
    pub variant: Variant,
    pub opt_disable: bool,
}

impl Setting {
    pub fn desktop() -> Self {
        Self {
            name: "desktop",
            target: Target::desktop(),
            variant: Variant::default(),
            opt_disable: false,
        }
    }

    fn changed(name: &'static str, change: impl FnOnce(&mut Self)) -> Self {
        let mut setting = Self {
            name,
            ..Self::desktop()
        };
        change(&mut setting);
        setting
    }

    fn phone(name: &'static str) -> Self {
        Self::changed(name, |setting| {
            setting.target = Target::of_profile(&Profile::named(name).expect("a profile"));
            // The interpreter does not gather buffers into one.
            setting.target.hardware.bound_buffers = 16;
        })
    }

    fn driver(name: &'static str, driver: Driver) -> Self {
        Self::changed(name, |setting| {
            setting.target.quirks = Quirks::of(driver);
            setting.target.tuning = setting.target.tuning.fitted_to(driver);
        })
    }

    /// Between them they run every pass.
    pub fn all() -> Vec<Self> {
        vec![
            Self::desktop(),
            Self::phone("android-baseline"),
            Self::changed("lavapipe 26", |setting| {
                let target = &mut setting.target;
                target.quirks = Quirks::of(Driver::Lavapipe { mesa: 26 });
                target.hardware.cpu = true;
                target.support.misaligned_accesses = true;
                if let Some(double) = &mut target.hardware.double {
                    double.denormals = false;
                }
            }),
            Self::changed("coarse", |setting| setting.variant.coarse = true),
            Self::phone("adreno-6xx"),
            Self::changed("confined", |setting| {
                setting.variant.bounds = Bounds::Confined
            }),
            Self::driver("NVIDIA", Driver::Nvidia),
            Self::changed("little memory", |setting| {
                setting.target.tuning.private_memory_bytes = 0;
                setting.target.hardware.push_constant_bytes = 16;
                setting.variant.general_range = true;
                setting.variant.interior = true;
            }),
            Self::driver("lavapipe 22", Driver::Lavapipe { mesa: 22 }),
            Self::changed("reported", |setting| {
                setting.variant.bounds = Bounds::Reported
            }),
            Self::changed("Turnip", |setting| {
                setting.target.quirks = Quirks::of(Driver::Turnip);
                setting.target.hardware.local_atomics64 = false;
            }),
            Self::driver("SwiftShader", Driver::SwiftShader),
            Self::changed("known sizes", |setting| {
                setting.variant.known = vec![(Fact::GroupSize(0), 0), (Fact::GroupCount(0), 0)];
            }),
            Self::changed("few registers", |setting| {
                setting.target.tuning.most_carried_words = 8
            }),
            Self::changed("one row", |setting| setting.variant.one_row = true),
            Self::changed("-cl-opt-disable", |setting| setting.opt_disable = true),
        ]
    }

    pub fn features(&self) -> Features {
        Features {
            half: self.target.supports(Extension::KhrFp16),
            double: self.target.supports(Extension::KhrFp64),
        }
    }

    /// With what `case` needs to be right.
    pub fn fitted_to(&self, case: &Case) -> Self {
        let mut setting = self.clone();
        setting.variant.overlapping = case.has_aliases();
        for (fact, value) in &mut setting.variant.known {
            let is_size = *fact == Fact::GroupSize(0);
            *value = if is_size {
                case.group
            } else {
                case.items / case.group
            };
        }
        if case.is_misaligned {
            setting.target.support.misaligned_accesses = true;
            setting.variant.bounds = Bounds::Unchecked;
        }
        if case.strays {
            setting.variant.bounds = Bounds::Confined;
        }
        setting
    }

    pub fn trace(&self, case: &Case) -> Result<Trace, String> {
        let more = if self.opt_disable {
            "-cl-opt-disable"
        } else {
            ""
        };
        let options = Options::parse(&format!("{OPTIONS} {more}"), Stage::Build);
        let source = Source::OpenCl {
            name: "generated.cl".into(),
            text: case.source.clone().into_bytes(),
        };
        let built = tuff_compiler::build(&source, &options.expect("valid options"), &self.target);
        let (trace, shader) = built.result.ok_or(built.log)?.trace(0, &self.variant);
        shader.map_err(|error| error.to_string())?;
        Ok(trace)
    }
}
