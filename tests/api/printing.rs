//! `printf`. Each test prints in a process of its own, whose output it then reads.

use crate::process::{is_rerun, rerun};
use crate::raw::*;

/// The numbers that the test `name` prints as `<N>`, and its standard error.
fn numbers_printed_by(name: &str) -> (Vec<u32>, String) {
    let [out, err] = rerun(&["--exact", name], &[]);
    let numbers = out
        .split('<')
        .filter_map(|rest| rest.split_once('>')?.0.parse().ok());
    (numbers.collect(), err)
}

#[test]
fn many_launches_in_flight_print_in_order() {
    if !is_rerun() {
        let (numbers, err) = numbers_printed_by("printing::many_launches_in_flight_print_in_order");
        assert_eq!(numbers, (0..300).step_by(3).collect::<Vec<_>>());
        return assert_eq!(err, "");
    }
    let gpu = tuff();
    let text = r#"kernel void test(int n) { if (n % 3 == 0) printf("<%d>", n); }"#;
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    for number in 0..300 {
        gpu.launch(&kernel, &[&number], &[1], &[]).unwrap();
    }
}

#[test]
fn lost_output_is_reported_and_the_next_launch_has_all_its_room() {
    if !is_rerun() {
        let (numbers, err) = numbers_printed_by(
            "printing::lost_output_is_reported_and_the_next_launch_has_all_its_room",
        );
        let count = |wanted| numbers.iter().filter(|&&number| number == wanted).count();
        assert!((150_000..1 << 18).contains(&count(1)));
        assert_eq!(count(2), 150_000);
        return assert_eq!(
            err,
            "tuff: kernel test: printf output is lost: the launch has filled its buffer\n"
        );
    }
    let gpu = tuff();
    let kernel = gpu
        .program(r#"kernel void test(int n) { printf("<%d>", n); }"#, "")
        .kernel("test")
        .unwrap();
    gpu.launch(&kernel, &[&1i32], &[1 << 18], &[]).unwrap();
    gpu.finish().unwrap();
    gpu.launch(&kernel, &[&2i32], &[150_000], &[]).unwrap();
}
