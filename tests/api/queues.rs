//! One queue is held up in a way that only another can end, so each test finishes only if the queues are independent.

use crate::process::in_own_process;
use crate::raw::*;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::mpsc;
use std::time::Duration;

/// Ends the process unless it is dropped within two minutes, as a hung test would end nothing.
pub struct Watchdog(#[expect(dead_code, reason = "held to be dropped")] mpsc::Sender<()>);

impl Watchdog {
    pub fn start() -> Self {
        let (sender, dropped) = mpsc::channel();
        std::thread::spawn(move || {
            if dropped.recv_timeout(Duration::from_secs(120))
                == Err(mpsc::RecvTimeoutError::Timeout)
            {
                eprintln!("one queue has held up another");
                std::process::abort();
            }
        });
        Watchdog(sender)
    }
}

fn launch(
    queue: cl_command_queue,
    kernel: &tuff_tests::Kernel,
    items: usize,
    events: &[cl_event],
) -> cl_event {
    after!(
        *events,
        clEnqueueNDRangeKernel(queue, kernel.raw(), 1, null(), &items, null())
    )
}

/// Small and large transfers and a new kernel, with their results checked.
fn keep_busy(gpu: &Gpu) {
    let double = gpu.program(
        "kernel void test(global int *x) { x[get_global_id(0)] *= 2; }",
        "",
    );
    let double = double.kernel("test").unwrap();
    for count in [4, 1 << 20] {
        let numbers = gpu.buffer(&vec![21i32; count]).unwrap();
        gpu.launch(&double, &[&numbers], &[count], &[]).unwrap();
        assert!(
            gpu.read(&numbers)
                .unwrap()
                .iter()
                .all(|&number| number == 42)
        );
    }
    gpu.finish().unwrap();
}

/// lavapipe before Mesa 25 ends a kernel's loops after 65,535 iterations, and the launch then fails.
pub fn runs_long_loops() -> bool {
    let gpu = tuff();
    let text = "kernel void test(global uint *x) { for (uint i = x[1]; i; i--) *x = *x * 3 + i; }";
    let kernel = gpu.program(text, "").kernel("test").unwrap();
    let words = gpu.buffer(&[0u32, 100_000]).unwrap();
    gpu.launch(&kernel, &[&words], &[1], &[]).unwrap();
    gpu.finish().is_ok()
}

#[test]
fn finishing_a_queue_does_not_wait_for_another_queue_s_kernel() {
    let gpu = tuff();
    // The kernel occupies the whole device, and runs until the host writes to shared memory.
    if svm_capabilities(&gpu) & CL_DEVICE_SVM_ATOMICS == 0
        || !runs_long_loops()
        || !in_own_process("queues::finishing_a_queue_does_not_wait_for_another_queue_s_kernel")
    {
        return;
    }
    let _watchdog = Watchdog::start();
    let text = "kernel void test(global atomic_uint *flag) { while (!atomic_load(flag)) {} }";
    let spin = gpu.program(text, "-cl-std=CL3.0").kernel("test").unwrap();
    let pointer = code!(clSVMAlloc(
        gpu.raw(),
        CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS,
        4,
        0
    ));
    // SAFETY: the allocation is aligned, and is freed after the last use of this.
    let flag = unsafe { AtomicU32::from_ptr(pointer.cast()) };
    call!(clSetKernelArgSVMPointer(spin.raw(), 0, pointer));
    let busy = new_queue(&gpu, 0);
    flag.store(1, SeqCst);
    call!(clReleaseEvent(launch(busy, &spin, 1, &[])));
    call!(clFinish(busy));
    keep_busy(&gpu);

    flag.store(0, SeqCst);
    let spinning = launch(busy, &spin, 1, &[]);
    call!(clFlush(busy));
    gpu.finish().unwrap();
    let marker = after!([], clEnqueueMarkerWithWaitList(gpu.queue()));
    call!(clWaitForEvents(1, &marker));
    assert!(status(spinning) > CL_COMPLETE);

    // A marker that names the kernel does wait for it.
    let follower = after!([spinning], clEnqueueMarkerWithWaitList(gpu.queue()));
    assert!(status(follower) > CL_COMPLETE);
    flag.store(1, SeqCst);
    gpu.finish().unwrap();
    assert_eq!([status(spinning), status(follower)], [CL_COMPLETE; 2]);

    release!(clReleaseEvent, [spinning, marker, follower]);
    call!(clReleaseCommandQueue(busy));
    code!(clSVMFree(gpu.raw(), pointer));
}

#[cfg(unix)]
#[test]
fn a_queue_runs_while_another_s_output_is_blocked() {
    use std::fs::File;
    use std::io::Read;
    use std::os::fd::{AsRawFd, FromRawFd};

    const LINES: usize = 20_000;
    if !in_own_process("queues::a_queue_runs_while_another_s_output_is_blocked") {
        return;
    }
    let gpu = tuff();
    let _watchdog = Watchdog::start();
    let text = r#"kernel void test() { printf("more than a pipe holds\n"); }"#;
    let print = gpu.program(text, "").kernel("test").unwrap();
    let (mut reader, writer) = std::io::pipe().unwrap();
    // SAFETY: both descriptors are open, and the copy of standard output is this test's own.
    let standard_output = unsafe {
        let copy = File::from_raw_fd(libc::dup(libc::STDOUT_FILENO));
        libc::dup2(writer.as_raw_fd(), libc::STDOUT_FILENO);
        copy
    };

    let printing = new_queue(&gpu, 0);
    let third = new_queue(&gpu, 0);
    let printed = launch(printing, &print, LINES, &[]);
    let same_queue = after!([], clEnqueueMarkerWithWaitList(printing));
    let dependant = after!([printed], clEnqueueMarkerWithWaitList(third));
    call!(clSetEventCallback(
        printed,
        CL_COMPLETE,
        Some(ignore),
        null_mut()
    ));
    // Once the first byte is there, the rest is being written.
    let mut output = vec![0; LINES * "more than a pipe holds\n".len()];
    reader.read_exact(&mut output[..1]).unwrap();

    keep_busy(&gpu);
    let events = [printed, same_queue, dependant];
    let early = events.map(status);
    reader.read_exact(&mut output[1..]).unwrap();
    call!(clWaitForEvents(3, events.as_ptr()));
    // SAFETY: as above.
    unsafe { libc::dup2(standard_output.as_raw_fd(), libc::STDOUT_FILENO) };

    assert!(
        early.iter().all(|&status| status > CL_COMPLETE),
        "{early:?}"
    );
    assert!(output == "more than a pipe holds\n".repeat(LINES).as_bytes());
    release!(clReleaseEvent, events);
    release!(clReleaseCommandQueue, [printing, third]);
}

#[cfg(unix)]
extern "C" fn ignore(_: cl_event, _: i32, _: *mut c_void) {}

#[test]
fn a_queue_runs_while_another_waits_for_child_kernels() {
    let gpu = tuff();
    if !has_device_enqueue(&gpu) {
        return;
    }
    let _watchdog = Watchdog::start();
    let text = "void again(global int *stop, global int *rounds) {
        ++*rounds;
        if (!*stop) enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1), ^{ again(stop, rounds); });
    }
    kernel void test(global int *stop, global int *rounds) { again(stop, rounds); }";
    let parent = gpu.program(text, "-cl-std=CL3.0").kernel("test").unwrap();
    let stop = gpu.buffer(&[0i32]).unwrap();
    let rounds = gpu.buffer(&[0i32]).unwrap();
    parent.set_args(&[&stop, &rounds]).unwrap();
    let on_device = default_device_queue(&gpu).unwrap();
    let waiting = new_queue(&gpu, 0);
    let ended = launch(waiting, &parent, 1, &[]);
    // Its descendants still have the queue that it was enqueued with.
    call!(clReleaseCommandQueue(on_device));

    while gpu.read(&rounds).unwrap()[0] < 3 {}
    keep_busy(&gpu);
    assert!(status(ended) > CL_COMPLETE);
    gpu.write(&stop, &[1]).unwrap();
    call!(clWaitForEvents(1, &ended));
    call!(clReleaseEvent(ended));
    call!(clReleaseCommandQueue(waiting));
}

/// Each is made in steps, between which the other thread has the context's lock.
#[test]
fn large_transfers_on_two_queues_share_one_buffer() {
    const HALF: usize = 3 << 20;
    let gpu = tuff();
    let whole = gpu.allocate::<u8>(2 * HALF).unwrap();
    std::thread::scope(|scope| {
        for half in 0..2 {
            let gpu = &gpu;
            let whole = &whole;
            scope.spawn(move || {
                let queue = new_queue(gpu, 0);
                for round in 0..8 {
                    let written = vec![(2 * round + half) as u8; HALF];
                    let mut seen = vec![0xff; HALF];
                    enqueue!(clEnqueueWriteBuffer(
                        queue,
                        whole.raw(),
                        CL_FALSE,
                        half * HALF,
                        HALF,
                        source(&written)
                    ));
                    enqueue!(clEnqueueReadBuffer(
                        queue,
                        whole.raw(),
                        CL_TRUE,
                        half * HALF,
                        HALF,
                        target(&mut seen)
                    ));
                    assert!(seen == written);
                }
                call!(clReleaseCommandQueue(queue));
            });
        }
    });
}
