//! A hot kernel is compiled again with its steady arguments as constants. Each test runs in processes of its own, which
//! read their own log.

use crate::process::{is_rerun, rerun};
use crate::raw::*;
use std::os::fd::AsRawFd;
use std::path::Path;
use std::time::{Duration, Instant};
use tuff_tests::Program;

const AT_ONCE: &str = "0.000001";
const IN_A_YEAR: &str = "3e10";
const SWITCH: &str = "test runs in a form";
const ITEMS: usize = 256;

/// With `rounds` and `divisor` known, much of this could be folded.
const SOURCE: &str = "kernel void test(global uint4 *out, int rounds, uchar divisor, uint step) {
    uint id = get_global_id(0), whole = id * 2654435761u;
    float fixed = 0.1f * rounds, varying = id * 0.37f, sum = 0;
    for (int i = 1; i <= rounds; i++) {
        fixed += 1.0f / (i + 2) + sqrt((float)i) + sin((float)i) + native_exp(0.3f * i) + pow(1.7f, i) + rsqrt(i + 0.5f);
        varying = fma(varying, 0.9f, log(varying + i)) / divisor + native_divide(id, i + 6.0f);
        sum += varying * i + fixed;
        whole = whole / divisor + (ulong)whole * i % (divisor + 2) + get_num_groups(0) * (step % rounds);
    }
    out[id] = (uint4)(as_uint(fixed), as_uint(varying), as_uint(sum), whole);
}";

/// Runs the test `name` again. Gives its standard output, which ends with its log.
fn run(name: &str, hot_ms: &str, cache: &Path) -> String {
    let settings = [
        ("TUFF_SPECIALIZE_MS", hot_ms.as_ref()),
        ("TUFF_CACHE_DIR", cache.as_ref()),
        ("TUFF_LOG", "1".as_ref()),
    ];
    let filter = ["--exact", &format!("forms::{name}"), "--nocapture"];
    let [out, _] = rerun(&filter, &settings);
    out
}

/// Standard error, from now on.
struct Log(tempfile::NamedTempFile);

impl Log {
    fn capture() -> Self {
        let file = tempfile::NamedTempFile::new().unwrap();
        // SAFETY: both descriptors are open.
        assert!(unsafe { libc::dup2(file.as_raw_fd(), libc::STDERR_FILENO) } >= 0);
        Log(file)
    }

    fn text(&self) -> String {
        std::fs::read_to_string(self.0.path()).unwrap()
    }

    fn repeat_until(&self, is_done: impl Fn(&str) -> bool, mut step: impl FnMut()) {
        let start = Instant::now();
        while !is_done(&self.text()) {
            assert!(start.elapsed() < Duration::from_secs(100), "it never came");
            step();
        }
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        println!("{}", self.text());
    }
}

/// It makes a new kernel object, as some libraries do for each launch.
fn launch(gpu: &Gpu, program: &Program, rounds: i32, divisor: u8, step: u32) -> Vec<u32> {
    let out = gpu.allocate::<u32>(4 * ITEMS).unwrap();
    let kernel = program.kernel("test").unwrap();
    gpu.launch(&kernel, &[&out, &rounds, &divisor, &step], &[ITEMS], &[64])
        .unwrap();
    gpu.read(&out).unwrap()
}

#[test]
fn results_are_the_same_to_the_bit_across_the_switch() {
    if !is_rerun() {
        let cache = tempfile::tempdir().unwrap();
        let name = "results_are_the_same_to_the_bit_across_the_switch";
        return assert!(run(name, AT_ONCE, cache.path()).contains(SWITCH));
    }
    let log = Log::capture();
    let gpu = tuff();
    let program = gpu.program(SOURCE, "");
    let others = [(4, 7), (3, 9)];
    let expected_others =
        others.map(|(rounds, divisor)| launch(&gpu, &program, rounds, divisor, 0));
    let expected = launch(&gpu, &program, 3, 7, 0);
    assert!(!expected_others.contains(&expected));

    // Every step is a new multiple of the rounds, which must not be compiled in.
    let mut step = 0;
    let is_judged = |text: &str| text.contains(" is kept") || text.contains(" is dropped");
    log.repeat_until(is_judged, || {
        step += 3;
        assert_eq!(launch(&gpu, &program, 3, 7, step), expected);
    });
    assert!(log.text().contains("(Value { arg: 1, offset: 0 }, 3)"));
    assert!(!log.text().contains("arg: 3"));

    for ((rounds, divisor), expected) in others.into_iter().zip(expected_others) {
        assert_eq!(launch(&gpu, &program, rounds, divisor, 0), expected);
    }
    let kernel = program.kernel("test").unwrap();
    let out = gpu.allocate::<u32>(4 * ITEMS).unwrap();
    kernel.set_args(&[&out, &3i32, &7u8, &0u32]).unwrap();
    let commands = CommandBuffer::new(&gpu, 0).unwrap();
    commands.launch(&kernel, ITEMS, 64).unwrap();
    commands.finalize().unwrap();
    commands.enqueue().unwrap();
    assert_eq!(gpu.read(&out).unwrap(), expected);
}

#[test]
fn the_next_process_has_the_form_without_growing_hot() {
    if !is_rerun() {
        let cache = tempfile::tempdir().unwrap();
        let name = "the_next_process_has_the_form_without_growing_hot";
        let switches =
            [AT_ONCE, IN_A_YEAR, "0"].map(|time| run(name, time, cache.path()).contains(SWITCH));
        return assert_eq!(switches, [true, true, false]);
    }
    let log = Log::capture();
    let gpu = tuff();
    let program = gpu.program(SOURCE, "");
    let expected = launch(&gpu, &program, 3, 7, 0);
    let again = || assert_eq!(launch(&gpu, &program, 3, 7, 0), expected);
    if std::env::var("TUFF_SPECIALIZE_MS").unwrap() == "0" {
        (0..200).for_each(|_| again());
    } else {
        log.repeat_until(|text| text.contains(SWITCH), again);
    }
}

#[test]
fn values_that_keep_changing_get_few_forms() {
    if !is_rerun() {
        let cache = tempfile::tempdir().unwrap();
        let log = run(
            "values_that_keep_changing_get_few_forms",
            AT_ONCE,
            cache.path(),
        );
        return assert!(log.matches(SWITCH).count() == 4, "{log}");
    }
    let log = Log::capture();
    let gpu = tuff();
    let program = gpu.program(SOURCE, "");
    for (phase, divisor) in (1..).zip(3..12) {
        let expected = launch(&gpu, &program, 2, divisor, 0);
        let again = || assert_eq!(launch(&gpu, &program, 2, divisor, 0), expected);
        (0..40).for_each(|_| again());
        log.repeat_until(|text| text.matches(SWITCH).count() >= phase.min(4), again);
    }
}
