//! Sums up the probes' source, so that no build takes another's findings from the cache.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::{fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src/probe");
    let mut paths = Vec::new();
    for folder in ["src/probe", "src/probe/kernels"] {
        for entry in fs::read_dir(folder)? {
            paths.push(entry?.path());
        }
    }
    paths.sort();
    let mut sum = DefaultHasher::new();
    for path in paths.iter().filter(|path| path.is_file()) {
        fs::read(path)?.hash(&mut sum);
    }
    println!("cargo::rustc-env=TUFF_PROBE_SUM={:x}", sum.finish());
    Ok(())
}
