//! The `tuff` command, as a user runs it.

use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

const KERNELS: &str = "
kernel void scale(global float *x) { x[get_global_id(0)] *= FACTOR; }
kernel void wave(global float *x) { *x = sin(*x); }";

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = tempfile::Builder::new()
            .prefix("tuff with spaces")
            .tempdir()
            .unwrap();
        fs::write(folder.path().join("k.cl"), KERNELS).unwrap();
        Self(folder)
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    /// Runs `tuff`, expects this exit status, and returns all that it printed.
    #[track_caller]
    fn tuff_with(&self, variables: &[(&str, &str)], arguments: &[&str], status: i32) -> String {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tuff"));
        command
            .current_dir(self.path())
            .env("XDG_CACHE_HOME", self.path())
            .env("TMPDIR", self.path());
        let output = command
            .envs(variables.iter().copied())
            .args(arguments)
            .output()
            .unwrap();
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{text}");
        text
    }

    #[track_caller]
    fn tuff(&self, arguments: &str, status: i32) -> String {
        self.tuff_with(&[], &arguments.split(' ').collect::<Vec<_>>(), status)
    }
}

const NO_DRIVER: &[(&str, &str)] = &[
    ("VK_DRIVER_FILES", "none.json"),
    ("VK_ICD_FILENAMES", "none.json"),
];

#[test]
fn cc_prints_each_stage() {
    let folder = Folder::new();
    let stages = [
        ("preprocessed", "*= 3"),
        ("spirv", "OpCapability Kernel"),
        ("ir", "; wave after"),
        ("passes", "; scale after"),
        ("shader", "OpEntryPoint GLCompute"),
    ];
    for (stage, expected) in stages {
        let text = folder.tuff_with(
            NO_DRIVER,
            &["cc", "k.cl", "--emit", stage, "--", "-DFACTOR=3 + 0"],
            0,
        );
        assert!(text.contains(expected), "{stage}:\n{text}");
    }
}

#[test]
fn cc_writes_spirv_that_it_and_the_validator_read() {
    let folder = Folder::new();
    folder.tuff("cc k.cl --emit spirv -o k.spv -- -DFACTOR=3", 0);
    folder.tuff("cc k.spv --emit shader --kernel wave -o wave.spv", 0);
    for (file, environment) in [("k.spv", "spv1.5"), ("wave.spv", "vulkan1.2")] {
        let mut validator = Command::new("spirv-val");
        assert!(
            validator
                .args(["--target-env", environment])
                .arg(folder.path().join(file))
                .status()
                .unwrap()
                .success()
        );
    }
    folder.tuff("cc k.spv -o k.bin", 0);
    assert!(
        tuff_compiler::Binary::from_bytes(&fs::read(folder.path().join("k.bin")).unwrap()).is_ok()
    );
}

#[test]
fn cc_explains_failures_and_writes_nothing() {
    let folder = Folder::new();
    assert!(folder.tuff("cc k.cl -o out", 1).contains("k.cl:2:"));
    assert!(folder.tuff("cc absent.cl -o out", 1).contains("absent.cl"));
    assert!(
        folder
            .tuff("cc k.cl -o out -- -cl-nonsense", 1)
            .contains("-cl-nonsense")
    );
    assert!(
        folder
            .tuff("cc k.cl -o out --kernel third -- -DFACTOR=3", 1)
            .contains("scale, wave")
    );
    assert!(!folder.path().join("out").exists());
}

#[test]
fn run_points_the_loader_at_tuff_and_keeps_the_status() {
    let folder = Folder::new();
    let show = [
        "run",
        "--",
        "sh",
        "-c",
        "cat \"$OCL_ICD_VENDORS\"/*; exit 7",
    ];
    // A cache folder that cannot be made must not matter.
    for variables in [&[][..], &[("XDG_CACHE_HOME", "/dev/null/cache")]] {
        let library = folder.tuff_with(variables, &show, 7);
        assert!(
            library.ends_with("libtuff.so\n") && Path::new(library.trim()).exists(),
            "{library}"
        );
    }
    assert!(folder.tuff("run -- ./absent", 127).contains("./absent"));
}

#[test]
fn devices_and_doctor_find_a_device_or_say_what_to_do() {
    let folder = Folder::new();
    assert!(folder.tuff("devices", 0).starts_with("0: "));
    assert!(folder.tuff("doctor", 0).contains("runs kernels"));
    assert!(
        folder
            .tuff_with(NO_DRIVER, &["devices"], 1)
            .contains("tuff doctor")
    );
    assert!(
        folder
            .tuff_with(NO_DRIVER, &["doctor"], 1)
            .contains("VK_DRIVER_FILES=none.json")
    );
}

#[test]
fn cc_refuses_a_built_in_called_with_the_wrong_types() {
    let folder = Folder::new();
    let module = "OpCapability Addresses\nOpCapability Kernel\nOpCapability Int64
    %std = OpExtInstImport \"OpenCL.std\"
    OpMemoryModel Physical64 OpenCL\nOpEntryPoint Kernel %k \"k\"
    %void = OpTypeVoid\n%float = OpTypeFloat 32\n%long = OpTypeInt 64 0\n%pointer = OpTypePointer CrossWorkgroup %float
    %type = OpTypeFunction %void %pointer %float %long
    %k = OpFunction %void None %type
    %out = OpFunctionParameter %pointer\n%x = OpFunctionParameter %float\n%y = OpFunctionParameter %long
    %entry = OpLabel\n%r = OpExtInst %float %std atan2 %x %y\nOpStore %out %r\nOpReturn\nOpFunctionEnd";
    fs::write(folder.path().join("k.spvasm"), module).unwrap();
    assert!(
        Command::new("spirv-as")
            .current_dir(folder.path())
            .args(["--target-env", "spv1.0", "k.spvasm", "-o", "k.spv"])
            .status()
            .unwrap()
            .success()
    );
    let text = folder.tuff("cc k.spv", 1);
    assert!(
        text.contains("invalid SPIR-V") && !text.contains("internal"),
        "{text}"
    );
}

