//! What happens at the limits of the compiler and of drivers. `docs/limits.md` states them.

use crate::raw::*;
use tuff_tests::Error;

/// The build log of a kernel that is refused, unless that happens only at its launch.
fn refusal(source: &str) -> String {
    let gpu = tuff();
    let program = match gpu.build(source, "") {
        Ok(program) => program,
        Err(error) => return error.to_string(),
    };
    let (kernel, data) = (
        program.kernel("test").unwrap(),
        gpu.buffer(&[0i32; 4]).unwrap(),
    );
    let outcome = gpu.launch(&kernel, &[&data], &[1], &[1]);
    assert!(
        matches!(
            outcome,
            Err(Error::Call {
                code: CL_OUT_OF_RESOURCES,
                ..
            })
        ),
        "{outcome:?}"
    );
    "refused at launch".into()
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
    assert_eq!(with("local int a[1 << 24]"), "refused at launch");
    let constants = "constant char a[200 << 20] = {0}, b[200 << 20] = {0};
        kernel void test(global int *p) { *p = a[p[0]] + b[p[1]]; }";
    assert!(refusal(constants).contains("constants take more than"));
    tuff().program(
        "kernel void test(global int *p) { int unused[1 << 24]; unused[0] = 1; *p = unused[0]; }",
        "",
    );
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
        let (kernel, value) = (
            gpu.program(text, "").kernel("test").unwrap(),
            gpu.buffer(&[0u32]).unwrap(),
        );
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
