//! Cooperative matrices, where the device has them.

#[path = "../../examples/matrices/product.rs"]
mod example;

use tuff_tests::{Gpu, Local, tuff};

/// Each test's kernel has these types, and two inputs of small whole numbers.
const PRELUDE: &str = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
    #define MATRIX(rows, columns, use) __attribute__((coop_mat(memory_scope_sub_group, rows, columns, use)))
    typedef half MATRIX(M, K, CLK_COOPERATIVE_MATRIX_A) left_t;
    typedef half MATRIX(K, N, CLK_COOPERATIVE_MATRIX_B) right_t;
    typedef float MATRIX(M, N, CLK_COOPERATIVE_MATRIX_ACCUMULATOR) sum_t;
    typedef half MATRIX(M, N, CLK_COOPERATIVE_MATRIX_ACCUMULATOR) half_sum_t;
    #define ROWS CLK_COOPERATIVE_MATRIX_LAYOUT_ROW_MAJOR
    #define COLUMNS CLK_COOPERATIVE_MATRIX_LAYOUT_COLUMN_MAJOR
    kernel void fill(global half *halves, global float *floats) {
        int at = get_global_id(0);
        halves[at] = floats[at] = at * 7 % 11 - 5;
    }";

/// The stride of every matrix in memory, and its most rows.
const SIDE: usize = 64;

fn input(row: usize, column: usize) -> f32 {
    ((row * SIDE + column) * 7 % 11) as f32 - 5.0
}

struct Matrices {
    gpu: Gpu,
    sizes: [usize; 3],
}

impl Matrices {
    fn open() -> Option<Self> {
        let gpu = tuff();
        let sizes = example::tile_sizes(gpu.device())?.map(|size| size as usize);
        Some(Self { gpu, sizes })
    }

    fn build(&self, text: &str, options: &str) -> tuff_tests::Result<tuff_tests::Program> {
        let [m, n, k] = self.sizes;
        let options = format!("-cl-std=CL3.0 -D M={m} -D N={n} -D K={k} -D SIDE={SIDE} {options}");
        self.gpu.build(&format!("{PRELUDE}\n{text}"), &options)
    }

    /// Runs `statements` in the first sub-group of a work-group. They leave their result in `sum`.
    fn check(&self, functions: &str, statements: &str, expected: impl Fn(usize, usize) -> f32) {
        let source = format!(
            "{functions}
            kernel void test(global float *out, global half *halves, global float *floats, local half *near, int one) {{
                for (int at = get_local_id(0); at < SIDE * SIDE; at += get_local_size(0)) near[at] = halves[at];
                barrier(CLK_LOCAL_MEM_FENCE);
                if (get_sub_group_id() != 0) return;
                sum_t sum;
                {statements}
                coop_mat_store(out, sum, ROWS, SIDE);
            }}"
        );
        let gpu = &self.gpu;
        for options in ["", "-cl-opt-disable"] {
            let program = self
                .build(&source, options)
                .unwrap_or_else(|error| panic!("{error}"));
            let halves = gpu.allocate::<u16>(SIDE * SIDE).unwrap();
            let floats = gpu.allocate::<f32>(SIDE * SIDE).unwrap();
            let out = gpu.buffer(&[-99f32; SIDE * SIDE]).unwrap();
            let [fill, test] = ["fill", "test"].map(|name| program.kernel(name).unwrap());
            gpu.launch(&fill, &[&halves, &floats], &[SIDE * SIDE], &[])
                .unwrap();
            let near = Local(2 * SIDE * SIDE);
            gpu.launch(&test, &[&out, &halves, &floats, &near, &1i32], &[64], &[64])
                .unwrap();
            for (at, found) in gpu.read(&out).unwrap().into_iter().enumerate() {
                let (row, column) = (at / SIDE, at % SIDE);
                let is_inside = row < self.sizes[0] && column < self.sizes[1];
                let wanted = if is_inside {
                    expected(row, column)
                } else {
                    -99.0
                };
                assert_eq!(
                    found, wanted,
                    "at {row}, {column} with `{options}`: {statements}"
                );
            }
        }
    }
}

