//! Raw OpenCL calls, made brief. Every test passes pointers that are valid for its call.

pub use std::ffi::c_void;
pub use std::ptr::{null, null_mut};
pub use tuff_tests::sys::*;
pub use tuff_tests::{CommandBuffer, Gpu, Local, Random, tuff};

/// The code that a call returns.
macro_rules! code {
    ($name:ident($($arg:expr),* $(,)?)) => {
        // SAFETY: see the module's comment.
        unsafe { tuff_tests::cl_sys::$name($($arg),*) }
    };
}

macro_rules! call {
    ($name:ident($($arg:expr),* $(,)?)) => {
        assert_eq!(code!($name($($arg),*)), 0, stringify!($name))
    };
}

/// Tests release all that they make, so that a leak checker reports only the library's leaks.
macro_rules! release {
    ($name:ident, $objects:expr) => {
        for object in $objects {
            call!($name(object));
        }
    };
}

/// Enqueues with no wait list and no event.
macro_rules! enqueue {
    ($name:ident($($arg:expr),* $(,)?)) => { call!($name($($arg,)* 0, null(), null_mut())) };
}

/// Enqueues after these events, and gives the command's own.
macro_rules! after {
    ($events:expr, $name:ident($($arg:expr),* $(,)?)) => {{
        let (events, mut event): (&[cl_event], _) = (&$events, null_mut());
        let list = if events.is_empty() { null() } else { events.as_ptr() };
        call!($name($($arg,)* events.len() as u32, list, &mut event));
        event
    }};
}

/// The object that a call makes, or its error code.
macro_rules! try_make {
    ($name:ident($($arg:expr),* $(,)?)) => {{
        let mut code = 1;
        let object = code!($name($($arg,)* &mut code));
        if code == 0 { Ok(object) } else { Err(code) }
    }};
}

macro_rules! make {
    ($($call:tt)*) => { try_make!($($call)*).expect(stringify!($($call)*)) };
}

/// The value of a query.
macro_rules! info {
    ($type:ty, $name:ident($($arg:expr),*)) => {{
        let mut value = <$type>::default();
        call!($name($($arg,)* size_of::<$type>(), (&raw mut value).cast(), null_mut()));
        value
    }};
}

/// What an extension's function returns. Every argument is as wide as a pointer, which a narrower one may be too.
macro_rules! extended {
    ($gpu:expr, $name:ident($($arg:expr),* $(,)?)) => {
        // SAFETY: see the module's comment.
        unsafe { tuff_tests::extension!($gpu.device(), $name($($arg => usize),*)) }.unwrap()
    };
}

/// Enqueues through an extension's function after these events, and gives the command's own.
macro_rules! extended_after {
    ($gpu:expr, $events:expr, $name:ident($($arg:expr),* $(,)?)) => {{
        let (events, mut event): (&[cl_event], cl_event) = (&$events, null_mut());
        let list = if events.is_empty() { null() } else { events.as_ptr() };
        let code: i32 = extended!($gpu, $name($($arg,)* events.len(), list, &raw mut event));
        assert_eq!(code, 0, stringify!($name));
        event
    }};
}

pub fn svm_capabilities(gpu: &Gpu) -> u64 {
    gpu.device().info(CL_DEVICE_SVM_CAPABILITIES).unwrap()
}

/// `sharing` holds any further properties.
pub fn semaphore(gpu: &Gpu, sharing: &[u64]) -> *mut c_void {
    let properties = [
        &[CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR].map(u64::from),
        sharing,
        &[0],
    ]
    .concat();
    let mut code = 1;
    let made = extended!(
        gpu,
        clCreateSemaphoreWithPropertiesKHR(gpu.raw(), properties.as_ptr(), &raw mut code)
    );
    assert_eq!(code, 0);
    made
}

pub fn release_semaphore(gpu: &Gpu, semaphore: *mut c_void) {
    let code: i32 = extended!(gpu, clReleaseSemaphoreKHR(semaphore));
    assert_eq!(code, 0);
}

pub fn source<T>(values: &[T]) -> *const c_void {
    values.as_ptr().cast()
}

pub fn target<T>(values: &mut [T]) -> *mut c_void {
    values.as_mut_ptr().cast()
}

pub fn noise(random: &mut Random, len: usize) -> Vec<u8> {
    let mut bytes: Vec<_> = (0..len.div_ceil(8))
        .flat_map(|_| random.bits().to_le_bytes())
        .collect();
    bytes.truncate(len);
    bytes
}

pub fn read(queue: cl_command_queue, buffer: cl_mem, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    enqueue!(clEnqueueReadBuffer(
        queue,
        buffer,
        CL_TRUE,
        0,
        len,
        target(&mut bytes)
    ));
    bytes
}

/// A mapping as a slice, for use until it is unmapped.
pub fn mapped<'a>(pointer: *mut c_void, len: usize) -> &'a mut [u8] {
    // SAFETY: see the module's comment.
    unsafe { std::slice::from_raw_parts_mut(pointer.cast(), len) }
}

pub fn new_queue(gpu: &Gpu, properties: cl_command_queue_properties) -> cl_command_queue {
    make!(clCreateCommandQueue(
        gpu.raw(),
        gpu.device().raw(),
        properties
    ))
}

pub fn has_device_enqueue(gpu: &Gpu) -> bool {
    gpu.device()
        .info::<u64>(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES)
        .unwrap()
        != 0
}

pub fn default_device_queue(gpu: &Gpu) -> Result<cl_command_queue, i32> {
    let bits =
        CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    let properties = [CL_QUEUE_PROPERTIES.into(), bits, 0];
    try_make!(clCreateCommandQueueWithProperties(
        gpu.raw(),
        gpu.device().raw(),
        properties.as_ptr()
    ))
}

pub fn status(event: cl_event) -> i32 {
    info!(
        i32,
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS)
    )
}

pub fn set_mem(kernel: &tuff_tests::Kernel, index: u32, handle: *mut c_void) {
    call!(clSetKernelArg(
        kernel.raw(),
        index,
        size_of::<cl_mem>(),
        source(&[handle])
    ));
}

/// The offset of each row of a rectangle that starts at `start`.
pub fn rows(start: usize, pitches: [usize; 2], region: [usize; 3]) -> impl Iterator<Item = usize> {
    (0..region[2])
        .flat_map(move |z| (0..region[1]).map(move |y| start + y * pitches[0] + z * pitches[1]))
}
