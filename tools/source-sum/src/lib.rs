//! Sums up the compiler's source, so that no build of it takes another's cache entries.
//!
//! A published crate cannot read another's files. So the build script of each crate of the compiler sums up its own,
//! and cargo hands that sum to the build scripts of the crates that import it. Cargo does so only for a crate with a
//! `links` key, which here names no native library.
//!
//! Internal to Tuff: its interface may change in any release. Imports no other part of Tuff.
#![forbid(unsafe_code)]

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{env, fs, io};

/// Gives [`compute`]'s sum to the crates that import the one being built.
pub fn export() -> io::Result<()> {
    println!("cargo::metadata=source_sum={}", compute()?);
    Ok(())
}

/// The sum of the crate being built, and of the sums that its imports [`export`].
pub fn compute() -> io::Result<String> {
    let mut sum = DefaultHasher::new();
    for part in ["build.rs", "src"] {
        println!("cargo::rerun-if-changed={part}");
        add(part.as_ref(), &mut sum)?;
    }
    let imported: BTreeMap<_, _> = env::vars_os()
        .filter(|(name, _)| {
            name.to_str()
                .is_some_and(|name| name.starts_with("DEP_TUFF_") && name.ends_with("_SOURCE_SUM"))
        })
        .collect();
    imported.hash(&mut sum);
    Ok(format!("{:016x}", sum.finish()))
}

fn add(path: &Path, sum: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        (path, fs::read(path)?).hash(sum);
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| add(entry, sum))
}
