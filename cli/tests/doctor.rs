//! `tuff doctor --full`, in its shortest form.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

struct Doctor {
    folder: TempDir,
    process: Child,
}

impl Doctor {
    fn start(variables: &[(&str, &str)], arguments: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let process = Command::new(env!("CARGO_BIN_EXE_tuff"))
            .args(["doctor", "--full", "--seconds", "0"])
            .args(arguments)
            .envs(variables.iter().copied())
            .env("XDG_CACHE_HOME", folder.path())
            .current_dir(folder.path())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self { folder, process }
    }

    /// Expects this exit status.
    #[track_caller]
    fn report(mut self, status: i32) -> String {
        let ended = self.process.wait().unwrap();
        let report = fs::read_to_string(self.folder.path().join("tuff-report.md")).unwrap();
        assert_eq!(ended.code(), Some(status), "{report}");
        report
    }

    /// Sends a signal to one of its workers, once kernels have begun to run.
    fn signal_a_worker(&mut self, signal: &str) {
        let output = BufReader::new(self.process.stdout.as_mut().unwrap());
        let mut lines = output.lines().map(Result::unwrap);
        assert!(lines.any(|line| line.contains("Running kernels")));
        // The main thread has started the first.
        let id = self.process.id();
        let children = fs::read_to_string(format!("/proc/{id}/task/{id}/children")).unwrap();
        let worker = children.split(' ').next().unwrap();
        let kill = Command::new("sh")
            .args(["-c", &format!("kill -{signal} {worker}")])
            .status();
        assert!(kill.unwrap().success());
    }
}

/// Each of the drivers that run on the CPU has one of these faults.
const FAULTS: &str = "-leaky_loops,-misjudged_float_bits";

#[test]
fn a_fault_is_reported_with_a_reduced_kernel() {
    let report = Doctor::start(&[("TUFF_WORKAROUNDS", FAULTS)], &[]).report(1);
    let mut failures = report.split("## Failure: ");
    let failure = failures.find(|text| text.starts_with("drivers' known faults"));
    let failure = failure.expect(&report);
    assert!(failure.contains("wrong result") && failure.contains("is reduced from"));
    let checks = failure.lines().filter(|line| line.starts_with("PROBE("));
    assert_eq!(checks.count(), 1, "{report}");
}

#[test]
fn a_crash_costs_one_kernel_and_all_others_are_right() {
    let mut doctor = Doctor::start(&[], &[]);
    doctor.signal_a_worker("ABRT");
    let report = doctor.report(1);
    assert!(report.contains("crash: the process ended with signal: 6"));
    assert!(report.contains("was right when it ran again"));
    assert_eq!(report.matches("## Failure").count(), 1, "{report}");
    assert!(report.contains("| control | 1 | 0 |"), "{report}");
}

#[test]
fn a_hang_costs_one_kernel() {
    let mut doctor = Doctor::start(&[], &["--timeout", "15"]);
    doctor.signal_a_worker("STOP");
    let report = doctor.report(1);
    assert!(report.contains("hang: ") && report.contains("| control | 1 |"));
}

#[test]
fn a_missing_device_and_an_unwritable_report_are_explained() {
    let no_device = Doctor::start(&[("TUFF_DEVICE", "no such name")], &[]);
    assert!(no_device.report(1).contains("has no device"));

    let output = Command::new(env!("CARGO_BIN_EXE_tuff"))
        .args(["doctor", "--full", "--report", "/nonexistent/report.md"])
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write /nonexistent"));
}
