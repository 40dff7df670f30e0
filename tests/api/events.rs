//! Events, queues and their order.

use crate::raw::*;
use std::sync::mpsc;
use std::time::Duration;

fn fill(queue: cl_command_queue, buffer: cl_mem, value: u8, events: &[cl_event]) -> cl_event {
    after!(
        events,
        clEnqueueFillBuffer(queue, buffer, source(&[value]), 1, 0, 1 << 14)
    )
}

fn wait(event: cl_event) -> i32 {
    code!(clWaitForEvents(1, &event))
}

/// The statuses that a callback for `wanted` is called with.
fn listen(event: cl_event, wanted: i32) -> impl FnOnce() -> i32 {
    extern "C" fn send(_: cl_event, status: i32, data: *mut c_void) {
        // SAFETY: it is the box made below, and each callback runs once.
        unsafe { Box::from_raw(data.cast::<mpsc::Sender<i32>>()) }
            .send(status)
            .unwrap();
    }
    let (sender, receiver) = mpsc::channel::<i32>();
    call!(clSetEventCallback(
        event,
        wanted,
        Some(send),
        Box::into_raw(Box::new(sender)).cast()
    ));
    move || {
        receiver
            .recv_timeout(Duration::from_secs(60))
            .expect("the callback runs")
    }
}

#[test]
fn a_user_event_holds_up_its_queue_and_no_other() {
    let gpu = tuff();
    let buffer = gpu.buffer(&[0u8; 1 << 14]).unwrap();
    let other = new_queue(&gpu, 0);
    let gate = make!(clCreateUserEvent(gpu.raw()));
    let mut late = [0u8; 4];
    let held = fill(gpu.queue(), buffer.raw(), 1, &[gate]);
    let behind = after!(
        [],
        clEnqueueWriteBuffer(gpu.queue(), buffer.raw(), CL_FALSE, 0, 4, target(&mut late))
    );
    assert_eq!(read(other, buffer.raw(), 4), [0; 4]);
    assert_eq!([status(held), status(behind)], [CL_QUEUED; 2]);
    late.fill(9);
    std::hint::black_box(&late);
    call!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(wait(behind), CL_SUCCESS);
    assert_eq!(read(other, buffer.raw(), 5), [9, 9, 9, 9, 1]);
    assert_eq!(
        code!(clSetUserEventStatus(gate, CL_COMPLETE)),
        CL_INVALID_OPERATION
    );
    release!(clReleaseEvent, [gate, held, behind]);
    call!(clReleaseCommandQueue(other));
}

