//! Generated kernels on the device, judged by the IR's interpreter. `tuff-generate` runs more of them.

use tuff_generate::{Family, check_device, features_of};
use tuff_tests::cl_sys::{CL_DEVICE_TYPE, CL_DEVICE_TYPE_CPU};
use tuff_tests::{Gpu, tuff};

fn agree_with_the_interpreter(gpu: &Gpu, family: Family, seeds: impl IntoIterator<Item = u64>) {
    for seed in seeds {
        let case = family.generate(seed, features_of(gpu.device()));
        if let Err(problem) = check_device(&case, gpu) {
            panic!("{family:?} {seed}: {problem}\n{}", case.source);
        }
    }
}

#[test]
fn expressions_agree_with_the_interpreter() {
    agree_with_the_interpreter(&tuff(), Family::Expressions, 0..6);
}

#[test]
fn accesses_agree_with_the_interpreter() {
    let gpu = tuff();
    agree_with_the_interpreter(&gpu, Family::Records, 0..8);
    agree_with_the_interpreter(&gpu, Family::Loops, 0..6);
    agree_with_the_interpreter(&gpu, Family::Indices, 0..6);
    if gpu.device().info::<u64>(CL_DEVICE_TYPE).unwrap() == CL_DEVICE_TYPE_CPU {
        agree_with_the_interpreter(&gpu, Family::Misaligned, 0..3);
    }
}

/// These seeds use values after a loop that work-items leave in different rounds. See `Quirks::leaky_loops`.
#[test]
fn values_that_leave_loops_agree_with_the_interpreter() {
    agree_with_the_interpreter(&tuff(), Family::Control, [14, 31]);
}
