//! Sizes that change from launch to launch share pipelines, and pipelines are made before they are needed.

use crate::process::{is_rerun, rerun};
use crate::raw::*;
use std::path::Path;
use std::time::{Duration, Instant};

const UNTOUCHED: u32 = 0xdead;
/// Turns each group's ids round, through two `local` arguments.
const THROUGH_LOCALS: &str =
    "kernel void test(global uint *out, local uint *a, local uint *b, uint last) {
    uint own = get_local_id(0), other = get_local_size(0) - 1 - own;
    a[last - own] = get_global_id(0);
    b[own] = get_local_size(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = a[last - other] << 16 | b[other];
}";

/// Runs the test `name` again, and gives the number of pipelines that it makes for the kernel `test`.
fn count_pipelines(name: &str, cache: &Path) -> usize {
    let settings = [
        ("TUFF_STATS", "1".as_ref()),
        ("TUFF_CACHE_DIR", cache.as_ref()),
    ];
    let [_, stats] = rerun(&["--exact", &format!("sizes::{name}")], &settings);
    let row = stats.lines().find(|line| line.ends_with(" pipeline test"));
    row.map_or(0, |row| {
        row.split_whitespace().nth(1).unwrap().parse().unwrap()
    })
}

/// The same with an empty cache, in the first process.
fn pipelines(name: &str) -> Option<usize> {
    (!is_rerun()).then(|| count_pipelines(name, tempfile::tempdir().unwrap().path()))
}

/// Gives the size of the groups.
fn turn_round(
    gpu: &Gpu,
    kernel: &tuff_tests::Kernel,
    words: usize,
    global: usize,
    local: &[usize],
) -> usize {
    let out = gpu.allocate::<u32>(global).unwrap();
    let last = words as u32 - 1;
    gpu.launch(
        kernel,
        &[&out, &Local(4 * words), &Local(1024), &last],
        &[global],
        local,
    )
    .unwrap();
    let results = gpu.read(&out).unwrap();
    let size = results[0] as usize & 0xffff;
    let expected =
        (0..global).map(|id| ((id / size * size + size - 1 - id % size) << 16 | size) as u32);
    assert!(
        results.into_iter().eq(expected),
        "{words} words, {global} items"
    );
    size
}

#[test]
fn local_arguments_change_size() {
    if let Some(count) = pipelines("local_arguments_change_size") {
        return assert!(count <= 3, "{count}");
    }
    let gpu = tuff();
    let kernel = gpu.program(THROUGH_LOCALS, "").kernel("test").unwrap();
    for words in (16..3000).step_by(13).chain((16..3000).step_by(17).rev()) {
        assert_eq!(turn_round(&gpu, &kernel, words, 32, &[16]), 16);
    }
}

#[test]
fn a_range_without_a_group_size_changes() {
    if let Some(count) = pipelines("a_range_without_a_group_size_changes") {
        return assert!(count <= 20, "{count}");
    }
    let gpu = tuff();
    let kernel = gpu.program(THROUGH_LOCALS, "").kernel("test").unwrap();
    for global in 1..400 {
        turn_round(&gpu, &kernel, 256, global, &[]);
    }

    // A steady range comes to its best size, and one that the application has asked about has it at once.
    let start = Instant::now();
    while turn_round(&gpu, &kernel, 256, 101, &[]) != 101 {
        assert!(start.elapsed() < Duration::from_secs(100));
    }
    assert_eq!(turn_round(&gpu, &kernel, 256, 103, &[]), 1);
    let global = 103usize;
    let mut suggested = 0usize;
    let code: i32 = extended!(
        gpu,
        clGetKernelSuggestedLocalWorkSizeKHR(
            gpu.queue(),
            kernel.raw(),
            1,
            0,
            &raw const global,
            &raw mut suggested
        )
    );
    assert_eq!((code, suggested), (0, 103));
    assert_eq!(turn_round(&gpu, &kernel, 256, 103, &[]), 103);
}

#[test]
fn a_kernel_that_ignores_its_group_runs_in_any() {
    if let Some(count) = pipelines("a_kernel_that_ignores_its_group_runs_in_any") {
        return assert!(count <= 8, "{count}");
    }
    let gpu = tuff();
    let text = "kernel void test(global uint *out) {
        size_t sizes = get_global_size(0) << 16 | get_global_size(1) << 8 | get_global_size(2);
        atomic_add(&out[get_global_linear_id()], sizes + (get_global_id(1) << 24));
    }";
    let kernel = gpu.program(text, "-cl-std=CL3.0").kernel("test").unwrap();
    for round in 0..120usize {
        let local = [1 + round % 11, 1 + round % 3, 1 + round % 2];
        let global = [local[0] * 5 + round % 4 / 3, local[1] * 4, local[2] * 2];
        let offset = [0, round % 5 / 4 * 9, 0];
        let items: usize = global.iter().product();
        let out = gpu.buffer(&vec![UNTOUCHED; 2 * items + 1024]).unwrap();
        kernel.set_args(&[&out]).unwrap();
        enqueue!(clEnqueueNDRangeKernel(
            gpu.queue(),
            kernel.raw(),
            3,
            offset.as_ptr(),
            global.as_ptr(),
            local.as_ptr()
        ));
        for (at, result) in gpu.read(&out).unwrap().into_iter().enumerate() {
            let y = at / global[0] % global[1] + offset[1];
            let added = y << 24 | global[0] << 16 | global[1] << 8 | global[2];
            let expected = UNTOUCHED + if at < items { added as u32 } else { 0 };
            assert_eq!(result, expected, "{at} of {global:?} in {local:?}");
        }
    }
}

