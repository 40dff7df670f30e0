//! Finding `libtuff.so`, and making a folder in which an ICD loader finds only that.

use crate::Result;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

// The assembler reads the file, not `include_bytes!`, as it does not exist under `cargo check`.
#[cfg(carries_library)]
std::arch::global_asm!(
    ".pushsection .rodata",
    ".globl tuff_library_start, tuff_library_end",
    concat!(
        "tuff_library_start: .incbin \"",
        tuff_cli_carry::library_path!(),
        "\""
    ),
    "tuff_library_end:",
    ".popsection",
    options(raw)
);

#[cfg(carries_library)]
fn carried() -> Option<&'static [u8]> {
    unsafe extern "C" {
        static tuff_library_start: u8;
        static tuff_library_end: u8;
    }
    let start = &raw const tuff_library_start;
    let end = &raw const tuff_library_end;
    // SAFETY: the two labels bracket read-only bytes.
    Some(unsafe { std::slice::from_raw_parts(start, end.addr() - start.addr()) })
}

#[cfg(not(carries_library))]
fn carried() -> Option<&'static [u8]> {
    None
}

/// The library that this program carries, or else the one built or installed with it.
pub fn find() -> Result<PathBuf> {
    if let Some(bytes) = carried() {
        return store("libtuff.so", bytes);
    }
    let program = env::current_exe()?;
    let name = libloading::library_filename("tuff");
    let places = ["deps", ".", "../lib"].map(|folder| program.with_file_name(folder).join(&name));
    let found = places.iter().find_map(|path| path.canonicalize().ok());
    Ok(found.ok_or_else(|| {
        format!(
            "{} is neither beside {} nor in ../lib",
            name.display(),
            program.display()
        )
    })?)
}

/// A value for `OCL_ICD_VENDORS`. A folder is the form that every loader takes.
pub fn vendors_folder(library: &Path) -> Result<PathBuf> {
    let mut file = store(
        "tuff.icd",
        &[library.as_os_str().as_encoded_bytes(), b"\n"].concat(),
    )?;
    file.pop();
    Ok(file)
}

/// A file with these contents, alone in its folder. It outlives us, as `run` replaces this process.
fn store(name: &str, contents: &[u8]) -> Result<PathBuf> {
    let absolute = |variable| {
        env::var_os(variable)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    let cache = absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    let folder = cache.map(|cache| {
        cache
            .join("tuff-run")
            .join(&blake3::hash(contents).to_hex()[..16])
    });
    if let Some(path) = folder.and_then(|folder| write_once(&folder, name, contents).ok()) {
        return Ok(path);
    }
    let temporary = tempfile::Builder::new().prefix("tuff-run").tempdir();
    let written = temporary.and_then(|folder| write_once(&folder.keep(), name, contents));
    Ok(written.map_err(|error| {
        format!("cannot write {name} to the cache or a temporary folder: {error}")
    })?)
}

/// Renames the file into place, as other processes may be reading it or doing the same.
fn write_once(folder: &Path, name: &str, contents: &[u8]) -> io::Result<PathBuf> {
    let path = folder.join(name);
    if !fs::read(&path).is_ok_and(|present| present == contents) {
        fs::create_dir_all(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.write_all(contents)?;
        file.persist(&path)?;
    }
    Ok(path)
}
