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