/// Time is the benchmark's to measure, but a shader that grows with the square of its source shows here.
#[test]
fn ten_times_the_source_gives_at_most_twenty_times_the_shader() {
    fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
        (0..count).map(line).collect()
    }
    let gotos = |count| {
        lines(count, |at| {
            format!(
                "l{at}: x += p[x]; if (x & 1) goto l{};",
                (at * 13 + 5) % count
            )
        })
    };
    let forward_gotos = |count: usize| {
        let jumps = lines(count, |at| format!("x += p[x]; if (x & 1) goto l{at};"));
        jumps + &lines(count, |at| format!("l{at}: x ^= p[x];"))
    };
    let variables = |count| {
        let declarations = lines(count, |at| format!("uint v{at} = {at};"));
        let cases = lines(count, |at| format!("case {at}: v{at} += x; break;"));
        let sum = lines(count, |at| format!("x ^= v{at};"));
        format!("{declarations} while (p[++x]) switch (p[x]) {{ {cases} }} {sum}")
    };
    let folder = Folder::new();
    let shader_bytes = |statements: String| {
        let source =
            format!("kernel void k(global uint *p) {{ uint x = *p; {statements} *p = x; }}");
        fs::write(folder.path().join("large.cl"), source).unwrap();
        folder.tuff_with(
            &[],
            &["cc", "large.cl", "--emit", "shader", "-o", "large.spv"],
            0,
        );
        fs::metadata(folder.path().join("large.spv")).unwrap().len()
    };
    let shapes: [&dyn Fn(usize) -> String; 3] = [&gotos, &forward_gotos, &variables];
    for shape in shapes {
        let small = shader_bytes(shape(50));
        let large = shader_bytes(shape(500));
        assert!(
            large <= 20 * small,
            "{small} and {large} bytes for {}",
            shape(2)
        );
    }
}

#[test]
fn run_turns_flags_into_settings_and_refuses_bad_values() {
    let folder = Folder::new();
    for (flag, setting, good, bad, reason) in [
        ("device-type", "DEVICE_TYPE", "gpu", "fpga", "gpu, cpu and"),
        ("device-name", "DEVICE_NAME", "A B", "", "value is required"),
        (
            "device-vendor",
            "DEVICE_VENDOR",
            "C",
            "",
            "value is required",
        ),
        ("opencl-version", "OPENCL_VERSION", "3.0", "4.0", "1.2, 2.0"),
        (
            "extensions",
            "EXTENSIONS",
            "-cl_khr_fp16",
            "cl_khr_fp16",
            "write +cl_khr_fp16",
        ),
        (
            "extensions",
            "EXTENSIONS",
            "+cl_khr_subgroups",
            "-cl_khr_icd",
            "no loader",
        ),
        (
            "build-options",
            "BUILD_OPTIONS",
            "-DA -w",
            "-fly",
            "unknown option '-fly'",
        ),
    ] {
        let flag = format!("--{flag}");
        let setting = format!("TUFF_{setting}");
        let run = |value, status| {
            folder.tuff_with(
                &[],
                &["run", &flag, value, "--", "printenv", &setting],
                status,
            )
        };
        assert_eq!(run(good, 0).trim_end(), good);
        assert!(run(bad, 2).contains(reason), "{flag}");
    }
}

#[test]
fn cc_takes_sub_group_sizes_and_extensions() {
    let folder = Folder::new();
    let source = "#ifdef cl_intel_required_subgroup_size
        __attribute__((intel_reqd_sub_group_size(16))) kernel void narrow() {}
        #endif
        kernel void size(global uint *p) { *p = 1000 + get_max_sub_group_size(); }";
    fs::write(folder.path().join("k.cl"), source).unwrap();
    let cc =
        |flags: &str, status| folder.tuff(&format!("cc k.cl {flags} -- -cl-std=CL3.0"), status);
    assert!(cc("--sub-group-size 64 --emit shader", 0).contains(" 1064\n"));
    let shown = "--extensions +cl_intel_required_subgroup_size --kernel narrow";
    cc(&format!("{shown} --sub-group-size 8"), 1);
    cc(&format!("{shown} --sub-group-size 8,16"), 0);
    assert!(cc("--sub-group-size 24", 2).contains("power of two"));
    assert!(cc("--sub-group-size 8 --profile videocore", 1).contains("no sub-groups"));
    assert!(cc("--extensions +cl_khr_fp16 --profile videocore", 1).contains("lacks it"));
}

#[test]
fn doctor_names_only_the_settings_that_are_still_needed() {
    let folder = Folder::new();
    let as_cpu = folder.tuff_with(&[("TUFF_DEVICE_TYPE", "cpu")], &["doctor"], 0);
    assert!(as_cpu.contains("MACE: TUFF_DEVICE_TYPE=gpu"), "{as_cpu}");
    let settings = [("TUFF_DEVICE_TYPE", "gpu"), ("TUFF_OPENCL_VERSION", "3.0")];
    assert!(!folder.tuff_with(&settings, &["doctor"], 0).contains("MACE"));
}
