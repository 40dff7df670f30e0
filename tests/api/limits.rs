//! What happens at the limits of the compiler and of drivers. `docs/limits.md` states them.

use crate::raw::*;
use tuff_tests::Error;

/// The build log of a program that is refused.
fn refusal(source: &str) -> String {
    tuff()
        .build(source, "")
        .err()
        .expect("the build fails")
        .to_string()
}

#[test]
fn recursion_is_named() {
    let text = "int odd(int); int even(int n) { return !n || odd(n - 1); } int odd(int n) { return n && even(n - 1); }
        kernel void test(global int *p) { *p = even(*p); }";
    let message = refusal(text);
    assert!(
        message.contains("recurs") && (message.contains("even") || message.contains("odd")),
        "{message}"
    );
}

#[test]
fn too_much_memory_is_refused() {
    let with = |array: &str| {
        refusal(&format!(
            "kernel void test(global int *p) {{ {array}; a[p[0]] = 1; *p = a[p[1]]; }}"
        ))
    };
    assert!(with("int a[1 << 24]").contains("bytes of private variables"));
    assert!(with("local int a[1 << 24]").contains("bytes of local variables"));
    let constants = "constant char a[200 << 20] = {0}, b[200 << 20] = {0};
        kernel void test(global int *p) { *p = a[p[0]] + b[p[1]]; }";
    assert!(refusal(constants).contains("constants take more than"));
    tuff().program(
        "kernel void test(global int *p) { int unused[1 << 24]; unused[0] = 1; *p = unused[0]; }",
        "",
    );
}

#[test]
fn local_memory_is_counted_for_each_kernel() {
    let gpu = tuff();
    let most: u64 = gpu.device().info(CL_DEVICE_LOCAL_MEM_SIZE).unwrap();
    let kernel = |name: &str, bytes: u64| {
        format!(
            "kernel void {name}(global int *p) {{ local char a[{bytes}]; a[p[0]] = 1; *p = a[p[1]]; }}\n"
        )
    };
    let fitting = kernel("first", most) + &kernel("second", most);
    gpu.program(&fitting, "");
    let log = refusal(&(fitting + &kernel("third", most + 1)));
    assert!(
        log.contains("`third`") && log.contains("local variables"),
        "{log}"
    );
}

/// Kernel SPIR-V whose kernel `k` stores the result of one instruction on two numbers.
fn module_with(opcode: u32, first_operands: &[u32]) -> Vec<u8> {
    let [
        void,
        int,
        pointer,
        signature,
        one,
        kernel,
        out,
        label,
        result,
        foreign,
    ] = std::array::from_fn(|index| index as u32 + 1);
    let operation = [&[int, result], first_operands, &[one, one]].concat();
    let instructions: [(u32, &[u32]); 17] = [
        (17, &[4]),                                      // OpCapability Addresses
        (17, &[6]),                                      // OpCapability Kernel
        (11, &[foreign, u32::from_le_bytes(*b"odd\0")]), // OpExtInstImport
        (14, &[2, 2]),                                   // OpMemoryModel
        (15, &[6, kernel, b'k'.into()]),                 // OpEntryPoint
        (19, &[void]),                                   // OpTypeVoid
        (21, &[int, 32, 0]),                             // OpTypeInt
        (32, &[pointer, 5, int]),                        // OpTypePointer
        (33, &[signature, void, pointer]),               // OpTypeFunction
        (43, &[int, one, 1]),                            // OpConstant
        (54, &[void, kernel, 0, signature]),             // OpFunction
        (55, &[pointer, out]),                           // OpFunctionParameter
        (248, &[label]),                                 // OpLabel
        (opcode, &operation),
        (62, &[out, result]), // OpStore
        (253, &[]),           // OpReturn
        (56, &[]),            // OpFunctionEnd
    ];
    let mut words = vec![0x0723_0203, 0x1_0000, 0, foreign + 1, 0];
    for (opcode, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(operands);
    }
    bytemuck::cast_slice(&words).to_vec()
}

#[test]
fn spirv_that_cannot_be_lowered_fails_its_build() {
    const EXT_INST: u32 = 12;
    const I_ADD: u32 = 128;
    const DERIVATIVE: u32 = 207;
    let gpu = tuff();
    gpu.build_il(&module_with(I_ADD, &[]), "").unwrap();
    for (module, cause) in [
        (module_with(DERIVATIVE, &[]), "OpDPdx"),
        (module_with(EXT_INST, &[10, 1]), "instruction set odd"),
    ] {
        let log = gpu
            .build_il(&module, "")
            .err()
            .expect("the build fails")
            .to_string();
        assert!(log.contains("`k`") && log.contains(cause), "{log}");
    }
}

