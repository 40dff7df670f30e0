//! C++ for OpenCL, which an installed clang turns into kernel SPIR-V.

use crate::Outcome;
use std::ffi::OsStr;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{env, fs};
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
        .chain(["clang".into()]);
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
        .then(|| Folder::of(&options.headers))
        .transpose()?;
    for folder in headers
        .iter()
        .map(|folder| &folder.0)
        .chain(&options.include_dirs)
    {
        command
            .arg([OsStr::new("-I"), std::path::absolute(folder)?.as_os_str()].join(OsStr::new("")));
    }
    let mut child = command
        .args(["-o", "-", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    // It reads all of its input before it writes, and says why if it does not.
    let _ = child.stdin.take().map(|mut input| input.write_all(text));
    child.wait_with_output()
}

/// Embedded headers as files, for as long as the value lives.
struct Folder(PathBuf);

impl Folder {
    fn of(headers: &[(String, Vec<u8>)]) -> io::Result<Self> {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let path = env::temp_dir().join(format!(
            "tuff-{}-{}",
            std::process::id(),
            NEXT.fetch_add(1, Relaxed)
        ));
        let folder = fs::create_dir(&path).map(|()| Folder(path))?;
        // The first of a name counts.
        for (name, text) in headers.iter().rev() {
            if !Path::new(name)
                .components()
                .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
            {
                return Err(io::Error::other(format!(
                    "the header name {name:?} leaves its folder"
                )));
            }
            let file = folder.0.join(name);
            file.parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::write(&file, text))?;
        }
        Ok(folder)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
