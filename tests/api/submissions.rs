//! Long work is spread over short submissions. Each test runs in a process whose limit is so short that every launch
//! that can be cut is.

use crate::process::{is_rerun, rerun};
use crate::queues::{Watchdog, runs_long_loops};
use crate::raw::*;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

const TINY_LIMIT: (&str, &str) = ("TUFF_SUBMISSION_MS", "0.001");

/// In the first process, runs the test `name` again and gives its standard output and its number of submissions.
fn observe(name: &str, (setting, value): (&str, &str)) -> Option<(String, usize)> {
    if is_rerun() {
        return None;
    }
    let settings = [(setting, value.as_ref()), ("TUFF_STATS", "1".as_ref())];
    let [out, stats] = rerun(&["--exact", &format!("submissions::{name}")], &settings);
    let row = stats.lines().find(|line| line.ends_with(" submission"));
    let count = row.expect(&stats).split_whitespace().nth(1).unwrap();
    Some((out, count.parse().unwrap()))
}

/// Enough work-items to fill the device `times` over.
fn fillings(gpu: &Gpu, times: usize) -> usize {
    let units: u32 = gpu.device().info(CL_DEVICE_MAX_COMPUTE_UNITS).unwrap();
    units as usize * 2048 * times
}

#[test]
fn slices_see_the_whole_launch() {
    if let Some((_, count)) = observe("slices_see_the_whole_launch", TINY_LIMIT) {
        return assert!(count >= 4 * 8, "{count}");
    }
    let gpu = tuff();
    let text = "kernel void test(global uint *out, uint rounds) {
        uint sum = 0, at = 0;
        for (int axis = 2; axis >= 0; axis--) {
            sum = sum * 31 + get_group_id(axis) + 3 * get_num_groups(axis) + 5 * get_global_size(axis);
            at = at * get_global_size(axis) + get_global_id(axis) - get_global_offset(axis);
        }
        for (uint i = 0; i < rounds; i++) out[at] += sum;
    }";
    let kernel = gpu.program(text, "-cl-std=CL3.0").kernel("test").unwrap();
    let local = [8, 4, 2];
    let depth = fillings(&gpu, 10).div_ceil(56 * 20).next_multiple_of(2);
    // The second has partial groups along two edges.
    for (global, offset) in [([56, 20, depth], [0; 3]), ([59, 21, depth], [7, 0, 1])] {
        let items = global.iter().product();
        let out = gpu.buffer(&vec![0u32; items]).unwrap();
        kernel.set_args(&[&out, &1u32]).unwrap();
        for _ in 0..2 {
            enqueue!(clEnqueueNDRangeKernel(
                gpu.queue(),
                kernel.raw(),
                3,
                offset.as_ptr(),
                global.as_ptr(),
                local.as_ptr()
            ));
        }
        let expected = (0..items).map(|at| {
            let id = [
                at % global[0],
                at / global[0] % global[1],
                at / global[0] / global[1],
            ];
            let term = |axis: usize| {
                id[axis] / local[axis] + 3 * global[axis].div_ceil(local[axis]) + 5 * global[axis]
            };
            2 * (0..3).rev().fold(0, |sum, axis| sum * 31 + term(axis)) as u32
        });
        assert!(gpu.read(&out).unwrap().into_iter().eq(expected));
    }
}

#[test]
fn slices_print_once_and_are_profiled_as_one() {
    if let Some((out, count)) = observe("slices_print_once_and_are_profiled_as_one", TINY_LIMIT) {
        for eighth in 0..8 {
            assert_eq!(out.matches(&format!("<{eighth}>")).count(), 1, "{out}");
        }
        return assert!(count >= 8, "{count}");
    }
    let gpu = tuff();
    let text = r#"kernel void test(uint step) {
        for (uint i = 0; i * step < get_global_size(0); i++) if (i * step == get_global_id(0)) printf("<%u>", i);
    }"#;
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    let items = fillings(&gpu, 16);
    kernel.set_args(&[&(items as u32 / 8)]).unwrap();
    let queue = new_queue(&gpu, CL_QUEUE_PROFILING_ENABLE);
    let launch = after!(
        [],
        clEnqueueNDRangeKernel(queue, kernel.raw(), 1, null(), &items, &64)
    );
    let marker = after!([], clEnqueueMarkerWithWaitList(queue));
    call!(clFinish(queue));
    let times = [
        (launch, CL_PROFILING_COMMAND_QUEUED),
        (launch, CL_PROFILING_COMMAND_SUBMIT),
        (launch, CL_PROFILING_COMMAND_START),
        (launch, CL_PROFILING_COMMAND_END),
        (marker, CL_PROFILING_COMMAND_START),
    ]
    .map(|(event, name)| info!(u64, clGetEventProfilingInfo(event, name)));
    assert!(times.is_sorted() && times[2] < times[3], "{times:?}");
    release!(clReleaseEvent, [launch, marker]);
    call!(clReleaseCommandQueue(queue));
}

