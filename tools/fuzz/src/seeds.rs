//! Inputs to start from: the tests' kernels, and what the compiler makes of them.

use std::path::Path;
use tuff_abi::{Target, Variant};
use tuff_compiler::{Executable, Source};

const FOLDERS: [&str; 5] = [
    "frontend/tests/accepted",
    "frontend/tests/diagnosed",
    "frontend/tests/preprocessed",
    "tests/language/kernels",
    "tools/bench/src/kernels",
];

/// Each stands alone: the tests' header is pasted in.
pub fn sources() -> Vec<Vec<u8>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let read = |path: &Path| std::fs::read_to_string(path).expect("a file of the project");
    let header = read(&root.join("tests/language/kernels/check.h"));
    let entries = FOLDERS
        .iter()
        .flat_map(|folder| root.join(folder).read_dir().expect("a folder").flatten());
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "cl"));
    paths.sort();
    paths
        .iter()
        .map(|path| {
            read(path)
                .replace("#include \"check.h\"", &header)
                .into_bytes()
        })
        .collect()
}

fn executables() -> impl Iterator<Item = Executable> {
    let options = crate::parsed("-cl-std=CL3.0 -cl-kernel-arg-info");
    sources().into_iter().filter_map(move |text| {
        tuff_compiler::build(
            &Source::OpenCl {
                name: "seed.cl".into(),
                text,
            },
            &options,
            &Target::desktop(),
        )
        .result
    })
}

pub fn modules() -> Vec<Vec<u8>> {
    let bytes = |executable: Executable| {
        executable
            .binary()
            .modules()
            .flatten()
            .flat_map(|word| word.to_le_bytes())
            .collect()
    };
    executables().map(bytes).collect()
}

pub fn binaries() -> Vec<Vec<u8>> {
    executables()
        .map(|executable| executable.binary().to_bytes())
        .collect()
}

pub fn options() -> Vec<Vec<u8>> {
    [
        r#"-DA -D B(x)=#x -U A -D "C=1 + 2" -DD='x' -I"a b" -I 'c d' -Ie\ f"#,
        "-cl-std=CL3.0 -cl-fast-relaxed-math -cl-single-precision-constant -w -Werror -cl-kernel-arg-info -g",
        "-create-library -enable-link-options -cl-denorms-are-zero",
    ]
    .map(Vec::from)
    .into()
}

pub fn cache_entries() -> Vec<Vec<u8>> {
    let entry = |executable: Executable| {
        executable.kernels().first()?;
        postcard::to_stdvec(&*executable.shader(0, &Variant::default(), None).ok()?).ok()
    };
    executables().filter_map(entry).collect()
}
