//! Every `TUFF_*` environment variable. Each is read once, on first use; an empty one is unset.
//!
//! A setuid process takes no file or program from its environment, which is its caller's to choose.

use crate::overrides::{self, ExtensionChoices};
use etcetera::BaseStrategy;
use opencl_sys::cl_device_type;
use std::borrow::Cow;
use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::{LazyLock, OnceLock};
use std::time::Duration;
use tuff_abi::{Quirks, Version};
use tuff_compiler::Cache;
use tuff_vk_backend::os::is_privileged;

const DEFAULT_CACHE_MIB: u64 = 512;

pub struct Setting {
    pub name: &'static str,
    pub help: &'static str,
    value: OnceLock<Option<OsString>>,
}

macro_rules! settings {
    ($($id:ident = $name:literal: $help:literal;)*) => {
        $(#[doc = $help] pub static $id: Setting = Setting { name: $name, help: $help, value: OnceLock::new() };)*
        pub static ALL: &[&Setting] = &[$(&$id),*];
    };
}

settings! {
    DEVICE = "TUFF_DEVICE": "Offer only the device with this index, or those whose name contains this text.";
    DEVICE_TYPE = "TUFF_DEVICE_TYPE": "Report every device as a `gpu`, `cpu` or `accelerator`, for a program that takes only one type.";
    DEVICE_NAME = "TUFF_DEVICE_NAME": "Report this as the device's name, for a program that takes only devices that it knows.";
    DEVICE_VENDOR = "TUFF_DEVICE_VENDOR": "Report this as the device's vendor, for a program that takes the maker's name as leave to use its private extensions.";
    OPENCL_VERSION = "TUFF_OPENCL_VERSION": "Report no newer version of OpenCL than this: 1.2, 2.0, 3.0 or 3.1.";
    EXTENSIONS = "TUFF_EXTENSIONS": "Hide extensions, or show ones that work but are held back, as in `-cl_khr_fp16,+cl_khr_subgroups`.";
    BUILD_OPTIONS = "TUFF_BUILD_OPTIONS": "Add these options to each build and compilation, after the program's own.";
    ROW_SUB_GROUPS = "TUFF_ROW_SUB_GROUPS": "1 makes each short row of a work-group a sub-group, in kernels that require no size.";
    MISALIGNED = "TUFF_MISALIGNED": "1 makes accesses work at addresses that lack their type's alignment, as they do on a CPU.";
    LINEAR_IMAGES = "TUFF_LINEAR_IMAGES": "1 takes every image in opaque external memory to be linear, and says so to a program that asks.";
    LOG = "TUFF_LOG": "1 explains every error, and why a device is missing, on standard error.";
    TRACE = "TUFF_TRACE": "Add every API call and the devices' timelines to this file, which Perfetto opens.";
    STATS = "TUFF_STATS": "1 prints the time by kernel, transfer and build on standard error at exit.";
    CHECK = "TUFF_CHECK": "`bounds` skips each access that a kernel makes outside its buffer or array, and reports it on standard error.";
    CACHE_DIR = "TUFF_CACHE_DIR": "The folder of the compile cache. The default is `tuff` in the user's XDG cache folder.";
    CACHE_SIZE = "TUFF_CACHE_SIZE": "The most that the compile cache holds, in MiB. The default is 512, and 0 turns it off.";
    PROFILE = "TUFF_PROFILE": "Hide what this family of small GPUs lacks, and lower the limits to its own.";
    CLANG = "TUFF_CLANG": "The path of the clang that compiles C++ for OpenCL. The default is one of version 20 or later on the `PATH`; 0 uses none.";
    FP64 = "TUFF_FP64": "1 offers doubles on a device that has none, computed in integers. 0 hides them.";
    PROBES = "TUFF_PROBES": "0 runs no probes, and takes all that is known of the driver from Tuff's table. `only` takes nothing from the table that a probe can find.";
    WORKAROUNDS = "TUFF_WORKAROUNDS": "Turn workarounds for drivers' faults on or off, as in `+leaky_loops,-idle_loads`.";
    SUBMISSION_MS = "TUFF_SUBMISSION_MS": "The work that one submission to the device gets, in milliseconds. The default is 100 on a GPU, and 0 sets no limit.";
    SPECIALIZE_MS = "TUFF_SPECIALIZE_MS": "The device's time, in milliseconds, after which a small kernel is compiled again with its steady arguments as constants. 0 never does that.";
    COMPILE_AHEAD = "TUFF_COMPILE_AHEAD": "0 compiles no kernel before it is launched or asked about.";
    ADDRESS_BIAS = "TUFF_ADDRESS_BIAS": "1 sets pointers apart from device addresses, as on AMD's GPUs.";
    GL_HOST_COPY = "TUFF_GL_HOST_COPY": "1 copies what is shared with OpenGL through the host, even where the device could copy it.";
    STAGING = "TUFF_STAGING": "1 treats unified memory like a discrete GPU's: all host data goes through staging.";
}

impl Setting {
    pub fn value(&self) -> Option<&OsStr> {
        self.value.get_or_init(|| self.read()).as_deref()
    }

    /// The value so far. Unlike [`Self::value`], it leaves the application free to set another.
    fn peek(&self) -> Option<OsString> {
        self.value.get().cloned().unwrap_or_else(|| self.read())
    }

    fn read(&self) -> Option<OsString> {
        let ignored = self.names_a_file() && is_privileged();
        std::env::var_os(self.name).filter(|value| !value.is_empty() && !ignored)
    }

    fn names_a_file(&self) -> bool {
        [&TRACE, &CACHE_DIR, &CLANG]
            .iter()
            .any(|setting| setting.name == self.name)
    }

    /// In place of the environment's value. False if the setting has been read already.
    pub fn set(&self, value: impl Into<OsString>) -> bool {
        let value = Some(value.into()).filter(|value| !value.is_empty());
        self.value.set(value).is_ok()
    }

    pub fn is_on(&self) -> bool {
        self.value().is_some_and(|value| value != "0")
    }

    /// `None` if it is unset, or if `parse` refuses it.
    fn parsed<T>(&self, parse: fn(&str) -> Result<T, String>) -> Option<T> {
        let text = self.value()?.to_string_lossy();
        parse(&text)
            .inspect_err(|reason| self.warn_ignored(&text, reason))
            .ok()
    }

    fn warn_ignored(&self, text: &str, reason: &str) {
        log::warn!("{}={text} is ignored: {reason}", self.name);
    }
}

pub(crate) fn device_type() -> Option<cl_device_type> {
    DEVICE_TYPE.parsed(overrides::device_type)
}

pub(crate) fn opencl_version() -> Option<Version> {
    OPENCL_VERSION.parsed(overrides::version)
}

pub(crate) fn extensions() -> ExtensionChoices {
    EXTENSIONS
        .parsed(ExtensionChoices::parse)
        .unwrap_or_default()
}

/// Adds what `TUFF_FP64` says.
pub fn with_fp64(mut choices: ExtensionChoices) -> ExtensionChoices {
    match FP64.value().and_then(|value| value.to_str()) {
        Some("0") => choices.choose_doubles(false),
        Some("1") => choices.choose_doubles(true),
        _ => {}
    }
    choices
}

pub(crate) fn checks_bounds() -> bool {
    static ON: LazyLock<bool> = LazyLock::new(|| {
        if let Some(other) = CHECK
            .value()
            .filter(|&value| value != "bounds" && value != "0")
        {
            log::warn!(
                "TUFF_CHECK={} is ignored: the only check is `bounds`",
                other.display()
            );
        }
        CHECK.value().is_some_and(|value| value == "bounds")
    });
    *ON
}

/// How far a driver is measured, and how far it is taken from the table of drivers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Probes {
    On,
    Off,
    Only,
}

