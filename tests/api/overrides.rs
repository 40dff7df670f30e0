//! The settings that change what a device says of itself, and how programs are built. Each test has them in a
//! process of its own.

use crate::process::{is_rerun, rerun};
use crate::raw::*;
use std::ffi::OsStr;

/// Runs the test `name` again with these settings, and gives its standard error.
fn rerun_with(name: &str, settings: &[(&str, &str)]) -> String {
    let settings = settings
        .iter()
        .map(|&(name, value)| (name, OsStr::new(value)));
    let name = format!("overrides::{name}");
    let [_, err] = rerun(&["--exact", &name], &settings.collect::<Vec<_>>());
    err
}

/// The value of `expression` in a kernel.
fn evaluate(gpu: &Gpu, expression: &str, options: &str) -> u32 {
    let source = format!("kernel void test(global uint *p) {{ *p =\n{expression}\n; }}");
    let word = gpu.buffer(&[0u32]).unwrap();
    gpu.run(&source, options, &[&word], &[1], &[]);
    gpu.read(&word).unwrap()[0]
}

fn is_defined(gpu: &Gpu, name: &str) -> bool {
    evaluate(gpu, &format!("#ifdef {name}\n1\n#else\n0\n#endif"), "") == 1
}

#[test]
fn every_query_gives_the_chosen_identity() {
    if !is_rerun() {
        let settings = [
            ("TUFF_DEVICE_TYPE", "gpu"),
            ("TUFF_DEVICE_NAME", "Some GPU"),
            ("TUFF_DEVICE_VENDOR", "Vulkan"),
            ("TUFF_OPENCL_VERSION", "1.2"),
        ];
        rerun_with("every_query_gives_the_chosen_identity", &settings);
        return;
    }
    let platform = tuff_tests::platform();
    let device = platform.first_device().unwrap();
    assert_eq!(device.name().unwrap(), "Some GPU");
    assert_eq!(device.text(CL_DEVICE_VENDOR).unwrap(), "Vulkan");

    assert_eq!(
        device.info::<u64>(CL_DEVICE_TYPE).unwrap(),
        CL_DEVICE_TYPE_GPU
    );
    let properties = [CL_CONTEXT_PLATFORM, platform.raw() as isize, 0];
    for (kind, expected) in [
        (CL_DEVICE_TYPE_GPU, CL_SUCCESS),
        (CL_DEVICE_TYPE_CPU, CL_DEVICE_NOT_FOUND),
    ] {
        assert_eq!(
            code!(clGetDeviceIDs(platform.raw(), kind, 0, null_mut(), &mut 0)),
            expected
        );
        let context = try_make!(clCreateContextFromType(
            properties.as_ptr(),
            kind,
            None,
            null_mut()
        ));
        assert_eq!(context.err().unwrap_or(CL_SUCCESS), expected);
        release!(clReleaseContext, context.into_iter());
    }

    for (text, start) in [
        (platform.text(CL_PLATFORM_VERSION), "OpenCL 1.2 "),
        (device.text(CL_DEVICE_VERSION), "OpenCL 1.2 "),
        (device.text(CL_DEVICE_OPENCL_C_VERSION), "OpenCL C 1.2 "),
    ] {
        assert!(text.unwrap().starts_with(start));
    }
    let numbers = [
        info!(
            u32,
            clGetPlatformInfo(platform.raw(), CL_PLATFORM_NUMERIC_VERSION)
        ),
        device.info(CL_DEVICE_NUMERIC_VERSION).unwrap(),
    ];
    assert_eq!(numbers, [1 << 22 | 2 << 12; 2]);
}

#[test]
fn bad_values_are_explained_and_lose_nothing() {
    if !is_rerun() {
        let settings = [
            ("TUFF_LOG", "1"),
            ("TUFF_DEVICE_TYPE", "fpga"),
            ("TUFF_OPENCL_VERSION", "9.0"),
            ("TUFF_EXTENSIONS", "-cl_khr_nonsense"),
            ("TUFF_BUILD_OPTIONS", "-fly"),
        ];
        let err = rerun_with("bad_values_are_explained_and_lose_nothing", &settings);
        for line in [
            "TUFF_DEVICE_TYPE=fpga is ignored: the types are",
            "TUFF_OPENCL_VERSION=9.0 is ignored: the versions are",
            "no extension named `cl_khr_nonsense`",
            "unknown option '-fly' in TUFF_BUILD_OPTIONS",
        ] {
            assert!(err.contains(line), "{err}");
        }
        return;
    }
    let gpu = tuff();
    let version = gpu.device().text(CL_DEVICE_VERSION).unwrap();
    assert!(version.starts_with("OpenCL 3."));
    assert!(gpu.build("kernel void test() {}", "").is_err());
}

