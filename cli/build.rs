//! Has a release build carry `libtuff.so`.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(carries_library)");
    let release = env::var("PROFILE").is_ok_and(|profile| profile == "release");
    // The assembly that carries it is for ELF.
    let is_linux = env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux");
    if release && is_linux && env::var_os("CARGO_FEATURE_CARRY_LIBRARY").is_some() {
        println!("cargo::rustc-cfg=carries_library");
    }
}