pub(crate) fn probes() -> Probes {
    static MODE: LazyLock<Probes> = LazyLock::new(|| match PROBES.value() {
        Some(value) if value == "0" => Probes::Off,
        Some(value) if value == "only" => Probes::Only,
        Some(other) if other != "1" => {
            let other = other.display();
            log::warn!("TUFF_PROBES={other} is ignored: it is not 0, 1 or `only`");
            Probes::On
        }
        _ => Probes::On,
    });
    *MODE
}

/// The flags of [`Quirks`] that the user has chosen, each with whether it is on.
pub(crate) fn workarounds() -> &'static [(&'static str, bool)] {
    static CHOSEN: LazyLock<Vec<(&str, bool)>> = LazyLock::new(|| {
        let text = WORKAROUNDS.value().unwrap_or_default().to_string_lossy();
        let words = text.split([',', ' ']).filter(|word| !word.is_empty());
        let choice = |word: &str| {
            let name = word.strip_prefix(['+', '-']).unwrap_or(word);
            let flag = Quirks::NAMES.iter().find(|&&flag| flag == name);
            if flag.is_none() {
                let names = Quirks::NAMES.join(", ");
                log::warn!("`{word}` in TUFF_WORKAROUNDS is ignored: the workarounds are {names}");
            }
            Some((*flag?, !word.starts_with('-')))
        };
        words.filter_map(choice).collect()
    });
    &CHOSEN
}

/// The work that one submission gets, on a device that has this `default`.
pub(crate) fn submission_time(default: Option<Duration>) -> Option<Duration> {
    milliseconds(&SUBMISSION_MS, default)
}

/// The time that makes a small kernel hot, on a device that has this `default`. `None` if none ever is.
pub(crate) fn hot_time(default: Duration) -> Option<Duration> {
    milliseconds(&SPECIALIZE_MS, Some(default))
}

