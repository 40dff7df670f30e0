//! Pipes.

use crate::raw::*;

const SOURCE: &str = "
    kernel void put(write_only pipe int2 to, global int *refused) {
        int2 packet = (int2)(get_global_id(0), 7);
        if (write_pipe(to, &packet)) atomic_inc(refused);
    }
    kernel void take(read_only pipe int2 from, global int *counts) {
        reserve_id_t reserved = work_group_reserve_read_pipe(from, get_local_size(0));
        int2 packet;
        if (is_valid_reserve_id(reserved) && !read_pipe(from, reserved, get_local_id(0), &packet) && packet.y == 7)
            atomic_inc(&counts[packet.x]);
        if (is_valid_reserve_id(reserved)) work_group_commit_read_pipe(from, reserved);
    }";

#[test]
fn each_packet_that_fits_is_read_once() {
    let gpu = tuff();
    let program = gpu.program(SOURCE, "-cl-std=CL3.0");
    let pipe = make!(clCreatePipe(gpu.raw(), 0, 8, 24, null()));
    let [put, take] = ["put", "take"].map(|name| program.kernel(name).unwrap());
    // The counts pass the number of slots.
    for _ in 0..3 {
        let refused = gpu.buffer(&[0i32]).unwrap();
        let counts = gpu.buffer(&[0i32; 32]).unwrap();
        gpu.launch(&put, &[&[pipe as usize], &refused], &[32], &[])
            .unwrap();
        gpu.launch(&take, &[&[pipe as usize], &counts], &[32], &[8])
            .unwrap();
        let counts = gpu.read(&counts).unwrap();
        assert_eq!(
            (
                gpu.read(&refused).unwrap()[0],
                counts.iter().sum(),
                counts.iter().max()
            ),
            (8, 24, Some(&1))
        );
    }
    assert_eq!(info!(u32, clGetPipeInfo(pipe, CL_PIPE_MAX_PACKETS)), 24);
    assert_eq!(
        code!(clSetKernelArg(put.raw(), 1, 8, source(&[pipe]))),
        CL_INVALID_MEM_OBJECT
    );
    assert_eq!(
        code!(clEnqueueReadBuffer(
            gpu.queue(),
            pipe,
            CL_TRUE,
            0,
            1,
            target(&mut [0u8]),
            0,
            null(),
            null_mut()
        )),
        CL_INVALID_MEM_OBJECT
    );
    assert_eq!(
        try_make!(clCreatePipe(gpu.raw(), 0, 0, 1, null())),
        Err(CL_INVALID_PIPE_SIZE)
    );
    call!(clReleaseMemObject(pipe));
}
