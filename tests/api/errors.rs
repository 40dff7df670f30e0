//! Misuse gets the specification's code, and a sentence.

use crate::raw::*;
use std::ffi::{CStr, c_char};
use std::sync::Mutex;

#[test]
fn the_context_s_callback_is_told_the_argument_and_the_rule() {
    static HEARD: Mutex<String> = Mutex::new(String::new());
    extern "C" fn hear(text: *const c_char, _: *const c_void, _: usize, _: *mut c_void) {
        // SAFETY: the callback is given a C string.
        *HEARD.lock().unwrap() = unsafe { CStr::from_ptr(text) }.to_string_lossy().into();
    }
    let gpu = tuff();
    let context = make!(clCreateContext(
        null(),
        1,
        &gpu.device().raw(),
        Some(hear),
        null_mut()
    ));
    assert_eq!(
        try_make!(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4, null_mut())),
        Err(CL_INVALID_HOST_PTR)
    );
    assert!(
        HEARD
            .lock()
            .unwrap()
            .starts_with("clCreateBuffer: CL_INVALID_HOST_PTR: host_ptr must")
    );
    call!(clReleaseContext(context));
}

#[test]
fn a_handle_of_the_wrong_kind_is_refused() {
    let gpu = tuff();
    let context = gpu.raw();
    let queue = gpu.queue();
    assert_eq!(code!(clRetainContext(queue)), CL_INVALID_CONTEXT);
    assert_eq!(code!(clFinish(context)), CL_INVALID_COMMAND_QUEUE);
    assert_eq!(code!(clReleaseMemObject(queue)), CL_INVALID_MEM_OBJECT);
    assert_eq!(code!(clReleaseKernel(context)), CL_INVALID_KERNEL);
    assert_eq!(code!(clWaitForEvents(1, &queue)), CL_INVALID_EVENT);
    assert_eq!(
        code!(clEnqueueMarkerWithWaitList(queue, 1, &context, null_mut())),
        CL_INVALID_EVENT_WAIT_LIST
    );
    assert_eq!(
        try_make!(clCreateCommandQueue(context, queue, 0)),
        Err(CL_INVALID_DEVICE)
    );
}

#[test]
fn bad_transfers_are_refused_and_change_nothing() {
    let gpu = tuff();
    let stranger = tuff();
    let queue = gpu.queue();
    let buffer = gpu.buffer(&[1u8; 64]).unwrap();
    let foreign = stranger.allocate::<u8>(64).unwrap();
    let sealed = make!(clCreateBuffer(
        gpu.raw(),
        CL_MEM_HOST_READ_ONLY,
        64,
        null_mut()
    ));
    let write = |mem, offset, len, data| {
        code!(clEnqueueWriteBuffer(
            queue,
            mem,
            CL_TRUE,
            offset,
            len,
            data,
            0,
            null(),
            null_mut()
        ))
    };
    let zeros = [0u8; 64];
    assert_eq!(write(buffer.raw(), 1, 64, source(&zeros)), CL_INVALID_VALUE);
    assert_eq!(
        write(buffer.raw(), usize::MAX, 2, source(&zeros)),
        CL_INVALID_VALUE
    );
    assert_eq!(write(buffer.raw(), 0, 4, null()), CL_INVALID_VALUE);
    assert_eq!(
        write(foreign.raw(), 0, 4, source(&zeros)),
        CL_INVALID_CONTEXT
    );
    assert_eq!(write(sealed, 0, 4, source(&zeros)), CL_INVALID_OPERATION);
    assert_eq!(
        code!(clEnqueueFillBuffer(
            queue,
            buffer.raw(),
            source(&zeros),
            3,
            0,
            6,
            0,
            null(),
            null_mut()
        )),
        CL_INVALID_VALUE
    );
    assert_eq!(
        code!(clEnqueueUnmapMemObject(
            queue,
            buffer.raw(),
            target(&mut [0]),
            0,
            null(),
            null_mut()
        )),
        CL_INVALID_VALUE
    );
    assert_eq!(gpu.read(&buffer).unwrap(), [1; 64]);
    call!(clReleaseMemObject(sealed));
}

#[test]
fn the_largest_buffer_can_be_made_and_no_larger() {
    let gpu = tuff();
    let most = gpu
        .device()
        .info::<u64>(CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        .unwrap() as usize;
    let buffer = gpu.allocate::<u8>(most).unwrap();
    let mut seen = [0u8];
    enqueue!(clEnqueueWriteBuffer(
        gpu.queue(),
        buffer.raw(),
        CL_TRUE,
        most - 1,
        1,
        source(&[9u8])
    ));
    enqueue!(clEnqueueReadBuffer(
        gpu.queue(),
        buffer.raw(),
        CL_TRUE,
        most - 1,
        1,
        target(&mut seen)
    ));
    assert_eq!(seen, [9]);
    assert_eq!(
        try_make!(clCreateBuffer(gpu.raw(), 0, most + 1, null_mut())),
        Err(CL_INVALID_BUFFER_SIZE)
    );
}

#[test]
fn a_query_checks_its_name_and_its_room() {
    let gpu = tuff();
    let ask = |name, room| {
        code!(clGetDeviceInfo(
            gpu.device().raw(),
            name,
            room,
            target(&mut [0u64]),
            null_mut()
        ))
    };
    assert_eq!(
        [
            ask(CL_DEVICE_TYPE, 8),
            ask(CL_DEVICE_TYPE, 7),
            ask(0x4000, 8)
        ],
        [0, CL_INVALID_VALUE, CL_INVALID_VALUE]
    );
}
