//! Tells a release build where cargo leaves `libtuff.so`, so that the program can carry it.

use std::env;
use std::path::PathBuf;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(carries_library)");
    let release = env::var("PROFILE").is_ok_and(|profile| profile == "release");
    if release && env::var_os("CARGO_FEATURE_CARRY_LIBRARY").is_some() {
        // OUT_DIR is <profile>/build/<package>/out, and dependencies are built into <profile>/deps.
        let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
        println!(
            "cargo::rustc-env=TUFF_BUILT_LIBRARY={}",
            out.join("../../../deps/libtuff.so").display()
        );
        println!("cargo::rustc-cfg=carries_library");
    }
}
