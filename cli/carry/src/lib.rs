//! Finds the driver that cargo has just built, so that the `tuff` command can carry it.
//!
//! A build script cannot: it runs before the driver is built, and cargo puts a hash in the name of a library that
//! comes from a registry.
//!
//! Internal to Tuff: its interface may change in any release. Imports no other part of Tuff.
#![forbid(unsafe_code)]

use proc_macro::{Literal, TokenStream, TokenTree};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// The driver's path, as a string. Under `cargo check` there is no such file.
#[proc_macro]
pub fn library_path(_: TokenStream) -> TokenStream {
    let folder = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    // OUT_DIR is <profile>/build/<package>/out, and dependencies are built into <profile>/deps.
    let deps = folder("OUT_DIR").join("../../../deps");
    let is_from_registry = folder("CARGO_MANIFEST_DIR")
        .join("Cargo.toml.orig")
        .exists();
    let hashed = is_from_registry.then(|| newest_hashed(&deps)).flatten();
    let path = hashed.unwrap_or_else(|| deps.join("libtuff.so"));
    TokenTree::from(Literal::string(&path.to_string_lossy())).into()
}

fn newest_hashed(deps: &Path) -> Option<PathBuf> {
    let libraries = fs::read_dir(deps).ok()?.flatten().filter(|entry| {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        name.starts_with("libtuff-") && name.ends_with(".so")
    });
    let newest =
        libraries.max_by_key(|entry| entry.metadata().and_then(|file| file.modified()).ok());
    Some(newest?.path())
}