#[test]
fn a_failure_reaches_dependants_and_leaves_the_queue_usable() {
    let gpu = tuff();
    let buffer = gpu.buffer(&[5u8; 1 << 14]).unwrap();
    let other = new_queue(&gpu, 0);
    let gate = make!(clCreateUserEvent(gpu.raw()));
    let first = fill(gpu.queue(), buffer.raw(), 1, &[gate]);
    let second = fill(other, buffer.raw(), 2, &[first]);
    let heard = listen(second, CL_COMPLETE);
    call!(clSetUserEventStatus(gate, -77));
    assert_eq!(wait(second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert!(status(first) < 0 && heard() < 0);
    let blocking = code!(clEnqueueReadBuffer(
        other,
        buffer.raw(),
        CL_TRUE,
        0,
        1,
        target(&mut [0u8]),
        1,
        &gate,
        null_mut()
    ));
    assert_eq!(blocking, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    assert_eq!(read(gpu.queue(), buffer.raw(), 2), [5, 5]);
    release!(clReleaseEvent, [gate, first, second]);
    call!(clReleaseCommandQueue(other));
}

#[test]
fn an_out_of_order_queue_runs_what_is_ready_up_to_a_barrier() {
    let gpu = tuff();
    let buffer = gpu.allocate::<u8>(1 << 14).unwrap();
    let queue = new_queue(&gpu, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    let gate = make!(clCreateUserEvent(gpu.raw()));
    let held = fill(queue, buffer.raw(), 1, &[gate]);
    let marker = after!([], clEnqueueMarkerWithWaitList(queue));
    let free = fill(queue, buffer.raw(), 2, &[]);
    assert_eq!(wait(free), CL_SUCCESS);
    enqueue!(clEnqueueBarrierWithWaitList(queue));
    let last = fill(queue, buffer.raw(), 3, &[]);
    assert_eq!([status(marker), status(last)], [CL_QUEUED; 2]);
    call!(clSetUserEventStatus(gate, CL_COMPLETE));
    call!(clFinish(queue));
    assert_eq!([status(marker), status(last)], [CL_COMPLETE; 2]);
    assert_eq!(read(queue, buffer.raw(), 1), [3]);
    release!(clReleaseEvent, [gate, held, marker, free, last]);
    call!(clReleaseCommandQueue(queue));
}

#[test]
fn callbacks_run_though_nobody_waits() {
    let gpu = tuff();
    let buffer = gpu.allocate::<u8>(1 << 14).unwrap();
    let gate = make!(clCreateUserEvent(gpu.raw()));
    let free = fill(gpu.queue(), buffer.raw(), 1, &[]);
    assert_eq!(listen(free, CL_COMPLETE)(), CL_COMPLETE);
    let held = fill(gpu.queue(), buffer.raw(), 2, &[gate]);
    let heard = [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE].map(|wanted| listen(held, wanted));
    call!(clReleaseEvent(held));
    call!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!(
        heard.map(|heard| heard()),
        [CL_SUBMITTED, CL_RUNNING, CL_COMPLETE]
    );
    release!(clReleaseEvent, [gate, free]);
}

#[test]
fn a_callback_may_free_a_blocked_thread() {
    extern "C" fn open(_: cl_event, _: i32, gate: *mut c_void) {
        call!(clSetUserEventStatus(gate, CL_COMPLETE));
        call!(clReleaseEvent(gate));
    }
    let gpu = tuff();
    let buffer = gpu.allocate::<u8>(1 << 14).unwrap();
    for value in 0..100 {
        let gate = make!(clCreateUserEvent(gpu.raw()));
        let first = fill(gpu.queue(), buffer.raw(), 255, &[]);
        let held = fill(gpu.queue(), buffer.raw(), value, &[gate]);
        call!(clSetEventCallback(first, CL_COMPLETE, Some(open), gate));
        assert_eq!(read(gpu.queue(), buffer.raw(), 1), [value]);
        release!(clReleaseEvent, [first, held]);
    }
}

#[test]
fn polling_an_event_ends_without_a_flush() {
    let gpu = tuff();
    let buffer = gpu.allocate::<u8>(1 << 14).unwrap();
    let mut seen = [0u8; 2];
    let filled = fill(gpu.queue(), buffer.raw(), 4, &[]);
    let event = after!(
        [],
        clEnqueueReadBuffer(gpu.queue(), buffer.raw(), CL_FALSE, 0, 2, target(&mut seen))
    );
    while status(event) != CL_COMPLETE {
        std::thread::yield_now();
    }
    assert_eq!(seen, [4, 4]);
    release!(clReleaseEvent, [filled, event]);
}

/// More commands than one batch has timestamps for.
#[test]
fn profiling_times_ascend() {
    let gpu = tuff();
    let buffer = gpu.allocate::<u8>(1 << 14).unwrap();
    let queue = new_queue(&gpu, CL_QUEUE_PROFILING_ENABLE);
    let command = |index| match index % 7 {
        0 => after!([], clEnqueueMarkerWithWaitList(queue)),
        _ => fill(queue, buffer.raw(), 1, &[]),
    };
    let events: Vec<_> = (0..300).map(command).collect();
    call!(clFinish(queue));
    let mut last_end = 0;
    for event in events {
        let names = [
            CL_PROFILING_COMMAND_QUEUED,
            CL_PROFILING_COMMAND_SUBMIT,
            CL_PROFILING_COMMAND_START,
            CL_PROFILING_COMMAND_END,
        ];
        let times = names.map(|name| info!(u64, clGetEventProfilingInfo(event, name)));
        assert!(
            times.is_sorted() && times[0] > 0 && last_end <= times[2],
            "{times:?} after {last_end}"
        );
        last_end = times[3];
        call!(clReleaseEvent(event));
    }
    let plain = fill(gpu.queue(), buffer.raw(), 1, &[]);
    wait(plain);
    let asked = code!(clGetEventProfilingInfo(
        plain,
        CL_PROFILING_COMMAND_END,
        0,
        null_mut(),
        null_mut()
    ));
    assert_eq!(asked, CL_PROFILING_INFO_NOT_AVAILABLE);
    call!(clReleaseEvent(plain));
    call!(clReleaseCommandQueue(queue));
}

#[test]
fn work_goes_on_after_its_objects_are_released() {
    let gpu = tuff();
    let context = make!(clCreateContext(
        null(),
        1,
        &gpu.device().raw(),
        None,
        null_mut()
    ));
    let queue = make!(clCreateCommandQueue(context, gpu.device().raw(), 0));
    let buffer = make!(clCreateBuffer(context, 0, 1 << 14, null_mut()));
    let gate = make!(clCreateUserEvent(context));
    let mut seen = [0u8; 2];
    call!(clReleaseEvent(fill(queue, buffer, 6, &[gate])));
    let event = after!(
        [],
        clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 2, target(&mut seen))
    );
    let heard = listen(event, CL_COMPLETE);
    call!(clReleaseEvent(event));
    call!(clReleaseContext(context));
    call!(clReleaseCommandQueue(queue));
    call!(clReleaseMemObject(buffer));
    call!(clSetUserEventStatus(gate, CL_COMPLETE));
    assert_eq!((heard(), seen), (CL_COMPLETE, [6, 6]));
    call!(clReleaseEvent(gate));
}

#[test]
fn a_long_backlog_runs_whole_and_in_order() {
    const COUNT: u32 = 3000;
    let gpu = tuff();
    for properties in [0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE] {
        let queues = [(); 7].map(|()| new_queue(&gpu, properties));
        let words = gpu.buffer(&[0u32; COUNT as usize + 1]).unwrap();
        gpu.write(&words, &[9]).unwrap();
        // Each command passes the word on, from a queue of its own.
        let mut chain = vec![make!(clCreateUserEvent(gpu.raw()))];
        for (index, &queue) in (0..COUNT as usize).zip(queues.iter().cycle()) {
            chain.push(after!(
                [chain[index]],
                clEnqueueCopyBuffer(queue, words.raw(), words.raw(), 4 * index, 4 * index + 4, 4)
            ));
        }
        call!(clSetUserEventStatus(chain[0], CL_COMPLETE));
        call!(clWaitForEvents(COUNT + 1, chain.as_ptr()));
        assert_eq!(gpu.read(&words).unwrap(), [9; COUNT as usize + 1]);
        release!(clReleaseEvent, chain);
        release!(clReleaseCommandQueue, queues);
    }
}
