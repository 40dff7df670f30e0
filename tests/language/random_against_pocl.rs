//! Generated kernels, judged by PoCL. The IR's interpreter shares the front end and the built-in library with the
//! device, and PoCL shares nothing.

use tuff_generate::{Case, control};
use tuff_tests::{Gpu, Program, pocl, tuff};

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
