//! Compiles every `.cl` file under `src/cl` as one translation unit, after the
//! header that `tuff-abi` generates and `prelude.h`.

use std::path::{Path, PathBuf};
use std::{env, fs, io};
use tuff_abi::Target;
use tuff_frontend::Options;

fn sources(dir: &Path, found: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        if path.is_dir() {
            sources(&path, found)?;
        } else if path.extension().is_some_and(|extension| extension == "cl") {
            found.push(path);
        }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    // This also has cargo run the script again when a source changes.
    tuff_source_sum::export()?;
    let root = Path::new("src/cl");
    let mut files = Vec::new();
    sources(root, &mut files)?;
    files.sort();

    let mut unit = tuff_abi::library_header();
    unit += "#include \"prelude.h\"\n";
    for file in &files {
        let name = file.strip_prefix(root).expect("found under the root");
        unit += &format!("#include \"{}\"\n", name.display());
    }
    let options = Options {
        version: Some(300),
        include_dirs: vec![root.into()],
        linkable: true,
        ..Options::default()
    };
    let output =
        tuff_frontend::compile("library.cl", unit.as_bytes(), &options, &Target::desktop());
    let Some(words) = output.result else {
        panic!("the library does not compile:\n{}", output.log)
    };
    for line in output.log.lines() {
        println!("cargo::warning={line}");
    }
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(out.join("library.spv"), bytes)
}