#[test]
fn a_kernel_that_ignores_the_answer_ignores_its_group() {
    if let Some(count) = pipelines("a_kernel_that_ignores_the_answer_ignores_its_group") {
        return assert_eq!(count, 2);
    }
    let gpu = tuff();
    let text = "kernel void test(global uint *out) {
        size_t own = get_local_id(0), size = get_local_size(0);
        out[get_global_id(0)] += 1;
    }";
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    let out = gpu.buffer(&[0u32; 300]).unwrap();
    for size in 1..=20 {
        gpu.launch(&kernel, &[&out], &[size], &[size]).unwrap();
    }
    let expected = (0..300).map(|at| 20u32.saturating_sub(at));
    assert!(gpu.read(&out).unwrap().into_iter().eq(expected));
}

#[test]
fn a_large_kernel_is_compiled_once_for_its_self_test_and_its_work() {
    if let Some(count) = pipelines("a_large_kernel_is_compiled_once_for_its_self_test_and_its_work")
    {
        return assert_eq!(count, 1);
    }
    const ROUNDS: usize = 1500;
    let gpu = tuff();
    let rounds = "x = x * 5 + (x >> 7);".repeat(ROUNDS);
    let text = format!(
        "kernel void test(global uint *out) {{ uint x = get_global_id(0) + 1; {rounds} out[get_global_id(0)] = x; }}"
    );
    let kernel = gpu.program(&text, "").kernel("test").unwrap();
    let mix = |start: u32| (0..ROUNDS).fold(start, |x, _| x.wrapping_mul(5).wrapping_add(x >> 7));
    for (global, local) in [(1, 1), (512, 32)] {
        let out = gpu.allocate::<u32>(global).unwrap();
        gpu.launch(&kernel, &[&out], &[global], &[local]).unwrap();
        assert!(
            gpu.read(&out)
                .unwrap()
                .into_iter()
                .eq((1..=global as u32).map(mix))
        );
    }
}

#[test]
fn a_kernel_that_asks_about_its_group_gets_the_one_that_was_named() {
    let gpu = tuff();
    for (question, answer) in [
        ("get_local_size(0)", (|size| size) as fn(usize) -> usize),
        ("get_enqueued_local_size(0)", |size| size),
        ("get_num_groups(0)", |size| 60 / size),
        ("get_group_id(0)", |size| 59 / size),
        ("get_local_id(0)", |size| size - 1),
        ("get_local_linear_id()", |size| size - 1),
    ] {
        let text =
            format!("kernel void test(global uint *out) {{ out[get_global_id(0)] = {question}; }}");
        let kernel = gpu.program(&text, "-cl-std=CL3.0").kernel("test").unwrap();
        let out = gpu.allocate::<u32>(60).unwrap();
        for size in [2, 5, 12] {
            gpu.launch(&kernel, &[&out], &[60], &[size]).unwrap();
            assert_eq!(
                gpu.read(&out).unwrap()[59] as usize,
                answer(size),
                "{question}"
            );
        }
    }
}

#[test]
fn a_pipeline_that_goes_unused_is_dropped() {
    if let Some(count) = pipelines("a_pipeline_that_goes_unused_is_dropped") {
        return assert_eq!(count, 41);
    }
    let gpu = tuff();
    let kernel = gpu.program(THROUGH_LOCALS, "").kernel("test").unwrap();
    for size in (1..=40).chain([39, 20, 1]) {
        assert_eq!(turn_round(&gpu, &kernel, 64, size, &[size]), size);
    }
}

#[test]
fn a_build_makes_the_pipelines_that_were_used_before() {
    const NAME: &str = "a_build_makes_the_pipelines_that_were_used_before";
    if !is_rerun() {
        let cache = tempfile::tempdir().unwrap();
        assert_eq!(count_pipelines(NAME, cache.path()), 2);
        // No call waits for the background, so a process that launches nothing gets ever more time.
        let makes_both = |milliseconds: u64| {
            std::fs::write(cache.path().join("pause"), milliseconds.to_string()).unwrap();
            count_pipelines(NAME, cache.path()) == 2
        };
        return assert!([200, 2_000, 20_000].into_iter().any(makes_both));
    }
    let gpu = tuff();
    let program = gpu.program(THROUGH_LOCALS, "");
    let cache = std::env::var("TUFF_CACHE_DIR").unwrap();
    if let Ok(milliseconds) = std::fs::read_to_string(Path::new(&cache).join("pause")) {
        return std::thread::sleep(Duration::from_millis(milliseconds.parse().unwrap()));
    }
    for size in [4, 8] {
        turn_round(&gpu, &program.kernel("test").unwrap(), 64, size, &[size]);
    }
}
