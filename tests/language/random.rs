//! Generated kernels on the device, judged by the IR's interpreter and by PoCL. `tuff-generate` runs more of them.

use tuff_generate::{Case, Family, check_device, control, features_of};
use tuff_tests::cl_sys::{CL_DEVICE_TYPE, CL_DEVICE_TYPE_CPU};
use tuff_tests::{Gpu, Program, pocl, tuff};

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

/// What the kernel of `case`, which is in `program`, leaves in its first buffer.
fn result(gpu: &Gpu, program: &Program, case: &Case) -> Vec<u8> {
    let [out, input] = [0, 1].map(|index| gpu.buffer(&case.buffers[index]).unwrap());
    let kernel = program.kernel(&case.kernel).unwrap();
    gpu.launch(
        &kernel,
        &[&out, &input],
        &[case.items as usize],
        &[case.group as usize],
    )
    .unwrap();
    gpu.read(&out).unwrap()
}

/// The interpreter shares the front end and the built-in library with the device. PoCL shares nothing.
#[cfg(unix)]
#[test]
fn control_flow_agrees_with_pocl() {
    let seeds = 0..12;
    // One program, since a build has a fixed cost.
    let source = control::prelude() + &seeds.clone().map(control::kernel).collect::<String>();
    let ours = tuff();
    let theirs = pocl();
    let our_program = ours.program(&source, "-w");
    let their_program = theirs.program(&source, "-w -cl-opt-disable -D REDUCIBLE");
    for seed in seeds {
        let case = control::generate(seed);
        assert!(
            result(&ours, &our_program, &case) == result(&theirs, &their_program, &case),
            "seed {seed}:\n{}",
            case.source
        );
    }
}