#[test]
fn kernels_run_with_every_extension_hidden() {
    if !is_rerun() {
        let names = tuff().device().text(CL_DEVICE_EXTENSIONS).unwrap();
        let names = names
            .split_whitespace()
            .filter(|&name| name != "cl_khr_icd");
        let list: String = names.flat_map(|name| ["-", name, ","]).collect();
        rerun_with(
            "kernels_run_with_every_extension_hidden",
            &[("TUFF_EXTENSIONS", &list)],
        );
        return;
    }
    let gpu = tuff();
    let listed = gpu.device().text(CL_DEVICE_EXTENSIONS).unwrap();
    assert_eq!(listed.trim(), "cl_khr_icd");
    assert!(!is_defined(&gpu, "cl_khr_fp16"));
    assert_eq!(evaluate(&gpu, "popcount(*p + 7) + sqrt(*p + 17.0f)", ""), 7);
}

#[test]
fn only_an_extension_that_works_is_shown() {
    if !is_rerun() {
        let list = "+cl_khr_subgroups,+cl_intel_required_subgroup_size,+cl_khr_fp64";
        let settings = [
            ("TUFF_EXTENSIONS", list),
            ("TUFF_FP64", "0"),
            ("TUFF_LOG", "1"),
        ];
        let err = rerun_with("only_an_extension_that_works_is_shown", &settings);
        return assert!(err.contains("TUFF_EXTENSIONS cannot show"), "{err}");
    }
    let gpu = tuff();
    let has_sub_groups = gpu
        .device()
        .info::<u32>(CL_DEVICE_MAX_NUM_SUB_GROUPS)
        .unwrap()
        != 0;
    assert_eq!(
        gpu.device().has_extension("cl_khr_subgroups"),
        has_sub_groups
    );
    assert_eq!(
        is_defined(&gpu, "cl_intel_required_subgroup_size"),
        has_sub_groups
    );
    assert!(!gpu.device().has_extension("cl_khr_fp64"));
}

#[test]
fn added_options_come_last_and_pass_the_cache() {
    if !is_rerun() {
        let cache = tempfile::tempdir().unwrap();
        for value in ["5", "6"] {
            let settings = [
                ("TUFF_BUILD_OPTIONS", &*format!("-U VALUE -D VALUE={value}")),
                ("TUFF_CACHE_DIR", cache.path().to_str().unwrap()),
                ("EXPECTED", value),
            ];
            rerun_with("added_options_come_last_and_pass_the_cache", &settings);
        }
        return;
    }
    let gpu = tuff();
    let value = evaluate(&gpu, "VALUE", "-D VALUE=1");
    assert_eq!(value.to_string(), std::env::var("EXPECTED").unwrap());
    let program = gpu.program("kernel void test() {}", "-w");
    let options = info!(
        [u8; 4],
        clGetProgramBuildInfo(program.raw(), gpu.device().raw(), CL_PROGRAM_BUILD_OPTIONS)
    );
    assert_eq!(&options, b"-w\0\0");
}

#[test]
fn sub_groups_keep_to_rows_on_request() {
    if !is_rerun() {
        rerun_with(
            "sub_groups_keep_to_rows_on_request",
            &[("TUFF_ROW_SUB_GROUPS", "1")],
        );
        return;
    }
    let gpu = tuff();
    if !gpu
        .device()
        .has_extension("cl_intel_required_subgroup_size")
    {
        return;
    }
    let sums = |attribute: &str, group: [usize; 2]| {
        let source = format!(
            "{attribute} kernel void test(global uint *p) {{ p[get_local_linear_id()] = sub_group_reduce_add(1); }}"
        );
        let kernel = gpu
            .program(&source, "-cl-std=CL3.0")
            .kernel("test")
            .unwrap();
        let sums = gpu.buffer(&[0u32; 64]).unwrap();
        gpu.launch(&kernel, &[&sums], &group, &group).unwrap();
        let mut size = 0usize;
        call!(clGetKernelSubGroupInfo(
            kernel.raw(),
            gpu.device().raw(),
            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
            size_of_val(&group),
            group.as_ptr().cast(),
            size_of_val(&size),
            (&raw mut size).cast(),
            null_mut()
        ));
        assert_eq!(gpu.read(&sums).unwrap(), [size.min(64) as u32; 64]);
        size
    };
    assert_eq!(sums("", [4, 16]), 4);
    let usual = sums("", [64, 1]);
    let required = format!("__attribute__((intel_reqd_sub_group_size({usual})))");
    assert_eq!(sums(&required, [4, 16]), usual);
    assert_eq!(sums("", [2, 32]), usual);
}

#[test]
fn misaligned_accesses_work_on_request() {
    if !is_rerun() {
        rerun_with(
            "misaligned_accesses_work_on_request",
            &[("TUFF_MISALIGNED", "1")],
        );
        return;
    }
    let gpu = tuff();
    let source = "kernel void test(global const uchar *from, global uint4 *to) {
        to[get_global_id(0)] = *(global const uint4 *)(from + get_global_id(0));
    }";
    let bytes: Vec<u8> = (0..32).collect();
    let from = gpu.buffer(&bytes).unwrap();
    let to = gpu.buffer(&[0u8; 17 * 16]).unwrap();
    gpu.run(source, "", &[&from, &to], &[17], &[]);
    assert_eq!(
        gpu.read(&to).unwrap(),
        bytes.windows(16).collect::<Vec<_>>().concat()
    );
}