#[test]
fn products_of_both_layouts_from_both_memories() {
    let Some(matrices) = Matrices::open() else {
        return;
    };
    let statements = "left_t a = coop_mat_load(halves + 8, ROWS, SIDE);
        right_t b = coop_mat_load((local uint4 *)near + one, COLUMNS, SIDE / 8);
        sum = coop_mat_load(floats, sum, COLUMNS, SIDE * one);
        sum = coop_mat_mulAdd(a, b, sum, CLK_COOPERATIVE_MATRIX_OPERAND_NONE);";
    matrices.check("", statements, |row, column| {
        let terms = (0..matrices.sizes[2]).map(|k| input(row, 8 + k) * input(column, 8 + k));
        terms.sum::<f32>() + input(column, row)
    });
}

#[test]
fn operators_casts_and_components() {
    let Some(matrices) = Matrices::open() else {
        return;
    };
    let statements = "sum_t x = coop_mat_load(floats, ROWS, SIDE), four = coop_mat_init(4 * one);
        sum = (-x * x + 2 * x) / four - (sum_t)(half_sum_t)x * 3;
        sum += x;
        for (uint i = 0; i < coop_mat_length(sum); i++)
            sum[i] = fmax(sum[i], -2);";
    matrices.check("", statements, |row, column| {
        let x = input(row, column);
        ((-x * x + 2.0 * x) / 4.0 - 2.0 * x).max(-2.0)
    });
}

#[test]
fn matrices_in_arrays_calls_and_choices() {
    let Some(matrices) = Matrices::open() else {
        return;
    };
    let functions = "sum_t twice(sum_t x) { return x + x; }
        void load(sum_t *to, global float *from) { *to = coop_mat_load(from, ROWS, SIDE); }";
    let statements = "sum_t all[3] = {}, other = coop_mat_init(1);
        for (int i = 0; i <= one; i++) load(&all[i], floats + i * SIDE);
        sum_t *chosen = one ? &other : all;
        *chosen = twice(*chosen);
        sum = (one > 1 ? other : all[one]) + all[2 * one] + other + all[0];";
    matrices.check(functions, statements, |row, column| {
        input(row + 1, column) + 2.0 + input(row, column)
    });
}

#[test]
fn what_the_device_cannot_do_fails_to_build() {
    let Some(matrices) = Matrices::open() else {
        return;
    };
    for (statements, message) in [
        (
            "float MATRIX(3, 5, 2) x = coop_mat_init(1); coop_mat_store(p, x, ROWS, 8);",
            "none of the device's products",
        ),
        (
            "sum_t x = coop_mat_init(*p); *p = *(float *)&x;",
            "whose bytes are used",
        ),
        ("sum_t x; left_t y; x = y;", "incompatible"),
        ("sum_t x; x = coop_mat_mulAdd(x, x, x);", "in that order"),
        (
            "sum_t x = coop_mat_load(p, (int)*p, 8);",
            "the layout must be",
        ),
        (
            "float own[4]; sum_t x = coop_mat_load(own, ROWS, 8);",
            "global or local memory",
        ),
        ("local sum_t x;", "only be a private variable"),
        ("struct { sum_t x; } s;", "cannot have a member"),
        (
            "sum_t x; float *q = &x[0];",
            "address of a matrix's component",
        ),
    ] {
        let source = format!("kernel void test(global float *p) {{ {statements} }}");
        let log = matrices
            .build(&source, "")
            .err()
            .map(|error| error.to_string());
        assert!(
            log.as_ref().is_some_and(|log| log.contains(message)),
            "{statements}: {log:?}"
        );
    }
}

#[test]
fn the_example_s_product_is_right() {
    let Some(Matrices { gpu, .. }) = Matrices::open() else {
        return;
    };
    let product = example::Product::new(&gpu, 256).unwrap_or_else(|error| panic!("{error}"));
    product.enqueue(&gpu).unwrap();
    assert_eq!(product.first_error(&gpu).unwrap(), None);
}
