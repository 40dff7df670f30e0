//! Command buffers.

use crate::raw::*;

const SOURCE: &str = "kernel void mix_in(global uint *x, global const uint *y, uint k) {
        x[get_global_id(0)] = 3 * x[get_global_id(0)] + y[get_global_id(0) ^ 1] + k;
    }";

#[test]
fn dependent_launches_and_transfers_replay_in_order() {
    let gpu = tuff();
    let kernel = gpu.program(SOURCE, "").kernel("mix_in").unwrap();
    let commands = CommandBuffer::new(&gpu, 0).unwrap();
    let mut model = [[1u32, 2, 3, 4], [5, 6, 7, 8]];
    let buffers = model.map(|words| gpu.buffer(&words).unwrap());
    for k in 0..40usize {
        kernel
            .set_args(&[&buffers[k % 2], &buffers[1 - k % 2], &(k as u32)])
            .unwrap();
        commands.launch(&kernel, 4, 2).unwrap();
        if k == 20 {
            let code: i32 = extended!(
                gpu,
                clCommandCopyBufferKHR(
                    commands.raw(),
                    0,
                    0,
                    buffers[0].raw(),
                    buffers[1].raw(),
                    0,
                    4,
                    4,
                    0,
                    0,
                    0,
                    0
                )
            );
            assert_eq!(code, 0);
        }
    }
    assert!(commands.enqueue().is_err());
    commands.finalize().unwrap();
    assert!(commands.launch(&kernel, 4, 2).is_err() && commands.finalize().is_err());
    for _ in 0..3 {
        commands.enqueue().unwrap();
        for k in 0..40 {
            let other = model[1 - k % 2];
            model[k % 2] = std::array::from_fn(|at| {
                model[k % 2][at]
                    .wrapping_mul(3)
                    .wrapping_add(other[at ^ 1])
                    .wrapping_add(k as u32)
            });
            model[1][1] = if k == 20 { model[0][0] } else { model[1][1] };
        }
    }
    drop(commands);
    assert_eq!(buffers.map(|buffer| gpu.read(&buffer).unwrap()), model);
}

/// Sets argument `index` of each command, and the global size.
fn update(
    gpu: &Gpu,
    commands: &CommandBuffer,
    changes: &[(*mut c_void, usize, u32)],
    global: usize,
) -> i32 {
    let args: Vec<_> = changes
        .iter()
        .map(|(_, index, value)| [*index, 4, std::ptr::from_ref(value).addr()])
        .collect();
    let config = |(change, arg): (&(*mut c_void, _, _), &[usize; 3])| {
        [
            change.0.addr(),
            1,
            0,
            arg.as_ptr().addr(),
            0,
            0,
            0,
            (&raw const global).addr(),
            0,
        ]
    };
    let configs: Vec<_> = changes.iter().zip(&args).map(config).collect();
    let kinds = vec![0u32; changes.len()];
    let pointers = configs
        .iter()
        .map(|config| config.as_ptr())
        .collect::<Vec<_>>();
    extended!(
        gpu,
        clUpdateMutableCommandsKHR(
            commands.raw(),
            changes.len(),
            kinds.as_ptr(),
            pointers.as_ptr()
        )
    )
}

#[test]
fn an_update_is_whole_and_leaves_earlier_runs_alone() {
    let gpu = tuff();
    let kernel = gpu.program(SOURCE, "").kernel("mix_in").unwrap();
    let commands = CommandBuffer::new(&gpu, CL_COMMAND_BUFFER_MUTABLE_KHR).unwrap();
    let [x, y] = [(); 2].map(|()| gpu.buffer(&[0u32; 4]).unwrap());
    kernel.set_args(&[&x, &y]).unwrap();
    let launch = commands.launch(&kernel, 2, 2).unwrap();
    drop((y, kernel));
    commands.finalize().unwrap();
    assert!(commands.enqueue().is_err(), "an argument is missing");
    assert_eq!(update(&gpu, &commands, &[(launch, 2, 1)], 2), 0);
    let gate = make!(clCreateUserEvent(gpu.raw()));
    let held = extended_after!(gpu, [gate], clEnqueueCommandBufferKHR(0, 0, commands.raw()));
    assert_eq!(update(&gpu, &commands, &[(launch, 2, 10)], 4), 0);
    assert_eq!(
        update(&gpu, &commands, &[(launch, 2, 99), (launch, 3, 0)], 2),
        CL_INVALID_ARG_INDEX
    );
    commands.enqueue().unwrap();
    call!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(gpu.read(&x).unwrap(), [13, 13, 10, 10]);
    [gate, held]
        .into_iter()
        .for_each(|event| call!(clReleaseEvent(event)));
}
