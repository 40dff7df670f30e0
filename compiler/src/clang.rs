//! C++ for OpenCL, which an installed clang turns into kernel SPIR-V.

use crate::Outcome;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Output, Stdio};

use std::{env, fs};
use tempfile::TempDir;
use tuff_abi::Target;
use tuff_frontend::{Macro, Options};

/// Earlier releases need llvm-spirv beside them.
const VERSIONS: std::ops::RangeInclusive<u32> = 20..=40;

/// `chosen` if it is a file, or without a choice a recent clang on the `PATH`. Starts no program.
pub fn find_clang(chosen: Option<&OsStr>) -> Option<PathBuf> {
    if let Some(path) = chosen {
        return fs::canonicalize(path).ok().filter(|path| path.is_file());
    }
    let is_recent = |program: &PathBuf| {
        let prefix = fs::canonicalize(program)
            .ok()
            .and_then(|real| Some(real.parent()?.parent()?.join("lib/clang")));
        prefix.is_some_and(|prefix| {
            VERSIONS.clone().any(|version| {
                prefix
                    .join(format!("{version}/include/opencl-c-base.h"))
                    .exists()
            })
        })
    };
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH")?)
        .filter(|folder| folder.is_absolute())
        .collect();
    let names = VERSIONS
        .rev()
        .map(|version| format!("clang-{version}"))
        .chain(["clang".into()])
        .map(|name| name + env::consts::EXE_SUFFIX);
    names
        .flat_map(|name| folders.iter().map(move |folder| folder.join(&name)))
        .find(|program| program.is_file() && is_recent(program))
}

pub(crate) fn compile(
    clang: Option<&Path>,
    dialect: &str,
    text: &[u8],
    options: &Options,
    target: &Target,
) -> Outcome<Vec<u32>> {
    let failure = |reason: String| Outcome {
        result: None,
        log: format!("error: {reason}\n"),
    };
    let Some(clang) = clang else {
        return failure(format!(
            "C++ for OpenCL needs clang {} or later, on the PATH or named by TUFF_CLANG",
            VERSIONS.start()
        ));
    };
    match run(command(clang, dialect, options, target), text, options) {
        Ok(Output {
            status,
            stdout,
            stderr,
        }) => Outcome {
            result: status.success().then(|| crate::il::words(&stdout)),
            log: String::from_utf8_lossy(&stderr).into_owned(),
        },
        Err(error) => failure(format!("cannot run {}: {error}", clang.display())),
    }
}

fn command(clang: &Path, dialect: &str, options: &Options, target: &Target) -> Command {
    let mut command = Command::new(clang);
    // Tuff's own passes optimise; LLVM's make shapes that its SPIR-V writer fails on.
    command.args([
        "--target=spirv64",
        "-fintegrated-objemitter",
        "-fno-crash-diagnostics",
        "-O0",
        "-c",
        "-x",
        "clcpp",
    ]);
    let offered: Vec<&str> = target.support.macros().collect();
    command.args([
        format!("-cl-std={dialect}"),
        "-Xclang".into(),
        format!("-cl-ext=-all,+{}", offered.join(",+")),
    ]);
    command.arg(format!(
        "-D__OPENCL_VERSION__={}",
        target.support.version().decimal()
    ));
    let flags = [
        (
            options.single_precision_constant,
            "-cl-single-precision-constant",
        ),
        (options.fast_relaxed_math, "-cl-fast-relaxed-math"),
        (options.finite_math_only, "-cl-finite-math-only"),
        (options.kernel_arg_info, "-cl-kernel-arg-info"),
        (options.no_warnings, "-w"),
        (options.warnings_are_errors, "-Werror"),
    ];
    command.args(
        flags
            .into_iter()
            .filter_map(|(on, flag)| on.then_some(flag)),
    );
    // Joined to their flags, values cannot pass for options or response files.
    command.args(options.macros.iter().map(|entry| match entry {
        Macro::Define(text) => format!("-D{text}"),
        Macro::Undefine(name) => format!("-U{name}"),
    }));
    command
}

fn run(mut command: Command, text: &[u8], options: &Options) -> io::Result<Output> {
    let headers = (!options.headers.is_empty())
        .then(|| header_folder(&options.headers))
        .transpose()?;
    let listed = options.include_dirs.iter().map(PathBuf::as_path);
    for folder in headers.iter().map(TempDir::path).chain(listed) {
        let mut argument = OsString::from("-I");
        argument.push(std::path::absolute(folder)?);
        command.arg(argument);
    }
    let mut child = command
        .args(["-o", "-", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    // It reads all of its input before it writes, and says why if it does not.
    if let Some(mut input) = child.stdin.take() {
        let _ = input.write_all(text);
    }
    child.wait_with_output()
}

/// Embedded headers as files, for as long as the folder lives.
fn header_folder(headers: &[(String, Vec<u8>)]) -> io::Result<TempDir> {
    let folder = tempfile::Builder::new().prefix("tuff").tempdir()?;
    // The first of a name counts.
    for (name, text) in headers.iter().rev() {
        let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !Path::new(name).components().all(stays_inside) {
            return Err(io::Error::other(format!(
                "the header name {name:?} leaves its folder"
            )));
        }
        let file = folder.path().join(name);
        if let Some(parent) = file.parent() {
            fs::create_dir_all(parent)?;
        }
        fs::write(&file, text)?;
    }
    Ok(folder)
}
