//! Every `TUFF_*` environment variable. Each is read once, on first use; an empty one is unset.

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::sync::OnceLock;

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
    LOG = "TUFF_LOG": "1 explains every error, and why a device is missing, on standard error.";
    TRACE = "TUFF_TRACE": "Add every API call and the devices' timelines to this file, which Perfetto opens.";
    STATS = "TUFF_STATS": "1 prints the time by kernel, transfer and build on standard error at exit.";
    FP64 = "TUFF_FP64": "0 hides doubles, for drivers that flush their denormals.";
    STAGING = "TUFF_STAGING": "1 treats unified memory like a discrete GPU's: all host data goes through staging.";
}

impl Setting {
    pub fn value(&self) -> Option<&OsStr> {
        self.value.get_or_init(|| std::env::var_os(self.name).filter(|value| !value.is_empty())).as_deref()
    }

    pub fn is_on(&self) -> bool {
        self.value().is_some_and(|value| value != "0")
    }
}

/// Writes a line to standard error under [`LOG`].
pub fn log(message: std::fmt::Arguments) {
    if LOG.is_on() {
        // A closed standard error is no reason to fail a call.
        let _ = std::io::stderr().write_all(format!("tuff: {message}\n").as_bytes());
    }
}
