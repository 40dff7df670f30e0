//! A program's way from source to kernels.

use crate::raw::*;
use std::ffi::CStr;

fn from_source(gpu: &Gpu, text: &CStr) -> cl_program {
    make!(clCreateProgramWithSource(
        gpu.raw(),
        1,
        &text.as_ptr(),
        null()
    ))
}

fn binary_of(program: cl_program) -> Vec<u8> {
    let mut bytes = vec![0u8; info!(usize, clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES))];
    call!(clGetProgramInfo(
        program,
        CL_PROGRAM_BINARIES,
        size_of::<usize>(),
        target(&mut [bytes.as_mut_ptr()]),
        null_mut()
    ));
    bytes
}

fn binary_type(gpu: &Gpu, program: cl_program) -> u32 {
    info!(
        u32,
        clGetProgramBuildInfo(program, gpu.device().raw(), CL_PROGRAM_BINARY_TYPE)
    )
}

fn link(gpu: &Gpu, options: &CStr, inputs: &[cl_program]) -> Result<cl_program, i32> {
    let mut code = 1;
    let program = code!(clLinkProgram(
        gpu.raw(),
        0,
        null(),
        options.as_ptr(),
        inputs.len() as u32,
        inputs.as_ptr(),
        None,
        null_mut(),
        &mut code
    ));
    // A link that fails may still give a program, for its log.
    if code != 0 && !program.is_null() {
        call!(clReleaseProgram(program));
    }
    if code == 0 { Ok(program) } else { Err(code) }
}

#[test]
fn objects_and_libraries_link_into_a_binary_that_loads() {
    let gpu = tuff();
    let header = from_source(&gpu, c"int twice(int);");
    let texts = [
        c"#include \"twice.h\"\nkernel void test(global int *p) { *p = twice(*p); }",
        c"int twice(int x) { return 2 * x; }",
    ];
    let [main, helper] = texts.map(|text| {
        let program = from_source(&gpu, text);
        call!(clCompileProgram(
            program,
            0,
            null(),
            null(),
            1,
            &header,
            &c"twice.h".as_ptr(),
            None,
            null_mut()
        ));
        assert_eq!(
            binary_type(&gpu, program),
            CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT
        );
        program
    });
    assert_eq!(link(&gpu, c"", &[main]), Err(CL_LINK_PROGRAM_FAILURE));
    assert_eq!(link(&gpu, c"", &[main, header]), Err(CL_INVALID_OPERATION));
    let library = link(&gpu, c"-create-library", &[helper]).unwrap();
    assert_eq!(binary_type(&gpu, library), CL_PROGRAM_BINARY_TYPE_LIBRARY);

    let linked = link(&gpu, c"", &[main, library]).unwrap();
    let binary = binary_of(linked);
    release!(clReleaseProgram, [header, main, helper, library, linked]);
    let kernel = gpu
        .build_binary(&binary, "")
        .unwrap()
        .kernel("test")
        .unwrap();
    let value = gpu.buffer(&[21i32]).unwrap();
    gpu.launch(&kernel, &[&value], &[1], &[]).unwrap();
    assert_eq!(gpu.read(&value).unwrap(), [42]);
    let cut = gpu.build_binary(&binary[..binary.len() / 2], "");
    assert!(matches!(
        cut,
        Err(tuff_tests::Error::Call {
            code: CL_INVALID_BINARY,
            ..
        })
    ));
}

#[test]
fn a_program_is_rebuilt_only_while_it_has_no_kernels() {
    let gpu = tuff();
    let program = from_source(&gpu, c"kernel void NAME() {}");
    let build = |options: &CStr| {
        code!(clBuildProgram(
            program,
            0,
            null(),
            options.as_ptr(),
            None,
            null_mut()
        ))
    };
    let kernel = |name: &CStr| try_make!(clCreateKernel(program, name.as_ptr()));
    assert_eq!(kernel(c"one"), Err(CL_INVALID_PROGRAM_EXECUTABLE));
    assert_eq!(build(c"-no-such-option"), CL_INVALID_BUILD_OPTIONS);
    assert_eq!(build(c"-DNAME=1"), CL_BUILD_PROGRAM_FAILURE);
    assert_eq!(
        info!(
            i32,
            clGetProgramBuildInfo(program, gpu.device().raw(), CL_PROGRAM_BUILD_STATUS)
        ),
        CL_BUILD_ERROR
    );
    assert_eq!(build(c"-DNAME=one"), CL_SUCCESS);
    let one = kernel(c"one").unwrap();
    assert_eq!(build(c"-DNAME=two"), CL_INVALID_OPERATION);
    call!(clReleaseKernel(one));
    assert_eq!(build(c"-DNAME=two"), CL_SUCCESS);
    assert_eq!(kernel(c"one"), Err(CL_INVALID_KERNEL_NAME));
    call!(clReleaseProgram(program));
}

