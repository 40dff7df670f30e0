//! What depends on the process: its settings, its drivers and its output. Each test runs this program again.

use crate::raw::*;
use std::ffi::OsStr;
use std::process::Command;
use std::{env, fs};

/// Runs the tests that `filter` selects, and gives their standard output and standard error.
pub fn rerun(filter: &[&str], settings: &[(&str, &OsStr)]) -> [String; 2] {
    let mut command = Command::new(env::current_exe().unwrap());
    if filter.contains(&"--exact") {
        command.env("RERUN_ALONE", "1");
    }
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

/// Whether this process was started for the test `name` alone. If not, runs one that is.
pub fn in_own_process(name: &str) -> bool {
    let alone = is_rerun();
    if !alone {
        rerun(&["--exact", name], &[]);
    }
    alone
}

/// Whether [`rerun`] started this process for a single test.
pub fn is_rerun() -> bool {
    env::var_os("RERUN_ALONE").is_some()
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
            "--skip",
            "failures::",
            "--skip",
            "probes::",
            "--skip",
            "submissions::",
            "--skip",
            "gpus::",
            "--skip",
            "forms::",
            "--skip",
            "sizes::",
        ],
        &[("TUFF_STAGING", "1".as_ref())],
    );
}

/// The loader shows a driver's devices once for each copy of its library.
#[cfg(unix)]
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
            "usm::allocations_of_every_device",
            "--nocapture",
        ],
        settings,
    );
    assert!(driver.is_none() || out.contains("2 devices"), "{out}");
    // With a bias, each device chooses its own addresses, as a GPU does.
    let as_gpus = [settings, &[("TUFF_ADDRESS_BIAS", "1".as_ref())]].concat();
    rerun(&["svm::a_context_of_every_device"], &as_gpus);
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

#[cfg(unix)]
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

#[cfg(unix)]
#[test]
fn a_driver_that_fails_to_load_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("broken.json");
    let library = folder.path().join("libbroken-driver.so");
    fs::write(&library, "not a library").unwrap();
    let manifest = serde_json::json!({"file_format_version": "1.0.0", "ICD": {"library_path": library, "api_version": "1.3.0"}});
    fs::write(&path, manifest.to_string()).unwrap();
    let settings = [
        ("VK_ICD_FILENAMES", path.as_ref()),
        ("VK_DRIVER_FILES", path.as_ref()),
        ("TUFF_LOG", "1".as_ref()),
    ];
    let [_, log] = rerun(&["process::lists_devices"], &settings);
    assert!(
        log.lines()
            .any(|line| line.starts_with("tuff: ") && line.contains("libbroken-driver.so")),
        "{log}"
    );
}

#[test]
fn the_log_does_not_repeat_a_line_without_end() {
    if is_rerun() {
        let gpu = tuff();
        for _ in 0..1000 {
            assert!(gpu.allocate::<u8>(0).is_err());
        }
        assert!(gpu.build("wrong", "").is_err());
        return;
    }
    let [_, log] = rerun(
        &[
            "--exact",
            "process::the_log_does_not_repeat_a_line_without_end",
        ],
        &[("TUFF_LOG", "1".as_ref())],
    );
    assert_eq!(log.matches("clCreateBuffer").count(), 10, "{log}");
    assert!(
        log.contains("further repeats") && log.contains("clBuildProgram"),
        "{log}"
    );
}

#[test]
fn prints() {
    let gpu = tuff();
    let text = r#"kernel void test(global int *result, int n) { *result = printf("<%d %s %.2v2hlf>\n", n, "é", (float2)(0.5f, 2)); }"#;
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    let result = gpu.buffer(&[1i32]).unwrap();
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

#[test]
fn statistics_book_each_step_of_a_build_once() {
    let settings = [
        ("TUFF_STATS", "1".as_ref()),
        ("TUFF_CACHE_SIZE", "0".as_ref()),
    ];
    let [_, stats] = rerun(&["--exact", "process::prints"], &settings);
    for step in ["build program", "lower test", "pipeline test"] {
        let row = stats.lines().find(|line| line.ends_with(step)).expect(step);
        let columns: Vec<_> = row.split_whitespace().collect();
        assert_eq!(columns[..2], ["build", "1"], "{stats}");
        // Looking up a result that is there already takes a microsecond or two.
        assert!(columns[3].parse::<f64>().unwrap() > 20.0, "{stats}");
    }
}

#[test]
fn a_new_kernel_runs_even_if_nothing_waits_for_it() {
    const NAME: &str = "process::a_new_kernel_runs_even_if_nothing_waits_for_it";
    if !is_rerun() {
        let [out, _] = rerun(&["--exact", NAME], &[("TUFF_CACHE_SIZE", "0".as_ref())]);
        return assert!(out.contains("<ran>"), "{out}");
    }
    let device = tuff_tests::platform().first_device().unwrap();
    let context = tuff_tests::Context::new(device).unwrap();
    let program = context
        .build(r#"kernel void test() { printf("<ran>"); }"#, "")
        .unwrap();
    context
        .enqueue(&program.kernel("test").unwrap(), &[1], &[])
        .unwrap();
}