#[test]
fn groups_that_may_wait_for_one_another_stay_together() {
    const NAME: &str = "groups_that_may_wait_for_one_another_stay_together";
    if let Some((_, count)) = observe(NAME, TINY_LIMIT) {
        return assert_eq!(count, 1);
    }
    let gpu = tuff();
    let text = "kernel void test(volatile global int *open) { while (!*open) {} }";
    let items = fillings(&gpu, 2);
    let mut one = [1i32];
    let flags = CL_MEM_COPY_HOST_PTR;
    let open = make!(clCreateBuffer(gpu.raw(), flags, 4, target(&mut one)));
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    set_mem(&kernel, 0, open);
    gpu.enqueue(&kernel, &[items], &[64]).unwrap();
    gpu.finish().unwrap();
    call!(clReleaseMemObject(open));
}

#[test]
fn enqueuing_does_not_wait_for_the_slices() {
    if !is_rerun() {
        let name = "submissions::enqueuing_does_not_wait_for_the_slices";
        rerun(&["--exact", name], &[(TINY_LIMIT.0, TINY_LIMIT.1.as_ref())]);
        return;
    }
    let gpu = tuff();
    if svm_capabilities(&gpu) & CL_DEVICE_SVM_ATOMICS == 0 || !runs_long_loops() {
        return;
    }
    let _watchdog = Watchdog::start();
    let text = "kernel void test(global atomic_uint *flag, global uint *out) {
        while (!atomic_load(flag)) {}
        out[get_global_id(0)] = 7;
    }";
    let kernel = gpu.program(text, "-cl-std=CL3.0").kernel("test").unwrap();
    let flags = CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
    let pointer = code!(clSVMAlloc(gpu.raw(), flags, 4, 0));
    // SAFETY: the allocation is aligned, and is freed after the last use of this.
    let flag = unsafe { AtomicU32::from_ptr(pointer.cast()) };
    call!(clSetKernelArgSVMPointer(kernel.raw(), 0, pointer));
    // The second is new to the stream, with its pipeline ready, and its caller must first allocate the buffer.
    for items in [fillings(&gpu, 8), fillings(&gpu, 32)] {
        let out = gpu.allocate_pinned::<u32>(items).unwrap();
        set_mem(&kernel, 1, out.raw());
        flag.store(0, SeqCst);
        gpu.enqueue(&kernel, &[items], &[64]).unwrap();
        flag.store(1, SeqCst);
        assert!(gpu.read(&out).unwrap().iter().all(|&word| word == 7));
    }
    code!(clSVMFree(gpu.raw(), pointer));
}

const COUNT: &str =
    "kernel void test(global uint *x, uint n) { for (uint i = 0; i < n; i++) *x = *x * 3 + i; }";

#[test]
fn a_long_command_buffer_is_not_one_submission() {
    if let Some((_, count)) = observe("a_long_command_buffer_is_not_one_submission", TINY_LIMIT) {
        return assert!(count >= 2 * 50, "{count}");
    }
    let gpu = tuff();
    let kernel = gpu.program(COUNT, "").kernel("test").unwrap();
    let x = gpu.buffer(&[0u32]).unwrap();
    kernel.set_args(&[&x, &1000u32]).unwrap();
    let commands = CommandBuffer::new(&gpu, 0).unwrap();
    for _ in 0..50 {
        commands.launch(&kernel, 1, 1).unwrap();
    }
    commands.finalize().unwrap();
    for _ in 0..2 {
        commands.enqueue().unwrap();
        gpu.finish().unwrap();
    }
    let rounds = (0..100).flat_map(|_| 0..1000);
    let expected = rounds.fold(0u32, |x, i| x.wrapping_mul(3).wrapping_add(i));
    assert_eq!(gpu.read(&x).unwrap(), [expected]);
}

#[test]
fn launches_share_submissions_once_they_are_known_to_be_short() {
    const NAME: &str = "launches_share_submissions_once_they_are_known_to_be_short";
    if let Some((_, count)) = observe(NAME, ("TUFF_SUBMISSION_MS", "1000000")) {
        return assert!(count <= 2 + 1000 / 16, "{count}");
    }
    let gpu = tuff();
    let kernel = gpu.program(COUNT, "").kernel("test").unwrap();
    let x = gpu.buffer(&[0u32]).unwrap();
    gpu.launch(&kernel, &[&x, &8u32], &[1], &[]).unwrap();
    gpu.finish().unwrap();
    for launch in 0..1000u32 {
        gpu.launch(&kernel, &[&x, &(8 + launch % 8)], &[1], &[])
            .unwrap();
    }
    gpu.finish().unwrap();
}

#[test]
fn other_tests_hold_in_slices() {
    let modules = [
        "launches::",
        "device_enqueue::",
        "command_buffers::",
        "printing::many",
        "aliases::",
        "events::",
    ];
    rerun(&modules, &[(TINY_LIMIT.0, TINY_LIMIT.1.as_ref())]);
}
