//! Kernels that enqueue kernels.

use crate::raw::*;

const SOURCE: &str = "
    #define WAIT CLK_ENQUEUE_FLAGS_WAIT_KERNEL
    void grow(global int *x, int depth) {
        atomic_inc(x);
        if (depth) enqueue_kernel(get_default_queue(), WAIT, ndrange_1D(2), ^{ grow(x, depth - 1); });
    }
    kernel void tree(global int *x) {
        clk_event_t grown, gate = create_user_event();
        enqueue_kernel(get_default_queue(), WAIT, ndrange_1D(1), 0, NULL, &grown, ^{ grow(x, 4); });
        clk_event_t both[] = {grown, gate};
        enqueue_kernel(get_default_queue(), WAIT, ndrange_1D(4, 4), 2, both, NULL, ^(local void *room) {
            local int *ids = room;
            ids[get_local_id(0)] = get_local_id(0);
            barrier(CLK_LOCAL_MEM_FENCE);
            x[1 + get_local_id(0)] = x[0] + ids[3 - get_local_id(0)];
        }, 16u);
        enqueue_kernel(get_default_queue(), WAIT, ndrange_1D(1), ^{ set_user_event_status(gate, CL_COMPLETE); });
    }
    global ulong times[2];
    kernel void timed(global int *x) {
        enqueue_kernel(get_default_queue(), WAIT, ndrange_1D(1), ^{
            clk_event_t inner;
            enqueue_kernel(get_default_queue(), WAIT, ndrange_1D(1), 0, NULL, &inner, ^{ x[0] = 1; });
            capture_event_profiling_info(inner, CLK_PROFILING_COMMAND_EXEC_TIME, times);
        });
    }
    kernel void look(global int *x) { x[1] = times[0] > 0 && times[1] >= times[0]; }
    kernel void timed_late(global int *x) {
        clk_event_t ended;
        times[0] = times[1] = x[1] = 0;
        enqueue_kernel(get_default_queue(), WAIT, ndrange_1D(1), 0, NULL, &ended, ^{ x[0] = 2; });
        enqueue_kernel(get_default_queue(), WAIT, ndrange_1D(1), 1, &ended, NULL, ^{
            capture_event_profiling_info(ended, CLK_PROFILING_COMMAND_EXEC_TIME, times);
            x[1] = times[0] > 0 && times[1] >= times[0];
        });
    }
    kernel void stuck(global int *x) {
        clk_event_t never = create_user_event();
        x[0] = enqueue_kernel(get_default_queue(), WAIT, ndrange_1D(1), 1, &never, NULL, ^{ x[1] = 1; });
    }";

#[test]
fn a_kernel_ends_after_all_its_descendants() {
    let gpu = tuff();
    let create = || default_device_queue(&gpu);
    if !has_device_enqueue(&gpu) {
        return assert_eq!(create(), Err(CL_INVALID_QUEUE_PROPERTIES));
    }
    let program = gpu.program(SOURCE, "-cl-std=CL3.0");
    let x = gpu.buffer(&[0i32; 5]).unwrap();
    let launch = |name| gpu.launch(&program.kernel(name).unwrap(), &[&x], &[1], &[]);
    launch("stuck").unwrap();
    assert!(gpu.read(&x).unwrap()[0] < 0, "there is no default queue");
    gpu.write(&x, &[0]).unwrap();

    let queue = create().unwrap();
    assert_eq!(
        (create(), code!(clFinish(queue))),
        (Ok(queue), CL_INVALID_COMMAND_QUEUE)
    );
    launch("tree").unwrap();
    assert_eq!(gpu.read(&x).unwrap(), [31, 34, 33, 32, 31]);
    launch("timed").and_then(|()| launch("look")).unwrap();
    assert_eq!(gpu.read(&x).unwrap()[..2], [1, 1]);
    launch("timed_late").unwrap();
    assert_eq!(
        gpu.read(&x).unwrap()[..2],
        [2, 1],
        "the times of an event that has ended are there at once"
    );
    launch("stuck").unwrap();
    assert!(gpu.finish().is_err());
    (0..2).for_each(|_| call!(clReleaseCommandQueue(queue)));
}