#[test]
fn attributes_read_back_as_they_were_written() {
    let gpu = tuff();
    let attributes = |program: &tuff_tests::Program| {
        let kernel = program.kernel("test").unwrap();
        let mut text = [0u8; 99];
        call!(clGetKernelInfo(
            kernel.raw(),
            CL_KERNEL_ATTRIBUTES,
            99,
            target(&mut text),
            null_mut()
        ));
        CStr::from_bytes_until_nul(&text)
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned()
    };
    for attribute in [
        "vec_type_hint(uchar2)",
        "vec_type_hint(float)",
        "reqd_work_group_size(2,3,1)",
    ] {
        let program = gpu.program(
            &format!("kernel __attribute__(({attribute})) void test() {{}}"),
            "",
        );
        assert_eq!(attributes(&program), attribute);
        assert_eq!(
            attributes(&gpu.build_binary(&binary_of(program.raw()), "").unwrap()),
            ""
        );
    }
}

/// Each was made from `sample.cl` by the release that introduced its format.
#[test]
fn a_binary_of_each_format_version_runs() {
    let gpu = tuff();
    for binary in [include_bytes!("binaries/version-1.bin")] {
        let kernel = gpu
            .build_binary(binary, "")
            .unwrap()
            .kernel("sample")
            .unwrap();
        let values = gpu.buffer(&[1f32, 4.0, 9.0, 16.0]).unwrap();
        gpu.launch(&kernel, &[&values, &Local(16), &[2i32, 100]], &[4], &[4])
            .unwrap();
        assert_eq!(gpu.read(&values).unwrap(), [118.0, 126.0, 134.0, 142.0]);

        let mut newer = binary.to_vec();
        newer[8] = 200;
        let mut damaged = binary.to_vec();
        damaged[binary.len() / 2] ^= 1;
        for bytes in [&newer[..], &damaged, b"\x7fELF"] {
            let outcome = gpu.build_binary(bytes, "");
            assert!(matches!(
                outcome,
                Err(tuff_tests::Error::Call {
                    code: CL_INVALID_BINARY,
                    ..
                })
            ));
        }
    }
}

/// Programs that differ in one constant, so that each takes the place of the last in the driver's memory. Their
/// pipelines are made in the background while the first kernels run.
#[test]
fn a_kernel_never_runs_the_code_of_one_that_is_gone() {
    if !crate::process::is_rerun() {
        let name = "programs::a_kernel_never_runs_the_code_of_one_that_is_gone";
        crate::process::rerun(
            &["--exact", name],
            &[("TUFF_WORKAROUNDS", "+stale_instructions".as_ref())],
        );
    }
    let gpu = tuff();
    let out = gpu.allocate::<u32>(1 << 14).unwrap();
    for round in 1..=6u32 {
        let build = |steps: u32| {
            let source = format!(
                "kernel void test(global uint *out) {{
                    uint x = get_global_id(0);
                    for (int i = 0; i < {steps}; i++) x = (x ^ x >> 7) * {};
                    out[get_global_id(0)] = x;
                }}",
                2 * round + 1
            );
            (steps, gpu.program(&source, "").kernel("test").unwrap())
        };
        for (steps, kernel) in [1, 2, 4, 8].map(build) {
            gpu.launch(&kernel, &[&out], &[1 << 14], &[]).unwrap();
            let step = |x: u32, _| (x ^ x >> 7).wrapping_mul(2 * round + 1);
            let expected = (0..1 << 14).map(|id| (0..steps).fold(id, step));
            assert!(
                gpu.read(&out).unwrap().into_iter().eq(expected),
                "{steps} steps in round {round}"
            );
        }
    }
}

/// Emulated doubles make some 50,000 instructions of this, which is more than SwiftShader's stack holds without
/// `small_stack`. Other drivers would only take long over it.
#[test]
fn a_long_kernel_without_loops_runs_on_swiftshader() {
    let gpu = tuff();
    if !gpu.device().name().unwrap().contains("SwiftShader") {
        return;
    }
    if !crate::process::is_rerun() {
        let name = "programs::a_long_kernel_without_loops_runs_on_swiftshader";
        crate::process::rerun(&["--exact", name], &[("TUFF_FP64", "1".as_ref())]);
        return;
    }
    let value = gpu.buffer(&[5f64.to_bits()]).unwrap();
    let source = "kernel void test(global double *x) { *x = lgamma(*x); }";
    gpu.run(source, "", &[&value], &[1], &[]);
    let result = f64::from_bits(gpu.read(&value).unwrap()[0]);
    assert!((result - 24f64.ln()).abs() < 1e-14, "{result}");
}
