//! A process that runs out of address space, or forks. Each test does that to a process of its own.

use crate::process::in_own_process;
use crate::raw::*;
use std::ffi::c_char;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::time::{Duration, Instant};

const LARGE: usize = 96 << 20;

/// Runs `work` with room for only half of [`LARGE`] more.
fn short_of_address_space(work: impl FnOnce()) {
    let statm = std::fs::read_to_string("/proc/self/statm").unwrap();
    let pages: u64 = statm.split(' ').next().unwrap().parse().unwrap();
    let limit = |bytes| {
        let limit = libc::rlimit {
            rlim_cur: bytes,
            rlim_max: libc::RLIM_INFINITY,
        };
        // SAFETY: the structure outlives the call.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
    };
    // SAFETY: the call has no preconditions.
    let page_bytes = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64;
    limit(pages * page_bytes + LARGE as u64 / 2);
    work();
    limit(libc::RLIM_INFINITY);
}

/// A GPU's memory need not take address space.
fn runs_on_the_cpu(gpu: &Gpu) -> bool {
    let name = gpu.device().name().unwrap();
    name.contains("llvmpipe") || name.contains("SwiftShader")
}

#[test]
fn memory_that_cannot_be_had_is_an_error() {
    if !in_own_process("failures::memory_that_cannot_be_had_is_an_error") {
        return;
    }
    let gpu = tuff();
    let small = gpu.buffer(&[7i32]).unwrap();
    let pixels = vec![[0u8; 4]; LARGE / 4];
    gpu.finish().unwrap();
    short_of_address_space(|| {
        let filled = gpu
            .allocate::<u8>(LARGE)
            .and_then(|large| gpu.write(&large, &[1; 4096]));
        let image = gpu.image([4096, 4096], &pixels[..4096 * 4096]);
        assert!(!runs_on_the_cpu(&gpu) || (filled.is_err() && image.is_err()));
    });
    assert_eq!(gpu.read(&small).unwrap(), [7]);
}

#[test]
fn a_command_that_fails_after_its_call_is_reported() {
    static TOLD: AtomicU32 = AtomicU32::new(0);
    extern "C" fn tell(message: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        // SAFETY: the message is a C string.
        if unsafe { std::ffi::CStr::from_ptr(message) }
            .to_bytes()
            .starts_with(b"an enqueued command failed")
        {
            TOLD.fetch_add(1, SeqCst);
        }
    }
    if !in_own_process("failures::a_command_that_fails_after_its_call_is_reported") {
        return;
    }
    let gpu = tuff();
    if !runs_on_the_cpu(&gpu) {
        return;
    }
    let device = gpu.device().raw();
    let context = make!(clCreateContext(null(), 1, &device, Some(tell), null_mut()));
    let queue = make!(clCreateCommandQueue(context, device, 0));
    let small = make!(clCreateBuffer(context, 0, 4, null_mut()));
    // It gets its memory when it is first used.
    let large = make!(clCreateBuffer(
        context,
        CL_MEM_ALLOC_HOST_PTR,
        LARGE,
        null_mut()
    ));

    let finish = || code!(clFinish(queue));
    let blocking_read = || {
        code!(clEnqueueReadBuffer(
            queue,
            small,
            CL_TRUE,
            0,
            4,
            target(&mut [0u32]),
            0,
            null(),
            null_mut()
        ))
    };
    let wait_for_marker = || {
        let marker = after!([], clEnqueueMarkerWithWaitList(queue));
        let code = code!(clWaitForEvents(1, &marker));
        call!(clReleaseEvent(marker));
        code
    };
    let waits: [&dyn Fn() -> i32; 3] = [&finish, &blocking_read, &wait_for_marker];
    for (round, wait) in (1..).zip(waits) {
        let gate = make!(clCreateUserEvent(context));
        call!(clEnqueueCopyBuffer(
            queue,
            small,
            large,
            0,
            0,
            4,
            1,
            &gate,
            null_mut()
        ));
        short_of_address_space(|| {
            call!(clSetUserEventStatus(gate, CL_COMPLETE));
            assert_eq!(wait(), CL_OUT_OF_RESOURCES);
        });
        assert_eq!(wait(), CL_SUCCESS);
        let start = Instant::now();
        while TOLD.load(SeqCst) < round {
            assert!(
                start.elapsed() < Duration::from_secs(60),
                "the callback hears nothing"
            );
            std::thread::yield_now();
        }
        call!(clReleaseEvent(gate));
    }
    release!(clReleaseMemObject, [small, large]);
    call!(clReleaseCommandQueue(queue));
    call!(clReleaseContext(context));
}

/// Whether `work` gives true in a fork of this process, without hanging.
fn holds_in_a_fork(work: impl FnOnce() -> bool) -> bool {
    // SAFETY: the child runs only `work`, and ends without the parent's exit handlers.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(60);
            libc::_exit(if work() { 0 } else { 1 });
        }
        let mut status = -1;
        libc::waitpid(child, &mut status, 0);
        status == 0
    }
}

#[test]
fn a_forked_child_gets_errors_and_its_parent_goes_on() {
    if !in_own_process("failures::a_forked_child_gets_errors_and_its_parent_goes_on") {
        return;
    }
    let gpu = tuff();
    let kernel = gpu
        .program("kernel void test(global int *p) { ++*p; }", "")
        .kernel("test")
        .unwrap();
    let count = gpu.buffer(&[0i32]).unwrap();
    gpu.launch(&kernel, &[&count], &[1], &[]).unwrap();
    assert!(holds_in_a_fork(|| {
        let device = gpu.device().raw();
        gpu.enqueue(&kernel, &[1], &[]).is_err()
            && gpu.read(&count).is_err()
            && code!(clFinish(gpu.queue())) == CL_OUT_OF_RESOURCES
            && try_make!(clCreateContext(null(), 1, &device, None, null_mut()))
                == Err(CL_OUT_OF_RESOURCES)
            && gpu.device().name().is_ok()
            && code!(clReleaseMemObject(count.raw())) == CL_SUCCESS
            && code!(clReleaseCommandQueue(gpu.queue())) == CL_SUCCESS
    }));
    assert_eq!(gpu.read(&count).unwrap(), [1]);
}
