//! What depends on the process: its settings, its drivers and its output. Each test runs this program again.

use crate::raw::*;
use std::ffi::OsStr;
use std::process::Command;
use std::{env, fs};

/// Runs the tests that `filter` selects, and gives their standard output and standard error.
pub fn rerun(filter: &[&str], settings: &[(&str, &OsStr)]) -> [String; 2] {
    let mut command = Command::new(env::current_exe().unwrap());
    let output = command
        .args(filter)
        .envs(settings.iter().copied())
        .output()
        .unwrap();
    let [out, err] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(
        output.status.success() && !out.contains(" 0 passed"),
        "{out}{err}"
    );
    [out, err]
}

#[test]
fn everything_holds_on_the_staged_memory_path() {
    rerun(
        &[
            "--skip",
            "process::",
            "--skip",
            "bounds::",
            "--skip",
            "limits::",
        ],
        &[("TUFF_STAGING", "1".as_ref())],
    );
}

/// The loader shows a driver's devices once for each copy of its library.
#[test]
fn memory_moves_between_devices() {
    let _loaded = tuff();
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let driver = maps
        .split_whitespace()
        .find(|word| word.contains("libvulkan_lvp"));
    let folder = tempfile::tempdir().unwrap();
    let manifests = driver.into_iter().flat_map(|driver| [driver; 2]).enumerate().map(|(index, driver)| {
        let path = folder.path().join(format!("{index}.json"));
        let manifest = serde_json::json!({"file_format_version": "1.0.0", "ICD": {"library_path": driver, "api_version": "1.3.0"}});
        fs::write(&path, manifest.to_string()).unwrap();
        path
    });
    let list = env::join_paths(manifests).unwrap();
    let settings = [
        ("VK_ICD_FILENAMES", &*list),
        ("VK_DRIVER_FILES", &list),
        ("TUFF_DEVICE", "".as_ref()),
    ];
    // Without lavapipe, the machine's own devices serve.
    let settings = if driver.is_some() { &settings[..] } else { &[] };
    let [out, _] = rerun(
        &[
            "buffers::random_transfers",
            "process::lists_devices",
            "--nocapture",
        ],
        settings,
    );
    assert!(driver.is_none() || out.contains("2 devices"), "{out}");
}

#[test]
fn lists_devices() {
    let devices = tuff_tests::platform().devices().unwrap();
    for device in &devices {
        let version = if device.has_extension("cl_khr_subgroup_shuffle") {
            "OpenCL 3.1 "
        } else {
            "OpenCL 3.0 "
        };
        assert!(device.text(CL_DEVICE_VERSION).unwrap().starts_with(version));
    }
    println!("{} devices", devices.len());
}

#[test]
fn a_missing_driver_or_device_is_explained() {
    let nowhere = OsStr::new("/nonexistent.json");
    let cases = [
        (
            vec![("VK_ICD_FILENAMES", nowhere), ("VK_DRIVER_FILES", nowhere)],
            "no Vulkan 1.1 driver",
        ),
        (
            vec![("TUFF_DEVICE", "no such name".as_ref())],
            "TUFF_DEVICE=no such name leaves out device 0",
        ),
    ];
    for (mut settings, reason) in cases {
        settings.push(("TUFF_LOG", "1".as_ref()));
        let [out, err] = rerun(&["process::lists_devices", "--nocapture"], &settings);
        assert!(
            out.contains("0 devices") && err.contains(reason),
            "{out}{err}"
        );
    }
}

#[test]
fn prints() {
    let gpu = tuff();
    let text = r#"kernel void test(global int *result, int n) { *result = printf("<%d %s %.2v2hlf>\n", n, "é", (float2)(0.5f, 2)); }"#;
    let (kernel, result) = (
        gpu.program(text, "").kernel("test").unwrap(),
        gpu.buffer(&[1i32]).unwrap(),
    );
    for number in 1..=2 {
        gpu.launch(&kernel, &[&result, &number], &[1], &[]).unwrap();
    }
    assert_eq!(gpu.read(&result).unwrap(), [0]);
}

#[test]
fn printf_reaches_standard_output_in_order() {
    for staging in ["0", "1"] {
        let [out, _] = rerun(
            &["--exact", "process::prints"],
            &[("TUFF_STAGING", staging.as_ref())],
        );
        assert!(out.contains("<1 é 0.50,2.00>\n<2 é 0.50,2.00>\n"), "{out}");
    }
}

#[test]
fn a_trace_holds_the_calls_and_kernels_of_every_process() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("trace.json");
    for _ in 0..2 {
        let [_, stats] = rerun(
            &["--exact", "process::prints"],
            &[("TUFF_TRACE", path.as_ref()), ("TUFF_STATS", "1".as_ref())],
        );
        let row = stats
            .lines()
            .find(|line| line.starts_with("kernel"))
            .expect("a row for the kernel");
        assert!(
            row.split_whitespace().nth(1) == Some("2") && row.ends_with(" test"),
            "{stats}"
        );
    }
    let events: Vec<serde_json::Value> = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
    let named = |name: &'static str| events.iter().filter(move |event| event["name"] == name);
    assert_eq!(
        named("test")
            .filter(|event| event["cat"] == "kernel")
            .count(),
        4
    );
    assert_eq!(
        named("clEnqueueNDRangeKernel")
            .filter(|event| event["args"]["result"] == "CL_SUCCESS")
            .count(),
        4
    );
}
