//! The self-checking kernels of `kernels/`, a file for each feature. Each runs from its source, and
//! from the SPIR-V that other compilers make of it.

use std::path::{Path, PathBuf};
use std::process::Command;
use tuff_tests::{Gpu, Program, tuff};

const GROUP: usize = 8;
const ITEMS: usize = 2 * GROUP;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("language/kernels")
}

/// A file of OpenCL C 3.0 says so on its first line.
fn standard(path: &Path) -> &'static str {
    let modern = std::fs::read_to_string(path)
        .unwrap()
        .starts_with("// OpenCL C 3.0");
    if modern {
        "-cl-std=CL3.0"
    } else {
        "-cl-std=CL1.2"
    }
}

/// `build` may pass over a file. Fails with the line of every check that does not hold.
fn run_all(build: impl Fn(&Gpu, &Path) -> Option<tuff_tests::Result<Program>>) {
    let gpu = tuff();
    let mut paths: Vec<PathBuf> = folder()
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "cl"));
    // A file that enables an extension runs where the device has it.
    paths.retain(|path| {
        let text = std::fs::read_to_string(path).unwrap();
        let mut enabled = text.lines().filter_map(|line| {
            line.strip_prefix("#pragma OPENCL EXTENSION ")?
                .split(' ')
                .next()
        });
        enabled.all(|name| gpu.device().has_extension(name))
    });
    paths.sort();
    let run = |program: Program| {
        let lines = gpu.buffer(&[0u32; 1024])?;
        let scratch = gpu.buffer(&[0u8; 256 * ITEMS])?;
        gpu.launch(
            &program.kernel("test")?,
            &[&lines, &scratch, &0i32],
            &[ITEMS],
            &[GROUP],
        )?;
        gpu.read(&lines)
    };
    let mut faults = String::new();
    let mut ran = Vec::new();
    for path in &paths {
        let name = path.file_name().unwrap().display();
        match build(&gpu, path).map(|program| program.and_then(run)) {
            None => continue,
            Some(Err(error)) => faults += &format!("{name}: {error}\n"),
            Some(Ok(lines)) => {
                let text = std::fs::read_to_string(path).unwrap();
                for (line, &state) in text.lines().zip(&lines[1..]) {
                    if state > 1 || (state == 0 && line.contains("CHECK(")) {
                        faults += &format!(
                            "{name}: {}: {}\n",
                            if state == 0 { "not run" } else { "false" },
                            line.trim()
                        );
                    }
                }
            }
        }
        ran.push(path);
    }
    assert!(faults.is_empty(), "{faults}");
    // Producers often give up on clang's own built-ins, but must take most files of standard OpenCL C.
    let is_standard = |path: &&PathBuf| {
        !path
            .file_name()
            .unwrap()
            .as_encoded_bytes()
            .starts_with(b"clang_")
    };
    let ran = ran.into_iter().filter(is_standard).count();
    assert!(
        2 * ran > paths.iter().filter(is_standard).count(),
        "only {ran} files ran"
    );
}

fn from_source(options: &str) {
    let options = format!("-I {} {options}", folder().display());
    run_all(|gpu, path| {
        Some(gpu.build(
            &std::fs::read_to_string(path).unwrap(),
            &format!("{options} {}", standard(path)),
        ))
    });
}

#[test]
fn source() {
    from_source("");
}

#[test]
fn source_with_operands_known_when_compiling() {
    from_source("-D FOLD");
}

#[test]
fn source_with_nothing_optimised() {
    from_source("-cl-opt-disable");
}

/// Runs each command on the file that the one before wrote. A producer that gives up on a file has
/// nothing to test, so the file is passed over.
fn from_producer(steps: &[&str]) {
    run_all(|gpu, source| {
        if std::fs::read_to_string(source)
            .unwrap()
            .contains("no form in SPIR-V")
        {
            return None;
        }
        let work = tempfile::tempdir().unwrap();
        let mut input = source.to_owned();
        for (index, step) in steps.iter().enumerate() {
            let output = work.path().join(format!("{index}.bc"));
            let mut words = step.split(' ');
            let mut command = Command::new(words.next().unwrap());
            let status = command
                .args(words)
                .args((index == 0).then(|| standard(source)))
                .arg(&input)
                .arg("-o")
                .arg(&output)
                .output()
                .expect(step)
                .status;
            input = status.success().then_some(output)?;
        }
        Some(gpu.build_il(&std::fs::read(input).unwrap(), ""))
    });
}

#[cfg(unix)]
#[test]
fn llvm_spirv_plain() {
    from_producer(&[
        "clang-15 -c -emit-llvm --target=spir64 -O0",
        "llvm-spirv-15 --spirv-max-version=1.0",
    ]);
}

#[cfg(unix)]
#[test]
fn llvm_spirv_optimised() {
    from_producer(&[
        "clang-15 -c -emit-llvm --target=spir64 -O2",
        "llvm-spirv-15",
    ]);
}

/// Few distributions have this compiler yet, so it is used where it is installed.
#[test]
fn clang_back_end() {
    if Command::new("clang-22").arg("--version").output().is_err() {
        return eprintln!("clang-22 is not installed");
    }
    from_producer(&["clang-22 -c --target=spirv64 -O0"]);
    from_producer(&["clang-22 -c --target=spirv64 -O2"]);
}

#[test]
fn cxx_with_constructors_where_there_is_clang() {
    let gpu = tuff();
    let source = "template <class T> struct Twice { T value; Twice(T x) : value(x + x) {} };
        global Twice<int> offset(K);
        kernel void test(global int *x) { *x = Twice<int>(*x).value + offset.value; }";
    if !gpu.device().has_extension("cl_ext_cxx_for_opencl") {
        let log = gpu
            .build(source, "-cl-std=CLC++")
            .err()
            .map(|error| error.to_string());
        return assert!(log.is_some_and(|log| log.contains("TUFF_CLANG")));
    }
    let x = gpu.buffer(&[20i32]).unwrap();
    gpu.run(source, "-cl-std=CLC++ -D K=1", &[&x], &[1], &[]);
    assert_eq!(gpu.read(&x).unwrap(), [42]);
}
