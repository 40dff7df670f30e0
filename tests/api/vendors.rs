//! What programs do once they have read the vendor's name.

use tuff_tests::tuff;

fn run(source: &str, options: &str, items: usize) -> Vec<u32> {
    let gpu = tuff();
    let kernel = gpu.program(source, options).kernel("test").unwrap();
    let words = gpu.buffer(&vec![0u32; items]).unwrap();
    gpu.launch(&kernel, &[&words], &[items], &[items]).unwrap();
    gpu.read(&words).unwrap()
}

#[test]
fn another_compiler_s_option_draws_a_warning() {
    let program = tuff().program("kernel void test() {}", "-cl-nv-verbose -Werror");
    assert!(
        program
            .log()
            .unwrap()
            .contains("warning: option '-cl-nv-verbose'")
    );
}

#[test]
fn c11_s_atomics_need_no_version() {
    let source = "kernel void test(global atomic_float *sum) {
        #ifdef cl_ext_float_atomics
            memory_order order = memory_order_relaxed;
            atomic_fetch_add_explicit(sum, 0.5f, order, memory_scope_device);
            atomic_fetch_add((global atomic_int *)sum + 1, __OPENCL_C_VERSION__);
        #endif
    }";
    assert_eq!(run(source, "", 8)[..2], [4f32.to_bits(), 8 * 120]);
    assert!(tuff().build(source, "-cl-std=CL1.2").is_err());
}

#[test]
fn a_program_may_give_their_names_its_own_meanings() {
    let source = "typedef volatile int atomic_int;
    typedef struct { int set; } atomic_flag;
    typedef enum memory_order { memory_order_relaxed = 5 } memory_order;
    constant int memory_scope_device = 2, atomic_uint = 10;
    int memory_scope(int atomic_float) { return atomic_float * atomic_uint; }
    int atomic_load(global atomic_int *p) { return *p + 100; }
    kernel void test(global atomic_int *p) {
        atomic_flag flag = {memory_order_relaxed};
        *p = atomic_load(p) + memory_scope(memory_scope_device) + flag.set;
    }";
    assert_eq!(run(source, "", 1), [125]);
    assert!(tuff().build(source, "-cl-std=CL3.0").is_err());
}

#[test]
fn ptx_shuffles_within_segments_of_a_sub_group() {
    let gpu = tuff();
    let sizes = gpu.device().info::<[usize; 8]>(0x4108);
    if !sizes.is_ok_and(|sizes| sizes.iter().all(|&size| size <= 32)) {
        return;
    }
    // Segments of four lanes.
    for (mode, last, expected) in [
        ("idx", 3, [1, 1, 1, 1]),
        ("bfly", 3, [1, 0, 3, 2]),
        ("down", 3, [1, 2, 3, 3]),
        ("up", 0, [0, 0, 1, 2]),
    ] {
        let source = format!(
            r#"kernel void test(global uint *p) {{
                uint lane;
                asm("mov.u32 %0, %%laneid;" : "=r"(lane));
                asm("shfl.sync.{mode}.b32 %0, %1, 1, %2, 0xffffffff;"
                    : "=r"(p[get_global_id(0)]) : "r"(lane % 4), "n"(28 << 8 | {last}));
            }}"#
        );
        assert_eq!(run(&source, "", 8), expected.repeat(2), "{mode}");
    }
}

#[test]
fn ptx_that_is_not_known_in_every_part_is_refused() {
    for assembly in [
        r#""add.cc.u32 %0, %0, 1;" : "+r"(*p)"#,
        r#""add.sat.s32 %0, %0, 1;" : "+r"(*p)"#,
        r#""add.f32 %0, %0, %0;" : "+r"(*p)"#,
        r#""@p add.u32 %0, %0, 1;" : "+r"(*p)"#,
        r#""add.u32 %0, %0, %1;" : "+r"(*p)"#,
        r#""add.u32 %0, %0, 1;" : "+r"(*p++)"#,
    ] {
        let source = format!("kernel void test(global uint *p) {{ asm({assembly}); }}");
        let error = tuff().build(&source, "").err().expect(assembly);
        assert!(error.to_string().contains("inline assembly"), "{error}");
    }
}
