//! Several threads at once.

use crate::raw::*;
use std::thread;

const MULTIPLY: &str = "#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void test(global const double2 *a, global const double2 *b, global double2 *c) {
    size_t i = get_global_id(0) / 2;
    if (get_global_id(0) % 2 == 0) c[i] = (double2)(a[i].x * b[i].x - a[i].y * b[i].y, a[i].x * b[i].y + a[i].y * b[i].x);
}";

/// Small whole numbers, whose products are exact.
fn multiply_in_a_loop(seed: u64) {
    let gpu = tuff();
    let mut random = Random::new(seed);
    // Without doubles, the same bytes move as integers.
    let doubles = gpu.device().has_extension("cl_khr_fp64");
    let encode = |x: f64| {
        if doubles {
            x.to_bits()
        } else {
            x as i64 as u64
        }
    };
    let kernel = gpu
        .program(MULTIPLY, if doubles { "" } else { "-w -D double2=long2" })
        .kernel("test")
        .unwrap();
    let buffers = [(); 3].map(|()| gpu.allocate::<u64>(4096).unwrap());
    for round in 0..60 {
        let items = [4096, 4064][round % 2];
        let inputs = [(); 2].map(|()| {
            (0..items)
                .map(|_| random.below(1000) as f64)
                .collect::<Vec<_>>()
        });
        let unaligned = inputs.each_ref().map(|values| {
            [0; 3]
                .into_iter()
                .chain(values.iter().flat_map(|&x| encode(x).to_le_bytes()))
                .collect::<Vec<_>>()
        });
        for (buffer, bytes) in buffers.iter().zip(&unaligned) {
            enqueue!(clEnqueueWriteBuffer(
                gpu.queue(),
                buffer.raw(),
                CL_FALSE,
                0,
                8 * items,
                source(&bytes[3..])
            ));
        }
        gpu.launch(
            &kernel,
            &[&buffers[0], &buffers[1], &buffers[2]],
            &[items],
            &[32],
        )
        .unwrap();
        let mut seen = vec![0; items];
        gpu.read_into(&buffers[2], &mut seen).unwrap();
        let pairs = inputs[0].chunks(2).zip(inputs[1].chunks(2));
        assert!(
            pairs
                .flat_map(|(a, b)| [a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]])
                .map(encode)
                .eq(seen),
            "round {round}"
        );
    }
}

#[test]
fn two_threads_with_a_context_each() {
    thread::scope(|scope| [1, 2].map(|seed| drop(scope.spawn(move || multiply_in_a_loop(seed)))));
}

#[test]
fn threads_share_a_queue_and_wait_for_each_other() {
    let gpu = tuff();
    let gates: Vec<_> = (0..4 * 50 + 1)
        .map(|_| make!(clCreateUserEvent(gpu.raw())) as usize)
        .collect();
    let work = |index: usize| {
        let buffer = gpu.allocate::<u8>(1 << 14).unwrap();
        for round in 0..50 {
            let value = (index * 50 + round) as u8;
            enqueue!(clEnqueueFillBuffer(
                gpu.queue(),
                buffer.raw(),
                source(&[value]),
                1,
                0,
                1 << 14
            ));
            assert_eq!(read(gpu.queue(), buffer.raw(), 100), [value; 100]);
            call!(clWaitForEvents(1, &(gates[4 * round + index] as cl_event)));
            call!(clSetUserEventStatus(
                gates[4 * round + index + 1] as cl_event,
                CL_COMPLETE
            ));
        }
    };
    call!(clSetUserEventStatus(gates[0] as cl_event, CL_COMPLETE));
    thread::scope(|scope| (0..4).for_each(|index| drop(scope.spawn(move || work(index)))));
    release!(clReleaseEvent, gates.iter().map(|&gate| gate as cl_event));
}