#[test]
fn more_images_than_the_device_binds_fail_the_build() {
    const COUNT: u32 = 250;
    let gpu = tuff();
    let parameters: Vec<_> = (0..COUNT)
        .map(|index| format!("write_only image2d_t i{index}"))
        .collect();
    let writes: String = (0..COUNT)
        .map(|index| format!("write_imagef(i{index}, (int2)(0), (float4)(1));"))
        .collect();
    let text = |body: &str| format!("kernel void test({}) {{ {body} }}", parameters.join(", "));
    gpu.program(&text(""), "");
    // What builds must also launch.
    match gpu.build(&text(&writes), "") {
        Err(error) => assert!(error.to_string().contains("this many images"), "{error}"),
        Ok(program) => {
            let kernel = program.kernel("test").unwrap();
            let image = gpu.image([1, 1], &[[0; 4]]).unwrap();
            gpu.launch(
                &kernel,
                &[&image as &dyn tuff_tests::Arg; COUNT as usize],
                &[1],
                &[],
            )
            .unwrap();
        }
    }
}

#[test]
fn calls_that_double_at_each_level_are_bounded() {
    let text = |depth: u32| {
        let level = |n| {
            format!(
                "uint f{n}(uint x) {{ return x & 1 ? f{0}(x >> 1) + 1 : f{0}(x >> 1) * 3; }}\n",
                n - 1
            )
        };
        let levels: String = (1..=depth).map(level).collect();
        format!(
            "uint f0(uint x) {{ return x; }}\n{levels}kernel void test(global uint *p) {{ *p = f{depth}(*p); }}"
        )
    };
    assert!(refusal(&text(40)).contains("instructions once inlined"));
    // Drivers inline every call, so only Tuff's own compiler is tried.
    let gpu = tuff();
    let kernel = gpu.program(&text(18), "").kernel("test").unwrap();
    assert_eq!(kernel.private_bytes(gpu.device()).unwrap(), 0);
}

#[test]
fn a_thread_with_a_small_stack_can_compile() {
    let gpu = tuff();
    let text = format!(
        "kernel void test(global int *p) {{ *p = {}*p{}; }}",
        "(1 + ".repeat(1000),
        ")".repeat(1000)
    );
    let build = || {
        let kernel = gpu.program(&text, "").kernel("test").unwrap();
        kernel.private_bytes(gpu.device()).map(|_| kernel)
    };
    let small = std::thread::Builder::new().stack_size(128 << 10);
    let kernel =
        std::thread::scope(|scope| small.spawn_scoped(scope, build).unwrap().join().unwrap())
            .unwrap();
    let value = gpu.buffer(&[5i32]).unwrap();
    gpu.launch(&kernel, &[&value], &[1], &[]).unwrap();
    assert_eq!(gpu.read(&value).unwrap(), [1005]);
}

#[test]
fn a_long_loop_is_right_or_fails() {
    let text = "kernel void test(global uint *p, uint outer, uint inner) {
        for (uint i = 0; i < outer; i++)
            for (uint j = 0; j < inner; j++)
                *p = *p * 5 + 1;
    }";
    for (outer, inner) in [(100u32, 100u32), (1, 70_000), (300, 300)] {
        let gpu = tuff();
        let kernel = gpu.program(text, "").kernel("test").unwrap();
        let value = gpu.buffer(&[0u32]).unwrap();
        gpu.launch(&kernel, &[&value, &outer, &inner], &[1], &[])
            .unwrap();
        match gpu.read(&value) {
            Ok(got) => {
                assert_eq!(
                    got[0],
                    (0..outer * inner).fold(0u32, |x, _| x.wrapping_mul(5).wrapping_add(1))
                )
            }
            Err(error) => {
                assert!(
                    outer * inner > 65_535
                        && matches!(
                            error,
                            Error::Call {
                                code: CL_OUT_OF_RESOURCES,
                                ..
                            }
                        )
                );
                assert!(gpu.device().name().unwrap().contains("llvmpipe"));
            }
        }
    }
}

#[test]
fn a_new_buffer_never_shows_another_context_s_data() {
    const SECRET: u32 = 0x5ec2_e75e;
    let text = "kernel void test(global uint *to, global const uint *from) { to[get_global_id(0)] = from[get_global_id(0)]; }";
    for count in [64, 1 << 14, 1 << 20] {
        let first = tuff();
        let held: Vec<_> = (0..4)
            .map(|_| first.buffer(&vec![SECRET; count]).unwrap())
            .collect();
        first.finish().unwrap();
        drop((held, first));
        let second = tuff();
        let [to, from] = [(); 2].map(|()| second.allocate::<u32>(count).unwrap());
        second.run(text, "", &[&to, &from], &[count], &[]);
        assert!(!second.read(&to).unwrap().contains(&SECRET));
    }
}