pub(crate) fn compiles_ahead() -> bool {
    COMPILE_AHEAD.value().is_none_or(|value| value != "0")
}

/// `None` for 0.
fn milliseconds(setting: &Setting, default: Option<Duration>) -> Option<Duration> {
    let Some(text) = setting.value() else {
        return default;
    };
    let number = text.to_str().and_then(|text| text.parse::<f64>().ok());
    match number.and_then(|number| Duration::try_from_secs_f64(number / 1e3).ok()) {
        Some(time) => (!time.is_zero()).then_some(time),
        None => {
            log::warn!(
                "{}={} is ignored: it is not a number of milliseconds",
                setting.name,
                text.display()
            );
            default
        }
    }
}

static FINAL_CACHE: OnceLock<Option<Cache>> = OnceLock::new();

/// The compile cache, unless it is turned off or has no folder to be in. The first call makes the choice final.
pub(crate) fn cache() -> Option<&'static Cache> {
    let open = || open_cache(CACHE_SIZE.value(), CACHE_DIR.value());
    FINAL_CACHE.get_or_init(open).as_ref()
}

/// The same before the first launch, until which the application may still choose another.
pub(crate) fn cache_for_now() -> Option<Cache> {
    let open = || open_cache(CACHE_SIZE.peek().as_deref(), CACHE_DIR.peek().as_deref());
    FINAL_CACHE.get().cloned().unwrap_or_else(open)
}

/// The cache if the choice is final, or else what [`cache_for_now`] gave. It does not read the environment, which the
/// application may be changing on another thread.
pub(crate) fn final_cache_or(early: &Option<Cache>) -> Option<Cow<'static, Cache>> {
    match FINAL_CACHE.get() {
        Some(cache) => cache.as_ref().map(Cow::Borrowed),
        None => early.clone().map(Cow::Owned),
    }
}

/// Whether there is no cache only because the application has yet to name a folder. It would miss what is compiled now.
pub(crate) fn awaits_cache_folder() -> bool {
    FINAL_CACHE.get().is_none() && CACHE_SIZE.peek().is_none() && cache_for_now().is_none()
}

fn open_cache(size: Option<&OsStr>, folder: Option<&OsStr>) -> Option<Cache> {
    let size = size.and_then(|text| {
        let size = text.to_str().and_then(|text| text.parse().ok());
        size.or_else(|| {
            log::warn!(
                "TUFF_CACHE_SIZE={} is ignored: it is not a number of MiB",
                text.display()
            );
            None
        })
    });
    let bytes = Some(size.unwrap_or(DEFAULT_CACHE_MIB).saturating_mul(1 << 20))
        .filter(|&bytes| bytes != 0)?;
    // The application may change its working folder later.
    let chosen = folder.and_then(|folder| std::path::absolute(folder).ok());
    Some(Cache::new(chosen.or_else(default_cache_folder)?, bytes))
}

/// An Android application has no such place.
fn default_cache_folder() -> Option<PathBuf> {
    if is_privileged() {
        return None;
    }
    let folder = etcetera::choose_base_strategy().ok()?.cache_dir();
    folder.is_absolute().then(|| folder.join("tuff"))
}

/// The compiler of C++ for OpenCL, if there is one.
pub fn clang() -> Option<PathBuf> {
    static FOUND: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        // The `PATH` is the caller's to choose too.
        let refused = is_privileged() || CLANG.value() == Some("0".as_ref());
        if refused {
            None
        } else {
            tuff_compiler::find_clang(CLANG.value())
        }
    });
    FOUND.clone()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::os::unix::fs::PermissionsExt;

    /// The test runs a setgid copy of itself.
    #[test]
    fn a_privileged_process_takes_no_file_from_its_environment() {
        if is_privileged() {
            assert_eq!([&TRACE, &CACHE_DIR, &CLANG].map(Setting::value), [None; 3]);
            assert!(cache().is_none() && clang().is_none());
            assert!(STATS.is_on(), "other settings still hold");
            return;
        }
        let own = std::env::current_exe().unwrap();
        let folder = tempfile::tempdir_in(own.parent().unwrap()).unwrap();
        let copy = folder.path().join("setgid");
        std::fs::copy(&own, &copy).unwrap();
        // Only root can give a file to a group that it is not in. Where the file system ignores the bit, the copy ends here too.
        if STATS.is_on() || std::os::unix::fs::chown(&copy, None, Some(54321)).is_err() {
            return;
        }
        std::fs::set_permissions(&copy, std::fs::Permissions::from_mode(0o2750)).unwrap();
        let files = [&TRACE, &CACHE_DIR, &CLANG].map(|setting| (setting.name, &own));
        let output = std::process::Command::new(copy)
            .arg("a_privileged_process")
            .envs(files)
            .env(STATS.name, "1")
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(
            output.status.success() && text.contains("1 passed"),
            "{text}"
        );
    }
}
