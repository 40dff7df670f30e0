//! Sums up the compiler's source, so that no build of it takes another's cache entries.

use std::path::Path;
use std::{fs, io};

fn add(path: &Path, sum: &mut blake3::Hasher) -> io::Result<()> {
    if !path.is_dir() {
        sum.update(&fs::read(path)?);
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<Vec<_>>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| add(entry, sum))
}

fn main() -> io::Result<()> {
    let mut sum = blake3::Hasher::new();
    for part in [
        "abi",
        "frontend",
        "ir",
        "spirv-lower",
        "shaders/library",
        "compiler",
    ] {
        let folder = format!("../{part}/src");
        println!("cargo::rerun-if-changed={folder}");
        add(folder.as_ref(), &mut sum)?;
    }
    println!("cargo::rustc-env=TUFF_COMPILER_SUM={}", sum.finalize());
    Ok(())
}
