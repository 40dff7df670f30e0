//! A file for each feature.
//!
//! - `accepted/`: compiles without a word, to SPIR-V that `spirv-val` passes.
//! - `diagnosed/`: each `// error: text` or `// warning: text` is given on its line, and nothing else is.
//! - `preprocessed/`: what comes before `// gives:` expands to what comes after it.
//!
//! A first line `// version: 300` chooses the language. clang must agree with every file, apart from
//! lines marked `(only Tuff)`.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use tuff_abi::Target;
use tuff_frontend::Options;

struct Case {
    path: PathBuf,
    text: String,
    version: u32,
}

fn cases(folder: &str) -> Vec<Case> {
    let files = std::fs::read_dir(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests")
            .join(folder),
    )
    .unwrap();
    let paths = files
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|end| end == "cl"));
    let read = |path: PathBuf| {
        let text = std::fs::read_to_string(&path).unwrap();
        let version = text
            .strip_prefix("// version: ")
            .map_or(120, |rest| rest[..3].parse().unwrap());
        Case {
            path,
            text,
            version,
        }
    };
    let cases: Vec<Case> = paths.map(read).collect();
    assert!(!cases.is_empty());
    cases
}

fn pipe(command: &mut Command, input: &[u8]) -> Output {
    let child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child = child.unwrap_or_else(|error| panic!("{command:?}: {error}"));
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap()
}

impl Case {
    fn name(&self) -> &str {
        self.path.to_str().unwrap()
    }

    fn options(&self, linkable: bool) -> Options {
        Options {
            version: Some(self.version),
            linkable,
            ..Options::default()
        }
    }

    fn clang(&self, mode: &str, text: &str) -> Output {
        let target = Target::desktop();
        let offered: String = target.support.macros().collect::<Vec<_>>().join(",+");
        let mut clang = Command::new("clang-15");
        clang.args([
            "-xcl",
            "--target=spir64",
            "-ferror-limit=0",
            "-Xclang",
            &format!("-cl-ext=-all,+{offered}"),
        ]);
        clang.arg(format!(
            "-cl-std=CL{}.{}",
            self.version / 100,
            self.version / 10 % 10
        ));
        pipe(
            clang
                .arg("-I")
                .arg(self.path.parent().unwrap())
                .args(mode.split(' '))
                .arg("-"),
            text.as_bytes(),
        )
    }
}

/// The line, severity and text of each diagnostic about the file `name`.
fn diagnostics<'a>(log: &'a str, name: &str) -> Vec<(usize, &'a str, &'a str)> {
    let parse = |line: &'a str| {
        let [number, _column, severity, text] = line.strip_prefix(name)?[1..]
            .splitn(4, ':')
            .collect::<Vec<_>>()[..]
        else {
            return None;
        };
        Some((number.parse().ok()?, severity.rsplit(' ').next()?, text))
            .filter(|found| found.1 != "note")
    };
    log.lines().filter_map(parse).collect()
}

#[test]
fn accepted() {
    for case in cases("accepted") {
        for linkable in [false, true] {
            let output = tuff_frontend::compile(
                case.name(),
                case.text.as_bytes(),
                &case.options(linkable),
                &Target::desktop(),
            );
            assert!(output.log.is_empty(), "{}", output.log);
            let bytes: Vec<u8> = output
                .result
                .unwrap()
                .iter()
                .flat_map(|word| word.to_le_bytes())
                .collect();
            let verdict = pipe(Command::new("spirv-val").arg("-"), &bytes);
            assert!(
                verdict.status.success(),
                "{}: {}",
                case.name(),
                String::from_utf8_lossy(&verdict.stderr)
            );
        }
        let shared: Vec<&str> = case
            .text
            .lines()
            .map(|line| {
                if line.contains("(only Tuff)") {
                    ""
                } else {
                    line
                }
            })
            .collect();
        let verdict = case.clang("-fsyntax-only -w", &shared.join("\n"));
        assert!(
            verdict.status.success(),
            "{}: {}",
            case.name(),
            String::from_utf8_lossy(&verdict.stderr)
        );
    }
}

#[test]
fn diagnosed() {
    let mut faults = String::new();
    for case in cases("diagnosed") {
        let mut expected = Vec::new();
        for (number, line) in (1..).zip(case.text.lines()) {
            for severity in ["error", "warning"] {
                let text = line
                    .split_once(&format!("// {severity}: "))
                    .map(|(_, text)| text);
                expected.extend(text.map(|text| (number, severity, text)));
            }
        }
        let output = tuff_frontend::compile(
            case.name(),
            case.text.as_bytes(),
            &case.options(false),
            &Target::desktop(),
        );
        let mut given = diagnostics(&output.log, case.name());
        given.sort_unstable();
        let same = |(a, b): (&(usize, &str, &str), &(usize, &str, &str))| {
            (a.0, a.1) == (b.0, b.1) && a.2.contains(b.2.trim_end_matches(" (only Tuff)"))
        };
        if given.len() != expected.len() || !given.iter().zip(&expected).all(same) {
            faults += &format!("{}: expected {expected:?}\n{}", case.name(), output.log);
        }
        assert_eq!(
            output.result.is_none(),
            given.iter().any(|found| found.1 == "error")
        );

        let log = String::from_utf8(case.clang("-fsyntax-only", &case.text).stderr).unwrap();
        let oracle: BTreeSet<_> = diagnostics(&log, "<stdin>")
            .iter()
            .map(|found| (found.0, found.1))
            .collect();
        let unshared = expected
            .iter()
            .filter(|ours| !ours.2.ends_with("(only Tuff)") && !oracle.contains(&(ours.0, ours.1)));
        let missed = oracle.iter().filter(|theirs| {
            theirs.1 == "error" && !expected.iter().any(|ours| ours.0 == theirs.0)
        });
        let lines: Vec<usize> = unshared
            .map(|ours| ours.0)
            .chain(missed.map(|theirs| theirs.0))
            .collect();
        if !lines.is_empty() {
            faults += &format!("{}: clang differs on lines {lines:?}\n", case.name());
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn preprocessed() {
    // White space counts only inside strings.
    let squeeze = |text: &str| -> String {
        let part = |(index, part): (usize, &str)| match index % 2 {
            0 => part.split_whitespace().collect(),
            _ => format!("\"{part}\""),
        };
        text.replace("\\\"", "'")
            .split('"')
            .enumerate()
            .map(part)
            .collect()
    };
    for case in cases("preprocessed") {
        let (source, expected) = case.text.split_once("// gives:").unwrap();
        let output = tuff_frontend::preprocess(
            case.name(),
            source.as_bytes(),
            &case.options(false),
            &Target::desktop(),
        );
        assert!(output.log.is_empty(), "{}", output.log);
        assert_eq!(
            squeeze(&output.result.unwrap()),
            squeeze(expected),
            "{}",
            case.name()
        );
        let oracle = String::from_utf8(case.clang("-E -P -cl-no-stdinc", source).stdout).unwrap();
        assert_eq!(
            squeeze(&oracle),
            squeeze(expected),
            "clang on {}",
            case.name()
        );
    }
}
